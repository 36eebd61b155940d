import random

import pytest
from statsmodels.stats.contingency_tables import StratifiedTable

from crosscause.cases.attempt import Attempt
from crosscause.scoring.regressions import SIGNIFICANCE, changed_cases, p_worse, scored_pairs
from crosscause.scoring.summary import Tally


def tally(cases):
    """`cases` holds the scores of each case's repeats."""
    made = Tally()
    for number, scores in enumerate(cases):
        for repeat, score in enumerate(scores, 1):
            attempt = Attempt(case_id=f"c{number}", repeat=repeat, outcome="no_submission")
            made.add(attempt, {"exact": score}, attempt.case_id, {})
    return made


def p_value(before, after):
    return p_worse(list(scored_pairs(tally(before), tally(after)).values()))


def test_the_paired_test_agrees_with_statsmodels():
    chance = random.Random(1)
    before, after = (
        [[chance.random() < rate for _ in range(n)] for _ in range(40)] for rate, n in ((0.6, 3), (0.5, 3))
    )
    tables = [[[sum(a), len(a) - sum(a)], [sum(b), len(b) - sum(b)]] for a, b in zip(before, after, strict=True)]
    two_sided = StratifiedTable(tables).test_null_odds(correction=False).pvalue
    assert p_value(before, after) == pytest.approx(two_sided / 2)


@pytest.mark.parametrize(
    ("repeats", "broken", "fixed", "worse"),
    [(1, 0, 0, False), (1, 2, 0, False), (1, 3, 0, True), (1, 3, 1, False), (3, 1, 0, True), (3, 3, 3, False)],
)
def test_what_it_takes_to_be_worse(repeats, broken, fixed, worse):
    right, wrong = [1] * repeats, [0] * repeats
    before, after = [right] * broken + [wrong] * fixed, [wrong] * broken + [right] * fixed
    assert (p_value(before + [right] * 100, after + [right] * 100) < SIGNIFICANCE) == worse


def test_a_changed_case_points_at_the_attempts_that_differ():
    fixed, broken = changed_cases(
        tally([[0, 1, 1], [1, 1], [1, 0], [0, 1]]), tally([[1, 0, 0], [0, 0], [1, 1], [1, 0]])
    )
    assert [(case.before.attempt, case.after.attempt) for case in broken] == [("c1.1", "c1.1"), ("c0.2", "c0.2")]
    assert [(case.before.attempt, case.after.attempt) for case in fixed] == [("c2.2", "c2.1")]
