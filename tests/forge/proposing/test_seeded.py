import asyncio
from collections import Counter
from itertools import islice

import pytest

from crosscause.cases.suite import Suite
from crosscause.forge.capture import case_id
from crosscause.forge.novelty import novelty_of, public_cases
from crosscause.forge.proposing.seeded import SeededProposer, seeded_proposals
from crosscause.forge.proposing.splits import Splitter, held_out_mechanisms
from crosscause.lab.changes import recent_changes
from crosscause.lab.targets.scaffold import start_target
from crosscause.lab.targets.scenario import Experiment
from crosscause.lab.targets.target import Target, bundled_targets
from crosscause.viewer.terminal.forge import print_unused_faults


@pytest.fixture(scope="module")
def targets():
    return {name: Target.open(name) for name in bundled_targets()}


def propose(targets, seed, count=40):
    return list(islice(seeded_proposals(list(targets.values()), seed), count))


def test_a_seed_always_gives_the_same_proposals_and_another_seed_shares_none(targets):
    first, again, other = (propose(targets, seed) for seed in (1, 1, 2))
    assert first == again
    assert {case_id(scenario, 0) for scenario in first}.isdisjoint(case_id(scenario, 0) for scenario in other)
    assert (
        len({(one.journey, str(one.members)) for one in first} & {(one.journey, str(one.members)) for one in other})
        < 20
    )


def test_held_out_mechanisms_never_reach_dev(targets):
    splitter, held_out = Splitter(list(targets.values()), 1), held_out_mechanisms(list(targets.values()), 1)
    mechanisms, cases = {"dev": set(), "test": set()}, Counter()
    for scenario in propose(targets, 1, 100):
        experiment = Experiment.of(scenario, targets[scenario.target])
        split = splitter.assign(experiment)
        mechanisms[split] |= {fault.mechanism_name for faults in experiment.members for fault in faults}
        cases[split] += len(experiment.members)
    assert held_out & mechanisms["test"]
    assert not held_out & mechanisms["dev"]
    assert 0.4 <= cases["test"] / cases.total() <= 0.6


def test_what_core_has_is_avoided_unless_it_is_asked_for(targets):
    core = Suite.open("core")
    labels = {case.manifest.id: (case.manifest, core.label(case.id)) for case in core}
    public = {
        (manifest.app, manifest.journey, label.causes[0].description)
        for manifest, label in labels.values()
        if len(label.causes) == 1 and not label.masked
    }

    def lone_faults(avoid):
        scenarios = islice(seeded_proposals(list(targets.values()), 5, avoid), 40)
        experiments = [Experiment.of(scenario, targets[scenario.target]) for scenario in scenarios]
        assert any(() in each.members for each in experiments)
        return {(e.target.name, e.plan.name, f[0].description) for e in experiments for f in e.members if len(f) == 1}

    assert lone_faults(None) & public
    assert not lone_faults(public_cases()) & public
    healthy = sum(label.healthy for _, label in labels.values())
    assert +Counter(novelty_of(core)) == {"repeats_core": len(core) - healthy, "healthy": healthy}


@pytest.mark.parametrize("seed", range(4))
def test_even_a_small_suite_has_its_share_of_test_cases(targets, seed):
    splitter, splits = Splitter(list(targets.values()), seed), []
    for scenario in propose(targets, seed, 6):
        splits += [splitter.assign(Experiment.of(scenario, targets[scenario.target]))] * len(scenario.members)
        assert splits.count("test") >= 0.4 * len(splits)


def test_the_guilty_change_may_be_missing_and_is_seldom_the_latest(targets):
    shop = targets["shop"]
    fault = next(fault for fault in shop.faults.values() if fault.change)
    lists = [recent_changes(shop, [fault], seed, 0) for seed in range(200)]
    listed = sum(any(change.summary == fault.change.summary for change in changes) for changes in lists)
    latest = sum(max(changes, key=lambda one: one.time_ns).summary == fault.change.summary for changes in lists)
    assert 90 < listed < 150
    assert 0 < latest < 40


def site_with_a_second_fault(folder, journeys):
    start_target(folder, url="http://site.test/")
    fault = f"{{id: slow, proxy: {{action: error, path: /api, status: 504}}, journeys: {journeys}}}"
    (folder / "faults/more.yaml").write_text(f"faults: [{fault}]")
    return Target.open(folder)


def test_a_small_catalogue_gives_its_faults_before_a_healthy_case(tmp_path):
    target = site_with_a_second_fault(tmp_path, "[home]")
    assert [len(scenario.faults) for scenario in seeded_proposals([target], 1)] == [1, 1, 0]


def test_only_the_new_fault_is_proposed_after_the_catalogue_has_grown(tmp_path):
    recorded = list(seeded_proposals([site_with_a_second_fault(tmp_path, "[]")], 1))
    more = tmp_path / "faults/more.yaml"
    more.write_text(more.read_text().replace("[]", "[home]"))
    propose = SeededProposer([Target.open(tmp_path)], 1, None, recorded)
    assert asyncio.run(propose()).faults == ["slow"]
    assert asyncio.run(propose()) is None


def test_a_fault_without_journeys_is_named(tmp_path, capsys):
    print_unused_faults([site_with_a_second_fault(tmp_path, "[]")])
    assert "Never proposed: slow." in capsys.readouterr().out


def test_a_fault_that_another_needs_is_not_called_unused(capsys):
    print_unused_faults([Target.open("market")])
    assert capsys.readouterr().out == ""
