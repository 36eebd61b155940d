"""Run one agent on one case, and say how it ended."""

import asyncio
import traceback
from typing import Any

from crosscause.agents.blocking import run_agent
from crosscause.agents.interruptions import InfrastructureError, LimitReached
from crosscause.agents.investigation import Investigation
from crosscause.agents.supervisor import Supervisor
from crosscause.cases.attempt import Outcome
from crosscause.errors import InputError
from crosscause.redaction.keys import storable

CRASHED = "The agent crashed."


async def run_attempt(agent: Any, supervisor: Supervisor, built_in: bool = True) -> tuple[Outcome, str | None]:
    """The outcome and, unless it is `submitted`, the reason.

    A crash of a built-in agent is ours. A crash of the user's agent is its own failure to submit: set apart, it would
    take the agent's hardest cases out of its score. Whatever must stop the whole run is raised.
    """
    try:
        reason = await _run_until_stopped(agent, supervisor, built_in)
    except BaseException:
        await supervisor.close(abandon=True)
        raise
    await supervisor.close()
    if supervisor.interruption and not isinstance(supervisor.interruption, InfrastructureError):
        raise supervisor.interruption
    return supervisor.outcome(reason)


async def _run_until_stopped(agent: Any, supervisor: Supervisor, built_in: bool) -> str:
    """Returns how the agent stopped."""
    try:
        async with supervisor.clock.running():
            returned = await run_agent(agent, Investigation(supervisor))
        if returned is not None:
            supervisor.submit(returned)
    except LimitReached as limit:
        await supervisor.note("limit", str(limit))
        return str(limit)
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if isinstance(error, asyncio.CancelledError) and (task := asyncio.current_task()) and task.cancelling():
            raise  # It is Ctrl-C, and not a cancelled task of the agent's own.
        reason = storable(f"{CRASHED} {type(error).__name__}: {error}")[:1000]
        if supervisor.interruption is None:
            await supervisor.note("crash", storable("".join(traceback.format_exception(error)))[-8000:])
            if built_in:
                supervisor.interruption = (
                    error if isinstance(error, InputError | InfrastructureError) else InfrastructureError(reason)
                )
        return reason
    return "The agent ended without submitting."
