"""A run as judges and people get it: the whole trajectory and its verdict, and none of the audit's opinions."""

import io
from collections.abc import Callable, Mapping
from pathlib import Path

from crosscause.audit.detectors.screens import open_image
from crosscause.audit.taxonomy import CATEGORIES, FAIL_LABELS, PASS_LABELS
from crosscause.cases.trajectory import Screen, Trajectory
from crosscause.clipping import clip_middle
from crosscause.redaction import mask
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
NEXT_STEP = (
    "The audit's maintainer now runs `crosscause audit AUDIT`, which puts your labels in the report. "
    "If you worked on a copy of the queue, send its folder back: they add `--labels FOLDER`."
)
_WANTED = {
    "answer": "The answer says",
    "excludes": "The answer does not say",
    "impossible": "The agent says that the task cannot be done",
    "url": "The last page is",
    "unchanged": "The application's state is left as it was",
    "state": "The application's state passes",
}

KeepImage = Callable[[Path | bytes], str | None]
"""Takes a screenshot, and returns its name for `ItemStep.images`, or `None` to leave it out."""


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


def reference_of(run: Trajectory) -> str:
    """What the checker wants, one requirement to a line."""
    return "\n".join(": ".join(filter(None, (_WANTED[need.kind], " or ".join(need.accepted)))) for need in run.checks)


def as_jpeg(screenshot: Path | bytes) -> bytes | None:
    """The screenshot at the size that reviewers get. `None` if it is damaged."""
    if (image := open_image(screenshot)) is None:
        return None
    image.thumbnail((MAX_IMAGE_SIDE, MAX_IMAGE_SIDE))
    buffer = io.BytesIO()
    image.convert("RGB").save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def review_item(run: Trajectory, run_id: str, keep_image: KeepImage | None) -> Item:
    """Without `keep_image`, the screenshots are left out."""
    most = min(MAX_SECTION, max(300, STEP_TEXT_BUDGET // (3 * len(run.steps) + 1)))
    frames = [_frame("Start", {}, run.start, most, keep_image)]
    for number, step in enumerate(run.steps, 1):
        told = {"Reasoning": step.reasoning, "Action": step.action, "Error": step.error}
        ends_it = number >= len(run.steps) - 1
        frames.append(_frame(f"Step {number}", told, step.after, MAX_SECTION if ends_it else most, keep_image))
    sections = {
        "Task": run.goal or "(not recorded)",
        "Verdict": "none" if run.passed is None else "PASS" if run.passed else "FAIL",
        "Final answer": run.answer or run.patch,
        "The checker wants": reference_of(run),
        "Ending": ": ".join(filter(None, (run.ending.replace("_", " "), run.error))),
        "The grader's reply": run.grader_reply,
        "The checker's output": "\n".join(filter(None, (run.checker_error, run.checker_output))),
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
    name = keep_image(screen.image) if keep_image and screen.image else None
    sections = _sections({**told, "URL": screen.url, "Screen": screen.text}, most)
    return ItemStep(title=title, sections=sections, images=[name] if name else [])


def _sections(texts: Mapping[str, str | None], most: int) -> dict[str, str]:
    return {heading: clip_middle(mask(text), most) for heading, text in texts.items() if text}
