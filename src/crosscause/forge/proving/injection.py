"""The first layer of a captured case's provenance: what was injected, and the experiments that proved it."""

from crosscause.cases.label import Label, read_layer
from crosscause.cases.suite import Suite
from crosscause.cases.taxonomy import Strict
from crosscause.forge.proving.outcome import Outcome
from crosscause.lab.targets.faults import FaultSpec
from crosscause.lab.targets.scenario import Scenario, digest


class Injection(Strict):
    scenario: Scenario
    """Enough to capture the case again."""
    member: int
    """Which of the scenario's lookalikes this is, from 0."""
    faults: list[FaultSpec]
    inputs: str
    """A hash of the app, the journey and the faults as they were then."""
    recorded: Outcome
    experiments: list[Outcome]
    """The control, the repeat, and each part of a compound alone."""
    on_site: bool = False
    """The app was somebody else's, and already running."""

    @property
    def identity(self) -> str:
        """Two cases are duplicates when only their noise differs. Healthy cases have nothing else to differ in."""
        scenario = self.scenario
        company = sorted(map(repr, scenario.members)) if scenario.shared_backend else None
        injected = sorted(digest(*fault.injected) for fault in self.faults)
        noise = None if self.recorded.failures else scenario.seed
        return digest(scenario.target, scenario.journey, injected, company, noise)

    @classmethod
    def of(cls, label: Label) -> "Injection | None":
        """None for a case that no scenario made, such as one from a team's own tests."""
        stored = label.provenance.injection or {}
        return read_layer(label, "injection", cls, stored) if "scenario" in stored else None


def injections_in(suite: Suite) -> dict[str, Injection]:
    return {case_id: found for case_id, label in suite.labels().items() if (found := Injection.of(label))}
