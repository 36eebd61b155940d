"""The third layer: a person verifies a sample on the review screen."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pydantic import AwareDatetime

from crosscause.cases.case import Case
from crosscause.cases.label import Label, read_layer
from crosscause.cases.suite import Suite
from crosscause.cases.taxonomy import Strict
from crosscause.errors import InputError
from crosscause.files.outputs import QUEUE, check_output
from crosscause.review.cases.briefs import disclosure
from crosscause.review.cases.storage import label_of
from crosscause.review.items import Answers, Choice, Item, ItemStep, Question
from crosscause.review.labels import author_key, settle
from crosscause.review.queue import Queue
from crosscause.tools.toolbox import Toolbox

_INSTRUCTIONS = "Step through the evidence, then judge the label."
_NEXT_STEP = (
    "The suite's maintainer now runs `crosscause review import SUITE QUEUE`, which stores them with the cases. "
    "If you worked on a copy of the queue, send its folder back."
)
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
    check_output(folder, QUEUE, [suite.folder])
    suite.verify(case_ids)
    title = f"Cases of {suite.name}"
    queue = Queue.open_or_new(folder, title, _INSTRUCTIONS, _NEXT_STEP)
    if queue.about.title != title:
        raise InputError(f"{folder}: is another queue ({queue.about.title}). Choose a new folder.")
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


class PersonCheck(Strict):
    author: str
    answers: Answers
    time: AwareDatetime


def checks_in(label: Label) -> list[PersonCheck]:
    """Each person's check of this label."""
    return read_layer(label, "human_check", list[PersonCheck], (label.provenance.human_check or {}).get("checks", []))


def import_checks(suite: Suite, queue: Queue) -> Counter[str]:
    """Add the queue's checks by people to those already stored. Each person's latest stands, and the majority settles.

    Returns how many of the queue's cases have each result.
    """
    given = queue.labels("person")
    labels = [label_of(suite, case_id) for case_id in given]
    counts = Counter[str]()
    for label in labels:
        new = [PersonCheck(author=each.author, answers=each.answers, time=each.time) for each in given[label.case_id]]
        in_time_order = sorted([*checks_in(label), *new], key=lambda check: check.time)
        checks = {author_key(check.author): check for check in in_time_order}.values()
        result = settle(QUESTIONS, [check.answers for check in checks])["label"]
        label.provenance.human_check = {"result": result, "checks": [check.model_dump(mode="json") for check in checks]}
        counts[result] += 1
    for label in labels:
        suite.save_label(label)
    return counts
