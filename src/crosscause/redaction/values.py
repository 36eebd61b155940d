"""The secret parts of a value whose kind is known: a header, a cookie, a field."""

import base64
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from crosscause.cases.taxonomy import canonical
from crosscause.redaction.names import (
    Kind,
    is_label,
    is_placeholder,
    is_verdict,
    kind_of_name,
    looks_generated,
    looks_random,
)


class Secret(Struct, frozen=True, gc=False):
    """`start` and `end` are its place in a text. `value` is what it is once the text's escapes are undone."""

    start: int
    end: int
    value: str
    kind: Kind
    spreads: bool
    """Whether it is distinctive enough to be masked wherever else it appears."""
    member: bool = False
    """Whether it stands in a list or an object, whose other members may hold secrets of other kinds."""


class CookieNames(Struct, frozen=True):
    """What the user said: glob patterns of public cookies, and the canonical endings of secret ones."""

    public: Sequence[str] = ()
    secret: tuple[str, ...] = ()


_NO_NAMES = CookieNames()
_COOKIE = re.compile(r"(?:^|(?<=;))\s*+(?:([^=;]*+)=)?([^;]*+)")
_SET_COOKIE = re.compile(r"(?:^|, ?(?=[^\s=;,]++=))\s*+(?:([^=;]*+)=)?([^;\n]*+)", re.MULTILINE)
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9-]{1,30} +(?=\S)")
_LISTED = re.compile(r"""[^\s,;"'\[\]]+""")
_NO_TOKEN = re.compile(r"\d{4}-\d\d-\d\d|[\w.+-]+@|[\d.]+$|\w+=\d+$")
_OBJECT = re.compile(r'\{\\*"')
_SESSION_COOKIE = re.compile(
    r"(?i)sess|token|auth|sid|jwt|[cx]srf|login|remember|secret|key|pass|pw|access|cred|pin|otp"
)
_ADDRESS = re.compile(r"(?i)(?:https?(?::|%3A))?(?:/|%2F)(?:[a-z/.:?=&\d_-]|%[23]\w){0,40}(?:$|/|%2F|\?)")
_RUN = re.compile(r"%[0-9A-Fa-f]{2}|([A-Za-z0-9]+)")
_READABLE_RUN = re.compile(r"[A-Z]?[a-z]{1,15}(?:[A-Z][a-z]{2,15}){0,2}|[A-Z]{1,10}|\d{1,5}|1\d{9}(?:\d{3})?|.{1,4}")
_DIGEST = re.compile(r"""\b(?:response|oauth_signature|oauth_token|Signature|mac)=\\*"?([\w%+/=-]{8,})""")
_COMMON_PASSWORDS = {
    *("password", "secret", "changeme", "postgres", "example", "default", "testing", "invalid", "123456"),
    *("admin", "administrator", "demo", "guest", "pass", "root", "test", "user", "wrong", "short", "welcome"),
}
# Each issuer's prefixes and lengths. Thirteen digits are left out, since times in milliseconds have as many.
_ISSUED = re.compile(
    r"4\d{15}|(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}|3[47]\d{13}"
    r"|(?:6011|65\d\d|64[4-9]\d|62\d\d|35[2-8]\d)\d{12}|3(?:0[0-5]|[68]\d)\d{11}"
)


