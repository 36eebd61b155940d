"""Checks gold blocks against the source that agents are given, and against the fix."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from crosscause.cases.blocks import canonical_function, same_file, same_function
from crosscause.cases.case import Case
from crosscause.cases.diagnosis import Block
from crosscause.cases.label import Label
from crosscause.errors import InputError
from crosscause.forge.mining.diff import LineChange, carry_lines, changed_files, changes, lines_at
from crosscause.locate.languages import language_of
from crosscause.locate.parsing import Function, functions_in, innermost
from crosscause.progress import Progress, silent
from crosscause.workspace.git import Clone
from crosscause.workspace.repositories import find_revision
from crosscause.workspace.text import read_source, split_lines

_DECLARED_WITHIN = 100
"""How many lines above a block its macro, field or type may be named."""
_ASSIGNED = re.compile(r"\b(\w+)\s*:?=(?!=)")
_TELLTALE = re.compile(r"^(?>.*?(?://|#|/\*)).*\b(?:bug|buggy|mutation|mutant|inject(?:ed)?|fixme|on purpose)\b", re.I)


class Fix(NamedTuple):
    clone: Clone
    base: str
    commit: str


class BlockCheck(NamedTuple):
    problems: list[str]
    """Each would make a right answer score as wrong, or gives the answer away."""
    notes: list[str]
    """Oddities that leave the block in its right place, and comparisons that could not be made."""


def check_blocks(case: Case, label: Label, progress: Progress = silent) -> BlockCheck:
    blocks = [block for gold in label.block_sets for block in gold]
    problems, notes = check = BlockCheck([], [])
    if not blocks:
        return check
    try:
        sources, fix = _sources_and_fix(case, label, blocks, progress)
    except InputError as error:
        return BlockCheck([f"Its blocks could not be checked. {error}"], [])
    if case.manifest.repository and fix is None:
        link = label.provenance.origin.get("fix")
        reason = f"{link} is not in the clone. Fetch it for a full check" if link else "the label names none"
        notes.append(f"There was no fix to compare its blocks with: {reason}.")
    for block in blocks:
        subject = f"The block {block.file}:{block.start_line}-{block.end_line}"
        path = _file_of(block, sources)
        if path is None:
            problems.append(f"{subject} names a file that is not in the source.")
            continue
        lines = sources[path]
        functions = functions_in(path, "\n".join(lines).encode())
        problem, note = _placement(block, lines, functions if language_of(path) else None)
        if fix and not problem:
            problem = _mismatch(block, path, lines, innermost(functions, block.start_line), fix)
        near = lines[max(0, block.start_line - 3) : block.end_line + 1]
        if not problem and not case.manifest.repository and any(map(_TELLTALE.search, near)):
            problem = "has a comment that gives it away"
        if problem or note:
            (problems if problem else notes).append(f"{subject} {problem or note}.")
    return check


def find_fix(clone: Clone, link: str) -> Fix | None:
    """The fix that a hash, an address or a page title refers to."""
    named = re.search(r"(?:^|@|commits?/|[;?]h=)([0-9a-f]{7,40})\b", link)
    commit = clone.find_commit(named[1]) if named else None
    if not commit and (pull := re.search(r"(?:pull/|pull request #)(\d+)", link, re.IGNORECASE)):
        commit = _first_commit_saying(clone, rf"\(#{pull[1]}\)$|(merge pull request|closes) #{pull[1]}([^0-9]|$)")
        head = None if commit else clone.find_commit(f"refs/pull/{pull[1]}/head")
        if head and (fork := clone.ask("merge-base", "HEAD", head)) and fork.strip() != head:
            return Fix(clone, fork.strip(), head)
    if not commit and (key := re.search(r"\b[A-Z]{2,}-\d+\b", link)):
        commit = _first_commit_saying(clone, rf"^\[?{key[0]}([^0-9]|$)")
    base = clone.find_commit(f"{commit}^") if commit else None
    return Fix(clone, base, commit) if commit and base else None


def _first_commit_saying(clone: Clone, pattern: str) -> str | None:
    """The first is the fix itself. Later ones are backports and reverts."""
    found = clone.ask("log", "--branches", "--remotes", "--tags", "--format=%H", "-E", "-i", f"--grep={pattern}")
    return found.split()[-1] if found else None


def _sources_and_fix(
    case: Case, label: Label, blocks: Sequence[Block], progress: Progress
) -> tuple[dict[str, list[str]], Fix | None]:
    def wanted(path: str) -> bool:
        return any(same_file(path, block.file) for block in blocks)

    if not case.manifest.repository:
        files = case.files("source")
        return {name: split_lines(read_source(files[name]) or "") for name in filter(wanted, files)}, None
    clone, pinned = find_revision(case.manifest.repository, progress)
    paths = [entry.path for entry in clone.tree(pinned) if wanted(entry.path)]
    origin = label.provenance.origin
    fix = find_fix(clone, str(origin.get("fix", "")))
    if fix and origin.get("base"):
        fix = fix._replace(base=clone.commit(origin["base"]))
    return {path: lines_at(clone, pinned, path) or [] for path in paths}, fix


def _file_of(block: Block, paths: Iterable[str]) -> str | None:
    return min((path for path in paths if same_file(path, block.file)), key=len, default=None)


def _placement(block: Block, lines: list[str], functions: list[Function] | None) -> tuple[str | None, str | None]:
    """A problem if the block is misplaced, or else a note if it is odd. `functions` is None if they cannot be read."""
    if block.end_line > len(lines):
        return f"runs past the end of its file, which has {len(lines)} lines", None
    # A name such as `$` has no parts to compare.
    if functions is None or not (name := canonical_function(block.function)):
        return None, None
    named = [found for found in functions if same_function(canonical_function(found.name), name)]
    if not named:
        word = re.compile(rf"\b{re.escape(name[-1].rstrip('!'))}\b", re.IGNORECASE)
        if any(map(word.search, lines[max(0, block.start_line - _DECLARED_WITHIN) : block.end_line])):
            return None, f"names {block.function}, which is a macro, a field or a type, and no function"
        return f"names {block.function}, which that file does not define", None

    def overlap(function: Function) -> int:
        return min(block.end_line, function.end_line) - max(block.start_line, function.start_line) + 1

    nearest, length = max(named, key=overlap), block.end_line - block.start_line + 1
    where = f"{block.function}, which spans lines {nearest.start_line}-{nearest.end_line}"
    if 2 * overlap(nearest) < min(length, nearest.end_line - nearest.start_line + 1):
        return f"lies outside {where}", None
    return None, f"overhangs {where}" if overlap(nearest) < length else None


def _mismatch(block: Block, path: str, lines: list[str], function: Function | None, fix: Fix) -> str | None:
    files = changed_files(fix.clone, fix.base, fix.commit)
    # Files move between a release and its fix, so take the changed file whose path ends most alike.
    namesakes = [old for old in files if PurePosixPath(old).name == PurePosixPath(path).name]
    if not namesakes:
        return f"is in a file that the fix ({fix.commit[:9]}) does not change"
    old = max(namesakes, key=lambda other: _shared_ending(other, path))
    made = changes(fix.clone, fix.base, fix.commit, old, files[old])
    before = lines_at(fix.clone, fix.base, old) or []
    if lines != before and lines == lines_at(fix.clone, fix.commit, files[old]):
        return "is in a file that already holds the fix at the pinned revision"
    carried = _carried(made, before, lines)
    if _touches(block, carried) or (function and _uses_what_changed(block, carried, lines, function)):
        return None
    nearest = sorted(sorted(carried, key=lambda change: abs(change.first - block.start_line))[:3])
    places = ", ".join(f"{change.first}-{change.last}" for change in nearest) or "(none that matter)"
    hint = "; the label fits the fix's parent commit instead" if _touches(block, made) else ""
    return f"does not match the fix ({fix.commit[:9]}), which at the pinned revision changes lines {places}{hint}"


def _shared_ending(one: str, other: str) -> int:
    pairs = zip(one.split("/")[::-1], other.split("/")[::-1], strict=False)
    return sum(ours == theirs for ours, theirs in pairs)


def _carried(made: Sequence[LineChange], before: list[str], pinned: list[str]) -> list[LineChange]:
    places = carry_lines(before, pinned)
    carried = []
    for change in made if places else ():
        first, last = sorted((places[change.first].start, places[min(change.last, len(before))].stop - 1))
        carried.append(change._replace(first=first, last=last))
    return carried


def _touches(block: Block, made: Sequence[LineChange]) -> bool:
    return any(change.first <= block.end_line and block.start_line <= change.last for change in made)


def _uses_what_changed(block: Block, made: Sequence[LineChange], lines: list[str], function: Function) -> bool:
    """A fix may correct a variable's first value, where the label marks the lines in which that value does harm."""
    for change in made:
        if change.inserted or not function.start_line <= change.first <= function.end_line:
            continue
        for variable in _ASSIGNED.findall("\n".join(lines[change.first - 1 : change.last])):
            later = range(change.last + 1, function.end_line + 1)
            uses = [line for line in later if re.search(rf"\b{variable}\b", lines[line - 1])]
            inside = [line for line in uses if block.start_line <= line <= block.end_line]
            if len(inside) > max(1, len(uses) / 2):
                return True
    return False
