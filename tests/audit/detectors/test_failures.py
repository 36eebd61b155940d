import pytest

from crosscause.audit.detectors.final_claim import claim_of
from crosscause.audit.examination import examine
from crosscause.cases.trajectory import Screen
from tests.support.trajectories import audited, found, move, picture, trajectory


@pytest.mark.parametrize("ending", ["limit", "finished", "unknown"])
def test_a_loop_names_its_first_step_however_the_run_ended(ending):
    run = audited("goto('a')", "fill('1', 'x')", *["click('2')", "go_back()"] * 3, ending=ending)
    assert (found(run)["loop"].step, found(run)["loop"].category) == (3, "planning_loop")


def test_comments_pauses_and_quotes_do_not_hide_a_repeat():
    actions = ["import pyautogui\n# Data\npyautogui.click(x=6, y=8)", "pyautogui.click(6, 8)  # again\ntime.sleep(2)"]
    run = audited("pyautogui.press('a')", *actions, "pyautogui.click(6,8)", ending="limit")
    assert (found(run)["loop"].steps, run.suggested_category) == ([2, 3, 4], "feedback_blind")


@pytest.mark.parametrize(
    "steps",
    [
        [f"click('{n}')" for n in range(30)],
        ["scroll(0, 500)"] * 6,
        [move("click('next')", url=f"http://shop.test/?page={n}") for n in range(6)],
        [f"click('#item-{n}')" for n in range(6)],
        [move("pyautogui.press('enter')", image=picture((0, 0, 40 * n, 90))) for n in range(6)],
        ['computer({"action": "scroll", "scroll_amount": 5})'] * 6,
        ["web_browser_scroll({})"] * 6,
    ],
    ids=["long", "reading", "paging", "selectors", "new screenshots", "named inside", "prefixed"],
)
def test_steady_work_is_no_loop(steps):
    assert "loop" not in found(audited(*steps, ending="limit"))


def test_a_blinking_caret_is_no_change_but_a_typed_letter_is():
    blank, caret, menu = picture(), picture((5, 5, 6, 15)), picture((0, 0, 100, 100))
    run = audited(
        move("click(1, 1)", image=caret),
        move("click(1, 1)", image=blank),
        move("write('l')", image=caret),
        move("WAIT", image=caret),
        move("click(9, 9)", image=menu),
        move("click(8, 8)", image=b"not a picture"),
        start=Screen(image=blank),
        ending="limit",
    )
    assert (found(run)["no_op"].steps, run.suggested_category) == ([1, 2], "feedback_blind")


def test_going_round_the_same_screenshots_is_a_loop():
    menu, page = (0, 0, 100, 100), (5, 5, 6, 15)
    steps = [move("click(1, 1)", image=picture(menu)), move("press('esc')", image=picture(page))] * 3
    steps[-1] = move("press('esc')", image=picture())
    loop = found(audited(*steps))["loop"]
    assert (loop.steps, loop.category) == ([1, 2, 3, 4, 5, 6], "planning_loop")


def test_a_look_is_not_meant_to_change_the_screen():
    look = move('computer({"action": "screenshot"})', image=picture())
    assert "no_op" not in found(audited(look, start=Screen(image=picture())))


def test_two_silent_commands_are_not_an_unchanged_screen():
    assert "no_op" not in found(audited(move("mkdir a", text="ok"), move("mkdir b", text="ok")))


@pytest.mark.parametrize(
    ("step", "kind", "category"),
    [
        (move("clik('1')", error="NameError: name 'clik' is not defined"), "malformed_action", "tool"),
        (move("pyautogui.click(1, "), "malformed_action", "tool"),
        (move("click('9')", error='ValueError: Could not find element with bid "9"'), "missed_target", "grounding"),
        (move("tab_focus(3)", error="IndexError: list index out of range"), "lost_state", "state"),
    ],
)
def test_a_refused_action_explains_a_failure_only_near_its_end(step, kind, category):
    late, early = audited("a", "b", step, ending="limit"), audited(step, "a", "b", "c", ending="limit")
    assert (found(late)[kind].step, late.suggested_category) == (3, category)
    assert (found(early)[kind].step, early.suggested_category) == (1, "unclear")


