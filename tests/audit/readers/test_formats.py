import base64
import gzip
import json
import pickle
import subprocess
import sys
import tracemalloc
import zipfile
from collections import Counter
from contextlib import suppress
from types import SimpleNamespace

import pytest

from crosscause.audit.readers.pickles import load_inert
from crosscause.cases.trajectory import Requirement
from crosscause.errors import InputError
from tests.support.trajectories import only_run, picture, read, write, write_lines


def osworld_run(root, actions, result=None):
    folder = root / "results/pyautogui/screenshot/vendor/model/calc/abc"
    lines = [
        {"step_num": n, "action_timestamp": "20260101@120000", "action": action, "screenshot_file": f"step_{n}.png"}
        for n, action in enumerate(actions, 1)
    ]
    write_lines(folder / "traj.jsonl", lines)
    write(folder / "step_1.png", picture())
    if result is not None:
        write(folder / "result.txt", result)
    task = {"id": "abc", "instruction": "Sum it", "evaluator": {"func": "infeasible"}}
    write(root / "evaluation_examples/examples/calc/abc.json", task)
    return folder


def test_osworld_finds_its_task_and_a_model_with_a_slash(tmp_path):
    run = only_run(osworld_run(tmp_path, ["pyautogui.click(1, 2)", "FAIL"], "1.0\n"))
    assert (run.agent, run.goal, run.passed, run.ending) == ("vendor/model", "Sum it", True, "gave_up")
    assert run.checks == [Requirement(kind="impossible")]
    assert [step.after.image is not None for step in run.steps] == [True, False]


def test_a_crashed_osworld_run_is_unscored_and_a_torn_one_skipped(tmp_path):
    lines = osworld_run(tmp_path, ["WAIT"]) / "traj.jsonl"
    write(tmp_path / "results/summary/results.json", [{"application": "calc", "task_id": "abc", "score": 0}])
    write(lines, lines.read_text() + '{"Error": "Time limit exceeded"}\n')
    run = only_run(tmp_path)
    assert (run.passed, run.ending, run.error) == (None, "error", "Time limit exceeded")
    write(lines, lines.read_text()[:-9])
    runs, (skipped,) = read(tmp_path)
    assert not runs and "half written" in skipped.reason


def render(task_id, *actions, extra=""):
    image = base64.b64encode(picture()).decode()
    pages = "".join(
        f"<h2>New Page</h2><h3 class='url'><a href=x>URL: http://shop.test/{n}</a></h3>"
        f"<div class='state_obv'><pre>page <{n}></pre><div><img src='data:image/png;base64,{image}'/>"
        f"<div class='raw_parsed_prediction'><pre>thinking</pre></div>"
        f"<div class='parsed_action'><pre>{action}</pre></div>"
        for n, action in enumerate(actions)
    )
    checker = {"eval_types": ["string_match"], "reference_answers": {"must_include": ["5", "red"]}}
    return (
        f"<html><body><pre>task_id: {task_id}\nintent: How many?\n{extra}eval: {checker}\n</pre>{pages}</body></html>"
    )


def test_webarena_takes_its_verdicts_from_the_log_outside(tmp_path):
    folder = tmp_path / "results"
    write(folder / "render_1.html", render(1, "click [3]", "stop [5 [red] ones]"))
    write(folder / "render_2.html", render(2, "none", "stop [Early stop: Reach max steps 30]", extra="image: None\n"))
    write(folder / "render_3.html", render(3, "click [3]"))
    write(folder / "render_4.html", render(4, "click [3]")[:-40])
    write(folder / "config.json", {"model": "some-model"})
    write(folder / "log_files.txt", "log_files/a.log\n")
    log = ["[Config file]: c/1.json", "[Result] (PASS) c/1.json", "[Config file]: c/2.json", "[Result] (FAIL) c/2.json"]
    write(
        tmp_path / "log_files/a.log",
        "\n".join(f"12:00 - INFO - {line}" for line in [*log, "[Config file]: c/3.json", "[OpenAI Error] 500"]),
    )
    (first, second, third), (torn,) = read(folder)
    assert (first.agent, first.passed, first.answer, len(first.checks)) == ("some-model", True, "5 [red] ones", 2)
    assert (first.start.text, first.steps[0].after.url, first.start.image) == (
        "page <0>",
        "http://shop.test/1",
        picture(),
    )
    assert (second.benchmark, second.passed, second.answer, second.ending) == ("visualwebarena", False, None, "limit")
    assert (third.passed, third.ending) == (None, "error")
    assert torn.path.endswith("render_4.html")


