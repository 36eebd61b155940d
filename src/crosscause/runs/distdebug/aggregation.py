"""Aggregation by DistDebug-Bench's documented rules, and beside it the figures that those rules leave out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from statistics import fmean

import numpy as np
from more_itertools import map_reduce
from pydantic import BaseModel

from crosscause.cases.blocks import LineRange
from crosscause.runs.leakage import Leak
from crosscause.scoring.blocks import mention_coverage, range_metrics
from crosscause.scoring.intervals import Estimate
from crosscause.scoring.searches import Search, Step, search_of
from crosscause.scoring.summary import by_facet, is_flaky

ATTEMPTS_PER_BUG = 3
HEADLINE = "block_coverage"
_SEED, _BATCHES, _BATCH = 2026, 10, 1000


@dataclass(frozen=True)
class Bug:
    name: str
    gold: Sequence[LineRange]
    facets: Mapping[str, str]
    """Its value in each table: difficulty, pattern, system and subset."""


@dataclass(frozen=True)
class SubmittedRanges:
    run: str
    ranges: Sequence[LineRange] | None
    """None if the attempt gave no valid diagnosis."""
    text: str = ""
    effort: Mapping[str, float | None] | None = None
    steps: Sequence[Step] = ()
    leaks: Sequence[Leak] = ()
    outcome: str = "submitted"


class BugScores(BaseModel):
    runs: list[str]
    """The first three valid attempts. Only they count."""
    metrics: dict[str, float]
    flaky: bool
    searches: dict[str, Search]


class FacetScores(BaseModel):
    bugs: int
    block_coverage: Estimate
    flaky_bugs: int


class Recovery(BaseModel):
    attempts: int
    """Those in which the agent read a source file."""
    late_recovery: float | None
    late_recovery_when_right: float | None
    tunnel_vision: float | None


class BenchmarkScores(BaseModel):
    cases: int
    metrics: dict[str, Estimate]
    """Means over the bugs with a valid attempt, but for `block_coverage_all_bugs`, in which the others score 0."""
    flaky_bugs: list[str]
    incomplete_bugs: dict[str, int]
    """How many valid attempts each bug has, if fewer than three."""
    tables: dict[str, dict[str, FacetScores]]
    recovery: Recovery
    per_bug: dict[str, BugScores]


def bootstrap(by_bug: Mapping[str, float]) -> Estimate:
    """The mean and its interval. Bugs and draws must keep upstream's order, or the bounds differ."""
    values = np.array([by_bug[name] for name in sorted(by_bug)], float)
    if len(values) < 2:
        return Estimate(mean=float(values[0]) if len(values) else None, count=len(values))
    generator = np.random.Generator(np.random.PCG64(_SEED))
    draws = (generator.integers(0, len(values), size=(_BATCH, len(values))) for _ in range(_BATCHES))
    low, high = np.quantile(np.concatenate([values[drawn].mean(axis=1) for drawn in draws]), [0.025, 0.975])
    return Estimate(mean=float(values.mean()), low=float(low), high=float(high), count=len(values))


def answer_scores(answer: SubmittedRanges, gold: Sequence[LineRange]) -> dict[str, float]:
    return {**range_metrics(answer.ranges or [], gold), "mention_coverage": mention_coverage(answer.text, gold)}


def score_benchmark(attempts: Sequence[tuple[Bug, Sequence[SubmittedRanges]]]) -> BenchmarkScores:
    """Each bug comes with its attempts in the order in which they were made."""
    per_bug, incomplete = {}, {}
    searches: list[tuple[Search, bool]] = []
    for bug, answers in sorted(attempts, key=lambda pair: pair[0].name):
        valid = [answer for answer in answers if answer.ranges is not None][:ATTEMPTS_PER_BUG]
        if len(valid) < ATTEMPTS_PER_BUG:
            incomplete[bug.name] = len(valid)
        if valid:
            per_bug[bug.name], found = _score_bug(bug, valid)
            searches += found
    keys = dict.fromkeys(key for scores in per_bug.values() for key in scores.metrics)
    metrics = {
        key: bootstrap({name: scores.metrics[key] for name, scores in per_bug.items() if key in scores.metrics})
        for key in keys
    }
    everything = {bug.name: per_bug[bug.name].metrics[HEADLINE] if bug.name in per_bug else 0 for bug, _ in attempts}
    return BenchmarkScores(
        cases=len(attempts),
        metrics={HEADLINE: Estimate(), "block_coverage_all_bugs": bootstrap(everything), **metrics},
        flaky_bugs=[name for name, scores in per_bug.items() if scores.flaky],
        incomplete_bugs=incomplete,
        tables=_tables([bug for bug, _ in attempts], per_bug),
        recovery=_recovery([pair for pair in searches if pair[0].first_files]),
        per_bug=per_bug,
    )


def paired_difference(baseline: BenchmarkScores, other: BenchmarkScores) -> Estimate:
    shared = baseline.per_bug.keys() & other.per_bug.keys()
    return bootstrap({n: other.per_bug[n].metrics[HEADLINE] - baseline.per_bug[n].metrics[HEADLINE] for n in shared})


def _score_bug(bug: Bug, valid: Sequence[SubmittedRanges]) -> tuple[BugScores, list[tuple[Search, bool]]]:
    """With each attempt's search, and whether that attempt found a gold block."""
    figures = [{**answer_scores(a, bug.gold), "blocks": len(a.ranges or ()), **(a.effort or {})} for a in valid]
    known = ((key, value) for each in figures for key, value in each.items() if value is not None)
    values = map_reduce(known, itemgetter(0), itemgetter(1))
    searches = {answer.run: search_of(answer.steps, answer.ranges or [], bug.gold) for answer in valid}
    means = {key: fmean(each) for key, each in values.items()}
    scores = BugScores(runs=list(searches), metrics=means, flaky=is_flaky(values[HEADLINE]), searches=searches)
    return scores, [(search, found > 0) for search, found in zip(searches.values(), values[HEADLINE], strict=True)]


def _tables(bugs: Sequence[Bug], per_bug: Mapping[str, BugScores]) -> dict[str, dict[str, FacetScores]]:
    def cell(members: list[Bug]) -> FacetScores:
        scored = {bug.name: per_bug[bug.name] for bug in members if bug.name in per_bug}
        coverage = bootstrap({name: scores.metrics[HEADLINE] for name, scores in scored.items()})
        return FacetScores(
            bugs=len(members), block_coverage=coverage, flaky_bugs=sum(each.flaky for each in scored.values())
        )

    return by_facet(bugs, lambda bug: bug.facets, cell)


def _recovery(searches: Sequence[tuple[Search, bool]]) -> Recovery:
    def share(test: Callable[[Search], bool], only_right: bool = False) -> float | None:
        flags = [test(search) for search, right in searches if right or not only_right]
        return fmean(flags) if flags else None

    return Recovery(
        attempts=len(searches),
        late_recovery=share(lambda search: search.late_recovery),
        late_recovery_when_right=share(lambda search: search.late_recovery, only_right=True),
        tunnel_vision=share(lambda search: search.tunnel_vision),
    )
