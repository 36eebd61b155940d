"""Opening zip, tar, gzip and Zstandard within limits. Nothing is ever written under a member's own name."""

import errno
import gzip
import io
import posixpath
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import IO, Any, TypeVar, cast

import zstandard

from crosscause.files import encodable
from crosscause.files.scratch import scratch_folder
from crosscause.ingest import limits
from crosscause.ingest.limits import MIB
from crosscause.ingest.report import Unusable
from crosscause.ingest.sources import Source, member_within

T = TypeVar("T")

DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, zstandard.ZstdError, EOFError)
"""What reading a damaged archive raises."""

_MARKS = {b"PK\x03\x04": "zip", b"PK\x05\x06": "zip", b"\x1f\x8b": "gzip", zstandard.FRAME_HEADER: "zstd"}
_UNPACK_YOURSELF = "If you trust it, unpack it yourself and import the folder."


class OverLimit(Exception):
    """Refuses the whole of the outermost archive, with whatever else is in it."""


def archive_kind(source: Source) -> str | None:
    head = source.head
    is_tar = head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]
    return next((kind for mark, kind in _MARKS.items() if head.startswith(mark)), "tar" if is_tar else None)


class _Reopened(io.RawIOBase):
    """A file that is open only while it is read, since a results folder can hold more zips than may be open at once."""

    def __init__(self, source: Source) -> None:
        self._source, self._position = source, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._source.size)[whence]
        if not 0 <= position < 2**62:
            raise OSError(errno.EINVAL, "an offset lies outside the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        with self._source.open() as file:
            file.seek(self._position)
            data = file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class Unpacker:
    """Opens one file given by the user and the archives inside it, which share its allowance."""

    def __init__(self, outermost: Source, cleanup: ExitStack) -> None:
        self._allowance, self.cleanup = _allowance_for(outermost.size), cleanup
        self._spent = self._members = 0

    def members(self, source: Source, kind: str) -> dict[str, Source]:
        """The files in a zip or tar, by their names within it."""
        file = io.BufferedReader(_Reopened(self._seekable(source)))
        members: dict[str, Source] = {}
        for name, size, opener in _zip_members(file) if kind == "zip" else _tar_members(file):
            self._spend(size)
            self._members += 1
            if self._members > limits.MAX_FILES:
                raise OverLimit(f"Holds more than the limit of {limits.MAX_FILES:,} files. {_UNPACK_YOURSELF}")
            name = posixpath.normpath(encodable(name).replace("\\", "/"))
            neighbour = partial(member_within, members, posixpath.dirname(name))
            members[name] = Source(f"{source.name}/{name}", size, opener, neighbour)
        return members

    def decompressed(self, source: Source, kind: str) -> Source:
        """What a gzip or Zstandard file holds."""
        with source.open() as file:
            if kind == "gzip":
                read = gzip.GzipFile(fileobj=file, mode="rb").read1
            else:
                read = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True).read
            return replace(self._copy(read, consumed=file.tell), name=source.name, neighbour=source.neighbour)

    def _seekable(self, source: Source) -> Source:
        """The source itself if it is on disk or in memory. Otherwise a copy, since seeking in an archive is slow."""
        with source.open() as file:
            is_member = not isinstance(getattr(file, "raw", file), io.FileIO | io.BytesIO)
            return self._copy(file.read) if is_member else source

    def _copy(self, read: Callable[[int], bytes], consumed: Callable[[], int] | None = None) -> Source:
        """Copy a stream to a scratch file. The ratio is checked as it flows, so a large bomb is refused at once."""
        path = self.cleanup.enter_context(scratch_folder()) / "content"
        cut_short = False
        with path.open("wb") as copy:
            try:
                while block := read(MIB):
                    self._spend(len(block))
                    copy.write(block)
                    if consumed and copy.tell() > _allowance_for(consumed()):
                        raise _expands_beyond(_allowance_for(consumed()))
            except DAMAGE:
                if not copy.tell():
                    raise
                cut_short = True
        return replace(Source.on_disk(path), cut_short=cut_short)

    def _spend(self, size: int) -> None:
        self._spent += size
        if self._spent > self._allowance:
            raise _expands_beyond(self._allowance)


def _allowance_for(size: int) -> int:
    return min(max(limits.FREE_EXPANSION_BYTES, limits.MAX_EXPANSION_RATIO * size), limits.MAX_EXPANDED_BYTES)


def _expands_beyond(allowance: int) -> OverLimit:
    return OverLimit(
        f"Expands to more than {allowance // MIB:,} MiB, past the limit of {limits.MAX_EXPANSION_RATIO} times its size "
        f"or {limits.MAX_EXPANDED_BYTES // MIB // 1024} GiB. {_UNPACK_YOURSELF}"
    )


_Member = tuple[str, int, Callable[[], IO[bytes]]]


def _zip_members(file: IO[bytes]) -> list[_Member]:
    archive = _in_zip(zipfile.ZipFile, file)
    files = [info for info in archive.infolist() if info.filename and not info.is_dir()]
    if any(info.flag_bits & 1 for info in files):
        raise Unusable(f"Is protected by a password. {_UNPACK_YOURSELF}")
    # Only these two methods stop at a member's declared size, on which the allowance relies.
    if any(info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in files):
        raise Unusable(f"Is compressed with another method than deflate. {_UNPACK_YOURSELF}")
    if bomb := next((info for info in files if info.file_size > _allowance_for(info.compress_size)), None):
        raise _expands_beyond(_allowance_for(bomb.compress_size))
    return [(info.filename, info.file_size, partial(_in_zip, archive.open, info)) for info in files]


def _in_zip(open_it: Callable[[Any], T], what: object) -> T:
    """Call zipfile, and raise `BadZipFile` for the kinds of damage for which it raises other errors."""
    try:
        return open_it(what)
    except (NotImplementedError, ValueError) as error:
        raise zipfile.BadZipFile(str(error)) from error


def _tar_members(file: IO[bytes]) -> list[_Member]:
    archive = tarfile.TarFile(fileobj=file)
    opener = cast(Callable[[tarfile.TarInfo], IO[bytes]], archive.extractfile)
    return [(info.name, info.size, partial(opener, info)) for info in archive if info.isreg()]


def without_compression_suffix(name: str) -> str:
    return re.sub(r"(?i)\.(?:gz|gzip|zst|zstd)$", "", name)
