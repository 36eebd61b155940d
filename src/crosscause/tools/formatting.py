"""How each kind of evidence reads: one line in a list, or in full."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from crosscause.cases.records import Change, ConsoleMessage, LogEntry, MetricPoint, Request, Span, Step, StorageItem
from crosscause.cases.trace_context import trace_id_of
from crosscause.clipping import clip

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LOG_WIDTH = 420
_DATA_REQUESTS = ("fetch", "xhr")


def timestamp(time_ns: int | None) -> str:
    if time_ns is None:
        return "time unknown"
    moment = EPOCH + timedelta(microseconds=time_ns // 1000)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def clock(time_ns: int | None) -> str:
    return "--:--:--.---" if time_ns is None else timestamp(time_ns)[11:-1]


def milliseconds(duration_ms: float | None) -> str:
    return "?ms" if duration_ms is None else f"{duration_ms:.0f}ms"


def span_duration(duration_ns: int | None) -> str:
    return milliseconds(None if duration_ns is None else duration_ns / 1e6)


def pairs(attributes: Mapping[str, Any]) -> list[str]:
    return [
        f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in sorted(attributes.items())
    ]


def words(*parts: object) -> str:
    return " ".join(str(part) for part in parts if part)


def step_line(step: Step) -> str:
    timing = step.status != "skipped" and f"{clock(step.time_ns)} {milliseconds(step.duration_ms)}"
    status = "FAILED" if step.status == "failed" else step.status
    selector = step.selector and step.selector not in step.title and f"[{clip(step.selector, 200)}]"
    return words(step.id, status, timing, clip(step.title, 300), selector)


def request_outcome(request: Request) -> str:
    if request.state == "complete":
        return str(request.status)
    return words(request.status, request.state.upper(), request.failure and f"({clip(request.failure, 120)})")


def request_line(request: Request) -> str:
    trace = trace_id_of(request)
    shows_body = request.resource_type in _DATA_REQUESTS or request.status >= 400
    return words(
        request.id,
        clock(request.time_ns),
        request.method,
        clip(request.url, 200),
        "->",
        request_outcome(request),
        milliseconds(request.duration_ms),
        request.resource_type,
        request.media_type,
        request.response_bytes is not None and f"{request.response_bytes}B",
        request.answered_by != "network" and f"answered by {request.answered_by}",
        _from_a_cache(request) and "answered by a cache on the way",
        trace and f"trace={trace}",
        shows_body and request.response_body is not None and f"body: {clip(request.response_body, 140) or '(empty)'}",
    )


def _from_a_cache(request: Request) -> bool:
    said = (request.response_header(name) or "" for name in ("x-cache", "x-cache-status", "cf-cache-status"))
    return any(status.upper().startswith(("HIT", "STALE")) for status in said)


def request_in_full(request: Request) -> str:
    reply = "(not recorded)" if request.response_body is None else request.response_body or "(empty)"
    return "\n".join(
        [
            f"{request.id} {timestamp(request.time_ns)} {request.method} {request.url}",
            f"Outcome: {request_outcome(request)} in {milliseconds(request.duration_ms)}"
            f" ({milliseconds(request.wait_ms)} waiting for the first byte)",
            "Request headers:",
            *(f"  {name}: {value}" for name, value in request.request_headers),
            *([f"Request body: {request.request_body or '(empty)'}"] if request.request_body is not None else []),
            "Response headers:",
            *(f"  {name}: {value}" for name, value in request.response_headers),
            f"Response body: {reply}",
        ]
    )


def console_line(message: ConsoleMessage) -> str:
    place = message.url and f"at {clip(message.url, 200)}" + (f":{message.line}" if message.line else "")
    level = "UNCAUGHT" if message.uncaught else message.level
    line = words(message.id, clock(message.time_ns), level, clip(message.text, 600), place)
    frames = [clip(frame, 200) for frame in (message.stack or "").splitlines()[:8]]
    return "\n    ".join([line, *frames])


def storage_line(item: StorageItem) -> str:
    attributes = item.attributes and f"({clip(', '.join(pairs(item.attributes)), 200)})"
    step = item.step and f"after step {item.step}"
    return words(item.id, step, item.area, f"{clip(item.name, 100)}={clip(item.value, 1000)}", attributes)


def span_line(span: Span, with_attributes: bool = False) -> str:
    exception = next((event.attributes for event in span.events if event.name == "exception"), {})
    reason = span.status_message or words(exception.get("exception.type"), exception.get("exception.message"))
    events = [event.name for event in span.events if event.name != "exception"]
    telling = {key: value for key, value in span.attributes.items() if not key.startswith(_ROUTINE_ATTRIBUTES)}
    return words(
        span.id,
        clock(span.time_ns),
        span_duration(span.duration_ns),
        span.service,
        span.kind != "unspecified" and span.kind,
        clip(span.name, 120),
        span.http_status and f"-> {span.http_status}",
        span.failed and "FAILED",
        reason and f"({clip(reason, 200)})",
        with_attributes and clip(" ".join(pairs(telling)), 240),
        with_attributes and events and f"events: {clip(', '.join(events), 120)}",
    )


_ROUTINE_ATTRIBUTES = ("http.", "net.", "network.", "url.", "server.", "client.", "user_agent.", "otel.", "telemetry.")


def span_in_full(span: Span) -> str:
    return "\n".join(
        [
            span_line(span),
            f"trace={span.trace_id} span={span.span_id} parent={span.parent_id or 'none'} status={span.status}",
            *(f"  {pair}" for pair in pairs(span.attributes)),
            *(
                "\n  ".join([f"event {clock(event.time_ns)} {event.name}", *pairs(event.attributes)])
                for event in span.events
            ),
            *(f"link trace={trace_id} span={span_id}" for trace_id, span_id in span.links),
        ]
    )


def log_line(log: LogEntry) -> str:
    level = log.level != "unknown" and log.level.upper()
    said = f" {log.message[:_LOG_WIDTH]} "
    unsaid = {
        key: value for key, value in log.attributes.items() if f" {key}=" not in said and f" {value} " not in said
    }
    return words(
        log.id,
        clock(log.time_ns),
        log.service,
        level,
        clip(log.message, _LOG_WIDTH),
        clip(" ".join(pairs(unsaid)), 240),
        log.trace_id and f"trace={log.trace_id}",
    )


def log_in_full(log: LogEntry) -> str:
    ids = {"trace": log.trace_id, "span": log.span_id, "request": log.request_id, "from": log.origin}
    heading = words(log.id, timestamp(log.time_ns), log.service, log.level.upper())
    known = {name: value for name, value in ids.items() if value}
    return "\n".join([heading, log.message, *pairs(known), *pairs(log.attributes)])


def metric_line(point: MetricPoint) -> str:
    value = "NaN" if point.value is None else f"{point.value:g}"
    labels = point.labels and "{" + clip(", ".join(pairs(point.labels)), 200) + "}"
    amount = value if point.count is None else f"sum={value} count={point.count}"
    return words(point.id, clock(point.time_ns), point.service, point.name, labels, amount, point.unit)


def change_line(change: Change) -> str:
    reference = change.reference and f"({clip(change.reference, 100)})"
    return words(
        change.id, timestamp(change.time_ns), change.service, change.kind, clip(change.summary, 400), reference
    )
