"""Playwright's blob, JSON and HTML reports, which describe tests and their results in nearly the same way."""

import io
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from typing import Any

from crosscause.files import decode_text
from crosscause.files.json_lines import parse_lines
from crosscause.ingest.archives import OverLimit, Unpacker
from crosscause.ingest.formats.playwright.steps import UNEXPECTED_PASS
from crosscause.ingest.report import FileReport, Unusable
from crosscause.ingest.sources import Source
from crosscause.ingest.test_reports.model import Failure, RunnerAttempt, TestReport, TestResult, failure_in, posix
from crosscause.ingest.times import MILLISECOND, TimeReader
from crosscause.ingest.values import Json, integer, mapping, mappings, parse_documents, parse_json, sequence, text

BLOB_START = re.compile(r'(?s).{0,600}"onBlobReportMetadata"')
# With `> results.json`, npm's and dotenv's own lines come first.
_JSON_OPENING = r'(?m:^)\ufeff?[ \t]*(?=\{\s*"(?:config|suites|errors|stats)"\s*:\s*[{\[])'
JSON_START = re.compile(rf'(?s)(?=.*"(?:forbidOnly|expectedStatus)").*?{_JSON_OPENING}')
_MOST_OPENINGS = 20
HTML_START = re.compile(r"(?s).{0,2000}<title>Playwright Test Report</title>")
_NEWEST_BLOB = 2
_HTML_DATA = re.compile(r"playwrightReportBase64[^,;]{0,200}?data:application/zip;base64,([A-Za-z0-9+/=]+)")


def read_blob(source: Source, notes: FileReport) -> TestReport:
    """`report.jsonl`: the events of one shard, which lie in a zip with its attachments."""
    report, ended = TestReport([]), False
    tests: dict[str, TestResult] = {}
    results: dict[str, Json] = {}
    lines = (line for line in source.lines() if not line.startswith(('{"method":"onStep', '{"method":"onStdIO')))
    for event in map(mapping, parse_lines(lines, parse_json, lambda *_: notes.skip("a line that is not valid JSON"))):
        method, params = event.get("method"), mapping(event.get("params"))
        result = mapping(params.get("result"))
        result_id = text(params.get("resultId") or result.get("id"))
        if method == "onBlobReportMetadata":
            report.shard = _shard(params)
            if (version := integer(params.get("version")) or 0) > _NEWEST_BLOB:
                notes.warn(f"Blob version {version} is newer than {_NEWEST_BLOB}, the last one known.")
        elif method == "onProject":
            project = mapping(params.get("project"))
            for entry, test in _tests(project.get("suites"), "title"):
                tests[text(entry.get("testId"))], test.project = test, text(project.get("name"))
        elif method == "onTestBegin":
            results[result_id] = result | {"attachments": []}
        elif method == "onAttach" and result_id in results:
            results[result_id]["attachments"] += sequence(params.get("attachments"))
        elif method == "onTestEnd" and (known := tests.get(text(mapping(params.get("test")).get("testId")))):
            _add_attempts(known, [results.pop(result_id, {}) | result], params["test"].get("expectedStatus"))
        elif method == "onError":
            report.errors.append(_failure(params.get("error")))
        ended = ended or method == "onEnd"
    if not ended:
        notes.warn("The report ends before the run did, so tests may be missing.")
    report.tests = list(tests.values())
    return report


def read_json(source: Source, notes: FileReport) -> TestReport:
    content = decode_text(source.document())
    starts = islice(re.finditer(_JSON_OPENING, content), _MOST_OPENINGS)
    try:
        documents = (next(parse_documents(content[start.end() :])) for start in starts)
        document = next(found for found in documents if found.keys() & {"config", "suites"})
    except (ValueError, StopIteration):
        raise Unusable("Is a Playwright JSON report that is cut short or damaged. Copy it again.") from None
    report = TestReport([], list(map(_failure, sequence(document.get("errors")))), _shard(document.get("config")))
    for entry, test in _tests(document.get("suites"), "file"):
        _add_attempts(test, mappings(entry.get("results")), entry.get("expectedStatus"))
        report.tests.append(test)
    return report


