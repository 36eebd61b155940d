"""The component in which a fault began, and the evidence that leads there from a request."""

from dataclasses import dataclass, replace

from crosscause.analysis.chain import Link
from crosscause.cases.taxonomy import CLIENT, EDGE, FaultType, Layer


@dataclass(frozen=True)
class Origin:
    component: str
    layer: Layer
    type: FaultType
    links: tuple[Link, ...] = ()
    decisive: Link | None = None
    """The last link, when a record states the fault. Without one, the component is only inferred."""
    where: str | None = None
    """Given when it is more exact than the request."""
    advice: str = ""

    def after(self, *links: Link) -> "Origin":
        """The same origin, reached through these links first."""
        return replace(self, links=(*links, *self.links))


def in_backend(component: str, fault_type: FaultType, decisive: Link | None = None, where: str | None = None) -> Origin:
    return Origin(component, "backend", fault_type, decisive=decisive, where=where)


def in_page(component: str, fault_type: FaultType, decisive: Link | None = None) -> Origin:
    return Origin(component, "frontend", fault_type, decisive=decisive)


def at_edge(fault_type: FaultType, decisive: Link, advice: str = "") -> Origin:
    return Origin(EDGE.name, "infrastructure", fault_type, decisive=decisive, advice=advice)


def in_browser(fault_type: FaultType, decisive: Link | None = None) -> Origin:
    return Origin(CLIENT.name, "browser", fault_type, decisive=decisive)
