import json

import pytest

from crosscause import InputError
from crosscause.agents import retries
from crosscause.agents.command.replies import read_reply
from crosscause.agents.providers import ModelSettings
from crosscause.runs.evaluate import evaluate
from crosscause.runs.plan import Evaluation
from tests.runs.test_own_sdk import never_stops
from tests.support.provider import Fail, Raw, Say, ScriptedProvider, call


@pytest.fixture
def run(toy_suite, tmp_path, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_BACKOFF_SECONDS", 0.001)
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, "test-key-0123456789")

    def evaluate_with(script, name="compatible:scripted", agent="full", asked=None, **settings):
        with ScriptedProvider(script if callable(script) else lambda _: script) as provider:
            monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
            address = provider.root if name.startswith(("anthropic", "google")) else provider.url
            model = ModelSettings(name=name, base_url=address, retries=1, **settings)
            run = Evaluation(suite=toy_suite, agent=agent, model=model, cases=["c4"], out=tmp_path, **asked or {})
            return evaluate(run), provider.requests

    return evaluate_with


def raw(document):
    return Raw(json.dumps(document).encode())


def chat(reason, **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": ""} | message, "finish_reason": reason}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return raw(
        {"id": "x", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}
    )


def claude(reason, *content):
    head = {"id": "x", "type": "message", "role": "assistant", "model": "m", "stop_reason": reason}
    return raw(head | {"content": content, "usage": {"input_tokens": 100, "output_tokens": 10}})


def gemini(reason):
    counts = {"promptTokenCount": 100, "thoughtsTokenCount": 10}
    return raw({"candidates": [{"content": {"role": "model"}, "finishReason": reason}], "usageMetadata": counts})


def response(reason):
    head = {"id": "x", "object": "response", "created_at": 1, "model": "m", "status": "incomplete"}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    thought = {"type": "reasoning", "id": "rs_1", "summary": []}
    return raw(head | {"incomplete_details": {"reason": reason}, "output": [thought], "usage": usage})


@pytest.mark.parametrize(
    ("name", "reply", "bought", "warning"),
    [
        ("compatible:m", chat("length", reasoning_content="Hmm"), 1, "cut off"),
        ("compatible:m", chat("length", content="First, I will"), 2, "cut off"),
        ("openai-responses:m", response("max_output_tokens"), 1, "cut off"),
        ("anthropic:m", claude("max_tokens", {"type": "thinking", "thinking": "Hmm", "signature": "s"}), 1, "cut off"),
        ("google:m", gemini("MAX_TOKENS"), 1, "cut off"),
        ("compatible:m", chat("stop", refusal="I cannot help."), 1, "refused"),
        ("anthropic:m", claude("refusal"), 1, "refused"),
        ("google:m", gemini("SAFETY"), 1, "refused"),
    ],
)
def test_a_reply_that_was_cut_off_or_refused_ends_the_attempt_and_is_named(run, name, reply, bought, warning):
    summary, requests = run(reply, name)
    assert len(requests) == summary.cost.usage.requests == bought
    assert (summary.failure_modes["no_submission"], summary.complete) == (1, True)
    assert warning in summary.warnings[0]


@pytest.mark.parametrize(
    ("agent", "reason"), [("full", "error"), ("full", "abort"), ("full", None), (never_stops, "error")]
)
def test_a_servers_failure_under_status_200_is_not_scored(run, agent, reason):
    summary, requests = run(chat(reason), agent=agent)
    assert (len(requests), summary.outcomes["infrastructure_error"], summary.metrics["exact"].mean) == (4, 1, None)


@pytest.mark.parametrize(
    ("name", "tokens"),
    [
        ("openai:gpt-5.2", 32_000),
        ("openai:gpt-4o", 8192),
        ("anthropic:claude-opus-4-8", 32_000),
        ("anthropic:claude-3-5-haiku-latest", 8192),
        ("google:gemini-2.5-pro", 32_000),
        ("compatible:Qwen/Qwen3-8B", 32_000),
        ("compatible:llama-3.1-8b", 8192),
    ],
)
def test_a_model_that_reasons_gets_more_room(name, tokens):
    assert ModelSettings(name=name).max_output_tokens == tokens


def test_a_server_that_allows_less_output_is_asked_for_less(run):
    def limit_of(asked):
        return asked.body.get("max_tokens") or asked.body["max_completion_tokens"]

    def small(asked):
        refusal = "'max_tokens' is too large: 32000. This model's maximum context length is 16384 tokens."
        return Fail(400, message=refusal) if limit_of(asked) > 10_000 else call("submit_diagnosis", verdict="healthy")

    summary, requests = run(small, "compatible:qwen3")
    assert (list(map(limit_of, requests)), summary.metrics["exact"].mean) == ([32_000, 16_000, 8000], 1)


@pytest.mark.parametrize("name", ["openai-responses:gpt-5", "anthropic:claude-opus-4-8"])
def test_a_temperature_that_would_be_dropped_is_refused(run, tmp_path, name):
    with pytest.raises(InputError, match="takes no temperature"):
        run(lambda asked: pytest.fail("nothing may be sent"), name, temperature=0)
    assert not (tmp_path / "run.json").exists()


@pytest.mark.parametrize("name", ["openai-responses:gpt-4o", "anthropic:claude-haiku-4-5", "google:gemini-2.5-flash"])
def test_a_temperature_that_is_taken_is_sent(run, name):
    _, (request,) = run(call("submit_diagnosis", verdict="healthy"), name, temperature=0.5)
    assert '"temperature": 0.5' in request.text


@pytest.mark.parametrize(
    "refusal",
    [
        Fail(429, code="project_spend_limit_exceeded"),
        Fail(400, code="billing_hard_limit_reached"),
        Fail(400, message="You have reached your specified API usage limits."),
    ],
)
def test_a_spend_limit_met_through_the_gateway_stops_the_run(run, refusal):
    with pytest.raises(InputError, match="spend limit"):
        run(refusal, agent=never_stops)


@pytest.mark.parametrize(("endpoint", "name"), [("chat/completions", "prompt"), ("responses", "input")])
def test_the_gateway_counts_openais_cache_writes(endpoint, name):
    usage = {f"{name}_tokens": 100, f"{name}_tokens_details": {"cached_tokens": 30, "cache_write_tokens": 60}}
    whole = {"choices": [{"message": {}}], "status": "completed", "output": [], "usage": usage}
    counted = read_reply(endpoint, json.dumps(whole)).usage
    assert (counted.input_tokens, counted.cache_read_tokens, counted.cache_write_tokens) == (100, 30, 60)


def test_a_top_up_repeats_until_there_are_answers_and_stays_out_of_the_means(run, tmp_path):
    def every_third(asked):
        return call("submit_diagnosis", verdict="healthy") if asked.number % 3 == 2 else Say("Hmm.")

    summary, requests = run(every_third, asked={"repeats": 2, "max_turns": 1, "top_up": True, "concurrency": 1})
    assert (len(requests), summary.cost.usage.requests) == (6, 6)
    assert (summary.attempts, summary.metrics["exact"].mean, summary.complete) == (2, 0, True)
