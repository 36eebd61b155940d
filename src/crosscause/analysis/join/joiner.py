"""Join each browser request to its spans and log lines, and say by which rule."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from statistics import median

from crosscause.analysis.join.timetable import Sighting, Timetable
from crosscause.analysis.observed.access_log import REQUEST_LINE, Access, bare_path, read_access
from crosscause.analysis.observed.exchange import MS, Exchange, JoinRule, template
from crosscause.analysis.observed.trace import Trace, start_of
from crosscause.cases.evidence import Evidence
from crosscause.cases.records import LogEntry, Span
from crosscause.cases.tables import RecordT, Table
from crosscause.cases.trace_context import TraceContext, request_context, request_id, response_context
from crosscause.files import encodable

MAX_RECORDS = 50_000
"""The most spans or log lines that one step of the join loads: those nearest in time to the journey's end."""

_PARAMETER = re.compile(r"(?<=/)(\{[^/]*\}|:\w+|\[[^/]*\]|<[^/]*>)")


def among(column: str) -> str:
    """A condition whose one parameter is a list, given as `as_list` writes it."""
    return f"{column} IN (SELECT unnest(string_split(?, chr(31))))"


def as_list(values: Iterable[str]) -> str:
    # DuckDB converts a list parameter item by item, which costs far more than the query.
    return encodable("\x1f".join(values))


def join(exchanges: Sequence[Exchange], evidence: Evidence) -> int | None:
    """Fill in each exchange's `backend`. Returns how far the backend's clock is ahead, if that can be told."""
    sent = [exchange for exchange in exchanges if exchange.request.answered_by == "network" and not exchange.never_left]
    if not sent:
        return None
    joiner = _Joiner(sent, evidence)
    if evidence.has("spans"):
        joiner.spans_by_trace_id()
        joiner.spans_by_request_id()
        joiner.spans_by_time()
    if evidence.has("logs"):
        joiner.logs_by_id()
        joiner.logs_by_request_line()
    return joiner.skew


