"""One failed step, with everything that may explain it: the failing run, the passing one, and who owns what."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cache, cached_property
from urllib.parse import unquote_plus

from publicsuffixlist import PublicSuffixList

from crosscause.analysis.chain import Cited, link
from crosscause.analysis.observed.cookies import drops_cookies
from crosscause.analysis.observed.exchange import SIGN_IN, Exchange, split_url
from crosscause.analysis.observed.log_entry import IS_COMPLAINT, OUTAGE, headline, log_key
from crosscause.analysis.observed_run import ObservedRun
from crosscause.analysis.owners import Owners
from crosscause.analysis.page.page import BAD_NEWS, Page, page_after
from crosscause.analysis.step.failed_step import FailedStep
from crosscause.analysis.step.script import entered
from crosscause.analysis.text.phrasing import named
from crosscause.analysis.text.vocabulary import words
from crosscause.cases import records
from crosscause.cases.evidence import Evidence
from crosscause.cases.records import Change, LogEntry, Step
from crosscause.cases.taxonomy import Component
from crosscause.clipping import clip

_FINDINGS = {
    "violations": r"(?i)violations|helpUrl",
    "errors": r"(?i)(?:console|page|js|critical)_?errors|\(errors[),.]|Failed to load resource",
}
_MOST_TEXTS_OF_A_RESPONSE = 4
# Ways to pair two requests, from the strictest down.
_LIKENESSES: list[Callable[[Exchange], tuple[object, ...]]] = [
    lambda exchange: (exchange.label, exchange.url.query, exchange.writes_before),
    lambda exchange: (exchange.label, exchange.writes_before),
    lambda exchange: (exchange.route, exchange.writes_before),
    lambda exchange: (exchange.label,),
    lambda exchange: (exchange.route,),
]


class Incident:
    def __init__(
        self, run: ObservedRun, healthy: ObservedRun | None, owners: Owners, others: Sequence[Evidence] = ()
    ) -> None:
        self.run, self.healthy, self.owners, self.others = run, healthy, owners, others
        self.runs = [run, healthy] if healthy else [run]
        self._look_at(next(iter(run.failures), None))

    @classmethod
    def of(
        cls,
        evidence: Evidence,
        healthy: Evidence | None,
        components: Iterable[Component],
        others: Iterable[Evidence] = (),
    ) -> "Incident":
        """At the first failed step. `others` are other tests that passed."""
        passing = ObservedRun(healthy.focused()) if healthy else None
        run = ObservedRun(evidence.focused(), passing)
        return cls(run, passing, Owners([run, passing] if passing else [run], components), list(others))

    def at(self, step: FailedStep) -> "Incident":
        """The same evidence, seen from another failed step."""
        other = copy(self)
        other._look_at(step)
        return other

    def _look_at(self, step: FailedStep | None) -> None:
        run, healthy, number = self.run, self.healthy, step and self.usual_number(step)
        self.step = step
        self.start_ns = ((step.trigger and step.trigger.time_ns) or 0) if step else max(run.moves, default=0)
        """The user's last move."""
        self.end_ns = records.end_ns(step.record) if step and step.record.time_ns else run.end_ns
        """When the test gave up."""
        moves = [each for each in step.before if each.moves_the_page] if step else []
        here = step and step.record.page_url
        left = (each for each in reversed(moves) if here and each.page_url not in (None, here))
        self.view_ns = next((each.time_ns or 0 for each in left), 0)
        """When the user came to the address on which the step failed, which a script may have changed."""
        self.page = page_after(run.evidence, step.number if step else len(run.steps))
        self.document = self._document()
        """The request for the page that the test was on."""
        self.recent = run.calls_between(self.start_ns, self.end_ns)
        happened = run.journey.events if run.journey else []
        self.events = [event for event in happened if self.start_ns <= (event.time_ns or 0) <= self.end_ns]
        self.earlier_page = page_after(run.evidence, run.steps.index(step.action)) if step and step.action else None
        """The page before the last action."""
        since = range(run.steps.index(step.action) + 1, step.number)[-3:] if step and step.action else ()
        self.pages_since = [page for number in since if (page := page_after(run.evidence, number))]
        """The page at moments between the last action and the failed step."""
        new = self.page.only_here(self.earlier_page) if self.page and self.earlier_page else []
        self.response = new if len(new) <= _MOST_TEXTS_OF_A_RESPONSE else []
        """The few texts that the last action brought onto the page. Empty if it changed more than that."""
        said = f"{step.message} {step.code}" if step and step.subject in ("value", "code") else ""
        self.collected = next((kind for kind, wording in _FINDINGS.items() if re.search(wording, said)), None)
        """`errors` or accessibility `violations`, if the test failed on those that it had collected from the page."""
        self.usual_step: Step | None = healthy.steps[number - 1] if healthy and number else None
        apart = run.script.departure(healthy.script, step.number) if step and healthy else None
        self.departure = None if apart and self._follows_the_app(apart[0]) else apart
        """The first step that is not the passing run's, and the passing run's."""
        self.passed_as_it_is = self.usual_step is not None and not self.departure
        self.usual_page: Page | None = None
        """The page on which the step succeeded in the passing run."""
        if step and healthy and number:
            before = page_after(healthy.evidence, number - 1) if step.record.kind == "action" else None
            self.usual_page = before if before and before.find(step.locator) else page_after(healthy.evidence, number)

    def _follows_the_app(self, step: Step) -> bool:
        """Whether a step only opens an address that the app gave it."""
        is_opening = step.kind == "navigate" or step.actor == "api"
        return is_opening and self.run.gave_out(split_url(step.value or "").path, step.time_ns or 0)

    def usual_number(self, step: FailedStep) -> int | None:
        """The number of the same step in the passing run."""
        return self.run.script.number_in(self.healthy.script, step.number) if self.healthy else None

    def _document(self) -> Exchange | None:
        last, host = self.run.document_at(self.end_ns), split_url(self.page.url if self.page else "").netloc
        # Another tab may have loaded a page since.
        here = (
            each for each in reversed(self.run.documents) if each.start_ns <= self.end_ns and each.url.netloc == host
        )
        return next(here, last) if last and last.succeeded else last

    @property
    def silence(self) -> str:
        """How to say that the last move led to no request. The page may have used a socket."""
        frames = (frame for call in self.run.examined_calls for frame in call.request.messages[-200:] if frame.sent)
        used = any(self.start_ns <= (frame.time_ns or 0) <= self.end_ns for frame in frames)
        return "only WebSocket messages" if used else "no request"

    @property
    def defining_line(self) -> str:
        """The line of the test that last set the value which the failed one judges."""
        name = re.search(r"(?:expect\(|assert )!?(\w+)", self.step.code if self.step else "")
        above = ((self.run.journey and self.run.journey.source) or "").partition("\n>")[0]
        found = re.findall(rf"\| *((?:\w+ )?{name[1]} *= .*)", above) if name else []
        return clip(found[-1], 200) if found else ""

    @property
    def expects_refusal(self) -> bool:
        """A test of bad input is meant to be refused."""
        if self.step is None or self.step.negated:
            return False
        # An alert that must have certain words may be one of success.
        wanted = re.sub(r"btn-[\w-]+", "", f"{self.step.expected or ''} {self.step.locator_code}")
        is_any_alert = self.step.expected is None and re.search(r"(?i)^(?!.*success).*alert", wanted)
        return bool(BAD_NEWS.search(wanted) or is_any_alert or re.search(r"(?i)error|danger|^4\d\d ", wanted))

    @property
    def errors(self) -> list[str]:
        """What the page or an `alert()` complains of, apart from what the passing run shows too."""
        alerts = [event.text for event in self.events if event.kind == "alert" and BAD_NEWS.search(event.text)]
        # A toast has often gone by the time that the test gives up.
        gone = [text for page in self.pages_since for text in page.errors if not self._was_there(text)]
        # Many apps do not mark a complaint as one.
        unmarked = [text for text in self.response if BAD_NEWS.search(text) and " " in text and len(text) < 200]
        asks = any(text.endswith("?") for text in self.response)
        shown = dict.fromkeys([*(self.page.errors if self.page else ()), *gone] or unmarked * (not asks))
        return [*alerts, *(text for text in shown if not (self.usual_page and self.usual_page.shows(text)))]

    @property
    def new_errors(self) -> list[str]:
        """Those that the last action brought."""
        return [text for text in self.errors if not self._was_there(text)]

    def _was_there(self, error: str) -> bool:
        return self.earlier_page is not None and error in self.earlier_page.errors

    @property
    def lost_input(self) -> Cited | None:
        """Where the test entered the text that it then looks for, unless the page has it outside the element."""
        step, sought = self.step, ((self.step and self.step.sought) or "").casefold()
        if not (step and self.page) or len(sought) < 4 or step.negated:
            return None
        if self.page.shows(sought) and not step.received:
            return None
        if typed := next((each for each in step.before if sought in entered(each).casefold()), None):
            return link(f"The test itself had entered that, with {named(typed)}.", typed.id)
        writes = (call for call in self.run.calls_between(0, self.end_ns)[-100:] if call.is_write and call.succeeded)
        sent = next(
            (call for call in writes if sought in unquote_plus(call.request.request_body or "").casefold()), None
        )
        return link(f"{sent.label} had sent that text, and was accepted.", sent.id) if sent else None

    @property
    def was_signed_out(self) -> bool:
        """Whether a page that the test opened after signing in led back to the sign-in page."""
        step, page = self.step, self.page
        if not (step and step.trigger and step.trigger.kind == "navigate" and page and page.kind == "sign_in"):
            return False
        is_elsewhere = not (SIGN_IN.search(step.trigger.value or "") or SIGN_IN.search(step.locator_code))
        return bool(is_elsewhere and self.run.sign_in_before(self.start_ns) and not self.starts_afresh)

    @property
    def starts_afresh(self) -> bool:
        """Whether the test opened the page without the cookies that it had, as it does in a new context."""
        opened, earlier = self.recent[:1], self.run.calls_between(0, self.start_ns - 1)[-1:]
        if not (self.step and not self.step.action and opened and earlier):
            return False
        now, before = opened[0], earlier[0]
        is_the_pages = now.request.sent_by == before.request.sent_by == "page"
        return bool(is_the_pages and now.status and drops_cookies(now, before))

    @property
    def widget_owner(self) -> str:
        """Whose code draws the element that the step failed on."""
        record, document = self.step and self.step.record, self.document
        url = (record and record.page_url) or (document.request.url if document else "")
        return self.owners.of_page_code((record and record.selector) or "", url)

    def is_about(self, text: str) -> bool:
        """Whether the failed step, or the action before it, shares a word with the text."""
        step = self.step
        return bool(step and words(text) & (step.words | words(step.action.title if step.action else "")))

    def counterpart(self, exchange: Exchange) -> Exchange | None:
        """The healthy run's request for the same thing at the same point of the journey."""
        return self._counterparts.get(exchange)

    @cached_property
    def _counterparts(self) -> dict[Exchange, Exchange]:
        if not self.healthy:
            return {}
        pairs: dict[Exchange, Exchange] = {}
        for key_of in _LIKENESSES:
            theirs: dict[object, list[Exchange]] = defaultdict(list)
            ours: dict[object, list[Exchange]] = defaultdict(list)
            for groups, run in ((theirs, self.healthy), (ours, self.run)):
                for exchange in run.exchanges:
                    groups[exchange.role == "document", key_of(exchange)].append(exchange)
            for key in ours.keys() & theirs.keys():
                for index, exchange in enumerate(ours[key]):
                    pairs.setdefault(exchange, theirs[key][min(index, len(theirs[key]) - 1)])
        return pairs

    @cached_property
    def failed_calls(self) -> list[Exchange]:
        """The last of the app's own, without those that fail in the passing run too."""
        failed = (call for call in self.run.examined_calls if call.status >= 400 and self.is_own(call.request.url))
        return [call for call in failed if not (usual := self.counterpart(call)) or usual.status != call.status][-50:]

    @cached_property
    def falls_short(self) -> bool:
        """Whether the healthy run loads a page, makes a write or ends with a request that this one does not."""
        usual = self.healthy.calls if self.healthy else []
        # A write that was cancelled may never have arrived.
        reached = {(call.route, call.writes_before) for call in self.run.calls if call.status > 0 or not call.is_write}
        reached |= {(call.route, call.writes_before) for call in usual if call.is_write and call.status <= 0}
        milestones = (call for call in usual if call.is_write or call.role == "document" or call is usual[-1])
        return any((call.route, call.writes_before) not in reached for call in milestones)

    def recent_changes(self, component: str) -> list[Change]:
        """Its deploys and other changes of the two hours before the failure."""
        own = (change for change in self.run.evidence.changes if self.owners.of_service(change.service) == component)
        return [change for change in own if 0 <= self.end_ns - (change.time_ns or 0) <= 2 * 3600 * 10**9]

    def is_own(self, url: str) -> bool:
        """Whether an address is on the site of the journey's pages, or on one that the team's own records cover."""
        return not self._sites or site_of(url) in self._sites

    @cached_property
    def _sites(self) -> set[str]:
        calls = self.run.documents or [call for call in self.run.calls if call.request.sent_by == "test"]
        joined = (exchange for exchange in self.run.examined if exchange.backend.rule)
        return {"", *(site_of(call.request.url) for call in (*calls, *joined))} if calls else set()

    def is_usual(self, log: LogEntry) -> bool:
        """Whether a passing run's logs have this complaint too."""
        return log_key(log) in self._usual_complaints

    def is_background(self, log: LogEntry) -> bool:
        """Whether it is usual, or, with no passing run to tell, began before the test without being an outage."""
        began_before = log_key(log) in self._earlier_complaints and not OUTAGE.search(headline(log))
        return self.is_usual(log) or (began_before and not (self.healthy and self.healthy.evidence.has("logs")))

    @cached_property
    def _usual_complaints(self) -> set[tuple[str, str]]:
        healthy, skew = self.healthy, self.run.skew_ns or 0
        if not healthy:
            return set()
        # One export may have been given for both runs, so what was logged during this one does not count.
        apart = healthy.end_ns < self.run.start_ns or self.run.end_ns < healthy.start_ns
        during = f"time_ns BETWEEN {self.run.start_ns + skew} AND {self.run.end_ns + skew}"
        return _complaint_keys(healthy, f"NOT coalesce({apart} AND {during}, false)")

    @cached_property
    def _earlier_complaints(self) -> set[tuple[str, str]]:
        return _complaint_keys(self.run, f"time_ns < {self.run.start_ns + (self.run.skew_ns or 0) - 10**9}")


_suffixes = cache(PublicSuffixList)


def site_of(url: str) -> str:
    """A host's registered domain. It is empty for a bare name or an IP address, which is never a third party."""
    host = split_url(url).netloc.rpartition("@")[2].partition(":")[0]
    return "" if "." not in host or host[-1].isdigit() else _suffixes().privatesuffix(host) or host


def is_public(url: str) -> bool:
    """Whether a host is on the internet, and not on the test's own machine or network."""
    site = site_of(url)
    return bool(site and _suffixes().privatesuffix(site, accept_unknown=False))


def _complaint_keys(run: ObservedRun, condition: str) -> set[tuple[str, str]]:
    one_of_each = f"SELECT max(n) FROM records WHERE {condition} AND {IS_COMPLAINT} GROUP BY service, message[-200:]"
    return set(map(log_key, run.evidence.logs.select(f"n IN ({one_of_each})", order="n DESC", limit=5000)))
