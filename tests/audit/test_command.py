import csv
import json
import shutil
from pathlib import Path

import pytest

from crosscause.audit.auditing import AuditOptions, run_audit
from crosscause.audit.folder import AuditFolder
from crosscause.errors import InputError
from crosscause.files.outputs import hold_folder
from crosscause.review.labels import ReviewLabel
from crosscause.review.queue import Queue
from tests.support.trajectories import write, write_lines
from tests.test_docs import blocks

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture
def runs(tmp_path):
    records = [
        {"task_id": "price", "agent": "bot", "answer": "$5.00", "reference": "5", "passed": False, "cost_usd": 1},
        {"task_id": "stuck", "agent": "bot", "steps": ["click('1')"] * 4, "passed": False, "cost_usd": 2},
        {"task_id": "fine", "agent": "bot", "answer": "Paris", "reference": "Paris", "passed": True, "cost_usd": 3},
        {"task_id": "open", "agent": "bot", "answer": "?"},
    ]
    return write_lines(tmp_path / "quiz.jsonl", records)


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill(sheet, path, answers):
    rows = [row | answers[row["title"].split()[-1]] for row in rows_of(sheet)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_a_corrupt_run_is_reported_and_counted(crosscause, runs):
    write(runs, runs.read_text() + '{"task_id": "torn", "pas')
    done = crosscause("audit", runs, "--json")
    assert done.returncode == 0 and "quiz.jsonl, line 5: not valid JSON" in done.stderr
    summary = done.json["summary"]
    assert [summary[key] for key in ("runs", "passed", "failed", "unscored", "skipped")] == [4, 1, 2, 1, 1]
    assert summary["success_of_all"]["total"] == 5
    assert [(run["benchmark"], run["passed"], [f["kind"] for f in run["findings"]]) for run in done.json["runs"]] == [
        ("quiz", False, ["answer_matches"]),
        ("quiz", False, ["loop"]),
        ("quiz", True, []),
        ("quiz", None, []),
    ]


def test_people_label_through_a_sheet(crosscause, runs, tmp_path):
    out = tmp_path / "audit"
    assert "3 still waiting" in crosscause("audit", runs, "--out", out, "--sample", 3).stdout
    assert "answer_matches" not in (out / "queue.csv").read_text()
    answers = {
        "price": {"verdict": "false negative"},
        "stuck": {"verdict": "g", "category": "feedback_blind"},
        "fine": {"verdict": "genuine_success"},
    }
    sheet = fill(out / "queue.csv", tmp_path / "ada.csv", answers)
    runs.unlink()
    summary = crosscause("audit", out, "--labels", sheet, "--author", "Ada", "--json").json["summary"]
    assert (summary["success"]["share"], summary["corrected"]["share"]) == pytest.approx((1 / 3, 2 / 3))
    assert (summary["dollars_per_success"], summary["review"]["awaiting_people"]) == (pytest.approx(3), 0)
    report = (out / "report.md").read_text()
    assert [line for line in report.splitlines() if line.startswith("## ")] == [
        "## Task construction",
        "## Environment and observation",
        "## Scoring",
        "## Reporting",
        "## The agents' own mistakes",
    ]
    assert "1/2 50.0% (9.5 to 90.5)" in report and report.count("**Remedy.**") == 5


def test_a_larger_sample_does_not_overwrite_a_sheet_that_someone_is_filling_in(runs, tmp_path):
    out = tmp_path / "audit"
    run_audit([runs], AuditOptions(out=out, sample=2))
    sheet = fill(
        out / "queue.csv", out / "queue.csv", {name: {"verdict": "unclear"} for name in ("price", "stuck", "fine")}
    )
    before = sheet.read_bytes()
    run_audit([out], AuditOptions(sample=3))
    assert sheet.read_bytes() == before and len(rows_of(out / "queue-3.csv")) == 3


def test_labels_from_elsewhere_calibrate_the_detectors_but_correct_no_rate(runs, tmp_path):
    table = "annotator_name,task_id,model_name,trajectory_success\n A,price,bot,Successful\nA,other,bot,Unsure\n"
    audit = run_audit([runs], AuditOptions(labels=[write(tmp_path / "experts.csv", table)]))
    assert (audit.runs[0].label, audit.runs[0].passed, audit.summary.corrected) == ("false_negative", False, None)
    assert audit.summary.agreement.calibration[0].recall == 1
    assert "fits 1 row." in audit.warnings[0]


def test_a_runs_text_stays_text_and_its_secrets_are_not_stored(crosscause, tmp_path):
    answer = f'=HYPERLINK("x") <img src=x> ![a](b) https://x.test \x1b[2J 5 {TOKEN}'
    record = {"task_id": "+1|\x1b[2J", "agent": "[bold]@bot", "answer": answer, "reference": "5", "passed": False}
    out, torn = tmp_path / "audit", {"task_id": "t", "passed": False, "ending": TOKEN.lower()}
    done = crosscause("audit", write_lines(tmp_path / "r.jsonl", [record, torn]), "--out", out, "--sample", 1)
    assert "\x1b" not in done.stdout and "[bold]@bot" in done.stdout
    assert "1 run: 0 passed" in done.stdout and "1 of 1 FAIL and 0 of 0 PASSes" in done.stdout
    (row,) = rows_of(out / "runs.csv")
    assert row["answer"].startswith("'=HYPERLINK") and row["task_id"].startswith("'+1")
    report = (out / "report.md").read_text()
    assert "\\<img" in report and not any(live in report for live in ("[a](b)", "https://", "@bot"))
    assert not [
        path for path in out.rglob("*") if path.is_file() and TOKEN.lower().encode() in path.read_bytes().lower()
    ]


def test_an_audit_inside_the_audited_folder_is_not_audited(runs, tmp_path):
    for _ in range(2):
        assert run_audit([tmp_path], AuditOptions(out=tmp_path / "audit", sample=3)).summary.runs == 4


def test_identical_runs_are_counted_and_queued_apart(tmp_path):
    runs = write_lines(tmp_path / "r.jsonl", [{"task_id": 1, "passed": False}] * 2)
    assert run_audit([runs], AuditOptions(out=tmp_path / "audit", sample=2)).summary.review.queued == 2


def test_runs_that_changed_are_not_queued_under_the_old_audit(runs, tmp_path):
    run_audit([runs], AuditOptions(out=tmp_path / "audit"))
    write(runs, runs.read_text().replace("$5.00", "6"))
    with pytest.raises(InputError, match="has changed since"):
        run_audit([tmp_path / "audit"], AuditOptions(sample=3))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing"], "no such file"),
        (["notes"], "holds no agent runs"),
        (["quiz.jsonl", "--out", "notes"], "is not an audit"),
        (["quiz.jsonl", "--sample", "5"], "Add --out"),
        (["quiz.jsonl", "--labels", "notes/a.txt"], "neither a queue's sheet"),
        (["quiz.jsonl", "--out", "a", "--judge", "compatible:x", "--judge", "compatible:x"], "named twice"),
        (["quiz.jsonl", "--max-dollars", "1"], "are for judges"),
        (["newer"], "Upgrade"),
        (["newer", "--scorer", "x"], "Give the runs"),
    ],
)
def test_bad_input_gets_one_message(crosscause, runs, tmp_path, arguments, message):
    write(tmp_path / "notes/a.txt", "hello")
    write(tmp_path / "newer/audit.json", json.dumps({"format_version": 2}))
    assert message in crosscause("audit", *arguments, cwd=tmp_path).refusal


