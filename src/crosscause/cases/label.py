"""The answer to a case, and how it was established. No tool can reach one."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, TypeAdapter, ValidationError

from crosscause.cases.diagnosis import Block, TestVerdict
from crosscause.cases.taxonomy import Cause, Family, Strict
from crosscause.errors import InputError
from crosscause.files import describe_invalid

T = TypeVar("T")


def _filled(items: list[T]) -> list[T]:
    if not items:
        raise ValueError("is empty, so no answer could match it")
    return items


EvidenceId = Annotated[str, AfterValidator(lambda text: text.strip().lower())]


class Fault(Cause):
    """A cause, masked fault or decoy, with every other way in which a careful engineer could state it."""

    alternatives: list[Cause] = []
    description: str = ""

    @property
    def accepted(self) -> list[Cause]:
        return [Cause(component=self.component, layer=self.layer, type=self.type), *self.alternatives]


class ToolCall(Strict):
    tool: str
    arguments: dict[str, Any] = {}


class Provenance(Strict):
    """The three layers of annotation are kept apart. One that did not happen is `None`."""

    method: Literal["experiment", "stated", "mined", "upstream"]
    author: str | None = None
    confirmed: bool = True
    """False for a mined candidate that nobody has looked at."""
    injection: dict[str, Any] | None = None
    review: dict[str, Any] | None = None
    human_check: dict[str, Any] | None = None
    origin: dict[str, Any] = {}
    """For code cases: the issue, the fix and the upstream classification."""


class Label(Strict):
    format_version: int = 1
    case_id: str
    family: Family | None = None
    mechanisms: list[str] = []
    group: str | None = None
    """Cases that were designed together. Without one, a case is its own group."""
    verdict: TestVerdict | None = None
    """Instead of causes: the app is fine, and the test is at fault. Either of these verdicts is then right."""
    causes: list[Fault] = []
    masked: list[Fault] = []
    decoys: list[Fault] = []
    decisive_evidence: list[Annotated[list[EvidenceId], AfterValidator(_filled)]] = []
    """Groups of evidence ids. Any one id serves for its group."""
    reference_path: list[ToolCall] = []
    block_sets: list[list[Block]] = []
    """Alternative sets of gold source blocks. The best match scores."""
    provenance: Provenance

    @property
    def healthy(self) -> bool:
        return not (self.causes or self.block_sets or self.verdict)


def read_layer(label: Label, layer: str, shape: type[T], stored: object) -> T:
    """Validate a part of a provenance. Only those who need a layer read it, so it fails later than its label."""
    try:
        return TypeAdapter(shape).validate_python(stored)
    except ValidationError as error:
        problem = f"in provenance.{layer}, {describe_invalid(error)}"
        raise InputError(f"labels/{label.case_id}.json: {problem}. Restore it from a copy.") from None
