import os
import random
import shutil
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest

from crosscause.cases.suite import Suite
from crosscause.runs.store import Run
from tests.support.incidents import make_case, make_label, make_suite
from tests.support.investigators import careful
from tests.support.provider import HANG_UP, Fail, ScriptedProvider


def start(*arguments, **options):
    command = [sys.executable, "-m", "crosscause", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def test_eval_score_and_compare_agree(crosscause, toy_suite, tmp_path):
    oracle = crosscause("eval", toy_suite, "--agent", "oracle", "--repeats", 2, "--out", tmp_path / "a", "--json").json
    assert (oracle["cases"], oracle["attempts"], oracle["outcomes"]["submitted"]) == (4, 8, 8)
    assert oracle["metrics"]["exact"] == {"mean": 1, "low": 1, "high": 1, "count": 4}
    assert oracle["breakdowns"]["family"]["flag"]["exact"]["count"] == 3
    assert crosscause("score", tmp_path / "a", "--json").json == oracle

    gate = ("--fail-under", "exact=0.5")
    idle = crosscause("eval", toy_suite, "--agent", "idle", "--split", "dev", "--out", tmp_path / "b", *gate)
    assert (idle.returncode, idle.stderr.strip()) == (1, "exact is 0, and must be at least 0.5.")
    assert "2 no submission" in idle.stdout
    (difference,) = crosscause("compare", tmp_path / "a", tmp_path / "b", "--json").json["differences"]
    assert difference["metrics"]["exact"] == {"mean": -1, "low": -1, "high": -1, "count": 2}
    assert "-100.0%" in crosscause("compare", tmp_path / "a", tmp_path / "b").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--agent", "orcale"], "Did you mean 'oracle'?"),
        (["--agent", "no.such:agent"], "No module named 'no'"),
        (["--agent", "agents/mine.py:solve"], "write mine:solve"),
        (["--agent", "full"], "needs a model"),
        (["--agent", "full", "--model", "anthropic:any"], "Set ANTHROPIC_API_KEY"),
        (["--agent", "full", "--model", "gpt"], "PROVIDER:MODEL"),
        (["--agent", "idle", "--toolset", "fulll"], "Did you mean 'full'?"),
        (["--agent", "idle", "--case", "c9"], "no case 'c9'"),
        (["--agent", "idle", "--fail-under", "exact=80"], "from 0 to 1"),
        (["--replay", "run", "--agent", "idle"], "Leave out --agent"),
        (["--base-url", "http://127.0.0.1:1/v1"], "Add --model"),
        (["--option", "depth=3"], "takes no options"),
        (["--pass-env", "HOME"], "for outside programs"),
        (["--max-dollars", "inf"], "--max-dollars cannot be stored"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(crosscause, toy_suite, tmp_path, arguments, message):
    keyless = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
    refusal = crosscause("eval", toy_suite, *arguments, cwd=tmp_path, env=keyless).refusal
    assert message in refusal
    assert refusal.count("\n") == 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "name", ["cases/c2/evidence/spans.parquet", "cases/c2/case.json", "labels/c2.json", "suite.json"]
)
def test_a_truncated_file_is_named(crosscause, toy_suite, tmp_path, name):
    path = shutil.copytree(toy_suite, tmp_path / "suite") / name
    path.write_bytes(path.read_bytes()[:-20])
    assert str(path) in crosscause("eval", tmp_path / "suite", "--agent", "idle", "--out", tmp_path / "run").refusal
    assert not (tmp_path / "run").exists()


def test_resuming_with_other_settings_or_another_suite_is_refused(crosscause, toy_suite, tmp_path):
    suite = shutil.copytree(toy_suite, tmp_path / "suite")
    command = ("eval", suite, "--agent", "idle", "--out", tmp_path / "run")
    assert crosscause(*command).returncode == 0
    assert "--toolset was 'full' and is now 'browser'" in crosscause(*command, "--toolset", "browser").refusal
    Suite.open(suite).remove("c4")
    assert "cases have changed" in crosscause(*command).refusal
    assert "case c4 is missing" in crosscause("score", tmp_path / "run").refusal


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 130)])
def test_a_killed_run_resumes_without_paying_twice(crosscause, toy_suite, tmp_path, ending, status):
    stalled, killed, answered = threading.Event(), threading.Event(), Counter()

    def script(asked):
        if asked.number == 6:
            stalled.set()
            killed.wait(60)
            return HANG_UP
        answered[asked.text] += 1
        return careful(asked)

    with ScriptedProvider(script) as provider:
        command = (
            "eval",
            toy_suite,
            "--agent",
            "full",
            *provider.options,
            "--concurrency",
            1,
            "--out",
            tmp_path / "run",
        )
        process = start(*command)
        assert stalled.wait(120)
        assert "another process" in crosscause(*command).refusal
        process.send_signal(ending)
        said = process.communicate(timeout=60)[1]
        assert "Traceback" not in said
        assert (f"--out {tmp_path / 'run'}" in said) == (ending != signal.SIGKILL)
        killed.set()
        assert process.returncode == status
        assert [attempt.case_id for attempt in Run.open(tmp_path / "run").attempts()] == ["c1"]
        summary = crosscause(*command, "--json").json

    assert (summary["complete"], summary["metrics"]["exact"]["mean"]) == (True, 1)
    assert list(answered.values()) == [1] * 16
    assert summary["cost"]["usage"]["requests"] == 16


