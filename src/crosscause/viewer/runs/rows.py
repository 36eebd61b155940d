"""One row for each attempt. Every number on the page counts these rows, and leads to those that it counted."""

from collections.abc import Sequence
from itertools import zip_longest

from crosscause.cases.label import Fault, Label
from crosscause.cases.taxonomy import Cause, Component, resolve_component
from crosscause.runs.results import ScoredAttempt
from crosscause.scoring.journey import Scores, abstained, answer_of, headline_of, names_causes
from crosscause.viewer.listing import Document

CONFUSED = ("type", "layer", "component")
ARROW = " → "


def attempt_row(scored: ScoredAttempt) -> Document:
    attempt, scores = scored.attempt, scored.scores
    return {
        "key": attempt.key,
        "case": attempt.case_id,
        "repeat": attempt.repeat,
        **scored.facets,
        "outcome": attempt.outcome,
        "result": scored.result,
        "scores": scores,
        "failure": scored.failure_mode,
        "answer": answer_of(attempt),
        "truth": scored.truth,
        "stages": _stages(scores),
        "calls": len(attempt.tools_called),
        "seconds": round(attempt.seconds, 3),
        "dollars": attempt.usage.dollars,
    }


def _stages(scores: Scores) -> list[str]:
    """How far an attempt got from evidence to answer, and how it left that way if it did."""
    if "evidence_seen" not in scores:
        return []
    seen, right = scores["evidence_seen"] == 1, scores.get(headline_of(scores)) == 1
    cited = seen and scores["evidence_cited"] == 1
    stages = {
        "attempted": True,
        "seen": seen,
        "cited": cited,
        "correct": cited and right,
        "seen_but_wrong": scores["synthesis_failure"] == 1,
        "correct_unseen": right and not seen,
    }
    return [stage for stage, reached in stages.items() if reached]


def confusion_cells(scored: ScoredAttempt) -> list[str]:
    """Such as `type:latency → data`."""
    label, diagnosis = scored.label, scored.attempt.diagnosis
    if label is None or "exact" not in scored.scores:
        return []
    named = diagnosis.causes if diagnosis and names_causes(diagnosis) else []
    if diagnosis is None or abstained(scored.attempt):
        absent = "(no answer)"
    elif names_causes(diagnosis):
        absent = "(missed)"
    else:
        absent = "healthy" if diagnosis.verdict == "healthy" else f"({diagnosis.verdict.replace('_', ' ')})"
    innocent = "(extra)" if label.causes else "healthy"
    if label.verdict:  # Either verdict about the test is right.
        innocent = absent if scored.scores["exact"] == 1 else f"({label.verdict.replace('_', ' ')})"
    named = list({str(cause): cause for cause in named}.values())
    cells, components = [], scored.case.components
    for part in CONFUSED:
        for truth, answer in _pairs(label, named, part, components):
            cells.append(f"{part}:{truth or innocent}{ARROW}{answer or absent}")
    return list(dict.fromkeys(cells))


def _pairs(
    label: Label, named: Sequence[Cause], part: str, components: Sequence[Component]
) -> list[tuple[str | None, str | None]]:
    """An accepted alternative lies on the diagonal, and naming a masked fault counts for nothing."""

    def value(cause: Cause) -> str:
        return resolve_component(cause.component, components) if part == "component" else str(getattr(cause, part))

    def accepted(fault: Fault) -> set[str]:
        return {value(fault), *map(value, fault.alternatives)}

    answers = list(map(value, named))
    agreed, missed = [], []
    for fault in label.causes:
        if match := next((answer for answer in answers if answer in accepted(fault)), None):
            answers.remove(match)
            agreed.append((match, match))
        else:
            missed.append(value(fault))
    excused = {form for fault in label.masked for form in accepted(fault)}
    rest = zip_longest(missed, [answer for answer in answers if answer not in excused])
    pairs: list[tuple[str | None, str | None]] = [*agreed, *rest]
    return pairs or [(None, None)]
