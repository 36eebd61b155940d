from pathlib import Path
from typing import Annotated

import typer

from crosscause.cli.options import AsJson, print_json
from crosscause.cli.scores import SuiteOverride, enforce


def command(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN RUN", help="Runs or sweeps. The first is the baseline.")],
    suite: SuiteOverride = None,
    fail_if_worse: Annotated[
        bool, typer.Option("--fail-if-worse", help="Exit with 1 if a run is worse by the paired test.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Compare runs case by case: the differences in their scores, and the cases that were fixed or broken."""
    from crosscause.runs.comparison import compare
    from crosscause.viewer.terminal.comparison import print_comparison

    comparison = compare(runs, suite)
    (print_json if as_json else print_comparison)(comparison)
    judged = [each for each in comparison.differences if fail_if_worse and (each.worse or each.p_worse is None)]
    enforce([], judged, all(summary.complete for summary in comparison.runs))
