"""The incident screen in Chromium, served and as a file."""

import pytest
from playwright.sync_api import expect

from crosscause.cases.case import Manifest, new_case
from crosscause.cases.recording import Recording
from crosscause.cases.records import LogEntry, Request, Span
from crosscause.cases.suite import Suite
from crosscause.viewer.incident.view import IncidentView
from tests.support.incidents import NOON
from tests.viewer.samples import ATTACHMENT, MARKUP, make_incident


@pytest.fixture(scope="module")
def incident(publish, tmp_path_factory):
    return publish(make_incident(tmp_path_factory.mktemp("case") / "order", other_traces=250).folder)


def row(page, evidence_id):
    return page.locator(f".pane :is(.row, tr)[data-id={evidence_id}]")


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def test_the_failing_request_opens_onto_its_spans_and_logs_on_one_axis(visit, incident):
    page = visit(incident)
    expect(page.locator(".diagnosis .cause")).to_have_text("billingbackendavailability")
    expect(row(page, "log-1")).to_contain_text("refused the card")
    order = page.locator(".row").evaluate_all("rows => rows.map(row => row.dataset.id)")
    assert order == ["step-1", "req-1", "span-1", "span-2", "span-4", "log-1", "con-1", "step-2"]

    request, billing = (row(page, name).locator(".bar").bounding_box() for name in ("req-1", "span-4"))
    assert (billing["x"] - request["x"]) / request["width"] == pytest.approx(15 / 60, abs=0.01)
    assert billing["width"] / request["width"] == pytest.approx(30 / 60, abs=0.01)
    page.get_by_role("button", name="Reset zoom").click()
    assert row(page, "req-1").locator(".bar").bounding_box()["width"] < request["width"] / 10

    expect(page.locator(".inspector img")).to_have_count(2)
    page.wait_for_function(
        "() => [...document.querySelectorAll('.pane img, .inspector img')].every(i => i.naturalWidth == 64)"
    )
    assert len(set(page.locator(".inspector img").evaluate_all("images => images.map(image => image.src)"))) == 2


def test_dragging_zooms_and_the_keyboard_walks_the_waterfall(visit, incident):
    page = visit(incident)
    row(page, "span-1").click()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".inspector .citation").first).to_have_text("span-3")

    tracks = page.locator(".tracks").bounding_box()
    page.mouse.move(tracks["x"] + tracks["width"] * 0.45, tracks["y"] + 5)
    page.mouse.down()
    page.mouse.move(tracks["x"] + tracks["width"] * 0.95, tracks["y"] + 5)
    page.mouse.up()
    expect(page.locator(".scale .tick")).to_have_text(["0.5 s", "0.6 s", "0.7 s", "0.8 s", "0.9 s"])


def test_every_citation_jumps_to_its_evidence(visit, incident):
    page = visit(incident)
    expect(page.locator(".diagnosis .citation").first).to_be_visible()
    cited = page.locator(".diagnosis .citation").all_inner_texts()
    assert {"step-2", "req-1", "span-4", "log-1", "change-1"} <= set(cited)
    for evidence_id in cited:
        open_tab(page, "Metrics")
        page.locator(".diagnosis").get_by_role("link", name=evidence_id).first.click()
        expect(page.locator(".inspector header .citation")).to_have_text(evidence_id)
        expect(row(page, evidence_id)).to_contain_class("selected")
        expect(row(page, evidence_id)).to_be_in_viewport()
    row(page, "change-1").click()
    page.reload()
    expect(row(page, "change-1")).to_contain_class("selected")


