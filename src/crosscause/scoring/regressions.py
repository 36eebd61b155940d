"""Which cases got better or worse between two runs, and whether the second run is worse on the whole."""

from collections.abc import Sequence
from math import fsum, sqrt
from statistics import NormalDist

from pydantic import BaseModel

from crosscause.scoring.summary import CaseScores, Tally

SIGNIFICANCE = 0.05


class Side(BaseModel):
    """One run's result on a case."""

    score: float
    """The headline score, averaged over the repeats."""
    attempt: str
    """The attempt that shows the change best: the best one on the better side, and the worst on the other."""
    answer: str


class ChangedCase(BaseModel):
    case: str
    before: Side
    after: Side


def scored_pairs(baseline: Tally, other: Tally) -> dict[str, tuple[CaseScores, CaseScores]]:
    """The cases on which both runs have the same headline metric."""
    pairs = ((name, case, other.cases.get(name)) for name, case in sorted(baseline.cases.items()))
    return {
        name: (first, second)
        for name, first, second in pairs
        if second and first.tries and second.tries and first.headline == second.headline
    }


def changed_cases(baseline: Tally, other: Tally) -> tuple[list[ChangedCase], list[ChangedCase]]:
    """The fixed cases and the broken ones, each with the largest change first."""
    fixed, broken = [], []
    for name, (before, after) in scored_pairs(baseline, other).items():
        if (change := round(after.score - before.score, 9)) > 0:
            fixed.append(ChangedCase(case=name, before=_side(before, best=False), after=_side(after, best=True)))
        elif change < 0:
            broken.append(ChangedCase(case=name, before=_side(before, best=True), after=_side(after, best=False)))
    for cases in (fixed, broken):
        cases.sort(key=lambda case: -abs(case.after.score - case.before.score))
    return fixed, broken


def _side(case: CaseScores, best: bool) -> Side:
    shown = case.best if best else case.worst
    assert shown
    return Side(score=case.score, attempt=shown.key, answer=shown.answer)


def p_worse(pairs: Sequence[tuple[CaseScores, CaseScores]]) -> float:
    """The one-sided p-value of the second run's loss, if each case's attempts were exchangeable between the runs.

    This is the Cochran-Mantel-Haenszel test with cases as strata. Without repeats it is McNemar's test.
    """
    variance = fsum(_variance_of_difference(*pair) for pair in pairs)
    change = fsum(after.score - before.score for before, after in pairs)
    return NormalDist().cdf(change / sqrt(variance)) if variance > 1e-12 else 1.0


def _variance_of_difference(first: CaseScores, second: CaseScores) -> float:
    count = first.tries + second.tries
    total = first.score * first.tries + second.score * second.tries
    pooled = (first.squares + second.squares - total**2 / count) / (count - 1)
    return max(0.0, pooled) * (1 / first.tries + 1 / second.tries)
