"""Target files: the shipped ones, the example, and those that `init` starts."""

import json
from pathlib import Path

import jsonschema
import pytest

from crosscause.cases.taxonomy import resolve_component
from crosscause.errors import InputError
from crosscause.files import read_document
from crosscause.forge.proposing.seeded import seeded_proposals
from crosscause.forge.proving.predicates import EvidenceFinder
from crosscause.ingest.importer import import_case
from crosscause.lab.http_client import parse_url
from crosscause.lab.proxy.tampering import matches
from crosscause.lab.targets.scaffold import start_target
from crosscause.lab.targets.scenario import Experiment, Scenario, scenario_files
from crosscause.lab.targets.target import BUNDLED, Target, bundled_targets
from crosscause.lab.targets.variables import expand

SITES = ("otel-demo", "tractor-store")


@pytest.fixture(scope="module")
def scenarios():
    targets = {name: Target.open(name) for name in SITES}
    files = ((name, path) for name in SITES for path in sorted((BUNDLED / name / "scenarios").iterdir()))
    return {path.name[:3]: Experiment.read(path, targets[name]) for name, path in files}


def test_forge_takes_only_the_apps_that_it_can_start():
    assert bundled_targets() == ["shop", "trips"]


def test_cujbenchs_scenarios_are_shipped_and_the_unsupported_are_marked(scenarios):
    assert (len(scenarios), len({(each.target.name, each.plan.name) for each in scenarios.values()})) == (87, 9)
    gone = [number for number, each in scenarios.items() if "no longer" in (each.scenario.skip or "")]
    assert gone == [number for number, each in scenarios.items() if each.plan.name == "reviews"] != []
    assert Experiment.read(next((BUNDLED / "otel-demo/scenarios").iterdir())).scenario.target == "otel-demo"


def test_they_agree_with_cujbenchs_index(scenarios, shared_data):
    for line in (shared_data / "cujbench/scenario-index.tsv").read_text().splitlines()[1:]:
        name, app, _, _, flags, kind, path, *_ = line.split("\t")
        experiment = scenarios[name[5:8]]
        (faults,) = experiment.members
        assert experiment.target.name == app
        assert ("+".join(fault.flag.name for fault in faults if fault.flag) or "-") == flags
        assert [fault.proxy.path.rstrip("*") for fault in faults if fault.proxy] == [path][
            : kind not in ("-", "mutation")
        ]


def test_the_demos_target_fits_a_recording_of_the_demo(shared_data, tmp_path):
    target, incident = Target.open("otel-demo"), shared_data / "incidents/i01"
    case, _ = import_case([incident / "failing"], tmp_path / "case", [incident / "healthy"])
    assert all(map(EvidenceFinder(case.evidence).find, target.faults["charge-refused"].evidence))
    assert not any(map(EvidenceFinder(case.healthy).find, target.faults["charge-refused"].evidence))
    names = {component.name for component in target.components}
    assert {resolve_component(span.service, target.components) for span in case.healthy.spans} <= names
    requests = [(each.method, "/" + each.url.split("/", 3)[-1].partition("?")[0]) for each in case.healthy.requests]
    rules = [fault.proxy for fault in target.faults.values() if fault.proxy and fault.journeys]
    assert [rule.path for rule in rules if not any(matches(rule, *request) for request in requests)] == []


def test_the_forge_proposes_only_what_a_site_can_do():
    target = Target.open("otel-demo")
    assert [Experiment.of(scenario, target) for scenario in seeded_proposals([target], 1)]
    with pytest.raises(InputError, match="on for every visitor"):
        crowd = Scenario(target="x", journey="checkout", lookalikes=[["charge-refused"], []], shared_backend=True)
        Experiment.of(crowd, target)


def test_the_example_opens():
    assert list(Target.open(Path(__file__).parents[3] / "examples").journeys) == ["orders"]


