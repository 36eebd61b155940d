"""The memory and disk that one sandbox may use, over all its processes and files."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from crosscause.errors import InputError

MEMORY_VARIABLE = "CROSSCAUSE_SANDBOX_MEMORY_MB"
DISK_VARIABLE = "CROSSCAUSE_SANDBOX_DISK_MB"
CHECK_SECONDS = 0.25

_MB = 2**20


@dataclass(frozen=True)
class SandboxLimits:
    """They are checked from outside. A limit on address space would stop Node, Bun and Go from starting."""

    memory_mb: int
    disk_mb: int

    @classmethod
    def from_environment(cls) -> "SandboxLimits":
        return cls(_megabytes(MEMORY_VARIABLE, 4096), _megabytes(DISK_VARIABLE, 2048))

    def exceeded(self, pid: int, folders: Iterable[Path]) -> str | None:
        """Name the limit that the process with its descendants, or the files in `folders`, have passed."""
        if _memory_of(pid) > self.memory_mb * _MB:
            return f"more than {self.memory_mb:,} MB of memory ({MEMORY_VARIABLE})"
        if sum(map(_size_of, folders)) > self.disk_mb * _MB:
            return f"more than {self.disk_mb:,} MB of disk ({DISK_VARIABLE})"
        return None


def _megabytes(variable: str, default: int) -> int:
    text = os.environ.get(variable, "").strip() or str(default)
    if not text.isdecimal() or not int(text):
        raise InputError(f"{variable} is {text!r}. Set it to a whole number of megabytes, such as {default}.")
    return int(text)


def _memory_of(pid: int) -> int:
    import psutil

    total = 0
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total


def _size_of(folder: Path) -> int:
    """An empty file counts as one block, so that their number is limited too."""
    total = 0
    for place, folders, files in os.walk(folder):
        for name in (*folders, *files):
            with suppress(OSError):
                total += max(4096, Path(place, name).lstat().st_blocks * 512)
    return total
