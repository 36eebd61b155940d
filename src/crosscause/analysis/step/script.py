"""A test's steps as a script: what it entered, and where it departs from the script of a passing run."""

import re
from collections.abc import Sequence
from functools import cached_property

from crosscause.analysis.text.vocabulary import without_tokens
from crosscause.cases.records import Step

_TYPED = re.compile(r'(?s)Fill .*? with "(.*)"')
_SHORTEST_NAME = 4


def entered(step: Step) -> str:
    """The text that a step typed or the option that it chose. Empty for a secret, which is masked."""
    typed = _TYPED.fullmatch(step.title)
    text = typed[1] if typed else (step.value or "") * (step.method == "selectOption")
    return "" if "**" in text else text


def _lasting(text: str) -> str:
    """Without the times, ports and random parts that differ between any two runs."""
    return re.sub(r"[0-9a-f-]{8,}|\d{4,}|\d+(?:[-:./]\d+){2,}|\S*\*\*\S*", "#", without_tokens(text[:500]))


def _punctuation(step: Step) -> set[str]:
    return set(re.findall(r"\W", _lasting(entered(step))))


class Script:
    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = steps

    @cached_property
    def lines(self) -> list[str]:
        """Each step's title, without the values that the test entered: it may have made those up."""
        lines, values = [], list[str]()
        for step in self.steps:
            line = step.title.rpartition(' with "')[0] if _TYPED.fullmatch(step.title) else step.title
            for value in values[-20:]:
                line = line.replace(value, "#")
            values += [text for text in [entered(step)] if len(text) >= _SHORTEST_NAME]
            lines.append(_lasting(line if (step.selector or "") in step.title else f"{line} {step.selector}"))
        return lines

    def number_in(self, other: "Script", number: int) -> int | None:
        """The number of this script's step in the other, where waits may have been counted otherwise."""
        mine = self.lines[number - 1 : number]
        same = [place for place, line in enumerate(other.lines, 1) if [line] == mine]
        return min(same, key=lambda place: abs(place - number), default=None)

    def departure(self, other: "Script", number: int) -> tuple[Step, Step] | None:
        """The first of its steps, up to this number, that is not the other's, and the other's."""
        pairs = list(zip(self._first_uses(number), other._first_uses(len(other.steps)), strict=False))
        apart = [(a, b) for (line, a), (usual, b) in pairs if line != usual and _lasting(a.title) != _lasting(b.title)]
        values = [(a, b) for (_, a), (_, b) in pairs if _lasting(entered(a)) != _lasting(entered(b))]
        # A value that the test makes up differs too, but there are then others, or a later step uses it.
        value = entered(values[0][0]) if values else ""
        is_chosen = len(values) == 1 and not (value and sum(value in step.title for step in self.steps[:number]) > 1)
        # Whatever it makes up has the same punctuation each time.
        reshaped = [(a, b) for a, b in values if entered(a) and entered(b) and _punctuation(a) != _punctuation(b)]
        return next(iter(apart or values * is_chosen or reshaped), None)

    def _first_uses(self, number: int) -> list[tuple[str, Step]]:
        """A test that polls repeats its steps as often as it needs to."""
        first: dict[str, Step] = {}
        for line, step in zip(self.lines, self.steps[:number], strict=False):
            if step.kind != "other":
                first.setdefault(line, step)
        return list(first.items())
