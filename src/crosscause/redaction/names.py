"""Which names announce a secret, and which values are none although their name says so."""

import re
from typing import Literal

Kind = Literal[
    "password", "passwords", "token", "tokens", "handle", "card", "pin",
    "cookie", "cookies", "set-cookie", "authorization", "protocols",
]  # fmt: skip
"""`cookie` is one cookie's value, while `cookies`, `set-cookie` and a WebSocket's `protocols` are whole headers.

A `handle` has a name such as `auth` or `session`, under which only a value that looks random is a token.
Under a plural stand any number of secrets, or just their count.
"""

# A name is judged by how it ends, so `token_type` and `password_policy` are no secrets.
ENDINGS: dict[Kind, str] = {
    "set-cookie": "set_cookie",
    "cookies": "cookie cookies",
    "authorization": "authorization",
    "protocols": "websocket_protocol",
    "password": "password passwd passphrase",
    "token": "token secret credential credentials api_key access_key secret_key private_key signing_key auth_key "
    "app_key application_key account_key license_key encryption_key subscription_key functions_key master_key "
    "session_key session_id sessid saml_response code_verifier client_assertion auth_code authorization_code "
    "protection_bypass client_key consumer_key secret_key_base token_hint recovery_code backup_code",
    "handle": "signature",
    "card": "card_number card_num card_no cc_number cc_num credit_card",
    "pin": "security_code card_code verification_code passcode one_time_code cvv cvv2 cvc cvc2",
}
# These count only as a word of their own: `bypass` and `japan` end the same way.
LAST_WORDS: dict[Kind, str] = {
    "password": "pass pwd pw",
    "token": "jwt csrf xsrf ssn iban",
    "handle": "auth authentication bearer hmac sid session sig",
    "card": "card pan",
    "pin": "pin otp totp csc",
}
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

_PLACEHOLDERS = re.compile(
    r"(?i)\W*(?:null|none|nil|undefined|true|false|nan|empty|deleted|redacted|filtered|hidden|masked|x{3,}|bearer|"
    r"object object|include|same-origin|omit|)\W*|\$\{.*\}|\{\{.*\}\}|%[sd]|<\w+>"
)
_VERDICT = (
    "required|invalid|missing|expired|incorrect|wrong|revoked|mismatch|failed|denied|valid|ok|must|cannot|not|too|blank"
)
_SUBJECT = "the|this|your|a|field|value|password|token|is|was|has|do|does|did|may|should|can't|be"
_VERDICTS = re.compile(rf"(?i)(?:(?:{_SUBJECT}) ){{0,6}}(?:{_VERDICT})(?: [\w ,']*)?[.!]?")


def kind_of_name(name: str) -> Kind | None:
    """The name may be a path, such as `api_keys.stripe`."""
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
    """In `"api_keys": {"stripe": …, "owner": …}`, a member may be a secret unless its key only describes one."""
    if parent not in ("password", "passwords", "token", "tokens", "cookies") or _DESCRIBING & {*_words(key)[-1:]}:
        return None
    return "passwords" if parent == "passwords" else "tokens"


def is_placeholder(value: str) -> bool:
    """`Bearer undefined` is a diagnosis, not a secret. Nor is a value that was already masked."""
    stars = value.count("*")
    already_masked = stars >= 3 and sum(map(str.isalnum, value)) <= 4
    return already_masked or (len(value) < 200 and _PLACEHOLDERS.fullmatch(value) is not None)


def is_verdict(value: str) -> bool:
    """As in `{"password": "is too short"}` and `token: expired`."""
    return len(value) < 200 and _VERDICTS.fullmatch(value) is not None


def looks_random(value: str, shortest: int = 8) -> bool:
    """Whether a value is more like a credential than like a word, a number or a piece of code."""
    if len(value) < shortest or " " in value:
        return False
    digits, letters = any(map(str.isdigit, value)), any(map(str.isalpha, value))
    return (digits and (letters or len(value) >= 16)) or (len(value) >= 20 and letters and "." not in value)


def looks_generated(value: str) -> bool:
    """Stricter than `looks_random`, for places where names such as `user-service-v2` stand too."""
    return any(map(looks_random, _LONG_RUN.findall(value)))
