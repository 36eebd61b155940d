"""A possible cause of the failed step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from crosscause.analysis.chain import Cited
from crosscause.analysis.observed.exchange import Exchange
from crosscause.cases.taxonomy import Cause

Kind = Literal[
    "server_error",  # A 5xx, no reply, or a reply that reports a failure or cannot be read.
    "refused",  # A 4xx, or a redirect to sign in.
    "broken_script",
    "script_threw",
    "minor_error",  # A broken style sheet or picture, or an error that the page only printed.
    "error_shown",
    "logged_error",
    "state_lost",  # A cookie, a stored value or an event did not arrive.
    "slow",
    "differs",  # From the passing run.
    "wrong_content",  # What the page shows was wrong before it reached the page.
    "odd_reply",  # It is empty, unused, or changed by the proxy.
    "no_reaction",  # Nothing failed, and the page did not do its part.
]
"""The first feature of a fault of the app."""

FAILED_REQUESTS = {"server_error", "refused", "broken_script"}
PLAIN_ERRORS = FAILED_REQUESTS | {"script_threw"}
GUESSES = {"unexplained", "element_blocked"}
_INFERRED = {
    *("differs", "wrong_content", "odd_reply", "no_reaction", "untied", "unrecorded"),
    *("plausible", "input_refused", *GUESSES),
}


@dataclass(eq=False)
class Candidate:
    verdict: Literal["cause_found", "test_fault", "stale_test", "setup_fault"]
    summary: str
    """One sentence that states the cause, in the evidence's own words."""
    links: Sequence[Cited]
    """From the failed step to the cause. The answer puts the step and its page before them."""
    next_step: str
    features: set[str] = field(default_factory=set)
    """Keys of `analysis.choice.WEIGHTS` that hold for it."""
    certain: bool = False
    """A plain fact, such as a browser that is not installed. It wins without being weighed."""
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

    @property
    def is_guess(self) -> bool:
        """It blames the test because the page differs from what the test asks, and says nothing about why."""
        return bool(self.features & GUESSES) and "test_changed" not in self.features

    @property
    def is_inferred(self) -> bool:
        """No record states the fault, or nothing but its time ties it to the failed step."""
        is_traced = "page_in_error" in self.features and self.features & {"holds_the_value", "stated_by_backend"}
        is_hint = "error_shown" in self.features and not is_traced
        is_hint = is_hint or ("logged_error" in self.features and not self.features & {"new", "has_effect"})
        return is_hint or bool(self.features & _INFERRED)


def holding(**features: object) -> set[str]:
    """The names of the features that are true: `holding(after_action=True, other_host=None)`."""
    return {name for name, value in features.items() if value}
