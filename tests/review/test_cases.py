import asyncio
import json
import shutil

import pytest

from crosscause.cases.suite import Suite
from crosscause.errors import InputError
from crosscause.forge.admission import Admission
from crosscause.forge.capture import Proven
from crosscause.lab.targets.scenario import Experiment, Scenario
from crosscause.lab.targets.target import Target
from crosscause.review.cases.agreement import agreement_in
from crosscause.review.cases.human_check import import_checks, queue_for_people
from crosscause.review.cases.packets import import_answers
from crosscause.review.cases.panel import Panel
from crosscause.review.cases.sample import stratified_sample
from crosscause.review.queue import Queue
from tests.support.incidents import answer
from tests.support.investigators import careful
from tests.support.provider import ScriptedProvider, call, in_turn


@pytest.fixture
def suite(toy_suite, tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSCAUSE_CACHE", str(tmp_path / "cache"))
    return Suite.open(shutil.copytree(toy_suite, tmp_path / "toy"))


def saved(folder, **answers):
    folder.mkdir()
    for case_id, given in answers.items():
        (folder / f"{case_id}.json").write_text(json.dumps(given))
    return folder


def test_packets_go_out_blind_and_rulings_come_back_into_the_labels(crosscause, suite, tmp_path):
    exported = crosscause("review", "export", suite.folder, "--out", tmp_path / "blind", "--json")
    assert exported.json["cases"] == suite.case_ids
    assert "span-2" in crosscause("tool", tmp_path / "blind/c1", "get_traces", "trace_id=ababab").stdout
    assert "billing/backend" not in (tmp_path / "blind/c1/task.md").read_text()

    first = {"c1": answer("billing", evidence_ids=["span-2"]), "c2": answer("stock"), "c3": answer("web")}
    second = first | {"c2": answer("web", concerns="Could be either.")}
    for author, answers in {"a": first, "b": second}.items():
        import_answers(suite, saved(tmp_path / author, **answers), author, "model")
    assert crosscause("review", "export", suite.folder, "--to", "senior", "--out", tmp_path / "senior").returncode == 0
    assert "Could be either." in (tmp_path / "senior/c2/task.md").read_text()

    either = answer("stock")["causes"][0] | {"alternatives": answer("web")["causes"]}
    rulings = saved(
        tmp_path / "rulings",
        c1={"decision": "admit", "reason": "Clear."},
        c2={"decision": "revise", "reason": "Both are fair.", "causes": [either], "decisive_evidence": [["log-4"]]},
        c3={"decision": "reject", "reason": "Cannot be told."},
    )
    imported = crosscause("review", "import", suite.folder, rulings, "--author", "c", "--rater", "model", "--json")
    assert imported.json["stored"] == {"admit": 1, "revise": 1, "reject": 1}

    revised = suite.label("c2")
    assert (len(revised.causes[0].accepted), revised.reference_path[-1].tool) == (2, "search_logs")
    assert (revised.provenance.human_check, suite.label("c4").provenance.review) == (None, None)
    assert Suite.open(suite.folder).case_ids == ["c1", "c2", "c4"]
    assert crosscause("tool", suite.folder / "labels/rejected/c3", "get_cuj_report").returncode == 0
    report = crosscause("review", "report", suite.folder, "--json").json
    assert [reviewer["exact"]["count"] for reviewer in report["reviewers"]] == [2, 1]
    assert report["between_reviewers"]["component"]["raw"] == pytest.approx(2 / 3)
    assert report["rulings"] == {"admit": 1, "revise": 1, "reject": 1}


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (answer("stock", evidence_ids=["span-99"]), "has no span-99"),
        ({"verdict": "dunno"}, "verdict"),
        (answer("stock", concern="Too easy."), "concern: not a known key"),
        ({"decision": "admit", "reason": "Fine."}, "no blind review"),
    ],
)
def test_one_bad_answer_stores_none(suite, tmp_path, bad, message):
    with pytest.raises(InputError, match=f"c2.json.*{message}"):
        import_answers(suite, saved(tmp_path / "answers", c1=answer("billing"), c2=bad), "a", "model")
    assert suite.label("c1").provenance.review is None


def test_the_bundled_suite_takes_no_review_by_its_name(crosscause, tmp_path):
    assert "is bundled" in crosscause("review", "import", "core", tmp_path, "--author", "a", "--rater", "model").refusal


def test_a_corrected_answer_keeps_its_seat_and_ids_may_be_typed_in_any_case(suite, tmp_path):
    for number, (author, cited) in enumerate([("a", []), ("b", []), ("a", ["SPAN-2 "])]):
        import_answers(suite, saved(tmp_path / str(number), c1=answer("billing", evidence_ids=cited)), author, "model")
    chains = suite.label("c1").provenance.review["chains"]
    assert [(chain["author"], chain["opinion"]["evidence_ids"]) for chain in chains] == [("a", ["span-2"]), ("b", [])]


