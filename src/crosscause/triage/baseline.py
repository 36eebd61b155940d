"""The folder that CI keeps between runs: passing runs of tests, and the causes that were seen before."""

import secrets
import shutil
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated

from filelock import FileLock, Timeout
from pydantic import StringConstraints

from crosscause.cases.evidence import KINDS, Evidence
from crosscause.cases.taxonomy import Strict
from crosscause.errors import InputError
from crosscause.files import read_model, sha256_of, short_digest, write_model
from crosscause.files.outputs import OutputFolder, check_output
from crosscause.ingest.test_reports.model import TestResult
from crosscause.redaction import mask
from crosscause.triage.passing import PassingRun, TestKey

INDEX = "baseline.json"
BASELINE = OutputFolder("a baseline", {INDEX: rb'\A\{\s*"format_version": \d+,\s*"crosscause_baseline"'})
MAX_BYTES = 50 * 2**20
MAX_REFRESHED = 100
"""Passing tests that one run adds or renews."""
_KEPT_SECONDS = 90 * 24 * 3600
_MOST_RUNS, _CAUSE_DIGITS = 100, 16
_FILES = {kind.file for kind in KINDS.values()}


class StoredRun(Strict):
    test: TestKey
    folder: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{16}$")]
    traced: bool
    saved_at: int
    size: int
    files: dict[str, str]
    """Each file's SHA-256."""


class BaselineIndex(Strict):
    format_version: int = 1
    crosscause_baseline: bool = True
    runs: list[int] = []
    """When each of the latest test runs began, in seconds. That time is also what identifies a run."""
    causes: dict[str, list[int]] = {}
    """For the hash of each cause, the runs in which it was seen."""
    passing: list[StoredRun] = []


@dataclass(frozen=True)
class History:
    """How often a cause was seen before this run."""

    earlier_runs: int
    first_seen: date | None


class Baseline:
    def __init__(self, folder: Path) -> None:
        """Open a baseline, or prepare to start one. Nothing is written before `save`."""
        check_output(folder, BASELINE)
        self.folder = folder
        self._index = self._read_index()

    def _read_index(self) -> BaselineIndex:
        if not (self.folder / INDEX).is_file():
            return BaselineIndex()
        return read_model(self.folder / INDEX, BaselineIndex, "Delete the folder: the next run starts it again.")

    @cached_property
    def passing_runs(self) -> list[PassingRun]:
        """Those whose files were whole when it was opened. A cache may have been restored in part."""
        return [
            PassingRun(run.test, Evidence({name: self._path(run) / name for name in run.files}), run.traced)
            for run in filter(self._is_whole, self._index.passing)
        ]

    def to_refresh(self, passed: Sequence[TestResult]) -> list[TestResult]:
        """The tests to store this time: those that it lacks, then those that it has had the longest."""
        whole = {run.key for run in self.passing_runs if run.traced}
        saved_at = {run.test: run.saved_at for run in self._index.passing if run.test in whole}
        return sorted(passed, key=lambda test: saved_at.get(test.key, 0))[:MAX_REFRESHED]

    def history(self, cause: str, started_at: int) -> History | None:
        """`None` if no earlier run is known, since every cause would then be new."""
        if not any(run < started_at for run in self._index.runs):
            return None
        earlier = [run for run in self._index.causes.get(short_digest(cause, _CAUSE_DIGITS), ()) if run < started_at]
        return History(len(earlier), datetime.fromtimestamp(min(earlier), UTC).date() if earlier else None)

    def save(self, started_at: int, causes: Iterable[str], passing: Iterable[PassingRun]) -> None:
        """Add one run. Doing so twice changes nothing, and jobs that share the folder take turns."""
        try:
            with FileLock(self.folder / ".lock", timeout=120):
                index = self._read_index()
                write_model(self.folder / INDEX, index)  # It marks the folder as ours, should the rest be cut short.
                _add_causes(index, started_at, causes)
                self._add_passing(index, passing)
                write_model(self.folder / INDEX, index)
                in_use = {run.folder for run in index.passing}
                for folder in (self.folder / "passing").glob("[0-9a-f]" * 16):
                    if folder.name not in in_use:
                        shutil.rmtree(folder, ignore_errors=True)
        except Timeout:
            raise InputError(f"{self.folder}: another process keeps it locked. Give this one its own folder.") from None

    def _add_passing(self, index: BaselineIndex, passing: Iterable[PassingRun]) -> None:
        now, stored = int(time.time()), {run.test: run for run in index.passing}
        for run in passing:
            file, titles, project = map(mask, run.key)
            key = (file, titles, project)
            if run.traced or not (key in stored and stored[key].traced):
                new = StoredRun(
                    test=key, folder=secrets.token_hex(8), traced=run.traced, saved_at=now, size=0, files={}
                )
                self._path(new).mkdir(parents=True)
                for name, path in run.evidence.files.items():
                    new.files[name] = sha256_of(shutil.copyfile(path, self._path(new) / name))
                    new.size += path.stat().st_size
                stored[key] = new
        index.passing, room = [], MAX_BYTES
        for kept in sorted(stored.values(), key=lambda run: -run.saved_at):
            if kept.size <= room and kept.saved_at > now - _KEPT_SECONDS:
                index.passing.append(kept)
                room -= kept.size

    def _path(self, run: StoredRun) -> Path:
        return self.folder / "passing" / run.folder

    def _is_whole(self, run: StoredRun) -> bool:
        paths = {self._path(run) / name: digest for name, digest in run.files.items()}
        return run.files.keys() <= _FILES and all(p.is_file() and sha256_of(p) == digest for p, digest in paths.items())


def _add_causes(index: BaselineIndex, started_at: int, causes: Iterable[str]) -> None:
    index.runs = sorted({*index.runs, started_at})[-_MOST_RUNS:]
    for cause in (short_digest(cause, _CAUSE_DIGITS) for cause in causes):
        index.causes[cause] = sorted({*index.causes.get(cause, ()), started_at})
    recent = {cause: [run for run in runs if run >= index.runs[0]] for cause, runs in index.causes.items()}
    index.causes = {cause: runs for cause, runs in recent.items() if runs}
