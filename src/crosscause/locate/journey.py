"""Carries a failed journey's diagnosis through to the source lines."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from crosscause.analysis.observed.exchange import split_url
from crosscause.analysis.result import Analysis, RankedCause
from crosscause.cases.diagnosis import Block
from crosscause.cases.evidence import Evidence
from crosscause.cases.records import ConsoleMessage, Log, Record, Request, Span, Step
from crosscause.cases.taxonomy import canonical
from crosscause.locate import clues
from crosscause.locate.call_graph import caller_signal, reached_signal
from crosscause.locate.history import changes_since
from crosscause.locate.index import SourceIndex
from crosscause.locate.languages import is_template
from crosscause.locate.literals import literal_signal, setter_signal
from crosscause.locate.messages import printed_signals
from crosscause.locate.page_scripts import PageScripts
from crosscause.locate.ranking import DEFAULT_TOP, WORTH_TELLING, Ranking, best_units, prior_signals, total_score
from crosscause.locate.references import frame_signals
from crosscause.locate.report import read_report
from crosscause.locate.routes import Route, route_signals, template_signal
from crosscause.locate.signal import Signal
from crosscause.locate.text_match import TextMatch
from crosscause.locate.weights import JOURNEY_WEIGHTS

_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_ACCESS_ENTRY = re.compile(r'HTTP/[\d.]+" \d{3} ')
_MOST_JOINED_LOGS = 30
_LONGEST_NOTICE = 200
_SURE = 0.8
_DIRECT_LEADS = ("logged_place", "new_name_elsewhere", "name_in_error", "name_in_cause")
_CLEAR = 0.4
_UNLIKELY = 0.05
"""Where a direct lead is clear, lines with this share of the first block's chance are not worth a reader's time."""
_ELSEWHERE = 0.4
_ONLY_NOW = "has {}, which only the failing run has"


def locate_causes(
    index: SourceIndex, evidence: Evidence, analysis: Analysis, top: int = DEFAULT_TOP, healthy: Evidence | None = None
) -> list[Block]:
    """Up to `top` blocks for each cause, or for the best lead if there is no verdict.

    A fault of the test gives the test's line. There are no blocks if nothing in the evidence leads into the source,
    or if the fault is in the set-up, the edge or the user's browser. `healthy` is a passing run of the same test.
    """
    guess = analysis.best_guess()
    blames_test = not {analysis.verdict, guess.verdict}.isdisjoint({"stale_test", "test_fault"})
    in_test = _test_line(analysis) if blames_test else []
    if guess.verdict == "test_fault" and guess.confidence >= _SURE:
        return in_test
    finder = _Finder(index, evidence, guess, healthy)
    causes: list[RankedCause | None] = [cause for cause in guess.causes if cause.layer in ("backend", "frontend")]
    if blames_test and not causes:
        causes = [None]  # The app may be what changed, so show both sides.
    caveat = "" if analysis.causes else "if the app is at fault: " if blames_test else "for the best lead: "
    blocks: dict[tuple[str, int], Block] = {}
    for ranking in filter(None, map(finder.rank, causes)):
        for block in ranking.line_blocks(top - len(in_test), _UNLIKELY if _has_one_clear_lead(ranking) else 0):
            block.reason = caveat + block.reason
            blocks.setdefault((block.file, block.start_line), block)
    return [*in_test, *blocks.values()]


def _has_one_clear_lead(ranking: Ranking) -> bool:
    """Whether direct evidence points at the first unit, and none of another kind at its closest rivals."""
    first, *rivals = (
        {name for name in _DIRECT_LEADS if ranking.signals[name].values[unit] >= _CLEAR}
        for unit in list(ranking.chances)[:DEFAULT_TOP]
    )
    return bool(first) and all(leads <= first for leads in rivals)


def _test_line(analysis: Analysis) -> list[Block]:
    test = analysis.test
    if not test or not test.file or not test.line:
        return []
    return [Block(file=test.file, start_line=test.line, end_line=test.line, reason="the test's call that failed")]


class _Finder:
    def __init__(self, index: SourceIndex, evidence: Evidence, analysis: Analysis, healthy: Evidence | None) -> None:
        self.index, self.evidence, self.analysis, self.healthy = index, evidence, analysis, healthy
        self._scripts = PageScripts(index, evidence)

    def rank(self, cause: RankedCause | None) -> Ranking | None:
        """None if nothing leads into the source."""
        index, records = self.index, self._cited(cause) if cause else []
        logs = self._logs_of(records)
        errors = [text for record in (*records, *logs) for text in self._errors(record) if text]
        leads = self._leads(cause, records, errors)
        if not any(lead.values.max() >= WORTH_TELLING for lead in leads.values()):
            return None
        signals = prior_signals(index)
        signals["in_template"] = Signal(np.array([*map(is_template, index.paths)], float)[index.tables.unit_file])
        if cause:
            signals |= self._ownership(cause, leads)
            if cause.layer == "backend":
                _prefer_own_frames(leads["logged_place"], signals["in_component"])
            # A server that refuses a request may be right, if the page has begun to send something new.
            signals["wrong_side"].values[leads["new_name"].values > 0] = 0
        leads["reached"] = reached_signal(index, leads["route"])
        leads["computes_shown"] = reached_signal(index, leads["step_text"])
        leads["calls_lead"] = caller_signal(index, leads["name_in_cause"])
        # Only the recorded words count. The engine's own sentences would match code by chance.
        words = [text for record in (*records, *logs) for text in _words(record) if text]
        words += [cause.where, *_quoted_by(cause)] if cause else []
        title = self.evidence.journey.name if self.evidence.journey else ""
        match = TextMatch(index, read_report("\n".join([title, *words, *errors])))
        signals |= leads | match.signals()
        led = np.any([signals[name].values >= WORTH_TELLING for name in (*leads, "text_words")], axis=0)
        return Ranking(match, signals, JOURNEY_WEIGHTS, best_units(total_score(signals, JOURNEY_WEIGHTS), led))

    def _leads(self, cause: RankedCause | None, records: Sequence[Record], errors: list[str]) -> dict[str, Signal]:
        index, journey, healthy = self.index, self.evidence.journey, self.healthy
        report = read_report("\n".join(["", *errors]))
        frames = frame_signals(index, report)
        logged = frames["stack_frame"]
        for unit, reason in frames["place_named"].reasons.items():
            place = frames["place_named"]
            logged.offer(unit, 0.9 * place.values[unit], reason.replace("report", "error"), *place.lines.get(unit, [0]))
        handlers, callers = route_signals(index, _routes(records, cause) if cause else [])
        own_end, other_end = (callers, handlers) if cause and cause.layer == "frontend" else (handlers, callers)
        said = [line for error in errors for line in read_report(f"Error\n{error}").prose.split("\n")[:4]]
        said += re.findall("“(.*?)”", cause.explanation) if cause and errors else []
        requests = [record for record in records if isinstance(record, Request)]
        passed_at = next((request.time_ns for request in healthy.requests), None) if healthy else None
        return {
            "logged_place": logged,
            "shown_message": printed_signals(index, read_report("\n".join(["", *self._notices(), *errors])))["prints"],
            "name_in_error": literal_signal(index, clues.names_in_errors(said), "has {}, which the error names"),
            "new_name": literal_signal(index, clues.new_names(requests, healthy), _ONLY_NOW),
            "new_name_elsewhere": literal_signal(index, clues.new_names(self.evidence.requests, healthy), _ONLY_NOW),
            "step_text": literal_signal(
                index, clues.step_texts(journey.failed_step if journey else None), 'has "{}", which the test looked for'
            ),
            "parameter": literal_signal(index, clues.parameter_names(requests), "has the request's parameter {}"),
            "name_in_cause": literal_signal(index, _quoted_by(cause), "has {}, which the diagnosis names"),
            "sets_name": setter_signal(index, _quoted_by(cause)),
            "route": own_end,
            "other_end": other_end,
            "template": template_signal(index, handlers),
            "changed": changes_since(index, passed_at),
        }

    def _cited(self, cause: RankedCause) -> list[Record]:
        ids = dict.fromkeys([*cause.evidence_ids, *(item for link in cause.chain for item in link.evidence_ids)])
        return self._find(ids)

    def _logs_of(self, records: Sequence[Record]) -> list[Record]:
        """What else the servers logged for the cited requests, such as the controller's name."""
        cited = {record.id for record in records}
        ids = [item for join in self.analysis.joins if join.request_id in cited for item in join.log_ids]
        return self._find(item for item in ids[:_MOST_JOINED_LOGS] if item not in cited)

    def _find(self, ids: Iterable[str]) -> list[Record]:
        """Without access log entries, which add nothing to their request but the browser's name."""
        records = filter(None, map(self.evidence.find, ids))
        return [each for each in records if not (isinstance(each, Log) and _ACCESS_ENTRY.search(each.message))]

    def _errors(self, record: Record) -> Iterator[str | None]:
        """The texts of a record that may name a file and a line."""
        match record:
            case ConsoleMessage() if not record.uncaught and "\n    at " not in record.text:
                yield record.text  # Its place is that of the page's logging, which is not the fault's.
            case ConsoleMessage():
                trace = record.stack or f"{record.text}\n    at {record.url}:{record.line or 0}"
                yield self._scripts.in_source(trace if record.text in trace else f"{record.text}\n{trace}")
            case Request():
                yield clues.error_page_text(record)
            case Log() if record.level not in ("trace", "debug", "info"):
                yield record.message
                yield from (
                    str(value) for key, value in record.attributes.items() if "exception" in key or "stack" in key
                )
            case Span():
                yield record.status_message
                yield from (str(value) for event in record.events for value in event.attributes.values())
                attributes = record.attributes
                if path := attributes.get("code.file.path") or attributes.get("code.filepath"):
                    yield f"{path}:{attributes.get('code.line.number') or attributes.get('code.lineno') or ''}"

    def _notices(self) -> list[str]:
        """The page's alerts, apart from those that the passing run shows too."""
        notices = self.analysis.page.notices if self.analysis.page else []
        usual = [snapshot.content for snapshot in self.healthy.dom] if self.healthy else []
        return [
            text for text in notices if len(text) <= _LONGEST_NOTICE and not any(text[:20] in page for page in usual)
        ]

    def _ownership(self, cause: RankedCause, leads: dict[str, Signal]) -> dict[str, Signal]:
        """Favours the component's own files, on the side of the network where the fault was made."""
        loaded = {split_url(request.url).path.rpartition("/")[2] for request in self.evidence.requests}
        callers = {self.index.path(unit) for unit in leads["other_end"].reasons if cause.layer == "backend"}
        callers -= {self.index.path(unit) for unit in leads["route"].reasons}
        component, by_file = canonical(cause.component), []
        for path in self.index.paths:
            is_script = bool(_SCRIPT.search(path))
            is_page_code = is_script and (path.rpartition("/")[2] in loaded or path in callers)
            wrong_side = not (is_script or is_template(path)) if cause.layer == "frontend" else is_page_code
            parts = map(canonical, path.rpartition(".")[0].split("/"))
            owned = any(part in (component, f"{component}service") for part in parts)
            by_file.append((not wrong_side and (owned or is_page_code), wrong_side))
        inside, across = np.array(by_file, float)[self.index.tables.unit_file].T
        return {"in_component": Signal(inside), "wrong_side": Signal(across)}


