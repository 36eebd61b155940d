"""An agent in Python that talks to a model through another project's SDK."""

import json
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import anthropic
import openai
import pytest

from crosscause import InputError
from crosscause.agents.providers import ModelSettings
from crosscause.runs.evaluate import evaluate, replay
from crosscause.runs.plan import Evaluation
from crosscause.runs.store import Run
from tests.support.provider import Say, ScriptedProvider

HELLO = {"model": "own-choice", "messages": [{"role": "user", "content": "hello"}]}
HEALTHY = {"verdict": "healthy"}


@pytest.fixture
def provider():
    with ScriptedProvider(lambda asked: Say("healthy")) as scripted:
        yield scripted


@pytest.fixture
def run(toy_suite, tmp_path, provider, monkeypatch):
    """The SDKs find the scripted provider by their own variables, so an unmetered request reaches it too."""
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", provider.root)
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "test-key-0123456789")

    def evaluate_agent(agent, model="openai:scripted", **asked):
        settings = model and ModelSettings(name=model, price=(1, 2), max_output_tokens=100)
        return evaluate(
            Evaluation(**{"suite": toy_suite, "out": tmp_path / "run"} | asked, agent=agent, model=settings)
        )

    return evaluate_agent


def never_stops(investigation):
    client = openai.OpenAI(max_retries=0)
    for _ in range(15):
        client.chat.completions.create(**HELLO)


async def never_stops_async(investigation):
    async with openai.AsyncOpenAI() as client:
        for _ in range(15):
            await client.responses.create(model="own-choice", input="hello")


def never_stops_in_a_pool(investigation):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(never_stops, investigation).result()


def never_stops_with_urllib(investigation):
    for _ in range(15):
        urllib.request.urlopen(f"{investigation.model_url}/chat/completions", json.dumps(HELLO).encode()).close()


@pytest.mark.parametrize("agent", [never_stops, never_stops_async, never_stops_in_a_pool, never_stops_with_urllib])
def test_its_turns_and_cost_are_counted_for_each_attempt(run, provider, tmp_path, agent):
    summary = run(agent, max_turns=3, max_run_dollars=0.1)
    assert [asked.body["model"] for asked in provider.requests] == ["scripted"] * 12
    assert summary.cost.usage.dollars == pytest.approx(12 * 0.0011)
    endings = {(attempt.usage.requests, attempt.reason) for attempt in Run.open(tmp_path / "run").attempts()}
    assert endings == {(3, "The limit of 3 turns was reached.")}


def test_the_run_limit_stops_it(run, provider):
    provider.script = lambda asked: Say("healthy", tokens=(20, 90))
    summary = run(never_stops, max_run_dollars=0.002)
    assert 0.001 < len(provider.requests) * 0.0002 <= 0.002
    assert summary.warnings[0].startswith("The run stopped")


def asks_claude(investigation):
    reply = anthropic.Anthropic(max_retries=0).messages.create(**HELLO, max_tokens=50)
    return {"verdict": reply.content[0].text}


def test_its_replies_are_journalled_and_replayed(run, provider, tmp_path):
    live = run("tests.runs.test_own_sdk:asks_claude", "anthropic:scripted", cases=["c4"])
    again = replay(tmp_path / "run", None, tmp_path / "again").summary()
    assert (live.metrics["exact"].mean, again.metrics["exact"].mean, len(provider.requests)) == (1, 1, 1)


def test_without_a_model_its_turns_are_kept_and_its_cost_is_unknown(run, provider):
    summary = run(never_stops, None, max_turns=3, limit=1)
    assert (len(provider.requests), summary.cost.usage.dollars) == (3, None)
    assert "The cost is unknown. The agent reached 127.0.0.1 past the gateway." in summary.warnings
    assert "The limit of 3 turns" in summary.warnings[-1]


def goes_its_own_way(investigation):
    with suppress(Exception):
        address = f"{openai.OpenAI().base_url}chat/completions"
        urllib.request.urlopen(address, json.dumps(HELLO).encode()).close()
    return HEALTHY


def starts_a_program(investigation):
    subprocess.run([sys.executable, "-S", "-c", ""], check=True)
    return HEALTHY


@pytest.mark.parametrize("agent", [goes_its_own_way, asks_claude, starts_a_program])
def test_what_cannot_be_metered_is_refused_under_a_limit_and_unknown_without(run, provider, agent):
    with pytest.raises(InputError, match="limits could not be kept"):
        run(agent, max_run_dollars=1, limit=1)
    assert provider.requests == []
    assert run(agent, limit=1).cost.usage.dollars is None


def test_a_host_can_be_declared_free(run, provider):
    assert run(goes_its_own_way, max_run_dollars=1, limit=1, unbilled=["localhost"]).cost.usage.dollars == 0
    assert len(provider.requests) == 1


def test_a_blocking_request_in_an_async_agent_is_explained(run):
    async def blocks(investigation):
        never_stops(investigation)

    with pytest.raises(InputError, match="async client"):
        run(blocks)
