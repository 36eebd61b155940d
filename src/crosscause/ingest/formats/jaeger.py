"""Jaeger's query JSON, as its API returns it and its UI downloads it."""

from functools import partial
from typing import Any

from crosscause.cases.records import Span, SpanEvent
from crosscause.ingest.formats.spans import UNKNOWN_SERVICE, add_spans, apply_status_tags, kept_of, span_ids, span_kind
from crosscause.ingest.reading import Reading
from crosscause.ingest.report import Unusable
from crosscause.ingest.times import MICROSECOND, in_range, scaled
from crosscause.ingest.values import Json, hex_id, integer, json_or_none, mapping, mappings, sequence, shallow, text


def _traces(document: Json) -> list[Any]:
    data = document.get("data", document)
    return data if isinstance(data, list) else [data]


def is_jaeger(document: Json) -> bool:
    if "data" in document and not document["data"]:
        return {"total", "errors"} <= document.keys()
    return any(
        "spans" in trace and ("traceID" in trace or "processes" in trace) for trace in mappings(_traces(document))
    )


def read_jaeger(document: Json, reading: Reading) -> None:
    errors = [text(error.get("msg")) for error in mappings(document.get("errors"))]
    if errors and not document.get("data"):
        raise Unusable(f"Jaeger answered with an error: {errors[0][:200]}. Repeat the query.")
    add_spans([], reading)
    for trace in mappings(_traces(document)):
        # Process ids mean something only within their own trace.
        convert = partial(_span, processes=mapping(trace.get("processes")))
        add_spans(reading.each(sequence(trace.get("spans")), convert), reading)
        errors += [
            text(said) for part in (trace, *mappings(trace.get("spans"))) for said in sequence(part.get("warnings"))
        ]
    for said in list(dict.fromkeys(errors))[:3]:
        reading.report.warn(f"Jaeger warns: {said[:200]}")


def _span(raw: Json, processes: Json) -> tuple[list[Span], Json]:
    trace_id, span_id, parent_id = span_ids(raw.get("traceID"), raw.get("spanID"), raw.get("parentSpanID"))
    process = mapping(raw.get("process")) or mapping(processes.get(text(raw.get("processID"))))
    resource, tags = _tags(process.get("tags")), _tags(raw.get("tags"))
    span = Span(
        time_ns=in_range(scaled(raw.get("startTime"), MICROSECOND)),
        duration_ns=scaled(raw.get("duration"), MICROSECOND),
        trace_id=trace_id,
        span_id=span_id,
        parent_id=parent_id,
        service=text(process.get("serviceName")) or UNKNOWN_SERVICE,
        name=text(raw.get("operationName")),
        kind=span_kind(tags.pop("span.kind", None)),
        attributes=kept_of(resource) | tags,
        events=[_event(log) for log in mappings(raw.get("logs"))],
    )
    for reference in mappings(raw.get("references")):
        other_trace, other_span = hex_id(reference.get("traceID"), 32) or trace_id, hex_id(reference.get("spanID"), 16)
        is_parent = reference.get("refType", "CHILD_OF") == "CHILD_OF" and other_trace == trace_id
        if is_parent and span.parent_id in (None, other_span):
            span.parent_id = other_span
        elif other_span:
            span.links.append((other_trace, other_span))
    if span.attributes.get("error") in (True, "true", "True"):
        span.status = "error"
        del span.attributes["error"]
    return [apply_status_tags(span)], resource


def _tags(listed: Any) -> Json:
    return {text(tag.get("key")): _tag_value(tag) for tag in mappings(listed)}


def _tag_value(tag: Json) -> Any:
    """A tag's value. OpenTelemetry's lists, which Jaeger stores as JSON in a string, become lists again."""
    value = tag.get("value")
    if isinstance(value, str) and value.startswith(('["', "[]")) and (listed := json_or_none(value)) is not None:
        return shallow(listed)
    return integer(value) if tag.get("type") == "int64" and integer(value) is not None else shallow(value)


def _event(log: Json) -> SpanEvent:
    fields = _tags(log.get("fields"))
    name = text(fields.pop("event", None) or fields.get("message")) or "log"
    return SpanEvent(time_ns=in_range(scaled(log.get("timestamp"), MICROSECOND)), name=name, attributes=fields)
