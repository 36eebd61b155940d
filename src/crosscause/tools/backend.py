"""The five tools over what the servers recorded."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from crosscause.cases.records import Change, Level, LogEntry, Span
from crosscause.cases.taxonomy import canonical, resolve_component, spelled_as
from crosscause.clipping import clip
from crosscause.errors import unknown_name
from crosscause.plurals import several
from crosscause.tools import formatting
from crosscause.tools.filters import Conditions, Service, Since, TraceId, Until, item_by_id, not_recorded
from crosscause.tools.paging import PAGE_ROWS, Row, page, page_from, page_of_text
from crosscause.tools.span_tree import tree_rows
from crosscause.tools.tool import Offset, Scope, Tool, ToolError, ToolResult

MAX_TRACE_SPANS = 20_000

_LEVELS = get_args(Level)
LeastLevel = Annotated[Literal["debug", "info", "warn", "error"], spelled_as(_LEVELS)]


@Tool
def search_logs(
    scope: Scope,
    query: Annotated[str | None, Field(description="Words that must all occur, in any case.", max_length=500)] = None,
    service: Service = None,
    level: Annotated[LeastLevel | None, Field(description="This level and worse.")] = None,
    trace_id: TraceId = None,
    since: Since = None,
    until: Until = None,
    id: Annotated[str | None, Field(description="Show one entry, such as log-7, with its stack trace.")] = None,
    offset: Offset = 0,
) -> ToolResult:
    """Logs of all services and all users in time order, with the edge's access log."""
    if not scope.evidence.has("logs"):
        return not_recorded("logs")
    if id:
        log = item_by_id(scope, id, "logs", LogEntry)
        return page_of_text(formatting.log_in_full(log), offset, log.id)
    logs = scope.evidence.logs
    where = Conditions(scope, logs)
    for word in (query or "").split():
        where.add(
            "contains(lower(concat_ws(' ', service, level, message, attributes, request_id, trace_id)), ?)",
            word.lower(),
        )
    where.add("list_contains(?, level)", level and list(_LEVELS[_LEVELS.index(level) :]))
    where.service(service)
    where.trace(trace_id)
    where.window(since, until)
    found = logs.select(where.sql, where.parameters, limit=PAGE_ROWS, offset=offset)
    rows = (Row(formatting.log_line(log), (log.id,)) for log in found)
    return page_from(rows, offset, logs.count(where.sql, where.parameters), "log entries")


@Tool
def get_traces(
    scope: Scope,
    trace_id: TraceId = None,
    service: Service = None,
    operation: Annotated[str | None, Field(description="Only spans with this text in their name or path.")] = None,
    contains: Annotated[str | None, Field(description="Only spans with this text in their attributes.")] = None,
    errors_only: bool = False,
    min_duration_ms: float | None = None,
    since: Since = None,
    until: Until = None,
    id: Annotated[str | None, Field(description="Show one span, such as span-40, with all attributes.")] = None,
    offset: Offset = 0,
) -> ToolResult:
    """Backend traces of all users. With `trace_id`, that trace's call tree; otherwise a list of the traces that have a
    span matching every filter."""
    if not scope.evidence.has("spans"):
        return not_recorded("backend traces")
    if id:
        span = item_by_id(scope, id, "spans", Span)
        return page_of_text(formatting.span_in_full(span), offset, span.id)
    where = Conditions(scope, scope.evidence.spans)
    where.trace(trace_id)
    where.service(service)
    where.add("contains(lower(concat_ws(' ', name, http_path)), ?)", operation and operation.lower())
    where.add("contains(lower(attributes), ?)", contains and contains.lower())
    where.add("failed" if errors_only else "true")
    where.add("duration_ns / 1e6 >= ?", min_duration_ms)
    where.window(since, until)
    total, first = where.table.query(
        f"SELECT count(DISTINCT trace_id), min(trace_id) FROM records WHERE {where.sql}", where.parameters
    )[0]
    if trace_id and total == 0:
        return ToolResult(
            f"No backend span of trace {trace_id} matches. The request may not have reached a service, or may not "
            "have been sampled; the edge's access log may say which."
        )
    if trace_id and total == 1:
        spans = where.table.select(where.sql, where.parameters, limit=MAX_TRACE_SPANS)
        cut = f", of which the first {MAX_TRACE_SPANS} are listed" if len(spans) == MAX_TRACE_SPANS else ""
        return page(tree_rows(spans), offset, "spans", f"Trace {first}{cut}")
    return page_from(_trace_rows(where, offset), offset, total, "traces")


def _trace_rows(where: Conditions, offset: int) -> list[Row]:
    traces = where.table.query(
        f"""SELECT trace_id, arg_min(id, n), min(time_ns), max(time_ns + duration_ns) - min(time_ns),
                   arg_min(service || ' ' || name, n), count(*), count(*) FILTER (failed),
                   list_sort(list(DISTINCT service))
            FROM records WHERE trace_id IN (SELECT trace_id FROM records WHERE {where.sql})
            GROUP BY trace_id ORDER BY min(n) LIMIT {PAGE_ROWS} OFFSET {offset}""",
        where.parameters,
    )
    return [
        Row(
            formatting.words(
                f"trace={trace_id} {formatting.clock(start)} {formatting.span_duration(duration)}",
                f"{first_id} {clip(title, 120)}: {several(spans, 'span')}",
                failed and f"({failed} FAILED)",
                f"in {clip(', '.join(services), 200)}",
            ),
            (first_id,),
        )
        for trace_id, first_id, start, duration, title, spans, failed, services in traces
    ]


