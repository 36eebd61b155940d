from collections import Counter

import pytest

from benchmarks.audit_coverage import Scenario, trial
from crosscause.audit import tables
from crosscause.audit.auditing import AuditOptions, run_audit
from crosscause.audit.examination import examine
from crosscause.audit.labels import AuditLabels
from crosscause.audit.results import Design
from crosscause.audit.sampling import Screening, draw_sample, for_people
from crosscause.audit.summary import summarise
from crosscause.audit.taxonomy import CATEGORIES, FAIL_LABELS
from crosscause.review.labels import ReviewLabel
from tests.support.trajectories import trajectory, write_lines

PUBLISHED = {
    "AssistantBench": ((16, 0, 5, 2), "21.7%"),
    "OSWorld": ((47, 8, 2, 0), "17.5%"),
    "VisualWebArena": ((18, 3, 0, 2), "13.0%"),
    "WebArena": ((18, 5, 0, 0), "21.7%"),
    "WorkArena": ((23, 0, 0, 1), "0.0%"),
}
PUBLISHED_REASONS = (18, 20, 5, 9, 6, 2, 36, 8, 4, 6, 8)


def summary_of(runs, labels):
    opinions = AuditLabels(Design(), labels=labels)
    opinions.settle(runs)
    return summarise(runs, 0, opinions)


def test_the_papers_counts_give_its_percentages():
    rows = [
        (benchmark, label)
        for benchmark, (counts, _) in PUBLISHED.items()
        for label in Counter(dict(zip(FAIL_LABELS, counts, strict=True))).elements()
    ]
    reasons = Counter(dict(zip(CATEGORIES, PUBLISHED_REASONS, strict=True))).elements()
    runs, _ = examine(trajectory(benchmark=benchmark, task_id=str(n)) for n, (benchmark, _) in enumerate(rows))
    answers = [
        {"verdict": label} | ({"category": next(reasons)} if label == "genuine_failure" else {}) for _, label in rows
    ]
    labels = [ReviewLabel(item_id=run.id, author="a", answers=given) for run, given in zip(runs, answers, strict=True)]
    summary = summary_of(runs, labels)
    assert tables.counted(summary.wrong_fails) == "23/150 15.3% (10.4 to 22.0)"
    assert [f"{group.wrong_fails.share:.1%}" for group in summary.by_benchmark] == [
        rate for _, rate in PUBLISHED.values()
    ]
    assert [f"{tier.share:.1%}" for tier in summary.labelled_failures.tiers.values()] == ["35.2%", "13.9%", "39.3%"]
    assert f"{summary.labelled_failures.categories['feedback_blind'].share:.1%}" == "29.5%"


def test_being_told_the_verdict_is_not_agreement():
    runs, _ = examine(trajectory(task_id=str(n), passed=n < 10) for n in range(20))
    labels = [
        ReviewLabel(
            item_id=run.id,
            author=str(doubted),
            answers={
                "verdict": "genuine_success" if run.passed else "false_negative" if n == doubted else "genuine_failure"
            },
        )
        for doubted in (10, 11)
        for n, run in enumerate(runs)
    ]
    (pair,) = summary_of(runs, labels).agreement.pairs
    assert pair.raw == 0.9 and pair.kappa < 0


@pytest.fixture(scope="module")
def runs():
    return examine(
        trajectory(
            task_id=str(n),
            benchmark="small" if n < 8 else "large",
            agent=str(n % 2),
            passed=None if n > 199 else n % 4 < 2,
        )
        for n in range(210)
    )[0]


def test_a_sample_is_seeded_stratified_and_weighted(runs):
    sample = draw_sample(runs, 40, seed=1)
    assert sample == draw_sample(runs[::-1], 40, seed=1) != draw_sample(runs, 40, seed=2)
    assert sample.keys() < draw_sample(runs, 60, seed=1).keys()
    strata = Counter((run.benchmark, run.agent, run.passed) for run in runs if run.id in sample)
    assert sorted(strata.values()) == [1] * 4 + [9] * 4
    assert sum(sample.values()) == pytest.approx(200)


@pytest.mark.parametrize(("size", "drawn"), [(1, 1), (3, 3), (5, 5), (999, 200)])
def test_any_size_of_sample_stands_for_all_the_scored_runs(runs, size, drawn):
    sample = draw_sample(runs, size, seed=0)
    assert (len(sample), sum(sample.values())) == (drawn, pytest.approx(200))


def test_people_get_every_disagreement_and_a_share_of_the_rest(runs):
    fails = [run for run in runs if run.passed is False]
    screenings = {run.id: Screening("genuine_failure", n >= 10) for n, run in enumerate(fails)}
    chosen = for_people(fails, screenings, 0.2, seed=0)
    assert {run.id for run in fails[:10]} < chosen and len(chosen) == 10 + 18


def test_the_corrected_interval_holds_the_truth_where_the_plain_one_does_not():
    trials = [trial(Scenario(runs=400, sample=120), seed) for seed in range(60)]
    assert sum(estimate.low <= truth <= estimate.high for truth, _, estimate in trials) >= 54
    assert sum(plain.low <= truth <= plain.high for truth, plain, _ in trials) <= 20
    assert max(estimate.high - estimate.low for _, _, estimate in trials) < 0.25


def test_an_agents_loop_is_listed_with_its_own_mistakes(tmp_path):
    runs = write_lines(tmp_path / "runs.jsonl", [{"task_id": "a", "steps": ["click('1')"] * 4, "passed": False}])
    audit = run_audit([runs], AuditOptions(out=tmp_path / "audit"))
    assert {each.stage: each.findings for each in audit.summary.stages if each.findings} == {"agent": {"loop": 1}}
    _, under_agents = (tmp_path / "audit/report.md").read_text().split("## The agents' own mistakes")
    assert "| loop | 1 |" in under_agents