def test_a_rejection_does_not_draw_new_cases_into_a_resumed_review(crosscause, suite):
    with ScriptedProvider(panel_script("reject")) as provider:
        for _ in ("start", "resume"):
            report = crosscause("review", "models", suite.folder, *provider.options, "--sample", 1, "--json").json
            assert report["rulings"] == {"reject": 1}


def panel_script(decision):
    senior = in_turn(call("rule", decision="revise", reason="?"), call("rule", decision=decision, reason="So it is."))
    return lambda asked: senior(asked) if "rule" in asked.tools else careful(asked)


def test_models_review_blind_to_the_label_and_to_each_other(crosscause, suite):
    with ScriptedProvider(panel_script("admit")) as provider:
        report = crosscause("review", "models", suite.folder, *provider.options, "--sample", 2, "--json").json
        paid = len(provider.requests)
        assert crosscause("review", "models", suite.folder, *provider.options, "--sample", 2, "--json").json == report
    assert len(provider.requests) == paid
    assert [(each["rater"], each["exact"]["count"]) for each in report["reviewers"]] == [("model", 2)] * 2
    assert report["rulings"] == {"admit": 2}
    for request in provider.requests:
        assert ("Causes in the label" in request.text) == ("Reviewer 1" in request.text) == ("rule" in request.tools)
        assert "get_analysis" not in request.tools


def test_a_case_that_the_forges_review_rejects_is_not_admitted_and_still_counts(suite, tmp_path):
    forged = Suite.open_or_new(tmp_path / "forged")
    experiment = Experiment.of(Scenario(target="shop", journey="search"), Target.open("shop"))

    async def capture(*_):
        return [Proven(suite.case("c1"), suite.label("c1"))]

    async def process(provider):
        async with Panel.open(["compatible:scripted"], provider.url) as panel:
            return await Admission(forged, capture, panel.review).process(experiment)

    with ScriptedProvider(panel_script("reject")) as provider:
        (verdict,) = asyncio.run(process(provider))
    assert (verdict.reason, verdict.detail, len(forged)) == ("review", "So it is.", 0)
    assert agreement_in(forged).rulings == {"reject": 1}


def test_a_queue_is_not_mixed_into_another_folder(suite, tmp_path):
    with pytest.raises(InputError, match="is not a review queue"):
        queue_for_people(suite, ["c1"], saved(tmp_path / "packets", c1={}))


def test_only_a_persons_label_is_a_human_check(suite, tmp_path):
    queue = queue_for_people(suite, ["c1", "c2"], tmp_path / "queue")
    assert queue.item("c1").frames[0].images
    queue.label("c1", "first", {"label": "c"})
    queue.label("c2", "some-model", {"label": "w"}, rater="model")
    import_checks(suite, queue)
    assert agreement_in(suite).human_checks == {"confirmed": 1}


def test_a_sample_of_the_bundled_suite_has_every_family_and_no_two_lookalikes():
    core = Suite.open()
    labels = [core.label(case_id) for case_id in stratified_sample(core, 10, seed=1)]
    assert len({label.group for label in labels}) == 10
    assert len({label.family for label in labels}) == 5


def test_a_second_persons_copy_adds_to_the_first_and_both_reasons_are_reported(crosscause, suite, tmp_path):
    first = queue_for_people(suite, ["c1"], tmp_path / "ada")
    second = Queue.open(shutil.copytree(first.folder, tmp_path / "grace"))
    first.label("c1", "Ada", {"label": "confirmed"})
    stale = Queue.open(shutil.copytree(first.folder, tmp_path / "stale"))
    first.label("c1", "Ada", {"label": "wrong", "note": "the log [says] stock"})
    second.label("c1", "Grace", {"label": "unfair", "note": "no trace shows it"})
    results = [dict(import_checks(suite, queue)) for queue in (first, second, stale)]
    assert results == [{"wrong": 1}, {"unclear": 1}, {"unclear": 1}]
    printed = " ".join(crosscause("review", "report", suite.folder).stdout.split())
    assert "c1 wrong Ada the log [says] stock c1 unfair Grace no trace shows it" in printed


@pytest.mark.parametrize("to", ["person", "reviewer"])
def test_an_export_leaves_a_folder_of_the_users_alone(crosscause, suite, tmp_path, to):
    mine = saved(tmp_path / "mine", queue={"title": "jobs"})
    assert str(mine) in crosscause("review", "export", suite.folder, "--to", to, "--out", mine).refusal
    assert [path.name for path in mine.iterdir()] == ["queue.json"]
