"""Secrets that their own shape gives away. Each rule looks at one place in a text, where its trigger was seen."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from string import ascii_lowercase
from urllib.parse import unquote

from msgspec.structs import replace

from crosscause.redaction.names import Kind, kind_of_name, looks_generated, looks_random
from crosscause.redaction.values import Secret, basic_password, is_card_number, secrets_in_value, shifted

Rule = Callable[[str, int], Iterable[Secret]]

_ISSUED_KEY = re.compile(
    r"eyJ[\w-]{8,8192}+\.[\w-]{0,16384}+(?:\.[\w-]{0,8192}+){1,3}"
    r"|(?:[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|sk-(?:ant|proj)-)[\w-]{12,300}+"
    r"|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{35}|(?:npm|hf)_[A-Za-z0-9]{30,60}+|ya29\.[\w.-]{30,2048}+",
    re.ASCII,
)
_KEY_STARTS = (
    "eyj sk_live_ sk_test_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat_ "
    "xoxa_ xoxb_ xoxe_ xoxp_ xoxr_ xoxs_ sk_ant_ sk_proj_ akia aiza npm_ hf_ ya00_"
)
# These prefixes end too many words (`task-`, `msg.`) to be triggers without the mark before them.
_SHORT_PREFIX_KEY = re.compile(r"\W?(sk-(?:[a-z\d]{1,10}-){0,2}[A-Za-z\d]{32,100}+|SG\.[\w-]{22}\.[\w-]{43})", re.ASCII)
_KEY_VARIABLE = re.compile(r"""_KEY=\\?["']?([\w+/=-]{16,300}+)""", re.ASCII)
_LOOKUP_KEY = ("CACHE", "IDEMPOTENCY", "LOCK", "OBJECT", "PARTITION", "PUBLIC", "PUBLISHABLE", "ROUTING", "SHARD")
_SCHEME = re.compile(r"(?i)(bearer|basic)(?: |%20)([\w.~+/=-]{4,16384}+)", re.ASCII)
_USER_AND_PASSWORD = re.compile(r"://([^\s/:@\"']{0,100}):(?!\d*/)([^\s\"']{1,200})@$")
_USER_ALONE = re.compile(r"://([\w-]{16,200})@$")
_GO_ADDRESS = re.compile(r"(\w{1,100}):([^\s:/\"']{1,200})@$")
_ARGUMENT = r"""(?:\\?"([^"\\\n]{1,200})|'([^'\n]{1,200})|([^\s"'\\-][^\s"'\\]{0,200}))"""
_ARGUMENTS: list[tuple[str, str, Kind]] = [
    ("mysql|mariadb", f" -p{_ARGUMENT}", "password"),
    (r"sshpass|\bmongo\w* |\blogin -", f" -p ?{_ARGUMENT}", "password"),
    ("redis-cli|valkey-cli", f" -a {_ARGUMENT}", "password"),
    ("sqlcmd", f" -P ?{_ARGUMENT}", "password"),
    ("ldap", f" -w {_ARGUMENT}", "password"),
    ("curl", r""" (?:-u|--user) \\?["']?[^\s:"']{1,100}:([^\s"'\\]{1,200})""", "password"),
    ("curl", r""" -b \\?["']?((?:[^\s"'\\]|(?<=;) ){1,16384}+)""", "cookies"),
]
"""A program, one of its arguments, and the kind of secret in that."""
_PORTS = re.compile(r"[\d.]+(?::\d+)+")
_LINK_WORDS = ("reset", "password", "recover", "magic", "invit", "verif", "confirm", "activat", "unsubscribe", "token")
_LINK_TOKEN = re.compile(r".([\w-]{5,40})/(?:(?:confirm|key|[\w=]{1,8})/){0,2}([\w.~=-]{16,500}+)(?<!\.js)(?<!\.css)")
_SIGNS_IN = re.compile("reset|password|recover|magic|invit|token")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_INSERT = re.compile(r"(?i)insert into [^(\n]{1,100}(\([^)]{1,2000})\)\s*values\s*\((?![?%$:])([^\n]{1,4000})")
_PARAMETERS = re.compile(r"(?s)SQL: (.{1,4000}?)\]\s*\[parameters: \(([^\n]{1,4000})")
_BOUND_COLUMN = re.compile(r"""(\w+)["`]? ?(?:[<>!]?=|[<>]|LIKE) ?(?:\?|%s|\$\d)""")
_SQL_VALUE = re.compile(r"'((?:[^']|'')*+)'|[^\s,()']++(?:\([^()]*\))?")
_LOGIN_NAME = re.compile(
    r"(?:(?<![\w.%-])/home/|(?<![\w.%-])/Users/|(?<=:)\\{1,4}Users\\{1,4})"
    r"""([\w.-]{1,40})(?=[/\\][^\s"':]{0,300}\.\w{1,5}(?::\d|:line |\\?", line |\(\d))"""
)
_PRIVATE_KEY = re.compile(r"PRIVATE KEY(?: BLOCK)?-----((?:[\w+/=\s:,]|\\{1,4}[nr]|-(?!--)){40,16384}+)")
_CARD = re.compile(r"(?<![\d.-])(?:\d{14,16}|\d{4}([ -])\d{4}\1\d{4}\1\d{4}|\d{4}([ -])\d{6}\2\d{4,5})(?![\w-]|\.\d)")
_BEFORE_CARD = re.compile(r"(?:^|[^\w]|\\[nt])$")
_NAMED_AS_ID = re.compile(
    r"(?:(?i:(?<![a-z])id|order|invoice|tracking|sku|account|span|trace|ref|reference|time|timestamp|amount|price|total)"
    r"|[a-z]I[dD]|(?i:order|invoice|tracking|account)[ _-]?(?i:n[a-z]{1,5}))s?\W{1,8}$"
)


