"""Our model and tool interfaces in Inspect AI's terms."""

import json
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from inspect_ai import model as chat
from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolDef, ToolError, ToolInfo, ToolParams
from inspect_ai.util import LimitExceededError

from crosscause.agents.interruptions import LimitReached
from crosscause.agents.messages import Answer, Call, ModelQuery, Prompt, Reply
from crosscause.agents.supervisor import Supervisor
from crosscause.cases.attempt import Usage
from crosscause.tools.tool import ToolResult, ToolSpec


def as_tool(spec: ToolSpec, supervisor: Supervisor) -> ToolDef:
    async def execute(**kwargs: Any) -> Any:  # Inspect passes arguments untouched only to a parameter of this name
        result = await supervisor.dispatch(spec.name, kwargs)
        if result.is_error:
            raise ToolError(result.text)
        return _content(result)

    return ToolDef(execute, spec.name, spec.description, _parameters(spec), parallel=False)


def _parameters(spec: ToolSpec) -> ToolParams:
    """Inspect wants every parameter described."""
    described = {name: {"description": name} | schema for name, schema in spec.parameters.get("properties", {}).items()}
    return ToolParams.model_validate({"properties": described, "required": spec.parameters.get("required", [])})


def _content(result: ToolResult) -> str | list[chat.Content]:
    if result.image is None:
        return result.text
    address = f"data:{result.image.media_type};base64,{result.image.base64}"
    return [chat.ContentText(text=result.text), chat.ContentImage(image=address)]


class InspectModel:
    """The eval's model, as an investigation sees it. Inspect counts the tokens and keeps the limits on them."""

    def __init__(self, state: TaskState) -> None:
        self._state = state
        self._replies: list[chat.ChatMessageAssistant] = []

    async def reply(self, question: ModelQuery, on_failure: Callable[[str], Awaitable[None]]) -> Reply:
        tools = [ToolInfo(name=s.name, description=s.description, parameters=_parameters(s)) for s in question.tools]
        started = time.monotonic()
        try:
            self._state.messages = list(self._history(question))
            output = self._state.output = await chat.get_model().generate(self._state.messages, tools)
            self._state.messages.append(output.message)
        except LimitExceededError as limit:
            raise LimitReached(limit.message) from None
        if output.stop_reason in ("model_length", "content_filter"):
            raise LimitReached(f"The model stopped: {output.stop_reason}.")
        self._replies.append(output.message)
        calls = tuple(
            Call(c.id, c.function, c.parse_error or json.dumps(c.arguments)) for c in output.message.tool_calls or ()
        )
        return Reply(output.message.text, calls, Usage(requests=1, dollars=None), time.monotonic() - started)

    def _history(self, question: ModelQuery) -> Iterator[chat.ChatMessage]:
        """Replies go back as Inspect gave them, with any reasoning that they hold."""
        replies = iter(self._replies)
        yield chat.ChatMessageSystem(content=question.system)
        for message in question.messages:
            match message:
                case Prompt():
                    yield chat.ChatMessageUser(content=message.text)
                case Reply():
                    yield next(replies)
                case Answer(call, result):
                    yield chat.ChatMessageTool(content=_content(result), tool_call_id=call.id, function=call.tool)
