"""Evidence while it is being collected. Freezing gives each record its id and writes the files."""

import gzip
import hashlib
import math
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from crosscause.cases import records
from crosscause.cases.evidence import KINDS, Evidence
from crosscause.cases.tables import RecordT, Spool
from crosscause.files.scratch import scratch_folder

LARGEST_PLAIN_CHANGES = 16_384
"""In bytes. Only changes that have diffs come to more."""


class Pile(list[RecordT]):
    """A list that counts as supplied once it was extended, even with nothing."""

    _extended = False

    def extend(self, added: Iterable[RecordT]) -> None:
        self._extended = True
        super().extend(added)

    @property
    def supplied(self) -> bool:
        return self._extended or bool(self)


class Recording(ExitStack):
    """Use as a context manager: bulk records wait in a temporary folder."""

    def __init__(self) -> None:
        super().__init__()
        scratch = self.enter_context(scratch_folder())
        self.journey: records.Journey | None = None
        self.screenshots: Pile[records.Screenshot] = Pile()
        self.requests: Pile[records.Request] = Pile()
        self.console: Pile[records.ConsoleMessage] = Pile()
        self.dom: Pile[records.DomSnapshot] = Pile()
        self.storage: Pile[records.StorageItem] = Pile()
        self.frontend_spans: Pile[records.Span] = Pile()
        self.changes: Pile[records.Change] = Pile()
        self.flags: Pile[records.FlagState] = Pile()
        self.topology: Pile[records.Dependency] = Pile()
        # A client and its server may share a span id, so the kind is part of a span's identity.
        self.spans = Spool(records.Span, scratch / "spans", identity=("trace_id", "span_id", "kind", "service"))
        self.logs = Spool(records.LogEntry, scratch / "logs")
        self.metrics = Spool(records.MetricPoint, scratch / "metrics")
        self.images: dict[str, bytes] = {}
        """Each screenshot's content, by the name of its file."""

    def in_memory(self) -> list[msgspec.Struct]:
        """The journey, and every record that is not in a spool."""
        piles = [part for part in vars(self).values() if isinstance(part, Pile)]
        return [*filter(None, [self.journey]), *(record for pile in piles for record in pile)]

    def spools(self) -> list[Spool[Any]]:
        return [part for part in vars(self).values() if isinstance(part, Spool)]

    def add_screenshot(self, screenshot: records.Screenshot, image: bytes) -> None:
        self.screenshots.append(replace(screenshot, file=self.store_image(image, screenshot.media_type)))

    def store_image(self, image: bytes, media_type: str) -> str:
        """Return the name of the file that it will have."""
        name = f"{hashlib.sha256(image).hexdigest()[:12]}.{media_type.removeprefix('image/')}"
        self.images[name] = image
        return name

    def freeze(self, folder: Path) -> Evidence:
        folder.mkdir(parents=True, exist_ok=True)
        for name, kind in KINDS.items():
            collected, path = getattr(self, name), folder / kind.file
            if isinstance(collected, records.Journey):
                _write_json(path, replace(collected, steps=_numbered(collected.steps, kind.prefix)))
            elif isinstance(collected, Spool) and collected.supplied:
                collected.freeze(path, kind.prefix)
            elif isinstance(collected, Pile) and collected.supplied:
                in_order = sorted(collected, key=lambda record: getattr(record, "time_ns", None) or math.inf)
                _write_json(path, _numbered(in_order, kind.prefix))
        for screenshot in self.screenshots:
            (folder / screenshot.file).write_bytes(self.images[screenshot.file])
        return Evidence.in_folder(folder)


def _numbered(listed: Sequence[RecordT], prefix: str) -> list[RecordT]:
    return [replace(record, id=f"{prefix}-{number}") for number, record in enumerate(listed, 1)]


def _write_json(path: Path, value: object) -> None:
    data = msgspec.json.encode(value)
    if path.name == KINDS["changes"].file and len(data) > LARGEST_PLAIN_CHANGES:
        path = path.with_name(f"{path.name}.gz")
    path.write_bytes(gzip.compress(data, 6, mtime=0) if path.suffix == ".gz" else data + b"\n")
