"""The audit by task: which tasks need mending, with the evidence, and which no agent solves."""

from collections.abc import Sequence
from typing import Literal

from crosscause.audit.detectors.across_runs import by_task, is_unsolved
from crosscause.audit.findings import RunFinding
from crosscause.audit.results import AuditedRun, by_suspicion
from crosscause.audit.taxonomy import WRONG_LABELS
from crosscause.cases.taxonomy import Strict
from crosscause.review.labels import UNCLEAR


class TaskRow(Strict):
    benchmark: str
    task_id: str
    goal: str | None
    runs: list[str]
    """Ids, the most suspicious first."""


class TaskToMend(TaskRow):
    status: Literal["confirmed", "suspected"]
    """Confirmed if a person called one of its verdicts wrong."""
    problems: list[str]
    """Labels and kinds of finding."""
    evidence: list[str]
    """A sentence for each label and finding."""
    sources: list[str]


class UnsolvedTask(TaskRow):
    agents: int
    shared_failure: str | None
    """What all of its failures have in common, if anything."""


def tasks_to_mend(runs: Sequence[AuditedRun]) -> list[TaskToMend]:
    """Tasks with a verdict that a label calls wrong, or that a finding doubts and no label has cleared."""
    tasks = []
    for siblings in by_task(by_suspicion(runs)):
        if not (doubted := [run for run in siblings if _label(run) in WRONG_LABELS or _doubts(run)]):
            continue
        wrong = [run for run in doubted if _label(run) in WRONG_LABELS]
        problems = [*filter(None, map(_label, wrong)), *(found.kind for run in doubted for found in _doubts(run))]
        by_people = any(run.maintainer_label or run.labelled_by == "people" for run in wrong)
        tasks.append(
            TaskToMend(
                benchmark=doubted[0].benchmark,
                task_id=doubted[0].task_id,
                goal=doubted[0].goal,
                runs=[run.id for run in doubted],
                status="confirmed" if by_people else "suspected",
                problems=list(dict.fromkeys(problems)),
                evidence=list(dict.fromkeys(line for run in doubted for line in _evidence(run))),
                sources=list(dict.fromkeys(run.source for run in doubted)),
            )
        )
    return sorted(tasks, key=lambda task: task.status != "confirmed")


def _label(run: AuditedRun) -> str | None:
    """What to mend is the maintainer's decision, so their label comes first."""
    return run.maintainer_label or run.label


def _doubts(run: AuditedRun) -> list[RunFinding]:
    if _label(run) not in (None, UNCLEAR, *WRONG_LABELS):
        return []
    return [found for found in run.findings if found.suggests in WRONG_LABELS or found.stage == "task_construction"]


def _evidence(run: AuditedRun) -> list[str]:
    lines = [
        f"{run.agent}: {person.author} says {person.verdict}. {person.note or ''}".strip() for person in run.people
    ]
    if run.labelled_by == "judges":
        lines.append(f"{run.agent}: the judges say {run.label}.")
    return lines + [f"{run.agent}{at_step(found.step)}: {found.detail}" for found in _doubts(run)]


def at_step(step: int | None) -> str:
    return f", step {step}" if step else ""


def unsolved_tasks(runs: Sequence[AuditedRun]) -> list[UnsolvedTask]:
    """Tasks that several agents ran and none passed. Those where all failed alike come first."""
    tasks = [
        UnsolvedTask(
            benchmark=siblings[0].benchmark,
            task_id=siblings[0].task_id,
            goal=siblings[0].goal,
            runs=[run.id for run in siblings],
            agents=len({run.agent for run in siblings}),
            shared_failure=next((f.detail for f in siblings[0].findings if f.kind == "fails_for_all"), None),
        )
        for siblings in by_task(run for run in by_suspicion(runs) if run.passed is not None)
        if is_unsolved(siblings)
    ]
    return sorted(tasks, key=lambda task: task.shared_failure is None)
