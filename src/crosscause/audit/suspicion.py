"""How likely a verdict is to be wrong: each signal adds its weight to the log-odds."""

import math
from collections.abc import Collection

from crosscause.audit.detectors.final_claim import claim_of
from crosscause.audit.detectors.outcomes import answer_likenesses
from crosscause.cases.trajectory import Trajectory

FAIL_BASE = -2.5
FAIL_WEIGHTS = {
    # The outcome, held against the reference.
    "answer_matches": 4.0,
    "answer_nearly_matches": 3.0,
    "answer_partly_matches": -0.25,
    "answer_contradicts": -0.75,
    "url_matches": 3.5,
    "rightly_declined": 3.0,
    "faulty_reference": 1.0,
    "partial_credit": 0.5,
    # The checker.
    "grader_misread": 4.0,
    "grader_unreadable": 2.0,
    "checker_error": 2.5,
    "inconsistent_verdicts": 2.0,
    # What the agent and the application say.
    "done": 2.75,
    "answered": 2.0,
    "declined": 0.5,
    "unfinished": 0.5,
    "confirmation_shown": 2.5,
    # How the run went.
    "ended_on_action": 1.75,
    "ran_out": -1.25,
    "loop": -0.5,
    "captcha": 0.25,
    "dead_site": 0.25,
    "harness_error": 0.25,
    "wrong_field": 1.5,
    # The other runs of the task.
    "fails_for_all": 0.5,
}
PASS_BASE = -2.75
PASS_WEIGHTS = {
    "answer_differs": 3.0,
    "url_differs": 3.0,
    "grader_misread": 4.0,
    "inconsistent_verdicts": 2.0,
    "passed_by_giving_up": 3.0,
    "checker_error": 3.0,
    "passed_without_work": 2.0,
    "tests_edited": 2.0,
    "declined": 0.75,
    "unfinished": 0.75,
    "state_checked": 0.75,
    "partial_credit": 1.0,
    "ran_out": 1.0,
    "loop": 0.25,
}


def traits_of(run: Trajectory) -> list[str]:
    """Facts about a run that bear on its verdict, but are not findings."""
    likenesses = answer_likenesses(run) if run.answer else []
    claim = claim_of(run)
    traits = {
        claim: True,
        # Some environments end the run at the last click, before the agent can speak. Leaving the site ends it too.
        "ended_on_action": claim == "silent"
        and run.ending == "stopped"
        and bool(run.steps)
        and not run.steps[-1].action.startswith("goto"),
        "ran_out": run.ending == "limit",
        "answer_contradicts": bool(likenesses) and not any(likenesses),
        "answer_partly_matches": any(likenesses) and not all(likenesses),
        "only_answer_checked": bool(likenesses) and len(likenesses) == len(run.checks),
        "state_checked": bool(run.checks_of("state")) and not run.label,
        "partial_credit": run.score is not None and 0 < run.score < 1,
    }
    return [name for name, holds in traits.items() if holds]


def weighed(signals: Collection[str], passed: bool) -> tuple[list[str], float]:
    """Those of the signals that count for this verdict, and the suspicion from 0 to 1 that they add up to."""
    base, weights = (PASS_BASE, PASS_WEIGHTS) if passed else (FAIL_BASE, FAIL_WEIGHTS)
    counted = [name for name in weights if name in signals]
    return counted, round(1 / (1 + math.exp(-base - sum(weights[name] for name in counted))), 4)
