"""Turns the candidates' features into probabilities. `benchmarks/diagnose/fit.py` writes the weights."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import exp, fsum
from pathlib import Path
from typing import NamedTuple, get_args

from crosscause.analysis.candidates.candidate import Candidate, Kind

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, float] = json.loads(WEIGHTS_FILE.read_bytes())
ENOUGH_FOR_A_VERDICT = 0.5
_ENOUGH_FOR_THE_APP, _ENOUGH_FOR_THE_TEST = 0.6, 0.55
"""Between the two, the side is right four times in five for the test, but only twice in three for the app."""
SUREST = 0.97
_KINDS = set(get_args(Kind))
# On apps that the rules were not written for, such answers are wrong too often to be sure of.
_SUREST_INFERENCE = 0.75


class Weighed(NamedTuple):
    candidate: Candidate
    probability: float
    """That the fault is where it says: in the test, in the set-up, or in that component of the app."""
    others: Sequence[Candidate] = ()
    """Other signs of a fault in the same place, which have added to the probability."""
    elsewhere: float = 0
    """For a fault of the app, the probability that it is in another of its components."""

    @property
    def is_enough(self) -> bool:
        """Sending the reader to the wrong side, the app or the test, does more harm than the right one does good."""
        for_its_side = _ENOUGH_FOR_THE_APP if self.candidate.cause else _ENOUGH_FOR_THE_TEST
        return self.probability >= ENOUGH_FOR_A_VERDICT and self.probability + self.elsewhere >= for_its_side


def weigh(candidates: Sequence[Candidate], weights: Mapping[str, float] = WEIGHTS) -> list[Weighed]:
    """The best candidate for each place of the fault, the likeliest first. What is left of 1 is "none of these"."""
    if fact := next((candidate for candidate in candidates if candidate.certain), None):
        return [Weighed(fact, SUREST)]
    # A plain sum would depend on the order of the set, and so break a tie differently in each process.
    odds = {c: exp(fsum(weights.get(name, 0) for name in c.features)) for c in candidates if not c.background}
    # Signs of one kind in one place are no independent evidence, so only the strongest counts.
    places: dict[str, dict[frozenset[str], Candidate]] = defaultdict(dict)
    for candidate in sorted(odds, key=lambda candidate: -odds[candidate]):
        place = candidate.cause.component.removesuffix(" frontend") if candidate.cause else "test"
        places[place].setdefault(frozenset(candidate.features & _KINDS), candidate)
    total = 1 + sum(odds[each] for same in places.values() for each in same.values())
    in_app = sum(odds[each] for same in places.values() for each in same.values() if each.cause) / total
    weighed = []
    for best, *rest in map(dict.values, places.values()):
        others = [other for other in rest if odds[other] > odds[best] / 5 and other.key != best.key][:2]
        probability = sum(odds[each] for each in (best, *rest)) / total
        surest, elsewhere = _SUREST_INFERENCE if best.is_inferred else SUREST, in_app - probability if best.cause else 0
        weighed.append(Weighed(best, min(surest, probability), others, elsewhere))
    return sorted(weighed, key=lambda each: -each.probability)
