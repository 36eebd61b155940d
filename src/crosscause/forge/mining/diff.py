"""What a fix changed, seen from the code before it."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from crosscause.workspace.git import Clone
from crosscause.workspace.text import source_text, split_lines

_NOT_BEHAVIOUR = re.compile(
    r"$|//|/\*|\*(?:\s|/|$)|#(?:\s|$|include\b)|import\b|from \S+ import\b|(?:pub )?use [\w:{]|(?:\w+ )?\"[\w./-]+\"$"
)


class LineChange(NamedTuple):
    """Old lines `first` through `last` were replaced. For an insertion they are the two lines around it."""

    first: int
    last: int
    inserted: bool


def lines_at(clone: Clone, commit: str, path: str) -> list[str] | None:
    data = clone.file(commit, path)
    text = None if data is None else source_text(data)
    return None if text is None else split_lines(text)


def changed_files(clone: Clone, base: str, fix: str) -> dict[str, str]:
    """The new path of each file that was there before, by its old path."""
    listing = clone.read("diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=MR", base, fix)
    fields = iter(listing.decode(errors="surrogateescape").split("\0")[:-1])
    files = {}
    for status in fields:
        old = next(fields)
        files[old] = next(fields) if status.startswith("R") else old
    return files


def changes(clone: Clone, base: str, fix: str, old_path: str, new_path: str) -> list[LineChange]:
    """Leaves out changes to nothing but spacing, comments and imports."""
    options = ("-U0", "--inter-hunk-context=0", "--patience", "-w", "--no-color", "--no-ext-diff", "--no-textconv")
    diff = clone.read("diff", *options, f"{base}:{old_path}", f"{fix}:{new_path}").decode(errors="replace")
    found = []
    for start, count, body in re.findall(r"^@@ -(\d+)(?:,(\d+))? .*\n((?:[-+\\].*\n)*)", diff, re.MULTILINE):
        if all(_NOT_BEHAVIOUR.match(line[1:].strip()) for line in split_lines(body) if line[0] != "\\"):
            continue
        first, length = int(start), int(count or 1)
        found.append(
            LineChange(first, first + length - 1, False) if length else LineChange(max(first, 1), first + 1, True)
        )
    return found


def carry_lines(old: Sequence[str], new: Sequence[str]) -> dict[int, range]:
    """Where each line of one version of a file is in another: its own line, or those that took its place."""
    matcher = SequenceMatcher(None, [line.strip() for line in old], [line.strip() for line in new])
    places = {}
    for tag, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        for index in range(old_start, old_stop):
            line = new_start + index - old_start + 1
            places[index + 1] = range(line, line + 1) if tag == "equal" else range(new_start + 1, new_stop + 1)
    return places
