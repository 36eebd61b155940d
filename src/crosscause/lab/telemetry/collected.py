"""The telemetry of one journey, as files for the ordinary readers, and what is missing from it."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from crosscause.cases.recording import Recording
from crosscause.cases.records import LogEntry, Span
from crosscause.lab.telemetry.otlp_receiver import Batch, save_batches

PARTIAL = "Partial telemetry:"
AFTERMATH_NS = 10**9


@dataclass(frozen=True)
class Window:
    """When a journey ran, and the traces that it started."""

    start_ns: int
    end_ns: int
    trace_ids: frozenset[str] = frozenset()

    def with_aftermath(self) -> "Window":
        """What a server writes just after its last reply still belongs to the journey."""
        return replace(self, end_ns=self.end_ns + AFTERMATH_NS)


@dataclass
class Collected:
    window: Window | None = None
    """What lies outside it is dropped. None keeps everything."""
    batches: list[Batch] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    arrivals: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    """By a log file's name: the last line of each piece that was added to it, and when that was seen."""
    notes: list[str] = field(default_factory=list)

    def add_documents(self, name: str, documents: Iterable[Any]) -> None:
        for document in documents:
            self.files[f"{name}-{len(self.files)}.json"] = json.dumps(document).encode()

    def partial(self, what: str) -> None:
        if (note := f"{PARTIAL} {what}.") not in self.notes:
            self.notes.append(note)

    def save(self, folder: Path) -> list[Path]:
        paths = save_batches(self.batches, folder)
        for name, content in self.files.items():
            paths.append(folder / name)
            paths[-1].parent.mkdir(parents=True, exist_ok=True)
            paths[-1].write_bytes(content)
        return paths

    def trim(self, recording: Recording) -> None:
        """Drop what earlier runs left. The journey's own traces stay whatever their clocks say."""
        if self.window:
            recording.spans.rewrite(lambda span: span if self._belongs(span) else None)
            recording.logs.rewrite(self._placed)
            recording.frontend_spans[:] = filter(self._belongs, recording.frontend_spans)

    def _belongs(self, record: Span | LogEntry) -> bool:
        assert self.window
        if record.time_ns is None or record.trace_id in self.window.trace_ids:
            return True
        return self.window.start_ns <= record.time_ns <= self.window.end_ns

    def _placed(self, log: LogEntry) -> LogEntry | None:
        """A file's lines were chosen by when they came, which also stands in for a time that a line lacks."""
        origin = re.fullmatch(r"(?:.*/)?(.+):(\d+)", log.origin or "")
        if not origin or not (pieces := self.arrivals.get(origin[1])):
            return log if self._belongs(log) else None
        piece = min(bisect_left(pieces, (int(origin[2]), 0)), len(pieces) - 1)
        if log.time_borrowed or not log.time_ns:
            log.time_ns, log.time_borrowed, log.zone_unknown = pieces[piece][1], False, False
        return log
