"""The audit's screen in Chromium."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from crosscause.audit.auditing import AuditOptions, run_audit
from crosscause.review.queue import Queue
from crosscause.viewer.library import Library
from crosscause.viewer.report import write_report
from crosscause.viewer.server import AccessTokens
from tests.viewer.samples import MARKUP, make_audit
from tests.viewer.test_review_page import press, signed_in, viewer_process
from tests.viewer.test_server import ask, origin_of

WEB_AGENT_RUNS = Path(__file__).parents[3] / "shared" / "data" / "trajectories" / "web-agent-runs"


def figure(page, title):
    return page.locator(".headline", has_text=title).locator("strong")


@pytest.mark.skipif(not WEB_AGENT_RUNS.exists(), reason="needs the shared web-agent runs")
def test_the_most_suspicious_real_run_opens_at_its_step_and_takes_a_label(visit, serve, tmp_path):
    audit = run_audit([WEB_AGENT_RUNS], AuditOptions(out=tmp_path / "audit"))
    worst = max(audit.runs, key=lambda run: run.suspicion)

    def open_worst(address):
        page = visit(address)
        page.locator("tbody tr").first.locator(".citation").first.click()
        expect(page.locator(".brief h2")).to_contain_text(worst.task_id)
        expect(page.locator(".stage h2")).to_have_text(f"Step {worst.findings[0].step}")
        expect(page.locator(".stage .notice").first).to_contain_text(" ".join(worst.findings[0].detail.split()))
        return page

    page = signed_in(open_worst(serve(tmp_path / "audit")), "Ada")
    press(page, "f")
    expect(page.get_by_role("status")).to_have_text("Saved")
    page.get_by_text("All verdicts").click()
    expect(figure(page, "Labels given here")).to_have_text("1 wrong of 1")

    write_report(tmp_path / "audit.html", Library.open([tmp_path / "audit"]), max_attempts=3, max_cases=0)
    offline = open_worst((tmp_path / "audit.html").as_uri())
    expect(offline.locator("aside")).to_contain_text("Ada (not blind)")


def test_a_finding_leads_to_its_screenshot_and_the_answer_stands_beside_the_reference(visit, publish, tmp_path):
    page = visit(publish(make_audit(tmp_path, MARKUP)))
    page.get_by_label("Finding").select_option("answer_matches")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator(".citation", has_text="answer_matches").click()
    expect(page.locator(".stops [aria-current]")).to_have_text("2")
    page.wait_for_function("() => document.querySelector('.stage img').naturalWidth == 400")
    answer, wanted = (part.bounding_box() for part in page.locator(".compared .part").all())
    assert answer["y"] == wanted["y"]
    expect(page.locator(".compared")).to_contain_text(f"$5.00 {MARKUP}")
    assert page.locator(".pwn").count() == 0

    page.get_by_text("All verdicts").click()
    expect(page.get_by_label("Finding")).to_have_value("answer_matches")
    for tab, text in [("Failed by", "price"), ("Stages", "Remedy"), ("Tiers", "other-bot"), ("Tasks to", "Suspected")]:
        page.get_by_role("tab", name=tab).click()
        expect(page.get_by_role("tabpanel")).to_contain_text(text)
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    (task,) = csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines(keepends=True))
    assert (task["Task"], task["Problems"], "was refused" in task["Evidence"]) == ("price", "answer_matches", True)


def test_blind_labels_move_the_corrected_score_and_the_maintainers_do_not(visit, serve, tmp_path):
    folder = make_audit(tmp_path)
    page = visit(serve(folder, author="Max"))
    page.locator("tbody tr").first.click()
    expect(page.get_by_role("status")).to_have_text("Not labelled yet")
    press(page, "f", "/", *"same price", "Enter")
    expect(page.locator(".pager")).to_contain_text("Run 2 of 3")
    page.get_by_text("All verdicts").click()
    expect(figure(page, "Labels given here")).to_have_text("1 wrong of 1")
    expect(figure(page, "Corrected success")).not_to_contain_text("%")

    queue = Queue.open(folder / "queue")
    for item in queue:
        passed = item.sections["Verdict"] == "PASS"
        queue.label(item.id, "Ada", {"verdict": "genuine_success" if passed else "false_negative"})
    expect(figure(page, "Corrected success")).to_have_text("100.0%")
    assert run_audit([folder], AuditOptions()).summary.agreement.pairs == []
    assert "| false_negative | Max (not blind) | same price |" in (folder / "report.md").read_text().replace("\\", "")


def test_an_audit_opens_without_its_runs(visit, serve, tmp_path):
    folder = make_audit(tmp_path)
    shutil.rmtree(folder / "queue")
    (tmp_path / "quiz.jsonl").unlink()
    page = visit(serve(folder))
    page.locator("tbody tr").first.click()
    expect(page.get_by_role("alert")).to_contain_text("has been moved or removed")
    expect(page.locator(".compared")).to_contain_text("$5.00")


def test_the_reviewers_address_opens_the_queue_and_nothing_else(visit, serve, tmp_path):
    folder, access = make_audit(tmp_path), AccessTokens()
    owner = serve(folder, access=access)
    run_id = json.loads(ask(owner, "/api/audits/audit/runs").body)["rows"][0]["id"]
    reviewer = f"{origin_of(owner)}/{access.reviewer}/"
    assert access.reviewer in visit(owner).get_by_text("Address for reviewers").get_attribute("href")
    expect(signed_in(visit(reviewer), "Ada").locator(".brief h2")).to_contain_text("quiz, task")
    for path in ("", "/runs", "/mend", f"/runs/{run_id}", f"/images/{run_id}.0"):
        assert [ask(address, f"/api/audits/audit{path}").status for address in (owner, reviewer)] == [200, 404]
    assert access.owner.encode() not in ask(reviewer, "/").body


def test_a_viewer_for_a_named_reviewer_has_no_audit(tmp_path):
    with viewer_process(make_audit(tmp_path), "--port", 0, "--author", "Ada") as address:
        assert re.fullmatch(r"http://127.0.0.1:\d+/[\w-]{40,}/", address)
        index = json.loads(ask(address, "/api/index").body)
    assert (index["audits"], index["queues"]) == ([], ["audit"])
