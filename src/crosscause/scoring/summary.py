"""From attempts' scores to a run's: average within each case, then over cases."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, computed_field

from crosscause.cases.attempt import OUTCOMES, Attempt, Usage
from crosscause.scoring.intervals import Estimate, estimate
from crosscause.scoring.journey import METRICS, Scores, abstained, answer_of, headline_of

T = TypeVar("T")
ScoreT = TypeVar("ScoreT")

FLAKY_SPREAD = 0.2
BREAKDOWN_METRICS = ("exact", "a_at_1", "partial", "component", "file_coverage", "block_coverage")


def is_flaky(scores: Collection[float]) -> bool:
    """Whether the scores spread over `FLAKY_SPREAD`. It rounds, since 0.8 - 0.6 > 0.2 in floating point."""
    return round(max(scores) - min(scores), 9) > FLAKY_SPREAD


class Example(NamedTuple):
    """One attempt at a case."""

    score: float
    key: str
    answer: str


@dataclass(slots=True)
class CaseScores:
    """One case's scores over its repeats, as running totals so that repeats take no memory."""

    group: str
    facets: Mapping[str, str]
    """What breakdowns go by, such as family and app."""
    totals: dict[str, float] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    squares: float = 0.0
    """The sum of the squared headline scores."""
    worst: Example | None = None
    best: Example | None = None

    def add(self, attempt: Attempt, scores: Scores) -> None:
        for key, value in scores.items():
            self.totals[key] = self.totals.get(key, 0.0) + value
            self.counts[key] += 1
        if (score := scores.get(headline_of(scores))) is None:
            return
        self.squares += score**2
        if self.worst is None or score < self.worst.score:
            self.worst = Example(score, attempt.key, answer_of(attempt) or attempt.outcome)
        if self.best is None or score > self.best.score:
            self.best = Example(score, attempt.key, answer_of(attempt) or attempt.outcome)

    @property
    def headline(self) -> str:
        return headline_of(self.totals)

    @property
    def tries(self) -> int:
        """The attempts that have a headline score."""
        return self.counts[self.headline]

    @property
    def score(self) -> float:
        return self.mean(self.headline)

    @property
    def extremes(self) -> tuple[float, float]:
        """The worst and the best headline score."""
        return (self.worst.score, self.best.score) if self.worst and self.best else (0, 0)

    def mean(self, key: str) -> float:
        return self.totals[key] / self.counts[key]


class Repeatability(BaseModel):
    flaky_cases: list[str]
    solved_every_time: Estimate


class Cost(BaseModel):
    """Dollars are `None` where they are unknown."""

    usage: Usage
    dollars_per_attempt: float | None
    dollars_per_correct_answer: float | None


class Scoreboard(BaseModel):
    cases: int
    attempts: int
    outcomes: dict[str, int]
    abstentions: int
    metrics: dict[str, Estimate]
    breakdowns: dict[str, dict[str, dict[str, Estimate]]]
    """By facet, then by its value, then by metric."""
    repeatability: Repeatability | None
    cost: Cost

    @computed_field  # type: ignore[prop-decorator]
    @property
    def headline(self) -> str:
        return headline_of([key for key, value in self.metrics.items() if value.count])


def estimates(cases: Collection[CaseScores], keys: Iterable[str]) -> dict[str, Estimate]:
    return {key: estimate((case.group, case.mean(key)) for case in cases if key in case.totals) for key in keys}


def by_facet(
    items: Iterable[T], facets: Callable[[T], Mapping[str, str]], score: Callable[[list[T]], ScoreT]
) -> dict[str, dict[str, ScoreT]]:
    """The score of the items that share a value, by facet and then by that value in sorted order."""
    parts: dict[str, dict[str, list[T]]] = defaultdict(lambda: defaultdict(list))
    for item in items:
        for facet, value in facets(item).items():
            parts[facet][value].append(item)
    return {facet: {value: score(values[value]) for value in sorted(values)} for facet, values in parts.items()}


class Tally:
    """Running totals of a run's attempts, by case."""

    def __init__(self) -> None:
        self.cases: dict[str, CaseScores] = {}
        self._outcomes: dict[str, int] = dict.fromkeys(OUTCOMES, 0)
        self._usage = Usage()
        self._abstentions = self._correct = 0

    def add(self, attempt: Attempt, scores: Scores, group: str, facets: Mapping[str, str]) -> None:
        self.cases.setdefault(attempt.case_id, CaseScores(group, facets)).add(attempt, scores)
        self._outcomes[attempt.outcome] += 1
        self._usage += attempt.usage
        self._abstentions += abstained(attempt)
        self._correct += scores.get(headline_of(scores)) == 1

    @property
    def keys(self) -> list[str]:
        """The journey metrics always, so that the JSON keeps its shape, and any others that were scored."""
        return list(dict.fromkeys([*METRICS, *(key for case in self.cases.values() for key in case.totals)]))

    def scoreboard(self, unfinished_usage: Usage | None = None) -> Scoreboard:
        attempts, usage = sum(self._outcomes.values()), self._usage + (unfinished_usage or Usage())
        main_keys = [key for key in self.keys if key in BREAKDOWN_METRICS]

        def dollars_per(count: int) -> float | None:
            return None if usage.dollars is None or count == 0 else usage.dollars / count

        return Scoreboard(
            cases=len(self.cases),
            attempts=attempts,
            outcomes=self._outcomes,
            abstentions=self._abstentions,
            metrics=estimates(self.cases.values(), self.keys),
            breakdowns=by_facet(self.cases.values(), lambda case: case.facets, partial(estimates, keys=main_keys)),
            repeatability=self._repeatability(),
            cost=Cost(
                usage=usage,
                dollars_per_attempt=dollars_per(attempts),
                dollars_per_correct_answer=dollars_per(self._correct),
            ),
        )

    def _repeatability(self) -> Repeatability | None:
        repeated = {name: case for name, case in self.cases.items() if case.tries > 1}
        if not repeated:
            return None
        return Repeatability(
            flaky_cases=sorted(name for name, case in repeated.items() if is_flaky(case.extremes)),
            solved_every_time=estimate((case.group, float(case.extremes[0] == 1)) for case in repeated.values()),
        )


def paired_differences(baseline: Tally, other: Tally) -> dict[str, Estimate]:
    """`other` minus `baseline`, over the cases on which both have the metric."""
    pairs = [(case, other.cases[name]) for name, case in baseline.cases.items() if name in other.cases]
    return {
        key: estimate(
            (first.group, second.mean(key) - first.mean(key))
            for first, second in pairs
            if key in first.totals and key in second.totals
        )
        for key in baseline.keys
    }
