"""The entry that states a fault is found, however the app is deployed and however it logs."""

import pytest

from crosscause.analysis.observed.log_entry import headline, place_in_source
from crosscause.cases.records import LogEntry
from tests.support.stories import NOON, Story, call

TRACEBACK = 'Traceback (most recent call last):\n  File "/app/urls.py", line 8, in reverse\n    raise missing\n'


def failed_loan(story=None):
    return (story or Story(trace_ids=False).open()).click("#borrow").request("POST", "/api/loans", status=500)


def test_a_proxy_may_strip_a_prefix_from_logged_paths(diagnose):
    story = Story(trace_ids=False).open()
    for path in ("/books", "/branches"):
        story.request("GET", f"/api{path}").log("lender", f"GET {path} 200", "info")
    failed_loan(story).log("lender", "TypeError: no shelf", "error", attributes={"url.path": "/loans"})
    analysis = diagnose(story.misses("#receipt"), components=())
    assert [join.services for join in analysis.joins[1:3]] == [["lender"], ["lender"]]
    assert "lender logged “TypeError: no shelf”" in analysis.summary


def test_a_proxy_may_strip_a_prefix_from_the_paths_of_spans(diagnose):
    story = Story(trace_ids=False).open()
    for path in ("/books", "/branches"):
        story.request("GET", f"/api{path}", served=call("lender", "list", http_path=path))
    assert [join.rule for join in diagnose(story).joins[1:]] == ["method_path_time"] * 2


def test_one_path_that_ends_alike_is_no_prefix(diagnose):
    story = Story(trace_ids=False).open().request("GET", "/api/rates").log("bank", "GET /rates 200", "info")
    assert diagnose(story).joins[-1].rule is None


def test_files_from_the_browsers_memory_do_not_move_the_clock(diagnose):
    story = Story(trace_ids=False)
    for page, start_ms in enumerate((0, 3000, 3300)):
        story.now = start_ms
        story.open(f"/page/{page}")
        for file in "abcdefgh":
            story.request("GET", f"/{file}.css", resource_type="stylesheet")
    story.now = 2 - NOON % 10**9 / 10**6  # nginx logs whole seconds
    for path in ("/page/0", *(f"/{file}.css" for file in "abcdefgh")):
        story.log("nginx", f"GET {path} 200")
    assert diagnose(story).clock_skew_ms == 0


def test_an_id_that_the_browser_never_saw_does_not_hide_an_entry(diagnose):
    story = Story(trace_ids=False).open().click("#borrow").log("desk", "Error: no shelf", "error", request_id="r7")
    assert "no shelf" in diagnose(story.misses("#receipt")).summary


def test_a_service_further_in_names_its_callers_request(diagnose):
    story = Story(trace_ids=False).open().log("shelf", "GET /v2/stock 200", "info").log("shelf", "GET /v2/all 200")
    failed_loan(story).log("desk", "HTTPError: HTTP Error 500", "error")
    story.log("shelf", "KeyError: 'row'", "error", attributes={"url.path": "/v2/take"})
    cause = diagnose(story.misses("#receipt"), components=()).causes[0]
    assert cause.component == "shelf"
    assert "KeyError: 'row'" in cause.explanation


def test_a_failure_with_no_entry_of_its_own_gets_the_nearest_error(diagnose):
    story = failed_loan()
    story.now += 4000
    analysis = diagnose(story.log("desk", "KeyError: 'row'", "error").misses("#receipt"))
    assert "Nearest in time, desk logged “KeyError: 'row'”." in [link.text for link in analysis.chain]


def test_the_page_may_name_the_service_that_is_down(diagnose):
    story = Story(trace_ids=False).open().log("desk", "GET / 200").log("catalogue", "Started")
    page = '<p role="alert">Error: the catalogue is not available.</p>'
    assert diagnose(failed_loan(story).misses("#receipt", page=page), components=()).causes[0].component == "catalogue"


