from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crosscause.cli.import_options import with_import_flags
from crosscause.cli.options import AsJson, print_json

if TYPE_CHECKING:
    from crosscause.ingest.options import ImportOptions


@with_import_flags
def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Files, folders and archives of one run.")],
    out: Annotated[Path, typer.Option("--out", metavar="CASE", help="The folder for the new case.")],
    healthy: Annotated[
        list[Path] | None, typer.Option("--healthy", metavar="PATH", help="Files of a passing run of the same journey.")
    ] = None,
    source: Annotated[
        Path | None, typer.Option("--source", metavar="DIR", help="The app's code, to keep a copy.")
    ] = None,
    alert: Annotated[
        str | None, typer.Option("--alert", metavar="TEXT", help="The symptom, as agents are told it.")
    ] = None,
    case_id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="The case's id. Otherwise a random one.")
    ] = None,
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
    if as_json:
        print_json({"id": case.id, "case": str(out), **report.to_json()})
    else:
        show_import(case, report)
