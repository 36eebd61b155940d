"""What the test had done when its step failed, and where that left the browser."""

import re
from functools import cached_property, partialmethod
from pathlib import PureWindowsPath
from typing import Literal

from crosscause.analysis.candidates.candidate import GUESSES, Candidate, holding
from crosscause.analysis.chain import Cited, link
from crosscause.analysis.incident import Incident, is_public
from crosscause.analysis.observed.exchange import MS, SIGN_IN, Exchange, place_of
from crosscause.analysis.origin.log_search import complaints_about
from crosscause.analysis.origin.logs import logged
from crosscause.analysis.page.nearest import Near, nearest
from crosscause.analysis.step import FailedStep, Locator
from crosscause.analysis.step.locator import STRING
from crosscause.analysis.step.script import entered
from crosscause.analysis.text.payloads import MISSING
from crosscause.analysis.text.phrasing import named, plain_selectors, quoted
from crosscause.cases.records import Journey, LogEntry, Step
from crosscause.clipping import clip

Verdict = Literal["test_fault", "stale_test", "setup_fault"]
Grounds = Literal[
    "plain_fact",  # It is not weighed.
    "stated",  # The page, a reply or the error gives the reason.
    "explained",  # What the test did accounts for the failure.
    "close_twin",  # The page has nearly what the test asks for.
    "plausible",  # The page has something like it, or the test has a weakness that may have mattered.
    "input_refused",  # The app complained after the test's input, in words that name no fault of its own.
    "element_blocked",
    "unexplained",
]
"""The first feature of a fault of the test or its set-up."""


_NO_READ = r"wait|route|set|add|clear|new"


def reply_of(call: Exchange, most: int = 240) -> str:
    """How a request was answered, with the words of the reply."""
    body = "" if call.page and call.succeeded else call.message.lstrip("\ufeff")
    return f"{call.answer} {quoted(body, most)}" if body else call.answer


def _is_a_passed_check(step: Step) -> bool:
    return step.kind == "expect" and not step.error and step.method != "toPass"


def _is_defensive(step: Step) -> bool:
    """A test that sleeps, probes, swallows errors or lists several locators was not written against this page."""
    is_wary = step.method in ("waitForTimeout", "isVisible") or "networkidle" in step.title
    is_hedged = re.search(r"internal:or|\||^[^/]*,", re.sub(STRING, "", (step.selector or "")[:500]))
    return bool(is_wary or is_hedged or (step.status == "passed" and step.error))


