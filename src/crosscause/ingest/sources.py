"""The files of an import, wherever they lie: on disk, compressed, or inside archives."""

import io
import posixpath
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, AnyStr

from crosscause.files import decode_text, encodable, wide_encoding
from crosscause.ingest.limits import MAX_DOCUMENT_BYTES, MIB
from crosscause.ingest.report import Unusable

HEAD_BYTES = 2**16
_BLOCK_BYTES = 2**17
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


@dataclass
class Source:
    name: str
    """As shown to the user. An archive's member is `archive.zip/member`."""
    size: int
    open: Callable[[], IO[bytes]]
    neighbour: Callable[[str], "Source | None"] = field(default=lambda _: None, repr=False)
    """A file that this one names, such as a HAR's body. It is never outside this file's folder."""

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
        """All of the text, as UTF-8 without a byte-order mark."""
        if self.size > MAX_DOCUMENT_BYTES:
            raise _too_large("One JSON document")
        data = self.start(self.size)
        if encoding := wide_encoding(data):
            data = data.decode(encoding, errors="replace").encode()
        return data.removeprefix(_BYTE_ORDER_MARK)

    def lines(self) -> Iterator[bytes]:
        return (line for block in self.blocks() for line in lines_of(block))

    def blocks(self) -> Iterator[bytes]:
        """Runs of whole lines that end in LF or CR LF. UTF-16 and UTF-32 become UTF-8, and other bytes stay."""
        head = self.head
        encoding = wide_encoding(head)
        with self.open() as file:
            if not encoding and (b"\n" in head or b"\r" not in head):
                yield from _blocks_of(file)
            else:
                # Latin-1 passes bytes through as they are, for a file that only has unusual line endings.
                text = io.TextIOWrapper(file, encoding or "latin-1", errors="replace")
                yield from (block.encode("utf-8" if encoding else "latin-1") for block in _blocks_of(text))


def lines_of(block: bytes) -> list[bytes]:
    """A block's lines, without their endings and byte-order marks."""
    return [line.rstrip(b"\r").removeprefix(_BYTE_ORDER_MARK) for line in block.removesuffix(b"\n").split(b"\n")]


def _blocks_of(file: IO[AnyStr]) -> Iterator[AnyStr]:
    while start := file.read(_BLOCK_BYTES):
        rest = file.readline(MAX_DOCUMENT_BYTES + 1)
        if len(rest) > MAX_DOCUMENT_BYTES:
            raise _too_large("One line")
        yield start + rest


def _too_large(what: str) -> Unusable:
    return Unusable(
        f"{what} is larger than the limit of {MAX_DOCUMENT_BYTES // MIB} MiB. "
        "Export a shorter time range, or JSON lines."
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
