"""The `analysis` add-on: the engine's answer, worked out from only what the toolset may see."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from crosscause.analysis.engine import analyse
from crosscause.analysis.result import Analysis, ChainLink, JoinedRequest, RankedCause
from crosscause.tools.paging import Row, page
from crosscause.tools.tool import Offset, Scope, Tool, ToolResult


@Tool
def get_analysis(
    scope: Scope,
    view: Annotated[
        Literal["causes", "joins"], Field(description="joins lists each page and API request with its spans and logs.")
    ] = "causes",
    offset: Offset = 0,
) -> ToolResult:
    """Likely causes, ranked by fixed rules, each as a chain from the failed step with its evidence. It can be wrong."""
    analysis = scope.once("analysis", lambda: analyse(scope.evidence, scope.healthy, scope.case.components))
    if view == "joins":
        skew = analysis.clock_skew_ms
        heading = "" if skew is None else f"The backend's clock is {skew:+.0f} ms from the browser's."
        return page([_join_row(join) for join in analysis.joins], offset, "requests", heading)
    if "source" in scope.addons:
        analysis = _with_blocks(scope, analysis)
    result = page(list(_rows(analysis)), offset, "lines")
    return replace(result, data=analysis.model_dump(mode="json", exclude={"joins"}))


def _with_blocks(scope: Scope, analysis: Analysis) -> Analysis:
    from crosscause.locate.journey import locate_causes
    from crosscause.tools.locate import source_index

    guess = analysis.best_guess()
    if not (guess.causes and (index := source_index(scope))):
        return analysis
    return analysis.model_copy(update={"blocks": locate_causes(index, scope.evidence, guess, healthy=scope.healthy)})


def _rows(analysis: Analysis) -> Iterator[Row]:
    yield Row(f"Verdict: {analysis.verdict}. {analysis.summary}")
    for cause in analysis.causes:
        yield Row(f"Cause: {_heading(cause)}")
        yield from _chain_rows(cause.chain)
    if not analysis.causes:
        yield from _chain_rows(analysis.chain)
    for block in analysis.blocks:
        yield Row(f"Source: {block.file}:{block.start_line}-{block.end_line} {block.function}: {block.reason}")
    for other in analysis.alternatives:
        doubts = f" Against it: {'; '.join(other.doubts)}." if other.doubts else ""
        cited = other.evidence_ids[:4]
        yield Row(f"Alternative: {_heading(other)}. {other.explanation}{doubts} [{', '.join(cited)}]", tuple(cited))
    yield from (Row(f"Missing: {advice}") for advice in analysis.collect)


def _heading(cause: RankedCause) -> str:
    return f"{cause.component}/{cause.layer}/{cause.type} at {cause.where} (confidence {cause.confidence:.2f})"


def _chain_rows(chain: Iterable[ChainLink]) -> Iterator[Row]:
    for number, link in enumerate(chain, 1):
        cited = f" [{', '.join(link.evidence_ids)}]" if link.evidence_ids else ""
        yield Row(f"  {number}. {link.text}{cited}", tuple(link.evidence_ids))


def _join_row(join: JoinedRequest) -> Row:
    if join.rule is None:
        return Row(f"{join.request_id} {join.request}: no span or log line", (join.request_id,))
    ids = [*join.span_ids[:1], *join.log_ids[:3]]
    guess = f" (best of {join.candidates} candidates)" if join.candidates > 1 else ""
    services = ", ".join(join.services)
    trace = f" trace={join.trace_id}" if join.trace_id else ""
    text = f"{join.request_id} {join.request}: by {join.rule}{guess} to {' '.join(ids)}{trace} in {services}"
    return Row(text, (join.request_id, *ids))
