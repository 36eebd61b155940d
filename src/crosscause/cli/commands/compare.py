from pathlib import Path
from typing import Annotated

from crosscause.cli.options import AsJson, argument, show, switch
from crosscause.cli.scores import SuiteOverride, enforce


def command(
    runs: Annotated[list[Path], argument("RUN RUN", "Runs or sweeps. The first is the baseline.")],
    suite: SuiteOverride = None,
    fail_if_worse: Annotated[
        bool, switch("--fail-if-worse", "Exit with 1 if a run is worse by the paired test.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Compare runs case by case: the differences in their scores, and the cases that were fixed or broken."""
    from crosscause.runs.comparison import compare
    from crosscause.viewer.terminal.comparison import print_comparison

    comparison = compare(runs, suite)
    show(comparison, as_json, print_comparison)
    judged = [each for each in comparison.differences if fail_if_worse and (each.worse or each.p_worse is None)]
    enforce([], judged, all(summary.complete for summary in comparison.runs))
