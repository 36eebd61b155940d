"""Failures that the runner's own account settles, since they have no failed step for the engine to start from."""

import re

from crosscause.analysis.observed.log_entry import IS_COMPLAINT, headline
from crosscause.analysis.result import Analysis, ChainLink, FailedTest
from crosscause.analysis.text.phrasing import quoted
from crosscause.analysis.text.vocabulary import gist
from crosscause.cases.evidence import Evidence
from crosscause.cases.records import Journey
from crosscause.ingest.formats.playwright.steps import UNEXPECTED_PASS
from crosscause.ingest.test_reports.model import NO_FILES, OUTSIDE_TESTS

_SURE = 0.97
_IN_A_TEST_FILE = re.compile(r"SyntaxError|did not expect test|duplicate test title|forbidOnly|forbid-only")


def runner_verdict(evidence: Evidence) -> Analysis | None:
    journey = evidence.journey
    if journey and journey.name == OUTSIDE_TESTS:
        return _outside_tests(journey, evidence)
    if journey and journey.name == NO_FILES:
        return Analysis(
            verdict="insufficient_evidence",
            summary="The runner counts a failure that left nothing in the results folder.",
            next_step="Give the run's HTML, blob or JSON report too: it holds the error.",
        )
    return _marked_to_fail(journey) if journey and journey.expected_to_fail else None


def _marked_to_fail(journey: Journey) -> Analysis | None:
    """The verdict on a test marked `test.fail()`. None if it timed out, which the mark does not excuse."""
    test = FailedTest(title=journey.name, file=journey.file, line=journey.line)
    if journey.status == "passed":
        summary = "The test is marked `test.fail()` and it failed, which the runner counts as a pass."
        return Analysis(verdict="healthy", summary=summary, confidence=_SURE, test=test, journey=journey.name)
    if UNEXPECTED_PASS not in (journey.error or ""):
        return None
    return Analysis(
        verdict="test_fault",
        summary="The test is marked `test.fail()`, but it passed.",
        confidence=_SURE,
        next_step="If the bug that it stood for is fixed, remove `test.fail()`.",
        fingerprint=f"unexpected pass {re.sub(r':[0-9]+', '', journey.name, count=1)}",
        test=test,
        journey=journey.name,
    )


def _outside_tests(journey: Journey, evidence: Evidence) -> Analysis:
    """A server that did not start, a global set-up that threw, a test file that does not load."""
    error, step = journey.error or "", journey.failed_step
    summary = f"The run failed outside any test: {quoted(error, 300)}"
    chain = [ChainLink(text="The runner reported this for the run as a whole.", evidence_ids=[step.id] if step else [])]
    next_step = "Mend that, and run the tests again."
    if "config.webServer" in error:
        next_step = "Run the `webServer` command by hand, and check that it answers at the configured address."
        for log in evidence.logs.select(f"{IS_COMPLAINT} OR contains(message, 'Error')", order="n DESC", limit=1):
            chain.append(
                ChainLink(text=f"{log.service} last logged {quoted(headline(log), 300)}", evidence_ids=[log.id])
            )
    is_in_tests = _IN_A_TEST_FILE.search(error) or (step and re.search(r"\.(?:spec|test)\.", step.file or ""))
    return Analysis(
        verdict="test_fault" if is_in_tests else "setup_fault",
        summary=summary,
        confidence=_SURE,
        next_step=next_step,
        fingerprint=f"outside tests: {gist(error)}",
        test=FailedTest(title=journey.name, file=step and step.file, line=step and step.line),
        chain=chain,
        journey=journey.name,
    )
