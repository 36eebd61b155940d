"""One line of a text log: whether it is JSON, logfmt, a header or none of these."""

import re
from typing import Literal

from crosscause.cases.records import LogEntry
from crosscause.ingest.formats.log_fields import log_of, meanings
from crosscause.ingest.formats.log_levels import leading_level, level_around, level_of_failure
from crosscause.ingest.formats.log_requests import request_fields
from crosscause.ingest.formats.spans import UNKNOWN_SERVICE
from crosscause.ingest.reading import Reading
from crosscause.ingest.times import find_date, find_time, from_epoch
from crosscause.ingest.values import Json, flatten, parse_json

Shape = Literal["json", "logfmt", "timed", "levelled", "bare"]

_LOGFMT_PAIR = re.compile(
    r"""\s*([\w.@/-]+)=("(?:[^"\\]|\\.)*+"|(?:'(?:[^'\\]|\\.)*+'|\[[^\[\]]*+\]|\{[^{}]*+\})(?!\S)|\S*)"""
)
_TIME_AS_FIELD = re.compile(r'[{,]"timestamp":"([^"]{8,40})"[^{}]{0,200}\}$')
_EPOCH_FIRST = re.compile(r"\[?(\d{10}(?:\d{3}|\.\d{3,9})?)\]?[\s|,;:]")
_WORD = re.compile(r"(?<!\S)[A-Za-z][a-z]+(?!\S)")
_RUBY_HEADER = re.compile(r" ?#\d+\] +[A-Z]+ -- [^:]{0,60}: ?")
_RAILS_STARTED = re.compile(r'Started [A-Z]+ ".*" for \S+ at (.{19,30})$')
_REQUEST_TAG = re.compile(r"(?:\[[\w.:-]{1,60}\] ){0,3}?\[([0-9a-f]{8}(?:-?[0-9a-f]{4}){4}[0-9a-f]{8})\](?: |$)")


def parse_line(line: str, reading: Reading, fields: Json | None, time_ns: int | None = None) -> tuple[Shape, LogEntry]:
    """Read a line as if it began an entry. `fields` are the line as JSON, and `time_ns` outranks its own time."""
    log = LogEntry(time_ns=time_ns, service=UNKNOWN_SERVICE, message="")
    if fields is not None:
        return "json", log_of(flatten(fields), reading, log)
    if "=" in line and (pairs := _logfmt(line)) and meanings(pairs, reading).keys() & {"time", "level", "message"}:
        return "logfmt", log_of(pairs, reading, log)
    log.message = line
    shape = _read_header(log, reading)
    log.attributes = request_fields(log.message)
    if started := _RAILS_STARTED.match(log.message):
        # Unlike the header's, this time names its zone, but it has no fraction of a second.
        if not log.time_ns:
            reading.times.set_time(log, started[1])
        return "timed", log
    return shape, log


def without_request_tag(line: str) -> tuple[str | None, str]:
    """The request id that Rails' tagged logging puts before each line, and the rest of the line."""
    tag = _REQUEST_TAG.match(line) if line.startswith("[") else None
    return (tag[1], line[tag.end() :]) if tag else (None, line)


def has_dates_within(head: str) -> bool:
    """Whether a log of no known layout dates most of its lines. A date in a few lines is only part of a message."""
    lines = [line for line in head.split("\n", 100)[:100] if line[:1].strip() or find_date(line)]
    return 2 * sum(_header_time(line) is None and find_date(line) is not None for line in lines) > len(lines)


def read_time_within(log: LogEntry, reading: Reading) -> None:
    """Take a date and time from anywhere in the line, if it is near the run."""
    if found := find_date(log.message):
        time_ns = reading.times.of_match(found)
        if time_ns and reading.times.is_plausible(time_ns):
            log.time_ns, log.zone_unknown = time_ns, reading.times.zoneless


def _header_time(line: str) -> re.Match[str] | None:
    """The time in a line's header. None for a time in the middle of a sentence."""
    found = find_time(line)
    before = line[: found.start()] if found else ""
    return found if not before or before.endswith("[") or len(_WORD.findall(before)) < 2 else None


def _read_header(log: LogEntry, reading: Reading) -> Shape:
    line = log.message
    level = leading_level(line)
    if level and line[0].islower() and (stamp := _TIME_AS_FIELD.search(line)):  # winston's simple format
        log.level = level
        if not log.time_ns:
            reading.times.set_time(log, stamp[1])
        return "timed"
    if found := _header_time(line):
        before, after = line[: found.start()], line[found.end() :]
        if not log.time_ns:
            log.time_ns, log.zone_unknown = reading.times.of_match(found), reading.times.zoneless
        log.level = level_around(before, found[0], after)
        if log.time_ns and before in ("", "["):
            log.message = after.removeprefix("]" if before else "").lstrip(" \t|:-") or line
        elif log.time_ns and (ruby := _RUBY_HEADER.match(after)):
            log.request_id, log.message = without_request_tag(after[ruby.end() :])
        return "timed"
    if (epoch := _EPOCH_FIRST.match(line)) and from_epoch(epoch[1]):
        log.time_ns, log.message = log.time_ns or from_epoch(epoch[1]), line[epoch.end() :].lstrip()
        log.level = level_around("", "", log.message)
        return "timed"
    log.level = level or level_of_failure(line)
    return "levelled" if level else "bare"


def _logfmt(line: str) -> Json | None:
    pairs, position = {}, 0
    while pair := _LOGFMT_PAIR.match(line, position):
        key, value = pair.groups()
        if len(value) > 1 and value[0] == value[-1] == '"':
            try:
                value = parse_json(value) if "\\" in value else value[1:-1]
            except ValueError:
                value = value[1:-1]
        elif len(value) > 1 and value[0] == value[-1] == "'":  # as Python writes a string
            value = value[1:-1].replace("\\n", "\n").replace("\\'", "'")
        pairs[key], position = value, pair.end()
    if rest := line[position:].strip():
        pairs["unparsed"] = rest
    return pairs if len(pairs) > 1 + bool(rest) else None
