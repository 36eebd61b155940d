"""From the paths that a user gives to the cases to diagnose: one, or one for each test that did not pass."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import TYPE_CHECKING

from crosscause.cases.case import MANIFEST, Case
from crosscause.cases.evidence import Evidence
from crosscause.cases.recording import Recording
from crosscause.cases.records import Journey
from crosscause.errors import InputError
from crosscause.ingest.formats.playwright.errors import journey_from_error
from crosscause.ingest.importer import CaseInputs, import_case, import_cases
from crosscause.ingest.options import ImportOptions
from crosscause.ingest.report import FileReport, ImportReport
from crosscause.ingest.results import Results, find_results
from crosscause.ingest.sources import Source
from crosscause.ingest.test_reports.disk_copies import DiskCopies
from crosscause.ingest.test_reports.model import UNEXPECTED_PASS, Attempt, Outcome, TestResult
from crosscause.ingest.times import MILLISECOND
from crosscause.progress import Progress
from crosscause.redaction import mask
from crosscause.triage.passing import MOST_OTHERS, PassingRun, closest, compacted, with_healthy

if TYPE_CHECKING:
    from crosscause.triage.baseline import Baseline

MAX_TESTS = 500
_MOST_FROM_THIS_RUN = 24
_MOST_UNTRACED = 3


@dataclass
class Subject:
    """One journey to diagnose. `test` is the runner's account of it, where there is one."""

    title: str
    case: Case
    healthy: Evidence | None
    report: ImportReport | None = None
    test: TestResult | None = None
    others: Sequence[Evidence] = ()
    """Other tests that passed."""


@dataclass
class Inputs:
    subjects: list[Subject] = field(default_factory=list)
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    """Empty for a case, or for files that hold no more than one attempt."""
    passing: list[PassingRun] = field(default_factory=list)
    started_ns: int | None = None
    files: list[FileReport] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add_report(self, report: ImportReport) -> None:
        known = {(file.path, file.healthy) for file in self.files}
        self.files += [file for file in report.files if (file.path, file.healthy) not in known]
        self.warnings += [warning for warning in report.warnings if warning not in self.warnings]


