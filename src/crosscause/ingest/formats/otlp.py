"""OTLP JSON for all three signals, and Tempo's and Jaeger's wrappings of it.

Spans come by the million, so they are decoded into typed structures, which halves the time of their import.
protobuf's JSON parser will not do: it reads hex ids as base64, and one bad record ends its parse.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal, TypedDict

import msgspec

from crosscause.cases.records import LogEntry, MetricPoint, Span, SpanEvent
from crosscause.ingest.formats.log_fields import level_of, level_of_severity, log_of
from crosscause.ingest.formats.spans import (
    NO_IDS,
    add_spans,
    kept_of,
    links_of,
    service_of,
    span_kind,
    span_status,
)
from crosscause.ingest.limits import MAX_VALUE_DEPTH
from crosscause.ingest.reading import Reading
from crosscause.ingest.report import Unusable
from crosscause.ingest.times import in_range
from crosscause.ingest.values import (
    CUT_OFF,
    LARGEST_INTEGER,
    Json,
    flatten,
    hex_id,
    hex_ids,
    integer,
    mapping,
    mappings,
    number,
    sequence,
    shallow,
    text,
)

_SIGNALS = {
    "resourceSpans": ("scopeSpans", "spans"),
    "resourceLogs": ("scopeLogs", "logRecords"),
    "resourceMetrics": ("scopeMetrics", "metrics"),
}
_OLDER_NAMES = {
    "batches": "resourceSpans",
    "instrumentationLibrarySpans": "scopeSpans",
    "instrumentationLibraryLogs": "scopeLogs",
    "instrumentationLibraryMetrics": "scopeMetrics",
    "logs": "logRecords",
}
_METRIC_KINDS: dict[str, Literal["gauge", "sum", "histogram", "summary"]] = {
    "gauge": "gauge",
    "sum": "sum",
    "histogram": "histogram",
    "exponentialHistogram": "histogram",
    "summary": "summary",
}
_TEMPORALITIES: dict[str, Literal["delta", "cumulative"]] = {
    **dict.fromkeys(("1", "AGGREGATION_TEMPORALITY_DELTA"), "delta"),
    **dict.fromkeys(("2", "AGGREGATION_TEMPORALITY_CUMULATIVE"), "cumulative"),
}


class _RawValue(msgspec.Struct, rename="camel", gc=False):
    string_value: str | None = None
    int_value: int | None = None
    bool_value: Any = None
    double_value: Any = None
    bytes_value: Any = None
    array_value: Any = None
    kvlist_value: Any = None
    plain: Any = None
    """Not OTLP's: a value that `_plain` has read already."""


class _RawAttribute(msgspec.Struct, gc=False):
    key: str
    value: _RawValue


class _RawSpan(msgspec.Struct, rename="camel", gc=False):
    trace_id: str
    span_id: str
    parent_span_id: str = ""
    name: str = ""
    kind: int | str = 0
    start_time_unix_nano: Annotated[int, msgspec.Meta(ge=0, le=LARGEST_INTEGER)] = 0
    end_time_unix_nano: Annotated[int, msgspec.Meta(ge=0, le=LARGEST_INTEGER)] = 0
    attributes: tuple[_RawAttribute, ...] = ()
    status: Json | None = None
    events: tuple[Json, ...] = ()
    links: tuple[Json, ...] = ()


class _RawScope(TypedDict):
    spans: list[_RawSpan]


class _RawBatch(TypedDict):
    resource: Any
    scopeSpans: list[_RawScope]


_SPANS = msgspec.json.Decoder(dict[Literal["resourceSpans"], list[_RawBatch]], strict=False)


def parse_spans(data: bytes | str) -> Any:
    """A document for `read_otlp` with its spans already typed, or None unless it is well-formed spans."""
    with suppress(ValueError, RecursionError):
        return _SPANS.decode(data)
    return None


def _unwrapped(document: Json) -> Json:
    return mapping(document.get("result")) or mapping(document.get("trace")) or document


def is_otlp(document: Json) -> bool:
    content = _unwrapped(document)
    if isinstance(batches := content.get("batches"), list):
        return len(content) == 1 or any("resource" in batch for batch in mappings(batches))
    return any(isinstance(value, list) and _current_name(key) in _SIGNALS for key, value in content.items())


def is_tempo(document: Json) -> bool:
    return ("batches" in document or "trace" in document) and is_otlp(document)


