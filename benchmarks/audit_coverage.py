"""How often the corrected success rate's interval holds the truth, on simulated benchmarks with fallible judges.

    python benchmarks/audit_coverage.py [--trials N]

Each trial makes new runs, and takes them through the audit's own sampling, queueing and estimation.
"""

import argparse
import random
from typing import NamedTuple

from crosscause.audit.labels import AuditLabels
from crosscause.audit.rates import rates_of
from crosscause.audit.results import AuditedRun, Design, Judgement
from crosscause.audit.sampling import draw_sample, for_people
from crosscause.review.labels import ReviewLabel

JUDGES = ["first", "second"]


class Scenario(NamedTuple):
    runs: int = 1000
    sample: int = 150
    judges: bool = True
    check_share: float = 0.4
    wrongness: float = 1.0
    """Scales the shares of wrong verdicts, which at 1 are near those reported for web benchmarks."""


SCENARIOS = {
    "two judges, then people": Scenario(),
    "people check 15% of the agreements": Scenario(sample=300, check_share=0.15),
    "people alone": Scenario(judges=False),
    "most of the runs sampled": Scenario(runs=200),
    "a small sample": Scenario(sample=40, judges=False),
    "few wrong verdicts": Scenario(wrongness=0.3),
}


def make_run(number, scenario, rng):
    benchmark = rng.choice((0, 0, 0, 1, 1, 2))
    passed = rng.random() < (0.35, 0.2, 0.1)[benchmark]
    wrong = scenario.wrongness * (0.22, 0.08, 0.03)[benchmark]
    if passed:
        truth = "false_pass" if rng.random() < wrong else "genuine_success"
    else:
        broken = scenario.wrongness * (0.01, 0.02, 0.2)[benchmark]
        truth = rng.choices(("false_negative", "broken_task", "genuine_failure"), (wrong, broken, 1 - wrong - broken))[
            0
        ]
    run = AuditedRun.model_construct(
        id=f"run-{number}",
        benchmark=str(benchmark),
        agent=str(number % 3),
        passed=passed,
        dollars=None,
        signals=[],
        findings=[],
    )
    return run, truth


def judge(run, truth, rng):
    """Both judges miss the same hard cases, which is why their agreements need checking."""
    right, wrong = ("genuine_success", "false_pass") if run.passed else ("genuine_failure", "false_negative")
    hard = rng.random() < 0.25
    for name in JUDGES:
        label = right if hard else truth
        if rng.random() < 0.08:
            label = wrong if label == right else right
        yield Judgement(run_id=run.id, judge=name, screenshots=True, answers={"verdict": label})


def trial(scenario, seed):
    """The true rate, the rate by the verdicts, and the corrected estimate."""
    rng = random.Random(seed)
    runs, truths = zip(*(make_run(number, scenario, rng) for number in range(scenario.runs)), strict=True)
    design = Design(judges=JUDGES if scenario.judges else [], weights=draw_sample(runs, scenario.sample, seed))
    drawn = [(run, truth) for run, truth in zip(runs, truths, strict=True) if run.id in design.weights]
    judgements = [said for run, truth in drawn if scenario.judges for said in judge(run, truth, rng)]
    judged = AuditLabels(design, judgements)
    screenings = {run.id: judged.screening(run.id) for run, _ in drawn}
    queued = for_people([run for run, _ in drawn], screenings, scenario.check_share, seed)
    labels = [
        ReviewLabel(item_id=run.id, author="a", answers={"verdict": truth}) for run, truth in drawn if run.id in queued
    ]
    opinions = AuditLabels(design, judgements, labels)
    opinions.settle(runs)
    rates = rates_of(runs, opinions)
    successes = truths.count("genuine_success") + truths.count("false_negative")
    return successes / (len(runs) - truths.count("broken_task")), rates.success, rates.corrected


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    count = parser.parse_args().trials
    print(f"{'scenario':<36}coverage  width   bias    coverage without correction")
    for name, scenario in SCENARIOS.items():
        trials = [trial(scenario, seed) for seed in range(count)]
        covered = sum(estimate.low <= truth <= estimate.high for truth, _, estimate in trials) / count
        plain = sum(verdicts.low <= truth <= verdicts.high for truth, verdicts, _ in trials) / count
        width = sum(estimate.high - estimate.low for _, _, estimate in trials) / count
        bias = sum(estimate.share - truth for truth, _, estimate in trials) / count
        print(f"{name:<36}{covered:<10.3f}{width:<8.3f}{bias:<+8.3f}{plain:.3f}")


if __name__ == "__main__":
    main()
