"""Finds a run's tests under the given paths, in reports and results folders, and says which files belong to each."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from more_itertools import map_reduce

from crosscause.ingest.report import FileReport, Unusable
from crosscause.ingest.sources import Source
from crosscause.ingest.test_reports import folder, junit, playwright
from crosscause.ingest.test_reports.attachments import Attachments, parents_of
from crosscause.ingest.test_reports.model import OUTSIDE_TESTS, RunnerAttempt, TestReport, TestResult, posix
from crosscause.ingest.values import Json, json_or_none, mapping
from crosscause.ingest.walk import Found, reporting_problems, walk
from crosscause.plurals import several
from crosscause.progress import Progress, silent

# Where two reports tell of one test, the earlier here is the fuller.
_READERS = {
    "playwright-blob": (playwright.BLOB_START, playwright.read_blob),
    "playwright-json": (playwright.JSON_START, playwright.read_json),
    "playwright-html": (playwright.HTML_START, playwright.read_html),
    "junit": (junit.START, junit.read),
}
_NO_EVIDENCE = re.compile(r"video(?:-\d+)?\.webm|.*-(?:actual|expected|diff|previous)\.png")
_HASHED = re.compile(r"(?:^|/)(?:data|resources)/[0-9a-f]{40}\.\w+$")


@dataclass
class FoundResults:
    tests: list[TestResult] = field(default_factory=list)
    shared: list[Source] = field(default_factory=list)
    """The files that belong to no one test, such as logs and telemetry."""
    reports: list[FileReport] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def has_report(self) -> bool:
        return any(report.usable for report in self.reports)

    def by_shared_files(self) -> Iterator[tuple[list[TestResult], list[Source]]]:
        """Tests with the files that they share. A file goes to the nearest tests, so each shard keeps its logs."""
        folders = {test: {parent for name in test.found_in for parent in parents_of(name)} for test in self.tests}
        with_tests = set().union(*folders.values())
        homes = [
            next((parent for parent in parents_of(file.name) if parent in with_tests), None) for file in self.shared
        ]
        batches = map_reduce(self.tests, lambda test: frozenset(folders[test].intersection(homes)))
        for own_homes, tests in batches.items():
            yield tests, [file for file, home in zip(self.shared, homes, strict=True) if not home or home in own_homes]


def report_format(source: Source) -> str | None:
    head = source.text_head.lstrip()
    return next((name for name, (start, _) in _READERS.items() if start.match(head)), None)


def find_results(paths: Sequence[Path], cleanup: ExitStack, progress: Progress = silent) -> FoundResults:
    """The sources in the result can be read until `cleanup` closes."""
    everything, results = list(walk(paths, cleanup)), FoundResults()
    attachments = Attachments(found.archive or found.source for found in everything)
    _read_reports(everything, attachments, results)
    own_folders = tuple(
        posixpath.join(posixpath.dirname(posix(report.path)), part)
        for report in results.reports
        if report.format == "playwright-html"
        for part in ("trace/", "assets/")
    )
    reported = attachments.taken | {report.path for report in results.reports}
    rest = [found for found in everything if not posix(found.source.name).startswith(own_folders)]
    attempt_in = _read_folders(rest, paths, results, progress)
    for found in rest:
        if not (found.source.trace or found.source.name in reported or _is_runners_own(found)):
            _share(found, attempt_in, results)
    return results


def _read_reports(everything: list[Found], attachments: Attachments, results: FoundResults) -> None:
    reports: list[tuple[Found, TestReport]] = []
    for found in everything:
        with reporting_problems(found.report):
            if not (found.source.trace or found.report.problem) and (kind := report_format(found.source)):
                found.report.format = kind
                results.reports.append(found.report)
                try:
                    reports.append((found, _READERS[kind][1](found.source, found.report)))
                except RecursionError:
                    raise Unusable("Its suites are nested too deeply to read.") from None
    known: dict[tuple[str, ...], list[TestResult]] = defaultdict(list)
    for found, report in sorted(reports, key=lambda pair: list(_READERS).index(pair[0].report.format)):
        found.report.counts["tests"] = len(report.tests)
        stops = [error for error in report.errors if error.message.startswith("Testing stopped early")]
        found.report.remarks += [error.message for error in stops]
        errors = (error for error in report.errors if error not in stops)
        outside = [TestResult((OUTSIDE_TESTS,), attempts=[RunnerAttempt("failed", failure=error)]) for error in errors]
        missing = 0
        for test in [*report.tests, *outside]:
            test.found_in = [found.source.name]
            lacking = sum(attachments.attach(attempt, found.source) for attempt in test.attempts)
            if _add_once(test, known[test.key], results) and test.failing:
                missing += lacking
        if missing:
            found.report.warn(f"Names {several(missing, 'trace')} that cannot be found. Give the results folder too.")
    shards = {report.shard for _, report in reports if report.shard}
    for total in sorted({total for _, total in shards}):
        absent = [str(number) for number in range(1, total + 1) if (number, total) not in shards]
        if absent and len(absent) < total - 1:  # One shard alone is a job that looks at its own tests.
            results.warnings.append(f"Of {total} shards, there is no report for {', '.join(absent)}.")


def _add_once(test: TestResult, namesakes: list[TestResult], results: FoundResults) -> bool:
    """Add a test unless another report has told of it. That one then gets any files that it lacks."""
    for other in namesakes:
        if test.found_in[0] not in other.found_in and _same_run(test, other):
            other.found_in += test.found_in
            for attempt, twin in zip(other.attempts, test.attempts, strict=False):
                attempt.traces = attempt.traces or twin.traces
                attempt.page_files = attempt.page_files or twin.page_files
            return False
    namesakes.append(test)
    results.tests.append(test)
    return True


def _same_run(test: TestResult, other: TestResult) -> bool:
    """Whether two reports tell of the same run of a test: by its start or, as JUnit has no times, its outcome."""
    if test.titles == (OUTSIDE_TESTS,):
        said = [each.attempts[0].failure for each in (test, other)]
        return len({failure.message for failure in said if failure}) == 1
    starts = [each.attempts[0].started_ns if each.attempts else None for each in (test, other)]
    return starts[0] == starts[1] if all(starts) else (test.outcome == "failed") == (other.outcome == "failed")


def _read_folders(
    everything: list[Found], paths: Sequence[Path], results: FoundResults, progress: Progress
) -> dict[str, RunnerAttempt]:
    """Add the tests that no report tells of. Return the attempt that each attempt's folder belongs to."""
    in_reports, in_folders = _Copies(attempt for test in results.tests for attempt in test.attempts), _Copies([])
    untraced = {_words(" ".join(test.titles)): test for test in results.tests if not test.file and test.attempts}
    attempt_in: dict[str, RunnerAttempt] = {}
    tests: dict[object, TestResult] = {}
    places = sorted(_attempt_files(everything), key=folder.reading_order)
    for done, files in enumerate(places):
        progress("Looking through the traces", done, len(places))
        sources = [found.archive or found.source for found in files.traces] or files.page_files
        may_be_copy = folder.HASHED_TRACE.fullmatch(posixpath.basename(files.place))
        if attempt := in_reports.owner(sources) or (in_folders.owner(sources) if may_be_copy else None):
            attempt_in[files.place] = attempt
            continue
        test, identity = folder.read_attempt(files)
        [attempt] = test.attempts
        if reported := untraced.get(_words(test.name)):  # pytest's report names no files
            attempt = reported.attempts[0]
            if not attempt.traces:
                [own] = test.attempts
                own.status, own.failure, reported.attempts[0], attempt = attempt.status, attempt.failure, own, own
        elif (first := tests.setdefault(identity, test)) is not test:
            first.attempts.append(attempt)
            first.found_in += test.found_in
            if test.file and not first.file:
                first.file, first.line, first.titles, first.project = test.file, test.line, test.titles, test.project
        attempt_in[files.place] = attempt
        in_folders.add(attempt)
    for test in tests.values():
        if folder.HASHED_TRACE.fullmatch(Path(test.found_in[0]).name):  # Such names do not number the retries.
            test.attempts.sort(key=lambda attempt: attempt.started_ns or 0)
    _complete_folders(tests.values(), paths, results)
    results.tests += tests.values()
    return attempt_in


