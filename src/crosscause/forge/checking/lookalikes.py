"""Which cases one side of the evidence cannot tell apart, and the best score that each side therefore allows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from operator import itemgetter
from typing import Literal

from more_itertools import map_reduce

from crosscause.cases.case import Case
from crosscause.cases.evidence import Side
from crosscause.cases.label import Label
from crosscause.forge.checking.fingerprints import SIDES, carried, work_out
from crosscause.forge.checking.normaliser import Part
from crosscause.progress import Progress, silent

PARTS_OF_TOOLSET: dict[str, tuple[Part, ...]] = {
    "browser": ("browser",),
    "backend": ("backend",),
    "full": ("browser", "backend", "join"),
}

Needs = Literal["browser", "backend", "both", "either"]
Answer = tuple[str, ...]
"""The causes that a diagnosis names, in sorted order. None at all is the verdict `healthy`."""


def right_answers(label: Label) -> set[Answer]:
    if label.verdict:
        return {("test_fault",)}
    return {tuple(sorted(map(str, causes))) for causes in product(*(fault.accepted for fault in label.causes))}


def is_right(answer: Answer, label: Label) -> bool:
    """As the `exact` score has it: naming a masked fault as well costs nothing."""
    masked = {str(cause) for fault in label.masked for cause in fault.accepted}
    named = Counter(answer)
    return any(named >= needed and set(named - needed) <= masked for needed in map(Counter, right_answers(label)))


def best_answer(labels: Sequence[Label]) -> tuple[Answer, int]:
    """The one answer that is right for the most of these cases, and for how many."""
    candidates = sorted({answer for label in labels for answer in right_answers(label)})
    scored = ((answer, sum(is_right(answer, label) for label in labels)) for answer in candidates)
    return max(scored, key=lambda pair: pair[1])


@dataclass(frozen=True)
class Likeness:
    lookalikes: dict[str, dict[Side, list[str]]]
    """For each case and side, the cases with another answer that look the same from there."""
    twins: dict[str, list[str]]
    """The cases with another answer that look the same even with every tool. A fair suite has none."""
    ceilings: dict[str, float | None]

    def needs(self, case_id: str) -> Needs:
        browser_fails, backend_fails = (bool(self.lookalikes[case_id][side]) for side in SIDES)
        if browser_fails:
            return "both" if backend_fails else "backend"
        return "browser" if backend_fails else "either"

    @classmethod
    def of(cls, labels: Mapping[str, Label], prints: Mapping[str, Mapping[Part, str]]) -> "Likeness":
        confused: dict[str, dict[str, list[str]]] = {case_id: {} for case_id in labels}
        ceilings: dict[str, float | None] = {}
        for toolset, parts in PARTS_OF_TOOLSET.items():
            keyed = ((tuple(prints[case_id][part] for part in parts), label) for case_id, label in labels.items())
            classes = map_reduce(keyed, itemgetter(0), itemgetter(1)).values()
            ceilings[toolset] = sum(best_answer(alike)[1] for alike in classes) / len(labels) if labels else None
            for alike in classes:
                for label in alike:
                    others = [other.case_id for other in alike if best_answer([label, other])[1] < 2]
                    confused[label.case_id][toolset] = others
        lookalikes = {case_id: {side: others[side] for side in SIDES} for case_id, others in confused.items()}
        return cls(lookalikes, {case_id: others["full"] for case_id, others in confused.items()}, ceilings)


def compare(
    cases: Sequence[Case], labels: Mapping[str, Label], progress: Progress = silent, *, afresh: bool = False
) -> Likeness:
    """Over the journey cases that have a label. `afresh` ignores the fingerprints that their suite carries."""
    journeys = [case for case in cases if case.manifest.kind == "journey" and case.id in labels]
    prints = (None if afresh else carried(journeys)) or work_out(journeys, progress)
    return Likeness.of({case.id: labels[case.id] for case in journeys}, prints)
