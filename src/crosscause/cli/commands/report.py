from pathlib import Path
from typing import Annotated

import typer

from crosscause.cli.options import AsJson, print_json
from crosscause.cli.scores import SuiteOverride


def command(
    paths: Annotated[list[str], typer.Argument(metavar="RUN", help="Runs, audits, cases, or folders of them.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")],
    max_attempts: Annotated[
        int, typer.Option(min=0, metavar="N", help="How many attempts or audited runs keep their steps.")
    ] = 300,
    max_cases: Annotated[
        int, typer.Option(min=0, metavar="N", help="How many cases keep their evidence, missed ones first.")
    ] = 10,
    suite: SuiteOverride = None,
    as_json: AsJson = False,
) -> None:
    """Write runs or an audit as one HTML file that opens offline."""
    from crosscause.files.outputs import PAGE, check_output
    from crosscause.viewer.library import Library
    from crosscause.viewer.report import write_report
    from crosscause.viewer.terminal.console import err, printable, progress_bar
    from crosscause.viewer.terminal.console import out as console

    check_output(out, PAGE, paths)
    library = Library.open(paths, suite)
    for reason in library.skipped:
        err.print(printable(f"Skipped {reason}"), style="yellow", soft_wrap=True)
    with progress_bar() as progress:
        left_out = write_report(out, library, max_attempts, max_cases, progress)
    size = out.stat().st_size
    if as_json:
        print_json({"file": out, "bytes": size, "left_out": left_out})
        return
    console.print(printable(f"Wrote {out} ({size / 1e6:.1f} MB)."), soft_wrap=True)
    for note in left_out:
        console.print(printable(f"Left out: {note}"), style="dim")
