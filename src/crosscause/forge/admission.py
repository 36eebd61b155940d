"""Takes one scenario through capture, proof and review, and into a suite."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from crosscause.cases.case import Case
from crosscause.cases.label import Label
from crosscause.cases.suite import Suite
from crosscause.files.scratch import scratch_folder
from crosscause.forge.capture import Capturer, Proven, capturing_here, case_id, group_id
from crosscause.forge.funnel import Verdict
from crosscause.forge.proving.injection import Injection, injections_in
from crosscause.forge.proving.trials import Inputs
from crosscause.forge.rejection import Rejection
from crosscause.lab.targets.scenario import Experiment
from crosscause.progress import Progress, silent
from crosscause.review.cases.record import ReviewRecord
from crosscause.review.cases.storage import keep_rejected

Review = Callable[[Case, Label], Awaitable[Label]]
"""Returns the label with its review layer filled in."""


class Admission:
    def __init__(self, suite: Suite, capture: Capturer, review: Review | None = None) -> None:
        self.suite, self._capture, self._review = suite, capture, review
        self.inputs = Inputs()
        self.injections = injections_in(suite)
        self._writing = asyncio.Lock()

    def is_current(self, experiment: Experiment) -> bool:
        """Whether the suite has all this scenario's cases, captured from the app, journey and faults as they are."""
        inputs = self.inputs.of_experiment(experiment)
        known = (self.injections.get(case_id(experiment.scenario, member)) for member in range(len(experiment.members)))
        return all(injection and injection.inputs == inputs for injection in known)

    async def process(self, experiment: Experiment) -> list[Verdict]:
        """A case that the suite already has is replaced, and stays as it is if the new capture is rejected."""
        with scratch_folder() as scratch:
            results = [await self._reviewed(result) for result in await self._capture(experiment, scratch)]
            async with self._writing:
                rejections = await self._admit(results)
        return self.verdicts(experiment, rejections)

    def verdicts(self, experiment: Experiment, rejections: list[Rejection | None]) -> list[Verdict]:
        return [
            Verdict(
                proposal=group_id(experiment.scenario),
                case_id=case_id(experiment.scenario, member),
                app=experiment.target.name,
                journey=experiment.plan.name,
                faults=[fault.id for fault in faults],
                inputs=self.inputs.of_experiment(experiment),
                reason=rejection.reason if rejection else None,
                detail=rejection.detail if rejection else "",
            )
            for member, (faults, rejection) in enumerate(zip(experiment.members, rejections, strict=True))
        ]

    async def _reviewed(self, result: Proven | Rejection) -> Proven | Rejection:
        if self._review is None or isinstance(result, Rejection):
            return result
        label = await self._review(result.case, result.label)
        ruling = ReviewRecord.of(label).ruling
        if ruling and ruling.decision.decision != "reject":
            return Proven(result.case, label)
        keep_rejected(self.suite, result.case, label)
        return Rejection("review", ruling.decision.reason if ruling else "The senior reviewer gave no decision.")

    async def _admit(self, results: Sequence[Proven | Rejection]) -> list[Rejection | None]:
        """Lookalikes go in together, so that a kill cannot leave half a set."""
        rejections, admitted = [], []
        for result in results:
            rejections.append(result if isinstance(result, Rejection) else self._claim(result.label))
            if isinstance(result, Proven) and not rejections[-1]:
                admitted.append((result.case, result.label))
        if admitted:
            await asyncio.to_thread(self.suite.put, admitted)
        return rejections

    def _claim(self, label: Label) -> Rejection | None:
        """Note the case's injection, unless another case has the same."""
        injection = Injection.of(label)
        assert injection
        identity = injection.identity
        for other, known in self.injections.items():
            if other != label.case_id and known.identity == identity:
                return Rejection("duplicate", f"Case {other} has the same journey, faults and backend.")
        self.injections[label.case_id] = injection
        return None


async def capture_into(folder: Path, experiments: Sequence[Experiment], progress: Progress = silent) -> list[Verdict]:
    """Capture each scenario into a suite, unless the suite has it already and nothing has changed.

    Whether a site has changed cannot be known, so its scenarios are always captured.
    """
    suite, verdicts = Suite.open_or_new(folder), []
    async with capturing_here() as capture:
        admission = Admission(suite, capture)
        for done, experiment in enumerate(experiments):
            progress(f"Recording and proving {experiment.target.name} {experiment.plan.name}", done, len(experiments))
            if experiment.target.settings.app and admission.is_current(experiment):
                verdicts += admission.verdicts(experiment, [None] * len(experiment.members))
            else:
                verdicts += await admission.process(experiment)
    if len(suite):
        suite.pack()
    return verdicts
