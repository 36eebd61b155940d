"""What one run of the app is to be: its releases in order, and what happens around it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).parents[2]
SOURCE = (
    *("market/deploy/*", "market/runtime/*.py", "market/services/*.py", "market/web/**/*.js"),
    *("apps/kit/errors.py", "apps/kit/tracing.py", "apps/kit/web/*", "apps/shop/web/**/*.*"),
)


@dataclass
class Deploy:
    second: float
    service: str
    version: str
    files: dict[str, str]
    """The files that it changes, whole."""
    canary: str | None = None
    """`met` or `missed`: it goes only to the replica that serves the plan's visitor, or only to the other."""


@dataclass
class Instance:
    """One version of a service, as one replica runs it."""

    service: str
    replica: str
    version: str
    files: Mapping[str, str]
    otlp: str | None


@dataclass
class Plan:
    seed: int = 0
    seconds: float = 0
    """How long the app runs before it says that it is ready."""
    visitor: str = ""
    """The one whose charges are reported at the end."""
    deploys: list[Deploy] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    """What goes wrong outside the app, from `flags_second` on."""
    flags_second: float = 0
    otlp: str | None = None
    logs: str | None = None
    """A folder to which logs and metrics are copied at the end."""


def first_release() -> dict[str, str]:
    paths = (path for pattern in SOURCE for path in ROOT.glob(pattern))
    return {path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8") for path in paths}
