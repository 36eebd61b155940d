"""Carries a failed journey's diagnosis through to the source lines."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from crosscause.analysis.observed.exchange import split_url
from crosscause.analysis.result import Analysis, RankedCause
from crosscause.cases.diagnosis import Block
from crosscause.cases.evidence import Evidence
from crosscause.cases.records import Record, Span
from crosscause.cases.taxonomy import canonical
from crosscause.locate.call_graph import callee_signal, reached_signal
from crosscause.locate.calls import commands_of, fields_of
from crosscause.locate.clues import Calls, Clues, names_in_errors
from crosscause.locate.differences import Traffic
from crosscause.locate.history import changes_since
from crosscause.locate.index import Scores, SourceIndex
from crosscause.locate.indexing import is_compiled
from crosscause.locate.languages import is_template
from crosscause.locate.literals import literal_signal
from crosscause.locate.messages import printed_signals
from crosscause.locate.misread_fields import misread_fields
from crosscause.locate.page_scripts import PageScripts, is_library
from crosscause.locate.passages import passage_signal
from crosscause.locate.ranking import DEFAULT_TOP, WORTH_TELLING, best_units, prior_signals
from crosscause.locate.references import REPORTS_FAILURE, files_of, frame_signals
from crosscause.locate.report import read_report
from crosscause.locate.routes import Route, near_routes, route_signals, template_signal
from crosscause.locate.signal import Signal
from crosscause.locate.suspects import Suspects, rough_scores
from crosscause.locate.topics import Topic
from crosscause.locate.translations import TRANSLATIONS, Translations

_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_STATIC_MARKUP = re.compile(rb""" (?:class|className|id|name)=["']([\w -]+)["' ]""")
_CHAINED = re.compile(r"The above exception was|During handling of")
_STOCK_PHRASE = re.compile(r"(?i)Traceback|internal (?:server )?error|bad request|(?<!\S)/\S+")
_SURE, _LIKELY_ENOUGH = 0.8, 0.15
_ELSEWHERE = 0.4
_TRACED = 0.6
_UNCITED = 0.6
"""The worth of an error that only the failing run has, if the diagnosis does not cite it."""
_WHERE = {"changed_file": 5, "rendered": 2.5, "template": 1, "in_template": -1, "compiled": -1.5}
_WHERE |= {"same_file": -2, "wrong_side": -2, "borrowed": -4}
"""What is known before any text is looked up. A text in one likely file counts for more than in ten unlikely ones."""


def locate_causes(
    index: SourceIndex, evidence: Evidence, analysis: Analysis, top: int = DEFAULT_TOP, healthy: Evidence | None = None
) -> list[Block]:
    """Up to `top` blocks for each cause, or for the best lead if there is no verdict.

    A fault of the test gives the test's line. There are no blocks if nothing in the evidence leads into the source,
    or if the app is unlikely to be at fault. `healthy` is a passing run of the same test.
    """
    in_test, scripts, blocks = line_of_test(analysis), PageScripts(index, evidence), dict[tuple[str, int], Block]()
    caveat = "if the app is at fault: "
    if _in_app(analysis.best_guess().causes) and not _blames_test(analysis):
        caveat = "" if analysis.causes else "for the best lead: "
    for suspects in suspects_of(index, evidence, analysis, healthy):
        for block in suspects.blocks(top - len(in_test)):
            origin = scripts.origin(block.file, block.start_line)
            block.reason = caveat + (f"built from {origin}; " if origin else "") + block.reason
            blocks.setdefault((block.file, block.start_line), block)
    return [*in_test, *blocks.values()]


def suspects_of(
    index: SourceIndex, evidence: Evidence, analysis: Analysis, healthy: Evidence | None
) -> Iterator[Suspects]:
    """For each cause that leads into the source."""
    guess = analysis.best_guess()
    causes: Sequence[RankedCause | None] = _in_app(guess.causes) or _in_app(guess.alternatives, _LIKELY_ENOUGH)[:1]
    if not causes and (_blames_test(analysis) or analysis.verdict == "insufficient_evidence"):
        causes = [None]  # The app may be what changed, so show its side too.
    if causes and not (guess.verdict == "test_fault" and guess.confidence >= _SURE):
        yield from filter(None, map(_Finder(index, Clues(evidence, guess, healthy)).suspects, causes))


def line_of_test(analysis: Analysis) -> list[Block]:
    test = analysis.test
    if not (_blames_test(analysis) and test and test.file and test.line):
        return []
    return [Block(file=test.file, start_line=test.line, end_line=test.line, reason="the test's call that failed")]


def _in_app(causes: Sequence[RankedCause], least: float = 0) -> list[RankedCause]:
    likely = (cause for cause in causes if cause.verdict == "cause_found" and cause.confidence >= least)
    return [cause for cause in likely if cause.layer in ("backend", "frontend")]


def _blames_test(analysis: Analysis) -> bool:
    return not {analysis.verdict, analysis.best_guess().verdict}.isdisjoint({"stale_test", "test_fault"})


class _Finder:
    def __init__(self, index: SourceIndex, found: Clues) -> None:
        self.index, self.clues, evidence, healthy = index, found, found.evidence, found.healthy
        self._scripts, self._translations = PageScripts(index, evidence), Translations(index, evidence)
        self._served = self._scripts.compared_with(healthy)
        self._ours = Traffic(index, evidence, len(found.steps))
        self._theirs = Traffic(index, healthy, len(found.steps)) if healthy else None
        self._changed, self._length = self._changes(), prior_signals(index)["length"]

    def suspects(self, cause: RankedCause | None) -> Suspects | None:
        """None if nothing leads into the source."""
        index, found, side = self.index, self.clues, self._side(cause)
        records = found.cited(cause)
        calls = found.calls(records, in_page=side == "frontend")
        records += [log for log in found.logs_of(calls) if log not in records]
        errors = self._errors(records)
        handlers, callers = route_signals(index, _routes(records, calls, cause))
        leads = self._changed | {"template": template_signal(index, handlers)}
        leads["route"], leads["other_end"] = (callers, handlers) if side == "frontend" else (handlers, callers)
        for end in (handlers, callers):
            end.lines = {unit: index.span(unit) for unit in end.reasons} | end.lines
        signals = {"length": self._length} | self._by_file(cause, side, leads)
        odds = np.exp(sum(weight * (signals | leads)[name].values for name, weight in _WHERE.items()))
        leads |= self._in_errors(errors, found.notices, odds) | self._differences(odds)
        leads["step_text"] = literal_signal(index, self._sought(), 'has "{}", where the test looked', odds)
        others = [each for each in (*found.new_complaints, *(call.request for call, _ in calls)) if each not in records]
        for name, lead in self._in_errors(self._errors(others), [], odds).items():
            for unit, reason in lead.reasons.items():
                leads[name].offer(unit, _UNCITED * lead.values[unit], reason, *lead.lines.get(unit, [0])[:1])
        leads["name_in_cause"] = literal_signal(index, _quoted_by(cause), "has {}, which the diagnosis names", odds)
        leads["misnamed"] = self._near_routes(calls)
        if not any(lead.values.max() >= WORTH_TELLING for lead in leads.values()):
            return None
        if cause and side == "backend":
            _prefer_own_frames(leads["logged_place"], signals["in_component"], records, cause.component)
        for name in ("route", "other_end", "template"):  # A trace shows which of the route's code ran.
            leads[name].values *= 1 - _TRACED * leads["logged_place"].values.max()
        # A server that refuses a request may be right, if the page has begun to send something new.
        signals["wrong_side"].values[leads["new_name"].values > 0] = 0
        for name, start in (("reached", "route"), ("called_at_error", "logged_place")):
            leads[name] = reached_signal(index, leads[start])
        topics = {name: Topic(index, texts) for name, texts in found.words(records, calls, errors).items()}
        for name, topic in topics.items():
            leads |= topic.signals(name)
        led = np.any([lead.values >= WORTH_TELLING for lead in leads.values()], axis=0)
        signals |= leads
        rough = rough_scores(index, signals)
        fields = {field: worth for call, worth in calls[::-1] for field in fields_of(call)}
        for misread in misread_fields(index, best_units(rough, led), fields, self._ours.names("sent")):
            leads["misnamed"].point(*misread)
        signals["callee"] = callee_signal(index, rough, led)
        # Each lead's best units are read too, in case the others all point the wrong way.
        own = (best_units(each.values, each.values > 0)[:2] for each in leads.values() if each.reasons)
        return Suspects(index, signals, topics, set(best_units(rough_scores(index, signals), led)).union(*own))

    def _near_routes(self, calls: Calls) -> Signal:
        signal = Signal.empty(self.index)
        for call, worth in calls:
            path = call.path
            for unit, line, fit in (
                near_routes(self.index, call.request.method, path) if call.status in (404, 405) else ()
            ):
                signal.point(unit, worth * fit, f"has a route like {path}, which was not found", line)
        return signal

    def _side(self, cause: RankedCause | None) -> str | None:
        """Where the fault was made. None if the files that the browser loaded speak against the diagnosis."""
        served, layer = self._served, cause.layer if cause else None
        if any(files_of(self.index, name) for name in served.changed):
            return "frontend"
        is_doubtful = served.changed if layer == "backend" else served.same and not served.changed
        return None if is_doubtful else layer

    def _changes(self) -> dict[str, Signal]:
        """The source that differs from the passing run's, by git or by what the browser loaded."""
        index, served, files, healthy = self.index, self._served, Signal.empty(self.index), self.clues.healthy
        changed = changes_since(index, next((each.time_ns for each in healthy.requests), None) if healthy else None)
        places = frame_signals(index, read_report("\n".join(["", *served.lines])))["place_named"]
        for unit, lines in places.lines.items():
            changed.offer(unit, len(places.lines) ** -0.25, "differs from what the passing run loaded", lines[0])
        for name in served.changed:
            for unit in (unit for file in files_of(index, name) for unit in index.units_of(file)):
                files.offer(unit, len(served.changed) ** -0.5, "its file differs from the passing run's")
        return {"changed": changed, "changed_file": files}

    def _errors(self, records: Sequence[Record]) -> list[str]:
        return [self._scripts.in_source(text) for text in self.clues.errors(records)]

    def _in_errors(self, errors: list[str], notices: list[str], odds: Scores) -> dict[str, Signal]:
        index = self.index
        # Each of a chain of errors has its own innermost frame.
        frames = frame_signals(index, read_report(_CHAINED.sub("Caused by", "\nCaused by\n".join(["", *errors]))))
        logged, place = frames["stack_frame"], frames["place_named"]
        for unit, reason in place.reasons.items():
            worth = place.values[unit] * (_ELSEWHERE if REPORTS_FAILURE.fullmatch(index.method(unit).decode()) else 0.9)
            logged.offer(unit, worth, reason.replace("report", "error"), *place.lines.get(unit, [0]))
        shown = printed_signals(index, read_report(_STOCK_PHRASE.sub("", "\n".join(["", *notices, *errors]))))["prints"]
        keyed = literal_signal(index, self._translations.keys_of(notices), "shows the message {}", odds)
        for unit, reason in keyed.reasons.items():
            shown.offer(unit, keyed.values[unit], reason, keyed.lines[unit][0])
        named = literal_signal(index, names_in_errors([*errors, *notices]), "has {}, which the error names", odds)
        return {"logged_place": logged, "shown_message": shown, "name_in_error": named}

    def _sought(self) -> dict[str, float]:
        """What the failed step looked for, and the markup around it in either run."""
        texts = self.clues.step_texts
        return self.clues.markup | dict.fromkeys([*texts, *self._translations.keys_of(texts)], 1)

    def _differences(self, odds: Scores) -> dict[str, Signal]:
        index, ours, theirs = self.index, self._ours, self._theirs or self._ours
        sent, shown = ours.unlike(theirs, "sent"), ours.unlike(theirs, "received", "shown")
        lost = theirs.unlike(ours, "received", "shown")
        reason = 'has "{}", where the two runs differ'
        return {
            "new_name": literal_signal(index, ours.new_names(theirs), "has {}, which only the failing run has", odds),
            "sent_differs": passage_signal(index, sent, reason, odds),
            "reply_differs": passage_signal(index, [*shown, *lost], reason, odds),
            "edited": passage_signal(index, [each for each in (*sent, *shown) if each.edges], reason, odds, exact=True),
        }

    def _by_file(self, cause: RankedCause | None, side: str | None, leads: dict[str, Signal]) -> dict[str, Signal]:
        """Favours the component's own files that are in use, on the side of the network where the fault was made."""
        index, sources = self.index, self.index.sources()
        loaded = {split_url(request.url).path.rpartition("/")[2] for request in self.clues.evidence.requests}
        callers = {index.path(unit) for unit in leads["other_end"].reasons if side == "backend"}
        callers -= {index.path(unit) for unit in leads["route"].reasons}
        same = {index.paths[file] for name in self._served.same for file in files_of(index, name)}
        on_pages = {name for run in (self._ours, self._theirs) if run for name in run.names("received", "shown")}
        component, rows = canonical(cause.component) if cause else "", []
        for path in index.paths:
            name, data, is_script = path.rpartition("/")[2], sources.get(path, b""), bool(_SCRIPT.search(path))
            is_page_code = is_script and (name in loaded or path in callers)
            wrong_side = not (is_script or is_template(path)) if side == "frontend" else bool(side) and is_page_code
            parts = map(canonical, path.rpartition(".")[0].split("/"))
            owned = any(part in (component, f"{component}service") for part in parts)
            inside = not wrong_side and (owned or (is_page_code and side == "frontend"))
            borrowed = (is_script and is_library(path, data)) or bool(TRANSLATIONS.search(path))
            has_markup = is_template(path) or path.endswith((".php", "sx"))
            markup = set(b" ".join(_STATIC_MARKUP.findall(data)).decode().split()) if has_markup else set()
            rendered = (len(markup & on_pages) / (len(markup) + 1)) ** 2
            rows.append((inside, wrong_side, path in same, is_template(path), borrowed, is_compiled(data), rendered))
        names = ("in_component", "wrong_side", "same_file", "in_template", "borrowed", "compiled", "rendered")
        return dict(zip(names, map(Signal, np.array(rows, float)[index.tables.unit_file].T), strict=True))


def _prefer_own_frames(frames: Signal, inside: Signal, records: Sequence[Record], component: str) -> None:
    """A trace may run through shared code and other services. The blamed service's own frames come first."""
    services = {canonical(record.service) for record in records if isinstance(record, Span)}
    if (innermost := (frames.values * inside.values).max()) or (
        inside.values.any() and services - {canonical(component)}
    ):
        frames.values *= np.where(inside.values > 0, 1 / (innermost or 1), _ELSEWHERE)


def _quoted_by(cause: RankedCause | None) -> list[str]:
    """The names that a cause quotes from the evidence, such as an event's, a field's or a cookie's."""
    return re.findall(r"`(?:[\w.\[\]]*\.)?([\w:-]{3,60})(?:\[\])?`", cause.explanation) if cause else []


def _routes(records: Sequence[Record], calls: Calls, cause: RankedCause | None) -> list[Route]:
    """What the component was asked, or failing that what the page asked."""
    component = canonical(cause.component) if cause and cause.layer == "backend" else None
    served = [
        Route((record.http_method or "").upper(), record.http_path, is_outgoing=record.kind == "client")
        for record in records
        if isinstance(record, Span) and record.http_path and canonical(record.service) == component
    ]
    asked = [Route(call.request.method.upper(), call.path, commands_of(call), worth) for call, worth in calls]
    return list(dict.fromkeys(served or asked))
