"""A run must outlive its place and its release."""

import json
import shutil

import pytest

from crosscause import InputError, evaluate, score
from crosscause.agents import baselines, budget
from crosscause.runs import plan
from crosscause.runs.evaluate import replay
from tests.support.investigators import careful
from tests.support.provider import ScriptedProvider


def rewrite(run, **changes):
    (run / "run.json").write_text(json.dumps(json.loads((run / "run.json").read_text()) | changes))


def test_a_project_can_be_moved_with_its_suite_and_runs(toy_suite, tmp_path, monkeypatch):
    shutil.copytree(toy_suite, tmp_path / "project/suite")
    monkeypatch.chdir(tmp_path / "project")
    evaluate("suite", agent="oracle", out="runs/first")
    assert json.loads((tmp_path / "project/runs/first/run.json").read_text())["suite"] == "../../suite"
    monkeypatch.chdir(tmp_path)
    (tmp_path / "project").rename("moved")
    assert score("moved/runs/first").metrics["exact"].mean == 1
    replay(tmp_path / "moved/runs/first", None, tmp_path / "again")
    assert score("again").metrics["exact"].mean == 1

    (tmp_path / "moved/suite").rename("elsewhere")
    with pytest.raises(InputError, match="say where to with --suite"):
        score("moved/runs/first")
    evaluate("elsewhere", agent="oracle", out="moved/runs/first")
    assert score("moved/runs/first").complete


def test_a_run_in_a_newer_format_is_refused_and_left_alone(toy_suite, tmp_path):
    evaluate(toy_suite, agent="idle", out=tmp_path)
    rewrite(tmp_path, format_version=99, new_setting=True)
    before = (tmp_path / "run.json").read_text()
    for use in (score, lambda run: evaluate(toy_suite, agent="idle", out=run), lambda run: replay(run, None, None)):
        with pytest.raises(InputError, match="Upgrade Crosscause"):
            use(tmp_path)
    assert (tmp_path / "run.json").read_text() == before


def test_an_earlier_run_of_ones_own_agent_resumes_only_when_told_to(toy_suite, tmp_path):
    own = {"agent": "tests.viewer.samples:thorough", "limit": 1, "out": tmp_path}
    evaluate(toy_suite, **own)
    rewrite(tmp_path, format_version=1, agent_version=None)
    with pytest.raises(InputError, match="does not record the agent's code"):
        evaluate(toy_suite, **own)
    assert evaluate(toy_suite, **own, allow_changed_agent=True).complete


def test_a_changed_default_names_the_flag_that_resumes(toy_suite, tmp_path, monkeypatch):
    evaluate(toy_suite, agent="idle", out=tmp_path)
    monkeypatch.setattr(plan, "DEFAULT_TURNS", budget.DEFAULT_TURNS + 5)
    with pytest.raises(InputError, match="--max-turns was 15 and is now 20"):
        evaluate(toy_suite, agent="idle", out=tmp_path)
    assert evaluate(toy_suite, agent="idle", out=tmp_path, max_turns=15).complete


def test_a_run_that_two_releases_worked_on_says_so(toy_suite, tmp_path):
    evaluate(toy_suite, agent="oracle", out=tmp_path)
    rewrite(tmp_path, crosscause_version="0.0.1")
    assert evaluate(toy_suite, agent="oracle", out=tmp_path).warnings == []
    (tmp_path / "attempts.jsonl").unlink()
    evaluate(toy_suite, agent="oracle", out=tmp_path)
    assert "Crosscause 0.0.1 and " in score(tmp_path).warnings[0]


async def own_loop(investigation):
    await baselines.tool_loop(investigation)


@pytest.mark.parametrize(
    ("agent", "release", "replays"),
    [("full", {}, True), (own_loop, {"crosscause_version": "0.0.1"}, True), (own_loop, {}, False)],
)
def test_a_replay_survives_our_rewording_but_not_the_users(toy_suite, tmp_path, monkeypatch, agent, release, replays):
    with ScriptedProvider(careful) as provider:
        model = {"model": "compatible:scripted", "base_url": provider.url}
        live = evaluate(toy_suite, agent=agent, cases=["c1"], out=tmp_path / "live", **model)
    rewrite(tmp_path / "live", **release)
    monkeypatch.setattr(baselines, "_LOOP", "Other words.")
    replayed = replay(tmp_path / "live", None, tmp_path / "again").summary()
    assert (replayed.complete, replayed.metrics == live.metrics, replayed.cost.usage.requests) == (replays, replays, 4)
