from crosscause.audit.auditing import AuditOptions, run_audit
from tests.support.incidents import TRACE, answer
from tests.support.provider import ScriptedProvider, call, in_turn
from tests.support.trajectories import read


def investigate(asked):
    looks = (call("view_screenshot"), call("get_network_requests"), call("get_traces", trace_id=TRACE))
    if "(c1)" in asked.text:
        return call("submit_diagnosis", **answer("web", evidence_ids=["log-99"]))
    if "(c2)" in asked.text:
        return in_turn(*looks, call("submit_diagnosis", **answer("web", evidence_ids=["req-2"])))(asked)
    if "(c3)" in asked.text:
        return in_turn(*looks, call("submit_diagnosis", **answer("web", explanation="The post service refused.")))(
            asked
        )
    return call("submit_diagnosis", verdict="healthy")


def test_our_own_runs_say_why_the_cause_was_missed(crosscause, toy_suite, tmp_path):
    with ScriptedProvider(investigate) as provider:
        done = crosscause("eval", toy_suite, "--agent", "full", *provider.options, "--out", tmp_path / "run")
    assert done.returncode == 0, done.stderr
    audit = crosscause("audit", tmp_path / "run", "--json", "--sample", 4, "--out", tmp_path / "audit").json
    runs = {run["task_id"]: run for run in audit["runs"]}
    assert {task: (run["passed"], [found["kind"] for found in run["findings"]]) for task, run in runs.items()} == {
        "c1": (False, ["invented_citation", "evidence_not_fetched"]),
        "c2": (False, ["evidence_misattributed"]),
        "c3": (False, ["wrong_field"]),
        "c4": (True, []),
    }
    assert runs["c2"]["findings"][0]["steps"] == [2, 3]
    assert len(list((tmp_path / "audit/queue/images").iterdir())) == 1

    crosscause("export", tmp_path / "run", "--out", tmp_path / "atif")
    exported, _ = read(tmp_path / "atif")
    assert {run.task_id: run.passed for run in exported} == {task: run["passed"] for task, run in runs.items()}

    attempts = tmp_path / "run" / "attempts.jsonl"
    attempts.write_bytes(attempts.read_bytes()[:-20])
    summary = crosscause("audit", tmp_path / "run", "--json").json["summary"]
    assert (summary["runs"], summary["skipped"]) == (3, 1)


def test_an_attempt_that_ran_into_the_turn_limit_did_not_stop_early(crosscause, toy_suite, tmp_path):
    with ScriptedProvider(lambda asked: call("view_screenshot")) as provider:
        crosscause("eval", toy_suite, "--agent", "full", *provider.options, "--max-turns", 1, "--out", tmp_path / "run")
    run = next(run for run in run_audit([tmp_path / "run"], AuditOptions()).runs if run.task_id == "c1")
    assert [found.kind for found in run.findings] == ["evidence_not_fetched", "limit_reached"]
    assert (run.ending, run.suggested_category) == ("limit", "unclear")
