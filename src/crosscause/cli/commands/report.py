from pathlib import Path
from typing import Annotated

from crosscause.cli.options import AsJson, argument, option, show
from crosscause.cli.scores import SuiteOverride


def command(
    paths: Annotated[list[str], argument("RUN", "Runs, audits, cases, or folders of them.")],
    out: Annotated[Path, option("FILE", "The HTML file to write.")],
    max_attempts: Annotated[int, option("N", "How many attempts or audited runs keep their steps.", min=0)] = 300,
    max_cases: Annotated[int, option("N", "How many cases keep their evidence, missed ones first.", min=0)] = 10,
    suite: SuiteOverride = None,
    as_json: AsJson = False,
) -> None:
    """Write runs or an audit as one HTML file that opens offline."""
    from crosscause.files.outputs import PAGE, check_output
    from crosscause.viewer.library import Library
    from crosscause.viewer.report import write_report
    from crosscause.viewer.terminal.console import progress_bar, warn

    check_output(out, PAGE, paths)
    library = Library.open(paths, suite)
    warn(f"Skipped {reason}" for reason in library.skipped)
    with progress_bar() as progress:
        left_out = write_report(out, library, max_attempts, max_cases, progress)
    size = out.stat().st_size
    lines = [f"Wrote {out} ({size / 1e6:.1f} MB).", *(f"Left out: {note}" for note in left_out)]
    show({"file": out, "bytes": size, "left_out": left_out}, as_json, "\n".join(lines))
