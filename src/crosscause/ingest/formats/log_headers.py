"""Reads a line quickly when an earlier line had the same header, apart from its digits.

Most lines of a large log are of this kind. What this cannot read is left to `parse_line`, and the two must agree.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

from crosscause.cases.records import Level, LogEntry
from crosscause.ingest.formats.log_fields import add_ids, may_hold_ids
from crosscause.ingest.formats.log_levels import end_of_level
from crosscause.ingest.formats.log_requests import request_fields
from crosscause.ingest.limits import MAX_LOG_ENTRY_CHARACTERS
from crosscause.ingest.times import SECOND, TimeReader, find_time

_WITHOUT_DIGITS = bytes.maketrans(b"123456789", b"0" * 9)
_SECONDS = {f"{second:02}": second * SECOND for second in range(60)}
_REST_OF_WORD = re.compile(r"\S* ")
_FIRST_WORD = re.compile(r"[\]\s|:-]*\S+ ")
_MOST_ATTEMPTS = 5_000
_MOST_WIDTHS = 30


@dataclass(slots=True)
class _HeaderLayout:
    """Where the parts of a header are in its line."""

    prefix: slice
    """What names the service, as in Compose's output."""
    time: slice
    minute: slice
    """The time up to its seconds."""
    second: slice
    fraction: slice
    fraction_ns: int
    zone: slice
    message: slice
    level: Level


class KnownHeaders:
    def __init__(self, times: TimeReader, file_name: str, default_service: Callable[[], str]) -> None:
        self._times, self._file_name, self._default_service = times, file_name, default_service
        self._headers: dict[bytes, _HeaderLayout] = {}
        self._attempts = 0
        self._minutes: dict[str, tuple[int, bool]] = {}
        self._widths: list[int] = []
        self._services: dict[str, tuple[str | None, str]] = {}

    def learn(self, line: str, content: str, service: str | None, log: LogEntry) -> None:
        """`log` is what `parse_line` made of `content`, which is `line` without the prefix that names `service`."""
        self._attempts += 1
        if self._attempts > _MOST_ATTEMPTS:
            return
        start = len(line) - len(content)
        found = find_time(content) if line.endswith(content) and "PHP " not in line and content[:1].strip() else None
        if not found or not found["second"]:
            return
        level_end = end_of_level(content[: found.start()], content[found.end() :])
        message_start = len(content.rstrip()) - len(log.message)
        word = _FIRST_WORD.match(content, found.end())
        header = (
            word
            and level_end is not None
            and _REST_OF_WORD.match(content, max(word.end() - 1, found.end() + level_end))
        )
        if not word or not header or message_start >= word.end() or not line[: start + header.end()].isascii():
            return
        width = start + header.end()
        if width not in self._widths:
            if len(self._widths) >= _MOST_WIDTHS:
                return
            self._widths.append(width)

        def part(first: int, last: int | None) -> slice:
            return slice(start + first, None if last is None else start + last)

        group = "milliseconds" if found["milliseconds"] else "fraction"
        first, last = found.span(group) if found[group] else (found.end("second"),) * 2
        digits = min(last - first, 9)
        self._services[line[:start]] = service, service or self._default_service()
        self._headers[line[:width].encode().translate(_WITHOUT_DIGITS)] = _HeaderLayout(
            prefix=slice(start),
            time=part(*found.span()),
            minute=part(found.start(), found.start("second")),
            second=part(*found.span("second")),
            fraction=part(first, first + digits),
            fraction_ns=10 ** (9 - digits) if digits else 0,
            zone=part(last, found.end()),
            message=part(message_start, None),
            level=log.level,
        )

    def read(self, block: str, first_number: int) -> Iterator[tuple[int, str, str | None, LogEntry | None]]:
        """For each line: its number, its text and, if its header is known, its prefix's service and its entry."""
        data = block.encode()
        headers, widths, origin = self._headers, self._widths, f"{self._file_name}:"
        # PHP's own level may follow another program's header.
        with_odd_lines, with_ids = "PHP " in block or len(block) > MAX_LOG_ENTRY_CHARACTERS, may_hold_ids(data)
        self._minutes.clear()
        last_header, last_start, last_zone, known = None, "", "", None
        shapes = data.translate(_WITHOUT_DIGITS).split(b"\n")
        for number, line, shape in zip(count(first_number), block.split("\n"), shapes):
            header = None
            for width in widths:
                if header := headers.get(shape[:width]):
                    break
            if not header or (with_odd_lines and ("PHP " in line or len(line) > MAX_LOG_ENTRY_CHARACTERS)):
                yield number, line, None, None
                continue
            if header is not last_header or not line.startswith(last_start) or line[header.zone] != last_zone:
                last_header, last_start, last_zone = header, line[: header.second.stop], line[header.zone]
                known = self._second_and_service(line, header)
            if not known:
                yield number, line, None, None
                continue
            time_ns, zoneless, prefixed, service = known
            if header.fraction_ns:
                time_ns += header.fraction_ns * int(line[header.fraction])
            message = line[header.message].rstrip()
            log = LogEntry(
                time_ns=time_ns, service=service, level=header.level, message=message, origin=f"{origin}{number}"
            )
            if zoneless:
                log.zone_unknown = True
            if "/" in message:
                log.attributes = request_fields(message)
            if with_ids:
                add_ids(log, message)
            yield number, line, prefixed, log

    def _second_and_service(self, line: str, header: _HeaderLayout) -> tuple[int, bool, str | None, str] | None:
        second_ns, services = _SECONDS.get(line[header.second]), self._services.get(line[header.prefix])
        if second_ns is None or services is None:
            return None
        key = line[header.minute] + line[header.zone]
        if not (minute := self._minutes.get(key)):
            if not (time_ns := self._times.read_local(line[header.time])):
                return None
            minute = self._minutes[key] = time_ns // SECOND * SECOND - second_ns, self._times.zoneless
        return minute[0] + second_ns, minute[1], *services
