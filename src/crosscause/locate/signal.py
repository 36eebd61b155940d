"""One kind of evidence for every unit, with what to tell a person about it."""

from dataclasses import dataclass, field

import numpy as np

from crosscause.locate.index import Scores, SourceIndex


@dataclass
class Signal:
    values: Scores
    """From 0 to 1."""
    reasons: dict[int, str] = field(default_factory=dict)
    lines: dict[int, range] = field(default_factory=dict)
    """The lines of a unit at which the evidence points."""
    spots: dict[int, list[tuple[int, float]]] = field(default_factory=dict)
    """Where it points at several lines of a unit: each of them, and how strongly."""

    @classmethod
    def empty(cls, index: SourceIndex) -> "Signal":
        return cls(np.zeros(len(index)))

    def offer(self, unit: int, value: float, reason: str, line: int = 0, last_line: int = 0) -> None:
        """Keep the strongest evidence for each unit."""
        if value > self.values[unit]:
            self.values[unit], self.reasons[unit] = value, reason
            if line:
                self.lines[unit] = range(line, max(line, last_line) + 1)

    def point(self, unit: int, value: float, reason: str, line: int) -> None:
        """Offer one of several lines."""
        self.offer(unit, value, reason, line)
        self.spots.setdefault(unit, []).append((line, value))


def scaled(values: Scores) -> Scores:
    return values / max(values.max(initial=0), 1e-9)
