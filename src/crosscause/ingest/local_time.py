"""Works out the UTC offset of logs whose times name no zone, from the browser's requests and the other files."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from crosscause.cases.recording import Recording
from crosscause.cases.records import LogEntry, Request, Step, period_of
from crosscause.cases.tables import Spool
from crosscause.cases.trace_context import request_id, trace_id_of
from crosscause.ingest.report import FileReport
from crosscause.ingest.times import SECOND
from crosscause.ingest.values import path_of

# All times here are whole seconds.
_HOUR = 3_600
_PART_HOURS = (-9.5, -3.5, -2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 8.75, 9.5, 10.5, 12.75, 13.75)
_OFFSETS = frozenset(round(hours * _HOUR) for hours in (*range(-12, 15), *_PART_HOURS))
_SKEW = 2
"""How far apart two clocks may put one event."""
_NEAR = 600
"""How long before a run its servers start, and how long after it their logs are saved."""

Period = tuple[int, int]


@dataclass
class _LocalLog:
    """The entries without a zone that one service wrote to one file."""

    report: FileReport
    held: Spool[LogEntry]
    seconds: set[int] = field(default_factory=set)
    mentions: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    """When it logged a path or an id of one of the browser's requests."""
    votes: Counter[int] = field(default_factory=Counter)
    """Offsets at which an entry coincides with a line just before it that names its zone."""

    @cached_property
    def times(self) -> list[int]:
        return sorted(self.seconds)

    def offsets_with_entries(self, periods: Sequence[Period], margin: int) -> set[int]:
        return {offset for offset in _OFFSETS if any(_any_in(self.times, p, offset, margin) for p in periods)}


