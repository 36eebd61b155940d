"""Which files a program needs in the sandbox."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

PYTHON = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
"""Runs the launcher and the shell commands."""

_SYSTEM = (Path("/usr"), Path("/bin"), Path("/sbin"))
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta", "lib/python3*/os.py")

_MOST_HOPS = 16


def needs_of(program: Path, hops: int = _MOST_HOPS) -> dict[str, Path]:
    """The program, the virtual environment or node_modules that it lies in, and the same for its interpreter.

    Everything keeps its path, since programs find their parts by path.
    """
    if not hops or not program.is_file():
        return {}
    root = _installation(program)
    needs = {} if root is None or _in_system(root) else {str(root): root}
    if root is None and not _in_system(program):
        needs[str(program)] = program
    if program.is_symlink():
        return needs | needs_of(_target(program), hops - 1)
    helpers = list(_interpreters(program))
    if root and (settings := root / "pyvenv.cfg").is_file():  # It may hold a copy of its Python, not a link.
        homes = re.findall(r"^home *= *(.+)$", settings.read_text(errors="replace"), re.M)
        helpers += [Path(home.strip(), "python3") for home in homes]
    for helper in helpers:
        needs |= needs_of(helper, hops - 1)
    return needs


def entry_of(program: Path) -> Path:
    """Follow a link such as ~/.local/bin/NAME to where the program is installed, but never out of there."""
    while program.is_symlink() and _installation(program) is None and not _in_system(program):
        program = _target(program)
    return program


def _target(link: Path) -> Path:
    return Path(os.path.normpath(link.parent.resolve() / link.readlink()))


def _in_system(path: Path) -> bool:
    return path == Path("/") or any(path.is_relative_to(folder) for folder in _SYSTEM)


def _installation(program: Path) -> Path | None:
    if packages := [folder for folder in program.parents if folder.name == "node_modules"]:
        return packages[-1]
    prefix = program.parent.parent
    marked = program.parent.name == "bin" and any(any(prefix.glob(mark)) for mark in _ENVIRONMENT_MARKS)
    return prefix if marked else None


def _interpreters(program: Path) -> Iterator[Path]:
    """From the first line, or from the second in the form that pip writes when the path is long."""
    with program.open("rb") as file:
        head = file.read(1024).decode(errors="replace")
    if not head.startswith("#!"):
        return
    words = [word for word in head[2:].partition("\n")[0].split() if not word.startswith("-") and "=" not in word]
    for name in (*words[:2], *re.findall(r"^'''exec' ['\"]?(/.*?)['\"]? \"\$0\"", head, re.M)):
        if found := shutil.which(name):
            yield Path(found).absolute()


def interpreter_folders(program: Path) -> list[str]:
    """For PATH, so that `#!/usr/bin/env node` finds the same node inside."""
    return [str(helper.resolve().parent) for helper in _interpreters(program) if not _in_system(helper.resolve())]
