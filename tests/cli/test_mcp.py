import asyncio
import base64
import json
import os
import re
import signal
import socket
import subprocess
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters

from crosscause import InputError, evaluate
from crosscause.cases.suite import Suite
from crosscause.runs.served import serve_case
from crosscause.runs.store import Run
from crosscause.tools.mcp import mcp_server
from crosscause.tools.toolbox import Toolbox
from crosscause.workspace import sandbox
from tests.support.incidents import TRACE, answer, make_case

CALLS = [("view_screenshot", {}), ("get_network_requests", {}), ("get_traces", {"trace_id": TRACE})]
MISTAKES = [("search_logs", {"colour": "red"}), ("get_tracs", {})]


async def investigate(server, case, calls, mode="auto"):
    toolbox = Toolbox(case)
    async with Client(server, mode=mode) as client:
        assert case.manifest.alert in client.instructions
        assert (await client.get_prompt("diagnose")).messages[0].content.text == client.instructions
        *tools, submit = (await client.list_tools()).tools
        assert [(t.name, t.input_schema) for t in tools] == [(s.name, s.parameters) for s in toolbox.specs]
        for name, arguments in calls:
            got, expected = await client.call_tool(name, arguments), toolbox.call(name, arguments)
            assert (got.content[0].text, got.is_error) == (expected.text, expected.is_error)
            assert [base64.b64decode(i.data) for i in got.content[1:]] == [i.data for i in [expected.image] if i]
            assert got.structured_content is None
        assert (await client.call_tool(submit.name, {"verdict": "cause_found"})).is_error
        assert not (await client.call_tool(submit.name, answer("billing", evidence_ids=["span-2"]))).is_error


def test_the_official_client_finishes_scored_attempts_over_stdio_and_http(crosscause, toy_suite, tmp_path):
    suite, saved = Suite.open(toy_suite), tmp_path / "answers" / "c1.json"

    def arguments(case_id, *more):
        return ["-m", "crosscause", "mcp", str(toy_suite / "cases" / case_id), "--out", str(tmp_path / "run"), *more]

    stdio = StdioServerParameters(
        command=sys.executable, args=arguments("c1", "--submission", str(saved)), env=dict(os.environ)
    )
    asyncio.run(investigate(stdio, suite.case("c1"), CALLS + MISTAKES))
    assert json.loads(saved.read_text())["causes"] == answer("billing")["causes"]

    with subprocess.Popen(
        [sys.executable, *arguments("c2", "--http")],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/mcp", server.stderr.readline())[0]
            for foreign in ({"host": "other.test"}, {"origin": "http://other.test"}):
                assert httpx2.post(url, json={}, headers=foreign, trust_env=False).status_code in (403, 421)
            asyncio.run(investigate(url, suite.case("c2"), CALLS, "legacy"))
        finally:
            server.send_signal(signal.SIGINT)
        assert server.wait() == 130
        assert "Traceback" not in server.stderr.read()

    scores = crosscause("score", tmp_path / "run", "--json").json
    assert (scores["complete"], scores["outcomes"]["submitted"]) == (True, 2)
    assert [scores["metrics"][key]["mean"] for key in ("exact", "evidence_seen", "citation_validity")] == [0.5, 1, 1]
    assert (scores["isolation"], scores["cost"]["dollars_per_attempt"]) == ({"agent": "none"}, None)
    assert "already holds an attempt at c1" in crosscause(*arguments("c1")[2:]).refusal


def test_a_client_that_only_looks_makes_no_attempt_and_one_that_gives_up_scores_nothing(toy_suite, tmp_path):
    case = Suite.open(toy_suite).case("c1")

    def visit(*tools, leaves=True):
        async def call_all():
            async with Client(mcp_server(served.service)) as client:
                for tool in tools:
                    await client.call_tool(tool)

        with serve_case(case, None, None, tmp_path / "run") as served:
            asyncio.run(call_all())
            if leaves:
                served.leave()
        return list(Run.open(tmp_path / "run").attempts())

    assert visit() == []
    assert visit("get_network_requests", leaves=False) == []  # the server was killed
    (attempt,) = visit("get_service_topology")
    assert (attempt.outcome, attempt.tools_called) == (
        "no_submission",
        ["get_network_requests", "get_service_topology"],
    )
    assert "req-2" in attempt.evidence_seen


def test_a_submission_that_cannot_be_saved_is_reported(toy_suite, tmp_path):
    with serve_case(Suite.open(toy_suite).case("c1"), None, tmp_path / "file" / "answer.json", None) as served:
        (tmp_path / "file").touch()
        result = asyncio.run(served.service.call("submit_diagnosis", answer("billing")))
    assert result.is_error
    assert "The server failed" in result.text


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--out", "run"], "is in no suite"), (["--submission", "."], "is a folder"), (["--port"], "another --port")],
)
def test_bad_input_is_refused(crosscause, tmp_path, flags, message):
    case = make_case(tmp_path / "alone" / "case")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = [taken.getsockname()[1]] * (flags == ["--port"])
        assert message in crosscause("mcp", case.folder, *flags, *port, cwd=tmp_path).refusal


def test_a_server_on_stdio_ends_when_it_is_told_to_though_its_input_is_open(toy_suite):
    command = [sys.executable, "-m", "crosscause", "mcp", toy_suite / "cases/c1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert b'"result"' in server.stdout.readline()
        server.terminate()
        assert server.wait(120) == -signal.SIGTERM


def test_a_missing_sandbox_is_refused_with_the_remedies_that_the_command_has(toy_suite, tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "why_unavailable", lambda: "bubblewrap is not installed")
    case = Suite.open(toy_suite).case("c1")
    with pytest.raises(InputError, match=r"leave `shell` out of the toolset\.$"), serve_case(case, "shell", None, None):
        pass
    with pytest.raises(InputError, match="leave `shell` out of the toolset, or pass --unsandboxed"):
        evaluate(toy_suite, agent="idle", toolset="full+shell", out=tmp_path / "run")
