"""The screens about runs in Chromium, served and as a file."""

import csv
import io
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from crosscause.agents.providers import ModelSettings
from crosscause.cases.diagnosis import Block
from crosscause.cases.suite import Suite
from crosscause.runs.evaluate import evaluate
from crosscause.runs.plan import Evaluation
from crosscause.viewer.library import Library
from crosscause.viewer.report import write_report
from tests.support.incidents import answer
from tests.support.provider import Say, ScriptedProvider, call, in_turn
from tests.viewer.samples import MARKUP

ODD_NAME = "=<b class=pwn>#?|%41"


def run(suite, agent, out, **options):
    with ThreadPoolExecutor() as pool:  # Playwright may hold this thread's event loop
        return pool.submit(evaluate, Evaluation(suite=suite, agent=agent, out=out, **options)).result()


@pytest.fixture(scope="module")
def runs(toy_suite, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for name in ("thorough", "wobbly"):
        run(toy_suite, f"tests.viewer.samples:{name}", folder / name, repeats=2)
    run(toy_suite, "oracle", folder / "oracle")
    run(toy_suite, "idle", folder / ODD_NAME)
    return folder


@pytest.fixture(scope="module")
def address(publish, runs):
    return publish(runs)


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title, exact=True))


def line(page, title, name):
    return card(page, title).locator("tbody tr", has=page.get_by_role("link", name=name, exact=True))


def listed(page):
    expect(page.locator("h1")).to_have_text("Attempts")
    return page.locator("tbody td:first-child").all_inner_texts()


def test_runs_that_cannot_be_told_apart_share_a_place(visit, address):
    page = visit(address)
    expect(page.locator("td.place")).to_have_text(["=1", "=1", "3", "\u2013"])
    expect(page.locator(".leaderboard td.run > a")).to_have_text(["thorough", "wobbly", ODD_NAME, "oracle"])
    expect(page.locator(".leaderboard .tied")).to_have_count(2)
    wobbly = line(page, "Leaderboard", "wobbly")
    expect(wobbly).to_contain_text("87.5%")
    scale, mean = (wobbly.locator(part).bounding_box() for part in (".scale-of-scores", ".mean"))
    assert (mean["x"] + mean["width"] / 2 - scale["x"]) / scale["width"] == pytest.approx(0.875, abs=0.01)
    expect(page.locator(".point")).to_have_count(4)
    assert page.locator(".pwn").count() == 0


def test_each_number_leads_to_the_attempts_that_it_counts(visit, address):
    page = visit(address)
    for title, name, text, expected in [
        ("Leaderboard", ODD_NAME, "4 no submission", ["c1", "c2", "c3", "c4"]),
        ("By family", "wobbly", "83%", ["c1", "c1", "c2", "c2", "c3", "c3"]),
        ("By needs", "thorough", "100%", None),
        ("Evidence funnel", "wobbly", "5 (83%)", ["c1", "c2", "c2", "c3", "c3"]),
        ("Why attempts failed", "tests.viewer.samples:wobbly", "1", ["c1"]),
        ("Flaky cases", "wobbly", "1 in all", ["c1", "c1"]),
        ("Flaky cases", "wobbly", "75.0%", ["c2", "c2", "c3", "c3", "c4", "c4"]),
    ]:
        line(page, title, name).get_by_role("link", name=text).last.click()
        cases = [key.partition(".")[0] for key in listed(page)]
        assert cases == expected if expected else len(cases) == 8
        page.go_back()


def test_an_attempt_shows_its_calls_beside_what_it_saw_and_missed(visit, address):
    page = visit(address)
    card(page, "Confusion").get_by_label("Run").select_option("wobbly")
    page.get_by_title("availability → latency").click()
    (key,) = listed(page)
    page.get_by_role("link", name=key).click()
    expect(page.locator(".transcript summary")).to_have_text(["get_network_requestsdecisive: req-2"])
    expect(page.locator(".transcript mark")).to_contain_text("POST http://app.test/order -> 500")
    expect(page.locator("ul.decisive .tags")).to_have_text(["SeenCitedin call 1", "MissedNot cited"])
    expect(card(page, "Answer")).to_contain_text("Never shownspan-99")
    page.locator("ul.decisive").get_by_role("link", name="span-2").click()
    expect(page.locator(".row.selected")).to_contain_text("billing")


