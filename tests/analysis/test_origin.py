"""Given the request that failed the journey, who is blamed."""

from functools import partial

import pytest

from crosscause.cases.taxonomy import Component
from tests.support.stories import Story, call


@pytest.fixture
def diagnose(diagnose):
    return partial(diagnose, components=())


def borrowing(reply=None, status=200, **request):
    story = Story().open(served=call("web", "page")).request("GET", "/loans", {"n": 2}, served=call("web", "list"))
    return story.click("#borrow").request("POST", "/loans", reply, status, **request)


def blamed(analysis):
    (cause,) = analysis.causes
    return f"{cause.component}/{cause.layer}/{cause.type}"


def client(service, *children, name="POST", **fields):
    return call(service, name, *children, kind="client", **fields)


def under_web(*children):
    return call("web", "POST /loans", *children)


ERRORS = {
    "the deepest failure": (
        under_web(
            client(
                "web",
                call("desk", "lend", client("desk", call("shelf", "take", error="jam"), error=""), error=""),
                error="",
            )
        ),
        "shelf/backend/availability",
    ),
    "a lost parent span": (
        under_web(client("web", call("desk", "lend", call("shelf", "take", error="jam"), lost=True), error="")),
        "shelf/backend/availability",
    ),
    "not a failure that the caller got past": (
        under_web(
            call(
                "desk", "lend", call("tips", "suggest", error="down"), call("shelf", "take"), error="index out of range"
            )
        ),
        "desk/backend/availability",
    ),
    "a failure that the caller cleaned up after": (
        under_web(
            call(
                "desk", "lend", call("shelf", "take", error="motor jam"), call("till", "refund"), error="no: motor jam"
            )
        ),
        "shelf/backend/availability",
    ),
    "not a call that a retry made good": (
        under_web(call("desk", "lend", call("shelf", "take", error="busy"), call("shelf", "take"), error="")),
        "desk/backend/availability",
    ),
    "a refusal that is no error by convention": (
        under_web(client("web", call("members", "check", http_status=401), error="")),
        "members/backend/auth",
    ),
    "throttling in gRPC": (
        under_web(call("shelf", "Take", error="no", attributes={"rpc.grpc.status_code": 8})),
        "shelf/backend/rate_limit",
    ),
    "a service that is down": (
        under_web(client("web", error="ECONNREFUSED", attributes={"rpc.service": "lib.BookShelfService"})),
        "book-shelf/backend/availability",
    ),
    "a caller with a wrong address": (
        under_web(
            client("web", error="no such host", attributes={"rpc.service": "a.ShelfService", "server.address": "x"})
        ),
        "web/backend/availability",
    ),
    "a caller whose key an outside service refuses": (
        under_web(client("web", error="expired", http_status=401, attributes={"peer.service": "bank"})),
        "web/backend/auth",
    ),
    "a route that a service does not have": (
        under_web(client("web", call("shelf", "POST", http_status=404), error="")),
        "shelf/backend/contract",
    ),
    "the owner of a store": (
        under_web(
            call("shelf", "take", client("shelf", error="disk full", attributes={"db.system": "sqlite"}), error="")
        ),
        "shelf/backend/availability",
    ),
    "the slow service behind a timeout": (
        under_web(client("web", call("shelf", "take", ms=4000), ms=2000, error="deadline exceeded")),
        "shelf/backend/latency",
    ),
}


@pytest.mark.parametrize(("served", "expected"), ERRORS.values(), ids=ERRORS)
def test_an_error_is_blamed_on(diagnose, served, expected):
    assert blamed(diagnose(borrowing(status=500, served=served).misses("#receipt"))) == expected


@pytest.mark.parametrize(
    ("request_fields", "expected"),
    [
        ({"status": 429, "edge": {}}, "edge/infrastructure/rate_limit"),
        ({"status": 500, "served": call("web", "a", http_status=200)}, "edge/infrastructure/availability"),
        ({"status": 401, "served": call("web", "a"), "edge": {"upstream_status": 401}}, "web/backend/auth"),
        ({"status": 502}, "web/backend/availability"),
        ({"reply": '{"a', "edge": {"upstream_status": 200, "upstream_bytes": 9}}, "edge/infrastructure/data"),
        ({"reply": '{"a', "edge": {"upstream_status": 200, "upstream_bytes": 3}}, "web/backend/data"),
    ],
)
def test_tells_the_proxy_from_the_app(diagnose, request_fields, expected):
    assert blamed(diagnose(borrowing(**request_fields).misses("#receipt"))) == expected


