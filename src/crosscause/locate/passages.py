"""Finds the lines that wrote a piece of a page or a message, though data is filled in among their words."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crosscause.locate.code import code_lines
from crosscause.locate.index import Scores, SourceIndex
from crosscause.locate.signal import Signal
from crosscause.locate.words import identifiers

_PER_WORD = 0.88
_PER_LINE = 0.75
_UNITS_READ = 12
_SHARPNESS = 2.5
_BY_CHANCE = 1.5
"""The score that some line reaches even if none wrote the passage."""
_ANY_PAGE = frozenset(
    b"html head body div span class id href li ul tr td th style type value name lt gt amp quot".split()
)

Phrase = tuple[bytes, ...]
"""One word, or two in a row."""


class Passage(NamedTuple):
    words: list[tuple[bytes, float]]
    worth: float
    text: str


def passage(before: Sequence[bytes], inside: Sequence[bytes], after: Sequence[bytes], worth: float) -> Passage:
    """Words count less the further they are from the place of interest."""
    distances = [*range(len(before), 0, -1), *[0] * len(inside), *range(1, len(after) + 1)]
    words = [
        (word, _PER_WORD**away * (0.3 if word in _ANY_PAGE else 1))
        for word, away in zip([*before, *inside, *after], distances, strict=True)
    ]
    text = b" ".join([*before[-2:], *inside, *after][:6]).decode(errors="replace")
    return Passage(words, worth, text)


def passage_signal(index: SourceIndex, passages: Iterable[Passage], reason: str, odds: Scores) -> Signal:
    """`reason` has a `{}` for some of the passage's words."""
    signal, pull = Signal.empty(index), np.log(odds / np.sqrt(index.tables.unit_size + 1)) / 4
    for each in passages:
        words = [
            (word, near * index.rarity(holders)) for word, near in each.words if (holders := len(index.users(word)))
        ]
        phrases: list[tuple[Phrase, float]] = [((word,), worth / 2) for word, worth in words]
        phrases += (((one, other), (a + b) / 2) for (one, a), (other, b) in pairwise(words))
        worths, rough = dict(sorted(phrases, key=lambda phrase: phrase[1])), np.zeros(len(index))
        for word in dict(words):
            rough[index.users(word)] += worths[word,]
        units = np.flatnonzero(rough)
        units = units[np.argsort(-(rough + pull)[units], kind="stable")[:_UNITS_READ]]
        best = {unit: _best_lines(index, unit, worths) for unit in units.tolist()}
        fits = {unit: odds[unit] * np.exp(_SHARPNESS * lines[0][0]) for unit, lines in best.items() if lines}
        for unit, fit in fits.items():
            strength = each.worth * (fit / (sum(fits.values()) + np.exp(_SHARPNESS * _BY_CHANCE))) ** 0.5
            top, line = best[unit][0]
            signal.offer(unit, strength, reason.format(each.text), line)
            signal.spots.setdefault(unit, []).extend((at, strength * np.exp(score - top)) for score, at in best[unit])
    return signal


def _best_lines(index: SourceIndex, unit: int, worths: Mapping[Phrase, float]) -> list[tuple[float, int]]:
    """Scores and numbers. A line scores for its own phrases, and less for those near it."""
    places: dict[Phrase, list[int]] = {}
    words = [
        (word, at) for at, line in code_lines(index, unit).items() for word in identifiers(line) if (word,) in worths
    ]
    for (last, above), (word, at) in pairwise([(b"", 0), *words]):
        places.setdefault((word,), []).append(at)
        if (last, word) in worths and at - above <= 1:
            places.setdefault((last, word), []).append(at)
    numbers = sorted({at for _, at in words})
    scores = np.zeros(len(numbers))
    for phrase, found in places.items():
        scores += worths[phrase] * _PER_LINE ** np.abs(np.subtract.outer(numbers, found[:50])).min(axis=1)
    return sorted(zip(scores.tolist(), numbers, strict=True), reverse=True)[:4]
