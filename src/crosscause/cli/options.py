"""Arguments and options that several commands share, and the one way to print JSON."""

import json
from typing import Annotated, Any, Literal

import typer

from crosscause.errors import InputError

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
SuiteArgument = Annotated[str, typer.Argument(metavar="SUITE", help="A suite's folder, or the bundled `core`.")]
CaseArgument = Annotated[str, typer.Argument(metavar="CASE", help="A case's folder, or an id in `core`.")]
ModelOption = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="PROVIDER:MODEL",
        help="openai, anthropic, google, azure, bedrock, vertex, openrouter, ollama or compatible.",
    ),
]
BaseUrlOption = Annotated[str | None, typer.Option("--base-url", metavar="URL", help="The provider's address.")]
LeanOption = Annotated[
    Literal["precision", "recall"] | None, typer.Option(help="Name few blocks or many.", rich_help_panel="Guided")
]
VotesOption = Annotated[
    int,
    typer.Option(min=1, metavar="N", help="Investigate N times; abstain unless all agree.", rich_help_panel="Guided"),
]


def guided_options(lean: str | None, votes: int, without: list[str] | None = None) -> dict[str, Any]:
    chosen = {"lean": lean, "votes": votes if votes > 1 else None, "without": sorted(set(without or ()))}
    return {name: value for name, value in chosen.items() if value}


def key_values(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise InputError(f"{pair!r} has no value. Write it as KEY=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs or ())


def print_json(document: Any) -> None:
    """Print plain data, dataclasses or pydantic models as one JSON document."""
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(document, inf_nan_mode="null"), indent=2))
