"""What shows only when the runs of one task are laid side by side."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from more_itertools import map_reduce

from crosscause.audit.answers.terms import Term, Word, fold, terms_of
from crosscause.audit.findings import finding, quoted
from crosscause.audit.results import AuditedRun

MIN_AGENTS = 2

_VARIANT = re.compile(r"\.(?:resized|improved)\b")
_SHARED_FATES = ("captcha", "dead_site", "harness_error", "checker_error", "claims_success")


def task_of(benchmark: str, task_id: str) -> tuple[str, str]:
    """A key that is equal for all runs of a task. AgentRewardBench runs one task under several names."""
    return benchmark, _VARIANT.sub("", task_id)


def by_task(runs: Iterable[AuditedRun]) -> list[list[AuditedRun]]:
    """The runs of each task, in the order given."""
    return list(map_reduce(runs, lambda run: task_of(run.benchmark, run.task_id)).values())


def add_findings(runs: Sequence[AuditedRun]) -> None:
    for siblings in by_task(run for run in runs if run.passed is not None):
        _inconsistent_verdicts(siblings)
        if is_unsolved(siblings) and (way := _shared_way(siblings)):
            for run in siblings:
                run.findings.append(
                    finding("fails_for_all", [run.steps], f"All {len(siblings)} runs of this task {way}.")
                )


def is_unsolved(siblings: Sequence[AuditedRun]) -> bool:
    """Whether several agents ran the task, and none passed."""
    return len({run.agent for run in siblings}) >= MIN_AGENTS and not any(run.passed for run in siblings)


def _inconsistent_verdicts(siblings: Sequence[AuditedRun]) -> None:
    # "Done" says nothing of the work, so only an answer that is itself checked can be compared.
    checked = (run for run in siblings if run.answer and "only_answer_checked" in run.signals)
    for alike in map_reduce(checked, lambda run: fold(run.answer or "").strip()).values():
        if len({run.passed for run in alike}) > 1:
            for run in alike:
                detail = f"The answer {quoted(run.answer)} passed in one run and failed in another."
                run.findings.append(finding("inconsistent_verdicts", [run.steps], detail))


def _shared_way(siblings: Sequence[AuditedRun]) -> str | None:
    for kind in _SHARED_FATES:
        if all(any(found.kind == kind for found in run.findings) for run in siblings):
            return f"fail with the finding {kind}"
    if all("declined" in run.signals for run in siblings):
        return "say that it cannot be done"
    if not all("answered" in run.signals for run in siblings):
        return None
    shortest = min((run.answer or "" for run in siblings), key=len)
    alike = all(_gist(shortest) <= _gist(run.answer or "") for run in siblings)
    return f"give an answer like {quoted(shortest)}" if alike else None


def _gist(answer: str) -> set[Term]:
    """Its figures or, if it has none, its words."""
    terms = {replace(term, item=0) for term in terms_of(answer)}
    return {term for term in terms if not isinstance(term, Word)} or terms or {Word(answer)}
