import json
import secrets
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from crosscause.agents.journal import NoteEvent, ToolEvent
from crosscause.cases.suite import BUNDLED, Suite
from crosscause.errors import InputError
from crosscause.runs.store import Run
from crosscause.tools.toolbox import Toolbox
from crosscause.workspace import sandbox
from tests.support.incidents import TRACE, answer

RIGHT = shlex.quote(json.dumps(answer("billing", evidence_ids=["req-2", "span-2"])))
confinements = pytest.mark.parametrize("unsandboxed", [False, True])


def printed(journal, kind="stdout"):
    return "".join(event.text for event in journal if isinstance(event, NoteEvent) and event.kind == kind)


def running(mark):
    listing = subprocess.run(["ps", "-A", "-o", "args="], capture_output=True, text=True, check=True).stdout
    return listing.splitlines().count(f"sleep {mark}")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def stubborn(mark):
    """Three sleepers: a child, an orphan in a session of its own, and one that ignores signals."""
    return f"sleep {mark} &\n(setsid sleep {mark} &)\ntrap '' TERM INT HUP\nsleep {mark}\necho done"


@confinements
def test_a_shell_script_is_journalled_and_scored_like_a_built_in(run, program, toy_suite, unsandboxed):
    script = f"get_network_requests\nget_traces --trace-id {TRACE}\necho {RIGHT} | submit_diagnosis -"
    summary, attempt, journal = run(program(script), unsandboxed=unsandboxed)
    keys = ("exact", "evidence_seen", "citation_validity", "tool_coverage", "extra_calls")
    assert [summary.metrics[key].mean for key in keys] == [1, 1, 1, 1, 0]
    toolbox = Toolbox(Suite.open(toy_suite).case("c1"))
    texts = [toolbox.call("get_network_requests").text, toolbox.call("get_traces", {"trace_id": TRACE}).text]
    assert [event.text for event in journal if isinstance(event, ToolEvent)] == [*texts, "Submitted."]
    assert printed(journal).startswith("\n".join(texts) + "\n")
    assert summary.isolation == {"agent": "none" if unsandboxed else "bubblewrap"}
    assert attempt.usage.dollars == (None if unsandboxed else 0)


def test_a_secret_on_the_command_line_reaches_the_program_and_no_file(run, program, tmp_path):
    agent = program(f'echo "using $2"; [ "$2" = abc123def456 ] && submit_diagnosis {RIGHT}')
    for secret in ("abc123def456", "rotated789ghi"):  # to start, and to resume
        summary, _, journal = run(f"{agent} --api-key {secret}", unsandboxed=True)
    assert (summary.metrics["exact"].mean, summary.agent) == (1, f"{agent} --api-key '[key]'")
    assert printed(journal).startswith("using [key]")
    assert not any("abc123def456" in path.read_text() for path in (tmp_path / "run").rglob("*.json*"))


def test_the_official_mcp_client_finishes_a_scored_attempt_in_the_sandbox(run, program):
    script = f"""
        import asyncio, json, os
        from mcp import Client

        async def main():
            (server,) = json.load(open(os.environ["CROSSCAUSE_MCP_CONFIG"]))["mcpServers"].values()
            async with Client(server["url"]) as client:
                await client.call_tool("get_network_requests")
                traces = await client.call_tool("get_traces", {{"trace_id": "{TRACE}"}})
                assert "billing server POST /order -> 500" in traces.content[0].text
                await client.call_tool("submit_diagnosis", {answer("billing")})

        asyncio.run(main())
    """
    summary, attempt, _ = run(program(script, python=True))
    assert (attempt.reason, summary.metrics["exact"].mean, summary.metrics["evidence_seen"].mean) == (None, 1, 1)


def test_the_task_arrives_as_an_argument_a_file_and_standard_input(run, program):
    script = 'cmp - "$2" && printf %s "$1" | cmp - "$CROSSCAUSE_TASK_FILE" && echo "$3" && cat "$2"'
    *_, journal = run(program(script) + " {task} {task_file} {other}")
    assert printed(journal).startswith("{other}\nA user journey")
    assert "get_traces: " in printed(journal)


def test_shell_commands_save_images_and_explain_mistakes(run, program):
    script = """
        view_screenshot >/dev/null; head -c 4 ~/shot-1.png | tail -c 3; echo
        get_traces --help | head -n 1 | cut -c 1-11
        search_logs colour=red; echo $?
        search_logs oops; echo $?
    """
    _, attempt, journal = run(program(script))
    assert printed(journal) == "PNG\nget_traces:\n2\n2\n"
    assert "colour: not a known key" in printed(journal, "stderr")
    assert attempt.tools_called == ["view_screenshot", "search_logs"]


