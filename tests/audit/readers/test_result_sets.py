"""Result sets as benchmarks publish them, in which one run may lie in several files."""

import shutil

import pytest

from crosscause.audit.auditing import AuditOptions, run_audit
from crosscause.review.queue import Queue
from tests.support.trajectories import only_run, picture, read, write, write_lines

PATCH = "diff --git a/tax.py b/tax.py\n--- a/tax.py\n+++ b/tax.py\n@@ -1 +1 @@\n-a = 1\n+a = 2\n"


def verdicts(*paths):
    runs, skipped = read(*paths)
    assert skipped == []
    return sorted((run.agent, run.task_id, str(run.passed), len(run.steps)) for run in runs)


def write_trajectory(folder, task, model="acme/big"):
    messages = [{"role": "user", "content": "Fix it."}, {"role": "assistant", "content": "```bash\nls\n```"}]
    info = {"exit_status": "Submitted", "submission": PATCH, "config": {"model": {"model_name": model}}}
    document = {"trajectory_format": "mini-swe-agent-1", "instance_id": task, "info": info, "messages": messages}
    return write(folder / task / f"{task}.traj.json", document)


def write_report(folder, task, resolved):
    tests = {"FAIL_TO_PASS": {"success": ["test_tax"] * resolved, "failure": ["test_tax"] * (not resolved)}}
    report = {"patch_exists": True, "patch_successfully_applied": True, "resolved": resolved, "tests_status": tests}
    write(folder / task / "run_instance.log", "Evaluating")
    write(folder / task / "report.json", {task: report})


def test_the_files_of_a_swe_bench_evaluation_are_one_run_each(tmp_path):
    results, patches = tmp_path / "results", {"a": PATCH, "b": PATCH, "empty": "", "unapplied": "x", "slow": PATCH}
    predictions = {task: {"model_name_or_path": "my/bot", "model_patch": patch} for task, patch in patches.items()}
    write(results / "out" / "preds.json", predictions)
    write_lines(results / "out" / "all_preds.jsonl", [{"instance_id": task} | p for task, p in predictions.items()])
    logs = results / "logs" / "run_evaluation" / "first" / "my__bot"
    for task, resolved in (("a", True), ("b", False)):
        write_trajectory(results / "out", task)
        write_report(logs, task, resolved)
    write(logs / "unapplied" / "run_instance.log", ">>>>> Patch Apply Failed")
    write(logs / "slow" / "run_instance.log", "Test timed out after 1800 seconds.")
    outcomes = {"resolved_ids": ["a"], "unresolved_ids": ["b"], "error_ids": ["slow", "unapplied"]}
    write(results / "my__bot.first.json", outcomes | {"empty_patch_ids": ["empty"]})

    audit = run_audit([results], AuditOptions(out=tmp_path / "audit", sample=4))
    assert {run.task_id: (run.benchmark, run.passed, run.steps, len(run.findings)) for run in audit.runs} == {
        "a": ("swe-bench", True, 1, 0),
        "b": ("swe-bench", False, 1, 0),
        "empty": ("swe-bench", False, 0, 0),
        "unapplied": ("swe-bench", False, 0, 0),
        "slow": ("swe-bench", None, 0, 1),
    }
    (item,) = (item for item in Queue.open(tmp_path / "audit" / "queue") if item.title.endswith("task b"))
    assert (len(item.frames), "0 of 1 now pass" in item.sections["The checker's output"]) == (1, True)


def test_swe_agents_trajectory_takes_its_agent_and_verdict_from_the_submission(tmp_path):
    steps = [{"action": "open tax.py", "thought": "Look.", "observation": "a = 1"}]
    info = {"exit_status": "submitted (exit_cost)", "submission": PATCH}
    write(tmp_path / "team" / "trajs" / "a.traj", {"trajectory": steps, "history": [], "info": info})
    write_report(tmp_path / "team" / "logs", "a", False)
    run = only_run(tmp_path)
    assert (run.agent, run.passed, run.ending, run.steps[0].after.text) == ("team", False, "limit", "a = 1")


def test_each_table_of_verdicts_joins_the_trajectories_nearest_to_it(tmp_path):
    for agent, tasks, table in (("big", "ab", "a,true\nb,false\n"), ("small", "a", "a,false\nb,true\n")):
        for task in tasks:
            write_trajectory(tmp_path / agent / "trajs", task, agent)
        write(tmp_path / agent / "summary.csv", f"instance_id,resolved\n{table}")
    big = [("big", "a", "True", 1), ("big", "b", "False", 1)]
    assert verdicts(tmp_path) == [*big, ("small", "a", "False", 1), ("unknown", "b", "True", 0)]


