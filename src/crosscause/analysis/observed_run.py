"""One recorded run of a journey: its requests, joined to the backend and placed among the user's moves."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from functools import cached_property

from crosscause.analysis.join.backend_only import requests_seen_by_backend
from crosscause.analysis.join.joiner import join
from crosscause.analysis.observed.exchange import MS, Exchange
from crosscause.analysis.observed.log_entry import log_key
from crosscause.analysis.step.failed_step import FailedStep, failed_steps
from crosscause.analysis.step.script import Script
from crosscause.cases import records
from crosscause.cases.evidence import Evidence
from crosscause.cases.records import LogEntry, Step

MAX_EXAMINED = 2000
_BY_ID = ("response_trace_id", "request_trace_id", "request_id")
_MOST_ALIKE = 20
_PROMPT_NS = 1500 * MS
_SIGN_OUT = re.compile(r"(?i)(log|sign)[-_ ]?(out|off)")
_SAME_MOVE_NS = 150 * MS


class ObservedRun:
    def __init__(self, evidence: Evidence, healthy: "ObservedRun | None" = None) -> None:
        self.evidence, self.journey = evidence, evidence.journey
        self.steps: list[Step] = self.journey.steps if self.journey else []
        self.script = Script(self.steps)
        unrecorded = self.journey is not None and (self.journey.status == "unknown" or not self.journey.file)
        self._stopped_early = unrecorded and healthy is not None and _stops_short(self.steps, healthy.steps)
        self.has_browser = bool(evidence.requests or self.journey or evidence.console)
        self.has_backend = evidence.has("logs") or evidence.has("spans")
        self.skew_ns: int | None = None
        if self.has_browser:
            self.exchanges = [Exchange(request) for request in evidence.requests]
            self.skew_ns = join(self.exchanges, evidence)
        else:
            self.exchanges = requests_seen_by_backend(evidence)
        self.by_route: dict[str, list[Exchange]] = defaultdict(list)
        self.by_url: dict[str, list[Exchange]] = defaultdict(list)
        writes: Counter[str] = Counter()
        for exchange in self.exchanges:
            exchange.writes_before = writes[exchange.url.netloc]
            writes[exchange.url.netloc] += exchange.is_write
            self.by_route[exchange.route].append(exchange)
            self.by_url[exchange.request.url].append(exchange)
        self.calls = [exchange for exchange in self.exchanges if exchange.role in ("api", "document")]

    @property
    def passed(self) -> bool:
        return self.journey is not None and self.journey.status == "passed" and not self._stopped_early

    @property
    def is_traced(self) -> bool:
        """Whether more is known of the test than its error."""
        return bool(self.exchanges or self.steps[1:] or any(step.method for step in self.steps))

    @cached_property
    def failures(self) -> list[FailedStep]:
        return failed_steps(
            self.journey, "it stopped before the passing run's last steps" if self._stopped_early else None
        )

    @cached_property
    def examined(self) -> list[Exchange]:
        """The requests that are looked into. Of many that went alike, the first and the last few stand for all."""
        alike = defaultdict(list)
        for exchange in self.exchanges:
            slow = (exchange.request.duration_ms or 0) >= 1000
            alike[exchange.route, exchange.status, exchange.request.state, slow].append(exchange)
        kept = {exchange for same in alike.values() for exchange in (same[0], *same[-_MOST_ALIKE:])}
        return [exchange for exchange in self.exchanges if exchange in kept][-MAX_EXAMINED:]

    @cached_property
    def examined_calls(self) -> list[Exchange]:
        return [exchange for exchange in self.examined if exchange.role in ("api", "document")]

    @cached_property
    def joined_by_ids(self) -> tuple[bool, list[LogEntry]]:
        """Whether trace ids join its requests, and an entry of each service whose request ids do."""
        joined = [call.backend for call in self.examined_calls if call.backend.rule in _BY_ID]
        by_trace = any(each.trace or each.rule != "request_id" for each in joined)
        return by_trace, [*{log.service: log for each in joined for log in each.logs if log.request_id}.values()]

    @cached_property
    def request_lines(self) -> set[str]:
        """The ids of the log lines that record the browser's own requests."""
        return {access.log.id for exchange in self.exchanges for access in exchange.backend.accesses}

    @cached_property
    def log_keys(self) -> set[tuple[str, str]]:
        """Those of its last entries, at any level."""
        return set(map(log_key, self.evidence.logs.select(order="n DESC", limit=MAX_EXAMINED)))

    @property
    def lacks_bodies(self) -> bool:
        """Whether most API replies that should have a body were recorded without it."""
        replies = [call for call in self.calls if call.role == "api" and call.status == 200 and not call.is_stream]
        return 2 * sum(call.request.response_body is None for call in replies) > len(replies)

    @cached_property
    def documents(self) -> list[Exchange]:
        pages = (call for call in self.calls if call.role == "document" and call.request.sent_by == "page")
        return [page for page in pages if page.request.request_header("sec-fetch-dest") != "iframe"]

    @cached_property
    def start_ns(self) -> int:
        return min(filter(None, [*(s.time_ns for s in self.steps), *(e.start_ns for e in self.exchanges)]), default=0)

    @cached_property
    def moves(self) -> list[int]:
        """When the user did something. Without a test's report, requests stand in for that.

        Those are page loads, writes, and a new kind of request after a pause."""
        acted = [
            s.time_ns for s in self.steps if s.kind in ("navigate", "action") and s.status == "passed" and s.time_ns
        ]
        if acted or self.steps:
            return sorted(acted)
        moves: list[int] = []
        busy_until = 0
        for exchange in self.calls:
            is_new = self.by_route[exchange.route][0] is exchange and exchange.start_ns > busy_until + _SAME_MOVE_NS
            busy_until = max(busy_until, 0 if exchange.is_stream else exchange.end_ns)
            is_move = exchange.role == "document" or exchange.is_write or is_new
            if is_move and (not moves or exchange.start_ns - moves[-1] > _SAME_MOVE_NS):
                moves.append(exchange.start_ns)
        return moves

    @cached_property
    def end_ns(self) -> int:
        ends = [exchange.end_ns for exchange in self.exchanges]
        ends += map(records.end_ns, self.steps)
        return max([*ends, *(message.time_ns or 0 for message in self.evidence.console)], default=0)

    def is_users_write(self, exchange: Exchange) -> bool:
        """A POST that a page sends as it loads, or on a timer, is not something that the user did."""
        step = self._prompt_of(exchange)
        is_prompted = step is not None and step.kind == "action" and not self.is_routine(exchange)
        return exchange.is_write and (is_prompted or not self._doings)

    def is_routine(self, exchange: Exchange) -> bool:
        """Whether the page asks for this again and again, and also when the user has done nothing."""
        same = self.by_route[exchange.route][-50:] if self._doings and exchange.role == "api" else []
        unprompted, step = [each for each in same if not self._prompt_of(each)], self._prompt_of(exchange)
        if not (step and step.kind == "action"):
            return len(same) > 1 and bool(unprompted)
        # A move can make a page ask for something new at an address that it polls.
        alike = [each for each in (unprompted if exchange.is_write else same) if each.gist == exchange.gist]
        return bool(unprompted) and len(alike) > 1 and (exchange.is_write or alike[0] is not exchange)

    def _prompt_of(self, exchange: Exchange) -> Step | None:
        """The move that a request followed at once."""
        index = bisect_right(self._doings, exchange.start_ns + 5 * MS, key=lambda step: step.time_ns or 0)
        step = self._doings[index - 1] if index else None
        return step if step and exchange.start_ns - records.end_ns(step) < _PROMPT_NS else None

    @cached_property
    def _doings(self) -> list[Step]:
        return [step for step in self.steps if step.kind in ("navigate", "action") and step.time_ns]

    def moves_between(self, start_ns: int, end_ns: int) -> int:
        return max(0, bisect_right(self.moves, end_ns) - bisect_right(self.moves, start_ns + MS))

    def got_past(self, time_ns: int, until_ns: int) -> bool:
        """Whether the user moved on after a moment, and the app was then seen to work."""
        index = bisect_right(self.moves, time_ns + MS)
        if index == len(self.moves) or self.moves[index] > until_ns:
            return False
        moved = self.moves[index]
        if not self.steps and self.moves_between(time_ns, until_ns) < 2:
            return False  # Such moves are only guessed, and a page may make one by itself.
        # Without its scripts, a form only loads its own page again, or the raw reply.
        page, later = self.document_at(time_ns), self.calls_between(moved, until_ns)
        went_on = any(c.succeeded and not (c.is_raw_page or (page and c.route == page.route)) for c in later)
        return went_on or self.checked_between(moved, until_ns)

    def checked_between(self, start_ns: int, end_ns: int) -> bool:
        """Whether a check of the test passed in that time."""
        return any(
            start_ns < records.end_ns(s) <= end_ns for s in self.steps if (s.kind, s.status) == ("expect", "passed")
        )

    def gave_out(self, address: str, time_ns: int) -> bool:
        """Whether a reply or a link had held this address by then, so that the test need not have made it up."""
        in_reply = (call.delivered(address) for call in self.calls if call.end_ns < time_ns)
        in_link = (f'{address}"' in dom.content for dom in self.evidence.dom if (dom.time_ns or 0) < time_ns)
        return len(address) > 8 and (any(in_reply) or any(in_link))

    def sign_in_before(self, time_ns: int) -> Exchange | None:
        """The request by which the user was signed in at that time."""
        calls = [call for call in self.calls_between(0, time_ns) if call.end_ns <= time_ns]
        last = next((call for call in reversed(calls) if call.is_sign_in and call.succeeded), None)
        since = [call.place for call in calls if last and call.start_ns > last.start_ns]
        since += [step.title for step in self._doings if last and last.start_ns < (step.time_ns or 0) <= time_ns]
        # A form that comes back under a good status was refused.
        is_accepted = last and (last.role == "api" or last.redirect_path)
        return last if is_accepted and not any(map(_SIGN_OUT.search, since)) else None

    def time_of(self, log: LogEntry) -> int:
        """By the browser's clock. 0 if it has no time."""
        return log.time_ns - (self.skew_ns or 0) if log.time_ns else 0

    def document_at(self, time_ns: int) -> Exchange | None:
        index = bisect_right(self.documents, time_ns, key=lambda document: document.start_ns)
        return self.documents[index - 1] if index else None

    def request_for(self, url: str, time_ns: int | None) -> Exchange | None:
        """The latest request for an address that a console message speaks of."""
        same = self.by_url.get(url, [])
        index = bisect_right(same, (time_ns or self.end_ns) + 50 * MS, key=lambda exchange: exchange.start_ns)
        return same[max(0, index - 1)] if same else None

    def calls_between(self, start_ns: int, end_ns: int) -> list[Exchange]:
        first = bisect_right(self.calls, start_ns - 5 * MS, key=lambda call: call.start_ns)
        return self.calls[first : bisect_right(self.calls, end_ns, key=lambda call: call.start_ns)]


def _stops_short(steps: list[Step], usual: list[Step]) -> bool:
    """A trace made without a test runner does not record an assertion in the test's own code. It only ends."""
    done, all_of_them = (
        [(step.kind, step.selector) for step in each if step.kind != "other"] for each in (steps, usual)
    )
    return 0 < len(done) < len(all_of_them) and done == all_of_them[: len(done)]
