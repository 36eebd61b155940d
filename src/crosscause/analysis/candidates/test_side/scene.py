"""What the test had done when its step failed, and where that left the browser."""

import re
from collections.abc import Iterable
from functools import cached_property, partialmethod
from pathlib import PureWindowsPath
from typing import Literal

from crosscause.analysis.candidates.candidate import Candidate, holding
from crosscause.analysis.chain import Link, link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import MS, Exchange, split_url
from crosscause.analysis.page import Page, page_after
from crosscause.analysis.step import FailedStep, Locator
from crosscause.analysis.text.phrasing import excerpt, listed, plain_selectors, quoted
from crosscause.analysis.text.vocabulary import gist
from crosscause.cases.records import Journey, Step

Verdict = Literal["test_fault", "stale_test", "setup_fault"]
PLAIN_FACT: frozenset[str] = frozenset()


def end_of(step: Step) -> int:
    return (step.time_ns or 0) + int((step.duration_ms or 0) * MS)


def named(step: Step) -> str:
    return quoted(plain_selectors(step.title), 100)


def each_once(names: Iterable[str], most: int = 4) -> str:
    return listed(list(dict.fromkeys(names)), most)


def place_of(url: str) -> str:
    """The path, with the route that a single-page app keeps after `#`."""
    parts = split_url(url)
    route = f"#{parts.fragment.partition('?')[0]}" if parts.fragment.startswith(("/", "!")) else ""
    return excerpt((parts.path or "/") + route)


def reply_of(call: Exchange, most: int = 240) -> str:
    """How a request was answered, with the words of the reply."""
    body = "" if call.page and call.succeeded else call.message.lstrip("\ufeff")
    return f"{call.answer} {quoted(body, most)}" if body else call.answer