def is_card_number(digits: str) -> bool:
    if not _ISSUED.fullmatch(digits):
        return False
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(product // 10 + product % 10 for product in doubled) % 10 == 0


def secrets_in_value(value: str, kind: Kind, cookies: CookieNames = _NO_NAMES, name: str = "") -> list[Secret]:
    match kind:
        case "cookies" | "set-cookie":
            return list(_cookies(value, kind, cookies))
        case "authorization":
            return _credentials(value)
        case "handle":
            return _credentials(value) if looks_random(value.rpartition(" ")[2], 6) and value.count(" ") < 2 else []
        case "tokens" | "protocols":
            return list(_listed_tokens(value, kind))
        case "passwords":
            is_count = value.isdigit() and len(value) < 6
            return [] if is_count or value.startswith(("[", "{")) else secrets_in_value(value, "password")
        case "cookie":
            return _cookie(name, value, cookies)
    if is_placeholder(value) or not _fits(value, kind):
        return []
    return [Secret(0, len(value), value, kind, is_distinctive(value, kind))]


def shifted(secrets: Iterable[Secret], offset: int) -> list[Secret]:
    return [replace(secret, start=secret.start + offset, end=secret.end + offset) for secret in secrets]


def _cookies(header: str, kind: Kind, cookies: CookieNames) -> Iterator[Secret]:
    for pair in (_COOKIE if kind == "cookies" else _SET_COOKIE).finditer(header):
        if pair[1] or looks_random(pair[2]):
            found = _cookie((pair[1] or "").strip(), pair[2].rstrip(), cookies)
            yield from shifted(found, pair.start(2))


def _cookie(name: str, quoted: str, cookies: CookieNames) -> list[Secret]:
    """The secrets in one cookie. A setting, a cart or an address stays, since it is often the telling fact."""
    value = quoted.strip('"')
    start = quoted.find(value)
    if any(fnmatchcase(name, pattern) for pattern in cookies.public):
        return []
    if cookies.secret and canonical(name).endswith(cookies.secret):
        return shifted(secrets_in_value(value, "password"), start)
    if is_placeholder(value) or len(value) < 3 or value.lower() in ("yes", "off"):
        return []
    unreadable = [run for run in _RUN.finditer(value) if run[1] and not _READABLE_RUN.fullmatch(run[1])]
    if (
        _ADDRESS.match(value)
        and "@" not in unquote(value)
        and not re.search(r"(?i)pass|secret|token", value.partition("?")[2])
    ):
        found = [Secret(*run.span(), run[0], "cookie", spreads=False) for run in unreadable if looks_generated(run[0])]
        return shifted(found, start)
    of_session = _SESSION_COOKIE.search(name) or kind_of_name(name)
    if not (of_session or unreadable or any(map(kind_of_name, re.findall(r"[A-Za-z_]+", unquote(value))))):
        return []
    spreads = (
        (bool(unreadable) and looks_random(value, 6)) if of_session else looks_generated(value) and len(value) >= 16
    )
    spreads = spreads or bool(of_session and looks_random(value, 10) and not _NO_TOKEN.match(value))
    return [Secret(start, start + len(value), value, "cookie", spreads)]


def _listed_tokens(listed: str, kind: Kind) -> Iterator[Secret]:
    """The tokens in a list. Pages also pass one among a WebSocket's protocols: `chat.v2, bearer, TOKEN`."""
    announced = kind == "tokens"
    for item in _LISTED.finditer(listed):
        if (looks_random(item[0]) if announced else looks_generated(item[0])) and not _NO_TOKEN.match(item[0]):
            yield from shifted(secrets_in_value(item[0], "token"), item.start())
        announced = kind == "tokens" or kind_of_name(item[0]) is not None


def _credentials(header: str) -> list[Secret]:
    if signed := [Secret(*part.span(1), part[1], "token", spreads=True) for part in _DIGEST.finditer(header)]:
        return signed
    scheme = _SCHEME.match(header)
    start = scheme.end() if scheme else 0
    secrets = [] if is_verdict(header) else shifted(secrets_in_value(header[start:].rstrip(), "token"), start)
    if password := basic_password(header[start:]):
        secrets += [replace(found, start=0, end=0) for found in secrets_in_value(password, "password")]
    return secrets


def basic_password(encoded: str) -> str | None:
    """The password in Basic credentials, or the user name where that is an API key."""
    try:
        user, colon, password = base64.b64decode(encoded, validate=True).decode().partition(":")
    except ValueError:
        return None
    return password or user if colon and (user + password).isprintable() else None


def _fits(value: str, kind: Kind) -> bool:
    if kind == "card":
        return re.fullmatch(r"(?:\d[ .-]?){12,19}", value) is not None
    if kind == "pin":
        return 3 <= len(value) <= 12 and any(map(str.isdigit, value)) and value.replace(" ", "").isalnum()
    if value.isalnum() and not value.isalpha():  # Most tokens are so, and none of the checks below can match them.
        return True
    # A link to a token endpoint is not a token, and whatever is inside an object has its own name.
    is_link = kind == "token" and re.match(r"https?://|(?:/[a-z][a-z\d_-]{0,23})+/?$", value)
    return not (is_link or is_verdict(value) or is_label(value, kind) or _OBJECT.match(value))


def is_common_password(value: str) -> bool:
    return value.lower() in _COMMON_PASSWORDS


def is_distinctive(value: str, kind: Kind) -> bool:
    """Whether the value can be masked wherever else it appears."""
    if kind == "password":
        mixed = not (value.isalpha() or value.isdigit())
        return len(value) >= (5 if mixed else 6) and not is_common_password(value)
    return kind == "card" or (kind == "token" and (looks_random(value, 6) or (len(value) >= 10 and " " not in value)))