@dataclass
class Gatherer:
    options: ImportOptions
    progress: Progress
    cleanup: ExitStack
    """Imported cases last until this closes."""
    keep_in: Path | None = None
    source: Path | None = None
    """Code to copy into each imported case."""
    baseline: "Baseline | None" = None
    wanted: Callable[[TestResult], bool] = lambda _: True

    def __post_init__(self) -> None:
        self._unmasked = self.cleanup.enter_context(ExitStack())
        self._copies = DiskCopies(self._unmasked)
        self._scratch = self.cleanup.enter_context(TemporaryDirectory(prefix="crosscause-"))

    def gather(self, paths: Sequence[Path], healthy: Sequence[Path] = ()) -> Inputs:
        """Call it once: it ends by removing its copies of the given files, which are not masked."""
        with self._unmasked:
            return self._gather(paths, healthy)

    def _gather(self, paths: Sequence[Path], healthy: Sequence[Path] = ()) -> Inputs:
        if case := _as_case(paths):
            if self.keep_in:
                raise InputError(f"{paths[0]}: is a case already. Leave out --out, or use `crosscause cases export`.")
            return Inputs([Subject(case.manifest.journey or case.id, case, self._healthy_run(healthy) or case.healthy)])
        if healthy and (passing := _as_case(healthy)):
            inputs = self._gather(paths)
            inputs.subjects = [replace(subject, healthy=passing.evidence) for subject in inputs.subjects]
            return inputs
        results, compared = (find_results(given, self._unmasked, self.progress) for given in (paths, healthy))
        if _is_run(results) or (results.tests and _is_run(compared)):
            return self._whole_run(results, compared, healthy)
        if _is_run(compared):
            raise InputError("--healthy holds several tests, and no trace says which one failed. Give one of them.")
        if problem := next((report for report in results.reports if not (results.shared or results.tests)), None):
            raise InputError(f"{problem.path}: {problem.problem}")
        return self._one_journey(paths, healthy, results)

    def _one_journey(self, paths: Sequence[Path], healthy: Sequence[Path], results: Results) -> Inputs:
        """All the files are of one attempt, whether it passed or not."""
        test = next(iter(results.tests), None)
        if test and not self.wanted(test):
            return Inputs()
        attempt = test.attempts[0] if test else Attempt("unknown")
        given = self._copies.paths([*attempt.evidence, *results.shared]) if results.reports else paths
        amend = partial(_add_runners_account, test, attempt) if test and attempt.status != "unknown" else None
        wanted = CaseInputs(given, self.keep_in or self._new_folder(), healthy, amend=amend)
        [(case, report)] = import_cases([wanted], (), self.source, self.options, self.progress)
        subject = Subject(case.manifest.journey or paths[0].name, case, case.healthy, report, test)
        inputs = Inputs([subject], started_ns=attempt.started_ns, files=[*results.reports])
        inputs.add_report(report)
        if test and test.outcome == "passed" and self.baseline and not test.expected_to_fail:
            evidence = compacted(case.evidence, attempt, [], self._new_folder())
            inputs.passing.append(PassingRun(test.key, evidence, traced=bool(evidence.requests)))
        elif test:
            self._compare(subject, [])
        return inputs

    def _whole_run(self, results: Results, compared: Results, healthy: Sequence[Path]) -> Inputs:
        attempts = [attempt for test in results.tests for attempt in test.attempts]
        chosen = [test for test in results.tests if test.outcome not in ("passed", "skipped") and self.wanted(test)]
        if len(chosen) > MAX_TESTS:
            raise InputError(f"{len(chosen):,} tests failed, and the limit is {MAX_TESTS}. Give some of their folders.")
        inputs = Inputs(
            outcomes=Counter(test.outcome for test in results.tests),
            started_ns=min((attempt.started_ns for attempt in attempts if attempt.started_ns), default=None),
            files=[*results.reports],
            warnings=[*results.warnings],
        )
        for report in results.reports:
            report.reword(mask)
        sample = {id(test) for test in self._passing_sample(results, chosen)}
        outs = {
            id(test): self.keep_in / f"test-{number}" if self.keep_in and len(chosen) > 1 else self.keep_in
            for number, test in enumerate(chosen, 1)
        }
        only_one = len(chosen) == 1 and not _is_run(compared)
        for tests, shared in results.by_shared_files():
            failing = [
                (test, self._failing_case(test, outs[id(test)], compared, healthy if only_one else None))
                for test in tests
                if id(test) in outs
            ]
            self._import(failing, [test for test in tests if id(test) in sample], tests, shared, compared, inputs)
        order = list(outs)
        inputs.subjects.sort(key=lambda subject: order.index(id(subject.test)))
        for subject in inputs.subjects:
            self._compare(subject, inputs.passing)
        return inputs

    def _passing_sample(self, results: Results, failed: list[TestResult]) -> list[TestResult]:
        """The passing tests that are worth reading: as background for the failed ones, or for the baseline."""
        passed = [test for test in results.tests if test.passing and not test.expected_to_fail]
        traced = [test for test in passed if test.passing and test.passing.traces]
        near = {id(other): other for test in failed for other in closest(test.key, traced)[:MOST_OTHERS]}
        sample = [*near.values()][:_MOST_FROM_THIS_RUN]
        if results.shared and not traced and (failed or self.baseline):
            timed = [test for test in passed if test.passing and test.passing.started_ns]
            sample += sorted(timed, key=lambda test: -test.attempts[-1].duration_ns)[:_MOST_UNTRACED]
        return [*sample, *(self.baseline.to_refresh(traced) if self.baseline else ())]

    def _failing_case(
        self, test: TestResult, out: Path | None, compared: Results, healthy: Sequence[Path] | None
    ) -> CaseInputs:
        """`healthy` is given when it can only be this test's."""
        attempt = test.failing or test.attempts[0]
        case = CaseInputs(
            self._copies.paths(attempt.evidence),
            out or self._new_folder(),
            amend=partial(_add_runners_account, test, attempt),
        )
        if test.failing and test.passing and test.passing.traces and not healthy:
            return replace(case, healthy=self._copies.paths(test.passing.evidence))
        if healthy:
            return replace(case, healthy=healthy)
        namesakes = [other for other in compared.tests if other.key[:2] == test.key[:2] and not other.expected_to_fail]
        for other in sorted(namesakes, key=lambda other: other.key != test.key):
            if passing := other.passing or (None if other.failing else next(iter(other.attempts), None)):
                return replace(case, healthy=self._copies.paths(passing.traces), shared_healthy=bool(passing.traces))
        return case

    def _import(
        self,
        failing: list[tuple[TestResult, CaseInputs]],
        sample: list[TestResult],
        neighbours: list[TestResult],
        shared: list[Source],
        compared: Results,
        inputs: Inputs,
    ) -> None:
        """Import tests that share files in one go, so that those files are read once."""
        passed = [(test, test.passing) for test in sample if test.passing]
        cases = [case for _, case in failing] + [
            CaseInputs(
                self._copies.paths([*attempt.traces, *attempt.other_files]),
                self._new_folder(),
                amend=partial(_add_runners_account, test, attempt),
            )
            for test, attempt in passed
        ]
        if not cases:
            return
        beside_healthy = self._copies.paths(compared.shared) if any(case.shared_healthy for case in cases) else []
        imported = import_cases(
            cases, self._copies.paths(shared), self.source, self.options, self.progress, shared_healthy=beside_healthy
        )
        for (test, _), (case, report) in zip(failing, imported, strict=False):
            for file in report.files:
                file.path = self._copies.original(file.path)
            inputs.subjects.append(Subject(case.manifest.journey or mask(test.name), case, case.healthy, report, test))
            inputs.add_report(report)
        failures = [attempt for test in neighbours for attempt in test.attempts if attempt.status != "passed"]
        for (test, attempt), (case, _) in zip(passed, imported[len(failing) :], strict=True):
            evidence = compacted(case.evidence, attempt, failures, self._new_folder())
            inputs.passing.append(PassingRun(test.key, evidence, traced=bool(evidence.requests)))

    def _compare(self, subject: Subject, passing: list[PassingRun]) -> None:
        """Give a subject its background and, if it has no healthy run, the same test's passing run."""
        assert subject.test
        key = subject.test.key
        stored = self.baseline.passing_runs() if self.baseline else []
        fresh = {run.key for run in passing}
        runs = closest(key, [*passing, *(run for run in stored if run.key not in fresh)])
        own = next((run for run in runs if run.traced and run.key == key), None)
        # A results folder and a report may name the project differently, or not at all.
        own = own or next((run for run in runs if run.traced and run.key[:2] == key[:2] and not run.key[2]), None)
        if own and not subject.healthy and subject.case.evidence.requests:
            subject.case = with_healthy(subject.case, own.evidence)
            subject.healthy = subject.case.healthy
        subject.others = [run.evidence for run in runs if run.key != key][:MOST_OTHERS]

    def _new_folder(self) -> Path:
        return Path(mkdtemp(dir=self._scratch)) / "case"

    def _healthy_run(self, paths: Sequence[Path]) -> Evidence | None:
        if not paths:
            return None
        case = _as_case(paths) or import_case(paths, self._new_folder(), (), None, self.options, self.progress)[0]
        return case.evidence


