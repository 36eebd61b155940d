import pytest

from crosscause.cases.attempt import Attempt
from crosscause.cases.diagnosis import Block, Diagnosis
from crosscause.cases.label import Fault, Label, Provenance
from crosscause.scoring.journey import CAUSE_METRICS, score_attempt
from tests.support.incidents import COMPONENTS, make_label

BILLING, STOCK, EDGE = "billing/backend/availability", "stock/backend/data", "edge/infrastructure/latency"
AT_ROUTE, SLOW_BILLING = "billing/infrastructure/latency", "billing/backend/latency"


def triple(text):
    return dict(zip(("component", "layer", "type"), text.split("/"), strict=True))


def fault(text):
    first, *others = text.split("|")
    return Fault(**triple(first), alternatives=[triple(other) for other in others])


def label(*causes, masked=(), **more):
    faults = {"causes": [*map(fault, causes)], "masked": [*map(fault, masked)]}
    return Label(case_id="c", provenance=Provenance(method="stated"), **faults, **more)


def submitted(*causes, verdict="cause_found", cited=(), blocks=(), **more):
    diagnosis = Diagnosis(verdict=verdict, causes=[*map(triple, causes)], evidence_ids=cited, blocks=blocks)
    return Attempt(case_id="c", outcome="submitted", diagnosis=diagnosis, **more)


def score(attempt, answer, read_source=False):
    return score_attempt(attempt, answer, COMPONENTS, read_source)


@pytest.mark.parametrize(
    ("attempt", "answer", "expected"),  # exact, a_at_1, partial, component, layer, type
    [
        (submitted(BILLING), label(BILLING), (1, 1, 1, 1, 1, 1)),
        (submitted("Billing_Service/BACKEND/rate-limit"), label("billing/backend/rate_limit"), (1, 1, 1, 1, 1, 1)),
        (submitted("\uff42illing /backend/availability"), label(BILLING), (1, 1, 1, 1, 1, 1)),
        (submitted("billing/frontend/availability"), label(BILLING), (0, 1, 0.8, 1, 0, 1)),
        (submitted("nobody/backend/availability"), label(BILLING), (0, 0, 0.5, 0, 1, 1)),
        (submitted(BILLING, EDGE), label(BILLING), (0, 0, 0.5, 0.5, 0.5, 0.5)),
        (submitted(BILLING), label(EDGE, BILLING), (0, 0, 0.5, 0.5, 0.5, 0.5)),
        (submitted(STOCK, BILLING), label(BILLING, STOCK), (1, 1, 1, 1, 1, 1)),
        (submitted(BILLING, BILLING), label(BILLING), (1, 1, 1, 1, 1, 1)),
        (submitted(EDGE, EDGE), label(EDGE, EDGE), (1, 1, 1, 1, 1, 1)),
        (submitted(STOCK), label(f"{BILLING}|{STOCK}"), (1, 1, 1, 1, 1, 1)),
        (submitted("billing/backend/data"), label(f"{BILLING}|{STOCK}"), (0, 0, 0.7, 1, 1, 0)),
        (submitted(BILLING, STOCK), label(f"{BILLING}|{STOCK}", BILLING), (1, 1, 1, 1, 1, 1)),
        (submitted("billing/backend/data", "stock/backend/availability"), label(BILLING, STOCK), (0, 0, 0.7, 1, 1, 0)),
        (submitted(EDGE, BILLING), label(EDGE, masked=[BILLING]), (1, 1, 1, 1, 1, 1)),
        (submitted(BILLING), label(EDGE, masked=[BILLING]), (0, 0, 0, 0, 0, 0)),
        (submitted(EDGE, SLOW_BILLING), label(f"{EDGE}|{AT_ROUTE}", masked=[SLOW_BILLING]), (1, 1, 1, 1, 1, 1)),
        (submitted(AT_ROUTE, EDGE), label(f"{EDGE}|{AT_ROUTE}", masked=[EDGE]), (1, 1, 1, 1, 1, 1)),
        (submitted(EDGE), label(f"{EDGE}|{AT_ROUTE}", masked=[EDGE]), (1, 1, 1, 1, 1, 1)),
        (submitted(AT_ROUTE, EDGE), label(f"{EDGE}|{AT_ROUTE}"), (0, 0, 0.5, 0.5, 0.5, 0.5)),
        (submitted(verdict="healthy"), label(), (1, 1, 1, 1, 1, 1)),
        (submitted(verdict="healthy"), label(BILLING), (0, 0, 0, 0, 0, 0)),
        (submitted(BILLING), label(), (0, 0, 0, 0, 0, 0)),
        (submitted(BILLING, verdict="insufficient_evidence"), label(BILLING), (0, 0, 0, 0, 0, 0)),
        (submitted(verdict="insufficient_evidence"), label(), (0, 0, 0, 0, 0, 0)),
        (Attempt(case_id="c", outcome="no_submission"), label(), (0, 0, 0, 0, 0, 0)),
    ],
)
def test_cause_scores(attempt, answer, expected):
    scores = score(attempt, answer)
    assert tuple(scores[key] for key in CAUSE_METRICS) == expected


