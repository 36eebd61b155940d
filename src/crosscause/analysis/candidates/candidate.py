"""A possible cause of the failed step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from crosscause.analysis.chain import Link
from crosscause.analysis.observed.exchange import Exchange
from crosscause.cases.taxonomy import Cause


@dataclass(eq=False)
class Candidate:
    verdict: Literal["cause_found", "test_fault", "stale_test", "setup_fault"]
    summary: str
    """One sentence that states the cause, in the evidence's own words."""
    links: Sequence[Link]
    """From the failed step to the cause. The answer puts the step and its page before them."""
    next_step: str
    features: set[str] = field(default_factory=set)
    """Keys of `analysis.choice.WEIGHTS` that hold for it."""
    certain: bool = False
    """A plain fact, such as a browser that is not installed. It wins without being weighed."""
    is_guess: bool = False
    """It says how the page differs from what the test asks, and nothing about why."""
    key: str = ""
    """Equal for one cause in several tests or runs. By default, the summary without its numbers and ids."""
    exchange: Exchange | None = None
    """The request that it is about."""
    time_ns: int = 0
    cause: Cause | None = None
    """For `cause_found`."""
    where: str = ""
    background: str = ""
    """Why it cannot have failed the step. It is then only mentioned."""


def holding(**features: object) -> set[str]:
    """The names of the features that are true: `holding(after_action=True, other_host=None)`."""
    return {name for name, value in features.items() if value}