def read_html(source: Source, notes: FileReport) -> TestReport:
    """`index.html` holds a zip of JSON files, and `data/` the attachments."""
    try:
        data = b64decode(_HTML_DATA.findall(decode_text(source.document()))[0])
        archive = Source(source.name, len(data), lambda: io.BytesIO(data))
        members = Unpacker(archive, ExitStack()).members(archive, "zip")
        files = {name: parse_json(file.document()) for name, file in members.items() if name.endswith(".json")}
        report = TestReport([], list(map(_failure, sequence(mapping(files.pop("report.json")).get("errors")))))
    except (ValueError, LookupError, OverLimit):
        raise Unusable("Is a Playwright HTML report whose data is missing or damaged. Copy it again.") from None
    for entry, test in _tests(list(files.values()), "fileName"):
        results = mappings(entry.get("results"))
        for attachment in (attachment for result in results for attachment in mappings(result.get("attachments"))):
            attachment["body"] = b64encode(text(attachment.get("body")).encode()).decode()  # Here it is plain text.
        must_fail = any(annotation.get("type") == "fail" for annotation in mappings(entry.get("annotations")))
        _add_attempts(test, results, "failed" if must_fail else "passed")
        report.tests.append(test)
    return report


def _tests(files: Any, name_key: str) -> Iterator[tuple[Json, TestResult]]:
    """Each test's entry in a list of test files, and the test without its attempts."""

    def within(suite: Json, titles: tuple[str, ...], file: str) -> Iterator[tuple[Json, TestResult]]:
        for entry in (entry for key in ("entries", "specs", "tests", "suites") for entry in mappings(suite.get(key))):
            path = (*titles, *filter(None, map(text, [*sequence(entry.get("path")), entry.get("title")])))
            if "testId" in entry or "results" in entry:
                line = integer(mapping(entry.get("location", suite)).get("line"))
                yield entry, TestResult(path, file, line, text(entry.get("projectName")))
            else:
                yield from within(entry, path, file)

    return (test for file in mappings(files) for test in within(file, (), posix(file.get(name_key))))


def _add_attempts(test: TestResult, results: list[Json], expected: Any) -> None:
    """`expected` is the status that counts as a pass."""
    test.expected_to_fail = expected == "failed"
    for result in results:
        actual = result.get("status")
        as_expected = actual == (expected or "passed")
        attempt = RunnerAttempt(
            status="skipped" if actual in ("skipped", "interrupted") else "passed" if as_expected else "failed",
            started_ns=TimeReader().read(result.get("startTime")),
            duration_ns=max(0, min(10**8, integer(result.get("duration")) or 0)) * MILLISECOND,
            attachments=mappings(result.get("attachments")),
        )
        if attempt.status == "failed":
            failures = list(map(_failure, sequence(result.get("errors"))))
            attempt.failure = next((failure for failure in failures if failure.file), Failure(""))
            said = "\n\n".join(dict.fromkeys(failure.message for failure in failures))
            attempt.failure.message = UNEXPECTED_PASS if actual == "passed" else said
        test.attempts.append(attempt)


def _failure(error: Any) -> Failure:
    """From an error in a report, which is its text or an object."""
    fields = mapping(error) or {"message": error}
    printed = [fields.get("message") or fields.get("value") or fields.get("stack"), fields.get("snippet")]
    return failure_in("\n\n".join(filter(None, map(text, printed))), fields.get("location"))


def _shard(settings: Any) -> tuple[int, int] | None:
    current, total = (integer(mapping(mapping(settings).get("shard")).get(key)) for key in ("current", "total"))
    return (current, total) if current and total and 0 < current <= total <= 10_000 else None
