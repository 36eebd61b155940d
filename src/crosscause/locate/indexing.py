"""Builds the index of a source tree, and keeps it in the cache under a hash of the source."""

import hashlib
import io
import os
import re
import zipfile
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from crosscause.errors import InputError
from crosscause.files import cache_folder, detect_encoding, write_atomically
from crosscause.locate.index import Index, Numbers, Tables
from crosscause.locate.languages import LANGUAGE_NAMES, is_own_file, is_skipped_folder, is_unread_file
from crosscause.locate.parsing import Function, functions_in
from crosscause.locate.words import PIECE, WORD_BYTES, stem
from crosscause.progress import Progress, silent
from crosscause.workspace.text import source_text, walk_files

FORMAT_VERSION = 3
"""Raise it whenever the same source would give other tables."""
MAX_FILE_BYTES = 2 * 2**20
MAX_TOTAL_BYTES = 2**30
CACHE_BYTES = 2**30
_MINIFIED_LINE_BYTES = 500
_STRETCH_LINES = 30
_STRETCH_MIN_WORDS = 3
_GENERATED = re.compile(rb"Code generated .* DO NOT EDIT|@generated\b")
_NAME_PART = re.compile(rb"[\w\x80-\xff]+")
_TEXT_TABLES = ("names", "identifiers", "stems")


def open_index(root: Path, progress: Progress = silent) -> Index:
    sources = read_sources(root)
    if not sources or not len(index := index_of(sources, progress)):
        raise InputError(f"{root}: holds no {LANGUAGE_NAMES} source outside tests. Give the top of the project.")
    index.root = root
    return index


def read_sources(root: Path) -> dict[str, bytes]:
    """The project's own code: no tests, and nothing vendored, generated or minified.

    A file in a language that we do not read is listed as empty, so that a report which names it can be told so.
    """
    if not root.is_dir():
        raise InputError(f"{root}: not a folder. Give the top of the project's source.")
    sources, total = {}, 0
    names = list(walk_files(root, is_skipped_folder))
    for name in filter(is_own_file, names):
        with suppress(PermissionError, FileNotFoundError), (root / name).open("rb") as file:
            if data := written_by_hand(file.read(MAX_FILE_BYTES + 1)):
                sources[os.fsencode(name).decode(errors="replace")] = data
                total += len(data)
        if total > MAX_TOTAL_BYTES:
            raise InputError(f"{root}: holds more than {MAX_TOTAL_BYTES // 2**30} GiB of source. Give one part of it.")
    return sources | {os.fsencode(name).decode(errors="replace"): b"" for name in filter(is_unread_file, names)}


def written_by_hand(data: bytes) -> bytes | None:
    """A file as the parser needs it, or None if no person wrote it."""
    if len(data) > MAX_FILE_BYTES:
        return None
    if b"\r" in data or b"\0" in data[:8000] or detect_encoding(data[:64]) != "utf-8":
        data = (source_text(data) or "").encode()
    minified = len(data) > 10_000 and len(data) > _MINIFIED_LINE_BYTES * data.count(b"\n")
    compiled = b"\n//# sourceMappingURL=" in data[data.rfind(b"\n", 0, -3) :]
    return None if minified or compiled or _GENERATED.search(data, 0, 1000) else data


def index_of(sources: dict[str, bytes], progress: Progress = silent) -> Index:
    """Keyed by content, since workspaces have random names and all their files have one date."""
    sources = dict(sorted(sources.items()))
    digest = hashlib.sha256(str(FORMAT_VERSION).encode())
    for name, data in sources.items():
        digest.update(f"\0{name}\0{len(data)}\0".encode())
        digest.update(data)
    name = f"{digest.hexdigest()[:32]}.npz"
    # A cache that is damaged, full or read-only costs time and nothing else.
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return Index(sources, _load(cache_folder("locate") / name), reused=True)
    tables = build_tables(sources, progress)
    with suppress(OSError):
        _save(tables, cache_folder("locate") / name)
    return Index(sources, tables, reused=False)


