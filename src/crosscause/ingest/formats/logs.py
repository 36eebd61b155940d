"""Text logs: JSON lines, logfmt and plain text in any mixture, with each stack trace joined to its entry."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf

from crosscause.cases.records import LogEntry
from crosscause.ingest.formats.log_fields import finished
from crosscause.ingest.formats.log_headers import KnownHeaders
from crosscause.ingest.formats.log_levels import CRASH, level_of_failure
from crosscause.ingest.formats.log_lines import (
    Shape,
    has_dates_within,
    parse_line,
    read_time_within,
    without_request_tag,
)
from crosscause.ingest.formats.log_requests import METHOD, METHODS, STATUS, RailsRequests
from crosscause.ingest.formats.log_wrappers import Line, Unwrapper
from crosscause.ingest.formats.spans import UNKNOWN_SERVICE
from crosscause.ingest.limits import MAX_LOG_ENTRY_CHARACTERS
from crosscause.ingest.reading import Reading
from crosscause.ingest.values import Json, integer, json_object, without_colours

_CONTINUES = re.compile(
    # Next.js and Koa indent their own lines, and some servers pad the process id before the time.
    rf"""\s(?! *\d+:\d{{8}}| {{0,2}}(?:[\u2a2f⚠✓○] |(?:<--|-->|xxx) [A-Z]|(?:{METHODS}) /\S* \d{{3}}))"""
    rf"""|[}}\])]|"\}}|#\d+ """
    r"""|\[stacktrace\]|\[previous exception\]|Stack trace:|stack backtrace:|Caused by|\[cause\]|Next \S+: """
    r"""|\.\.\. \d+ |at \S+ ?\(|File ".*", line \d|goroutine \d+ .*\[|created by \S|\[signal SIG|--- (?:End of |<)"""
    r"|During handling of the above|The above exception was|(?:DETAIL|HINT|CONTEXT|LINE \d+): |\[(?:SQL|parameters): "
    r"|\(Background on this error"
    r"|(?:[\w-]+ \([\w.]+\) )?\S+:\d+:in [`']|app/\S+:\d+$|Require stack:$|Causes:$"
)
# PostgreSQL and Xdebug put a whole header before each part of an entry.
_LATER_PART = re.compile(
    r"(?:[^A-Z]|(?![A-Z]+:  )[A-Z]++)*?"
    r"((?:DETAIL|HINT|STATEMENT|CONTEXT|QUERY|LOCATION|BACKTRACE):  |PHP (?:Stack trace:| +\d+\. ))"
)
_FRAME = re.compile(r"^(?:\s+at \S|Traceback \(most|goroutine \d+ |#0 /)", re.MULTILINE)
_TRACEBACK = "Traceback (most recent call last)"
_GO_FUNCTION = re.compile(r"\S++$|[^\s(]++\(.*\)$|exit status \d")
_REQUEST_FIRST = re.compile(rf"\s*(?:{METHODS}) /")
_SERIOUS = ("warn", "error", "fatal")
_FORMAT_NAMES = {"json": "json-log", "logfmt": "logfmt"}
_SHORT_GAP_NS = 2 * 10**9
_BATCH = 5_000


@dataclass(slots=True)
class _OpenEntry:
    """An entry that may still get more lines."""

    log: LogEntry
    shape: Shape
    among_bare_lines: bool
    in_traceback: bool = False
    in_go_trace: bool = False
    more: list[str] = field(default_factory=list)
    size: int = 0

    def add(self, line: str) -> None:
        if self.size <= MAX_LOG_ENTRY_CHARACTERS:
            self.more.append(line)
            self.size += len(line) + 1
        if _TRACEBACK in line or line.startswith(("During handling", "The above exception")):
            self.in_traceback = True
        elif line and not _CONTINUES.match(line):
            self.in_traceback = False
        self.in_go_trace = self.in_go_trace or line.startswith("goroutine ")

    def is_continued_by(self, log: LogEntry) -> bool:
        """Whether `log` is a frame or a blank line of this exception, which Rails 5 and 6 log as separate entries."""
        follows_blank = not self.log.message and not any(self.more)
        is_part = follows_blank or not log.message.strip() or _CONTINUES.match(log.message) is not None
        return is_part and log.request_id == self.log.request_id

    def takes(self, line: str, shape: Shape, log: LogEntry) -> bool:
        """Whether a line that is not plainly part of a stack trace still belongs to this entry."""
        if shape != "bare" or CRASH.match(line):
            return False
        if self.in_traceback or (self.in_go_trace and _GO_FUNCTION.match(line)):
            return True
        serious = self.log.level in _SERIOUS
        if not serious and METHOD in self.log.attributes:
            return False  # An access line is complete.
        if log.level == "error" and self.shape in ("timed", "levelled"):
            return serious or (self.shape == "timed" and self.log.level == "unknown") or line.startswith(_TRACEBACK)
        if self.shape == "bare":
            return serious and not self.more and line.startswith(_TRACEBACK)
        after_frames = bool(self.more) and self.more[-1][:1].isspace()
        mixed = self.among_bare_lines and (after_frames or not serious)
        return self.shape == "timed" and not mixed and not _REQUEST_FIRST.match(line)


