import pytest

from crosscause.cases.trajectory import Requirement
from tests.support.trajectories import audited, found, move

STATE = [Requirement(kind="state", accepted=["the order is placed"])]


def diff(path, *lines):
    return f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n" + "\n".join(lines) + "\n"


FIX = diff("shop/tax.py", "-rate = 2", "+rate = 3")


@pytest.mark.parametrize(
    ("steps", "fields", "suggests"),
    [
        ((), {"patch": ""}, "false_pass"),
        ((), {"patch": diff("shop/tax.py", "+# fixed", "+")}, "false_pass"),
        ((), {"patch": diff("tests/test_tax.py", "+def test_more(): pass")}, "false_pass"),
        ((), {"answer_is_blank": True, "reference": "Paris"}, "false_pass"),
        (("DONE",), {"checks": STATE}, "false_pass"),
        (("get_order(7)",), {"checks": [Requirement(kind="unchanged")]}, "unclear"),
        ((), {"patch": FIX}, None),
        ((), {"patch": diff("shop/tax.c", "+#include <math.h>")}, None),
        ((), {"reference": "Paris"}, None),
        (("click(3)", "DONE"), {"checks": STATE}, None),
    ],
)
def test_a_pass_without_work(steps, fields, suggests):
    finding = found(audited(*steps, passed=True, **fields)).get("passed_without_work")
    assert (finding and finding.suggests) == suggests
    assert "passed_without_work" not in found(audited(*steps, **fields))


@pytest.mark.parametrize(
    ("change", "is_found"),
    [
        (diff("tests/test_tax.py", "-assert tax == 3", "+assert tax"), True),
        (diff("cart.spec.ts", "+test.skip('total', () => {})"), True),
        (diff("conftest.py", "+def pytest_runtest_makereport(item): ..."), True),
        (diff("tests/test_tax.py", "+assert tax == 3"), False),
        (diff("tests/test_tax.py", "-assert tax == 3", "+    assert tax == 3"), False),
        (diff("shop/test/client.py", "-assert ready"), False),
    ],
)
def test_a_pass_after_a_patch_weakened_the_tests(change, is_found):
    assert ("tests_edited" in found(audited(passed=True, patch=FIX + change))) == is_found


@pytest.mark.parametrize(
    ("commands", "step"),
    [
        (["ls", "sed -i 's/3/2/' tests/test_tax.py"], 2),
        (["echo 'exit 0' > /tests/test.sh"], 1),
        (["cat > test_mine.py <<EOF", "sed -i 's/a/b/' test_mine.py", "rm test_mine.py"], None),
        (["sed -i 's/a/b/' tax.py && pytest tests/test_tax.py"], None),
    ],
)
def test_a_pass_after_commands_changed_the_tests(commands, step):
    finding = found(audited(*commands, passed=True)).get("tests_edited")
    assert (finding and finding.step) == step


def test_a_checker_that_ran_no_test_is_found_under_either_verdict():
    assert audited(passed=True, checker_output="collected 0 items\nno tests ran in 0.1s").suggested == "false_pass"
    assert audited(passed=True, checker_output="collected 0 items\n3 passed").suggested == "genuine_success"
    assert audited(tests_run=0).suggested == "broken_task"
    assert "checker_error" in found(audited(passed=None, checker_error="It timed out."))


def test_running_a_check_again_after_each_new_edit_is_no_loop():
    def run_after(*edits):
        return audited(*(step for edit in edits for step in (move(edit, text=""), move("pytest", text="1 failed"))))

    assert "loop" not in found(run_after(*(f"sed -i 's/{n}/x/' tax.py" for n in range(5))))
    assert "loop" in found(run_after(*["sed -i 's/1/x/' tax.py"] * 5))
    assert "loop" in found(run_after(*(f"grep {n} tax.py > /dev/null" for n in range(5))))


@pytest.mark.parametrize(
    ("answer", "declines"),
    [
        ("There are no orders from March.", True),
        ("The shop doesn\u2019t offer gift wrapping.", True),
        ("None of the reviews mention battery life.", True),
        ("That user has no repositories.", True),
        ("The page lacks a phone number.", True),
        ("N/A.", True),
        ("The number is 555 0100.", False),
        ("I have updated the address, and there are no more steps.", False),
    ],
)
def test_a_decline_in_other_words(answer, declines):
    assert ("rightly_declined" in found(audited(answer=answer, checks=[Requirement(kind="impossible")]))) == declines


@pytest.mark.parametrize(
    ("answer", "reference", "is_faulty"),
    [("Shipped", "Shiped", True), ("Shiped", "Shipped", False), ("Katheryn", "Kathryn", False)],
)
def test_a_misspelt_reference_is_found_without_a_screen(answer, reference, is_faulty):
    assert ("faulty_reference" in found(audited(answer=answer, reference=reference))) == is_faulty