def _complete_folders(tests: Iterable[TestResult], paths: Sequence[Path], results: FoundResults) -> None:
    by_folder = map_reduce(tests, lambda test: Path(test.found_in[0]).parent)
    has_reports = bool(results.reports)
    for path in () if has_reports else paths:
        by_folder.setdefault(path, [])
    for place, own in by_folder.items():
        last_run = place / folder.LAST_RUN
        given = any(place.is_relative_to(path) for path in paths) and last_run.is_file() and not last_run.is_symlink()
        recorded: Json = {}
        with reporting_problems(FileReport("")):
            recorded = mapping(json_or_none(Source.on_disk(last_run).document())) if given else {}
        unseen = folder.complete_from_folder(own, recorded)
        if given and (unseen or not own):
            results.reports.append(FileReport(str(last_run), "playwright-last-run"))
        if unseen and not has_reports:
            results.tests += [replace(test, found_in=[str(last_run)]) for test in unseen]


def _attempt_files(everything: list[Found]) -> Iterable[folder.AttemptFiles]:
    in_folders: dict[str, folder.AttemptFiles] = {}
    bare = []
    for found in everything:
        parent, name = posixpath.split(posix(found.source.name))
        if found.source.trace and not folder.RUNNERS_TRACE.fullmatch(name):
            bare.append(folder.AttemptFiles(found.source.name, [found]))
        elif found.source.trace or folder.RUNNERS_TRACE.fullmatch(name):
            in_folders.setdefault(parent, folder.AttemptFiles(parent)).traces.append(found)
        elif folder.PAGE_FILE.fullmatch(name):
            in_folders.setdefault(parent, folder.AttemptFiles(parent)).page_files.append(found.source)
    for files in bare:  # A renamed or unpacked trace may still have the runner's files beside it.
        for place in (files.place, posixpath.dirname(posix(files.place))):
            if place in in_folders and not in_folders[place].traces:
                files.page_files = in_folders.pop(place).page_files
    return [*in_folders.values(), *bare]