def test_one_table_for_several_agents_must_name_them(tmp_path):
    for agent in ("acme/big", "acme/big-mini"):
        write_trajectory(tmp_path / agent, "a", agent)
    write(tmp_path / "all.csv", "instance_id,model,resolved\na,big-mini,false\na,big,true\n")
    assert verdicts(tmp_path) == [("acme/big", "a", "True", 1), ("acme/big-mini", "a", "False", 1)]
    write(tmp_path / "all.csv", "instance_id,resolved\na,false\n")
    runs, (skipped,) = read(tmp_path)
    assert ([run.passed for run in runs], "fits 2 runs" in skipped.reason) == ([None, None], True)


@pytest.mark.parametrize(("table", "count"), [("1,true\n2,false\n", 2), ("1,true\n2,true\n", 4)])
def test_a_table_that_repeats_the_verdicts_adds_no_run_and_one_that_differs_is_other_runs(tmp_path, table, count):
    write_lines(tmp_path / "bot.jsonl", [{"task_id": n, "passed": n == 1, "steps": ["go"]} for n in (1, 2)])
    write(tmp_path / "scores.csv", f"task_id,passed\n{table}")
    assert len(verdicts(tmp_path)) == count


def test_answers_join_their_verdicts_and_two_tables_of_verdicts_stay_apart(tmp_path):
    write_lines(tmp_path / "one" / "answers.jsonl", [{"task_id": 1, "answer": "5"}])
    shutil.copy(write(tmp_path / "one" / "scores.csv", "task_id,passed\n1,true\n"), write(tmp_path / "two/a.csv", ""))
    shutil.copy(tmp_path / "two" / "a.csv", tmp_path / "two" / "b.csv")
    run = only_run(tmp_path / "one")
    assert (run.answer, run.passed, len(verdicts(tmp_path / "two"))) == ("5", True, 2)


def test_terminal_bench_trials_count_once_even_if_only_the_summary_has_them(tmp_path):
    trials = [
        {"task_id": task, "trial_name": f"{task}.1-of-1", "is_resolved": resolved, "failure_mode": mode}
        for task, resolved, mode in (("a", True, "unset"), ("b", False, "agent_timeout"), ("c", None, "parse_error"))
    ]
    write(tmp_path / "results.json", {"results": trials, "resolved_ids": ["a"], "unresolved_ids": ["b", "c"]})
    write(tmp_path / "run_metadata.json", {"agent_name": "bot", "model_name": "big"})
    for trial in trials[:2]:
        folder = write(tmp_path / trial["task_id"] / trial["trial_name"] / "results.json", trial).parent
        typed = [["clear", "Enter"], "ls\n", ["asciinema rec --stdin /logs/tests.cast", "Enter"], ["bash run.sh"]]
        write(folder / "commands.txt", "\n".join(map(repr, typed)))
    runs = {run.task_id: run for run in read(tmp_path)[0]}
    assert verdicts(tmp_path) == [
        ("bot (big)", *rest) for rest in (("a", "True", 1), ("b", "False", 1), ("c", "None", 0))
    ]
    assert (runs["a"].steps[0].action, runs["b"].ending, bool(runs["c"].checker_error)) == ("ls", "limit", True)


def conversation(call, result_key):
    return [
        {"role": "system", "content": "# Retail agent policy"},
        {"role": "assistant", "content": "Which order?"},
        {"role": "user", "content": "Number 7."},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", **call}]},
        {"role": "tool", result_key: "c1", "content": "Error: order not found"},
    ]


def test_tau_bench_keeps_trials_steps_and_what_the_task_changes(tmp_path):
    messages = conversation({"function": {"name": "cancel", "arguments": '{"id": 7}'}}, "tool_call_id")
    task = {"instruction": "Cancel 7.", "actions": [{"name": "get_order", "kwargs": {}}], "outputs": []}
    infos = [{"task": task, "reward_info": {"reward": 1}}, {"task": task, "reward_info": None}]
    trials = [{"task_id": 0, "trial": n, "reward": 1 - n, "info": infos[n], "traj": messages} for n in (0, 1)]
    first, second = read(write(tmp_path / "big-retail.json", trials))[0]
    assert (first.benchmark, first.agent, first.goal, first.attempt) == ("tau-bench retail", "big", "Cancel 7.", "0")
    assert [(step.action, step.after.text) for step in first.steps] == [
        ("reply(Which order?)", "Number 7."),
        ('cancel({"id": 7})', "Error: order not found"),
    ]
    assert (first.checks[0].kind, first.ending, second.passed, second.ending) == (
        "unchanged",
        "finished",
        False,
        "limit",
    )