def test_webarena_verified(tmp_path):
    expected = {
        "task_type": "retrieve",
        "status": "success",
        "retrieved_data": [{"month": "May", "count": 8.0}, ["a", "b"]],
    }
    write(
        tmp_path / "out/7/agent_response.json", {"status": "SUCCESS", "retrieved_data": [{"month": "May", "count": 9}]}
    )
    write(
        tmp_path / "out/7/eval_result.json",
        {"task_id": 7, "score": 0.0, "evaluators_results": [{"expected": expected}]},
    )
    tasks = write(tmp_path / "tasks.json", [{"sites": [], "task_id": 7, "intent": "Count", "eval": []}])
    run = only_run(tmp_path / "out", tasks=[tasks])
    assert (run.goal, run.answer, run.passed) == ("Count", "May 9", False)
    assert [check.accepted for check in run.checks] == [["May 8"], ["a", "b"]]


class Planted:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def browsergym_run(root, planted=None):
    folder = root / "2026-01-01_10-00-00_Bot_on_workarena.order_3"
    actions = ["click('1')", "send_msg_to_user('It\\'s 5')", None]
    for n, action in enumerate(actions):
        seen = {"goal": "Order", "url": f"u{n}", "axtree_txt": f"page {n}", "last_action_error": "Timeout" * (n == 1)}
        step = SimpleNamespace(obs=seen, action=action, agent_info={"think": f"thought {n}"}, task_info=planted)
        write(folder / f"step_{n}.pkl.gz", gzip.compress(pickle.dumps(step)))
    write(folder / "screenshot_step_1.png", picture())
    write(folder / "summary_info.json", {"cum_reward": 0, "terminated": True, "stats.cum_cost": 0.5})
    return folder


def test_browsergym_pairs_each_action_with_what_followed(tmp_path):
    run = only_run(browsergym_run(tmp_path))
    assert (run.benchmark, run.agent, run.task_id, run.attempt) == ("workarena", "Bot", "workarena.order", "3")
    assert (run.answer, run.passed, run.ending, run.cost_usd) == ("It's 5", False, "finished", 0.5)
    first, _ = run.steps
    assert (first.reasoning, first.error, first.after.text) == ("thought 0", "Timeout", "page 1")
    assert first.after.image.name == "screenshot_step_1.png"


def test_a_pickle_runs_nothing_and_imports_nothing(tmp_path):
    folder = browsergym_run(tmp_path, Planted(tmp_path / "ran"))
    write(folder / "exp_args.pkl", b"ctabnanny\ncheck\n(S'x'\ntR.")
    assert only_run(folder).goal == "Order"
    assert not (tmp_path / "ran").exists() and "tabnanny" not in sys.modules


def test_a_browsergym_run_without_a_summary_is_unscored_and_one_with_a_gap_skipped(tmp_path):
    folder = browsergym_run(tmp_path)
    (folder / "summary_info.json").unlink()
    assert only_run(tmp_path).passed is None
    (folder / "step_1.pkl.gz").unlink()
    assert read(tmp_path)[1][0].reason == "step_1.pkl.gz is missing"


def test_agent_reward_bench(tmp_path):
    steps = [{"num": 0, "action": "report_infeasible(reason='Not sold')", "axtree": "a"}, {"num": 1, "action": None}]
    document = {
        "benchmark": "webarena",
        "agent": "Bot",
        "summary_info": {"cum_reward": 1, "terminated": True},
        "steps": steps,
    }
    write(tmp_path / "cleaned/webarena/Bot/exp/webarena.5.json", document)
    image = write(tmp_path / "screenshots/webarena/Bot/webarena.5/screenshot_step_0.png", picture())
    run = only_run(tmp_path / "cleaned")
    assert (run.task_id, run.passed, run.ending, run.answer) == ("webarena.5", True, "gave_up", "Not sold")
    assert (len(run.steps), run.start.image) == (1, image.resolve())


