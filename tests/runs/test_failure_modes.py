import shutil

import pytest

from crosscause import evaluate
from crosscause.cases.diagnosis import Block
from crosscause.cases.suite import Suite
from crosscause.runs.suite_hash import case_hashes, short_hash
from tests.support.incidents import answer
from tests.support.provider import Say, ScriptedProvider, call, in_turn


def logs_of(*services):
    return Say(calls=[("search_logs", {"service": service}) for service in services])


def blaming(component):
    return call("submit_diagnosis", **answer(component))


@pytest.mark.parametrize(
    ("replies", "mode"),
    [
        ([logs_of("adverts", "post", "web"), blaming("adverts")], "tunnel_vision"),
        ([logs_of("adverts", "post", "web"), blaming("web")], "evidence_not_fetched"),
        ([logs_of("adverts", "Billing-Service"), blaming("adverts")], "evidence_not_fetched"),
        ([logs_of("web"), Say("It is billing, I think.")], "no_submission"),
        ([logs_of("web"), call("submit_diagnosis", verdict="maybe")], "no_submission"),
        ([logs_of("web")], "runaway_exploration"),
        ([call("submit_diagnosis", verdict="insufficient_evidence")], "abstained"),
    ],
)
def test_a_failed_attempt_has_one_mode(toy_suite, tmp_path, replies, mode):
    with ScriptedProvider(in_turn(*replies)) as provider:
        model = {"model": "compatible:scripted", "base_url": provider.url}
        summary = evaluate(toy_suite, agent="full", cases="c1", max_turns=3, out=tmp_path, **model)
    assert {name: count for name, count in summary.failure_modes.items() if count} == {mode: 1}


@pytest.mark.parametrize(("opened", "mode"), [("web.py", "tunnel_vision"), ("billing.py", "other")])
def test_on_source_code_tunnel_vision_goes_by_the_first_files_read(toy_suite, tmp_path, opened, mode):
    suite = Suite.open(shutil.copytree(toy_suite, tmp_path / "toy"))
    gold = {"causes": [], "decisive_evidence": [], "block_sets": [[Block(file="billing.py", start_line=1, end_line=2)]]}
    suite.save_label(suite.label("c1").model_copy(update=gold))

    def agent(investigation):
        investigation.call("read_file", path=opened)
        return {"verdict": "cause_found", "blocks": [{"file": "web.py", "start_line": 1, "end_line": 2}]}

    assert evaluate(suite.folder, agent=agent, toolset="source", cases="c1", out=tmp_path / "run").failure_modes[mode]


def test_the_version_of_core_goes_with_its_hash():
    """After changing a case or a label of `core`, raise the `version` in its suite.json, and add the new hash here."""
    core = Suite.open("core")
    assert short_hash(case_hashes(core)) == {"1": "567be77f7b", "2": "c3d8120c88"}[core.index.version]
