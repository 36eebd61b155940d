"""What the senior reviewer and the person who checks a sample are told. Both know the injection."""

from crosscause.cases.label import Fault, Label, read_layer
from crosscause.lab.targets.faults import FaultSpec
from crosscause.review.cases.record import ReviewRecord

SENIOR = """\
You are the senior reviewer of a benchmark case. Other engineers investigated it without knowing what was injected. \
Compare their evidence chains with the injection and the label, checking the evidence where they differ. Decide:
- admit: the label is right, and the evidence shows its chain and rules out any other answer that they gave;
- revise: a careful engineer's answer would score as wrong, or the decisive evidence is not what decides. Give the \
causes, with their accepted alternatives, or the decisive evidence as they should be;
- reject: the evidence cannot show the cause, or gives it away."""


def _fault(fault: Fault) -> str:
    return ": ".join(filter(None, (" or ".join(map(str, fault.accepted)), fault.description)))


def _injection(label: Label) -> str:
    """Empty for a case that no scenario made, such as one from a team's own tests."""
    stored = label.provenance.injection or {}
    if "scenario" not in stored:
        return ""
    faults = read_layer(label, "injection", list[FaultSpec], stored.get("faults"))
    return "\n\n".join(map(_injected, faults)) or "Nothing."


def _injected(fault: FaultSpec) -> str:
    how = fault.model_dump_json(include={str(fault.kind)}, exclude_defaults=True)
    return "\n".join(filter(None, (f"{fault.id} ({fault.mechanism_name})", fault.description, how)))


def disclosure(label: Label) -> dict[str, str]:
    """The injection, the label and the reviewers' chains, by heading."""
    no_cause = f"the verdict is {label.verdict}" if label.verdict else "the case is healthy"
    sections = {
        "Injected": _injection(label),
        "Causes in the label": "\n".join(map(_fault, label.causes)) or f"None: {no_cause}.",
        "Masked faults": "\n".join(map(_fault, label.masked)),
        "Decoys": "\n".join(map(_fault, label.decoys)),
        "Decisive evidence": "\n".join(" or ".join(group) for group in label.decisive_evidence),
    }
    for number, chain in enumerate(ReviewRecord.of(label).chains, 1):
        opinion = chain.opinion
        lines = [
            f"{', '.join(map(str, opinion.causes)) or opinion.verdict} [{', '.join(opinion.evidence_ids)}]",
            opinion.explanation,
            opinion.concerns and f"Concerns: {opinion.concerns}",
        ]
        sections[f"Reviewer {number}"] = "\n".join(filter(None, lines))
    return {heading: text for heading, text in sections.items() if text}


def senior_brief(task: str, label: Label) -> str:
    sections = {"The task that the reviewers got": task, **disclosure(label)}
    return "\n\n".join([SENIOR, *(f"## {heading}\n\n{text}" for heading, text in sections.items())])
