"""Turns the places in a browser's stack trace into places in the source."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import sourcemap

from crosscause.cases.evidence import Evidence
from crosscause.locate.index import SourceIndex
from crosscause.locate.literals import places_with
from crosscause.workspace.text import read_source, split_lines, walk_files

_PLACE = re.compile(r"(?P<url>https?://[^\s()]+?):(?P<line>\d{1,7})(?::(?P<column>\d{1,9}))?(?=\)|$)", re.MULTILINE)
_MAP_COMMENT = re.compile(r"^//[#@] sourceMappingURL=(\S+)", re.MULTILINE)
_LIBRARY = re.compile(r"/(?:jquery|bootstrap|lodash|underscore|backbone|knockout|react|vue|angular)\b[^/]*\.js$")
_MOST_FRAMES = 12
_SHORTEST_LINE = 8
_LONGEST_LINE = 300


class PageScripts:
    """The scripts and pages that a browser loaded, as recorded or as they lie in the source folder."""

    def __init__(self, index: SourceIndex, evidence: Evidence) -> None:
        self._index = index
        self._bodies = {_address(r.url): r.response_body for r in evidence.requests if r.response_body}
        self._maps: dict[str, Any] = {}

    def in_source(self, stack: str) -> str:
        """The same trace, with each frame that can be placed rewritten to its source file and line."""
        frames = stack.split("\n")
        for number, frame in enumerate(frames[:_MOST_FRAMES]):
            if found := _PLACE.search(frame):
                url, line, column = _address(found["url"]), int(found["line"]), int(found["column"] or 1)
                if _LIBRARY.search(url):
                    frames[number] = ""
                elif place := self._mapped(url, line, column) or self._by_text(url, line, column):
                    frames[number] = f"    at {place}"
        return "\n".join(frames)

    def _mapped(self, url: str, line: int, column: int) -> str | None:
        # A map that is damaged or stale leaves the frame as it is.
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            if url not in self._maps:
                self._maps[url] = None
                self._maps[url] = next(map(sourcemap.loads, self._map_texts(url)), None)
            if self._maps[url] and (token := self._maps[url].lookup(line - 1, column - 1)).src:
                return f"{re.sub(r'^.*://|[?].*', '', token.src)}:{token.src_line + 1}"
        return None

    def _map_texts(self, url: str) -> Iterator[str]:
        for named in _MAP_COMMENT.findall(self._text(url))[-1:]:
            if named.startswith("data:"):
                yield base64.b64decode(named.partition(",")[2]).decode()
        if text := self._text(f"{url}.map"):
            yield text

    def _by_text(self, url: str, line: int, column: int) -> str | None:
        """An inline script's line is in its template, and a plain bundle's line in one of its parts."""
        whole = "".join(split_lines(self._text(url))[line - 1 : line])
        # A template may have filled in part of the line, so try the name at the column too.
        for text in (whole.strip(), *re.findall(r"^\.\w+\(?", whole[max(0, column - 2) :])):
            places = places_with(self._index, text) if _SHORTEST_LINE <= len(text) <= _LONGEST_LINE else {}
            if len(places) == 1:
                return next(f"{self._index.path(unit)}:{at}" for unit, at in places.items())
        return None

    def _text(self, url: str) -> str:
        if url in self._bodies:
            return self._bodies[url]
        parts = url.split("/")[::-1]
        files = self._built_files.get(parts[0], [])
        best = max(files, key=lambda path: sum(map(str.__eq__, path.parts[::-1], parts)), default=None)
        return (read_source(best) if best else None) or ""

    @cached_property
    def _built_files(self) -> dict[str, list[Path]]:
        """By name. Bundles and their maps are in no index."""
        files: dict[str, list[Path]] = {}
        if root := self._index.root:
            for name in walk_files(root, lambda folder: folder.endswith(("node_modules", ".git", "venv"))):
                if name.endswith((".js", ".mjs", ".map")):
                    files.setdefault(name.rpartition("/")[2], []).append(root / name)
        return files


def _address(url: str) -> str:
    return re.split(r"[?#]", url, maxsplit=1)[0]
