"""A file of records that only grows, shared safely between processes."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from filelock import FileLock
from pydantic import BaseModel

from crosscause.files import append_line, decode_text, refuse_newer
from crosscause.files.json_lines import parse_lines

RecordT = TypeVar("RecordT", bound=BaseModel)


class _Versioned(BaseModel):
    format_version: int


class Entries(NamedTuple, Generic[RecordT]):
    records: list[RecordT]
    damaged_lines: list[int]


class Ledger(Generic[RecordT]):
    """One JSON record per line. The record type has a `format_version` field."""

    def __init__(self, path: Path, record: type[RecordT]) -> None:
        self.path, self._record = path, record

    def append(self, records: Iterable[RecordT]) -> None:
        """Return once the records are on disk."""
        if lines := "\n".join(record.model_dump_json() for record in records):
            with FileLock(self.path.with_name(f".{self.path.name}.lock")):
                append_line(self.path, lines)

    def read(self, is_sound: Callable[[RecordT], bool] = lambda record: True) -> Entries[RecordT]:
        """A record that is not sound counts as a damaged line."""
        text = decode_text(self.path.read_bytes()) if self.path.exists() else ""
        damaged: list[int] = []

        def parse(line: str) -> RecordT:
            refuse_newer(_Versioned.model_validate_json(line).format_version, self._record, self.path)
            if not is_sound(record := self._record.model_validate_json(line)):
                raise ValueError("not sound")
            return record

        return Entries(list(parse_lines(text.split("\n"), parse, lambda number, _: damaged.append(number))), damaged)
