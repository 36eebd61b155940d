"""Loops, and actions that change nothing. Neither looks at how the run ended."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from crosscause.audit.detectors.actions import essence, is_editing, is_passive, is_scrolling, is_typing
from crosscause.audit.detectors.screens import by_view, is_unchanged
from crosscause.audit.findings import RunFinding, finding, quoted
from crosscause.cases.trajectory import Screen, Trajectory
from crosscause.plurals import several


class LoopRule(NamedTuple):
    times: int = 3
    """How often one action must come."""
    times_scrolling: int = 12
    """The same for scrolling, which careful reading repeats too."""
    repeats: int = 3
    """How many steps in all must repeat an earlier one."""


def detect(run: Trajectory) -> Iterator[RunFinding]:
    idle = idle_steps(run)
    if looping := looping_steps(run, LoopRule(), idle):
        first = run.steps[looping[0] - 1].action
        detail = f"{len(looping)} of {len(run.steps)} steps repeat, beginning with {quoted(first)}."
        yield finding("loop", looping, detail, category=_loop_category(run, looping, idle))
    if idle:
        again = [n for n in idle if n > 1 and essence(run.steps[n - 1].action) == essence(run.steps[n - 2].action)]
        share = f"{len(idle)} of {several(len(run.steps), 'action')}"
        detail = f"{share} left the screen as it was; {len(again)} repeated the one before."
        yield finding("no_op", idle, detail, category="feedback_blind" if again else None)


def idle_steps(run: Trajectory) -> list[int]:
    idle = []
    for number, (step, before) in enumerate(zip(run.steps, run.screens, strict=False), 1):
        # A tool's reply is not a screen: two commands may well both print nothing.
        is_screen = step.after.url or step.after.image
        if is_screen and not is_passive(step.action) and is_unchanged(before, step.after, is_typing(step.action)):
            idle.append(number)
    return idle


def looping_steps(run: Trajectory, rule: LoopRule, idle: Sequence[int] = ()) -> list[int]:
    """The steps of every action that comes too often."""
    repeats, looping = _repeats(run), []
    for numbers in repeats:
        scrolling = is_scrolling(run.steps[numbers[0] - 1].action) and not set(numbers) & set(idle)
        if len(numbers) >= (rule.times_scrolling if scrolling else rule.times):
            looping += numbers
    repeated = sum(len(numbers) - 1 for numbers in repeats)
    is_stuck = len(looping) >= rule.times and looping[-1] - looping[0] == len(looping) - 1
    return sorted(looping) if repeated >= rule.repeats or is_stuck else []


def _repeats(run: Trajectory) -> list[list[int]]:
    """Steps with one action and one result.

    An action that brings a new screen each time, like `Next`, is no repeat. Nor is a command rerun after a new edit.
    """
    alike: dict[tuple[str, str | None, str | None, int], dict[int, Screen]] = defaultdict(dict)
    edits = set()
    for number, step in enumerate(run.steps, 1):
        action = essence(step.action)
        if not (step.after.url or step.after.image) and is_editing(step.action):
            edits.add(action)
        alike[action, step.after.url, step.after.text, len(edits)][number] = step.after
    return [numbers for screens in alike.values() if len(screens) > 1 for numbers in by_view(screens)]


def _loop_category(run: Trajectory, looping: Sequence[int], idle: Sequence[int]) -> str:
    """Hammering one action to no effect is blindness to feedback; going round several is the want of a plan."""
    if any(screen.image or (screen.url and screen.text) for screen in run.screens):
        blind = len(set(looping) & set(idle))
    else:
        actions = [essence(run.steps[number - 1].action) for number in looping]
        blind = sum(first == second for first, second in pairwise(actions))
    return "feedback_blind" if 2 * blind >= len(looping) else "planning_loop"
