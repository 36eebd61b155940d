"""Capturing on a Dask cluster. A scenario goes out and its cases come home, so no file system is shared."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from crosscause.cases.label import Label
from crosscause.errors import InputError
from crosscause.files.scratch import scratch_folder
from crosscause.forge.capture import Capturer, Proven, capturing_here
from crosscause.forge.proving.trials import Inputs
from crosscause.forge.rejection import Rejection
from crosscause.lab.targets.scenario import Experiment
from crosscause.lab.targets.target import Target
from crosscause.runs.cluster import connect, pack, result_of, unpack

Parcel = tuple[bytes, Label] | Rejection


@asynccontextmanager
async def capturing_on(scheduler: str, targets: Sequence[Target]) -> AsyncIterator[Capturer]:
    if site := next((target for target in targets if target.settings.site), None):
        raise InputError(
            f"{site.path}: is one running site, on which the workers' faults would mix. Leave out --scheduler."
        )
    inputs = Inputs()

    async def capture(experiment: Experiment, scratch: Path) -> list[Proven | Rejection]:
        from distributed import KilledWorker

        task = client.submit(capture_on_worker, experiment, inputs.of_experiment(experiment), pure=False)
        try:
            return [_opened(parcel, scratch) for parcel in await result_of(task)]
        except KilledWorker as error:
            remedy = "Check their logs and memory, then run the same command to resume."
            raise InputError(f"Several workers died on one scenario. {remedy}") from error

    async with connect(scheduler) as client:
        yield capture


def capture_on_worker(experiment: Experiment, inputs: str) -> list[Parcel]:
    if Inputs().of_experiment(experiment) != inputs:
        name = experiment.target.name
        raise InputError(f"A worker has another version of the app {name}. Install the same one on every machine.")

    async def capture(scratch: Path) -> list[Proven | Rejection]:
        async with capturing_here() as here:
            return await here(experiment, scratch)

    with scratch_folder() as scratch:
        results = asyncio.run(capture(scratch))
        return [each if isinstance(each, Rejection) else (pack(each.case), each.label) for each in results]


def _opened(parcel: Parcel, scratch: Path) -> Proven | Rejection:
    if isinstance(parcel, Rejection):
        return parcel
    data, label = parcel
    case = unpack(data, scratch / label.case_id)
    case.verify()
    return Proven(case, label)
