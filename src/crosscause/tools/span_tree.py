"""Spans in the order of a call tree."""

from collections.abc import Sequence

from more_itertools import map_reduce

from crosscause.cases.records import Span
from crosscause.tools.formatting import span_line
from crosscause.tools.paging import Row

_DEEPEST_INDENT = 24


def tree_rows(spans: Sequence[Span]) -> list[Row]:
    return [
        Row("  " * min(depth, _DEEPEST_INDENT) + span_line(span, with_attributes=True), (span.id,))
        for span, depth in in_tree_order(spans)
    ]


def in_tree_order(spans: Sequence[Span]) -> list[tuple[Span, int]]:
    """Each span with its depth. Spans whose parent is missing, or whose parents form a ring, stand as roots."""
    recorded = {(span.trace_id, span.span_id) for span in spans}
    children = map_reduce(spans, lambda span: (span.trace_id, span.parent_id))
    roots = [span for span in spans if (span.trace_id, span.parent_id) not in recorded]
    rows: dict[str, tuple[Span, int]] = {}
    stack = [(span, 0) for span in reversed([*roots, *spans])]
    while stack:
        span, depth = stack.pop()
        if span.id not in rows:
            rows[span.id] = span, depth
            stack += [(child, depth + 1) for child in reversed(children.get((span.trace_id, span.span_id), []))]
    return list(rows.values())