def _issued_key(text: str, place: int) -> Iterator[Secret]:
    if found := _ISSUED_KEY.match(text, place) or _SHORT_PREFIX_KEY.match(text, place):
        key = found.lastindex or 0
        yield Secret(*found.span(key), found[key], "token", spreads=True)


def _key_variable(text: str, place: int) -> Iterator[Secret]:
    """Find a random value in an environment's `PARTNER_KEY=`, though `key` alone names no secret elsewhere."""
    found = _KEY_VARIABLE.match(text, place)
    if found and looks_generated(found[1]) and not text.endswith(_LOOKUP_KEY, 0, place):
        yield Secret(*found.span(1), found[1], "token", spreads=True)


def _matching(pattern: str, kind: Kind) -> Rule:
    """A rule whose secret is the last group of `pattern`, matched where the trigger starts."""
    compiled = re.compile(pattern)

    def rule(text: str, place: int) -> Iterator[Secret]:
        if (found := compiled.match(text, place)) and found.lastindex:
            yield from shifted(secrets_in_value(found[found.lastindex], kind), found.start(found.lastindex))

    return rule


def _in_path(text: str, place: int) -> Iterator[Secret]:
    """Find the token in `/reset/TOKEN`. A UUID counts after fewer words, since `/orders/confirm/ID` has an id."""
    found = _LINK_TOKEN.match(text, place)
    if found and looks_generated(found[2]) and (_SIGNS_IN.search(found[1]) or not _UUID.fullmatch(found[2])):
        yield Secret(*found.span(2), found[2], "token", spreads=True)


def _in_statement(text: str, place: int) -> Iterator[Secret]:
    """Find the secrets among an INSERT's values or a statement's logged parameters, by their columns' names."""
    if not (found := _INSERT.match(text, place) or _PARAMETERS.match(text, place)):
        return
    columns = _BOUND_COLUMN.findall(found[1]) or re.findall(r"\w+", found[1].partition("(")[2] or found[1])
    for column, value in zip(columns, _SQL_VALUE.finditer(text, *found.span(2)), strict=False):
        if value[1] and (kind := kind_of_name(column)):
            yield from shifted(secrets_in_value(value[1], kind), value.start(1))


def _login_name(text: str, place: int) -> Iterator[Secret]:
    if found := _LOGIN_NAME.search(text, max(0, place - 4), place + 360):
        yield Secret(*found.span(1), found[1], "login", spreads=False)


def _after_scheme(text: str, place: int) -> Iterator[Secret]:
    if not (found := _SCHEME.match(text, place)):
        return
    credentials = found[2].rstrip(".")
    if basic_password(credentials) if found[1].lower() == "basic" else looks_random(credentials, 6):
        yield from shifted(secrets_in_value(credentials, "authorization"), found.start(2))


