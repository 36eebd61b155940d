"""From a function to the few lines in it that are likeliest to be at fault."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crosscause.locate.code import ASSIGNMENT, CASE_ARM, DECISION, LOGGING, code_lines
from crosscause.locate.index import Index, Scores
from crosscause.locate.signal import Signal, scaled
from crosscause.locate.text_match import Term, TextMatch

MAX_LINES = 14
"""So that a block has at most 15 lines whichever way a reader takes its `end_line`."""

LINE_WEIGHTS = {
    "near_words": 1.2,
    "in_matching_arm": 0.4,
    "in_matching_branch": 0.9,
    "under_matching_comment": 0.9,
    "assignment": 0.1,
    "logging": -0.3,
    "at_quoted": 1.3,
    "at_stack_frame": 0.8,
    "at_prints": 1.1,
    "at_place_named": 0.4,
    # Raised above its fit, so that the line that crashed outranks a warning's line.
    "at_innermost_frame": 2.5,
    # These are too rare among the mined bugs to be fitted, and were set by judgement.
    "at_raises": 3.0,
    "at_writes": 2.0,
    "at_changed": 5.0,
    "at_logged_place": 9.0,
    "at_new_name_elsewhere": 6.0,
    "at_name_in_error": 4.0,
    "at_shown_message": 4.0,
    "at_step_text": 3.0,
    "at_name_in_cause": 3.0,
    "at_route": 3.0,
    "at_parameter": 2.0,
}
_NEARBY = 5
_NEARBY_WORTH = 0.6


class Window(NamedTuple):
    first: int
    last: int
    chance: float
    """That the fault is in or next to these lines, if it is in their function."""


def windows_of(index: Index, unit: int, match: TextMatch, signals: Mapping[str, Signal]) -> list[Window]:
    """The likeliest window, and in a long function also the likeliest one clear of it."""
    span = index.span(unit)
    if len(span) <= MAX_LINES:
        return [Window(span[0], span[-1], 1)]
    numbers, features = line_features(index, unit, match, signals)
    scores = sum((LINE_WEIGHTS.get(name, 0) * values for name, values in features.items()), np.zeros(len(numbers)))
    chances = np.exp(scores - scores.max())
    return best_windows(numbers, chances / chances.sum())


def best_windows(numbers: list[int], chances: Scores) -> list[Window]:
    lines, windows = np.array(numbers), list[Window]()
    by_line = np.bincount(lines - lines[0], chances)
    margin = np.full(_NEARBY, _NEARBY_WORTH)
    kernel = np.concatenate([margin, np.ones(MAX_LINES), margin])
    starts = np.arange(len(by_line))[: max(1, len(by_line) - MAX_LINES + 1)]
    while len(windows) < 2 and len(starts):
        worth = np.convolve(by_line, kernel)[starts + MAX_LINES + _NEARBY - 1]
        start = int(starts[worth.argmax()])
        inside = lines[(lines >= lines[0] + start) & (lines < lines[0] + start + MAX_LINES)]
        if not len(inside):
            break
        windows.append(Window(int(inside[0]), int(inside[-1]), float(worth.max())))
        by_line[max(0, start - _NEARBY) : start + MAX_LINES + _NEARBY] = 0
        starts = starts[abs(starts - start) >= MAX_LINES]
    return windows


def line_features(
    index: Index, unit: int, match: TextMatch, signals: Mapping[str, Signal]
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
        spreads = [values[at] * _fading(numbers, numbers[at], above, below) for at in np.argsort(-values)[:30]]
        return np.asarray(np.max(spreads, axis=0))

    gaps = (range(max(last + 1, number - 4), number) for last, number in pairwise([numbers[0], *numbers]))
    comments = words(match.terms_in(" ".join(own.get(at, "")[:500] for at in gap)) for gap in gaps)
    matched = words(terms)
    features = {
        "near_words": around(matched, 4, 4),
        "in_matching_arm": around(matched * marks(CASE_ARM), 0.1, 6),
        "in_matching_branch": around(matched * marks(DECISION), 0.1, 4),
        "under_matching_comment": around(comments, 0.1, 4),
        "assignment": marks(ASSIGNMENT),
        "logging": marks(LOGGING),
    }
    for name, signal in signals.items():
        if unit in signal.lines:
            features[f"at_{name}"] = signal.values[unit] ** 0.5 * _fading(numbers, signal.lines[unit], 5, 3)
    return list(code), features


def _fading(numbers: Scores, line: int, above: float, below: float) -> Scores:
    return np.asarray(np.exp(-abs(numbers - line) / np.where(numbers < line, above, below)))
