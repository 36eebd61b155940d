"""The words in which a cause is stated, and how names are matched."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated, Literal
from unicodedata import normalize

from pydantic import BaseModel, BeforeValidator, ConfigDict

LAYERS = {
    "backend": "server code, its configuration or its store",
    "frontend": "code shipped to the page",
    "infrastructure": "the edge: proxy, CDN or network",
    "browser": "the user's own environment, such as denied storage or blocked cookies",
}
FAULT_TYPES = {
    "availability": "something is unreachable, or an error response stops the operation",
    "latency": "it works, but too slowly",
    "data": "a payload or stored state is empty, cut short, corrupt or wrong",
    "contract": "two sides disagree on a schema, a field, an event name or a cookie format",
    "auth": "authentication or authorisation refuses",
    "rate_limit": "requests are throttled",
    "asset": "a static file is missing, blocked or wrongly served, including by CSP or its MIME type",
}


@lru_cache(maxsize=4096)
def canonical(name: str) -> str:
    """Names match without regard to case or punctuation."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", name).casefold())


def spelled_as(words: Iterable[str]) -> BeforeValidator:
    """Accept any spelling of these words that `canonical` takes for the same."""
    spellings = {canonical(word): word for word in words}
    return BeforeValidator(lambda value: spellings.get(canonical(value), value) if isinstance(value, str) else value)


Layer = Annotated[Literal["backend", "frontend", "infrastructure", "browser"], spelled_as(LAYERS)]
FaultType = Annotated[
    Literal["availability", "latency", "data", "contract", "auth", "rate_limit", "asset"], spelled_as(FAULT_TYPES)
]
Family = Literal["baseline", "proxy", "flag", "compound", "mutation"]


class Strict(BaseModel):
    """Base of everything read from a file, so that a misspelt key is an error and not a silent default."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=True)


class Component(Strict):
    """A service or team that can own a fault."""

    name: str
    description: str = ""
    aliases: list[str] = []
    """Other names for it, such as its `service.name` in telemetry."""
    routes: list[str] = []
    """Glob patterns of the URL paths it owns. The longest matching pattern wins."""


EDGE = Component(name="edge", description="the proxy, CDN and network before the app", aliases=["proxy", "cdn"])
CLIENT = Component(name="client", description="the user's own browser", aliases=["browser"])


def with_standard_components(components: Iterable[Component]) -> list[Component]:
    """Every app also has an edge and a client."""
    listed = list(components)
    names = {canonical(component.name) for component in listed}
    return [*listed, *(standard for standard in (EDGE, CLIENT) if standard.name not in names)]


def resolve_component(name: str, components: Iterable[Component]) -> str:
    """The listed name for `name` or one of its aliases. An unlisted name is returned as it is."""
    listed, wanted = list(components), canonical(name)
    by_name = (component.name for component in listed if canonical(component.name) == wanted)
    by_alias = (component.name for component in listed if wanted in map(canonical, component.aliases))
    return next(by_name, None) or next(by_alias, name)


def route_owner(path: str, components: Iterable[Component]) -> str | None:
    owners = [
        (len(pattern), component.name)
        for component in components
        for pattern in component.routes
        if fnmatchcase(path, pattern)
    ]
    return max(owners)[1] if owners else None


class Cause(Strict):
    component: str
    layer: Layer
    type: FaultType

    def __str__(self) -> str:
        return f"{self.component}/{self.layer}/{self.type}"
