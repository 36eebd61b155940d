import json
import shlex
import shutil
import threading
from collections import Counter

from crosscause.cases.case import Case, Manifest, new_case
from crosscause.cases.label import Label
from crosscause.cases.suite import Suite
from crosscause.runs.store import Run
from tests.support.cluster import dask_cluster
from tests.support.investigators import careful
from tests.support.provider import HANG_UP, ScriptedProvider


def test_a_killed_worker_changes_no_score_and_no_reply_is_bought_twice(crosscause, toy_suite, tmp_path):
    home = tmp_path / "home"
    suite = shutil.copytree(toy_suite, home / "toy")
    # The workers get an empty folder in place of ours, so nothing can pass through the file system.
    apart = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", home, "--tmpfs", toy_suite, "--die-with-parent"]
    answered, both_waiting, killed = Counter(), threading.Barrier(2), threading.Event()

    def script(asked):
        if asked.turn == 2 and not killed.is_set():
            if both_waiting.wait(120) == 0:
                workers[0].kill()
                workers[0].wait()
                killed.set()
            killed.wait(120)
            return HANG_UP
        answered[asked.text] += 1
        return careful(asked)

    def evaluate(provider, name, *more):
        settings = ("--agent", "full", "--repeats", 2, *provider.options, "--out", home / name, "--json")
        return crosscause("eval", suite, *settings, *more).json | {"run": ""}

    with ScriptedProvider(careful) as provider:
        local = evaluate(provider, "local")
    with dask_cluster(tmp_path / "dask", prefix=apart) as (address, workers), ScriptedProvider(script) as provider:
        assert evaluate(provider, "remote", "--scheduler", address) == local

    assert killed.is_set()
    assert list(answered.values()) == [2] * 16
    assert len((home / "remote/attempts.jsonl").read_text().splitlines()) == 8
    assert Run.open(home / "remote").journal("c1.1")[-1].text == "Submitted."


def test_a_run_limit_on_a_cluster_needs_an_attempt_limit(crosscause, toy_suite):
    arguments = ("--agent", "idle", "--scheduler", "tcp://127.0.0.1:1", "--max-run-tokens", 5)
    assert "Add --max-tokens" in crosscause("eval", toy_suite, *arguments).refusal


def test_an_outside_program_solves_a_code_case_on_a_worker(crosscause, tmp_path):
    with new_case(tmp_path / "bug", Manifest(id="bug", kind="code", alert="It hangs.")) as draft:
        (draft / "source").mkdir()
        (draft / "source/lock.py").write_text("lock.acquire()\nlock.acquire()\n")
    block = {"file": "lock.py", "start_line": 2, "end_line": 2}
    label = Label(case_id="bug", block_sets=[[block]], provenance={"method": "stated"})
    Suite.open_or_new(tmp_path / "suite").add(Case.open(tmp_path / "bug"), label)
    diagnosis = json.dumps({"verdict": "cause_found", "blocks": [block]})
    script = f"run_shell command='cat lock.py' | grep -q acquire && submit_diagnosis {shlex.quote(diagnosis)}"
    command = ("eval", tmp_path / "suite", "--agent", f"command:sh -c {shlex.quote(script)}", "--json")

    local = crosscause(*command, cwd=tmp_path).json
    with dask_cluster(tmp_path / "dask", workers=1) as (address, _):
        remote = crosscause(*command, "--scheduler", address, cwd=tmp_path).json
    assert local["metrics"]["block_coverage"]["mean"] == 1, local["warnings"]
    assert remote | {"run": ""} == local | {"run": ""}
