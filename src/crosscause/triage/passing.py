"""Passing runs of tests, cut down to what a diagnosis compares with."""

import posixpath
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from crosscause.cases.case import MANIFEST, Case
from crosscause.cases.evidence import KINDS, Evidence
from crosscause.cases.recording import Recording
from crosscause.files import sha256_of, write_model
from crosscause.ingest.test_reports.model import RunnerAttempt

TestKey = tuple[str, str, str]
"""File, titles and project."""

MOST_OTHERS = 8
"""How many passing tests a diagnosis gets as background."""
_MOST_RECORDS = 1000
_MOST_BODY_CHARACTERS = 100_000
_CLOCK_MARGIN_NS = 250_000_000
_KEPT_WHOLE = ("journey", "console", "dom", "storage", "frontend_spans")


@dataclass
class PassingRun:
    key: TestKey
    evidence: Evidence
    traced: bool
    """Without a trace it holds only what the servers wrote meanwhile, and cannot be a healthy run."""


def distance(key: TestKey, other: TestKey) -> tuple[bool, ...]:
    """A key for sorting. Tests of the same file, folder and project are likeliest to open the same pages."""
    return key[0] != other[0], posixpath.dirname(key[0]) != posixpath.dirname(other[0]), key[2] != other[2]


def compacted(evidence: Evidence, attempt: RunnerAttempt, failures: Sequence[RunnerAttempt], folder: Path) -> Evidence:
    """Copy a passing attempt's evidence without pictures and large bodies.

    Of the servers' records it keeps those of the attempt's own time, unless a test was failing at that time too.
    """
    with Recording() as recording:
        if evidence.has("requests"):
            recording.requests.extend(
                replace(each, response_body=None) if len(each.response_body or "") > _MOST_BODY_CHARACTERS else each
                for each in evidence.requests
            )
        if attempt.started_ns and all(failure.started_ns for failure in failures if failure.status == "failed"):
            start, end = attempt.started_ns, attempt.started_ns + attempt.duration_ns
            meanwhile = [span for span in map(_widened, failures) if span[0] <= end and start <= span[1]]
            where = " AND ".join(["time_ns BETWEEN ? AND ?", *["time_ns NOT BETWEEN ? AND ?"] * len(meanwhile)])
            times = [start, end, *(time for span in meanwhile for time in span)]
            for kind, order in (("logs", "level IN ('trace', 'debug', 'info'), n"), ("spans", "NOT failed, n")):
                # None at all is no proof that none were written: the log may begin later.
                if found := getattr(evidence, kind).select(where, times, order=order, limit=_MOST_RECORDS):
                    getattr(recording, kind).extend(found)
        recording.freeze(folder)
    for name in (KINDS[kind].file for kind in _KEPT_WHOLE if evidence.has(kind)):
        shutil.copyfile(evidence.files[name], folder / name)
    return Evidence.in_folder(folder)


def _widened(attempt: RunnerAttempt) -> tuple[int, int]:
    start = attempt.started_ns or 0
    return start - _CLOCK_MARGIN_NS, start + attempt.duration_ns + _CLOCK_MARGIN_NS


def with_healthy(case: Case, healthy: Evidence) -> Case:
    """Add a healthy run to a case that has just been imported, so that `--out` and a model have it too."""
    files = dict(case.manifest.files)
    (case.folder / "healthy").mkdir(exist_ok=True)
    for name, path in healthy.files.items():
        files[f"healthy/{name}"] = sha256_of(shutil.copyfile(path, case.folder / "healthy" / name))
    write_model(case.folder / MANIFEST, case.manifest.model_copy(update={"files": dict(sorted(files.items()))}))
    return Case.open(case.folder)
