"""Attempts on Dask workers.

A worker gets the case in the task, and puts each journal line on the scheduler, from where we copy it home. When a
worker dies, Dask gives its task to another, which finds those lines and pays for no reply again.
"""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from crosscause.agents.budget import Purse
from crosscause.agents.interruptions import InfrastructureError
from crosscause.agents.journal import Event, Journal, charges_in, parse_events, usage_of
from crosscause.agents.registry import find_agent
from crosscause.cases.attempt import Attempt, Usage
from crosscause.cases.case import Case
from crosscause.cases.label import Label
from crosscause.errors import InputError
from crosscause.files.scratch import scratch_folder
from crosscause.redaction.keys import without_keys
from crosscause.runs.agent_version import AgentVersion, agent_version
from crosscause.runs.cluster import SCHEDULER_LOST, pack, result_of, unpack
from crosscause.runs.investigator import Investigator, Job
from crosscause.runs.settings import RunSettings

_SECONDS_BETWEEN_COPIES = 1


@dataclass(frozen=True)
class Parcel:
    """All that a worker needs. It has no label unless the agent is the oracle, and no key: workers use their own."""

    settings: RunSettings
    case: bytes
    case_hash: str
    repeat: int
    label: Label | None
    saved: list[Event]
    place: list[str]
    """Where on the scheduler the attempt's journal lines are kept, by their position."""


def _lines_from(position: int, lines: dict[str, str] | None) -> list[Event]:
    events: list[Event] = []
    while lines and (line := lines.get(str(position + len(events)))):
        events += parse_events([line])
    return events


@cache
def _loaded_version(agent: str) -> AgentVersion:
    """Cached, because a worker keeps the code that it first imported."""
    spec = find_agent(agent)
    return agent_version(spec, spec.load())


def _refuse_other_code(settings: RunSettings) -> None:
    """A run must hold the results of the code that it records. Only files that both machines have are compared."""
    if settings.agent_version is None or find_agent(settings.agent).command:
        return
    ours, theirs = _loaded_version(settings.agent).files, settings.agent_version.files
    if changed := sorted(name for name in ours.keys() & theirs.keys() if ours[name] != theirs[name]):
        raise InputError(
            f"A worker runs another version of {changed[0]}. Give every worker the same code, and restart the workers."
        )


def attempt_on_worker(parcel: Parcel) -> Attempt:
    from distributed import get_client

    _refuse_other_code(parcel.settings)
    scheduler: Any = get_client()
    owner, lines = [*parcel.place, "owner"], [*parcel.place, "lines"]
    token = secrets.token_hex(8)
    scheduler.set_metadata(owner, token)

    async def save(line: str) -> None:
        # Dask cannot stop a running task, so one that was abandoned or replaced stops itself here.
        if scheduler.get_metadata(owner, None) != token:
            raise InfrastructureError("The attempt was taken from this worker.")
        scheduler.set_metadata([*lines, str(len(journal.events) - 1)], line)

    journal = Journal([*parcel.saved, *_lines_from(len(parcel.saved), scheduler.get_metadata(lines, None))], save)

    async def run(case: Case) -> Attempt:
        async with Investigator.open(parcel.settings) as investigator:
            return await investigator.attempt(Job(case, parcel.case_hash, parcel.repeat, parcel.label), journal)

    with scratch_folder() as folder:
        attempt = asyncio.run(run(unpack(parcel.case, folder)))
    return Attempt.model_validate_json(without_keys(attempt.model_dump_json()))  # Only this side knows its keys.


class RemoteInvestigator:
    def __init__(self, client: Any, settings: RunSettings, run_purse: Purse) -> None:
        self._client, self._settings, self._run_purse = client, settings, run_purse

    async def attempt(self, job: Job, journal: Journal) -> Attempt:
        """Workers cannot see each other's spending, so each running attempt reserves its full limit."""
        limits = self._settings.limits
        most = Usage(input_tokens=limits.tokens or 0, dollars=limits.dollars or 0)
        async with self._run_purse.reserve(most if self._settings.model else Usage()):
            known = len(journal.events)
            try:
                return await self._send(job, journal)
            finally:
                self._run_purse.charge(charges_in(journal.events[known:]))

    async def _send(self, job: Job, journal: Journal) -> Attempt:
        from distributed import KilledWorker

        case, place = job.case, ["crosscause", self._settings.id, job.key]
        parcel = Parcel(self._settings, pack(case), job.case_hash, job.repeat, job.label, list(journal.events), place)
        future = self._client.submit(attempt_on_worker, parcel, pure=False)
        result = asyncio.ensure_future(result_of(future))
        try:
            while not result.done():
                await asyncio.wait([result], timeout=_SECONDS_BETWEEN_COPIES)
                await self._copy_home(place, journal)
            attempt: Attempt = result.result()
        except KilledWorker as error:
            attempt = Attempt(case_id=case.id, outcome="infrastructure_error", reason=str(error))
        finally:
            result.cancel()
            future.release()
            with suppress(InputError):
                await self._copy_home(place, journal)
                await self._client.set_metadata(place, {})
        attempt.case_hash, attempt.repeat, attempt.usage = job.case_hash, job.repeat, usage_of(journal.events)
        return attempt

    async def _copy_home(self, place: list[str], journal: Journal) -> None:
        try:
            if self._client.status != "running":
                raise InputError(SCHEDULER_LOST)
            lines = await self._client.get_metadata([*place, "lines"], None)
        except OSError as error:
            raise InputError(SCHEDULER_LOST) from error
        for event in _lines_from(len(journal.events), lines):
            await journal.append(event)
