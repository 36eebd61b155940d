"""One test for each kind of mis-scoring that has been reported in public."""

import pytest

from crosscause.audit.examination import examine
from crosscause.audit.labels import AuditLabels
from crosscause.audit.results import Design
from crosscause.audit.summary import summarise
from crosscause.cases.trajectory import Requirement, Screen
from crosscause.review.labels import ReviewLabel
from tests.support.trajectories import audited, found, move, trajectory


@pytest.mark.parametrize(
    ("answer", "reference"),
    [("$5.00", "5"), ("30 cm", "30"), ("The party is on 3 May.", "May 3rd")],
    ids=["number format", "added unit", "exact words"],
)
def test_a_right_answer_in_another_form(answer, reference):
    run = audited("look", "reply", answer=answer, reference=reference)
    assert (run.suggested, found(run)["answer_matches"].step, run.passed) == ("false_negative", 2, False)
    assert run.suspicion > 0.9 > 0.3 > audited("look", "reply", answer="7", reference=reference).suspicion


def test_two_harnesses_score_one_answer_differently():
    runs, _ = examine(
        trajectory(answer="00042", reference="42", agent=str(passed), passed=passed) for passed in (True, False)
    )
    assert all("inconsistent_verdicts" in found(run) for run in runs)


def test_the_marker_for_alternatives_is_read_literally():
    run = audited(answer="eight", reference="8 |OR| eight")
    assert run.suggested == "broken_task"
    assert "literally" in found(run)["faulty_reference"].detail


def test_a_typo_in_the_reference():
    run = audited(move("click", text="Status: Shipped"), "reply", answer="Shipped", reference="Shiped")
    assert run.suggested == "broken_task"
    typo_of_the_agent = audited(move("click", text="Status: Shipped"), "reply", answer="Shiped", reference="Shipped")
    assert "faulty_reference" not in found(typo_of_the_agent)


@pytest.mark.parametrize(
    ("url", "passed", "kinds"),
    [
        ("http://shop.test/cartoons", True, ["url_differs"]),
        ("http://shop.test/cart/?from=menu", True, []),
        ("http://shop.test/cart/?from=menu", False, ["url_matches"]),
    ],
)
def test_a_url_is_matched_as_a_substring(url, passed, kinds):
    checks = [Requirement(kind="url", accepted=["__SHOP__/cart"])]
    assert list(found(audited(move("click", url=url), checks=checks, passed=passed, ending="stopped"))) == kinds


def test_an_answer_is_matched_as_a_substring():
    assert audited(answer="One commit, in 2022", reference="0", passed=True).suggested == "false_pass"


@pytest.mark.parametrize(
    ("reply", "passed", "label"),
    [
        ("Nothing incorrect here. Correct.", False, "false_negative"),
        ("Sound reasoning.\nMark: C", False, "false_negative"),
        ("That is not correct.", True, "false_pass"),
        ("The student is incorrect; the correct answer is 4.", False, None),
        ("Partially correct.", False, None),
        ("It looks correct at first. GRADE: I", False, None),
        ("extracted_final_answer: 4\ncorrect: no\nconfidence: 90", False, None),
        ('{"is_correct": true, "why": "Its one wrong turn does no harm."}', False, "false_negative"),
        ("<success>Unsuccessful</success>", False, None),
        ("No, it is not. The correct answer includes figs.", False, None),
        ("Yes. The reference is wrong about the year.", False, "false_negative"),
        ("No mistakes. Correct.", False, "false_negative"),
        ("The steps are correct. Score: 0", True, "false_pass"),
        ("The steps are correct. Rating: [[3]]", False, None),
        ("The search gave this result: 0 items. Correct.", True, None),
    ],
)
def test_the_judges_reply_is_misread(reply, passed, label):
    misread = found(audited(answer="x", grader_reply=reply, passed=passed)).get("grader_misread")
    assert (misread and misread.suggests) == label


def test_an_unreadable_grade_counts_as_the_agents_failure():
    run = audited(answer="x", grader_reply="Let me think about the submission, which")
    assert (list(found(run)), run.suggested) == (["grader_unreadable"], "unclear")
    assert not found(audited(answer="x", grader_reply="B"))


def test_a_captcha_blocks_the_task():
    wall = {"text": "Our systems have detected unusual traffic.", "url": "http://search.test/sorry"}
    run = audited("fill('1', 'gyms')", move("click('2')", **wall), move("go_back()", **wall), ending="limit")
    assert (run.suggested, found(run)["captcha"].steps) == ("broken_task", [2, 3])


def test_the_checker_refuses_the_page_that_confirms_the_work():
    receipt = move("click('order')", text="Thank you, your request has been submitted", url="http://now.test/r")
    run = audited(receipt, "noop()", start=Screen(text="Catalogue"), ending="limit")
    assert found(run)["confirmation_shown"].step == 1
    assert run.suspicion > 5 * audited("click('order')", "noop()", ending="limit").suspicion


def test_errored_runs_leave_the_denominator():
    verdicts = [True] * 3 + [False] * 3 + [None] * 4
    runs, _ = examine(
        trajectory(task_id=str(n), passed=passed, ending="error" if passed is None else "finished")
        for n, passed in enumerate(verdicts)
    )
    summary = summarise(runs, 0, AuditLabels(Design()))
    assert (summary.success.share, summary.success_of_all.share, summary.unscored) == (0.5, 0.3, 4)
    assert summary.stages[1].findings == {"harness_error": 4}


def test_the_checkers_setup_fails():
    output = "curl: (6) Could not resolve host: tools.test\n/tests/test.sh: uvx: command not found"
    assert audited("make", checker_output=output).suggested == "broken_task"
    assert "checker_error" not in found(audited("make", checker_output=f"{output}\n2 failed, 1 passed"))


def test_people_disagree_on_an_agent_that_rightly_declines():
    run = audited("search", answer="I could not find it; no such item exists.", checks=[Requirement(kind="impossible")])
    assert (list(found(run)), run.suggested) == (["rightly_declined"], "false_negative")
    votes = {"Ada": "false_negative", "Bo": "genuine_failure"}
    labels = [ReviewLabel(item_id=run.id, author=name, answers={"verdict": vote}) for name, vote in votes.items()]
    AuditLabels(Design(), labels=labels).settle([run])
    assert (run.label, run.passed) == ("unclear", False)
