"""What an import read and skipped, file by file."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

COUNTED = {
    "requests": "requests",
    "spans": "spans",
    "logs": "logs",
    "metrics": "metric_points",
    "console": "console",
    "journey": "steps",
    "screenshots": "screenshots",
    "dom": "dom_snapshots",
    "frontend_spans": "frontend_spans",
    "changes": "changes",
    "flags": "flags",
}
"""The name under which each kind of evidence is counted."""

_MOST_WARNINGS = 20


class Unusable(Exception):
    """A file, or one record in it, holds no evidence that can be used. The message says why."""


@dataclass
class FileReport:
    path: str
    format: str = "unknown"
    counts: Counter[str] = field(default_factory=Counter)
    skips: Counter[str] = field(default_factory=Counter)
    """How many records were skipped for each reason."""
    remarks: list[str] = field(default_factory=list)
    problem: str | None = None
    """Why the file, or the rest of it, could not be used."""
    healthy: bool = False
    _first_skipped: dict[str, int] = field(default_factory=dict)

    @property
    def read(self) -> int:
        return self.counts.total()

    @property
    def skipped(self) -> int:
        return self.skips.total()

    @property
    def usable(self) -> bool:
        """Whether it gave records, or was empty without any fault, which says that nothing happened."""
        return self.read > 0 or not (self.problem or self.skips)

    @property
    def warnings(self) -> list[str]:
        skips = [
            f"Skipped {count:,}: {reason}"
            + (f" (first at line {self._first_skipped[reason]:,})." if reason in self._first_skipped else ".")
            for reason, count in self.skips.items()
        ]
        return [*filter(None, [self.problem]), *skips, *self.remarks]

    def skip(self, reason: str, line: int | None = None, count: int = 1) -> None:
        self.skips[reason] += count
        if line is not None:
            self._first_skipped.setdefault(reason, line)

    def warn(self, remark: str) -> None:
        if remark not in self.remarks and len(self.remarks) < _MOST_WARNINGS:
            self.remarks.append(remark)

    def reword(self, change: Callable[[str], str]) -> None:
        """Apply `change` to everything that may quote the file."""
        self.problem = self.problem and change(self.problem)
        self.remarks = [change(remark) for remark in self.remarks]
        skips, first_lines = self.skips, self._first_skipped
        self.skips, self._first_skipped = Counter(), {}
        for reason, count in skips.items():
            self.skip(change(reason), first_lines.get(reason), count)

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "format": self.format,
            "recording": "healthy" if self.healthy else "failing",
            "usable": self.usable,
            "read": self.read,
            "skipped": self.skipped,
            "counts": dict(self.counts),
            "warnings": self.warnings,
        }


@dataclass
class ImportReport:
    files: list[FileReport] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    """Of the failing recording. Once it is frozen, a record that came twice counts once."""
    warnings: list[str] = field(default_factory=list)
    """About the recording as a whole."""
    secrets: int = 0
    """How many different values were masked."""

    def to_json(self) -> dict[str, Any]:
        return {
            "counts": self.counts,
            "files": [file.to_json() for file in self.files],
            "warnings": self.warnings,
            "secrets_masked": self.secrets,
        }
