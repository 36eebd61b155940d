"""Which names announce a secret, and which values are none although their name says so."""

import json
import re
from typing import Literal
from urllib.parse import quote

Kind = Literal[
    "password", "passwords", "token", "tokens", "handle", "card", "pin",
    "cookie", "cookies", "set-cookie", "authorization", "protocols", "login",
]  # fmt: skip
"""`cookie` is one cookie's value, while `cookies`, `set-cookie` and a WebSocket's `protocols` are whole headers.

A `handle` has a name such as `auth` or `session`, under which only a value that looks random is a token.
Under a plural stand any number of secrets, or just their count. A `login` is the owner of a home folder.
"""

# A name is judged by how it ends, so `token_type` and `password_policy` are no secrets.
ENDINGS: dict[Kind, str] = {
    "set-cookie": "set_cookie",
    "cookies": "cookie cookies",
    "authorization": "authorization",
    "protocols": "websocket_protocol",
    "password": "password passwd passphrase passwort kennwort wachtwoord contrasena mot_de_passe palavra_passe "
    "losenord adgangskode salasana kata_sandi mat_khau",
    "token": "token secret credential credentials api_key access_key secret_key private_key signing_key auth_key "
    "app_key application_key account_key license_key encryption_key subscription_key functions_key master_key "
    "session_key session_id sessid saml_response code_verifier client_assertion auth_code authorization_code "
    "protection_bypass client_key consumer_key secret_key_base token_hint recovery_code backup_code "
    "wpnonce form_key",
    "handle": "signature",
    "card": "card_number card_num card_no cc_number cc_num credit_card",
    "pin": "security_code card_code verification_code passcode one_time_code cvv cvv2 cvc cvc2",
}
# These count only as a word of their own: `bypass` and `japan` end the same way.
LAST_WORDS: dict[Kind, str] = {
    "password": "pass pwd pw senha mdp haslo heslo jelszo parola sifre passord",
    "token": "jwt csrf xsrf ssn iban",
    "handle": "auth authentication bearer hmac sid session sig",
    "card": "card pan",
    "pin": "pin otp totp csc",
}
_PASSWORD_OUTSIDE_ASCII = (
    "contraseña lösenord hasło jelszó şifre пароль κωδικός 密码 密碼 パスワード 暗証番号 비밀번호 पासवर्ड รหัสผ่าน סיסמה"
)
FOREIGN_NAMES = {
    spelled
    for word in [*_PASSWORD_OUTSIDE_ASCII.split(), "كلمة المرور", "mật khẩu"]
    for cased in (word, word.capitalize(), word.upper())
    for spelled in (cased, json.dumps(cased)[1:-1], quote(cased))
}
_FOREIGN_NAME = re.compile("|".join(map(re.escape, sorted(FOREIGN_NAMES))))
ONLY_IN_URLS = ("key", "code", "ticket")
"""In a query string, and with a value that looks random, these are API keys and one-time codes."""

_PLURALS: dict[Kind | None, Kind] = {"password": "passwords", "token": "tokens", "card": "card"}
_BY_ENDING = [(kind, tuple(endings.replace("_", "").split())) for kind, endings in ENDINGS.items()]
_BY_LAST_WORD = {word: kind for kind, words in LAST_WORDS.items() for word in words.split()}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_QUALIFIERS = {
    *("confirm", "confirmation", "repeat", "again", "hash", "digest", "plain", "plaintext"),
    *("value", "values", "list", "input", "field", "string", "header"),
}
_DESCRIBING = {
    *("id", "ids", "uuid", "arn", "name", "title", "label", "description", "type", "kind", "status", "version"),
    *("user", "username", "owner", "email", "scope", "scopes", "model", "algorithm", "alg", "region", "source"),
    *("url", "uri", "path", "file", "host", "domain", "address", "error", "errors", "message", "reason"),
}
_SPARED_BEFORE = {"page", "continuation", "cancellation", "method", "function", "allow", "has", "is"}
_LONG_RUN = re.compile(r"[A-Za-z0-9]{12,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-")
_CAMEL_CASE = re.compile(r"[a-z]*+(?:[A-Z]{1,6}+[a-z]{2,}+){3,}")

