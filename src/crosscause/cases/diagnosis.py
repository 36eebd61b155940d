"""What an agent answers."""

from typing import Annotated, Literal, Self, get_args

from pydantic import ConfigDict, Field, model_validator

from crosscause.cases.taxonomy import Cause, Strict, spelled_as

MAX_EVIDENCE_IDS = 10

TestVerdict = Literal["stale_test", "test_fault"]
Verdict = Literal["cause_found", "healthy", "insufficient_evidence", TestVerdict, "setup_fault"]


class Block(Strict):
    """Consecutive source lines, counted from 1. `end_line` is inclusive everywhere inside Crosscause."""

    file: str
    function: str = ""
    start_line: int = Field(ge=1)
    end_line: int = Field(ge=1)
    reason: str = ""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.end_line < self.start_line:
            raise ValueError(f"end_line {self.end_line} lies before start_line {self.start_line}")
        return self


class SubmittedCause(Cause):
    """A right answer is not refused for saying more than was asked."""

    model_config = ConfigDict(extra="ignore", from_attributes=True)


class Diagnosis(Strict):
    model_config = ConfigDict(extra="ignore")

    verdict: Annotated[Verdict, spelled_as(get_args(Verdict))]
    causes: list[SubmittedCause] = []
    explanation: str = ""
    evidence_ids: list[str] = Field(default=[], max_length=MAX_EVIDENCE_IDS)
    blocks: list[Block] = []
    confidence: float | None = Field(default=None, ge=0, le=1)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.verdict == "cause_found" and not (self.causes or self.blocks):
            raise ValueError("the verdict cause_found needs at least one cause or block")
        if self.verdict == "healthy" and self.causes:
            raise ValueError("the verdict healthy takes no causes")
        return self