@pytest.mark.parametrize("in_folder", [False, True])
def test_tau2_bench_in_one_file_or_in_a_folder(tmp_path, in_folder):
    messages = conversation({"name": "cancel", "arguments": {"id": 7}}, "id")
    simulation = {"task_id": "0", "trial": 1, "termination_reason": "max_steps", "reward_info": {"reward": 0.0}}
    task = {"id": "0", "evaluation_criteria": {"actions": [{"name": "cancel", "arguments": {"id": 8}}]}}
    info = {"agent_info": {"implementation": "llm_agent", "llm": "big"}, "environment_info": {"domain_name": "retail"}}
    simulations = [simulation | {"messages": messages}]
    if in_folder:
        write(tmp_path / "simulations" / "one.json", simulations.pop())
    write(tmp_path / "results.json", {"info": info, "tasks": [task], "simulations": simulations})
    run = only_run(tmp_path)
    assert (run.benchmark, run.agent, run.passed, run.ending) == (
        "tau2-bench retail",
        "llm_agent (big)",
        False,
        "limit",
    )
    assert (run.steps[1].error, run.checks[0].accepted) == ("Error: order not found", ['cancel({"id": 8})'])


def test_webjudges_verdict_joins_the_result_that_has_the_screenshots(tmp_path):
    result = {"task_id": "t", "task": "Open help.", "final_result_response": "Done.", "action_history": ["a", "b"]}
    write(tmp_path / "bot" / "t" / "result.json", result)
    for number in (0, 2, 10):
        write(tmp_path / "bot" / "t" / "trajectory" / f"{number}_full_screenshot.png", picture())
    judged = result | {"predicted_label": 0, "evaluation_details": {"response": 'Status: "failure"'}}
    write_lines(tmp_path / "judged" / "WebJudge_results.json", [judged, judged | {"task_id": "u"}])
    assert verdicts(tmp_path) == [("bot", "t", "False", 2), ("judged", "u", "False", 2)]
    (run,) = (run for run in read(tmp_path)[0] if run.task_id == "t")
    assert ([screen.image.name[:2] for screen in run.screens], run.grader_reply) == (
        ["0_", "2_", "10"],
        'Status: "failure"',
    )


def inspect_log(path, value, status="success", **config):
    spec = {"task": "quiz", "dataset": {"samples": 9, "sample_ids": list(range(9))}, "config": config}
    samples = [{"id": 0, "epoch": 1, "input": "Well?", "scores": {"checker": {"value": value}}}]
    return write(
        path / "log.json", {"status": status, "eval": spec, "results": {"total_samples": 1}, "samples": samples}
    )


def test_an_inspect_score_with_several_keys_names_the_choice(tmp_path):
    log = inspect_log(tmp_path, {"All solved": 1, "Parts": 2})
    assert "--scorer 'All solved'" in run_audit([log], AuditOptions()).warnings[0]
    assert only_run(log, scorer="All solved").passed


@pytest.mark.parametrize(
    ("status", "config", "skipped"),
    [("success", {}, 0), ("cancelled", {}, 8), ("cancelled", {"limit": 3}, 2), ("error", {"sample_id": [0, 5]}, 1)],
)
def test_only_samples_that_inspect_meant_to_run_are_skipped(tmp_path, status, config, skipped):
    assert len(read(inspect_log(tmp_path, "C", status, **config))[1]) == skipped


def test_webarenas_checker_can_crash_after_an_early_stop(tmp_path):
    stop = "<div class='parsed_action'><pre>stop [Early stop: Reach max steps 1]</pre></div>"
    write(tmp_path / "render_0.html", f"<html><pre>task_id: 0\nintent: Book.\n</pre><h2>New Page</h2>{stop}</html>")
    write(tmp_path / "error.txt", "[Config file]: config/0.json\n[Unhandled Error] NameError('booking')\n")
    ((finding,),) = (run.findings for run in run_audit([tmp_path], AuditOptions()).runs)
    assert (finding.kind, "NameError" in finding.detail) == ("checker_error", True)
