"""From proven roles and frozen evidence to the parts of a label."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from crosscause.cases.label import Fault
from crosscause.cases.records import Record
from crosscause.cases.taxonomy import CLIENT, EDGE, Cause, Component, Family, route_owner
from crosscause.cases.trace_context import trace_id_of
from crosscause.forge.proving.predicates import EvidenceFinder
from crosscause.forge.rejection import Rejection
from crosscause.lab.proxy.access_log import Exchange
from crosscause.lab.targets.faults import FaultSpec
from crosscause.lab.targets.scenario import Faults

MOST_IDS_IN_GROUP = 40

_FAMILY_OF_KIND: dict[str, Family] = {
    "proxy": "proxy",
    "browser": "proxy",
    "flag": "flag",
    "edits": "mutation",
    "patch": "mutation",
}


def family_of(faults: Faults, *, healthy: bool) -> Family:
    """A fault of the user's browser counts with the proxy's: both lie between the user and the app."""
    return "baseline" if healthy else "compound" if len(faults) > 1 else _FAMILY_OF_KIND[faults[0].kind]


def state_fault(fault: FaultSpec, components: Sequence[Component], paths: Sequence[str] = ()) -> Fault:
    """The cause with its accepted alternatives. `paths` are those on which a proxy rule fired."""
    if fault.proxy:
        own_type = fault.cause.type if fault.cause else fault.proxy.fault_type
        types = [own_type, *(cause.type for cause in fault.alternatives)]
        owners = [route_owner(urlsplit(path).path, components) for path in paths or [fault.proxy.path]]
        accepted = [
            Cause(component=component, layer="infrastructure", type=fault_type)
            for fault_type in dict.fromkeys(types)
            for component in (EDGE.name, *sorted({owner for owner in owners if owner} - {EDGE.name}))
        ]
    else:
        accepted = [fault.cause or Cause(component=CLIENT.name, layer="browser", type="data"), *fault.alternatives]
    return Fault(**accepted[0].model_dump(), alternatives=accepted[1:], description=fault.description)


def required_evidence(fault: FaultSpec, finder: EvidenceFinder, touched: Sequence[Exchange]) -> list[list[Record]]:
    """One group of records for each thing that the fault must show. `touched` is what it changed at the edge."""
    groups = [
        (predicate.model_dump_json(exclude_defaults=True), finder.find(predicate)) for predicate in fault.evidence
    ]
    if fault.proxy:
        request_ids = {exchange.request_id for exchange in touched}
        traces = {None, *(exchange.trace_id for exchange in touched)}
        paths = {urlsplit(exchange.path).path for exchange in touched}
        requests: list[Record] = [
            request
            for request in finder.evidence.requests
            if urlsplit(request.url).path in paths and trace_id_of(request) in traces
        ]
        logs: list[Record] = [log for log in finder.logs if log.service == EDGE.name and log.request_id in request_ids]
        groups += [("the request", requests), ("the edge's log line", logs)]
    for wanted, records in groups:
        if not records:
            raise Rejection("evidence_missing", f"{fault.id} should show {wanted}, which the recording does not hold.")
    return [records for _, records in groups]


def decisive_evidence(groups: Sequence[list[Record]], finder: EvidenceFinder) -> list[list[Record]]:
    """Backend evidence is this user's only through the request that carried its trace id, so that is decisive too."""
    backend = [record for group in groups for record in group if record.id.startswith(("span-", "log-"))]
    traces = {getattr(record, "trace_id", None) for record in backend} - {None}
    joining: list[Record] = [request for request in finder.evidence.requests if trace_id_of(request) in traces]
    if any(record in joining for group in groups for record in group):
        joining = []
    distinct = {
        tuple(record.id for record in group): group[:MOST_IDS_IN_GROUP] for group in (joining, *groups) if group
    }
    return list(distinct.values())
