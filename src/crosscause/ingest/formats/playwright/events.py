"""The events of one `.trace` member, sorted by what they are, on the wall clock."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from crosscause.files.json_lines import parse_lines
from crosscause.ingest.report import FileReport
from crosscause.ingest.sources import Source
from crosscause.ingest.times import MICROSECOND, in_range
from crosscause.ingest.values import (
    Json,
    integer,
    mapping,
    mappings,
    number,
    parse_json,
    sequence,
    text,
    without_colours,
)


class TracedCall:
    """A `before` event with its `after`, which is missing if the call never returned."""

    def __init__(self, before: Json, time_ns: int | None, after: Json | None = None) -> None:
        self.before, self.time_ns, self.after = before, time_ns, after
        self.id, self.method = text(before.get("callId")), text(before.get("method"))
        self.name = text(before.get("title") or before.get("apiName"))
        self.params = mapping(before.get("params"))
        self.log: list[str] = []

    @property
    def end_ns(self) -> int:
        return (self.time_ns or 0) + int((self.duration_ms or 0) * 1e6)

    @property
    def duration_ms(self) -> float | None:
        start, end = number(self.before.get("startTime")), number(mapping(self.after).get("endTime"))
        return None if start is None or end is None or not 0 <= end - start < 1e12 else round(end - start, 3)

    @property
    def error(self) -> str | None:
        error = mapping(self.after).get("error")
        return message_of(error) or "failed" if error else None


def place_of(event: Json) -> tuple[str | None, int | None]:
    """The file and line of the test's code that an event came from."""
    frames = (frame for frame in mappings(event.get("stack")) if re.search(r"\.\w+$", text(frame.get("file"))))
    return next(((text(frame["file"]), integer(frame.get("line"))) for frame in frames), (None, None))


def message_of(error: Any) -> str:
    details = mapping(mapping(error).get("error")) or mapping(error)
    return without_colours(text(details.get("message") or details.get("value") if details else error)).strip()


@dataclass
class Member:
    options: Json = field(default_factory=dict)
    calls: dict[str, TracedCall] = field(default_factory=dict)
    errors: list[Json] = field(default_factory=list)
    page_events: list[Json] = field(default_factory=list)
    console: list[Json] = field(default_factory=list)
    page_errors: list[Json] = field(default_factory=list)
    frames: list[Json] = field(default_factory=list)
    snapshots: list[Json] = field(default_factory=list)
    network: list[Json] = field(default_factory=list)
    _objects: dict[str, Json] = field(default_factory=dict)
    _offset_ms: float | None = None

    @property
    def version(self) -> int | None:
        return integer(self.options.get("version"))

    @property
    def of_runner(self) -> bool:
        calls = (call.before.get("class") == "Test" for call in self.calls.values())
        return self.options.get("origin") == "testRunner" or next(calls, False)

    def wall_ns(self, monotonic_ms: Any) -> int | None:
        """A time on this member's own clock as UTC. Two members' clocks can be unrelated."""
        elapsed = number(monotonic_ms)
        if elapsed is None or self._offset_ms is None:
            return None
        microseconds = integer((self._offset_ms + elapsed) * 1000)
        return in_range(microseconds and microseconds * MICROSECOND)

    def take(self, event: Json) -> None:
        kind = event.get("type")
        if kind == "context-options":
            self.options = event
            self._set_clock(event.get("wallTime"), event.get("monotonicTime"))
        elif kind in ("before", "action", "after", "log"):
            self._take_part_of_call(kind, event)
        elif kind in ("object", "event"):
            self._take_protocol_event(event)
        elif kind == "error":
            self.errors.append(event)
        elif kind == "console":
            self.console.append(event)
        elif kind == "screencast-frame":
            self.frames.append(event)
        elif kind in ("frame-snapshot", "resource-snapshot"):
            (self.snapshots if kind == "frame-snapshot" else self.network).append(mapping(event.get("snapshot")))

    def take_stacks(self, document: Json) -> None:
        """Give the calls their places in the code, which a trace without a runner has in a file of their own."""
        files = sequence(document.get("files"))
        for stack in map(sequence, sequence(document.get("stacks"))):
            with suppress(ValueError, TypeError, LookupError):
                call_id, [[file, line, *_], *_] = stack
                call = self.calls.get(text(call_id)) or self.calls[f"call@{call_id}"]
                call.before.setdefault("stack", [{"file": files[file], "line": line}])

    def _set_clock(self, wall_ms: Any, monotonic_ms: Any) -> None:
        wall, monotonic = number(wall_ms), number(monotonic_ms)
        if self._offset_ms is None and wall and monotonic is not None:
            self._offset_ms = wall - monotonic

    def _take_part_of_call(self, kind: str, event: Json) -> None:
        if kind == "action" and "metadata" in event:
            event = mapping(event["metadata"]) | {"callId": mapping(event["metadata"]).get("id")}
        call_id = text(event.get("callId"))
        if kind in ("before", "action"):
            self._set_clock(event.get("wallTime"), event.get("startTime"))
            self.calls[call_id] = TracedCall(event, self.wall_ns(event.get("startTime")))
        if not (call := self.calls.get(call_id)):
            return
        if kind == "log":
            call.log.append(text(event.get("message")))
        elif kind != "before":
            call.after = event
            call.log += map(text, sequence(event.get("log")))

    def _take_protocol_event(self, event: Json) -> None:
        """Take a page's event. Schema 4 has a console message as an object, and later an event that points to it."""
        params = mapping(event.get("params"))
        if event.get("class") == "ConsoleMessage" and "initializer" in event:
            message = mapping(event["initializer"])
            self.console.append(message | {"messageType": message.get("type")})
            self._objects[text(event.get("guid"))] = self.console[-1]
        elif event.get("method") == "console":
            self._objects.get(text(mapping(params.get("message")).get("guid")), {})["time"] = event.get("time")
        elif event.get("method") == "pageError":
            self.page_errors.append(params | {"time": event.get("time")})
        elif event.get("method") in ("dialog", "download", "page"):
            self.page_events.append(params | {"time": event.get("time"), "method": event["method"]})
        elif event.get("method") == "crash":
            self.page_errors.append({"error": "The page crashed.", "time": event.get("time")})


def members_of(files: Mapping[str, Source], report: FileReport, only_calls: bool = False) -> list[Member]:
    """Read a trace's events. `only_calls` saves time by leaving out the network and the page snapshots."""

    def events_in(name: str) -> Iterator[Json]:
        lines = (line for line in files[name].lines() if not (only_calls and line.startswith('{"type":"frame-snap')))
        reason = f"a line of {name} that is not valid JSON"
        return map(mapping, parse_lines(lines, parse_json, lambda *_: report.skip(reason)))

    members: dict[str, Member] = defaultdict(Member)
    for name in sorted(files):
        if name.endswith(".trace" if only_calls else (".trace", ".network")):
            for event in events_in(name):
                members[name.rpartition(".")[0]].take(event)
    if not only_calls and not any(member.of_runner for member in members.values()):
        for name, member in members.items():
            for document in events_in(f"{name}.stacks") if f"{name}.stacks" in files else ():
                member.take_stacks(document)
    return list(members.values())
