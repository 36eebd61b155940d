"""Finds test results and logs in a project's folder, which also holds source code and much else."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from crosscause.cases.case import MANIFEST
from crosscause.errors import InputError
from crosscause.ingest.limits import MAX_FILES
from crosscause.ingest.results import report_format
from crosscause.ingest.sources import Source
from crosscause.ingest.test_reports.folder import LAST_RUN, PAGE_FILE, RUNNERS_TRACE

_SKIPPED = {"node_modules", "__pycache__", "site-packages", "vendor"}
_REPORT_SUFFIXES = (".json", ".xml", ".html")
_MOST_SNIFFED_DEPTH = 4
_SAME_RUN_SECONDS = 30


@dataclass
class Discovered:
    results: list[Path] = field(default_factory=list)
    logs: list[Path] = field(default_factory=list)
    outdated: list[Path] = field(default_factory=list)
    """Reports from before the last run."""


def discover(project: Path) -> Discovered:
    """Results folders, reports (of an HTML one, its folder) and `*.log` files. Links and hidden folders are skipped."""
    found = Discovered()
    for folder, files in _folders(project):
        if LAST_RUN in files:
            found.results.append(folder)
        elif own := [folder / name for name in files if RUNNERS_TRACE.fullmatch(name) or PAGE_FILE.fullmatch(name)]:
            found.results += own if folder == project else [folder]
        if len(folder.relative_to(project).parts) <= _MOST_SNIFFED_DEPTH:
            for name in (name for name in files if _is_report(folder / name)):
                found.results.append(folder if name == "index.html" and folder != project else folder / name)
        found.logs += [folder / name for name in files if name.endswith(".log") and not name.startswith(".")]
    folders = {path for path in found.results if path.is_dir()}
    found.results, found.logs = (
        [p for p in paths if folders.isdisjoint(p.parents)] for paths in (found.results, found.logs)
    )
    last_runs = [folder / LAST_RUN for folder in folders if (folder / LAST_RUN).is_file()]
    found.outdated = [path for path in found.results if _is_outdated(path, last_runs)]
    found.results = [path for path in dict.fromkeys(found.results) if path not in found.outdated]
    return found


def _folders(project: Path) -> Iterator[tuple[Path, list[str]]]:
    count = 0
    for parent, folders, names in os.walk(project):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _SKIPPED)
        if MANIFEST in names and "evidence" in folders:
            folders.clear()
        if (count := count + len(names)) > MAX_FILES:
            raise InputError(f"{project}: holds more than {MAX_FILES:,} files. Name the folder of the test results.")
        yield (
            Path(parent),
            sorted(name for name in names if (path := Path(parent, name)).is_file() and not path.is_symlink()),
        )


def _is_report(path: Path) -> bool:
    if path.suffix == ".zip":
        return path.name.startswith("report")
    return path.suffix in _REPORT_SUFFIXES and os.access(path, os.R_OK) and bool(report_format(Source.on_disk(path)))


def _is_outdated(path: Path, last_runs: list[Path]) -> bool:
    """Whether a report is older than the last run, which leaves those of a reporter that it did not use."""
    written = path / "index.html" if path.is_dir() else path
    beside = [run for run in last_runs if path.is_relative_to(run.parent.parent) and path != run.parent]
    return written.is_file() and any(
        written.stat().st_mtime < run.stat().st_mtime - _SAME_RUN_SECONDS for run in beside
    )
