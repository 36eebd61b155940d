"""OTLP's JSON as typed structures, which msgspec decodes without building a dictionary for each value."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from crosscause.ingest.limits import MAX_VALUE_DEPTH
from crosscause.ingest.values import CUT_OFF, LARGEST_INTEGER, Json

Nanoseconds = Annotated[int, Meta(ge=0, le=LARGEST_INTEGER)]


class Message(Struct, rename="camel", frozen=True, gc=False):
    pass


class Value(Message, frozen=True):
    string_value: str | None = None
    int_value: int | None = None
    bool_value: bool | None = None
    double_value: float | None = None
    bytes_value: str | None = None
    array_value: "Values | None" = None
    kvlist_value: "Pairs | None" = None


class Pair(Message, frozen=True):
    key: str = ""
    value: Value = Value()


class Values(Message, frozen=True):
    values: tuple[Value, ...] = ()


class Pairs(Message, frozen=True):
    values: tuple[Pair, ...] = ()


class Resource(Message, frozen=True):
    attributes: tuple[Pair, ...] = ()


class Status(Message, frozen=True):
    code: int | str = 0
    message: str = ""


class Event(Message, frozen=True):
    time_unix_nano: Nanoseconds = 0
    name: str = ""
    attributes: tuple[Pair, ...] = ()


class SpanLink(Message, frozen=True):
    trace_id: str = ""
    span_id: str = ""


class RawSpan(Message, frozen=True):
    trace_id: str = ""
    span_id: str = ""
    parent_span_id: str = ""
    name: str = ""
    kind: int | str = 0
    start_time_unix_nano: Nanoseconds = 0
    end_time_unix_nano: Nanoseconds = 0
    attributes: tuple[Pair, ...] = ()
    status: Status | None = None
    events: tuple[Event, ...] = ()
    links: tuple[SpanLink, ...] = ()


class RawLog(Message, frozen=True):
    time_unix_nano: Nanoseconds = 0
    observed_time_unix_nano: Nanoseconds = 0
    severity_number: int | str = 0
    severity_text: str = ""
    event_name: str = ""
    body: Value | None = None
    attributes: tuple[Pair, ...] = ()
    trace_id: str = ""
    span_id: str = ""


class Buckets(Message, frozen=True):
    offset: int = 0
    bucket_counts: tuple[Nanoseconds, ...] = ()


class Point(Message, frozen=True):
    time_unix_nano: Nanoseconds = 0
    attributes: tuple[Pair, ...] = ()
    as_double: float | None = None
    as_int: float | None = None
    sum: float | None = None
    count: Nanoseconds | None = None
    bucket_counts: tuple[Nanoseconds, ...] = ()
    explicit_bounds: tuple[float, ...] = ()
    scale: int = 0
    zero_count: Nanoseconds = 0
    positive: Buckets | None = None


class Points(Message, frozen=True):
    data_points: tuple[Point, ...] = ()
    aggregation_temporality: int | str = 0


class RawMetric(Message, frozen=True):
    name: str = ""
    unit: str = ""
    gauge: Points | None = None
    sum: Points | None = None
    histogram: Points | None = None
    exponential_histogram: Points | None = None
    summary: Points | None = None


class Scope(Message, frozen=True):
    spans: tuple[RawSpan, ...] = ()
    log_records: tuple[RawLog, ...] = ()
    metrics: tuple[RawMetric, ...] = ()


class Batch(Message, frozen=True):
    resource: Resource | None = None
    scope_spans: tuple[Scope, ...] | None = None
    scope_logs: tuple[Scope, ...] | None = None
    scope_metrics: tuple[Scope, ...] | None = None


class Export(Message, frozen=True):
    resource_spans: tuple[Batch, ...] | None = None
    resource_logs: tuple[Batch, ...] | None = None
    resource_metrics: tuple[Batch, ...] | None = None


def attributes_of(pairs: tuple[Pair, ...]) -> Json:
    return {pair.key: pair.value.string_value or plain(pair.value) for pair in pairs}


def plain(value: Value, depth: int = MAX_VALUE_DEPTH) -> Any:
    if value.int_value is not None:
        return value.int_value
    if value.bool_value is not None:
        return value.bool_value
    if value.double_value is not None:
        return value.double_value
    if value.array_value is not None:
        return [plain(item, depth - 1) for item in value.array_value.values] if depth else CUT_OFF
    if value.kvlist_value is not None:
        pairs = value.kvlist_value.values
        return {pair.key: plain(pair.value, depth - 1) for pair in pairs} if depth else CUT_OFF
    return value.string_value if value.bytes_value is None else value.bytes_value
