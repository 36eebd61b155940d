"""Where an agent looked first, and whether it ever left that neighbourhood."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel

from crosscause.cases.blocks import LineRange, normal_path, same_file
from crosscause.files import encodable
from crosscause.locate.languages import language_of

FIRST_FILES = 2
_SHOWN = 5
_SEARCHERS = frozenset({"grep", "egrep", "rg", "ag"})
_READERS = frozenset({"cat", "sed", "head", "tail", "nl", "awk", "less", "bat"})
_LISTERS = frozenset({"ls", "find", "tree"})
_TAKES_VALUE = re.compile(r"-[ABCfgmtT]|--(?:glob|type|include|exclude|exclude-dir|max-count|context)")

Step = tuple[str, Mapping[str, Any]]
"""A tool's name and its arguments."""
_Look = tuple[str, str]


class Search(BaseModel):
    first_terms: list[str]
    first_folders: list[str]
    first_files: list[str]
    """Source files that it read. One that only appeared in a search's results does not count."""
    late_recovery: bool
    """It answered with none of the first two source files that it read."""
    tunnel_vision: bool
    """Neither of those two holds a gold block, and it answered with nothing else."""


def search_of(steps: Iterable[Step], answer: Sequence[LineRange], gold: Sequence[LineRange]) -> Search:
    seen: dict[str, dict[str, None]] = {"term": {}, "folder": {}, "file": {}}
    for kind, value in ((kind, encodable(value)) for step in steps for kind, value in _looks(*step)):
        if kind != "term":
            value = re.sub(r"^/workspace(?:/|$)", "", normal_path(value)).rstrip("/")
        if value not in ("", ".") and (kind != "file" or language_of(value)):
            seen[kind][value] = None
            if kind == "file" and "/" in value:
                seen["folder"][value.rpartition("/")[0]] = None
    first = list(seen["file"])[:FIRST_FILES]

    def early(blocks: Sequence[LineRange]) -> list[bool]:
        return [any(same_file(block.file, file) for file in first) for block in blocks]

    return Search(
        first_terms=list(seen["term"])[:_SHOWN],
        first_folders=list(seen["folder"])[:_SHOWN],
        first_files=list(seen["file"])[:_SHOWN],
        late_recovery=bool(first and answer) and not any(early(answer)),
        tunnel_vision=bool(answer) and all(early(answer)) and not any(early(gold)),
    )


def _looks(tool: str, arguments: Mapping[str, Any]) -> Iterator[_Look]:
    texts = {key: value for key, value in arguments.items() if isinstance(value, str)}
    if "command" in texts:
        yield from _shell_looks(texts["command"])
        return
    if term := texts.get("query") or texts.get("pattern") or texts.get("glob"):
        yield "term", term
    if path := texts.get("path") or texts.get("filePath"):
        yield "file" if language_of(path) or "read" in tool else "folder", path


def _commands(script: str) -> Iterator[tuple[list[str], bool]]:
    """Each simple command's words, and whether it reads from a pipe."""
    lexer = shlex.shlex(script[:20_000].replace("\\\n", " "), posix=True, punctuation_chars=";|&()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    piped = False
    try:
        for word in lexer:
            if word.strip(";|&()\n"):
                words.append(word)
            elif words:
                yield words, piped
                words, piped = [], word == "|"
    except ValueError:  # a quotation that never ends
        pass
    if words:
        yield words, piped


def _shell_looks(script: str) -> Iterator[_Look]:
    folder = PurePosixPath()
    for words, piped in _commands(script):
        program, *rest = words[1:] if words[0] in ("git", "xargs") and len(words) > 1 else words
        program = program.rpartition("/")[2]
        pairs = list(zip(["", *rest], rest, strict=False))
        plain = [
            word for before, word in pairs if not re.match(r"-|\d*[<>]", word) and not _TAKES_VALUE.fullmatch(before)
        ]
        if program in ("bash", "sh", "zsh") and plain:
            yield from _shell_looks(plain[0])
        elif program == "cd" and plain:
            folder /= plain[0]
        elif program in _SEARCHERS and plain and "--files" not in rest:
            if not piped or words[0] == "xargs":
                yield "term", plain[0]
            yield from (
                ("file" if language_of(path) else "folder", str(folder / path)) for path in plain[1:] if "*" not in path
            )
        elif program in _READERS:
            yield from (("file", str(folder / path)) for path in plain)
        elif program in _LISTERS:
            yield "folder", str(folder / (plain[0] if plain else "."))
            yield from (("term", word) for before, word in pairs if before in ("-name", "-iname"))
