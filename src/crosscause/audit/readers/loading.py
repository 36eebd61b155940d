"""Files of runs, plain or compressed, opened within a limit on size."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import zstandard

from crosscause.errors import InputError
from crosscause.files import decode_text

MAX_FILE_BYTES = 2**30
"""After decompression. One AgentRewardBench run can reach 184 MB."""


def open_unpacked(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        magic = file.read(4)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.open(path)  # type: ignore[return-value]
    if magic == zstandard.FRAME_HEADER:
        return zstandard.ZstdDecompressor().stream_reader(path.open("rb"), read_across_frames=True)
    return path.open("rb")


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    size = 0
    while chunk := file.read(2**16):
        size += len(chunk)
        if size > MAX_FILE_BYTES:
            raise InputError(f"larger than the limit of {MAX_FILE_BYTES // 2**20} MiB; split it")
        yield chunk


def head_of(path: Path) -> str:
    with open_unpacked(path) as file:
        return decode_text(file.read(2**14))


def load_bytes(path: Path) -> bytes:
    with open_unpacked(path) as file:
        return b"".join(chunks_of(file))


def load_text(path: Path) -> str:
    return decode_text(load_bytes(path))


def load_json(path: Path) -> Any:
    return json.loads(load_text(path), strict=False)


def load_if_there(path: Path) -> Any:
    """A JSON file that a run may lack. Without it, an empty object."""
    return load_json(path) if path.is_file() else {}


def tail_of(path: Path) -> str | None:
    """The end of a log. `None` if it is missing or empty."""
    return (load_text(path)[-20_000:].strip() or None) if path.is_file() else None
