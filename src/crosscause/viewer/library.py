"""What the viewer was given: cases, runs, audits and review queues, each under a key. Nothing else can be asked for."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import count
from pathlib import Path
from typing import TypeVar

from more_itertools import consume

from crosscause.analysis.text.phrasing import first_line, plain_selectors
from crosscause.audit.folder import AuditFolder
from crosscause.audit.readers.discovery import is_audit
from crosscause.cases import suite as suites
from crosscause.cases.case import MANIFEST, Case
from crosscause.cases.label import Label
from crosscause.cases.suite import Suite
from crosscause.errors import InputError, NotFound
from crosscause.files import encodable
from crosscause.ingest.distdebug import open_suite
from crosscause.plurals import several
from crosscause.review import queue as queues
from crosscause.review.queue import Queue
from crosscause.runs.results import scored_attempts, suite_of
from crosscause.runs.store import SETTINGS, Run
from crosscause.triage.grouping import DiagnosedRun
from crosscause.viewer.audit import AuditView
from crosscause.viewer.discovery import folders_at
from crosscause.viewer.incident.diagnosis import causes_document
from crosscause.viewer.incident.view import IncidentView
from crosscause.viewer.listing import Document, Query, page_of
from crosscause.viewer.runs.board import Board

_INCIDENTS_IN_MEMORY = 8
_LONGEST_ALERT_IN_LIST = 300

T = TypeVar("T")


@dataclass(frozen=True)
class _Entry:
    case: Callable[[], Case]
    label: Callable[[], Label | None] | None = None
    ready: IncidentView | None = None

    def view(self) -> IncidentView:
        return self.ready or IncidentView(self.case(), label=self.label() if self.label else None)

    def row(self, with_family: bool) -> Document:
        row = self.case().manifest.model_dump(include={"id", "app", "journey", "split", "alert"})
        if with_family:
            row["family"] = (label := self.label and self.label()) and label.family
        return row | {"alert": plain_selectors(first_line(row["alert"]))[:_LONGEST_ALERT_IN_LIST]}


class Library:
    def __init__(self) -> None:
        self.board = Board()
        self.audits: dict[str, AuditView] = {}
        self.queues: dict[str, Queue] = {}
        self.case_keys: list[str] = []
        """The cases that were asked for. Those that a run attempted can be opened too, from the run."""
        self.test_run: DiagnosedRun | None = None
        """The causes that the cases are grouped by, when they are the failed tests of one run."""
        self.skipped: list[str] = []
        """Why something that was found is not shown."""
        self.incident = lru_cache(maxsize=_INCIDENTS_IN_MEMORY)(lambda key: _found(self._cases, key, "case").view())
        self._cases: dict[str, _Entry] = {}
        self._keys: dict[Path, str] = {}

    @classmethod
    def open(cls, places: Iterable[str | Path], suite: str | None = None) -> "Library":
        """`suite` says where a run's suite is now, if it has moved. A place must hold one thing that opens."""
        library, moved_suite = cls(), open_suite(suite) if suite else None
        faults: dict[Path, InputError | None] = {}
        for place in places:
            folders = {folder.resolve(): folder for folder in folders_at(place)}
            for real, folder in folders.items():
                if real not in faults:
                    faults[real] = library._try_to_add(folder, moved_suite)
            if len(refusals := [fault for real in folders if (fault := faults[real])]) == len(folders):
                raise refusals[0]
        library.skipped += [str(fault) for fault in faults.values() if fault]
        library.case_keys = list(dict.fromkeys(library.case_keys))
        return library

    def add_incident(self, view: IncidentView) -> None:
        self._add_entry(view.case.id, _Entry(lambda: view.case, ready=view))

    def queue(self, key: str) -> Queue:
        return _found(self.queues, key, "review queue")

    def audit(self, key: str) -> AuditView:
        return _found(self.audits, key, "audit")

    def for_reviewers(self) -> "Library":
        """The review queues, and nothing that could tell a reviewer what others think."""
        blind = Library()
        blind.queues = self.queues
        return blind

    def audits_in_review(self) -> dict[str, str]:
        """The key of each audit whose blind queue is here too, with the queue's key."""
        queues = {queue.folder.resolve(): key for key, queue in self.queues.items()}
        found = {key: queues.get(audit.folder.queue_path.resolve()) for key, audit in self.audits.items()}
        return {audit: queue for audit, queue in found.items() if queue}

    def index(self) -> Document:
        keys = {"cases": self.case_keys, "runs": list(self.board.runs), "queues": list(self.queues)}
        audits = {"audits": list(self.audits), "audits_in_review": self.audits_in_review()}
        causes = None
        if self.test_run and not self.test_run.is_single:
            causes = causes_document(self.test_run, {self._cases[key].case().folder: key for key in self.case_keys})
        return {**keys, **audits, "skipped": self.skipped, "test_run": causes}

    def contents(self) -> str:
        counts = {"run": len(self.board.runs), "case": len(self.case_keys)}
        counts |= {"audit": len(self.audits), "review queue": len(self.queues)}
        return ", ".join(several(n, noun) for noun, n in counts.items() if n) or "no cases"

    def case_list(self, query: Query, *, with_families: bool = False) -> Document:
        """A page of the cases, with the values that each filter can take. A family tells of the label."""
        rows = [self._cases[key].row(with_families) | {"key": key} for key in self.case_keys]
        fields = ("app", "journey", "split", "family")
        return page_of(rows, query) | {
            "choices": {name: sorted({row[name] for row in rows if row.get(name)}) for name in fields},
            "has_labels": any(self._cases[key].label for key in self.case_keys),
        }

    def _try_to_add(self, folder: Path, moved_suite: Suite | None) -> InputError | None:
        try:
            if (folder / SETTINGS).is_file():
                self._add_run(Run.open(folder), moved_suite)
            elif (folder / MANIFEST).is_file():
                self._add_case(Case.open(folder))
            elif is_audit(folder):
                self.audits[_unused(folder.resolve().name, self.audits)] = AuditView(AuditFolder(folder))
            elif (folder / queues.INDEX).is_file():
                self._add_queue(Queue.open(folder))
            else:
                suite = open_suite(folder)
                self.case_keys += self._register(suite, suite.case_ids).values()
        except InputError as error:
            return error
        return None

    def _add_run(self, run: Run, moved_suite: Suite | None) -> None:
        suite = _suite_for(run, moved_suite)
        attempted = [case_id for case_id in run.settings.case_ids if case_id in suite.index.cases]
        self.board.runs[_unused(run.name, self.board.runs)] = run, suite, self._register(suite, attempted)

    def _add_queue(self, queue: Queue) -> None:
        if damaged := queue.ledger.read().damaged_lines:
            self.skipped.append(
                f"{queue.ledger.path}: {several(len(damaged), 'damaged line')}, from line {damaged[0]}. "
                "An item whose label was lost is offered again."
            )
        folder = queue.folder.resolve()
        self.queues[_unused(folder.parent.name if folder.name == "queue" else folder.name, self.queues)] = queue

    def _add_case(self, case: Case) -> None:
        """A case in a suite has its label there. One on its own is best known by its folder's name."""
        folder = case.folder.resolve()
        home = folder.parent.parent
        if (home / suites.INDEX).is_file() and case.id in (suite := Suite.open(home)).index.cases:
            self.case_keys += self._register(suite, [case.id]).values()
        else:
            self._add_entry(folder.name, _Entry(lambda: case))

    def _add_entry(self, name: str, entry: _Entry) -> None:
        key = _unused(name, self._cases)
        self._cases[key] = entry
        self.case_keys.append(key)

    def _register(self, suite: Suite, case_ids: Iterable[str]) -> dict[str, str]:
        """The key of each case. Nothing is read until a case is looked at."""
        home, keys = suite.folder.resolve(), {}
        for case_id in case_ids:
            key = keys[case_id] = self._keys.setdefault(home / case_id, _unused(case_id, self._cases))
            self._cases[key] = _Entry(partial(suite.case, case_id), partial(suite.label, case_id))
        return keys


def _suite_for(run: Run, moved_suite: Suite | None) -> Suite:
    """Runs of several suites are shown together, so one that `moved_suite` does not fit keeps its own."""
    try:
        return _fitting(run, suite_of(run) if moved_suite is None else moved_suite)
    except InputError:
        if moved_suite is not None:
            with suppress(InputError):
                return _fitting(run, suite_of(run))
        raise


def _fitting(run: Run, suite: Suite) -> Suite:
    if suite.content_hash != run.settings.suite_hash:
        consume(scored_attempts(run, suite))  # refuses a case that is not the one attempted
    return suite


def _unused(name: str, taken: Mapping[str, object]) -> str:
    """A key is one part of an address, whatever the folder was called."""
    stem = encodable(name).replace("/", "-") or "untitled"
    return next(key for n in count(1) if (key := f"{stem}~{n}" if n > 1 else stem) not in taken)


def _found(entries: Mapping[str, T], key: str, noun: str) -> T:
    if key not in entries:
        raise NotFound(f"There is no {noun} {key!r} among the paths that the viewer was given.")
    return entries[key]