def test_typing_other_words_than_those_given():
    goal = 'Add a product named "FancyBoy Causal Jeans"'
    assert (
        audited("fill('1', 'FancyBoy Casual Jeans')", goal=goal, ending="limit").suggested_category
        == "specification_violation"
    )
    assert "text_altered" not in found(audited("fill('1', 'FancyBoy Causal Jeans')", goal=goal))


def test_a_figure_that_no_screen_showed():
    steps = move("click('orders')", text="Total $1,204.50"), "reply"
    assert audited(*steps, answer="You spent $987.10", reference="3").suggested_category == "hallucination"
    assert "unsupported_answer" not in found(audited(*steps, answer="You spent 1204.50", reference="3"))


def test_stopping_in_mid_work():
    assert audited("click('1')", "reply", answer="Let me look further.").suggested_category == "premature_termination"


def test_declaring_success_without_a_look():
    run = audited("click('save')", "DONE")
    assert (found(run)["never_checked"].steps, run.suggested_category) == ([1, 2], "missed_verification")
    assert "never_checked" not in found(audited("click('save')", "scroll(0, 1)", "DONE"))
    assert "never_checked" not in found(audited("click('save')", move("DONE", "The page confirms it.")))


@pytest.mark.parametrize(
    ("answer", "ending", "claim"),
    [
        ("The rule has been saved. Let me know if you need more.", "finished", "done"),
        ("I've posted it. The page says 'We'll reply soon.'", "finished", "done"),
        ("The task is complete.", "gave_up", "done"),
        ("I uploaded the file. Please check the folder.", "finished", "done"),
        ("Dark mode is now enabled.", "finished", "done"),
        ("I changed the filter, but I could not find the order.", "finished", "declined"),
        ("The order was not successfully placed; I am unable to pay.", "finished", "declined"),
        ("No items resemble the picture.", "gave_up", "declined"),
        ("The closest park is Acadia.", "gave_up", "answered"),
        ("Please provide the SKU.", "finished", "unfinished"),
        ("It has been saved.", "limit", "silent"),
    ],
)
def test_what_last_words_claim(answer, ending, claim):
    assert claim_of(trajectory("act", answer=answer, ending=ending)) == claim


def test_a_dead_site_counts_only_if_the_agent_does_not_get_past_it():
    down = move("goto('x')", error="net::ERR_NAME_NOT_RESOLVED")
    assert audited("a", down, ending="limit").suggested == "broken_task"
    assert "dead_site" not in found(audited(down, *"abcdef", ending="limit"))
    assert "captcha" not in found(audited(move("a", "I see the CAPTCHA."), goal="Solve the CAPTCHA"))


def test_every_agent_fails_in_the_same_way():
    def kinds(*answers, passed=False):
        runs = [trajectory(agent=str(n), answer=answer, reference="351") for n, answer in enumerate(answers)]
        runs[-1].passed = passed
        return found(examine(runs)[0][0])

    assert "fails_for_all" in kinds("There is 1 review.", "The shop has one review so far.")
    assert "fails_for_all" not in kinds("1 review", "2 reviews")
    assert "fails_for_all" not in kinds("1 review", "1 review", "351", passed=True)
    assert "fails_for_all" not in kinds("1 review")


def test_an_unscored_run_gets_findings_but_no_suspicion_and_no_label():
    run = audited(*["click('1')"] * 4, passed=None, answer="5", reference="5")
    assert (list(found(run)), run.suspicion, run.suggested) == (["loop"], 0, None)


def test_ending_without_the_answer_that_was_wanted_claims_nothing():
    assert audited("DONE", reference="5").suspicion < 0.1 < audited("DONE").suspicion
