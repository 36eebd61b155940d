"""Carries a failed journey's diagnosis through to the source lines."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from crosscause.analysis.observed.exchange import split_url
from crosscause.analysis.observed.log_entry import log_key
from crosscause.analysis.result import Analysis, RankedCause
from crosscause.cases.diagnosis import Block
from crosscause.cases.evidence import Evidence
from crosscause.cases.records import ConsoleMessage, LogEntry, Record, Request, Span, Step
from crosscause.cases.taxonomy import canonical
from crosscause.locate import clues
from crosscause.locate.call_graph import reached_signal
from crosscause.locate.history import changes_since
from crosscause.locate.index import Scores, SourceIndex
from crosscause.locate.languages import is_template
from crosscause.locate.literals import literal_signal
from crosscause.locate.messages import printed_signals
from crosscause.locate.page_scripts import LIBRARY, PageScripts
from crosscause.locate.ranking import DEFAULT_TOP, WORTH_TELLING, Ranking, best_units, prior_signals, total_score
from crosscause.locate.references import REPORTS_FAILURE, files_of, frame_signals
from crosscause.locate.report import read_report
from crosscause.locate.routes import Route, route_signals, template_signal
from crosscause.locate.signal import Signal
from crosscause.locate.text_match import TextMatch
from crosscause.locate.translations import TRANSLATIONS, Translations
from crosscause.locate.weights import JOURNEY_WEIGHTS

_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_ACCESS_ENTRY = re.compile(r'HTTP/[\d.]+" \d{3} ')
_JSP_PLACE = re.compile(r"line: \[(\d+)\] in the jsp file: \[(\S+)\]|\[(\S{1,300})\] at line \[(\d+)\]")
_MOST_JOINED_LOGS = 30
_MOST_USUAL_LOGS = 2000
_LONGEST_NOTICE = 200
_SURE = 0.8
_ELSEWHERE = 0.4
_UNCITED = 0.7
"""The worth of a request that the user's last move led to, if the diagnosis does not cite it."""
_MOST_UNCITED = 4
_WHERE = ("changed_file", "template", "same_file", "wrong_side", "borrowed", "peripheral")
"""What is known before any text is looked up. A text in one likely file counts for more than in ten unlikely ones."""
_ONLY_NOW = "has {}, which only the failing run has"

Calls = list[tuple[Request, float]]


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
    causes: list[RankedCause | None] = [cause for cause in guess.causes if cause.layer in ("backend", "frontend")]
    if not causes and (blames_test or analysis.verdict == "insufficient_evidence"):
        causes = [None]  # The app may be what changed, so show its side too.
    if not causes:
        return in_test
    caveat = "for the best lead: " if any(causes) and not blames_test else "if the app is at fault: "
    blocks: dict[tuple[str, int], Block] = {}
    for ranking in filter(None, map(_Finder(index, evidence, guess, healthy).rank, causes)):
        for block in ranking.line_blocks(top - len(in_test)):
            block.reason = block.reason if analysis.causes else caveat + block.reason
            blocks.setdefault((block.file, block.start_line), block)
    return [*in_test, *blocks.values()]


def _test_line(analysis: Analysis) -> list[Block]:
    test = analysis.test
    if not test or not test.file or not test.line:
        return []
    return [Block(file=test.file, start_line=test.line, end_line=test.line, reason="the test's call that failed")]


