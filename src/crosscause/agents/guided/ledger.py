"""The hypotheses of one inquiry, with the evidence for and against each."""

from collections.abc import Callable, Collection
from typing import Literal

from pydantic import Field

from crosscause.cases.taxonomy import Strict
from crosscause.tools.tool import ToolError, ToolResult, ToolSpec, plain_schema
from crosscause.tools.toolbox import read_arguments


class Hypothesis(Strict):
    name: str
    """A short name. Use it again to update the hypothesis."""
    claim: str
    scope: str
    """The component, or the source file, where the fault would lie."""
    status: Literal["open", "supported", "refuted"] = "open"
    evidence_for: list[str] = Field(default=[], description="Evidence ids, or file:line.")
    evidence_against: list[str] = Field(default=[], description="Evidence ids, or file:line.")

    def __str__(self) -> str:
        support, doubt = (", ".join(items) or "nothing" for items in (self.evidence_for, self.evidence_against))
        return f"{self.name} [{self.status}] in {self.scope}: {self.claim} For: {support}. Against: {doubt}."


RECORD = ToolSpec(
    "record_hypothesis",
    "Add a hypothesis to your ledger, or update one. It can go in the same turn as other calls.",
    plain_schema(Hypothesis),
)


class HypothesisLedger:
    def __init__(self) -> None:
        self.hypotheses: dict[str, Hypothesis] = {}
        self._turn_stated: dict[str, int] = {}
        self._turn_updated: dict[str, int] = {}

    def record(self, arguments: str, turn: int, can_cite: Callable[[str], bool]) -> ToolResult:
        try:
            hypothesis = read_arguments(Hypothesis, arguments)
        except ToolError as error:
            return ToolResult(f"Not recorded. {error}", is_error=True)
        if unseen := [item for item in (*hypothesis.evidence_for, *hypothesis.evidence_against) if not can_cite(item)]:
            advice = "Give evidence ids that you were shown, or file:line of what you have read."
            return ToolResult(f"Not recorded. You were not shown {', '.join(unseen)}. {advice}", is_error=True)
        earlier = self.hypotheses.get(hypothesis.name)
        if earlier is None or earlier.scope != hypothesis.scope:
            self._turn_stated[hypothesis.name] = turn
        self.hypotheses[hypothesis.name], self._turn_updated[hypothesis.name] = hypothesis, turn
        return ToolResult(str(self))

    def has_tested_rival(self, is_outside: Callable[[str], bool], turns_of_looks: Collection[int]) -> bool:
        """Tested: stated, new evidence fetched and, in a later turn that could read it, settled with a citation."""
        return any(
            is_outside(hypothesis.scope)
            and any(self._turn_stated[name] <= look < self._turn_updated[name] for look in turns_of_looks)
            and hypothesis.status != "open"
            and bool(hypothesis.evidence_for or hypothesis.evidence_against)
            for name, hypothesis in self.hypotheses.items()
        )

    def __str__(self) -> str:
        return "\n".join(["Ledger:", *(f"- {hypothesis}" for hypothesis in self.hypotheses.values())])
