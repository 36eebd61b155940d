"""The frozen evidence of one journey: read-only, and loaded when first asked for."""

import gzip
from collections.abc import Collection, Mapping
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from crosscause.cases.log_excerpt import log_excerpt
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
    Step,
    StorageItem,
)
from crosscause.cases.tables import RecordT, Table

Side = Literal["browser", "backend"]


class Kind(NamedTuple):
    prefix: str
    side: Side
    file: str


KINDS = {
    "journey": Kind("step", "browser", "journey.json"),
    "screenshots": Kind("shot", "browser", "screenshots.json"),
    "requests": Kind("req", "browser", "requests.json.gz"),
    "console": Kind("con", "browser", "console.json"),
    "dom": Kind("dom", "browser", "dom.json.gz"),
    "storage": Kind("store", "browser", "storage.json"),
    "frontend_spans": Kind("web", "browser", "frontend_spans.json.gz"),
    "spans": Kind("span", "backend", "spans.parquet"),
    "logs": Kind("log", "backend", "logs.parquet"),
    "metrics": Kind("metric", "backend", "metrics.parquet"),
    "changes": Kind("change", "backend", "changes.json"),
    "flags": Kind("flag", "backend", "flags.json"),
    "topology": Kind("dep", "backend", "topology.json"),
}
_KIND_OF_PREFIX = {kind.prefix: name for name, kind in KINDS.items()}


def kind_of(evidence_id: str) -> str | None:
    """The key of `KINDS` that an id such as `req-12` belongs to."""
    return _KIND_OF_PREFIX.get(evidence_id.rpartition("-")[0])


class Evidence:
    def __init__(self, files: Mapping[str, Path]) -> None:
        self.files = files

    @classmethod
    def in_folder(cls, folder: Path) -> "Evidence":
        return cls({path.name: path for path in folder.iterdir()})

    def has(self, kind: str) -> bool:
        """Whether this kind was supplied at all. It may have been supplied and be empty."""
        return KINDS[kind].file in self.files

    def only(self, sides: Collection[Side]) -> "Evidence":
        """The same evidence as if only these sides had been recorded."""
        hidden = {kind.file for kind in KINDS.values() if kind.side not in sides}
        return Evidence({name: path for name, path in self.files.items() if name not in hidden})

    def focused(self) -> "Evidence":
        """The same evidence, with a large log cut down to what bears on the browser's run. See `log_excerpt`."""
        timed: list[Request | Step] = [*self.requests, *(self.journey.steps if self.journey else ())]
        periods = [(record.time_ns, record.duration_ms or 0) for record in timed if record.time_ns]
        if not periods or not self.has("logs"):
            return self
        focused = copy(self)
        end_ns = max(start + round(milliseconds * 1e6) for start, milliseconds in periods)
        focused.logs = log_excerpt(self.logs, min(periods)[0], end_ns)
        return focused

    def find(self, evidence_id: str) -> Record | None:
        kind = kind_of(evidence_id)
        if kind is None:
            return None
        records = (self.journey.steps if self.journey else []) if kind == "journey" else getattr(self, kind)
        if isinstance(records, Table):
            records = records.select("id = ?", [evidence_id])
        return next((record for record in records if record.id == evidence_id), None)

    def image(self, screenshot: Screenshot) -> bytes:
        return self.files[screenshot.file].read_bytes()

    @cached_property
    def journey(self) -> Journey | None:
        return msgspec.json.decode(self._read("journey"), type=Journey) if self.has("journey") else None

    @cached_property
    def screenshots(self) -> list[Screenshot]:
        return self._list("screenshots", Screenshot)

    @cached_property
    def requests(self) -> list[Request]:
        return self._list("requests", Request)

    @cached_property
    def console(self) -> list[ConsoleMessage]:
        return self._list("console", ConsoleMessage)

    @cached_property
    def dom(self) -> list[DomSnapshot]:
        return self._list("dom", DomSnapshot)

    @cached_property
    def storage(self) -> list[StorageItem]:
        return self._list("storage", StorageItem)

    @cached_property
    def frontend_spans(self) -> list[Span]:
        return self._list("frontend_spans", Span)

    @cached_property
    def changes(self) -> list[Change]:
        return self._list("changes", Change)

    @cached_property
    def flags(self) -> list[FlagState]:
        return self._list("flags", FlagState)

    @cached_property
    def topology(self) -> list[Dependency]:
        return self._list("topology", Dependency)

    @cached_property
    def spans(self) -> Table[Span]:
        return Table(Span, self.files.get(KINDS["spans"].file))

    @cached_property
    def logs(self) -> Table[Log]:
        return Table(Log, self.files.get(KINDS["logs"].file))

    @cached_property
    def metrics(self) -> Table[MetricPoint]:
        return Table(MetricPoint, self.files.get(KINDS["metrics"].file))

    def _read(self, kind: str) -> bytes:
        data = self.files[KINDS[kind].file].read_bytes()
        return gzip.decompress(data) if KINDS[kind].file.endswith(".gz") else data

    def _list(self, kind: str, record: type[RecordT]) -> list[RecordT]:
        if not self.has(kind):
            return []
        return msgspec.json.decode(self._read(kind), type=list[record])  # type: ignore[valid-type]
