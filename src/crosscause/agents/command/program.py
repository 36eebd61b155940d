"""From `command:PROGRAM ARGUMENTS` or a preset's name to a program that is known to exist."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from crosscause.agents.command.briefing import Briefing
from crosscause.agents.command.installation import entry_of, needs_of
from crosscause.agents.command.presets import PRESETS, Start
from crosscause.agents.providers import ModelSettings
from crosscause.agents.registry import COMMAND
from crosscause.errors import InputError


@dataclass(frozen=True)
class Program:
    executable: Path
    words: list[str]
    """The arguments that the user typed."""
    start: Callable[[Briefing], Start]
    readable: dict[str, Path]
    """What it is shown in the sandbox: its installation, the files on its command line, and each --mount."""
    passed: dict[str, str]
    """The variables of --pass-env."""


def find_program(command: str, model: ModelSettings | None, options: Mapping[str, Any]) -> Program:
    words: list[str] = []
    if preset := PRESETS.get(command):
        if model is None or model.provider not in preset.providers:
            raise InputError(
                f"{command} needs --model PROVIDER:MODEL, with the provider {' or '.join(preset.providers)}."
            )
        name, remedy, start = preset.program, f"Install it with: {preset.install}", partial(preset.start, model)
    else:
        name, *words = _split(command)
        if model is None and any("{model}" in word or "{model_url}" in word for word in words):
            raise InputError("The command line holds {model} or {model_url}. Pass --model PROVIDER:MODEL.")
        # The program starts in an empty folder, so a file is named to it by its whole path.
        words = [_absolute(word) if _is_file(word) else word for word in words]
        remedy, start = "Check its path.", partial(_fill_in, words)
    found = shutil.which(os.path.expanduser(name))  # noqa: PTH111
    if found is None and os.sep in name and _is_file(name):
        raise InputError(f"The agent's program {name!r} is not executable. Run: chmod +x {shlex.quote(name)}")
    if found is None:
        raise InputError(f"The agent's program {name!r} was not found. {remedy}")
    executable = entry_of(Path(_absolute(found)))
    shown = {path: Path(path) for path in map(_absolute, (*filter(_is_file, words), *options.get("mounts", ())))}
    if missing := [path for path in shown.values() if not path.exists()]:
        raise InputError(f"--mount {missing[0]}: no such file or folder. Check the path.")
    if unset := [variable for variable in options.get("pass_env", ()) if variable not in os.environ]:
        raise InputError(f"--pass-env {unset[0].partition('=')[0]}: not set here. Export it, and give only its name.")
    passed = {variable: os.environ[variable] for variable in options.get("pass_env", ())}
    return Program(executable, words, start, needs_of(executable) | shown, passed)


def _split(command: str) -> list[str]:
    try:
        words = shlex.split(command.removeprefix(COMMAND))
    except ValueError as error:
        raise InputError(f"--agent command: {str(error).lower()}. Quote it as you would for a shell.") from None
    if not words:
        raise InputError("--agent command: names no program. Write it as 'command:PROGRAM ARGUMENTS'.")
    return words


def _is_file(word: str) -> bool:
    return os.path.isfile(word)  # noqa: PTH113 (pathlib raises on a word that is too long for a name)


def _absolute(path: str) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (resolving links would lead out of a virtual environment)


def _fill_in(words: list[str], briefing: Briefing) -> Start:
    values = briefing.placeholders() | {"task": briefing.task}
    return Start([re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), word) for word in words])
