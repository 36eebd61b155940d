"""Carries a failed journey's diagnosis through to the source lines."""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from crosscause.analysis.observed.exchange import split_url
from crosscause.analysis.result import Analysis, RankedCause
from crosscause.cases.diagnosis import Block
from crosscause.cases.evidence import Evidence
from crosscause.cases.records import Record, Span
from crosscause.cases.taxonomy import canonical
from crosscause.locate.call_graph import callee_signal, reached_signal
from crosscause.locate.calls import commands_of, fields_of
from crosscause.locate.clues import Calls, Clues, missing_files, names_in_errors
from crosscause.locate.differences import Traffic
from crosscause.locate.history import changes_since
from crosscause.locate.index import Scores, SourceIndex
from crosscause.locate.languages import is_template
from crosscause.locate.literals import literal_signal
from crosscause.locate.messages import printed_signals
from crosscause.locate.misnamed import misread_fields
from crosscause.locate.new_strings import new_strings
from crosscause.locate.page_scripts import SCRIPT, PageScripts, is_library
from crosscause.locate.passages import passage_signal
from crosscause.locate.ranking import DEFAULT_TOP, WORTH_TELLING, best_units, prior_signals
from crosscause.locate.references import REPORTS_FAILURE, files_of, frame_signals
from crosscause.locate.report import read_report
from crosscause.locate.routes import Route, near_routes, route_signals
from crosscause.locate.signal import Signal
from crosscause.locate.suspects import Suspects, rough_scores
from crosscause.locate.topics import Topic
from crosscause.locate.translations import TRANSLATIONS, Translations

_CHAINED = re.compile(r"The above exception was|During handling of")
_STOCK_PHRASE = re.compile(r"(?i)Traceback|internal (?:server )?error|bad request|(?<!\S)/\S+")
_SURE, _LIKELY_ENOUGH = 0.8, 0.15
_ELSEWHERE, _TRACED, _ONE_PART = 0.4, 0.6, 0.1
_MOST_UNITS_READ = 300
_WHERE = {"changed_file": 5, "route": 2.5, "reached": 2.5, "in_template": -1, "same_file": -2, "borrowed": -4}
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
        self._changed, self._priors = self._changes(), self._by_file() | {"length": prior_signals(index)["length"]}

    def suspects(self, cause: RankedCause | None) -> Suspects | None:
        """None if nothing leads into the source."""
        index, found, side = self.index, self.clues, cause.layer if cause else None
        records = found.cited(cause)
        calls = found.calls(records, in_page=side == "frontend")
        errors = [self._scripts.in_source(text) for text in found.errors(records)]
        ends = route_signals(index, _routes(records, calls, cause))
        for end in ends:
            end.lines = {unit: index.span(unit) for unit in end.reasons} | end.lines
        route, other_end = ends[::-1] if side == "frontend" else ends
        leads = self._changed | {"route": route, "other_end": other_end, "reached": reached_signal(index, route)}
        # In an app of one part, a file that bears the component's name says little.
        inside = self._in_service(cause).values * (1 if len(found.services) > 1 else _ONE_PART)
        signals = self._priors | {"in_service": Signal(inside)}
        odds = np.exp(sum(weight * (signals | leads)[name].values for name, weight in _WHERE.items()))
        leads |= self._in_errors(errors, found.notices, odds) | self._differences(odds)
        leads["step_text"] = literal_signal(index, self._sought(), 'has "{}", where the test looked', odds)
        leads["name_in_cause"] = literal_signal(index, _quoted_by(cause), "has {}, which the diagnosis names", odds)
        leads["misnamed"] = self._not_found(records, calls, odds)
        if not any(lead.values.max() >= WORTH_TELLING for lead in leads.values()):
            return None
        for name in ("logged_place", "other_end"):
            leads[f"from_{name}"] = reached_signal(index, leads[name])
        for name in ("route", "reached"):  # A trace shows which of the route's code ran.
            leads[name].values *= 1 - _TRACED * leads["logged_place"].values.max()
        topics = {name: Topic(index, texts) for name, texts in found.words(records, calls, errors).items()}
        for name, topic in topics.items():
            leads |= topic.signals(name)
        led = np.any([lead.values >= WORTH_TELLING for lead in leads.values()], axis=0)
        signals |= leads
        rough = rough_scores(index, signals)
        fields = {field: worth for call, worth in calls[::-1] for field in fields_of(call)}
        for misread in misread_fields(index, best_units(rough, led), fields, self._ours.names("sent")):
            leads["misnamed"].point(*misread)
        signals["new_string"], likely = Signal.empty(index), best_units(rough, led, _MOST_UNITS_READ)
        for new in new_strings(index, likely, self._ours.lines, self._theirs.lines) if self._theirs else ():
            signals["new_string"].point(*new)
        signals["callee"] = callee_signal(index, rough, led)
        return Suspects(index, signals, topics, best_units(rough_scores(index, signals), led))

    def _not_found(self, records: Sequence[Record], calls: Calls, odds: Scores) -> Signal:
        """Where a missing file is named, and the routes that nearly fit a call."""
        signal = literal_signal(self.index, missing_files(records), "has {}, which was not found", odds)
        for call, worth in calls:
            if call.status in (404, 405):
                for unit, line, fit in near_routes(self.index, call.request.method, call.path):
                    signal.point(unit, worth * fit, f"has a route like {call.path}, which was not found", line)
        return signal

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

    def _in_errors(self, errors: list[str], notices: list[str], odds: Scores) -> dict[str, Signal]:
        index = self.index
        # Each of a chain of errors has its own innermost frame.
        frames = frame_signals(
            index, read_report(_CHAINED.sub("Caused by", "\nCaused by\n".join(["", *errors, *notices])))
        )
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
        passages = [*ours.unlike(theirs), *theirs.unlike(ours)]
        return {
            "new_name": literal_signal(index, ours.new_names(theirs), "has {}, which only the failing run has", odds),
            "reply_differs": passage_signal(index, passages, 'has "{}", where the two runs differ', odds),
        }

    def _by_file(self) -> dict[str, Signal]:
        index, sources = self.index, self.index.sources()
        same = {index.paths[file] for name in self._served.same for file in files_of(index, name)}
        tests: dict[str, Callable[[str], object]] = {
            "same_file": same.__contains__,
            "in_template": is_template,
            "borrowed": lambda path: TRANSLATIONS.search(path) or is_library(path, sources.get(path, b"")),
        }
        return {name: _of_files(index, test) for name, test in tests.items()}

    def _in_service(self, cause: RankedCause | None) -> Signal:
        """Files that are named after the component, or for a fault of the page the scripts that it loaded."""
        loaded = {split_url(request.url).path.rpartition("/")[2] for request in self.clues.evidence.requests}
        component, in_page = (canonical(cause.component), cause.layer == "frontend") if cause else ("", False)

        def is_inside(path: str) -> bool:
            if SCRIPT.search(path) and path.rpartition("/")[2] in loaded:
                return in_page
            is_named = {component, f"{component}service"} & set(map(canonical, path.rpartition(".")[0].split("/")))
            return bool(is_named and (not in_page or SCRIPT.search(path) or is_template(path)))

        return _of_files(self.index, is_inside)


def _of_files(index: SourceIndex, test: Callable[[str], object]) -> Signal:
    return Signal(np.array([bool(test(path)) for path in index.paths], float)[index.tables.unit_file])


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
