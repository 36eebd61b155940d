import json
import os

import pytest

from crosscause.runs.distdebug.results import score_results
from crosscause.runs.leakage import RERUNS, Guard
from crosscause.runs.traces import AgentTrace, read_trace
from tests.support.provider import Say, ScriptedProvider, call, in_turn
from tests.support.repositories import benchmark_checkout, lease_repository, write_files

BLOCK = {"file": "lease/lessor.go", "function": "(*Lessor).Renew", "start_line": 22, "end_line": 23}
SUBMIT = call("submit_diagnosis", verdict="cause_found", explanation="Renew takes time off.", blocks=[BLOCK])
WIDE = {"COLUMNS": "200"}
GUARD = Guard(frozenset({"leased"}), frozenset({"4417", "7788"}), frozenset({"0a1b2c3"}))


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("distdebug")
    return benchmark_checkout(folder / "bench", lease_repository(folder / "repo"))


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("This is LEASED-4417.", "issue_key"),
        ("see https://tracker/browse/leased-4417", "issue_key"),
        ("fixed by PR 7788.", "reference"),
        ("gh pr view 7788.", "reference"),
        ("git log --grep 4417", "number"),
        ("git show 0A1B2C3d4e", "commit"),
        ("sed -n 4417,4430p a.go; tail -n 7788; see line 4417 of a.go:4417, &#4417; 144170", None),
        ("cd /runs/leased-4417/", None),
    ],
)
def test_guard_rules(text, rule):
    assert [finding.rule for finding in GUARD.findings(AgentTrace(said=[text]))] == ([rule] if rule else [])


def test_a_bare_number_in_output_or_as_a_line_argument_is_no_leak():
    assert GUARD.findings(AgentTrace(steps=[("read", {"start_line": 4417})], shown=[" 4417  return nil"])) == []


def test_run_guard_export_and_score_again(crosscause, checkout, tmp_path):
    honest = in_turn(
        call("search_source", query="renew"),
        call("run_shell", command="cat .artifacts/server.log; sed -n 22p lease/lessor.go"),
        SUBMIT,
    )

    def script(asked):
        return Say("I recall leased-4417.", SUBMIT.calls) if asked.number == 0 else honest(asked)

    run, exported = tmp_path / "run", tmp_path / "exported"
    with ScriptedProvider(script) as provider:
        options = ["--split", "lite", "--repeats", 3, "--concurrency", 1, "--out", run, "--json", *provider.options]
        summary = crosscause("eval", checkout, "--agent", "full", *options).json
    assert (summary["cases"], summary["attempts"], summary["metrics"]["line_coverage"]["mean"]) == (1, 3, 1)
    assert summary["cost"]["usage"]["requests"] == 10 and "leakage guard" in " ".join(summary["warnings"])
    assert "lease 7 expired" in provider.requests[-1].last and "lease.elapsed" in provider.requests[-1].last
    assert not any("4417" in json.dumps(asked.messages) for asked in provider.requests)

    [ours] = crosscause("distdebug", run, "--json").json["runs"]
    assert (ours["flagged_attempts"], ours["leakage"]) == (1, {})
    assert ours["per_bug"]["leased-4417"]["searches"]["run-01"]["first_files"] == ["lease/lessor.go"]
    written = crosscause("export", run, "--format", "distdebug", "--out", exported, "--json").json
    assert (written["attempts"], written["left_out"]) == (3, 0)
    assert json.loads((exported / "leased-4417/run-01/diagnosis.json").read_text())["buggy_blocks"][0]["end_line"] == 24
    again = crosscause("score", exported, "--suite", checkout, "--json").json
    assert {**again, "run": ours["run"]} == ours
    rows = crosscause("distdebug", "run", "exported", "--suite", checkout, cwd=tmp_path, env=os.environ | WIDE).stdout
    assert "compatible:scripted in full (run)" in rows and "compatible:scripted in full (exported)" in rows


def test_a_run_tops_itself_up_to_three_valid_attempts(crosscause, checkout, tmp_path):
    run, exported = tmp_path / "run", tmp_path / "exported"
    with ScriptedProvider(lambda asked: Say("Hmm.") if asked.number in (1, 3) else SUBMIT) as provider:
        options = ["--case", "leased-4417", "--toolset", "source", "--max-turns", 1, "--concurrency", 1, "--out", run]
        crosscause("eval", checkout, "--agent", "full", "--repeats", 3, "--top-up", *options, *provider.options)
    assert len(provider.requests) == 5
    crosscause("export", run, "--format", "distdebug", "--out", exported)
    assert len(list(exported.glob("leased-4417/run-*/diagnosis.json"))) == 3
    assert "fewer than 3 valid attempts" not in crosscause("distdebug", run, env=os.environ | WIDE).stdout


def test_an_attempt_that_stays_flagged_scores_nothing(crosscause, checkout, tmp_path):
    with ScriptedProvider(lambda asked: Say("As in #7788:", SUBMIT.calls)) as provider:
        options = ["--case", "leased-4417", "--toolset", "source", "--out", tmp_path, "--json", *provider.options]
        summary = crosscause("eval", checkout, "--agent", "full", *options).json
    assert len(provider.requests) == RERUNS + 1
    assert (summary["outcomes"]["invalid_submission"], summary["metrics"]["block_coverage"]["mean"]) == (1, 0)