INSPECT_TASK = """
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import exact, includes
replies = [ModelOutput.from_content("mockllm", text) for text in ("$5.00", "Paris")]
for reply in replies:
    reply.usage = ModelUsage()
samples = [Sample("Price? " * 50, target="5"), Sample("Capital?", target=["Paris", "Lutetia"])]
model = get_model("mockllm/model", custom_outputs=replies)
eval(Task(samples, scorer=[exact(), includes()], name="quiz"), model, log_dir=sys.argv[1], max_samples=1)
"""


def test_a_zstandard_log_from_inspect_itself(tmp_path):
    subprocess.run([sys.executable, "-c", INSPECT_TASK, tmp_path / "logs"], check=True, cwd=tmp_path)
    (log,) = (tmp_path / "logs").glob("*.eval")
    assert {member.compress_type for member in zipfile.ZipFile(log).infolist()} == {93}
    (price, capital), skipped = read(log.rename(tmp_path / "renamed.bin"), scorer="includes")
    assert (price.benchmark, price.answer, price.passed, price.goal[:13]) == ("quiz", "$5.00", True, "Price? Price?")
    assert (capital.checks[0].accepted, skipped) == (["Paris", "Lutetia"], [])
    torn = write(tmp_path / "torn.eval", (tmp_path / "renamed.bin").read_bytes()[:-100])
    assert "half written" in read(torn)[1][0].reason


