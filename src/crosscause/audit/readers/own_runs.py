"""Our own runs, from `crosscause eval`. An attempt passes if its `exact` score is 1."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import get_args

from crosscause.agents.journal import Event, ReplyEvent, ToolEvent
from crosscause.agents.task import SUBMIT
from crosscause.audit.readers.loading import head_of
from crosscause.audit.readers.skips import Readings, Skipped, attempted
from crosscause.audit.readers.values import call_text
from crosscause.cases.attempt import Attempt, Outcome
from crosscause.cases.case import Case
from crosscause.cases.diagnosis import TestVerdict
from crosscause.cases.label import Label
from crosscause.cases.records import Screenshot
from crosscause.cases.trajectory import Ending, Requirement, RunStep, Screen, Trajectory
from crosscause.errors import InputError
from crosscause.runs.results import ScoredAttempt, scored_attempts, suite_of
from crosscause.runs.store import ATTEMPTS, SETTINGS, Run
from crosscause.scoring.journey import abstained

_ENDINGS: dict[Outcome, Ending] = {
    "submitted": "finished",
    "invalid_submission": "finished",
    "infrastructure_error": "error",
}


def recognises(folder: Path, names: Collection[str]) -> bool:
    return SETTINGS in names and (ATTEMPTS in names or '"suite_hash"' in head_of(folder / SETTINGS))


def read(folder: Path, suite_place: Path | None) -> Readings:
    run = Run.open(folder)
    try:
        suite = suite_of(run, suite_place)
    except InputError as error:
        raise InputError(f"its suite, {run.settings.suite}, cannot be opened. Say where it is with --tasks.") from error
    finished = 0
    for scored in scored_attempts(run, suite):
        finished += 1
        yield attempted(folder, scored.attempt.key, _trajectory, run, scored)
    for number in range(finished + 1, run.settings.planned_attempts + 1):
        place = f"attempt {number} of {run.settings.planned_attempts}"
        yield Skipped(path=str(folder), place=place, reason="unfinished or damaged; resume the run")


def _trajectory(run: Run, scored: ScoredAttempt) -> Trajectory:
    attempt, label, settings = scored.attempt, scored.label, run.settings
    score = scored.scores.get("exact", scored.scores.get("block_coverage"))
    steps = list(_steps(run.journal(attempt.key), scored.case))
    if attempt.diagnosis and not (steps and steps[-1].action.startswith(SUBMIT.name)):  # returned, not called
        steps.append(RunStep(action=call_text(SUBMIT.name, attempt.diagnosis.model_dump(exclude_defaults=True))))
    model = f"{settings.model.name}, " if settings.model else ""
    said = attempt.diagnosis
    return Trajectory(
        benchmark=settings.suite_name,
        agent=f"{settings.agent} ({model}{settings.toolset})",
        task_id=attempt.case_id,
        attempt=str(attempt.repeat),
        goal=scored.case.manifest.alert,
        checks=[Requirement(kind="state", accepted=[_wanted(label)])] if label else [],
        steps=steps,
        answer=f"{', '.join(map(str, said.causes)) or said.verdict}. {said.explanation}".strip() if said else None,
        ending="gave_up" if abstained(attempt) else _ending(attempt),
        error=attempt.reason,
        score=score,
        passed=None if score is None else score == 1,
        cost_usd=attempt.usage.dollars,
        diagnosis=attempt.diagnosis,
        label=label,
    )


def _wanted(label: Label) -> str:
    if label.verdict:
        return f"the verdict is: {' or '.join(get_args(TestVerdict))}"
    causes = (" or ".join(map(str, cause.accepted)) for cause in label.causes)
    return f"the causes are: {' and '.join(causes) or 'none'}"


def _ending(attempt: Attempt) -> Ending:
    """Only its reason tells whether an attempt without an answer met a limit, returned, or was stopped."""
    reason = (attempt.reason or "").casefold()
    if attempt.outcome in _ENDINGS:
        return _ENDINGS[attempt.outcome]
    return "finished" if "without submitting" in reason else "limit" if "limit" in reason else "stopped"


def _steps(events: list[Event], case: Case) -> Iterator[RunStep]:
    reasoning = None
    for event in events:
        if isinstance(event, ReplyEvent):
            reasoning = event.reply.text or None
        elif isinstance(event, ToolEvent):
            shots = (case.evidence.find(shown) for shown in event.evidence_ids if event.tool == "view_screenshot")
            images = (case.evidence.files[shot.file] for shot in shots if isinstance(shot, Screenshot))
            yield RunStep(
                action=call_text(event.tool, event.arguments),
                reasoning=reasoning,
                error=f"Invalid action: {event.text}" if event.is_error else None,
                after=Screen(text=event.text, image=next(images, None)),
                evidence_ids=event.evidence_ids,
            )
            reasoning = None