def test_a_list_keeps_its_place_and_an_attempt_leads_to_its_neighbours(visit, address):
    page = visit(address)
    card(page, "Confusion").get_by_label("Part of the cause").select_option("layer")
    line(page, "Evidence funnel", "wobbly").get_by_role("link", name="wobbly").click()
    page.get_by_label("Result").select_option("correct")
    for _ in range(2):
        page.get_by_role("button", name="Attempt").click()
        expect(page.locator("[aria-sort] button")).to_be_focused()
    expect(page.locator("tbody td:first-child").first).to_have_text("c4.2")
    page.get_by_role("button", name="Cost").focus()
    for key in ("Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("wobbly / c4.1")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".pager")).to_contain_text("3 of 7")
    page.reload()
    expect(page.locator("h1")).to_have_text("wobbly / c3.2")

    page.go_back()
    assert listed(page)[:3] == ["c4.2", "c4.1", "c3.2"]
    expect(page.get_by_label("Result")).to_have_value("correct")
    page.go_back()
    expect(card(page, "Confusion").get_by_label("Part of the cause")).to_have_value("layer")
    expect(card(page, "Evidence funnel")).to_be_in_viewport()


def test_a_broken_case_opens_both_attempts_side_by_side(visit, address):
    page = visit(address)
    page.get_by_role("link", name="Compare runs").click()
    page.get_by_label("Baseline").select_option("thorough")
    expect(card(page, "Broken").locator("tbody tr")).to_have_count(4)
    page.get_by_label("Run", exact=True).select_option("wobbly")
    expect(page.locator(".notice")).to_contain_text("1 broken and 0 fixed of 4 cases. Not shown to be worse")
    card(page, "Broken").get_by_role("link", name="c1").click()
    left, right = (page.locator(".side-by-side > *").nth(place) for place in (0, 1))
    expect(left.locator(".cause")).to_contain_text("billing")
    expect(right.locator(".cause")).to_contain_text("stock")
    expect(right.locator(".title")).to_contain_text("Not fetched")
    assert left.bounding_box()["y"] == right.bounding_box()["y"]


def test_tables_export_with_their_text_left_as_text(visit, address):
    page = visit(address)

    def exported(place, name):
        with page.expect_download() as download:
            place.get_by_role("button", name=name).click()
        return download.value.path().read_text(encoding="utf-8-sig")

    rows = list(csv.DictReader(io.StringIO(exported(card(page, "Leaderboard"), "CSV"))))
    assert [(row["Place"], row["Run"], row["exact mean"]) for row in rows] == [
        ("1", "thorough", "1"),
        ("1", "wobbly", "0.875"),
        ("3", f"'{ODD_NAME}", "0"),
        ("", "oracle", "1"),
    ]
    for title in ("Leaderboard", "By family", "Why attempts failed", "All metrics", "Accuracy against cost"):
        assert "reads the label" in exported(card(page, title), "CSV")
    assert "| 3 | =\\<b class=pwn\\>#?\\|%41 | idle |" in exported(card(page, "Leaderboard"), "Markdown")
    page.goto(f"{address}#/attempts")
    assert len(listed(page)) == 24 == len(exported(page, "CSV").splitlines()) - 1


def test_a_model_s_words_stay_text_and_its_blocks_are_scored(visit, serve, toy_suite, tmp_path):
    suite = Suite.open(shutil.copytree(toy_suite, tmp_path / "toy"))
    gold = Block(file="billing.py", start_line=100, end_line=101)
    suite.save_label(suite.label("c1").model_copy(update={"block_sets": [[gold]]}))
    said = answer(
        MARKUP,
        explanation=MARKUP,
        evidence_ids=[MARKUP],
        blocks=[{"file": "billing.py", "start_line": 1, "end_line": 2}],
    )
    script = in_turn(
        Say(MARKUP, [("search_logs", {"query": MARKUP})]), call("view_screenshot"), call("submit_diagnosis", **said)
    )
    with ScriptedProvider(script) as provider:
        model = ModelSettings(name="compatible:scripted", base_url=provider.url)
        run(suite.folder, "full", tmp_path / "scripted", model=model, cases=["c1"], toolset="full+source")
    address = serve(tmp_path / "scripted")
    page = visit(address)
    expect(line(page, "File against block coverage", "scripted").locator(".number")).to_have_text(["100.0%", "0.0%"])
    expect(line(page, "Leaderboard", "scripted")).to_contain_text("unknown")
    page.goto(f"{address}#/attempts/scripted/c1.1")
    for part in (".said", ".tool", ".cause", "aside .citation"):
        expect(page.locator(part).first).to_contain_text(MARKUP)
    page.wait_for_function("() => document.querySelector('.transcript img').naturalWidth == 32")
    assert page.locator(".pwn").count() == 0


def test_a_report_says_what_it_left_out(visit, runs, tmp_path):
    left_out = write_report(tmp_path / "small.html", Library.open([runs]), max_attempts=4, max_cases=1)
    assert left_out == [
        "the tool calls of 20 of 24 attempts (--max-attempts)",
        "the evidence of 3 of 4 cases (--max-cases)",
    ]
    assert str(runs) not in (tmp_path / "small.html").read_text()
    page = visit((tmp_path / "small.html").as_uri(), offline=True)
    page.get_by_text("What this report leaves out").click()
    expect(page.locator(".left-out li")).to_have_text(left_out)
    for place in ("attempts/thorough/c4.2", "cases/c4"):
        page.goto(f"{(tmp_path / 'small.html').as_uri()}#/{place}")
        expect(page.get_by_role("alert")).to_contain_text("This report leaves this out")