class Scene:
    def __init__(self, incident: Incident, step: FailedStep) -> None:
        self.incident, self.step, self.page, self.run = incident, step, incident.page, incident.run
        self.journey = self.run.journey or Journey(name="", status="unknown")
        self.before = [each for each in self.run.steps[: step.number - 1] if each.status == "passed"]
        self.url = (self.page and self.page.url) or step.record.page_url or ""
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
        self.recent = [call for call in self.calls if call.start_ns >= incident.start_ns - 5 * MS and self.is_own(call)]
        """The calls to the app since the last move."""
        self.writes = [call for call in self.recent if self.run.is_users_write(call)]
        self.document = next((call for call in reversed(self.calls) if call.role == "document"), None)
        happened = self.journey.events
        self.events = [event for event in happened if incident.start_ns <= (event.time_ns or 0) <= incident.end_ns]

    def is_own(self, call: Exchange) -> bool:
        return self.incident.is_own(call.request.url) or call.request.sent_by == "test"

    def was_served(self, text: str) -> bool:
        """Whether an API reply holds the text as data. Catalogues of translations do not count."""
        data = (c for c in self.calls if c.role == "api" and not re.search(r"(?i)locale|i18n|lang|messages", c.path))
        return len(text) > 2 and any(text in (call.request.response_body or "") for call in data)

    @cached_property
    def earlier_page(self) -> Page | None:
        """The page before the last action."""
        return page_after(self.run.evidence, self.run.steps.index(self.actions[-1])) if self.actions else None

    @cached_property
    def asked(self) -> str:
        """The path that the test opened, before any redirect. Empty if it opened none."""
        if self.opened is None:
            return ""
        start, written = (self.opened.time_ns or 0) - 5 * MS, self.opened.value or ""
        loads = (call.request.url for call in self.calls if call.role == "document" and call.start_ns >= start)
        return place_of(written if "#/" in written else next(loads, written or self.url))

    @cached_property
    def read(self) -> Step | None:
        """The call whose result a plain assertion judged."""
        last = next((each for each in reversed(self.before) if each.actor != "code"), None)
        is_read = last and last.kind == "other" and not (last.method or "wait").startswith("wait")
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

    @property
    def has_matched(self) -> bool:
        """Whether any locator of the test found its element before."""
        sought = (step.selector for step in self.before if step.kind != "other" and not step.negated)
        return any(selector not in (None, "body", ":root", "html") for selector in sought)

    @cached_property
    def errors(self) -> list[str]:
        """The page's error messages, without those that it showed before the last action or in the passing run."""
        known = [text for page in (self.incident.usual_page, self.earlier_page) if page for text in page.errors]
        return [text for text in self.page.errors if text not in known] if self.page else []

    @cached_property
    def circumstances(self) -> set[str]:
        """Features that say how far a difference on the page can be put down to the test."""
        broken = self.kind in ("dev_overlay", "error_page", "not_found", "blank", "loading")
        broken = broken or (self.document is not None and not self.document.succeeded)
        unanswered = any(not 0 < call.status < 500 for call in (*self.writes, *self.api_calls))
        return holding(
            page_troubled=broken or unanswered or (self.errors and self.actions),
            before_any_action=self.opened and not any(step.kind == "action" for step in self.before),
            after_write=self.writes,
        )

    @property
    def where(self) -> str:
        """The page, named for a sentence."""
        title = self.page and (self.page.title or next(iter(self.page.headings), ""))
        return (place_of(self.url) if self.url else "the page") + (f" ({quoted(title, 80)})" if title else "")

    @property
    def code_line(self) -> str:
        marked = (line for line in (self.journey.source or "").splitlines() if line.startswith(">"))
        return excerpt(next(marked, "").partition("|")[2], 200)

    def cite_code(self) -> Link | None:
        return link(f"The test's code is `{self.code_line}`.", self.step.record.id) if self.code_line else None

    def cite(self, call: Exchange | None) -> Link | None:
        return link(f"{reply_of(call, 300)}.", call.id) if call else None

    def on_page(self, text: str) -> Link:
        return link(text, *(self.page.ids if self.page else [self.step.record.id]))

    def page_text(self, most: int = 300) -> Link | None:
        text = " ".join(dict.fromkeys(e.text or e.name for e in self.page.content)) if self.page else ""
        return self.on_page(f"The page reads {quoted(text, most)}.") if text else None

    def aftermath(self) -> list[Link]:
        """What came of the last action: the app's requests, and what changed on the page."""
        if not self.actions:
            return []
        last, calls = self.actions[-1], {call.label: call for call in [*self.writes[:3], *self.recent[-2:]]}.values()
        ends = listed([reply_of(call, 80) for call in calls]) or "no request was sent"
        links = [link(f"After {named(last)}, {ends}.", last.id, *(call.id for call in calls))]
        if self.page and self.earlier_page and self.earlier_page.ids != self.page.ids:
            new = " ".join(e.text for e in self.page.content[:500] if not self.earlier_page.shows(e.text))
            links.append(self.on_page(f"New on the page: {quoted(new, 200)}." if new else "No new text appeared."))
        return links

    @cached_property
    def departure(self) -> Link | None:
        """Where the test first does something else than in the passing run."""
        usual = self.incident.healthy.steps if self.incident.healthy else []
        ours, theirs = (
            [s for s in steps if s.kind != "other"] for steps in (self.run.steps[: self.step.number], usual)
        )
        for mine, other in zip(ours, theirs, strict=False):
            if (mine.method, gist(mine.selector or "")) != (other.method, gist(other.selector or "")):
                return link(f"The passing run does {named(other)} where this one does {named(mine)}.", mine.id)
        return None

    def candidate(
        self,
        verdict: Verdict,
        summary: str,
        remedy: str,
        features: Iterable[str],
        *links: Link | None,
        call: Exchange | None = None,
    ) -> Candidate:
        """`call` is a request that it explains."""
        held, cited = set(features), [each for each in (self.departure, *links) if each]
        held |= holding(test_changed=held and self.departure)
        return Candidate(verdict, summary, cited, remedy, held, not held, exchange=call, time_ns=self.incident.end_ns)

    test_fault = partialmethod(candidate, "test_fault")
    setup_fault = partialmethod(candidate, "setup_fault")
