"""A run's attempts in the Agent Trajectory Interchange Format, one document each."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from crosscause.agents.journal import Event, NoteEvent, PromptEvent, ReplyEvent, ToolEvent
from crosscause.agents.messages import Reply
from crosscause.cases.attempt import Usage
from crosscause.cases.case import Case
from crosscause.cases.records import Screenshot
from crosscause.cases.suite import Suite
from crosscause.files import new_folder
from crosscause.progress import Progress, silent
from crosscause.runs.results import ScoredAttempt, Summary, scored_attempts, summarise
from crosscause.runs.store import Run
from crosscause.tools.tool import ToolError
from crosscause.tools.toolbox import parse_arguments

SCHEMA_VERSION = "ATIF-v1.7"

Step = dict[str, Any]


def export_atif(run: Run, suite: Suite, out: Path, progress: Progress = silent) -> int:
    """Write OUT/KEY/trajectory.json for each finished attempt, with its screenshots beside it. Returns how many."""
    count, summary = 0, summarise(run, suite)
    with new_folder(out) as draft:
        for count, scored in enumerate(scored_attempts(run, suite), 1):
            folder = draft / Path(scored.attempt.key).name
            folder.mkdir()
            document = json.dumps(_document(run, summary, scored, folder), indent=1, ensure_ascii=False)
            (folder / "trajectory.json").write_text(document + "\n", encoding="utf-8")
            progress("Exporting", count, run.settings.planned_attempts)
    return count


def _document(run: Run, summary: Summary, scored: ScoredAttempt, folder: Path) -> dict[str, Any]:
    settings, attempt = run.settings, scored.attempt
    events = run.journal(attempt.key)
    steps = _steps(events, scored.case, folder)
    if not any(step["source"] == "user" for step in steps):
        steps.insert(0, {"source": "user", "message": scored.case.manifest.alert})
    agent = {
        "name": settings.agent,
        "version": settings.crosscause_version,
        "extra": {"toolset": settings.toolset, "isolation": settings.isolation, "revision": summary.agent_revision},
    }
    totals = {f"total_{name}": value for name, value in _metrics(attempt.usage).items()}
    return {
        "schema_version": SCHEMA_VERSION,
        "session_id": f"{settings.id}-{attempt.key}",
        "agent": agent | ({"model_name": settings.model.name} if settings.model else {}),
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "final_metrics": totals | {"total_steps": len(steps)},
        "extra": {
            "benchmark": settings.suite_name,
            **summary.model_dump(include={"citation", "marks", "tags"}),
            "task_id": attempt.case_id,
            **attempt.model_dump(mode="json", include={"repeat", "outcome", "reason", "diagnosis"}),
            "scores": scored.scores,
            "failure_mode": scored.failure_mode,
            "notes": [{"kind": note.kind, "text": note.text} for note in events if isinstance(note, NoteEvent)],
        },
    }


def _steps(events: Iterable[Event], case: Case, folder: Path) -> list[Step]:
    """A reply is one step, with the results of its calls. A call that no reply names is a step of its own."""
    steps: list[Step] = []
    waiting: dict[str, Step] = {}
    for event in events:
        match event:
            case PromptEvent():
                steps.append({"source": event.role, "message": event.text})
            case ReplyEvent():
                steps.append(_reply_step(event.reply, len(steps) + 1))
                waiting = {call["tool_call_id"]: steps[-1] for call in steps[-1].get("tool_calls", ())}
            case ToolEvent():
                call_id = event.call_id or ""
                if (step := waiting.pop(call_id, None)) is None:
                    call_id = f"direct-{len(steps) + 1}"
                    call = {"tool_call_id": call_id, "function_name": event.tool, "arguments": event.arguments}
                    steps.append(step := {"source": "agent", "message": "", "tool_calls": [call], "llm_call_count": 0})
                extra = {"evidence_ids": event.evidence_ids, "is_error": event.is_error}
                result = {"source_call_id": call_id, "content": _content(event, case, folder), "extra": extra}
                step.setdefault("observation", {"results": []})["results"].append(result)
    return steps


def _reply_step(reply: Reply, number: int) -> Step:
    calls = [
        {"tool_call_id": call.id or f"call-{number}-{place}", "function_name": call.tool}
        | {"arguments": _as_object(call.arguments)}
        for place, call in enumerate(reply.calls)
    ]
    step = {"source": "agent", "message": reply.text, "metrics": _metrics(reply.usage), "llm_call_count": 1}
    return step | ({"tool_calls": calls} if calls else {})


def _as_object(arguments: str) -> dict[str, Any]:
    with suppress(ToolError, ValueError):
        parsed = parse_arguments(arguments)
        json.dumps(parsed, allow_nan=False)
        return parsed
    return {"unreadable": arguments}


def _metrics(usage: Usage) -> dict[str, float]:
    """An unknown cost is left out."""
    tokens: dict[str, float] = {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "cached_tokens": usage.cache_read_tokens,
    }
    return tokens if usage.dollars is None else tokens | {"cost_usd": usage.dollars}


def _content(event: ToolEvent, case: Case, folder: Path) -> str | list[dict[str, Any]]:
    shown = event.tool == "view_screenshot" and event.evidence_ids and case.evidence.find(event.evidence_ids[0])
    if not isinstance(shown, Screenshot):
        return event.text
    name = f"{shown.id}.{shown.media_type.rpartition('/')[2]}"
    (folder / name).write_bytes(case.evidence.image(shown))
    source = {"media_type": shown.media_type, "path": name}
    return [{"type": "text", "text": event.text}, {"type": "image", "source": source}]
