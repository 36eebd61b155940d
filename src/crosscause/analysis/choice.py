"""Turns the candidates' features into probabilities. `benchmarks/diagnose/fit.py` writes the weights."""

import json
from collections.abc import Mapping, Sequence
from math import exp
from pathlib import Path
from typing import NamedTuple

from crosscause.analysis.candidates.candidate import Candidate

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, float] = json.loads(WEIGHTS_FILE.read_bytes())
SUREST = 0.97


class Weighed(NamedTuple):
    candidate: Candidate
    probability: float
    """That the fault is where it says: in the test, in the set-up, or in that component of the app."""


def weigh(candidates: Sequence[Candidate], weights: Mapping[str, float] = WEIGHTS) -> list[Weighed]:
    """The best candidate for each place of the fault, the likeliest first. What is left of 1 is "none of these"."""
    if fact := next((candidate for candidate in candidates if candidate.certain), None):
        return [Weighed(fact, SUREST)]
    odds = {c: exp(sum(weights.get(name, 0) for name in c.features)) for c in candidates if not c.background}
    places: dict[str, list[Candidate]] = {}
    for candidate in sorted(odds, key=lambda candidate: -odds[candidate]):
        place = candidate.cause.component if candidate.cause else candidate.verdict.replace("stale_test", "test_fault")
        places.setdefault(place, []).append(candidate)
    total = 1 + sum(odds.values())
    weighed = [Weighed(same[0], min(SUREST, sum(odds[each] for each in same) / total)) for same in places.values()]
    return sorted(weighed, key=lambda each: -each.probability)
