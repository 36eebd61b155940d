"""Files with one JSON record on each line, in which a damaged line costs only itself."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

LineT = TypeVar("LineT", bound=str | bytes)
RecordT = TypeVar("RecordT")


def parse_lines(
    lines: Iterable[LineT],
    parse: Callable[[LineT], RecordT],
    on_damaged: Callable[[int, LineT], object] = lambda *_: None,
) -> Iterator[RecordT]:
    """Parse each line that is not blank.

    A line for which `parse` raises `ValueError`, as json, msgspec and pydantic do, goes to `on_damaged`.
    Its number, counted from 1, goes with it.
    """
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                record = parse(line)
            except (ValueError, RecursionError):
                on_damaged(number, line)
            else:
                yield record
