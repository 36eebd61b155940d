"""The files of an import, wherever they lie: on disk, compressed, or inside archives."""

import io
import posixpath
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

from crosscause.files import decode_text, detect_encoding, encodable, wide_encoding
from crosscause.ingest.limits import MAX_JSON_BYTES, MIB
from crosscause.ingest.report import Unusable

HEAD_BYTES = 2**16
_BLOCK_BYTES = 2**17


@dataclass
class Source:
    name: str
    """As shown to the user. An archive's member is `archive.zip/member`."""
    size: int
    open: Callable[[], IO[bytes]]
    neighbour: Callable[[str], "Source | None"] = field(default=lambda _: None, repr=False)
    """A file that this one names, such as a HAR's body. It is never outside this file's folder."""
    trace: Mapping[str, "Source"] = field(default_factory=dict, repr=False)
    """If this stands for a Playwright trace, the files at its top, by their names."""
    cut_short: bool = False
    """It came out of a compressed file that could not be read to its end."""

    def __str__(self) -> str:
        return self.name

    @classmethod
    def on_disk(cls, path: Path) -> "Source":
        name = encodable(str(path))
        return cls(name, path.stat().st_size, lambda: path.open("rb", HEAD_BYTES), partial(_file_within, path.parent))

    @property
    def file_name(self) -> str:
        return posixpath.basename(self.name.replace("\\", "/"))

    @property
    def head(self) -> bytes:
        return self.start(HEAD_BYTES)

    @property
    def text_head(self) -> str:
        return decode_text(self.head).lstrip("\ufeff")

    def start(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)

    def document(self) -> bytes:
        """All of the file, for what must be parsed in one piece."""
        if self.size > MAX_JSON_BYTES:
            raise _too_large("One JSON document")
        return self.start(self.size).removeprefix(BOM_UTF8)

    def blocks(self) -> Iterator[str]:
        """Runs of whole lines, without the last one's ending. Each is decoded by itself, as a log can mix encodings."""
        wide = wide_encoding(self.head)
        with self.open() as raw:
            file: IO[Any] = io.TextIOWrapper(raw, wide, errors="replace") if wide else raw
            while start := file.read(_BLOCK_BYTES):
                if len(rest := file.readline(MAX_JSON_BYTES + 1)) > MAX_JSON_BYTES:
                    raise _too_large("One line")
                yield (start + rest if wide else _decoded(start + rest)).removesuffix("\n")

    def lines(self) -> Iterator[str]:
        return (line for block in self.blocks() for line in lines_of(block))


def lines_of(block: str) -> list[str]:
    """A block's lines, without the byte-order marks that joining files leaves."""
    return [line.removeprefix("\ufeff") for line in block.split("\n")]


def _decoded(block: bytes) -> str:
    """Decode a block. A lone carriage return ends a line only if the block has no line feed."""
    data = block.replace(b"\0", b"")  # A log that was truncated while open has runs of zero bytes.
    text = data.decode(detect_encoding(data), errors="replace")
    return text.replace("\r\n", "\n") if "\r" in text and "\n" in text else text.replace("\r", "\n")


def _too_large(what: str) -> Unusable:
    return Unusable(
        f"{what} is larger than the limit of {MAX_JSON_BYTES // MIB} MiB. Export a shorter time range, or JSON lines."
    )


def _stays_inside(name: str) -> bool:
    return not (name.startswith("/") or "\\" in name or ":" in name or "\0" in name or ".." in name.split("/"))


def _file_within(folder: Path, name: str) -> Source | None:
    if not _stays_inside(name):
        return None
    try:
        path = (folder / name).resolve()  # a link could lead out as well
        return Source.on_disk(folder / name) if path.is_relative_to(folder.resolve()) and path.is_file() else None
    except (OSError, RuntimeError):
        return None


def member_within(members: Mapping[str, Source], folder: str, name: str) -> Source | None:
    return members.get(posixpath.join(folder, name)) if _stays_inside(name) else None
