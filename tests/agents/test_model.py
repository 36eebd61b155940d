import asyncio
import base64
import gc
import threading
import time

import pytest

from crosscause.agents import retries
from crosscause.agents.interruptions import InfrastructureError, LimitReached, ModelRefused
from crosscause.agents.investigation import Investigation
from crosscause.agents.journal import Journal, parse_events
from crosscause.agents.messages import Answer, Prompt
from crosscause.agents.model import Model
from crosscause.agents.providers import ModelSettings
from crosscause.agents.supervisor import Supervisor
from crosscause.agents.task import SUBMIT
from crosscause.tools.tool import Image, ToolResult
from tests.support.provider import HANG_UP, Fail, Raw, Say, ScriptedProvider, call, in_turn

KEY = "test-key-0123456789"
PICTURE = Image(b"\x89PNG-the-picture!!", "image/png")
MODELS = ["openai:gpt-4o", "openai-responses:gpt-4o", "anthropic:claude-sonnet-5-5", "google:gemini-3.5-flash-lite"]


@pytest.fixture(autouse=True)
def keys_and_short_waits(monkeypatch):
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    monkeypatch.setattr(retries, "FIRST_BACKOFF_SECONDS", 0.001)


def converse(provider, talk, name="compatible:scripted", journal=None):
    async def run():
        address = provider.root if name.startswith(("anthropic", "google")) else provider.url
        async with Model(ModelSettings(name=name, base_url=address, retries=3)) as model:
            return await talk(Investigation(Supervisor(model=model, journal=journal)))

    return asyncio.run(run())


async def greet(investigation):
    return await investigation.ask("hello")


async def look_at_a_picture(investigation):
    messages = [Prompt("look")]
    first = await investigation.ask(messages, [SUBMIT], "be brief")
    messages += [first, Answer(first.calls[0], ToolResult("shot-1", image=PICTURE))]
    return first, await investigation.ask(messages, [SUBMIT], "be brief")


@pytest.mark.parametrize("name", MODELS)
def test_tool_calls_images_and_cost_work_in_every_wire_format(name):
    with ScriptedProvider(in_turn(call("view_screenshot", step=2), Say("seen"))) as provider:
        first, second = converse(provider, look_at_a_picture, name)

    assert (first.calls[0].tool, first.calls[0].arguments.replace(" ", "")) == ("view_screenshot", '{"step":2}')
    assert second.text == "seen"
    assert (second.usage.input_tokens, second.usage.output_tokens) == (1000, 50)
    assert 0 < second.usage.dollars < 0.01
    request = provider.requests[-1]
    assert request.tools == ["submit_diagnosis"]
    assert base64.b64encode(PICTURE.data).decode() in request.text
    assert "be brief" in request.text
    assert KEY in str(request.headers)


def test_a_thought_signature_survives_the_journal():
    lines = []

    async def keep(line):
        lines.append(line)

    with ScriptedProvider(in_turn(call("view_screenshot"), Fail(400))) as provider, pytest.raises(InfrastructureError):
        converse(provider, look_at_a_picture, MODELS[-1], Journal(sink=keep))
    with ScriptedProvider(in_turn(None, Say("seen"))) as provider:
        converse(provider, look_at_a_picture, MODELS[-1], Journal(parse_events(lines)))

    assert [request.turn for request in provider.requests] == [1]
    assert "c2lnbmVk" in provider.requests[0].text


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("trouble", [Fail(429), Fail(500), HANG_UP, Raw(b"<html>"), Raw(b"{}")])
def test_passing_trouble_is_retried_by_us_alone(name, trouble):
    with ScriptedProvider(lambda asked: trouble) as provider, pytest.raises(InfrastructureError, match="in 4 tries"):
        converse(provider, greet, name)
    assert len(provider.requests) == 4


def test_retry_after_is_honoured():
    arrivals = []

    def script(asked):
        arrivals.append(time.monotonic())
        return Say("hi") if asked.number else Fail(429, {"retry-after": "1"})

    with ScriptedProvider(script) as provider:
        assert converse(provider, greet).text == "hi"
    assert arrivals[1] - arrivals[0] >= 1


@pytest.mark.parametrize("name", MODELS)
def test_a_bad_key_is_not_tried_twice_and_never_written(name):
    lines = []

    async def keep(line):
        lines.append(line)

    refusal = Fail(401, message=f"Incorrect API key: {KEY}")
    with ScriptedProvider(lambda asked: refusal) as provider, pytest.raises(ModelRefused, match="_API_KEY"):
        converse(provider, greet, name, Journal(sink=keep))
    assert len(provider.requests) == 1
    assert "Incorrect API key: [key]" in lines[-1]


def test_a_full_context_window_is_the_agents_own_limit():
    full = Fail(400, message="This model's maximum context length is 8192 tokens.", code="context_length_exceeded")
    with ScriptedProvider(lambda asked: full) as provider, pytest.raises(LimitReached):
        converse(provider, greet)


def test_an_unpriced_model_costs_unknown_and_gets_no_other_providers_key():
    with ScriptedProvider(lambda asked: Say("hi")) as provider:
        assert converse(provider, greet).usage.dollars is None
    assert KEY not in str(provider.requests[0].headers)


def test_a_deprecated_model_is_mentioned_once(caplog, recwarn):
    async def twice(investigation):
        return [await greet(investigation) for _ in range(2)]

    with ScriptedProvider(lambda asked: Say("Hi.")) as provider:
        converse(provider, twice, "anthropic:claude-sonnet-4-5")
    assert caplog.messages == ["anthropic:claude-sonnet-4-5 is deprecated by its provider."]
    assert [warning for warning in recwarn if "deprecated by" in str(warning.message)] == []


def test_a_request_that_fails_after_its_asker_left_prints_no_traceback():
    arrived, left, complaints = threading.Event(), threading.Event(), []

    def refuse_late(asked):
        arrived.set()
        left.wait(60)
        return Fail(401)

    async def walk_away(investigation):
        asyncio.get_running_loop().set_exception_handler(lambda loop, context: complaints.append(context))
        asking = asyncio.create_task(investigation.ask("hello"))
        await asyncio.to_thread(arrived.wait, 60)
        asking.cancel()
        await asyncio.wait([asking])
        left.set()
        while investigation._supervisor.interruption is None:
            await asyncio.sleep(0.01)

    with ScriptedProvider(refuse_late) as provider:
        converse(provider, walk_away)
    gc.collect()
    assert complaints == []
