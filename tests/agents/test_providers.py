"""Each provider's requests, against a server on loopback that holds them to that provider's rules."""

import io
import json

import pytest
from PIL import Image

from crosscause import InputError, evaluate
from crosscause.agents import retries
from crosscause.agents.command.requests import read_request
from crosscause.agents.providers import PROVIDERS, ModelSettings
from crosscause.cases.suite import Suite
from tests.runs.test_own_sdk import never_stops
from tests.support import incidents
from tests.support import strict_providers as rules
from tests.support.in_process import cli
from tests.support.provider import Fail, Say, ScriptedProvider
from tests.support.strict_providers import KEY, header, images_in


@pytest.fixture(autouse=True)
def credentials(monkeypatch):
    """Every SDK is given its credentials, so that none goes looking for others."""
    for name, provider in PROVIDERS.items():
        monkeypatch.delenv(provider.key_variables[0], raising=False)
        if name not in ("bedrock", "ollama", "compatible"):
            monkeypatch.setenv(provider.key_variables[0], KEY)
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"):
        monkeypatch.delenv(name, raising=False)
    aws = {"ACCESS_KEY_ID": "testing", "SECRET_ACCESS_KEY": "testing", "REGION": "us-east-1"}
    for name, value in (aws | {"EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setattr("google.auth.default", lambda *_, **__: pytest.fail("looked for Google credentials"))
    monkeypatch.setattr(retries, "FIRST_BACKOFF_SECONDS", 0.001)


@pytest.fixture(scope="module")
def tall_page(tmp_path_factory):
    """A suite of one healthy case, whose screenshot is a WebP of 600 by 9,000 pixels."""
    folder, picture = tmp_path_factory.mktemp("tall"), io.BytesIO()
    Image.new("RGB", (600, 9000), "red").save(picture, "WEBP", lossless=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(incidents, "_picture", picture.getvalue)
        case = incidents.make_case(folder / "cases" / "c1", guilty=None)
    Suite.open_or_new(folder).add(case, incidents.make_label("c1", None))
    return folder


def address_of(provider, name):
    return provider.url if name.startswith(("openai", "openrouter", "compatible")) else provider.root


@pytest.mark.parametrize(
    ("name", "script", "effort_on_the_wire", "priced"),
    [
        ("openai:gpt-5.4", rules.openai, '"effort": "high"', True),
        ("azure:gpt-5.4", rules.azure, '"effort": "high"', True),
        ("anthropic:claude-opus-4-8", rules.anthropic(), '"effort": "high"', True),
        ("anthropic:claude-haiku-4-5", rules.anthropic(), '"budget_tokens"', True),
        ("google:gemini-3-flash-preview", rules.gemini, '"HIGH"', True),
        ("vertex:gemini-3-flash-preview", rules.vertex, '"HIGH"', True),
        ("bedrock:us.anthropic.claude-haiku-4-5-20251001-v1:0", rules.bedrock, '"budget_tokens"', True),
        ("openrouter:google/gemini-3-flash-preview", rules.openrouter, '"effort": "high"', True),
        ("ollama:qwen3-vl:8b", rules.ollama, '"reasoning_effort": "high"', False),
        ("compatible:local", rules.llama_server, '"reasoning_effort": "high"', False),
    ],
)
def test_a_conversation_with_a_screenshot_keeps_the_rules(
    tall_page, tmp_path, name, script, effort_on_the_wire, priced
):
    headers = ("--header", "X-Team: payments", "--header", "Proxy-Auth=Bearer hunter2hunter2")
    with ScriptedProvider(script) as provider:
        model = ("--model", name, "--base-url", address_of(provider, name), "--reasoning-effort", "high", *headers)
        guided = ("--agent", "guided", "--without", "analysis", "--max-turns", 3)
        summary = cli("eval", tall_page, *guided, *model, "--out", tmp_path, "--json").json
    assert (summary["metrics"]["exact"]["mean"], len(provider.requests)) == (1, 3), summary["warnings"]
    last = provider.requests[-1]
    assert [(image.format, image.size) for image in images_in(last)] == [("PNG", (133, 2000))]
    assert effort_on_the_wire in last.text
    assert (header(last, "x-team"), header(last, "proxy-auth")) == ("payments", "Bearer hunter2hunter2")
    assert (summary["cost"]["usage"]["input_tokens"], bool(summary["cost"]["usage"]["dollars"])) == (3000, priced)
    stored = json.loads((tmp_path / "run.json").read_text())["model"]
    assert (stored["reasoning_effort"], stored["headers"]) == ("high", {"X-Team": "payments", "Proxy-Auth": "[key]"})


@pytest.mark.parametrize("name", ["google:gemini-2.0-flash", "bedrock:amazon.nova-lite-v1:0"])
def test_an_effort_that_would_be_dropped_is_refused(toy_suite, tmp_path, name):
    with ScriptedProvider(lambda asked: Fail(500)) as provider, pytest.raises(InputError, match="no reasoning effort"):
        evaluate(toy_suite, agent="full", model=name, base_url=provider.root, reasoning_effort="low", out=tmp_path)
    assert provider.requests == []


@pytest.mark.parametrize(
    "name", ["azure:gpt-4o", "bedrock:amazon.nova-lite-v1:0", "vertex:gemini-2.5-flash", "ollama:m"]
)
def test_only_we_retry(toy_suite, tmp_path, name):
    with ScriptedProvider(lambda asked: Fail(500)) as provider:
        summary = evaluate(toy_suite, agent="full", model=name, base_url=provider.root, limit=1, out=tmp_path)
    assert (len(provider.requests), summary.outcomes["infrastructure_error"]) == (10, 1)


@pytest.mark.parametrize("agent", ["full", never_stops])
@pytest.mark.parametrize(
    ("refusal", "message", "most_requests"),
    [
        (Fail(403, code="model_not_found"), "does not exist, or this account may not use it", 1),
        (Fail(400, message="Unsupported value: 'high'"), "first 3 attempts all failed alike.*Unsupported value", 6),
    ],
)
def test_a_constant_refusal_stops_the_run_early(toy_suite, tmp_path, agent, refusal, message, most_requests):
    with ScriptedProvider(lambda asked: refusal) as provider, pytest.raises(InputError, match=message):
        model = {"model": "openai:gpt-4o", "base_url": provider.url}
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("OPENAI_BASE_URL", provider.url)
            evaluate(toy_suite, agent=agent, **model, repeats=10, concurrency=1, out=tmp_path / "run")
    assert (len(provider.requests), list(tmp_path.iterdir())) == (most_requests, [])


def test_bedrock_takes_a_key_in_place_of_credentials(toy_suite, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", KEY)
    with ScriptedProvider(lambda asked: Fail(403)) as provider, pytest.raises(InputError, match="AWS_BEARER_TOKEN"):
        evaluate(toy_suite, agent="full", model="bedrock:m", base_url=provider.root, limit=1, out=tmp_path)
    assert header(provider.requests[0], "authorization") == f"Bearer {KEY}"


def test_the_gateway_sends_the_runs_effort_and_headers_and_stores_no_secret(toy_suite, tmp_path, monkeypatch):
    def echo(asked):
        return Say(header(asked, "x-gateway-auth"))

    with ScriptedProvider(echo) as provider:
        monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
        model = {"model": "azure:mine", "base_url": provider.root, "headers": {"X-Gateway-Auth": "open-sesame-42"}}
        evaluate(toy_suite, agent=never_stops, **model, reasoning_effort="low", limit=1, max_turns=1, out=tmp_path)
    (request,) = provider.requests
    assert (request.path, request.body["reasoning_effort"]) == ("/openai/v1/chat/completions", "low")
    assert header(request, "x-gateway-auth") == "open-sesame-42"
    assert not [path for path in tmp_path.rglob("*.json*") if "sesame" in path.read_text()]


@pytest.mark.parametrize(
    ("name", "endpoint", "sent"),
    [
        ("openai:m", "responses", '"reasoning": {"effort": "low"}'),
        ("anthropic:m", "messages", '"output_config": {"effort": "low"}'),
        ("google:m", "models/m:generateContent", '"thinkingLevel": "low"'),
    ],
)
def test_the_gateway_writes_the_effort_in_each_format(name, endpoint, sent):
    assert sent in read_request(endpoint, b"{}", {}, ModelSettings(name=name, reasoning_effort="low")).content.decode()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--agent full --model azure:m", "AZURE_OPENAI_ENDPOINT"),
        ("--agent command:true --model bedrock:m", "cannot sign in there"),
        ("--agent full --model openai:m --header nothing", "has no value"),
        ("--agent full --model openai:m --header X-Name:Zoë", "printable ASCII"),
        ("--agent full --model openai:m --model google:m --header A:b", "several providers"),
    ],
)
def test_bad_settings_are_explained(toy_suite, monkeypatch, arguments, message):
    monkeypatch.delenv("AZURE_OPENAI_ENDPOINT", raising=False)
    with pytest.raises(InputError, match=message):
        cli("eval", toy_suite, *arguments.split(), "--dry-run")
