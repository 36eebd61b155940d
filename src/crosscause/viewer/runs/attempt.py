"""One attempt: every tool call and result, beside the decisive evidence that it saw or missed."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from crosscause.agents.journal import Event, ReplyEvent, ToolEvent
from crosscause.cases.evidence import Evidence
from crosscause.cases.records import Change, ConsoleMessage, LogEntry, MetricPoint, Request, Span, Step, StorageItem
from crosscause.clipping import clip_middle
from crosscause.runs.results import ScoredAttempt
from crosscause.tools import formatting
from crosscause.viewer.incident.excerpts import excerpts, label_document
from crosscause.viewer.listing import Document

_LINES: dict[type, Callable[[Any], str]] = {
    Step: formatting.step_line,
    Request: formatting.request_line,
    ConsoleMessage: formatting.console_line,
    StorageItem: formatting.storage_line,
    Span: formatting.span_line,
    LogEntry: formatting.log_line,
    MetricPoint: formatting.metric_line,
    Change: formatting.change_line,
}


def attempt_document(scored: ScoredAttempt, events: Sequence[Event]) -> Document:
    attempt, case, label = scored.attempt, scored.case, scored.label
    diagnosis = attempt.diagnosis
    return {
        "alert": case.manifest.alert,
        "reason": attempt.reason,
        "usage": attempt.usage,
        "diagnosis": diagnosis and {**diagnosis.model_dump(), "blocks": excerpts(diagnosis.blocks, case)},
        "unseen_citations": [i for i in diagnosis.evidence_ids if i not in attempt.evidence_seen] if diagnosis else [],
        "label": label and label_document(label, case),
        "decisive": [_decisive(group, scored, events) for group in (label.decisive_evidence if label else ())],
        "events": [_event(event) for event in events],
    }


def _decisive(group: Sequence[str], scored: ScoredAttempt, events: Sequence[Event]) -> Document:
    """Any one id serves for its group. `event` is the place of the first call that returned one."""
    diagnosis = scored.attempt.diagnosis
    cited = {item.strip().lower() for item in diagnosis.evidence_ids} if diagnosis else set()
    seen = [item for item in group if item in scored.attempt.evidence_seen]
    calls = (n for n, e in enumerate(events) if isinstance(e, ToolEvent) and not set(group).isdisjoint(e.evidence_ids))
    return {
        "evidence_ids": group,
        "text": _line(scored.case.evidence, (seen or group)[0]) if group else "",
        "seen": bool(seen),
        "cited": not cited.isdisjoint(group),
        "event": next(calls, None),
    }


def _line(evidence: Evidence, evidence_id: str) -> str:
    record = evidence.find(evidence_id)
    line = _LINES.get(type(record))
    return line(record).removeprefix(f"{evidence_id} ") if line else ""


def _event(event: Event) -> Document:
    if isinstance(event, ReplyEvent):
        reply = event.reply
        calls = [{"id": call.id, "tool": call.tool, "arguments": clip_middle(call.arguments)} for call in reply.calls]
        return {"event": "reply", "text": clip_middle(reply.text), "calls": calls, "tokens": reply.usage.tokens}
    shown = event.model_dump() | {"text": clip_middle(event.text)}
    if isinstance(event, ToolEvent):
        shown["arguments"] = " ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in event.arguments.items())
    return shown
