"""Capturing on a Dask cluster. A scenario goes out and its cases come home, so no file system is shared."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from crosscause.cases.case import MANIFEST, Case
from crosscause.cases.label import Label
from crosscause.errors import InputError
from crosscause.files.scratch import scratch_folder
from crosscause.forge.capture import Capturer, Proven, capturing_here
from crosscause.forge.proving.trials import Inputs
from crosscause.forge.rejection import Rejection
from crosscause.lab.targets.scenario import Experiment
from crosscause.lab.targets.target import Target
from crosscause.runs.cluster import connect, pack, unpack

Parcel = tuple[bytes, Label] | Rejection

_RESUME = "then run the same command to resume."


@asynccontextmanager
async def capturing_on(scheduler: str, targets: Sequence[Target]) -> AsyncIterator[Capturer]:
    if site := next((target for target in targets if target.settings.site), None):
        raise InputError(
            f"{site.path}: is one running site, on which the workers' faults would mix. Leave out --scheduler."
        )
    inputs = Inputs()

    async def capture(experiment: Experiment, scratch: Path) -> list[Proven | Rejection]:
        task = client.submit(capture_on_worker, experiment, inputs.of_experiment(experiment), pure=False)
        return [_opened(parcel, scratch) for parcel in await _result_of(task)]

    async with connect(scheduler) as client:
        yield capture


async def _result_of(task: Awaitable[list[Parcel]]) -> list[Parcel]:
    from distributed import KilledWorker
    from distributed.client import FutureCancelledError

    try:
        return await task
    except FutureCancelledError as error:
        raise InputError(f"The Dask scheduler stopped answering. Start it again, {_RESUME}") from error
    except KilledWorker as error:
        raise InputError(f"Several workers died on one scenario. Check their logs and memory, {_RESUME}") from error
    except ImportError as error:
        raise InputError(f"A worker lacks {error.name}. Install the `capture` extra on each, {_RESUME}") from error


def capture_on_worker(experiment: Experiment, inputs: str) -> list[Parcel]:
    if Inputs().of_experiment(experiment) != inputs:
        name = experiment.target.name
        raise InputError(f"A worker has another version of the app {name}. Install the same one on every machine.")

    async def capture(scratch: Path) -> list[Proven | Rejection]:
        async with capturing_here() as here:
            return await here(experiment, scratch)

    with scratch_folder() as scratch:
        return list(map(_packed, asyncio.run(capture(scratch))))


def _packed(result: Proven | Rejection) -> Parcel:
    if isinstance(result, Rejection):
        return result
    case = result.case
    return pack({name: case.folder / name for name in (MANIFEST, *case.manifest.files)}), result.label


def _opened(parcel: Parcel, scratch: Path) -> Proven | Rejection:
    if isinstance(parcel, Rejection):
        return parcel
    data, label = parcel
    unpack(data, scratch / label.case_id)
    case = Case.open(scratch / label.case_id)
    case.verify()
    return Proven(case, label)