class LocalTimes:
    """Holds back entries in local time. `settle` shifts them to UTC and adds them to `recording`.

    `runs` hold the browser's side. They must be read before the logs.
    """

    def __init__(self, recording: Recording, runs: Sequence[Recording]) -> None:
        self._recording, self._runs = recording, runs
        self._clocks: dict[tuple[str, str], _LocalLog] = {}
        self._zoned: Period | None = None

    @property
    def near_ns(self) -> int | None:
        return next((record.time_ns for run in self._runs for record in _timed(run)), None)

    def saw(self, time_ns: int | None) -> None:
        """Note the time of a record that names its zone."""
        if time_ns:
            second = time_ns // SECOND
            first, last = self._zoned or (second, second)
            self._zoned = min(first, second), max(last, second)

    def hold(self, logs: Sequence[LogEntry], report: FileReport) -> Sequence[LogEntry]:
        """Keep the entries that have no zone, and return the others."""
        others = [log for log in logs if not log.zone_unknown]
        for log in others[:1] + others[-1:]:
            self.saw(log.time_ns)
        if len(others) == len(logs):
            return logs
        batches: defaultdict[str, list[LogEntry]] = defaultdict(list)
        before = None
        for log in logs:
            if log.zone_unknown:
                batches[log.service].append(log)
                if before and log.time_ns and not log.time_borrowed:
                    apart = (log.time_ns - before) / SECOND
                    if abs(apart - (offset := round(apart / 900) * 900)) <= _SKEW and offset in _OFFSETS:
                        self._clock(report, log.service).votes[offset] += 1
            before = None if log.zone_unknown or log.time_borrowed else log.time_ns
        for service, batch in batches.items():
            self._keep(batch, self._clock(report, service))
        return others

    def settle(self) -> None:
        clocks = list(self._clocks.values())
        periods = [period for run in self._runs if (period := _period(_timed(run)))] or [*filter(None, [self._zoned])]
        proven = [self._proven_offset(clock, periods) for clock in clocks]
        peers = {offset for offset in proven if offset is not None}
        for clock, offset in zip(clocks, proven, strict=True):
            if offset is None:
                self._release(clock, *self._likeliest_offset(clock, periods, peers))
            else:
                self._release(clock, offset, settled=True)

    @cached_property
    def _requests(self) -> list[tuple[Period, set[str]]]:
        """When each request ran, and the texts by which a log may name it."""
        return [
            (period, {*filter(None, [path_of(request.url), request_id(request), trace_id_of(request)])})
            for run in self._runs
            for request in run.requests
            if (period := _period([request]))
        ]

    @cached_property
    def _names(self) -> set[str]:
        return {name for _, names in self._requests for name in names}

    def _clock(self, report: FileReport, service: str) -> _LocalLog:
        if (report.path, service) not in self._clocks:
            folder = self._recording.logs.folder.with_name(f"local-{len(self._clocks)}")
            self._clocks[report.path, service] = _LocalLog(report, Spool(LogEntry, folder))
        return self._clocks[report.path, service]

    def _keep(self, logs: list[LogEntry], clock: _LocalLog) -> None:
        for log in logs:
            second = (log.time_ns or 0) // SECOND
            clock.seconds.add(second)
            if log.attributes or log.request_id or log.trace_id:
                path = log.attributes.get("url.path") or log.attributes.get("path")
                for name in (path, log.request_id, log.trace_id):
                    if isinstance(name, str) and name in self._names:
                        clock.mentions[name].add(second)
        clock.held.extend(replace(log, zone_unknown=False) for log in logs)

    def _proven_offset(self, clock: _LocalLog, periods: Sequence[Period]) -> int | None:
        """The one offset that this log's own entries leave possible."""
        votes, mentions = Counter(clock.votes), {name: sorted(times) for name, times in clock.mentions.items()}
        for period, names in self._requests if mentions else ():
            for times in (mentions[name] for name in names if name in mentions):
                votes.update(offset for offset in _OFFSETS if _any_in(times, period, offset, _SKEW))
        leaders = [offset for offset, count in votes.items() if count == max(votes.values())]
        if len(leaders) == 1:
            return leaders[0]
        during, near = clock.offsets_with_entries(periods, _SKEW), clock.offsets_with_entries(periods, _NEAR)
        if near == {0}:
            return 0
        # An old entry may lie a whole number of hours before the run by chance, but then the log goes on after it.
        if len(during) == 1 and 0 not in near and self._ends_with_run(clock, min(during), periods):
            return min(during)
        return None

    def _likeliest_offset(self, clock: _LocalLog, periods: Sequence[Period], peers: set[int]) -> tuple[int, bool]:
        """The best of several offsets, and whether the other logs or the log's end leave no doubt of it."""
        during, near = clock.offsets_with_entries(periods, _SKEW), clock.offsets_with_entries(periods, _NEAR)
        ending = {offset for offset in near if self._ends_with_run(clock, offset, periods)}
        if len(shared := peers & near if during else peers) == 1:
            offset = min(shared)
            return offset, offset == 0 or offset in ending or 0 not in near
        if 0 in near or not during:
            return 0, 0 in ending
        return max(during), False

    def _ends_with_run(self, clock: _LocalLog, offset: int, periods: Sequence[Period]) -> bool:
        last_known = max(end for _, end in [*periods, *filter(None, [self._zoned])])
        return clock.times[-1] - offset <= last_known + _NEAR

    def _release(self, clock: _LocalLog, offset: int, settled: bool) -> None:
        if not settled:
            zone = f"UTC{'+' if offset > 0 else '-'}{abs(offset) // _HOUR:02}:{abs(offset) % _HOUR // 60:02}"
            clock.report.warn(
                f"Times without a zone were read as {zone if offset else 'UTC'}. If that is wrong, give --zone."
            )
        if settled and not offset:
            self._recording.logs.absorb(clock.held)
        else:
            self._recording.logs.extend(
                replace(log, time_ns=(log.time_ns or 0) - offset * SECOND, zone_unknown=not settled)
                for log in clock.held
            )


def _timed(run: Recording) -> list[Request | Step]:
    records: list[Request | Step] = [*run.requests, *(run.journey.steps if run.journey else ())]
    return [record for record in records if record.time_ns]


def _period(records: Iterable[Request | Step]) -> Period | None:
    period_ns = period_of(records)
    return period_ns and (period_ns[0] // SECOND, period_ns[1] // SECOND)


def _any_in(times: Sequence[int], period: Period, offset: int, margin: int) -> bool:
    """Whether any of the sorted local `times` falls in the period, if their zone is `offset` ahead of UTC."""
    place = bisect_left(times, period[0] + offset - margin)
    return place < len(times) and times[place] <= period[1] + offset + margin
