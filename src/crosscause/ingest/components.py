"""The components of an imported app: from the user's file, or else from the services in its evidence."""

from pathlib import Path
from typing import Any

from pydantic import field_validator

from crosscause.cases.evidence import Evidence
from crosscause.cases.taxonomy import Component, Strict, canonical, resolve_component, with_standard_components
from crosscause.errors import InputError
from crosscause.files import read_model
from crosscause.ingest.formats.spans import UNKNOWN_SERVICE

_MOST_SERVICES = 500


class ComponentsFile(Strict, defer_build=True):
    format_version: int = 1
    components: list[Component]

    @field_validator("components", mode="before")
    @classmethod
    def _without_empty_keys(cls, listed: Any) -> Any:
        """Drop keys such as `description:` with nothing after them, which YAML reads as null."""
        if not isinstance(listed, list):
            return listed
        return [
            {key: value for key, value in item.items() if value is not None} if isinstance(item, dict) else item
            for item in listed
        ]


def read_components(path: Path) -> list[Component]:
    remedy = "It should hold `components:`, a list in which each has a name and may have aliases and routes."
    components = read_model(path, ComponentsFile, remedy).components
    owners: dict[str, str] = {}
    for component in components:
        for key, name in {canonical(name): name for name in (component.name, *component.aliases)}.items():
            if key in owners:
                raise InputError(f"{path}: {name!r} names both {owners[key]} and {component.name}. Keep one.")
            owners[key] = component.name
    return components


def with_seen_services(listed: list[Component], evidence: Evidence) -> list[Component]:
    """Add the services that left spans, logs or changes and that the user did not list."""
    services = {change.service for change in evidence.changes}
    for table in (evidence.spans, evidence.logs):
        if table.path:
            rows = table.query(
                f"SELECT service FROM records GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {_MOST_SERVICES}"
            )
            services.update(service for (service,) in rows)
    known = with_standard_components(listed)
    names = {component.name for component in known}
    unlisted = {
        canonical(service): service
        for service in sorted(services - {UNKNOWN_SERVICE})
        if resolve_component(service, known) not in names
    }
    return [*listed, *(Component(name=service) for service in unlisted.values())]
