"""Spans in the order of a call tree."""

from collections import defaultdict
from collections.abc import Sequence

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
    children: dict[tuple[str, str | None], list[Span]] = defaultdict(list)
    for span in spans:
        children[span.trace_id, span.parent_id].append(span)
    roots = [span for span in spans if (span.trace_id, span.parent_id) not in recorded]
    rows: dict[str, tuple[Span, int]] = {}
    stack = [(span, 0) for span in reversed([*roots, *spans])]
    while stack:
        span, depth = stack.pop()
        if span.id not in rows:
            rows[span.id] = span, depth
            stack += [(child, depth + 1) for child in reversed(children[span.trace_id, span.span_id])]
    return list(rows.values())
