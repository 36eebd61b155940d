"""The forge end to end, on the real shop with a catalogue small enough to know the outcome of."""

import asyncio
import json
import socket
from pathlib import Path

import pytest

from crosscause.cases.suite import Suite
from crosscause.errors import InputError
from crosscause.files import read_document
from crosscause.forge.admission import Admission
from crosscause.forge.capture import Proven, case_id
from crosscause.forge.pipeline import Forge
from crosscause.forge.proving.injection import Injection, injections_in
from crosscause.forge.proving.outcome import Outcome
from crosscause.forge.proving.reprove import reprove
from crosscause.forge.proving.trials import Inputs
from crosscause.forge.rejection import Rejection
from crosscause.forge.seed import seed_of
from crosscause.lab.targets.scenario import Scenario
from crosscause.lab.targets.target import BUNDLED, Target
from crosscause.progress import silent
from tests.support.cluster import dask_cluster
from tests.support.incidents import make_case, make_label
from tests.support.provider import Say, ScriptedProvider

JOURNEY = {
    "name": "look",
    "steps": [{"goto": "/product/kettle"}, {"expect": "main", "text": "Gooseneck Kettle"}],
}
DOWN = {"id": "product-down", "proxy": {"action": "error", "path": "/api/products/kettle"}, "journeys": ["look"]}
IDLE = {"id": "orders-down", "proxy": {"action": "error", "path": "/api/orders"}, "journeys": ["look"]}


def write_target(folder: Path, *faults):
    settings = read_document(BUNDLED / "shop" / "target.yaml") | {
        "journeys": ["look.json"],
        "faults": ["faults.json"],
    }
    for name, document in (("target.yaml", settings), ("look.json", JOURNEY), ("faults.json", {"faults": faults})):
        (folder / name).write_text(json.dumps(document))
    return ["--target", folder / "target.yaml", "--out", folder / "suite", "--json"]


@pytest.fixture(scope="module")
def forged(crosscause, tmp_path_factory):
    folder = tmp_path_factory.mktemp("forged")
    options = write_target(folder, DOWN, IDLE)
    return folder, options, crosscause("forge", "--count", 3, *options)


def test_the_funnel_says_what_was_rejected_and_why(forged):
    _, _, done = forged
    funnel = done.json["funnel"]
    assert (done.returncode, funnel["proposed"], funnel["admitted"], done.json["cases"]) == (1, 3, 2, 2)
    assert [(item["faults"], item["reason"]) for item in funnel["rejections"]] == [(["orders-down"], "never_fired")]
    assert [stage["entered"] for stage in funnel["stages"]] == [3, 3, 3, 2, 2]


def test_the_seed_is_secret_and_kept_and_the_suite_says_how_new_it_is(forged, tmp_path):
    folder, _, done = forged
    assert seed_of(folder / "suite") == seed_of(folder / "suite") != seed_of(tmp_path) != seed_of(tmp_path)
    # The seed decides which fault comes first, and two are recorded at once.
    assert done.json["splits"] in ({"test": 2}, {"test": 1, "dev": 1})
    assert (done.json["novelty"]["healthy"], done.json["novelty"]["repeats_core"]) == (1, 0)


def test_the_same_command_again_captures_nothing(crosscause, forged):
    folder, options, done = forged
    before = Suite.open(folder / "suite").content_hash
    assert crosscause("forge", "--count", 3, *options).json == done.json
    assert Suite.open(folder / "suite").content_hash == before


def test_a_changed_fault_is_found_stale_and_only_its_case_is_captured_again(crosscause, forged):
    folder, options, _ = forged
    before = Suite.open(folder / "suite")
    (faulty,) = (case_id for case_id in before.case_ids if before.label(case_id).causes)
    write_target(folder, {**DOWN, "proxy": {**DOWN["proxy"], "path": "/product/*", "status": 429}}, IDLE)
    reproved = crosscause("forge", "--reprove", *options)
    assert (reproved.returncode, [item["case_id"] for item in reproved.json["stale"]]) == (1, [faulty])
    crosscause("forge", "--count", 2, *options)
    after = Suite.open(folder / "suite")
    assert [name for name, digest in after.index.cases.items() if before.index.cases[name] != digest] == [faulty]
    assert after.label(faulty).causes[0].type == "rate_limit"


def test_a_models_proposals_are_checked_and_captured_by_workers(crosscause, tmp_path):
    def proposal(*cases, journey="look"):
        return "propose_scenario", {"app": "shop", "journey": journey, "cases": cases, "shared_backend": True}

    emptied = {"proxy_rules": [{"action": "empty", "path": "/api/products/kettle"}]}
    calls = [
        proposal({}, journey="fly"),
        proposal({"faults": ["orders-down"]}),
        proposal({"faults": ["product-down"]}, emptied),
    ]
    options = write_target(tmp_path, DOWN, IDLE)
    with ScriptedProvider(lambda asked: Say(calls=calls)) as provider, dask_cluster(tmp_path / "dask") as (address, _):
        done = crosscause(
            "forge", "--count", 2, "--concurrency", 1, "--scheduler", address, *provider.options, *options
        )
    assert "product-down" in provider.requests[0].text
    assert [item["reason"] for item in done.json["funnel"]["rejections"]] == ["invalid_proposal", "never_fired"]
    suite = Suite.open(tmp_path / "suite")
    suite.verify()
    assert sorted(suite.label(case.id).causes[0].type for case in suite) == ["availability", "data"]
    assert len({case.manifest.files["evidence/spans.parquet"] for case in suite}) == 1


