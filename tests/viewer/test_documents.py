"""What the page is sent, without a browser."""

import json

import pytest

from crosscause.cases.attempt import Attempt
from crosscause.cases.diagnosis import Block, Diagnosis
from crosscause.cases.label import Fault, Label, Provenance
from crosscause.cases.suite import Suite
from crosscause.cases.taxonomy import Cause
from crosscause.runs.results import ScoredAttempt
from crosscause.scoring.journey import score_attempt
from crosscause.viewer.documents import encode
from crosscause.viewer.incident.bulk import trace_page
from crosscause.viewer.incident.excerpts import excerpts
from crosscause.viewer.incident.view import IncidentView
from crosscause.viewer.listing import Query
from crosscause.viewer.report import write_incidents
from crosscause.viewer.runs.rows import confusion_cells
from tests.viewer.samples import make_incident


def test_a_large_case_is_sent_in_pages_and_a_report_counts_the_rest(tmp_path):
    view = IncidentView(make_incident(tmp_path / "large", other_traces=2500))
    assert len(encode(view.overview())) < 10_000
    page = trace_page(view.evidence, view.clock, Query(offset=2400, limit=100))
    assert (len(page["rows"]), page["total"], page["rows"][0]["trace_id"]) == (100, 2501, f"{2409:032x}")
    assert [note.partition(" leaves out ")[2] for note in write_incidents(tmp_path / "large.html", [view])] == [
        "501 of 2,501 log lines.",
        "501 of 2,501 traces in the list.",
        "the spans of 1,899 of 1,999 other users' traces.",
    ]


@pytest.mark.parametrize(("ahead_ms", "moved_ms"), [(0, 0), (3, 0), (3_600_000, 3_600_000)])
def test_backend_times_move_only_when_they_do_not_fit(tmp_path, ahead_ms, moved_ms):
    view = IncidentView(make_incident(tmp_path / "case", backend_ahead_ns=ahead_ms * 10**6))
    assert view.overview()["skew_ms"] == moved_ms
    assert view.tree("req-1", Query())["rows"][0]["at"] == 15 + ahead_ms - moved_ms


def test_a_block_cannot_name_a_file_outside_the_source(toy_suite, tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "pay.py").write_text("".join(f"line {n}\n" for n in range(1, 30)))
    (tmp_path / "secret.txt").write_text("secret\n" * 30)
    (tmp_path / "app" / "link.py").symlink_to(tmp_path / "secret.txt")
    names = ["./pay.py", "../secret.txt", str(tmp_path / "secret.txt"), "link.py", "a\0b"]
    blocks = [Block(file=name, start_line=10, end_line=11) for name in names]
    shown = excerpts(blocks, Suite.open(toy_suite).case("c1"), tmp_path / "app")
    assert [block["lines"] for block in shown] == [[f"line {n}" for n in range(6, 16)], [], [], [], []]


def cause(text):
    return dict(zip(("component", "layer", "type"), text.split("/"), strict=True))


PAYMENT = Fault(**cause("billing/backend/data"), alternatives=[Cause(**cause("web/frontend/data"))])


@pytest.mark.parametrize(
    ("causes", "answered", "cells"),
    [
        ([PAYMENT], ["billing-service/backend/data"], ["billing → billing"]),
        ([PAYMENT], ["web/frontend/data"], ["web → web"]),
        ([PAYMENT], ["stock/backend/data", "post/backend/data"], ["billing → stock"]),
        ([PAYMENT], ["billing/backend/data", "stock/backend/data"], ["billing → billing", "(extra) → stock"]),
        (
            [PAYMENT, Fault(**cause("stock/backend/auth"))],
            ["stock/backend/auth"],
            ["stock → stock", "billing → (missed)"],
        ),
        ([PAYMENT], "healthy", ["billing → healthy"]),
        ([PAYMENT], "insufficient_evidence", ["billing → (no answer)"]),
        ([PAYMENT], "stale_test", ["billing → (stale test)"]),
        ([PAYMENT], "setup_fault", ["billing → (setup fault)"]),
        ([], "test_fault", ["healthy → (test fault)"]),
        ([], "healthy", ["healthy → healthy"]),
        ([], ["stock/backend/data"], ["healthy → stock"]),
    ],
)
def test_confusion_keeps_accepted_answers_on_the_diagonal(toy_suite, causes, answered, cells):
    case, masked = Suite.open(toy_suite).case("c1"), [Fault(**cause("post/backend/data"))]
    label = Label(case_id="c1", causes=causes, masked=masked, provenance=Provenance(method="stated"))
    said = (
        {"verdict": answered}
        if isinstance(answered, str)
        else {"verdict": "cause_found", "causes": map(cause, answered)}
    )
    attempt = Attempt(case_id="c1", outcome="submitted", diagnosis=Diagnosis(**said))
    found = confusion_cells(
        ScoredAttempt(attempt, case, label, score_attempt(attempt, label, case.components, False), None)
    )
    assert [cell.removeprefix("component:") for cell in found if cell.startswith("component")] == cells


@pytest.mark.parametrize(
    ("answered", "cell"), [("stale_test", "(stale test) → (stale test)"), ("healthy", "(test fault) → healthy")]
)
def test_a_label_that_blames_the_test_is_not_shown_as_healthy(toy_suite, answered, cell):
    case = Suite.open(toy_suite).case("c1")
    label = Label(case_id="c1", verdict="test_fault", provenance=Provenance(method="stated"))
    attempt = Attempt(case_id="c1", outcome="submitted", diagnosis=Diagnosis(verdict=answered))
    scored = ScoredAttempt(attempt, case, label, score_attempt(attempt, label, case.components, False), None)
    assert scored.truth == "test_fault"
    assert f"type:{cell}" in confusion_cells(scored)


def test_the_commands_write_one_file_or_say_why_not(crosscause, toy_suite, tmp_path):
    out = tmp_path / "out" / "report.html"
    written = crosscause("report", toy_suite, "--max-cases", 1, "--out", out, "--json").json
    assert written == {
        "file": str(out),
        "bytes": out.stat().st_size,
        "left_out": ["the evidence of 3 of 4 cases (--max-cases)"],
    }
    assert json.dumps(written["left_out"]) in out.read_text()
    assert "holds no case, suite, run, audit or review queue" in crosscause("view", out.parent).refusal
    assert "no such" in crosscause("report", tmp_path / "gone", "--out", out).refusal
