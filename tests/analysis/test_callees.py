"""Following a request into other services when there are logs and no spans."""

from functools import partial

import pytest

from tests.support.stories import Story, first


@pytest.fixture
def diagnose(diagnose):
    return partial(diagnose, components=())


def borrowing(status=500, ms=80):
    """The logs are written at the request's end."""
    return Story(trace_ids=False).open().click("#borrow").request("POST", "/loans", {"due": "May"}, status, ms=ms)


def failed(story, status=500):
    return story.log("desk", f"POST /loans {status}").misses("#receipt")


def healthy():
    return borrowing(200).log("shelf", "POST /copies 200").log("desk", "POST /loans 200").sees("#receipt")


@pytest.mark.parametrize(("status", "fault_type"), [(429, "rate_limit"), (401, "auth"), (503, "availability")])
def test_the_callee_that_gave_the_status_is_blamed(diagnose, status, fault_type):
    story = borrowing().log("shelf", f"POST /copies {status}").log("desk", f"Error: HTTP Error {status}", "error")
    assert first(diagnose(failed(story))) == f"shelf/backend/{fault_type}"


def test_the_only_callee_is_blamed_for_a_reply_that_could_not_be_parsed(diagnose):
    story = borrowing().log("shelf", "POST /copies 200").log("desk", "JSONDecodeError: Expecting value", "error")
    assert first(diagnose(failed(story))) == "shelf/backend/data"


def test_another_users_refusal_does_not_take_the_blame(diagnose):
    story = borrowing().log("shelf", "GET /copies 404").log("desk", "Error: the ledger is torn", "error")
    assert first(diagnose(failed(story))) == "desk/backend/availability"


@pytest.mark.parametrize(
    ("port", "shelf_said", "compared", "component"),
    [
        (7001, "listening on port 7001", False, "shelf"),
        (7001, None, True, "shelf"),
        (7001, None, False, "desk"),
        (5432, None, True, "postgres"),
    ],
)
def test_who_could_not_be_reached(diagnose, port, shelf_said, compared, component):
    story = borrowing().log("desk", f"fetch failed\n  [cause]: Error: connect ECONNREFUSED 10.0.0.7:{port}", "error")
    if shelf_said:
        story.log("shelf", shelf_said, "info", timed=False)
    cause = diagnose(failed(story), healthy() if compared else None).causes[0]
    assert (cause.component, cause.type) == (component, "availability")
    assert f"10.0.0.7:{port}" in cause.explanation


@pytest.mark.parametrize(("took", "component"), [("5900 ms", "shelf"), ("12 ms", "desk")])
def test_time_goes_to_the_callee_that_logged_it(diagnose, took, component):
    story = Story(trace_ids=False).open().log("desk", "GET / 200").click("#borrow")
    story.request("POST", "/loans", {}, ms=6000, wait=False).misses("#receipt")
    story.now += 1000
    story.log("shelf", f"POST /copies 200 {took}").log("desk", "POST /loans 200 5990 ms")
    assert first(diagnose(story)) == f"{component}/backend/latency"


def test_a_traceback_without_a_time_belongs_to_the_line_after_it(diagnose):
    story = borrowing().log("desk", "KeyError: 'due'", timed=False, origin="desk.log:8")
    story.log("desk", "OSError: someone else's", timed=False, origin="desk.log:2")
    story.log("desk", "POST /loans 500", origin="desk.log:9").misses("#receipt")
    assert "KeyError" in diagnose(story).causes[0].explanation


def test_a_request_that_only_the_proxy_logged_did_not_reach_the_app(diagnose):
    story = Story(trace_ids=False).open().request("GET", "/loans", {"open": 2}).log("desk", "GET /loans 200")
    story.click("#borrow").request("POST", "/loans", status=429).log("nginx", "POST /loans 429").misses("#receipt")
    assert first(diagnose(story)) == "nginx/infrastructure/rate_limit"


def test_an_entry_about_another_file_does_not_explain_a_request(diagnose):
    story = Story(trace_ids=False).open().request("GET", "/files/logo.png", status=404, resource_type="image")
    story.log("desk", "Error: cannot open /srv/files/logo.png", "error", timed=False)
    story.click("#borrow").request("POST", "/loans", status=500).misses("#receipt")
    assert "logo" not in diagnose(story).summary
