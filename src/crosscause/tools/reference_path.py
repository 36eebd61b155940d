"""A short way through the tools to the decisive evidence, checked by walking it."""

from collections.abc import Collection, Mapping, Sequence
from urllib.parse import urlsplit

from crosscause.cases.case import Case
from crosscause.cases.label import Label, ToolCall
from crosscause.cases.records import (
    Change,
    ConsoleMessage,
    DomSnapshot,
    LogEntry,
    MetricPoint,
    Record,
    Request,
    Span,
    StorageItem,
)
from crosscause.cases.trace_context import trace_id_of
from crosscause.tools.formatting import timestamp
from crosscause.tools.toolbox import Toolbox

MOST_CALLS = 12

_FIRST_CALL = ToolCall(tool="get_cuj_report")


def find_path(case: Case, groups: Sequence[Sequence[Record]]) -> list[ToolCall]:
    """Start from the journey's report, and add the plainest call that shows each group not yet seen."""
    path, own = [_FIRST_CALL], set(map(trace_id_of, case.evidence.requests)) - {None}
    with Toolbox(case) as toolbox:
        seen = set(toolbox.call(_FIRST_CALL.tool).evidence_ids)
        for group in groups:
            wanted = {record.id for record in group}
            first = group[0]
            if isinstance(first, Span) and first.id.startswith("span-") and first.trace_id not in own:
                path.append(ToolCall(tool="get_traces", arguments={"service": first.service}))  # To learn its id.
            for call in () if seen & wanted else _calls_for(first, own):
                shown = toolbox.call(call.tool, call.arguments).evidence_ids
                if wanted.intersection(shown):
                    path.append(call)
                    seen.update(shown)
                    break
            if isinstance(first, Change):  # The list has its id, and not its diff.
                path.append(ToolCall(tool="get_recent_changes", arguments={"id": first.id}))
    return path


def unreached(case: Case, label: Label) -> list[list[str]]:
    """The groups of decisive evidence that the label's reference path does not show."""
    with Toolbox(case) as toolbox:
        seen = {item for call in label.reference_path for item in toolbox.call(call.tool, call.arguments).evidence_ids}
    return [group for group in label.decisive_evidence if seen.isdisjoint(group)]


def _calls_for(record: Record, own_traces: Collection[str | None]) -> list[ToolCall]:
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
        case Change():
            return calls("get_recent_changes", {}, {"service": record.service})
        case LogEntry() if record.trace_id not in own_traces:
            service = {"service": record.service}
            narrow = {**service, "query": record.message[:40]}
            lately = {**narrow, "since": timestamp(record.time_ns) if record.time_ns else None}
            return calls("search_logs", service, {**service, "level": "warn"}, narrow, lately)
        case Span():
            trace = record.trace_id
            return calls("get_traces", {"trace_id": trace}, {"trace_id": trace, "service": record.service})
        case LogEntry():
            own = {"trace_id": record.trace_id, "service": record.service}
            return calls("search_logs", {"trace_id": record.trace_id}, own, {**own, "query": record.message[:40]})
        case MetricPoint():
            return calls("get_error_rate", {"service": record.service, "metric": record.name})
    return []
