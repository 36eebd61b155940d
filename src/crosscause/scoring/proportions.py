"""Shares with their 95% intervals: plain counts, and a success rate corrected from a weighted sample of labels."""

import math
import random
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, NamedTuple

from more_itertools import map_reduce

_Z = NormalDist().inv_cdf(0.975)

Truth = Literal["success", "failure", "void"]
"""What a run really was. A void run, on a broken task, is neither, and leaves the denominator."""


@dataclass(frozen=True)
class Share:
    count: int
    total: int
    share: float | None
    low: float
    high: float


def wilson(count: int, total: int) -> Share:
    if not 0 <= count <= total:
        raise ValueError(f"{count} is not a part of {total}")
    if total == 0:
        return Share(0, 0, None, 0.0, 1.0)
    middle = (count + _Z**2 / 2) / (total + _Z**2)
    half = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return Share(count, total, count / total, middle - half if count else 0.0, middle + half if count < total else 1.0)


@dataclass(frozen=True)
class Detection:
    precision: float | None
    recall: float | None
    f1: float | None


def detection(flagged: Sequence[bool], truth: Sequence[bool]) -> Detection:
    hits = sum(flag and true for flag, true in zip(flagged, truth, strict=True))
    flags, positives = sum(flagged), sum(truth)
    return Detection(
        hits / flags if flags else None,
        hits / positives if positives else None,
        2 * hits / (flags + positives) if flags + positives else None,
    )


class Sampled(NamedTuple):
    """A run that was drawn in the first phase."""

    passed: bool
    weight: float
    """How many runs of its stratum it stands for."""
    screening: Hashable
    """What the judges made of it, on which its chance of a review by people depended."""
    truth: Truth | None
    """`None` if it was not reviewed."""


@dataclass(frozen=True)
class Corrected:
    share: float
    low: float
    high: float
    reviewed: int


def corrected_success(passes: int, fails: int, sample: Sequence[Sampled], draws: int = 2000) -> Corrected | None:
    """The true success rate of all `passes + fails` runs, from a sample drawn in two phases.

    Each phase is a posterior at its effective sample size: which screening outcomes a verdict's runs fall into, and
    what the runs with each outcome really were. The interval is read from seeded draws, and closes as the review
    nears a census. Runs of a kind that nobody reviewed keep their verdict in the estimate, and are taken at their
    worst and at their best in the interval.
    """
    reviewed = sum(run.truth is not None for run in sample)
    if not reviewed:
        return None
    verdicts = [
        _Verdict(passed, total, [run for run in sample if run.passed == passed])
        for passed, total in ((True, passes), (False, fails))
        if total
    ]
    rng = random.Random(0)
    estimate = _rates(verdicts, None)[1]
    drawn = [_rates(verdicts, rng) for _ in range(draws)]
    tail = int(0.025 * draws)
    low, high = sorted(rates[0] for rates in drawn)[tail], sorted(rates[2] for rates in drawn)[-1 - tail]
    return Corrected(estimate, min(low, estimate), max(high, estimate), reviewed)


class _Shares:
    """The shares of some outcomes among `population` runs, as far as weighted observations of them tell."""

    def __init__(self, observed: Sequence[tuple[Hashable, float]], population: float, unseen: dict[Hashable, float]):
        total = sum(weight for _, weight in observed)
        self.shares: dict[Hashable, float] = dict.fromkeys(unseen, 0.0)
        for outcome, weight in observed:
            self.shares[outcome] = self.shares.get(outcome, 0.0) + weight / total
        self._prior = unseen
        self._size = total**2 / sum(weight**2 for _, weight in observed)  # Kish's effective sample size
        self._spread = math.sqrt(max(0.0, 1 - self._size / population)) if len(observed) < population - 1e-9 else 0.0

    def draw(self, rng: random.Random | None) -> dict[Hashable, float]:
        if rng is None or not self._spread:
            return self.shares
        masses = {
            outcome: rng.gammavariate(shape, 1) if (shape := share * self._size + self._prior.get(outcome, 0)) else 0
            for outcome, share in self.shares.items()
        }
        total = sum(masses.values())
        # Only the runs that were not observed are uncertain: the finite population correction.
        return {
            outcome: share + self._spread * (masses[outcome] / total - share) for outcome, share in self.shares.items()
        }


class _Verdict:
    def __init__(self, passed: bool, total: int, sample: Sequence[Sampled]) -> None:
        self.passed, self.total = passed, total
        self.screenings = _Shares([(run.screening, run.weight) for run in sample], total, {}) if sample else None
        self.truths: dict[Hashable, _Shares] = {}
        for screening, runs in map_reduce(sample, lambda run: run.screening).items():
            if self.screenings and (seen := [(run.truth, run.weight) for run in runs if run.truth]):
                population = total * self.screenings.shares[screening]
                self.truths[screening] = _Shares(seen, population, _prior(passed, population / total))

    def counts(self, rng: random.Random | None) -> dict[Hashable, float]:
        """How many runs are of each truth, with `None` for those of which nothing is known."""
        counts: dict[Hashable, float] = defaultdict(float)
        screenings = self.screenings.draw(rng) if self.screenings else {None: 1.0}
        for screening, size in screenings.items():
            truths = self.truths[screening].draw(rng) if screening in self.truths else {None: 1.0}
            for truth, share in truths.items():
                counts[truth] += self.total * size * share
        return counts


def _prior(passed: bool, part: float) -> dict[Hashable, float]:
    """Jeffreys' half observation of each truth, shared out so that many small groups do not multiply it."""
    truths = ("success", "failure") if passed else ("success", "failure", "void")
    return dict.fromkeys(truths, 0.5 * math.sqrt(part))


def _rates(verdicts: Sequence[_Verdict], rng: random.Random | None) -> tuple[float, float, float]:
    """The success rate if the unknown runs all failed, kept their verdicts, and all succeeded."""
    successes = counted = unknown = unknown_passes = 0.0
    for verdict in verdicts:
        counts = verdict.counts(rng)
        successes += counts["success"]
        counted += verdict.total - counts["void"]
        unknown += counts[None]
        unknown_passes += counts[None] if verdict.passed else 0
    if counted < 1e-9:
        return 0.0, 0.0, 1.0
    return successes / counted, (successes + unknown_passes) / counted, min(1.0, (successes + unknown) / counted)
