"""Spans in the order of their calls, each with the log lines that it wrote."""

from collections.abc import Iterable, Iterator, Sequence

from more_itertools import map_reduce

from crosscause.analysis.join.joiner import MAX_RECORDS
from crosscause.analysis.observed.exchange import Exchange
from crosscause.analysis.observed.trace import start_of
from crosscause.cases.evidence import Evidence
from crosscause.cases.records import LogEntry, Span
from crosscause.tools.span_tree import in_tree_order

Branch = tuple[Span | LogEntry, int]
"""A record and its depth."""


def under_request(exchange: Exchange) -> list[Branch]:
    return _with_logs(list(_walk(exchange)), exchange.backend.logs)


def of_trace(evidence: Evidence, trace_id: str) -> list[Branch]:
    spans = [span for span in evidence.frontend_spans if span.trace_id == trace_id]
    spans += evidence.spans.select("trace_id = ?", [trace_id], limit=MAX_RECORDS)
    return _with_logs(in_tree_order(spans), evidence.logs.select("trace_id = ?", [trace_id], limit=MAX_RECORDS))


def _walk(exchange: Exchange) -> Iterator[tuple[Span, int]]:
    """As the join saw it, which puts a span whose parent was lost under the one that was open then."""
    if trace := exchange.trace:
        waiting = [(trace.entry, 0)]
        while waiting:
            span, depth = waiting.pop()
            yield span, depth
            waiting += [(child, depth + 1) for child in sorted(trace.children(span), key=start_of)[::-1]]


def _with_logs(spans: Sequence[tuple[Span, int]], logs: Iterable[LogEntry]) -> list[Branch]:
    """A line follows the calls that its span had begun by then. Lines of no span, such as the edge's, come last."""
    by_span = map_reduce(logs, lambda log: log.span_id)
    rows: list[Branch] = []
    open_spans: list[tuple[int, list[LogEntry]]] = []

    def close(down_to: int) -> None:
        while open_spans and open_spans[-1][0] >= down_to:
            depth, lines = open_spans.pop()
            rows.extend((line, depth + 1) for line in reversed(lines))

    for span, depth in spans:
        close(depth)
        waiting = open_spans[-1][1] if open_spans else []
        while waiting and (waiting[-1].time_ns or 0) <= start_of(span):
            rows.append((waiting.pop(), depth))
        rows.append((span, depth))
        open_spans.append((depth, by_span.pop(span.span_id, [])[::-1]))
    close(0)
    return rows + [(log, 0) for lines in by_span.values() for log in lines]
