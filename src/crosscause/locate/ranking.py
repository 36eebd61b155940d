"""Adds the evidence up, and turns the likeliest units into blocks with their reasons."""

import re
from collections.abc import Mapping
from itertools import islice

import numpy as np

from crosscause.cases.diagnosis import Block
from crosscause.locate.index import Mask, Scores, SourceIndex
from crosscause.locate.languages import is_test_support
from crosscause.locate.signal import Signal
from crosscause.locate.text_match import TextMatch
from crosscause.locate.windows import MAX_LINES, LineWindow, best_windows, line_chances

DEFAULT_TOP = 3
SHORTLIST = 100
WORTH_TELLING = 0.15
_SECOND_WINDOW = 0.5
"""A function's second window takes the place of another function only if it is twice as likely."""
_NEARBY_LINES = 5
_MOST_REASONS = 3
_PERIPHERAL = re.compile(r"(?:^|/)(?:(?i:examples?|samples?|demos?|docs?|bench\w*)|scripts|deps|dist|extern|contrib)/")


def total_score(signals: Mapping[str, Signal], weights: Mapping[str, float]) -> Scores:
    return np.asarray(sum(weights.get(name, 0) * signal.values for name, signal in signals.items()))


def best_units(scores: Scores, allowed: Mask, most: int = SHORTLIST) -> list[int]:
    ranked = np.argsort(-scores, kind="stable")
    return list(ranked[allowed[ranked]][:most].tolist())


def prior_signals(index: SourceIndex) -> dict[str, Signal]:
    """Where bugs are, whatever the report says."""
    tables = index.tables
    lines = tables.unit_end - tables.unit_start + 1
    peripheral = np.array([bool(_PERIPHERAL.search(path)) or is_test_support(path) for path in index.paths], float)
    return {
        "length": Signal(np.log(np.clip(lines, 1, 200)) / np.log(200)),
        "outside_functions": Signal((tables.unit_method == 0).astype(float)),
        "peripheral": Signal(peripheral[tables.unit_file]),
    }


class Ranking:
    """Some units in the order of their weighted evidence."""

    def __init__(
        self, match: TextMatch, signals: Mapping[str, Signal], weights: Mapping[str, float], units: list[int]
    ) -> None:
        self.index, self.match, self.weights = match.index, match, weights
        self.signals = {name: signal for name, signal in signals.items() if name in weights}
        scores = total_score(signals, weights)[units]
        odds = np.exp(scores - scores.max())
        self.chances = {units[at]: float(odds[at] / odds.sum()) for at in np.argsort(-scores, kind="stable")}
        """Of each unit that it is at fault, the likeliest first."""

    def function_blocks(self, top: int) -> list[Block]:
        """A block in each of the likeliest functions, for a reader who will look around it."""
        windows = []
        for unit in list(self.chances)[:top]:
            chances = line_chances(self.index, unit, self.match, self.signals, self.weights)
            for second, window in enumerate(islice(best_windows(chances, _NEARBY_LINES), 2)):
                if not second or window.chance >= WORTH_TELLING:
                    share = _SECOND_WINDOW * window.chance if second else 1
                    windows.append((self.chances[unit] * share, unit, window))
        return [self._block(unit, window) for _, unit, window in sorted(windows, key=lambda each: -each[0])[:top]]

    def _block(self, unit: int, window: LineWindow) -> Block:
        index, signals = self.index, self.signals
        told = [name for name, each in signals.items() if unit in each.reasons and each.values[unit] > WORTH_TELLING]
        near = range(window.first - MAX_LINES, window.last + MAX_LINES)
        told = [name for name in told if any(line in near for line in signals[name].lines.get(unit, near))]
        told.sort(key=lambda name: -self.weights[name] * signals[name].values[unit])
        walked = [signals["callee"].reasons[unit]] if "callee" in told else []
        direct = list(dict.fromkeys(signals[name].reasons[unit] for name in told if name != "callee"))
        reasons = direct[: _MOST_REASONS - len(walked)] + walked
        code = (line for number, line in index.lines(unit).items() if window.first <= number <= window.last)
        if shared := self.match.shared_words("\n".join(code)):
            reasons.append(f"has the words {', '.join(shared)}")
        return Block(
            file=index.path(unit),
            function=index.tables.names[unit],
            start_line=window.first,
            end_line=window.last,
            reason="; ".join(reasons) or "its file or its function has the report's words",
        )
