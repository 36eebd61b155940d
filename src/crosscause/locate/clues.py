"""The records and texts in a browser failure's evidence that may lead into the source."""

import html
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, islice

from crosscause.analysis.observed.exchange import Exchange
from crosscause.analysis.observed.log_entry import IS_COMPLAINT, log_key
from crosscause.analysis.page.elements import Element
from crosscause.analysis.page.page import page_after
from crosscause.analysis.result import Analysis, RankedCause
from crosscause.analysis.step.locator import Locator
from crosscause.cases.evidence import Evidence
from crosscause.cases.records import ConsoleMessage, LogEntry, Record, Request, Span, Step
from crosscause.locate.calls import CALLS, MAX_BODY_CHARACTERS, calls_in, commands_of, fields_of, messages_of
from crosscause.locate.languages import PHP_FILE

_ELEMENTS_AROUND = 5
_PER_ELEMENT, _PER_STEP = 0.75, 0.7
_INNOCENT = 0.4
_MOST_UNCITED = 4
_MOST_COMPLAINTS_READ = 2000
_MOST_ERROR_LINES = 2000
_LONGEST_NOTICE = 200
_IN_A_TRACE = ("    ", "\t", "  File ")
_QUIET = ("trace", "debug", "info")
_WRITTEN_BY_HAND = re.compile(r"(?:id|class|name|for)$|on|(?:data|ng|v|x|hx|wire)[-:]|[@:]")
_TOKEN = re.compile(r"(?<![\w-])[A-Za-z_][\w-]{3,60}(?![\w-])")
_NAME_IN_ERROR = re.compile(
    r"""['"`](?!(?:error|message|status|code)")([A-Za-z_][\w.-]{2,60})['"](?!:\S)|"""
    r"""\b(?!function\b)([\w$]{3,60})(?:\(\)| is not (?:defined|a function|iterable))|"""
    r"""\b(?:named|column:|table:|variable|property:?) \$?(?!name or )([\w.]{3,60})"""
)
_STATES_ERROR = re.compile(r"Traceback \(most recent|\b[A-Z]\w+(?:Error|Exception)\W{0,2}: ")
_SELECTOR_PART = re.compile(r"""[#.]([A-Za-z][\w-]{2,})|=["']([^"']{3,80})["']|\[(data-[\w-]+)""")
_PLAYWRIGHTS_OWN = re.compile(r"internal:[\w-]+=\w*|\b(?:name|nth)=|^\S+:\d+ \W ")
_ANY_ROUTE = re.compile(r"^(?:GET|POST)|(?:index)?\.php|\?.*?(?= )")
_ACCESS_ENTRY = re.compile(r'HTTP/[\d.]+" \d{3} ')
_JSP_PLACE = re.compile(r"line: \[(\d+)\] in the jsp file: \[(\S+)\]|\[(\S{1,300})\] at line \[(\d+)\]")
_NOT_SHOWN = re.compile(r"<(script|style)\b.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_BREAK = re.compile(r"<(?:br|/?(?:p|div|li|tr|h\d|pre|title|textarea))\b[^<>]*>", re.IGNORECASE)

Calls = list[tuple[Exchange, float]]
"""Requests, each with its worth as a lead."""


class Clues:
    """What the passing run has too is no clue."""

    def __init__(self, evidence: Evidence, analysis: Analysis, healthy: Evidence | None) -> None:
        self.evidence, self.analysis, self.healthy = evidence, analysis, healthy
        steps = evidence.journey.steps if evidence.journey else []
        self.steps = next((steps[:number] for number, step in enumerate(steps, 1) if step.status == "failed"), [])
        """Up to the one that failed."""
        self.services = {name for join in analysis.joins if join.trace_id for name in join.services}
        """Those that the page's requests were traced through."""
        self.exchanges = calls_in(evidence)
        self._usual_logs = _complaints(healthy) if healthy else {}
        pages = {page.content for page in healthy.dom} if healthy else ()
        # Snapshots mostly repeat each other, and each line of an error page is looked up in them.
        self._usual_pages = "<".join(dict.fromkeys(piece for page in sorted(pages) for piece in page.split("<")))
        self._usual_replies = {*map(_outcome, healthy.requests)} if healthy else set()

    def cited(self, cause: RankedCause | None) -> list[Record]:
        """Without access log entries, which add nothing to their request."""
        ids = [*cause.evidence_ids, *(item for link in cause.chain for item in link.evidence_ids)] if cause else []
        return [
            each
            for each in filter(None, map(self.evidence.find, dict.fromkeys(ids)))
            if not isinstance(each, LogEntry)
            or not (_ACCESS_ENTRY.search(each.message) or log_key(each) in self._usual_logs)
        ]

    def calls(self, cited: Sequence[Record], in_page: bool) -> Calls:
        """The cited requests and those that the user's last moves led to. A write has effects for longer."""
        calls = {call.id: call for call in self.exchanges}
        own = [each for call in calls.values() if call.request.sent_by != "test" for each in (call, *messages_of(call))]
        own.sort(key=lambda call: call.start_ns)
        repeats, moves = Counter(call.route for call in own), [s.time_ns or 0 for s in self.steps if s.moves_the_page]
        by_move = [list(group) for move, group in groupby(own, lambda call: bisect(moves, call.start_ns)) if move]
        named = {calls[each.id].route: calls[each.id] for each in cited if each.id in calls}
        found = {name: (call, float(place**-0.25)) for place, (name, call) in enumerate(named.items(), 1)}
        room = len(found) + _MOST_UNCITED
        for age, group in enumerate(reversed(by_move)):
            for place, call in enumerate(group, 1):
                worth = 0.9 * 0.7**age / place**0.25 if call.is_write else 0.7 * 0.4**age / place**0.5
                worth *= min(1, 3 / repeats[name := call.route])  # polling
                if worth > found.get(name, (call, 0.2))[1]:
                    found[name] = call, worth
        for name, (call, worth) in found.items():
            if not in_page and not call.is_write and _outcome(call.request) in self._usual_replies:
                found[name] = call, worth * _INNOCENT
        return sorted(found.values(), key=lambda each: -each[1])[:room]

    def errors(self, records: Sequence[Record]) -> list[str]:
        """The texts that may name a file and a line."""
        new = (each for each in records if not (isinstance(each, Request) and _outcome(each) in self._usual_replies))
        texts = (text for record in new for text in _errors(record, self._usual_pages) if text)
        return [_JSP_PLACE.sub(r"\2\3:\1\4", text) for text in texts]

    @cached_property
    def notices(self) -> list[str]:
        notices = self.analysis.page.notices if self.analysis.page else []
        short = (text for text in notices if len(text) <= _LONGEST_NOTICE)
        return [text for text in short if text[:20] not in self._usual_pages]

    @cached_property
    def step_texts(self) -> list[str]:
        """The ids, classes and words that the failed step looked for."""
        texts = ["".join(groups) for step in self.steps[-1:] for groups in _SELECTOR_PART.findall(step.selector or "")]
        return texts + [s.value for s in self.steps[-1:] if s.kind == "expect" and s.value and " " in s.value]

    @cached_property
    def markup(self) -> dict[str, float]:
        """The attributes of what the failed step met in each run, and with less worth those of the elements around it.

        A template has these word for word, even if the test found the element by text that came from the data.
        """
        texts: dict[str, float] = {}
        for run in filter(None, (self.evidence, self.healthy) if self.steps else ()):
            element = _element(run, len(self.steps), self.steps[-1])
            for depth, around in enumerate(element.ancestors[:_ELEMENTS_AROUND] if element else ()):
                for name, value in around.node.items():
                    if _WRITTEN_BY_HAND.match(name) and value:
                        for text in (value[:200], *_TOKEN.findall(value[:200])):
                            texts.setdefault(text, _PER_ELEMENT**depth)
        return texts

    def words(self, cited: Sequence[Record], calls: Calls, errors: list[str]) -> dict[str, list[tuple[str, float]]]:
        """Texts with their worth, by topic. The diagnosis's own sentences would match code by chance."""
        title = self.evidence.journey.name if self.evidence.journey else ""
        steps = [(f"{s.selector or ''} {s.value or ''}", _PER_STEP**age) for age, s in enumerate(self.steps[::-1])]
        said = [*errors, *self.notices, *(text for record in cited for text in _words(record) if text)]
        return {
            "title": [(_PLAYWRIGHTS_OWN.sub(" ", title), 1)],
            "steps": [(_PLAYWRIGHTS_OWN.sub(" ", text), worth) for text, worth in (*steps, *self.markup.items())],
            "asked": [(_ANY_ROUTE.sub("", " ".join([call.label, *commands_of(call)])), worth) for call, worth in calls]
            + [(" ".join(fields_of(call)), worth / 2) for call, worth in calls],
            "said": [(text[:500], 1) for text in said],
        }


def _complaints(run: Evidence) -> dict[tuple[str, str], LogEntry]:
    wanted = f"level NOT IN {_QUIET} OR {IS_COMPLAINT}"
    return {log_key(log): log for log in run.logs.select(wanted, limit=_MOST_COMPLAINTS_READ)}


def _outcome(request: Request) -> tuple[str | int | None, ...]:
    headers = map(request.response_header, ("location", "content-type", "content-disposition"))
    return request.url.split("/", 3)[-1], request.status, request.response_body, *headers


def _errors(record: Record, usual_pages: str) -> Iterator[str | None]:
    match record:
        case ConsoleMessage() if not record.uncaught and "\n    at " not in record.text:
            yield record.text  # Its place is that of the page's logging, which is not the fault's.
        case ConsoleMessage():
            trace = record.stack or f"{record.text}\n    at {record.url}:{record.line or 0}"
            yield trace if record.text in trace else f"{record.text}\n{trace}"
        case Request():
            text = (record.response_body or "")[:MAX_BODY_CHARACTERS]
            if text.lstrip().startswith("<"):
                text = html.unescape(re.sub(r"<[^<>]*>", "", _BREAK.sub("\n", _NOT_SHOWN.sub("", text))))
            # PHP writes its warnings into any reply.
            is_error, lines = record.status >= 400 or _STATES_ERROR.search(text), text.replace("\xa0", " ").split("\n")
            said = (line for line in lines if line.strip() and (is_error or re.search(rf"{PHP_FILE} on line ", line)))
            yield "\n".join(line for line in islice(said, _MOST_ERROR_LINES) if line.strip() not in usual_pages)
        case LogEntry() if record.level not in _QUIET or _STATES_ERROR.search(record.message):
            yield record.message
            yield from (str(value) for key, value in record.attributes.items() if "exception" in key or "stack" in key)
        case Span():
            yield record.status_message
            yield from (str(value) for event in record.events for value in event.attributes.values())
            attributes = record.attributes
            if path := attributes.get("code.file.path") or attributes.get("code.filepath"):
                yield f"{path}:{attributes.get('code.line.number') or attributes.get('code.lineno') or ''}"


def _words(record: Record) -> Iterator[str | None]:
    match record:
        case Request():
            yield from (body for body in (record.request_body, record.response_body) if body and "<" not in body[:20])
        case LogEntry():
            yield record.message
        case Span():
            yield record.name
            yield from (str(record.attributes.get(key, "")) for key in ("db.query.text", "db.statement"))


def missing_files(records: Iterable[Record]) -> Iterator[str]:
    """Each end of the path of a script, style or image that was not found, since a template may fill in the start."""
    for file in (Exchange(each) for each in records if isinstance(each, Request) and each.status == 404):
        parts = file.path.split("/") if file.role not in CALLS else []
        yield from ("/".join(parts[depth:]) for depth in range(1, len(parts)))


def names_in_errors(errors: Iterable[str]) -> dict[str, float]:
    """What an error says is missing or wrong, such as `total` in `KeyError: 'total'`. It tends to say that first."""
    found: dict[str, float] = {}
    for error in errors:
        prose = [line[:500] for line in error.split("\n") if line.strip() and not line.startswith(_IN_A_TRACE)]
        for line in (*prose[:4], *filter(_STATES_ERROR.search, prose[4:])):
            names = dict.fromkeys("".join(groups).rpartition(".")[2] for groups in _NAME_IN_ERROR.findall(line))
            forms = ("{}", "'{}'", '"{}"', "{}(" if re.search("function|method", line) else "{}")
            for place, name in enumerate(names, 1):
                found = dict.fromkeys((form.format(name) for form in forms), min(1, 2 / place)) | found
    return dict(reversed(found.items()))


def _element(run: Evidence, number: int, step: Step) -> Element | None:
    """Of a large one, the part that has the expected text."""
    page = step.selector and page_after(run, number if step.kind == "expect" else number - 1)
    element = page.find(Locator(step.selector or "")) if page else None
    while element and step.value and (inner := [each for each in element.children if step.value in each.text]):
        element = inner[0]
    return element
