"""Scores for an answer that names source lines.

The file, function, line and block figures follow DistDebug-Bench's documented rules. `sized_block_coverage` and
`function_in_file_coverage` are ours, and withhold the credit that those rules give to vague answers.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TypeVar

from crosscause.cases.blocks import LineRange, canonical_function, normal_path, same_file, same_function
from crosscause.cases.diagnosis import Block

TOLERANCE = 5
"""How many lines may lie between two blocks that still match."""
FREE_LINES = 15
"""The fewest lines that an answer may spend on a gold block before its size costs anything."""

EFFORT = ("blocks", "api_calls", "total_tokens", "cost")
"""DistDebug-Bench's figures that are not shares."""
GENERIC_METHODS = frozenset(
    """acquire add apply call check close compareto connect create decode delete deserialize disconnect dostart dostop
    encode equals execute get handle handlerequest hashcode init initialize invoke main new next notify open process
    processrequest put read receive register release remove run send serialize set start stop teardown tostring
    unregister update validate verify wait write""".split()  # noqa: SIM905
)

T = TypeVar("T")


def block_metrics(predicted: Sequence[Block], block_sets: Sequence[Sequence[Block]]) -> dict[str, float]:
    """Score against the set of gold blocks that suits the answer best."""
    ranges = [LineRange.of(block) for block in predicted]
    scores = [range_metrics(ranges, [LineRange.of(block) for block in gold]) for gold in block_sets or [[]]]
    return max(scores, key=lambda score: (score["block_coverage"], score["sized_block_coverage"], sum(score.values())))


def range_metrics(predicted: Sequence[LineRange], gold: Sequence[LineRange]) -> dict[str, float]:
    files = [{normal_path(block.file) for block in side} for side in (predicted, gold)]
    names = [{canonical_function(block.function) for block in side} - {()} for side in (predicted, gold)]
    placed = [
        {(block.file, canonical_function(block.function)) for block in side if block.function.strip()}
        for side in (gold, predicted)
    ]
    return {
        "file_precision": _share(files[0], files[1], _paths_overlap),
        "file_coverage": _share(files[1], files[0], _paths_overlap),
        "function_precision": _share(names[0], names[1], same_function),
        "function_coverage": _share(names[1], names[0], same_function),
        "line_precision": _line_share(predicted, gold),
        "line_coverage": _line_share(gold, predicted),
        "block_precision": _share(predicted, gold, _blocks_match),
        "block_coverage": _share(gold, predicted, _blocks_match),
        "strict_block_coverage": _share(gold, predicted, lambda a, b: _blocks_match(a, b, tolerance=0)),
        "sized_block_coverage": _sized_coverage(predicted, gold),
        "function_in_file_coverage": _share(
            placed[0], placed[1], lambda a, b: same_file(a[0], b[0]) and same_function(a[1], b[1])
        ),
    }


def mention_coverage(text: str, gold: Sequence[LineRange]) -> float:
    """The share of gold blocks whose function the text names. A generic method counts only beside its class."""
    spoken = re.sub(r"\)?(?:::|[.#$])", ".", text.lower())
    names = [canonical_function(block.function) for block in gold]
    wanted = [".".join(name if name[-1] in GENERIC_METHODS else name[-1:]) for name in names if name]
    return sum(name in spoken for name in wanted) / len(gold) if gold else 0.0


def _share(units: Collection[T], others: Collection[T], match: Callable[[T, T], bool]) -> float:
    return sum(any(match(unit, other) for other in others) for unit in units) / len(units) if units else 0.0


def _paths_overlap(one: str, other: str) -> bool:
    one, other = normal_path(one), normal_path(other)
    return bool(one and other) and (one in other or other in one)


def _blocks_match(one: LineRange, other: LineRange, tolerance: int = TOLERANCE) -> bool:
    near = one.start < other.stop + tolerance and other.start < one.stop + tolerance
    return near and _paths_overlap(one.file, other.file)


def _merged(blocks: Iterable[LineRange]) -> list[tuple[int, int]]:
    """Disjoint intervals, so that a huge range costs no more to score than a small one."""
    intervals: list[tuple[int, int]] = []
    for start, stop in sorted((block.start, block.stop) for block in blocks if block.stop > block.start):
        if intervals and start <= intervals[-1][1]:
            intervals[-1] = (intervals[-1][0], max(stop, intervals[-1][1]))
        else:
            intervals.append((start, stop))
    return intervals


def _lines_by_file(blocks: Sequence[LineRange]) -> dict[str, list[tuple[int, int]]]:
    paths = {normal_path(block.file) for block in blocks}
    return {path: _merged(block for block in blocks if normal_path(block.file) == path) for path in paths}


def _line_count(blocks: Sequence[LineRange]) -> int:
    return sum(stop - start for intervals in _lines_by_file(blocks).values() for start, stop in intervals)


def _line_share(blocks: Sequence[LineRange], others: Sequence[LineRange]) -> float:
    shared = 0
    for path, intervals in _lines_by_file(blocks).items():
        for low, high in _merged(other for other in others if _paths_overlap(path, other.file)):
            shared += sum(max(0, min(stop, high) - max(start, low)) for start, stop in intervals)
    return shared / _line_count(blocks) if shared else 0.0


def _sized_coverage(predicted: Sequence[LineRange], gold: Sequence[LineRange]) -> float:
    """Block coverage, scaled down by how far the whole answer exceeds an allowance of lines.

    The allowance is pooled, so that tiling a file with small blocks gains nothing over one large block. Each
    predicted block is charged for its tolerance too, or single lines set ten apart would cover a file cheaply.
    """
    found = _share(gold, predicted, lambda a, b: _blocks_match(a, b) and same_file(a.file, b.file))
    if not found:
        return 0.0
    reach = [
        block._replace(start=block.start - TOLERANCE, stop=max(block.stop, block.start + 1) + TOLERANCE)
        for block in predicted
    ]
    allowance = sum(max(block.stop - block.start + 2 * TOLERANCE, FREE_LINES) + 2 * TOLERANCE for block in gold)
    return found * min(1.0, allowance / _line_count(reach))
