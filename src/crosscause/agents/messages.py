"""The turns of a conversation with a model, in no provider's format."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from crosscause.cases.attempt import Usage
from crosscause.files import short_digest
from crosscause.tools.tool import Image, ToolResult, ToolSpec


@dataclass(frozen=True)
class Prompt:
    """What we say to the model."""

    text: str
    images: Sequence[Image] = ()


@dataclass(frozen=True)
class Call:
    """A tool call as the model made it. The arguments may not be JSON."""

    id: str
    tool: str
    arguments: str


@dataclass(frozen=True)
class Reply:
    text: str
    calls: tuple[Call, ...]
    usage: Usage
    seconds: float
    provider_state: dict[str, Any] | None = None
    """Signed reasoning and the like, which some providers need back on the next turn."""
    stop: Literal["length", "refusal"] | None = None
    """Why the model stopped early, if it did."""


@dataclass(frozen=True)
class Answer:
    """A tool's result, going back to the model."""

    call: Call
    result: ToolResult


Message = Prompt | Reply | Answer


@dataclass(frozen=True)
class ModelQuery:
    """One request to a model."""

    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec]

    def contents(self) -> tuple[list[str], list[Image]]:
        texts, images = [self.system, *(tool.name for tool in self.tools)], list[Image]()
        for message in self.messages:
            match message:
                case Prompt():
                    texts.append(message.text)
                    images += message.images
                case Reply():
                    texts += [message.text, *(call.tool + call.arguments for call in message.calls)]
                case Answer(result=result):
                    texts.append(result.text)
                    images += [result.image] if result.image else []
                case _:
                    raise TypeError(f"A message is a Prompt, a Reply or an Answer, not a {type(message).__name__}.")
        return texts, images

    def fingerprint(self) -> str:
        texts, images = self.contents()
        return short_digest("\0".join(texts).encode(errors="replace") + b"".join(image.data for image in images))

    def most_input_tokens(self) -> int:
        """A generous estimate: ids and numbers take about a token for every two bytes."""
        texts, images = self.contents()
        texts += [f"{tool.description}{tool.parameters}" for tool in self.tools]
        estimate = sum(len(text.encode(errors="replace")) for text in texts) // 2 + 3000 * len(images)
        so_far = max((message.usage.tokens for message in self.messages if isinstance(message, Reply)), default=0)
        return max(estimate, so_far * 2)


class Responder(Protocol):
    """A model, as an investigation sees it."""

    async def reply(self, question: ModelQuery, on_failure: Callable[[str], Awaitable[None]]) -> Reply: ...