@pytest.mark.parametrize(
    ("message", "said", "place"),
    [
        (f"Internal Server Error: /\n{TRACEBACK}urls.NoMatch: no 'ban'", "urls.NoMatch: no 'ban'", "/app/urls.py:8"),
        (
            "ReferenceError: /app/list.ejs:2\n    1| <ul>\n >> 2| <%= menu %>\n    3| </ul>\n\nmenu is not defined",
            "ReferenceError: /app/list.ejs:2 menu is not defined",
            "/app/list.ejs:2",
        ),
    ],
)
def test_reads_what_an_exception_says(message, said, place):
    log = LogEntry(service="desk", message=message)
    assert (headline(log), place_in_source(log)) == (said, place)


def test_a_count_of_no_failures_is_no_complaint(diagnose):
    story = Story().open().click("#borrow").log("desk", "The run had no failed tasks", "info")
    assert "failed tasks" not in diagnose(story.misses("#receipt")).model_dump_json()


def test_an_app_may_be_named_after_its_store(diagnose):
    story = Story(trace_ids=False).open().log("redis-desk", "GET / 200").log("redis", "Ready")
    failed_loan(story).log("redis-desk", "Error: connect ECONNREFUSED 127.0.0.1:6379", "error")
    assert diagnose(story.misses("#receipt"), components=()).causes[0].component == "redis"


def test_a_store_that_said_earlier_that_it_is_locked(diagnose):
    story = Story(trace_ids=False).log("mongod", "WARNING: instance is locked, blocking all writes", "warn")
    story.now += 5000
    story.open().click("#borrow").request("POST", "/api/loans", status=0, state="pending", wait=False)
    assert diagnose(story.misses("#receipt"), components=()).causes[0].component == "mongod"


def test_a_failure_that_the_logs_say_nothing_of_is_not_sure(diagnose):
    assert diagnose(failed_loan().misses("#receipt")).confidence > 0.8
    assert diagnose(failed_loan().log("desk", "Started", "info").misses("#receipt")).confidence == 0.75


def test_the_servers_rows_are_found_without_their_tbody(diagnose):
    def listing(*titles):
        return Story().open(reply="<table>" + "".join(f"<tr><td>{title}" for title in titles) + "</table>")

    story = listing("Emma").misses("tbody tr", 'Expected: "Dune"\nReceived: "Emma"')
    assert "the server's HTML already holds “Emma”" in diagnose(story, listing("Dune").sees("tbody tr")).summary


def test_a_store_that_has_started_again_is_not_down(diagnose):
    story = Story(trace_ids=False)
    for line in ("database system was shut down at noon", "ready to accept connections", "checkpoint starting"):
        story.log("postgres", line, "info")
    failed_loan(story.open()).log("desk", "Error: connect ECONNREFUSED 127.0.0.1:6379", "error")
    assert diagnose(story.misses("#receipt"), components=()).causes[0].component == "redis"


@pytest.mark.parametrize(
    ("other", "said"),
    [
        (("backup", "shutting down"), "dial tcp 127.0.0.1:587: connection refused"),
        (("postgres", "ready to accept connections"), "could not write file /data/a.png: No space left on device"),
    ],
)
def test_a_bystander_does_not_get_the_apps_error(diagnose, other, said):
    story = failed_loan(Story(trace_ids=False).log(*other, "info").open()).log("desk", said, "error")
    assert diagnose(story.misses("#receipt"), components=()).causes[0].component == "desk"


def test_an_app_that_is_down_behind_another_proxy(diagnose):
    story = Story(trace_ids=False).log("desk", "Listening on port 3000", "info").open().click("#borrow")
    story.request("POST", "/api/loans", status=502)
    story.log("caddy", "dial tcp 127.0.0.1:3000: connect: connection refused", "error")
    assert diagnose(story.misses("#receipt"), components=()).causes[0].component == "desk"
