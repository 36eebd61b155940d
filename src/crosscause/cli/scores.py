"""What `eval` and `score` share: how the scores are printed, and the gates that can fail them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from crosscause.cli.options import option, print_json
from crosscause.errors import InputError

if TYPE_CHECKING:
    from crosscause.runs.comparison import RunDifference
    from crosscause.runs.evaluate import FinishedRuns
    from crosscause.runs.settings import RunSettings

_RESULTS = "Results"
FailUnder = Annotated[
    list[str] | None,
    option("KEY=X", "Exit with 1 if a mean is lower, as in exact=0.8.", _RESULTS),
]
FailIfWorseThan = Annotated[
    Path | None,
    option("RUN", "Exit with 1 if worse than this run or sweep.", _RESULTS),
]
TableFormat = Annotated[
    Literal["markdown", "csv", "latex"] | None,
    option("NAME", "Print as markdown, csv or latex.", _RESULTS, name="--format"),
]
Metric = Annotated[str | None, option("KEY", "The table's metric. Default: the headline.", _RESULTS)]
SuiteOverride = Annotated[str | None, option("SUITE", "Where the suite and its labels are now.", name="--suite")]
TagFilter = Annotated[list[str] | None, option("NAME", "Only runs with this tag. Repeatable.")]


@dataclass
class Reporter:
    """Made before any work, so that a mistake in these flags costs no run."""

    fail_under: Sequence[str] | None
    baseline: Path | None
    format: str | None
    metric: str | None
    as_json: bool
    suite: str | None = None

    def __post_init__(self) -> None:
        from crosscause.runs.gates import check_metric, parse_gates
        from crosscause.runs.results import score_runs
        from crosscause.runs.store import find_runs

        if self.as_json and self.format:
            raise InputError("--json and --format each say what to print. Leave one out.")
        if self.metric:
            check_metric(self.metric)
        self.gates: Mapping[str, float] = parse_gates(self.fail_under or [])
        self._baselines = score_runs(find_runs(self.baseline), self.suite) if self.baseline else []

    def check_baseline(self, folder: Path, settings: "RunSettings") -> None:
        """Refuse a baseline that could not judge the run in `folder`."""
        from crosscause.runs.comparison import baseline_for, no_baseline, refuse_disjoint

        if not self._baselines:
            return
        if not (baseline := baseline_for(folder.resolve().name, self._baselines)):
            raise no_baseline(self.baseline, folder.name)
        if baseline.run.folder.resolve() == folder.resolve():
            raise InputError(f"{folder}: is its own baseline, so the gate could never fail. Give an earlier run.")
        refuse_disjoint(baseline.run, settings.case_ids, str(folder))

    def conclude(self, finished: "FinishedRuns", as_table: bool) -> None:
        """Print the scores. Exit with 1 if they are incomplete or fail a gate."""
        from crosscause.runs.comparison import compare_with
        from crosscause.runs.gates import failed_gates

        self._print(finished, as_table)
        failures = [
            f"{result.run.name}: {failure}" if as_table else failure
            for result in finished.results
            for failure in failed_gates(self.gates, result.summary.metrics)
        ]
        differences = compare_with(self._baselines, finished.results).differences if self._baselines else []
        used = {difference.baseline for difference in differences}
        failures += [
            f"The baseline {result.run.folder} is incomplete, so it cannot judge every case. Resume it first."
            for result in self._baselines
            if not result.summary.complete and str(result.run.folder) in used
        ]
        enforce(failures, differences, all(result.summary.complete for result in finished.results))

    def _print(self, finished: "FinishedRuns", as_table: bool) -> None:
        from crosscause.viewer.runs.tables import FORMATS
        from crosscause.viewer.terminal import console, scores

        if self.as_json:
            print_json(finished.table() if as_table else finished.summary())
        elif self.format:
            table = finished.table()
            print(FORMATS[self.format](table, self.metric or table.headline), end="")
            console.warn(table.warnings)
        elif as_table or self.metric:
            table = finished.table()
            scores.print_sweep(table, self.metric or table.headline)
        else:
            scores.print_summary(finished.summary())


def enforce(failures: Sequence[str], differences: Sequence["RunDifference"] = (), complete: bool = True) -> None:
    """Report the gates on standard error. A comparison with no scored case fails its gate."""
    from crosscause.viewer.terminal.comparison import print_gate
    from crosscause.viewer.terminal.console import err, say

    for failure in failures:
        say(failure, "red", err)
    for difference in differences:
        print_gate(difference)
    if failures or not complete or any(difference.worse or difference.p_worse is None for difference in differences):
        raise typer.Exit(1)
