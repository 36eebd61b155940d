"""Evidence while it is being collected. Freezing gives each record its id and writes the files."""

import gzip
import hashlib
import shutil
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from crosscause.cases.evidence import KINDS, Evidence
from crosscause.cases.records import (
    Change,
    ConsoleMessage,
    Dependency,
    DomSnapshot,
    FlagState,
    Journey,
    Log,
    MetricPoint,
    Record,
    Request,
    Screenshot,
    Span,
    StorageItem,
)
from crosscause.cases.tables import RecordT, Spool
from crosscause.files.scratch import scratch_folder


class Pile(list[RecordT]):
    """A list that remembers having been extended, even with nothing: "empty" is not "not supplied"."""

    _extended = False

    def extend(self, records: Iterable[RecordT]) -> None:
        self._extended = True
        super().extend(records)

    @property
    def supplied(self) -> bool:
        return self._extended or bool(self)


class Recording:
    """Use as a context manager: bulk records wait in a temporary folder."""

    def __init__(self, scratch: Path | None = None) -> None:
        """`scratch` is a place inside the caller's own `scratch_folder`, for one who holds many recordings."""
        self._cleanup = ExitStack()
        if scratch:
            scratch.mkdir(parents=True, exist_ok=True)
            self._cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
        else:
            scratch = self._cleanup.enter_context(scratch_folder())
        self.journey: Journey | None = None
        self.screenshots: Pile[Screenshot] = Pile()
        self.requests: Pile[Request] = Pile()
        self.console: Pile[ConsoleMessage] = Pile()
        self.dom: Pile[DomSnapshot] = Pile()
        self.storage: Pile[StorageItem] = Pile()
        self.frontend_spans: Pile[Span] = Pile()
        self.changes: Pile[Change] = Pile()
        self.flags: Pile[FlagState] = Pile()
        self.topology: Pile[Dependency] = Pile()
        # A client and its server may share a span id, so the kind is part of a span's identity.
        self.spans = Spool(Span, scratch / "spans", identity=("trace_id", "span_id", "kind", "service"))
        self.logs = Spool(Log, scratch / "logs")
        self.metrics = Spool(MetricPoint, scratch / "metrics")
        self._images: dict[str, bytes] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def in_memory(self) -> list[msgspec.Struct]:
        """The journey, and every record that is not in a spool."""
        piles = [part for part in vars(self).values() if isinstance(part, Pile)]
        return [*filter(None, [self.journey]), *(record for pile in piles for record in pile)]

    def spools(self) -> list[Spool[Any]]:
        return [part for part in vars(self).values() if isinstance(part, Spool)]

    def add_screenshot(self, screenshot: Screenshot, image: bytes) -> None:
        self.screenshots.append(replace(screenshot, file=self.store_image(image, screenshot.media_type)))

    def store_image(self, image: bytes, media_type: str) -> str:
        """Return the name of the file that it will have."""
        name = f"{hashlib.sha256(image).hexdigest()[:12]}.{media_type.removeprefix('image/')}"
        self._images[name] = image
        return name

    def take_image(self, file: str) -> bytes:
        return self._images.pop(file)

    def has_image(self, image: bytes) -> bool:
        return image in self._images.values()

    def freeze(self, folder: Path) -> Evidence:
        folder.mkdir(parents=True, exist_ok=True)
        for name, kind in KINDS.items():
            collected, path = getattr(self, name), folder / kind.file
            if isinstance(collected, Journey):
                _write_json(path, replace(collected, steps=_numbered(collected.steps, kind.prefix)))
            elif isinstance(collected, Spool) and collected.supplied:
                collected.freeze(path, kind.prefix)
            elif isinstance(collected, Pile) and collected.supplied:
                _write_json(path, _numbered(sorted(collected, key=_time_order), kind.prefix))
        for screenshot in self.screenshots:
            (folder / screenshot.file).write_bytes(self._images[screenshot.file])
        return Evidence.in_folder(folder)


def _time_order(record: Record) -> tuple[bool, int]:
    time_ns = getattr(record, "time_ns", None)
    return time_ns is None, time_ns or 0


def _numbered(records: Sequence[RecordT], prefix: str) -> list[RecordT]:
    return [replace(record, id=f"{prefix}-{number}") for number, record in enumerate(records, 1)]


def _write_json(path: Path, value: object) -> None:
    data = msgspec.json.encode(value)
    path.write_bytes(gzip.compress(data, 6, mtime=0) if path.suffix == ".gz" else data + b"\n")
