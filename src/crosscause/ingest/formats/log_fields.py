"""Structured log entries (JSON, logfmt, Loki labels, OpenSearch documents): which key means what."""

import re
from functools import lru_cache, partial
from typing import Any

from more_itertools import map_reduce

from crosscause.cases.records import Level, LogEntry
from crosscause.cases.trace_context import parse_traceparent
from crosscause.ingest.formats.spans import UNKNOWN_SERVICE
from crosscause.ingest.limits import MAX_LOG_ENTRY_CHARACTERS
from crosscause.ingest.reading import Reading
from crosscause.ingest.values import Json, hex_id, integer, mappings, text, without_colours

LEVELS: dict[str, Level] = {
    **dict.fromkeys(("trace", "trc", "trce", "finest", "finer", "verbose", "vrb", "silly"), "trace"),
    **dict.fromkeys(("debug", "dbg", "dbug", "debu", "fine"), "debug"),
    **dict.fromkeys(("info", "inf", "information", "informational", "notice", "note", "system"), "info"),
    **dict.fromkeys(("log", "http", "success"), "info"),
    **dict.fromkeys(("warn", "warning", "wrn"), "warn"),
    **dict.fromkeys(("error", "err", "eror", "erro", "severe", "fail"), "error"),
    **dict.fromkeys(("fatal", "ftl", "fata", "critical", "crit", "alert", "emerg", "emergency", "panic"), "fatal"),
    "dpanic": "fatal",
}
_LETTERS: dict[str, Level] = {level[0]: level for level in ("trace", "debug", "info", "warn", "error", "fatal")}
_LETTERS["c"] = "fatal"
_BY_SEVERITY: tuple[Level, ...] = ("trace", "debug", "info", "warn", "error", "fatal")
_BY_SYSLOG_PRIORITY: tuple[Level, ...] = ("fatal", "fatal", "fatal", "error", "warn", "info", "info", "debug")

# The keys for each field, best first. They are compared without case, dots, dashes and underscores.
_KEYS = {
    "time": "@timestamp timestamp time ts t @t datetime date asctime eventtime timelocal timeiso8601 starttime "
    "startutc timeunixnano timemillis realtimetimestamp t$date instantepochsecond recordtimetimestamp "
    "observedtimestamp observedtime createdat created",
    "level": "level loglevel levelname severitytext severity lvl @l @level detectedlevel recordlevelname "
    "errorseverity severitynumber levelno priority s",
    "message": "message msg @m @message body fieldsmessage renderedmessage @mt messagetemplate event log textpayload "
    "shortmessage jsonpayloadmessage recordmessage line text",
    "service": "servicename resourceservicename resourceattributesservicename service ddservice app application "
    "appname kubernetescontainername k8scontainername composeservice containername container syslogidentifier job",
    "trace_id": "traceid oteltraceid @tr mdctraceid fieldstraceid spantraceid contexttraceid attributestraceid "
    "logginggoogleapiscom/trace xb3traceid traceparent ddtraceid",
    "span_id": "spanid otelspanid @sp mdcspanid fieldsspanid contextspanid logginggoogleapiscom/spanid xb3spanid",
    "request_id": "requestid xrequestid httprequestid reqheadersxrequestid httpxrequestid requestxrequestid reqid "
    "correlationid xcorrelationid mdcrequestid fieldsrequestid contextrequestid attributesrequestid",
    "error": "error err errormessage errmessage exceptionmessage",
    "stack": "exceptionstacktrace stacktrace stack errstack errorstack errorstacktrace excinfo exception @x traceback "
    "attributesexceptionstacktrace recordexceptionvalue",
}
_MEANINGS = {key: (field, rank) for field, keys in _KEYS.items() for rank, key in enumerate(keys.split())}
_FIELD_OF_LAST_PART = {"msg": "message", "message": "message", "lvl": "level", "loglevel": "level"}
_FIELD_OF_LAST_PART |= {"traceid": "trace_id", "spanid": "span_id", "requestid": "request_id"}
_IDS_IN_TEXT = re.compile(
    r"(?i)(?=[cdorst])(?<![a-z])(?:(?P<datadog>dd\.)|otel)?"
    r"(?P<name>trace[_. -]?id|span[_. -]?id|(?:request|req|correlation)[_. -]?id|traceparent)"
    r"""["']? ?[=:] ?["'\[]?(?P<value>[\w-]{1,128})"""
)
# Folds text so that hex digits become `0`, and a mark that can follow a name becomes `=`.
_SIGNS_OF_IDS = bytes.maketrans(b"123456789abcdefABCDEFINRT:\"'", b"0" * 21 + b"inrt===")
_FOLDED_NAME_OF_ID = re.compile(rb"=(?:(?<=i0=)|(?<=i0 =)|(?<=r0nt=)|(?<=r0nt =))")
_MOST_HOLES, _LONGEST_HOLE = 100, 10_000
_TEMPLATE_HOLE = re.compile(r"\{\{|\}\}|\{[@$]?(\w+)(?:[,:][^{}]{0,40})?\}")
# Spring's `[app,trace,span]` and `[trace-span]`, and a bare traceparent.
_BARE_IDS = re.compile(r"[\[,-]([0-9a-f]{32})[,-]([0-9a-f]{16})[\],-]")


