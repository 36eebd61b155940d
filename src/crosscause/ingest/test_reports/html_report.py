"""Playwright's HTML report: `index.html` holds a zip of JSON files, and `data/` the attachments."""

import io
import re
from base64 import b64decode, b64encode
from contextlib import ExitStack

from crosscause.ingest.archives import OverLimit, Unpacker
from crosscause.ingest.report import Unusable
from crosscause.ingest.sources import Source
from crosscause.ingest.test_reports.model import TestReport, TestResult, attempt_of, failure_of, posix
from crosscause.ingest.values import Json, integer, mapping, mappings, parse_json, sequence, text

_DATA = re.compile(rb"playwrightReportBase64[^,;]{0,200}?data:application/zip;base64,([A-Za-z0-9+/=]+)")


def recognises(source: Source, head: str) -> bool:
    return "<title>Playwright Test Report</title>" in head[:2000]


def read(source: Source) -> TestReport:
    try:
        files = _embedded_files(source)
        summary = files.pop("report.json")
    except (ValueError, KeyError, OverLimit):
        raise Unusable("Is a Playwright HTML report whose data is missing or damaged. Copy it again.") from None
    tests = [
        _test(test, posix(file.get("fileName"))) for file in files.values() for test in mappings(file.get("tests"))
    ]
    return TestReport(tests, [failure_of(error) for error in sequence(summary.get("errors"))])


def _embedded_files(source: Source) -> dict[str, Json]:
    found = _DATA.search(source.document())
    data = b64decode(found[1]) if found else b""
    archive = Source(source.name, len(data), lambda: io.BytesIO(data))
    with ExitStack() as cleanup:
        members = Unpacker(archive, cleanup).members(archive, "zip") if data else {}
        return {name: mapping(parse_json(file.document())) for name, file in members.items() if name.endswith(".json")}


def _test(test: Json, file: str) -> TestResult:
    results = mappings(test.get("results"))
    for attachment in (attachment for result in results for attachment in mappings(result.get("attachments"))):
        attachment["body"] = b64encode(text(attachment.get("body")).encode()).decode()  # Here it is plain text.
    expected_to_fail = any(annotation.get("type") == "fail" for annotation in mappings(test.get("annotations")))
    return TestResult(
        titles=(*filter(None, map(text, sequence(test.get("path")))), text(test.get("title"))),
        file=file,
        line=integer(mapping(test.get("location")).get("line")),
        project=text(test.get("projectName")),
        attempts=[attempt_of(result, "failed" if expected_to_fail else "passed") for result in results],
        expected_to_fail=expected_to_fail,
    )
