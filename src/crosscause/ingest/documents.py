"""Tells from its shape what a parsed JSON or YAML document is, and hands it to that reader."""

from collections.abc import Callable
from functools import partial
from typing import Any

from crosscause.ingest.formats import changes, flagd, har, jaeger, loki, opensearch, otlp, prometheus, zipkin
from crosscause.ingest.reading import Reading
from crosscause.ingest.values import Json, mapping, mappings, sequence

_OBJECTS: list[tuple[str, Callable[[Json], bool], Callable[[Json, Reading], None]]] = [
    ("har", har.is_har, har.read_har),
    ("tempo", otlp.is_tempo, otlp.read_otlp),
    ("otlp", otlp.is_otlp, otlp.read_otlp),
    ("tempo-search", otlp.is_tempo_search, otlp.refuse_tempo_search),
    ("otel-console", opensearch.is_printed_span, opensearch.read_printed_span),
    ("jaeger", jaeger.is_jaeger, jaeger.read_jaeger),
    ("loki", loki.is_loki, loki.read_loki),
    ("prometheus", prometheus.is_query_result, prometheus.read_query_result),
    ("opensearch", opensearch.is_search_result, opensearch.read_search_result),
    ("flagd", flagd.is_flagd, flagd.read_flagd),
    ("opensearch", opensearch.is_hit_or_span, lambda hit, reading: opensearch.read_documents([hit], reading)),
    ("loki", loki.is_saved_entry, lambda entry, reading: opensearch.read_documents([entry], reading)),
]

Reader = Callable[[Any, Reading], None]


def export_reader(document: Json) -> tuple[str, Reader] | None:
    """The format and reader of an object that a tool exported. None for an entry of a log."""
    # An entry may have any other key as well, such as `status`, `line` or `flags`. Only Tempo also has a `message`.
    if document.keys().isdisjoint(("level", "severity", "msg", "message")) or otlp.is_tempo(document):
        return next(((name, read) for name, matches, read in _OBJECTS if matches(document)), None)
    return None


def reader_for(document: Any, reading: Reading) -> tuple[str, Reader] | None:
    """A document's format and reader. Unlike `export_reader`, it also knows lists, and changes."""
    if not isinstance(document, dict):
        return _list_reader(sequence(document), reading)
    if known := export_reader(document):
        return known
    is_one_change = changes.is_change(document, reading.source.file_name) and "message" not in document
    return ("changes", changes.read_object) if is_one_change or changes.listed_in(document) is not None else None


def _list_reader(items: list[Any], reading: Reading) -> tuple[str, Reader] | None:
    sample = mappings(items[:20])
    if zipkin.is_zipkin(items):
        return "zipkin", zipkin.read_zipkin
    if any(isinstance(item.get("request"), dict) and "startedDateTime" in item for item in sample):
        return "har", lambda entries, reading: har.read_har({"log": {"entries": entries}}, reading)
    if name := next((name for name, matches, _ in _OBJECTS if any(map(matches, sample))), None):
        of_records = any(opensearch.is_hit_or_span(item) or loki.is_saved_entry(item) for item in sample)
        return name, opensearch.read_documents if of_records else _read_each
    if any(changes.is_change(item, reading.source.file_name) for item in sample[:5]):
        return "changes", changes.read_changes
    if any(opensearch.is_document(item, reading) for item in sample):
        return "json-log", partial(opensearch.read_documents, service=reading.name_from_file)
    return None


def _read_each(documents: list[Any], reading: Reading) -> None:
    for document in documents:
        if known := export_reader(mapping(document)):
            known[1](document, reading)
        else:
            reading.skip("an item of no known format")
