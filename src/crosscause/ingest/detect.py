"""Tells from a file's content which reader it needs. Names only keep source code and notes from passing as logs."""

import json
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from crosscause.errors import InputError
from crosscause.files import MAX_DOCUMENT_BYTES, decode_text
from crosscause.files.documents import parse_document
from crosscause.ingest.archives import without_compression_suffix
from crosscause.ingest.documents import export_reader, reader_for
from crosscause.ingest.formats import opensearch, otlp, prometheus, tabular
from crosscause.ingest.formats.images import add_image, image_type
from crosscause.ingest.formats.logs import read_log
from crosscause.ingest.formats.playwright.errors import read_error_context
from crosscause.ingest.formats.playwright.trace import read_trace
from crosscause.ingest.limits import MAX_JSON_BYTES, MAX_LOG_ENTRY_CHARACTERS
from crosscause.ingest.reading import Reading
from crosscause.ingest.report import Unusable
from crosscause.ingest.values import Json, json_or_none, parse_documents, parse_json, shallow

_STARTS_AS_JSON = re.compile(r'\{\s*(?:["}]|$)|\[\s*(?:[{\]"]|\[\s*[{\[\]]|$)')
_JSON_LINE = re.compile(r'^(?:[{\[] *$|\{ *"|\[ *[{\[])', re.MULTILINE)
_STARTS_AS_OTLP = re.compile(r'\{\s*"resource(?:Spans|Logs|Metrics)"')
_TRACE_EVENT = re.compile(r'\{(?:"version":\d+,)?"type":"(?:context-options|resource-snapshot)"')
_YAML_KEY = re.compile(r"^ {0,8}(?:flags|changes|deployments):\s*(?:#.*)?$", re.MULTILINE)
_NOT_A_LOG = re.compile(
    r"(?i)\.(?:md|rst|html?|css|[cm]?[jt]sx?|map|py|go|rs|java|kt|rb|php|c|h|cpp|cs|sh|ya?ml|toml|ini|xml|svg|lock"
    r"|env|pem|key|csv|tsv|har)$"
)
_LOG_NAME = re.compile(r"(?i)\.(?:log|txt|out|err|jsonl|ndjson)(?:\.\w+){0,2}$")
_CONTROL_CHARACTERS = re.compile(r"[\x01-\x06\x0e-\x1a\x1c-\x1f\ufffd]")
_MOST_PREAMBLE_LINES = 30
_UNKNOWN = "of no known format. The formats are listed in docs/import.md."


def read_file(reading: Reading) -> None:
    source, report = reading.source, reading.report
    head = source.text_head.lstrip()
    if image_type(source.head):
        report.format = "image"
        add_image(source, reading, source.file_name, reading.options.captured_at_ns)
    elif not head and source.size <= len(source.head):
        # Accept an empty log, which says that the service wrote nothing. Refuse any other empty file.
        if not re.search(r"(?i)\.(?:log|txt|out|err)$", without_compression_suffix(source.file_name)):
            raise Unusable("The file is empty. Export it again.")
        report.format = "text-log"
        reading.add("logs", [])
    elif _is_binary(head):
        raise Unusable("Is not text, an image or an archive. If it is OTLP in protobuf, export it as JSON instead.")
    elif head.startswith('{"method":"onBlobReportMetadata"'):
        raise Unusable("Is a Playwright blob report. Give it to `crosscause diagnose`.")
    elif _TRACE_EVENT.match(head):
        read_trace({"trace.network" if "resource-snapshot" in head[:40] else "trace.trace": source}, reading)
    elif _STARTS_AS_JSON.match(head):
        _read_json(reading)
    elif not _read_after_preamble(head, reading):
        _read_text(head, reading)


