"""Steps from chat messages with tool calls, as OpenAI, Inspect and tau2-bench write them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from crosscause.audit.readers.values import call_text, content_of, text_of
from crosscause.cases.trajectory import RunStep, Screen


def chat_steps(messages: Iterable[dict[str, Any]], folder: Path) -> list[RunStep]:
    """A step for each tool call, followed by its result, and for each reply, followed by the user's next message."""
    steps: list[RunStep] = []
    calls: dict[str | None, RunStep] = {}
    reply: RunStep | None = None
    for message in messages:
        text, image = content_of(message.get("content"), folder)
        time = text_of(message.get("timestamp"))
        if message["role"] == "assistant":
            for call in message.get("tool_calls") or []:
                problem = text_of(call.get("parse_error"))
                step = RunStep(
                    action=_action(call), reasoning=text, time=time, error=problem and f"Parse error: {problem}"
                )
                calls[call.get("id")] = step
                steps.append(step)
            if not message.get("tool_calls"):
                steps.append(reply := RunStep(action=call_text("reply", text), time=time))
        elif message["role"] == "user" and reply and text:
            reply.after, reply = Screen(text=text, image=image), None
        elif message["role"] == "tool" and (called := calls.get(message.get("tool_call_id", message.get("id")))):
            called.after = Screen(text=text, image=image)
            called.error = _error(message.get("error"), text) or called.error
    return steps


def _action(call: dict[str, Any]) -> str:
    function = call.get("function") or call["name"]
    if isinstance(function, dict):
        return call_text(function["name"], function.get("arguments"))
    return call_text(function, call.get("arguments"))


def _error(error: Any, text: str | None) -> str | None:
    if isinstance(error, dict):
        return text_of(f"{error.get('type')}: {error.get('message')}")
    return text if error or (text or "").startswith("Error: ") else None
