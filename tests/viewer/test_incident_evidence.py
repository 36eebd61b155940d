"""Finding and reading evidence in Chromium, on the recorded example and on a crowded case, served and as a file."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

from crosscause.ingest.importer import import_case
from crosscause.viewer.library import Library
from crosscause.viewer.report import write_report
from tests.viewer.samples import make_crowded_incident

EXAMPLE = Path(__file__).parents[2] / "examples" / "incident"
COUNT = """async ([path, q]) => (await (await import("viewer/data.js")).loadPage(path, { q })).total"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    import_case([EXAMPLE], folder / "kettle")
    make_crowded_incident(folder / "chat")
    return folder


@pytest.fixture(scope="module")
def served(serve, folder):
    return serve(folder)


@pytest.fixture(scope="module")
def offline(folder):
    write_report(folder / "report.html", Library.open([folder]), max_attempts=0, max_cases=2)
    return (folder / "report.html").as_uri()


@pytest.fixture(params=["served", "offline"])
def either(request):
    return request.getfixturevalue(request.param)


def row(page, evidence_id):
    return page.locator(f".pane :is(.row, tr)[data-id={evidence_id}]")


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def is_uncovered(element):
    return element.evaluate(
        """element => {
            const { x, y, height } = element.getBoundingClientRect();
            return [2, height - 2].every((down) => element.contains(document.elementFromPoint(x + 2, y + down)));
        }"""
    )


def test_search_gives_equal_counts_served_and_offline(visit, served, offline, folder):
    pages = [visit(served), visit(offline)]
    evidence = Library.open([folder]).incident("kettle").evidence
    span_id = evidence.find("log-83").span_id
    known = {
        ("kettle", "traces", "INSERT ledger"): 3,
        ("kettle", "logs", "session"): 85,
        ("kettle", "logs", span_id.upper()): evidence.logs.count("span_id = ?", [span_id]),
        ("kettle", "traces", span_id): 1,
        ("chat", "logs", "postscript"): 1,  # beyond what a list shows of the line
        ("chat", "traces", "retried backoff doubled"): 1,
        ("chat", "traces", "render"): 1,
        ("chat", "timeline", "welcome"): 1,
    }
    for text in ("c:\\temp\\new", "İZMİR", "izmir", "οδος", "ΟΔΟΣ city", "[41,42]"):
        known |= {("chat", "logs", text): 1, ("chat", "traces", text): 1, ("chat", "timeline", text): 2}
    for text in ("nwo", '"city"', "\\\\", "trace_id"):  # how it is stored is not what it holds
        known |= {("chat", part, text): 0 for part in ("logs", "traces", "timeline")}
    for page in pages:
        assert {key: page.evaluate(COUNT, [["cases", *key[:2]], key[2]]) for key in known} == known

    for part in ("logs", "traces", "timeline", "console", "metrics"):
        for text in ("500", "error payment", "true", "null", "0.", "{", "un", "log", "http.route", "/api/"):
            counts = [page.evaluate(COUNT, [["cases", "kettle", part], text]) for page in pages]
            assert counts[0] == counts[1], (part, text)


def test_the_timeline_filter_finds_spans_and_a_link_keeps_what_was_chosen(visit, either):
    page = visit(f"{either}#/cases/kettle")
    expect(row(page, "span-478")).to_be_attached()
    page.get_by_placeholder("Filter").fill("insert LEDGER")
    expect(page.locator(".row.request")).to_have_count(1)
    page.get_by_label("Rows to show").select_option("problems")
    row(page, "span-478").click()
    page.reload()
    expect(row(page, "span-478")).to_contain_class("selected")
    expect(page.get_by_placeholder("Filter")).to_have_value("insert LEDGER")
    expect(page.get_by_label("Rows to show")).to_have_value("problems")
    expect(page.locator(".row.step")).to_have_text([re.compile("#place-order")])
    expect(page.locator(".row.span .service")).to_have_text(["storefront"] * 2 + ["checkout"] * 2 + ["payment"] * 2)

    page.locator(".diagnosis").get_by_role("link", name="step-7").click()
    expect(page.get_by_placeholder("Filter")).to_have_value("")
    tracks = page.locator(".tracks").bounding_box()
    page.mouse.move(tracks["x"] + 100, tracks["y"] + 5)
    page.mouse.down()
    page.mouse.move(tracks["x"] + 200, tracks["y"] + 5)
    page.mouse.up()
    expect(page).to_have_url(re.compile("zoom="))
    ticks = page.locator(".scale .tick").all_inner_texts()
    page.reload()
    expect(page.locator(".scale .tick")).to_have_text(ticks)

    open_tab(page, "DOM")
    page.get_by_label("Snapshot").select_option("dom-2")
    page.reload()
    expect(page.get_by_label("Snapshot")).to_have_value("dom-2")


def test_a_service_leads_to_the_traces_in_which_it_failed(visit, either):
    page = visit(f"{either}#/cases/kettle?tab=services")
    expect(page.locator(".node:has(.failing)")).to_have_count(5)
    for name in page.locator(".node:has(.failing) .title").all_text_contents():
        node = page.locator(".node", has=page.get_by_text(name, exact=True))
        failures = int(node.locator(".traffic").text_content().split()[0])
        node.click()
        expect(page.locator(".pager")).to_contain_text(f"{failures} in all")
        page.go_back()


def test_a_trace_with_only_the_pages_spans_is_listed(visit, offline):
    page = visit(f"{offline}#/cases/chat?tab=traces")
    page.get_by_text("render rooms").click()
    expect(row(page, "web-1")).to_be_visible()


