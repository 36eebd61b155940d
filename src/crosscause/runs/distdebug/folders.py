"""Reads a results folder in DistDebug-Bench's layout: BUG/run-NN/diagnosis.json, with traces and settings."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from more_itertools import map_reduce

from crosscause.errors import InputError
from crosscause.files import encodable, read_document, read_text
from crosscause.ingest.distdebug import diagnosed_ranges
from crosscause.runs.distdebug.aggregation import SubmittedRanges
from crosscause.runs.leakage import Guard
from crosscause.runs.traces import read_trace

_MAX_AMOUNT = 1e18
"""No attempt spends as much, and sums of larger figures can overflow."""


def bug_folders(folder: Path) -> dict[str, list[Path]]:
    """Each bug's `run-NN` folders, in order. A leaderboard submission has them under `diagnoses/`."""
    top = folder / "diagnoses" if (folder / "diagnoses").is_dir() else folder
    found = (path for path in top.glob("[!._]*/run-*") if re.fullmatch(r"run-[0-9]+", path.name) and path.is_dir())
    runs = map_reduce(found, lambda path: path.parent.name)
    return {bug: sorted(runs[bug], key=lambda path: (int(path.name[4:]), path.name)) for bug in sorted(runs)}


def read_attempt(run: Path, guard: Guard | None, warnings: list[str]) -> SubmittedRanges:
    path = run / "diagnosis.json"
    if not path.exists():
        return SubmittedRanges(run.name, None, outcome="no_submission")
    try:
        ranges = diagnosed_ranges(read_document(path))
    except (InputError, ValueError) as error:
        problem = str(error) if isinstance(error, InputError) else f"{path}: {error}."
        warnings.append(f"Not a valid attempt. {problem}")
        return SubmittedRanges(run.name, None, outcome="invalid_submission")
    trace, stats = None, None
    try:
        trace = read_trace(run)
        stats = read_document(run / "session_stats.json") if (run / "session_stats.json").exists() else None
    except InputError as error:
        warnings.append(f"Scored without its effort. {error}")
    effort = {key: _amount(stats, key) for key in ("api_calls", "total_tokens", "cost")}
    leaks = guard.findings(trace) if guard and trace else ()
    return SubmittedRanges(run.name, ranges, read_text(path), effort, trace.steps if trace else (), leaks)


def _amount(stats: Any, key: str) -> float | None:
    with suppress(TypeError, ValueError, KeyError, OverflowError):
        return amount if abs(amount := float(stats[key])) < _MAX_AMOUNT else None
    return None


def setting_of(folder: Path, *keys: str) -> str | None:
    values = (document.get(key) for document in _descriptions(folder) if isinstance(document, dict) for key in keys)
    return next((encodable(value) for value in values if isinstance(value, str)), None)


def _descriptions(folder: Path) -> Iterator[Any]:
    with suppress(InputError):
        yield read_document(folder / "metadata.yaml")
    with suppress(InputError, ValueError, RecursionError):
        yield json.loads(read_text(folder / "runs.jsonl").partition("\n")[0])
