"""Success and wrong-verdict rates of a group of runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from statistics import fmean

from more_itertools import map_reduce

from crosscause.audit.labels import AuditLabels
from crosscause.audit.results import AuditedRun
from crosscause.audit.taxonomy import WRONG_LABELS
from crosscause.cases.taxonomy import Strict
from crosscause.scoring.intervals import estimate
from crosscause.scoring.proportions import Corrected, Sampled, Share, Truth, corrected_success, wilson

_TRUTHS: dict[str, Truth] = {
    "genuine_success": "success",
    "false_negative": "success",
    "genuine_failure": "failure",
    "false_pass": "failure",
    "broken_task": "void",
}


class Rates(Strict):
    benchmark: str | None = None
    agent: str | None = None
    runs: int
    passed: int
    failed: int
    unscored: int
    success: Share
    """By the benchmark's verdicts, among the scored runs."""
    flagged_fails: Share
    flagged_passes: Share
    """Verdicts that the detectors take for wrong. Nobody has confirmed them."""
    labels: dict[str, int]
    wrong_fails: Share
    wrong_passes: Share
    """Among the labelled runs. Unclear ones stay in the denominator."""
    corrected: Corrected | None
    corrected_by: str | None
    dollars_per_attempt: float | None
    dollars_per_success: float | None
    """Per success at the corrected rate, if there is one."""


def rates_of(
    runs: Sequence[AuditedRun], given: AuditLabels, benchmark: str | None = None, agent: str | None = None
) -> Rates:
    passes, fails = ([run for run in runs if run.passed is verdict] for verdict in (True, False))
    success = _success([*passes, *fails])
    corrected, corrected_by = _corrected(passes, fails, given)
    costs = [run.dollars for run in runs if run.dollars is not None]
    cost = sum(costs) / len(costs) if costs else None
    rate = corrected.share if corrected else success.share
    return Rates(
        benchmark=benchmark,
        agent=agent,
        runs=len(runs),
        passed=len(passes),
        failed=len(fails),
        unscored=len(runs) - success.total,
        success=success,
        flagged_fails=_wrong([run.suggested for run in fails]),
        flagged_passes=_wrong([run.suggested for run in passes]),
        labels=Counter(run.label for run in runs if run.label),
        wrong_fails=_wrong([run.label for run in fails if run.label]),
        wrong_passes=_wrong([run.label for run in passes if run.label]),
        corrected=corrected,
        corrected_by=corrected_by if corrected else None,
        dollars_per_attempt=cost,
        dollars_per_success=cost / rate if cost is not None and rate else None,
    )


def _success(scored: Sequence[AuditedRun]) -> Share:
    """Our own runs get the interval that `crosscause score` prints, since lookalikes are not independent."""
    share = wilson(sum(bool(run.passed) for run in scored), len(scored))
    if any(run.group is None for run in scored):
        return share
    by_case = map_reduce(scored, attrgetter("group", "task_id"), attrgetter("passed"), fmean)
    found = estimate((group, mean) for (group, _), mean in by_case.items())
    return share if found.low is None or found.high is None else replace(share, low=found.low, high=found.high)


def _wrong(labels: Sequence[str | None]) -> Share:
    return wilson(sum(label in WRONG_LABELS for label in labels), len(labels))


def _corrected(
    passes: Sequence[AuditedRun], fails: Sequence[AuditedRun], given: AuditLabels
) -> tuple[Corrected | None, str]:
    """Only runs whose chance of being labelled is known can be used: the drawn sample, or all of them."""
    scored, weights = [*passes, *fails], given.design.weights
    if all(run.labelled_by == "people" for run in scored):
        weights = {run.id: 1.0 for run in scored}
    drawn = [run for run in scored if run.id in weights]
    raters = "people" if any(run.labelled_by == "people" for run in drawn) else "judges"
    sample = [
        Sampled(
            bool(run.passed),
            weights[run.id],
            # The disagreements that people settled must not stand for runs that no judge has seen.
            None if given.awaits_judges(run.id) else given.screening(run.id),
            _truth(run) if run.labelled_by == raters else None,
        )
        for run in drawn
    ]
    return corrected_success(len(passes), len(fails), sample), raters


def _truth(run: AuditedRun) -> Truth:
    """An unclear label leaves the verdict standing."""
    return _TRUTHS.get(run.label or "", "success" if run.passed else "failure")
