"""`crosscause mcp` with no case."""

import asyncio
import os
import re
import shutil
import sys
from contextlib import closing

import pytest
from mcp import Client, StdioServerParameters

from crosscause.ingest.options import ImportOptions
from crosscause.triage.project import Project
from tests.support.node_run import SESSION

BORROWS = "shards/1/test-results/lending-borrows-a-book-desktop/trace.zip"
RESERVES = "shards/2/test-results/visiting-reserves-a-book-desktop/trace.zip"


def test_the_official_client_diagnoses_two_traces_through_one_server(library, tmp_path):
    async def investigate():
        environment = os.environ | {"TMPDIR": str(tmp_path)}
        server = StdioServerParameters(
            command=sys.executable, args=["-m", "crosscause", "mcp"], cwd=library, env=environment
        )
        async with Client(server) as client:

            async def ask(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content[0].text
                assert SESSION not in result.content[0].text
                return result.content[0].text

            told = client.instructions + str((await client.list_tools()).tools)
            assert not re.search(r"(?i)benchmark|submit|\bscore|this case", told)
            listed = await ask("list_failed_tests")
            assert listed.startswith("5 failed, ")
            assert "flaky: lending.spec.js:12 \u203a news \u203a shows what is new [desktop]" in listed
            first = await ask("diagnose", paths=[BORROWS, "shards/1/logs"])
            second = await ask("diagnose", paths=[RESERVES, "shards/2/logs"])
            for said, route in ((first, "/api/loans"), (second, "/api/holds")):
                number = int(re.search(r"test=(\d+): ", said)[1])
                cited = dict.fromkeys(re.findall(r"\b(?:step|req|log|dom|con)-\d+", said))
                opened = "".join([await ask("get_evidence", id=each, test=number) for each in cited])
                assert f"POST {route} failed: no such column" in opened
                assert "set-cookie" in await ask("get_network_requests", id="req-1")
            assert "/api/loans" in await ask("get_network_requests", test="borrows", status="5xx")
            assert "GET / 200" in await ask("search_logs")

    asyncio.run(investigate())
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def project(library, tmp_path):
    shutil.copytree(library / "shards/2", tmp_path / "shop", ignore=shutil.ignore_patterns("*-report", "junit.xml"))
    (tmp_path / "shop/package.json").write_text("{}")
    (tmp_path / "shop/notes.txt").write_text("ERROR: no log")
    (tmp_path / "outside.log").write_text("2026-01-01T00:00:00Z ERROR private\n")
    with closing(Project([tmp_path / "shop"], ImportOptions())) as opened:
        yield opened


def test_with_no_paths_it_finds_the_latest_results_and_the_logs(project):
    said = project.call("diagnose", {"test": "reserves"}).text
    assert ("log-" in said, said.count("\ntest="), "notes.txt" in said) == (True, 1, False)
    os.utime(project.folders[0] / "results.json", (0, 0))
    assert "From an earlier run, so not read: results.json" in project.call("list_failed_tests").text


def test_a_test_keeps_its_number(project):
    number = re.search(r"test=(\d) failed: .*reserves", project.call("list_failed_tests").text)[1]
    for arguments in ({}, {"test": number}, *[{"test": "reserves"}] * 8):
        assert f"test={number}: visiting.spec.js:28" in project.call("diagnose", arguments).text
    assert "/api/holds" in project.call("get_evidence", {"id": "req-3", "test": number}).text


def test_nothing_outside_the_project_is_read(project, tmp_path):
    (tmp_path / "shop/logs/linked.log").symlink_to(tmp_path / "outside.log")
    for path in ("../outside.log", str(tmp_path / "outside.log"), "logs/linked.log", "logs"):
        for tool, arguments in (("diagnose", {"paths": [path]}), ("diagnose", {"healthy": [path]})):
            result = project.call(tool, arguments)
            assert (result.is_error, "outside the project" in result.text) == (True, True)
    assert project.call("list_failed_tests", {"folder": ".."}).is_error
    assert project.call("diagnose", {"source": ".."}).is_error
    assert not project.call("diagnose", {"test": "reserves"}).is_error
    assert "No log entries match" in project.call("search_logs", {"query": "private"}).text


def test_mistakes_say_what_to_do(project):
    assert "Call diagnose first" in project.call("get_evidence", {"id": "req-1"}).text
    assert "list_failed_tests" in project.call("diagnose", {"test": "no such title"}).text
    project.call("diagnose")
    assert "test=1: " in project.call("search_logs", {"test": "9"}).text
    assert "give the `test` that cited it" in project.call("get_evidence", {"id": "req-99"}).text


def test_the_skill_names_only_tools_that_exist_and_the_home_folder_is_no_project(crosscause, project, tmp_path):
    named = set(re.findall(r"`((?:get|search|list)_\w+)`", crosscause("mcp", "--skill").stdout))
    assert set() < named <= {spec.name for spec in project.service.specs}
    assert "--project" in crosscause("mcp", cwd=tmp_path, env=os.environ | {"HOME": str(tmp_path)}).refusal
