"""Finds the cases, suites, runs, audits and review queues that a path names or holds."""

import os
from collections.abc import Iterator
from pathlib import Path

from crosscause.audit.folder import AuditFolder
from crosscause.audit.readers.discovery import AUDIT_FILE, is_audit
from crosscause.cases import case, suite
from crosscause.errors import InputError
from crosscause.ingest.distdebug import benchmark_folder
from crosscause.review import queue
from crosscause.runs import store

MAX_DEPTH = 3

_HEAD_FILES = (store.SETTINGS, case.MANIFEST, queue.INDEX, AUDIT_FILE, suite.INDEX)


def folders_at(place: str | Path) -> list[Path]:
    """A bare name that is no path may be a bundled suite's, or the id of a bundled case."""
    path = Path(place)
    bundled = [suite.BUNDLED / path] if path.name == str(place) else []
    found = next(filter(Path.exists, (path, *bundled)), None) or suite.bundled_case(place)
    if found is None:
        raise InputError(f"{place}: no such folder, and no bundled suite or case of that name. Check the path.")
    if folders := list(_search(found.parent if found.name in _HEAD_FILES else found, MAX_DEPTH)):
        return folders
    raise InputError(
        f"{place}: holds no case, suite, run, audit or review queue. "
        "Make a case of raw files with `crosscause import`, or use `crosscause diagnose --html`."
    )


def _search(folder: Path, depth: int) -> Iterator[Path]:
    below = sorted(folder.glob("[!.]*/")) if depth else []
    below = [inner for inner in below if not inner.is_symlink() and os.access(inner, os.X_OK)]
    if (folder / suite.INDEX).is_file():
        yield folder
        below = [inner for inner in below if inner.name != "cases"]  # A suite may keep a review queue beside them.
    elif is_audit(folder):
        yield folder
        yield from _search(AuditFolder(folder).queue_path, 0)
        return
    elif any((folder / name).is_file() for name in _HEAD_FILES) or benchmark_folder(folder):
        yield folder
        return
    for inner in below:
        yield from _search(inner, depth - 1)