def test_a_request_without_a_span_points_at_the_proxy_only_if_the_records_go_on(diagnose):
    story = borrowing(status=503).misses("#receipt")
    assert "records end before this request" in diagnose(story).chain[-1].text
    assert blamed(diagnose(story.other_user("GET", "/", call("web", "page")))) == "edge/infrastructure/availability"


def test_without_telemetry_the_proxy_is_not_blamed(diagnose):
    analysis = diagnose(Story().open().click("#borrow").request("POST", "/api/loans", status=503).misses("#receipt"))
    assert blamed(analysis) == "library.test/backend/availability"
    assert "The server's log" in analysis.collect[0]


DELAYS = {
    "own work": (under_web(call("desk", "lend", call("shelf", "take"), ms=6000)), "desk/backend/latency"),
    "a child": (under_web(call("desk", "lend", call("shelf", "take", ms=6000))), "shelf/backend/latency"),
    "a loop of calls": (under_web(call("desk", "lend", *[call("shelf", "take", ms=200)] * 30)), "desk/backend/latency"),
    "a queue before the callee": (under_web(client("web", call("shelf", "take"), ms=6000)), "shelf/backend/latency"),
    "the edge": (under_web(call("shelf", "take")), "edge/infrastructure/latency"),
}


@pytest.mark.parametrize(("served", "expected"), DELAYS.values(), ids=DELAYS)
def test_time_is_blamed_on(diagnose, served, expected):
    assert blamed(diagnose(borrowing(served=served, ms=6020, wait=False).misses("#receipt"))) == expected


def test_a_hang_is_placed_where_its_trace_breaks_off(diagnose):
    healthy = borrowing(served=under_web(call("members", "check"), call("shelf", "take"))).sees("#receipt")
    hung = call("web", "POST /loans", call("members", "check"), lost=True)
    story = borrowing(status=0, state="pending", served=hung, wait=False).misses("#receipt")
    assert blamed(diagnose(story, healthy)) == "shelf/backend/latency"


def test_logs_alone_tell_the_origin_from_those_who_passed_it_on(diagnose):
    story = Story(trace_ids=False).open().log("tips", "model is stale", "error").click("#borrow")
    story.now += 1000
    story.request("POST", "/loans", status=500).log("web", "call to shelf failed", "error")
    story.log("shelf", "Traceback (most recent call last):\n  File x\nOSError: motor jam", "error")
    analysis = diagnose(story.misses("#receipt"))
    assert blamed(analysis) == "shelf/backend/availability"
    assert "OSError: motor jam" in analysis.causes[0].explanation


def test_a_swallowed_error_is_blamed_for_the_reply_that_it_emptied(diagnose):
    story = borrowing({"loans": []}, served=under_web(call("shelf", "take", error="jam"))).misses("#receipt")
    assert blamed(diagnose(story)) == "shelf/backend/availability"


def test_a_wrong_value_is_blamed_on_the_first_span_that_departs(diagnose):
    def run(rate):
        fee = call("till", "fee", call("rates", "get", attributes={"rate": rate}), attributes={"fee": rate * 2})
        return borrowing({"fee": rate * 2}, served=under_web(call("shelf", "take"), fee))

    story = run(40).misses("#fee", 'Expected: "8.00"\nReceived: "80.00"')
    assert blamed(diagnose(story, run(4).sees("#fee"))) == "rates/backend/data"


def test_listed_components_name_the_owner(diagnose):
    components = [Component(name="stacks", aliases=["shelf"]), Component(name="lending", routes=["/loans*"])]
    deep = borrowing(status=500, served=under_web(call("shelf", "take", error="jam"))).misses("#receipt")
    assert diagnose(deep, components=components).causes[0].component == "stacks"
    assert diagnose(borrowing(status=502).misses("#receipt"), components=components).causes[0].component == "lending"
