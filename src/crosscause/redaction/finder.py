"""Finds secrets in any text: after a name that announces one, or by their own shape.

One pass of an Aho-Corasick automaton finds the few places worth a closer look, so that text without secrets
costs almost nothing, and the look at each place is bounded.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import product
from urllib.parse import unquote

from ahocorasick_rs import BytesAhoCorasick, Implementation
from msgspec.structs import replace

from crosscause.cases.taxonomy import canonical
from crosscause.redaction import names, shapes
from crosscause.redaction.fields import Where
from crosscause.redaction.names import Kind, kind_of_name, looks_random, with_ascii_names
from crosscause.redaction.shapes import Rule
from crosscause.redaction.source import is_literal_in_script, is_literal_in_source
from crosscause.redaction.syntax import NamedValue, in_tag, members_after, value_after
from crosscause.redaction.values import CookieNames, Secret, secrets_in_value, shifted


def _fold(byte: int) -> int:
    character = chr(byte)
    groups = ("0123456789", "_-.", "\"'\\", "=:", "&?;", "@", "%", "<>", "/")
    folded = next((group[0] for group in groups if character in group), " ")
    return ord(character.lower() if character.isascii() and character.isalpha() else folded)


_FOLDED = bytes(map(_fold, range(256)))
"""Maps text to the alphabet of the triggers: lower case, `0` for a digit and one sign for each kind of mark."""

_NAME_BACKWARDS = re.compile(r"[\w.\[\]-]{0,60}")
_NAME_REST = re.compile(r"[\w-]{0,30}(?i:[ .](?:number|num|no|key|code|id|time code)\b)?")
_PARAMETER = re.compile(r"[^A-Za-z]?(?P<name>[A-Za-z]+)=(?P<value>[\w%~./+-]{16,4096}+)")
_IS_LITERAL = {"script": is_literal_in_script, "source": is_literal_in_source}
_PERCENT_ENCODED_LETTER = re.compile(rb"%[C-E][0-9A-F]%")
_BEFORE_PARAMETER = ("?", "&", ";", "#", "\\u0026")
_BEFORE_VALUE = ('"', "=", " =", ' "', "&", "%00", "%0a", "%0b", "%0d", "<")


_FOREIGN_NAMES = BytesAhoCorasick(
    json.dumps(name, ensure_ascii=False)[1:-1].encode() for name in sorted(names.FOREIGN_NAMES)
)


@cache
def _triggers(secret_names: tuple[str, ...]) -> tuple[list[Rule | None], BytesAhoCorasick]:
    """Each trigger's rule, which is None for a name, and the automaton that finds them."""
    rules: dict[str, Rule | None] = dict.fromkeys(_name_triggers(secret_names))
    rules |= {f"{before}{name}=": _in_query for before, name in product('&0" ', names.ONLY_IN_URLS)}
    rules |= dict.fromkeys(("type=hidden", 'type="hidden', 'type=""hidden'), _in_hidden_field)
    rules |= shapes.TRIGGERS
    return list(rules.values()), BytesAhoCorasick(map(str.encode, rules), implementation=Implementation.DFA)


