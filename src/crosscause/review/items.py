"""What a reviewer is shown, and the questions that they answer about it."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import StringConstraints

from crosscause.cases.taxonomy import Strict, canonical
from crosscause.errors import InputError, unknown_name

MAX_ANSWER_LENGTH = 20_000

ITEM_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
ItemId = Annotated[str, StringConstraints(pattern=f"^{ITEM_ID.pattern}$")]
Answers = dict[str, str]


class Choice(Strict):
    value: str
    description: str = ""
    key: str | None = None
    """The key that picks it on the review screen."""


class Question(Strict):
    name: str
    prompt: str
    choices: list[Choice] = []
    """Without choices, the answer is free text."""
    required: bool = True
    only_if: dict[str, str] = {}
    """Asked only when these earlier questions got these answers."""

    def is_asked(self, answers: Mapping[str, str]) -> bool:
        return all(answers.get(name) == value for name, value in self.only_if.items())

    def accept(self, answer: str) -> str:
        """The answer as it is stored. A choice may be given by its value, in any spelling, or by its key."""
        if len(answer) > MAX_ANSWER_LENGTH:
            raise InputError(f"The answer to {self.name!r} is over {MAX_ANSWER_LENGTH:,} characters. Shorten it.")
        if not self.choices:
            return answer
        spellings = {choice.key.casefold(): choice.value for choice in self.choices if choice.key}
        spellings |= {canonical(choice.value): choice.value for choice in self.choices}
        if value := spellings.get(canonical(answer) or answer):
            return value
        raise InputError(unknown_name(self.name, answer, (choice.value for choice in self.choices)))


class ItemStep(Strict):
    """One step of what is reviewed."""

    title: str
    sections: dict[str, str] = {}
    """Plain text under headings. It comes from outside, so it is never markup."""
    images: list[str] = []
    """Names given by `Queue.add_image`."""


class Item(Strict):
    """One thing to review. It must hold no other label, and no reason for being in the queue."""

    format_version: int = 1
    id: ItemId
    title: str
    sections: dict[str, str] = {}
    frames: list[ItemStep] = []
    questions: list[Question]


def checked_answers(questions: Sequence[Question], given: Mapping[str, str]) -> Answers:
    """Spell each answer as its question does, and drop blanks and answers to questions that were not asked."""
    names = [question.name for question in questions]
    for name, answer in given.items():
        if name not in names and answer.strip():
            raise InputError(unknown_name("question", name, names))
    answers: Answers = {}
    for question in questions:
        if not question.is_asked(answers):
            continue
        if answer := given.get(question.name, "").strip():
            answers[question.name] = question.accept(answer)
        elif question.required:
            choices = ", ".join(choice.value for choice in question.choices)
            raise InputError(
                f"{question.name!r} has no answer. " + (f"Choose from: {choices}." if choices else "Fill it in.")
            )
    return answers
