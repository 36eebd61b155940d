"""flagd's flag files. A flag's value is that of its default variant: `state: ENABLED` does not mean that it is on."""

from collections.abc import Iterator
from typing import Any

from crosscause.cases.records import FlagState
from crosscause.ingest.reading import Reading
from crosscause.ingest.values import Json, mapping, mappings, shallow, text


def _flags(document: Json) -> Iterator[Any]:
    """A file of flagd's own, or the Kubernetes resource that wraps one."""
    flags = mapping(mapping(document.get("spec")).get("flagSpec", document)).get("flags")
    yield from mappings(flags)
    yield from (flag | {"key": name} if isinstance(flag, dict) else flag for name, flag in mapping(flags).items())


def is_flagd(document: Json) -> bool:
    return document.get("flags") == {} or any("variants" in mapping(flag) for flag in _flags(document))


def read_flagd(document: Json, reading: Reading) -> None:
    reading.add("flags", list(reading.each(_flags(document), _state)))


def _state(flag: Json) -> FlagState:
    """A flag that is disabled, or has no default, leaves its value to the application: it has no variant."""
    name = text(flag.get("key"))
    if text(flag.get("state")).upper() == "DISABLED":
        return FlagState(name=name)
    variants = {text(variant): value for variant, value in mapping(flag.get("variants")).items()}
    variant = text(flag.get("defaultVariant"))
    return FlagState(
        name=name,
        variant=variant or None,
        value=shallow(variants.get(variant)),
        depends_on_context=bool(flag.get("targeting")),
    )
