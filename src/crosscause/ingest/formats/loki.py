"""Loki's log streams: a query's result, a push request, or the entries that logcli and Grafana save."""

from collections.abc import Iterator
from typing import Any

from crosscause.cases.records import LogEntry
from crosscause.ingest.formats.log_fields import finished, log_of
from crosscause.ingest.formats.log_lines import parse_line
from crosscause.ingest.formats.prometheus import query_result
from crosscause.ingest.formats.spans import UNKNOWN_SERVICE
from crosscause.ingest.reading import Reading
from crosscause.ingest.values import Json, flatten, json_object, mapping, mappings, sequence, text, without_colours

_USUAL_LIMITS = {30, 100, 500, 1000, 2000, 5000, 10_000}


def is_loki(document: Json) -> bool:
    pushed = any("stream" in stream for stream in mappings(document.get("streams")))
    return pushed or mapping(document.get("data", document)).get("resultType") == "streams"


def read_loki(document: Json, reading: Reading) -> None:
    streams = sequence(document.get("streams") or query_result(document, reading).get("result"))
    logs = [log for logs in reading.each(streams, lambda stream: list(_stream(stream, reading))) for log in logs]
    reading.add("logs", logs)
    if len(logs) in _USUAL_LIMITS and "streams" not in document:
        reading.report.warn(
            f"Exactly {len(logs):,} entries came back, so the query's limit probably cut off the rest. Raise `limit`."
        )


def _stream(stream: Json, reading: Reading) -> Iterator[LogEntry]:
    for entry in sequence(stream.get("values")):
        if len(sequence(entry)) < 2:
            reading.skip("an entry that is not a time and a line")
            continue
        extra = mapping(entry[2]) if len(entry) > 2 else {}
        metadata = mapping(extra.get("structuredMetadata")) | mapping(extra.get("parsed")) or extra
        yield _entry(entry[0], text(entry[1]), mapping(stream.get("stream")) | metadata, reading)


def is_saved_entry(document: Json) -> bool:
    return isinstance(document.get("line"), str) and "timestamp" in document


def saved_entry(document: Json, reading: Reading) -> LogEntry:
    labels = mapping(document.get("labels")) | mapping(document.get("fields"))
    return _entry(document["timestamp"], document["line"], labels, reading)


def _entry(time: Any, line: str, labels: Json, reading: Reading) -> LogEntry:
    """Parse a line, which is often JSON or logfmt. Loki's time and service outrank the line's own."""
    line = without_colours(line).strip()
    known = LogEntry(time_ns=reading.times.read(time), service=UNKNOWN_SERVICE, message=line or " ")
    labelled = log_of(flatten(labels), reading, known)
    log = parse_line(line, reading, json_object(line), labelled.time_ns)[1]
    if labelled.service not in (UNKNOWN_SERVICE, "unknown_service") or log.service == UNKNOWN_SERVICE:
        log.service = labelled.service
    if log.level == "unknown":
        log.level = labelled.level
    log.trace_id, log.span_id = labelled.trace_id or log.trace_id, labelled.span_id or log.span_id
    log.request_id = labelled.request_id or log.request_id
    log.attributes = labelled.attributes | log.attributes
    return finished(log, reading)