def is_tempo_search(document: Json) -> bool:
    return any("traceID" in trace and "spans" not in trace for trace in mappings(document.get("traces"))) or (
        document.get("traces") == [] and "metrics" in document
    )


def refuse_tempo_search(document: Json, reading: Reading) -> None:
    ids = [trace_id for trace in mappings(document["traces"]) if (trace_id := hex_id(trace.get("traceID"), 32))]
    raise Unusable(
        f"This is a Tempo search result: it lists traces ({len(ids):,}) without their full spans. "
        f"Fetch each from /api/traces/{ids[0] if ids else 'ID'} and import that."
    )


def read_otlp(document: Json, reading: Reading) -> None:
    if text(document.get("status")).upper() == "PARTIAL":
        reading.report.warn(f"Tempo returned only part of this trace. {text(document.get('message'))}".strip())
    for key, listed in _unwrapped(document).items():
        if (signal := _current_name(key)) not in _SIGNALS or listed is None:
            continue
        batches = list(reading.each(sequence(listed), partial(_batch, signal)))
        if signal == "resourceSpans":
            add_spans([(_spans(raws, resource, reading), resource) for resource, raws in batches], reading)
        elif signal == "resourceLogs":
            logs = (reading.each(raws, partial(_log, resource, reading)) for resource, raws in batches)
            reading.add("logs", [log for batch in logs for log in batch])
        else:
            metrics = (reading.each(raws, partial(_points, resource)) for resource, raws in batches)
            reading.add("metrics", [point for batch in metrics for points in batch for point in points])


def _batch(signal: str, batch: Json, renamed: bool = False) -> tuple[Json, list[Any]]:
    """The attributes of a batch's resource, and its records."""
    scopes, key = _SIGNALS[signal]
    records = [record for scope in mappings(batch.get(scopes)) for record in sequence(scope.get(key))]
    if not renamed and (not records or "_" in "".join(mapping(records[0]))):
        return _batch(signal, _with_current_names(batch), renamed=True)
    return _attributes(mapping(batch.get("resource")).get("attributes")), records


def _with_current_names(value: Any, depth: int = 4 * MAX_VALUE_DEPTH) -> Any:
    if isinstance(value, list):
        return [_with_current_names(item, depth - 1) for item in value if depth]
    if isinstance(value, dict):
        return {_current_name(key): _with_current_names(item, depth - 1) for key, item in value.items() if depth}
    return value


def _current_name(key: str) -> str:
    """A key as today's specification spells it, in camel case."""
    key = re.sub(r"_([a-z])", lambda found: found[1].upper(), key) if "_" in key else key
    return _OLDER_NAMES.get(key, key)


def _attributes(pairs: Any, depth: int = MAX_VALUE_DEPTH) -> Json:
    return {text(pair.get("key")): _plain(pair.get("value"), depth) for pair in mappings(pairs)}


def _plain(wrapped: Any, depth: int = MAX_VALUE_DEPTH) -> Any:
    """The value inside `{"intValue": "7"}` and the like. One that does not fit its type is kept as text."""
    for kind, value in wrapped.items() if isinstance(wrapped, dict) else [("", wrapped)]:
        if value is None:
            continue
        if kind.startswith(("int", "double")):
            parsed = integer(value) if kind.startswith("int") else number(value)
            return text(value) if parsed is None else parsed
        if kind.startswith("array"):
            return [_plain(item, depth - 1) for item in sequence(mapping(value).get("values"))] if depth else CUT_OFF
        if kind.startswith("kvlist"):
            return _attributes(mapping(value).get("values"), depth - 1) if depth else CUT_OFF
        return shallow(value, depth)
    return None


def _whole(value: Any, noun: str) -> int | None:
    """A time or a count. Raises `Unusable` if it is there, but is no such number."""
    if value is not None and ((parsed := integer(value)) is None or parsed < 0):
        raise Unusable(f"a record whose {noun} is malformed")
    return integer(value)


def _typed(raw: Json) -> _RawSpan:
    """A span of a document that was not well-formed. An odd attribute does not cost it."""
    known = {key: value for key, value in raw.items() if value is not None and key != "attributes"}
    try:
        span = msgspec.convert({"traceId": "", "spanId": ""} | known, _RawSpan, strict=False)
    except msgspec.ValidationError as error:
        raise Unusable(f"a record whose {str(error).rpartition('$.')[2].strip('`')} is malformed") from None
    attributes = _attributes(raw.get("attributes"))
    span.attributes = tuple(_RawAttribute(key, _RawValue(plain=value)) for key, value in attributes.items())
    return span


