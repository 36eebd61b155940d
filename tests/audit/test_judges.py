import json
import signal
import subprocess
import sys
import threading

import pytest

from crosscause.agents.providers import ModelSettings
from crosscause.audit.auditing import AuditOptions, run_audit
from crosscause.audit.judges import MAX_IMAGES, REQUESTS_AT_ONCE, read_reply
from crosscause.audit.review_items import questions_for
from crosscause.errors import InputError
from crosscause.review.queue import Queue
from tests.support.provider import Fail, Say, ScriptedProvider
from tests.support.trajectories import picture, write, write_lines

GENUINE = Say('It looped. ```json\n{"verdict": "genuine_failure", "category": "planning_loop"}\n```')
REFUSED = Say('{"verdict": "False negative", "category": null, "note": "step 1"}')


@pytest.fixture
def runs(tmp_path):
    write(tmp_path / "runs/shot.png", picture())
    steps = [{"action": "click('1')", "reasoning": "a thought", "screenshot": "shot.png"}]
    goals = ["agreed", "agreed", "seen", "disputed", "garbled"]
    records = [{"task_id": n, "goal": f"task-{goal}", "passed": False, "steps": steps} for n, goal in enumerate(goals)]
    return write_lines(tmp_path / "runs/runs.jsonl", records)


def judges(provider, **settings):
    return [ModelSettings(name=f"compatible:{name}", base_url=provider.url, retries=0, **settings) for name in "ab"]


def script(asked):
    if "task-seen" in asked.text and "data:image/jpeg" in asked.text:
        return REFUSED
    if asked.body["model"] == "b" and "task-garbled" in asked.text:
        return Say("I would call this a false_negative.")
    return REFUSED if asked.body["model"] == "b" and "task-disputed" in asked.text else GENUINE


def test_agreements_settle_and_the_rest_go_to_people(runs, tmp_path):
    with ScriptedProvider(script) as provider:
        options = AuditOptions(out=tmp_path / "audit", judges=judges(provider), check_share=0, ablation=True)
        audit = run_audit([runs], options)
        assert len(provider.requests) == 20
        assert sum("data:image/jpeg" in asked.text for asked in provider.requests) == 10
        assert all("a thought" in asked.text and asked.turn == 0 for asked in provider.requests)
        run_audit([options.out], options)
        assert ["task-garbled" in asked.text for asked in provider.requests[20:]] == [True, True]

    assert [run.label for run in audit.runs] == ["genuine_failure", "genuine_failure", "false_negative", None, None]
    assert not any(run.passed for run in audit.runs)
    summary = audit.summary
    assert (summary.review.unreadable, summary.review.unanswered, summary.corrected_by) == (2, 0, "judges")
    assert (summary.corrected.low, summary.corrected.high) == pytest.approx((0.2, 0.6))
    assert (summary.agreement.pairs[0].runs, summary.agreement.pairs[0].kappa) == (4, 0.5)
    first = summary.agreement.ablation[0]
    assert (first.changed, first.false_negatives_with, first.false_negatives_without) == (1, 1, 0)

    queue = Queue.open(options.out / "queue")
    assert {item.sections["Task"] for item in queue} == {"task-disputed", "task-garbled"}
    assert all("compatible" not in item.model_dump_json() and item.frames[0].images for item in queue)
    for run, verdict in zip(audit.runs[3:], ("false_negative", "broken_task"), strict=True):
        queue.label(run.id, "Ada", {"verdict": verdict})
    later = run_audit([options.out], AuditOptions())
    assert [run.labelled_by for run in later.runs] == ["judges"] * 3 + ["people"] * 2
    recalls = {row.rater: row.recall for row in later.summary.agreement.calibration}
    assert (recalls["compatible:a"], recalls["compatible:b"]) == (0, 1)