def build_tables(sources: Mapping[str, bytes], progress: Progress = silent) -> Tables:
    vocabulary: defaultdict[bytes, int] = defaultdict(count(1).__next__, {b"": 0})
    number_of = vocabulary.__getitem__
    tokens, rows, names = array("i"), array("i"), []
    for file, (path, data) in enumerate(sources.items()):
        progress("Indexing", file, len(sources))
        for name, start, end, words in _units(path, data):
            owner, method = [b"", b"", *_NAME_PART.findall(name.encode())][-2:]
            names.append(name)
            rows.extend((file, start, end, len(words), number_of(method), number_of(owner)))
            tokens.extend(map(number_of, words))
    files, starts, ends, sizes, methods, owners = np.array(rows, np.int32).reshape(-1, 6).T.copy()
    keys = np.array(tokens, np.int64) << 32 | np.repeat(np.arange(len(names)), sizes)
    postings, counts = np.unique(keys, return_counts=True)
    stems, piece_stem, piece_identifier = _pieces(list(vocabulary))
    return Tables(
        names=names,
        identifiers=list(vocabulary),
        stems=stems,
        unit_file=files,
        unit_start=starts,
        unit_end=ends,
        unit_size=sizes,
        unit_method=methods,
        unit_owner=owners,
        posting_offset=np.searchsorted(postings >> 32, np.arange(len(vocabulary) + 1)).astype(np.int32),
        posting_unit=postings.astype(np.int32),
        posting_count=counts.astype(np.int32),
        piece_stem=piece_stem,
        piece_identifier=piece_identifier,
    )


def _units(path: str, data: bytes) -> Iterator[tuple[str, int, int, list[bytes]]]:
    """The name, first line, last line and identifiers of each unit. Each byte belongs to one unit at most."""
    spaced = data.translate(WORD_BYTES)
    functions = functions_in(path, data)
    position, line = 0, 1
    for number, function in enumerate(functions):
        if function.start_byte >= position:
            if function.start_byte - position > 20:
                yield from _stretches(data[position : function.start_byte], line)
            position, line = function.end_byte, function.end_line
        if not function.is_test:
            yield function.name, function.start_line, function.end_line, _own_words(spaced, functions, number)
    yield from _stretches(data[position:], line)


def _own_words(spaced: bytes, functions: list[Function], number: int) -> list[bytes]:
    words: list[bytes] = []
    position, end = functions[number].start_byte, functions[number].end_byte
    while (number := number + 1) < len(functions) and (inner := functions[number]).start_byte < end:
        words += spaced[position : inner.start_byte].split()
        position = max(position, inner.end_byte)
    return words + spaced[position:end].split()


def _stretches(data: bytes, first_line: int) -> Iterator[tuple[str, int, int, list[bytes]]]:
    first_line += data.count(b"\n", 0, len(data) - len(data.lstrip()))
    lines = data.strip().split(b"\n")
    for offset in range(0, len(lines), _STRETCH_LINES):
        part = lines[offset : offset + _STRETCH_LINES]
        if len(words := b" ".join(part).translate(WORD_BYTES).split()) >= _STRETCH_MIN_WORDS:
            yield "", first_line + offset, first_line + offset + len(part) - 1, words


def _pieces(identifiers: list[bytes]) -> tuple[list[bytes], Numbers, Numbers]:
    spellings: defaultdict[bytes, int] = defaultdict(count(1).__next__, {b"\n": 0})
    pieces = np.fromiter(map(spellings.__getitem__, PIECE.findall(b"\n".join(identifiers))), np.int32)
    stems: defaultdict[bytes, int] = defaultdict(count().__next__)
    stem_of = np.array([0, *(stems[stem(spelling)] for spelling in list(spellings)[1:])], np.int32)
    piece_stem, piece_identifier = stem_of[pieces[pieces > 0]], np.cumsum(pieces == 0, dtype=np.int32)[pieces > 0]
    order = np.argsort(piece_stem, kind="stable")
    return list(stems), piece_stem[order], piece_identifier[order]


def _save(tables: Tables, path: Path) -> None:
    columns: dict[str, Any] = {**vars(tables), "names": [name.encode() for name in tables.names]}
    for name in _TEXT_TABLES:
        columns[name] = np.frombuffer(b"\0".join([*columns[name], b""]), np.uint8)
    archive = io.BytesIO()
    np.savez(archive, **columns)
    write_atomically(path, archive.getvalue())
    room = CACHE_BYTES
    for kept in sorted(path.parent.glob("*.npz"), key=lambda other: -other.stat().st_mtime):
        if (room := room - kept.stat().st_size) < 0 and kept != path:
            kept.unlink()


def _load(path: Path) -> Tables:
    with path.open("rb") as file, np.load(file) as archive:
        columns = {column.name: archive[column.name] for column in fields(Tables)}
    for name in _TEXT_TABLES:
        columns[name] = columns[name].tobytes().split(b"\0")[:-1]
    path.touch()
    return Tables(**{**columns, "names": [name.decode() for name in columns["names"]]})
