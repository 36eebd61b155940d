"""OpenSearch and Elasticsearch results. There is no fixed schema: a document is a span or a log entry.

The spans that OpenTelemetry's console exporter for Python prints are read here too: only some of their keys differ.
"""

import re
from collections.abc import Iterable
from functools import partial
from typing import Any

from crosscause.cases.records import LogEntry, Span, SpanEvent
from crosscause.ingest.formats import loki
from crosscause.ingest.formats.log_fields import log_of, meanings
from crosscause.ingest.formats.spans import (
    UNKNOWN_SERVICE,
    add_spans,
    kept_of,
    links_of,
    service_of,
    span_ids,
    span_kind,
    span_status,
)
from crosscause.ingest.reading import Reading
from crosscause.ingest.report import Unusable
from crosscause.ingest.times import scaled
from crosscause.ingest.values import Json, flatten, integer, mapping, mappings, sequence, text
from crosscause.plurals import several

_ATTRIBUTE = re.compile(r"(?:span\.|log\.)?attributes\.")
_RESOURCE = re.compile(r"resource\.(?:attributes\.)?")
_KEYS_OF_PRINTED_SPAN = {
    "context.trace_id": "traceId",
    "context.span_id": "spanId",
    "parent_id": "parentSpanId",
    "start_time": "startTime",
    "end_time": "endTime",
    "status.status_code": "status.code",
    "status.description": "status.message",
}


def is_search_result(document: Json) -> bool:
    responses = mappings(document.get("responses")) or [document]
    return any(
        "hits" in mapping(response.get("hits")) or "root_cause" in mapping(response.get("error"))
        for response in responses
    )


def read_search_result(document: Json, reading: Reading) -> None:
    responses = mappings(document.get("responses")) or [document]
    errors = [text(mapping(response["error"]).get("reason"))[:200] for response in responses if response.get("error")]
    if len(errors) == len(responses):
        raise Unusable(f"The search failed: {errors[0]}. Correct it and export again.")
    for error in errors:
        reading.report.warn(f"One of the searches failed: {error}")
    for response in (response for response in responses if not response.get("error")):
        hits = mapping(response.get("hits"))
        read_documents(found := sequence(hits.get("hits")), reading)
        total = integer(mapping(hits.get("total")).get("value", hits.get("total"))) or 0
        if total > len(found):
            reading.report.warn(
                f"Only {len(found):,} of {total:,} hits were returned. Raise `size`, or page the search."
            )
        if response.get("timed_out"):
            reading.report.warn("The search timed out, so hits may be missing.")
        if failed := integer(mapping(response.get("_shards")).get("failed")):
            reading.report.warn(f"{several(failed, 'shard')} failed, so hits may be missing.")


def is_document(item: Json, reading: Reading) -> bool:
    """Whether an object outside any search result is a hit, a span or a log entry."""
    fields = _fields(item)
    known = meanings(fields, reading).keys()
    return "_source" in item or _is_span(fields) or len(known & {"time", "level", "message"}) > 1


def is_hit_or_span(item: Json) -> bool:
    return "_source" in item or _is_span(item)


def is_printed_span(document: Json) -> bool:
    return "span_id" in mapping(document.get("context")) and {"start_time", "kind", "resource"} <= document.keys()


def read_printed_span(document: Json, reading: Reading) -> None:
    def renamed(raw: Json) -> Json:
        return {_KEYS_OF_PRINTED_SPAN.get(key, key): value for key, value in flatten(raw).items()}

    fields = renamed(document) | {"links": list(map(renamed, mappings(document.get("links"))))}
    add_spans(reading.each([fields], partial(_span, reading=reading)), reading)


def read_documents(documents: Iterable[Any], reading: Reading, service: str = UNKNOWN_SERVICE) -> None:
    """`service` is for the log entries that name none."""
    records = list(reading.each(documents, partial(_record, reading=reading, service=service)))
    if spans := [record for record in records if isinstance(record, tuple)]:
        add_spans(spans, reading)
    if len(records) > len(spans) or not records:
        reading.add("logs", [record for record in records if isinstance(record, LogEntry)])


def _fields(hit: Json) -> Json:
    """A hit's fields under dotted keys. Data Prepper's `@` inside an attribute's name becomes a dot again."""
    if "_index" in hit and "_source" not in hit:
        hit = {key: next(iter(sequence(values)), None) for key, values in mapping(hit.get("fields")).items()}
    flat = flatten(mapping(hit.get("_source", hit)))
    return {re.sub(r"(?<=\w)@", ".", key) if "@" in key else key: value for key, value in flat.items()}


def _is_span(fields: Json) -> bool:
    return {"traceId", "spanId", "startTime"} <= fields.keys()


def _record(hit: Json, reading: Reading, service: str) -> LogEntry | tuple[list[Span], Json]:
    if loki.is_saved_entry(hit):
        return loki.saved_entry(hit, reading)
    fields = _fields(hit)
    if not fields:
        raise Unusable("a hit without a _source")
    if _is_span(fields):
        return _span(fields, reading)
    named = {_ATTRIBUTE.sub("", key, 1) if _ATTRIBUTE.match(key) else key: value for key, value in fields.items()}
    mapped = {key: fields[key] for key in reading.options.fields.values() if key in fields}
    if "message" not in meanings(named | mapped, reading):
        reading.report.warn("Some documents have no message, so their fields stand in. Give --field message=KEY.")
    log = log_of(named | mapped, reading, LogEntry(service=UNKNOWN_SERVICE, message=""))
    log.service = service if log.service == UNKNOWN_SERVICE else log.service
    log.attributes = {key: value for key, value in log.attributes.items() if value not in ("", None)}
    return log


def _under(prefix: re.Pattern[str], fields: Json) -> Json:
    return {key[found.end() :]: value for key, value in fields.items() if (found := prefix.match(key))}


def _span(fields: Json, reading: Reading) -> tuple[list[Span], Json]:
    trace_id, span_id, parent_id = span_ids(fields.get("traceId"), fields["spanId"], fields.get("parentSpanId"))
    resource = _under(_RESOURCE, fields)
    start, end = reading.times.read(fields["startTime"]), reading.times.read(fields.get("endTime"))
    span = Span(
        time_ns=start,
        duration_ns=end - start if start and end and start <= end else scaled(fields.get("durationInNanos"), 1),
        trace_id=trace_id,
        span_id=span_id,
        parent_id=parent_id,
        service=text(fields.get("serviceName")) or service_of(resource),
        name=text(fields.get("name")),
        kind=span_kind(fields.get("kind")),
        status=span_status(fields.get("status.code")),
        status_message=text(fields.get("status.message")) or None,
        attributes=kept_of(resource) | _under(_ATTRIBUTE, fields),
        events=[_event(_fields(event), reading) for event in mappings(fields.get("events"))],
        links=links_of(mappings(fields.get("links"))),
    )
    return [span], resource


def _event(fields: Json, reading: Reading) -> SpanEvent:
    time_ns = reading.times.read(fields.get("time") or fields.get("@timestamp") or fields.get("timestamp"))
    return SpanEvent(time_ns=time_ns, name=text(fields.get("name")), attributes=_under(_ATTRIBUTE, fields))
