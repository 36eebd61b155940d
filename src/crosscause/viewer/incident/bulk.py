"""Pages of the tables that may be too large to load: all users' logs and traces."""

import json
from collections.abc import Mapping
from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple

from crosscause.analysis.observed.exchange import MS
from crosscause.analysis.observed.log_entry import IS_COMPLAINT
from crosscause.cases.evidence import Evidence
from crosscause.errors import InputError, unknown_name
from crosscause.viewer.incident.rows import MAX_TEXT, JourneyClock
from crosscause.viewer.listing import Document, Query, in_order
from crosscause.viewer.search import SEARCH_TEXT, distinct_words, text_of

IS_CALL = "kind IN ('server', 'consumer', 'unspecified')"
"""Whether a span is a call that its service answered."""


class OwnRecords(NamedTuple):
    """What belongs to the journey. A report that cannot hold every row keeps these first."""

    log_ids: list[str]
    trace_ids: list[str]
    start_ns: int
    end_ns: int
    """By the backend's clock."""


def _text(columns: str, *lists: str) -> str:
    """SQL for a record's folded text, as `search.text_of` and `search.folded` make it."""
    joined = (f"array_to_string(list_transform({each}, lambda v: coalesce(v, 'null')), ' ')" for each in lists)
    return f"replace(lower(concat_ws(' ', {columns}, {', '.join(joined)})), 'ς', 'σ')"  # noqa: RUF001


_ATTRIBUTES = ("json_keys(attributes)", "attributes ->> '$.*'")
_LOG_TEXT = _text("id, service, level, message, trace_id, span_id, request_id, origin", *_ATTRIBUTES)
_SPAN_TEXT = _text(
    "id, trace_id, span_id, parent_id, service, name, kind, status, status_message, http_method, http_path, "
    "http_status, request_id",
    *_ATTRIBUTES,
    "events ->> '$[*].name'",
    "flatten(json_keys(events, '$[*].attributes'))",
    "events ->> '$[*].attributes.*'",
    "links ->> '$[*][*]'",
)
_PAGE_SPAN = (
    '[{"trace_id": "VARCHAR", "service": "VARCHAR", "name": "VARCHAR", "time_ns": "BIGINT", '
    '"duration_ns": "BIGINT", "failed": "BOOLEAN", "text": "VARCHAR"}]'
)
_TRACE_FILTERS = {
    "services": "list_contains(services, ?)",
    "failed_in": "list_contains(failed_in, ?)",
    "outcome": "outcome = ?",
}
_TRACE_ORDERS = {"at": "time_ns", "duration_ms": "duration_ns", "spans": "spans", "failures": "failures"}


def _where(query: Query, text: str, conditions: Mapping[str, str]) -> tuple[str, list[str]]:
    filters = {_known("filter", name, conditions): value for name, value in query.filters.items()}
    clauses = ["true", *filters, *(f"contains({text}, ?)" for _ in query.words)]
    return " AND ".join(clauses), [*filters.values(), *query.words]


def _order(query: Query, columns: Mapping[str, str], otherwise: str) -> str:
    direction = "DESC" if query.descending else "ASC"
    return f"{_known('order', query.sort, columns)} {direction} NULLS LAST, {otherwise}" if query.sort else otherwise


def _known(kind: str, name: str, sql_of: Mapping[str, str]) -> str:
    if name not in sql_of:
        raise InputError(unknown_name(kind, name, sql_of))
    return sql_of[name]


def log_page(evidence: Evidence, clock: JourneyClock, query: Query) -> Document:
    where, values = _where(query, _LOG_TEXT, {"service": "service = ?", "level": "level = ?"})
    order = _order(query, {"at": "time_ns"}, "n")
    page = f"SELECT n FROM records WHERE {where} ORDER BY {order} LIMIT {query.limit} OFFSET {query.offset}"
    rows = [clock.row(log) for log in evidence.logs.select(f"n IN ({page})", values)]
    return {"rows": in_order(rows, query), "total": evidence.logs.count(where, values)}


def logs_for_report(evidence: Evidence, clock: JourneyClock, own: OwnRecords, most: int) -> Document:
    """The journey's own lines, then the nearest warnings and errors in a quarter of the room, then the nearest."""
    distance = f"greatest(0, {own.start_ns} - time_ns, time_ns - {own.end_ns})"
    nearest = f"time_ns IS NULL, {distance}, abs(time_ns - {own.end_ns}), n DESC"
    complaints = f"SELECT n FROM records WHERE {IS_COMPLAINT} ORDER BY {nearest} LIMIT {most // 4}"
    kept = f"SELECT n FROM records ORDER BY id NOT IN (FROM unnest(?::VARCHAR[])), n NOT IN ({complaints}), {nearest}"
    logs = evidence.logs.select(f"n IN ({kept} LIMIT {most})", [own.log_ids])
    return {"rows": [clock.searchable_row(log) for log in logs], "total": len(evidence.logs)}


