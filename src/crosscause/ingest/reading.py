"""One file being read: where its records go, and what its reader may ask."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from crosscause.cases.recording import Recording
from crosscause.ingest.limits import MIB
from crosscause.ingest.local_time import LocalTimes
from crosscause.ingest.options import ImportOptions
from crosscause.ingest.report import COUNTED, FileReport, Unusable
from crosscause.ingest.service_names import service_of_file
from crosscause.ingest.sources import Source, lines_of
from crosscause.ingest.times import TimeReader
from crosscause.ingest.values import Json
from crosscause.progress import Progress

T = TypeVar("T")


@dataclass
class Reading:
    source: Source
    recording: Recording
    report: FileReport
    options: ImportOptions
    progress: Progress
    local_times: LocalTimes
    side_files: set[str]
    """The names of files that were read as parts of another, such as a HAR's bodies."""
    typed_passwords: list[str] = field(default_factory=list)
    """Only a trace's reader can tell which text went into a password field."""
    line: int | None = None

    @cached_property
    def times(self) -> TimeReader:
        return TimeReader(self.options, self.report.warn, self.local_times.near_ns)

    @cached_property
    def name_from_file(self) -> str:
        return service_of_file(self.source)

    def add(self, kind: str, records: Sequence[Any]) -> None:
        """Add records of one kind, and count them. An empty list still marks the kind as supplied."""
        self.count(kind, len(records))
        if kind == "logs":
            records = self.local_times.hold(records, self.report)
        elif kind == "spans" and records:
            self.local_times.saw(records[0].time_ns)
        getattr(self.recording, kind).extend(records)

    def count(self, kind: str, count: int) -> None:
        self.report.counts[COUNTED[kind]] += count

    def skip(self, reason: str) -> None:
        self.report.skip(reason, self.line)

    def each(self, items: Iterable[Any], convert: Callable[[Json], T]) -> Iterator[T]:
        """Convert each object, counting those that cannot be used."""
        for item in items:
            try:
                if not isinstance(item, dict):
                    raise Unusable("not a JSON object")
                yield convert(item)
            except Unusable as reason:
                self.skip(str(reason))

    def lines(self) -> Iterator[str]:
        """The file's lines, keeping `line` up to date."""
        for first, block in self.blocks():
            for self.line, content in enumerate(lines_of(block), first):
                yield content

    def blocks(self) -> Iterator[tuple[int, str]]:
        """`Source.blocks`, each with the number of its first line. It reports progress."""
        number, done = 1, 0
        for block in self.source.blocks():
            yield number, block
            number, done, before = number + block.count("\n") + 1, done + len(block), done
            if done // MIB > before // MIB:
                self.progress(f"Reading {self.source.file_name} (MiB)", done // MIB, self.source.size // MIB)
        self.line = None
