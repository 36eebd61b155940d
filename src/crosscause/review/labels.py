"""One rater's answers about one item, and how the answers of several raters are settled."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Literal

from more_itertools import map_reduce
from pydantic import AwareDatetime, Field

from crosscause.cases.taxonomy import Strict
from crosscause.errors import InputError
from crosscause.review.items import Answers, Question

MAX_AUTHOR_LENGTH = 200
UNCLEAR = "unclear"

Rater = Literal["person", "model"]


class ReviewLabel(Strict):
    format_version: int = 1
    item_id: str
    author: str
    rater: Rater = "person"
    answers: Answers
    blind: bool = True
    """False if the author could see the audit's findings or other people's labels."""
    time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))


def checked_author(name: str) -> str:
    author = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(author) <= MAX_AUTHOR_LENGTH or {"Cc", "Cs"} & set(map(unicodedata.category, author)):
        raise InputError(f"A label needs its author: give a name of 1 to {MAX_AUTHOR_LENGTH} printable characters.")
    return author


def author_key(name: str) -> str:
    """A name in the form in which names are compared, so that `Ada` and ` ada` are one rater."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def standing(labels: Iterable[ReviewLabel]) -> dict[str, list[ReviewLabel]]:
    """The last label of each author, by item. Earlier ones stay on record, and no longer count."""
    latest = {(label.item_id, author_key(label.author)): label for label in labels}
    return map_reduce(latest.values(), lambda label: label.item_id)


def unrecorded(labels: Iterable[ReviewLabel], recorded: Iterable[ReviewLabel]) -> list[ReviewLabel]:
    """The labels that would change what stands, so that reading one sheet twice adds nothing."""
    before = {(label.item_id, author_key(label.author)): label.answers for label in recorded}
    after = {(label.item_id, author_key(label.author)): label for label in labels}
    return [label for key, label in after.items() if before.get(key) != label.answers]


def majority(votes: Sequence[str]) -> str:
    """The answer that more than half gave. Anything short of that, a tie included, is unclear."""
    return next((vote for vote, count in Counter(votes).items() if 2 * count > len(votes)), UNCLEAR)


def settle(questions: Sequence[Question], opinions: Sequence[Answers]) -> Answers:
    """The majority's answer to each question that has choices, among the raters who answered it."""
    settled: Answers = {}
    for question in questions:
        votes = [answers[question.name] for answers in opinions if question.name in answers]
        if votes and question.choices and question.is_asked(settled):
            settled[question.name] = majority(votes)
    return settled
