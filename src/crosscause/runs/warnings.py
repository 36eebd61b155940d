"""What to know before reading scores. A warning is given once, however many runs it is about."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from more_itertools import map_reduce

from crosscause.agents.attempting import CRASHED
from crosscause.agents.interruptions import CUT_OFF, REFUSED
from crosscause.agents.journal import NoteEvent
from crosscause.cases.attempt import Attempt
from crosscause.plurals import several
from crosscause.runs.leakage import FLAGGED, flagged_count
from crosscause.runs.store import ATTEMPTS, Run

FEWEST_MODEL_REPEATS = 3
_MOST_NAMED = 4


_ENDINGS = {
    "outage": "{attempts} ended in an infrastructure error, which the scores leave out. The first: {first}\n{resume}",
    CRASHED: "The agent crashed in {attempts}. A crash scores 0. The first: {first}",
    CUT_OFF: "A reply was cut off in {attempts}, which then scored 0. Raise --max-output-tokens in a new run.",
    REFUSED: "The model refused to answer in {attempts}. A refusal scores 0.",
}
"""The warning for each bad ending. But for outages, an ending is known by how its reason begins."""


@dataclass
class Problems:
    """What went wrong in one run's attempts."""

    run: Run
    skipped_bugs: Sequence[str]
    endings: Counter[str] = field(default_factory=Counter)
    """Attempts by a key of `_ENDINGS`, or else by `submitted` and `missed`."""
    first: dict[str, str] = field(default_factory=dict)
    """The first reason of each ending."""
    unlabelled: set[str] = field(default_factory=set)
    unmetered: str | None = None
    """Why the cost is unknown, if not for want of a price. `None` until an attempt's cost is unknown."""

    def add(self, attempt: Attempt, labelled: bool) -> None:
        reason = attempt.reason or ""
        by_outcome = {"submitted": "submitted", "infrastructure_error": "outage"}.get(attempt.outcome)
        ending = by_outcome or next(filter(reason.startswith, _ENDINGS), "missed")
        self.endings[ending] += 1
        self.first.setdefault(ending, reason.removeprefix(CRASHED).strip())
        if attempt.usage.dollars is None and self.unmetered is None:
            notes = (event for event in self.run.journal(attempt.key) if isinstance(event, NoteEvent))
            self.unmetered = next((note.text for note in notes if note.kind == "unmetered"), "")
        if not labelled:
            self.unlabelled.add(attempt.case_id)

    @property
    def unfinished(self) -> int:
        return max(0, self.run.settings.planned_attempts - self.endings.total())


def how_to_resume(run: Run) -> str:
    """The sentence that says how to resume. Without --out the same command would begin a new run."""
    out = run.folder.parent if run.settings.in_sweep else run.folder
    return f"To resume, run the same command with --out {shlex.quote(str(out))}"


def warnings_about(runs: Sequence[Problems], resume: Callable[[Run], str] = how_to_resume) -> list[str]:
    """The warnings for these runs. One that is about only some of them begins with their names."""

    def named(affected: Sequence[Problems]) -> str:
        if len(affected) == len(runs):
            return ""
        more = f" and {len(affected) - _MOST_NAMED} more" if len(affected) > _MOST_NAMED else ""
        return f"{', '.join(each.run.name for each in affected[:_MOST_NAMED])}{more}: "

    cautions = map_reduce(((text, each) for each in runs for text in _cautions(each.run)), itemgetter(0), itemgetter(1))
    found = [*_losses(runs, resume), *((affected, text) for text, affected in cautions.items())]
    if any(each.run.settings.model and each.run.settings.repeats < FEWEST_MODEL_REPEATS for each in runs):
        advice = f"Use --repeats {FEWEST_MODEL_REPEATS} or more before you compare scores."
        found.append((runs, f"Models vary from run to run. {advice}"))
    return [named(affected) + text for affected, text in found]


def _losses(runs: Sequence[Problems], resume: Callable[[Run], str]) -> Iterator[tuple[Sequence[Problems], str]]:
    if hit := [each for each in runs if each.unfinished]:
        planned = several(sum(each.run.settings.planned_attempts for each in hit), "attempt")
        yield hit, f"Unfinished: {sum(each.unfinished for each in hit):,} of {planned}. {resume(hit[0].run)}"
    for ending, text in _ENDINGS.items():
        if hit := [each for each in runs if each.endings[ending]]:
            attempts = several(sum(each.endings[ending] for each in hit), "attempt")
            yield hit, text.format(attempts=attempts, first=hit[0].first[ending], resume=resume(hit[0].run))
    if hit := [each for each in runs if each.unmetered]:
        yield hit, f"The cost is unknown. {hit[0].unmetered}"
    if hit := [each for each in runs if each.skipped_bugs]:
        bugs = hit[0].skipped_bugs
        yield hit, f"Skipped {several(len(bugs), 'bug')} that could not be read. {' '.join(bugs[:5])}"
    if hit := [each for each in runs if each.first.get("missed") and not each.endings["submitted"]]:
        yield hit, f"No attempt was submitted. The first: {hit[0].first['missed']}"
    if hit := [each for each in runs if each.unfinished and each.run.damaged_lines]:
        yield hit, f"Skipped {several(sum(each.run.damaged_lines for each in hit), 'damaged line')} in {ATTEMPTS}."
    if hit := [each for each in runs if each.unlabelled]:
        cases = several(len({case for each in hit for case in each.unlabelled}), "case")
        yield hit, f"No label yet for {cases}. Score the run later with `crosscause score --suite`."
    if hit := [each for each in runs if flagged_count(each.run)]:
        attempts = several(sum(flagged_count(each.run) for each in hit), "attempt")
        yield hit, f"The leakage guard set aside {attempts} for naming the issue or fix: {FLAGGED}/"


def _cautions(run: Run) -> Iterator[str]:
    settings = run.settings
    if settings.resumed_with:
        yield f"Crosscause {' and '.join(settings.releases)} worked on this run. Their prompts and tools may differ."
    if settings.earlier_agent_versions:
        yield "The agent's files changed after this run began, so some attempts were made by the earlier code."
    if settings.replay_of:
        yield "This is a replay: the replies and their cost are the recording's."
    if "none" in settings.isolation.values():
        yield "The agent ran without a sandbox, so it could have read the labels."
