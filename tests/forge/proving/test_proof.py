import asyncio
from types import SimpleNamespace

import pytest

from crosscause.forge.proving.outcome import Outcome
from crosscause.forge.proving.proof import Rehearsal, assign_roles, rehearse
from crosscause.forge.rejection import Rejection
from crosscause.lab.targets.faults import FaultSpec

A, B, C = (FaultSpec(id=name, proxy={"action": "error", "path": f"/{name}"}) for name in "abc")


def outcome(faults, *, fails, fired=None):
    return Outcome(faults=list(faults), failures=["step 1"] * fails, fired=list(faults if fired is None else fired))


def roles(failing_alone, on_path, anywhere="", never_fires_alone=""):
    alone = {
        name: outcome(name, fails=name in failing_alone, fired="" if name in never_fires_alone else name)
        for name in "ab"
    }
    found = assign_roles((A, B), Rehearsal(outcome("ab", fails=True), alone), set(on_path), set(anywhere))
    return ["".join(fault.id for fault in faults) for faults in (found.causes, found.masked, found.decoys)]


def test_two_faults_that_each_fire_and_fail_alone_are_both_causes():
    assert roles(failing_alone="ab", on_path="ab") == ["ab", "", ""]


def test_faults_that_only_fail_together_are_both_causes():
    assert roles(failing_alone="", on_path="ab") == ["ab", "", ""]


def test_a_fault_that_another_kept_from_firing_is_masked():
    assert roles(failing_alone="ab", on_path="a") == ["a", "b", ""]


def test_a_fault_that_fires_harmlessly_is_a_decoy():
    assert roles(failing_alone="a", on_path="ab") == ["a", "", "b"]


def test_a_fault_that_only_others_meet_is_a_decoy():
    assert roles(failing_alone="a", on_path="a", anywhere="b", never_fires_alone="b") == ["a", "", "b"]


def test_a_fault_that_nobody_meets_is_rejected():
    with pytest.raises(Rejection, match="b fired for nobody"):
        roles(failing_alone="a", on_path="a", never_fires_alone="b")


def test_a_failure_that_no_fired_fault_explains_is_rejected():
    with pytest.raises(Rejection, match="no_cause"):
        roles(failing_alone="a", on_path="b")


def test_of_three_faults_only_those_that_are_needed_are_causes():
    rehearsal = Rehearsal(
        outcome("abc", fails=True),
        alone={name: outcome(name, fails=False) for name in "abc"},
        without={"a": outcome("bc", fails=False), "b": outcome("ac", fails=False), "c": outcome("ab", fails=True)},
    )
    found = assign_roles((A, B, C), rehearsal, set("abc"), set("abc"))
    assert (found.causes, found.decoys) == ([A, B], [C])


def test_a_decoy_beside_a_fault_that_needs_other_users_is_no_cause():
    async def fails_only_in_a_crowd(experiment, faults, *, again=False):
        return outcome([fault.id for fault in faults], fails=again and A in faults)

    decoy = B.model_copy(update={"harmless_on": ["buy"]})
    trials = SimpleNamespace(outcome=fails_only_in_a_crowd)
    experiment = SimpleNamespace(plan=SimpleNamespace(name="buy"), target=SimpleNamespace(faults={"a": A, "b": decoy}))
    found = assign_roles((A, decoy), asyncio.run(rehearse(trials, experiment, (A, decoy))), set("ab"), set("ab"))
    assert (found.causes, found.decoys) == ([A], [decoy])
