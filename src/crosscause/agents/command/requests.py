"""Just enough of the providers' wire formats to check a program's request and to journal it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from crosscause.agents.messages import ModelQuery, Prompt
from crosscause.agents.providers import ModelSettings
from crosscause.files import encodable, short_digest

_OPENAI = r"(?:v1/)?(chat/completions|responses)"
_ENDPOINTS = {
    "anthropic": r"(?:v1/)?(messages)",
    "google": r"(?:v1\w*/)?models/[^:]+:(generateContent|streamGenerateContent)",
}
_ANY_ENDPOINT = re.compile(r"/(chat/completions|responses|messages|models/[^/:]+:(?:streamG|g)enerateContent)$")
_OUTPUT_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_SYSTEM = ("system", "instructions", "systemInstruction", "system_instruction")
_CONVERSATION = (*_SYSTEM, "messages", "input", "contents", "tools")
# Tools that run at the provider reach the internet, where a public suite's labels are.
_HOSTED_TOOL = re.compile(
    r"web_?(search|fetch)|mcp|code_?(interpreter|execution)|file_?search|google_?search|url_?context", re.I
)
_ENCODED_IMAGE = re.compile(r"[A-Za-z0-9+/_-]{4000,}")
_IMAGE_TOKENS = 3000


class NotForwarded(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Forwarded(ModelQuery):
    """A program's request. `system` and `messages` hold only what the journal shows of it."""

    endpoint: str
    body: dict[str, Any]
    headers: dict[str, str]
    most_output_tokens: int

    @property
    def content(self) -> bytes:
        return json.dumps(self.body).encode()

    def fingerprint(self) -> str:
        """Leaves out the session ids and the like that differ each time a program starts."""
        asked = [self.endpoint, *(self.body.get(key) for key in (*_CONVERSATION, "stream", "previous_response_id"))]
        return short_digest(json.dumps(asked, sort_keys=True))

    def most_input_tokens(self) -> int:
        text, images = _ENCODED_IMAGE.subn("", self.content.decode())
        return len(text) // 2 + images * _IMAGE_TOKENS


def model_endpoint(path: str, body: bytes) -> str | None:
    """The end of the path, if this is a request for a reply in any provider's format."""
    found = _ANY_ENDPOINT.search(path)
    return found[1] if found and (b'"model"' in body or b'"contents"' in body) else None


def is_for(endpoint: str, settings: ModelSettings) -> bool:
    return bool(settings.format and re.fullmatch(_ENDPOINTS.get(settings.provider, _OPENAI), endpoint))


def read_request(path: str, content: bytes, headers: dict[str, str], settings: ModelSettings) -> Forwarded:
    """Parse a request for a reply and point it at the run's model. Any other raises `NotForwarded`."""
    found = re.fullmatch(_ENDPOINTS.get(settings.provider, _OPENAI), path)
    if not found:
        raise NotForwarded(404, f"The gateway passes on only requests for a reply in {settings.provider}'s format.")
    try:
        body = json.loads(content)
        most_output = _pin(body, found[1], settings)
        _remove_hosted_tools(body)
        system, news = _what_is_new(body)
    except (ValueError, RecursionError, TypeError, AttributeError):
        raise NotForwarded(400, f"The body is not a request in {settings.provider}'s format.") from None
    kept = {name: value for name, value in headers.items() if name in ("anthropic-version", "anthropic-beta")}
    return Forwarded(system, [Prompt(text) for text in news], (), found[1], body, kept, most_output)


def _pin(body: dict[str, Any], endpoint: str, settings: ModelSettings) -> int:
    """Set the run's model and settings, and make sure of an output limit and a token count. Returns the limit."""
    options, limit = body, "max_tokens"
    if settings.provider == "google":
        options, limit = body.setdefault("generationConfig", body.pop("generation_config", {})), "maxOutputTokens"
    else:
        body["model"] = settings.model
    if endpoint == "responses":
        limit = "max_output_tokens"
        body.pop("background", None)
    elif endpoint == "chat/completions":
        limit = "max_completion_tokens" if settings.provider.startswith(("openai", "azure")) else "max_tokens"
        if body.get("stream"):
            body["stream_options"] = {**(body.get("stream_options") or {}), "include_usage": True}
    if settings.temperature is not None:
        options["temperature"] = settings.temperature
    if settings.reasoning_effort:
        _set_effort(options, endpoint, settings)
    own_limits = [int(options[key]) for key in (limit, *_OUTPUT_LIMITS) if options.get(key)]
    if not own_limits:
        options[limit] = settings.max_output_tokens
    replies = int(options.get("n") or options.get("candidateCount") or 1)
    return max(*(own_limits or [settings.max_output_tokens]), 1) * max(replies, 1)


def _set_effort(options: dict[str, Any], endpoint: str, settings: ModelSettings) -> None:
    effort = settings.reasoning_effort
    if settings.provider == "google":
        options["thinkingConfig"] = {"thinkingBudget": 0} if effort == "none" else {"thinkingLevel": effort}
    elif endpoint == "messages" and effort == "none":
        options["thinking"] = {"type": "disabled"}
    elif endpoint == "chat/completions" and settings.provider != "openrouter":
        options["reasoning_effort"] = effort
    else:
        key = "output_config" if endpoint == "messages" else "reasoning"
        options[key] = {**(options.get(key) or {}), "effort": effort}


def _remove_hosted_tools(body: dict[str, Any]) -> None:
    for key in ("mcp_servers", "web_search_options", "plugins"):
        body.pop(key, None)
    if body.get("tools"):
        body["tools"] = [
            tool
            for tool in body["tools"]
            if not any(map(_HOSTED_TOOL.match, [tool["type"]] if "type" in tool else tool))
        ]


def _what_is_new(body: dict[str, Any]) -> tuple[str, list[str]]:
    """The system text, and each message since the model last spoke."""
    history = body.get("messages") or body.get("input") or body.get("contents") or []
    if isinstance(history, str):
        history = [{"role": "user", "content": history}]
    system = [body.get(key) for key in _SYSTEM]
    news: list[str] = []
    for message in history:
        if message.get("role") in ("system", "developer"):
            system.append(message)
        elif message.get("role") in ("assistant", "model") or str(message.get("type")).endswith(("_call", "reasoning")):
            news.clear()
        elif text := _text_of(message):
            news.append(text)
    return _text_of(system), news


def _text_of(node: Any) -> str:
    return encodable("\n".join(_texts(node)))


def _texts(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for item in node:
            yield from _texts(item)
    elif isinstance(node, dict):
        yield from _texts([node.get(key) for key in ("text", "content", "parts", "output")])
        if result := node.get("functionResponse") or node.get("function_response"):
            yield json.dumps(result.get("response"), ensure_ascii=False)
