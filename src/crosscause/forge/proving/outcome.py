"""How one run of a journey ended, in a form that two runs can be compared by."""

from typing import TYPE_CHECKING

from crosscause.cases.taxonomy import Strict
from crosscause.forge.checking.normaliser import normalise
from crosscause.lab.targets.target import Target

if TYPE_CHECKING:
    from crosscause.lab.browser.visit import Visit


class Outcome(Strict):
    faults: list[str]
    failures: list[str]
    """Each failed step with its normalised error."""
    fired: list[str]

    @classmethod
    def of(cls, visit: "Visit") -> "Outcome":
        failures = [
            f"step {number} ({step.title}): {_without_speeds(normalise(step.error or ''))}"
            for number, step in enumerate(visit.journey.steps, 1)
            if step.status == "failed"
        ]
        return cls(
            faults=[fault.id for fault in visit.faults], failures=failures + visit.unmet, fired=sorted(visit.fired)
        )

    def ends_like(self, other: "Outcome", target: Target) -> bool:
        """A site's data and random numbers are not ours to reset, so there it is enough that the same steps fail."""
        if target.settings.site:
            return [each.split()[1] for each in self.failures] == [each.split()[1] for each in other.failures]
        return self.failures == other.failures

    @property
    def summary(self) -> str:
        return "failed at " + " ".join(self.failures[0].split()) if self.failures else "passed"


def _without_speeds(text: str) -> str:
    """By how much a budget was overrun is no part of how a journey failed."""
    return text.replace("<slow>", "N ms").replace("<fast>", "N ms")
