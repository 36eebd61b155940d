"""The events of one `.trace` member, sorted by what they are, on the wall clock."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from crosscause.ingest.reading import Reading
from crosscause.ingest.report import Unusable
from crosscause.ingest.sources import Source
from crosscause.ingest.times import MILLISECOND, in_range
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


@dataclass
class Call:
    """A `before` event with its `after`, which is missing if the call never returned."""

    before: Json
    time_ns: int | None = None
    after: Json | None = None
    log: list[str] = field(default_factory=list)

    @property
    def id(self) -> str:
        return text(self.before.get("callId"))

    @property
    def method(self) -> str:
        return text(self.before.get("method"))

    @property
    def name(self) -> str:
        return text(self.before.get("title") or self.before.get("apiName"))

    @property
    def params(self) -> Json:
        return mapping(self.before.get("params"))

    @property
    def place(self) -> tuple[str | None, int | None]:
        """The file and line of the test code that made it."""
        return place_of(self.before)

    @property
    def duration_ms(self) -> float | None:
        start, end = number(self.before.get("startTime")), number(mapping(self.after).get("endTime"))
        return None if start is None or end is None or not 0 <= end - start < 1e12 else round(end - start, 3)

    @property
    def error(self) -> str | None:
        error = mapping(self.after).get("error")
        return message_of(error) or "failed" if error else None


def place_of(event: Json) -> tuple[str | None, int | None]:
    frames = (frame for frame in mappings(event.get("stack")) if re.search(r"\.\w+$", text(frame.get("file"))))
    return next(((text(frame["file"]), integer(frame.get("line"))) for frame in frames), (None, None))


def message_of(error: Any) -> str:
    details = mapping(mapping(error).get("error")) or mapping(error)
    return without_colours(text(details.get("message") or details.get("value") if details else error)).strip()


@dataclass
class Member:
    options: Json = field(default_factory=dict)
    calls: dict[str, Call] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    error_places: list[tuple[str | None, int | None]] = field(default_factory=list)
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
        """Members can be on unrelated clocks, so each converts its own times."""
        elapsed = number(monotonic_ms)
        if elapsed is None or self._offset_ms is None:
            return None
        microseconds = integer((self._offset_ms + elapsed) * 1000)
        return in_range(microseconds and microseconds * (MILLISECOND // 1000))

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
            self.errors.append(message_of(event))
            self.error_places.append(place_of(event))
        elif kind == "console":
            self.console.append(event)
        elif kind == "screencast-frame":
            self.frames.append(event)
        elif kind == "frame-snapshot":
            self.snapshots.append(mapping(event.get("snapshot")))
        elif kind == "resource-snapshot":
            self.network.append(mapping(event.get("snapshot")))

    def take_stacks(self, document: Json) -> None:
        """Without a runner, where each call was made is in a member of its own."""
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
            self.calls[call_id] = Call(event, self.wall_ns(event.get("startTime")))
        if not (call := self.calls.get(call_id)):
            return
        if kind == "log":
            call.log.append(text(event.get("message")))
        elif kind != "before":
            call.after = event
            call.log += map(text, sequence(event.get("log")))

    def _take_protocol_event(self, event: Json) -> None:
        """Schema 4 has a console message as an object, and later an event that points to it."""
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


def is_member(name: str) -> bool:
    return re.search(r"\.(?:trace|network)$", name) is not None


def events_in(source: Source, reading: Reading, snapshots: bool = True) -> Iterator[Json]:
    for line in filter(bytes.strip, source.lines()):
        if not snapshots and line.startswith(b'{"type":"frame-snapshot"'):
            continue
        try:
            yield mapping(parse_json(line))
        except (ValueError, Unusable):
            reading.skip(f"a line of {source.file_name} that is not valid JSON")
