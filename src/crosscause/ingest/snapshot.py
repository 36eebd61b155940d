"""Copies a source tree into a case, without what is ignored, generated, binary or secret."""

import os
import subprocess
from pathlib import Path

from crosscause.errors import InputError
from crosscause.ingest.limits import MAX_SOURCE_BYTES, MAX_SOURCE_FILE_BYTES, MAX_SOURCE_FILES, MIB
from crosscause.redaction.redactor import Redactor
from crosscause.redaction.source import is_key_file

_GENERATED = {"node_modules", "__pycache__", "venv", "dist", "target", "test-results", "playwright-report"}


def copy_source(folder: Path, target: Path, redactor: Redactor) -> tuple[int, int]:
    """Return how many files were copied, and how many left out. Masks keep every line at its number."""
    names = _listed_by_git(folder) or _all_under(folder)
    if len(names) > MAX_SOURCE_FILES:
        raise InputError(f"{folder}: holds more than the limit of {MAX_SOURCE_FILES:,} files. Give a part of it.")
    copied = size = 0
    for name in sorted(names):
        if (text := _text_of(folder / name, folder)) is None or "\\" in name or not name.isprintable():
            continue
        copied, size = copied + 1, size + len(text)
        if size > MAX_SOURCE_BYTES:
            raise InputError(
                f"{folder}: holds more than the limit of {MAX_SOURCE_BYTES // MIB} MiB. Give a part of it."
            )
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_bytes(redactor.source(text, name).encode())
    return copied, len(names) - copied


def _listed_by_git(folder: Path) -> list[str]:
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    try:
        listed = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return []
    return [name for name in set(map(os.fsdecode, listed.split(b"\0"))) if name and not _in_generated_folder(name)]


def _in_generated_folder(name: str) -> bool:
    return any(part == "node_modules" or part.endswith(".tmp") for part in name.split("/")[:-1])


def _all_under(folder: Path) -> list[str]:
    names = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in _GENERATED and not name.startswith(".")]
        names += [Path(parent, name).relative_to(folder).as_posix() for name in files]
    return names


def _text_of(path: Path, folder: Path) -> str | None:
    if not path.is_file() or not path.resolve().is_relative_to(folder.resolve()) or is_key_file(path.name):
        return None
    if path.stat().st_size > MAX_SOURCE_FILE_BYTES or b"\0" in (data := path.read_bytes()):
        return None
    return data.decode(errors="replace")
