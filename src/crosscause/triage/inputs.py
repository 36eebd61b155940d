"""From the paths that a user gives to the cases to diagnose: one, or one for each test that did not pass."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from heapq import nsmallest
from itertools import chain
from pathlib import Path

from crosscause.cases.case import MANIFEST, Case
from crosscause.cases.evidence import Evidence
from crosscause.cases.recording import Recording
from crosscause.cases.records import Journey, period_of
from crosscause.errors import InputError
from crosscause.files.scratch import scratch_folder
from crosscause.ingest.formats.playwright.errors import NO_ERROR, journey_from_error
from crosscause.ingest.formats.playwright.steps import UNEXPECTED_PASS
from crosscause.ingest.importer import CaseInputs, Files, import_case, import_cases
from crosscause.ingest.options import ImportOptions
from crosscause.ingest.report import FileReport, ImportReport
from crosscause.ingest.results import FoundResults, find_results
from crosscause.ingest.test_reports.model import Outcome, RunnerAttempt, TestResult
from crosscause.ingest.times import MILLISECOND
from crosscause.progress import Progress
from crosscause.redaction import mask
from crosscause.triage.baseline import Baseline
from crosscause.triage.passing import MOST_OTHERS, PassingRun, compacted, distance, with_healthy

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
class GatheredRun:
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
    baseline: Baseline | None = None
    wanted: Callable[[TestResult], bool] = lambda _: True

    def gather(self, paths: Sequence[Path], healthy: Sequence[Path] = ()) -> GatheredRun:
        if case := _as_case(paths):
            if self.keep_in:
                raise InputError(f"{paths[0]}: is a case already. Leave out --out, or use `crosscause cases export`.")
            beside = self._healthy_run(healthy) if healthy else case.healthy
            return GatheredRun([Subject(case.manifest.journey or case.id, case, beside)])
        if healthy and (passing := _as_case(healthy)):
            inputs = self.gather(paths)
            inputs.subjects = [replace(subject, healthy=passing.evidence) for subject in inputs.subjects]
            return inputs
        with ExitStack() as unpacked:  # What comes out of archives is not masked, so it does not wait for `cleanup`.
            results, compared = (find_results(given, unpacked, self.progress) for given in (paths, healthy))
            for report in results.reports:
                report.reword(mask)
            if _is_run(results) or (results.tests and _is_run(compared)):
                return self._whole_run(results, compared, healthy)
            if _is_run(compared):
                raise InputError("--healthy holds several tests, and no trace says which one failed. Give one of them.")
            if results.reports and not (results.shared or results.tests):
                raise InputError(f"{results.reports[0].path}: {results.reports[0].problem}")
            return self._one_journey(paths, healthy, results)

    def _one_journey(self, paths: Sequence[Path], healthy: Sequence[Path], results: FoundResults) -> GatheredRun:
        """Import all the files as one attempt, whether it passed or not."""
        test = next(iter(results.tests), None)
        if test and not self.wanted(test):
            return GatheredRun()
        attempt = test.attempts[0] if test else RunnerAttempt("unknown")
        given: Files = [*attempt.evidence, *results.shared] if results.reports else paths
        amend = partial(_add_runners_account, test, attempt) if test and attempt.status != "unknown" else None
        wanted = CaseInputs(given, self.keep_in or self._new_folder(), healthy, amend=amend)
        [(case, report)] = import_cases([wanted], (), self.source, self.options, self.progress)
        subject = Subject(case.manifest.journey or paths[0].name, case, case.healthy, report, test)
        inputs = GatheredRun([subject], started_ns=attempt.started_ns, files=[*results.reports])
        inputs.add_report(report)
        if test and test.outcome == "passed" and self.baseline and not test.expected_to_fail:
            evidence = compacted(case.evidence, attempt, [], self._new_folder())
            inputs.passing.append(PassingRun(test.key, evidence, traced=bool(evidence.requests)))
        elif test:
            self._compare(subject, [])
        return inputs

    def _whole_run(self, results: FoundResults, compared: FoundResults, healthy: Sequence[Path]) -> GatheredRun:
        attempts = [attempt for test in results.tests for attempt in test.attempts]
        chosen = [test for test in results.tests if test.outcome not in ("passed", "skipped") and self.wanted(test)]
        if len(chosen) > MAX_TESTS:
            raise InputError(f"{len(chosen):,} tests failed, and the limit is {MAX_TESTS}. Give some of their folders.")
        inputs = GatheredRun(
            outcomes=Counter(test.outcome for test in results.tests),
            started_ns=min((attempt.started_ns for attempt in attempts if attempt.started_ns), default=None),
            files=[*results.reports],
            warnings=[*results.warnings],
        )
        sample = set(self._passing_sample(results, chosen))
        only_one = len(chosen) == 1 and not _is_run(compared)
        wanted = {}
        for number, test in enumerate(chosen, 1):
            out = self.keep_in / f"test-{number}" if self.keep_in and len(chosen) > 1 else self.keep_in
            wanted[test] = self._failing_case(test, out, compared, healthy if only_one else None)
        for tests, shared in results.by_shared_files():
            self._import(tests, wanted, sample, shared, compared.shared, inputs)
        inputs.subjects = [subject for test in chosen for subject in inputs.subjects if subject.test is test]
        for subject in inputs.subjects:
            self._compare(subject, inputs.passing)
        return inputs

    def _passing_sample(self, results: FoundResults, failed: list[TestResult]) -> list[TestResult]:
        """The passing tests that are worth reading: as background for the failed ones, or for the baseline."""
        passed = [test for test in results.tests if test.passing and not test.expected_to_fail]
        traced = [test for test in passed if test.passing and test.passing.traces]
        near = (nsmallest(MOST_OTHERS, traced, key=lambda other: distance(test.key, other.key)) for test in failed)
        sample = [*dict.fromkeys(chain.from_iterable(near))][:_MOST_FROM_THIS_RUN]
        if results.shared and not traced and (failed or self.baseline):
            timed = [test for test in passed if test.passing and test.passing.started_ns]
            sample += sorted(timed, key=lambda test: -test.attempts[-1].duration_ns)[:_MOST_UNTRACED]
        return [*sample, *(self.baseline.to_refresh(traced) if self.baseline else ())]

    def _failing_case(
        self, test: TestResult, out: Path | None, compared: FoundResults, healthy: Sequence[Path] | None
    ) -> CaseInputs:
        """A failed test's files, with its healthy run if there is one. `healthy` can only be this test's."""
        attempt = test.failing or test.attempts[0]
        case = self._case_inputs(test, attempt, attempt.evidence, out)
        if test.failing and test.passing and test.passing.traces and not healthy:
            return replace(case, healthy=test.passing.evidence)
        if healthy:
            return replace(case, healthy=healthy)
        namesakes = [other for other in compared.tests if other.key[:2] == test.key[:2] and not other.expected_to_fail]
        for other in sorted(namesakes, key=lambda other: other.key != test.key):
            if passing := other.passing or (None if other.failing else next(iter(other.attempts), None)):
                return replace(case, healthy=passing.traces, shared_healthy=bool(passing.traces))
        return case

    def _case_inputs(
        self, test: TestResult, attempt: RunnerAttempt, files: Files, out: Path | None = None
    ) -> CaseInputs:
        return CaseInputs(files, out or self._new_folder(), amend=partial(_add_runners_account, test, attempt))

    def _import(
        self,
        tests: list[TestResult],
        wanted: dict[TestResult, CaseInputs],
        sample: set[TestResult],
        shared: Files,
        shared_healthy: Files,
        inputs: GatheredRun,
    ) -> None:
        """Import the `wanted` failures and the passing `sample` among tests that share files, reading those once."""
        failing = [test for test in tests if test in wanted]
        passed = [(test, test.passing) for test in tests if test in sample and test.passing]
        cases = [wanted[test] for test in failing]
        cases += [self._case_inputs(test, attempt, [*attempt.traces, *attempt.other_files]) for test, attempt in passed]
        imported = import_cases(cases, shared, self.source, self.options, self.progress, shared_healthy=shared_healthy)
        for test, (case, report) in zip(failing, imported, strict=False):
            inputs.subjects.append(Subject(case.manifest.journey or mask(test.name), case, case.healthy, report, test))
            inputs.add_report(report)
        failures = [attempt for test in tests for attempt in test.attempts if attempt.status != "passed"]
        for (test, attempt), (case, _) in zip(passed, imported[len(failing) :], strict=True):
            evidence = compacted(case.evidence, attempt, failures, self._new_folder())
            inputs.passing.append(PassingRun(test.key, evidence, traced=bool(evidence.requests)))

    def _compare(self, subject: Subject, passing: list[PassingRun]) -> None:
        """Give a subject its background and, if it has no healthy run, the same test's passing run."""
        assert subject.test
        key = subject.test.key
        stored = self.baseline.passing_runs if self.baseline else []
        fresh = {run.key for run in passing}
        runs = [*passing, *(run for run in stored if run.key not in fresh)]
        runs.sort(key=lambda run: distance(key, run.key))
        own = next((run for run in runs if run.traced and run.key == key), None)
        # A results folder and a report may name the project differently, or not at all.
        own = own or next((run for run in runs if run.traced and run.key[:2] == key[:2] and not run.key[2]), None)
        if own and not subject.healthy and subject.case.evidence.requests:
            subject.case = with_healthy(subject.case, own.evidence)
            subject.healthy = subject.case.healthy
        subject.others = [run.evidence for run in runs if run.key != key][:MOST_OTHERS]

    def _new_folder(self) -> Path:
        return self.cleanup.enter_context(scratch_folder()) / "case"

    def _healthy_run(self, paths: Sequence[Path]) -> Evidence:
        case = _as_case(paths) or import_case(paths, self._new_folder(), (), None, self.options, self.progress)[0]
        return case.evidence


