from types import SimpleNamespace

from crosscause import evaluate
from crosscause.cases.attempt import Attempt
from crosscause.scoring.summary import Tally
from crosscause.viewer.library import Library
from crosscause.viewer.runs.ranks import Entrant, standings


def places(incomplete=(), **solved):
    """Each run solves these of 100 cases."""
    runs = []
    for key, numbers in solved.items():
        tally = Tally()
        for n in range(100):
            tally.add(Attempt(case_id=f"c{n}", outcome="submitted"), {"exact": float(n in numbers)}, f"c{n}", {})
        board, marks = tally.scoreboard(), ["incomplete"] * (key in incomplete)
        runs.append(Entrant(key, tally, SimpleNamespace(headline=board.headline, metrics=board.metrics, marks=marks)))
    return {key: standing["rank"] for key, standing in standings(runs).items()}


def board_of(suite, folder, **runs):
    for name, (agent, options) in runs.items():
        evaluate(suite, agent=agent, out=folder / name, **options)
    (board,) = Library.open([folder]).board.leaderboards()["suites"]
    return {run["key"]: run["standing"]["rank"] or run["standing"]["notes"] for run in board["runs"]}, board["warnings"]


THOROUGH = "tests.viewer.samples:thorough"


def test_a_run_on_one_case_does_not_tie_the_others(toy_suite, tmp_path):
    ranks, _ = board_of(toy_suite, tmp_path, trial=(THOROUGH, {"limit": 1}), good=(THOROUGH, {}), idle=("idle", {}))
    assert ranks == {"good": 1, "idle": 2, "trial": ["other cases"]}


def test_as_many_other_cases_are_not_ranked_together(toy_suite, tmp_path):
    runs = {"first": ("idle", {"cases": ["c1", "c2"]}), "second": (THOROUGH, {"cases": ["c2", "c3"]})}
    ranks, warnings = board_of(toy_suite, tmp_path, **runs)
    assert ranks == {"first": 1, "second": ["other cases"]}
    assert "do not compare" in warnings[-1]


def test_one_case_ranks_nothing(toy_suite, tmp_path):
    ranks, _ = board_of(toy_suite, tmp_path, good=(THOROUGH, {"limit": 1}), idle=("idle", {"limit": 1}))
    assert ranks == {"good": ["too few cases"], "idle": ["too few cases"]}


def test_a_run_that_is_better_case_by_case_leads_although_the_intervals_overlap():
    assert places(worse=range(50), better=range(58)) == {"better": 1, "worse": 2}


def test_the_same_gap_on_other_cases_is_a_tie():
    assert places(worse=range(50, 100), better=range(58), last=range(5)) == {"better": 1, "worse": 1, "last": 3}


def test_an_incomplete_run_has_no_place():
    assert places(["begun"], begun=range(90), done=range(50)) == {"done": 1, "begun": None}


def test_equal_scores_never_get_different_places():
    assert places(best=range(58), elsewhere=range(50, 100), within=range(50)) == {
        "best": 1,
        "elsewhere": 1,
        "within": 1,
    }