class SecretFinder:
    def __init__(self, secret_names: Sequence[str] = (), public_cookies: Sequence[str] = ()) -> None:
        self._own_names = tuple(filter(None, map(canonical, secret_names)))
        self._cookies = CookieNames(public_cookies, self._own_names)
        self.kind_of = lru_cache(maxsize=65_536)(self._kind_of)
        rules, self._triggers = _triggers(tuple(secret_names))
        self._rules = [rule or self._after_name for rule in rules]

    def _kind_of(self, name: str) -> Kind | None:
        if self._own_names and canonical(name).endswith(self._own_names):
            return "password"
        return kind_of_name(name)

    def in_value(self, value: str, kind: Kind, name: str = "") -> list[Secret]:
        return secrets_in_value(value, kind, self._cookies, name)

    def places_in_json(self, data: bytes) -> list[int]:
        """Where stored JSON may hold a secret, in order."""
        found = self._triggers.find_matches_as_indexes(data.translate(_FOLDED))
        # A search for one byte is many times as fast as any other.
        escaped = (b"\\" in data and b"\\\\u" in data) or (b"%" in data and _PERCENT_ENCODED_LETTER.search(data))
        if escaped or not data.isascii():
            found += _FOREIGN_NAMES.find_matches_as_indexes(data)
        return sorted(start for _, start, end in found if not _is_route_or_email(data, start, end))

    def in_text(self, original: str, where: Where = "text") -> list[Secret]:
        text = with_ascii_names(original)
        # One byte for each character, so that places in it are places in the text.
        folded = f" {text} ".encode("ascii", errors="replace").translate(_FOLDED)
        secrets: list[Secret] = []
        reached = 0
        for rule, start, _ in self._triggers.find_matches_as_indexes(folded, overlapping=True):
            if start < reached:
                continue
            for secret in self._rules[rule](text, max(start - 1, 0)):
                if (spelled := original[secret.start : secret.end]) != text[secret.start : secret.end]:
                    if names.is_label(spelled, secret.kind):
                        continue
                    secret = replace(secret, value=spelled)
                if where not in _IS_LITERAL or _IS_LITERAL[where](secret, text):
                    secrets.append(secret)
                    reached = reached if secret.member else max(reached, secret.end)
        return secrets

    def _after_name(self, text: str, place: int) -> Iterator[Secret]:
        rest = _NAME_REST.match(text, place)
        start = place - len((_NAME_BACKWARDS.findall(text[max(0, place - 60) : place][::-1]) or [""])[0])
        if rest and (kind := self.kind_of(text[start : rest.end()])):
            for member in members_after(text, rest.end(), kind):
                yield from (replace(secret, member=True) for secret in self._in_spelled(member))
            if value := value_after(text, start, rest.end(), kind, self.kind_of):
                yield from self._in_spelled(value)

    def _in_spelled(self, value: NamedValue) -> Iterable[Secret]:
        if value.raw == value.plain or value.kind in ("cookies", "set-cookie", "protocols"):
            return shifted(self.in_value(value.raw, value.kind), value.start)
        # Only a scheme such as `Bearer%20` can stand before the secret, which runs to the value's end.
        end = value.start + len(value.raw)
        return [
            replace(secret, start=value.start + secret.start + 2 * value.raw.count("%20", 0, secret.start + 2), end=end)
            for secret in self.in_value(value.plain, value.kind)
        ]


def _is_route_or_email(data: bytes, start: int, end: int) -> bool:
    """The two commonest false triggers in logs, which are not worth decoding a record for."""
    if data.endswith(b"@", 0, end):
        return b"://" not in data[max(0, end - 310) : end].rpartition(b" ")[2] and not data.startswith(b"tcp(", end)
    return data.startswith(b"/users/", start)


def _in_hidden_field(text: str, place: int) -> Iterator[Secret]:
    if value := in_tag(text, place, "token", lambda _: None):
        yield Secret(value.start, value.start + len(value.raw), value.plain, "token", spreads=True)


def _in_query(text: str, place: int) -> Iterator[Secret]:
    """Find a random value of a parameter, which has a separator before it or, if it is the first, after it."""
    if not (found := _PARAMETER.match(text, place)):
        return
    separated = text.endswith(_BEFORE_PARAMETER, 0, found.start("name")) or text.startswith("&", found.end())
    if separated and looks_random(value := found["value"]) and any(map(str.isdigit, value)):
        yield Secret(*found.span("value"), unquote(value), "token", spreads=True)


def _name_triggers(own_names: Iterable[str]) -> Iterator[str]:
    """The triggers for names. A short word needs a mark after it, which keeps most records off the slow path."""
    own = [name.encode().translate(_FOLDED).decode().strip(" _").replace(" ", "_") for name in own_names]
    for name in [*" ".join(names.ENDINGS.values()).replace("2", "").split(), *filter(None, own)]:
        yield from (name.replace("_", gap) for gap in ("_", "", " "))
    words = " ".join(names.LAST_WORDS.values()).split()
    words.remove("pan")
    words += [f"{before}pan" for before in ' "&_<']  # and not every "span"
    yield from (word + after for word, after in product(words, _BEFORE_VALUE))
    yield from ("jwt", "pwd", "_pass ", "_pin ", "_pw ", "senha")
