"""Steps that overlap, and steps that something cut off."""

import pytest

from crosscause.analysis.step import failed_steps
from crosscause.cases.records import Journey
from tests.support.stories import Story, in_app

CLOSED = "Target page, context or browser has been closed"


def waiting(story, title, error, **fields):
    """A step that fails after 30 s. What the story adds next happens meanwhile."""
    story.step(title, "other", error=error, ms=30_000, **fields).now -= 30_000
    return story


def test_a_wait_that_was_begun_before_its_click(diagnose):
    story = waiting(Story().open(), "Wait for event", "Timeout 30000ms exceeded", method="waitForResponse")
    analysis = diagnose(story.click("#pay").says("TypeError: card is undefined", uncaught=True))
    assert analysis.verdict == "cause_found" and "card is undefined" in in_app(analysis).explanation


@pytest.mark.parametrize(("phase", "trigger"), [("test", "Click #pay"), ("teardown", "Go to /")])
def test_a_step_that_ran_meanwhile_is_what_the_failed_one_waited_for(phase, trigger):
    story = waiting(Story().open(), "Wait for event", "Timeout 30000ms exceeded").click("#pay")
    story.steps[-1].phase = phase
    [failed] = failed_steps(Journey(name="pay", status="failed", steps=story.steps))
    assert failed.trigger.title == trigger


def test_a_fixture_that_fails_on_its_own_request(diagnose):
    story = Story().step("Fixture staff", "other", error="Error: could not sign in", ms=8)
    story.steps[-1].actor, story.now = "code", 5
    story.step("POST /api/login", "action", ms=1).steps[-1].actor = "api"
    analysis = diagnose(story.request("POST", "/api/login", status=502, sent_by="test"))
    assert analysis.verdict == "cause_found"
    assert in_app(analysis).explanation.startswith("POST /api/login returned 502")


@pytest.mark.parametrize(
    "error",
    [
        f"browserContext._wrapApiCall: {CLOSED}",
        "browser.newContext: Test ended.",
        "Object with guid handle@9 was not bound in the connection",
    ],
)
def test_a_run_that_was_stopped(diagnose, error):
    analysis = diagnose(Story().open().step("The test", "other", error=error))
    assert analysis.verdict == "setup_fault" and "interrupted" in analysis.summary


@pytest.mark.parametrize(("waited_ms", "verdict"), [(20, "test_fault"), (22_000, "setup_fault")])
def test_a_navigation_that_is_aborted_after_a_long_wait_got_no_answer(diagnose, waited_ms, verdict):
    error = "page.goto: net::ERR_ABORTED at http://localhost:3000/"
    assert diagnose(Story().step("Go to /", "navigate", error=error, ms=waited_ms)).verdict == verdict


def test_a_browser_that_aborts_at_its_launch(diagnose):
    error = f"browserType.launch: {CLOSED}\nCall log:\n  - [pid=6] <process did exit: exitCode=null, signal=SIGABRT>"
    assert "signal=SIGABRT" in diagnose(Story().step("Launch browser", "other", error=error)).summary


def test_an_assertion_that_a_signal_cut_off(diagnose):
    error = "expect(locator).toBeVisible() failed\n\nCall log:\n  - waiting for locator('#saved')\n  - Test ended."
    assert diagnose(Story().open().click("#save").misses("#saved", error, ms=900)).verdict == "setup_fault"


def test_a_browser_that_uses_up_the_time_to_open_its_page(diagnose):
    story = Story().step("New page", "other", ms=29_000, method="newPage")
    analysis = diagnose(story.step("Go to /", "navigate", error="Test timeout of 30000ms exceeded.", ms=3700))
    assert analysis.verdict == "setup_fault" and "“New page”, took 29.0 s" in analysis.summary


def test_a_test_that_hangs_in_its_own_code(diagnose):
    story = Story().open().step("The test", "other", error="Test timeout of 6000ms exceeded.", ms=0, actor="code")
    assert "its own code waited after “Go to /”" in diagnose(story).summary


def test_the_limit_of_a_step_is_no_interruption(diagnose):
    error = "TimeoutError: Step timeout of 300ms exceeded.\nError: page.waitForTimeout: Test ended."
    analysis = diagnose(Story().open().step("Wait for timeout", "other", error=error, ms=370, method="waitForTimeout"))
    assert analysis.verdict == "test_fault" and "“Step timeout of 300ms exceeded”" in analysis.summary


def test_a_browser_that_the_test_took_offline(diagnose):
    story = Story().open().step("Set offline", "other", method="setOffline")
    analysis = diagnose(story.step("Reload", "navigate", error="page.reload: net::ERR_INTERNET_DISCONNECTED"))
    assert analysis.verdict == "test_fault" and "took the browser offline" in analysis.summary


def test_a_401_after_a_sign_in_that_was_refused(diagnose):
    story = Story().request("POST", "/api/login", {"detail": "Field required"}, 422, sent_by="test")
    story.request("GET", "/api/me", status=401, sent_by="test", request_headers=[("authorization", "Bearer none")])
    analysis = diagnose(story.step("Expect", "expect", error="expect(received).toBe()\n\nExpected: 200\nReceived: 401"))
    assert analysis.verdict == "test_fault" and "POST /api/login returned 422" in analysis.summary
