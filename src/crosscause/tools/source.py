"""The `source` add-on: list, search and read the code as it was when the failure happened."""

import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

from pydantic import Field
from pydantic_core import SchemaError, SchemaValidator, core_schema

from crosscause.plurals import several
from crosscause.redaction import mask_source
from crosscause.redaction.source import is_key_file
from crosscause.tools.paging import PAGE_CHARACTERS, PAGE_ROWS, Row, page, page_from
from crosscause.tools.tool import Image, Offset, Scope, Tool, ToolError, ToolResult
from crosscause.workspace.checkout import has_source, open_workspace
from crosscause.workspace.text import MAX_FILE_BYTES, read_source, split_lines, walk_files

WORKSPACE_INSIDE = "/workspace"
MAX_IMAGE_BYTES = 4 * 2**20
_MATCH_CHARACTERS = 200
_IMAGES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg"}

Within = Annotated[str, Field(description="A path from the top of the source.", max_length=1000)]
Glob = Annotated[str | None, Field(description="Only files whose path ends like this, such as *.go.", max_length=200)]
Line = Annotated[int, Field(ge=1, le=10**9)]


def workspace_of(scope: Scope) -> Path:
    if not has_source(scope.case):
        raise ToolError("This case has no source code. Answer from the other evidence.")
    return scope.once("workspace", lambda: scope.cleanup.enter_context(open_workspace(scope.case)))


@Tool
def list_source(scope: Scope, path: Within = ".", glob: Glob = None, offset: Offset = 0) -> ToolResult:
    """The entries of one folder of the source code or, with `glob`, the matching files at any depth."""
    root = workspace_of(scope)
    place = _resolve(root, path)
    if glob or not place.is_dir():
        return page([Row(_shown(name)) for name in _files(root, place, glob)], offset, "files")
    names = sorted(entry.relative_to(root).as_posix() + "/" * entry.is_dir() for entry in place.iterdir())
    return page([Row(_shown(name)) for name in names], offset, "entries")


@Tool
def search_source(
    scope: Scope,
    query: Annotated[str, Field(description="Text to find. In lower case it matches any case.", max_length=500)],
    regex: Annotated[bool, Field(description="Read the query as a regular expression.")] = False,
    path: Within = ".",
    glob: Glob = None,
    offset: Offset = 0,
) -> ToolResult:
    """Lines of the source code and attachments that match, as path:line: text."""
    root = workspace_of(scope)
    matches = _matcher(query, regex)
    rows: list[Row] = []
    total = 0
    for name in _files(root, _resolve(root, path), glob):
        text = read_source(root / name)
        if not text or not matches(text):
            continue
        for number, line in enumerate(split_lines(mask_source(text, name)), 1):
            if matches(line):
                total += 1
                if offset < total <= offset + PAGE_ROWS:
                    rows.append(Row(f"{_shown(name)}:{number}: {line.strip()[:_MATCH_CHARACTERS]}"))
    return page_from(rows, offset, total, "lines")


@Tool
def read_source_file(scope: Scope, path: Within, start_line: Line = 1, end_line: Line | None = None) -> ToolResult:
    """A source file or attachment with line numbers, from `start_line` through `end_line`."""
    root = workspace_of(scope)
    file = _resolve(root, path)
    if file.is_dir():
        raise ToolError(f"{path} is a folder. Use list_source.")
    if is_key_file(file.name):
        raise ToolError(f"{path} may hold keys, so it is not shown. Read the code that uses it.")
    if file.suffix.lower() in _IMAGES and file.stat().st_size <= MAX_IMAGE_BYTES:
        return ToolResult(f"The image {path}.", image=Image(file.read_bytes(), _IMAGES[file.suffix.lower()]))
    if (text := read_source(file)) is None:
        raise ToolError(f"{path} is not text, or is larger than {MAX_FILE_BYTES // 2**20} MiB. Read another file.")
    lines = split_lines(mask_source(text, file.name))
    if start_line > len(lines) or (end_line and end_line < start_line):
        length = several(len(lines), "line")
        raise ToolError(f"{path} has {length}. Give a start_line within it, and no end_line before that.")
    last = min(end_line or len(lines), len(lines))
    shown, room = [], PAGE_CHARACTERS - len(path) - 200
    for number in range(start_line, last + 1):
        line = lines[number - 1]
        row = f"{number:>5}  {line[:1000]}{' [cut]' * (len(line) > 1000)}"
        if (room := room - len(row) - 1) < 0:
            break
        shown.append(row)
    end = start_line + len(shown) - 1
    onward = [f"[{several(last - end, 'line')} left out: use start_line={end + 1}.]"] if end < last else []
    heading = f"{_shown(file.relative_to(root).as_posix())}, lines {start_line}-{end} of {len(lines)}"
    return ToolResult("\n".join([heading, *shown, *onward]))


def _resolve(root: Path, path: str) -> Path:
    relative = re.sub(rf"^(?:{WORKSPACE_INSIDE}(?:/|$)|/$)", "", path.strip().replace("\\", "/").replace("\0", ""))
    place = Path(os.path.realpath(root / relative))
    if not place.is_relative_to(root):
        raise ToolError(f"{path} is outside the workspace. Give a path from the top of the source, without `..`.")
    if not os.path.exists(place):  # noqa: PTH110 (the method raises for a name that is too long)
        alike = [_shown(name) for name in walk_files(root) if name.rpartition("/")[2] == place.name][:5]
        hint = f"Files of that name: {', '.join(alike)}." if alike else "Find it with list_source and a glob."
        raise ToolError(f"There is no {path} in the workspace. {hint}")
    return place


def _files(root: Path, place: Path, glob: str | None) -> list[str]:
    paths = [place / name for name in walk_files(place)] if place.is_dir() else [place]
    names = [str(path)[len(str(root)) + 1 :] for path in paths]
    pattern = "*/" + (glob or "*").replace("**/", "*").removeprefix("./")
    return [name for name in names if fnmatchcase(f"/{name}", pattern)]


def _shown(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def _matcher(query: str, regex: bool) -> Callable[[str], bool]:
    any_case = not any(letter.isupper() for letter in re.sub(r"\\.", "", query))
    if not regex:
        return (lambda text: query in text.lower()) if any_case else (lambda text: query in text)
    # pydantic's engine takes linear time, where one careless pattern would keep `re` busy for hours.
    try:
        return SchemaValidator(core_schema.str_schema(pattern=f"(?m{'i' * any_case}){query}")).isinstance_python
    except SchemaError as error:
        reason = str(error).strip().splitlines()[-1].strip().removeprefix("error: ")
        raise ToolError(f"Not a usable regular expression ({reason}). Mend it, or leave out regex.") from None