class _Joiner:
    def __init__(self, exchanges: Sequence[Exchange], evidence: Evidence) -> None:
        self.exchanges, self.evidence = exchanges, evidence
        self.skew: int | None = None
        self.contexts: dict[Exchange, tuple[TraceContext, JoinRule]] = {}
        for exchange in exchanges:
            if context := response_context(exchange.request):
                self.contexts[exchange] = context, "response_trace_id"
            elif context := request_context(exchange.request):
                self.contexts[exchange] = context, "request_trace_id"
        self.request_ids = {exchange: found for exchange in exchanges if (found := request_id(exchange.request))}

    def spans_by_trace_id(self) -> None:
        sharing = Counter(context.trace_id for context, _ in self.contexts.values())
        traces = self._traces(sharing)
        for exchange, (context, rule) in self.contexts.items():
            spans = traces.get(context.trace_id, [])
            if entry := _entry(spans, exchange, context, alone=sharing[context.trace_id] == 1):
                exchange.backend.rule, exchange.backend.trace = rule, Trace(spans, entry)

    def spans_by_request_id(self) -> None:
        wanted = {found: exchange for exchange, found in self.request_ids.items() if not exchange.trace}
        if wanted:
            spans = self._nearest(self.evidence.spans, among("request_id"), [as_list(wanted)])
            entries = {wanted[span.request_id or ""]: span for span in sorted(spans, key=start_of, reverse=True)}
            self._attach(entries, "request_id")

    def spans_by_time(self) -> None:
        joined = [(exchange, exchange.trace.entry) for exchange in self.exchanges if exchange.trace]
        self.skew = _skew_between(joined)
        # Where ids work, a request whose id is nowhere did not arrive: another user's span must not stand in for it.
        ids_work = any(exchange in self.contexts for exchange, _ in joined)
        left = [e for e in self.exchanges if not e.trace and e.start_ns and not (ids_work and e in self.contexts)]
        if not left:
            return
        claimed = {span.id for exchange, _ in joined if exchange.trace for span in exchange.trace.spans}
        splits = _splits(left)
        seen = [_sighting(span) for span in self._entry_spans(rest for _, rest in splits) if span.id not in claimed]
        prefix = _stripped_prefix(splits, (sighting.path for sighting in seen))
        timetable = Timetable(replace(sighting, path=prefix + sighting.path) for sighting in seen)
        if self.skew is None:
            self.skew = timetable.estimate_skew(left)
        entries = {}
        for exchange, span, candidates in timetable.match(left, self.skew or 0):
            entries[exchange], exchange.backend.candidates = span, candidates
        self._attach(entries, "method_path_time")

    def _entry_spans(self, paths: Iterable[str]) -> list[Span]:
        spans = self._nearest(
            self.evidence.spans,
            "kind IN ('server', 'unspecified') AND time_ns IS NOT NULL AND http_method IS NOT NULL AND ("
            + among("split_part(http_path, '?', 1)")
            + " OR regexp_matches(http_path, '/[{:<[]'))",
            [as_list(set(paths))],
        )
        own = {(span.span_id, span.http_path) for span in spans}
        return [span for span in spans if (span.parent_id, span.http_path) not in own]

    def _attach(self, entries: dict[Exchange, Span], rule: JoinRule) -> None:
        traces = self._traces({span.trace_id for span in entries.values()})
        for exchange, entry in entries.items():
            others = [span for span in traces.get(entry.trace_id, []) if span.id != entry.id]
            exchange.backend.rule, exchange.backend.trace = rule, Trace([entry, *others], entry)

    def _traces(self, trace_ids: Collection[str]) -> dict[str, list[Span]]:
        traces = defaultdict(list)
        if trace_ids:
            for span in self._nearest(self.evidence.spans, among("trace_id"), [as_list(trace_ids)]):
                traces[span.trace_id].append(span)
        return traces

    def logs_by_id(self) -> None:
        by_trace, by_span = defaultdict(list), {}
        for exchange in self.exchanges:
            if exchange.trace:
                by_trace[exchange.trace.entry.trace_id].append(exchange)
                by_span.update({span.span_id: exchange for span in exchange.trace.spans})
            elif exchange in self.contexts:
                by_trace[self.contexts[exchange][0].trace_id].append(exchange)
        by_request = {found: exchange for exchange, found in self.request_ids.items()}
        if not (by_trace or by_request):
            return
        condition = f"{among('trace_id')} OR {among('request_id')}"
        for log in self._nearest(self.evidence.logs, condition, [as_list(by_trace) or "-", as_list(by_request) or "-"]):
            access = read_access(log)
            if owner := by_request.get(log.request_id or ""):
                _add_log(owner, log, access, "request_id")
            elif owner := by_span.get(log.span_id or "") or _only(by_trace.get(log.trace_id or "", []), access):
                _add_log(owner, log, access, self.contexts[owner][1] if owner in self.contexts else "request_id")

    def logs_by_request_line(self) -> None:
        """Each service's log is matched on its own, since a request may pass through several."""
        left = [exchange for exchange in self.exchanges if not exchange.backend.accesses]
        if not left:
            return
        claimed = {log.id for exchange in self.exchanges for log in exchange.backend.logs}
        condition = "regexp_matches(message, ?) OR contains(lower(attributes::VARCHAR), 'method\"')"
        by_service = defaultdict(list)
        for log in self._nearest(self.evidence.logs, condition, [REQUEST_LINE]):
            if log.id not in claimed and (access := read_access(log)):
                by_service[log.service].append(access)
        splits = _splits(left)
        for lines in by_service.values():
            prefix = _stripped_prefix(splits, (access.path for access in lines))
            accesses = [replace(access, path=prefix + access.path) for access in lines] if prefix else lines
            _match_in_order(left, [access for access in accesses if access.log.time_ns is None])
            timetable = Timetable(
                Sighting(access, access.method, access.path, access.log.time_ns, status=access.status)
                for access in accesses
                if access.log.time_ns is not None
            )
            # A log's clock is its own: it may be in another time zone than the spans.
            skew = timetable.estimate_skew(left)
            self.skew = skew if self.skew is None else self.skew
            for exchange, access, _ in timetable.match(left, skew or 0):
                _add_log(exchange, access.log, access, "method_path_time")

    def _nearest(self, table: Table[RecordT], condition: str, parameters: list[str]) -> list[RecordT]:
        end = self.exchanges[-1].start_ns + (self.skew or 0)
        if table.count(condition, parameters) > MAX_RECORDS:
            nearest = f"SELECT n FROM records WHERE {condition} ORDER BY abs(time_ns - {end}), n DESC"
            condition = f"n IN ({nearest} LIMIT {MAX_RECORDS})"
        return table.select(condition, parameters)