def test_records_show_their_clock_time(visit, offline, folder):
    milliseconds = Library.open([folder]).incident("kettle").evidence.find("log-83").time_ns // 10**6
    utc = datetime.fromtimestamp(milliseconds // 1000, UTC) + timedelta(milliseconds=milliseconds % 1000)
    written = utc.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    page = visit(f"{offline}#/cases/kettle?tab=logs&evidence=log-83", timezone_id="Asia/Tokyo")
    expect(row(page, "log-83")).to_contain_text(written[11:-1])
    expect(page.locator(".inspector .clock")).to_have_text(written)
    expect(page.locator(".inspector")).to_contain_text(f"{utc + timedelta(hours=9):%Y-%m-%d %H:%M:%S}")
    for evidence_id in ("step-7", "req-32", "span-478", "con-1", "shot-1", "dom-7"):
        page.goto(f"{offline}#/cases/kettle?evidence={evidence_id}")
        expect(page.locator(".inspector header .citation")).to_have_text(evidence_id)
        expect(page.locator(".inspector .clock")).to_contain_text(written[:16])


def test_a_report_keeps_the_journeys_log_lines_before_unrelated_errors(visit, offline):
    page = visit(f"{offline}#/cases/chat?tab=logs&level=info")
    expect(page.locator("tbody tr")).to_contain_text(["padding", "meanwhile"])
    expect(page.locator(".pane .notice")).to_contain_text("leaves out 502 more log lines")


def test_what_failed_to_load_is_tried_again(visit, served):
    page = visit(f"{served}#/cases/chat?tab=test", ["ERR_FAILED"])
    shown = {"services": ".node", "differences": ".lines", "logs": "tbody", "traces": "tbody", "dom": ".block"}
    for tab, selector in shown.items():
        page.route("**/api/cases/chat/**", lambda route: route.abort(), times=1)
        open_tab(page, tab)
        expect(page.locator(".pane [role=alert]")).to_contain_text("does not answer")
        open_tab(page, "Test")
        open_tab(page, tab)
        expect(page.locator(f".pane {selector}").first).to_be_visible()

    open_tab(page, "Traces")
    page.route("**/trees/**", lambda route: route.abort(), times=1)
    page.get_by_text("POST /send").last.click()
    page.get_by_role("button", name="Try again").click()
    expect(row(page, "span-1").locator(".bar")).to_be_in_viewport()


def test_a_new_page_of_a_list_starts_at_its_top(visit, served):
    page = visit(f"{served}#/cases/chat?tab=logs")
    row(page, "log-100").scroll_into_view_if_needed()
    page.get_by_label("Next page").click()
    expect(row(page, "log-101")).to_be_in_viewport()
    assert is_uncovered(row(page, "log-101"))


@pytest.mark.parametrize(("width", "height"), [(390, 800), (683, 330), (1280, 500)], ids=["narrow", "zoomed", "low"])
def test_a_small_window_shows_a_chosen_row_with_its_status_and_details(visit, served, width, height):
    page = visit(f"{served}#/cases/kettle", viewport={"width": width, "height": height})
    expect(row(page, "span-478")).to_be_attached()
    row(page, "req-32").click()
    expect(page.locator(".inspector h2")).to_contain_text("/api/orders")
    assert is_uncovered(page.locator(".inspector h2"))
    assert is_uncovered(row(page, "req-32").locator(".status"))
    page.locator(".diagnosis").get_by_role("link", name="log-83").click()
    expect(page.locator(".inspector header .citation")).to_have_text("log-83")
    assert is_uncovered(row(page, "log-83"))
    assert page.locator("#page").evaluate("page => page.scrollWidth") == width


def test_selectors_are_plain_notes_close_and_the_real_difference_comes_first(visit, served):
    page = visit(f"{served}#/cases/chat?tab=differences")
    expect(page.locator(".lines li")).to_contain_text(['Click button "Send"', "POST /send: 500", "GET /rooms"])
    expect(page.locator(".lines li", has_text="GET /rooms")).to_contain_text("entries of rooms in another order")
    expect(page.locator(".summary .alert")).to_contain_text('Click button "Send"')
    expect(page.locator(".summary .notice")).to_have_text(re.compile(r"The clocks differ\. and 2 more"))
    for part in (".summary > header", ".pane", ".inspector header", ".inspector .facts"):
        expect(page.locator(part)).not_to_contain_text("internal:")
    page.get_by_label("Close the warnings").click()
    expect(page.locator(".summary .notice")).to_have_count(0)


def test_the_tests_code_dialogs_socket_messages_and_frames_are_shown(visit, offline):
    page = visit(f"{offline}#/cases/chat")
    expect(page.locator(".inspector .suspect")).to_contain_text("await send.click()")
    row(page, "event-1").click()
    expect(page.locator(".inspector")).to_contain_text("Really send?The test did not answer it")
    page.locator(".row", has_text="2 messages").click()
    expect(page.locator(".messages li")).to_have_text([re.compile("sent.*join"), re.compile("received.*welcome")])
    open_tab(page, "Changes")
    row(page, "change-1").click()
    expect(page.locator(".inspector .part", has_text="Diff")).to_contain_text("+wait(0)")
    open_tab(page, "DOM")
    expect(page.locator(".pane .part", has_text="app.test/editor")).to_contain_text("<p>Draft</p>")
    page.get_by_role("link", name="chat.spec.ts:8").click()
    expect(page.locator(".pane .suspect")).to_contain_text("await send.click()")
