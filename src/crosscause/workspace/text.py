"""Source files as text, with the line numbers that git and compilers give them."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from crosscause.files import decode_text, is_binary, wide_encoding

MAX_FILE_BYTES = 64 * 2**20


def source_text(data: bytes) -> str | None:
    """Decode source, or return None if it is binary. A lone CR starts a line only if the file has no other breaks."""
    if is_binary(data):
        return None
    if not wide_encoding(data) and b"\r" in data and b"\n" in data:
        data = data.replace(b"\r", b"")
    return decode_text(data)


def split_lines(text: str) -> list[str]:
    """Split at line feeds only. `str.splitlines` would also split at form feeds."""
    return text.removesuffix("\n").split("\n") if text else []


def read_source(path: Path) -> str | None:
    """None for what is binary, too large, unreadable or no ordinary file."""
    try:
        return source_text(path.read_bytes()) if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES else None
    except OSError:
        return None


def walk_files(root: Path, skip_folder: Callable[[str], bool] = lambda path: False) -> Iterator[str]:
    """The ordinary files under `root` as relative paths, in one order on every machine. Links are not followed."""
    pending = [""]
    while pending:
        prefix = pending.pop()
        try:
            with os.scandir(root / prefix) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except OSError:
            continue
        yield from (prefix + entry.name for entry in entries if entry.is_file(follow_symlinks=False))
        folders = [prefix + entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        pending += [f"{folder}/" for folder in reversed(folders) if not skip_folder(folder)]
