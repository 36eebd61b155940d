"""An audit keeps no trajectories, so those that a judge or a person must see are read a second time."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from more_itertools import map_reduce

from crosscause.audit.examination import run_id
from crosscause.audit.folder import Audit, AuditFolder
from crosscause.audit.readers.discovery import Sources
from crosscause.audit.readers.joining import joined
from crosscause.cases.trajectory import Trajectory
from crosscause.errors import InputError
from crosscause.files import encodable


class RunsGone(InputError):
    """The runs are no longer where, or what, they were when they were audited."""

    def __init__(self, path: Path, fate: str, folder: AuditFolder) -> None:
        super().__init__(
            f"{path}: {fate} since it was audited. Give the runs again, as in "
            f"`crosscause audit RUNS --out {folder.path}`; labels and judgements are kept."
        )


def read_again(audit: Audit, folder: AuditFolder, wanted: Collection[str]) -> Iterator[tuple[str, Trajectory]]:
    """Each wanted run, with its id."""
    if not wanted:
        return
    paths, tasks = ([folder.located(path) for path in group] for group in (audit.inputs.paths, audit.inputs.tasks))
    for path in (*paths, *tasks):
        if not path.exists():
            raise RunsGone(path, "has been moved or removed", folder)
    sources = Sources(paths, tasks, audit.inputs.scorer)
    places = {_key(place): place for place in sources.places}
    runs = [run for run in audit.runs if run.id in wanted]
    ids = map_reduce(runs, lambda run: run.content_id, lambda run: run.id)
    files = {_key(folder.located(source)) for run in runs for source in (run.source, *run.other_sources)}
    for reading in joined([place for key, place in places.items() if key in files], sources.read):
        if isinstance(reading, Trajectory) and (copies := ids.get(run_id(reading))):
            yield copies.pop(0), reading
    if lost := next((run for run in runs if run.id in ids[run.content_id]), None):
        raise RunsGone(folder.located(lost.source), "has changed", folder)


def _key(path: Path) -> str:
    return encodable(os.path.realpath(path))
