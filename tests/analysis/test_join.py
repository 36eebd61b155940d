import pytest

from crosscause.analysis.observed.access_log import read_access
from crosscause.cases.records import LogEntry, Request
from crosscause.cases.trace_context import request_context, response_context
from tests.support.stories import Story, call

TRACE, SPAN = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


def rules(analysis):
    return {join.request: join.rule for join in analysis.joins}


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("traceparent", f"00-{TRACE}-{SPAN}-01", (TRACE, SPAN, True)),
        ("Traceparent", f"00-{TRACE.upper()}-{SPAN}-00", (TRACE, SPAN, False)),
        ("b3", f"{TRACE[16:]}-{SPAN}-1", (TRACE[16:].zfill(32), SPAN, True)),
        ("sentry-trace", f"{TRACE}-{SPAN}-1", (TRACE, SPAN, True)),
        ("uber-trace-id", f"{TRACE}:{SPAN.lstrip('0')}:0:1", (TRACE, SPAN, True)),
        ("X-B3-TraceId", TRACE, (TRACE, None, True)),
        ("x-datadog-trace-id", "255", ("ff".zfill(32), None, True)),
        ("b3", "0", None),
        ("traceparent", f"00-{'0' * 32}-{SPAN}-01", None),
        ("traceparent", f"ff-{TRACE}-{SPAN}-01", None),
    ],
)
def test_reads_the_ids_of_a_request(name, value, expected):
    assert request_context(Request(method="GET", url="/", request_headers=[(name, value)])) == expected


@pytest.mark.parametrize(
    "fields",
    [
        {"response_headers": [("Server-Timing", "db;dur=3"), ("Server-Timing", f'trace;desc="00-{TRACE}-{SPAN}-01"')]},
        {"response_headers": [("traceresponse", f"00-{TRACE}-{SPAN}-01")]},
        {"resource_type": "document", "response_body": f'<meta name="traceparent" content="00-{TRACE}-{SPAN}-01">'},
    ],
)
def test_reads_the_ids_of_a_reply(fields):
    assert response_context(Request(method="GET", url="/", **fields)) == (TRACE, SPAN, True)


def test_says_which_rule_matched(diagnose):
    story = Story().open().request("GET", "/by-header", served=call("web", "a"))
    story.trace_ids = False
    story.request("GET", "/by-reply", served=call("web", "b"))
    span = story.spans[-1]
    story.requests[-1].response_headers = [("traceresponse", f"00-{span.trace_id}-{span.span_id}-01")]
    story.request("GET", "/by-id", served=call("web", "c", request_id="r1"), response_headers=[("X-Request-Id", "r1")])
    story.request("GET", "/by-time", served=call("web", "d"))
    story.request("GET", "/by-order").log("web", "GET /by-order 200", timed=False)
    assert rules(diagnose(story)) == {
        "GET /": None,
        "GET /by-header": "request_trace_id",
        "GET /by-reply": "response_trace_id",
        "GET /by-id": "request_id",
        "GET /by-time": "method_path_time",
        "GET /by-order": "method_path_order",
    }


@pytest.mark.parametrize("skew_ms", [0, 800, -4000, 3_600_000])
def test_finds_the_users_spans_among_others_despite_the_clocks(diagnose, skew_ms):
    story = Story(skew_ms, trace_ids=False).open(served=call("web", "page"))
    story.other_user("POST", "/loans", call("web", "theirs", call("fines", "check", error="down")), 500, at=-150)
    story.click("#search").request("GET", "/books", served=call("web", "books"))
    story.click("#borrow").other_user("POST", "/loans", call("web", "theirs"), at=1)
    story.request("POST", "/loans", status=500, served=call("web", "ours", call("shelf", "take", error="jam")))
    analysis = diagnose(story.misses("#receipt"))
    assert analysis.clock_skew_ms == pytest.approx(skew_ms, abs=35)
    assert analysis.causes[0].component == "shelf"
    assert analysis.joins[-1].candidates == 2


def test_skew_is_right_when_only_the_end_of_the_records_is_loaded(diagnose, monkeypatch):
    monkeypatch.setattr("crosscause.analysis.join.joiner.MAX_RECORDS", 200)
    story = Story(trace_ids=False).open()
    for number in range(600):
        story.request("GET", f"/books/{number % 7}", served=call("web", "book"), ms=100)
    story.click("#borrow")
    story.request("POST", "/loans", status=500, served=call("web", "lend", call("shelf", "take", error="jam")))
    analysis = diagnose(story.misses("#receipt"))
    assert (analysis.clock_skew_ms, analysis.causes[0].component) == (0, "shelf")


def test_another_users_span_never_stands_in_for_an_id_that_did_not_arrive(diagnose):
    story = Story().open().request("GET", "/books", served=call("web", "books")).click("#borrow")
    story.other_user("POST", "/loans", call("web", "theirs", call("fines", "check", error="down")), 503, at=1)
    analysis = diagnose(story.request("POST", "/loans", status=503).misses("#receipt"))
    assert rules(analysis)["POST /loans"] is None
    assert analysis.causes[0].component != "fines"


def test_a_span_that_names_only_its_route_is_joined(diagnose):
    story = Story(trace_ids=False).open().request("GET", "/books/42", served=call("web", "a", http_path="/books/{id}"))
    assert rules(diagnose(story))["GET /books/42"] == "method_path_time"


def test_requests_that_share_a_trace_each_get_their_own_spans(diagnose):
    story = Story().open().request("GET", "/a", served=call("one", "a")).request("GET", "/b", served=call("two", "b"))
    first, second = story.spans
    second.trace_id = first.trace_id
    story.requests[-1].request_headers = [("traceparent", f"00-{first.trace_id}-{second.parent_id}-01")]
    assert [join.services for join in diagnose(story).joins[1:]] == [["one"], ["two"]]


def test_a_cached_reply_is_not_joined(diagnose):
    story = Story().open().request("GET", "/a", served=call("web", "a"), answered_by="cache")
    assert rules(diagnose(story))["GET /a"] is None


@pytest.mark.parametrize(
    ("message", "attributes", "expected"),
    [
        ('10.0.0.1 - - [x] "POST /loans?x=1 HTTP/1.1" 503 19', {}, ("POST", "/loans", 503, None)),
        ("GET /books { filter: 'new' }", {}, ("GET", "/books", None, None)),
        ("done", {"req.method": "get", "req.url": "/a?b", "res.statusCode": 200}, ("GET", "/a", 200, None)),
        ("", {"method": "GET", "uri": "/a", "status": "502", "upstream_status": "-"}, ("GET", "/a", 502, None)),
        ("GET /a", {"status": 200, "upstream_status": "500"}, ("GET", "/a", 200, 500)),
    ],
)
def test_reads_request_lines(message, attributes, expected):
    access = read_access(LogEntry(service="web", message=message, attributes=attributes))
    assert (access.method, access.path, access.status, access.upstream_status) == expected
