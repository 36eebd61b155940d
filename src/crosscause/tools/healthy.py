"""The `healthy` add-on: how this run differs from a passing one."""

from typing import Annotated

from pydantic import Field

from crosscause.analysis.comparison import Part, compare
from crosscause.analysis.incident import Incident
from crosscause.tools.paging import Row, page
from crosscause.tools.tool import Offset, Scope, Tool, ToolResult


@Tool
def compare_with_healthy(
    scope: Scope,
    part: Annotated[Part | None, Field(description="Only differences in this part of the evidence.")] = None,
    offset: Offset = 0,
) -> ToolResult:
    """What differs from a passing run of the same journey. A difference is not always a cause."""
    incident = scope.once("incident", lambda: Incident.of(scope.evidence, scope.healthy, scope.case.components))
    if incident.healthy is None:
        return ToolResult("This case has no healthy run to compare with.")
    rows = [
        Row(" ".join([f"{name}:", *found.evidence_ids, found.text]), found.evidence_ids)
        for name, found in compare(incident, incident.healthy, part)
    ]
    return page(rows, offset, "differences", "Differences from the healthy run. Ids are those of this run.")
