"""ATIF, the trajectory format of Harbor. It has no field for a verdict; `crosscause export` adds one as an extra."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crosscause.audit.readers.loading import load_json
from crosscause.audit.readers.values import call_text, content_of, cost_of, name_of, score_of, text_of
from crosscause.cases.trajectory import Ending, RunStep, Screen, Trajectory
from crosscause.errors import InputError
from crosscause.ingest.values import json_or_none, mapping

_CONTINUATION = re.compile(r"(.*)\.cont-\d+\.json")
_CLOSING_TOOLS = ("finish", "submit", "submit_diagnosis", "final_answer", "mark_task_complete")


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and str(document.get("schema_version")).startswith("ATIF")


def is_continuation(path: Path) -> bool:
    """Whether the file continues another, with which it is then read."""
    found = _CONTINUATION.fullmatch(path.name)
    return bool(found and path.with_name(f"{found[1]}.json").is_file())


def read(document: dict[str, Any], path: Path) -> Trajectory:
    parts = list(_with_continuations(document, path))
    records = [step for part in parts for step in part["steps"] if not step.get("is_copied_context")]
    asked = (content_of(step.get("message"), path.parent) for step in document["steps"] if step["source"] == "user")
    goal, image = next(asked, (None, None))
    turns = [step for step in records if step["source"] == "agent"]
    answer, ending = _end(turns[-1], path.parent) if turns else (None, "unknown")
    agent, extra = document.get("agent") or {}, document.get("extra") or {}
    scores = extra.get("scores")
    score = score_of(scores.get("exact")) if isinstance(scores, dict) else None
    return Trajectory(
        benchmark=name_of(extra.get("benchmark"), "atif"),
        agent=agent_name(agent.get("name"), agent.get("model_name")),
        task_id=name_of(extra.get("task_id"), path.resolve().parent.name if path.stem == "trajectory" else path.stem),
        attempt=text_of(extra.get("repeat")),
        goal=goal,
        start=Screen(image=image),
        steps=[move for turn in turns for move in _moves(turn, path.parent)],
        answer=answer,
        ending=ending,
        score=score,
        cost_usd=cost_of((parts[-1].get("final_metrics") or {}).get("total_cost_usd")),
    )


def agent_name(name: Any, model: Any) -> str:
    return f"{name_of(name)} ({name_of(model)})" if model else name_of(name)


def _with_continuations(document: dict[str, Any], path: Path) -> Iterator[dict[str, Any]]:
    seen = {path}
    yield document
    while reference := document.get("continued_trajectory_ref"):
        name = Path(reference).name
        # Files that were gathered into one folder keep their references, but get a prefix.
        candidates = (path.with_name(path.name.removesuffix("trajectory.json") + name), path.with_name(name))
        following = next((other for other in candidates if other.is_file() and other not in seen), None)
        if following is None:
            raise InputError(f"its continuation {name} is missing")
        seen.add(following)
        document = load_json(following)
        yield document


def _moves(turn: dict[str, Any], folder: Path) -> Iterator[RunStep]:
    message = content_of(turn.get("message"), folder)[0]
    reasoning, time = text_of(turn.get("reasoning_content")), text_of(turn.get("timestamp"))
    results = (turn.get("observation") or {}).get("results") or []
    calls = turn.get("tool_calls") or []
    if not calls:
        commands = mapping(json_or_none(message or "")).get("commands")  # Terminus writes its plan and keys as JSON
        action = text_of(commands) if commands else message
        yield RunStep(
            action=action or "",
            reasoning=reasoning or (message if commands else None),
            time=time,
            after=_screen(results, folder),
        )
    for call in calls:
        ids = (call.get("tool_call_id"), None) if call is calls[-1] else (call.get("tool_call_id"),)
        yield RunStep(
            action=call_text(call["function_name"], call.get("arguments")),
            reasoning="\n".join(filter(None, (reasoning, message))) or None,
            time=time,
            after=_screen([result for result in results if result.get("source_call_id") in ids], folder),
        )


def _screen(results: list[dict[str, Any]], folder: Path) -> Screen:
    contents = [content_of(result.get("content"), folder) for result in results]
    text = "\n".join(text for text, _ in contents if text)
    return Screen(text=text or None, image=next((image for _, image in reversed(contents) if image), None))


def _end(turn: dict[str, Any], folder: Path) -> tuple[str | None, Ending]:
    message = content_of(turn.get("message"), folder)[0]
    if not (calls := turn.get("tool_calls")):
        goes_on = mapping(json_or_none(message or "")).get("task_complete") is False
        return (None, "unknown") if goes_on else (message, "finished")
    if calls[-1]["function_name"] not in _CLOSING_TOOLS:
        return None, "unknown"
    arguments = calls[-1].get("arguments") or {}
    return text_of(arguments.get("answer") or arguments.get("message")) or message, "finished"
