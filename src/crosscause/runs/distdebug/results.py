"""Scores a run of ours, or a results folder in DistDebug-Bench's layout, by that benchmark's rules."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from crosscause.agents.registry import find_agent
from crosscause.cases.attempt import OUTCOMES, Attempt
from crosscause.cases.case import Case
from crosscause.cases.label import Label
from crosscause.cases.suite import Suite
from crosscause.errors import InputError
from crosscause.ingest.distdebug import bug_name, diagnosed_ranges, diagnosis_document, gold_ranges, open_suite
from crosscause.plurals import several
from crosscause.runs.distdebug.aggregation import (
    BenchmarkScores,
    Bug,
    SubmittedRanges,
    score_benchmark,
)
from crosscause.runs.distdebug.difficulty import difficulty
from crosscause.runs.distdebug.folders import bug_folders, read_attempt, setting_of
from crosscause.runs.leakage import FLAGGED, Guard, Leak, flagged_count
from crosscause.runs.results import scored_attempts, suite_of
from crosscause.runs.store import SETTINGS, Run
from crosscause.runs.traces import trace_of
from crosscause.scoring.intervals import Estimate

_MOST_LISTED = 10


class BenchmarkResults(BenchmarkScores):
    """One model in one harness."""

    run: str
    """The folder that was scored."""
    model: str | None
    harness: str | None
    attempts: int
    outcomes: dict[str, int]
    flagged_attempts: int
    """Set aside by the leakage guard."""
    leakage: dict[str, list[Leak]]
    """Attempts that are in the scores although they name the issue or the fix."""
    warnings: list[str]
    against_first: Estimate | None = None
    """Block coverage less that of the first results, bug by bug."""


def is_results_folder(folder: Path) -> bool:
    return not (folder / SETTINGS).exists() and bool(bug_folders(folder))


def score_results(folder: Path, suite_place: str | None = None) -> BenchmarkResults:
    if (folder / SETTINGS).exists():
        run = Run.open(folder)
        return score_run(run, suite_of(run, suite_place))
    if not is_results_folder(folder):
        raise InputError(f"{folder}: neither a run nor a folder of BUG/run-NN/diagnosis.json. Check the path.")
    if suite_place is None:
        raise InputError(f"{folder}: holds DistDebug-Bench results. Name the benchmark's checkout with --suite.")
    return _score_folder(folder, open_suite(suite_place))


def bug_of(case: Case, label: Label) -> Bug:
    gold, origin = gold_ranges(label), label.provenance.origin
    facets = {
        "difficulty": "|".join(difficulty(case.manifest.alert, gold, origin.get("difficulty", ()))),
        "pattern": str(origin.get("pattern") or "").capitalize(),
        "system": case.manifest.app,
        "subset": case.manifest.split,
    }
    return Bug(bug_name(label) or case.id, gold, {table: value for table, value in facets.items() if value})


def attempts_by_bug(run: Run, suite: Suite) -> list[tuple[Bug, Guard | None, list[Attempt]]]:
    """Every bug that the run set out to attempt, with its attempts in order."""
    attempts: dict[str, list[Attempt]] = {case_id: [] for case_id in run.settings.case_ids}
    for scored in scored_attempts(run, suite):
        attempts[scored.case.id].append(scored.attempt)
    bugs = [
        (bug_of(case, label), Guard.of(case, label), sorted(attempts[case.id], key=lambda attempt: attempt.repeat))
        for case in map(suite.case, attempts)
        if case.manifest.kind == "code" and (label := suite.label(case.id))
    ]
    if not bugs:
        raise InputError(
            f"{run.folder}: has no labelled code cases, and DistDebug-Bench's rules apply only to those. "
            "Use `score`, or `export --format atif`."
        )
    return bugs


def answer_of(run: Run, attempt: Attempt, guard: Guard | None = None) -> SubmittedRanges:
    name, usage = f"run-{attempt.repeat:02}", attempt.usage
    if attempt.diagnosis is None:
        return SubmittedRanges(name, None, outcome=attempt.outcome)
    document = diagnosis_document(attempt.diagnosis.explanation, attempt.diagnosis.blocks)
    effort = {"api_calls": usage.requests, "total_tokens": usage.tokens, "cost": usage.dollars}
    trace, text = trace_of(run.journal(attempt.key)), json.dumps(document, indent=2, ensure_ascii=False)
    leaks = guard.findings(trace) if guard else ()
    return SubmittedRanges(name, diagnosed_ranges(document), text, effort, trace.steps, leaks, attempt.outcome)


def score_run(run: Run, suite: Suite) -> BenchmarkResults:
    bugs, settings = attempts_by_bug(run, suite), run.settings
    answers = [(bug, [answer_of(run, attempt, guard) for attempt in attempts]) for bug, guard, attempts in bugs]
    warnings = ["Commands ran without a sandbox."] if "none" in settings.isolation.values() else []
    warnings += _skipped(suite)
    if not find_agent(settings.agent).uses_tools:
        warnings.append("The agent saw no source: this measures what the model remembers or can guess.")
    model = settings.model.name if settings.model else None
    return _results(run.folder, answers, model, settings.agent, flagged_count(run), warnings)


def _score_folder(folder: Path, suite: Suite) -> BenchmarkResults:
    labelled = [(case, label) for case in suite if (label := suite.label(case.id))]
    known = {(bug_name(label) or case.id).lower(): (case, label) for case, label in labelled}
    bugs, warnings = [], []
    for name, runs in bug_folders(folder).items():
        if name.lower() not in known:
            warnings.append(f"{folder / name}: skipped, since {suite.name} has no such bug.")
            continue
        case, label = known[name.lower()]
        guard = Guard.of(case, label)
        bugs.append((bug_of(case, label), [read_attempt(run, guard, warnings) for run in runs]))
    if not bugs:
        raise InputError(f"{folder}: has results for no bug of {suite.name}. Check --suite.")
    more = [f"And {len(warnings) - _MOST_LISTED} more like these."] if len(warnings) > _MOST_LISTED else []
    model, harness = setting_of(folder, "model"), setting_of(folder, "harness", "agent")
    flagged = len(list((folder / FLAGGED).glob("**/*run-[0-9]*/")))
    return _results(folder, bugs, model, harness, flagged, _skipped(suite) + warnings[:_MOST_LISTED] + more)


def _results(
    folder: Path,
    bugs: Sequence[tuple[Bug, Sequence[SubmittedRanges]]],
    model: str | None,
    harness: str | None,
    flagged: int,
    warnings: list[str],
) -> BenchmarkResults:
    outcomes = Counter(answer.outcome for _, answers in bugs for answer in answers)
    return BenchmarkResults(
        **dict(score_benchmark(bugs)),
        run=str(folder),
        model=model,
        harness=harness,
        attempts=outcomes.total(),
        outcomes={outcome: outcomes[outcome] for outcome in OUTCOMES},
        flagged_attempts=flagged,
        leakage={f"{bug.name}/{a.run}": list(a.leaks) for bug, answers in bugs for a in answers if a.leaks},
        warnings=warnings,
    )


def _skipped(suite: Suite) -> list[str]:
    count = f"Skipped {several(len(suite.skipped), 'bug')} that could not be read."
    return [count, *suite.skipped[:_MOST_LISTED]] if suite.skipped else []
