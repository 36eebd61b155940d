"""JUnit XML, as Playwright and pytest write it."""

import posixpath
import re
from collections import defaultdict
from textwrap import dedent
from xml.etree.ElementTree import Element, ParseError, fromstring

from crosscause.files import decode_text
from crosscause.ingest.formats.playwright.trace import RETRY
from crosscause.ingest.report import FileReport, Unusable
from crosscause.ingest.sources import Source
from crosscause.ingest.test_reports.model import (
    TITLE_SEPARATOR,
    Failure,
    RunnerAttempt,
    TestReport,
    TestResult,
    failure_in,
    posix,
)
from crosscause.ingest.values import Json, integer

# A document type may not come before the root, so no entity is ever expanded.
START = re.compile(r"(?s)(?:<\?xml[^>]*>\s*)?(?:<!--(?:(?!-->).)*-->\s*)*<testsuites?[\s>]")
_PLAYWRIGHT_FILE = re.compile(r".+\.[cm]?[jt]sx?")
_ATTACHMENT = re.compile(r"\[\[ATTACHMENT\|(.+?)\]\]")
_AFTER_THE_ERROR = re.compile(r"^\s*(?:attachment #\d+:|Error Context:|Retry #\d+ )", re.MULTILINE)
_PYTEST_PLACE = re.compile(r"^(?P<file>[^\s:]+\.py):(?P<line>\d{1,9}): ", re.MULTILINE)
_OF_A_FAILURE = re.compile(r"(?:error-context[^/]*\.md|test-failed-\d+\.png)$")


def read(source: Source, notes: FileReport) -> TestReport:
    # Runners copy colour codes into the file, which XML does not allow.
    content = re.sub(r"\x1b\[[\d;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f]", "", decode_text(source.document()))
    try:
        root = fromstring(content.lstrip())
    except ParseError as error:
        raise Unusable(f"Is a JUnit report that is cut short or damaged ({error}). Copy it again.") from None
    return TestReport([_test(case, suite) for suite in root.iter("testsuite") for case in suite.findall("testcase")])


def _test(case: Element, suite: Element) -> TestResult:
    name, group = case.get("name", ""), posix(case.get("classname"))
    errors = [element for element in case if element.tag in ("failure", "error")]
    printed = (errors[0].text or errors[0].get("message") or "") if errors else ""
    if _PLAYWRIGHT_FILE.fullmatch(group):
        project = suite.get("hostname", "")
        test = TestResult(tuple(name.removeprefix(f"[{project}] ").split(TITLE_SEPARATOR)), group, None, project)
        heading, _, rest = printed.strip("\n").partition("\n")
        if declared := re.search(r":(\d{1,9}):\d+ \u203a ", heading):
            test.line, printed = int(declared[1]), dedent(_AFTER_THE_ERROR.split(rest)[0])
        failure = failure_in(printed)
    else:
        places = list(_PYTEST_PLACE.finditer(printed))
        test = TestResult(tuple(filter(None, [group, name])))
        failure = Failure(errors[0].get("message") or printed if errors else "")
        if places:
            failure.file, failure.line = places[0]["file"], integer(places[0]["line"])
    test.expected_to_fail = any(each.get("name") == "fail" for each in case.iter("property"))
    if case.find("skipped") is None:
        test.attempts = _attempts(case, failure if errors else None, test.expected_to_fail)
    return test


def _attempts(case: Element, failure: Failure | None, expected_to_fail: bool) -> list[RunnerAttempt]:
    """A test case's attempts, which only the folders of its attachments tell apart."""
    by_retry: dict[int, list[Json]] = defaultdict(list)
    for path in map(posix, _ATTACHMENT.findall("".join(out.text or "" for out in case.iter("system-out")))):
        retry = next(filter(None, map(RETRY.search, path.split("/")[-3:-1])), None)
        number = int(re.sub(r"\D", "", retry[0])[:9]) if retry else 0
        by_retry[number].append({"name": posixpath.basename(path), "path": path})
    files = [by_retry[number] for number in sorted({0, *by_retry})]
    if failure:
        return [RunnerAttempt("failed", failure=failure, attachments=attachments) for attachments in files]
    flaky = next((element for element in case if element.tag in ("flakyFailure", "flakyError")), None)
    earlier = None if flaky is None else failure_in(flaky.findtext("stackTrace") or flaky.get("message") or "")
    last_failed = not expected_to_fail and any(_OF_A_FAILURE.search(attachment["path"]) for attachment in files[-1])
    if last_failed or (earlier and len(files) == 1):
        files.append([])  # The retry that passed left no file.
    failed = [RunnerAttempt("failed", failure=earlier, attachments=attachments) for attachments in files[:-1]]
    return [*failed, RunnerAttempt("passed", attachments=files[-1])]
