"""A short way through the tools to the decisive evidence, checked by walking it."""

from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from crosscause.cases.case import Case
from crosscause.cases.label import Label, ToolCall
from crosscause.cases.records import (
    ConsoleMessage,
    DomSnapshot,
    Log,
    MetricPoint,
    Record,
    Request,
    Span,
    StorageItem,
)
from crosscause.tools.toolbox import Toolbox

_FIRST_CALL = ToolCall(tool="get_cuj_report")


def find_path(case: Case, groups: Sequence[Sequence[Record]]) -> list[ToolCall]:
    """Start from the journey's report, and add the plainest call that shows each group not yet seen."""
    path = [_FIRST_CALL]
    with Toolbox(case) as toolbox:
        seen = set(toolbox.call(_FIRST_CALL.tool).evidence_ids)
        for group in groups:
            wanted = {record.id for record in group}
            for call in () if seen & wanted else _calls_for(group[0]):
                shown = toolbox.call(call.tool, call.arguments).evidence_ids
                if wanted.intersection(shown):
                    path.append(call)
                    seen.update(shown)
                    break
    return path


def unreached(case: Case, label: Label) -> list[list[str]]:
    """The groups of decisive evidence that the label's reference path does not show."""
    with Toolbox(case) as toolbox:
        seen = {item for call in label.reference_path for item in toolbox.call(call.tool, call.arguments).evidence_ids}
    return [group for group in label.decisive_evidence if seen.isdisjoint(group)]


def _calls_for(record: Record) -> list[ToolCall]:
    """Broad first, then narrow. None asks for a record by its id, which nobody would know."""

    def calls(tool: str, *filters: Mapping[str, object]) -> list[ToolCall]:
        return [ToolCall(tool=tool, arguments={k: v for k, v in each.items() if v is not None}) for each in filters]

    match record:
        case Request():
            return calls("get_network_requests", {}, {"url": urlsplit(record.url).path})
        case ConsoleMessage():
            return calls("get_browser_console", {}, {"contains": record.text[:40]})
        case DomSnapshot():
            return calls("get_dom_snapshot", {}, {"step": record.step})
        case StorageItem():
            return calls("get_browser_storage", {}, {"contains": record.name})
        case Span() if record.id.startswith("web-"):
            return calls("get_frontend_spans", {}, {"contains": record.name})
        case Span():
            trace = record.trace_id
            return calls("get_traces", {"trace_id": trace}, {"trace_id": trace, "service": record.service})
        case Log():
            narrow = {"trace_id": record.trace_id, "service": record.service}
            return calls("search_logs", {"trace_id": record.trace_id}, narrow, {**narrow, "query": record.message[:40]})
        case MetricPoint():
            return calls("get_error_rate", {"service": record.service, "metric": record.name})
    return []
