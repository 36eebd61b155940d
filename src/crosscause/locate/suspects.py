"""Weighs each line of the likeliest units, and picks the blocks that hold most of the chance."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from crosscause.cases.diagnosis import Block
from crosscause.locate.code import LOGGING, code_lines
from crosscause.locate.index import Scores, SourceIndex
from crosscause.locate.journey_weights import JOURNEY_WEIGHTS
from crosscause.locate.misnamed import stray_names
from crosscause.locate.ranking import WORTH_TELLING
from crosscause.locate.signal import Signal
from crosscause.locate.text_match import terms_of
from crosscause.locate.topics import Topic
from crosscause.locate.words import identifiers

MAX_LINES = 15
FILE_GAP = 10**7
"""A line's position is its file's number times this, plus its own number."""
TRUST = 0.85
"""The leads were chosen on the apps of the fit. In another app they more often agree on the wrong line."""
_MOST_SPOTS = 100
_MOST_REASONS = 3
_TEMPERED, _SAME_FILE = 0.5, 0.45
"""Leads overlap, so their sum overstates the first place. Later blocks should try other explanations."""
_WORTH_SHOWING = 0.03
_SHAPES = {
    "declaration": r"^\s*(import|from|use|using|package|namespace|class|def|func|([a-z]+ )*function \w+)\b(?! ?[=.:])",
    "logging": LOGGING.pattern,
    "prose": r"""["'>][^"'<>]*[a-z] [a-z]+ [a-z]""",
    "arithmetic": r"[\w)\]] [-+*/] [\w($]",
    "member": r"\w(?:\.|->)\w",
}


def rough_scores(index: SourceIndex, signals: Mapping[str, Signal]) -> Scores:
    """Of each unit, before its lines are read."""
    return np.asarray(
        sum((_weight(name) * each.values for name, each in signals.items()), np.log1p(index.tables.unit_size) / 2)
    )


def _weight(name: str) -> float:
    return JOURNEY_WEIGHTS.get(name, 0) + JOURNEY_WEIGHTS.get(f"at_{name}", 0) / 2


