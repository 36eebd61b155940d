"""An audit as its maintainer sees it: every finding and label. The summary follows the labels as they arrive."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from more_itertools import collapse
from pydantic import BaseModel

from crosscause.audit import tables
from crosscause.audit.detectors.across_runs import task_of
from crosscause.audit.findings import KINDS
from crosscause.audit.folder import Audit, AuditFolder
from crosscause.audit.mending import tasks_to_mend, unsolved_tasks
from crosscause.audit.rereading import RunsGone, read_again
from crosscause.audit.results import AuditedRun, by_suspicion
from crosscause.audit.review_items import as_jpeg, questions_for, review_item
from crosscause.audit.taxonomy import STAGES, TIERS
from crosscause.cases.trajectory import Trajectory
from crosscause.errors import InputError, NotFound
from crosscause.review.items import Item, checked_answers
from crosscause.review.labels import ReviewLabel, checked_author
from crosscause.viewer.listing import Document

TASK_LISTS: dict[str, Callable[[list[AuditedRun]], Sequence[BaseModel]]] = {
    "mend": tasks_to_mend,
    "unsolved": unsolved_tasks,
}
_READ_AHEAD = 100
"""How many runs of one file are kept in memory, since it is read whole to find one."""
_FILTERS = ("verdict", "benchmark", "agent", "kinds", "label")


class AuditView:
    def __init__(self, folder: AuditFolder) -> None:
        self.folder = folder
        self._lock = threading.RLock()
        self._version: str | None = None
        self._trajectories: dict[str, Trajectory] = {}
        self._refresh()

    def version(self) -> str:
        """Text that changes whenever the audit or its labels do."""
        folder = self.folder
        files = (folder.index, folder.labels.path, folder.judgements.path, folder.queue_path / "labels.jsonl")
        return " ".join(f"{(stat := path.stat()).st_mtime_ns}.{stat.st_size}" for path in files if path.exists())

    def _refresh(self) -> Audit:
        """The audit, read again if any of its files has changed. Nothing is written."""
        folder = self.folder
        with self._lock:
            if (version := self.version()) != self._version:
                if (audit := folder.load()) is None:
                    raise NotFound(f"{folder.index}: has been removed. Run `crosscause audit` again.")
                audit.warnings = []
                audit.apply(folder.read_labels(audit), folder.queue)
                audit.runs = by_suspicion(audit.runs)
                self._audit, self._version = audit, version
            return self._audit

    def overview(self) -> Document:
        audit = self._refresh()
        summary, rows, by_stage = audit.summary, self.rows(), tables.stage_tables(audit.summary)
        stages = [
            {
                "title": STAGES[stage.stage].title,
                "remedy": stage.remedy,
                "findings": [{"kind": k, "runs": n, "meaning": KINDS[k].meaning} for k, n in stage.findings.items()],
                "tables": _shown(by_stage[stage.stage]),
            }
            for stage in summary.stages
        ]
        return {
            "version": self._version,
            "summary": summary,
            "stages": stages,
            "tiers": TIERS,
            "agreement": _shown([*tables.agreement_tables(summary.agreement), tables.called_wrong_table(audit.runs)]),
            "filters": {name: sorted(set(collapse(row[name] for row in rows))) for name in _FILTERS},
            "counts": {"runs": len(rows), **{name: len(self.tasks(name)) for name in TASK_LISTS}},
            "warnings": [*audit.warnings, *(f"Skipped {skipped}" for skipped in audit.skipped[:100])],
        }

    def rows(self) -> list[Document]:
        """The runs, the most suspicious first."""
        return list(map(_row, self._refresh().runs))

    def tasks(self, name: str) -> list[Document]:
        return [task.model_dump() for task in TASK_LISTS[name](self._refresh().runs)]

    def run(self, run_id: str) -> Document:
        run = self._run(run_id)
        task = task_of(run.benchmark, run.task_id)
        item, problem = self._item(run)
        return {
            "run": {**run.model_dump(), **_row(run)},
            "item": item.model_dump(exclude={"format_version"}),
            "problem": problem,
            "same_task": [
                _row(other)
                for other in self._audit.runs
                if other.id != run_id and task_of(other.benchmark, other.task_id) == task
            ],
        }

    def image(self, name: str) -> bytes:
        """`name` is a run's id and a screenshot's number in it, or else the name of an image in the queue."""
        run_id, _, number = name.partition(".")
        if not run_id.startswith("run-") and (queue := self.folder.queue):
            return queue.image(name)
        screenshots = [screen.image for screen in self._trajectory(self._run(run_id)).screens if screen.image]
        with suppress(ValueError, IndexError):
            if content := as_jpeg(screenshots[int(number)]):
                return content
        raise NotFound(f"The screenshot {name!r} is missing or damaged.")

    def label(self, run_id: str, author: str, answers: Mapping[str, str]) -> ReviewLabel:
        """Save a label, marked as not blind."""
        run = self._run(run_id)
        if run.passed is None:
            raise InputError("This run has no verdict to label.")
        checked = checked_answers(questions_for(run.passed), answers)
        label = ReviewLabel(item_id=run_id, author=checked_author(author), answers=checked, blind=False)
        self.folder.labels.append([label])
        return label

    def _run(self, run_id: str) -> AuditedRun:
        if run := next((run for run in self._refresh().runs if run.id == run_id), None):
            return run
        raise NotFound(f"The audit has no run {run_id!r}.")

    def _item(self, run: AuditedRun) -> tuple[Item, str | None]:
        """The run's steps. If its files are gone, whatever the audit kept of it, and the reason."""
        numbers = iter(range(run.steps + 1))

        try:
            return review_item(self._trajectory(run), run.id, lambda _: f"{run.id}.{next(numbers)}"), None
        except RunsGone as error:
            if (queue := self.folder.queue) and run.id in queue:
                return queue.item(run.id), None
            kept = {"Task": run.goal, "Final answer": run.answer, "The checker wants": run.reference}
            sections = {heading: text for heading, text in kept.items() if text}
            questions = questions_for(bool(run.passed))
            return Item(id=run.id, title=run.task_id, sections=sections, questions=questions), str(error)

    def _trajectory(self, run: AuditedRun) -> Trajectory:
        with self._lock:
            if run.id not in self._trajectories:
                neighbours = [other.id for other in self._audit.runs if other.source == run.source]
                wanted = neighbours[neighbours.index(run.id) :][:_READ_AHEAD]
                self._trajectories = {}
                try:
                    self._trajectories.update(read_again(self._audit, self.folder, wanted))
                except RunsGone:
                    if run.id not in self._trajectories:
                        raise
            return self._trajectories[run.id]


def _row(run: AuditedRun) -> Document:
    return {
        **run.model_dump(include={"id", "benchmark", "agent", "task_id", "attempt", "goal", "suspicion", "suggested"}),
        "verdict": "unscored" if run.passed is None else "passed" if run.passed else "failed",
        "label": run.maintainer_label or run.label or "unlabelled",
        "labelled_by": "maintainer" if run.maintainer_label else run.labelled_by,
        "kinds": {found.kind: found.step for found in run.findings},
        "step": next((found.step for found in run.findings if found.step), run.steps),
        "details": [found.detail for found in run.findings],
        "signals": run.signals,
    }


def _shown(all_tables: list[tables.ReportTable]) -> list[Document]:
    return [table._asdict() for table in all_tables if table.rows]
