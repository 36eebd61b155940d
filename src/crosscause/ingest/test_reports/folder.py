"""Tests that no report tells of: a results folder has a folder for each attempt, and bare traces have only a name."""

import hashlib
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from crosscause.ingest.formats.playwright.events import members_of
from crosscause.ingest.formats.playwright.steps import UNEXPECTED_PASS, journey_of
from crosscause.ingest.formats.playwright.trace import name_of_trace
from crosscause.ingest.report import FileReport
from crosscause.ingest.sources import Source
from crosscause.ingest.test_reports.model import NO_FILES, TITLE_SEPARATOR, Failure, RunnerAttempt, TestResult, posix
from crosscause.ingest.values import Json, sequence, text
from crosscause.ingest.walk import Found, reporting_problems

LAST_RUN = ".last-run.json"
HASHED_TRACE = re.compile(r"[0-9a-f]{40}\.zip")
RUNNERS_TRACE = re.compile(r"trace(?:-\d+)?\.zip")
PAGE_FILE = re.compile(r"test-(?:failed|finished)-\d+\.png|error-context\.md")

_RETRY = re.compile(r"-(?:retry|rerun)(\d{1,9})(?=(?:-repeat\d+)?$)")
_TITLE = re.compile(r"(?P<file>[^\u203a]+?):(?P<line>\d{1,9}) \u203a (?P<titles>.+)", re.DOTALL)
_TEST_INFO = re.compile(r"^- Name: (?P<name>.+?)\r?\n- Location: .+?:(?P<line>\d{1,9})(?::\d+)?\r?$", re.MULTILINE)


@dataclass
class AttemptFiles:
    """What one attempt left. `place` is its folder, or the path of a trace that is not in a runner's folder."""

    place: str
    traces: list[Found] = field(default_factory=list)
    page_files: list[Source] = field(default_factory=list)


def read_attempt(files: AttemptFiles) -> tuple[TestResult, object]:
    """A test with this one attempt, and a value that all attempts of that test share."""
    folder = _RETRY.sub("", posixpath.basename(files.place))
    attempt = RunnerAttempt("unknown", page_files=files.page_files)
    test = TestResult((), attempts=[attempt], found_in=[files.place])
    settings = [_read_trace(found, test) for found in files.traces]
    beside = {source.file_name: source for source in files.page_files}
    trace = next((source for source in attempt.traces if RUNNERS_TRACE.fullmatch(source.file_name)), None)
    for name in ("test-failed-1.png", "test-finished-1.png"):  # The user may have named the trace alone.
        if trace and (picture := trace.neighbour(name)):
            beside[name] = picture
    if context := beside.get("error-context.md"):
        _read_error_context(context, test)
    if attempt.status == "unknown" and beside:
        finished = all(name.startswith("test-finished") for name in beside)
        attempt.status = "passed" if finished else "failed"
    test.titles = test.titles or (name_of_trace(files.traces[0].source) if files.traces else folder,)
    if HASHED_TRACE.fullmatch(folder):
        # In an HTML report that has lost its page, only the browser's settings tell projects apart.
        return test, (test.name, settings[0])
    test.project = _project_in(folder, test)
    return test, (posixpath.dirname(files.place), folder)


def _read_trace(found: Found, test: TestResult) -> str:
    """Add what the trace says of the test and its attempt. Return the browser's settings."""
    [attempt] = test.attempts
    attempt.traces.append(found.archive or found.source)
    with reporting_problems(FileReport("")):
        members = members_of(found.source.trace, FileReport(""), only_calls=True)
        journey, _ = journey_of(members, "")
        if titled := _TITLE.fullmatch(journey.name):
            test.file, test.line = posix(titled["file"]), int(titled["line"])
            test.titles = tuple(titled["titles"].split(TITLE_SEPARATOR))
        elif journey.name:
            test.titles = (journey.name,)
        if attempt.status != "failed":
            # Only the runner knows of a pass: a plain `assert` leaves nothing in a trace.
            is_known = journey.status == "failed" or any(member.of_runner for member in members)
            attempt.status = journey.status if is_known else "unknown"
        test.expected_to_fail = journey.expected_to_fail
        calls = [call for member in members for call in member.calls.values() if call.time_ns]
        if calls and not attempt.started_ns:
            attempt.started_ns = min(call.time_ns or 0 for call in calls)
            attempt.duration_ns = max(call.end_ns for call in calls) - attempt.started_ns
        settings = (repr([member.options.get(key) for key in ("browserName", "options")]) for member in members)
        return max(settings, key=len, default="")
    return ""


