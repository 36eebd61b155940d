"""Writes a run in DistDebug-Bench's results layout."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from pydantic_core import to_json

from crosscause.agents.journal import Event, PromptEvent, ReplyEvent, ToolEvent
from crosscause.cases.attempt import Attempt
from crosscause.cases.suite import Suite
from crosscause.files import new_folder, read_model
from crosscause.ingest.distdebug import range_document
from crosscause.progress import Progress, silent
from crosscause.runs.distdebug.aggregation import ATTEMPTS_PER_BUG, Bug, answer_scores
from crosscause.runs.distdebug.results import BenchmarkResults, answer_of, attempts_by_bug, score_run
from crosscause.runs.leakage import FLAGGED, Flagged
from crosscause.runs.store import Run


def export_results(run: Run, suite: Suite, out: Path, progress: Progress = silent) -> int:
    """Returns how many attempts were written."""
    results = score_run(run, suite)
    about = {"model": results.model, "harness": results.harness}
    lines, leakage = [], dict(results.leakage)
    with new_folder(out) as draft:
        for bug, _, attempts in attempts_by_bug(run, suite):
            for attempt in attempts:
                name = f"run-{attempt.repeat:02}"
                _write_attempt(draft / Path(bug.name).name / name, run, bug, attempt, run.journal(attempt.key))
                lines.append({"bug": bug.name, "run": name, **about, "outcome": attempt.outcome, **_stats(attempt)})
                for path in sorted((run.folder / FLAGGED).glob(f"{attempt.key}.flagged-*.json")):
                    flagged = read_model(path, Flagged)
                    place = f"{FLAGGED}/{Path(bug.name).name}/{name}-{path.stem.rpartition('.')[2]}"
                    events = run.journal(path.stem) or run.journal(attempt.key)
                    _write_attempt(draft / place, run, bug, flagged.attempt, events)
                    leakage[place] = flagged.findings
                progress("Exporting", len(lines), results.attempts)
        (draft / "runs.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        (draft / "metadata.yaml").write_text(yaml.safe_dump(about))
        _write(draft / "leakage.json", leakage)
        _write(draft / "summary.json", _summary(results, out))
    return results.attempts


def _write(path: Path, document: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(to_json(document, indent=2) + b"\n")


def _write_attempt(folder: Path, run: Run, bug: Bug, attempt: Attempt, events: Iterable[Event]) -> None:
    _write(folder / "session_stats.json", _stats(attempt))
    _write(folder / "trajectory.json", {"messages": [message for event in events if (message := _message(event))]})
    answer = answer_of(run, attempt)
    if answer.ranges is not None:
        diagnosis = json.loads(answer.text)
        _write(folder / "diagnosis.json", diagnosis)
        scored = {"bug": bug.name, "run": answer.run, "ground_truth": list(map(range_document, bug.gold))}
        scored_with = {"diagnosis": diagnosis, "scores": answer_scores(answer, bug.gold)}
        _write(folder / "diagnosis_scores.json", scored | scored_with)


def _stats(attempt: Attempt) -> dict[str, Any]:
    usage = attempt.usage
    return {
        "duration_seconds": attempt.seconds,
        "api_calls": usage.requests,
        "input_tokens": usage.input_tokens,
        "input_cached_tokens": usage.cache_read_tokens,
        "output_tokens": usage.output_tokens,
        "output_reasoning_tokens": None,  # we count them within output_tokens
        "total_tokens": usage.tokens,
        "cost": usage.dollars,
        "failed_reason": attempt.reason,
    }


def _message(event: Event) -> dict[str, Any] | None:
    match event:
        case PromptEvent():
            return {"role": event.role, "content": event.text}
        case ReplyEvent():
            calls = [
                {"id": call.id, "type": "function", "function": {"name": call.tool, "arguments": call.arguments}}
                for call in event.reply.calls
            ]
            return {"role": "assistant", "content": event.reply.text, "tool_calls": calls}
        case ToolEvent() if event.call_id:
            return {"role": "tool", "tool_call_id": event.call_id, "content": event.text}
        case ToolEvent():  # called by the agent's own code, so no reply holds the call
            return {"role": "assistant", "tool": event.tool, "arguments": event.arguments, "output": event.text}
    return None


def _summary(results: BenchmarkResults, out: Path) -> dict[str, Any]:
    lite = results.tables.get("subset", {}).get("lite")
    return {
        "results": out.resolve().name,
        "subset": "lite" if lite and lite.bugs == results.cases else "all",
        "attempts_per_bug": ATTEMPTS_PER_BUG,
        "bugs_scored": len(results.per_bug),
        "incomplete_bugs": results.incomplete_bugs,
        "metrics": {key: estimate.mean for key, estimate in results.metrics.items()},
        "per_bug": {name: scores.metrics for name, scores in results.per_bug.items()},
    }
