"""Compares cases with the public `core` suite, so that a forged suite avoids its cases and can say how new it is."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Literal, get_args

from crosscause.cases.suite import BUNDLED, Suite
from crosscause.forge.proving.injection import Injection, injections_in
from crosscause.lab.targets.faults import FaultSpec
from crosscause.lab.targets.scenario import digest

Novelty = Literal["new_mechanism", "new_fault", "new_combination", "repeats_core", "healthy"]


class PublicCases:
    """Decoys are left out of the comparison, since a case with another decoy still has the same answer."""

    def __init__(self, suite: Suite) -> None:
        self._mechanisms: set[str] = set()
        self._faults: set[str] = set()
        self._cases: set[tuple[str, frozenset[str]]] = set()
        for injection in injections_in(suite).values():
            app, journey = injection.scenario.target, _journey_of(injection)
            breaking = _breaking(app, journey, injection.faults)
            self._mechanisms |= {fault.mechanism_name for fault in breaking.values()}
            self._faults |= breaking.keys()
            self._cases.add((journey, frozenset(breaking)))

    def novelty(self, app: str, journey: str, faults: Sequence[FaultSpec]) -> Novelty:
        if not (breaking := _breaking(app, journey, faults)):
            return "healthy"
        if (journey, frozenset(breaking)) in self._cases:
            return "repeats_core"
        if any(fault.mechanism_name not in self._mechanisms for fault in breaking.values()):
            return "new_mechanism"
        return "new_combination" if breaking.keys() <= self._faults else "new_fault"

    def has_fault(self, app: str, fault: FaultSpec) -> bool:
        return digest(app, *fault.injected) in self._faults

    def has(self, app: str, journey: str, faults: Sequence[FaultSpec]) -> bool:
        return self.novelty(app, journey, faults) == "repeats_core"


@cache
def public_cases() -> PublicCases:
    return PublicCases(Suite.open(BUNDLED / "core"))


def novelty_of(suite: Suite) -> dict[Novelty, int]:
    """How many of the suite's forged cases are of each kind."""
    kinds = Counter(
        public_cases().novelty(suite.case(case_id).manifest.app or "", _journey_of(injection), injection.faults)
        if injection.recorded.failures
        else "healthy"
        for case_id, injection in injections_in(suite).items()
    )
    return {kind: kinds[kind] for kind in get_args(Novelty)}


def _journey_of(injection: Injection) -> str:
    journey = injection.scenario.journey
    return journey if isinstance(journey, str) else journey.name


def _breaking(app: str, journey: str, faults: Sequence[FaultSpec]) -> dict[str, FaultSpec]:
    """By a hash of what each does, which is the same under any id."""
    return {digest(app, *fault.injected): fault for fault in faults if journey not in fault.harmless_on}
