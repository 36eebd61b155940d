"""The `locate` add-on: the blocks that the model-free search finds likeliest."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from crosscause.analysis.engine import analyse
from crosscause.cases.diagnosis import Diagnosis
from crosscause.ingest.bug_report import read_log
from crosscause.locate.index import SourceIndex
from crosscause.locate.indexing import index_of, read_sources
from crosscause.locate.journey import locate_causes
from crosscause.locate.languages import LANGUAGE_NAMES
from crosscause.locate.locator import locate
from crosscause.locate.ranking import DEFAULT_TOP
from crosscause.tools.paging import Row, page
from crosscause.tools.source import workspace_of
from crosscause.tools.tool import Scope, Tool, ToolError, ToolResult
from crosscause.workspace.checkout import has_source


def source_index(scope: Scope) -> SourceIndex | None:
    """None if the case has no source that can be indexed."""
    if not has_source(scope.case):
        return None
    deployed = scope.case.manifest.kind == "journey"
    index = scope.once("index", lambda: index_of(read_sources(workspace_of(scope), deployed)))
    return index if len(index) else None


@Tool
def locate_blocks(
    scope: Scope,
    query: Annotated[
        str | None, Field(description="Your own account of the fault, to use in place of the report.", max_length=5000)
    ] = None,
    top: Annotated[int, Field(ge=1, le=20, description="How many blocks.")] = DEFAULT_TOP,
) -> ToolResult:
    """Source blocks ranked by stack frames, printed messages, shared words and calls. Read them: it is often wrong."""
    index = source_index(scope)
    if scope.case.manifest.kind == "journey" and not query:
        answer = _from_journey(scope, index, top)
        cited = tuple(answer.evidence_ids)
        opening = Row(f"{answer.explanation} [{', '.join(cited)}]", cited)
    elif index is None:
        raise ToolError(f"This case has no {LANGUAGE_NAMES} source. Use the other tools.")
    else:
        logs = () if query else map(read_log, scope.case.files("attachments").values())
        found = locate(index, query or scope.case.manifest.alert, logs, top)
        answer = Diagnosis(
            verdict="cause_found" if found.blocks else "insufficient_evidence",
            explanation=found.description,
            blocks=found.blocks,
            confidence=found.confidence,
        )
        opening = Row(found.advice)
    rows = [Row(f"{b.file}:{b.start_line}-{b.end_line} {b.function}: {b.reason}") for b in answer.blocks]
    return replace(page([opening, *rows], 0, "lines"), data=answer.model_dump(mode="json"))


def _from_journey(scope: Scope, index: SourceIndex | None, top: int) -> Diagnosis:
    analysis = scope.once("analysis", lambda: analyse(scope.evidence, scope.healthy, scope.case.components))
    blocks = locate_causes(index, scope.evidence, analysis, top, scope.healthy) if index else []
    return analysis.to_diagnosis().model_copy(update={"blocks": blocks})