def _is_run(results: FoundResults) -> bool:
    return results.has_report or sum(len(test.attempts) for test in results.tests) > 1


def _add_runners_account(test: TestResult, attempt: RunnerAttempt, recording: Recording) -> None:
    """Add the report's outcome and error, which a trace may lack. Without a trace they are the whole journey."""
    journey = recording.journey or Journey(name=test.name, status="unknown")
    if journey.error == NO_ERROR and attempt.failure and attempt.failure.message:
        journey.error, journey.steps = None, []
    if (failure := attempt.failure) and failure.message and not journey.failed_step and not journey.error:
        told = journey_from_error(test.name, failure.message, source=failure.source)
        told.steps[0].file, told.steps[0].line = failure.file, failure.line
        journey.error, journey.source = told.error, journey.source or told.source
        journey.steps = [*journey.steps, *([] if failure.message == UNEXPECTED_PASS else told.steps)]
    if (step := journey.failed_step) and step.time_ns is None and attempt.started_ns:
        # Without a trace, only the attempt has a time.
        before = (period_of(journey.steps) or [attempt.started_ns])[-1]
        step.time_ns = before
        step.duration_ms = max(0, attempt.started_ns + attempt.duration_ns - before) / MILLISECOND
    if attempt.status in ("passed", "failed"):
        journey.status = attempt.status
    journey.name = test.name if test.line or not test.file or not recording.journey else journey.name
    journey.file, journey.line = journey.file or test.file, journey.line or test.line
    journey.expected_to_fail = test.expected_to_fail
    recording.journey = journey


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