def _is_run(results: Results) -> bool:
    return results.has_report or sum(len(test.attempts) for test in results.tests) > 1


def _add_runners_account(test: TestResult, attempt: Attempt, recording: Recording) -> None:
    """The report knows the outcome and the error, which a trace may lack, and is all there is without a trace."""
    journey = recording.journey or Journey(name=test.name, status="unknown")
    if (failure := attempt.failure) and failure.message and not journey.failed_step and not journey.error:
        told = journey_from_error(test.name, failure.message, source=failure.source)
        told.steps[0].file, told.steps[0].line = failure.file, failure.line
        journey.error, journey.source = told.error, journey.source or told.source
        journey.steps = [*journey.steps, *([] if failure.message == UNEXPECTED_PASS else told.steps)]
    if (step := journey.failed_step) and step.time_ns is None and attempt.started_ns:
        # Without a trace, only the attempt has a time.
        before = max(_ends(journey), default=attempt.started_ns)
        step.time_ns = before
        step.duration_ms = max(0, attempt.started_ns + attempt.duration_ns - before) / MILLISECOND
    if attempt.status in ("passed", "failed"):
        journey.status = attempt.status
    journey.name = test.name if test.line or not test.file or not recording.journey else journey.name
    journey.file, journey.line = journey.file or test.file, journey.line or test.line
    journey.expected_to_fail = test.expected_to_fail
    recording.journey = journey


def _ends(journey: Journey) -> Iterable[int]:
    return (step.time_ns + int((step.duration_ms or 0) * MILLISECOND) for step in journey.steps if step.time_ns)


def _as_case(paths: Sequence[Path]) -> Case | None:
    """A case's folder, or the id of a bundled one."""
    for path in (path for path in paths if not path.is_file()):
        from crosscause.cases.suite import INDEX, find_case

        if (path / INDEX).is_file():
            raise InputError(f"{path}: is a suite. Give one of its cases, or run `crosscause eval` on it.")
        looks_like_an_id = not path.exists() and path.name == str(path) and not path.suffix and len(paths) == 1
        if (path / MANIFEST).is_file() or looks_like_an_id:
            if len(paths) > 1:
                raise InputError(f"{path}: is a case, and a case is frozen. Give it alone, or give its original files.")
            case = find_case(path)
            if case.manifest.kind == "code":
                raise InputError(f"{path}: is a bug report, not a journey. Use `crosscause locate`.")
            return case
    return None