@dataclass(slots=True)
class _Stream:
    """The lines of one service. Compose and journalctl interleave several in a file."""

    open: _OpenEntry | None = None
    plain: LogEntry | None = None
    """In place of `open`: an entry with a known header, which needs no more work unless a line is added to it."""
    last_timed: LogEntry | None = None
    untimed: list[LogEntry] = field(default_factory=list)
    """Entries that wait for a neighbour's time."""
    printed_ns: int | None = None


def read_log(reading: Reading, read_embedded: Callable[[Json], bool]) -> None:
    """`read_embedded` may claim a JSON line, such as printed telemetry."""
    reading.report.format = "text-log"
    reader = _LogReader(reading, read_embedded)
    for number, block in reading.blocks():
        if "\xa0" in block and block.count("\xa0") > block.count(" "):  # It was copied from a web page.
            block = block.replace("\xa0", " ")
        reader.read_block(without_colours(block.replace("\ufeff", "")), number)
    reader.finish()
    commonest = next((shape for shape, _ in reader.shapes.most_common(1)), "bare")
    reading.report.format = _FORMAT_NAMES.get(commonest, "text-log")


class _LogReader:
    def __init__(self, reading: Reading, read_embedded: Callable[[Json], bool]) -> None:
        self.shapes: Counter[Shape] = Counter()
        self._reading, self._read_embedded = reading, read_embedded
        self._file_name = reading.source.file_name
        self._streams: defaultdict[str | None, _Stream] = defaultdict(_Stream)
        self._unwrapper = Unwrapper(reading)
        self._headers = KnownHeaders(reading.times, self._file_name, lambda: reading.name_from_file)
        self._has_dates_within = has_dates_within(reading.source.text_head)
        self._rails = RailsRequests()
        self._done: list[LogEntry] = []

    def read_block(self, block: str, first_number: int) -> None:
        streams, done, idle, known = self._streams, self._done, self._unwrapper.is_idle, 0
        for number, line, service, log in self._headers.read(block, first_number):
            if log and idle:
                stream = streams[service]
                if stream.plain:
                    done.append(stream.plain)
                else:
                    self._close(stream)
                if not stream.untimed:
                    stream.plain = log
                    known += 1
                    continue
            self._reading.line = number
            self.shapes["timed"], known = self.shapes["timed"] + known, 0
            for own in self._unwrapper.read(line, number):
                self._read(own, line if idle and not log else None)
            idle = self._unwrapper.is_idle
        self.shapes["timed"] += known
        if len(done) >= _BATCH:
            self._reading.add("logs", done)
            done.clear()

    def _read(self, own: Line, unknown_line: str | None = None) -> None:
        """`unknown_line` is the whole line, if its header is worth remembering."""
        stream = self._streams[own.service]
        if plain := stream.plain:
            stream.plain, stream.open = None, self._entry(plain, "timed")
        request_id, line = without_request_tag(own.content.rstrip())
        entry = stream.open
        if entry and (own.begins_entry or (request_id and request_id != entry.log.request_id)):
            entry = None
        if not line or line.startswith("```"):
            if entry and (entry.more or entry.log.level == "fatal") and entry.more[-1:] != [""]:
                entry.add("")
            return
        fields = json_object(line.lstrip() if entry is None or entry.shape == "json" else line)
        if fields is None and entry and _CONTINUES.match(line):
            entry.add(line)
            return
        if fields is not None and self._read_embedded(fields):
            return
        shape, log = parse_line(line.strip(), self._reading, fields, own.time_ns)
        if entry and shape == "timed" and (part := _LATER_PART.match(line, 0, 200)):
            entry.add(line[part.start(1) :])
            return
        if entry and entry.log.level == log.level == "fatal" and entry.is_continued_by(log):
            entry.add(log.message)
            return
        if entry and entry.takes(line, shape, log):
            entry.add(line)
            return
        if fields is None and line.startswith('{"'):
            self._reading.report.warn("Some lines begin as JSON but are not valid. They were kept as plain text.")
        log.request_id = log.request_id or request_id
        if unknown_line and shape == "timed" and log.time_ns and not (own.time_ns or log.request_id):
            self._headers.learn(unknown_line, own.content, own.service, log)
        self._begin(stream, shape, log, own)

    def finish(self) -> None:
        for own in self._unwrapper.rest():
            self._read(own)
        for stream in self._streams.values():
            self._done += filter(None, [stream.plain])
            self._close(stream)
            self._release(stream, None)
        self._reading.add("logs", self._done)
        any_time = any(stream.last_timed or stream.printed_ns for stream in self._streams.values())
        if self.shapes.total() and not any_time and not self._reading.times.complained:
            self._reading.report.warn(
                "No entry has a time. Add --timestamps to `docker logs` or `kubectl logs`, or give --field time=KEY."
            )

    def _begin(self, stream: _Stream, shape: Shape, log: LogEntry, own: Line) -> None:
        self._close(stream)
        if log.service == UNKNOWN_SERVICE:
            log.service = own.service or self._reading.name_from_file
        if log.level == "unknown" or own.begins_entry:
            log.level = own.level
        if own.time_ns:
            log.zone_unknown = own.zone_unknown
        elif not log.time_ns and self._has_dates_within and shape in ("bare", "levelled"):
            read_time_within(log, self._reading)
        if own.live and (not log.time_ns or (log.zone_unknown and _same_second(log.time_ns, own.printed_ns))):
            log.time_ns, log.zone_unknown = own.printed_ns, False
        log.origin = f"{self._file_name}:{own.number}"
        self._rails.note(log)
        self.shapes[shape] += 1
        stream.open, stream.printed_ns = self._entry(log, shape), own.printed_ns

    def _entry(self, log: LogEntry, shape: Shape) -> _OpenEntry:
        among_bare_lines = self.shapes["bare"] > self.shapes["timed"] // 2
        return _OpenEntry(log, shape, among_bare_lines, log.message.rstrip(": ").endswith(_TRACEBACK))

    def _close(self, stream: _Stream) -> None:
        if not (entry := stream.open):
            return
        log, stream.open = entry.log, None
        if entry.more:
            log.message = "\n".join([log.message, *entry.more]).lstrip()
            if log.level == "unknown":
                log.level = "error" if _FRAME.search(log.message) else level_of_failure(log.message)
        if entry.more or entry.shape not in ("json", "logfmt"):
            finished(log, self._reading)
        if log.time_ns:
            if stream.untimed:
                self._release(stream, log)
            stream.last_timed = log
            self._done.append(log)
        else:
            stream.untimed.append(log)
            if len(stream.untimed) >= _BATCH:
                self._release(stream, None)

    def _release(self, stream: _Stream, after: LogEntry | None) -> None:
        """Give the waiting entries a neighbour's time, or else the time at which a CI job printed them."""
        neighbour = _neighbour(stream.last_timed, after, self._reading.times.near_ns)
        time_ns, zone_unknown = (neighbour.time_ns, neighbour.zone_unknown) if neighbour else (stream.printed_ns, False)
        for log in stream.untimed if time_ns else ():
            log.time_ns, log.zone_unknown, log.time_borrowed = time_ns, zone_unknown, True
        self._done += stream.untimed
        stream.untimed = []


def _neighbour(before: LogEntry | None, after: LogEntry | None, run_ns: int | None) -> LogEntry | None:
    """Whose time fits the entries between these two. None if that time might wrongly put them outside the run."""
    # A server prints what went wrong with a request just before the request's own line, or just after.
    if after and _status(after) >= 400:
        return after
    if before and METHOD in before.attributes and not 0 < _status(before) < 500:
        return before
    if run_ns is None:
        return before or after
    first, last = (before and before.time_ns) or -inf, (after and after.time_ns) or inf
    if any(log and log.zone_unknown for log in (before, after)):
        return (before if last - first <= _SHORT_GAP_NS else None) if before else after
    return None if first + _SHORT_GAP_NS < run_ns < last - _SHORT_GAP_NS else before or after


def _status(log: LogEntry) -> int:
    return integer(log.attributes.get(STATUS)) or 0


def _same_second(local_ns: int, printed_ns: int | None) -> bool:
    """Whether two times differ only by a zone's offset, which is a multiple of 15 minutes."""
    return printed_ns is not None and (printed_ns - local_ns) // 10**9 % 900 < 2
