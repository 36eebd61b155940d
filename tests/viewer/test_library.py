"""What the viewer makes of the paths that it is given."""

import json
import re
import shutil

import pytest

from crosscause.cases.suite import Suite
from crosscause.errors import InputError
from crosscause.runs.evaluate import evaluate
from crosscause.runs.plan import Evaluation
from crosscause.viewer.library import Library
from crosscause.viewer.listing import Query
from crosscause.viewer.report import write_report
from tests.viewer.samples import make_incident, make_queue


def test_cases_with_one_name_stay_apart_and_one_case_given_twice_is_one(toy_suite, tmp_path):
    for name in ("a", "b"):
        make_incident(tmp_path / name / "monday", name)
    library = Library.open([tmp_path, tmp_path / "a" / "monday" / "case.json", toy_suite, toy_suite / "cases" / "c1"])
    rows = library.case_list(Query())["rows"]
    assert [(row["key"], row["app"]) for row in rows][:3] == [("monday", "a"), ("monday~2", "b"), ("c1", "toy")]
    assert library.contents() == "6 cases"


def test_a_moved_suite_hides_no_other_run_and_is_found_again(toy_suite, tmp_path):
    runs, other = tmp_path / "runs", Suite.open_or_new(tmp_path / "other")
    other.add(make_incident(tmp_path / "order"))
    evaluate(Evaluation(suite=other.folder, agent="idle", out=runs / "lost"))
    evaluate(Evaluation(suite=toy_suite, agent="idle", out=runs / "whole"))
    moved = shutil.move(other.folder, tmp_path / "moved")

    library = Library.open([runs])
    assert list(library.board.runs) == ["whole"]
    assert ["lost" in reason and "--suite" in reason for reason in library.skipped] == [True]
    assert write_report(tmp_path / "report.html", library, 9, 9) == ["1 file that could not be read"]
    with pytest.raises(InputError, match="say where to with --suite"):
        Library.open([runs, runs / "lost"])
    with pytest.raises(InputError, match="case order is missing from toy"):
        Library.open([runs / "lost"], str(toy_suite))
    boards = Library.open([runs], str(moved)).board.leaderboards()["suites"]
    assert [(board["cases"], board["runs"][0]["key"]) for board in boards] == [(1, "lost"), (4, "whole")]


def test_another_program_s_file_and_a_damaged_label_are_named(tmp_path):
    (tmp_path / "foreign").mkdir()
    (tmp_path / "foreign" / "run.json").write_text(json.dumps({"epochs": 3}))
    make_queue(tmp_path / "queue").ledger.path.write_text('{"format_version": 1, "item_')
    library = Library.open([tmp_path])
    assert library.contents() == "1 review queue"
    assert "labels.jsonl: 1 damaged line, from line 1" in library.skipped[0]
    assert "run.json" in library.skipped[1]
    with pytest.raises(InputError, match="cannot hold a review queue"):
        write_report(tmp_path / "report.html", library, 9, 9)


def test_a_report_of_an_unfinished_run_does_not_name_its_folder(toy_suite, tmp_path):
    evaluate(Evaluation(suite=toy_suite, agent="idle", out=tmp_path / "run"))
    (tmp_path / "run" / "attempts.jsonl").unlink()
    write_report(tmp_path / "report.html", Library.open([tmp_path / "run"]), 9, 9)
    assert "the same `--out` resumes it" in (tmp_path / "report.html").read_text()
    assert str(tmp_path) not in (tmp_path / "report.html").read_text()


def test_a_report_keeps_the_evidence_of_missed_cases_first(toy_suite, tmp_path):
    evaluate(Evaluation(suite=toy_suite, agent="oracle", out=tmp_path / "all-right"))
    evaluate(Evaluation(suite=toy_suite, agent="idle", cases=["c3"], out=tmp_path / "one-miss"))
    write_report(tmp_path / "report.html", Library.open([tmp_path]), max_attempts=0, max_cases=1)
    assert re.findall(r'data-path="cases/(\w+)"', (tmp_path / "report.html").read_text()) == ["c3"]
