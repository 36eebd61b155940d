from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crosscause.cli.import_options import with_import_flags
from crosscause.cli.options import (
    AsJson,
    BaseUrlOption,
    LeanOption,
    ModelOption,
    VotesOption,
    argument,
    guided_model,
    option,
    print_json,
    switch,
)
from crosscause.errors import InputError, unknown_name

if TYPE_CHECKING:
    from crosscause.ingest.options import ImportOptions
    from crosscause.triage.baseline import Baseline
    from crosscause.triage.grouping import DiagnosedRun

_CONDITIONS = ("app", "test", "setup", "unexplained", "flaky", "new", "any")
_IN_CI = "In CI"


@with_import_flags
def command(
    paths: Annotated[
        list[Path], argument("PATH", "Playwright's results folder or reports, traces, HARs, logs, or a case.")
    ],
    healthy: Annotated[list[Path] | None, option("PATH", "Files of a passing run of the same journey.")] = None,
    source: Annotated[Path | None, option("DIR", "The app's code, to find the lines at fault.")] = None,
    out: Annotated[Path | None, option("CASE", "Keep the files as a case, to look up the cited ids.")] = None,
    markdown: Annotated[bool, switch("--markdown", "Print Markdown, for a CI summary.")] = False,
    html: Annotated[Path | None, option("FILE", "Also write a page to explore.")] = None,
    as_json: AsJson = False,
    baseline: Annotated[
        Path | None, option("DIR", "Keep passing tests and seen causes here, and compare with them.", _IN_CI)
    ] = None,
    fail_on: Annotated[
        list[str] | None, option("LIST", f"Exit with 1 on any of: {', '.join(_CONDITIONS)}.", _IN_CI)
    ] = None,
    github: Annotated[bool, switch("--github", "Also write the job's summary and annotations.", _IN_CI)] = False,
    model: ModelOption = None,
    base_url: BaseUrlOption = None,
    lean: LeanOption = None,
    votes: VotesOption = 1,
    *,
    options: "ImportOptions",
) -> None:
    """Say why tests failed, from the files you already have. It runs offline and needs no model."""
    from crosscause.files.outputs import NEW_FOLDER, PAGE, check_output
    from crosscause.triage.diagnoser import Diagnoser
    from crosscause.triage.inputs import Gatherer
    from crosscause.triage.sentences import headline
    from crosscause.viewer import diagnosis_github
    from crosscause.viewer.diagnosis_markdown import as_markdown
    from crosscause.viewer.terminal.console import err, printable, progress_bar
    from crosscause.viewer.terminal.diagnosis import show_run, show_warnings

    if markdown + as_json + github > 1:
        raise InputError("--markdown, --json and --github each print to standard output. Choose one.")
    settings, guidance = guided_model(model, base_url, lean, votes)
    conditions = _conditions(fail_on or [])
    given = [*paths, *(healthy or ()), source]
    check_output(html, PAGE, given)
    check_output(out, NEW_FOLDER, given)
    kept = _open_baseline(baseline, [*paths, *(healthy or ())]) if baseline else None
    if github:
        diagnosis_github.summary_file()
    with ExitStack() as cleanup, progress_bar() as progress:
        diagnoser = Diagnoser(progress, options.components, source, settings, guidance)
        gatherer = Gatherer(options, progress, cleanup, out, source if model or out else None, kept)
        run = diagnoser.diagnose_run(gatherer.gather(paths, healthy or ()), kept)
        notes = _write_page(html, run, source) if html else []
    if not (html or out or model):  # No picture leaves this process.
        run.warnings = [warning for warning in run.warnings if "screenshot" not in warning.lower()]
    show_warnings(run)
    if as_json:
        print_json(run.to_json(headline(run)))
    elif markdown:
        print(as_markdown(run), end="")
    else:
        show_run(run)
    if github:
        diagnosis_github.write_summary(run)
        print(*diagnosis_github.annotations(run), sep="\n")
    for note in notes:
        err.print(printable(note), style="dim", soft_wrap=True)
    if run.has(conditions):
        raise typer.Exit(1)


def _conditions(lists: list[str]) -> list[str]:
    names = [name.lower().replace("set-up", "setup") for each in lists for name in each.replace(",", " ").split()]
    if unknown := [name for name in names if name not in _CONDITIONS]:
        raise InputError(f"--fail-on: {unknown_name('condition', unknown[0], _CONDITIONS)}")
    return names


def _open_baseline(folder: Path, inputs: list[Path]) -> "Baseline":
    """Inside an input, the next run would read its files as evidence, unless it is in a hidden folder."""
    from crosscause.triage.baseline import Baseline

    place = folder.resolve()
    for path in (path for path in inputs if place.is_relative_to(path.resolve())):
        if not any(part.startswith(".") for part in place.relative_to(path.resolve()).parts):
            raise InputError(f"{folder}: lies in {path}, an input. Keep the baseline in a folder of its own.")
    return Baseline(folder)


def _write_page(html: Path, run: "DiagnosedRun", source: Path | None) -> list[str]:
    from crosscause.viewer.incident.view import IncidentView
    from crosscause.viewer.report import write_incidents

    views = [
        IncidentView(test.subject.case, analysis=test.analysis, healthy=test.subject.healthy, source=source)
        for test in run.tests
        if test.subject
    ]
    return [*write_incidents(html, views, run), f"Wrote {html}."]
