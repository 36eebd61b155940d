"""Zipkin v2, where one span may arrive in fragments and a client and its server may share an id."""

import hashlib
from typing import Any

from crosscause.cases.records import Span, SpanEvent
from crosscause.ingest.formats.spans import UNKNOWN_SERVICE, add_spans, apply_status_tags, span_ids, span_kind
from crosscause.ingest.reading import Reading
from crosscause.ingest.report import Unusable
from crosscause.ingest.times import MICROSECOND, in_range, scaled
from crosscause.ingest.values import Json, mapping, mappings, shallow, text

SHARED_ID = "zipkin.shared_id"
"""On a client span, the id that it shared with its server and gave up."""


def _flat(document: list[Any]) -> list[Any]:
    return [span for item in document for span in (item if isinstance(item, list) else [item])]


def is_zipkin(document: list[Any]) -> bool:
    return any({"traceId", "id"} <= span.keys() for span in mappings(_flat(document[:20])))


def read_zipkin(document: list[Any], reading: Reading) -> None:
    raw_spans = _flat(document)
    if any("binaryAnnotations" in span for span in mappings(raw_spans)):
        raise Unusable("This is Zipkin's v1 format. Export the trace from /api/v2 instead.")
    spans = _merge_fragments(list(reading.each(raw_spans, _span)))
    _separate_halves(spans)
    _report_skew(spans, reading)
    add_spans((([span], span.attributes) for span in spans), reading)


def _span(raw: Json) -> Span:
    trace_id, span_id, parent_id = span_ids(raw.get("traceId"), raw.get("id"), raw.get("parentId"))
    span = Span(
        time_ns=in_range(scaled(raw.get("timestamp"), MICROSECOND)),
        duration_ns=scaled(raw.get("duration"), MICROSECOND),
        trace_id=trace_id,
        span_id=span_id,
        parent_id=parent_id,
        service=text(mapping(raw.get("localEndpoint")).get("serviceName")) or UNKNOWN_SERVICE,
        name=text(raw.get("name")),
        kind=span_kind(raw.get("kind") or ("server" if raw.get("shared") else None)),
        attributes=shallow(mapping(raw.get("tags"))),
        events=[
            SpanEvent(time_ns=in_range(scaled(note.get("timestamp"), MICROSECOND)), name=text(note.get("value")))
            for note in mappings(raw.get("annotations"))
        ],
    )
    if (peer := text(mapping(raw.get("remoteEndpoint")).get("serviceName"))) and span.kind != "server":
        span.attributes.setdefault("peer.service", peer)
    if "error" in span.attributes:  # by presence: its value may be empty
        span.status, span.status_message = "error", text(span.attributes.pop("error")) or None
    return apply_status_tags(span)


def _merge_fragments(fragments: list[Span]) -> list[Span]:
    spans: list[Span] = []
    by_id: dict[tuple[str, str, str], list[Span]] = {}
    for fragment in fragments:
        halves = by_id.setdefault((fragment.trace_id, fragment.span_id, fragment.service), [])
        span = next((half for half in halves if len({half.kind, fragment.kind} - {"unspecified"}) < 2), None)
        if span is None:
            halves.append(fragment)
            spans.append(fragment)
            continue
        for field in ("time_ns", "duration_ns", "parent_id", "name", "status_message"):
            setattr(span, field, getattr(span, field) or getattr(fragment, field))
        span.kind = fragment.kind if span.kind == "unspecified" else span.kind
        span.status = fragment.status if span.status != "error" and fragment.status != "unset" else span.status
        span.attributes |= fragment.attributes
        span.events += fragment.events
    return spans


def _separate_halves(spans: list[Span]) -> None:
    """Put each server under its client. The server keeps the shared id, which its logs and children carry."""
    servers = {(span.trace_id, span.span_id): span for span in spans if span.kind == "server"}
    clients = {}
    for span in spans:
        if span.kind == "client" and (shared := (span.trace_id, span.span_id)) in servers:
            span.attributes[SHARED_ID] = span.span_id
            span.span_id = hashlib.sha256(f"{span.span_id} {span.service}".encode()).hexdigest()[:16]
            clients[shared] = span
    for span in spans:
        parent = (span.trace_id, span.parent_id or "")
        if span.kind == "server" and (client := clients.get((span.trace_id, span.span_id))):
            span.parent_id = client.span_id
        elif parent in clients and span.service == clients[parent].service != servers[parent].service:
            span.parent_id = clients[parent].span_id


def _report_skew(spans: list[Span], reading: Reading) -> None:
    by_id = {(span.trace_id, span.span_id): span for span in spans}
    leads = [
        (parent.time_ns - span.time_ns, span.service, parent.service)
        for span in spans
        if (parent := by_id.get((span.trace_id, span.parent_id or ""))) and parent.time_ns and span.time_ns
    ]
    lead_ns, service, caller = max(leads, default=(0, "", ""))
    if lead_ns >= 10**6:
        reading.report.warn(
            f"Clocks differ: a span of {service} starts {lead_ns / 1e6:.0f} ms before its caller in {caller}. "
            "Times are kept as they were recorded."
        )
