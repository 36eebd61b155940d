"""Terminal-Bench 1: a folder for each trial, and the run's `results.json`, which repeats their verdicts."""

import ast
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from crosscause.audit.readers.atif import agent_name
from crosscause.audit.readers.loading import head_of, load_if_there, load_json, load_text, tail_of
from crosscause.audit.readers.values import name_of, text_of
from crosscause.cases.trajectory import Ending, Requirement, RunStep, Screen, Trajectory

RESULTS = "results.json"

_CHECKER_FAILURES = {"test_timeout": "The tests timed out.", "parse_error": "The tests' output held no result."}
_LIMITS = ("agent_timeout", "context_length_exceeded", "output_length_exceeded", "fatal_llm_parse_error")
_HARNESS_COMMANDS = ("asciinema rec", "clear", "source /installed-agent/", "C-d")


def is_trial(record: Any) -> bool:
    return isinstance(record, dict) and {"trial_name", "is_resolved"} <= record.keys()


def is_trial_folder(folder: Path, names: Collection[str]) -> bool:
    head = head_of(folder / RESULTS) if RESULTS in names else ""
    return '"trial_name"' in head and '"results"' not in head.partition('"trial_name"')[0]


def trials_of_run(document: Any) -> list[Any]:
    """The trials that a run's summary lists. Empty for any other file."""
    trials = document.get("results") if isinstance(document, dict) else None
    return trials if isinstance(trials, list) and any(map(is_trial, trials)) else []


def read_folder(folder: Path) -> Trajectory:
    """Read the trial in `RUN/TASK/TRIAL`."""
    run = read_trial(load_json(folder / RESULTS), folder.resolve().parent.parent / RESULTS)
    run.steps = [RunStep(action=command) for command in _commands(folder / "commands.txt")]
    terminal = Screen(text=tail_of(folder / "panes" / "post-agent.txt"))
    if run.steps:
        run.steps[-1].after = terminal
    else:
        run.start = terminal
    run.checker_output = (
        "\n".join(filter(None, (run.checker_output, tail_of(folder / "panes" / "post-test.txt")))) or None
    )
    return run


def read_trial(trial: dict[str, Any], summary: Path) -> Trajectory:
    """`summary` is the run's `results.json`, beside which the agent and the data set are named."""
    about = load_if_there(summary.with_name("run_metadata.json"))
    mode, tests = name_of(trial.get("failure_mode"), "unset"), trial.get("parser_results") or {}
    ending: Ending = "finished" if mode in ("unset", "none", *_CHECKER_FAILURES) else "error"
    passed = None if trial["is_resolved"] is None else bool(trial["is_resolved"])
    return Trajectory(
        benchmark="terminal-bench",
        agent=agent_name(about.get("agent_name") or summary.resolve().parent.name, about.get("model_name")),
        task_id=name_of(trial["task_id"]),
        attempt=name_of(trial["trial_name"]),
        goal=text_of(trial.get("instruction")),
        checks=[Requirement(kind="state", accepted=[", ".join(tests)])] if tests else [],
        ending="limit" if mode in _LIMITS else ending,
        error=mode if ending == "error" else None,
        passed=passed,
        score=None if passed is None else float(passed),
        checker_output="\n".join(f"{name}: {outcome}" for name, outcome in tests.items()) or None,
        checker_error=_CHECKER_FAILURES.get(mode),
        tests_run=len(tests) if trial.get("parser_results") is not None else None,
    )


def _commands(path: Path) -> Iterator[str]:
    """What was typed until the tests began. Each line is a Python string, or a list of keys."""
    for line in load_text(path).split("\n") if path.is_file() else ():
        keys = line
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
            keys = ast.literal_eval(line)
        typed = "".join(str(key) for key in (keys if isinstance(keys, list) else [keys]) if key != "Enter").strip()
        if "tests.cast" in typed or typed.endswith("/tests/run-tests.sh"):
            return
        if typed and not typed.startswith(_HARNESS_COMMANDS):
            yield name_of(typed)
