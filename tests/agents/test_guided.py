import asyncio

import pytest

from crosscause.agents.attempting import run_attempt
from crosscause.agents.budget import Limits
from crosscause.agents.guided import guided
from crosscause.agents.model import Model
from crosscause.agents.providers import ModelSettings
from crosscause.agents.supervisor import Supervisor
from crosscause.cases.case import Case, Manifest, new_case
from crosscause.cases.suite import Suite
from crosscause.tools.toolbox import Toolbox
from tests.support.incidents import TRACE, answer
from tests.support.provider import Say, ScriptedProvider, call, in_turn

LOOK = call("get_traces", trace_id=TRACE)
SUBMIT = call("submit_diagnosis", **answer("billing", evidence_ids=["span-2"]))


def hypothesis(scope, **more):
    return call("record_hypothesis", name="other", claim="It broke.", scope=scope, **more)


def together(*replies):
    return Say(calls=[each for reply in replies for each in reply.calls])


@pytest.fixture
def inquire(toy_suite):
    def run(script, case=None, toolset="full+analysis", limits=None, **options):
        async def work(provider):
            settings = ModelSettings(name="compatible:scripted", base_url=provider.url, max_output_tokens=100)
            async with Model(settings) as model:
                with Toolbox(case or Suite.open(toy_suite).case("c1"), toolset) as toolbox:
                    supervisor = Supervisor(
                        toolbox, model=model, most_usage=model.prices.most_usage, options=options, limits=limits
                    )
                    await run_attempt(guided, supervisor)
                    assert supervisor.interruption is None
            return supervisor.diagnosis, provider.requests

        with ScriptedProvider(script) as provider:
            return asyncio.run(work(provider))

    return run


def test_it_starts_from_the_analysis_unless_that_is_switched_off(inquire):
    assert "Cause: billing/backend" in inquire(in_turn(SUBMIT), without=["rival"])[1][0].text
    assert "Cause: billing" not in inquire(in_turn(LOOK, SUBMIT), without=["rival", "analysis"])[1][0].text


def test_a_conclusion_waits_for_a_rival_that_is_elsewhere_and_was_tested(inquire):
    refuted = {"status": "refuted", "evidence_against": ["span-2"]}
    diagnosis, requests = inquire(
        in_turn(
            together(LOOK, hypothesis("Billing Service")),
            together(hypothesis("Billing Service", **refuted), SUBMIT),  # the same component
            together(hypothesis("adverts", **refuted), SUBMIT),  # settled without looking
            together(call("get_traces", service="adverts"), hypothesis("adverts", **refuted), SUBMIT),  # or reading
            together(hypothesis("adverts", **refuted | {"evidence_against": ["span-99"]}), SUBMIT),  # or evidence
            together(hypothesis("adverts", **refuted), SUBMIT),
        )
    )
    assert ["no competing hypothesis" in request.last for request in requests[2:]] == [True] * 4
    assert "other [refuted] in adverts" in requests[-1].text
    assert diagnosis.causes[0].component == "billing"


def test_without_the_ledger_a_rival_is_still_asked_for(inquire):
    _, requests = inquire(in_turn(SUBMIT, call("search_logs"), SUBMIT), without=["ledger"])
    assert len(requests) == 3
    assert "record_hypothesis" not in requests[-1].text


@pytest.mark.parametrize(("without", "cited"), [(["rival"], ["span-2"]), (["rival", "citations"], ["span-99"])])
def test_an_invented_citation_is_sent_back(inquire, without, cited):
    invented = call("submit_diagnosis", **answer("billing", evidence_ids=["span-99"]))
    assert inquire(in_turn(LOOK, invented, SUBMIT), without=without)[0].evidence_ids == cited


@pytest.mark.parametrize(("without", "told"), [(["rival"], True), (["rival", "repeats"], False)])
def test_a_repeated_call_is_pointed_out(inquire, without, told):
    _, requests = inquire(in_turn(LOOK, LOOK, SUBMIT), without=without)
    assert ("same result in turn 1" in requests[2].last) == told


def test_an_empty_result_is_a_repeat_only_for_the_same_question(inquire):
    questions = ['{"query": "x7", "level": "warn"}', '{"query": "x8"}', '{"level":"warn","query":"x7"}']
    script = in_turn(*(Say(calls=[("search_logs", question)]) for question in questions), SUBMIT)
    _, requests = inquire(script, without=["rival"])
    assert ["Nothing new" in request.last for request in requests[1:]] == [False, False, True]


def test_a_vote_that_never_concludes_is_not_taken_for_agreement(inquire):
    def voter(asked):
        return LOOK if asked.number else SUBMIT

    diagnosis, _ = inquire(voter, votes=2, limits=Limits(turns=4), without=["rival", "deadline"])
    assert diagnosis.verdict == "insufficient_evidence"


@pytest.mark.parametrize("limits", [Limits(turns=4), Limits(tokens=20_000)])
def test_a_wanderer_is_made_to_submit_before_a_limit(inquire, limits):
    def wanderer(asked):
        return SUBMIT if "your last turn" in asked.last else LOOK

    diagnosis, requests = inquire(wanderer, limits=limits)
    assert diagnosis.verdict == "cause_found"
    assert len(requests) < 15
    assert requests[-1].tools == requests[0].tools
    assert inquire(wanderer, limits=limits, without=["deadline"])[0] is None


def test_a_model_that_never_concludes_abstains_and_does_not_borrow_the_analysis(inquire):
    assert inquire(in_turn(LOOK), limits=Limits(turns=2))[0].verdict == "insufficient_evidence"


@pytest.mark.parametrize(("third", "verdict"), [("billing-service", "cause_found"), ("stock", "insufficient_evidence")])
def test_votes_that_disagree_go_to_a_person(inquire, third, verdict):
    def voter(asked):
        return call("submit_diagnosis", **answer(["billing", "billing", third][asked.number]))

    diagnosis, requests = inquire(voter, votes=3, without=["rival", "citations"])
    assert (diagnosis.verdict, [request.turn for request in requests]) == (verdict, [0, 0, 0])
    assert ("A person should look" in diagnosis.explanation) == (third == "stock")


@pytest.mark.parametrize(("lean", "count"), [("precision", 2), ("recall", 5)])
def test_on_a_code_case_blocks_must_have_been_read_and_lean_sets_their_number(inquire, tmp_path, lean, count):
    with new_case(tmp_path / "bug", Manifest(id="bug", kind="code", alert="It hangs.")) as draft:
        (draft / "source").mkdir()
        (draft / "source/lock.py").write_text("pass\n" * 50)
    blocks = [{"file": "lock.py", "start_line": line, "end_line": line} for line in range(1, 50, 10)]
    submit = call("submit_diagnosis", verdict="cause_found", blocks=blocks)
    script = in_turn(submit, call("read_source_file", path="lock.py"), submit)
    diagnosis, requests = inquire(script, Case.open(tmp_path / "bug"), "source", lean=lean, without=["rival"])
    assert "You have not read lock.py" in requests[1].last
    assert (len(diagnosis.blocks), len(requests)) == (count, 3)
