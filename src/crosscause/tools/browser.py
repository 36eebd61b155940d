"""The seven tools over what the browser saw."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from crosscause.cases.records import DomSnapshot, Request, Screenshot, Span, StorageItem
from crosscause.clipping import clip
from crosscause.plurals import several
from crosscause.tools import formatting
from crosscause.tools.filters import TraceId, item_by_id, not_recorded, trace_prefix
from crosscause.tools.paging import Row, page, page_of_text
from crosscause.tools.span_tree import tree_rows
from crosscause.tools.tool import Image, Offset, Scope, Tool, ToolError, ToolResult

SnapshotT = TypeVar("SnapshotT", Screenshot, DomSnapshot, StorageItem)

AfterStep = Annotated[int | None, Field(ge=1, description="As it was after this step. Default: at the end.")]
Contains = Annotated[str | None, Field(description="Only rows with this text, in any case.")]

_SEVERITY = {"warn": ("warn", "error", "fatal"), "error": ("error", "fatal")}


def _mentions(wanted: str | None, *texts: str | None) -> bool:
    return wanted is None or any(wanted.casefold() in text.casefold() for text in texts if text)


def _as_of(snapshots: Sequence[SnapshotT], step: int | None) -> list[SnapshotT]:
    """The latest snapshots taken no later than `step`."""
    earlier = [snapshot for snapshot in snapshots if step is None or (snapshot.step or 0) <= step]
    if not earlier:
        steps = sorted({snapshot.step for snapshot in snapshots if snapshot.step})
        raise ToolError(f"Nothing was recorded by step {step}. Steps with a recording: {steps}.")
    return [snapshot for snapshot in earlier if snapshot.step == earlier[-1].step]


@Tool
def get_cuj_report(scope: Scope, offset: Offset = 0) -> ToolResult:
    """The test runner's report of the user journey: each step, its timing, and the error of the one that failed."""
    journey = scope.evidence.journey
    if journey is None:
        return not_recorded("the journey's steps")
    rows = []
    for step in journey.steps:
        lines = [formatting.step_line(step)]
        if step.status == "failed" and step.page_url:
            lines.append(f"on {clip(step.page_url, 200)}")
        lines += [clip(line, 400) for line in (step.error or "").splitlines()[:15] if line.strip()]
        rows.append(Row("\n    ".join(lines), (step.id,)))
    if journey.error and not any(step.error for step in journey.steps):
        rows.append(Row(f"Error: {clip(journey.error, 2000)}"))
    return page(rows, offset, "steps", f"Journey {journey.name!r}: {journey.status}. Times are UTC.")


@Tool
def view_screenshot(
    scope: Scope,
    step: AfterStep = None,
    id: Annotated[str | None, Field(description="A screenshot's id, such as shot-2.")] = None,
) -> ToolResult:
    """A picture of the page, and the list of the other pictures."""
    screenshots = scope.evidence.screenshots
    if not screenshots:
        return not_recorded("screenshots")
    shot = item_by_id(scope, id, "screenshots", Screenshot) if id else _as_of(screenshots, step)[-1]

    def name(item: Screenshot) -> str:
        return formatting.words(item.id, item.step and f"(after step {item.step})")

    text = formatting.words(name(shot), formatting.clock(shot.time_ns), clip(shot.caption, 200))
    if others := [name(other) for other in screenshots if other.id != shot.id]:
        text += f"\n{several(len(others), 'other')}: {clip(', '.join(others), 2000)}"
    return ToolResult(text, (shot.id,), Image(scope.evidence.image(shot), shot.media_type))


@Tool
def get_network_requests(
    scope: Scope,
    id: Annotated[str | None, Field(description="Show one request, such as req-3, with headers and bodies.")] = None,
    url: Annotated[str | None, Field(description="Only URLs with this text.")] = None,
    method: str | None = None,
    status: Annotated[str | None, Field(description="A code such as 503, a class such as 5xx, or `failed`.")] = None,
    resource_type: Annotated[str | None, Field(description="document, script, stylesheet, image, fetch...")] = None,
    min_duration_ms: float | None = None,
    offset: Offset = 0,
) -> ToolResult:
    """The browser's requests in time order, with status, duration and the trace id that leads to the backend."""
    if not scope.evidence.has("requests"):
        return not_recorded("network requests")
    if id:
        request = item_by_id(scope, id, "requests", Request)
        return page_of_text(formatting.request_in_full(request), offset, request.id)
    rows = [
        Row(formatting.request_line(request), (request.id,))
        for request in scope.evidence.requests
        if _has_status(request, status)
        and _mentions(url, request.url)
        and _mentions(method, request.method)
        and _mentions(resource_type, request.resource_type)
        and (min_duration_ms is None or (request.duration_ms or 0) >= min_duration_ms)
    ]
    return page(rows, offset, "requests")


