"""The documents of one incident. Each is worked out when it is first asked for."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path

from crosscause.analysis.comparison import compare
from crosscause.analysis.engine import analyse_incident
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import Exchange
from crosscause.analysis.result import Analysis
from crosscause.analysis.text.phrasing import first_line, plain_selectors
from crosscause.cases.case import Case
from crosscause.cases.evidence import KINDS, Evidence, kind_of
from crosscause.cases.label import Label
from crosscause.cases.records import ConsoleMessage, Record
from crosscause.clipping import clip_middle
from crosscause.errors import NotFound
from crosscause.tools.formatting import request_outcome, timestamp
from crosscause.viewer.incident import trees
from crosscause.viewer.incident.bulk import OwnRecords
from crosscause.viewer.incident.charts import charts
from crosscause.viewer.incident.diagnosis import analysis_document
from crosscause.viewer.incident.excerpts import excerpts, label_document
from crosscause.viewer.incident.rows import MAX_TEXT, JourneyClock
from crosscause.viewer.incident.services import failing_path
from crosscause.viewer.listing import Document, Query
from crosscause.viewer.search import SEARCH_TEXT, distinct_words, text_of
from crosscause.workspace.text import read_source

_MOST_COMPLAINTS = 200
_MOST_PAGE_SPANS = 2000
_HEALTHY = "healthy-"
_WIDEST_URL = 500
_SERVICES = "SELECT DISTINCT service FROM records LIMIT 1000"


class IncidentView:
    def __init__(
        self,
        case: Case,
        *,
        analysis: Analysis | None = None,
        healthy: Evidence | None = None,
        source: Path | None = None,
        label: Label | None = None,
    ) -> None:
        """Without `analysis`, the case is analysed here. `healthy` and `source` stand in for the case's own."""
        case.verify()
        self.case, self.evidence, self.healthy = case, case.evidence, healthy or case.healthy
        self._given_analysis, self._source, self._label = analysis, source, label
        self._tree = lru_cache(maxsize=16)(self._branches)

    def overview(self) -> Document:
        """All that the first screen shows."""
        evidence, journey, analysis = self.evidence, self.evidence.journey, self.analysis
        paths = [failing_path(self.incident, cause) for cause in analysis.causes] if analysis else []
        return {
            **self.case.manifest.model_dump(include={"id", "kind", "alert", "app", "notes"}),
            "title": self.case.manifest.journey or (journey and journey.name),
            "headline": plain_selectors(first_line(self.case.manifest.alert)),
            "status": journey and journey.status,
            "test": self._test(),
            "started": timestamp(self.clock.origin_ns) if self.clock.origin_ns else None,
            "skew_ms": self.clock.skew_ns / 1e6,
            "counts": {
                kind: len(getattr(evidence, kind)) for kind in KINDS if kind != "journey" and evidence.has(kind)
            },
            "services": sorted({name for (name,) in evidence.spans.query(_SERVICES) + evidence.logs.query(_SERVICES)}),
            "has_healthy": self.healthy is not None,
            "has_source": self._may_have_suspects,
            "has_label": self._label is not None,
            "attachments": list(self.case.files("attachments")),
            "analysis": analysis and analysis_document(analysis) | {"paths": paths},
            "steps": self._steps(),
            "screenshots": [
                self.clock.row(shot) | {"caption": plain_selectors(shot.caption)} for shot in evidence.screenshots
            ],
            "requests": [self._request_row(exchange) for exchange in self._exchanges.values()],
            "complaints": list(map(self.clock.row, self._complaints)),
            "events": self._events(),
            "page_spans": list(map(self.clock.row, evidence.frontend_spans[:_MOST_PAGE_SPANS])),
            "dom": [self.clock.row(snapshot) | {"content": None, "frames": None} for snapshot in evidence.dom],
        }

    def searchable_rows(self, records: Iterable[Record]) -> list[Document]:
        return [self.clock.searchable_row(record) for record in records]

    @cached_property
    def timeline(self) -> list[Document]:
        """The id and the text of each row that the Timeline can show, with the `request` that it stands under."""
        records = [*self._complaints, *self.evidence.frontend_spans[:_MOST_PAGE_SPANS]]
        rows = [*self._steps(), *self._events(), *(self.clock.row(record, MAX_TEXT) for record in records)]
        found: list[tuple[Document, str | None]] = [(row, None) for row in rows]
        for key, exchange in self._exchanges.items():
            # Nearly any word is somewhere in a script.
            body = {"response_body": None} if exchange.role in ("script", "stylesheet") else {}
            found.append((self.clock.row(exchange.request, MAX_TEXT) | body | {"id": key}, None))
            found += [(self.clock.row(record, MAX_TEXT), key) for record, _ in trees.under_request(exchange)]
        return [{"id": row["id"], "request": under, SEARCH_TEXT: distinct_words(text_of(row))} for row, under in found]

    @cached_property
    def own_records(self) -> OwnRecords:
        run, analysis = self.incident.run, self.analysis
        cited = [key for link in analysis.chain for key in link.evidence_ids] if analysis else []
        cited += [key for c in (*analysis.causes, *analysis.alternatives) for key in c.evidence_ids] if analysis else []
        traces = [exchange.trace.entry.trace_id for exchange in run.exchanges if exchange.trace]
        traces += [span.trace_id for span in self.evidence.frontend_spans]
        start_ns, end_ns = self.clock.origin_ns, max(self.clock.origin_ns, run.end_ns)
        log_ids = [key for key in (*cited, *self._request_of) if kind_of(key) == "logs"]
        return OwnRecords(log_ids, traces, start_ns + self.clock.skew_ns, end_ns + self.clock.skew_ns)

    def record(self, evidence_id: str) -> Document:
        """One record in full. `tree` is the request, or else the trace, under which it is shown."""
        record = self.evidence.find(evidence_id)
        if record is None:
            raise NotFound(f"Case {self.case.id} has no evidence {evidence_id!r}.")
        exchange = self._exchanges.get(evidence_id)
        usual = exchange and self.incident.counterpart(exchange)
        return {
            "record": self.clock.row(record, MAX_TEXT),
            "healthy": usual and self.clock.row(usual.request, MAX_TEXT),
            "tree": self._request_of.get(evidence_id) or getattr(record, "trace_id", None),
        }

    def tree(self, name: str, query: Query) -> Document:
        """The spans and log lines under a request, or of a trace."""
        branches = self._tree(name)
        page = branches[query.offset : query.offset + query.limit]
        return {"rows": [self.clock.row(row) | {"depth": depth} for row, depth in page], "total": len(branches)}

    def differences(self) -> list[Document]:
        healthy = self.incident.healthy
        found = compare(self.incident, healthy) if healthy else []
        return [{"part": part, "text": text, "evidence_ids": list(ids)} for part, (text, ids) in found]

    def label(self) -> Document:
        if self._label is None:
            raise NotFound(f"Case {self.case.id} has no label.")
        return label_document(self._label, self.case)

    def attachment(self, name: str) -> Document:
        if not (file := self.case.files("attachments").get(name)):
            raise NotFound(f"Case {self.case.id} has no attachment {name!r}.")
        return {"text": clip_middle(read_source(file) or "(empty, or not text)")}

    def image(self, name: str) -> bytes:
        """By a screenshot's id, with `healthy-` before it for one of the healthy run."""
        if run := self.incident.healthy if name.startswith(_HEALTHY) else self.incident.run:
            for shot in run.evidence.screenshots:
                if shot.id == name.removeprefix(_HEALTHY) and shot.file in run.evidence.files:
                    return run.evidence.image(shot)
        raise NotFound(f"Case {self.case.id} has no screenshot {name!r}.")

    @cached_property
    def incident(self) -> Incident:
        return Incident.of(self.evidence, self.healthy, self.case.components)

    @cached_property
    def analysis(self) -> Analysis | None:
        is_journey = self.case.manifest.kind == "journey"
        return self._given_analysis or (analyse_incident(self.incident) if is_journey else None)

    @cached_property
    def clock(self) -> JourneyClock:
        return JourneyClock.of(self.incident.run)

    @cached_property
    def charts(self) -> list[Document]:
        return charts(self.evidence, self.clock)

    @cached_property
    def _exchanges(self) -> dict[str, Exchange]:
        return {exchange.id: exchange for exchange in self.incident.run.exchanges}

    @cached_property
    def _complaints(self) -> list[ConsoleMessage]:
        found = [message for message in self.evidence.console if message.level in ("warn", "error", "fatal")]
        return found[-_MOST_COMPLAINTS:]

    @cached_property
    def _request_of(self) -> dict[str, str]:
        """For each span and log line that belongs to one of the user's requests."""
        return {row.id: key for key, exchange in self._exchanges.items() for row, _ in trees.under_request(exchange)}

    @property
    def _may_have_suspects(self) -> bool:
        if self._given_analysis:
            return bool(self._given_analysis.blocks)
        return bool(self.analysis and self.analysis.causes and self.case.files("source"))

    @cached_property
    def suspect_source(self) -> list[Document]:
        """The blocks that the diagnosis names, each with its lines."""
        if self._given_analysis or not self._may_have_suspects:
            return excerpts(self._given_analysis.blocks if self._given_analysis else [], self.case, self._source)
        # Parsers take long to import, and most visits never open the source.
        from crosscause.locate.journey import locate_causes
        from crosscause.triage.diagnoser import own_index

        index = own_index(self.case)
        blocks = locate_causes(index, self.evidence, self.analysis) if index and self.analysis else []
        return excerpts(blocks, self.case, self._source)

    def _test(self) -> Document | None:
        if not (journey := self.evidence.journey):
            return None
        shown = ("file", "line", "source", "browser", "base_url", "viewport", "saved_sign_in", "expected_to_fail")
        return {name: getattr(journey, name) for name in shown} | {
            "error": journey.error and clip_middle(journey.error)
        }

    def _events(self) -> list[Document]:
        """Dialogs, new tabs and downloads. Their ids are the page's own."""
        events = self.evidence.journey.events[:_MOST_COMPLAINTS] if self.evidence.journey else []
        return [
            {"id": f"event-{number}", "type": "event", "kind": event.kind, "handled": event.handled}
            | {"text": clip_middle(event.text, _WIDEST_URL), **self.clock.times(event.time_ns)}
            for number, event in enumerate(events, 1)
        ]

    def _steps(self) -> list[Document]:
        """A failed step names the healthy run's screenshot of the same step, if that has one."""
        steps = {step.id: self.clock.row(step) for step in self.incident.run.steps}
        for step in steps.values():
            step |= {name: plain_selectors(step[name]) for name in ("title", "selector") if name in step}
        shots = {shot.step: shot.id for shot in self.healthy.screenshots if shot.step} if self.healthy else {}
        for failure in self.incident.run.failures:
            if failure.record.id in steps and (shot := shots.get(self.incident.usual_number(failure) or 0)):
                steps[failure.record.id]["healthy_shot"] = _HEALTHY + shot
        return list(steps.values())

    def _request_row(self, exchange: Exchange) -> Document:
        request, backend, trace = exchange.request, exchange.backend, exchange.trace
        return {
            "id": request.id,
            "at": self.clock.at(request.time_ns),
            "duration_ms": request.duration_ms,
            "wait_ms": request.wait_ms,
            "method": request.method,
            "url": request.url[:_WIDEST_URL],
            "outcome": request_outcome(request),
            "failed": not exchange.succeeded and not exchange.is_stream,
            "role": exchange.role,
            "messages": len(request.messages),
            "sent_by": request.sent_by,
            "rule": backend.rule,
            "candidates": backend.candidates,
            "trace_id": trace and trace.entry.trace_id,
            "spans": len(trace.spans) if trace else 0,
            "logs": len(backend.logs),
            "failed_spans": sum(span.failed for span in trace.spans) if trace else 0,
        }

    def _branches(self, name: str) -> list[trees.Branch]:
        exchange = self._exchanges.get(name)
        return trees.under_request(exchange) if exchange else trees.of_trace(self.evidence, name)
