"""The second layer of a label's provenance: what the reviewers found, and what the senior ruled."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from crosscause.cases.attempt import Attempt
from crosscause.cases.case import Case
from crosscause.cases.diagnosis import MAX_EVIDENCE_IDS, Diagnosis
from crosscause.cases.label import EvidenceId, Fault, Label, read_layer
from crosscause.cases.taxonomy import Strict, resolve_component, spelled_as
from crosscause.errors import InputError, unknown_name
from crosscause.plurals import several
from crosscause.review.labels import Rater, author_key, checked_author
from crosscause.scoring.journey import score_attempt
from crosscause.tools.reference_path import find_path, unreached

REVIEWERS = 2


class Opinion(Diagnosis):
    """A blind reviewer's answer. Its explanation and evidence ids are the evidence chain."""

    model_config = ConfigDict(extra="forbid")

    evidence_ids: list[EvidenceId] = Field(default=[], max_length=MAX_EVIDENCE_IDS)
    concerns: str = ""
    """Anything that makes the case unfair, ambiguous or too easy."""


class Chain(Strict):
    author: str
    rater: Rater
    opinion: Opinion
    scores: dict[str, float]
    """Against the label as it stood then, so that a revision cannot improve the agreement afterwards."""


class Decision(Strict):
    decision: Annotated[Literal["admit", "revise", "reject"], spelled_as(("admit", "revise", "reject"))]
    reason: str
    causes: list[Fault] | None = None
    """To revise: all the causes as they should be, each with its accepted alternatives."""
    decisive_evidence: list[list[EvidenceId]] | None = None
    """To revise: groups of evidence ids, any one of which serves for its group."""

    @model_validator(mode="after")
    def _revises_something(self) -> Self:
        if self.decision == "revise" and self.causes is None and self.decisive_evidence is None:
            raise ValueError("a revision needs causes or decisive_evidence")
        return self


class Ruling(Strict):
    author: str
    rater: Rater
    decision: Decision
    causes_before: list[Fault]
    decisive_evidence_before: list[list[str]]


class ReviewRecord(Strict):
    chains: list[Chain] = []
    ruling: Ruling | None = None
    """`None` until a senior has ruled."""

    @classmethod
    def of(cls, label: Label) -> "ReviewRecord":
        return read_layer(label, "review", cls, label.provenance.review or {})

    def stored_in(self, label: Label) -> Label:
        provenance = label.provenance.model_copy(update={"review": self.model_dump(mode="json")})
        return label.model_copy(update={"provenance": provenance})


def with_opinion(case: Case, label: Label, author: str, rater: Rater, opinion: Opinion) -> Label:
    """A reviewer's later answer replaces their earlier one, until the senior has ruled."""
    record, author = ReviewRecord.of(label), checked_author(author)
    earlier = [chain for chain in record.chains if author_key(chain.author) == author_key(author)]
    if earlier and earlier[0].opinion == opinion:
        return label
    if record.ruling:
        raise InputError(f"Case {case.id} has been ruled on, so its reviews are closed. Leave this answer out.")
    _check_ids(case, opinion.evidence_ids)
    attempt = Attempt(case_id=case.id, outcome="submitted", diagnosis=opinion)
    scores = score_attempt(attempt, label, case.components, read_source=False)
    kept = {key: scores[key] for key in ("exact", "component", "layer", "type", "evidence_cited") if key in scores}
    chain = Chain(author=author, rater=rater, opinion=opinion, scores=kept)
    chains = [chain if other in earlier else other for other in record.chains] if earlier else [*record.chains, chain]
    return ReviewRecord(chains=chains).stored_in(label)


def with_ruling(case: Case, label: Label, author: str, rater: Rater, decision: Decision) -> Label:
    record, author = ReviewRecord.of(label), checked_author(author)
    if record.ruling and record.ruling.decision == decision:
        return label
    if record.ruling:
        raise InputError(f"Case {case.id} has been ruled on by {record.ruling.author}. Leave this ruling out.")
    if not record.chains:
        raise InputError(f"Case {case.id} has no blind review. Import one first.")
    if author_key(author) in (author_key(chain.author) for chain in record.chains):
        raise InputError(f"{author} reviewed case {case.id} blind, and cannot also be its senior. Ask someone else.")
    record.ruling = Ruling(
        author=author,
        rater=rater,
        decision=decision,
        causes_before=label.causes,
        decisive_evidence_before=label.decisive_evidence,
    )
    return record.stored_in(_revised(case, label, decision) if decision.decision == "revise" else label)


def _revised(case: Case, label: Label, decision: Decision) -> Label:
    revised = label.model_copy()
    if decision.causes is not None:
        if len(decision.causes) != len(label.causes):
            proven = several(len(label.causes), "cause")
            raise InputError(f"Case {case.id} has {proven}, and a revision must keep the number. Or reject the case.")
        names = [component.name for component in case.components]
        for cause in (form for fault in decision.causes for form in fault.accepted):
            if resolve_component(cause.component, case.components) not in names:
                raise InputError(f"Case {case.id}: {unknown_name('component', cause.component, names)}")
        revised.causes = decision.causes
    if decision.decisive_evidence is not None:
        revised.decisive_evidence = [group for group in decision.decisive_evidence if group]
        if label.decisive_evidence and not revised.decisive_evidence:
            raise InputError(f"Case {case.id} would have no decisive evidence. Leave the key out to keep what it has.")
        _check_ids(case, [item for group in revised.decisive_evidence for item in group])
        groups = [list(filter(None, map(case.evidence.find, group))) for group in revised.decisive_evidence]
        revised.reference_path = find_path(case, groups)
        if missed := unreached(case, revised):
            raise InputError(f"Case {case.id}: no plain tool call shows {', '.join(missed[0])}. Choose other evidence.")
    return revised


def _check_ids(case: Case, evidence_ids: list[str]) -> None:
    if unknown := [item for item in evidence_ids if case.evidence.find(item) is None]:
        raise InputError(f"Case {case.id} has no {', '.join(unknown)}. Cite ids as the tools print them.")
