"""One scenario, from rehearsal to labelled cases. Each of its cases is proven, or rejected with a reason."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from crosscause.cases.case import Case, Manifest, new_case
from crosscause.cases.diagnosis import Block
from crosscause.cases.label import Fault, Label, Provenance
from crosscause.forge.checking.leaks import LeakFinder, telltales
from crosscause.forge.proving.gold import gold_sets
from crosscause.forge.proving.injection import Injection
from crosscause.forge.proving.labelling import decisive_evidence, family_of, required_evidence, state_fault
from crosscause.forge.proving.outcome import Outcome
from crosscause.forge.proving.predicates import EvidenceFinder
from crosscause.forge.proving.proof import Rehearsal, Roles, assign_roles, is_counted, rehearse
from crosscause.forge.proving.trials import Trials
from crosscause.forge.rejection import Rejection
from crosscause.lab.browser.visit import Visit
from crosscause.lab.changes import recent_changes
from crosscause.lab.freezing import freeze, notes_on
from crosscause.lab.journey_run import JourneyRun
from crosscause.lab.proxy.access_log import ProxiedExchange
from crosscause.lab.recorder import Lab
from crosscause.lab.running.rollout import changes_for
from crosscause.lab.running.source import edited, outgrown, read_source, write_source
from crosscause.lab.targets.faults import FaultSpec
from crosscause.lab.targets.scenario import Experiment, Scenario, digest
from crosscause.tools.reference_path import MOST_CALLS, find_path, unreached

STALL_MS = 2500

_CONTROL = Outcome(faults=[], failures=[], fired=[])


@dataclass(frozen=True)
class Proven:
    case: Case
    label: Label


Capturer = Callable[[Experiment, Path], Awaitable[list[Proven | Rejection]]]
"""Makes a scenario's cases under the given folder, on this machine or on another."""


@asynccontextmanager
async def capturing_here() -> AsyncIterator[Capturer]:
    async with Lab.open() as lab:
        trials = Trials(lab)
        yield lambda experiment, scratch: Capture(trials, experiment, scratch).run()


def group_id(scenario: Scenario) -> str:
    return "g" + digest("group", scenario.model_copy(update={"split": None}))[:8]


def case_id(scenario: Scenario, member: int) -> str:
    return "c" + digest("case", group_id(scenario), member)[:8]


