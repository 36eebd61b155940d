"""The `retrieval` add-on: BM25 over every item of evidence."""

import re
from typing import Annotated

from pydantic import Field

from crosscause.cases.evidence import Evidence
from crosscause.clipping import clip
from crosscause.tools import formatting
from crosscause.tools.paging import Row, page
from crosscause.tools.tool import Offset, Scope, Tool, ToolResult

MAX_INDEXED = 50_000
"""Spans and logs beyond this many each are left out of the index, failures last of all."""


def _terms(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def _passages(evidence: Evidence) -> list[Row]:
    steps = evidence.journey.steps if evidence.journey else []
    spans = [*evidence.frontend_spans, *evidence.spans.select(order="failed DESC, n", limit=MAX_INDEXED)]
    logs = evidence.logs.select(order="level IN ('error', 'fatal') DESC, n", limit=MAX_INDEXED)
    return [
        *(Row(formatting.words(formatting.step_line(s), clip(s.error or "", 400)), (s.id,)) for s in steps),
        *(Row(formatting.request_line(request), (request.id,)) for request in evidence.requests),
        *(Row(formatting.console_line(message), (message.id,)) for message in evidence.console),
        *(Row(f"{dom.id} {clip(dom.content, 800)}", (dom.id,)) for dom in evidence.dom),
        *(Row(formatting.storage_line(item), (item.id,)) for item in evidence.storage),
        *(Row(f"{formatting.span_line(span)} trace={span.trace_id}", (span.id,)) for span in spans),
        *(Row(formatting.log_line(log), (log.id,)) for log in logs),
        *(Row(formatting.change_line(change), (change.id,)) for change in evidence.changes),
    ]


@Tool
def search_evidence(
    scope: Scope, query: Annotated[str, Field(description="Words to look for.")], offset: Offset = 0
) -> ToolResult:
    """Evidence of every kind, ranked by how well its words match the query."""
    import bm25s

    passages, terms = _passages(scope.evidence), _terms(query)
    if not passages or not terms:
        return page([], offset, "items")
    index = bm25s.BM25()
    index.index([_terms(passage.text) for passage in passages], show_progress=False)
    # Rounded, so that the last bits of a float cannot reorder the results between machines.
    scores = [round(float(score), 3) for score in index.get_scores(terms)]
    ranked = sorted((place for place, score in enumerate(scores) if score > 0), key=lambda place: -scores[place])
    return page([passages[place] for place in ranked], offset, "items")
