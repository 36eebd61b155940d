"""The frozen evidence of one journey: read-only, and loaded when first asked for."""

import gzip
from collections.abc import Collection, Mapping
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from crosscause.cases import records
from crosscause.cases.log_excerpt import log_excerpt
from crosscause.cases.tables import RecordT, Table

Side = Literal["browser", "backend"]


class EvidenceKind(NamedTuple):
    prefix: str
    side: Side
    file: str

    def stored_as(self, names: Collection[str], folder: str = "") -> str:
        """Its name among these files: a long list of changes is compressed, and a short one is not."""
        compressed = f"{folder}{self.file}.gz"
        return compressed if compressed in names else folder + self.file


KINDS = {
    "journey": EvidenceKind("step", "browser", "journey.json"),
    "screenshots": EvidenceKind("shot", "browser", "screenshots.json"),
    "requests": EvidenceKind("req", "browser", "requests.json.gz"),
    "console": EvidenceKind("con", "browser", "console.json"),
    "dom": EvidenceKind("dom", "browser", "dom.json.gz"),
    "storage": EvidenceKind("store", "browser", "storage.json"),
    "frontend_spans": EvidenceKind("web", "browser", "frontend_spans.json.gz"),
    "spans": EvidenceKind("span", "backend", "spans.parquet"),
    "logs": EvidenceKind("log", "backend", "logs.parquet"),
    "metrics": EvidenceKind("metric", "backend", "metrics.parquet"),
    "changes": EvidenceKind("change", "backend", "changes.json"),
    "flags": EvidenceKind("flag", "backend", "flags.json"),
    "topology": EvidenceKind("dep", "backend", "topology.json"),
}
_KIND_OF_PREFIX = {kind.prefix: name for name, kind in KINDS.items()}


def kind_of(evidence_id: str) -> str | None:
    """The key of `KINDS` that an id such as `req-12` belongs to."""
    return _KIND_OF_PREFIX.get(evidence_id.rpartition("-")[0])


def _listed(kind: str, record: type[RecordT]) -> "cached_property[list[RecordT]]":
    listed = list[record]  # type: ignore[valid-type]
    return cached_property(lambda self: msgspec.json.decode(self.read(kind), type=listed) if self.has(kind) else [])


def _table(kind: str, record: type[RecordT]) -> "cached_property[Table[RecordT]]":
    return cached_property(lambda self: Table(record, self.files.get(KINDS[kind].file)))


class Evidence:
    screenshots = _listed("screenshots", records.Screenshot)
    requests = _listed("requests", records.Request)
    console = _listed("console", records.ConsoleMessage)
    dom = _listed("dom", records.DomSnapshot)
    storage = _listed("storage", records.StorageItem)
    frontend_spans = _listed("frontend_spans", records.Span)
    changes = _listed("changes", records.Change)
    flags = _listed("flags", records.FlagState)
    topology = _listed("topology", records.Dependency)
    spans = _table("spans", records.Span)
    logs = _table("logs", records.LogEntry)
    metrics = _table("metrics", records.MetricPoint)

    def __init__(self, files: Mapping[str, Path]) -> None:
        self.files = files

    @classmethod
    def in_folder(cls, folder: Path) -> "Evidence":
        return cls({path.name: path for path in folder.iterdir()})

    @cached_property
    def journey(self) -> records.Journey | None:
        return msgspec.json.decode(self.read("journey"), type=records.Journey) if self.has("journey") else None

    def has(self, kind: str) -> bool:
        """Whether this kind was supplied at all. It may have been supplied and be empty."""
        return KINDS[kind].stored_as(self.files) in self.files

    def only(self, sides: Collection[Side]) -> "Evidence":
        """The same evidence as if only these sides had been recorded."""
        hidden = {kind.stored_as(self.files) for kind in KINDS.values() if kind.side not in sides}
        return Evidence({name: path for name, path in self.files.items() if name not in hidden})

    def focused(self) -> "Evidence":
        """The same evidence, with a large log cut down to what bears on the browser's run. See `log_excerpt`."""
        period = records.period_of([*self.requests, *(self.journey.steps if self.journey else ())])
        if not period or not self.has("logs"):
            return self
        focused = copy(self)
        focused.logs = log_excerpt(self.logs, *period)
        return focused

    def find(self, evidence_id: str) -> records.Record | None:
        kind = kind_of(evidence_id)
        if kind is None:
            return None
        found = (self.journey.steps if self.journey else []) if kind == "journey" else getattr(self, kind)
        if isinstance(found, Table):
            found = found.select("id = ?", [evidence_id])
        return next((record for record in found if record.id == evidence_id), None)

    def image(self, screenshot: records.Screenshot) -> bytes:
        return self.files[screenshot.file].read_bytes()

    def read(self, kind: str) -> bytes:
        name = KINDS[kind].stored_as(self.files)
        data = self.files[name].read_bytes()
        return gzip.decompress(data) if name.endswith(".gz") else data
