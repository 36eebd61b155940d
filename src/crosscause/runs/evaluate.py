"""An evaluation from start to end: plan it, run what is unfinished, score it."""

import asyncio
import re
from collections.abc import Callable, Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from crosscause.agents.journal import usage_of
from crosscause.agents.registry import Agent
from crosscause.cases.suite import Suite
from crosscause.errors import InputError
from crosscause.files.outputs import check_output
from crosscause.progress import Progress, silent
from crosscause.runs import cluster
from crosscause.runs.investigator import Investigator
from crosscause.runs.plan import Evaluation, plan
from crosscause.runs.remote import RemoteInvestigator
from crosscause.runs.replay import Replayer, replay_settings
from crosscause.runs.results import RunResult, Summary, suite_of, summarise
from crosscause.runs.runner import Runner, finish, shared_purse
from crosscause.runs.settings import RunSettings, agent_as_shown, place_of
from crosscause.runs.store import SETTINGS, SWEEP, Run
from crosscause.runs.table import ResultsTable, results_table
from crosscause.runs.warnings import how_to_resume

Check = Callable[[Path, RunSettings], None]
"""Called with each planned run before anything is written or spent. It may raise `InputError`."""


class _Planned(NamedTuple):
    folder: Path
    suite: Suite
    settings: RunSettings
    agent: Agent | None = None
    """The agent itself, if a program passed it in place of a name."""
    recording: Run | None = None
    """The run to replay."""


class FinishedRuns(NamedTuple):
    results: list[RunResult]
    stopped_because: str | None = None

    def summary(self) -> Summary:
        summary = self.results[0].summary
        return summary.model_copy(update={"warnings": [*filter(None, [self.stopped_because]), *summary.warnings]})

    def table(self) -> ResultsTable:
        table = results_table(self.results)
        return table.model_copy(update={"warnings": [*filter(None, [self.stopped_because]), *table.warnings]})


def evaluate(asked: Evaluation, progress: Progress = silent) -> Summary:
    return run_one(asked, progress).summary()


def run_one(asked: Evaluation, progress: Progress = silent, check: Check | None = None) -> FinishedRuns:
    suite, settings = plan(asked, progress)
    folder = asked.out or _new_folder(settings.agent, settings.id)
    agent = None if isinstance(asked.agent, str) else asked.agent
    return _carry_out([_Planned(folder, suite, settings, agent)], asked, progress, check)


def run_sweep(asked: Mapping[str, Evaluation], progress: Progress = silent, check: Check | None = None) -> FinishedRuns:
    """Each run goes in a folder of its name. They share the first one's `out`, budget, concurrency and scheduler."""
    shared = next(iter(asked.values()))
    check_output(shared.out, SWEEP)
    plans = {name: plan(evaluation, progress) for name, evaluation in asked.items()}
    folder = shared.out or _new_folder("sweep", next(iter(plans.values()))[1].id)
    planned = [
        _Planned(folder / name, suite, settings.model_copy(update={"in_sweep": True}))
        for name, (suite, settings) in plans.items()
    ]
    return _carry_out(planned, shared, progress, check)


def replay(
    folder: Path, suite_place: str | None, out: Path | None, progress: Progress = silent, check: Check | None = None
) -> FinishedRuns:
    recorded = Run.open(folder)
    suite, settings = suite_of(recorded, suite_place), replay_settings(recorded)
    settings.suite = place_of(suite_place or settings.suite, suite)
    summarise(recorded, suite)  # refuses a suite that is not the recording's
    suite.verify(settings.case_ids, progress)
    out = out or _new_folder(settings.agent, settings.id)
    return _carry_out([_Planned(out, suite, settings, recording=recorded)], Evaluation(), progress, check)


def _carry_out(
    planned: Sequence[_Planned], shared: Evaluation, progress: Progress, check: Check | None
) -> FinishedRuns:
    for each in planned:
        if each.settings.model and not (shared.scheduler or each.recording):
            each.settings.model.key()
        if check:
            check(each.folder, each.settings)
    new = {each.folder for each in planned if not (each.folder / SETTINGS).exists()}
    made_folders = {place for each in planned for place in (each.folder, *each.folder.parents) if not place.exists()}
    runs: list[Run] = []
    with ExitStack() as locks:
        try:
            for folder, _, settings, *_ in planned:
                runs.append(locks.enter_context(Run.start_or_resume(folder, settings, shared.allow_changed_agent)))
            stopped_because = _run_to_end(_work(planned, runs, shared, progress))
        except (InputError, OSError, KeyboardInterrupt) as error:
            # A run that never got going is removed, so that a corrected command is not taken for another run.
            empty = [run for run in runs if run.folder in new and _holds_no_work(run)]
            if len(empty) < len(runs) == len(planned):
                error.add_note(f"What was done is saved. {how_to_resume(runs[0])}")
            if len(empty) == len(runs) or isinstance(error, InputError):
                for run in empty:
                    run.discard()
                for place in sorted(made_folders, reverse=True):
                    with suppress(OSError):
                        place.rmdir()
            raise
        return FinishedRuns(
            [RunResult(run, each.suite) for run, each in zip(runs, planned, strict=True)], stopped_because
        )


async def _work(planned: Sequence[_Planned], runs: Sequence[Run], shared: Evaluation, progress: Progress) -> str | None:
    """Make the unfinished attempts. Returns why the work stopped early, if it did."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(shared.concurrency + 2))
    purse, runners = shared_purse(runs, shared.max_run_tokens, shared.max_run_dollars), []
    async with AsyncExitStack() as stack:
        client = shared.scheduler and await stack.enter_async_context(cluster.connect(shared.scheduler))
        for each, run in zip(planned, runs, strict=True):
            # The planned settings also hold what is never stored, such as the model's address.
            settings = each.settings.model_copy(update={"id": run.settings.id})
            if each.recording:
                attempt = Replayer(settings, each.recording, run).attempt
            elif shared.scheduler:
                attempt = RemoteInvestigator(client, settings, purse).attempt
            else:
                attempt = (await stack.enter_async_context(Investigator.open(settings, each.agent, purse))).attempt
            runners.append(Runner(run, each.suite, attempt))
        return await finish(runners, shared.concurrency, shared.top_up, progress)


def _run_to_end(work: Coroutine[Any, Any, str | None]) -> str | None:
    """A notebook already runs an event loop on this thread, so there the run gets a thread of its own."""
    if asyncio._get_running_loop():
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)


def _new_folder(what: str, run_id: str) -> Path:
    name = re.sub(r"\W+", "-", agent_as_shown(what))[:40].strip("-")
    return Path("runs") / f"{datetime.now():%Y%m%d-%H%M%S}-{name}-{run_id[:4]}"


def _holds_no_work(run: Run) -> bool:
    scored = any(attempt.outcome != "infrastructure_error" for attempt in run.attempts())
    return not scored and not any(usage_of(run.journal(key)).requests for key in run.begun())
