"""One file being read: where its records go, and what its reader may ask."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from crosscause.cases.recording import Recording
from crosscause.files import detect_encoding
from crosscause.ingest.limits import MIB
from crosscause.ingest.local_time import LocalTimes
from crosscause.ingest.options import ImportOptions
from crosscause.ingest.report import COUNTED, FileReport, Unusable
from crosscause.ingest.service_names import service_of_file
from crosscause.ingest.sources import Source, lines_of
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
        """The file's lines, keeping `line` up to date."""
        for first, block in self._blocks():
            for number, content in enumerate(lines_of(block), first):
                self.line = number
                yield content
        self.line = None

    def text_blocks(self) -> Iterator[tuple[int, str]]:
        """Runs of whole lines without the last line's ending, each with the number of its first line."""
        for first, raw in self._blocks():
            # A log that was truncated while open has runs of zero bytes.
            data = raw.replace(b"\0", b"")
            text = data.decode(detect_encoding(data), errors="replace").replace("\ufeff", "")
            if "\xa0" in text and text.count("\xa0") > text.count(" "):  # It was copied from a web page.
                text = text.replace("\xa0", " ")
            yield first, (text.replace("\r\n", "\n") if "\r" in text else text).removesuffix("\n")
        self.line = None

    def _blocks(self) -> Iterator[tuple[int, bytes]]:
        number, done = 1, 0
        for block in self.source.blocks():
            yield number, block
            number, done, before = number + block.count(b"\n"), done + len(block), done
            if done // MIB > before // MIB:
                self.progress(f"Reading {self.source.file_name} (MiB)", done // MIB, self.source.size // MIB)
