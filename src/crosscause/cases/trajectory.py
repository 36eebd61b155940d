"""One run of one agent on one task of any benchmark: what it was asked, did and saw, and the verdict it got.

`None` means "not recorded". Steps are counted from 1 in the order taken, whatever the source calls them.
"""

from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from crosscause.cases.diagnosis import Diagnosis
from crosscause.cases.label import Label

Ending = Literal["finished", "gave_up", "limit", "stopped", "error", "unknown"]
"""The agent ended the run, or called the task impossible; it met a limit; the environment ended it; a crash."""


class Screen(Struct, kw_only=True):
    """What the agent could see at one moment. For an agent without a screen, `text` is what its tool returned."""

    url: str | None = None
    text: str | None = None
    image: Path | bytes | None = None


class RunStep(Struct, kw_only=True):
    """One step. Formats that store the screen before each action are shifted, so that here it always follows."""

    action: str
    reasoning: str | None = None
    error: str | None = None
    """Why the environment or the harness refused the action."""
    time: str | None = None
    after: Screen = field(default_factory=Screen)
    evidence_ids: list[str] = []
    """In our own runs, the evidence that this step returned."""


class Requirement(Struct, kw_only=True):
    """One thing that the benchmark's checker demands. All of a task's checks must hold."""

    kind: Literal["answer", "excludes", "impossible", "url", "state", "unchanged"]
    accepted: list[str] = []
    """Any one of these serves. For `excludes`, none may be said. For `state`, a description."""
    by_model: bool = False
    """A model decides it, so its wording is free."""


class Trajectory(Struct, kw_only=True):
    benchmark: str
    agent: str
    task_id: str
    attempt: str | None = None
    """What tells repeats of one task apart: a seed, an epoch or a trial's name."""
    format: str = ""
    source: str = ""
    """The file or folder that it was read from."""
    other_sources: list[str] = []
    """The files that held the rest of the run, such as its verdict."""
    position: int = 0
    """Where it stands among all the runs that were read."""
    goal: str | None = None
    checks: list[Requirement] = []
    start: Screen = field(default_factory=Screen)
    steps: list[RunStep] = []
    answer: str | None = None
    answer_is_blank: bool = False
    """The record has a place for the answer, and it is empty."""
    patch: str | None = None
    """The diff that was handed in. It is empty if the agent changed nothing."""
    ending: Ending = "unknown"
    error: str | None = None
    """What the harness said when it crashed or stopped the run."""
    passed: bool | None = None
    """A run with no verdict is unscored, not failed."""
    score: float | None = None
    grader_reply: str | None = None
    """What a model grader wrote."""
    checker_output: str | None = None
    """What a scripted checker printed."""
    checker_error: str | None = None
    """Why the checker gave no result of its own."""
    tests_run: int | None = None
    unscored_reason: str | None = None
    """What the user must do for the run to get its verdict."""
    cost_usd: float | None = None
    diagnosis: Diagnosis | None = None
    label: Label | None = None
    """With `diagnosis`, only for our own runs."""

    @property
    def screens(self) -> list[Screen]:
        """`screens[n]` follows step `n`."""
        return [self.start, *(step.after for step in self.steps)]

    def checks_of(self, kind: str) -> list[Requirement]:
        return [check for check in self.checks if check.kind == kind]
