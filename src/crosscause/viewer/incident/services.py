"""The service graph, and the way through it from the user to each cause."""

from collections import Counter, defaultdict
from itertools import groupby, pairwise

from crosscause.analysis.incident import Incident
from crosscause.analysis.result import Analysis, RankedCause
from crosscause.cases.taxonomy import CLIENT, EDGE
from crosscause.viewer.incident.bulk import IS_CALL
from crosscause.viewer.listing import Document

MAX_NODES = 80


def failing_path(incident: Incident, cause: RankedCause) -> list[str]:
    """The components that the cited request went through, as far as the one that is blamed."""
    run, cited, owner = incident.run, set(cause.evidence_ids), incident.owners.of_service
    path = [CLIENT.name] if run.has_browser else []
    exchanges = [e for e in run.exchanges if e.id in cited] or [
        e for e in run.exchanges if e.trace and not cited.isdisjoint(span.id for span in e.trace.spans)
    ]
    if exchange := min(exchanges, key=lambda e: [*cause.evidence_ids, e.id].index(e.id), default=None):
        if exchange.gateway or any(edge.callee == EDGE.name for edge in run.evidence.topology):
            path.append(EDGE.name)
        if trace := exchange.trace:
            blamed = [span for span in trace.spans if owner(span.service) == cause.component]
            ends = [span for span in blamed if span.id in cited] or blamed or [s for s in trace.spans if s.id in cited]
            lineage = max(map(trace.lineage, ends), key=len, default=[trace.entry])
            path += [owner(span.service) for span in lineage]
    path.append(cause.component)
    return [name for name, _ in groupby(path[: path.index(cause.component) + 1])]


def service_graph(incident: Incident, analysis: Analysis | None) -> Document:
    """Calls and failures are counted over all users, so a service may be failing without being a cause."""
    evidence, owner = incident.run.evidence, incident.owners.of_service
    calls, failures = Counter[str](), Counter[str]()
    services: dict[str, list[str]] = defaultdict(list)
    for service, count, failed in evidence.spans.query(
        f"SELECT service, count(*), count_if(failed) FROM records WHERE {IS_CALL} GROUP BY 1 ORDER BY 1"
    ):
        services[owner(service)].append(service)
        calls[owner(service)] += count
        failures[owner(service)] += failed
    traced = evidence.spans.query(
        "SELECT DISTINCT parent.service, child.service FROM records parent JOIN records child "
        "ON child.trace_id = parent.trace_id AND child.parent_id = parent.span_id WHERE parent.service <> child.service"
    )
    edges = {(edge.caller, edge.callee) for edge in evidence.topology} | {(owner(a), owner(b)) for a, b in traced}
    if incident.run.has_browser and not evidence.topology:
        edges |= {(CLIENT.name, owner(e.trace.entry.service)) for e in incident.run.exchanges if e.trace}
    causes = analysis.causes if analysis else []
    paths = [failing_path(incident, cause) for cause in causes]
    failing = {pair for path in paths for pair in pairwise(path)}
    on_path = {name for path in paths for name in path}
    recorded = {owner(service) for (service,) in evidence.spans.query("SELECT DISTINCT service FROM records")}
    names = sorted({*recorded, *on_path, *(name for edge in edges for name in edge)})
    drawn = sorted(names, key=lambda name: (name not in on_path, -failures[name], -calls[name]))[:MAX_NODES]
    marks = dict.fromkeys(on_path, "path") | {cause.component: "cause" for cause in causes}
    return {
        "nodes": [
            {"name": n, "services": services[n], "calls": calls[n], "failures": failures[n], "mark": marks.get(n)}
            for n in sorted(drawn)
        ],
        "edges": [
            {"caller": caller, "callee": callee, "failing": (caller, callee) in failing}
            for caller, callee in sorted(edges | failing)
            if caller != callee and caller in drawn and callee in drawn
        ],
        "total": len(names),
    }