def _entry(spans: list[Span], exchange: Exchange, context: TraceContext, alone: bool) -> Span | None:
    """The span that received this request. The browser's own span, its parent, is often not exported."""
    if named := [span for span in spans if context.span_id and context.span_id in (span.span_id, span.parent_id)]:
        own = [span for span in named if span.span_id == context.span_id]
        return own[0] if own else max(named, key=start_of)
    known = {span.span_id for span in spans}
    tops = [span for span in spans if span.parent_id not in known]
    fitting = [span for span in tops if bare_path(span.http_path or "-") == exchange.path] or (tops if alone else [])
    return min(fitting, key=lambda span: abs(start_of(span) - exchange.start_ns), default=None)


def _splits(exchanges: Iterable[Exchange]) -> set[tuple[str, str]]:
    """Each path, cut before one of its first three segments."""
    paths = {exchange.path for exchange in exchanges}
    return {(path[: cut.start()], path[cut.start() :]) for path in paths for cut in [*re.finditer("/", path)][:3]}


def _stripped_prefix(splits: set[tuple[str, str]], recorded: Iterable[str]) -> str:
    """What a proxy takes off the browser's paths before a service sees them, such as `/api`."""
    known = set(recorded) - {"/"}
    fits = Counter(prefix for prefix, rest in splits if rest in known)
    fits[""] += 1  # One path may fit by chance.
    return min(fits, key=lambda prefix: (-fits[prefix], prefix))


def _sighting(span: Span) -> Sighting[Span]:
    path = bare_path(span.http_path or "")
    path = template(_PARAMETER.sub("0", path)) if _PARAMETER.search(path) else path
    return Sighting(
        span, (span.http_method or "").upper(), path, start_of(span), span.duration_ns or 0, span.http_status
    )


def _skew_between(pairs: list[tuple[Exchange, Span]]) -> int | None:
    """A span lies inside its request, so the quickest requests say most about the offset."""
    timed = [(exchange, span) for exchange, span in pairs if exchange.start_ns and span.time_ns and exchange.status]
    timed.sort(key=lambda pair: pair[0].end_ns - pair[0].start_ns - (pair[1].duration_ns or 0))
    offsets = [
        start_of(span) + (span.duration_ns or 0) // 2 - (exchange.start_ns + exchange.end_ns) // 2
        for exchange, span in timed[:9]
    ]
    return int(median(offsets)) // MS * MS if offsets else None


def _only(exchanges: list[Exchange], access: Access | None) -> Exchange | None:
    if len(exchanges) > 1 and access:
        exchanges = [exchange for exchange in exchanges if exchange.path == access.path]
    return exchanges[0] if len(exchanges) == 1 else None


def _add_log(exchange: Exchange, log: LogEntry, access: Access | None, rule: JoinRule) -> None:
    exchange.backend.rule = exchange.backend.rule or rule
    exchange.backend.logs.append(log)
    if access and (access.path == exchange.path or access.by_proxy):
        exchange.backend.accesses.append(access)


def _match_in_order(exchanges: Sequence[Exchange], accesses: list[Access]) -> None:
    """Lines without times pair up from the end, since a log may begin long before the journey."""
    lines = defaultdict(list)
    for access in accesses:
        lines[access.method, access.path].append(access)
    for exchange in reversed(exchanges):
        if remaining := lines.get((exchange.request.method, exchange.path)):
            access = remaining.pop()
            _add_log(exchange, access.log, access, "method_path_order")
