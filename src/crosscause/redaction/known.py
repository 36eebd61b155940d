"""Finding known secrets again, in every spelling that escaping gives them."""

import html
import json
import re
from collections.abc import Container, Iterator, Mapping
from urllib.parse import quote, quote_plus, unquote

from ahocorasick_rs import BytesAhoCorasick

from crosscause.files import encodable
from crosscause.redaction.fields import Where
from crosscause.redaction.names import Kind, looks_generated
from crosscause.redaction.shapes import named_as_id
from crosscause.redaction.values import Secret, is_common_password

_WHOLE_WORDS_BELOW = 16
_ESCAPE = re.compile(r"(?:%[0-9A-Fa-f]{2}|\\[nrt]|\\u[0-9A-Fa-f]{4})$")
_PLAIN = re.compile(r"[\w.~-]*", re.ASCII)
_KEY_LENGTH = 10

_AS_NAME = re.compile(r"""\\*["'] ?:|=[^=]""")
_JOINED_BEFORE = re.compile(r"(?:[/#$]|\w[._-]|[\w\]]:)$")
_JOINED_AFTER = re.compile(r"/|[._:-]\w| ?(?:ms|px|%)(?!\w)")
_BEFORE_VALUE = re.compile(
    r"""(?:with |value=|(?i:fill|type|sequentially)\(? ?|[:,] ?)\\*["']$|(?:^|[?&])[\w%.\[\]-]+=$|\r\n\r\n$|box .*: $"""
)
_AFTER_VALUE = re.compile(r"""["'\\&\r\n]|$""")
_DESCRIPTION = re.compile(
    r"(?i)(?:type|name|role|user|login|scope|status(?: of|.?code)?|HTTP\S*|port|bytes|size)\W{1,6}$"
)


class Known:
    """Looks for the last few bytes of each spelling only, which keeps the automaton small for long tokens.

    The `short` values were typed into secret fields, and could also be ordinary words or numbers.
    """

    def __init__(self, secrets: Mapping[str, Kind], short: Mapping[str, Kind], public: Container[str]) -> None:
        self._kinds, self._short, self._public = {**secrets, **short}, short, public
        self._values: dict[bytes, str] = {}
        lengths: dict[bytes, set[int]] = {}
        for value, kind in self._kinds.items():
            for spelling in map(str.encode, _spellings(encodable(value), kind)):
                self._values.setdefault(spelling, value)
                lengths.setdefault(spelling[-_KEY_LENGTH:], set()).add(len(spelling))
        self._lengths = list(lengths.values())
        self._endings = BytesAhoCorasick(lengths)

    def places_in_json(self, data: bytes) -> list[int]:
        """Where stored JSON may need a mask."""
        found = self._endings.find_matches_as_indexes(data) if self._values else ()
        return [start for _, start, end in found if not (end - start < 6 and data[start - 1 : end].isdigit())]

    def in_text(self, text: str, name: str, where: Where) -> Iterator[Secret]:
        data = text.encode(errors="replace")
        if not self._values or not (endings := self._endings.find_matches_as_indexes(data, overlapping=True)):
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
            before = text[max(0, character - 100) : character] or (name and f'{name}:"')
            if self._is_the_secret(value, before, text[stop : stop + 8], where):
                yield Secret(character, stop, value, self._kinds[value], spreads=True)

    def _is_the_secret(self, value: str, before: str, after: str, where: Where) -> bool:
        """Whether this occurrence is the secret, and not a name, a part of an address or another number."""
        if value not in self._short and len(value) >= _WHOLE_WORDS_BELOW:
            return True
        if after[:1].isalnum() or (before[-1:].isalnum() and not _ESCAPE.search(before)):
            return False
        if value not in self._short and not (value.isalpha() or value.isdigit()):
            return True
        if _AS_NAME.match(after) or _JOINED_BEFORE.search(before) or _JOINED_AFTER.match(after):
            return value.isdigit() and len(value) >= 10
        if value not in self._short:
            return True
        if where == "script" or named_as_id(before) or _DESCRIPTION.search(before):
            return False
        as_value = bool(_BEFORE_VALUE.search(before) and _AFTER_VALUE.match(after))
        if len(value) < 3 or value in self._public or (value.isalpha() and is_common_password(value)):
            return as_value and where != "text"
        return as_value or len(value) > 3 or (where == "sent" and value.isdigit())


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
    return [
        part
        for part in parts
        if part != value and len(part) >= 20 and looks_generated(part) and not part.startswith("eyJ")
    ]
