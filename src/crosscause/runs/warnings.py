"""What to know before reading scores. A warning is given once, however many runs it is about."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from crosscause.agents.attempting import CRASHED
from crosscause.agents.interruptions import CUT_OFF, REFUSED
from crosscause.agents.journal import NoteEvent
from crosscause.cases.attempt import Attempt
from crosscause.plurals import several
from crosscause.runs.leakage import FLAGGED, flagged_count
from crosscause.runs.store import ATTEMPTS, Run

FEWEST_MODEL_REPEATS = 3
_MOST_NAMED = 4


@dataclass
class Problems:
    """What went wrong in one run's attempts. Only the first reason of each kind is kept."""

    run: Run
    skipped_bugs: Sequence[str]
    attempts: int = 0
    submitted: int = 0
    outages: int = 0
    crashes: int = 0
    cut_off: int = 0
    refused: int = 0
    unlabelled: set[str] = field(default_factory=set)
    first_outage: str | None = None
    first_crash: str | None = None
    first_miss: str | None = None
    unmetered: str | None = None
    """Why the cost is unknown, if not for want of a price."""
    _looked_for_note: bool = False

    def add(self, attempt: Attempt, labelled: bool) -> None:
        reason = attempt.reason
        self.attempts += 1
        self.submitted += attempt.outcome == "submitted"
        self.cut_off += (reason or "").startswith(CUT_OFF)
        self.refused += (reason or "").startswith(REFUSED)
        if attempt.usage.dollars is None and not self._looked_for_note:
            notes = (event for event in self.run.journal(attempt.key) if isinstance(event, NoteEvent))
            self.unmetered = next((note.text for note in notes if note.kind == "unmetered"), None)
            self._looked_for_note = True
        if not labelled:
            self.unlabelled.add(attempt.case_id)
        if attempt.outcome == "infrastructure_error":
            self.outages += 1
            self.first_outage = self.first_outage or reason
        elif reason and reason.startswith(CRASHED):
            self.crashes += 1
            self.first_crash = self.first_crash or reason.removeprefix(CRASHED).strip()
        else:
            self.first_miss = self.first_miss or reason

    @property
    def unfinished(self) -> int:
        return max(0, self.run.settings.planned_attempts - self.attempts)


def how_to_resume(run: Run) -> str:
    """Without --out the same command would begin a new run, and pay for everything again."""
    out = run.folder.parent if run.settings.in_sweep else run.folder
    return f"To resume, run the same command with --out {shlex.quote(str(out))}"


def warnings_about(runs: Sequence[Problems], resume: Callable[[Run], str] = how_to_resume) -> list[str]:
    """A warning that is about some of the runs only begins with their names."""

    def named(affected: Sequence[Problems]) -> str:
        if len(affected) == len(runs):
            return ""
        more = f" and {len(affected) - _MOST_NAMED} more" if len(affected) > _MOST_NAMED else ""
        return f"{', '.join(each.run.name for each in affected[:_MOST_NAMED])}{more}: "

    cautions: dict[str, list[Problems]] = {}
    for each in runs:
        for text in _cautions(each.run):
            cautions.setdefault(text, []).append(each)
    found = [*_losses(runs, resume), *((affected, text) for text, affected in cautions.items())]
    if any(each.run.settings.model and each.run.settings.repeats < FEWEST_MODEL_REPEATS for each in runs):
        advice = f"Use --repeats {FEWEST_MODEL_REPEATS} or more before you compare scores."
        found.append((runs, f"Models vary from run to run. {advice}"))
    return [named(affected) + text for affected, text in found]


def _losses(runs: Sequence[Problems], resume: Callable[[Run], str]) -> Iterator[tuple[Sequence[Problems], str]]:
    if hit := [each for each in runs if each.unfinished]:
        planned = several(sum(each.run.settings.planned_attempts for each in hit), "attempt")
        yield hit, f"Unfinished: {sum(each.unfinished for each in hit):,} of {planned}. {resume(hit[0].run)}"
    if hit := [each for each in runs if each.outages]:
        attempts = several(sum(each.outages for each in hit), "attempt")
        what = f"{attempts} ended in an infrastructure error, which the scores leave out."
        yield hit, f"{what} The first: {hit[0].first_outage}\n{resume(hit[0].run)}"
    if hit := [each for each in runs if each.crashes]:
        attempts = several(sum(each.crashes for each in hit), "attempt")
        yield hit, f"The agent crashed in {attempts}. A crash scores 0. The first: {hit[0].first_crash}"
    if hit := [each for each in runs if each.cut_off]:
        attempts = several(sum(each.cut_off for each in hit), "attempt")
        yield hit, f"A reply was cut off in {attempts}, which then scored 0. Raise --max-output-tokens in a new run."
    if hit := [each for each in runs if each.refused]:
        attempts = several(sum(each.refused for each in hit), "attempt")
        yield hit, f"The model refused to answer in {attempts}. A refusal scores 0."
    if hit := [each for each in runs if each.unmetered]:
        yield hit, f"The cost is unknown. {hit[0].unmetered}"
    if hit := [each for each in runs if each.skipped_bugs]:
        bugs = hit[0].skipped_bugs
        yield hit, f"Skipped {several(len(bugs), 'bug')} that could not be read. {' '.join(bugs[:5])}"
    if hit := [each for each in runs if each.first_miss and not each.submitted]:
        yield hit, f"No attempt was submitted. The first: {hit[0].first_miss}"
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
