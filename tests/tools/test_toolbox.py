import re
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscause.cases.case import Case, Manifest, new_case
from crosscause.cases.recording import Recording
from crosscause.cases.records import Change, Request, Span
from crosscause.tools.paging import PAGE_CHARACTERS, page_of_text
from crosscause.tools.span_tree import tree_rows
from crosscause.tools.tool import ToolError
from crosscause.tools.toolbox import Toolbox, parse_arguments
from tests.support.incidents import OTHER_TRACE, TRACE, make_case


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    return make_case(tmp_path_factory.mktemp("tools") / "case", log_lines=700)


@pytest.fixture(scope="module")
def toolbox(case):
    return Toolbox(case, "full+retrieval")


@pytest.mark.parametrize(
    ("tool", "arguments", "ids", "text"),
    [
        ("get_cuj_report", {}, "step-1 step-2 step-3", "Received: Something went wrong"),
        ("view_screenshot", {"step": 3}, "shot-1", "after step 3"),
        ("get_network_requests", {"status": "5xx"}, "req-2", f"trace={TRACE}"),
        ("get_network_requests", {"status": 200, "method": "get"}, "req-1", "GET http://app.test/ -> 200 40ms"),
        ("get_network_requests", {"min_duration_ms": "50", "url": None}, "req-2", '{"ok": false}'),
        ("get_network_requests", {"id": "REQ-1"}, "req-1", "Response body: (not recorded)"),
        ("get_browser_console", {"level": "warn"}, "con-2", "old API"),
        ("get_dom_snapshot", {"step": 2}, "dom-1", "button Order"),
        ("get_browser_storage", {"area": "local"}, "store-1", "basket=[1]"),
        ("get_frontend_spans", {}, "", "no recording"),
        ("search_logs", {"level": "ERROR"}, "log-701", "could not take the order"),
        ("search_logs", {"query": "100% BROKEN", "service": "Billing Service"}, "log-701", "billing"),
        ("search_logs", {"query": "' OR 1=1 --"}, "", "No log entries match"),
        ("search_logs", {"since": "12:00:00.001", "until": "2026-01-01T13:00:00.002+01:00"}, "log-2 log-3", "page 2"),
        ("search_logs", {"id": "log-701"}, "log-701", "order\nTraceback"),
        ("get_traces", {"errors_only": True}, "span-1 span-3", "2 spans (2 FAILED) in billing, web"),
        ("get_traces", {"service": "adverts"}, "span-3", OTHER_TRACE),
        ("get_traces", {"trace_id": f"00-{TRACE}-{'1' * 16}-01"}, "span-1 span-2", "\n  span-2 12:00:00.112 30ms"),
        ("get_traces", {"trace_id": "ffffff"}, "", "may not have reached"),
        ("get_error_rate", {}, "", "billing: 1 of 1 call failed (100.0%)"),
        ("get_error_rate", {"metric": "queue"}, "metric-1", "post queue.depth 3"),
        ("get_recent_changes", {"service": "adverts"}, "change-1", "New banners"),
        ("get_service_topology", {}, "", "web -> billing"),
        ("search_evidence", {"query": "banners"}, "change-1", "New banners"),
    ],
)
def test_each_tool_shows_the_evidence_that_its_filters_select(toolbox, tool, arguments, ids, text):
    result = toolbox.call(tool, arguments)
    assert not result.is_error
    assert result.evidence_ids == tuple(ids.split())
    assert text in result.text


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("get_trace", {}, "Did you mean 'get_traces'?"),
        ("get_traces", "{not json", "not valid JSON"),
        ("get_traces", "[1]", "one JSON object"),
        ("search_logs", '{"query": "\\ud800"}', "not valid JSON"),
        ("get_traces", {"trace": "x"}, "arguments of get_traces are: trace_id"),
        ("get_traces", {"trace_id": "req-2"}, "hex digits"),
        ("get_traces", {"id": "log-1"}, "Ids look like span-1"),
        ("search_logs", {"service": "biling"}, "Did you mean 'billing'?"),
        ("get_error_rate", {"service": "billing", "metric": "queue"}, "recorded for billing, only for: post"),
        ("search_logs", {"since": "yesterday"}, "14:03:07.250"),
        ("search_logs", {"offset": 9000}, "below 701"),
        ("view_screenshot", {"step": 1}, "[3]"),
    ],
)
def test_a_mistaken_call_gets_advice(toolbox, tool, arguments, advice):
    result = toolbox.call(tool, arguments)
    assert result.is_error
    assert advice in result.text


