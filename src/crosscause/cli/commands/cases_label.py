from pathlib import Path
from typing import Annotated

import typer

from crosscause.cli.options import AsJson, print_json


def command(
    case: Annotated[str, typer.Argument(metavar="CASE", help="An imported case's folder, or its id in the suite.")],
    suite: Annotated[
        Path, typer.Option("--suite", metavar="SUITE", help="Your suite's folder. It is made if need be.")
    ],
    causes: Annotated[
        list[str] | None,
        typer.Option("--cause", metavar="COMPONENT/LAYER/TYPE", help="Other accepted forms may follow after commas."),
    ] = None,
    healthy: Annotated[bool, typer.Option("--healthy", help="Nothing in the app was broken.")] = False,
    decoys: Annotated[
        list[str] | None,
        typer.Option("--decoy", metavar="COMPONENT/LAYER/TYPE", help="A real fault that did not cause the failure."),
    ] = None,
    evidence: Annotated[
        list[str] | None,
        typer.Option("--evidence", metavar="ID[,ID]", help="Decisive evidence. Any one id of a list serves."),
    ] = None,
    blocks: Annotated[
        list[str] | None, typer.Option("--block", metavar="FILE:START-END", help="Source lines at fault.")
    ] = None,
    description: Annotated[str, typer.Option("--description", metavar="TEXT", help="What went wrong.")] = "",
    author: Annotated[str | None, typer.Option("--author", metavar="NAME", help="Who states the answer.")] = None,
    group: Annotated[str | None, typer.Option("--group", metavar="NAME", help="Joins cases of one incident.")] = None,
    components: Annotated[
        Path | None, typer.Option("--components", metavar="FILE", help="The app's components, to add to the case's.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Change the label that the case already has.")] = False,
    as_json: AsJson = False,
) -> None:
    """Give an imported case its answer, and add it to a private suite that `eval` can run."""
    from crosscause.ingest.components import read_components
    from crosscause.ingest.labelling import TypedLabel, label_case
    from crosscause.viewer.terminal.imports import show_label

    answer = TypedLabel(causes or (), healthy, decoys or (), evidence or (), blocks or (), description, author, group)
    stored, label = label_case(case, suite, answer, read_components(components) if components else (), replace)
    if as_json:
        print_json({"id": stored.id, "suite": str(suite), "label": label})
    else:
        show_label(stored, label, suite)
