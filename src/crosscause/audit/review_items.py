"""A run as judges and people get it: the whole trajectory and its verdict, and none of the audit's opinions."""

import io
from collections.abc import Callable, Mapping

from crosscause.audit.detectors.screens import open_image
from crosscause.audit.masking import masked
from crosscause.audit.taxonomy import CATEGORIES, FAIL_LABELS, PASS_LABELS
from crosscause.cases.trajectory import Screen, Trajectory
from crosscause.review.items import Choice, Item, ItemStep, Question

MAX_IMAGE_SIDE = 1568
"""Providers scale down anything larger."""
MAX_SECTION = 8000
STEP_TEXT_BUDGET = 240_000

INSTRUCTIONS = (
    "An agent attempted a task, and the benchmark's checker gave a verdict. Go through the steps and decide whether "
    "that verdict is right. Judge what happened on the screen, not what the agent claims. If the agent really failed, "
    "name the one reason that did most to cause it. Repetition is a planning_loop if the agent has no other strategy, "
    "and feedback_blind if its plan could work but it does not notice that an action did nothing."
)
_WANTED = {
    "answer": "The answer says",
    "excludes": "The answer does not say",
    "impossible": "The agent says that the task cannot be done",
    "url": "The last page is",
    "state": "The application's state passes",
}

KeepImage = Callable[[bytes, str], str]


def questions_for(passed: bool) -> list[Question]:
    labels = PASS_LABELS if passed else FAIL_LABELS
    verdict = Question(
        name="verdict", prompt="Is the verdict right?", choices=_choices(labels, "gfu" if passed else "gfbu")
    )
    reasons = _choices({name: category.meaning for name, category in CATEGORIES.items()}, "123456789ox")
    category = Question(
        name="category", prompt="Why did it fail?", choices=reasons, only_if={"verdict": "genuine_failure"}
    )
    note = Question(name="note", prompt="Which steps show it?", required=False)
    return [verdict, note] if passed else [verdict, category, note]


def _choices(meanings: Mapping[str, str], keys: str) -> list[Choice]:
    return [
        Choice(value=value, description=meanings[value], key=key) for value, key in zip(meanings, keys, strict=True)
    ]


def review_item(run: Trajectory, run_id: str, keep_image: KeepImage | None) -> Item:
    """Without `keep_image`, the screenshots are left out."""
    most = min(MAX_SECTION, max(300, STEP_TEXT_BUDGET // (3 * len(run.steps) + 1)))
    frames = [_frame("Start", {}, run.start, most, keep_image)]
    for number, step in enumerate(run.steps, 1):
        told = {"Reasoning": step.reasoning, "Action": step.action, "Error": step.error}
        ends_it = number >= len(run.steps) - 1
        frames.append(_frame(f"Step {number}", told, step.after, MAX_SECTION if ends_it else most, keep_image))
    wanted = [": ".join(filter(None, (_WANTED[check.kind], " or ".join(check.accepted)))) for check in run.checks]
    sections = {
        "Task": run.goal or "(not recorded)",
        "Verdict": "PASS" if run.passed else "FAIL",
        "The checker wants": "\n".join(wanted),
        "Final answer": run.answer,
        "Ending": ": ".join(filter(None, (run.ending.replace("_", " "), run.error))),
        "The grader's reply": run.grader_reply,
        "The checker's output": run.checker_output,
    }
    return Item(
        id=run_id,
        title=f"{run.benchmark}, task {run.task_id}",
        sections=_sections(sections, MAX_SECTION),
        frames=[frame for frame in frames if frame.sections or frame.images],
        questions=questions_for(bool(run.passed)),
    )


def _frame(
    title: str, told: Mapping[str, str | None], screen: Screen, most: int, keep_image: KeepImage | None
) -> ItemStep:
    images = []
    if keep_image and (image := open_image(screen.image)):
        image.thumbnail((MAX_IMAGE_SIDE, MAX_IMAGE_SIDE))
        buffer = io.BytesIO()
        image.convert("RGB").save(buffer, "JPEG", quality=85)
        images.append(keep_image(buffer.getvalue(), "image/jpeg"))
    return ItemStep(
        title=title, sections=_sections({**told, "URL": screen.url, "Screen": screen.text}, most), images=images
    )


def _sections(texts: Mapping[str, str | None], most: int) -> dict[str, str]:
    return {heading: _cut(masked(text), most) for heading, text in texts.items() if text}


def _cut(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[: most * 2 // 3]}\n[{len(text) - most:,} characters left out]\n{text[-most // 3 :]}"
