"""Finds where an exact piece of text stands in the source."""

import re
from collections.abc import Iterable, Mapping
from functools import reduce
from itertools import islice

import numpy as np

from crosscause.locate.code import code_lines
from crosscause.locate.index import Numbers, Scores, SourceIndex
from crosscause.locate.signal import Signal
from crosscause.locate.words import identifiers

_MAX_UNITS_READ = 150
_LIKELIEST_READ = 40
_MOST_TEXTS = 200
_FULL_LENGTH = 6


def places_with(index: SourceIndex, text: str) -> dict[int, list[int]]:
    """Each unit whose code has the text, with those lines. Empty if its words are too common to tell anything."""
    holders = _holders(index, text)
    return _places_in(index, text, holders) if len(holders) <= _MAX_UNITS_READ else {}


def _places_in(index: SourceIndex, text: str, units: Numbers) -> dict[int, list[int]]:
    """The text does not count as part of a longer name."""
    pattern = re.compile(rf"(?:(?=\W)|(?<!\w)(?<!\w-)){re.escape(text)}(?:(?<=\W)|(?!\w|-\w))")
    lines = {
        unit: [at for at, line in code_lines(index, unit).items() if pattern.search(line)] for unit in units.tolist()
    }
    return {unit: found for unit, found in lines.items() if found}


def _holders(index: SourceIndex, text: str) -> Numbers:
    users = [index.users(word) for word in identifiers(text)]
    return reduce(np.intersect1d, users) if users else np.zeros(0, np.int32)


def literal_signal(index: SourceIndex, texts: Iterable[str], reason: str, odds: Scores) -> Signal:
    """Units that hold the texts, the more so the fewer likely units do. `reason` has a `{}` for the text.

    Texts given as a mapping each have their worth, up to 1.
    """
    signal, missed = Signal.empty(index), np.ones(len(index))
    for text in islice(dict.fromkeys(texts), _MOST_TEXTS):
        read = holders = _holders(index, text)
        if len(holders) > _MAX_UNITS_READ:
            read = holders[np.argsort(-odds[holders], kind="stable")[:_LIKELIEST_READ]]
        places = _places_in(index, text, read)
        worth = (texts[text] if isinstance(texts, Mapping) else 1) * min(1, len(text) / _FULL_LENGTH)
        rivals = odds[list(places)].sum()
        if len(read) < len(holders):  # The text may be in those that were not read.
            rivals += np.sort(odds[holders])[:-_LIKELIEST_READ].sum() * len(places) / _LIKELIEST_READ
        for unit, lines in places.items():
            strength = worth * (odds[unit] / rivals) ** 0.5
            signal.offer(unit, strength, reason.format(text[:80]), lines[0])
            # Several texts in one unit say more than any one of them.
            missed[unit] *= 1 - strength**2
            signal.spots.setdefault(unit, []).extend((line, strength / len(lines) ** 0.25) for line in lines)
    signal.values = (1 - missed) ** 0.5
    return signal
