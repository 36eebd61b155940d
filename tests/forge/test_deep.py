"""The `deep` suite keeps the promises of its data sheet."""

import pytest

from benchmarks.corpus import figures
from crosscause.cases.suite import Suite
from crosscause.forge.capture import case_id
from crosscause.forge.proving.injection import injections_in
from crosscause.forge.proving.labelling import decisive_evidence
from crosscause.forge.proving.predicates import EvidenceFinder
from crosscause.review.cases.record import ReviewRecord


@pytest.fixture(scope="module")
def deep():
    return Suite.open("deep")


def test_it_has_no_problems(crosscause):
    check = crosscause("cases", "check", "deep", "--json").json
    assert check["problems"] == [] and check["ceilings"]["full"] == 1


def test_its_stored_scenarios_still_give_its_ids(deep):
    assert [case_id(one.scenario, one.member) for one in injections_in(deep).values()] == deep.case_ids


def test_it_is_broad_and_small(deep):
    sheet = figures(deep)
    assert sheet["cases"] >= 130 and sheet["megabytes"] <= 40
    assert sheet["single_fault_mechanisms"] >= 35 and sheet["with_blocks"] >= 110
    assert sheet["test_families"].total() >= 0.4 * sheet["cases"]
    assert sheet["test_mechanisms_not_in_dev"] >= sheet["test_mechanisms"] / 3


def test_a_long_run_of_evidence_keeps_its_first_and_its_last_records(deep):
    case = next(iter(deep))
    logs = [log for log in case.evidence.logs if log.trace_id is None]
    assert decisive_evidence([logs], EvidenceFinder(case.evidence)) == [logs[:40] + logs[-40:]]


def test_every_test_case_was_solved_blind_and_ruled_on_by_models(deep):
    records = [ReviewRecord.of(deep.label(case.id)) for case in deep if case.manifest.split == "test"]
    assert {(*(chain.rater for chain in record.chains), record.ruling.rater) for record in records} == {
        ("model", "model")
    }


def test_a_model_solved_at_most_three_fifths_of_its_test_cases_blind(deep):
    exact = [chain.scores["exact"] for label in deep.labels().values() for chain in ReviewRecord.of(label).chains]
    assert len(exact) >= 60 and sum(exact) <= 0.6 * len(exact)


@pytest.mark.parametrize(
    ("agent", "least", "most"),
    [("oracle", 1, 1), ("majority", 0, 0.15), ("last-change", 0, 0.15), ("first-error", 0, 0.15)],
)
def test_the_label_passes_it_and_no_shortcut_does(crosscause, tmp_path, agent, least, most):
    run = crosscause("eval", "deep", "--agent", agent, "--out", tmp_path / "run", "--json").json
    assert least <= run["metrics"]["exact"]["mean"] <= most