def trace_page(evidence: Evidence, clock: JourneyClock, query: Query) -> Document:
    return _traces(evidence, clock, query, _order(query, _TRACE_ORDERS, "time_ns NULLS LAST, trace_id"))


def traces_for_report(evidence: Evidence, clock: JourneyClock, own: OwnRecords, most: int) -> Document:
    """The journey's own traces, then the nearest in time, each with the text of its spans."""
    order = f"trace_id NOT IN (FROM unnest(?::VARCHAR[])), abs(time_ns - {own.end_ns - clock.skew_ns}), trace_id"
    page = _traces(evidence, clock, Query(limit=most), order, own.trace_ids)
    rows = {row["trace_id"]: row for row in sorted(page["rows"], key=itemgetter("trace_id"))}
    spans, page_spans = _all_spans(evidence, clock, with_text=True)
    for trace_id, text in evidence.spans.query(
        f"SELECT trace_id, string_agg(text, ' ' ORDER BY n) FROM ({spans}) "
        "WHERE trace_id IN (FROM unnest(?::VARCHAR[])) GROUP BY trace_id",
        [page_spans, list(rows)],
    ):
        rows[trace_id][SEARCH_TEXT] = distinct_words(text)
    return page | {"rows": in_order(list(rows.values()), Query(sort="at"))}


def _all_spans(evidence: Evidence, clock: JourneyClock, *, with_text: bool) -> tuple[str, str]:
    """SQL for the backend's spans and then the page's, on the browser's clock, and the value of its one parameter."""
    page_spans = [
        {name: getattr(span, name) for name in ("trace_id", "service", "name", "time_ns", "duration_ns", "failed")}
        | {"text": distinct_words(text_of(clock.row(span, MAX_TEXT))) if with_text else ""}
        for span in evidence.frontend_spans
    ]
    sql = f"""SELECT trace_id, service, name, time_ns - {clock.skew_ns} AS time_ns, duration_ns, failed,
                     {_SPAN_TEXT if with_text else "''"} AS text, n, {IS_CALL} AS is_call FROM records
              UNION ALL SELECT *, (1::BIGINT << 62) + row_number() OVER (), false
              FROM (SELECT unnest(from_json(?, '{_PAGE_SPAN}'), recursive := true))"""
    return sql, json.dumps(page_spans)


def _traces(evidence: Evidence, clock: JourneyClock, query: Query, order: str, *order_values: object) -> Document:
    """A trace is named after its first span in the backend, if it has one."""
    spans, page_spans = _all_spans(evidence, clock, with_text=bool(query.words))
    found = " AND ".join(["true", *("bool_or(contains(text, ?))" for _ in query.words)])
    traces = f"""SELECT trace_id, arg_min(service, n) AS service, arg_min(name, n) AS name, min(time_ns) AS time_ns,
                        max(time_ns + duration_ns) - min(time_ns) AS duration_ns, count(*) AS spans,
                        count_if(failed) AS failures, list(DISTINCT service) AS services,
                        coalesce(list(DISTINCT service) FILTER (failed AND is_call), []) AS failed_in,
                        if(bool_or(failed), 'failed', 'ok') AS outcome
                 FROM ({spans}) GROUP BY trace_id HAVING {found}"""
    where, values = _where(replace(query, words=()), "", _TRACE_FILTERS)
    matching = f"FROM ({traces}) WHERE {where}"
    values = [page_spans, *query.words, *values]
    page = evidence.spans.query(
        f"SELECT count(*) OVER (), * {matching} ORDER BY {order} LIMIT {query.limit} OFFSET {query.offset}",
        [*values, *order_values],
    )
    rows = [
        {
            "trace_id": trace_id,
            "service": service,
            "name": name[:300],
            "at": clock.at(time_ns),
            "time_ms": None if time_ns is None else (time_ns + clock.skew_ns) // MS,
            "duration_ms": None if lasts_ns is None else lasts_ns / MS,
            "spans": count,
            "failures": failures,
            "services": sorted(services),
            "failed_in": sorted(failed_in),
            "outcome": outcome,
        }
        for _, trace_id, service, name, time_ns, lasts_ns, count, failures, services, failed_in, outcome in page
    ]
    # Past the last row, none is left to carry the count.
    [(total, *_), *_] = page or evidence.spans.query(f"SELECT count(*) {matching}", values)
    return {"rows": rows, "total": total}
