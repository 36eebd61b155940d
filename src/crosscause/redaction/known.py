"""Finding known secrets again, in every spelling that escaping gives them."""

import html
import json
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, quote_plus, unquote

from ahocorasick_rs import BytesAhoCorasick

from crosscause.redaction.names import Kind, looks_random
from crosscause.redaction.shapes import HOME_FOLDERS
from crosscause.redaction.values import Secret

_WHOLE_WORDS_BELOW = 16
_ESCAPE = re.compile(r"(?:%[0-9A-Fa-f]{2}|\\[nrt]|\\u[0-9A-Fa-f]{4})$")
_PLAIN = re.compile(r"[\w.~-]*", re.ASCII)
_KEY_LENGTH = 10


class Known:
    """Looks for the last few bytes of each spelling only, which keeps the automaton small for long tokens."""

    def __init__(self, secrets: Mapping[str, Kind]) -> None:
        self._kinds = secrets
        self._values: dict[bytes, str] = {}
        lengths: dict[bytes, set[int]] = {_in_json(folder).encode(): set() for folder in HOME_FOLDERS}
        for value, kind in secrets.items():
            for spelling in map(str.encode, _spellings(value, kind)):
                self._values.setdefault(spelling, value)
                lengths.setdefault(spelling[-_KEY_LENGTH:], set()).add(len(spelling))
        self._lengths = list(lengths.values())
        self._endings = BytesAhoCorasick(lengths)

    def places_in_json(self, data: bytes) -> list[int]:
        """Where stored JSON may need a mask."""
        return [start for _, start, _ in self._endings.find_matches_as_indexes(data)]

    def in_text(self, text: str) -> Iterator[Secret]:
        data = text.encode(errors="replace")
        if not (endings := self._endings.find_matches_as_indexes(data, overlapping=True)):
            return
        places = [
            (end - length, end, value)
            for index, _, end in endings
            for length in self._lengths[index]
            if length <= end and (value := self._values.get(data[end - length : end]))
        ]
        byte = character = 0
        for start, end, value in sorted(places):
            byte, character = start, character + len(data[byte:start].decode())
            stop = character + len(data[start:end].decode())
            if len(value) >= _WHOLE_WORDS_BELOW or _stands_alone(text, character, stop):
                yield Secret(character, stop, value, self._kinds[value], spreads=True)


def _stands_alone(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 6) : start]
    return not text[end : end + 1].isalnum() and (not before[-1:].isalnum() or _ESCAPE.search(before) is not None)


def _in_json(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)[1:-1]


def _spellings(value: str, kind: Kind) -> set[str]:
    if kind == "card":
        return {value, quote(value), quote_plus(value)}
    if _PLAIN.fullmatch(value):
        return {value}
    escaped = {_in_json(value), json.dumps(value)[1:-1], _in_json(_in_json(value)), _in_json(value).replace("/", "\\/")}
    encoded = {
        quote(value, safe=""),
        quote(value),
        quote(value, safe="!*'()"),
        quote_plus(value),
        quote_plus(value, "*"),
    }
    in_markup = {html.escape(value), html.escape(value, quote=False), html.escape(value).replace("&#x27;", "&#39;")}
    spellings = {value, unquote(value), repr(value)[1:-1], *escaped, *encoded, *in_markup}
    return spellings | set(map(_in_json, spellings))


def parts_of(value: str, kind: Kind) -> list[str]:
    """What a server may log of a secret: the id inside a signed cookie, a card's digits without their spaces."""
    if kind == "card":
        return [re.sub(r"\D", "", value)]
    parts = [] if kind == "password" or value.isalnum() else re.split(r"[^\w+/-]+", unquote(value))
    return [part for part in parts if part != value and looks_random(part, 20) and not part.startswith("eyJ")]
