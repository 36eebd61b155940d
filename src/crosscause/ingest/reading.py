"""One file being read: where its records go, and what its reader may ask."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from crosscause.cases.recording import Recording
from crosscause.ingest.local_time import LocalTimes
from crosscause.ingest.options import ImportOptions
from crosscause.ingest.report import COUNTED, FileReport, Unusable
from crosscause.ingest.service_names import service_of_file
from crosscause.ingest.sources import Source
from crosscause.ingest.times import TimeReader
from crosscause.ingest.values import Json
from crosscause.progress import Progress, silent

T = TypeVar("T")


@dataclass
class Reading:
    source: Source
    recording: Recording
    report: FileReport
    options: ImportOptions
    progress: Progress = silent
    typed_passwords: list[str] = field(default_factory=list)
    """Only a trace's reader can tell which text went into a password field."""
    side_files: set[str] = field(default_factory=set)
    """The names of files that were read as parts of this one, such as a HAR's bodies."""
    local_times: LocalTimes | None = None
    line: int | None = None

    @cached_property
    def times(self) -> TimeReader:
        return TimeReader(self.options, self.report.warn, self.local_times.near_ns if self.local_times else None)

    @cached_property
    def name_from_file(self) -> str:
        return service_of_file(self.source)

    def add(self, kind: str, records: Sequence[Any]) -> None:
        """Adding nothing still marks the kind as supplied."""
        self.count(kind, len(records))
        if self.local_times and kind == "logs":
            records = self.local_times.hold(records, self.report)
        elif self.local_times and kind == "spans" and records:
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

    def numbered_lines(self) -> Iterator[bytes]:
        """The file's lines, keeping `line` and the progress up to date."""
        done = reported = 0
        for number, content in enumerate(self.source.lines(), 1):
            self.line = number
            done += len(content) + 1
            if done >> 20 > reported:
                reported = done >> 20
                self.progress(f"Reading {self.source.file_name} (MiB)", reported, self.source.size >> 20)
            yield content
        self.line = None
