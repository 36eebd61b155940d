"""The kinds of scenario that a catalogue allows, each as a list of drafts for the generator to choose from."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from operator import attrgetter
from typing import Literal

from more_itertools import map_reduce

from crosscause.forge.proving.labelling import state_fault
from crosscause.lab.targets.faults import FaultSpec
from crosscause.lab.targets.scenario import USUAL_SHOPPERS, Faults
from crosscause.lab.targets.target import Target

LARGEST_SET = 4
BUSY_SHOPPERS = 18


@dataclass(frozen=True)
class Draft:
    target: Target
    journey: str
    members: tuple[Faults, ...]
    shared_backend: bool = False
    shoppers: int = USUAL_SHOPPERS


class Designer:
    """Drafts for one journey of one target."""

    def __init__(self, target: Target, journey: str, chance: random.Random) -> None:
        self.target, self.journey, self.chance = target, journey, chance
        faults, deploys = target.faults.values(), target.takes_deploys
        self.breaking = [fault for fault in faults if journey in fault.journeys and not fault.needs]
        self.harmless = [fault for fault in faults if journey in fault.harmless_on and (deploys or not fault.edits)]
        # Those that can meet one visitor and spare the rest.
        self._personal = [f for f in self.breaking if not (deploys or f.edits or (f.flag and target.settings.site))]
        self._answers = {
            fault.id: {str(cause) for cause in state_fault(fault, target.components).accepted}
            for fault in self.breaking
        }

    def needs_both(self) -> Iterator[Draft]:
        """Visitors of one backend whose browsers show the same: only a trace id tells which fault each met."""
        for faults in self._alike("browser", self._personal):
            yield self._draft(*((fault,) for fault in faults), shared_backend=True)

    def needs_backend(self) -> Iterator[Draft]:
        for faults in self._alike("browser", self.breaking):
            yield self._draft(*((fault,) for fault in faults))

    def needs_browser(self) -> Iterator[Draft]:
        for faults in self._alike("backend", self.breaking):
            yield self._draft(*((fault,) for fault in faults))

    def crowd(self) -> Iterator[Draft]:
        """Visitors of one backend who meet quite different things, and one who meets nothing."""
        plain = [fault for fault in self._personal if not fault.looks.browser]
        for faults in self._sets(plain):
            yield self._draft(*((fault,) for fault in faults), (), shared_backend=True)

    def with_decoy(self) -> Iterator[Draft]:
        singles = [[fault] for fault in self.breaking if fault.edits]
        for faults in [*self._alike("browser", self.breaking), *singles] if self.harmless else ():
            decoy = self.chance.choice(self.harmless)
            yield self._draft(*((fault, decoy) for fault in faults))

    def slow_and_broken(self) -> Iterator[Draft]:
        """An overrun lets the journey go on, so these tend to be two real faults."""
        return self._pairs(slow=1)

    def twice_broken(self) -> Iterator[Draft]:
        """The first failure usually ends the journey, so one of these tends to mask the other."""
        return self._pairs(slow=0)

    def single(self, *kinds: str) -> Iterator[Draft]:
        return (self._draft((fault,)) for fault in self.breaking if fault.kind in kinds and not fault.verdict)

    def blaming_the_test(self) -> Iterator[Draft]:
        return (self._draft((fault,)) for fault in self.breaking if fault.verdict)

    def only_together(self) -> Iterator[Draft]:
        for fault in self.target.faults.values():
            if fault.needs and self.journey in fault.journeys:
                yield self._draft((self.target.faults[fault.needs], fault))

    def adding_up(self) -> Iterator[Draft]:
        """Either fault explains only a part of what the journey saw."""
        for one, other in combinations([fault for fault in self.breaking if fault.skews], 2):
            if one.skews != other.skews and self._differ(one, other):
                yield self._draft(tuple(self.chance.sample((one, other), 2)))

    def baseline(self) -> Iterator[Draft]:
        """Where some journeys can pass and still do harm, false alarms go on those: the report then settles none."""
        journeys = self.target.journeys
        if not journeys[self.journey].aftermath and any(plan.aftermath for plan in journeys.values()):
            return
        yield self._draft(())
        for decoy in self.harmless:
            yield Draft(self.target, self.journey, ((decoy,),), shoppers=BUSY_SHOPPERS)

    def _draft(self, *members: Faults, shared_backend: bool = False) -> Draft:
        return Draft(self.target, self.journey, members, shared_backend)

    def _differ(self, one: FaultSpec, other: FaultSpec) -> bool:
        return self._answers[one.id].isdisjoint(self._answers[other.id])

    def _pairs(self, slow: int) -> Iterator[Draft]:
        counted = [f for f in self.breaking if (f.proxy or f.flag) and not self.target.takes_deploys]
        for pair in combinations(counted, 2):
            slow_ones = sum(state_fault(fault, ()).type == "latency" for fault in pair)
            if slow_ones == slow and self._differ(*pair) and any(fault.flag for fault in pair):
                yield self._draft(pair)

    def _alike(self, side: Literal["browser", "backend"], faults: Sequence[FaultSpec]) -> Iterator[list[FaultSpec]]:
        look = attrgetter(f"looks.{side}")
        for alike in map_reduce(filter(look, faults), look).values():
            yield from self._sets(alike)

    def _sets(self, faults: Sequence[FaultSpec]) -> list[list[FaultSpec]]:
        """Deal the faults into sets within which no answer is right twice."""
        sets: list[list[FaultSpec]] = []
        for fault in self.chance.sample(faults, len(faults)):
            fitting = (
                members
                for members in sets
                if len(members) < LARGEST_SET and all(self._differ(fault, other) for other in members)
            )
            if (members := next(fitting, None)) is None:
                sets.append([fault])
            else:
                members.append(fault)
        return [members for members in sets if len(members) > 1]


DESIGNS: list[tuple[float, Callable[[Designer], Iterator[Draft]]]] = [
    (0.25, Designer.needs_both),
    (0.09, Designer.needs_backend),
    (0.12, Designer.needs_browser),
    (0.13, Designer.crowd),
    (0.14, Designer.with_decoy),
    (0.03, Designer.slow_and_broken),
    (0.02, Designer.twice_broken),
    (0.11, lambda designer: designer.single("edits", "patch")),
    (0.02, lambda designer: designer.single("flag")),
    (0.02, lambda designer: designer.single("proxy", "browser")),
    (0.07, Designer.baseline),
    (0.035, Designer.only_together),
    (0.075, Designer.adding_up),
    (0.025, Designer.blaming_the_test),
]
"""Each design, with the share of cases that it should make."""
