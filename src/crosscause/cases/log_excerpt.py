"""The part of a large log that bears on one test, so that a diagnosis need not search all of it."""

from crosscause.cases.records import LogEntry
from crosscause.cases.tables import Table

_MOST_ENTRIES_SEARCHED = 50_000
_LEAST_MARGIN_NS = 5 * 10**9
_ENTRIES_IN_MARGIN = 1_000
_MOST_COMPLAINTS, _MOST_COMPLAINTS_KEPT = 2_000, 100_000
_IS_COMPLAINT = "level IN ('warn', 'error', 'fatal')"
_LANDMARKS = "(SELECT unnest(min(n, 100) || max(n, 10)) AS n FROM records GROUP BY service ORDER BY 1 LIMIT 5000)"


def log_excerpt(logs: Table[LogEntry], start_ns: int, end_ns: int) -> Table[LogEntry]:
    """A log of up to 50,000 entries whole. Of a larger one, with their ids unchanged:

    the entries of this period and a margin, the warnings and errors nearest to it, each service's first and last
    entries, and the last entries without a time.
    """
    if len(logs) <= _MOST_ENTRIES_SEARCHED:
        return logs
    # These two are the same for every test that shares the log, and are worked out once.
    [(mean_gap_ns,)] = logs.remember("SELECT (max(time_ns) - min(time_ns)) // count(*) FROM records").query(
        "FROM records"
    )
    notable = logs.remember(
        f"FROM records WHERE n IN ({_LANDMARKS} UNION ALL "
        f"(SELECT n FROM records WHERE {_IS_COMPLAINT} ORDER BY n DESC LIMIT {_MOST_COMPLAINTS_KEPT}) UNION ALL "
        f"(SELECT n FROM records WHERE time_ns IS NULL ORDER BY n DESC LIMIT {_MOST_COMPLAINTS}))"
    )
    margin_ns = max(_LEAST_MARGIN_NS, (mean_gap_ns or 0) * _ENTRIES_IN_MARGIN)
    during = f"time_ns BETWEEN {start_ns - margin_ns} AND {end_ns + margin_ns}"
    outside = f"FROM notable WHERE NOT coalesce({during}, false)"
    return logs.remember(
        f"FROM records WHERE {during} "
        f"UNION ALL {outside} AND (time_ns IS NULL OR NOT {_IS_COMPLAINT}) "
        f"UNION ALL ({outside} AND time_ns IS NOT NULL AND {_IS_COMPLAINT} "
        f"ORDER BY abs(time_ns - {end_ns}), n LIMIT {_MOST_COMPLAINTS})",
        notable=notable,
    )
