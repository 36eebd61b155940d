from pathlib import Path
from typing import Annotated

import typer

from crosscause.cli.options import (
    BaseUrlOption,
    LeanOption,
    ModelOption,
    VotesOption,
    guided_options,
    print_json,
)
from crosscause.errors import InputError


def command(
    report: Annotated[
        str,
        typer.Argument(metavar="REPORT", help="A text file, a report.json, a bug's folder, or - for standard input."),
    ],
    source: Annotated[Path, typer.Option(metavar="DIR", help="The top of the project's source.")],
    top: Annotated[int, typer.Option(metavar="K", min=1, max=100, help="How many blocks to give.")] = 3,
    log: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="A log of the failure. Repeatable.")] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print DistDebug-Bench's diagnosis.json, whose end_line is exclusive.")
    ] = False,
    model: ModelOption = None,
    base_url: BaseUrlOption = None,
    lean: LeanOption = None,
    votes: VotesOption = 1,
) -> None:
    """Find the source lines behind a bug report. It needs no model, and can hand its leads to one."""
    from crosscause.ingest.bug_report import read_bug_report, read_log
    from crosscause.ingest.distdebug import diagnosis_document
    from crosscause.locate.indexing import open_index
    from crosscause.locate.locator import locate
    from crosscause.viewer.terminal.console import progress_bar
    from crosscause.viewer.terminal.locate import print_location, print_model_answer

    if not model and (base_url or lean or votes > 1):
        raise InputError("--base-url, --lean and --votes are for a model. Add --model PROVIDER:MODEL, or drop them.")
    text, attached = read_bug_report(report)
    logs = [read_log(path) for path in (*attached, *(log or ()))]
    if model:
        from crosscause.agents.providers import ModelSettings
        from crosscause.runs.locate import locate_with_model

        settings = ModelSettings(name=model, base_url=base_url)
        with progress_bar() as progress:
            answer = locate_with_model(source, text, logs, settings, guided_options(lean, votes), progress)
        answer.diagnosis.blocks[top:] = []
        if as_json:
            print_json(diagnosis_document(answer.diagnosis.explanation, answer.diagnosis.blocks))
        else:
            print_model_answer(answer, source)
        return
    with progress_bar() as progress:
        index = open_index(source, progress)
    location = locate(index, text, logs, top)
    if as_json:
        print_json(diagnosis_document(location.description, location.blocks))
    else:
        print_location(location, index)
