"""From a function to the few lines in it that are likeliest to be at fault."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crosscause.locate.code import ASSIGNMENT, CALL, CASE_ARM, DECISION, LOGGING, code_lines
from crosscause.locate.index import Scores, SourceIndex
from crosscause.locate.signal import Signal, scaled
from crosscause.locate.text_match import Term, TextMatch

MAX_LINES = 14
"""So that a block has at most 15 lines whichever way a reader takes its `end_line`."""

_NEARBY_WORTH = 0.6
_WARNING_WORTH = 0.6
"""In the function that crashed, a printed line counts for less, or its words would lift it above the crash."""


class LineWindow(NamedTuple):
    first: int
    last: int
    chance: float
    """That the fault is in or next to these lines, if it is in their function."""


def line_chances(
    index: SourceIndex, unit: int, match: TextMatch, signals: Mapping[str, Signal], weights: Mapping[str, float]
) -> dict[int, float]:
    """Of each line that the fault is there, if it is in this unit."""
    span = index.span(unit)
    if len(span) <= MAX_LINES:
        return dict.fromkeys(span, 1 / len(span))
    numbers, features = line_features(index, unit, match, signals)
    if {"at_innermost_frame", "at_prints"} <= features.keys():
        features["at_prints"] *= _WARNING_WORTH
    scores = sum((weights.get(name, 0) * values for name, values in features.items()), np.zeros(len(numbers)))
    odds = np.exp(scores - scores.max())
    return dict(zip(numbers, (odds / odds.sum()).tolist(), strict=True))


def best_windows(chances: Mapping[int, float], nearby: int) -> Iterator[LineWindow]:
    """The likeliest window, then the likeliest one clear of it, and so on. `nearby` lines around each count in part."""
    lines = np.array(list(chances))
    by_line = np.bincount(lines - lines[0], list(chances.values()))
    margin = np.full(nearby, _NEARBY_WORTH)
    kernel = np.concatenate([margin, np.ones(MAX_LINES), margin])
    starts = np.arange(len(by_line))[: max(1, len(by_line) - MAX_LINES + 1)]
    while by_line.any():
        worth = np.convolve(by_line, kernel)[starts + MAX_LINES + nearby - 1]
        start = int(starts[worth.argmax()])
        if not len(inside := lines[0] + start + np.flatnonzero(by_line[start : start + MAX_LINES])):
            return
        yield LineWindow(int(inside[0]), int(inside[-1]), float(worth.max()))
        by_line[max(0, start - nearby) : start + MAX_LINES + nearby] = 0


def line_features(
    index: SourceIndex, unit: int, match: TextMatch, signals: Mapping[str, Signal]
) -> tuple[list[int], dict[str, Scores]]:
    """The numbers of a unit's lines of code, and each feature's value for each of them."""
    own, code = index.lines(unit), code_lines(index, unit) or {index.span(unit)[0]: ""}
    numbers, terms = np.array(list(code)), [match.terms_in(text) for text in code.values()]
    spread = Counter(term for found in terms for term in found)

    def words(lines: Iterable[set[Term]]) -> Scores:
        # A word that is all over the function does not tell its lines apart.
        return scaled(
            np.array([math.fsum(match.importance(t) / (spread[t] or 1) ** 0.5 for t in line) for line in lines])
        )

    def marks(pattern: re.Pattern[str]) -> Scores:
        return np.array([bool(pattern.search(text)) for text in code.values()], float)

    def around(values: Scores, above: float, below: float) -> Scores:
        """Spreads each value to the lines above and below it, fading over about that many lines."""
        spreads = [values[at] * _fading(numbers, [numbers[at]], above, below) for at in np.argsort(-values)[:30]]
        return np.asarray(np.max(spreads, axis=0))

    gaps = (range(max(last + 1, number - 4), number) for last, number in pairwise([numbers[0], *numbers]))
    comments = words(match.terms_in(" ".join(own.get(at, "")[:500] for at in gap)) for gap in gaps)
    matched, titled = words(terms), match.title_terms - match.terms_in(index.tables.names[unit])
    features = {
        "near_words": around(matched, 4, 4),
        "in_matching_arm": around(matched * marks(CASE_ARM), 0.1, 6),
        "in_matching_branch": around(matched * marks(DECISION), 0.1, 4),
        "under_matching_comment": around(comments, 0.1, 4),
        "under_title_words": around(words(line & titled for line in terms), 0.1, 6),
        "near_phrase": around(scaled(np.array(list(map(match.shared_phrases, code.values())))), 3, 3),
        "call": marks(CALL),
        "assignment": marks(ASSIGNMENT),
        "logging": marks(LOGGING),
    }
    for name, signal in signals.items():
        if unit in signal.lines:
            features[f"at_{name}"] = signal.values[unit] ** 0.5 * _fading(numbers, signal.lines[unit], 5, 3)
    return list(code), features


def _fading(numbers: Scores, lines: Sequence[int], above: float, below: float) -> Scores:
    return np.asarray(np.exp(-np.maximum((lines[0] - numbers) / above, (numbers - lines[-1]) / below).clip(0)))
