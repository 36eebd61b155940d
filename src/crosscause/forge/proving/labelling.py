"""From proven roles and frozen evidence to the parts of a label."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from crosscause.cases.label import Fault
from crosscause.cases.records import Change, Record
from crosscause.cases.taxonomy import CLIENT, EDGE, Cause, Component, Family, route_owner
from crosscause.cases.trace_context import trace_id_of
from crosscause.forge.proving.predicates import EvidenceFinder
from crosscause.forge.rejection import Rejection
from crosscause.lab.proxy.access_log import ProxiedExchange
from crosscause.lab.targets.faults import ChangeNote, FaultSpec
from crosscause.lab.targets.scenario import Faults

IDS_AT_EACH_END = 40

_FAMILY_OF_KIND: dict[str, Family] = {
    "proxy": "proxy",
    "browser": "proxy",
    "flag": "flag",
    "edits": "mutation",
    "patch": "mutation",
    "wait": "mutation",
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


def required_evidence(
    fault: FaultSpec, finder: EvidenceFinder, touched: Sequence[ProxiedExchange]
) -> list[list[Record]]:
    """One group of records for each thing that the fault must show. `touched` is what it changed at the edge."""
    groups = [
        (predicate.model_dump_json(exclude_defaults=True), finder.find(predicate)) for predicate in fault.evidence
    ]
    if fault.change and (deployed := _deploys_of(fault.change, finder)):
        # The same kind of record from before the deploy shows only what was normal.
        since = deployed[0].time_ns or 0
        groups = [(wanted, _from(since, records) or records) for wanted, records in groups]
        groups.append(("the change", list(deployed)))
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


def _deploys_of(note: ChangeNote, finder: EvidenceFinder) -> list[Change]:
    """A change that is only listed, without a diff, proves nothing."""
    return [change for change in finder.evidence.changes if change.diff and change.summary.startswith(note.summary)]


def _from(time_ns: int, records: Sequence[Record]) -> list[Record]:
    return [record for record in records if (getattr(record, "time_ns", None) or 0) >= time_ns]


def decisive_evidence(groups: Sequence[list[Record]], finder: EvidenceFinder) -> list[list[Record]]:
    """Backend evidence is this user's only through the request that carried its trace id, so that is decisive too."""
    backend = [record for group in groups for record in group if record.id.startswith(("span-", "log-"))]
    traces = {getattr(record, "trace_id", None) for record in backend} - {None}
    joining: list[Record] = [request for request in finder.evidence.requests if trace_id_of(request) in traces]
    if any(record in joining for group in groups for record in group):
        joining = []
    distinct = {tuple(record.id for record in group): _ends(group) for group in (joining, *groups) if group}
    return list(distinct.values())


def _ends(group: list[Record]) -> list[Record]:
    """Of a long run of like records, one cites the first, where trouble began, or the last, near the failure."""
    return group[:IDS_AT_EACH_END] + group[IDS_AT_EACH_END:][-IDS_AT_EACH_END:]
