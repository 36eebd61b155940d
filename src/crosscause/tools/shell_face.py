"""The tools as shell commands: one for each tool, for agents that have a shell and no MCP client."""

import json
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from crosscause.errors import unknown_name
from crosscause.tools.service import ToolService
from crosscause.tools.tool import ToolError, ToolResult, ToolSpec

MAX_ARGUMENT_BYTES = 2**20
USAGE = "Arguments are KEY=VALUE pairs, or one JSON object (`-` reads it from standard input)."


def install_commands(specs: Sequence[ToolSpec], folder: Path, seen_as: Path, python: str, port: int, path: str) -> None:
    """Fill `folder`/bin. The agent knows `folder` as `seen_as`, and `path` is where `shell_route` answers."""
    (folder / "bin").mkdir()
    shutil.copyfile(Path(__file__).with_name("shell_client.py"), folder / "bin" / ".client.py")
    start = shlex.join([python, "-I", "-S", str(seen_as / "bin" / ".client.py"), str(port), path, str(seen_as)])
    for spec in specs:
        command = folder / "bin" / spec.name
        command.write_text(f'#!/bin/sh\nexec {start} {spec.name} "$@"\n')
        command.chmod(0o755)


def describe(spec: ToolSpec) -> str:
    """A command's `--help`."""
    lines = [f"{spec.name}: {spec.description}"]
    for name, schema in spec.parameters.get("properties", {}).items():
        required = "(required)" if name in spec.parameters.get("required", ()) else ""
        lines.append("  ".join(["", *filter(None, (f"{name}={_shape(schema)}", required, schema.get("description")))]))
    return "\n".join(lines)


def _shape(schema: dict[str, Any]) -> str:
    if "items" in schema:
        return f"[{_shape(schema['items'])}, ...]"
    if "properties" in schema:
        return "{" + ", ".join(f'"{name}": {_shape(part)}' for name, part in schema["properties"].items()) + "}"
    return "|".join(map(str, schema.get("enum", ()))) or str(schema.get("type", "value")).upper()


def read_words(words: Sequence[str], spec: ToolSpec) -> dict[str, Any] | str:
    """Take `KEY=VALUE`, `--key value`, `--key=value` and a bare `--flag`, or pass on one JSON object as it is."""
    if len(words) == 1 and words[0].lstrip().startswith("{"):
        return words[0]
    arguments: dict[str, Any] = {}
    pending = list(reversed(words))
    while pending:
        word = pending.pop()
        key, has_value, value = word.partition("=")
        name = key.removeprefix("--").replace("-", "_")
        schema = spec.parameters.get("properties", {}).get(name, {})
        if not has_value:
            if not word.startswith("--"):
                raise ToolError(f"{word[:200]!r} has no name. {USAGE}\n{describe(spec)}")
            is_flag = schema.get("type") == "boolean" and pending[-1:] not in (["true"], ["false"])
            if not (is_flag or pending):
                raise ToolError(f"{word[:200]} has no value. {USAGE}")
            value = "true" if is_flag else pending.pop()
        arguments[name] = _structured(value, schema) if schema.get("type") in ("array", "object") else value
    return arguments


def _structured(value: str, schema: dict[str, Any]) -> Any:
    """JSON, or for a list of plain values, commas."""
    try:
        parsed = json.loads(value)
    except (ValueError, RecursionError):
        return value if value.lstrip().startswith(("[", "{")) else re.findall(r"[^,\s]+", value)
    return [parsed] if schema["type"] == "array" and not isinstance(parsed, list) else parsed


def shell_route(service: ToolService, path: str) -> Route:
    specs = {spec.name: spec for spec in service.specs}

    async def run(request: Request) -> ToolResult:
        name, body = request.path_params["name"], bytearray()
        async for chunk in request.stream():
            body += chunk[: MAX_ARGUMENT_BYTES + 1 - len(body)]
        if name not in specs:
            raise ToolError(unknown_name("tool", name, specs))
        if len(body) > MAX_ARGUMENT_BYTES:
            raise ToolError(f"The arguments are longer than the limit of {MAX_ARGUMENT_BYTES:,} bytes. Shorten them.")
        words = body.decode("utf-8-sig", errors="replace").split("\0")[:-1]
        if words in (["--help"], ["-h"]):
            return ToolResult(f"{describe(specs[name])}\n{USAGE}")
        return await service.call(name, read_words(words, specs[name]))

    async def answer(request: Request) -> Response:
        try:
            result = await run(request)
        except ToolError as error:
            result = ToolResult(str(error), is_error=True)
        text = result.text.encode(errors="replace")
        headers = {"x-text-bytes": str(len(text)), "x-exit-status": "2" if result.is_error else "0"}
        if result.image:
            name = next(iter(result.evidence_ids), "image")
            headers["x-image"] = f"{name}.{result.image.media_type.rpartition('/')[2]}"
        return Response(text + (result.image.data if result.image else b""), headers=headers)

    return Route(f"{path}/{{name}}", answer, methods=["POST"])