def _in_url(text: str, place: int) -> Iterator[Secret]:
    before = max(0, place - 305), place + 2
    pattern = _GO_ADDRESS if text.startswith("@tcp(", place + 1) else _USER_AND_PASSWORD
    if found := pattern.search(text, *before):
        for secret in secrets_in_value(unquote(found[2]), "password"):
            # `shop:shop@db` would otherwise take the word "shop" out of every log.
            yield replace(
                secret, start=found.start(2), end=found.end(2), spreads=secret.spreads and found[1] != found[2]
            )
    elif (found := _USER_ALONE.search(text, *before)) and looks_generated(found[1]):
        yield Secret(found.start(1), found.end(1), found[1], "token", spreads=True)


def _argument(text: str, place: int) -> Iterator[Secret]:
    for program, argument, kind in _ARGUMENTS:
        found = re.compile(argument).match(text, place)
        if not (found and found.lastindex) or _PORTS.fullmatch(found[found.lastindex]):
            continue
        command = re.split(r"(?<!\\)\n| && | \| ", text[max(0, place - 1000) : place])[-1] + " -"
        if re.search(program, command):
            yield from shifted(secrets_in_value(found[found.lastindex], kind), found.start(found.lastindex))


def _private_key(text: str, place: int) -> Iterator[Secret]:
    if found := _PRIVATE_KEY.match(text, place):
        for line in re.finditer(r"(?<!\\)[\w+/=]{4,}", found[1]):
            start = found.start(1) + line.start()
            yield Secret(start, start + len(line[0]), line[0], "token", spreads=len(line[0]) >= 32)


def _card_number(text: str, place: int) -> Iterator[Secret]:
    """Find a card number, unless it is named as an id or an amount: one in ten numbers passes the checksum."""
    found = _CARD.search(text, place, place + 26)
    if found and is_card_number(re.sub(r"\D", "", found[0])):
        before = text[max(0, found.start() - 32) : found.start()]
        if _BEFORE_CARD.search(before) and not named_as_id(before):
            yield Secret(found.start(), found.end(), found[0], "card", spreads=True)


def named_as_id(before: str) -> bool:
    return _NAMED_AS_ID.search(before) is not None


def _card_triggers() -> Iterator[str]:
    befores, afters = (" ", '"', "=", "&", "<", "/", '"n', '"t'), ' "=&_</'
    yield from (before + "0" * length + after for before, length, after in product(befores, (14, 15, 16), afters))
    for gap, groups in product(" _", ((4, 4, 4, 4), (4, 6, 4))):
        yield gap.join("0" * length for length in groups)


TRIGGERS: dict[str, Rule] = {
    **dict.fromkeys(_KEY_STARTS.split(), _issued_key),
    **{before + prefix: _issued_key for before, prefix in product(' "=', ("sk_", "sg_"))},
    **dict.fromkeys(("bearer ", "basic ", "bearer%00"), _after_scheme),
    **dict.fromkeys(_card_triggers(), _card_number),
    **{f"{before}@": _in_url for before in ascii_lowercase + "0_=&%< "},
    **dict.fromkeys((" _u ", " __user ", " _b ", " _p", " _a ", " _w "), _argument),
    "_key=": _key_variable,
    **{before + word: _in_path for before, word in product("/_", _LINK_WORDS)},
    **dict.fromkeys(("insert into ", "sql= "), _in_statement),
    **dict.fromkeys(("/home/", "/users/", '"users"'), _login_name),
    "identified by ": _matching(r"(?i)identified by \\?'([^'\\]{1,200})", "password"),
    "oracle=thin=": _matching(r"oracle:thin:\w{1,100}/([^\s@]{1,200})@", "password"),
    **dict.fromkeys(('auth" "', 'auth"" ""'), _matching(r'(?i)auth\\?"(?: \\?"([^"\\]{1,200})\\?"){1,2}', "password")),
    "hooks_slack_com/": _matching(r"hooks\.slack\.com/(?:[\w-]{1,40}/){3}(\w{16,64})", "token"),
    "private key_": _private_key,
    "private key block_": _private_key,
}
"""Spelled in the finder's folded alphabet."""
