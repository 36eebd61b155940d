"""The gold source blocks of a mutation: the lines that its edits changed."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from crosscause.cases.diagnosis import Block
from crosscause.lab.running.source import Source, edited
from crosscause.lab.targets.faults import Edit
from crosscause.locate.parsing import functions_in, innermost
from crosscause.workspace.text import split_lines


def gold_sets(original: Source, edits: Sequence[Edit], parts: Iterable[Sequence[Edit]] = ()) -> list[list[Block]]:
    """The blocks of the whole mutation, then those of each part, all as lines of the wholly mutated source."""
    mutated = edited(original, edits)
    return [
        changed_blocks(edited(original, [edit for edit in edits if edit not in part]), mutated, (e.file for e in part))
        for part in (edits, *parts)
    ]


def changed_blocks(original: Source, mutated: Source, files: Iterable[str]) -> list[Block]:
    """One for each function that a change is in. Where lines were only removed, it is the two lines that now meet."""
    blocks = []
    for file in sorted(set(files)):
        before, after = (_File(file, source[file]) for source in (original, mutated))
        matcher = SequenceMatcher(None, before.lines, after.lines, autojunk=False)
        for change, old, _, start, end in matcher.get_opcodes():
            if change == "delete":
                # The function next door has no part in it.
                met, lost = after.blocks(max(start - 1, 0), start + 1), before.function_at(old + 1)
                blocks += [block for block in met if block.function == lost] or met[:1]
            elif change == "insert":
                fewest = min((after.blocks(*place) for place in after.same_insertions(start, end)), key=len)
                blocks += fewest
            elif change == "replace":
                blocks += after.blocks(start, end)
    return blocks


class _File:
    def __init__(self, path: str, data: bytes) -> None:
        self._path, self._functions, self.lines = path, functions_in(path, data), split_lines(data.decode()) or [""]

    def function_at(self, line: int) -> str:
        return found.name if (found := innermost(self._functions, line)) else ""

    def blocks(self, start: int, end: int) -> list[Block]:
        """Of `lines[start:end]`, without blank lines at their ends."""
        lines = range(start + 1, min(end, len(self.lines)) + 1)
        filled = [line for line in lines if self.lines[line - 1].strip()] or lines
        parts = ((name, list(part)) for name, part in groupby(filled, self.function_at))
        return [Block(file=self._path, function=name, start_line=part[0], end_line=part[-1]) for name, part in parts]

    def same_insertions(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """If a new function ends as the one above it does, a diff may take either end for the new one."""
        yield start, end
        for step in (1, -1):
            first, stop = start, end
            while 0 <= (at := min(first, first + step)) < len(self.lines) - (end - start):
                if self.lines[at] != self.lines[at + end - start]:
                    break
                yield (first := first + step), (stop := stop + step)