def _is_binary(head: str) -> bool:
    """Whether it has more odd characters than a log can get from truncation or from a wrong encoding."""
    sample = re.sub("\0{8,}", "", head)[:4096]
    odd = len(_CONTROL_CHARACTERS.findall(sample)) + 5 * sample.count("\0")
    return not sample or odd > max(4, len(sample) // 10) or sample.startswith("%PDF")


def _read_text(head: str, reading: Reading) -> None:
    report, name = reading.report, without_compression_suffix(reading.source.file_name)
    if re.match(r"(?i)<(?:!doctype|html|\?xml|svg)", head):
        raise Unusable("Is a web page or XML, not evidence. If a download gave a login or error page, repeat it.")
    if prometheus.is_exposition(head):
        report.format = "prometheus-text"
        prometheus.read_exposition(reading)
    elif _YAML_KEY.search(head) and ("variants:" in head or name.lower().endswith((".yaml", ".yml"))):
        _read_document(_yaml(reading), reading)
    elif head.startswith("# ") and re.search(r"^# (?:Page snapshot|Error details|Test info)", head, re.MULTILINE):
        report.format = "playwright-error-context"
        read_error_context(reading.source, reading)
    elif header := tabular.find_header(reading):
        tabular.read_table(header, reading)
    elif name.lower().endswith((".csv", ".tsv")):
        raise Unusable(
            "Has no row of known column names. "
            "A log needs time and message, and a change list time, service and summary."
        )
    elif name.lower().endswith((".har", ".zip")) or (name.lower().endswith(".json") and '{"' not in head):
        raise Unusable(f"Is named as {name.rpartition('.')[2].upper()} but holds other text. Export it again.")
    elif _NOT_A_LOG.search(name):
        raise Unusable(f"Is text {_UNKNOWN} If it is a log, name it SERVICE.log.")
    else:
        _read_log(reading)


def _yaml(reading: Reading) -> Any:
    if reading.source.size > MAX_DOCUMENT_BYTES:
        raise Unusable(f"YAML is limited to {MAX_DOCUMENT_BYTES // 2**20} MiB. Save it as JSON.")
    try:
        return shallow(parse_document(decode_text(reading.source.document()), Path("YAML")))
    except InputError as error:
        raise Unusable(str(error).removeprefix("YAML").lstrip(":, ")) from None


def _read_log(reading: Reading) -> None:
    def read_embedded(fields: Json) -> bool:
        known = export_reader(fields)
        if known and known[0] in ("otlp", "otel-console", "loki", "opensearch"):
            with suppress(Unusable):
                known[1](fields, reading)
                return True
        return False

    read_log(reading, read_embedded)


def _read_json(reading: Reading) -> None:
    """One document, several in a row, or one on each line."""
    first, *more = islice(filter(None, map(str.strip, reading.source.lines())), 3)
    whole_lines = [line for line in (first, *more) if line[:1] + line[-1:] in ("{}", "[]")]
    may_be_entry = len(first) < MAX_LOG_ENTRY_CHARACTERS and _LOG_NAME.search(reading.source.file_name)
    one_on_each_line = not first.endswith(("[", "{", ",")) if more else may_be_entry and first.startswith("{")
    documents = list(filter(None, map(json_or_none, whole_lines))) if one_on_each_line else []
    del first, more, whole_lines  # A line may be the whole of a large file.
    if any(reader_for(document, reading) for document in documents):
        _read_lines(reading)
    elif documents:
        _read_log(reading)
    else:
        _read_whole(reading)


def _read_after_preamble(head: str, reading: Reading) -> bool:
    """An export under other lines, as `curl -i`, `tail -c` or a Markdown fence leave it."""
    found = _JSON_LINE.search(head)
    if not found or (skipped := head.count("\n", 0, found.start())) > _MOST_PREAMBLE_LINES:
        return False
    first_line = head[found.start() :].partition("\n")[0]
    if skipped == 1 and _STARTS_AS_OTLP.match(first_line):
        _read_lines(reading)
        return True
    if (whole_line := json_or_none(first_line)) and not reader_for(whole_line, reading):
        return False  # an entry of a log
    if reading.source.size > MAX_JSON_BYTES:
        return False
    content = decode_text(reading.source.document()).lstrip().split("\n", skipped)[-1]
    document = json_or_none(content.rstrip().removesuffix("```"))
    if not reader_for(document, reading):
        return False
    reading.report.skip("a line before the JSON document", 1, skipped)
    _read_document(document, reading)
    return True


def _read_lines(reading: Reading) -> None:
    for line in filter(str.strip, reading.lines()):
        try:
            _read_document(otlp.parse_spans(line) or parse_json(line), reading)
        except ValueError:
            reading.skip("a line that is not valid JSON, perhaps cut short")
        except Unusable as reason:
            reading.skip(str(reason).partition(". ")[0][:200])


def _read_whole(reading: Reading) -> None:
    data, documents = reading.source.document(), list[Any]()
    try:
        only = otlp.parse_spans(data) or json_or_none(data)
        documents.extend([only] if only else parse_documents(decode_text(data)))
    except ValueError as error:
        fault = (
            f"Is not valid JSON{_place_and_cause(error) if isinstance(error, json.JSONDecodeError) else f': {error}'}."
        )
        if not documents:
            raise Unusable(f"{fault} Export it again, or mend that place.") from None
        if _LOG_NAME.search(reading.source.file_name):
            _read_log(reading)  # which only begins with printed JSON
            return
        reading.report.warn(f"{fault} What came before was read.")
    del data
    for document in documents:
        _read_document(document, reading)


def _place_and_cause(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :].strip()
    if re.search(r",\s*$", error.doc[max(0, error.pos - 200) : error.pos]) and rest[:1] in ("}", "]"):
        cause = "a comma follows the last item"
    elif error.msg.startswith("Unterminated") or re.fullmatch(r"[\w.+-]{0,30}", rest):
        cause = "it is cut short"
    else:
        cause = error.msg.lower().removesuffix(" at")
    return f" at line {error.lineno:,}, column {error.colno:,}: {cause}"


def _read_document(document: Any, reading: Reading) -> None:
    if known := reader_for(document, reading):
        reading.report.format, read = known
        read(document, reading)
    elif isinstance(document, dict) and opensearch.is_document(document, reading):
        _read_document([document], reading)
    elif document in ([], {}):
        reading.report.format = "json"
    else:
        raise Unusable(f"Is JSON or YAML {_UNKNOWN}")
