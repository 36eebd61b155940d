"""Tells from a file's content which reader it needs. Names only keep source code and notes from passing as logs."""

import json
import re
from contextlib import suppress
from itertools import islice
from typing import Any

from crosscause.errors import InputError
from crosscause.files import MAX_DOCUMENT_BYTES, decode_text, read_document
from crosscause.files.scratch import scratch_folder
from crosscause.ingest.archives import without_compression_suffix
from crosscause.ingest.documents import export_reader, reader_for
from crosscause.ingest.formats import opensearch, otlp, prometheus, tabular
from crosscause.ingest.formats.images import add_image, image_type
from crosscause.ingest.formats.logs import read_log
from crosscause.ingest.formats.playwright.errors import read_error_context
from crosscause.ingest.formats.playwright.trace import read_trace
from crosscause.ingest.limits import MAX_LOG_ENTRY_CHARACTERS
from crosscause.ingest.reading import Reading
from crosscause.ingest.report import Unusable
from crosscause.ingest.values import Json, parse_documents, parse_json, shallow

_STARTS_AS_JSON = re.compile(r'\{\s*(?:["}]|$)|\[\s*(?:[{\]"]|\[\s*[{\[\]]|$)')
_JSON_LINE = re.compile(r'^(?:[{\[] *$|\{ *"|\[ *[{\[])', re.MULTILINE)
_TRACE_EVENT = re.compile(r'\{(?:"version":\d+,)?"type":"(?:context-options|resource-snapshot)"')
_YAML_KEY = re.compile(r"^ {0,8}(?:flags|changes|deployments):\s*(?:#.*)?$", re.MULTILINE)
_NOT_A_LOG = re.compile(
    r"(?i)\.(?:md|rst|html?|css|[cm]?[jt]sx?|map|py|go|rs|java|kt|rb|php|c|h|cpp|cs|sh|ya?ml|toml|ini|xml|svg|lock"
    r"|env|pem|key|csv|tsv|har)$"
)
_LOG_NAME = re.compile(r"(?i)\.(?:log|txt|out|err|jsonl|ndjson)(?:\.\w+){0,2}$")
_CONTROL_CHARACTERS = re.compile(r"[\x01-\x06\x0e-\x1a\x1c-\x1f\ufffd]")
_MOST_PREAMBLE_LINES = 30
_RUN_BYTES = 2**16
_UNKNOWN = "of no known format. The formats are listed in docs/import.md."


def read_file(reading: Reading) -> None:
    source, report = reading.source, reading.report
    head = source.text_head.lstrip()
    if image_type(source.head):
        report.format = "image"
        add_image(source, reading, source.file_name, reading.options.captured_at_ns)
    elif not head and source.size <= len(source.head):
        _read_empty(reading)
    elif _is_binary(head):
        raise Unusable("Is not text, an image or an archive. If it is OTLP in protobuf, export it as JSON instead.")
    elif head.startswith('{"method":"onBlobReportMetadata"'):
        raise Unusable("Is a Playwright blob report. Give it to `crosscause diagnose`.")
    elif _TRACE_EVENT.match(head):
        report.format = "playwright"
        read_trace({"trace.network" if "resource-snapshot" in head[:40] else "trace.trace": source}, reading)
    elif _STARTS_AS_JSON.match(head):
        _read_json(reading)
    elif not _read_after_preamble(head, reading):
        _read_text(head, reading)


def _read_empty(reading: Reading) -> None:
    """An empty log says that the service wrote nothing. Another empty file says nothing at all."""
    if not re.search(r"(?i)\.(?:log|txt|out|err)$", without_compression_suffix(reading.source.file_name)):
        raise Unusable("The file is empty. Export it again.")
    reading.report.format = "text-log"
    reading.add("logs", [])


def _is_binary(head: str) -> bool:
    """A log that was truncated while open has runs of zero bytes, and one in Windows-1252 has a few bad ones."""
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
        report.format = "csv"
        report.format = tabular.read_table(header, reading)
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
    with scratch_folder() as scratch:
        copy = scratch / "document.yaml"
        copy.write_bytes(reading.source.document())
        try:
            return shallow(read_document(copy))
        except InputError as error:
            raise Unusable(str(error).removeprefix(str(copy)).lstrip(":, ")) from None


def _read_log(reading: Reading) -> None:
    def read_embedded(fields: Json) -> bool:
        known = export_reader(fields, reading)
        if known and known[0] in ("otlp", "otel-console", "loki", "opensearch"):
            with suppress(Unusable):
                known[1](fields, reading)
                return True
        return False

    reading.report.format = "text-log"
    reading.report.format = read_log(reading, read_embedded)


