"""What `diagnose --html` opens on, in Chromium: a run's causes, and each verdict."""

import re

from playwright.sync_api import expect

from crosscause.analysis.result import Analysis, ChainLink, PageSeen, RankedCause
from crosscause.viewer.incident.view import IncidentView
from crosscause.viewer.report import write_incidents
from tests.support.node_run import recorded_run
from tests.viewer.samples import MARKUP, make_incident


def test_a_run_opens_on_its_causes_and_each_leads_to_its_tests(visit, crosscause, tmp_path_factory, tmp_path):
    out = tmp_path / "why.html"
    said = crosscause("diagnose", recorded_run(tmp_path_factory) / "shards", "--html", out, "--json").json
    page = visit(out.as_uri())
    expect(page.locator("h1")).to_have_text(said["headline"])
    groups = page.locator(".group")
    expect(groups.locator(".sentence")).to_have_text([group["summary"].replace("`", "") for group in said["groups"]])
    expect(groups.first).to_contain_text("In the app")
    expect(groups.first.locator(".tests li")).to_contain_text(["borrows a book", "reserves a book"])
    expect(groups.first.locator(".tests li").first).to_contain_text(re.compile(r"lending.spec.js:\d+, failed at line"))
    expect(groups.filter(has_text="Flaky")).to_contain_text("What differed on the retryGET /api/news: 503")

    groups.first.get_by_text("Why").click()
    groups.first.get_by_role("link", name=re.compile("^log-")).first.click()
    expect(page.locator(".inspector")).to_contain_text("no such column")
    expect(page.locator(".context")).to_contain_text("Same cause as 1 other test")

    for title, verdict in {"finds the opening hours": "Fault in the test", "opens the desk": "in the set-up"}.items():
        [test] = (test for test in said["tests"] if title in test["title"])
        page.get_by_role("link", name="All causes").click()
        page.get_by_role("link", name=title).click()
        expect(page.locator("h1")).to_contain_text(title)
        expect(page.locator(".diagnosis .badge").first).to_contain_text(verdict)
        expect(page.locator(".diagnosis .sentence")).to_have_text(test["summary"].replace("`", ""))
        expect(page.locator(".next-step")).to_contain_text(test["next_step"].replace("`", ""))
        expect(page.locator(".context")).to_contain_text(f"{test['file']}:{test['test']['line'] or test['line']}")


def test_without_a_verdict_the_page_and_the_leads_are_in_view(visit, tmp_path):
    lead = RankedCause(
        component="billing",
        layer="backend",
        type="data",
        where="POST /order",
        confidence=0.3,
        explanation=f"It refused {MARKUP}",
        evidence_ids=["log-1"],
        chain=[],
        doubts=["it was early"],
    )
    analysis = Analysis(
        verdict="insufficient_evidence",
        summary="No cause is clear.",
        next_step="Give the server's log.",
        page=PageSeen(url="javascript:alert(1)", title="Checkout", notices=[MARKUP]),
        chain=[ChainLink(text="The receipt never came.", evidence_ids=["step-2"])],
        alternatives=[lead],
    )
    write_incidents(tmp_path / "why.html", [IncidentView(make_incident(tmp_path / "order"), analysis=analysis)])
    page = visit((tmp_path / "why.html").as_uri())
    expect(page.locator(".diagnosis .badge")).to_have_text("Not enough evidence")
    expect(page.locator(".context")).to_contain_text("“Checkout” javascript:alert(1)")
    expect(page.locator(".diagnosis q")).to_have_text(MARKUP)
    expect(page.locator(".leads li")).to_contain_text(
        f"30%billing · backend · data: It refused {MARKUP} But it was early"
    )
    assert page.locator(".pwn, a[href^=javascript]").count() == 0
    page.locator(".leads").get_by_role("link", name="log-1").click()
    expect(page.locator(".inspector")).to_contain_text("refused the card")
