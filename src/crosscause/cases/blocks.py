"""Half-open line ranges, and when two paths or two function names mean the same thing."""

import re
from typing import NamedTuple

from crosscause.cases.diagnosis import Block


class LineRange(NamedTuple):
    """Lines from `start` up to but not including `stop`, as DistDebug-Bench counts them. It may be empty.

    `of` and `to_block` are the only places where one convention becomes the other.
    """

    file: str
    function: str
    start: int
    stop: int

    @classmethod
    def of(cls, block: Block) -> "LineRange":
        return cls(block.file, block.function, block.start_line, block.end_line + 1)

    def to_block(self) -> Block:
        """An empty range becomes the line that it points at."""
        start = max(1, self.start)
        last = max(start, self.stop - 1)
        return Block(file=self.file, function=self.function, start_line=start, end_line=last)


def normal_path(path: str) -> str:
    return re.sub(r"^(?:\./)+", "", path.strip().replace("\\", "/"))


def same_file(one: str, other: str) -> bool:
    """Equal but for leading folders: `a/b.go` is `/src/a/b.go`, and `server.go` is not `v3_server.go`."""
    shorter, longer = sorted((normal_path(one), normal_path(other)), key=len)
    return bool(shorter) and f"/{longer}".endswith(f"/{shorter.lstrip('/')}")


_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^(?:(?:pub|async|fn|func|def|function)\s+)+", ""),
        (r"\[[^\[\]]*\]", ""),  # Go type parameters
        (r"(?:^|(?<=\.))\(\s*(?:\w+\s+)?\*?\s*([\w.]+)\s*\)\s*\.?\s*(?=\w)", r"\1."),  # Go receivers
        (r"\(.*", ""),
        (r"(?<=\w)(?:::)?<[^<>]*(?:<[^<>]*>[^<>]*)*>", ""),  # type arguments
        (r"<(?:impl\s+)?(?:[\w:]+\s+for\s+)?&?([\w:]+)(?:\s+as\s+[\w:]+)?>(?=::)", r"\1"),  # Rust trait paths
        (r"(?:::\{\{closure\}\}|::\{closure#\d+\}|::h[0-9a-f]{16}|\.func\d+(?:\.\d+)*)+$", ""),
        (r"lambda\$(\w+)\$\d+$", r"\1"),
    )
]
_MAX_NAME_LENGTH = 500


def name_parts(function: str) -> list[str]:
    """The packages, classes and method of a function's name, however its language or a stack trace spells it."""
    name = function.strip()[:_MAX_NAME_LENGTH]
    for pattern, replacement in _REWRITES:
        name = pattern.sub(replacement, name)
    return [part.strip() for part in re.split(r"::|[.#$/]", name) if part.strip()]


def canonical_function(function: str) -> tuple[str, ...]:
    """Lower-case class and method, or the method alone."""
    return tuple(part.lower() for part in name_parts(function)[-2:])


def same_function(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Compare canonical names. A bare method matches that method of any class."""
    return bool(one and other) and (one == other or (one[-1] == other[-1] and min(len(one), len(other)) == 1))
