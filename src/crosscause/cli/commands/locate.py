from pathlib import Path
from typing import Annotated

from crosscause.cli.options import (
    BaseUrlOption,
    LeanOption,
    ModelOption,
    VotesOption,
    argument,
    guided_model,
    option,
    show,
    switch,
)


def command(
    report: Annotated[str, argument("REPORT", "A text file, a report.json, a bug's folder, or - for standard input.")],
    source: Annotated[Path, option("DIR", "The top of the project's source.")],
    top: Annotated[int, option("K", "How many blocks to give.", min=1, max=100)] = 3,
    log: Annotated[list[Path] | None, option("FILE", "A log of the failure. Repeatable.")] = None,
    as_json: Annotated[
        bool, switch("--json", "Print DistDebug-Bench's diagnosis.json, whose end_line is exclusive.")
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
    from crosscause.viewer.terminal.console import progress_bar, warn
    from crosscause.viewer.terminal.locate import print_location, print_model_answer

    settings, guidance = guided_model(model, base_url, lean, votes)
    text, attached = read_bug_report(report)
    logs = [read_log(path) for path in (*attached, *(log or ()))]
    unread = (path for path, content in zip(log or (), logs[len(attached) :], strict=True) if not content)
    warn(f"{path}: is empty or is not text, so it was not read." for path in unread)
    if settings:
        from crosscause.runs.single import locate_with_model

        with progress_bar() as progress:
            answer = locate_with_model(source, text, logs, settings, guidance, progress)
        answer.diagnosis.blocks[top:] = []
        document = diagnosis_document(answer.diagnosis.explanation, answer.diagnosis.blocks)
        show(document, as_json, lambda _: print_model_answer(answer, source))
        return
    with progress_bar() as progress:
        index = open_index(source, progress)
    location = locate(index, text, logs, top)
    show(diagnosis_document(location.description, location.blocks), as_json, lambda _: print_location(location, index))