@Tool
def get_error_rate(
    scope: Scope,
    service: Annotated[str | None, Field(description="Break this service down by operation.")] = None,
    group_by: Annotated[
        str | None, Field(description="Break it down by this attribute of spans too, such as a version or a caller.")
    ] = None,
    metric: Annotated[
        str | None, Field(description="Show the points of the metrics with this text in their name.")
    ] = None,
    since: Since = None,
    until: Until = None,
    offset: Offset = 0,
) -> ToolResult:
    """Error rate and latency of each service over all users' requests, and the services' own metrics."""
    evidence = scope.evidence
    if not (evidence.has("spans") or evidence.has("metrics")):
        return not_recorded("traces or metrics")
    names = [row[0] for row in evidence.metrics.query("SELECT DISTINCT name FROM records ORDER BY 1")]
    by_metric = metric is not None or not evidence.has("spans")
    where = Conditions(scope, evidence.metrics if by_metric else evidence.spans)
    where.service(service)
    where.window(since, until)
    if not by_metric:
        rows = _rate_rows(where, "service || ' ' || name" if service else "service", group_by)
        heading = f"Metrics, for `metric`: {', '.join(names)}" if names else ""
        return page(rows, offset, "operations" if service else "services", heading)
    if metric and not any(metric.lower() in name.lower() for name in names):
        raise ToolError(unknown_name("metric", metric, names[:100]))
    where.add("contains(lower(name), ?)", metric and metric.lower())
    points = where.table.select(where.sql, where.parameters, order="service, name, n", limit=PAGE_ROWS, offset=offset)
    rows = [Row(formatting.metric_line(point), (point.id,)) for point in points]
    return page_from(rows, offset, where.table.count(where.sql, where.parameters), "metric points")


def _rate_rows(where: Conditions, key: str, attribute: str | None) -> list[Row]:
    grouping = []
    if attribute:
        key += " || ? || coalesce(json_extract_string(attributes, ?), 'none')"
        grouping = [f" {attribute}=", "/" + attribute.replace("~", "~0").replace("/", "~1")]
    rates = where.table.query(
        f"""SELECT {key}, count(*), count(*) FILTER (failed), quantile_disc(duration_ns, 0.5),
                   quantile_disc(duration_ns, 0.95), max(duration_ns)
            FROM records WHERE {where.sql} AND kind IN ('server', 'consumer', 'unspecified')
            GROUP BY 1 ORDER BY 1""",
        [*grouping, *where.parameters],
    )
    return [
        Row(
            f"{clip(name, 160)}: {failed} of {several(calls, 'call')} failed ({failed / calls:.1%}), "
            f"median {formatting.span_duration(median)}, p95 {formatting.span_duration(p95)}, "
            f"max {formatting.span_duration(longest)}"
        )
        for name, calls, failed, median, p95, longest in rates
    ]


@Tool
def get_recent_changes(
    scope: Scope,
    service: Service = None,
    id: Annotated[str | None, Field(description="Show one change, such as change-3, with its diff.")] = None,
    offset: Offset = 0,
) -> ToolResult:
    """Recent deployments and configuration changes, newest first. The list may be incomplete."""
    evidence, components = scope.evidence, scope.case.components
    if not (evidence.has("changes") or evidence.has("flags")):
        return not_recorded("changes")
    if id:
        one = item_by_id(scope, id, "changes", Change)
        return page_of_text(one.diff or "No diff was recorded.", offset, one.id, formatting.change_line(one))

    def owner(name: str) -> str:
        return canonical(resolve_component(name, components))

    rows = [
        Row(formatting.change_line(change), (change.id,))
        for change in reversed(evidence.changes)
        if service is None or owner(change.service) == owner(service)
    ]
    for flag in evidence.flags if service is None else ():
        state = "depends on the request" if flag.depends_on_context else f"is {flag.variant or 'left to the code'}"
        rows.append(Row(clip(f"{flag.id} flag {flag.name} {state}", 300), (flag.id,)))
    return page(rows, offset, "changes")


@Tool
def get_service_topology(scope: Scope, offset: Offset = 0) -> ToolResult:
    """The app's components, the routes that each owns, and which service calls which."""
    rows = [
        Row(formatting.words(f"{item.name}:", item.description, item.routes and f"(routes: {', '.join(item.routes)})"))
        for item in scope.case.components
    ]
    rows += [
        Row(
            formatting.words(edge.id, edge.caller, "->", edge.callee, edge.protocol and f"({edge.protocol})"),
            (edge.id,),
        )
        for edge in scope.evidence.topology
    ]
    if not scope.evidence.topology:
        calls = scope.evidence.spans.query(
            """SELECT DISTINCT parent.service, child.service FROM records parent JOIN records child
               ON child.trace_id = parent.trace_id AND child.parent_id = parent.span_id
               WHERE parent.service <> child.service ORDER BY 1, 2"""
        )
        rows += [Row(f"{caller} -> {callee} (seen in traces)") for caller, callee in calls]
    return page(rows, offset, "rows")