class Suspects:
    def __init__(
        self, index: SourceIndex, signals: Mapping[str, Signal], topics: Mapping[str, Topic], units: list[int]
    ) -> None:
        self.index, self._signals, self._topics = index, signals, topics
        code = {
            self._position(unit, at): (unit, line)
            for unit in sorted(units)
            for at, line in code_lines(index, unit).items()
        }
        positions = sorted(code)
        self.positions = np.array(positions, np.int64)
        self.units = np.array([code[at][0] for at in positions], np.int32)
        self._lines = [code[at][1] for at in positions]
        self.features = {name: signal.values[self.units] for name, signal in signals.items()} | dict(self._of_text())
        """A value for each line."""
        self.features |= {f"at_{name}": self._near(signal, 5, 3) for name, signal in signals.items() if signal.lines}
        # What went wrong is mostly before the line that notices it.
        self.features["above_shown_message"] = self._near(signals["shown_message"], 15, 0.1)

    def blocks(self, top: int) -> list[Block]:
        scores = sum(JOURNEY_WEIGHTS.get(name, 0) * values for name, values in self.features.items())
        chances = TRUST * np.exp(scores - np.logaddexp.reduce(np.append(scores, JOURNEY_WEIGHTS["elsewhere"])))
        windows = sorted(best_windows(self.positions, self.units, chances, top), key=lambda rows: -chances[rows].sum())
        return [self._block(rows, chances[rows]) for rows in windows]

    def _position(self, unit: int, line: int) -> int:
        return int(self.index.tables.unit_file[unit]) * FILE_GAP + line

    def _near(self, signal: Signal, above: float, below: float) -> Scores:
        """How near each line is to those that a signal points at, fading over about that many lines."""
        spots = [(worth, unit, at, at) for unit, found in signal.spots.items() for at, worth in found]
        spots += (
            (signal.values[unit], unit, at[0], at[-1]) for unit, at in signal.lines.items() if unit not in signal.spots
        )
        listed, missed = set(self.units.tolist()), np.ones(len(self.positions))
        for worth, unit, first, last in sorted((spot for spot in spots if spot[1] in listed), reverse=True)[
            :_MOST_SPOTS
        ]:
            numbers = self.positions - self._position(unit, 0)
            away = np.maximum((first - numbers) / above, (numbers - last) / below).clip(0, 20)
            missed *= 1 - (min(worth, 1) * np.exp(-away)) ** 2
        return np.asarray(np.sqrt(1 - missed))

    def _of_text(self) -> Iterator[tuple[str, Scores]]:
        wanted = {term for topic in self._topics.values() for term in topic.terms}
        terms_in = cache(lambda word: wanted.intersection(terms_of(word.decode(errors="replace"))))
        words = list(map(identifiers, self._lines))
        terms = [set().union(*map(terms_in, line)) for line in words]
        fading = {by: np.exp(-abs(self.positions - np.roll(self.positions, by)) / 4) for by in range(-6, 7)}
        for name, topic in self._topics.items():
            own = np.log1p(list(map(topic.worth_of, terms)))
            yield f"{name}_near_line", np.max([np.roll(own, by) * share for by, share in fading.items()], axis=0)
        yield "line_length", np.log1p([min(len(line), 10) for line in words]) / np.log(11)
        strays = stray_names(self.index, chain.from_iterable(words))
        yield "stray_name", np.array([not strays.isdisjoint(line) for line in words], float)
        for name, pattern in _SHAPES.items():
            yield name, np.array([*map(bool, map(re.compile(pattern).search, self._lines))], float)
        yield "share_read", np.full(len(words), len(set(self.units.tolist())) / len(self.index))
        # The lines of one file share their evidence, so a thousand of them are not a thousand times as likely as one.
        yield "crowd", np.log(np.bincount(files := self.positions // FILE_GAP)[files]) / 6

    def _block(self, rows: NDArray[np.intp], chances: Scores) -> Block:
        index, unit = self.index, int(self.units[rows[chances.argmax()]])
        told = sorted(
            (-_weight(name) * signal.values[unit], signal.reasons[unit])
            for name, signal in self._signals.items()
            if unit in signal.reasons
            and self.features.get(f"at_{name}", self.features[name])[rows].max() > WORTH_TELLING
        )
        reasons = list(dict.fromkeys(reason for _, reason in told))[:_MOST_REASONS]
        why = "; ".join(reasons) or "has words of the test, its requests or its errors"
        return Block(
            file=index.path(unit),
            function=index.tables.names[unit],
            start_line=self.positions[rows[0]] % FILE_GAP,
            end_line=self.positions[rows[-1]] % FILE_GAP,
            reason=f"{why} (chance {max(chances.sum(), 0.01):.2f})",
        )


def best_windows(
    positions: NDArray[np.int64], units: NDArray[np.int32], chances: Scores, top: int
) -> Iterator[NDArray[np.intp]]:
    """The rows of each. A window may hold several short functions, if each has some of its chance."""
    left, ends = chances**_TEMPERED, np.searchsorted(positions, positions + MAX_LINES)
    for _ in range(top):
        if not left.any():
            return
        sums = np.concatenate([[0], np.cumsum(left)])
        start = int((sums[ends] - sums[:-1]).argmax())
        rows = start + np.flatnonzero(left[start : ends[start]])
        shares = np.bincount(units[rows], left[rows])[units[rows]] / left[rows].sum()
        first, *_, last = np.repeat(rows[shares >= _WORTH_SHOWING], 2)
        yield (rows := rows[(first <= rows) & (rows <= last)])
        left[rows] = 0
        left[positions // FILE_GAP == positions[start] // FILE_GAP] *= _SAME_FILE
