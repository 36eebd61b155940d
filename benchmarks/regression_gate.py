"""How often the regression gate fails, on simulated runs with and without broken cases.

    python benchmarks/regression_gate.py

No agent is run. Of 100 cases, half are always solved, some are solved by the toss of a coin, and the rest never.
"""

import random

from crosscause.cases.attempt import Attempt
from crosscause.scoring.regressions import SIGNIFICANCE, p_worse
from crosscause.scoring.summary import CaseScores

TRIALS = 1000
ATTEMPT = Attempt(case_id="case", outcome="no_submission")


def simulated(rate: float, repeats: int, chance: random.Random) -> CaseScores:
    case = CaseScores("group", {})
    for _ in range(repeats):
        case.add(ATTEMPT, {"exact": float(chance.random() < rate)})
    return case


def failure_rate(flaky: int, repeats: int, broken: int) -> float:
    """Cases that score alike in every attempt of both runs do not affect the test, so only the others are drawn."""
    chance, rates = random.Random(0), [(0.5, 0.5)] * flaky + [(1.0, 0.0)] * broken

    def fails() -> bool:
        pairs = [(simulated(before, repeats, chance), simulated(after, repeats, chance)) for before, after in rates]
        return p_worse(pairs) < SIGNIFICANCE

    return sum(fails() for _ in range(TRIALS)) / TRIALS


if __name__ == "__main__":
    print("| Flaky cases | Repeats | No change | 3 broken | 10 broken |\n|---|---|---|---|---|")
    for flaky, repeats in ((0, 1), (5, 1), (5, 3), (20, 1), (20, 3)):
        rates = " | ".join(f"{failure_rate(flaky, repeats, broken):.0%}" for broken in (0, 3, 10))
        print(f"| {flaky} | {repeats} | {rates} |")
