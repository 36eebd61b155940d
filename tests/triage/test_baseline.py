import gzip
import shutil

import pytest

from crosscause.errors import InputError
from crosscause.triage import baseline as stored
from crosscause.triage.baseline import Baseline
from crosscause.triage.sentences import history
from tests.support.node_run import SESSION

FLAKY = "lending-news-shows-what-is-new-desktop"


@pytest.fixture
def results(library, tmp_path):
    """A copy of some tests' folders, with the first shard's log."""

    def copy(name, *folders):
        shutil.copytree(library / "shards/1/logs", tmp_path / name / "logs")
        for folder in folders:
            shutil.copytree(library / "shards/1/test-results" / folder, tmp_path / name / folder)
        return tmp_path / name

    return copy


def test_a_passing_run_is_kept_masked_and_becomes_the_healthy_run(results, diagnosed, tmp_path):
    green = results("green", f"{FLAKY}-retry1", "lending-has-a-title-desktop")
    assert diagnosed(green, baseline=tmp_path / "kept").counts["passed"] == 2
    files = [path for path in (tmp_path / "kept").rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 40_000
    for run in Baseline(tmp_path / "kept").passing_runs:
        logged = " ".join(log.message for log in run.evidence.logs)
        assert "GET / 200" in logged
        assert SESSION not in logged + gzip.decompress(run.evidence.files["requests.json.gz"].read_bytes()).decode()
        assert "ERROR" not in logged

    red = results("red", FLAKY)
    assert not diagnosed(red).analysis.compared_with_healthy
    [test] = diagnosed(red, baseline=tmp_path / "kept").tests
    assert test.analysis.compared_with_healthy
    assert [other.journey.name for other in test.subject.others] == ["lending.spec.js:18 \u203a has a title"]


def test_a_cause_is_new_once_and_the_same_run_never_counts_twice(results, diagnosed, tmp_path):
    red, kept = results("red", "lending-borrows-a-book-desktop"), tmp_path / "kept"
    run = diagnosed(red, baseline=kept)
    assert history(run.groups[0]) == history(diagnosed(red, baseline=kept).groups[0]) == ""
    Baseline(kept).save(86_400, ["another cause"], [])
    assert history(diagnosed(red, baseline=kept).groups[0]) == "new"
    Baseline(kept).save(2 * 86_400, [run.tests[0].cause], [])
    again = diagnosed(red, baseline=kept)
    assert history(again.groups[0]) == "seen in 1 earlier run since 1970-01-03"
    assert (again.has(["any"]), again.has(["new"])) == (True, False)


def test_a_damaged_entry_is_replaced_and_the_folder_stays_within_its_limit(results, diagnosed, tmp_path, monkeypatch):
    green, kept = results("green", f"{FLAKY}-retry1", "lending-has-a-title-desktop"), tmp_path / "kept"
    diagnosed(green, baseline=kept)
    next(kept.rglob("journey.json")).write_text("{")
    assert len(Baseline(kept).passing_runs) == 1
    monkeypatch.setattr(stored, "MAX_BYTES", sum(path.stat().st_size for path in kept.glob("passing/*/*")) * 3 // 4)
    diagnosed(green, baseline=kept)
    assert len(Baseline(kept).passing_runs) == len(list(kept.glob("passing/*"))) == 1


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "baseline.json").write_text('{"screenshots": []}')
    with pytest.raises(InputError, match="not a baseline"):
        Baseline(tmp_path)
