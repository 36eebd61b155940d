"""What an audit keeps of each run. It is small: screens and steps stay in the files they came from."""

from collections.abc import Iterable
from typing import NamedTuple

from crosscause.audit.findings import RunFinding
from crosscause.cases.taxonomy import Strict
from crosscause.cases.trajectory import Ending


class PersonLabel(Strict):
    author: str
    blind: bool
    verdict: str
    category: str | None = None
    note: str | None = None


class AuditedRun(Strict):
    id: str
    benchmark: str
    agent: str
    task_id: str
    attempt: str | None
    format: str
    source: str
    """The file or folder that it was read from, written as in `inputs`."""
    other_sources: list[str] = []
    """The files that held the rest of the run, such as its verdict."""
    group: str | None = None
    """In our own runs, the case's set of lookalikes."""
    passed: bool | None
    """The benchmark's own verdict, which nothing here changes."""
    score: float | None
    unscored_reason: str | None = None
    ending: Ending
    steps: int
    goal: str | None = None
    answer: str | None
    reference: str | None = None
    """What the checker wants, in words."""
    dollars: float | None
    missing: list[str]
    """Evidence that a reviewer would want, and the run does not have."""
    suspicion: float = 0
    """From 0 to 1: ranks how likely the verdict is to misstate whether the agent did the task."""
    signals: list[str] = []
    """What `suspicion` was worked out from."""
    findings: list[RunFinding] = []
    suggested: str | None = None
    """The detectors' label for the verdict."""
    suggested_category: str | None = None
    label: str | None = None
    """Settled by people or, failing them, by judges that agree."""
    category: str | None = None
    labelled_by: str | None = None
    """`people` or `judges`."""
    maintainer_label: str | None = None
    """Given on the audit's screen. It is not blind, so no estimate and no kappa uses it."""
    people: list[PersonLabel] = []
    """Each person's standing label, with their note."""

    @property
    def content_id(self) -> str:
        """The id without the number that tells identical runs apart."""
        return "-".join(self.id.split("-")[:2])


def by_suspicion(runs: Iterable[AuditedRun]) -> list[AuditedRun]:
    return sorted(runs, key=lambda run: -run.suspicion)


class Assignment(NamedTuple):
    run_id: str
    judge: str
    screenshots: bool


class Design(Strict):
    """How the sample was drawn, which the corrected rate depends on."""

    seed: int = 0
    size: int = 0
    check_share: float = 0.4
    """The share of the judges' agreements that people check."""
    judges: list[str] = []
    ablation: bool = False
    weights: dict[str, float] = {}
    """The runs drawn, each with the number of runs that it stands for."""

    def assignments(self, runs: Iterable[AuditedRun]) -> list[Assignment]:
        return [
            Assignment(run.id, judge, screenshots)
            for run in runs
            if run.id in self.weights
            for screenshots in ((True, False) if self.ablation and "screenshots" not in run.missing else (True,))
            for judge in self.judges
        ]


class Judgement(Strict):
    """What one judge made of one run: `answers` or an `error`, never both."""

    format_version: int = 1
    run_id: str
    judge: str
    screenshots: bool
    """False in the ablation."""
    answers: dict[str, str] | None = None
    error: str | None = None
    reply: str | None = None
    """`None` if the provider did not answer."""
    dollars: float | None = None

    @property
    def is_final(self) -> bool:
        """False after an outage, which says nothing of the run."""
        return self.answers is not None or self.reply is not None