def _read_json(reading: Reading) -> None:
    """One document, several in a row, or one on each line."""
    first, *more = islice(filter(None, map(bytes.strip, reading.source.lines())), 3)
    whole_lines = [line for line in (first, *more) if line[:1] + line[-1:] in (b"{}", b"[]")]
    if not more and _LOG_NAME.search(reading.source.file_name) and _is_entry(first, reading):
        _read_log(reading)
    elif not more or not whole_lines or first.endswith((b"[", b"{", b",")):
        del first, more, whole_lines
        _read_whole(reading.source.document(), reading)
    elif any(otlp.STARTS_AS_OTLP.match(line) or reader_for(_parsed(line), reading) for line in whole_lines):
        _read_lines(reading)
    elif any(map(_parsed, whole_lines)):
        _read_log(reading)
    else:
        _read_whole(reading.source.document(), reading)


def _is_entry(line: bytes, reading: Reading) -> bool:
    fields = _parsed(line) if len(line) < MAX_LOG_ENTRY_CHARACTERS else None
    return isinstance(fields, dict) and reader_for(fields, reading) is None


def _parsed(line: bytes) -> Any:
    with suppress(ValueError, Unusable):
        return parse_json(line)
    return None


def _read_after_preamble(head: str, reading: Reading) -> bool:
    """An export under other lines, as `curl -i`, `tail -c` or a Markdown fence leave it."""
    found = _JSON_LINE.search(head)
    if not found or (skipped := head.count("\n", 0, found.start())) > _MOST_PREAMBLE_LINES:
        return False
    first_line = head[found.start() :].partition("\n")[0].encode()
    if skipped == 1 and otlp.STARTS_AS_OTLP.match(first_line):
        _read_lines(reading)
        return True
    if (whole_line := _parsed(first_line)) and not reader_for(whole_line, reading):
        return False  # an entry of a log
    try:
        content = decode_text(reading.source.document()).lstrip().split("\n", skipped)[-1]
        document = parse_json(content.rstrip().removesuffix("```"))
    except (ValueError, Unusable):
        return False
    if not reader_for(document, reading):
        return False
    reading.report.skip("a line before the JSON document", 1, skipped)
    _read_document(document, reading)
    return True


def _read_lines(reading: Reading) -> None:
    """Lines are read in runs, so that one span on each line costs little more than many."""
    run: list[bytes] = []
    size, first = 0, 1
    for line in reading.numbered_lines():
        run.append(line)
        size += len(line) + 1
        if size >= _RUN_BYTES:
            _read_run(run, first, reading)
            run, size, first = [], 0, first + len(run)
    _read_run(run, first, reading)


def _read_run(lines: list[bytes], first: int, reading: Reading) -> None:
    reading.line = None
    if _read_if_well_formed_otlp(list(filter(None, lines)), reading):
        return
    for number, line in enumerate(lines, first):
        reading.line = number
        try:
            if line.strip() and not _read_if_well_formed_otlp([line], reading):
                _read_document(parse_json(line), reading)
        except ValueError:
            reading.skip("a line that is not valid JSON, perhaps cut short")
        except Unusable as reason:
            reading.skip(str(reason).partition(". ")[0][:200])


def _read_if_well_formed_otlp(documents: list[bytes], reading: Reading) -> bool:
    if all(map(otlp.STARTS_AS_OTLP.match, documents)) and otlp.read_well_formed(documents, reading):
        reading.report.format = "otlp"
        return True
    return False


def _read_whole(data: bytes, reading: Reading) -> None:
    if _read_if_well_formed_otlp([data], reading):
        return
    try:
        documents = [parse_json(data)]
    except ValueError:
        documents, fault = _several(decode_text(data))
        if fault and documents and _LOG_NAME.search(reading.source.file_name):
            _read_log(reading)  # which only begins with printed JSON
            return
        if not documents:
            raise Unusable(f"{fault} Export it again, or mend that place.") from None
        if fault:
            reading.report.warn(f"{fault} What came before was read.")
    del data
    for document in documents:
        _read_document(document, reading)


def _several(content: str) -> tuple[list[Any], str | None]:
    """Documents in a row, as `jq` prints them, and the fault that ended them."""
    documents: list[Any] = []
    try:
        documents.extend(parse_documents(content))
    except ValueError as error:
        place = _place_and_cause(error) if isinstance(error, json.JSONDecodeError) else ""
        return documents, f"Is not valid JSON{place}."
    return documents, None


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
        reading.report.format = "json-log"
        opensearch.read_documents([document], reading, service=reading.name_from_file)
    elif document in ([], {}):
        reading.report.format = "json"
    else:
        raise Unusable(f"Is JSON or YAML {_UNKNOWN}")