class _Copies:
    """Finds the attempt that has a copy of a file, by its size and its end, where a zip has its checksums."""

    def __init__(self, attempts: Iterable[RunnerAttempt]) -> None:
        self._by_size: dict[int, list[tuple[Source, RunnerAttempt]]] = defaultdict(list)
        for attempt in attempts:
            self.add(attempt)

    def add(self, attempt: RunnerAttempt) -> None:
        for source in [*attempt.traces, *attempt.page_files]:
            self._by_size[source.size].append((source, attempt))

    def owner(self, sources: Iterable[Source]) -> RunnerAttempt | None:
        with reporting_problems(FileReport("")):
            for source in sources:
                for other, attempt in self._by_size[source.size] if source.size else ():
                    if other.name == source.name or _tail(other) == _tail(source):
                        return attempt
        return None


def _tail(source: Source) -> bytes:
    with source.open() as file:
        file.seek(max(0, source.size - 2**16))
        return file.read()


def _words(name: str) -> tuple[str, ...]:
    """What pytest's folder `test-cart-py-test-pay-chromium` shares with `test_cart` and `test_pay[chromium]`."""
    return tuple(word for word in re.findall(r"[^\W_]+", name.lower()) if word != "py")


def _is_runners_own(found: Found) -> bool:
    name = found.source.file_name
    if folder.PAGE_FILE.fullmatch(name) or folder.RUNNERS_TRACE.fullmatch(name):
        return True
    return not found.named and bool(_NO_EVIDENCE.fullmatch(name) or _HASHED.search(posix(found.source.name)))


def _share(found: Found, attempt_in: dict[str, RunnerAttempt], results: FoundResults) -> None:
    """Give a file to the attempt in whose folder it lies, or else add it to the shared ones."""
    source = found.source
    parent = posixpath.dirname(posix(source.name))
    if found.report.problem and not os.path.lexists(source.name):
        results.reports.append(found.report)
    elif len(attempt_in) > 1 and parent in attempt_in and not found.named:
        if not any(file.size == source.size for file in attempt_in[parent].other_files):
            attempt_in[parent].other_files.append(source)
    elif posixpath.dirname(parent) in attempt_in and parent.endswith("/attachments"):
        return  # The runner's copies of a test's attachments, of any kind.
    else:
        results.shared.append(source)