def test_inspect_counts_crashed_and_missing_samples(tmp_path):
    call = {"id": "a", "function": "bash", "arguments": {"cmd": "ls"}}
    messages = [
        {"role": "assistant", "content": [{"type": "reasoning", "reasoning": "look"}], "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "attachment://k"},
    ]
    graded = {"model_graded_qa": {"value": "I", "explanation": "Mark: C"}}
    samples = [
        {"id": 1, "epoch": 1, "messages": messages, "attachments": {"k": "files"}, "scores": graded},
        {"id": 2, "epoch": 1, "error": {"message": "sandbox died"}},
        {"id": 3, "epoch": 1, "scores": {"s": {"value": float("nan")}}},
    ]
    log = {"status": "cancelled", "eval": {"task": "t", "dataset": {"sample_ids": [1, 2, 3, 4]}}, "samples": samples}
    (first, crashed, ungraded), (missing,) = read(write(tmp_path / "log.json", log))
    assert (first.passed, first.grader_reply, first.steps[0].after.text) == (False, "Mark: C", "files")
    assert (crashed.passed, crashed.ending, ungraded.passed) == (None, "error", None)
    assert missing.place == "sample 4, epoch 1"


def atif_step(command, **more):
    calls = [{"tool_call_id": "c", "function_name": "bash", "arguments": {"command": command}}]
    return {
        "source": "agent",
        "tool_calls": calls,
        "observation": {"results": [{"source_call_id": "c", "content": "ok"}]},
        **more,
    }


def test_a_harbor_trial_joins_continuations_and_leaves_out_copied_context(tmp_path):
    trial, head = tmp_path / "job/fix__x1", {"schema_version": "ATIF-v1.7", "agent": {"name": "bot"}}
    steps = [{"source": "user", "message": "Fix it"}, atif_step("ls")]
    first = write(
        trial / "agent/trajectory.json", head | {"steps": steps, "continued_trajectory_ref": "trajectory.cont-1.json"}
    )
    later = write(
        trial / "agent/trajectory.cont-1.json",
        head | {"steps": [atif_step("ls", is_copied_context=True), atif_step("make")]},
    )
    assert only_run(first.parent).passed is None

    write(trial / "verifier/reward.txt", "0\n")
    write(trial / "verifier/test-stdout.txt", "1 failed")
    write(tmp_path / "job/result.json", {"n_total_trials": 1, "trial_results": [{"task_checksum": "x"}]})
    run = only_run(tmp_path)
    assert (run.format, run.task_id, run.goal, run.passed, run.checker_output) == (
        "harbor",
        "fix",
        "Fix it",
        False,
        "1 failed",
    )
    assert [step.action for step in run.steps] == ['bash({"command": "ls"})', 'bash({"command": "make"})']

    exception = {"exception_type": "AgentTimeoutError", "exception_message": "late"}
    write(
        trial / "result.json",
        {"task_name": "mend", "verifier_result": {"rewards": {"reward": 1}}, "exception_info": exception},
    )
    run = only_run(tmp_path)
    assert (run.task_id, run.passed, run.ending) == ("mend", True, "limit")
    later.unlink()
    assert "continuation" in read(tmp_path)[1][0].reason


def test_mini_swe_agent(tmp_path):
    messages = [
        {"role": "user", "content": "Fix it"},
        {"role": "user", "content": "Give one action", "extra": {"interrupt_type": "FormatError"}},
        {"role": "assistant", "content": "Two looks", "extra": {"actions": [{"command": "ls"}, {"command": "pwd"}]}},
        *({"role": "tool", "content": "...", "extra": {"raw_output": output}} for output in ("a.py", "/src")),
        {"role": "exit", "content": ""},
    ]
    document = {"trajectory_format": "mini-swe-agent-1.1", "instance_id": "bug-1", "messages": messages}
    run = only_run(write(tmp_path / "x.json", document | {"info": {"exit_status": "LimitsExceeded"}}))
    assert (run.task_id, run.passed, run.ending) == ("bug-1", None, "limit")
    assert [(step.action, step.after.text) for step in run.steps] == [("", None), ("ls", "a.py"), ("pwd", "/src")]


@pytest.mark.parametrize(
    ("name", "formats", "verdicts"),
    [
        ("agentlab-runs", {"browsergym": 4}, {True: 4}),
        ("atif", {"atif": 3}, {None: 3}),
        ("inspect-logs", {"inspect": 12}, {None: 10, True: 1, False: 1}),
        ("mini-swe-agent", {"mini-swe-agent": 2}, {None: 2}),
        ("osworld-runs", {"osworld": 3}, {False: 2, None: 1}),
        ("web-agent-runs", {"jsonl": 496}, {False: 384, True: 112}),
        ("webarena-runs", {"webarena": 2}, {None: 2}),
        ("webarena-verified", {"webarena-verified": 2}, {False: 1, True: 1}),
    ],
)
def test_real_runs(shared_data, name, formats, verdicts):
    runs, skipped = read(shared_data / "trajectories" / name)
    assert (Counter(run.format for run in runs), Counter(run.passed for run in runs), skipped) == (
        formats,
        verdicts,
        [],
    )
    assert all(run.goal for run in runs)


def test_the_stored_judges_and_screen_descriptions_are_not_read(tmp_path):
    record = {"task_id": "t", "cum_reward": 0.0, "truncated": True, "steps": [{"action": "click('1')"}]}
    extras = {"judges": {"a": {"verdict": 1, "text": "success"}}, "last_screens_described": ["a CAPTCHA"]}
    plain = only_run(write(tmp_path / "runs.jsonl", json.dumps(record)))
    assert only_run(write(tmp_path / "runs.jsonl", json.dumps(record | extras))) == plain


@pytest.mark.parametrize("data", [b"Nr\0\0\0\x01.", b"\x96\0\0\0\x10\0\0\0\0.", b"\x8e\0\0\0\x10\0\0\0\0."])
def test_a_size_that_a_pickle_only_claims_takes_no_memory(tmp_path, data):
    path = write(tmp_path / "step_0.pkl", data)
    tracemalloc.start()
    try:
        with suppress(InputError):
            load_inert(path)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


def test_deeply_nested_tuples_do_not_end_the_process(tmp_path):
    assert load_inert(write(tmp_path / "step_0.pkl", b"})" + b"\x85" * 200_000 + b"Ns.")) == {((),): None}


def test_a_damaged_pickle_is_named(tmp_path):
    write(browsergym_run(tmp_path) / "exp_args.pkl", b"\xff")
    assert read(tmp_path)[1][0].reason == "exp_args.pkl is damaged, or half written"


def test_calls_and_fences_that_never_close_do_not_hang(tmp_path):
    action = "report_infeasible('No')\n" + "send_msg_to_user(\n" * 100_000
    record = {"task_id": "t", "cum_reward": 0, "steps": [action]}
    assert only_run(write_lines(tmp_path / "runs.jsonl", [record])).answer == "No"
    reply = {"role": "assistant", "content": "```bash\nls\n```" + "x```bash\n" * 200_000}
    assert [step.action for step in only_run(write(tmp_path / "chat.json", [reply])).steps] == ["ls"]