class _Finder:
    def __init__(self, index: SourceIndex, evidence: Evidence, analysis: Analysis, healthy: Evidence | None) -> None:
        self.index, self.evidence, self.analysis, self.healthy = index, evidence, analysis, healthy
        self._scripts, self._translations = PageScripts(index, evidence), Translations(index)
        self._served = self._scripts.compared_with(healthy)
        steps = evidence.journey.steps if evidence.journey else []
        self._failed = next(((at, step) for at, step in enumerate(steps, 1) if step.status == "failed"), None)
        done = steps[: self._failed[0]] if self._failed else []
        self._last_move = [step for step in done if step.moves_the_page][-1:]
        complaints = "level NOT IN ('trace', 'debug', 'info')"
        self._usual = {*map(log_key, healthy.logs.select(complaints, limit=_MOST_USUAL_LOGS))} if healthy else set()

    def rank(self, cause: RankedCause | None) -> Ranking | None:
        """None if nothing leads into the source."""
        index, records = self.index, self._cited(cause) if cause else []
        calls = self._calls(records)
        records += [log for log in self._logs_of(calls) if log not in records]
        errors = [_JSP_PLACE.sub(r"\2\3:\1\4", text) for record in records for text in self._errors(record) if text]
        side = self._side(cause)
        handlers, callers = route_signals(index, _routes(records, calls, cause))
        leads = self._comparisons() | {"template": template_signal(index, handlers)}
        leads["route"], leads["other_end"] = (callers, handlers) if side == "frontend" else (handlers, callers)
        signals = prior_signals(index) | self._by_file(cause, side, leads)
        signals["peripheral"].values *= 1 - signals["in_component"].values  # such as the page's own `scripts/`
        odds = np.exp(total_score({name: (signals | leads)[name] for name in _WHERE}, JOURNEY_WEIGHTS))
        leads |= self._in_errors(cause, errors, odds)
        leads["step_text"] = literal_signal(index, self._sought(), 'has "{}", where the test looked', odds)
        usual = self.healthy.requests if self.healthy else []
        for name, requests in (
            ("new_name", [each for each, _ in calls]),
            ("new_name_elsewhere", self.evidence.requests),
        ):
            leads[name] = literal_signal(index, clues.new_names(requests, usual), _ONLY_NOW, odds)
        leads["name_in_cause"] = literal_signal(index, _quoted_by(cause), "has {}, which the diagnosis names", odds)
        if not any(lead.values.max() >= WORTH_TELLING for lead in leads.values()):
            return None
        if side == "backend":
            _prefer_own_frames(leads["logged_place"], signals["in_component"])
        # A server that refuses a request may be right, if the page has begun to send something new.
        signals["wrong_side"].values[leads["new_name"].values > 0] = 0
        leads["reached"] = reached_signal(index, leads["route"])
        leads["computes_shown"] = reached_signal(index, leads["step_text"])
        # Only the recorded words count. The engine's own sentences would match code by chance.
        words = [text for record in (*records, *self._last_move) for text in _words(record) if text]
        words += [cause.where, *_quoted_by(cause)] if cause else []
        title = self.evidence.journey.name if self.evidence.journey else ""
        match = TextMatch(index, read_report("\n".join([title, *words, *errors])))
        signals |= leads | match.signals()
        led = np.any([signals[name].values >= WORTH_TELLING for name in (*leads, "text_words")], axis=0)
        return Ranking(match, signals, JOURNEY_WEIGHTS, best_units(total_score(signals, JOURNEY_WEIGHTS), led))

    def _side(self, cause: RankedCause | None) -> str | None:
        """Where the fault was made. None if the files that the browser loaded speak against the diagnosis."""
        served, layer = self._served, cause.layer if cause else None
        if any(files_of(self.index, name) for name in served.changed):
            return "frontend"
        is_doubtful = served.changed if layer == "backend" else served.same and not served.changed
        return None if is_doubtful else layer

    def _comparisons(self) -> dict[str, Signal]:
        """The source that differs from the passing run's, by git or by what the browser loaded."""
        index, served, files = self.index, self._served, Signal.empty(self.index)
        passed_at = next((request.time_ns for request in self.healthy.requests), None) if self.healthy else None
        changed = changes_since(index, passed_at)
        places = frame_signals(index, read_report("\n".join(["", *served.lines])))["place_named"]
        for unit, lines in places.lines.items():
            changed.offer(unit, len(places.lines) ** -0.25, "differs from what the passing run loaded", lines[0])
        for name in served.changed:
            for unit in (unit for file in files_of(index, name) for unit in index.units_of(file)):
                files.offer(unit, len(served.changed) ** -0.5, "its file differs from the passing run's")
        return {"changed": changed, "changed_file": files}

    def _in_errors(self, cause: RankedCause | None, errors: list[str], odds: Scores) -> dict[str, Signal]:
        index, notices = self.index, self._notices()
        frames = frame_signals(index, read_report("\n".join(["", *errors])))
        logged, place = frames["stack_frame"], frames["place_named"]
        for unit, reason in place.reasons.items():
            worth = place.values[unit] * (_ELSEWHERE if REPORTS_FAILURE.fullmatch(index.method(unit).decode()) else 0.9)
            logged.offer(unit, worth, reason.replace("report", "error"), *place.lines.get(unit, [0]))
        said = [line for error in errors for line in read_report(f"Error\n{error}").prose.split("\n")[:4]]
        said += re.findall("“(.*?)”", cause.explanation) if cause and errors else []
        shown = printed_signals(index, read_report("\n".join(["", *notices, *errors])))["prints"]
        keyed = literal_signal(index, self._translations.keys_of(notices), "shows the message {}", odds)
        for unit, reason in keyed.reasons.items():
            shown.offer(unit, keyed.values[unit], reason, keyed.lines[unit][0])
        named = literal_signal(index, clues.names_in_errors(said), "has {}, which the error names", odds)
        return {"logged_place": logged, "shown_message": shown, "name_in_error": named}

    def _sought(self) -> dict[str, float]:
        """What the failed step looked for, and the markup around it in either run."""
        if not self._failed:
            return {}
        texts = list(clues.step_texts(self._failed[1]))
        markup = clues.markup_of(self.healthy, *self._failed) | clues.markup_of(self.evidence, *self._failed)
        return markup | dict.fromkeys([*texts, *self._translations.keys_of(texts)], 1)

    def _cited(self, cause: RankedCause) -> list[Record]:
        ids = dict.fromkeys([*cause.evidence_ids, *(item for link in cause.chain for item in link.evidence_ids)])
        return self._find(ids)

    def _calls(self, records: Sequence[Record]) -> Calls:
        """The cited requests and those that followed the user's last move, each with its worth."""
        cited = [record for record in records if isinstance(record, Request) and clues.is_call(record)]
        since = next((step.time_ns for step in self._last_move), None)
        later = [r for r in self.evidence.requests if since and (r.time_ns or 0) >= since and clues.is_call(r)]
        return [(each, 1 if each in cited else _UNCITED) for each in (*cited, *later[:_MOST_UNCITED])]

    def _logs_of(self, calls: Calls) -> list[Record]:
        """What else the servers logged for those requests, such as the controller's name."""
        asked = {request.id for request, _ in calls}
        ids = [item for join in self.analysis.joins if join.request_id in asked for item in join.log_ids]
        return self._find(ids[:_MOST_JOINED_LOGS])

    def _find(self, ids: Iterable[str]) -> list[Record]:
        """Without access log entries, which add nothing to their request, and what the passing run complains of too."""
        return [
            each
            for each in filter(None, map(self.evidence.find, ids))
            if not (isinstance(each, LogEntry) and (_ACCESS_ENTRY.search(each.message) or log_key(each) in self._usual))
        ]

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
            case LogEntry() if record.level not in ("trace", "debug", "info"):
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
        short = (text for text in notices if len(text) <= _LONGEST_NOTICE)
        return [text for text in short if not any(text[:20] in page for page in usual)]

    def _by_file(self, cause: RankedCause | None, side: str | None, leads: dict[str, Signal]) -> dict[str, Signal]:
        """Favours the component's own files, on the side of the network where the fault was made."""
        index = self.index
        loaded = {split_url(request.url).path.rpartition("/")[2] for request in self.evidence.requests}
        callers = {index.path(unit) for unit in leads["other_end"].reasons if side == "backend"}
        callers -= {index.path(unit) for unit in leads["route"].reasons}
        same = {index.paths[file] for name in self._served.same for file in files_of(index, name)}
        component, rows = canonical(cause.component) if cause else "", []
        for path in index.paths:
            is_script = bool(_SCRIPT.search(path))
            is_page_code = is_script and (path.rpartition("/")[2] in loaded or path in callers)
            wrong_side = not (is_script or is_template(path)) if side == "frontend" else bool(side) and is_page_code
            parts = map(canonical, path.rpartition(".")[0].split("/"))
            owned = any(part in (component, f"{component}service") for part in parts)
            inside = not wrong_side and (owned or (is_page_code and side == "frontend"))
            has_no_logic = bool(LIBRARY.search(path) or TRANSLATIONS.search(path))
            rows.append((inside, wrong_side, path in same, is_template(path), has_no_logic))
        names = ("in_component", "wrong_side", "same_file", "in_template", "borrowed")
        return dict(zip(names, map(Signal, np.array(rows, float)[index.tables.unit_file].T), strict=True))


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
            yield from (split_url(record.url).path, *clues.commands_of(record))
            bodies = (record.request_body, record.response_body)
            yield from (f"    {body[:500]}" for body in bodies if body and not body.lstrip().startswith("<"))
        case LogEntry() if record.level in ("trace", "debug", "info"):
            yield record.message
        case Span():
            yield record.name
            yield from (str(record.attributes.get(key, "")) for key in ("db.query.text", "db.statement"))


def _routes(records: Sequence[Record], calls: Calls, cause: RankedCause | None) -> list[Route]:
    """What the component was asked, or failing that what the page asked."""
    component = canonical(cause.component) if cause and cause.layer == "backend" else None
    served = [
        Route((record.http_method or "").upper(), record.http_path, is_outgoing=record.kind == "client")
        for record in records
        if isinstance(record, Span) and record.http_path and canonical(record.service) == component
    ]
    asked = [Route(r.method.upper(), split_url(r.url).path, clues.commands_of(r), worth) for r, worth in calls]
    return list(dict.fromkeys(served or asked))
