"""Scoring saved runs. No agent is run again."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from crosscause.agents.journal import Event, NoteEvent, ReplyEvent, ToolEvent, usage_of
from crosscause.agents.registry import find_agent
from crosscause.cases.attempt import Attempt, Usage
from crosscause.cases.case import Case
from crosscause.cases.label import Label
from crosscause.cases.suite import Suite
from crosscause.errors import InputError
from crosscause.ingest.distdebug import open_suite
from crosscause.plurals import several
from crosscause.runs.store import Run
from crosscause.runs.suite_hash import case_hashes, short_hash
from crosscause.runs.warnings import Problems, warnings_about
from crosscause.scoring.failures import FAILURE_MODES, Activity, failed, failure_mode
from crosscause.scoring.journey import Scores, abstained, headline_of, score_attempt
from crosscause.scoring.summary import Scoreboard, Tally
from crosscause.tools.toolset import Toolset

INCOMPLETE, READS_THE_LABEL = "incomplete", "reads the label"
# An outside program that exits, or a model that refuses, also ends its attempt with a "limit" note.
_RAN_OUT = re.compile(r"limit of|time limit|budget|context", re.IGNORECASE)

PROVENANCE = ("agent", "model", "toolset", "agent_hash", "agent_revision", "suite", "suite_version", "suite_hash")
"""The fields of a `Summary` that say what was run on what."""


@dataclass(frozen=True)
class ScoredAttempt:
    attempt: Attempt
    case: Case
    label: Label | None
    scores: Scores
    run: Run

    @property
    def group(self) -> str:
        return (self.label and self.label.group) or self.case.id

    @property
    def facets(self) -> dict[str, str]:
        manifest = self.case.manifest
        facets = {"family": self.label and self.label.family, "app": manifest.app, "split": manifest.split}
        return {facet: value for facet, value in facets.items() if value}

    @property
    def result(self) -> str:
        """correct, wrong, abstained or unscored for a submitted answer, and otherwise the outcome."""
        if self.attempt.outcome != "submitted":
            return self.attempt.outcome
        if abstained(self.attempt):
            return "abstained"
        headline = self.scores.get(headline_of(self.scores))
        return "unscored" if headline is None else "correct" if headline == 1 else "wrong"

    @property
    def truth(self) -> str:
        if self.label is None:
            return ""
        files = dict.fromkeys(block.file for blocks in self.label.block_sets[:1] for block in blocks)
        return " + ".join(map(str, self.label.causes or files)) or self.label.verdict or "healthy"

    @cached_property
    def failure_mode(self) -> str | None:
        if self.label is None or not failed(self.scores):
            return None
        # Most attempts can be judged without reading their journal.
        undecided = self.attempt.diagnosis is None or self.scores.get("evidence_seen") != 1
        events = self.run.journal(self.attempt.key) if undecided and self.attempt.tools_called else []
        activity = _activity(
            events, can_ask_about_services=bool(events) and "backend" in Toolset.parse(self.run.settings.toolset).sides
        )
        return failure_mode(self.attempt, self.label, self.scores, self.case.components, activity)


def _activity(events: Sequence[Event], can_ask_about_services: bool) -> Activity:
    replies = [event.reply for event in events if isinstance(event, ReplyEvent)]
    limits = (event.text for event in events if isinstance(event, NoteEvent) and event.kind == "limit")
    calls = [event for event in events if isinstance(event, ToolEvent)]
    return Activity(
        steps=[(call.tool, call.arguments) for call in calls],
        services=[str(name) for call in calls if (name := call.arguments.get("service")) and can_ask_about_services],
        ran_out=any(map(_RAN_OUT.search, limits)) and (not replies or bool(replies[-1].calls and not replies[-1].stop)),
    )


class Summary(Scoreboard):
    """A run's scores, beside what is needed to read and cite them. docs/eval.md describes each field."""

    run: str
    suite: str
    suite_version: str
    suite_hash: str
    suite_cases: int
    split: str | None
    citation: str
    agent: str
    agent_hash: str | None
    agent_revision: str | None
    model: str | None
    toolset: str
    isolation: dict[str, str]
    repeats: int
    tags: list[str]
    failure_modes: dict[str, int]
    complete: bool
    marks: list[str]
    warnings: list[str]


def suite_of(run: Run, place: str | Path | None = None) -> Suite:
    if place is not None:
        return open_suite(place)
    try:
        return open_suite(run.settings.suite)
    except InputError as error:
        raise InputError(
            f"{run.folder}: its suite cannot be opened. {error} If it has moved, say where to with --suite."
        ) from error


