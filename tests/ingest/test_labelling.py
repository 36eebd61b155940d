import pytest

from crosscause.cases.suite import Suite
from crosscause.cases.taxonomy import Component
from crosscause.errors import InputError
from crosscause.ingest.labelling import TypedLabel, label_case
from tests.support.exports import entry, har, otlp, span

CAUSE = "cart/backend/availability"


@pytest.fixture(scope="module")
def case(imported):
    return imported({"a.har": har(entry(status=500)), "a.json": otlp(span())}).case


def test_a_labelled_case_is_scored_by_eval(crosscause, case, tmp_path):
    flags = ["--suite", "ours", "--cause", "Cart/Backend/rate-limit", "--evidence", "req-1,span-1", "--json"]
    label = crosscause("cases", "label", case.folder, *flags, cwd=tmp_path).json["label"]
    assert (label["causes"][0]["type"], label["decisive_evidence"]) == ("rate_limit", [["req-1", "span-1"]])
    result = crosscause("eval", "ours", "--agent", "oracle", "--out", "run", "--json", cwd=tmp_path).json
    assert (result["cases"], result["metrics"]["exact"]["mean"]) == (1, 1)


def test_a_label_is_changed_only_on_request(case, tmp_path):
    label_case(str(case.folder), tmp_path, TypedLabel([CAUSE]))
    with pytest.raises(InputError, match="--replace"):
        label_case(str(case.folder), tmp_path, TypedLabel(healthy=True))
    label_case(case.id, tmp_path, TypedLabel(healthy=True), replace=True)
    assert Suite.open(tmp_path).label(case.id).healthy


def test_components_can_be_added_and_a_fault_at_the_edge_accepts_the_edge(case, tmp_path):
    parts = [Component(name="basket", aliases=["cart"]), Component(name="search")]
    stored, label = label_case(str(case.folder), tmp_path, TypedLabel(["cart/infrastructure/latency"]), parts)
    assert [cause.component for cause in label.causes[0].accepted] == ["basket", "edge"]
    assert stored.manifest.components == parts


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (TypedLabel(), "either --cause"),
        (TypedLabel([CAUSE], healthy=True), "either --cause"),
        (TypedLabel([CAUSE], decoys=[CAUSE]), "more than once"),
        (TypedLabel(["cart"]), "COMPONENT/LAYER/TYPE"),
        (TypedLabel(["kart/backend/data"]), "Did you mean 'cart'"),
        (TypedLabel(["cart/server/data"]), "'backend', 'frontend'"),
        (TypedLabel([CAUSE], evidence=["req-9"]), "no evidence 'req-9'"),
        (TypedLabel([CAUSE], blocks=["a.py:1-2"]), "--source"),
    ],
)
def test_an_answer_that_no_agent_could_give_is_refused(case, tmp_path, answer, cause):
    with pytest.raises(InputError, match=cause):
        label_case(str(case.folder), tmp_path / "ours", answer)
    assert not (tmp_path / "ours").exists()