def test_a_shells_background_job_stops_in_order(toy_suite, tmp_path):
    """Such a job ignores SIGINT. The signal comes while the agent is running, and not while the loop waits."""
    (tmp_path / "stopped.py").write_text(
        "import asyncio, signal\n"
        "async def agent(investigation):\n"
        "    signal.raise_signal(signal.SIGINT)\n"
        "    if 'c2' in investigation.alert:\n"
        "        signal.raise_signal(signal.SIGTERM)\n"
        "        await asyncio.sleep(60)\n"
    )
    arguments = ("eval", toy_suite, "--agent", "stopped:agent", "--concurrency", 1, "--out", "run")
    process = start(*arguments, cwd=tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN))
    said = process.communicate(timeout=120)[1]
    assert (process.returncode, said) == (
        130,
        "What was done is saved. To resume, run the same command with --out run\n",
    )


def test_kills_errors_and_cut_connections_do_not_change_the_scores(crosscause, toy_suite, tmp_path):
    chance, running = random.Random(7), []
    kills = set(chance.sample(range(3, 45), 3))
    troubles = {number: chance.choice([Fail(429), Fail(500), HANG_UP]) for number in chance.sample(range(60), 12)}

    def stormy(asked):
        if asked.number in kills:
            threading.Timer(chance.random() / 50, running[-1].kill).start()
        return troubles.get(asked.number) or careful(asked)

    def command(provider, name):
        settings = ("--toolset", "browser", "--repeats", 3, "--concurrency", 3, "--json")
        return "eval", toy_suite, "--agent", "full", *provider.options, *settings, "--out", tmp_path / name

    with ScriptedProvider(careful) as provider:
        calm = crosscause(*command(provider, "calm")).json
    with ScriptedProvider(stormy) as provider:
        while len(running) < 8 and (not running or running[-1].returncode != 0):
            running.append(start(*command(provider, "storm")))
            running[-1].communicate(timeout=200)
    assert running[0].returncode == -9
    assert crosscause("score", tmp_path / "storm", "--json").json | {"run": ""} == calm | {"run": ""}


@pytest.mark.skipif(not shutil.which("prlimit"), reason="needs prlimit to cap the size of files")
def test_a_full_disk_loses_nothing_saved(crosscause, toy_suite, tmp_path):
    command = ("eval", toy_suite, "--agent", "oracle", "--repeats", 5, "--out", tmp_path / "run")
    limited = ["prlimit", "--fsize=3000", sys.executable, "-B", "-m", "crosscause", *map(str, command)]
    stopped = subprocess.run(limited, capture_output=True, text=True, check=False)
    assert stopped.returncode == 2
    assert "attempts.jsonl" in stopped.stderr
    assert 0 < len(list(Run.open(tmp_path / "run").attempts())) < 20
    summary = crosscause(*command, "--json").json
    assert (summary["attempts"], summary["complete"], summary["warnings"]) == (20, True, [])


def test_a_tool_can_be_called_by_hand(crosscause, toy_suite, tmp_path):
    case = toy_suite / "cases" / "c1"
    assert crosscause("tool", case, "get_traces", "errors_only=true", "--json").json["evidence_ids"] == [
        "span-1",
        "span-3",
    ]
    assert crosscause("tool", case, "view_screenshot", "--image", tmp_path / "shot.png").returncode == 0
    assert (tmp_path / "shot.png").read_bytes().startswith(b"\x89PNG")
    assert "KEY=VALUE" in crosscause("tool", case, "search_logs", "error").refusal


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "crosscause", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"duckdb", "playwright", "pydantic_ai", "openai", "anthropic", "numpy", "mcp", "pydantic"}
    assert not loaded & {"chardet", "ftfy", "more_itertools", "platformdirs", "Stemmer", "tenacity", "yaml"}


def test_a_run_with_a_case_in_no_split_is_not_cited_as_a_split(crosscause, tmp_path):
    suite = make_suite(tmp_path / "toy")
    suite.add(make_case(tmp_path / "c5", "c5"), make_label("c5", "billing"))
    run = crosscause("eval", suite.folder, "--agent", "oracle", "--out", tmp_path / "run", "--json").json
    assert run["split"] is None and run["citation"].endswith("), 5 of 5 cases")
