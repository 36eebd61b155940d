"""Works through the unfinished attempts of one or more runs, several at a time, saving each as it ends."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial

from more_itertools import interleave_longest

from crosscause.agents.budget import Purse
from crosscause.agents.interruptions import NO_REPLY, REJECTED, ModelRefused, RunBudgetSpent
from crosscause.agents.journal import Journal, charges_in
from crosscause.agents.registry import find_agent
from crosscause.cases.attempt import Attempt, attempt_key
from crosscause.cases.suite import Suite
from crosscause.concurrency import in_parallel
from crosscause.progress import Progress
from crosscause.runs.investigator import Job
from crosscause.runs.leakage import Guard, guarded
from crosscause.runs.store import Run

TRIES = 2
"""How often an attempt is made before its infrastructure error is reported."""
MOST_REJECTIONS = 3
"""A run stops if its first attempts all end with the provider rejecting a request."""
MOST_OUTAGES = 3
"""A run stops if this many attempts in a row get no reply from the provider. The other runs of a sweep go on."""
MOST_TOP_UPS = 10
"""With --top-up, a case gets at most this many times --repeats attempts."""


MakeAttempt = Callable[[Job, Journal], Awaitable[Attempt]]


class Runner:
    """Makes and saves the attempts of one run."""

    def __init__(self, run: Run, suite: Suite, make_attempt: MakeAttempt) -> None:
        self.run, self._suite, self._make_attempt = run, suite, make_attempt
        self._spec = find_agent(run.settings.agent)
        saved = {attempt.key: attempt.outcome for attempt in run.attempts()}
        self._failed = {key for key, outcome in saved.items() if outcome == "infrastructure_error"}
        self._answered = {key: outcome == "submitted" for key, outcome in saved.items() if key not in self._failed}
        """For each attempt that need not be made again, whether it gave an answer."""
        self._tried: set[str] = set()
        self._rejections = self._outages = 0

    @property
    def provider_is_down(self) -> bool:
        return self._outages >= MOST_OUTAGES

    def pending(self, top_up: bool) -> list[tuple["Runner", str, int]]:
        """Cases and repeats. Every case comes once before any twice, so that a run cut short is still a fair sample."""
        settings = self.run.settings
        wanted = [(case_id, repeat) for repeat in range(1, settings.repeats + 1) for case_id in settings.case_ids]
        if top_up and all(attempt_key(*each) in self._answered for each in wanted):
            wanted = [(case_id, repeat) for case_id in settings.case_ids for repeat in self._top_ups(case_id)]
        known = self._answered.keys() | self._tried
        # What failed before comes last, so that a few cases that always fail cannot stop every resume at its start.
        wanted.sort(key=lambda each: attempt_key(*each) in self._failed)
        return [(self, *each) for each in wanted if attempt_key(*each) not in known and not self.provider_is_down]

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
        guard = Guard.of(job.case, suite.label(case_id)) if self._spec.uses_tools else None
        run.save(attempt := await guarded(run, guard, partial(self._attempt, job)))
        self._tried.add(job.key)
        no_reply = attempt.outcome == "infrastructure_error" and (attempt.reason or "").startswith(NO_REPLY)
        self._outages = self._outages + 1 if no_reply else 0
        if attempt.outcome != "infrastructure_error":
            self._answered[job.key] = bool(attempt.diagnosis)
        elif not self._answered and (attempt.reason or "").startswith(REJECTED):
            self._rejections += 1
            if self._rejections >= MOST_REJECTIONS:
                raise ModelRefused(
                    f"{run.folder}: stopped, because its first {MOST_REJECTIONS} attempts all failed alike. "
                    f"{attempt.reason} Change the model or its settings."
                )

    async def _attempt(self, job: Job) -> Attempt:
        for _ in range(TRIES):
            attempt = await self._make_attempt(job, Journal.in_file(self.run.journal_path(job.key)))
            if attempt.outcome != "infrastructure_error":
                break
        return attempt


async def finish(runners: Sequence[Runner], concurrency: int, top_up: bool, progress: Progress) -> str | None:
    """Make the pending attempts, one run after another in turn. Returns why it stopped early, if it did."""
    stopped_because, done, total = None, 0, 0

    async def work(queue: Iterator[tuple[Runner, str, int]]) -> None:
        nonlocal done, stopped_because
        for runner, case_id, repeat in queue:
            if stopped_because:
                return
            if runner.provider_is_down:
                continue
            try:
                await runner.complete(case_id, repeat)
            except RunBudgetSpent as spent:
                stopped_because = f"The run stopped. {spent} Raise the limit to resume it."
                return
            done += 1
            progress("Attempts", done, total)
            await asyncio.sleep(0)  # An agent that never waits must not shut out Ctrl-C.

    while not stopped_because and any(pending := [runner.pending(top_up) for runner in runners]):
        total = done + sum(map(len, pending))
        progress("Attempts", done, total)
        await in_parallel(partial(work, interleave_longest(*pending)), concurrency)
    down = {model.name for runner in runners if runner.provider_is_down and (model := runner.run.settings.model)}
    outage = f"Stopped early: {MOST_OUTAGES} attempts in a row got no reply from {' or '.join(sorted(down))}."
    return stopped_because or (f"{outage} Resume when it answers again." if down else None)


def shared_purse(runs: Sequence[Run], tokens: int | None, dollars: float | None) -> Purse:
    """One budget for all these runs, over all their resumes."""
    purse = Purse(RunBudgetSpent, tokens, dollars)
    for run in runs if purse.limited else ():
        for key in run.begun():
            purse.charge(charges_in(run.journal(key)))
    return purse
