"""A journey file: the steps a user takes, and what the user expects to see."""

import re
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from crosscause.cases.taxonomy import Strict
from crosscause.lab.targets.fields import FormatVersion, Milliseconds, Text, checking_a_regular_expression
from crosscause.lab.targets.variables import expand, variables_in

VERBS = ("goto", "reload", "click", "fill", "select", "check", "press", "expect", "expect_url")
CONDITIONS = ("text", "matches", "count", "min_count", "state", "css")

_NEED_A_VALUE = ("fill", "select", "press")


class JourneyStep(Strict):
    """One verb and its details. Selectors are Playwright's, and the first match is used."""

    title: Text | None = None
    goto: str | None = None
    """A path of the app."""
    reload: Literal[True] | None = None
    click: str | None = None
    fill: str | None = None
    select: str | None = None
    check: str | None = None
    press: str | None = None
    expect: str | None = None
    """With no condition, the element must be visible."""
    expect_url: Text | None = None
    """Text that the page's address must contain."""
    value: Text | None = None
    """What to fill in, select or press. With `expect`, the value that the field must hold.

    Here and in `goto`, `${NAME}` is a secret from the environment."""
    text: Text | None = None
    """Text that the element must contain."""
    matches: Text | None = None
    """A regular expression to be found in the element's text."""
    count: int | None = Field(default=None, ge=0)
    min_count: int | None = Field(default=None, ge=1)
    state: Literal["visible", "hidden", "enabled", "disabled", "loaded"] | None = None
    """`loaded` is for images."""
    css: dict[str, Text] | None = None
    """Computed styles that the element must have."""
    budget_ms: Milliseconds | None = None
    """The most time from the start of the last action to the end of this step. An overrun fails softly."""
    pause_ms: Milliseconds | None = None
    """How long the user looks at the page before this step."""
    timeout_ms: Milliseconds | None = None
    """How long this step waits for its element, if not as long as the journey's other steps."""
    soft: bool = False
    """Go on after this step fails, so that a later fault can show too."""
    snapshot: bool = False
    """Keep a screenshot, the page's structure and its storage. Failed steps and the last step always do."""

    @property
    def verb(self) -> str:
        return next(verb for verb in VERBS if getattr(self, verb) is not None)

    @property
    def subject(self) -> str:
        """The selector, path or text that follows the verb."""
        return "" if self.reload else str(getattr(self, self.verb))

    @property
    def caption(self) -> str:
        return self.title or f"{self.verb} {self.subject}".strip()

    @field_validator("matches")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        with checking_a_regular_expression():
            re.compile(pattern or "")
        return pattern

    @model_validator(mode="after")
    def _complete(self) -> Self:
        verbs = [verb for verb in VERBS if getattr(self, verb) is not None]
        if not verbs and (empty := [verb for verb in VERBS if verb in self.model_fields_set]):
            raise ValueError(f"{empty[0]} is empty: put a selector that starts with # in quotes")
        if len(verbs) != 1:
            raise ValueError(f"a step needs exactly one of {', '.join(VERBS)}")
        if self.verb in _NEED_A_VALUE and self.value is None:
            raise ValueError(f"{self.verb} needs a value")
        if self.verb not in (*_NEED_A_VALUE, "expect") and self.value is not None:
            raise ValueError(f"{self.verb} takes no value")
        if self.verb != "expect" and (stray := [name for name in CONDITIONS if getattr(self, name) is not None]):
            raise ValueError(f"{stray[0]} goes with expect, not with {self.verb}")
        if self.goto is not None and not self.goto.startswith("/"):
            raise ValueError("goto takes a path of the app, starting with /")
        return self


class Health(Strict):
    """What else fails a journey. It is checked in a last step, once the others have passed."""

    page_errors: bool = False
    """No uncaught exception."""
    console_errors: bool = False
    """No error in the console, such as a script that the browser refuses to run."""
    assets: bool = False
    """Every script, stylesheet, font and image loads."""
    request_budget_ms: Milliseconds | None = None
    ignore: list[Text] = []
    """Addresses and messages that contain one of these are harmless."""


class JourneyPlan(Strict):
    """The steps that a user takes, and what the user expects to see."""

    format_version: FormatVersion = 1
    name: str = Field(min_length=1, max_length=200)
    description: str = ""
    alert: str | None = None
    """The symptom with which every case of this journey opens. It must not hint at a cause."""
    timeout_ms: Milliseconds = 10_000
    """The longest wait for one step."""
    settle_ms: Milliseconds = 700
    """A step stops waiting once the page has had no request under way for this long."""
    health: Health | None = None
    steps: list[JourneyStep] = Field(min_length=1, max_length=200)
    aftermath: dict[str, int] = {}
    """For an app that takes deploys: facts of its stores that must hold afterwards. The report does not show them."""

    @property
    def secrets(self) -> dict[str, str]:
        """What its steps take from the environment, by the variable's name."""
        return variables_in(*(text for step in self.steps for text in (step.value, step.goto) if text))

    def filled_in(self) -> list[JourneyStep]:
        """The steps with their secrets. Their captions stay as they were written."""
        steps = []
        for number, step in enumerate(self.steps, 1):
            place = f"Journey {self.name}, step {number} ({step.caption})"
            texts = {name: expand(text, place) for name in ("value", "goto") if (text := getattr(step, name))}
            steps.append(step.model_copy(update={**texts, "title": step.caption}))
        return steps

    @model_validator(mode="after")
    def _opens_a_page(self) -> Self:
        if self.steps[0].verb != "goto":
            raise ValueError("the first step must be a goto")
        return self
