"""A source tree as units (functions, and stretches between them) and the identifiers that each one holds."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crosscause.locate.languages import is_template
from crosscause.locate.words import rarity
from crosscause.workspace.text import source_text, split_lines

Numbers = NDArray[np.int32]
Scores = NDArray[np.float64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Tables:
    """What is stored. Units, files, identifiers and stems are known by their positions."""

    names: list[str]
    """Of each unit. Empty for code outside any function."""
    identifiers: list[bytes]
    stems: list[bytes]
    unit_file: Numbers
    unit_start: Numbers
    unit_end: Numbers
    unit_size: Numbers
    """In identifiers."""
    unit_method: Numbers
    unit_owner: Numbers
    """With `unit_method`, the identifiers of the last two parts of the name. 0 is the empty identifier."""
    posting_offset: Numbers
    """Identifier i occurs `posting_count[j]` times in `posting_unit[j]`, for j from offset i up to offset i + 1."""
    posting_unit: Numbers
    posting_count: Numbers
    piece_stem: Numbers
    piece_identifier: Numbers
    """With `piece_stem`, which stem is in which identifier, in the order of stems."""


class SourceIndex:
    def __init__(self, sources: dict[str, bytes], tables: Tables, reused: bool) -> None:
        self.root: Path | None = None
        """The user's own folder, with its git history and its built files. A benchmark's source has none."""
        self.paths, self._contents = list(sources), list(sources.values())
        self.tables, self.reused = tables, reused
        self.code: dict[int, dict[int, str]] = {}
        """What `code_lines` has worked out, since many signals read the same units."""
        self._lines: dict[int, list[str]] = {}

    def __len__(self) -> int:
        return len(self.tables.names)

    @cached_property
    def identifier_ids(self) -> dict[bytes, int]:
        return {identifier: number for number, identifier in enumerate(self.tables.identifiers)}

    @cached_property
    def stem_ids(self) -> dict[bytes, int]:
        return {stem: number for number, stem in enumerate(self.tables.stems)}

    @cached_property
    def definitions(self) -> dict[bytes, list[int]]:
        """The units of each bare function name."""
        units: dict[bytes, list[int]] = {}
        for unit, method in enumerate(self.tables.unit_method.tolist()):
            if method:
                units.setdefault(self.tables.identifiers[method], []).append(unit)
        return units

    @cached_property
    def files_named(self) -> dict[str, list[int]]:
        files: dict[str, list[int]] = {}
        for file, path in enumerate(self.paths):
            files.setdefault(path.rpartition("/")[2], []).append(file)
        return files

    @cached_property
    def templates_named(self) -> dict[str, list[int]]:
        """Code names a template by any end of its path, with or without the suffix."""
        files: dict[str, list[int]] = {}
        for file, path in enumerate(map(str.lower, self.paths)):
            for parts in (each.split("/") for each in {path, re.sub(r"\.[^/]*$", "", path)} if is_template(path)):
                for name in ("/".join(parts[depth:]) for depth in range(len(parts))):
                    files.setdefault(name, []).extend([file] * (len(name) > 3))
        return files

    def path(self, unit: int) -> str:
        return self.paths[int(self.tables.unit_file[unit])]

    def sources(self) -> dict[str, bytes]:
        """The files that are searched. One that is too large or in another language has a path and no content."""
        return {path: data for path, data in zip(self.paths, self._contents, strict=True) if data}

    def content(self, unit: int) -> bytes:
        """Of the whole file."""
        return self._contents[int(self.tables.unit_file[unit])]

    def title(self, unit: int) -> str:
        return self.tables.names[unit] or f"{self.path(unit)}:{self.tables.unit_start[unit]}"

    def method(self, unit: int) -> bytes:
        """A function's bare name."""
        return self.tables.identifiers[int(self.tables.unit_method[unit])]

    def owner(self, unit: int) -> bytes:
        """The class or function just around it."""
        return self.tables.identifiers[int(self.tables.unit_owner[unit])]

    def span(self, unit: int) -> range:
        return range(self.tables.unit_start[unit], self.tables.unit_end[unit] + 1)

    def file_lines(self, file: int) -> list[str]:
        if file not in self._lines:
            self._lines[file] = split_lines(source_text(self._contents[file]) or "")
        return self._lines[file]

    def lines(self, unit: int) -> dict[int, str]:
        """A unit's own lines by number, without those of the functions inside it."""
        tables, span = self.tables, self.span(unit)
        text = self.file_lines(int(tables.unit_file[unit]))
        lines = dict(zip(span, text[span.start - 1 : span.stop - 1], strict=False))
        inner = unit + 1
        while inner < len(self) and tables.unit_file[inner] == tables.unit_file[unit]:
            if (nested := self.span(inner))[0] not in span or nested[-1] not in span:
                break
            for number in nested[1:]:
                lines.pop(number, None)
            inner += 1
        return lines

    def units_of(self, file: int) -> range:
        return range(*np.searchsorted(self.tables.unit_file, [file, file + 1]))

    def unit_at(self, file: int, line: int) -> int | None:
        around = [unit for unit in self.units_of(file) if line in self.span(unit)]
        return min(around, key=lambda unit: (not self.tables.names[unit], len(self.span(unit))), default=None)

    def users(self, identifier: bytes) -> Numbers:
        """The units in which an identifier occurs."""
        number = self.identifier_ids.get(identifier, 0)
        return self.tables.posting_unit[self.tables.posting_offset[number] : self.tables.posting_offset[number + 1]]

    def rarity(self, holders: int) -> float:
        """1 for what one unit has, and near 0 for what all have."""
        return rarity(holders or 1, len(self)) / rarity(1, len(self))

    def counts(self, word: bytes, whole: bool) -> Scores:
        """How often each unit holds a whole identifier, or a stem as part of any."""
        tables = self.tables
        if whole:
            numbers = np.array([self.identifier_ids.get(word, 0)], np.int32)
        else:
            stem = self.stem_ids.get(word, -1)
            low, high = np.searchsorted(tables.piece_stem, np.array([stem, stem + 1], np.int32))
            numbers = tables.piece_identifier[low:high]
        starts = tables.posting_offset[numbers]
        lengths = tables.posting_offset[numbers + 1] - starts
        postings = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
        return np.bincount(tables.posting_unit[postings], tables.posting_count[postings], len(self)).astype(float)
