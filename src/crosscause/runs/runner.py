"""Works through the unfinished attempts of one or more runs, several at a time, saving each as it ends."""

import asyncio
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, zip_longest
from typing import Protocol

from crosscause.agents.budget import Purse
from crosscause.agents.endings import RunBudgetSpent
from crosscause.agents.journal import Journal, charges_in
from crosscause.agents.registry import find_agent
from crosscause.cases.attempt import Attempt, attempt_key
from crosscause.cases.suite import Suite
from crosscause.concurrency import in_parallel
from crosscause.files import append_line
from crosscause.progress import Progress
from crosscause.runs.investigator import Job
from crosscause.runs.leakage import Guard, guarded
from crosscause.runs.store import Run

TRIES = 2
"""How often an attempt is made before its infrastructure error is reported."""


class Attempts(Protocol):
    async def attempt(self, job: Job, journal: Journal) -> Attempt: ...


class Runner:
    """Makes and saves the attempts of one run."""

    def __init__(self, run: Run, suite: Suite, investigator: Attempts) -> None:
        self.run, self._suite, self._investigator = run, suite, investigator
        self.settled = {attempt.key for attempt in run.attempts() if attempt.outcome != "infrastructure_error"}
        self._spec = find_agent(run.settings.agent)

    def jobs(self) -> Iterator[tuple["Runner", Job]]:
        """Every case once before any twice, so that a run cut short is still a fair sample."""
        settings, suite = self.run.settings, self._suite
        # The other runs of a sweep hold answers too.
        private = suite.folder, self.run.folder.parent if settings.in_sweep else self.run.folder
        for repeat in range(1, settings.repeats + 1):
            for case_id in settings.case_ids:
                if attempt_key(case_id, repeat) not in self.settled:
                    label = suite.label(case_id) if self._spec.needs_label else None
                    yield self, Job(suite.case(case_id), suite.index.cases[case_id], repeat, label, private)

    async def complete(self, job: Job) -> None:
        self.run.save(await guarded(self.run, self._guard(job), partial(self._attempt, job)))

    def _guard(self, job: Job) -> Guard | None:
        """Only a code case has an issue and a fix that an agent could look up."""
        watched = job.case.manifest.kind == "code" and self._spec.uses_tools
        return Guard.of(job.case, self._suite.label(job.case.id)) if watched else None

    async def _attempt(self, job: Job) -> Attempt:
        path = self.run.journal_path(job.key)

        async def save(line: str) -> None:
            # Only what was paid for has to outlast a power cut.
            append_line(path, line, sync=line.startswith('{"event":"reply"'))

        for _ in range(TRIES):
            attempt = await self._investigator.attempt(job, Journal(self.run.journal(job.key), save))
            if attempt.outcome != "infrastructure_error":
                break
        return attempt


async def finish(runners: Sequence[Runner], concurrency: int, progress: Progress) -> str | None:
    """The runs take turns, so that a budget that runs out leaves them equally far. Returns why it stopped early."""
    jobs = filter(None, chain.from_iterable(zip_longest(*(runner.jobs() for runner in runners))))
    done = sum(len(runner.settled) for runner in runners)
    total = sum(runner.run.settings.planned_attempts for runner in runners)
    stopped_because = None

    async def work() -> None:
        nonlocal done, stopped_because
        for runner, job in jobs:
            if stopped_because:
                return
            try:
                await runner.complete(job)
            except RunBudgetSpent as spent:
                stopped_because = f"The run stopped. {spent} Raise the limit to resume it."
                return
            done += 1
            progress("Attempts", done, total)
            await asyncio.sleep(0)  # An agent that never waits must not shut out Ctrl-C.

    progress("Attempts", done, total)
    await in_parallel(work, concurrency)
    return stopped_because


def shared_purse(runs: Sequence[Run], tokens: int | None, dollars: float | None) -> Purse:
    """One budget for all these runs, over all their resumes."""
    purse = Purse(RunBudgetSpent, tokens, dollars)
    for run in runs if purse.limited else ():
        for key in run.begun():
            purse.charge(charges_in(run.journal(key)))
    return purse
