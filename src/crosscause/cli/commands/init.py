import shlex
from pathlib import Path
from typing import Annotated

from crosscause.cli.options import AsJson, argument, option, show


def command(
    folder: Annotated[Path, argument("DIR", "Where the target goes.")] = Path(),
    url: Annotated[
        str | None, option("URL", "Your app's address. Default: http://localhost:3000.", name="--url")
    ] = None,
    shipped: Annotated[
        str | None, option("NAME", "Copy a shipped target: otel-demo or tractor-store.", name="--from")
    ] = None,
    schema: Annotated[
        str | None, option("KIND", "Only print the JSON Schema of a target, journey, faults or scenario file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Start a target file for your own app, with a journey, a fault and a scenario."""
    from crosscause.lab.targets.scaffold import schema_text, start_target
    from crosscause.lab.targets.target import TARGET_FILE

    if schema:
        print(schema_text(schema), end="")
        return
    files = start_target(folder, url, shipped)
    wrote = f"Wrote {folder / TARGET_FILE} and {len(files) - 1} files beside it."
    then = f"With the app running: crosscause capture {shlex.quote(str(folder / 'scenarios'))} --out my-suite"
    show({"target": folder / TARGET_FILE, "files": files}, as_json, f"{wrote}\n{then}")
