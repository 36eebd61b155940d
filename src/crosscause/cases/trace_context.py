"""The trace and request ids by which a request can be found in the backend's records."""

import re
from typing import NamedTuple

from crosscause.cases.records import Request

_TRACEPARENT = re.compile(r"\b(?!ff)[0-9a-f]{2}-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})\b")
_TRACE_AND_SPAN = re.compile(r"([0-9a-f]{16,32})[-:]([0-9a-f]{1,16})\b")
_META_TAG = re.compile(r"<meta[^>]{0,200}traceparent[^>]{0,200}>", re.IGNORECASE)
_REQUEST_ID_HEADERS = ("x-request-id", "x-correlation-id", "request-id")


class TraceContext(NamedTuple):
    trace_id: str
    span_id: str | None
    """In a response, the server's own span. In a request, the caller's."""
    sampled: bool = True

    @property
    def traceparent(self) -> str:
        return f"00-{self.trace_id}-{self.span_id}-{self.sampled:02d}"


def parse_traceparent(text: str | None) -> TraceContext | None:
    """The first valid W3C trace context in a header's value or any other text."""
    found = _TRACEPARENT.search((text or "").lower())
    return _context(found[1], found[2], sampled=bool(int(found[3], 16) & 1)) if found else None


def request_context(request: Request) -> TraceContext | None:
    """What the caller sent, in the headers of W3C, B3, Sentry, Jaeger or Datadog."""
    header = request.request_header
    if context := parse_traceparent(header("traceparent")):
        return context
    for name in ("b3", "sentry-trace", "uber-trace-id"):
        if found := _TRACE_AND_SPAN.match((header(name) or "").lower()):
            return _context(found[1], found[2])
    if re.fullmatch(r"[0-9]{1,20}", decimal := header("x-datadog-trace-id") or ""):
        return _context(f"{int(decimal):016x}", None)
    return _context(header("x-b3-traceid"), header("x-b3-spanid"))


def response_context(request: Request) -> TraceContext | None:
    """What the server said, in a header or in a page's `<meta name="traceparent">`."""
    meta = _META_TAG.search((request.response_body or "")[:20_000]) if request.resource_type == "document" else None
    for text in (request.response_header("server-timing"), request.response_header("traceresponse"), meta and meta[0]):
        if context := parse_traceparent(text):
            return context
    return _context(request.response_header("x-trace-id"), None)


def trace_id_of(request: Request) -> str | None:
    """The response's trace id, or else the request's. The server may have begun a trace of its own."""
    context = response_context(request) or request_context(request)
    return context.trace_id if context else None


def request_id(request: Request) -> str | None:
    values = (read(name) for name in _REQUEST_ID_HEADERS for read in (request.response_header, request.request_header))
    return next((value.partition(",")[0] for value in values if value), None)


def _context(trace_id: str | None, span_id: str | None, sampled: bool = True) -> TraceContext | None:
    if not trace_id or not re.fullmatch(r"[0-9a-fA-F]{16,32}", trace_id) or not trace_id.strip("0"):
        return None
    return TraceContext(trace_id.lower().zfill(32), span_id.lower().zfill(16) if span_id else None, sampled)