class Scene:
    def __init__(self, incident: Incident, step: FailedStep) -> None:
        self.incident, self.step, self.page, self.run = incident, step, incident.page, incident.run
        self.journey = self.run.journey or Journey(name="", status="unknown")
        self.before = step.before
        self.url = (self.page and self.page.url) or step.record.page_url or ""
        self.received = (step.received or self.url or None) if step.subject == "url" else step.received
        self.kind = self.page.kind if self.page else None
        self.at = f" at {PureWindowsPath(step.record.file).name}:{step.record.line}" if step.record.file else ""
        """The place in the test's code, ready for a sentence."""
        moves = [each for each in self.before if each.moves_the_page] + [step.record] * (step.record.kind == "navigate")
        opened = max((place for place, each in enumerate(moves) if each.kind == "navigate"), default=-1)
        self.opened = moves[opened] if opened >= 0 else None
        """The last navigation that the test itself asked for."""
        self.actions = moves[opened + 1 :]
        """What it did on the page after that."""
        self.calls = [c for c in self.run.calls if c.start_ns <= incident.end_ns and c.request.sent_by != "frame"]
        self.api_calls = [call for call in self.calls if call.request.sent_by == "test"]
        self.recent = [call for call in incident.recent if call.request.sent_by != "frame" and self.is_own(call)]
        """The calls to the app since the last move."""
        self.writes = [call for call in self.recent if self.run.is_users_write(call)]
        self.document = next((call for call in reversed(self.calls) if call.role == "document"), None)
        self.earlier_page, self.errors = incident.earlier_page, incident.new_errors

    def is_own(self, call: Exchange) -> bool:
        return self.incident.is_own(call.request.url) or call.request.sent_by == "test"

    def was_served(self, text: str) -> bool:
        """Whether an API reply holds the text as data. Catalogues of translations do not count."""
        data = (c for c in self.calls if (c.reply is not MISSING or c.is_stream) and not c.is_translation)
        return len(text) > 2 and any(call.delivered(text) for call in data)

    def was_given(self, address: str) -> bool:
        """Whether the app had handed out this address before the test opened it."""
        return bool(self.opened and self.run.gave_out(address, self.opened.time_ns or 0))

    def was_entered(self, text: str | None) -> bool:
        """What the test typed is data, and not the app's wording."""
        return bool(text) and any(text == entered(step) for step in self.before)

    @cached_property
    def asked(self) -> str:
        """The path that the test opened, before any redirect. Empty if it opened none."""
        if self.opened is None:
            return ""
        has_address = self.opened.method not in ("reload", "goBack", "goForward")
        start, written = (self.opened.time_ns or 0) - 5 * MS, (self.opened.value or "") * has_address
        loads = (call.request.url for call in self.calls if call.role == "document" and call.start_ns >= start)
        return place_of(written if "#/" in written else next(loads, written or self.url))

    @cached_property
    def read(self) -> Step | None:
        """The call whose result a plain assertion judged."""
        last = next((each for each in reversed(self.before) if each.actor != "code" and each.method != "close"), None)
        is_read = last and last.kind == "other" and not re.match(_NO_READ, last.method or "wait")
        return last if is_read and self.step.subject == "value" else None

    @cached_property
    def locator(self) -> Locator | None:
        """That of the failed step, or of the call that it judged."""
        return self.step.locator or (Locator(self.read.selector) if self.read and self.read.selector else None)

    @property
    def locator_code(self) -> str:
        return f"`{self.step.locator_code or plain_selectors(self.locator.source if self.locator else '')}`"

    @property
    def lacks_element(self) -> bool:
        looked = self.read and self.read.method in ("isVisible", "count", "querySelector", "querySelectorAll")
        return self.step.found_nothing or bool(looked and self.step.received in ("false", "0", "null", "[]"))

    @cached_property
    def nearest(self) -> Near | None:
        """What comes nearest to the element that is lacking."""
        page, locator = self.page, self.locator
        return nearest(page, locator, self.step.expected_text) if page and locator and self.lacks_element else None

    @property
    def has_matched(self) -> bool:
        """Whether any locator of the test found its element before."""
        sought = (step.selector for step in self.before if step.kind != "other" and not step.negated)
        return any(selector not in (None, "body", ":root", "html") for selector in sought)

    @cached_property
    def has_thrown(self) -> bool:
        """Whether the page's code had an uncaught exception."""
        return any(message.uncaught for message in self.run.evidence.console)

    @property
    def input_used_to_pass(self) -> bool:
        """A trace does not hold what is in an uploaded file, so that may always have changed."""
        return self.incident.passed_as_it_is and all(step.method != "setInputFiles" for step in self.before)

    @property
    def is_on_sign_in(self) -> bool:
        return self.kind == "sign_in" or (self.kind is None and bool(SIGN_IN.search(place_of(self.url))))

    @property
    def offers_sign_in(self) -> bool:
        return any(SIGN_IN.search(element.get("href")) for element in (self.page.visible if self.page else ()))

    @property
    def where(self) -> str:
        """The page, named for a sentence."""
        title = self.page and (self.page.title or next(iter(self.page.headings), ""))
        place = place_of(self.url) if self.url.startswith("http") else clip(self.url) or "the page"
        return f"{place} ({quoted(title, 80)})" if title else place

    @property
    def departure(self) -> Cited | None:
        if not self.incident.departure:
            return None
        mine, usual = self.incident.departure
        return link(f"The passing run does {named(usual)} where this one does {named(mine)}.", mine.id)

    def complaints(self, call: Exchange | None) -> list[LogEntry]:
        """What the servers logged of a request, apart from background."""
        logs = complaints_about(self.incident, call) if call else []
        return [log for log in logs if not self.incident.is_background(log)]

    def cite(self, call: Exchange | None) -> Cited | None:
        return link(f"{reply_of(call, 300)}.", call.id) if call else None

    def on_page(self, text: str) -> Cited:
        return link(text, *(self.page.ids if self.page else [self.step.record.id]))

    def page_text(self, most: int = 300) -> Cited | None:
        text = " ".join(dict.fromkeys(e.text or e.name for e in self.page.content)) if self.page else ""
        return self.on_page(f"The page reads {quoted(text, most)}.") if text else None

    def candidate(
        self,
        verdict: Verdict,
        grounds: Grounds,
        summary: str,
        remedy: str,
        *links: Cited | None,
        call: Exchange | None = None,
    ) -> Candidate:
        """`call` is a request that it explains."""
        incident, features = self.incident, {str(grounds)}
        is_guess = grounds in GUESSES
        awaits_result = self.step.record.kind == "expect" and any(map(entered, self.before[-4:]))
        if grounds not in ("plain_fact", "stated", "explained"):
            features |= holding(
                defensive=any(map(_is_defensive, [*self.before, self.step.record])),
                plain_value=self.step.subject in ("value", "code", "script", "title"),
                deployed=is_public(self.url),
                while_acting=self.step.record.kind == "action",
                checks_had_passed=any(map(_is_a_passed_check, self.before)) or (is_guess and awaits_result),
            )
        # A passing run may have no record of a plain read or assertion.
        is_new = incident.healthy and incident.healthy.steps and not incident.usual_step
        features |= holding(test_changed=incident.departure or (is_new and self.step.record.kind != "other"))
        told = map(logged, self.complaints(call)[:1])
        cited, is_fact = [each for each in (self.departure, *links, *told) if each], grounds == "plain_fact"
        return Candidate(verdict, summary, cited, remedy, features, is_fact, exchange=call, time_ns=incident.end_ns)

    test_fault = partialmethod(candidate, "test_fault")
    setup_fault = partialmethod(candidate, "setup_fault")
