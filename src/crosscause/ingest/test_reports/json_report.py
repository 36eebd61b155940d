"""What Playwright's `json` reporter writes."""

import re
from collections.abc import Iterator

from crosscause.ingest.report import Unusable
from crosscause.ingest.sources import Source
from crosscause.ingest.test_reports.model import TestReport, TestResult, attempt_of, failure_of, posix, shard_of
from crosscause.ingest.values import Json, integer, mapping, mappings, parse_documents, sequence, text

# With `> results.json`, npm's and dotenv's own lines come first.
_START = re.compile(r'^\ufeff?\s*\{\s*"config"\s*:\s*\{', re.MULTILINE)


def recognises(source: Source, head: str) -> bool:
    return '"forbidOnly"' in head and _START.search(head) is not None


def read(source: Source) -> TestReport:
    content = source.document().decode(errors="replace")
    start = _START.search(content)
    try:
        document = mapping(next(parse_documents(content[start.start() if start else 0 :])))
    except ValueError:
        raise Unusable("Is a Playwright JSON report that is cut short or damaged. Copy it again.") from None
    tests = [test for file in mappings(document.get("suites")) for test in _tests_in(file, (), posix(file.get("file")))]
    errors = [failure_of(error) for error in sequence(document.get("errors"))]
    return TestReport(tests, errors, shard_of(mapping(document.get("config"))))


def _tests_in(suite: Json, titles: tuple[str, ...], file: str) -> Iterator[TestResult]:
    for spec in mappings(suite.get("specs")):
        for test in mappings(spec.get("tests")):
            expected = text(test.get("expectedStatus")) or "passed"
            yield TestResult(
                titles=(*titles, text(spec.get("title"))),
                file=file,
                line=integer(spec.get("line")),
                project=text(test.get("projectName")),
                attempts=[attempt_of(result, expected) for result in mappings(test.get("results"))],
                expected_to_fail=expected == "failed",
            )
    for inner in mappings(suite.get("suites")):
        yield from _tests_in(inner, (*titles, *filter(None, [text(inner.get("title"))])), file)
