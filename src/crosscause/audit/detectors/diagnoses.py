"""Why one of our own agents named the wrong cause. Here the label tells what it should have seen and said."""

import re
from collections.abc import Iterator

from crosscause.audit.findings import RunFinding, finding, quoted
from crosscause.cases.diagnosis import Diagnosis
from crosscause.cases.label import Label
from crosscause.cases.taxonomy import canonical
from crosscause.cases.trajectory import Trajectory

_FIELDS = ("component", "layer", "type")


def detect(run: Trajectory) -> Iterator[RunFinding]:
    if run.label is None or run.passed is None:
        return
    last = [len(run.steps)]
    shown = {evidence_id for step in run.steps for evidence_id in step.evidence_ids}
    if run.diagnosis and (
        invented := [cited for cited in run.diagnosis.evidence_ids if cited.strip().lower() not in shown]
    ):
        yield finding("invented_citation", last, f"It cites {quoted(', '.join(invented))}, which no tool returned.")
    if run.passed:
        return
    groups = run.label.decisive_evidence
    if unseen := [group for group in groups if not shown.intersection(group)]:
        missed = "; ".join(" or ".join(group[:3]) for group in unseen)
        found = finding("evidence_not_fetched", last, f"No step returned {missed}.")
        # An agent that was cut off did not choose to stop.
        yield found.model_copy(update={"category": None}) if run.ending not in ("finished", "gave_up") else found
    if run.diagnosis is None:
        return
    if slip := _wrong_field(run.diagnosis, run.label):
        yield finding("wrong_field", last, slip)
    elif groups and not unseen:
        steps = [
            next(n for n, step in enumerate(run.steps, 1) if set(group) & set(step.evidence_ids)) for group in groups
        ]
        answered = ", ".join(map(str, run.diagnosis.causes)) or run.diagnosis.verdict
        truth = ", ".join(map(str, run.label.causes)) or run.label.verdict or "healthy"
        yield finding(
            "evidence_misattributed", steps, f"It saw the decisive evidence of {truth}, and answered {answered}."
        )


def _wrong_field(diagnosis: Diagnosis, label: Label) -> str | None:
    """The explanation names the right component, and the right value of whatever the fields got wrong."""
    if len(label.causes) != 1 or len(diagnosis.causes) != 1:
        return None
    given = diagnosis.causes[0]
    for right in label.causes[0].accepted:
        wrong = [name for name in _FIELDS if canonical(getattr(given, name)) != canonical(getattr(right, name))]
        if len(wrong) == 1 and all(
            _mentions(diagnosis.explanation, getattr(right, name)) for name in ("component", *wrong)
        ):
            value = getattr(right, wrong[0])
            return f"The explanation says {quoted(value)}, but {wrong[0]} is {quoted(getattr(given, wrong[0]))}."
    return None


def _mentions(text: str, name: str) -> bool:
    pattern = r"[\W_]?".join(map(re.escape, re.split(r"[\W_]+", name)))
    return bool(re.search(rf"\b{pattern}", text, re.I))
