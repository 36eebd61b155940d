"""Copies a source tree into a case, without what is ignored, generated, binary or secret."""

import os
import re
import shutil
from pathlib import Path

from crosscause.errors import InputError
from crosscause.ingest.limits import MAX_SOURCE_BYTES, MAX_SOURCE_FILE_BYTES, MAX_SOURCE_FILES, MIB
from crosscause.redaction.redactor import Redactor
from crosscause.redaction.source import is_key_file
from crosscause.workspace.git import run_git
from crosscause.workspace.text import read_source, walk_files

_GENERATED = re.compile(r"(?:^|/)(?:\.[^/]*|node_modules|__pycache__|venv|dist|target|test-results|playwright-report)$")
_GENERATED_IN_GIT = re.compile(r"(?:^|/)node_modules/|\.tmp/")


def copy_source(folder: Path, target: Path, redactor: Redactor) -> tuple[int, int]:
    """Return how many files were copied, and how many left out. Masks keep every line at its number."""
    names = _listed_by_git(folder) or list(walk_files(folder, lambda name: bool(_GENERATED.search(name))))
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
    """Empty if the folder is in no repository, or git is not installed."""
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    listed = run_git("-C", folder, "-c", "core.fsmonitor=false", *listing).stdout if shutil.which("git") else b""
    return [name for name in set(os.fsdecode(listed).split("\0")) if name and not _GENERATED_IN_GIT.search(name)]


def _text_of(path: Path, folder: Path) -> str | None:
    allowed = path.is_file() and path.resolve().is_relative_to(folder.resolve()) and not is_key_file(path.name)
    return read_source(path) if allowed and path.stat().st_size <= MAX_SOURCE_FILE_BYTES else None
