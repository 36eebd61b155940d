"""The bundled suite keeps the promises of its data sheet."""

import pytest

from benchmarks.corpus import figures
from crosscause.agents.task import task_for
from crosscause.cases.suite import Suite
from crosscause.forge.capture import case_id
from crosscause.forge.proving.injection import injections_in
from crosscause.lab.targets.target import Target
from crosscause.tools.toolset import Toolset


@pytest.fixture(scope="module")
def check(crosscause):
    return crosscause("cases", "check", "--json").json


def test_it_has_no_problems_and_neither_side_is_enough(check):
    assert check["problems"] == []
    assert check["ceilings"]["full"] == 1
    assert max(check["ceilings"]["browser"], check["ceilings"]["backend"]) <= 0.7
    assert check["needs"]["both"] >= 0.15 * check["cases"]


def test_its_stored_scenarios_still_give_its_ids():
    """They would not if a field of a scenario were renamed or moved, and no forged suite could then be resumed."""
    core = Suite.open("core")
    assert [case_id(one.scenario, one.member) for one in injections_in(core).values()] == core.case_ids


def test_storage_that_is_full_or_denied_may_be_called_data_or_availability():
    core = Suite.open("core")
    causes = [cause for case_id in core.case_ids for cause in core.label(case_id).causes]
    storage = [cause for cause in causes if cause.layer == "browser" and "storage" in cause.description]
    assert len(storage) == 5
    assert all({"data", "availability"} <= {each.type for each in cause.accepted} for cause in storage)


def test_the_task_states_the_budget_of_every_journey():
    core = Suite.open("core")
    (budget,) = {
        plan.health.request_budget_ms for app in ("shop", "trips") for plan in Target.open(app).journeys.values()
    }
    assert f"slow if it takes more than {budget:,} ms" in task_for(next(iter(core)), Toolset("full"))


def test_it_is_broad_noisy_and_small():
    core = figures(Suite.open("core"))
    cases, coded = core["cases"], core["with_blocks"]
    assert core["with_source"] == cases >= 240
    assert core["single_fault_mechanisms"] >= 45 and core["journeys"] >= 10 and len(core["apps"]) == 2
    assert len(core["families"]) == len(core["test_families"]) == 5
    assert all(0.08 <= count / cases <= 0.35 for count in core["families"].values())
    assert core["median_spans"] >= 500 and core["median_other_traces"] >= 30 and core["median_unrelated_errors"] >= 3
    assert coded >= 50 and core["with_no_frame_in_gold"] >= coded / 2
    assert core["with_several_blocks"] >= 0.3 * coded and core["with_blocks_across_files"] >= 0.15 * coded
    assert core["test_families"].total() >= 0.4 * cases
    assert core["test_mechanisms_not_in_dev"] >= core["test_mechanisms"] / 3
    assert core["megabytes"] <= 50


@pytest.mark.parametrize(
    ("agent", "metric", "most"),
    [("majority", "exact", 0.15), ("last-change", "component", 0.3), ("first-error", "component", 0.55)],
)
def test_no_shortcut_passes_it(crosscause, check, tmp_path, agent, metric, most):
    score = crosscause("eval", "--agent", agent, "--out", tmp_path / "run", "--json").json["metrics"][metric]["mean"]
    assert 0 < score <= most
    if agent == "majority":
        assert score == pytest.approx(check["best_constant"]["exact"], abs=1e-3)