def level_of(value: Any) -> Level:
    """A level's name, or its number as pino and bunyan (10 to 60), Monolog (100 to 600) or syslog (0 to 7) count."""
    name = text(value).strip().lower().removesuffix(".0")
    code = integer(name) if name.isdigit() else None
    if code is None:
        return LEVELS.get(name.rstrip("234")) or _LETTERS.get(name, "unknown")
    if code < len(_BY_SYSLOG_PRIORITY):
        return _BY_SYSLOG_PRIORITY[code]
    return _BY_SEVERITY[min(max(code // 10 - 1 if code < 100 else code // 100, 0), 5)]


def level_of_severity(value: Any) -> Level:
    """OpenTelemetry's severity number, or the name of one."""
    code = integer(value)
    if code is None:
        return level_of(text(value).removeprefix("SEVERITY_NUMBER_"))
    return _BY_SEVERITY[(code - 1) // 4] if 1 <= code <= 24 else "unknown"


@lru_cache(maxsize=4096)
def _meaning(key: str) -> tuple[str, int] | None:
    """The field that a key holds, and its rank. One that only ends like a listed key, as `@fields.msg`, ranks last."""
    squashed, last = re.sub(r"[._-]", "", key.lower()), key.lower().rpartition(".")[2].replace("_", "")
    field = _FIELD_OF_LAST_PART.get(last) or ("time" if squashed.endswith(("timestamp", "startedat")) else None)
    return _MEANINGS.get(squashed) or ((field, len(_MEANINGS) + len(key)) if field else None)


def meanings(fields: Json, reading: Reading) -> dict[str, list[str]]:
    """For each field of a log, the keys that may hold it, best first."""
    found, mapped = _keys_by_field(tuple(fields)), reading.options.fields
    return found | {field: [key] for field, key in mapped.items() if key in fields} if mapped else found


@lru_cache(maxsize=256)
def _keys_by_field(keys: tuple[str, ...]) -> dict[str, list[str]]:
    ranked = sorted((*meaning, key) for key in keys if (meaning := _meaning(key)))
    return dict(map_reduce(ranked, lambda entry: entry[0], lambda entry: entry[2]))


def log_of(fields: Json, reading: Reading, log: LogEntry) -> LogEntry:
    """Fill what `log` does not know yet from flat `fields`. The keys that were not used become its attributes."""
    keys, rest = meanings(fields, reading), dict(fields)

    def take(field: str, read: Any) -> Any:
        for key in keys.get(field, ()):
            if rest.get(key) not in (None, "") and (value := read(key, rest[key])) and value != "unknown":
                del rest[key]
                return value
        return None

    if not log.time_ns:
        take("time", lambda _, value: reading.times.set_time(log, value))
    if log.level == "unknown":
        # Serilog's compact format leaves out the commonest level.
        log.level = take("level", partial(_level, fields)) or ("info" if "@t" in fields else "unknown")
    if log.service == UNKNOWN_SERVICE or "service" in reading.options.fields:
        log.service = take("service", lambda _, value: isinstance(value, str) and value.lstrip("/")) or log.service
    log.trace_id = log.trace_id or take("trace_id", _trace_id)
    log.span_id = log.span_id or take("span_id", lambda _, value: hex_id(value, 16))
    log.request_id = log.request_id or take("request_id", lambda _, value: text(value).strip("-"))
    log.message = log.message or take("message", partial(_message, fields)) or ""
    stack = take("stack", lambda _, value: _stack(value))
    if not log.message:
        shown = {key: said for key, value in rest.items() if (said := text(value))}
        log.message = " ".join(f'{key}="{said}"' if " " in said else f"{key}={said}" for key, said in shown.items())
    error = next((rest[key] for key in keys.get("error", ()) if isinstance(rest.get(key), str)), "")
    if error not in log.message and error not in (stack or "") and log.level in ("warn", "error", "fatal"):
        log.message = f"{log.message}: {error}"
    if stack and stack not in log.message:
        log.message = f"{log.message}\n{stack}".lstrip("\n")
    log.attributes = log.attributes | rest
    return finished(log, reading)


def _level(fields: Json, key: str, value: Any) -> Level:
    """The level under `key`. A number below 10 is read only if other keys tell which way the program counts."""
    if key.lower().endswith("number"):
        return level_of_severity(value)
    code = integer(value)
    if code is not None and key == "levelno":  # Python
        return _BY_SEVERITY[min(max(code // 10, 0), 5)]
    if code is None or code >= 10 or key.lower() != "level" or "short_message" in fields:
        return level_of(value)
    return _BY_SEVERITY[code + 1] if "reqId" in fields and 0 <= code <= 4 else "unknown"  # Nextcloud


def _message(fields: Json, key: str, value: Any) -> str:
    """The message under `key`. A Serilog template is filled from the entry's other fields."""

    def filled(hole: re.Match[str]) -> str:
        if not hole[1]:
            return hole[0][0]
        return text(fields.get(hole[1], fields.get(f"Properties.{hole[1]}", hole[0])))[:_LONGEST_HOLE]

    is_template = key in ("@mt", "MessageTemplate")
    return _TEMPLATE_HOLE.sub(filled, text(value), _MOST_HOLES) if is_template else text(value)


def _stack(value: Any) -> str:
    """A text, a list of lines, or structlog's list of exceptions, which starts with the last one raised."""
    if isinstance(value, list):
        is_structlog = all(isinstance(each, dict) and "exc_type" in each for each in value)
        return "\n".join(map(_traceback, reversed(value)) if is_structlog else map(text, value))
    return text(value)


def _traceback(raised: Json) -> str:
    frames = mappings(raised.get("frames"))
    lines = [f'  File "{each.get("filename")}", line {each.get("lineno")}, in {each.get("name")}' for each in frames]
    return "\n".join(
        ["Traceback (most recent call last):", *lines, f"{raised['exc_type']}: {text(raised.get('exc_value'))}"]
    )


def _trace_id(key: str, value: Any) -> str | None:
    """A trace id as hex. Datadog's decimal ids are the low 64 bits, so their high half is zero."""
    spelled = text(value).rpartition("/traces/")[2]
    if parent := "-" in spelled and parse_traceparent(spelled):
        return parent.trace_id
    decimal = spelled.isascii() and spelled.isdigit() and len(spelled) <= 20
    if decimal and (key.lower().startswith("dd") or len(spelled) > 16):
        return hex_id(f"{int(spelled):x}", 32)
    return hex_id(spelled, 32) if len(spelled) >= 12 else None


def finished(log: LogEntry, reading: Reading) -> LogEntry:
    """Bound the message, and take from its first line the ids that no field gave."""
    if len(log.message) > MAX_LOG_ENTRY_CHARACTERS:
        reading.report.warn(f"Entries longer than {MAX_LOG_ENTRY_CHARACTERS:,} characters were cut to that length.")
    log.message = without_colours(log.message[:MAX_LOG_ENTRY_CHARACTERS]).rstrip()
    add_ids(log, log.message.partition("\n")[0])
    return log


def may_hold_ids(data: bytes) -> bool:
    """Whether `add_ids` could find anything in some line of this text."""
    folded = data.translate(_SIGNS_OF_IDS)
    return b"0" * 32 in folded or _FOLDED_NAME_OF_ID.search(folded) is not None


def add_ids(log: LogEntry, line: str) -> None:
    if not (log.trace_id and log.request_id) and ("id" in (lowered := line.lower()) or "traceparent" in lowered):
        first = min(place for place in (lowered.find("id"), lowered.find("traceparent")) if place >= 0)
        for found in _IDS_IN_TEXT.finditer(line, max(0, first - len("correlation_"))):
            name = found["name"].lower()
            if name.startswith("trace"):
                log.trace_id = log.trace_id or _trace_id(found["datadog"] or name, found["value"])
            elif name.startswith("span"):
                log.span_id = log.span_id or (None if found["datadog"] else hex_id(found["value"], 16))
            elif found["value"].strip("-") not in ("", "None", "null", "undefined"):
                log.request_id = log.request_id or found["value"]
    if not log.trace_id and (bare := _BARE_IDS.search(line)):
        log.trace_id, log.span_id = hex_id(bare[1], 32), hex_id(bare[2], 16)
