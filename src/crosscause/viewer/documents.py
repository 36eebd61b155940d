"""Everything that the page can ask for, by its path below `/api/`. The server and a report both answer from here.

The paths are a promise: docs/viewer.md lists them.
"""

import json
import re
from collections.abc import Callable, Sequence

from pydantic_core import to_jsonable_python

from crosscause.errors import NotFound
from crosscause.ingest.formats.images import image_type
from crosscause.review.labels import checked_author
from crosscause.review.queue import Queue
from crosscause.viewer.audit import TASK_LISTS, AuditView
from crosscause.viewer.incident import bulk
from crosscause.viewer.incident.services import service_graph
from crosscause.viewer.incident.view import IncidentView
from crosscause.viewer.library import Library
from crosscause.viewer.listing import Document, Query, page_of

_NO_SUCH_ROUTE = "The viewer has no such route."
# Spelled out, as in the terminal. The first group steps over an escaped backslash.
_DIRECTION_MARK = re.compile(r"(\\\\)|\\u(?:202[a-e]|206[6-9])")


def document(library: Library, path: Sequence[str], query: Query) -> Document:
    match path:
        case ["index"]:
            return library.index()
        case ["cases" | "families" as name]:
            return library.case_list(query, with_families=name == "families")
        case ["cases", case, *rest]:
            return _of_case(library.incident(case), rest, query)
        case ["runs"]:
            return library.board.leaderboards()
        case ["needs"]:
            return library.board.scores_by_needs()
        case ["attempts"]:
            return library.board.attempts(query)
        case ["attempts", run, attempt]:
            return library.board.attempt(run, attempt)
        case ["compare", baseline, run]:
            return library.board.comparison(baseline, run)
        case ["audits", audit, *rest]:
            return _of_audit(library.audit(audit), rest, query)
        case ["queues", queue, *rest]:
            return _of_queue(library.queue(queue), rest, query)
    raise NotFound(_NO_SUCH_ROUTE)


def _of_queue(queue: Queue, path: Sequence[str], query: Query) -> Document:
    """A reviewer gets their own answers, and never anyone else's."""
    match path:
        case []:
            answers = queue.answers_of(checked_author(query.filters.get("author", "")))
            return {**queue.about.model_dump(exclude={"format_version"}), "items": queue.item_ids, "answers": answers}
        case ["items", item_id] if item_id in queue:
            return queue.item(item_id).model_dump(exclude={"format_version"})
        case ["items", item_id]:
            raise NotFound(f"The queue has no item {item_id!r}.")
    raise NotFound(_NO_SUCH_ROUTE)


def _of_audit(view: AuditView, path: Sequence[str], query: Query) -> Document:
    match path:
        case []:
            return view.overview()
        case ["version"]:
            return {"version": view.version()}
        case ["runs"]:
            return page_of(view.rows(), query)
        case [name] if name in TASK_LISTS:
            return page_of(view.tasks(name), query)
        case ["runs", run_id]:
            return view.run(run_id)
    raise NotFound(_NO_SUCH_ROUTE)


def _of_case(view: IncidentView, path: Sequence[str], query: Query) -> Document:
    evidence = view.evidence
    parts: dict[str, Callable[[], Document]] = {
        "console": lambda: page_of(view.searchable_rows(evidence.console), query),
        "storage": lambda: page_of(view.searchable_rows(evidence.storage), query),
        "changes": lambda: page_of(view.searchable_rows([*reversed(evidence.changes), *evidence.flags]), query),
        "logs": lambda: bulk.log_page(evidence, view.clock, query),
        "traces": lambda: bulk.trace_page(evidence, view.clock, query),
        "timeline": lambda: page_of(view.timeline, query),
        "metrics": lambda: page_of(view.charts, query),
        "differences": lambda: page_of(view.differences(), query),
        "source": lambda: page_of(view.suspect_source, query),
        "services": lambda: service_graph(view.incident, view.analysis),
        "label": view.label,
    }
    match path:
        case []:
            return view.overview()
        case ["logs"] if query.for_report:
            return bulk.logs_for_report(evidence, view.clock, view.own_records, query.limit)
        case ["traces"] if query.for_report:
            return bulk.traces_for_report(evidence, view.clock, view.own_records, query.limit)
        case [part] if part in parts:
            return parts[part]()
        case ["evidence", evidence_id]:
            return view.record(evidence_id)
        case ["trees", *name]:
            return view.tree("/".join(name), query)
        case ["attachments", *name]:
            return view.attachment("/".join(name))
    raise NotFound(_NO_SUCH_ROUTE)


def image(library: Library, path: Sequence[str]) -> tuple[bytes, str]:
    """The content and the media type."""
    match path:
        case ["cases", case, "images", name]:
            content = library.incident(case).image(name)
        case ["audits", audit, "images", name]:
            content = library.audit(audit).image(name)
        case ["queues", queue, "images", name]:
            content = library.queue(queue).image(name)
        case _:
            raise NotFound(_NO_SUCH_ROUTE)
    if not (media_type := image_type(content[:16])):
        raise NotFound("That file is not a PNG, JPEG, WebP or GIF image.")
    return content, media_type


def encode(content: object) -> str:
    """JSON in plain ASCII and without `<`, so that it can stand inside an HTML script element."""
    text = json.dumps(content, default=to_jsonable_python, separators=(",", ":"))
    return _DIRECTION_MARK.sub(lambda found: found[1] or json.dumps(found[0])[1:-1], text).replace("<", "\\u003c")
