"""The third layer: a person verifies a sample on the review screen."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from crosscause.cases.case import Case
from crosscause.cases.label import Label
from crosscause.cases.suite import Suite
from crosscause.errors import InputError
from crosscause.review.cases.briefs import disclosure
from crosscause.review.cases.storage import label_of
from crosscause.review.items import Choice, Item, ItemStep, Question
from crosscause.review.labels import settle
from crosscause.review.queue import INDEX, Queue
from crosscause.tools.toolbox import Toolbox

QUESTIONS = [
    Question(
        name="label",
        prompt="Does the evidence show the label's causes?",
        choices=[
            Choice(value="confirmed", key="c", description="A careful engineer would reach this answer."),
            Choice(value="wrong", key="w", description="The evidence points elsewhere."),
            Choice(value="unfair", key="u", description="The evidence cannot decide it."),
        ],
    ),
    Question(name="note", prompt="Why?", required=False),
]


def queue_for_people(suite: Suite, case_ids: Sequence[str], folder: Path) -> Queue:
    """A queue shows the answers, so it is never mixed into another folder, such as one of blind packets."""
    if not (folder / INDEX).exists() and any(folder.glob("*")):
        raise InputError(f"{folder}: already exists, and is not a queue. Choose another name, or remove it first.")
    suite.verify(case_ids)
    queue = Queue.open_or_new(folder, f"Cases of {suite.name}", "Step through the evidence, then judge the label.")
    for case in map(suite.case, case_ids):
        label = label_of(suite, case.id)
        sections = {"Alert": case.manifest.alert, **disclosure(label)}
        frames = _frames(queue, case, label)
        queue.add(Item(id=case.id, title=f"Case {case.id}", sections=sections, frames=frames, questions=QUESTIONS))
    return queue


def _frames(queue: Queue, case: Case, label: Label) -> list[ItemStep]:
    evidence = case.evidence
    frames = [
        ItemStep(title=f"{shot.id} {shot.caption}", images=[queue.add_image(evidence.image(shot), shot.media_type)])
        for shot in evidence.screenshots
    ]
    with Toolbox(case) as toolbox:
        for call in label.reference_path:
            frames.append(ItemStep(title=call.tool, sections={"Result": toolbox.call(call.tool, call.arguments).text}))
    return frames


def import_checks(suite: Suite, queue: Queue) -> Counter[str]:
    """Only people's labels count as a human check. Their majority settles it, and it changes no cause."""
    checks = queue.labels("person")
    labels = [label_of(suite, case_id) for case_id in checks]
    counts = Counter[str]()
    for label in labels:
        given = checks[label.case_id]
        result = settle(QUESTIONS, [check.answers for check in given])["label"]
        people = [check.model_dump(mode="json", include={"author", "answers", "time"}) for check in given]
        label.provenance.human_check = {"result": result, "checks": people}
        suite.save_label(label)
        counts[result] += 1
    return counts
