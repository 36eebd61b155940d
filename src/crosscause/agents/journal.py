"""Everything that happened in an attempt, one JSON line an event, saved as it happens.

A resumed attempt runs its agent from the start and takes from the journal every reply that was already paid for.
"""

import json
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, TypeAdapter

from crosscause.agents.messages import Reply
from crosscause.cases.attempt import Usage
from crosscause.files import append_line
from crosscause.files.json_lines import parse_lines
from crosscause.redaction.keys import without_keys


class PromptEvent(BaseModel):
    event: Literal["prompt"] = "prompt"
    role: Literal["system", "user"]
    text: str
    images: int = 0


class ReplyEvent(BaseModel):
    event: Literal["reply"] = "reply"
    question: str
    """The fingerprint of the request that it answers."""
    reply: Reply
    set_aside: Usage | None = None
    """Where the server counted no tokens: the most that the reply could have cost."""

    @property
    def charge(self) -> Usage:
        """What counts against limits. A reply whose tokens were not counted must not make a limit endless."""
        return self.set_aside or self.reply.usage


class ToolEvent(BaseModel):
    """A tool call and its result. A screenshot is not copied: `evidence_ids` names it in the case."""

    event: Literal["tool"] = "tool"
    tool: str
    arguments: dict[str, Any]
    call_id: str | None = None
    text: str = ""
    evidence_ids: list[str] = []
    is_error: bool = False


class NoteEvent(BaseModel):
    """Anything else: a failed request, an agent's own ledger, a program's output."""

    event: Literal["note"] = "note"
    kind: str
    text: str


Event = PromptEvent | ReplyEvent | ToolEvent | NoteEvent
EventT = TypeVar("EventT", PromptEvent, ToolEvent, NoteEvent)
Sink = Callable[[str], Awaitable[None]]

_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="event")])


def parse_events(lines: Iterable[str | bytes]) -> list[Event]:
    """A line that a crash cut short is left out; what it held is then done again."""
    return list(parse_lines(lines, _EVENT.validate_json))


def usage_of(events: Iterable[Event]) -> Usage:
    total = Usage()
    for event in events:
        if isinstance(event, ReplyEvent):
            total += event.reply.usage
        elif isinstance(event, NoteEvent) and event.kind == "unmetered":  # a program may have spent out of our sight
            total += Usage(dollars=None)
    return total


def charges_in(events: Iterable[Event]) -> Usage:
    return sum((event.charge for event in events if isinstance(event, ReplyEvent)), Usage())


def _identity(event: PromptEvent | ToolEvent | NoteEvent) -> tuple[str, ...]:
    if isinstance(event, ToolEvent):
        return event.event, event.tool, json.dumps(event.arguments, sort_keys=True, default=str)
    return event.event, event.text


class Journal:
    def __init__(self, saved: Iterable[Event] = (), sink: Sink | None = None) -> None:
        """`sink` makes each new line durable. Without one the journal lives in memory."""
        self.events = list(saved)
        self.gives_replies_in_order = False
        """Whether a request that no saved reply answers gets the earliest that is left."""
        self._sink = sink
        self._replies = [event for event in self.events if isinstance(event, ReplyEvent)]
        self._unclaimed: dict[tuple[str, ...], deque[Any]] = defaultdict(deque)
        for event in self.events:
            if not isinstance(event, ReplyEvent):
                self._unclaimed[_identity(event)].append(event)

    @classmethod
    def in_file(cls, path: Path) -> "Journal":
        """A journal that goes on from what the file holds, and adds to it."""

        async def save(line: str) -> None:
            # Only what was paid for has to outlast a power cut.
            append_line(path, line, sync=line.startswith('{"event":"reply"'))

        return cls(parse_events(path.read_bytes().split(b"\n") if path.exists() else ()), save)

    @property
    def limit_reached(self) -> str | None:
        """The limit that ended an earlier try, if one did."""
        return next((e.text for e in self.events if isinstance(e, NoteEvent) and e.kind == "limit"), None)

    def saved_reply(self, question: str) -> ReplyEvent | None:
        for place, saved in enumerate(self._replies):
            if saved.question == question:
                return self._replies.pop(place)
        return self._replies.pop(0) if self._replies and self.gives_replies_in_order else None

    async def record(self, event: EventT) -> EventT:
        """Save an event, or return its twin from an earlier try so that the conversation repeats exactly."""
        if saved := self._unclaimed.get(_identity(event)):
            twin: EventT = saved.popleft()
            return twin
        await self.append(event)
        return event

    async def append(self, event: Event) -> None:
        self.events.append(event)
        if self._sink:
            await self._sink(without_keys(event.model_dump_json(fallback=str)))
