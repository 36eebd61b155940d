"""The audit without a model: each run alone, then each against the other runs of its task."""

import json
from collections import Counter
from collections.abc import Iterable
from operator import itemgetter

from crosscause.audit import suspicion
from crosscause.audit.detectors import (
    across_runs,
    agent_mistakes,
    diagnoses,
    graders,
    obstacles,
    outcomes,
    repetition,
    shortcuts,
)
from crosscause.audit.findings import KINDS
from crosscause.audit.readers.skips import Skipped, reason_of
from crosscause.audit.results import AuditedRun
from crosscause.audit.review_items import reference_of
from crosscause.audit.taxonomy import WRONG_LABELS
from crosscause.cases.trajectory import Trajectory
from crosscause.files import short_digest
from crosscause.redaction import mask

MAX_KEPT_ANSWER = 1000
MAX_KEPT_GOAL = 300

_KEPT_AS_READ = (
    *("benchmark", "agent", "task_id", "attempt", "format", "source", "other_sources"),
    *("passed", "score", "unscored_reason", "ending"),
)
_DETECTORS = (outcomes, shortcuts, graders, obstacles, repetition, agent_mistakes, diagnoses)


def examine(readings: Iterable[Trajectory | Skipped]) -> tuple[list[AuditedRun], list[Skipped]]:
    examined: list[tuple[int, AuditedRun]] = []
    skipped: list[Skipped] = []
    copies: Counter[str] = Counter()
    for reading in readings:
        if isinstance(reading, Skipped):
            skipped.append(reading)
            continue
        try:
            run = _examined(reading)
        except Exception as error:  # one strange run must not cost the audit of all the others
            reason = f"could not be examined: {reason_of(error)}"
            skipped.append(Skipped(path=reading.source, place=f"task {reading.task_id}", reason=reason))
            continue
        copies[run.id] += 1
        run.id += f"-{copies[run.id]}" if copies[run.id] > 1 else ""
        examined.append((reading.position, run))
    runs = [run for _, run in sorted(examined, key=itemgetter(0))]
    across_runs.add_findings(runs)
    for run in runs:
        _conclude(run)
    return runs, skipped


def run_id(run: Trajectory) -> str:
    """Made from the run's content, so that labels still fit after its files have moved."""
    identity = [run.benchmark, run.agent, run.task_id, run.attempt, run.passed, run.answer]
    return f"run-{short_digest(json.dumps([identity, [step.action for step in run.steps]]), 12)}"


def _examined(run: Trajectory) -> AuditedRun:
    return AuditedRun(
        id=run_id(run),
        **{name: getattr(run, name) for name in _KEPT_AS_READ},
        group=(run.label.group or run.task_id) if run.label else None,
        steps=len(run.steps),
        goal=_kept(run.goal, MAX_KEPT_GOAL),
        answer=_kept(run.answer or run.patch, MAX_KEPT_ANSWER),
        reference=_kept(reference_of(run), MAX_KEPT_ANSWER),
        dollars=run.cost_usd,
        missing=_missing(run),
        signals=suspicion.traits_of(run),
        findings=[found for detector in _DETECTORS for found in detector.detect(run)],
    )


def _kept(text: str | None, most: int) -> str | None:
    return mask(text[: 4 * most])[:most] if text else None


def _missing(run: Trajectory) -> list[str]:
    recorded = {
        "verdict": run.passed is not None,
        "goal": run.goal,
        "reference": run.checks or run.label,
        "steps": run.steps,
        "reasoning": any(step.reasoning for step in run.steps),
        "screenshots": any(screen.image for screen in run.screens),
        "page_text": any(screen.text for screen in run.screens),
        "timestamps": any(step.time for step in run.steps),
    }
    return [name for name, present in recorded.items() if not present]


def _conclude(run: AuditedRun) -> None:
    run.findings.sort(key=lambda found: list(KINDS).index(found.kind))
    if run.passed is None:
        run.signals = []
        return
    run.signals, run.suspicion = suspicion.weighed({*run.signals, *(found.kind for found in run.findings)}, run.passed)
    suggestions = (found.suggests for found in run.findings if found.suggests)
    run.suggested = next(suggestions, "genuine_success" if run.passed else "genuine_failure")
    if not run.passed and run.suggested not in WRONG_LABELS:
        run.suggested_category = next((found.category for found in run.findings if found.category), "unclear")
