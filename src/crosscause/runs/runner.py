"""Works through the unfinished attempts of one or more runs, several at a time, saving each as it ends."""

import asyncio
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, zip_longest
from typing import Protocol

from crosscause.agents.budget import Purse
from crosscause.agents.interruptions import REJECTED, ModelRefused, RunBudgetSpent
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
MOST_REJECTIONS = 3
"""A run stops if its first attempts all end with the provider rejecting a request."""
MOST_TOP_UPS = 10
"""With --top-up, a case gets at most this many times --repeats attempts."""


class Attempts(Protocol):
    async def attempt(self, job: Job, journal: Journal) -> Attempt: ...


class Runner:
    """Makes and saves the attempts of one run."""

    def __init__(self, run: Run, suite: Suite, investigator: Attempts) -> None:
        self.run, self._suite, self._investigator = run, suite, investigator
        self._spec = find_agent(run.settings.agent)
        self._answered = {
            attempt.key: bool(attempt.diagnosis)
            for attempt in run.attempts()
            if attempt.outcome != "infrastructure_error"
        }
        """For each attempt that need not be made again, whether it gave an answer."""
        self._tried: set[str] = set()
        self._rejections = 0

    def pending(self, top_up: bool) -> list[tuple["Runner", str, int]]:
        """Cases and repeats. Every case comes once before any twice, so that a run cut short is still a fair sample."""
        settings = self.run.settings
        wanted = [(case_id, repeat) for repeat in range(1, settings.repeats + 1) for case_id in settings.case_ids]
        if top_up and all(attempt_key(*each) in self._answered for each in wanted):
            wanted = [(case_id, repeat) for case_id in settings.case_ids for repeat in self._top_ups(case_id)]
        known = self._answered.keys() | self._tried
        return [(self, *each) for each in wanted if attempt_key(*each) not in known]

    def _top_ups(self, case_id: str) -> list[int]:
        """The next repeats, as many as the case lacks answers."""
        repeats = self.run.settings.repeats
        answered = {n: self._answered.get(attempt_key(case_id, n)) for n in range(1, MOST_TOP_UPS * repeats + 1)}
        lacking = repeats - sum(map(bool, answered.values()))
        return [n for n, known in answered.items() if known is None][: max(0, lacking)]

    async def complete(self, case_id: str, repeat: int) -> None:
        suite, run = self._suite, self.run
        label = suite.label(case_id) if self._spec.needs_label else None
        # The other runs of a sweep hold answers too.
        private = suite.folder, run.folder.parent if run.settings.in_sweep else run.folder
        job = Job(suite.case(case_id), suite.index.cases[case_id], repeat, label, private)
        run.save(attempt := await guarded(run, self._guard(job), partial(self._attempt, job)))
        self._tried.add(job.key)
        if attempt.outcome != "infrastructure_error":
            self._answered[job.key] = bool(attempt.diagnosis)
        elif not self._answered and (attempt.reason or "").startswith(REJECTED):
            self._rejections += 1
            if self._rejections >= MOST_REJECTIONS:
                raise ModelRefused(
                    f"{run.folder}: stopped, because its first {MOST_REJECTIONS} attempts all failed alike. "
                    f"{attempt.reason} Change the model or its settings."
                )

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


async def finish(runners: Sequence[Runner], concurrency: int, top_up: bool, progress: Progress) -> str | None:
    """The runs take turns, so that a budget that runs out leaves them equally far. Returns why it stopped early."""
    stopped_because, done, total = None, 0, 0

    async def work(queue: Iterator[tuple[Runner, str, int]]) -> None:
        nonlocal done, stopped_because
        for runner, case_id, repeat in queue:
            if stopped_because:
                return
            try:
                await runner.complete(case_id, repeat)
            except RunBudgetSpent as spent:
                stopped_because = f"The run stopped. {spent} Raise the limit to resume it."
                return
            done += 1
            progress("Attempts", done, total)
            await asyncio.sleep(0)  # An agent that never waits must not shut out Ctrl-C.

    while not stopped_because and any(pending := [runner.pending(top_up) for runner in runners]):
        total += sum(map(len, pending))
        progress("Attempts", done, total)
        await in_parallel(partial(work, filter(None, chain.from_iterable(zip_longest(*pending)))), concurrency)
    return stopped_because


def shared_purse(runs: Sequence[Run], tokens: int | None, dollars: float | None) -> Purse:
    """One budget for all these runs, over all their resumes."""
    purse = Purse(RunBudgetSpent, tokens, dollars)
    for run in runs if purse.limited else ():
        for key in run.begun():
            purse.charge(charges_in(run.journal(key)))
    return purse
