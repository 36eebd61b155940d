"""The guard for every output: it replaces only what Crosscause wrote, and never an input."""

import hashlib
import os
import re
from collections.abc import Container, Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from crosscause.errors import InputError
from crosscause.files.reading import sha256_of
from crosscause.files.writing import cache_folder, write_atomically

LOCK = ".lock"
_HEAD_BYTES = 4096


class OutputFile(NamedTuple):
    """A kind of file. One is ours if its head matches `signature`, or its hash is in `copies` or was remembered."""

    noun: str
    signature: bytes | None = None
    copies: Container[str] = ()


class OutputFolder(NamedTuple):
    """A kind of folder. One is ours if it holds one of `markers`: a file's glob, and what its head matches."""

    noun: str
    markers: dict[str, bytes]


def _document(*keys: str) -> bytes:
    return rb'(?s)\A(?=.*"format_version":)' + "".join(f'(?=.*"{key}":)' for key in keys).encode()


FILE = OutputFile("a file")
PAGE = OutputFile("a page", rb'(?is)\A<!doctype html>.*(<title>Crosscause</title>|"generator" content="Crosscause)')
DIAGNOSIS = OutputFile("a diagnosis", rb'\A\{\n "verdict": "\w+",\n "causes": ')

NEW_FOLDER = OutputFolder("a new folder", {})
RUN = OutputFolder("a run", {"run.json": _document("crosscause_version")})
AUDIT = OutputFolder("an audit", {"audit.json": _document("inputs")})
QUEUE = OutputFolder("a review queue", {"queue.json": _document("title")})
SUITE = OutputFolder(
    "a suite",
    {  # The index comes with the first admitted case, so a suite may hold only the others.
        "suite.json": _document("content_hash"),
        ".crosscause-pending/suite.json": _document("content_hash"),
        "labels/funnel.jsonl": _document("proposal", "case_id"),
        "rejected/*/case.json": _document("alert"),
        "cases/*/case.json": _document("alert"),
    },
)


def check_output(path: Path | None, kind: OutputFile | OutputFolder, inputs: Iterable[Path | str | None] = ()) -> None:
    """Raise `InputError` unless `path` can be written as a `kind` with nothing lost. Call it before the work starts."""
    if path is None:
        return
    if not path.exists():
        _check_parent(path)
    elif any(given and os.path.exists(given) and path.samefile(given) for given in inputs):  # noqa: PTH110
        raise InputError(f"{path}: is also an input, so it was not written over. Choose another name for the output.")
    elif isinstance(kind, OutputFile):
        _check_file(path, kind)
    else:
        _check_folder(path, kind)


def hold_folder(folder: Path) -> AbstractContextManager[object]:
    """Make an output folder, and keep other processes out of it until the `with` block ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(folder / LOCK, thread_local=False).acquire(blocking=False)
    except Timeout:
        raise InputError(f"{folder}: another process is using it. Wait, or choose another --out.") from None


def write_output(path: Path, content: bytes | str) -> None:
    """Write a file that has no signature, and remember its hash, so that the next run may replace it."""
    data = content.encode() if isinstance(content, str) else content
    write_atomically(path, data)
    with suppress(OSError):  # Without a cache, the next run asks for another name.
        (cache_folder("written") / hashlib.sha256(data).hexdigest()).touch()


def _check_parent(path: Path) -> None:
    parent = next(folder for folder in path.absolute().parents if folder.exists())
    if not parent.is_dir():
        raise InputError(f"{path}: cannot be made, because {parent} is a file. Choose another name.")
    if not os.access(parent, os.W_OK):
        raise InputError(f"{path}: cannot be made, because {parent} is read-only. Choose another place.")


def _check_file(path: Path, kind: OutputFile) -> None:
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Give a file's name.")
    if not path.is_file() or not path.stat().st_size:  # A pipe, a device or an empty file holds nothing to lose.
        return
    if _matches(path, kind.signature):
        return
    if (digest := sha256_of(path)) not in kind.copies and not (cache_folder("written") / digest).exists():
        raise InputError(
            f"{path}: already exists, and is not {kind.noun} that Crosscause wrote. "
            "Choose another name, or remove it first."
        )


def _check_folder(path: Path, kind: OutputFolder) -> None:
    if not path.is_dir():
        raise InputError(f"{path}: is a file. Give a folder for {kind.noun}.")
    if not kind.markers:
        if any(path.iterdir()):
            raise InputError(f"{path}: already exists. Choose another name, or remove it first.")
    elif any(path.glob("[!.]*")) and not any(
        _matches(marker, head) for pattern, head in kind.markers.items() for marker in path.glob(pattern)
    ):
        raise InputError(f"{path}: already holds something that is not {kind.noun}. Choose a new or empty folder.")


def _matches(path: Path, signature: bytes | None) -> bool:
    if signature is None or not path.is_file():
        return False
    with path.open("rb") as file:
        return re.search(signature, file.read(_HEAD_BYTES)) is not None
