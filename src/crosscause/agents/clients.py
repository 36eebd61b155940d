"""A pydantic-ai model and its request settings, for each provider."""

import os
import re
from collections.abc import Callable
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

import httpx2
from pydantic_ai.models import Model

from crosscause.agents.providers import ModelSettings
from crosscause.agents.retries import REQUEST_SECONDS
from crosscause.errors import InputError, needs_extra

# With these, Chat Completions refuses tools unless reasoning is off, and only Responses keeps reasoning between turns.
_OPENAI_REASONING = re.compile(r"gpt-([5-9]|\d\d)|\bo[1-9]\b|codex", re.IGNORECASE)
_OTHER_MAKERS = re.compile(r"deepseek|mistral|llama|grok|phi-|kimi|qwen|cohere", re.IGNORECASE)


def connect(settings: ModelSettings, http: httpx2.AsyncClient, on_request: Callable[[bytes], None]) -> Model:
    """The provider's client, with its own retries off. Bedrock cannot use `http`, and calls `on_request`."""
    name, key, address = settings.model, settings.key(), settings.address()
    match settings.provider:
        case "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            anthropic = AnthropicProvider(api_key=key, base_url=address, http_client=http)
            anthropic.client.max_retries = 0
            return AnthropicModel(name, provider=anthropic)
        case "google":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            return GoogleModel(name, provider=GoogleProvider(api_key=key, base_url=address, http_client=http))
        case "vertex":
            return _vertex(settings, http)
        case "bedrock":
            return _bedrock(settings, on_request)
    model = _in_openais_format(settings, http)
    model.client.max_retries = 0
    connected: Model = model
    return connected


def request_options(settings: ModelSettings) -> dict[str, Any]:
    provider, effort, headers = settings.provider, settings.reasoning_effort, dict(settings.headers)
    options: dict[str, Any] = {"max_tokens": settings.max_output_tokens}
    if provider != "bedrock":
        options["timeout"] = REQUEST_SECONDS
    if settings.temperature is not None:
        options["temperature"] = settings.temperature
        if provider == "anthropic":  # Later versions of the API take none, for any model.
            headers = {"anthropic-version": "2023-06-01"} | headers
    if provider in ("anthropic", "bedrock") or _is_openrouter(settings):
        options["cache"] = True
    if provider in ("google", "vertex"):
        options["max_retries"] = 0
    # Where the format has a field for it, the effort is sent as given, whether or not the library knows the model.
    if effort and _is_openrouter(settings):
        options["openrouter_reasoning"] = {"effort": effort}
    elif effort and settings.format == "openai":
        options["openai_reasoning_effort"] = effort
    elif effort:
        options["thinking"] = False if effort == "none" else effort
    return options | ({"extra_headers": headers} if headers else {})


def _is_openrouter(settings: ModelSettings) -> bool:
    """Its reasoning has to be sent back in a field of its own, whatever the provider is called."""
    by_address = settings.format == "openai" and urlsplit(settings.address() or "").hostname == "openrouter.ai"
    return settings.provider == "openrouter" or by_address


def _in_openais_format(settings: ModelSettings, http: httpx2.AsyncClient) -> Any:
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    name, key, address = settings.model, settings.key(), settings.address()
    if _is_openrouter(settings):
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        if "/" not in name:
            raise InputError(f"{settings.name}: OpenRouter names a model with its maker. Write MAKER/MODEL.")
        return OpenRouterModel(name, provider=OpenRouterProvider(api_key=key, base_url=address, http_client=http))
    if settings.provider == "ollama":
        from pydantic_ai.models.ollama import OllamaModel
        from pydantic_ai.providers.ollama import OllamaProvider

        return OllamaModel(name, provider=OllamaProvider(base_url=address, api_key=key, http_client=http))
    if settings.provider == "azure":
        from pydantic_ai.providers.azure import AzureProvider

        azure = AzureProvider(azure_endpoint=address, api_key=key, http_client=http)
        return (OpenAIChatModel if _OTHER_MAKERS.search(name) else OpenAIResponsesModel)(name, provider=azure)
    openai = OpenAIProvider(api_key=key, base_url=address, http_client=http)
    if settings.provider == "compatible":  # Many servers know only `max_tokens`.
        profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=False)
        return OpenAIChatModel(name, provider=openai, profile=profile)
    if settings.provider == "openai-responses" or address is None or _OPENAI_REASONING.search(name):
        return OpenAIResponsesModel(name, provider=openai)
    return OpenAIChatModel(name, provider=openai)


def _vertex(settings: ModelSettings, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google_cloud import GoogleCloudProvider

    if settings.model.startswith("claude"):
        raise InputError(f"{settings.name}: vertex takes Gemini models only. Reach Claude with anthropic or bedrock.")
    sign_in: dict[str, Any] = {"api_key": settings.own_key()}
    if not settings.own_key():
        if not (project := os.environ.get("GOOGLE_CLOUD_PROJECT")):
            raise InputError(f"{settings.name} needs GOOGLE_CLOUD_PROJECT or GOOGLE_CLOUD_API_KEY. Set one of them.")
        sign_in = {"project": project, "location": os.environ.get("GOOGLE_CLOUD_LOCATION") or "global"}
    provider = GoogleCloudProvider(**sign_in, base_url=settings.address(), http_client=http)
    return GoogleModel(settings.model, provider=provider)


def _bedrock(settings: ModelSettings, on_request: Callable[[bytes], None]) -> Model:
    with needs_extra("bedrock"):
        boto3, config = import_module("boto3"), import_module("botocore.config")
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
    if not session.region_name:
        raise InputError(f"{settings.name} needs a region. Set AWS_REGION.")
    limits = config.Config(read_timeout=REQUEST_SECONDS, retries={"total_max_attempts": 1}, max_pool_connections=64)
    client = session.client("bedrock-runtime", endpoint_url=settings.address(), config=limits)
    client.meta.events.register("before-send", lambda request, **_: on_request(request.body))
    return BedrockConverseModel(settings.model, provider=BedrockProvider(bedrock_client=client))
