"""How far the blind reviewers agreed with the labels and with each other."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from pydantic import BaseModel

from crosscause.cases.suite import Suite
from crosscause.cases.taxonomy import Component, resolve_component
from crosscause.review.cases.human_check import checks_in
from crosscause.review.cases.record import REVIEWERS, Chain, ReviewRecord
from crosscause.review.cases.storage import rejected_cases
from crosscause.scoring.agreement import cohen_kappa, raw_agreement
from crosscause.scoring.proportions import Share, wilson

FIELDS = ("component", "layer", "type")


class ReviewerScores(BaseModel):
    author: str
    rater: str
    exact: Share
    evidence_cited: float | None


class Between(BaseModel):
    """Two accepted wordings of one cause count as a disagreement here."""

    raw: float | None
    kappa: float | None


class Objection(BaseModel):
    """A person called a case's label wrong, or the case unfair."""

    case_id: str
    author: str
    answer: str
    reason: str


class Agreement(BaseModel):
    cases: int
    reviewed: int
    reviewers: list[ReviewerScores]
    between_reviewers: dict[str, Between]
    rulings: dict[str, int]
    human_checks: dict[str, int]
    objections: list[Objection]
    concerns: dict[str, list[str]]


def agreement_in(suite: Suite) -> Agreement:
    """Rejected cases count too: without them the agreement would flatter the suite."""
    cases = [*((case, label) for case in suite if (label := suite.label(case.id))), *rejected_cases(suite)]
    labels, components = [label for _, label in cases], {case.id: case.components for case, _ in cases}
    records = {label.case_id: ReviewRecord.of(label) for label in labels if label.provenance.review}
    chains = [chain for record in records.values() for chain in record.chains]
    # Kappa needs each reviewer in the same seat throughout, in whatever order their answers arrived.
    pairs = {
        case_id: sorted(record.chains[:REVIEWERS], key=lambda chain: chain.author)
        for case_id, record in records.items()
        if len(record.chains) >= REVIEWERS
    }

    def between(field: str) -> Between:
        first, second = (
            [_conclusion(pair[seat], field, components[case_id]) for case_id, pair in pairs.items()]
            for seat in range(REVIEWERS)
        )
        return Between(raw=raw_agreement(first, second), kappa=cohen_kappa(first, second))

    concerns = {name: [c.opinion.concerns for c in r.chains if c.opinion.concerns] for name, r in records.items()}
    return Agreement(
        cases=len(labels),
        reviewed=len(records),
        reviewers=[_scores([c for c in chains if c.author == name]) for name in sorted({c.author for c in chains})],
        between_reviewers={field: between(field) for field in FIELDS},
        rulings=Counter(record.ruling.decision.decision if record.ruling else "none" for record in records.values()),
        human_checks=Counter(str(check.get("result")) for label in labels if (check := label.provenance.human_check)),
        objections=[
            Objection(case_id=label.case_id, author=check.author, answer=answer, reason=check.answers.get("note", ""))
            for label in labels
            for check in checks_in(label)
            if (answer := check.answers["label"]) != "confirmed"
        ],
        concerns={name: texts for name, texts in concerns.items() if texts},
    )


def _conclusion(chain: Chain, field: str, components: Sequence[Component]) -> str:
    causes = chain.opinion.causes if chain.opinion.verdict == "cause_found" else []
    values = [getattr(cause, field) for cause in causes]
    names = [resolve_component(value, components) for value in values] if field == "component" else values
    return "+".join(sorted(names)) or chain.opinion.verdict


def _scores(chains: Sequence[Chain]) -> ReviewerScores:
    cited = [chain.scores["evidence_cited"] for chain in chains if "evidence_cited" in chain.scores]
    return ReviewerScores(
        author=chains[0].author,
        rater=chains[0].rater,
        exact=wilson(sum(chain.scores.get("exact") == 1 for chain in chains), len(chains)),
        evidence_cited=fmean(cited) if cited else None,
    )