@pytest.mark.parametrize("options", [{"url": "https://a.example/#x: y"}, {"shipped": "tractor-store"}])
def test_what_init_writes_opens_and_fits_its_schemas(tmp_path, options):
    for path in start_target(tmp_path / "my site", **options):
        if path.suffix == ".yaml":
            schema = path.parent / path.read_text().partition("$schema=")[2].partition("\n")[0]
            jsonschema.Draft202012Validator(json.loads(schema.read_text())).validate(read_document(path))
    experiment = Experiment.read(next((tmp_path / "my site/scenarios").iterdir()))
    assert experiment.scenario.target == str(tmp_path / "my site/target.yaml")
    assert experiment.target.settings.site.url == options.get("url", "${TRACTOR_STORE_URL:-http://localhost:3000}")


def test_init_replaces_nothing(crosscause, tmp_path):
    (tmp_path / "target.yaml").write_text("mine")
    assert "target.yaml: already exists" in crosscause("init", tmp_path).refusal
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("settings", "fault", "message"),
    [
        ({"site": None}, None, "give `site: {url: ...}`"),
        ({"flags": {}}, None, "give exactly one of file and api"),
        ({}, {"flag": {"name": "a"}}, "no way to flip a flag"),
        ({}, {"edits": [{"file": "a", "find": "a", "replace": ""}]}, "Use `patch` instead"),
        ({}, {"patch": {"path": "/", "find": "a", "replace": "\\1", "regex": True}}, "not a regular expression"),
    ],
)
def test_a_target_that_cannot_work_is_refused(tmp_path, settings, fault, message):
    claims = {"cause": {"component": "edge", "layer": "backend", "type": "data"}, "evidence": [{"kind": "step"}]}
    target = {"name": "a", "site": {"url": "http://a.test"}, "components": [], "faults": ["f.json"], **settings}
    (tmp_path / "target.yaml").write_text(json.dumps(target))
    (tmp_path / "f.json").write_text(json.dumps({"faults": [fault | claims] if fault else []}))
    with pytest.raises(InputError) as refusal:
        Target.open(tmp_path)
    assert message in str(refusal.value)


def test_variables_have_defaults_and_can_be_escaped(monkeypatch):
    monkeypatch.setenv("GIVEN", "${ABSENT}")
    assert expand("${GIVEN} ${ABSENT:-http://a:1} $${GIVEN} $5", "here") == "${ABSENT} http://a:1 ${GIVEN} $5"


@pytest.mark.parametrize(
    "url", ["localhost:3000", "ftp://a.test", "http://a.test:port", "http://xn--.test", "http://me:hunter2@a.test"]
)
def test_a_bad_address_is_refused_without_its_password(url):
    with pytest.raises(InputError, match=r"^site\.url") as refusal:
        parse_url(url, "site.url")
    assert "hunter2" not in str(refusal.value)


def test_a_starter_for_an_app_below_the_root_opens_and_breaks_that_page(tmp_path):
    start_target(tmp_path, "http://a.test/my%20shop[1]/")
    target = Target.open(tmp_path)
    assert target.journeys["home"].steps[0].goto == "/my%20shop[1]/"
    assert matches(target.faults["home-unavailable"].proxy, "GET", "/my shop[1]/")


def test_a_users_folder_comes_before_a_shipped_target_of_its_name(tmp_path):
    assert Target.find("shop", tmp_path).settings.app
    start_target(tmp_path / "shop")
    assert Target.find("shop", tmp_path).path == tmp_path / "shop/target.yaml"
    assert Target.find("../target.yaml", tmp_path / "shop/scenarios").path == tmp_path / "shop/target.yaml"


def test_a_folder_stands_for_its_scenarios(tmp_path):
    start_target(tmp_path)
    starter = [tmp_path / "scenarios/home-unavailable.yaml"]
    assert scenario_files(tmp_path) == scenario_files(tmp_path / "scenarios") == starter
    starter[0].unlink()
    with pytest.raises(InputError, match="holds no scenario file"):
        scenario_files(tmp_path)
