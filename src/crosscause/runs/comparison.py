"""Runs set against a baseline, case by case."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from crosscause.errors import InputError
from crosscause.runs.results import RunResult, Summary, score_runs
from crosscause.runs.store import Run, find_runs
from crosscause.runs.warnings import warnings_about
from crosscause.scoring.intervals import Estimate
from crosscause.scoring.regressions import SIGNIFICANCE, ChangedCase, changed_cases, p_worse, scored_pairs
from crosscause.scoring.summary import paired_differences


class RunDifference(BaseModel):
    run: str
    baseline: str
    cases: int
    """The cases that both runs attempted."""
    unpaired_cases: int
    """The cases that only one of them attempted."""
    metrics: dict[str, Estimate]
    """The run's score minus the baseline's."""
    fixed: list[ChangedCase]
    broken: list[ChangedCase]
    p_worse: float | None
    """By the paired test. `None` if no case has a score in both runs."""
    worse: bool


class Comparison(BaseModel):
    runs: list[Summary]
    differences: list[RunDifference]
    warnings: list[str]


def difference(baseline: RunResult, other: RunResult) -> RunDifference:
    ours, theirs = other.run.folder, baseline.run.folder
    shared = sorted(other.tally.cases.keys() & baseline.tally.cases.keys())
    if unlike := [name for name in shared if other.suite.index.cases[name] != baseline.suite.index.cases[name]]:
        raise InputError(
            f"{ours}: its case {unlike[0]} shares only its id with the one in {theirs}. Run both on the same suite."
        )
    refuse_disjoint(baseline.run, other.run.settings.case_ids, str(ours))
    fixed, broken = changed_cases(baseline.tally, other.tally)
    pairs = list(scored_pairs(baseline.tally, other.tally).values())
    p_value = p_worse(pairs) if pairs else None
    return RunDifference(
        run=str(ours),
        baseline=str(theirs),
        cases=len(shared),
        unpaired_cases=len(other.tally.cases.keys() ^ baseline.tally.cases.keys()),
        metrics=paired_differences(baseline.tally, other.tally),
        fixed=fixed,
        broken=broken,
        p_worse=p_value,
        worse=p_value is not None and p_value < SIGNIFICANCE,
    )


def refuse_disjoint(baseline: Run, case_ids: Sequence[str], name: str) -> None:
    if set(baseline.settings.case_ids).isdisjoint(case_ids):
        raise InputError(f"{name}: has no case in common with {baseline.folder}. Run both on the same cases.")


def baseline_for(name: str, baselines: Sequence[RunResult]) -> RunResult | None:
    """The only baseline or, among several, the one whose folder has this name."""
    return baselines[0] if len(baselines) == 1 else next((each for each in baselines if each.run.name == name), None)


def no_baseline(place: Path | None, name: str) -> InputError:
    return InputError(
        f"{place}: holds several runs, and none is named {name}. "
        "Give one run as the baseline, or a sweep of the same agents and models."
    )


def compare_with(baselines: Sequence[RunResult], results: Sequence[RunResult]) -> Comparison:
    matches = [(baseline_for(result.run.name, baselines), result) for result in results]
    pairs = [(match, result) for match, result in matches if match]
    if not pairs:
        raise no_baseline(baselines[0].run.folder.parent, results[0].run.name)
    used = [*dict.fromkeys(baseline for baseline, _ in pairs), *results]
    alone = [f"{result.run.name} has no baseline of that name." for match, result in matches if not match]
    return Comparison(
        runs=[result.summary for result in used],
        differences=[difference(baseline, result) for baseline, result in pairs],
        warnings=[*warnings_about([result.problems for result in used]), *alone],
    )


def compare(places: Sequence[Path], suite_place: str | Path | None = None) -> Comparison:
    """Compare runs with the first place. Given one folder of runs, compare them with its oldest."""
    baselines, *later = map(find_runs, places)
    runs = [run for found in later for run in found]
    if not later:
        baselines, runs = baselines[:1], baselines[1:]
    if not runs:
        raise InputError("There is nothing to compare one run with. Give two runs or more.")
    return compare_with(score_runs(baselines, suite_place), score_runs(runs, suite_place))
