"""Which runs the judges see, and which of those go on to people."""

import hashlib
import heapq
import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from more_itertools import map_reduce

from crosscause.audit.results import AuditedRun
from crosscause.review.items import Answers

_STRATIFICATIONS: tuple[Callable[[AuditedRun], Hashable], ...] = (
    lambda run: (run.passed, run.benchmark, run.agent),
    lambda run: (run.passed, run.benchmark),
    lambda run: run.passed,
)


def _lots(runs: Iterable[AuditedRun], seed: int, phase: str) -> list[AuditedRun]:
    """A shuffle that does not depend on the order of the files, and in which a larger draw holds a smaller."""
    return sorted(runs, key=lambda run: hashlib.sha256(f"{seed} {phase} {run.id}".encode()).digest())


def draw_sample(runs: Sequence[AuditedRun], size: int, seed: int) -> dict[str, float]:
    """The ids drawn, each with the number of runs that it stands for.

    Strata are verdict, benchmark and agent, or coarser if there are more of them than draws. Each gets one draw, and
    the rest go by size.
    """
    scored = _lots((run for run in runs if run.passed is not None), seed, "sample")
    stratified = (list(map_reduce(scored, key).values()) for key in _STRATIFICATIONS)
    strata = next((found for found in stratified if len(found) <= size), [scored])
    counts = [0] * len(strata)
    claims = [(-math.inf, index) for index in range(len(strata))]
    for _ in range(min(size, len(scored))):
        index = heapq.heappop(claims)[1]
        counts[index] += 1
        if counts[index] < len(strata[index]):
            heapq.heappush(claims, (-len(strata[index]) / (counts[index] + 0.5), index))
    return {
        run.id: len(stratum) / count for stratum, count in zip(strata, counts, strict=True) for run in stratum[:count]
    }


class Screening(NamedTuple):
    verdict: str | None
    """The label that all the judges gave the verdict. `None` if they differ, or if one has no answer."""
    unanimous: bool
    """They agree on the reason for the failure too."""


def screen(opinions: Sequence[Answers | None]) -> Screening:
    """What the judges agree on. It takes at least two judges, and an answer from each."""
    given = [answers for answers in opinions if answers]
    if len(given) < max(2, len(opinions)) or len({answers["verdict"] for answers in given}) > 1:
        return Screening(None, False)
    return Screening(given[0]["verdict"], len({answers.get("category") for answers in given}) == 1)


def for_people(sample: Sequence[AuditedRun], screenings: Mapping[str, Screening], share: float, seed: int) -> set[str]:
    """Every run on which the judges are not unanimous, and a share of the others for each label that they gave."""
    chosen = {run.id for run in sample if not screenings[run.id].unanimous}
    agreed = _lots((run for run in sample if run.id not in chosen), seed, "check")
    for stratum in map_reduce(agreed, lambda run: (run.passed, screenings[run.id].verdict)).values():
        chosen.update(run.id for run in stratum[: math.ceil(round(share * len(stratum), 9))])
    return chosen
