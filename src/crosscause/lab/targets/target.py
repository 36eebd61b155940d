"""A target: an app to capture from, with its components, journeys and catalogue of faults."""

import os
from collections import Counter
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from crosscause.cases.taxonomy import Component, Strict, with_standard_components
from crosscause.errors import InputError, unknown_name
from crosscause.files import read_model
from crosscause.lab.targets.faults import Catalogue, ChangeNote, FaultSpec
from crosscause.lab.targets.fields import FormatVersion, Name, Text
from crosscause.lab.targets.journey import JourneyPlan
from crosscause.lab.targets.site_settings import FlagSource, Site, TelemetrySources

BUNDLED = Path(__file__).parents[2] / "catalogue"
TARGET_FILE = "target.yaml"


class Link(Strict):
    caller: str
    callee: str
    protocol: str | None = None


class LocalApp(Strict):
    """An app that is started afresh for every run."""

    package: str
    """The Python package that `python -m` starts."""
    source: list[str]
    """Glob patterns, from the folder that holds the package, of the source that agents may read and edits change."""
    history_seconds: float | None = Field(default=None, gt=0, le=3600)
    """For an app on real servers: how long it runs, and takes deploys, before each recorded journey."""

    @property
    def folder(self) -> Path:
        """The folder that holds the package."""
        try:
            spec = find_spec(self.package)
        except (ImportError, ValueError):
            spec = None
        if spec is None or not spec.submodule_search_locations:
            raise InputError(f"The app's package {self.package!r} is not installed. Correct `app.package`.")
        return Path(spec.submodule_search_locations[0]).parent


class TargetFile(Strict):
    """An app to capture from: where it runs, who owns what, and where its journeys and faults are."""

    format_version: FormatVersion = 1
    name: Name
    description: str = ""
    version: Text = "1"
    """The app's own, which each case records."""
    app: LocalApp | None = None
    site: Site | None = None
    """Instead of `app`: one that is already running."""
    flags: FlagSource | None = None
    """How to flip the site's flags."""
    telemetry: TelemetrySources = TelemetrySources()
    """Where the site's spans, logs and metrics come from."""
    components: list[Component]
    topology: list[Link] = []
    notes: list[str] = []
    """What every case tells its investigator."""
    public_cookies: list[str] = []
    """Names or glob patterns of cookies whose values are no secret, although they look like one."""
    keep_screenshots: bool = False
    """Keep the screenshots in which a secret can be read. Otherwise they are covered."""
    journeys: list[str] = ["journeys/*.yaml"]
    """Glob patterns of journey files, relative to this file."""
    faults: list[str] = ["faults/*.yaml"]
    """Glob patterns of fault files, relative to this file."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.app is None) == (self.site is None):
            raise ValueError("give `site: {url: ...}` for an app that is running, or else `app`, but not both")
        if self.app and (self.flags or self.telemetry != TelemetrySources()):
            raise ValueError("flags and telemetry go with site, not with app")
        return self


@dataclass(frozen=True)
class Target:
    path: Path
    settings: TargetFile
    journeys: dict[str, JourneyPlan]
    faults: dict[str, FaultSpec]
    changes: list[ChangeNote]

    @classmethod
    def find(cls, word: str, beside: Path = Path()) -> "Target":
        """The target that a user means by `word`. A folder of theirs comes before a shipped target of its name."""
        path = beside / word
        if word in shipped_targets() and not (path / TARGET_FILE).is_file():
            return cls.open(word)
        # Messages should not say scenarios/../target.yaml. Past a link, though, `..` leads elsewhere.
        short = Path(os.path.normpath(path))
        return cls.open(short if short.exists() and short.resolve() == path.resolve() else path)

    @classmethod
    def open(cls, place: str | Path) -> "Target":
        """Open a target file, a folder that holds one, or a shipped target by its name."""
        path = BUNDLED / place if isinstance(place, str) and place in shipped_targets() else Path(place)
        if path.is_dir():
            path /= TARGET_FILE
        if not path.is_file():
            unknown = unknown_name("target", str(place), shipped_targets())
            raise InputError(f"{unknown} Or give a target file's path, or start one with `crosscause init`.")
        settings = read_model(path, TargetFile)
        journeys = [read_model(file, JourneyPlan) for file in _matching(path.parent, settings.journeys)]
        catalogues = [read_model(file, Catalogue) for file in _matching(path.parent, settings.faults)]
        faults = [fault for catalogue in catalogues for fault in catalogue.faults]
        _refuse_repeats(path, "component", [component.name for component in settings.components])
        _refuse_repeats(path, "journey", [journey.name for journey in journeys])
        _refuse_repeats(path, "fault", [fault.id for fault in faults])
        target = cls(
            path,
            settings,
            {journey.name: journey for journey in journeys},
            {fault.id: fault for fault in faults},
            [change for catalogue in catalogues for change in catalogue.changes],
        )
        for fault in faults:
            target.check(fault)
        return target

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def takes_deploys(self) -> bool:
        return bool(self.settings.app and self.settings.app.history_seconds)

    @property
    def reference(self) -> str:
        """What opens this target again from any folder."""
        path = self.path.resolve()
        return path.parent.name if path.parent.parent == BUNDLED.resolve() else str(path)

    @property
    def host(self) -> str:
        """The name under which the browser sees a local app."""
        return f"{self.name.lower()}.test"

    @property
    def components(self) -> list[Component]:
        return with_standard_components(self.settings.components)

    def check(self, fault: FaultSpec) -> None:
        """Refuse a fault that speaks of a component or a journey that this target does not have."""
        if self.settings.site and fault.edits:
            raise InputError(f"{self.path}, fault {fault.id}: a site's source cannot be edited. Use `patch` instead.")
        if self.settings.site and fault.flag and not self.settings.flags:
            raise InputError(f"{self.path}, fault {fault.id}: the target has no way to flip a flag. Add `flags`.")
        if self.takes_deploys and (fault.proxy or fault.patch or (fault.edits and not fault.change)):
            remedy = "Give it `edits` and a `change`."
            raise InputError(f"{self.path}, fault {fault.id}: this app is broken by its deploys. {remedy}")
        causes = [fault.cause, *fault.alternatives] if fault.cause else fault.alternatives
        for kind, names, known in (
            ("component", [cause.component for cause in causes], [component.name for component in self.components]),
            ("fault", [fault.needs] if fault.needs else [], list(self.faults)),
            ("journey", [*fault.journeys, *fault.harmless_on], list(self.journeys)),
        ):
            for name in names:
                if name not in known:
                    raise InputError(f"{self.path}, fault {fault.id}: {unknown_name(kind, name, known)}")


def shipped_targets() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{TARGET_FILE}"))


def bundled_targets() -> list[str]:
    """Those whose apps need nothing but Crosscause. The other shipped targets need servers, or are sites."""
    apps = {name: read_model(BUNDLED / name / TARGET_FILE, TargetFile).app for name in shipped_targets()}
    return [name for name, app in apps.items() if app and not app.history_seconds]


def _matching(folder: Path, patterns: list[str]) -> list[Path]:
    try:
        return sorted({path for pattern in patterns for path in folder.glob(pattern)})
    except (NotImplementedError, ValueError, IndexError, OSError) as error:
        remedy = "Give patterns of files, relative to the target file."
        raise InputError(f"{folder / TARGET_FILE}: cannot search for {', '.join(patterns)}. {remedy}") from error


def _refuse_repeats(path: Path, kind: str, names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{path}: has {count} {kind}s called {name!r}. Give each its own name.")
