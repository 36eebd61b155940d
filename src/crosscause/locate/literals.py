"""Finds where an exact piece of text stands in the source."""

import re
from collections.abc import Iterable
from functools import reduce

import numpy as np

from crosscause.locate.code import code_lines
from crosscause.locate.index import SourceIndex
from crosscause.locate.signal import Signal
from crosscause.locate.words import identifiers

_MAX_UNITS_READ = 150
_MOST_TEXTS = 200
_MOST_FIELDS = 5
_SETS = ("{}: ", '"{}":', "'{}':", "'{}' =>", "'{}'] = ", '"{}"] = ', ".{} = ")


def places_with(index: SourceIndex, text: str) -> dict[int, int]:
    """Each unit whose code has the text, not as part of a longer name, with the first such line.

    Empty if the text's words are too common to tell anything.
    """
    users = [index.users(word) for word in identifiers(text)]
    units = reduce(np.intersect1d, users).tolist() if users else []
    if not units or len(units) > _MAX_UNITS_READ:
        return {}
    pattern = re.compile(rf"(?:(?=\W)|(?<!\w)(?<!\w-)){re.escape(text)}(?:(?<=\W)|(?!\w|-\w))")
    lines = {unit: [at for at, line in code_lines(index, unit).items() if pattern.search(line)] for unit in units}
    return {unit: found[0] for unit, found in lines.items() if found}


def literal_signal(index: SourceIndex, texts: Iterable[str], reason: str) -> Signal:
    """Units that hold any of the texts, and more so the fewer do. `reason` has a `{}` for the text."""
    signal = Signal.empty(index)
    for text in list(dict.fromkeys(texts))[:_MOST_TEXTS]:
        places = places_with(index, text)
        for unit, line in places.items():
            signal.offer(unit, min(1, len(text) / 8) / len(places) ** 0.5, reason.format(text[:80]), line)
    return signal


def setter_signal(index: SourceIndex, fields: Iterable[str]) -> Signal:
    """Units that give one of the fields its value, in an assignment or in an object."""
    signal = Signal.empty(index)
    for field in list(fields)[:_MOST_FIELDS]:
        places = {unit: line for form in _SETS for unit, line in places_with(index, form.format(field)).items()}
        for unit, line in places.items():
            signal.offer(unit, len(places) ** -0.5, f"sets {field}", line)
    return signal