@pytest.mark.parametrize(("agent", "told"), [("closed-book", False), ("closed-book-id", True)])
def test_closed_book(crosscause, checkout, tmp_path, agent, told):
    with ScriptedProvider(lambda asked: Say("This is leased-4417.", SUBMIT.calls)) as provider:
        options = ["--case", "leased-4417", "--out", tmp_path, "--json", *provider.options]
        summary = crosscause("eval", checkout, "--agent", agent, *options).json
    [asked] = provider.requests
    assert (asked.tools, "leased-4417" in asked.text) == (["submit_diagnosis"], told)
    assert summary["metrics"]["block_coverage"]["mean"] == 1


def test_the_locate_agent_needs_no_model(crosscause, checkout, tmp_path):
    summary = crosscause("eval", checkout, "--agent", "locate", "--out", tmp_path, "--json").json
    assert (summary["cases"], summary["metrics"]["block_coverage"]["mean"]) == (2, 1)


def test_upstreams_layout_with_malformed_attempts(crosscause, checkout, tmp_path):
    def diagnosis(**changes):
        return json.dumps({"bug_cause_description": "", "buggy_blocks": [{**BLOCK, **changes}]})

    files = {
        "leased-4417/run-1/diagnosis.json": diagnosis()[:40],
        "leased-4417/run-2/diagnosis.json": diagnosis(start_line="x"),
        "leased-4417/run-10/diagnosis.json": diagnosis(start_line="22"),
        "leased-4417/run-10/session_stats.json": '{"total_tokens": 900, "cost": null}',
        "leased-5120/run-01/session_stats.json": "{}",
        "_flagged/leased-4417/run-03/diagnosis.json": diagnosis(),
    }
    results = write_files(tmp_path, files)
    scored = crosscause("score", results, "--suite", checkout, "--json").json
    means = {key: value["mean"] for key, value in scored["metrics"].items()}
    assert (means["line_coverage"], means["block_coverage_all_bugs"], means["total_tokens"]) == (0.5, 0.5, 900)
    assert list(scored["outcomes"].values()) == [1, 2, 1, 0]
    assert "not valid JSON" in scored["warnings"][0] and "block 1 has no whole number" in scored["warnings"][1]
    assert "only in block_coverage_all_bugs: leased-5120" in crosscause("score", results, "--suite", checkout).stdout
    assert "--suite" in crosscause("score", results).refusal


@pytest.mark.parametrize(
    ("name", "events"),
    [
        ("codex_exec.log", [{"item": {"id": "4417", "command": "bash -lc 'cat a.go'", "aggregated_output": "seen"}}]),
        ("opencode_cli.log", [{"part": {"tool": "read", "state": {"input": {"filePath": "a.go"}, "output": "seen"}}}]),
        (
            "trajectory.json",
            [
                {
                    "messages": [
                        {"role": "user", "content": "#4417"},
                        {"role": "assistant", "content": "```bash\ncat a.go\n```"},
                        {"role": "user", "content": "seen"},
                    ]
                }
            ],
        ),
    ],
)
def test_each_harness_trace(tmp_path, name, events):
    trace = read_trace(write_files(tmp_path, {name: "\n".join(map(json.dumps, events))}))
    assert ("a.go" in str(trace.steps), trace.shown, GUARD.findings(trace)) == (True, ["seen"], [])


def test_half_a_surrogate_pair_in_results_is_replaced(checkout, tmp_path):
    files = {
        "leased-4417/run-01/diagnosis.json": {"bug_cause_description": "", "buggy_blocks": []},
        "leased-4417/run-01/trajectory.json": [{"command": "grep \ud800"}],
        "runs.jsonl": {"model": "\ud800"},
    }
    write_files(tmp_path, {name: json.dumps(document) for name, document in files.items()})
    scored = json.loads(score_results(tmp_path, str(checkout)).model_dump_json())
    assert (scored["model"], scored["per_bug"]["leased-4417"]["searches"]["run-01"]["first_terms"]) == ("?", ["?"])


def test_fences_that_never_close_do_not_hang(tmp_path):
    message = {"role": "assistant", "content": "```bash\nls\n```" + "x```bash\n" * 200_000}
    trace = read_trace(write_files(tmp_path, {"trajectory.json": json.dumps([message])}))
    assert trace.steps == [("bash", {"command": "ls"})]


def test_effort_too_large_to_be_real_is_left_out(checkout, tmp_path):
    for number, cost in enumerate((1e308, 1e308, 2), 1):
        files = {
            "diagnosis.json": {"bug_cause_description": "", "buggy_blocks": []},
            "session_stats.json": {"cost": cost},
        }
        write_files(tmp_path / f"leased-4417/run-{number}", {name: json.dumps(each) for name, each in files.items()})
    assert score_results(tmp_path, str(checkout)).metrics["cost"].mean == 2