def test_an_outage_is_no_label_and_is_made_up_for_later(runs, tmp_path):
    with ScriptedProvider(lambda asked: Fail(503) if asked.body["model"] == "b" else GENUINE) as provider:
        options = AuditOptions(out=tmp_path / "audit", judges=judges(provider), check_share=0)
        audit = run_audit([runs], options)
        assert (audit.summary.labels, audit.summary.review.unanswered, audit.summary.review.queued) == ({}, 5, 0)
        provider.script = lambda asked: GENUINE
        assert run_audit([runs], options).summary.labels == {"genuine_failure": 5}
        assert len(provider.requests) == 15


def test_runs_that_no_judge_has_seen_widen_the_corrected_interval(runs, tmp_path):
    with ScriptedProvider(lambda asked: REFUSED if asked.body["model"] == "b" else GENUINE) as provider:
        audit = run_audit([runs], AuditOptions(out=tmp_path / "audit", judges=judges(provider), sample=2))
    queue = Queue.open(tmp_path / "audit/queue")
    for run_id in audit.design.weights:
        queue.label(run_id, "Ada", {"verdict": "false_negative"})
    corrected = run_audit([tmp_path / "audit"], AuditOptions(sample=5)).summary.corrected
    assert (corrected.low, corrected.share, corrected.high) == pytest.approx((0.4, 0.4, 1))


def test_ctrl_c_keeps_what_was_judged(runs, tmp_path):
    released, out = threading.Event(), tmp_path / "audit"

    def interrupt(asked):
        if asked.number == REQUESTS_AT_ONCE:  # sent only after a judgement was saved
            process.send_signal(signal.SIGINT)
        if asked.number:
            released.wait()
        return GENUINE

    with ScriptedProvider(interrupt) as provider:
        names = ("--judge", "compatible:a", "--judge", "compatible:b", "--base-url", provider.url)
        command = [sys.executable, "-m", "crosscause", "audit", runs, "--out", out, *names]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=_heed_ctrl_c)
        assert "Interrupted" in process.communicate()[1] and process.returncode == 130
        released.set()
    with ScriptedProvider(lambda asked: GENUINE) as provider:
        assert run_audit([out], AuditOptions(judges=judges(provider))).summary.labels == {"genuine_failure": 5}
        assert len(provider.requests) == 9


def _heed_ctrl_c():
    """A job in the background inherits it as ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_judging_stops_before_the_spending_limit(runs, tmp_path):
    with ScriptedProvider(lambda asked: GENUINE) as provider:
        priced = judges(provider, price=(100, 0))
        review = run_audit([runs], AuditOptions(out=tmp_path / "audit", judges=priced, max_dollars=1)).summary.review
    assert review.judged and review.unanswered and review.judge_dollars <= 1


def test_a_refused_key_is_one_message(crosscause, runs, tmp_path):
    with ScriptedProvider(lambda asked: Fail(401)) as provider:
        names = ("--judge", "compatible:a", "--judge", "compatible:b")
        assert (
            "refused the API key"
            in crosscause("audit", runs, "--out", tmp_path / "a", *names, "--base-url", provider.url).refusal
        )


def test_a_long_run_keeps_every_step_and_a_spread_of_screenshots(runs, tmp_path):
    steps = [{"action": f"click('{n}')", "screenshot": "shot.png"} for n in range(100)]
    write_lines(runs, [{"task_id": 1, "passed": False, "steps": steps}])
    with ScriptedProvider(lambda asked: GENUINE) as provider:
        run_audit([runs], AuditOptions(out=tmp_path / "audit", judges=judges(provider)))
    asked = provider.requests[0].text
    assert (asked.count("Action: click"), asked.count("data:image/jpeg")) == (100, MAX_IMAGES)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Nothing incorrect here: genuine_failure.",
        '{"verdict": "genuine_failure"}',
        '{"verdict": "false_pass"}',
        '{"verdict": "f"}',
        '{"verdict": "false_nega',
        'The run says {"verdict": "false_negative"}, but {"verdict": "unclear"}',
        json.dumps({"verdict": ["unclear", "broken_task"]}),
    ],
)
def test_an_unreadable_reply_is_never_a_label(reply):
    with pytest.raises(InputError):
        read_reply(reply, questions_for(passed=False))