def scored_attempts(run: Run, suite: Suite) -> Iterator[ScoredAttempt]:
    """Score each saved attempt. Raises `InputError` if the suite's case is not the one attempted."""
    read_source = Toolset.parse(run.settings.toolset).reads_source or not find_agent(run.settings.agent).uses_tools

    @lru_cache(maxsize=512)
    def case_and_label(case_id: str) -> tuple[Case, Label | None]:
        return suite.case(case_id), suite.label(case_id)

    for attempt in run.attempts():
        if suite.index.cases.get(attempt.case_id) != attempt.case_hash:
            raise InputError(
                f"{run.folder}: case {attempt.case_id} is missing from {suite.name}, or is not the one that was "
                "attempted. Give the suite that the run used with --suite."
            )
        if attempt.outcome == "infrastructure_error":  # a later try that did not finish may have spent more
            attempt.usage = max(attempt.usage, usage_of(run.journal(attempt.key)), key=lambda usage: usage.requests)
        case, label = case_and_label(attempt.case_id)
        yield ScoredAttempt(attempt, case, label, score_attempt(attempt, label, case.components, read_source), run)


class RunResult:
    """A run, scored. `visit` is called with each attempt, since none is kept."""

    def __init__(self, run: Run, suite: Suite, visit: Callable[[ScoredAttempt], object] | None = None) -> None:
        self.run, self.suite = run, suite
        self.tally, self.problems = Tally(), Problems(run, suite.skipped)
        modes, unfinished = dict.fromkeys(FAILURE_MODES, 0), set(run.begun())
        for scored in scored_attempts(run, suite):
            # A top-up is made only after a failure, so it would bias the means. What it cost is still counted.
            if scored.attempt.repeat > run.settings.repeats:
                continue
            self.tally.add(scored.attempt, scored.scores, scored.group, scored.facets)
            self.problems.add(scored.attempt, scored.label is not None)
            unfinished.discard(scored.attempt.key)
            if scored.failure_mode:
                modes[scored.failure_mode] += 1
            if visit:
                visit(scored)
        board = self.tally.scoreboard(sum((usage_of(run.journal(key)) for key in sorted(unfinished)), Usage()))
        self.summary = self._summary(board, modes)

    @property
    def selection(self) -> tuple[str, frozenset[str]]:
        """Equal for runs that were given the same cases with the same labels."""
        return self.summary.suite_hash, frozenset(self.run.settings.case_ids)

    def _summary(self, board: Scoreboard, failure_modes: dict[str, int]) -> Summary:
        settings, suite, hashes = self.run.settings, self.suite, case_hashes(self.suite)
        really_run = [case for case in self.tally.cases.values() if case.totals]
        splits = {case.facets.get("split", "") for case in really_run}
        split = "+".join(sorted(splits)) if splits and all(splits) else None
        complete = not (self.problems.unfinished or self.problems.endings["outage"])
        marks = {INCOMPLETE: not complete, READS_THE_LABEL: find_agent(settings.agent).needs_label}
        cited = [
            f"{suite.name} v{suite.index.version} ({short_hash(hashes)})",
            split and f"split {split}",
            f"{len(really_run):,} of {several(len(hashes), 'case')}",
        ]
        return Summary(
            **dict(board),
            run=str(self.run.folder),
            suite=suite.name,
            suite_version=suite.index.version,
            suite_hash=short_hash(hashes),
            suite_cases=len(hashes),
            split=split,
            citation=", ".join(filter(None, cited)),
            agent=settings.agent,
            agent_hash=settings.agent_version.source_hash if settings.agent_version else None,
            agent_revision=settings.agent_version.revision if settings.agent_version else None,
            model=settings.model.name if settings.model else None,
            toolset=settings.toolset,
            isolation=settings.isolation,
            repeats=settings.repeats,
            tags=settings.tags,
            failure_modes=failure_modes,
            complete=complete,
            marks=[mark for mark, applies in marks.items() if applies],
            warnings=warnings_about([self.problems]),
        )


def summarise(run: Run, suite: Suite) -> Summary:
    return RunResult(run, suite).summary


def score_runs(runs: Sequence[Run], suite_place: str | Path | None = None) -> list[RunResult]:
    return [RunResult(run, suite_of(run, suite_place)) for run in runs]