def test_the_other_tabs(visit, incident):
    page = visit(f"{incident}#/cases/order?evidence=span-4")
    expect(page.locator(".inspector")).to_contain_text(str(2**62 + 1))
    open_tab(page, "Services")
    expect(page.locator(".node.cause .title")).to_have_text("billing")
    expect(page.locator(".call.failing")).to_have_text(["client calls web", "web calls billing"])
    open_tab(page, "Differences")
    expect(page.locator(".lines .cited", has_text="POST /order:")).to_contain_text("500 where the passing run has 200")
    open_tab(page, "Metrics")
    expect(page.locator(".chart", has_text="depth").locator("circle")).to_have_count(3)

    open_tab(page, "Logs")
    expect(page.locator(".pager")).to_contain_text("100 of 251")
    page.get_by_label("Next page").click()
    expect(row(page, "log-101")).to_contain_text("shown 99")
    page.get_by_label("Search log lines").fill("SHOWN 249 adverts")
    expect(page.locator("tbody tr")).to_have_count(2)  # "shown 249", and log-249

    open_tab(page, "Traces")
    page.get_by_label("Outcome").select_option("failed")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_text("this journey").click()
    expect(page.locator(".row .service")).to_have_text(["web", "stock", "billing"])


def test_tabs_filters_and_traces_survive_back_and_reload(visit, incident):
    page = visit(incident)
    page.get_by_role("tab", name="Timeline").focus()
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    expect(page.get_by_role("tab", name="Services")).to_be_focused()
    page.locator(".node.cause").click()
    expect(page.get_by_label("Failed in")).to_have_value("billing")
    page.get_by_text("this journey").click()
    row(page, "span-2").click()
    page.reload()
    expect(row(page, "span-2")).to_contain_class("selected")
    expect(page.locator(".inspector")).to_contain_text("stock")
    page.go_back()
    expect(page.locator("tbody tr")).to_have_count(1)

    open_tab(page, "Logs")
    page.get_by_label("Level").select_option("info")
    page.get_by_role("button", name="Time", exact=True).click()
    expect(page.locator("tbody tr").first).to_contain_text("shown 249")
    page.get_by_label("Next page").click()
    open_tab(page, "Console")
    expect(row(page, "con-1")).to_be_visible()
    open_tab(page, "Logs")
    row(page, "log-151").click()
    page.reload()
    expect(page.locator("tbody tr").first).to_contain_text("shown 149")
    expect(page.locator(".inspector")).to_contain_text("shown 149")


def test_a_body_is_indented_and_otherwise_shown_as_it_was_sent(visit, serve, tmp_path):
    body = '{"2":6.90,"1":[12345678901234567890,{}],"1":"a, \\"b\\": [c]"}'
    page = visit(f"{serve(make_incident(tmp_path / 'order', body).folder)}#/cases/order?evidence=req-1")
    shown = '{\n  "2": 6.90,\n  "1": [\n    12345678901234567890,\n    {}\n  ],\n  "1": "a, \\"b\\": [c]"\n}'
    assert page.locator(".inspector .block").text_content() == shown


def test_a_case_with_one_kind_of_evidence_opens_on_it(visit, serve, tmp_path):
    cases = {
        "requests": ([Request(time_ns=NOON, method="GET", url="http://app.test/a", status=500)], ["Timeline"], "/a"),
        "logs": ([LogEntry(time_ns=NOON, service="cart", message="out of memory")], ["Logs1"], "out of memory"),
        "spans": (
            [Span(time_ns=NOON, trace_id="a" * 32, span_id="b" * 16, service="cart", name="sweep", kind="internal")],
            ["Services", "Traces", "Metrics"],
            "cart",
        ),
        "dom": ([], ["Report"], "It broke"),
    }
    for kind, (records, _, _) in cases.items():
        with new_case(tmp_path / kind, Manifest(id="c", alert="It broke")) as draft, Recording() as recording:
            getattr(recording, kind).extend(records)
            recording.freeze(draft / "evidence")
    address = serve(tmp_path)
    page = visit(address)
    for kind, (_, tabs, text) in cases.items():
        page.goto(f"{address}#/cases/{kind}")
        expect(page.get_by_role("tab")).to_have_text(tabs)
        expect(page.locator(".pane")).to_contain_text(text)