def test_following_the_offsets_reaches_every_row_once(toolbox):
    seen, offset = [], "0"
    while offset:
        result = toolbox.call("search_logs", {"offset": offset})
        assert len(result.text) <= PAGE_CHARACTERS
        seen += result.evidence_ids
        offset = "".join(re.findall(r"offset=(\d+)", result.text))
    assert seen == [f"log-{number}" for number in range(1, 702)]


def test_a_long_line_is_folded_and_not_lost():
    first = page_of_text("x" * 9000 + "end", 0, "req-1")
    assert "offset=7" in first.text
    assert "\nend\n" in page_of_text("x" * 9000 + "end", 7, "req-1").text


def test_a_toolset_sees_only_its_side(case):
    assert [len(Toolbox(case, name).specs) for name in ("browser", "backend", "full")] == [7, 5, 12]
    browser = Toolbox(case, "browser+retrieval")
    assert browser.call("get_traces").is_error
    assert browser.call("get_frontend_spans", {"id": "span-1"}).evidence_ids == ()
    assert browser.call("search_evidence", {"query": "banners billing"}).evidence_ids == ()


def test_missing_evidence_is_never_reported_as_health(tmp_path):
    with new_case(tmp_path / "empty", Manifest(id="empty", alert="?")):
        pass
    toolbox = Toolbox(Case.open(tmp_path / "empty"))
    silent = [spec.name for spec in toolbox.specs if "no recording" not in toolbox.call(spec.name).text]
    assert silent == ["get_service_topology"]


def test_spans_whose_parents_form_a_ring_are_each_listed_once():
    ring = [
        Span(id=f"span-{n}", trace_id="t", span_id=str(n), parent_id=str(1 - n), service="s", name="") for n in (0, 1)
    ]
    assert [row.evidence_ids for row in tree_rows(ring)] == [("span-0",), ("span-1",)]


@given(data=st.data())
def test_no_arguments_crash_a_tool(toolbox, data):
    values = st.one_of(st.text(max_size=20), st.integers(), st.floats(), st.booleans(), st.just("9999-01-01"))
    for spec in toolbox.specs[:12]:
        names = st.sampled_from(sorted(spec.parameters["properties"]))
        result = toolbox.call(spec.name, data.draw(st.dictionaries(names, values, max_size=2)))
        assert 0 < len(result.text) <= PAGE_CHARACTERS


def test_cohorts_keys_diffs_and_cached_replies_can_be_seen(tmp_path):
    def span(number, version, failed):
        attributes = {"app.version/tag": version, "db.key": f"cart:{number}"}
        ids = {"trace_id": f"{number:032x}", "span_id": f"{number:016x}"}
        return Span(
            **ids, time_ns=number, service="web", name="GET /", kind="server", failed=failed, attributes=attributes
        )

    with Recording() as recording, new_case(tmp_path / "case", Manifest(id="c", alert="Red.")) as draft:
        recording.spans.extend([span(1, "old", False), span(2, "new", True), span(3, "new", True)])
        recording.changes.extend([Change(service="web", summary="Tidy", diff="-a = 1\n+a = 2")])
        recording.requests.extend(
            Request(method="GET", url="http://app.test/", status=200, response_headers=[("X-Cache", state)])
            for state in ("MISS", "Hit from cloudfront")
        )
        recording.freeze(draft / "evidence")
    call = Toolbox(Case.open(tmp_path / "case")).call

    new, old = call("get_error_rate", {"service": "web", "group_by": "app.version/tag"}).text.splitlines()
    assert "tag=new: 2 of 2 calls failed" in new and "tag=old: 0 of 1 call failed" in old
    assert "=none: 2 of 3" in call("get_error_rate", {"group_by": "') OR 1 --"}).text
    assert call("get_traces", {"contains": "CART:2"}).evidence_ids == ("span-2",)
    assert "a = 2" not in call("get_recent_changes").text
    assert call("get_recent_changes", {"id": "change-1"}).text.endswith("-a = 1\n+a = 2")
    assert ["cache" in line for line in call("get_network_requests").text.splitlines()] == [False, True]


@pytest.mark.parametrize("wrap", [lambda inner: [inner], lambda inner: (inner,), lambda inner: {"key": inner}])
def test_arguments_from_a_program_are_measured_without_being_parsed(wrap, monkeypatch):
    monkeypatch.delattr("json.loads")
    assert parse_arguments({"query": wrap("x"), "level": None}) == {"query": wrap("x")}
    with pytest.raises(ToolError, match="nested"):
        parse_arguments({"query": reduce(lambda inner, _: wrap(inner), range(100), "x")})
