import os
import re
import signal
import subprocess
import sys
from importlib.metadata import version

import pytest
import typer

from crosscause.cli.app import build_app

NARROW = os.environ | {"COLUMNS": "80"}


def test_help_lists_every_command_under_its_job(crosscause):
    assert all(command.rich_help_panel for command in build_app().commands.values())
    text = crosscause("--help", env=NARROW).stdout
    places = [text.index(word) for word in ("Find why a test", " diagnose ", "Measure an agent", " eval ", " compare ")]
    assert places == sorted(places)


def test_version(crosscause):
    done = crosscause("--version")
    assert (done.returncode, done.stdout) == (0, f"crosscause {version('crosscause')}\n")


def test_a_small_run_is_counted_in_the_singular(crosscause, toy_suite, tmp_path):
    done = crosscause("eval", toy_suite, "--agent", "idle", "--limit", 1, "--out", tmp_path / "run")
    assert "\n1 attempt: " in done.stdout


def test_a_comparison_fits_80_columns_and_does_not_pass_few_cases_off_as_certain(crosscause, toy_suite, tmp_path):
    for agent in ("idle", "oracle"):
        done = crosscause("eval", toy_suite, "--agent", agent, "--out", tmp_path / agent)
        assert "no width" in done.stdout
    text = crosscause("compare", tmp_path / "idle", tmp_path / "oracle", env=NARROW).stdout
    assert "+100.0% to +100.0%" in text
    assert "no width" in text
    assert "…" not in text


def test_usage_lines_do_not_double_their_brackets_or_dots():
    top = build_app()
    for command in top.commands.values():
        usage = " ".join(command.collect_usage_pieces(typer.Context(command)))
        assert not re.search(r"\[\[|\.\.\.[\]}]\.\.\.", usage), usage


def test_a_switch_is_not_shown_as_taking_a_value(crosscause):
    assert re.search(r"--json +Print one JSON", crosscause("cases", "list", "--help").stdout)


def test_a_message_spells_out_the_control_codes_in_a_name(crosscause):
    assert "no\\x1b[2Jrun" in crosscause("score", "no\x1b[2Jrun").refusal


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_command_that_is_told_to_stop_clears_up_as_on_ctrl_c(toy_suite, tmp_path, stop):
    (tmp_path / "waiting.py").write_text(
        "import asyncio, pathlib\n"
        "async def agent(investigation):\n"
        "    try:\n"
        "        print('waiting', flush=True)\n"
        "        await asyncio.Event().wait()\n"
        "    finally:\n"
        "        pathlib.Path('cleared').touch()\n"
    )
    command = [sys.executable, "-m", "crosscause", "eval", toy_suite, "--agent", "waiting:agent", "--limit", "1"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert "waiting\n" in process.stderr
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert (process.returncode, (tmp_path / "cleared").exists()) == (130, True)


def leaf_commands(command):
    subcommands = getattr(command, "commands", {}).values()
    return [leaf for subcommand in subcommands for leaf in leaf_commands(subcommand)] or [command]


@pytest.mark.parametrize("command", leaf_commands(build_app()), ids=lambda command: command.name)
def test_a_command_explains_its_parameters_and_offers_json_unless_it_serves(command):
    assert [parameter.name for parameter in command.params if not parameter.help] == []
    assert any("--json" in parameter.opts for parameter in command.params) != (command.name in ("mcp", "view"))
