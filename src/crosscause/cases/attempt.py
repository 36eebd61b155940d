"""A finished attempt of one agent at one case. It holds what scoring needs, and no score."""

from typing import Literal, get_args

from pydantic import BaseModel

from crosscause.cases.diagnosis import Diagnosis

Outcome = Literal["submitted", "invalid_submission", "no_submission", "infrastructure_error"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


class Usage(BaseModel, frozen=True):
    """What model replies cost. The cache counts are parts of `input_tokens`."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    dollars: float | None = 0.0
    """`None` when any part had no known price."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        parts = {name: (value, getattr(other, name)) for name, value in self}
        return Usage.model_validate({name: None if None in both else sum(both) for name, both in parts.items()})


def attempt_key(case_id: str, repeat: int) -> str:
    return f"{case_id}.{repeat}"


class Attempt(BaseModel):
    case_id: str
    case_hash: str = ""
    repeat: int = 1
    outcome: Outcome
    reason: str | None = None
    """Why it did not end in a submission."""
    diagnosis: Diagnosis | None = None
    tools_called: list[str] = []
    evidence_seen: list[str] = []
    usage: Usage = Usage()
    """Over all tries, the failed ones too."""
    seconds: float = 0.0

    @property
    def key(self) -> str:
        return attempt_key(self.case_id, self.repeat)
