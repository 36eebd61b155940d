"""What the engine answers."""

from pydantic import BaseModel

from crosscause.analysis.observed.exchange import JoinRule
from crosscause.cases.diagnosis import MAX_EVIDENCE_IDS, Block, Diagnosis, SubmittedCause, Verdict
from crosscause.cases.taxonomy import EDGE, FaultType, Layer


class ChainLink(BaseModel):
    text: str
    evidence_ids: list[str] = []


class RankedCause(BaseModel):
    verdict: Verdict = "cause_found"
    """An alternative may be a fault of the test or of its set-up. Its component is then `test` or `setup`."""
    is_guess: bool = False
    component: str
    layer: Layer
    type: FaultType
    where: str
    confidence: float
    """The probability that it failed the step."""
    explanation: str
    evidence_ids: list[str]
    chain: list[ChainLink]
    """From what the user saw to this cause."""
    doubts: list[str] = []
    """What speaks against it."""


class JoinedRequest(BaseModel):
    request_id: str
    request: str
    rule: JoinRule | None
    """`None` when the backend's records hold nothing of it."""
    candidates: int
    trace_id: str | None
    span_ids: list[str]
    """The span that received it first, then the first of those under it."""
    log_ids: list[str]
    services: list[str]


class ModelUse(BaseModel):
    name: str
    tokens: int
    dollars: float | None


class FailedTest(BaseModel):
    title: str
    file: str | None = None
    line: int | None = None
    """Of the call that failed."""


class PageSeen(BaseModel):
    """The page that the test was on when it failed."""

    url: str | None = None
    title: str | None = None
    notices: list[str] = []
    """Alerts, dialogs and error texts that were visible."""


class Analysis(BaseModel):
    format_version: int = 1
    verdict: Verdict
    summary: str
    confidence: float = 0
    """The probability that the verdict and its cause are right."""
    is_guess: bool = False
    """The test is blamed only because the page differs from what it asks, and nothing else explains that."""
    next_step: str = ""
    fingerprint: str = ""
    """Equal for failures with one cause, across tests, routes and runs. Empty when no cause is known."""
    test: FailedTest | None = None
    page: PageSeen | None = None
    journey: str | None = None
    causes: list[RankedCause] = []
    alternatives: list[RankedCause] = []
    chain: list[ChainLink] = []
    """The first cause's chain, or what supports another verdict."""
    collect: list[str] = []
    """Evidence that was missing and would settle or sharpen the answer."""
    compared_with_healthy: bool = False
    clock_skew_ms: float | None = None
    """How far the backend's clock is ahead of the browser's."""
    joins: list[JoinedRequest] = []
    blocks: list[Block] = []
    model: ModelUse | None = None
    """Set when the verdict and the causes are a model's."""

    @property
    def evidence_ids(self) -> list[str]:
        """The strongest citations: each cause's in turn, so that a second cause is not crowded out."""
        lists = [cause.evidence_ids for cause in self.causes] or [[i for link in self.chain for i in link.evidence_ids]]
        in_turn = [ids[place] for place in range(MAX_EVIDENCE_IDS) for ids in lists if place < len(ids)]
        return list(dict.fromkeys(in_turn))[:MAX_EVIDENCE_IDS]

    def best_guess(self) -> "Analysis":
        """The same analysis, with the best lead that explains something as its answer if it has no better one."""
        leads = sorted((lead for lead in self.alternatives if lead.confidence), key=lambda lead: lead.is_guess)
        if not (leads and (self.verdict == "insufficient_evidence" or self.is_guess)):
            return self
        best = leads[0]
        causes = [best] if best.verdict == "cause_found" else []
        answer = {"verdict": best.verdict, "summary": best.explanation, "chain": best.chain, "causes": causes}
        return self.model_copy(
            update=answer | {"confidence": best.confidence, "is_guess": best.is_guess, "alternatives": leads[1:]}
        )

    def to_diagnosis(self) -> Diagnosis:
        return Diagnosis(
            verdict=self.verdict,
            # A benchmark has one name for whatever stands before the app.
            causes=[
                SubmittedCause(
                    component=EDGE.name if c.layer == "infrastructure" else c.component, layer=c.layer, type=c.type
                )
                for c in self.causes
            ],
            explanation=" ".join(cause.explanation for cause in self.causes)
            or " ".join(dict.fromkeys([self.summary, *(link.text for link in self.chain)])),
            evidence_ids=self.evidence_ids,
            blocks=self.blocks,
            confidence=self.confidence,
        )