_PLACEHOLDERS = re.compile(
    r"(?i)\W*(?:null|none|nil|undefined|true|false|nan|empty|deleted|redacted|filtered|hidden|masked|x{3,}|bearer|"
    r"object object|include|same-origin|omit|)\W*|\$\{.*\}|\{\{.*\}\}|%[sd]|<\w+>|\$[A-Z_]+|\$\d|\$\(.*"
)
_VERDICT = (
    "required|invalid|missing|expired|incorrect|wrong|revoked|mismatch|failed|denied|valid|ok|must|cannot|not|too|blank"
)
_SUBJECT = "the|this|your|a|field|value|password|token|is|was|has|do|does|did|may|should|can't|be"
_VERDICTS = re.compile(rf"(?i)(?:(?:{_SUBJECT}) ){{0,6}}(?:{_VERDICT})(?: [\w ,']*)?[.!]?")


def with_ascii_names(text: str) -> str:
    """Write each of `FOREIGN_NAMES` as `pw`, padded so that nothing moves."""
    if text.isascii() and "\\u" not in text and "%" not in text:
        return text
    return _FOREIGN_NAME.sub(lambda name: "pw".rjust(len(name[0]), "_"), text)


def kind_of_name(name: str) -> Kind | None:
    """The kind of secret that a name announces, if any. It may be a path, such as `api_keys.stripe`."""
    name = with_ascii_names(name)
    parent, _, key = name[-100:].rpartition(".")
    # The shell's PWD is a folder, and OpenTelemetry's `session.id` groups telemetry but opens nothing.
    if key == "PWD" or name.endswith("session.id"):
        return None
    return _own_kind(name) or (kind_of_member(_own_kind(parent), key) if parent else None)


def _own_kind(name: str) -> Kind | None:
    words = _words(name)
    while len(words) > 1 and words[-1] in _QUALIFIERS:
        words.pop()
    if not words or _SPARED_BEFORE.intersection(words[-2:-1], _words(name.rpartition(".")[2])):
        return None
    joined, last = "".join(words), words[-1]
    return _announced(joined, last) or _PLURALS.get(_announced(joined.removesuffix("s"), last.removesuffix("s")))


def _announced(joined: str, last_word: str) -> Kind | None:
    return next((kind for kind, endings in _BY_ENDING if joined.endswith(endings)), _BY_LAST_WORD.get(last_word))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[-100:])]


def kind_of_member(parent: Kind | None, key: str) -> Kind | None:
    """The kind of a member, as in `"api_keys": {"stripe": …}`. None if its key only describes, as `owner` does."""
    if parent not in ("password", "passwords", "token", "tokens", "cookies") or _DESCRIBING & {*_words(key)[-1:]}:
        return None
    return "passwords" if parent == "passwords" else "tokens"


def is_placeholder(value: str) -> bool:
    """Whether a value is masked already, or stands for a missing one, as in `Bearer undefined`."""
    stars = value.count("*")
    already_masked = stars >= 3 and sum(map(str.isalnum, value)) <= 4
    return already_masked or (len(value) < 200 and _PLACEHOLDERS.fullmatch(value) is not None)


def is_verdict(value: str) -> bool:
    """Whether a value only judges a secret, as in `{"password": "is too short"}` and `token: expired`."""
    return len(value) < 200 and _VERDICTS.fullmatch(value) is not None


def is_label(value: str, kind: Kind) -> bool:
    """Whether a value is an app's wording, as in `{"password": "Your password", "apiKey": "Rotate it now"}`."""
    value = value.lstrip("¿¡")
    if not re.fullmatch(r"(?:[^\W\d_]{1,15}(?:[ ,.:?'()-]+|$)){1,30}", value) or value[1:2].isupper():
        return False
    words = value.split()
    names_it = any(kind_of_name(word) for word in words if word[1:] == word[1:].lower())
    return (names_it and not value[0].islower()) or (kind == "token" and len(words) > 1 and value[0].isupper())


def looks_random(value: str, shortest: int = 8) -> bool:
    """Whether a value is more like a credential than like a word, a number or a piece of code."""
    if len(value) < shortest or " " in value:
        return False
    digits, letters = any(map(str.isdigit, value)), any(map(str.isalpha, value))
    return (digits and (letters or len(value) >= 16)) or (len(value) >= 20 and letters and "." not in value)


def looks_generated(value: str) -> bool:
    """Stricter than `looks_random`, for places where names such as `user-service-v2` stand too."""
    return any(looks_random(run) and not _CAMEL_CASE.fullmatch(run) for run in _LONG_RUN.findall(value))
