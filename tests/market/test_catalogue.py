"""The catalogue of `market`, and the rollouts that are drawn from it."""

import ast
import random
import re

import pytest

from crosscause.forge.proposing.designs import Designer
from crosscause.lab.running.rollout import changes_for, releases
from crosscause.lab.running.source import read_source
from crosscause.lab.targets.target import Target, bundled_targets
from crosscause.market.harness.plan import first_release


@pytest.fixture(scope="module")
def target():
    return Target.open("market")


def with_what_it_needs(target, fault):
    return [target.faults[fault.needs], fault] if fault.needs else [fault]


def test_agents_read_the_source_that_runs_and_it_says_nothing_of_faults(target):
    source = {name: content.decode() for name, content in read_source(target.settings.app).items()}
    assert source == first_release()
    edits = [edit.replace for each in (*target.faults.values(), *target.changes) for edit in each.edits or ()]
    text = "\n".join([*source.values(), *edits])
    assert not re.findall(r"(?i)\b(?:faults?|injected|injection|harness|mutation|crosscause|journey)\b", text)


def test_forge_takes_it_only_when_asked():
    assert bundled_targets() == ["shop", "trips"]


def test_every_fault_can_be_deployed_among_all_routine_changes(target):
    source = read_source(target.settings.app)
    for seed, fault in enumerate(target.faults.values()):
        files = {}
        for release in releases(source, changes_for(target, with_what_it_needs(target, fault), seed, "all"), seed):
            files |= release.files
        for edit in fault.edits or ():
            assert edit.replace.removesuffix(edit.find).encode() in files[edit.file], fault.id
            if edit.file.endswith(".py"):
                ast.parse(files[edit.file])


def test_every_guilty_summary_is_also_a_routine_one(target):
    guilty = {(fault.change.service, fault.change.summary) for fault in target.faults.values() if fault.change}
    assert guilty <= {(change.service, change.summary) for change in target.changes}


@pytest.mark.parametrize("seed", range(20))
def test_a_pair_keeps_its_order_and_a_canary_is_its_services_last_deploy(target, seed):
    pair = with_what_it_needs(target, target.faults["stock-field-renamed"])
    changes = changes_for(target, pair, seed, "some")
    summaries = [change.summary for change in changes]
    first, second = (summaries.index(fault.change.summary) for fault in pair)
    assert first + len(changes) / 4 < second and len(set(summaries)) == len(summaries)
    last = {change.service: change for change in changes}
    assert all(last[change.service] is change for change in changes if change.canary)


def test_faults_are_paired_only_if_they_skew_different_parts_and_have_different_answers(target):
    drafts = Designer(target, "checkout", random.Random(0)).adding_up()
    pairs = [{fault.id for fault in draft.members[0]} for draft in drafts]
    assert {"order-lines-trimmed", "spread-on-pounds"} in pairs
    assert {"order-lines-trimmed", "stock-snapshot-added"} not in pairs  # One markdown would hide the other.
    assert {"feed-in-dollars", "case-weight-imported"} not in pairs  # Both are the importer's.
