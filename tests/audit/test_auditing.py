import os
import shutil
from pathlib import Path

import pytest

from crosscause.audit.auditing import AuditOptions, run_audit
from crosscause.errors import InputError
from tests.support.trajectories import write, write_lines

LATIN_1 = os.fsdecode(b"caf\xe9")
FAILURE = {"task_id": "t", "answer": "5", "passed": False}


def test_names_that_are_not_utf_8_are_audited_and_queued(tmp_path):
    write_lines(tmp_path / "runs" / f"{LATIN_1}.jsonl", [FAILURE])
    write_lines(tmp_path / "runs" / LATIN_1 / "traj.jsonl", [{"action": "DONE"}])
    write(tmp_path / "runs" / LATIN_1 / "result.txt", "0")
    audit = run_audit([tmp_path / "runs"], AuditOptions(out=tmp_path / "audit", sample=2))
    assert ({run.task_id for run in audit.runs}, audit.summary.review.queued) == ({"t", "caf?"}, 2)


def test_a_given_path_that_cannot_be_kept_is_refused(tmp_path):
    runs = write_lines(tmp_path / LATIN_1 / "runs.jsonl", [FAILURE])
    assert "caf?" in run_audit([runs], AuditOptions()).model_dump_json()
    with pytest.raises(InputError, match="not UTF-8"):
        run_audit([runs], AuditOptions(out=tmp_path / "audit"))


@pytest.mark.parametrize(
    ("log", "change"),
    [
        ("labels.jsonl", {"time": "2020-01-01T00:00:00"}),
        ("labels.jsonl", {"answers": {}}),
        ("labels.jsonl", {"answers": {"verdict": "x"}}),
        ("labels.jsonl", {"answers": {"verdict": "genuine_failure", "category": "x"}}),
        ("judgements.jsonl", {"answers": {"note": "x"}}),
    ],
)
def test_a_line_that_was_edited_wrongly_is_left_out_and_named(tmp_path, log, change):
    out = tmp_path / "audit"
    (run,) = run_audit([write_lines(tmp_path / "runs.jsonl", [FAILURE])], AuditOptions(out=out)).runs
    about = {
        "labels.jsonl": {"item_id": run.id, "author": "me"},
        "judgements.jsonl": {"run_id": run.id, "judge": "j", "screenshots": True},
    }
    sound = {"format_version": 1, "answers": {"verdict": "unclear"}, **about[log]}
    write_lines(out / log, [sound, sound | change])
    assert run_audit([out], AuditOptions()).warnings == [f"{out / log}: damaged lines were left out (2)."]


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An audit with one of three runs in its queue. The file of runs is a link, as in a download cache."""
    folder = tmp_path / "project"
    write_lines(folder / "blobs/3f2a", [FAILURE | {"task_id": name} for name in "abc"])
    (folder / "runs.jsonl").symlink_to("blobs/3f2a")
    monkeypatch.chdir(folder)
    run_audit([Path("runs.jsonl")], AuditOptions(out=Path("audit"), sample=1))
    monkeypatch.chdir(tmp_path)
    return folder


def test_an_audit_moves_with_its_project(project, tmp_path):
    assert str(tmp_path) not in (project / "audit/audit.json").read_text()
    moved = project.rename(tmp_path / "moved")
    assert run_audit([moved / "audit"], AuditOptions(sample=3)).summary.review.queued == 3


def test_an_audit_without_its_runs_refuses_only_what_needs_them(project, tmp_path):
    alone = (project / "audit").rename(tmp_path / "alone")
    with pytest.raises(InputError, match=r"moved or removed.*--out"):
        run_audit([alone], AuditOptions(sample=3))
    labels = write(tmp_path / "ada.csv", "task_id,success\na,yes\n")
    audit = run_audit([alone], AuditOptions(labels=[labels]))
    assert (audit.design.size, audit.summary.labels, audit.warnings) == (1, {"false_negative": 1}, [])
    found_again = run_audit([project / "runs.jsonl"], AuditOptions(out=alone, sample=3)).summary
    assert (found_again.labels, found_again.review.queued) == ({"false_negative": 1}, 3)


def test_a_queue_that_was_left_unfilled_does_not_keep_the_report_back(project):
    shutil.rmtree(project / "audit/queue")
    (project / "runs.jsonl").unlink()
    assert "The queue lacks some of its runs" in run_audit([project / "audit"], AuditOptions()).warnings[0]


def test_another_programs_audit_file_hides_no_runs(tmp_path):
    write_lines(tmp_path / "runs.jsonl", [FAILURE])
    write(tmp_path / "audit.json", {"vulnerabilities": {}})
    assert run_audit([tmp_path], AuditOptions()).summary.runs == 1


def test_outside_labels_may_have_ids_as_a_data_frame_writes_them_but_must_label_something(tmp_path):
    runs = write_lines(tmp_path / "runs.jsonl", [FAILURE | {"task_id": 17}])
    labels = write(tmp_path / "ada.csv", "task_id,success\n17.0,1.0\n")
    assert run_audit([runs], AuditOptions(labels=[labels])).runs[0].label == "false_negative"
    with pytest.raises(InputError, match="no row has"):
        run_audit([runs], AuditOptions(labels=[write(labels, "task_id,success\n17,\n")]))
