from pathlib import Path
from typing import Annotated

from crosscause.cli.options import AsJson, argument, print_json, switch
from crosscause.cli.scores import SuiteOverride


def command(
    runs: Annotated[list[Path], argument("RUN", "Runs, or results in the benchmark's layout.")],
    suite: SuiteOverride = None,
    searches: Annotated[bool, switch("--searches", "List where each attempt looked first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print DistDebug-Bench's tables for one run, or a row for each of several."""
    from crosscause.runs.distdebug.aggregation import paired_difference
    from crosscause.runs.distdebug.results import score_results
    from crosscause.viewer.terminal.distdebug import print_leaderboard, print_results

    everyone = [score_results(run, suite) for run in runs]
    for other in everyone[1:]:
        other.against_first = paired_difference(everyone[0], other)
    if as_json:
        print_json({"runs": everyone})
    elif len(everyone) > 1 and not searches:
        print_leaderboard(everyone)
    else:
        for scored in everyone:
            print_results(scored, searches)