def forge_without_a_browser(folder, count, *scenarios, rejected=(), **options):
    """Run the forge's bookkeeping over made-up cases. Returns the faults of each case that it asked to capture."""
    target, asked = Target.open(folder), []
    waiting = [Scenario(target=target.reference, journey="look", **scenario) for scenario in scenarios]

    async def propose():
        return waiting.pop(0) if waiting else None

    def proven(experiment, member, scratch):
        faults, name = experiment.members[member], case_id(experiment.scenario, member)
        asked.extend(fault.id for fault in faults)
        if faults[0].id in rejected:
            return Rejection("did_not_fail", "It passed.")
        label, passed = make_label(name, None), Outcome(faults=[], failures=[], fired=[])
        label.provenance.injection = Injection(
            scenario=experiment.scenario,
            member=member,
            faults=faults,
            inputs=Inputs().of_experiment(experiment),
            recorded=passed.model_copy(update={"faults": [fault.id for fault in faults]}),
            experiments=[passed],
        ).model_dump()
        return Proven(make_case(scratch / name, name), label)

    async def capture(experiment, scratch):
        return [proven(experiment, member, scratch) for member in range(len(experiment.members))]

    async def run():
        forge = Forge(Admission(Suite.open_or_new(folder / "suite"), capture), [target], 0, silent, **options)
        await forge.recapture_changed(2)
        await forge.fill(propose, count, 1 if rejected else 2)

    asyncio.run(run())
    return asked


def test_a_set_that_was_cut_down_to_fit_is_not_captured_again_by_a_larger_count(tmp_path):
    write_target(tmp_path, DOWN, IDLE)
    proposals = [{"lookalikes": [["product-down"], ["orders-down"]]}, {"faults": ["orders-down"], "seed": 1}]
    assert forge_without_a_browser(tmp_path, 1, *proposals) == ["product-down"]
    assert forge_without_a_browser(tmp_path, 3, *proposals) == ["orders-down"]


def test_a_change_that_is_undone_is_captured_again_too(tmp_path):
    for status in (500, 429, 500):
        write_target(tmp_path, {**DOWN, "proxy": {**DOWN["proxy"], "status": status}})
        assert forge_without_a_browser(tmp_path, 1, {"faults": ["product-down"]}) == ["product-down"]


def dealt(folder):
    scenarios = (injection.scenario for injection in injections_in(Suite.open(folder / "suite")).values())
    return {scenario.faults[0]: scenario.split for scenario in scenarios}


def test_a_rejected_proposal_gives_its_place_in_test_to_the_next(tmp_path):
    write_target(tmp_path, DOWN, IDLE)
    proposals = [{"faults": ["orders-down"]}, {"faults": ["product-down"]}]
    forge_without_a_browser(tmp_path, 1, *proposals, rejected=["orders-down"])
    assert dealt(tmp_path) == {"product-down": "test"}


@pytest.mark.parametrize(("share", "second"), [(0.4, "dev"), (0.6, "test")])
def test_the_share_of_test_can_be_chosen(tmp_path, share, second):
    write_target(tmp_path, DOWN, IDLE)
    forge_without_a_browser(tmp_path, 2, {"faults": ["product-down"]}, {"faults": ["orders-down"]}, test_share=share)
    assert dealt(tmp_path) == {"product-down": "test", "orders-down": second}


def test_named_faults_are_added_and_other_cases_are_left_alone_even_if_out_of_date(tmp_path):
    write_target(tmp_path, DOWN)
    forge_without_a_browser(tmp_path, 1, {"faults": ["product-down"]})
    write_target(tmp_path, {**DOWN, "proxy": {**DOWN["proxy"], "status": 429}}, IDLE, {**IDLE, "id": "other"})
    proposals = [{"faults": ["other"]}, {"faults": ["orders-down"]}]
    assert forge_without_a_browser(tmp_path, 3, *proposals, faults=["orders-down"]) == ["orders-down"]


def test_an_unknown_fault_is_refused(crosscause, tmp_path):
    done = crosscause("forge", "--fault", "product-dawn", *write_target(tmp_path, DOWN))
    assert done.returncode == 2 and "product-down" in done.stdout + done.stderr


def test_a_site_that_is_down_makes_no_case_stale_and_is_not_shared_among_workers(crosscause, tmp_path):
    options = write_target(tmp_path, DOWN)
    forge_without_a_browser(tmp_path, 1, {"faults": ["product-down"]})
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        settings = read_document(tmp_path / "target.yaml") | {"app": None, "site": {"url": f"http://{address}"}}
        (tmp_path / "target.yaml").write_text(json.dumps(settings))
        with pytest.raises(InputError, match="Start it"):
            asyncio.run(reprove(Suite.open(tmp_path / "suite"), 1))
        assert "Leave out --scheduler" in crosscause("forge", "--scheduler", address, *options).refusal
