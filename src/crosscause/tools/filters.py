"""Turning an agent's filters into conditions, with messages it can act on."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, TypeVar

from pydantic import Field

from crosscause.cases.evidence import KINDS, kind_of
from crosscause.cases.records import Record
from crosscause.cases.tables import Table
from crosscause.cases.taxonomy import resolve_component
from crosscause.errors import unknown_name
from crosscause.tools.formatting import EPOCH, timestamp
from crosscause.tools.tool import Scope, ToolError, ToolResult

RecordT = TypeVar("RecordT", bound=Record)

Since = Annotated[str | None, Field(description="Earliest time, UTC: 14:03:07.250 or a full ISO timestamp.")]
Until = Annotated[str | None, Field(description="Latest time, written like `since`.")]
Service = Annotated[str | None, Field(description="Only this service.")]
TraceId = Annotated[str | None, Field(description="A trace id, its first digits, or a traceparent header.")]


def not_recorded(what: str) -> ToolResult:
    return ToolResult(f"This case has no recording of {what}. That says nothing about whether they were healthy.")


def item_by_id(scope: Scope, evidence_id: str, kind: str, record: type[RecordT]) -> RecordT:
    wanted = evidence_id.strip().lower()
    item = scope.evidence.find(wanted) if kind_of(wanted) == kind else None
    if not isinstance(item, record):
        raise ToolError(
            f"There is no {evidence_id!r} here. Ids look like {KINDS[kind].prefix}-1; call without `id` to list them."
        )
    return item


def trace_prefix(trace_id: str) -> str:
    found = re.fullmatch(r"(?:00-)?([0-9a-f]{6,32})(?:-[0-9a-f]{16}-[0-9a-f]{2})?", trace_id.strip().lower())
    if not found:
        raise ToolError(f"{trace_id!r} is not a trace id. Give at least the first 6 of its 32 hex digits.")
    return found[1]


class Conditions:
    """The SQL conditions on one table. Each method does nothing when its filter was not given."""

    def __init__(self, scope: Scope, table: Table[Any]) -> None:
        self.scope, self.table = scope, table
        self.parameters: list[Any] = []
        self._clauses = ["true"]

    @property
    def sql(self) -> str:
        return " AND ".join(self._clauses)

    def add(self, clause: str, *parameters: Any) -> None:
        if None not in parameters:
            self._clauses.append(f"({clause})")
            self.parameters += parameters

    def service(self, name: str | None) -> None:
        if name is None:
            return
        known = [row[0] for row in self.table.query("SELECT DISTINCT service FROM records ORDER BY 1") if row[0]]
        components = self.scope.case.components
        wanted = resolve_component(name, components).casefold()
        matching = [service for service in known if service.casefold() == name.casefold()] or [
            service for service in known if resolve_component(service, components).casefold() == wanted
        ]
        if not matching and wanted in (component.name.casefold() for component in components):
            raise ToolError(f"Nothing of this kind was recorded for {name}, only for: {', '.join(known[:100])}.")
        if not matching:
            raise ToolError(unknown_name("service", name, known[:100]))
        self.add("list_contains(?, service)", matching)

    def trace(self, trace_id: str | None) -> None:
        if trace_id is not None:
            prefix = trace_prefix(trace_id)
            self.add("starts_with(trace_id, ?) OR trace_id = ?", prefix, prefix.zfill(32))

    def window(self, since: str | None, until: str | None) -> None:
        self.add("time_ns >= ?", None if since is None else self._instant(since))
        # Times are printed to the millisecond, so a printed time includes its own row.
        self.add("time_ns < ?", None if until is None else self._instant(until) + 1_000_000)

    def _instant(self, text: str) -> int:
        written = text.strip()
        if re.match(r"\d\d:\d\d", written):
            latest = self.table.query("SELECT coalesce(max(time_ns), 0) FROM records")[0][0]
            written = timestamp(latest)[:11] + written
        try:
            moment = datetime.fromisoformat(written)
        except ValueError:
            raise ToolError(f"{text!r} is not a time. Write 14:03:07.250 or 2026-01-31T14:03:07Z.") from None
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) // timedelta(microseconds=1) * 1000
