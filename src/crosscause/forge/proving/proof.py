"""Proof by experiment: which injected faults are causes, which were masked, and which are decoys."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations

from crosscause.forge.proving.outcome import Outcome
from crosscause.forge.proving.trials import Trials
from crosscause.forge.rejection import Rejection
from crosscause.lab.running.source import AppFailure
from crosscause.lab.targets.faults import Edit, FaultSpec
from crosscause.lab.targets.scenario import Experiment, Faults
from crosscause.lab.targets.target import Target

LARGEST_FIX = 2


@dataclass
class Rehearsal:
    """The runs made before the one that is kept."""

    together: Outcome
    alone: dict[str, Outcome] = field(default_factory=dict)
    without: dict[str, Outcome] = field(default_factory=dict)
    """By the fault left out. Made only where the rest are several."""
    fixes: dict[str, list[list[Edit]]] = field(default_factory=dict)
    """For each mutation, the smallest parts of its edits whose undoing lets the journey pass."""

    @property
    def outcomes(self) -> list[Outcome]:
        runs = (self.together, *self.alone.values(), *self.without.values())
        return list({tuple(outcome.faults): outcome for outcome in runs}.values())


@dataclass
class Roles:
    causes: list[FaultSpec] = field(default_factory=list)
    masked: list[FaultSpec] = field(default_factory=list)
    decoys: list[FaultSpec] = field(default_factory=list)


async def rehearse(trials: Trials, experiment: Experiment, faults: Faults, *, again: bool = False) -> Rehearsal:
    """Run the faults together and each alone. Faults that are meant to fail the journey, and do not, end here."""
    together = await (trials.outcome(experiment, faults, again=True) if again else _try(trials, experiment, faults))
    if not together.failures and (meant_to_fail := _meant_to_fail(experiment, faults)):
        fault = meant_to_fail[0]
        if is_counted(fault, experiment.target) and fault.id not in together.fired:
            raise Rejection("never_fired", f"{fault.id} never fired in any step of the journey {experiment.plan.name}.")
        raise Rejection("did_not_fail", f"The journey {experiment.plan.name} passed every step in spite of {fault.id}.")
    rehearsal = Rehearsal(together)
    for fault in faults if together.failures else ():
        rehearsal.alone[fault.id] = await _try(trials, experiment, (fault,))
        if fault.edits and rehearsal.alone[fault.id].failures and not experiment.target.takes_deploys:
            rehearsal.fixes[fault.id] = await smallest_fixes(trials, experiment, fault)
        if len(faults) > 2:
            rest = tuple(other for other in faults if other is not fault)
            rehearsal.without[fault.id] = await _try(trials, experiment, rest)
    return rehearsal


async def _try(trials: Trials, experiment: Experiment, faults: Faults) -> Outcome:
    """Some faults need other users to show. Without them, a decoy beside such a fault would seem necessary."""
    outcome = await trials.outcome(experiment, faults)
    if not outcome.failures and _meant_to_fail(experiment, faults):
        return await trials.outcome(experiment, faults, again=True)
    return outcome


def _meant_to_fail(experiment: Experiment, faults: Faults) -> list[FaultSpec]:
    """Neither of two faults that need each other is meant to fail alone."""
    journey, present = experiment.plan.name, {None, *(fault.id for fault in faults)}
    needed = {fault.needs for fault in experiment.target.faults.values()}
    meant = (fault for fault in faults if journey not in fault.harmless_on)
    return [fault for fault in meant if fault.needs in present and fault.id not in needed]


async def smallest_fixes(trials: Trials, experiment: Experiment, fault: FaultSpec) -> list[list[Edit]]:
    """A mutation may also change code that this journey has no use for, which nobody could be asked to find."""
    edits = fault.edits or []
    fixes: list[list[Edit]] = []
    for size in range(1, min(len(edits), LARGEST_FIX + 1)):
        for undone in map(list, combinations(edits, size)):
            if any(all(edit in undone for edit in smaller) for smaller in fixes):
                continue
            rest = fault.model_copy(update={"edits": [edit for edit in edits if edit not in undone]})
            with suppress(AppFailure):  # Half a change may not even start.
                if not (await trials.outcome(experiment, (rest,))).failures:
                    fixes.append(undone)
    return fixes


def is_counted(fault: FaultSpec, target: Target) -> bool:
    """The edge and a one-process app count their firings. Any other fault is known to have fired by its evidence."""
    return bool(fault.proxy or fault.patch or (fault.flag and target.settings.app and not target.takes_deploys))


def assign_roles(faults: Faults, rehearsal: Rehearsal, on_path: Collection[str], anywhere: Collection[str]) -> Roles:
    """`on_path` are the faults that fired for this user in the kept run, and `anywhere` those that fired at all."""
    roles = Roles()
    for fault in faults:
        alone = rehearsal.alone.get(fault.id)
        if fault.id in on_path and alone and (alone.failures or _is_necessary(fault, rehearsal)):
            roles.causes.append(fault)
        elif fault.id not in on_path and alone and len(faults) > 1 and (alone.fired or alone.failures):
            roles.masked.append(fault)
        elif fault.id in anywhere or fault.id in on_path:
            roles.decoys.append(fault)
        else:
            raise Rejection("never_fired", f"{fault.id} fired for nobody in the recorded run.")
    if rehearsal.together.failures and not roles.causes:
        raise Rejection("no_cause", f"The journey {rehearsal.together.summary}, but no injected fault explains that.")
    return roles


def _is_necessary(fault: FaultSpec, rehearsal: Rehearsal) -> bool:
    """Whether the journey passes once this fault is taken away."""
    if fault.id in rehearsal.without:
        return not rehearsal.without[fault.id].failures
    return not any(outcome.failures for name, outcome in rehearsal.alone.items() if name != fault.id)
