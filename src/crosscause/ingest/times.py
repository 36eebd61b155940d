"""Times, however they are spelled, as integer UTC nanoseconds. The importing machine's zone is never used."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

from crosscause.cases.records import LogEntry
from crosscause.errors import InputError
from crosscause.ingest.options import DEFAULT_OPTIONS, DateOrder, ImportOptions
from crosscause.ingest.values import LARGEST_INTEGER

SECOND, MILLISECOND, MICROSECOND = 10**9, 10**6, 10**3

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Only abbreviations with one meaning: CST, IST and BST have several.
_ZONE_HOURS = {
    "Z": 0,
    "UT": 0,
    "UTC": 0,
    "GMT": 0,
    "WET": 0,
    "WEST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "MSK": 3,
    "SGT": 8,
    "HKT": 8,
    "JST": 9,
    "KST": 9,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
}

_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
_MONTH = rf"(?P<month>(?i:{'|'.join(_MONTHS)})[a-z]{{0,6}})\.?"
_OFFSET = r"(?P<sign>[+\u2212-])(?P<hours>[01]\d|\d(?!\d))(?::?(?P<minutes>[0-5]\d))?(?!\d)"
_FRACTION = r"(?:[.,](?P<fraction>\d{1,12})|:(?P<milliseconds>\d{3})(?!\d))?"
_REGION = r"(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US)(?:/[A-Z][\w+-]+){1,2}"
_ZONE = rf"(?: ?(?P<zone>{_REGION}|{'|'.join(_ZONE_HOURS)}|z)(?![A-Za-z]))?(?: ?(?!\s-\d(?!\d)){_OFFSET})?"
_CLOCK = (
    rf"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d){_FRACTION})?"
    rf"(?:[ \u202f\xa0]?(?P<half>[AaPp])\.?[Mm]\b\.?)?{_ZONE}"
)
_THEN_CLOCK = rf"(?:(?:[Tt:_]|,? {{1,2}}| - | at | @ ){_CLOCK})?"
_SPELLINGS = (
    rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_THEN_CLOCK}",
    rf"{_WEEKDAY}(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[ /-]{_MONTH},?[ /-](?P<year>\d{{4}}|\d\d(?!:)){_THEN_CLOCK}",
    rf"{_WEEKDAY}{_MONTH} {{1,2}}(?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}}){_THEN_CLOCK}",
    rf"{_WEEKDAY}{_MONTH} {{1,2}}(?P<day>\d\d?) {_CLOCK}(?: (?P<year>(?:19|20)\d\d)\b)?",
    rf"{_WEEKDAY}(?P<day>\d\d?)[ /-]{_MONTH}[ :]{_CLOCK}",
    rf"(?P<first>\d\d?)(?P<mark>[-/.])(?P<other>\d\d?)(?P=mark)(?P<year>\d{{4}}|\d\d){_THEN_CLOCK}",
    rf"(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)"
    rf"(?:[T :-]?(?P<hour>\d\d):?(?P<minute>\d\d):?(?P<second>\d\d){_FRACTION}{_ZONE})?",
    rf"^[IWEF](?P<month>[01]\d)(?P<day>[0-3]\d) {_CLOCK}",
    _CLOCK,
)
_TIME_OF_DAY = re.compile(r"\d:\d\d")
_NUMBER = re.compile(r"\d{1,20}(?:\.\d{1,20})?(?:[eE]\+?\d\d?)?", re.ASCII)
_DATE_AND_TIME = re.compile(r"20\d\d(?:[-/.]\d\d[-/.]\d\d[T _]\d\d:\d\d:|[01]\d[0-3]\d[T :-]?[0-2]\d[0-5]\d[0-5])\d")
_HEADER_WIDTH = 120
_MOST_DAYS_BEFORE_RUN = 20


@cache
def _pattern(spelling: str) -> re.Pattern[str]:
    """Each is compiled when it is first needed, since most imports need only the first."""
    return re.compile(rf"(?<![0-9A-Za-z]){spelling}(?!\d)", re.ASCII)


def in_range(time_ns: int | None) -> int | None:
    """The time if it fits in 64 bits. None for zero, which stands for "not set" in every format."""
    return time_ns if time_ns is not None and 0 < time_ns <= LARGEST_INTEGER else None


def scaled(value: Any, unit: int) -> int | None:
    """A count of `unit`s, which may be fractional or a string, in nanoseconds."""
    if type(value) is int:
        nanoseconds = value * unit
    elif isinstance(value, str | float) and _NUMBER.fullmatch(str(value)):
        nanoseconds = int(Decimal(str(value)) * unit)
    else:
        return None
    return nanoseconds if 0 <= nanoseconds <= LARGEST_INTEGER else None


def from_epoch(value: Any) -> int | None:
    """An epoch number in whichever unit puts it between 1990 and 2200."""
    times = (scaled(value, unit) for unit in (SECOND, MILLISECOND, MICROSECOND, 1))
    return next((time_ns for time_ns in times if time_ns and 6.3e17 < time_ns < 7.3e18), None)


def find_time(line: str) -> re.Match[str] | None:
    """The date and time, or the time of day with its seconds, near the start of a line."""
    if not (clock := _TIME_OF_DAY.search(line, 0, _HEADER_WIDTH)):
        return None
    line = line[: 2 * _HEADER_WIDTH].replace("\xa0", " ")
    for spelling in map(_pattern, _SPELLINGS):
        found = spelling.search(line, max(0, clock.start() - 40), clock.end() + 40)
        if found and found.start() <= clock.start() < found.end() and (found["second"] or "year" in found.groupdict()):
            return found
    return None


def find_date(line: str) -> re.Match[str] | None:
    """A date with its time, year first, anywhere in a line."""
    place = _DATE_AND_TIME.search(line, 0, 2_000)
    return place and next(
        filter(None, (spelling.match(line, place.start()) for spelling in map(_pattern, _SPELLINGS))), None
    )


def parse_zone(name: str) -> tzinfo:
    if offset := re.fullmatch(rf"(?i:UTC|GMT)?{_OFFSET}", name):
        return _stated_zone(offset.groupdict()) or UTC
    try:
        return UTC if name.upper() in ("UTC", "Z", "GMT") else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(f"Unknown time zone {name!r}. Give a name such as Europe/Berlin, or +02:00.") from None


def _stated_zone(parts: dict[str, Any]) -> tzinfo | None:
    if parts["sign"]:
        offset = timedelta(hours=int(parts["hours"]), minutes=int(parts["minutes"] or 0))
        return timezone(offset if parts["sign"] == "+" else -offset)
    if "/" in (parts["zone"] or ""):
        return ZoneInfo(parts["zone"])
    return timezone(timedelta(hours=_ZONE_HOURS[parts["zone"].upper()])) if parts["zone"] else None


class TimeReader:
    """Reads the times of one file, and says what it had to assume or could not know.

    `near_ns` is a time of the run. It supplies a missing year or date, and the order of a date's numbers.
    """

    def __init__(
        self,
        options: ImportOptions = DEFAULT_OPTIONS,
        warn: Callable[[str], None] = lambda _: None,
        near_ns: int | None = None,
    ) -> None:
        self._options, self._warn = options, warn
        self._order = options.date_order
        self.near_ns = near_ns
        known_ns = options.captured_at_ns or near_ns
        self._near = datetime.fromtimestamp(known_ns // SECOND, options.zone or UTC) if known_ns else None
        self.complained: set[str] = set()
        self.zoneless = False
        """Whether the last time named no zone, and was read as UTC for want of one."""
        self._last: tuple[tuple[str, str], int | None, bool] = ("", ""), None, False

    def read(self, value: Any) -> int | None:
        time_ns = self.read_local(value)
        if self.zoneless:
            self._complain("zone", "Times without a zone were read as UTC. If that is wrong, give --zone.")
        return time_ns

    def set_time(self, log: LogEntry, value: Any) -> int | None:
        log.time_ns, log.zone_unknown = self.read_local(value), self.zoneless
        return log.time_ns

    def read_local(self, value: Any) -> int | None:
        """Like `read`, for a caller that deals with `zoneless` itself."""
        self.zoneless = False
        if value in (None, "", 0, {}):
            return None
        if isinstance(value, str):
            value = " ".join(value.split())
            for spelling in map(_pattern, _SPELLINGS):
                if found := spelling.match(value):
                    rest = value[found.end() :]
                    if not rest or (found["sign"] and not rest[0].isalnum()):
                        return self.of_match(found)
        return from_epoch(value) or self._unreadable(value)

    def of_match(self, found: re.Match[str]) -> int | None:
        """The time that `find_time` matched. The last whole second is remembered, since most lines share it."""
        group = "milliseconds" if found["milliseconds"] else "fraction"
        start, end = found.span(group) if found[group] else (found.end(), found.end())
        second = found.string[found.start() : start], found.string[end : found.end()]
        if second != self._last[0] or not self._last[1]:
            self._last = second, *self._whole_second(found)
        _, second_ns, self.zoneless = self._last
        return second_ns and in_range(second_ns + int((found[group] or "")[:9].ljust(9, "0")))

    def is_plausible(self, time_ns: int) -> bool:
        """Whether a time lies within a day of the run, if the run's time is known."""
        return not self._near or abs(time_ns / SECOND - self._near.timestamp()) < 86_400

    def learn_order(self, first: int, other: int) -> None:
        """Settle the order of day and month for the rest of the file, if this date can be read only one way."""
        if not self._order and min(first, other) <= 12 < max(first, other) <= 31:
            self._order = "dmy" if first > 12 else "mdy"

    def _whole_second(self, found: re.Match[str]) -> tuple[int | None, bool]:
        parts = found.groupdict()
        hour = int(parts["hour"] or 0)
        if half := parts.get("half"):
            hour = hour % 12 + (12 if half in "Pp" else 0)
        try:
            zone = _stated_zone(parts) or self._options.zone
            clock = time(hour, int(parts["minute"] or 0), min(int(parts["second"] or 0), 59), tzinfo=zone or UTC)
            day = self._day(parts, clock, found[0])
        except (ValueError, KeyError, OSError):  # The last two are for the name of no zone.
            return self._unreadable(found[0]), False
        second_ns = in_range((datetime.combine(day, clock) - _EPOCH) // timedelta(seconds=1) * SECOND) if day else None
        return second_ns, bool(second_ns) and zone is None

    def _day(self, parts: dict[str, Any], clock: time, spelled: str) -> date | None:
        near = self._near
        if "first" in parts:
            return self._day_of_numbers(parts, spelled)
        if "day" in parts:
            month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.index(parts["month"][:3].lower()) + 1
            if year := int(parts.get("year") or self._options.year or 0):
                return _date(year, month, int(parts["day"]))
            if near:
                return _date(near.year + round((near.month - month) / 12), month, int(parts["day"]))
            self._complain("year", f"Times such as {spelled!r} have no year and were left out. Give --year.")
        elif near and self._options.captured_at_ns:
            return near.date()
        elif near:
            return near.date() + timedelta(round((near - datetime.combine(near, clock)) / timedelta(days=1)))
        else:
            self._complain("day", f"Times such as {spelled!r} have no date and were left out. Give --captured-at.")
        return None

    def _day_of_numbers(self, parts: dict[str, Any], spelled: str) -> date | None:
        """A date such as 04/03/2026 or 26/03/24, which can often be read in several ways."""
        first, other, last = int(parts["first"]), int(parts["other"]), int(parts["year"])
        orders: dict[DateOrder, tuple[int, int, int]] = {"dmy": (last, other, first), "mdy": (last, first, other)}
        if len(parts["year"]) == len(parts["first"]) == 2:
            orders["ymd"] = first, other, last
        if self._order in orders:
            return _date(*orders[self._order])
        if parts["mark"] == "." and other <= 12:
            del orders["mdy"]
            orders.pop("ymd", None)
        days: dict[DateOrder, date] = {}
        for order, numbers in orders.items():
            with suppress(ValueError):
                days[order] = _date(*numbers)
        if not days:
            raise ValueError(spelled)
        fitting = {order: day for order, day in days.items() if self._fits(day)} or days
        if len(fitting) == 1:
            self._order = next(iter(fitting))
        if len(set(fitting.values())) == 1:
            return next(iter(fitting.values()))
        self._complain(
            "order",
            f"Dates such as {spelled!r} can be read in several orders and were left out. "
            f"Give --date-order {' or '.join(fitting)}.",
        )
        return None

    def _fits(self, day: date) -> bool:
        if self._near:
            return -1 <= (self._near.date() - day).days <= _MOST_DAYS_BEFORE_RUN
        return day.year == self._options.year

    def _unreadable(self, value: Any) -> int | None:
        shown = repr(value)[:50] if isinstance(value, str | int | float) else "an object"
        self._complain("spelling", f"Times such as {shown} were not understood and were left out. Use ISO 8601.")
        return None

    def _complain(self, about: str, remark: str) -> None:
        if about not in self.complained:
            self.complained.add(about)
            self._warn(remark)


def _date(year: int, month: int, day: int) -> date:
    return date(year + 2000 if year < 100 else year, month, day)