def _prefer_own_frames(frames: Signal, inside: Signal) -> None:
    """A trace may run through shared code and other services. The blamed service's own frames come first."""
    if innermost := (frames.values * inside.values).max():
        frames.values *= np.where(inside.values > 0, 1 / innermost, _ELSEWHERE)


def _quoted_by(cause: RankedCause | None) -> list[str]:
    """The names that a cause quotes from the evidence, such as an event's, a field's or a cookie's."""
    return re.findall(r"`(?:[\w.\[\]]*\.)?([\w:-]{3,60})(?:\[\])?`", cause.explanation) if cause else []


def _words(record: Record) -> Iterator[str | None]:
    match record:
        case Step():
            yield from (record.title, record.selector, record.value)
        case Request():
            yield split_url(record.url).path
            bodies = (record.request_body, record.response_body)
            yield from (f"    {body[:500]}" for body in bodies if body and not body.lstrip().startswith("<"))
        case Log() if record.level in ("trace", "debug", "info"):
            yield record.message
        case Span():
            yield record.name
            yield from (str(record.attributes.get(key, "")) for key in ("db.query.text", "db.statement"))


def _routes(records: Sequence[Record], cause: RankedCause) -> list[Route]:
    """What the component was asked, or failing that what the page asked."""
    served = [
        (record.http_method or "", record.http_path)
        for record in records
        if isinstance(record, Span) and record.http_path and canonical(record.service) == canonical(cause.component)
    ]
    asked = [(record.method, split_url(record.url).path) for record in records if isinstance(record, Request)]
    return list(dict.fromkeys(served if served and cause.layer == "backend" else asked))