class Capture:
    def __init__(self, trials: Trials, experiment: Experiment, scratch: Path) -> None:
        """The cases are made under `scratch`, from where the caller may admit them."""
        self.trials, self.experiment, self.scratch = trials, experiment, scratch
        self._results: dict[int, Proven | Rejection] = {}
        self._rehearsals: dict[int, Rehearsal] = {}

    async def run(self) -> list[Proven | Rejection]:
        """One result for each of the scenario's cases, in their order."""
        experiment = self.experiment
        try:
            self._healthy = await self.trials.healthy_recording(experiment.target, experiment.plan)
        except Rejection as rejection:
            return [rejection] * len(experiment.members)
        for member in range(len(experiment.members)):
            await self._rehearse(member)
        live = list(self._rehearsals)
        for members in [live] if experiment.scenario.shared_backend and live else [[member] for member in live]:
            await self._record(members)
        return [self._results[member] for member in range(len(experiment.members))]

    async def _rehearse(self, member: int, *, again: bool = False) -> None:
        try:
            faults = self.experiment.members[member]
            self._rehearsals[member] = await rehearse(self.trials, self.experiment, faults, again=again)
        except Rejection as rejection:
            self._results[member] = rejection

    async def _record(self, members: list[int]) -> None:
        """A busy machine can make a sound run miss a budget, so a disagreement earns one more try of both runs."""
        run, folder = await self._run(members)
        for member in self._unlike_rehearsal(members, run):
            await self._rehearse(member, again=True)
        if self._unlike_rehearsal(members, run) or any(map(_stalled, run.visits)):
            run, folder = await self._run(members)
        for member, outcome in self._unlike_rehearsal(members, run).items():
            first = self._rehearsals[member].together.summary
            detail = f"In one run the journey {first}; in another it {outcome.summary}"
            self._results.setdefault(member, Rejection("not_repeatable", detail))
        if any(member not in self._results for member in members):
            await asyncio.to_thread(self._freeze, members, run, folder)

    async def _run(self, members: list[int]) -> tuple[JourneyRun, Path]:
        experiment, scenario, folder = self.experiment, self.experiment.scenario, Path(mkdtemp(dir=self.scratch))
        visitors = [experiment.members[member] for member in members]
        run = await self.trials.lab.run(
            experiment.target, experiment.plan, visitors, seed=scenario.seed, shoppers=scenario.shoppers, folder=folder
        )
        return run, folder

    def _unlike_rehearsal(self, members: list[int], run: JourneyRun) -> dict[int, Outcome]:
        outcomes = {member: Outcome.of(visit) for member, visit in zip(members, run.visits, strict=True)}
        return {
            member: outcome
            for member, outcome in outcomes.items()
            if not outcome.ends_like(self._rehearsals[member].together, run.target)
        }

    def _freeze(self, members: list[int], run: JourneyRun, folder: Path) -> None:
        experiment = self.experiment
        every_fault = [fault for faults in experiment.members for fault in faults]
        changes = run.changes or recent_changes(run.target, every_fault, experiment.scenario.seed, run.started_ns)
        frozen = [folder / f"evidence-{member}" for member in members]
        freeze(run, changes, frozen)
        leak_finder = LeakFinder(telltales([*every_fault, *experiment.target.faults.values()]))
        for member, visit, evidence in zip(members, run.visits, frozen, strict=True):
            if member in self._results:
                continue
            try:
                case = self._make_case(member, run, evidence)
                if leaks := leak_finder.leaks(case, on_site=bool(experiment.target.settings.site)):
                    raise Rejection("leak", f"{leaks[0]}, which gives the lab away.")
                self._results[member] = Proven(case, self._label(member, case, run, visit))
            except Rejection as rejection:
                self._results[member] = rejection

    def _make_case(self, member: int, run: JourneyRun, evidence: Path) -> Case:
        experiment = self.experiment
        manifest = Manifest(
            id=case_id(experiment.scenario, member),
            alert=experiment.alert,
            app=experiment.target.name,
            journey=experiment.plan.name,
            split=experiment.scenario.split,
            components=experiment.target.settings.components,
            versions=run.versions,
            notes=notes_on(run),
        )
        folder = evidence.with_name(manifest.id)
        with new_case(folder, manifest) as draft:
            evidence.rename(draft / "evidence")
            shutil.copytree(self._healthy, draft / "healthy")
            write_source(run.source, draft / "source")
        return Case.open(folder)

    def _label(self, member: int, case: Case, run: JourneyRun, visit: Visit) -> Label:
        experiment, finder, rehearsal = self.experiment, EvidenceFinder(case.evidence), self._rehearsals[member]
        roles = assign_roles(
            visit.faults, rehearsal, _fired_on_path(run, visit, finder), _fired_at_all(run, visit, finder)
        )
        groups = decisive_evidence(
            [
                group
                for fault in roles.causes
                for group in required_evidence(fault, finder, _touched(run, visit, fault))
            ],
            finder,
        )
        injection = Injection(
            scenario=experiment.scenario,
            member=member,
            faults=list(visit.faults),
            inputs=self.trials.inputs.of_experiment(experiment),
            recorded=Outcome.of(visit),
            experiments=[_CONTROL, *rehearsal.outcomes],
            on_site=bool(experiment.target.settings.site),
        )

        def stated(faults: list[FaultSpec]) -> list[Fault]:
            paths = {fault.id: [exchange.path for exchange in _touched(run, visit, fault)] for fault in faults}
            return [state_fault(fault, case.components, paths[fault.id]) for fault in faults]

        verdict = next((fault.verdict for fault in roles.causes if fault.verdict), None)
        label = Label(
            case_id=case.id,
            family=family_of(visit.faults, healthy=not roles.causes),
            mechanisms=sorted({fault.mechanism_name for fault in visit.faults}),
            group=group_id(experiment.scenario),
            verdict=verdict,
            causes=[] if verdict else stated(roles.causes),
            masked=stated(roles.masked),
            decoys=stated(roles.decoys),
            decisive_evidence=[[record.id for record in group] for group in groups],
            reference_path=find_path(case, groups),
            block_sets=[] if verdict else self._block_sets(member, roles, rehearsal, run),
            provenance=Provenance(method="experiment", injection=injection.model_dump(exclude_defaults=True)),
        )
        if missed := unreached(case, label):
            raise Rejection("evidence_unreachable", f"No ordinary tool call shows any of {', '.join(missed[0])}.")
        if len(label.reference_path) > MOST_CALLS:
            raise Rejection("evidence_unreachable", f"Its evidence takes more than {MOST_CALLS} tool calls to show.")
        return label

    def _block_sets(self, member: int, roles: Roles, rehearsal: Rehearsal, run: JourneyRun) -> list[list[Block]]:
        edits = [edit for fault in roles.causes for edit in fault.edits or ()]
        if not edits or not (app := self.experiment.target.settings.app):
            return []
        original = read_source(app)
        if run.target.takes_deploys:
            changes = changes_for(run.target, self.experiment.members[member], self.experiment.scenario.seed, "some")
            return gold_sets(original, [edit for change in changes for edit in change.edits], [edits])[1:]
        if grown := outgrown(run.source, original):
            raise Rejection("leak", f"The edits add so much to {grown[0]} that its size gives it away.")
        others = [edit for fault in (*roles.masked, *roles.decoys) for edit in fault.edits or ()]
        parts = rehearsal.fixes.get(roles.causes[0].id, []) if len(roles.causes) == 1 else []
        return gold_sets(edited(original, others), edits, parts)


def _stalled(visit: Visit) -> bool:
    """Slowness that no fault accounts for would read as a second cause."""
    expected = any(state_fault(fault, ()).type == "latency" for fault in visit.faults)
    passed = (step for step in visit.journey.steps if step.status == "passed")
    return not expected and any((step.duration_ms or 0) > STALL_MS for step in passed)


def _touched(run: JourneyRun, visit: Visit, fault: FaultSpec) -> list[ProxiedExchange]:
    return [exchange for exchange in run.exchanges if exchange.visitor == visit.visitor and fault.id in exchange.faults]


def _fired_on_path(run: JourneyRun, visit: Visit, finder: EvidenceFinder) -> set[str]:
    """A lone fault that fails a journey has fired. Its evidence is still required, and is missed by name."""
    uncounted = [fault for fault in visit.faults if not is_counted(fault, run.target)]
    lone = len(visit.faults) == 1
    return visit.fired | {fault.id for fault in uncounted if lone or all(map(finder.find, fault.evidence))}


def _fired_at_all(run: JourneyRun, visit: Visit, finder: EvidenceFinder) -> set[str]:
    """A site's flag may have met only its other users."""
    flags = [fault for fault in visit.faults if fault.flag and not is_counted(fault, run.target)]
    for_anyone = {fault.id: [each.model_copy(update={"anyone": True}) for each in fault.evidence] for fault in flags}
    return run.fired | {name for name, evidence in for_anyone.items() if all(map(finder.find, evidence))}
