"""Running a recorded run again, offline: the agent and the tools really run, and the replies come from the journals."""

import shutil
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from crosscause.agents.interruptions import InfrastructureError, LimitReached
from crosscause.agents.journal import Journal
from crosscause.agents.messages import ModelQuery, Reply
from crosscause.agents.registry import find_agent
from crosscause.cases.attempt import Attempt
from crosscause.errors import InputError
from crosscause.runs.agent_version import agent_version
from crosscause.runs.investigator import Investigator, Job
from crosscause.runs.settings import THIS_RELEASE, RunSettings
from crosscause.runs.store import Run


@dataclass
class _Offline:
    """Stands in for the model, and is asked only what the recording has no reply to."""

    limit_reached: str | None

    async def reply(self, question: ModelQuery, on_failure: Callable[[str], Awaitable[None]]) -> Reply:
        if self.limit_reached:
            raise LimitReached(self.limit_reached)
        raise InfrastructureError("The recording has no reply to this request: the agent or its task has changed.")


def replay_settings(recorded: Run) -> RunSettings:
    if recorded.settings.isolation["agent"] != "in-process":
        raise InputError(f"{recorded.folder}: an outside program made this run, so it cannot be replayed. Use `score`.")
    spec = find_agent(recorded.settings.agent)
    its_own = {"format_version", "id", "created", "crosscause_version", "resumed_with", "replay_of", "tags"}
    its_own |= {"agent_version", "earlier_agent_versions", "in_sweep"}
    taken = {name: value for name, value in recorded.settings if name not in its_own}
    return RunSettings(**taken, replay_of=recorded.settings.id, agent_version=agent_version(spec, spec.load()))


class Replayer:
    """Makes the attempts of `replay`, which begins with a copy of the recording's journals."""

    def __init__(self, settings: RunSettings, recorded: Run, replay: Run) -> None:
        for key in recorded.begun():
            target = replay.journal_path(key)
            target.parent.mkdir(exist_ok=True)
            if not target.exists() or target.stat().st_size < recorded.journal_path(key).stat().st_size:
                shutil.copyfile(recorded.journal_path(key), target)
        self._settings = settings
        # Our prompts may have been reworded since. Only in the user's own agent does a changed request tell anything.
        self._in_order = find_agent(settings.agent).built_in or recorded.settings.releases != [THIS_RELEASE]

    async def attempt(self, job: Job, journal: Journal) -> Attempt:
        journal.gives_replies_in_order = self._in_order
        model = _Offline(journal.limit_reached) if self._settings.model else None
        return await Investigator(self._settings, None, model, None).attempt(job, journal)