def _spans(raws: list[Any], resource: Json, reading: Reading) -> Iterator[Span]:
    service, kept = service_of(resource), kept_of(resource)
    raws = raws if raws and type(raws[0]) is _RawSpan else list(reading.each(raws, _typed))
    trace_ids = hex_ids([raw.trace_id for raw in raws], 32)
    span_ids = hex_ids([raw.span_id for raw in raws], 16)
    parent_ids = hex_ids([raw.parent_span_id for raw in raws], 16)
    for raw, trace_id, span_id, parent_id in zip(raws, trace_ids, span_ids, parent_ids, strict=True):
        if not trace_id or not span_id:
            reading.skip(NO_IDS)
            continue
        attributes = kept.copy()
        for pair in raw.attributes:
            value = pair.value
            attributes[pair.key] = value.string_value or value.int_value or _plain(msgspec.structs.asdict(value))
        start, end = raw.start_time_unix_nano, raw.end_time_unix_nano
        span = Span(
            time_ns=start or None,
            duration_ns=end - start if 0 < start <= end else None,
            trace_id=trace_id,
            span_id=span_id,
            parent_id=parent_id or None,
            service=service,
            name=raw.name,
            kind=span_kind(raw.kind),
            attributes=attributes,
        )
        if raw.status and raw.status.get("code"):
            span.status, span.status_message = span_status(raw.status["code"]), text(raw.status.get("message")) or None
        if raw.events or raw.links:
            span.events, span.links = list(map(_event, raw.events)), links_of(raw.links)
        yield span


def _event(raw: Json) -> SpanEvent:
    attributes = _attributes(raw.get("attributes"))
    return SpanEvent(
        time_ns=in_range(integer(raw.get("timeUnixNano"))), name=text(raw.get("name")), attributes=attributes
    )


def _log(resource: Json, reading: Reading, raw: Json) -> LogEntry:
    body, level = _plain(raw.get("body")), level_of_severity(raw.get("severityNumber"))
    known = LogEntry(
        time_ns=_whole(raw.get("timeUnixNano"), "time") or _whole(raw.get("observedTimeUnixNano"), "time") or None,
        service=service_of(resource),
        level=level_of(raw.get("severityText")) if level == "unknown" else level,
        message=("" if isinstance(body, dict) else text(body)) or text(raw.get("eventName")),
        trace_id=hex_id(raw.get("traceId"), 32),
        span_id=hex_id(raw.get("spanId"), 16),
    )
    return log_of(_attributes(raw.get("attributes")) | flatten(mapping(body)), reading, known)


def _points(resource: Json, metric: Json) -> list[MetricPoint]:
    if not (key := next((key for key in _METRIC_KINDS if isinstance(metric.get(key), dict)), None)):
        raise Unusable("a metric that is not a gauge, sum, histogram or summary")
    return [
        MetricPoint(
            time_ns=_whole(point.get("timeUnixNano"), "time") or None,
            service=text(resource.get("service.name")) or None,
            name=text(metric.get("name")),
            value=number(point.get("asDouble", point.get("asInt", point.get("sum")))),
            unit=text(metric.get("unit")) or None,
            kind=_METRIC_KINDS[key],
            temporality=_TEMPORALITIES.get(text(metric[key].get("aggregationTemporality")).removesuffix(".0")),
            labels={
                name: text(label) for name, label in (kept_of(resource) | _attributes(point.get("attributes"))).items()
            },
            count=_whole(point.get("count"), "count"),
            buckets=_buckets(point),
        )
        for point in mappings(metric[key].get("dataPoints"))
    ]


def _buckets(point: Json) -> list[tuple[float | None, int]]:
    exponential = point.get("positive") is not None
    holder = mapping(point["positive"]) if exponential else point
    counts = [_whole(count, "bucket") or 0 for count in sequence(holder.get("bucketCounts"))]
    if not exponential:
        return list(zip([*map(number, sequence(point.get("explicitBounds"))), None], counts, strict=False))
    try:
        base = 2**2.0 ** -(integer(point.get("scale")) or 0)
        numbered = enumerate(counts, (integer(holder.get("offset")) or 0) + 1)
        return [(0.0, integer(point.get("zeroCount")) or 0), *((base**index, count) for index, count in numbered)]
    except OverflowError:
        return []
