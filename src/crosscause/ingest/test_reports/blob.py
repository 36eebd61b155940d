"""Playwright's blob report: `report.jsonl`, the events of one shard, in a zip with its attachments."""

from collections.abc import Iterator

from crosscause.ingest.report import Unusable
from crosscause.ingest.sources import Source
from crosscause.ingest.test_reports.model import TestReport, TestResult, attempt_of, failure_of, posix, shard_of
from crosscause.ingest.values import Json, integer, mapping, mappings, parse_json, sequence, text

NEWEST_VERSION = 2


def recognises(source: Source, head: str) -> bool:
    return '"onBlobReportMetadata"' in head[:600]


def read(source: Source) -> TestReport:
    report, ended = TestReport([]), False
    tests: dict[str, TestResult] = {}
    results: dict[str, Json] = {}
    for method, params in _events(source, report):
        result = mapping(params.get("result"))
        result_id = text(params.get("resultId") or result.get("id"))
        if method == "onBlobReportMetadata":
            report.shard = shard_of(params)
            if (version := integer(params.get("version")) or 0) > NEWEST_VERSION:
                report.warnings.append(f"Blob version {version} is newer than {NEWEST_VERSION}, the last one known.")
        elif method == "onProject":
            project = mapping(params.get("project"))
            for file in mappings(project.get("suites")):
                tests.update(_tests_in(file, (), posix(file.get("title")), text(project.get("name"))))
        elif method == "onTestBegin":
            results[result_id] = result | {"attachments": []}
        elif method == "onAttach" and result_id in results:
            results[result_id]["attachments"] += sequence(params.get("attachments"))
        elif method == "onTestEnd" and (test := tests.get(text(mapping(params.get("test")).get("testId")))):
            expected = text(params["test"].get("expectedStatus"))
            test.expected_to_fail = expected == "failed"
            test.attempts.append(attempt_of(results.pop(result_id, {}) | result, expected))
        elif method == "onError":
            report.errors.append(failure_of(params.get("error")))
        ended = ended or method == "onEnd"
    if not ended:
        report.warnings.append("The report ends before the run did, so tests may be missing.")
    report.tests = list(tests.values())
    return report


def _events(source: Source, report: TestReport) -> Iterator[tuple[str, Json]]:
    unreadable = 0
    for line in filter(bytes.strip, source.lines()):
        if line.startswith((b'{"method":"onStep', b'{"method":"onStdIO')):
            continue
        try:
            event = mapping(parse_json(line))
            yield text(event.get("method")), mapping(event.get("params"))
        except (ValueError, Unusable):
            unreadable += 1
    if unreadable:
        report.warnings.append(f"Skipped {unreadable:,}: a line that is not valid JSON.")


def _tests_in(suite: Json, titles: tuple[str, ...], file: str, project: str) -> Iterator[tuple[str, TestResult]]:
    """Version 1 has `tests` and `suites`, where version 2 has `entries`."""
    for entry in (entry for key in ("entries", "tests", "suites") for entry in mappings(suite.get(key))):
        path = (*titles, *filter(None, [text(entry.get("title"))]))
        if "testId" in entry:
            line = integer(mapping(entry.get("location")).get("line"))
            yield text(entry["testId"]), TestResult(path, file, line, project)
        else:
            yield from _tests_in(entry, path, file, project)