def test_evidence_and_tool_scores():
    calls = ["get_traces", "get_traces", "search_logs"]
    attempt = submitted(STOCK, cited=["LOG-4", "span-77"], evidence_seen=["req-2", "log-4"], tools_called=calls)
    scores = score(attempt, make_label("c", "billing"))
    expected = {"evidence_seen": 1, "evidence_cited": 0.5, "citation_validity": 0.5, "synthesis_failure": 1}
    assert scores.items() >= (expected | {"tool_coverage": 0.5, "extra_calls": 2}).items()


def test_evidence_metrics_do_not_apply_where_nothing_is_decisive():
    assert score(submitted(verdict="healthy", cited=["req-1"]), label()).keys() == {*CAUSE_METRICS, "submission_rate"}


def test_an_infrastructure_error_is_not_a_wrong_answer():
    assert score(Attempt(case_id="c", outcome="infrastructure_error"), label(BILLING)) == {}


def test_blocks_are_scored_only_when_the_source_could_be_read():
    block = Block(file="a.py", start_line=3, end_line=3)
    attempt, answer = submitted(BILLING, blocks=[block]), label(BILLING, block_sets=[[block]])
    assert "block_coverage" not in score(attempt, answer)
    assert score(attempt, answer, read_source=True).items() >= {"exact": 1, "line_coverage": 1}.items()
    assert "exact" not in score(attempt, label(block_sets=[[block]]), read_source=True)


def test_a_labels_ids_may_be_typed_in_any_case_and_no_group_is_empty():
    attempt = submitted(BILLING, evidence_seen=["req-2"])
    assert score(attempt, label(BILLING, decisive_evidence=[["REQ-2 "]]))["evidence_seen"] == 1
    with pytest.raises(ValueError, match="is empty"):
        label(BILLING, decisive_evidence=[["req-2"], []])


@pytest.mark.parametrize(
    ("verdict", "names_it", "on_faulty", "on_healthy"),
    [
        ("stale_test", True, 0, 1),
        ("test_fault", False, 0, 1),
        ("setup_fault", False, 0, 1),
        ("setup_fault", True, 1, 0),
    ],
)
def test_verdicts_that_blame_the_test_or_its_set_up(verdict, names_it, on_faulty, on_healthy):
    diagnosis = Diagnosis(verdict=verdict, causes=[triple(BILLING)] * names_it)
    attempt = Attempt(case_id="c1", outcome="submitted", diagnosis=diagnosis)
    scores = [score_attempt(attempt, make_label("c1", guilty), [], False)["exact"] for guilty in ("billing", None)]
    assert scores == [on_faulty, on_healthy]


@pytest.mark.parametrize(
    ("attempt", "exact"),
    [
        (submitted(verdict="test_fault"), 1),
        (submitted(verdict="stale_test"), 1),
        (submitted(verdict="healthy"), 0),
        (submitted(verdict="setup_fault"), 0),
        (submitted(verdict="insufficient_evidence"), 0),
        (submitted(BILLING), 0),
    ],
)
def test_where_the_test_is_at_fault_only_saying_so_is_right(attempt, exact):
    assert score(attempt, label(verdict="stale_test"))["exact"] == exact
