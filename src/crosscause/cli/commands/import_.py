from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from crosscause.cli.import_options import with_import_flags
from crosscause.cli.options import AsJson, argument, option, show

if TYPE_CHECKING:
    from crosscause.ingest.options import ImportOptions


@with_import_flags
def command(
    paths: Annotated[list[Path], argument("PATH", "Files, folders and archives of one run.")],
    out: Annotated[Path, option("CASE", "The folder for the new case.")],
    healthy: Annotated[list[Path] | None, option("PATH", "Files of a passing run of the same journey.")] = None,
    source: Annotated[Path | None, option("DIR", "The app's code, to keep a copy.")] = None,
    alert: Annotated[str | None, option("TEXT", "The symptom, as agents are told it.")] = None,
    case_id: Annotated[str | None, option("ID", "The case's id. Otherwise a random one.", name="--id")] = None,
    as_json: AsJson = False,
    *,
    options: "ImportOptions",
) -> None:
    """Make a case from your own traces, HARs, logs and metrics, with their secrets masked."""
    from crosscause.files.outputs import NEW_FOLDER, check_output
    from crosscause.ingest.importer import import_case
    from crosscause.viewer.terminal.console import progress_bar
    from crosscause.viewer.terminal.imports import show_import

    check_output(out, NEW_FOLDER, [*paths, *(healthy or ()), source])
    options = replace(options, alert=alert, case_id=case_id)
    with progress_bar() as progress:
        case, report = import_case(paths, out, healthy or (), source, options, progress)
    show({"id": case.id, "case": str(out), **report.to_json()}, as_json, lambda _: show_import(case, report))
