from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from crosscause.cli.options import AsJson, argument, option, show
from crosscause.cli.scores import SuiteOverride, TagFilter
from crosscause.errors import InputError
from crosscause.plurals import several
from crosscause.progress import Progress

if TYPE_CHECKING:
    from crosscause.runs.store import Run

Format = Literal["csv", "parquet", "pack", "atif", "distdebug"]
_ROW_FORMATS = ("csv", "parquet")
_FORMATS = (
    "csv or parquet: a row for each attempt. pack: a folder to publish, which anyone can rescore. "
    "atif: trajectories in the Agent Trajectory Interchange Format. distdebug: DistDebug-Bench's results layout. "
    "Default: csv or parquet if --out ends so, and otherwise atif."
)


def command(
    run: Annotated[Path, argument("RUN", "The --out folder of `eval`, or a folder of runs.")],
    out: Annotated[Path, option("PATH", "A file for csv and parquet. Otherwise a new folder.")],
    format: Annotated[Format | None, option("NAME", _FORMATS)] = None,
    suite: SuiteOverride = None,
    tag: TagFilter = None,
    as_json: AsJson = False,
) -> None:
    """Write attempts with their scores for other tools to read, or pack runs for publication."""
    from crosscause.files.outputs import FILE, NEW_FOLDER, check_output
    from crosscause.runs.store import find_runs
    from crosscause.viewer.terminal import console

    ending = out.suffix.lower().removeprefix(".")
    chosen = format or (ending if ending in _ROW_FORMATS else "atif")
    check_output(out, FILE if chosen in _ROW_FORMATS else NEW_FOLDER, [run, suite])
    runs = find_runs(run, tag or ())
    with console.progress_bar() as progress:
        attempts = _export(runs, chosen, suite, out, progress)
    left_out = max(0, sum(each.settings.planned_attempts for each in runs) - attempts)
    why = "unfinished, or not at a labelled code case" if chosen == "distdebug" else "unfinished"
    said = f"Wrote {several(attempts, 'attempt')} to {out}."
    if left_out:
        said += f" Left out as {why}: {left_out:,}."
    if chosen == "pack":
        said += " It holds the evidence and the labels of the cases that were run."
    show({"out": out, "format": chosen, "attempts": attempts, "left_out": left_out}, as_json, said)


def _export(runs: Sequence["Run"], format: str, suite: str | None, out: Path, progress: Progress) -> int:
    """Returns the number of attempts written."""
    from crosscause.files.outputs import write_output
    from crosscause.runs.atif import export_atif
    from crosscause.runs.attempt_table import as_parquet, attempt_rows
    from crosscause.runs.distdebug.export import export_results
    from crosscause.runs.pack import write_pack
    from crosscause.runs.results import score_runs, suite_of
    from crosscause.viewer.runs.tables import pack_readme, rows_as_csv

    if format in _ROW_FORMATS:
        if not (rows := attempt_rows(runs, suite)):
            raise InputError(f"{runs[0].folder}: has no finished attempt yet. Resume it first.")
        write_output(out, as_parquet(rows) if format == "parquet" else rows_as_csv(rows).encode("utf-8-sig"))
        return len(rows)
    if format == "pack":
        return sum(cell.attempts for cell in write_pack(score_runs(runs, suite), out, pack_readme, progress).runs)
    if len(runs) > 1:
        raise InputError(f"The format {format} holds one run. Give one, such as {runs[0].folder}.")
    return (export_atif if format == "atif" else export_results)(runs[0], suite_of(runs[0], suite), out, progress)
