import inspect_ai
import pytest

from crosscause.agents.providers import ModelSettings
from crosscause.runs.evaluate import evaluate
from crosscause.runs.plan import Evaluation
from tests.support.incidents import answer
from tests.support.investigators import careful
from tests.support.provider import Fail, Say, ScriptedProvider, call, in_turn


def uneven(asked):
    """Right on c1 and c4, half right after a broken call on c2, and never done on c3."""
    if "(c2)" in asked.text:
        wrong = answer("post", evidence_ids=["req-2", "log-99"], verdict="Cause Found")
        turns = Say(calls=[("get_traces", "{")]), call("get_network_requests"), call("submit_diagnosis", **wrong)
        return in_turn(*turns)(asked)
    return call("search_logs") if "(c3)" in asked.text else careful(asked)


@pytest.fixture
def inspect(toy_suite, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("SCRIPTED_API_KEY", "unused")

    def inspect(provider, **options):
        (log,) = inspect_ai.eval(
            "crosscause/diagnose",
            task_args={"suite": str(toy_suite)},
            model="openai-api/scripted/model",
            model_base_url=provider.url,
            log_dir=str(tmp_path / "logs"),
            display="none",
            **options,
        )
        assert log.status == "success", log.error
        return log

    return inspect


def means(log):
    return {score.name: score.metrics["mean"].value for score in log.results.scores}


def test_inspect_gives_the_same_scores(inspect, toy_suite, tmp_path):
    with ScriptedProvider(uneven) as provider:
        model = ModelSettings(name="compatible:scripted", base_url=provider.url)
        ours = evaluate(Evaluation(suite=toy_suite, agent="full", model=model, repeats=2, out=tmp_path / "run"))
        requests = len(provider.requests)
        theirs = means(inspect(provider, epochs=2))
    assert theirs == pytest.approx({key: estimate.mean for key, estimate in ours.metrics.items()})
    assert next(iter(theirs)) == "exact"
    assert (theirs["exact"], theirs["submission_rate"]) == (0.5, 0.75)
    assert len(provider.requests) == 2 * requests
    assert any("data:image/png" in request.text for request in provider.requests[requests:])


def test_another_solver_gets_the_tools(inspect):
    from inspect_ai.solver import generate

    with ScriptedProvider(lambda asked: careful(asked) if asked.turn < 4 else Say("Done.")) as provider:
        scores = means(inspect(provider, solver=generate()))
    assert (scores["exact"], scores["evidence_seen"]) == (1, 1)


def test_an_outage_is_an_error_but_a_limit_is_a_wrong_answer(inspect):
    def script(asked):
        if "(c1)" in asked.text:
            return Fail(500, {"x-should-retry": "false"})
        return call("search_logs") if "(c2)" in asked.text else careful(asked)

    with ScriptedProvider(script) as provider:
        log = inspect(provider, max_retries=0, token_limit=5000)
    assert [sample.id for sample in log.samples if sample.error] == ["c1"]
    assert means(log)["exact"] == pytest.approx(2 / 3)