def test_a_real_desktop_run_repeats_a_click_on_an_unchanged_screen(shared_data):
    (run,) = run_audit([shared_data / "trajectories/osworld-runs/run-20250130"], AuditOptions()).runs
    assert 9 in next(found.steps for found in run.findings if found.kind == "no_op")
    assert run.suggested_category == "feedback_blind"


@pytest.mark.parametrize("name", ["labels.jsonl", "judgements.jsonl", "queue/queue.json"])
def test_a_file_that_is_only_named_like_ours_does_not_make_a_folder_an_audit(runs, tmp_path, name):
    report = write(tmp_path / "mine" / "report.md", "My own report")
    write(tmp_path / "mine" / name, '{"id": 1, "label": "cat"}\n')
    with pytest.raises(InputError, match="not an audit"):
        run_audit([runs], AuditOptions(out=report.parent))
    assert report.read_text() == "My own report"


def test_a_second_audit_of_one_folder_is_refused(crosscause, runs, tmp_path):
    with hold_folder(tmp_path / "audit"):
        assert "another process is using it" in crosscause("audit", runs, "--out", tmp_path / "audit").refusal
    assert run_audit([runs], AuditOptions(out=tmp_path / "audit")).summary.runs == 4


def test_copies_of_the_queue_bring_their_labels_and_notes_to_the_reports(runs, tmp_path):
    out = tmp_path / "audit"
    price = next(run for run in run_audit([runs], AuditOptions(out=out, sample=3)).runs if run.task_id == "price")
    copies = [shutil.copytree(out / "queue", tmp_path / name) for name in ("Ada", "Grace")]
    for copy in copies:
        Queue.open(copy).label(price.id, copy.name, {"verdict": "false_negative", "note": f"{copy.name} saw 5"})
    for _ in range(2):
        assert run_audit([out], AuditOptions(labels=copies)).summary.labels == {"false_negative": 1}
    assert len(Queue.open(out / "queue").ledger.read().records) == 2
    (task,) = rows_of(out / "tasks-to-mend.csv")
    assert (task["task_id"], task["status"]) == ("price", "confirmed")
    for text in (task["evidence"], (out / "report.md").read_text(), rows_of(out / "runs.csv")[0]["notes"]):
        assert "Ada saw 5" in text
        assert "Grace saw 5" in text


def test_whoever_labelled_a_run_with_its_findings_in_view_is_not_blind_to_it_later(runs, tmp_path):
    folder = AuditFolder(tmp_path / "audit")
    price = next(
        run for run in run_audit([runs], AuditOptions(out=folder.path, sample=3)).runs if run.task_id == "price"
    )
    folder.labels.append([ReviewLabel(item_id=price.id, author="Max", answers={"verdict": "unclear"}, blind=False)])
    folder.queue.label(price.id, "max", {"verdict": "broken_task"})
    summary = run_audit([folder.path], AuditOptions()).summary
    assert (summary.labels, summary.corrected, summary.maintainer_labels) == ({}, None, {"broken_task": 1})


def test_the_manual_shows_what_its_example_prints(crosscause, tmp_path):
    manual = Path(__file__).parents[2] / "docs" / "audit.md"
    write(tmp_path / "quiz.jsonl", blocks(manual, "json")[0])
    command, _, shown = blocks(manual, "console")[0].partition("\n")
    printed = " ".join(crosscause(*command.split()[2:], cwd=tmp_path).stdout.replace("─", "").split())
    assert all(" ".join(part.replace("─", "").split()) in printed for part in shown.split("...\n"))
