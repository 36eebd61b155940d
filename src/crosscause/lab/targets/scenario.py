"""A scenario file: which journey to take on which target, and with what injected."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, model_validator

from crosscause.cases.taxonomy import Strict
from crosscause.errors import InputError, unknown_name
from crosscause.files import read_model
from crosscause.lab.targets.faults import FaultSpec
from crosscause.lab.targets.fields import FormatVersion
from crosscause.lab.targets.journey import JourneyPlan
from crosscause.lab.targets.target import TARGET_FILE, Target

MAX_GROUP = 6
MAX_FAULTS = 3
USUAL_SHOPPERS = 12
SUFFIXES = (".yaml", ".yml", ".json")

Faults = tuple[FaultSpec, ...]


def _form(value: Any) -> str:
    return "name" if isinstance(value, str) else "inline"


FaultChoice = Annotated[Annotated[str, Tag("name")] | Annotated[FaultSpec, Tag("inline")], Discriminator(_form)]
FaultList = Annotated[list[FaultChoice], Field(max_length=MAX_FAULTS)]
JourneyChoice = Annotated[Annotated[str, Tag("name")] | Annotated[JourneyPlan, Tag("inline")], Discriminator(_form)]


class Scenario(Strict):
    """Which journey to take on which target, and with what injected."""

    format_version: FormatVersion = 1
    target: str
    """A bundled target's name, or the path of a target file."""
    journey: JourneyChoice
    """One of the target's journeys, the path of a journey file, or a journey written out."""
    faults: FaultList = []
    """Ids from the target's catalogue, or faults written out. None makes a healthy case."""
    lookalikes: list[FaultList] = Field(default=[], max_length=MAX_GROUP)
    """Instead of `faults`: the faults of each of several cases, which share their noise, changes and alert."""
    shared_backend: bool = False
    """The lookalikes are visitors of one running app, and each meets only their own faults."""
    seed: int = Field(default=0, ge=0)
    shoppers: int = Field(default=USUAL_SHOPPERS, ge=0, le=200)
    """How many background users a bundled app has. A site has its own."""
    alert: str | None = None
    split: str | None = None
    skip: str | None = None
    """Why `capture` should pass over this scenario, such as a feature that the app no longer has."""

    @property
    def members(self) -> list[FaultList]:
        return self.lookalikes or [self.faults]

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.faults and self.lookalikes:
            raise ValueError("give faults or lookalikes, not both")
        if self.shared_backend and len(self.lookalikes) < 2:
            raise ValueError("shared_backend needs at least two lookalikes")
        return self


@dataclass(frozen=True)
class Experiment:
    """A scenario with its names looked up."""

    scenario: Scenario
    target: Target
    plan: JourneyPlan
    members: list[Faults]

    @classmethod
    def read(cls, path: Path, instead: Target | None = None) -> "Experiment":
        scenario = read_model(path, Scenario, "Correct it: a scenario names a target, a journey and its faults.")
        try:
            target = instead or Target.find(scenario.target, path.parent)
            # A label keeps its scenario, which must then stand without the files beside it.
            whole: dict[str, Any] = {"target": target.reference}
            if isinstance(scenario.journey, str) and scenario.journey.lower().endswith(SUFFIXES):
                whole["journey"] = read_model(path.parent / scenario.journey, JourneyPlan)
            return cls.of(scenario.model_copy(update=whole), target)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

    @classmethod
    def of(cls, scenario: Scenario, target: Target) -> "Experiment":
        plan = scenario.journey
        if isinstance(plan, str):
            if plan not in target.journeys:
                raise InputError(f"{unknown_name('journey', plan, target.journeys)} Or give a journey file's path.")
            plan = target.journeys[plan]
        if plan.aftermath and not target.takes_deploys:
            raise InputError(f"Journey {plan.name}: this app cannot report an `aftermath`. Check it in a step instead.")
        members = [_look_up(choices, target) for choices in scenario.members]
        if scenario.shared_backend and target.takes_deploys:
            raise InputError("This app has one recorded visitor. Leave out shared_backend.")
        if scenario.shared_backend and any(fault.edits for faults in members for fault in faults):
            raise InputError("Edits change the app for every visitor. Leave out shared_backend.")
        if scenario.shared_backend and target.settings.site and any(f.flag for faults in members for f in faults):
            raise InputError("A site's flags are on for every visitor. Leave out shared_backend.")
        return cls(scenario, target, plan, members)

    @property
    def alert(self) -> str:
        return self.scenario.alert or self.plan.alert or f"The {self.plan.name} journey is reported as failing."


def scenario_files(path: Path) -> list[Path]:
    """The file itself, those in a folder, or those in a target folder's `scenarios`."""
    if not path.is_dir():
        return [path]
    folder = path / "scenarios" if (path / TARGET_FILE).exists() else path
    files = sorted(file for file in folder.glob("*") if file.suffix.lower() in SUFFIXES)
    if not files:
        raise InputError(f"{folder}: holds no scenario file. Write one, or let `crosscause forge` propose them.")
    return files


def _look_up(choices: Sequence[str | FaultSpec], target: Target) -> Faults:
    faults = []
    for choice in choices:
        if isinstance(choice, str):
            if choice not in target.faults:
                raise InputError(unknown_name("fault", choice, target.faults))
            faults.append(target.faults[choice])
        else:
            target.check(choice)
            named = "id" in choice.model_fields_set
            faults.append(choice if named else choice.model_copy(update={"id": f"fault-{digest(choice)[:6]}"}))
    if len({fault.id for fault in faults}) < len(faults):
        raise InputError("One case names the same fault twice. Give each fault once, under an id of its own.")
    return tuple(faults)


def digest(*parts: object) -> str:
    """A hash that is the same in every process, for ids and for telling what has changed."""
    texts = (part.model_dump_json(exclude_defaults=True) if isinstance(part, Strict) else repr(part) for part in parts)
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()
