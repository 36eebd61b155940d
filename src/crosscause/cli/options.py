"""Arguments and options that several commands share, and the one way to print JSON."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer

from crosscause.errors import InputError
from crosscause.markdown import printable

if TYPE_CHECKING:
    from crosscause.agents.providers import ModelSettings

T = TypeVar("T")


def option(metavar: str | None, help: str, panel: str | None = None, *, name: str | None = None, **bounds: Any) -> Any:
    """An option for `Annotated`. Its flag is `name`, or else the parameter's."""
    return typer.Option(*filter(None, [name]), metavar=metavar, help=help, rich_help_panel=panel, **bounds)


def switch(name: str, help: str, panel: str | None = None) -> Any:
    return option(None, help, panel, name=name)


def argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help)


_PROVIDERS = "openai, anthropic, google, azure, bedrock, vertex, openrouter, ollama or compatible."

AsJson = Annotated[bool, switch("--json", "Print one JSON document and nothing else.")]
SuiteArgument = Annotated[str, argument("SUITE", "A suite's folder, or the bundled `core` or `deep`.")]
CaseArgument = Annotated[str, argument("CASE", "A case's folder, or a bundled case's id.")]
ModelOption = Annotated[str | None, option("PROVIDER:MODEL", _PROVIDERS)]
BaseUrlOption = Annotated[str | None, option("URL", "The provider's address.")]
LeanOption = Annotated[Literal["precision", "recall"] | None, option(None, "Name few blocks or many.", "Guided")]
VotesOption = Annotated[int, option("N", "Investigate N times; abstain unless all agree.", "Guided", min=1)]


def guided_options(lean: str | None, votes: int, without: list[str] | None = None) -> dict[str, Any]:
    chosen = {"lean": lean, "votes": votes if votes > 1 else None, "without": sorted(set(without or ()))}
    return {name: value for name, value in chosen.items() if value}


def guided_model(
    model: str | None, base_url: str | None, lean: str | None, votes: int
) -> tuple["ModelSettings | None", dict[str, Any]]:
    """The model, if one is named, and the options of the `guided` agent that will use it."""
    if model:
        from crosscause.agents.providers import ModelSettings

        return ModelSettings(name=model, base_url=base_url), guided_options(lean, votes)
    if base_url or lean or votes > 1:
        raise InputError("--base-url, --lean and --votes are for a model. Add --model PROVIDER:MODEL, or drop them.")
    return None, {}


def key_values(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise InputError(f"{pair!r} has no value. Write it as KEY=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs or ())


def show(document: T, as_json: bool, for_people: Callable[[T], None] | str) -> None:
    """Print a command's result as JSON, or else by a function of it or as a sentence."""
    if as_json:
        print_json(document)
    elif isinstance(for_people, str):
        print(printable(for_people))
    else:
        for_people(document)


def print_json(document: Any) -> None:
    """Print plain data, dataclasses or pydantic models as one JSON document."""
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(document, inf_nan_mode="null"), indent=2))
