"""The forge: propose, capture, prove, review and admit, until a suite has the cases that were asked for."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from crosscause.agents.providers import ModelSettings
from crosscause.cases.suite import Suite
from crosscause.concurrency import in_parallel
from crosscause.errors import InputError, unknown_name
from crosscause.forge.admission import Admission
from crosscause.forge.capture import capturing_here, group_id
from crosscause.forge.checking import fingerprints
from crosscause.forge.funnel import Funnel, Verdict, ledger_of
from crosscause.forge.novelty import public_cases
from crosscause.forge.proposing.by_model import ModelProposer
from crosscause.forge.proposing.seeded import SeededProposer
from crosscause.forge.proposing.splits import TEST_SHARE, Splitter
from crosscause.forge.proving.injection import injections_in
from crosscause.forge.rejection import Rejection
from crosscause.forge.remote import capturing_on
from crosscause.forge.seed import save_seed, seed_of
from crosscause.lab.running.source import AppFailure
from crosscause.lab.targets.scenario import Experiment, Scenario
from crosscause.lab.targets.target import Target
from crosscause.progress import Progress, silent

Proposer = Callable[[], Awaitable[Scenario | Verdict | None]]
"""Gives the next scenario, or the verdict on a proposal that was no scenario, or None when it has no more."""


@dataclass(frozen=True)
class ForgeOptions:
    """What `crosscause forge` was asked."""

    seed: int | None
    count: int
    repeat_core: bool
    concurrency: int
    scheduler: str | None
    model: str | None
    reviewers: Sequence[str]
    base_url: str | None
    test_share: float
    faults: Sequence[str]
    """If given, only scenarios that have one of these are made, or captured again."""


class ChosenScenario(NamedTuple):
    experiment: Experiment
    proposed: Experiment
    """As it was before it was cut down. The funnel knows it by that."""


class Forge:
    def __init__(
        self,
        admission: Admission,
        targets: Sequence[Target],
        seed: int,
        progress: Progress,
        faults: Sequence[str] = (),
        test_share: float = TEST_SHARE,
    ) -> None:
        self._faults = faults
        self._admission, self._suite, self._progress = admission, admission.suite, progress
        self._targets = {target.reference: target for target in targets}
        self._ledger = ledger_of(self._suite.folder)
        verdicts = self._ledger.read().records
        self._tried = {(verdict.proposal, verdict.inputs) for verdict in verdicts}
        self._rejected = {(verdict.case_id, verdict.inputs) for verdict in verdicts if verdict.reason}
        self._in_suite = {_opening(injection.scenario) for injection in admission.injections.values()}
        self._seed, self._splitter = seed, Splitter(targets, seed, test_share)
        for case_id, label in self._suite.labels().items():
            self._splitter.count(label, self._suite.case(case_id).manifest.split)
        self._promised = 0
        """The cases that the suite has, and those that are under way."""
        self._choosing = asyncio.Lock()

    async def recapture_changed(self, concurrency: int) -> None:
        """Capture again the cases whose app, journey or faults have changed since."""
        waiting = self._out_of_date()
        total = len(waiting)

        async def work() -> None:
            while waiting:
                self._progress("Capturing changed scenarios again", total - len(waiting), total)
                experiment = waiting.pop()
                await self._process(ChosenScenario(experiment, experiment))

        await in_parallel(work, concurrency)

    async def fill(self, propose: Proposer, count: int, concurrency: int) -> None:
        self._promised = len(self._suite)

        async def work() -> None:
            while choice := await self._choose(propose, count):
                for member, verdict in enumerate(await self._process(choice)):
                    if verdict.reason:
                        self._promised -= 1
                        self._splitter.withdraw(choice.experiment, member)

        await in_parallel(work, concurrency)

    def funnel(self) -> Funnel:
        return Funnel.of(self._ledger.read().records)

    def _is_wanted(self, scenario: Scenario) -> bool:
        return not self._faults or any(fault in self._faults for member in scenario.members for fault in member)

    def _out_of_date(self) -> list[Experiment]:
        changed = {}
        for case_id, injection in self._admission.injections.items():
            if injection.scenario.target in self._targets and self._is_wanted(injection.scenario):
                try:
                    experiment = Experiment.of(injection.scenario, self._targets[injection.scenario.target])
                except InputError:
                    continue  # Its fault has left the catalogue, which `--reprove` reports.
                name, inputs = self._key(experiment)
                if inputs != injection.inputs and (case_id, inputs) not in self._rejected:
                    changed[name] = experiment
        return list(changed.values())

    async def _choose(self, propose: Proposer, count: int) -> ChosenScenario | None:
        """The next scenario that has not been tried, cut down to the room that is left."""
        async with self._choosing:
            self._progress("Forging cases", min(len(self._suite), count), count)
            while self._promised < count and (proposal := await propose()):
                if isinstance(proposal, Verdict):
                    self._ledger.append([proposal])
                    continue
                if not self._is_wanted(proposal):
                    continue
                target = self._targets[proposal.target]
                proposed = Experiment.of(proposal, target)
                if self._key(proposed) in self._tried or _opening(proposal) in self._in_suite:
                    continue
                self._tried.add(self._key(proposed))
                scenario = _cut_down(proposal, count - self._promised)
                self._promised += len(scenario.members)
                split = self._splitter.assign(Experiment.of(scenario, target))
                return ChosenScenario(Experiment.of(scenario.model_copy(update={"split": split}), target), proposed)
        return None

    async def _process(self, choice: ChosenScenario) -> list[Verdict]:
        experiment = choice.experiment
        try:
            verdicts = await self._admission.process(experiment)
        except AppFailure as error:
            # Edits that break the app are the proposal's fault. An app that fails without any is the user's to mend.
            if not any(fault.edits for faults in experiment.members for fault in faults):
                raise
            rejection = Rejection("app_failed", str(error))
            verdicts = self._admission.verdicts(experiment, [rejection] * len(experiment.members))
        name, inputs = self._key(choice.proposed)
        self._ledger.append(verdict.model_copy(update={"proposal": name, "inputs": inputs}) for verdict in verdicts)
        save_seed(self._suite.folder, self._seed)
        return verdicts

    def _key(self, experiment: Experiment) -> tuple[str, str]:
        return group_id(experiment.scenario), self._admission.inputs.of_experiment(experiment)


def _opening(scenario: Scenario) -> str:
    """An id that is the same however far the scenario was cut down."""
    return group_id(_cut_down(scenario, 1))


def _cut_down(scenario: Scenario, room: int) -> Scenario:
    if len(scenario.members) <= room:
        return scenario
    return scenario.model_copy(
        update={"lookalikes": scenario.lookalikes[:room], "shared_backend": scenario.shared_backend and room > 1}
    )


async def forge_suite(
    folder: Path, targets: Sequence[Target], asked: ForgeOptions, progress: Progress = silent
) -> tuple[Suite, Funnel]:
    """Run it again with the same folder to go on where it stopped."""
    known = [name for target in targets for name in target.faults]
    if unknown := [name for name in asked.faults if name not in known]:
        raise InputError(unknown_name("fault", unknown[0], known))
    if asked.faults and asked.model:
        raise InputError("With --model, the model chooses the faults. Leave out --fault.")
    seed, avoid = seed_of(folder) if asked.seed is None else asked.seed, None if asked.repeat_core else public_cases()
    suite, review = Suite.open_or_new(folder), None
    async with AsyncExitStack() as stack:
        propose: Proposer
        if asked.model:
            from crosscause.agents.model import Model

            model = await stack.enter_async_context(Model(ModelSettings(name=asked.model, base_url=asked.base_url)))
            propose = ModelProposer(model, targets, folder, seed, avoid)
        else:
            propose = SeededProposer(targets, seed, avoid, [each.scenario for each in injections_in(suite).values()])
        if asked.reviewers:
            from crosscause.review.cases.panel import Panel

            review = (await stack.enter_async_context(Panel.open(asked.reviewers, asked.base_url))).review
        capturing = capturing_on(asked.scheduler, targets) if asked.scheduler else capturing_here()
        admission = Admission(suite, await stack.enter_async_context(capturing), review)
        forge = Forge(admission, targets, seed, progress, asked.faults, asked.test_share)
        await forge.recapture_changed(asked.concurrency)
        await forge.fill(propose, asked.count, asked.concurrency)
    if len(suite):
        suite.pack()
        fingerprints.save(suite, progress)
    return suite, forge.funnel()