def _read_error_context(source: Source, test: TestResult) -> None:
    with reporting_problems(FileReport("")):
        content = source.text_head
        if not test.file and (info := _TEST_INFO.search(content)) and " >> " in info["name"]:
            file, *titles = info["name"].split(" >> ")
            test.file, test.line, test.titles = posix(file), int(info["line"]), tuple(titles)


def _project_in(folder: str, test: TestResult) -> str:
    """The project in a folder's name, which is FILE-TITLES-PROJECT with a long middle cut out."""
    ending = re.sub(r"[^\w\x80-\U0010ffff-]+|_", "-", " ".join(test.titles))[-20:]
    _, found, project = re.sub(r"-repeat\d+$", "", folder).rpartition(f"{ending}-")
    return project if found and test.file else ""


def reading_order(files: AttemptFiles) -> tuple[bool, int]:
    """Retries follow their first attempt. Traces named by a hash come last, as they may be copies."""
    retry = _RETRY.search(files.place)
    return bool(HASHED_TRACE.fullmatch(posixpath.basename(files.place))), int(retry[1]) if retry else 0


def complete_from_folder(tests: Sequence[TestResult], last_run: Json) -> list[TestResult]:
    """Settle outcomes from what the whole results folder shows. Return the failures that left no file in it.

    `last_run` is the content of the folder's `.last-run.json`, if it has one.
    """
    attempts = [attempt for test in tests for attempt in test.attempts]
    if any(file.file_name.startswith("test-failed") for attempt in attempts for file in attempt.page_files):
        for attempt in attempts:  # The runner takes a picture of every failure, and took none of this attempt.
            attempt.status = "passed" if attempt.status == "unknown" else attempt.status
    status, failed_ids = text(last_run.get("status")), set(map(text, sequence(last_run.get("failedTests"))))
    seen_failing = [test for test in tests if test.outcome == "failed"]
    ids = [_possible_ids(test) for test in tests]
    if status == ("failed" if failed_ids else "passed") and failed_ids <= set().union(*ids):
        passes_leave_traces = any(test.outcome == "passed" for test in tests)
        for test, own in zip(tests, ids, strict=True):
            if own & failed_ids and test.outcome != "failed":
                _mark_as_failed(test)
            elif test.file and not own & failed_ids and test.outcome == "failed":
                _mark_as_not_failed(test, passes_leave_traces)
        return []
    unseen = max(len(failed_ids), status not in ("", "passed")) - len(seen_failing)
    return [TestResult((NO_FILES,), attempts=[RunnerAttempt("failed")]) for _ in range(unseen)]


def _mark_as_failed(test: TestResult) -> None:
    """Fail all attempts. If they all passed, the test has `test.fail()`, which older traces do not record."""
    test.expected_to_fail = all(attempt.status == "passed" for attempt in test.attempts)
    for attempt in test.attempts:
        attempt.status, attempt.failure = "failed", Failure(UNEXPECTED_PASS) if test.expected_to_fail else None


def _mark_as_not_failed(test: TestResult, passes_leave_traces: bool) -> None:
    """Make it pass: either it failed as it was marked to, or it passed on a retry that left no file."""
    contexts = [file for file in test.attempts[0].page_files if file.file_name.endswith(".md")]
    is_marked = test.line and any(_calls_fail(context.text_head, test.line) for context in contexts)
    if is_marked or (passes_leave_traces and test.attempts[-1].traces):
        test.expected_to_fail, test.attempts = True, [RunnerAttempt("passed")]
    else:
        test.attempts.append(RunnerAttempt("passed"))


def _calls_fail(error_context: str, declared_at: int) -> bool:
    """Whether the quoted source has `test.fail(` between the test's first line and the one that failed."""
    body = re.search(rf"^[ >]*{declared_at} +\|.*?^> *\d+ +\|", error_context, re.MULTILINE | re.DOTALL)
    return body is not None and re.search(r"\btest\.fail\(", body[0]) is not None


def _possible_ids(test: TestResult) -> set[str]:
    """The ids that Playwright may have given a test. They hash its project's name, which a folder changes."""

    def short_hash(content: str) -> str:
        return hashlib.sha1(content.encode(errors="replace"), usedforsecurity=False).hexdigest()[:20]

    file = test.file or ""
    path = "\x1e".join([file, *test.titles])
    projects = {test.project, test.project.replace("-", " "), test.project.replace("-", "_")}
    return {f"{short_hash(file)}-{short_hash(f'[project={project}]{path}')}" for project in projects}