def _has_status(request: Request, status: str | None) -> bool:
    if status is None:
        return True
    if status.lower() in ("failed", "error"):
        return request.status >= 400 or request.state != "complete"
    if not re.fullmatch(r"0|[1-5][\dx]{2}", status.lower()):
        raise ToolError(f"status={status!r} is not understood. Use a code such as 503, a class such as 5xx, or failed.")
    return re.fullmatch(status.lower().replace("x", "."), str(request.status)) is not None


@Tool
def get_browser_console(
    scope: Scope,
    level: Annotated[Literal["warn", "error"] | None, Field(description="This level and worse.")] = None,
    contains: Contains = None,
    offset: Offset = 0,
) -> ToolResult:
    """Console messages and uncaught exceptions of the page."""
    if not scope.evidence.has("console"):
        return not_recorded("console messages")
    rows = [
        Row(formatting.console_line(message), (message.id,))
        for message in scope.evidence.console
        if (level is None or message.level in _SEVERITY[level])
        and _mentions(contains, message.text, message.url, message.stack)
    ]
    return page(rows, offset, "console messages")


@Tool
def get_dom_snapshot(scope: Scope, step: AfterStep = None, contains: Contains = None, offset: Offset = 0) -> ToolResult:
    """The structure and text of the page."""
    if not scope.evidence.dom:
        return not_recorded("DOM snapshots")
    snapshot = _as_of(scope.evidence.dom, step)[-1]
    steps = ", ".join(str(number) for number in sorted({other.step for other in scope.evidence.dom if other.step}))
    heading = formatting.words(
        snapshot.id, snapshot.step and f"after step {snapshot.step} (recorded after steps {steps})", snapshot.url
    )
    lines = [line for line in snapshot.content.split("\n") if _mentions(contains, line)]
    return page_of_text("\n".join(lines) or "(nothing)", offset, snapshot.id, heading)


@Tool
def get_browser_storage(
    scope: Scope,
    step: Annotated[int | None, Field(ge=1, description="As it was after this step. Default: every reading.")] = None,
    area: Literal["cookie", "local", "session"] | None = None,
    contains: Contains = None,
    offset: Offset = 0,
) -> ToolResult:
    """Cookies, local storage and session storage. Secret values are masked, keeping their length and separators."""
    if not scope.evidence.has("storage"):
        return not_recorded("cookies or web storage")
    items = scope.evidence.storage
    rows = [
        Row(formatting.storage_line(item), (item.id,))
        for item in (_as_of(items, step) if step and items else items)
        if area in (None, item.area) and _mentions(contains, item.name, item.value)
    ]
    return page(rows, offset, "stored items")


@Tool
def get_frontend_spans(
    scope: Scope,
    id: Annotated[str | None, Field(description="Show one span, such as web-3, with all attributes.")] = None,
    trace_id: TraceId = None,
    contains: Contains = None,
    errors_only: bool = False,
    offset: Offset = 0,
) -> ToolResult:
    """Spans recorded by the page itself: loads, fetches, clicks and events."""
    if not scope.evidence.has("frontend_spans"):
        return not_recorded("spans from the page")
    if id:
        span = item_by_id(scope, id, "frontend_spans", Span)
        return page_of_text(formatting.span_in_full(span), offset, span.id)
    prefix = trace_prefix(trace_id) if trace_id else ""
    spans = {
        span.id: span
        for span in scope.evidence.frontend_spans
        if span.trace_id.startswith(prefix)
        and (span.failed or not errors_only)
        and _mentions(contains, formatting.span_in_full(span))
    }
    rows = [
        row._replace(text=f"{row.text} trace={spans[row.evidence_ids[0]].trace_id}")
        for row in tree_rows(list(spans.values()))
    ]
    return page(rows, offset, "spans")
