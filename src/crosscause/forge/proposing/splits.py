"""Deals whole groups into `dev` and `test`, and keeps some mechanisms out of `dev` altogether."""

import random
from collections import Counter
from collections.abc import Sequence

from crosscause.cases.label import Label
from crosscause.cases.taxonomy import Family
from crosscause.forge.proving.labelling import family_of
from crosscause.lab.targets.scenario import Experiment
from crosscause.lab.targets.target import Target

TEST_SHARE = 0.4
HELD_OUT_SHARE = 0.36


def held_out_mechanisms(targets: Sequence[Target], seed: int) -> set[str]:
    """Drawn mostly from the rarer ones, since a mechanism takes every group that has it along to `test`."""
    reach: Counter[str] = Counter()
    for fault in (fault for target in targets for fault in target.faults.values()):
        groups = 3 if fault.looks.browser or fault.harmless_on else 1
        reach[fault.mechanism_name] += groups * len([*fault.journeys, *fault.harmless_on])
    chance = random.Random(f"held out {seed}")
    ranked = sorted(sorted(+reach), key=lambda mechanism: reach[mechanism] * chance.uniform(1, 4))
    return set(ranked[: round(HELD_OUT_SHARE * len(ranked))])


class Splitter:
    def __init__(self, targets: Sequence[Target], seed: int, test_share: float = TEST_SHARE) -> None:
        self._held_out, self._test_share = held_out_mechanisms(targets, seed), test_share
        self._cases: Counter[tuple[str | None, str | None]] = Counter()

    def count(self, label: Label, split: str | None) -> None:
        """Take account of a case that the suite already has."""
        self._cases[label.family, split] += 1

    def withdraw(self, experiment: Experiment, member: int) -> None:
        """A case that was dealt and then rejected gives its place back."""
        self._cases[_families(experiment)[member], experiment.scenario.split] -= 1

    def assign(self, experiment: Experiment) -> str:
        families = _families(experiment)
        mechanisms = {fault.mechanism_name for faults in experiment.members for fault in faults}
        test, dev = (sum(self._cases[family, split] for family in families) for split in ("test", "dev"))
        behind = test < self._test_share * (test + dev + len(families))
        split = "test" if mechanisms & self._held_out or behind else "dev"
        self._cases.update((family, split) for family in families)
        return split


def _families(experiment: Experiment) -> list[Family]:
    journey = experiment.plan.name
    return [
        family_of(faults, healthy=all(journey in fault.harmless_on for fault in faults))
        for faults in experiment.members
    ]
