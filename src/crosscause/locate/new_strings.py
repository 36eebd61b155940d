"""Finds the lines whose strings turn up, letter for letter, in the failing run and not in the passing one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from crosscause.locate.code import PLACEHOLDER, code_lines, strings_in
from crosscause.locate.index import SourceIndex
from crosscause.locate.languages import is_template
from crosscause.locate.words import identifiers

_FILLED_IN = re.compile(r"\{\{.*?\}\}|<[%?].*?[%?]>|\{%.*?%\}|" + PLACEHOLDER.pattern)
_FEW = 3


def new_strings(
    index: SourceIndex, units: Iterable[int], failing: set[str], passing: set[str]
) -> Iterator[tuple[int, float, str, int]]:
    """`failing` and `passing` are the runs' lines of text. One new string among many is mostly a consequence."""
    new, usual = "\n".join(failing - passing), "\n".join(passing)
    new_words, usual_words, places = set(identifiers(new)), set(identifiers(usual)), defaultdict(list)
    for unit in units:
        for at, line in code_lines(index, unit).items():
            for string in strings_in(line) + [line] * is_template(index.path(unit)):
                for piece in map(str.strip, _FILLED_IN.split(string)):
                    places[piece].append((unit, at))
    found = [piece for piece in places if len(piece) > 2 and _is_in(piece, new, new_words)]
    found = [piece for piece in found if not _is_in(piece, usual, usual_words)]
    for piece in found:
        worth = min(1, len(piece) / 4) * min(1, _FEW / len(found)) ** 0.35 / len(dict(places[piece])) ** 0.5
        yield from (
            (unit, worth, f'has "{piece[:80]}", which only the failing run has', at) for unit, at in places[piece]
        )


def _is_in(piece: str, text: str, words: set[bytes]) -> bool:
    return words.issuperset(identifiers(piece)) and piece in text
