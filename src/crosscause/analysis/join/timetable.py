"""Matching requests to backend records by method, path and time, when the two clocks disagree."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Generic, TypeVar

from crosscause.analysis.observed.exchange import MS, Exchange, template

RecordT = TypeVar("RecordT")

SLACK_NS = 30 * MS
_VOTERS = 60
_VOTES_EACH = 300
_LONGEST_WAIT_NS = 120_000 * MS
_SECOND = 1000 * MS


@dataclass(frozen=True, eq=False)
class Sighting(Generic[RecordT]):
    """A backend record of some request."""

    record: RecordT
    method: str
    path: str
    time_ns: int
    duration_ns: int = 0
    status: int | None = None

    @property
    def doubt_ns(self) -> int:
        """Many logs give whole seconds only."""
        return _SECOND if self.time_ns % _SECOND == 0 else 0


class Timetable(Generic[RecordT]):
    def __init__(self, sightings: Iterable[Sighting[RecordT]]) -> None:
        self._by_path: dict[tuple[str, str], list[Sighting[RecordT]]] = defaultdict(list)
        for sighting in sorted(sightings, key=lambda sighting: sighting.time_ns):
            self._by_path[sighting.method, sighting.path].append(sighting)

    def of(self, exchange: Exchange) -> list[Sighting[RecordT]]:
        method = exchange.request.method
        return self._by_path.get((method, exchange.path)) or self._by_path.get((method, template(exchange.path)), [])

    def estimate_skew(self, exchanges: Sequence[Exchange]) -> int | None:
        """The offset of the backend's clock that puts a record inside the most requests. A tie goes to the least."""
        # Of a very long recording only the end's records are loaded, so only the last requests can vote.
        # A file that is asked for again often comes from the browser's memory, and would fit the first one's record.
        firsts = {each.request.url if each.is_asset else each: each for each in reversed(exchanges)}
        latest = sorted(filter(self.of, firsts.values()), key=lambda exchange: exchange.start_ns)[-3 * _VOTERS :]
        voters = sorted(latest, key=lambda exchange: len(self.of(exchange)))[:_VOTERS]
        ends = sorted(end for number, voter in enumerate(voters) for end in self._offsets(voter, number))
        agreeing: Counter[int] = Counter()
        options = []
        for (offset, closes, voter), (following, _, _) in pairwise(ends):
            agreeing[voter] += -1 if closes else 1
            if not agreeing[voter]:
                del agreeing[voter]
            options.append((len(agreeing), 0 if offset <= 0 <= following else (offset + following) // 2))
        votes, skew = max(options, key=lambda option: (option[0], -abs(option[1])), default=(0, 0))
        is_too_fine = any(abs(skew) < self.of(voter)[0].doubt_ns for voter in voters)
        if is_too_fine or any(count > 0.8 * votes for count, offset in options if not offset):
            return 0  # Times in whole seconds let a few more records fit some other offset by chance.
        # A record at any distance fits one request, and a few fit a poll.
        return skew if votes >= max(2, len(voters) / 2) else None

    def _offsets(self, exchange: Exchange, voter: int) -> Iterator[tuple[int, bool, int]]:
        sightings = self.of(exchange)
        nearest = bisect_left(sightings, exchange.start_ns, key=lambda sighting: sighting.time_ns)
        for sighting in sightings[max(0, nearest - _VOTES_EACH // 2) : nearest + _VOTES_EACH // 2]:
            least = sighting.time_ns + sighting.duration_ns - exchange.end_ns - SLACK_NS
            most = sighting.time_ns + sighting.doubt_ns - exchange.start_ns + SLACK_NS
            if least <= most and sighting.status in (None, exchange.status):
                yield from ((least, False, voter), (most, True, voter))

    def match(self, exchanges: Sequence[Exchange], skew: int) -> Iterator[tuple[Exchange, RecordT, int]]:
        """Give each request the record that fits it best, and say how many fitted. No record is given twice."""
        taken: set[Sighting[RecordT] | Exchange] = set()
        # A busy browser's times are off by much more than an idle one's.
        for slack_ns, exchange in product((SLACK_NS, _SECOND // 2), exchanges):
            near = () if exchange in taken else self._during(exchange, skew, slack_ns)
            is_strict = slack_ns == SLACK_NS
            fitting = [s for s in near if s not in taken and (is_strict or s.status in (None, exchange.status))]
            if fitting:
                best = min(fitting, key=lambda sighting: _misfit(sighting, exchange, skew))
                taken |= {best, exchange}
                yield exchange, best.record, len(fitting)

    def _during(self, exchange: Exchange, skew: int, slack_ns: int) -> list[Sighting[RecordT]]:
        sightings = self.of(exchange)
        start = exchange.start_ns + skew - slack_ns
        end = exchange.end_ns + skew + (_LONGEST_WAIT_NS if exchange.request.state == "pending" else slack_ns)
        first = bisect_left(sightings, start - _SECOND, key=lambda sighting: sighting.time_ns)
        last = bisect_right(sightings, end, key=lambda sighting: sighting.time_ns)
        return [sighting for sighting in sightings[first:last] if sighting.time_ns + sighting.doubt_ns >= start]


def _misfit(sighting: Sighting[RecordT], exchange: Exchange, skew: int) -> tuple[bool, int]:
    gap = abs(sighting.time_ns - skew - exchange.start_ns)
    if exchange.status:
        gap += abs(sighting.time_ns + sighting.duration_ns - skew - exchange.end_ns)
    return bool(exchange.status) and sighting.status not in (None, exchange.status), gap
