"""Makes attempts in this process: the same on the user's machine and on a cluster's worker."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from crosscause.agents.attempting import run_attempt
from crosscause.agents.budget import Purse
from crosscause.agents.journal import Journal
from crosscause.agents.messages import Responder
from crosscause.agents.metering import MeteredAgent, Unmetered
from crosscause.agents.registry import find_agent
from crosscause.agents.supervisor import Supervisor
from crosscause.cases.attempt import Attempt, attempt_key
from crosscause.cases.case import Case
from crosscause.cases.label import Label
from crosscause.redaction.keys import keep_secret
from crosscause.runs.settings import RunSettings
from crosscause.tools.toolbox import Toolbox


@dataclass(frozen=True)
class Job:
    case: Case
    case_hash: str
    repeat: int
    label: Label | None = None
    """Only for the controls that need it, such as the oracle."""
    private: tuple[Path, ...] = ()
    """Folders that an outside program must not see."""

    @property
    def key(self) -> str:
        return attempt_key(self.case.id, self.repeat)


class Investigator:
    def __init__(self, settings: RunSettings, agent: Any, model: Responder | None, run_purse: Purse | None) -> None:
        self._settings, self._model, self._run_purse = settings, model, run_purse
        self._spec = find_agent(settings.agent)
        self._agent = agent or self._spec.load()
        self._unmetered = Unmetered(settings.unbilled)
        self._most_usage = None
        if settings.model:
            from crosscause.agents.prices import Prices  # slow to load, and most runs need no prices

            self._most_usage = Prices(settings.model).most_usage
        keep_secret(settings.agent_options)

    @classmethod
    @asynccontextmanager
    async def open(
        cls, settings: RunSettings, agent: Any = None, run_purse: Purse | None = None
    ) -> AsyncIterator["Investigator"]:
        """`agent` stands in for the one that the settings name, when a program passes its own object."""
        spec = find_agent(settings.agent)
        async with AsyncExitStack() as stack:
            model: Responder | None = None
            if settings.model and not spec.command:
                from crosscause.agents.model import Model

                model = await stack.enter_async_context(Model(settings.model))
            if settings.model and (spec.command or not spec.built_in):
                from crosscause.agents.command.relay import Relay

                model = await stack.enter_async_context(Relay(settings.model, model))
            yield cls(settings, agent, model, run_purse)

    async def attempt(self, job: Job, journal: Journal) -> Attempt:
        settings = self._settings
        with Toolbox(job.case, settings.toolset, unsandboxed=settings.isolation.get("shell") == "none") as toolbox:
            supervisor = Supervisor(
                toolbox,
                model=self._model,
                most_usage=self._most_usage,
                journal=journal,
                limits=settings.limits,
                run_purse=self._run_purse,
                options=settings.agent_options,
            )
            outcome, reason = await run_attempt(self._agent_for(job, supervisor), supervisor, self._spec.built_in)
        return supervisor.attempt(job.case.id, outcome, reason, case_hash=job.case_hash, repeat=job.repeat)

    def _agent_for(self, job: Job, supervisor: Supervisor) -> Any:
        if self._spec.command:
            sandboxed = self._settings.isolation["agent"] != "none"
            private = job.case.folder, *job.private
            return self._agent(supervisor, self._spec.command, self._settings.model, sandboxed, private)
        if not self._spec.built_in:
            return MeteredAgent(self._agent, supervisor, self._settings.model, self._unmetered)
        return partial(self._agent, job.label) if self._spec.needs_label else self._agent