@pytest.mark.parametrize(
    ("script", "outcome", "reason"),
    [
        (f"echo thinking; echo {RIGHT}", "submitted", None),
        (f"echo {RIGHT}; echo no >&2; exit 3", "no_submission", "bash ended with status 3 and no submission. no"),
        ("cat", "no_submission", "bash ended with status 0 and no submission."),
        ("kill -9 $$", "no_submission", "bash ended with status 137"),
        ("submit_diagnosis verdict=cause_found", "invalid_submission", "the verdict cause_found needs at least one"),
        (f"submit_diagnosis {RIGHT}; submit_diagnosis verdict=healthy; sleep 600", "submitted", None),
    ],
)
def test_how_a_program_ends_decides_the_outcome(run, program, script, outcome, reason):
    summary, attempt, _ = run(program(script))
    assert attempt.outcome == outcome
    assert (attempt.reason or "").startswith(reason or "")
    assert summary.metrics["exact"].mean == (outcome == "submitted")


def test_endless_output_is_cut_to_its_end(run, program):
    *_, journal = run(program("head -c 30000000 /dev/zero | tr '\\0' x; printf '\\377 end'"))
    assert len(printed(journal)) == 20_000
    assert printed(journal).endswith("x\ufffd end")


def test_labels_runs_and_other_attempts_are_hidden_even_inside_a_mount(run, program, toy_suite, tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSCAUSE_CACHE", str(tmp_path / "cache"))
    suite = shutil.copytree(toy_suite, tmp_path / "suite")
    shutil.copytree(toy_suite, tmp_path / "backup")
    run("oracle", suite=suite, out=tmp_path / "earlier")
    (tmp_path / "notes.txt").write_text("mine")
    script = f"""
        cat {tmp_path}/notes.txt; echo
        ls -A /tmp ~/work | grep -c left-behind
        touch /tmp/left-behind left-behind
        find {tmp_path} {toy_suite} {BUNDLED} -type f 2>/dev/null | sort
        touch {tmp_path}/written 2>/dev/null
        cat /proc/[0-9]*/environ | grep -a -c the-real-key
    """
    options = {"suite": suite, "repeats": 2, "agent_options": {"mounts": [str(tmp_path)]}}
    run(program(script), **options)
    for key in ("c1.1", "c1.2"):
        assert printed(Run.open(tmp_path / "run").journal(key)).split() == [
            "mine",
            "0",
            f"{tmp_path}/notes.txt",
            f"{tmp_path}/programs/agent.sh",
            "0",
        ]
    assert not (tmp_path / "written").exists()


def test_labels_and_reports_that_left_their_folders_are_hidden_too(run, program, toy_suite, tmp_path, crosscause):
    project = tmp_path / "project"
    shutil.copytree(toy_suite / "labels", project / "labels")
    shutil.copy(toy_suite / "labels/c1.json", project / "kept.json")
    shutil.make_archive(project / "backup", "gztar", toy_suite)
    (project / "cases.json").write_text(crosscause("cases", "list", toy_suite, "--json").stdout)
    run("oracle", out=tmp_path / "earlier")
    for command, name in (("report", "r.html"), ("export", "r.csv"), ("export", "r.parquet"), ("export", "atif")):
        assert crosscause(command, tmp_path / "earlier", "--out", project / name).returncode == 0
    (project / "icons/labels").mkdir(parents=True)
    for name in ("icons/labels/en.json", "notes.md"):
        (project / name).write_text('{"causes": "Reasons"}')
    script = f"cd {project}; find . -type f -size +0 | sort"
    _, _, journal = run(program(script), agent_options={"mounts": [str(project)]})
    assert printed(journal).split() == ["./icons/labels/en.json", "./notes.md"]


@pytest.mark.parametrize(
    ("kind", "script"),
    [
        ("memory", "for n in 1 2 3 4; do python3 -c 'import time; a = b\"a\" * 2**25; time.sleep(99)' & done; wait"),
        ("disk", "for place in /tmp /dev/shm ~; do head -c 40M /dev/zero > $place/big; done; sleep 99"),
    ],
)
def test_memory_and_disk_are_limited_over_all_processes_and_folders(run, program, monkeypatch, kind, script):
    monkeypatch.setenv(f"CROSSCAUSE_SANDBOX_{kind.upper()}_MB", "100")
    _, attempt, _ = run(program(script))
    assert f"stopped for using more than 100 MB of {kind}" in attempt.reason


def test_a_passed_variable_reaches_the_program_but_not_the_run(run, program, monkeypatch, tmp_path):
    monkeypatch.setenv("LICENCE", "a-long-secret")
    monkeypatch.setenv("OTHER", "not passed")
    _, attempt, journal = run(program('echo "<$LICENCE|$OTHER>"'), agent_options={"pass_env": ["LICENCE"]})
    assert printed(journal) == "<[LICENCE]|>\n"
    assert "a-long-secret" not in attempt.reason + (tmp_path / "run" / "run.json").read_text()


def test_a_passed_key_is_kept_out_of_calls_and_answers_too(run, program, monkeypatch, tmp_path):
    monkeypatch.setenv("SEARCH_API_KEY", "another-long-secret")
    script = "search_logs query=$SEARCH_API_KEY; submit_diagnosis verdict=healthy explanation=$SEARCH_API_KEY"
    _, attempt, _ = run(program(script), agent_options={"pass_env": ["SEARCH_API_KEY"]})
    assert attempt.diagnosis.explanation == "[key]"
    assert not any("long-secret" in path.read_text() for path in (tmp_path / "run").rglob("*.json*"))


@confinements
def test_the_process_tree_ends_at_the_time_limit(run, program, monkeypatch, unsandboxed):
    mark, seen = 10**6 + secrets.randbelow(10**6), []
    call = Toolbox.call

    def once_all_are_running(*arguments):
        wait_until(lambda: running(mark) == 3)
        seen.append(mark)
        return call(*arguments)

    monkeypatch.setattr(Toolbox, "call", once_all_are_running)
    script = program(f"get_service_topology &\n{stubborn(mark)}")
    for seconds in (1, 4, 30):  # longer only if the machine is too busy to start the program in time
        out = Path(script.split()[-1]).parent.parent / f"run-{seconds}"
        _, attempt, _ = run(script, unsandboxed=unsandboxed, max_seconds=seconds, out=out)
        assert (attempt.outcome, attempt.reason) == ("no_submission", f"The time limit of {seconds} s ran out.")
        assert running(mark) == 0
        if seen:
            return
    pytest.fail("the program never started")


@pytest.mark.parametrize(
    ("flags", "stop", "status"),
    [([], signal.SIGINT, 130), (["--unsandboxed"], signal.SIGINT, 130), (["--unsandboxed"], signal.SIGKILL, -9)],
)
def test_the_process_tree_ends_with_the_run(program, toy_suite, tmp_path, flags, stop, status):
    mark = 10**6 + secrets.randbelow(10**6)
    arguments = ["eval", toy_suite, "--agent", program(stubborn(mark)), "--limit", "2", "--out", tmp_path / "run"]
    with subprocess.Popen(
        [sys.executable, "-m", "crosscause", *arguments, *flags],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            wait_until(lambda: running(mark) == 6)
        finally:
            process.send_signal(stop)
        assert process.wait() == status
        assert b"Traceback" not in process.stderr.read()
    wait_until(lambda: running(mark) == 0)
    assert not (tmp_path / "run" / "attempts.jsonl").exists()


def test_without_bubblewrap_a_program_is_refused(run, program, monkeypatch, tmp_path):
    monkeypatch.setattr(sandbox, "why_unavailable", lambda: "bubblewrap is not installed")
    with pytest.raises(InputError, match=r"bubblewrap is not installed.*--unsandboxed"):
        run(program("true"))
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("agent", "options", "message"),
    [
        ("command:", {}, "names no program"),
        ("command:sh -c 'true", {}, "no closing quotation"),
        (f"command:{__file__}", {}, "chmod"),
        ("command:no-such-program", {}, "'no-such-program' was not found"),
        ("command:echo {model}", {}, "Pass --model"),
        ("command:true", {"mounts": ["/no/such/folder"]}, "--mount /no/such/folder: no such"),
        ("command:true", {"pass_env": ["UNSET=hunter2"]}, "--pass-env UNSET: not set"),
        ("command:cat SUITE/labels/c1.json", {}, "which an agent may not read"),
        ("claude-code", {}, "needs a model"),
    ],
)
def test_what_cannot_start_is_refused(run, toy_suite, tmp_path, agent, options, message):
    with pytest.raises(InputError, match=message):
        run(agent.replace("SUITE", str(toy_suite)), agent_options=options)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("text", ["#!/no/such/python\n", "#!/bin/sh\nexec /no/such/version-manager\n"])
def test_a_script_whose_interpreter_is_missing_stops_the_run(run, tmp_path, text):
    script = tmp_path / "broken"
    script.write_text(text)
    script.chmod(0o755)
    with pytest.raises(InputError, match="cannot be started"):
        run(f"command:{script}")
