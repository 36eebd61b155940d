from pathlib import Path
from typing import Annotated

from crosscause.cli.options import AsJson, argument, show
from crosscause.cli.scores import (
    FailIfWorseThan,
    FailUnder,
    Metric,
    Reporter,
    SuiteOverride,
    TableFormat,
    TagFilter,
    enforce,
)
from crosscause.errors import InputError

_RUN = "The --out folder of `eval`, a folder of runs, a pack, or DistDebug results."


def command(
    run: Annotated[Path, argument("RUN", _RUN)],
    suite: SuiteOverride = None,
    tag: TagFilter = None,
    format: TableFormat = None,
    metric: Metric = None,
    fail_under: FailUnder = None,
    fail_if_worse_than: FailIfWorseThan = None,
    as_json: AsJson = False,
) -> None:
    """Score saved runs again, without running their agents."""
    from crosscause.runs.distdebug.results import is_results_folder, score_results
    from crosscause.runs.evaluate import FinishedRuns
    from crosscause.runs.gates import failed_gates
    from crosscause.runs.results import score_runs
    from crosscause.runs.store import find_runs, is_run, run_folders
    from crosscause.viewer.terminal.distdebug import print_results

    reporter = Reporter(fail_under, fail_if_worse_than, format, metric, as_json, suite)
    if not run_folders(run) and is_results_folder(run):
        if tag or format or metric or fail_if_worse_than:
            raise InputError(f"{run}: holds DistDebug-Bench results. Give only --suite, --fail-under and --json.")
        results = score_results(run, suite)
        show(results, as_json, print_results)
        enforce(failed_gates(reporter.gates, results.metrics))
        return
    runs = find_runs(run, tag or ())
    for each in runs:
        reporter.check_baseline(each.folder, each.settings)
    reporter.conclude(FinishedRuns(score_runs(runs, suite)), as_table=not is_run(run))
