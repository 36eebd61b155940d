"""Turns places in the scripts that a browser loaded into places in the source: frames, and changes between runs."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import sourcemap
from rapidfuzz.distance import Prefix

from crosscause.cases.evidence import Evidence
from crosscause.cases.records import Request
from crosscause.locate.index import SourceIndex
from crosscause.locate.literals import places_with
from crosscause.workspace.text import read_source, split_lines, walk_files

SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_PLACE = re.compile(r"(?P<url>https?://[^\s()]+?):(?P<line>\d{1,7})(?::(?P<column>\d{1,9}))?(?=\)|$)", re.MULTILINE)
_MAP_COMMENT = re.compile(r"^//[#@] sourceMappingURL=(\S+)", re.MULTILINE)
_LIBRARY = re.compile(r"(?:^|/)(?:jquery|bootstrap|lodash|underscore|backbone|knockout|react|vue|angular)\b[^/]*\.js$")
_BANNER = re.compile(rb"(?is)/\*!.{0,200}(?:v\d+\.\d|\(c\)|copyright|licen[sc]e)")
_SERVED_AS_WRITTEN = re.compile(r"\.(?:[cm]?[jt]sx?|vue|svelte|html?|ejs|hbs)$")
_BUILD_MARK = re.compile(r"(?:\.min|\.bundle|[.-](?=[a-zA-Z_]*\d)\w{8,64})+(?=\.\w+$)")
_LARGEST_OWN_SCRIPT = 500_000
_MOST_CHANGES = 20
_MOST_FRAMES = 12
_LONGEST_FRAME = 2000
_SHORTEST_LINE = 8
_LONGEST_LINE = 300


class Changes(NamedTuple):
    """How the scripts and templates that both runs loaded compare."""

    changed: list[str]
    same: list[str]
    lines: list[str]
    """Each as `file:line`, where both bodies were recorded."""


class PageScripts:
    """The scripts and pages that a browser loaded, as recorded or as they lie in the source folder."""

    def __init__(self, index: SourceIndex, evidence: Evidence) -> None:
        self._index, self._evidence = index, evidence
        self._bodies = {_address(r.url): r.response_body for r in evidence.requests if r.response_body}
        self._maps: dict[str, Any] = {}

    def in_source(self, stack: str) -> str:
        """The same trace, with each frame that can be placed rewritten to its source file and line."""
        frames = stack.split("\n")
        for number, frame in enumerate(frames[:_MOST_FRAMES]):
            if found := _PLACE.search(frame[-_LONGEST_FRAME:]):
                url, line, column = _address(found["url"]), int(found["line"]), int(found["column"] or 1)
                if _LIBRARY.search(url):
                    frames[number] = ""
                elif place := self._mapped(url, line, column) or self._by_text(url, line, column):
                    # A readable bundle is searched too, since its sources may be missing or of another version.
                    frames[number] = f"    at {place}" + f"\n{frame}" * bool(self._maps.get(url))
        return "\n".join(frames)

    def origin(self, path: str, line: int) -> str | None:
        """The `file:line` from which a line of a compiled script was built."""
        return self._mapped(f"/{path}", line, _LONGEST_LINE) if path.endswith("js") else None

    def compared_with(self, healthy: Evidence | None) -> Changes:
        ours, theirs = _served(self._evidence), _served(healthy) if healthy else {}
        pairs = {name: (ours[name], theirs[name]) for name in ours if name in theirs}
        # A deploy may give every file a new ETag, so that counts only if some kept theirs and nothing better differs.
        content = [name for name, pair in pairs.items() if _differ(*pair)]
        tags = [name for name, pair in pairs.items() if len({*map(_tag, pair)}) > 1]
        same = [name for name, (now, _) in pairs.items() if (now.response_body or _tag(now)[1]) and name not in tags]
        lines = [place for name in content for place in self._changed_lines(*pairs[name])]
        changed = content or tags * (len(tags) < max(2, len(pairs)))
        return Changes(changed, [name for name in same if name not in content], lines[:_MOST_CHANGES])

    def _changed_lines(self, now: Request, before: Request) -> Iterator[str]:
        if not (now.response_body and before.response_body):
            return
        url, usual = _address(now.url), set(split_lines(before.response_body))
        same = now.response_body[: Prefix.similarity(now.response_body, before.response_body)]
        added = {at: 1 for at, line in enumerate(split_lines(now.response_body), 1) if line not in usual}
        starts = added | {same.count("\n") + 1: len(same) - same.rfind("\n")}
        for line, column in list(starts.items())[:_MOST_CHANGES]:
            place = self._mapped(url, line, column) or self._by_text(url, line, column)
            yield place or f"{url.split('/', 3)[-1]}:{line}"

    def _mapped(self, url: str, line: int, column: int) -> str | None:
        # A map that is damaged or stale leaves the frame as it is.
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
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
        lines = split_lines(self._text(url))
        above, whole = ("".join(lines[at - 1 : at]) for at in (line - 1, line))
        # A template may have filled in part of the line, so try the name at the column too, and the line above.
        texts = dict.fromkeys([whole.strip(), *re.findall(r"^\.\w+\(?", whole[max(0, column - 2) :])], 0)
        for text, below in (*texts.items(), (above.strip(), 1)):
            places = places_with(self._index, text) if _SHORTEST_LINE <= len(text) <= _LONGEST_LINE else {}
            if sum(map(len, places.values())) == 1:
                return next(f"{self._index.path(unit)}:{at[0] + below}" for unit, at in places.items())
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


def is_library(path: str, data: bytes) -> bool:
    """A script that is one by its name, by a licence that minifiers must keep, or by its size or that of its lines."""
    most = min(_LARGEST_OWN_SCRIPT, _LONGEST_LINE * (1 + data.count(b"\n")))
    return bool(SCRIPT.search(path) and (_LIBRARY.search(path) or _BANNER.match(data) or len(data) > most))


def _served(evidence: Evidence) -> dict[str, Request]:
    """The first whole copy of each file, by its path without the marks of a build."""
    return {
        _BUILD_MARK.sub("", _address(request.url).split("/", 3)[-1]): request
        for request in sorted(evidence.requests, key=lambda each: (bool(each.response_body), each.response_bytes or 0))
        if request.status == 200 and request.resource_type != "document"
        if _SERVED_AS_WRITTEN.search(_address(request.url))
    }


def _differ(now: Request, before: Request) -> bool:
    """Traces seldom hold a script's text. Its size will do, unless it was compressed or cut up on the way."""
    if now.response_body and before.response_body:
        return now.response_body != before.response_body
    is_packed = any(
        each.response_header(f"{kind}-encoding") for each in (now, before) for kind in ("content", "transfer")
    )
    return not is_packed and len({now.response_bytes, before.response_bytes} - {None, 0}) > 1


def _tag(request: Request) -> tuple[str, str | None]:
    stamp = request.response_header("etag") or request.response_header("last-modified")
    return _address(request.url).rpartition("/")[2], stamp


def _address(url: str) -> str:
    return re.split(r"[?#]", url, maxsplit=1)[0]
