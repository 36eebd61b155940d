"""Reads the text, the calls and the token counts from a provider's reply, whole or streamed."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from crosscause.agents.messages import Call
from crosscause.agents.retries import FAILED_FINISHES
from crosscause.cases.attempt import Usage
from crosscause.files import encodable


@dataclass
class Heard:
    text: str = ""
    usage: Usage = field(default_factory=Usage)
    finished: bool = False
    _calls: dict[Any, list[str]] = field(default_factory=dict)

    @property
    def calls(self) -> tuple[Call, ...]:
        return tuple(Call(*map(encodable, parts)) for parts in self._calls.values())

    def add_to_call(self, place: Any, call_id: Any = None, name: Any = None, arguments: Any = None) -> None:
        parts = self._calls.setdefault(place, ["", "", ""])
        parts[0], parts[1] = parts[0] or call_id or "", parts[1] or name or ""
        parts[2] += arguments if isinstance(arguments, str) else json.dumps(arguments) if arguments else ""

    def count(self, inputs: Any, outputs: Any, read: Any = 0, written: Any = 0) -> None:
        self.usage = Usage(
            input_tokens=max(inputs or 0, (read or 0) + (written or 0)),
            output_tokens=outputs or 0,
            cache_read_tokens=read or 0,
            cache_write_tokens=written or 0,
        )


def read_reply(endpoint: str, content: str) -> Heard:
    """Raises `ValueError` unless the reply is whole: a stream can be cut, or end in an error, under status 200."""
    heard = Heard()
    try:
        events = _events(content)
        for event in events:
            if problem := event.get("error") or (event.get("type") == "error" and event):
                raise ValueError(f"the reply ends in an error: {json.dumps(problem)}")
        _READERS.get(endpoint, _google)(events, heard)
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"the reply cannot be read ({type(error).__name__}: {error})") from None
    if not heard.finished:
        raise ValueError("the reply was cut short")
    heard.text = encodable(heard.text)
    return heard


def _events(content: str) -> list[dict[str, Any]]:
    if content.lstrip().startswith(("{", "[")):
        whole = json.loads(content)
        return whole if isinstance(whole, list) else [whole]
    return [json.loads(data) for data in re.findall(r"^data: ?(\{.*)", content, re.M)]


def _chat(events: list[dict[str, Any]], heard: Heard) -> None:
    for event in events:
        for choice in (event.get("choices") or [])[:1]:
            message = choice.get("message") or choice.get("delta") or {}
            heard.text += message["content"] if isinstance(message.get("content"), str) else ""
            if choice.get("finish_reason") in FAILED_FINISHES:
                raise ValueError(f"the reply ended with the reason {choice['finish_reason']}")
            heard.finished |= "message" in choice or bool(choice.get("finish_reason"))
            for place, call in enumerate(message.get("tool_calls") or []):
                function = call.get("function") or {}
                name, arguments = function.get("name"), function.get("arguments")
                heard.add_to_call(call.get("index", place), call.get("id"), name, arguments)
        if counts := event.get("usage"):
            cached = _cache_counts(counts.get("prompt_tokens_details"))
            heard.count(counts.get("prompt_tokens"), counts.get("completion_tokens"), *cached)


def _cache_counts(details: dict[str, Any] | None) -> list[Any]:
    return [(details or {}).get(name) for name in ("cached_tokens", "cache_write_tokens")]


def _responses(events: list[dict[str, Any]], heard: Heard) -> None:
    states = [event.get("response", event) for event in events if "response" in event or "output" in event]
    response = states[-1] if states else {}
    heard.finished = response.get("status") in ("completed", "incomplete")
    streamed = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
    for place, item in enumerate(response.get("output") or streamed):
        if item["type"] == "message":
            heard.text += "".join(part.get("text", "") for part in item["content"])
        elif "call_id" in item:
            heard.add_to_call(place, item["call_id"], item.get("name"), item.get("arguments") or item.get("input"))
    if counts := response.get("usage"):
        cached = _cache_counts(counts.get("input_tokens_details"))
        heard.count(counts.get("input_tokens"), counts.get("output_tokens"), *cached)


def _anthropic(events: list[dict[str, Any]], heard: Heard) -> None:
    counts: dict[str, Any] = {}
    for event in events:
        message, delta = event.get("message", event), event.get("delta") or {}
        counts |= {name: count for name, count in (message.get("usage") or {}).items() if count}
        heard.finished |= event.get("type") in ("message", "message_stop")
        blocks = [(event["index"], event["content_block"])] if "content_block" in event else []
        for place, block in blocks or enumerate(message.get("content") or []):
            heard.text += block.get("text", "")
            if block["type"] == "tool_use":
                heard.add_to_call(place, block["id"], block["name"], block.get("input"))
        heard.text += delta.get("text", "")
        if "partial_json" in delta:
            heard.add_to_call(event["index"], arguments=delta["partial_json"])
    read, written = counts.get("cache_read_input_tokens", 0), counts.get("cache_creation_input_tokens", 0)
    heard.count(counts.get("input_tokens", 0) + read + written, counts.get("output_tokens"), read, written)


def _google(events: list[dict[str, Any]], heard: Heard) -> None:
    for number, event in enumerate(events):
        heard.finished |= "blockReason" in event.get("promptFeedback", {})
        for candidate in (event.get("candidates") or [])[:1]:
            heard.finished |= "finishReason" in candidate
            for place, part in enumerate(candidate.get("content", {}).get("parts", [])):
                heard.text += "" if part.get("thought") else part.get("text", "")
                if call := part.get("functionCall"):
                    heard.add_to_call((number, place), call.get("id"), call["name"], call.get("args"))
        if counts := event.get("usageMetadata"):
            outputs = counts.get("candidatesTokenCount", 0) + counts.get("thoughtsTokenCount", 0)
            heard.count(counts.get("promptTokenCount"), outputs, counts.get("cachedContentTokenCount"))


_READERS = {"chat/completions": _chat, "responses": _responses, "messages": _anthropic}
