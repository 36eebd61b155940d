"""The weekly loop: change an agent, run it again, and learn what broke."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from crosscause import InputError, evaluate, score
from crosscause.agents.registry import find_agent
from crosscause.runs import remote
from crosscause.runs.agent_version import agent_version
from crosscause.runs.store import Run
from tests.support.in_process import cli

SOLVES = "from tests.viewer.samples import thorough as agent\n"
GIVES_UP = "def agent(investigation):\n    return {'verdict': 'healthy'}\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write files of a project in the current folder, as if a new process were to import them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] in ("mine", "kit")]:
            del sys.modules[name]

    def save(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        sys.path_importer_cache.clear()
        forget()

    yield save
    forget()


def test_the_gate_names_the_three_cases_that_a_change_broke(toy_suite, write):
    command = ("eval", toy_suite, "--agent", "mine:agent")
    write({"mine.py": SOLVES})
    cli(*command, "--out", "main", "--tag", "main")
    assert cli(*command, "--out", "same", "--fail-if-worse-than", "main").status == 0
    write({"mine.py": GIVES_UP})
    gated = cli(*command, "--out", "change", "--fail-if-worse-than", "main", "--json")
    assert (gated.status, gated.json["complete"]) == (1, True)
    assert "3 broken and 0 fixed of 4 cases. Worse by the paired test (p = 0.042)" in gated.err
    assert [line.split()[1] for line in gated.err.splitlines() if line.startswith("broken")] == ["c1", "c2", "c3"]
    assert "was stock/backend/availability, now healthy" in gated.err

    assert [cli("compare", "main", "change", *flag).status for flag in ((), ["--fail-if-worse"])] == [0, 1]
    better = cli("compare", "change", "main", "--fail-if-worse", "--json")
    (difference,) = better.json["differences"]
    assert (better.status, [case["case"] for case in difference["fixed"]]) == (0, ["c1", "c2", "c3"])
    assert [run["name"] for run in cli("score", ".", "--tag", "main", "--json").json["runs"]] == ["main"]
    assert cli("score", ".", "--json").json["columns"] == ["main", "same", "change"]
    with pytest.raises(InputError, match="its own baseline"):
        cli("score", "main", "--fail-if-worse-than", "main")


def test_sweeps_are_compared_run_by_run(toy_suite, write):
    for out, source in (("before", SOLVES), ("after", GIVES_UP)):
        write({"mine.py": source})
        cli("eval", toy_suite, "--agent", "idle", "--agent", "mine:agent", "--out", out)
    found = cli("compare", "before", "after", "--json").json["differences"]
    assert [(each["baseline"], each["run"], each["worse"]) for each in found] == [
        ("before/idle", "after/idle", False),
        ("before/mine-agent", "after/mine-agent", True),
    ]
    assert cli("score", "after", "--fail-if-worse-than", "before").status == 1


PROJECT = {
    "mine.py": "def agent(investigation):\n    from kit import rules\n    return rules.answer()\n",
    "kit/__init__.py": "",
    "kit/rules.py": "from . import words\ndef answer():\n    return {'verdict': open('prompt.txt').read()}\n",
    "kit/words.py": "",
    "prompt.txt": "healthy",
}


@pytest.mark.parametrize("name", ["mine.py", "kit/words.py", "prompt.txt"])
def test_a_run_is_not_resumed_by_changed_code(toy_suite, write, name):
    write(PROJECT)
    first = evaluate(toy_suite, agent="mine:agent", out="run")
    write({"notes.txt": "unrelated", "kit/unused.py": ""})
    assert evaluate(toy_suite, agent="mine:agent", out="run") == first
    write({name: PROJECT[name] + "\n"})
    with pytest.raises(InputError, match=f"the agent has changed since \\({name}\\)"):
        evaluate(toy_suite, agent="mine:agent", out="run")
    mixed = evaluate(toy_suite, agent="mine:agent", out="run", allow_changed_agent=True)
    assert mixed.agent_hash != first.agent_hash
    assert "made by the earlier code" in score("run").warnings[0]


def test_an_outside_programs_script_counts_as_its_code(toy_suite, write):
    write({"solve.sh": "exit 0\n"})
    command = ("eval", toy_suite, "--agent", "command:sh solve.sh", "--unsandboxed", "--limit", 1, "--out", "run")
    cli(*command)
    write({"solve.sh": "exit 3\n"})
    with pytest.raises(InputError, match=r"changed since \(solve.sh\)"):
        cli(*command)


def test_in_a_script_only_what_the_agent_uses_counts():
    def digest(verdict, budget):
        script = {"__name__": "__main__"}
        source = f"VERDICT = {verdict!r}\nBUDGET = {budget}\ndef say(): return VERDICT\ndef agent(i): return say()"
        exec(source, script)
        return agent_version(find_agent("__main__:agent"), script["agent"]).source_hash

    assert digest("healthy", 1) == digest("healthy", 2) != digest("stale_test", 1)


def test_a_worker_with_older_code_is_refused(toy_suite, write):
    write({"mine.py": SOLVES})
    evaluate(toy_suite, agent="mine:agent", out="old", limit=1)
    remote._loaded_version.cache_clear()
    remote._refuse_other_code(Run.open(Path("old")).settings)
    write({"mine.py": GIVES_UP})
    evaluate(toy_suite, agent="mine:agent", out="new", limit=1)
    with pytest.raises(InputError, match="restart the workers"):
        remote._refuse_other_code(Run.open(Path("new")).settings)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_run_records_the_agents_revision(toy_suite, write):
    def git(*arguments):
        author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        return subprocess.run(["git", *author, *arguments], check=True, capture_output=True, text=True).stdout

    def revision():
        return evaluate(toy_suite, agent="mine:agent", limit=1).agent_revision

    write(PROJECT)
    git("init")
    assert revision() is None
    git("add", *PROJECT)
    git("commit", "-m", "An agent")
    assert revision() == (commit := git("rev-parse", "HEAD")[:12])
    write({"prompt.txt": "stale_test"})
    assert revision() == f"{commit}-dirty"
