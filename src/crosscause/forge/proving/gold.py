"""The gold source blocks of a mutation: the lines that its edits changed."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from crosscause.cases.diagnosis import Block
from crosscause.lab.running.source import Source, edited
from crosscause.lab.targets.faults import Edit
from crosscause.locate.parsing import function_at


def gold_sets(original: Source, edits: Sequence[Edit], parts: Iterable[Sequence[Edit]] = ()) -> list[list[Block]]:
    """The blocks of the whole mutation, then those of each part, all as lines of the wholly mutated source."""
    mutated = edited(original, edits)
    return [
        changed_blocks(edited(original, [edit for edit in edits if edit not in part]), mutated, (e.file for e in part))
        for part in (edits, *parts)
    ]


def changed_blocks(original: Source, mutated: Source, files: Iterable[str]) -> list[Block]:
    """Where lines were only removed, the block is the two lines that now meet."""
    blocks = []
    for file in sorted(set(files)):
        text = mutated[file].decode()
        before, after = original[file].decode().split("\n"), text.split("\n")
        for change, _, _, start, end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            if change == "equal":
                continue
            lines = range(start + 1, end + 1) if end > start else range(max(start, 1), min(start + 1, len(after)) + 1)
            filled = [line for line in lines if after[line - 1].strip()] or lines
            function = function_at(file, text, filled[0]) or ""
            blocks.append(Block(file=file, function=function, start_line=filled[0], end_line=filled[-1]))
    return blocks