def test_markup_stays_text_in_every_tab(visit, publish, tmp_path):
    page = visit(publish(make_incident(tmp_path / "<b class=pwn>", MARKUP).folder))
    expect(page.locator("h1")).to_have_text(f"order {MARKUP}")
    for evidence_id in ("step-2", "req-1", "span-4", "log-1", "con-1"):
        row(page, evidence_id).click()
        expect(page.locator(".inspector header .citation")).to_have_text(evidence_id)
        expect(page.locator(".inspector")).to_contain_text(MARKUP)
    for name in page.get_by_role("tab").all_inner_texts():
        page.get_by_role("tab").filter(has_text=name.split()[0].rstrip("0123456789")).click()
        expect(page.locator(".pane")).to_contain_text("<img class=pwn")
        assert page.locator(".pwn, a[href^=javascript]").count() == 0
    open_tab(page, "Report")
    page.get_by_text(ATTACHMENT).click()
    expect(page.locator(".pane")).to_contain_text(f"attached {MARKUP}")
    assert page.title() == f"order {MARKUP} · Crosscause"


def test_the_label_is_not_even_sent_until_it_is_asked_for(visit, serve, toy_suite):
    page = visit(serve(toy_suite))
    received = []
    page.on("response", lambda response: received.append(response))
    page.get_by_role("link", name="c2").click()
    expect(row(page, "span-2")).to_be_visible()
    assert not any("provenance" in response.text() for response in received if "/api/" in response.url)
    page.get_by_role("button", name="Show label").click()
    expect(page.locator(".label .cause")).to_have_text("stockbackendavailability")
    page.get_by_role("button", name="Hide label").click()
    expect(page.locator(".label")).to_have_count(0)


def test_the_case_list_filters_and_shows_families_only_on_request(visit, publish):
    suite = Suite.open("core")
    chosen = [case.manifest for case in suite if case.manifest.split == "dev"][::15]
    families = {case.id: suite.label(case.id).family for case in chosen}
    page = visit(publish(*families))
    listed, first = page.locator("tbody a"), chosen[0]
    expect(listed).to_have_count(len(chosen))
    expect(page.get_by_label("Family")).to_have_count(0)
    for name in ("split", "app", "journey"):
        page.get_by_label(name.title(), exact=True).select_option(getattr(first, name))
        chosen = [case for case in chosen if getattr(case, name) == getattr(first, name)]
        expect(listed).to_have_text([case.id for case in chosen])
    page.get_by_label("Journey", exact=True).select_option("")
    page.get_by_label("App", exact=True).select_option("")
    page.get_by_role("button", name="Show families").click()
    page.get_by_label("Family").select_option(families[first.id])
    page.reload()
    alike = [key for key, family in families.items() if family == families[first.id]]
    expect(listed).to_have_text(alike)
    assert len(alike) < len(families)


def test_a_recorded_case_shows_suspect_lines_and_fits_a_phone(visit, serve):
    suite = Suite.open("core")
    labels = (suite.label(case.id) for case in suite if case.manifest.split == "dev")
    mutated = (label for label in labels if label.block_sets)
    label = next(each for each in mutated if IncidentView(suite.case(each.case_id)).suspect_source)
    page = visit(serve(label.case_id), ["ERR_FAILED"], viewport={"width": 390, "height": 800}, color_scheme="dark")
    page.get_by_role("button", name="Show label").click()
    page.get_by_text("gold block").click()
    gold = label.block_sets[0][0]
    line = suite.case(label.case_id).files("source")[gold.file].read_text().split("\n")[gold.start_line - 1]
    expect(page.locator(".label .suspect").first).to_have_text(f"{gold.start_line}{line}")
    page.route("**/source?*", lambda route: route.abort(), times=1)
    page.get_by_role("link", name="Suspect source lines").click()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".pane .suspect").first).to_be_attached()
    page.locator(".diagnosis .citation").first.click()
    expect(page.locator(".inspector h2")).to_be_in_viewport()
    assert page.locator("#page").evaluate("page => page.scrollWidth") == 390
