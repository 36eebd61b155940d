"""What the test had done when its step failed, and where that left the browser."""

import re
from functools import cached_property
from typing import Literal

from crosscause.analysis.candidates.candidate import Candidate, holding
from crosscause.analysis.chain import Link, link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import MS, Exchange, split_url
from crosscause.analysis.page import Element, Page, page_after
from crosscause.analysis.page.nearest import locator_for
from crosscause.analysis.step import FailedStep, Locator
from crosscause.analysis.text.phrasing import excerpt, listed, plain_selectors, quoted
from crosscause.cases.records import Journey, Step

Verdict = Literal["test_fault", "stale_test", "setup_fault"]


def end_of(step: Step) -> int:
    return (step.time_ns or 0) + int((step.duration_ms or 0) * MS)


def named(step: Step) -> str:
    return quoted(plain_selectors(step.title), 100)


def place_of(url: str) -> str:
    """The path, with the route that a single-page app keeps after `#`."""
    parts = split_url(url)
    route = f"#{parts.fragment.partition('?')[0]}" if parts.fragment.startswith(("/", "!")) else ""
    return excerpt((parts.path or "/") + route)


def reply_of(call: Exchange, most: int = 240) -> str:
    """How it was answered, with the words of the reply."""
    body = (call.request.response_body or "").lstrip("\ufeff")
    if "html" in call.media_type:
        body = "" if call.succeeded else Page.of_html(body).text
    elif messages := re.findall(r'"(?:message|msg|detail|error\w*)"\s*:\s*\[?\s*"((?:[^"\\]|\\.){8,})"', body[:5000]):
        body = body if len(body) <= most or call.succeeded else " ".join(dict.fromkeys(messages))
    return f"{call.answer} {quoted(body, most)}" if body.strip() else call.answer


class Scene:
    def __init__(self, incident: Incident, step: FailedStep) -> None:
        self.incident, self.step, self.page, self.run = incident, step, incident.page, incident.run
        self.journey = self.run.journey or Journey(name="", status="unknown")
        self.before = [each for each in self.run.steps[: step.number - 1] if each.status == "passed"]
        self.end_ns = step.end_ns or self.run.end_ns
        self.url = (self.page and self.page.url) or step.record.page_url or ""
        moves = [each for each in self.before if each.moves_the_page]
        loads = [place for place, each in enumerate(moves) if each.kind == "navigate"]
        self.opened = step.record if step.subject == "navigation" else moves[loads[-1]] if loads else None
        """The last navigation that the test itself asked for."""
        self.actions = [] if self.opened is step.record else moves[loads[-1] + 1 :] if loads else moves
        """What it did on the page after that."""

    @cached_property
    def calls(self) -> list[Exchange]:
        """The page loads and API calls up to the failure, without those of iframes."""
        return [call for call in self.run.calls if call.start_ns <= self.end_ns and call.request.sent_by != "frame"]

    @cached_property
    def since_last_move(self) -> list[Exchange]:
        start = (self.step.trigger and self.step.trigger.time_ns) or 0
        return [call for call in self.calls if call.start_ns >= start - 5 * MS]

    def is_own(self, call: Exchange) -> bool:
        """Whether it went to the site that the page is from, on any subdomain or port."""
        sites = [(url.hostname or "").split(".")[-2:] for url in (call.url, split_url(self.url))]
        return sites[0] == sites[1] or call.request.sent_by == "test"

    @cached_property
    def writes(self) -> list[Exchange]:
        """What the last action sent to the app."""
        return [call for call in self.since_last_move if self.is_own(call) and self.run.is_users_write(call)]

    @cached_property
    def earlier_page(self) -> Page | None:
        """The page before the last action."""
        return page_after(self.run.evidence, self.run.steps.index(self.actions[-1])) if self.actions else None

    @cached_property
    def document(self) -> Exchange | None:
        return next((call for call in reversed(self.calls) if call.role == "document"), None)

    @cached_property
    def opened_url(self) -> str:
        start = (self.opened and self.opened.time_ns) or 0
        loads = (call.request.url for call in self.calls if call.role == "document" and call.start_ns >= start - 5 * MS)
        asked = (self.opened and self.opened.value) or ""
        return asked if "#/" in asked else next(loads, asked) if self.opened else ""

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

    @cached_property
    def lacks_element(self) -> bool:
        if self.step.found_nothing:
            return True
        judged_absent = self.read and self.read.method in ("isVisible", "count", "querySelector", "querySelectorAll")
        return bool(judged_absent and self.locator and self.step.received in ("false", "0", "null", "[]"))

    @cached_property
    def has_matched(self) -> bool:
        """Whether any locator of the test found its element before."""
        return any(
            step.selector
            and step.kind != "other"
            and not step.negated
            and step.selector not in ("body", ":root", "html")
            for step in self.before
        )

    @property
    def where(self) -> str:
        """The page, named for a sentence."""
        title = self.page and (self.page.title or next(iter(self.page.headings), ""))
        return " ".join(
            filter(None, [place_of(self.url) if self.url else "the page", title and f"({quoted(title, 80)})"])
        )

    @property
    def code_place(self) -> str:
        """Such as ` at cart.spec.ts:12`, or empty."""
        step = self.step.record
        return f" at {step.file.replace(chr(92), '/').rpartition('/')[2]}:{step.line}" if step.file else ""

    @property
    def code_line(self) -> str:
        marked = (line for line in (self.journey.source or "").splitlines() if line.startswith(">"))
        return next(marked, "").partition("|")[2].strip()

    def on_page(self, text: str) -> Link:
        return link(text, *(self.page.ids if self.page else [self.step.record.id]))

    def page_text(self, most: int = 300) -> list[Link]:
        text = " ".join(self.page.content) if self.page else ""
        return [self.on_page(f"The page reads {quoted(text, most)}.")] if text else []

    def aftermath(self) -> list[Link]:
        """What came of the last action: the app's requests, and what changed on the page."""
        if not self.actions:
            return []
        last, calls = self.actions[-1], [call for call in self.since_last_move if self.is_own(call)]
        shown = {call.label: call for call in calls[-3:]}.values()
        ends = [reply_of(call, 80) if call.status else f"{call.label} had no reply yet" for call in shown]
        links = [
            link(f"After {named(last)}, {listed(ends) or 'no request was sent'}.", last.id, *(c.id for c in shown))
        ]
        if self.page and self.earlier_page and self.earlier_page.ids != self.page.ids:
            new = " ".join(text for text in self.page.content if not self.earlier_page.shows(text))
            links.append(self.on_page(f"New on the page: {quoted(new, 200)}." if new else "No new text appeared."))
        return links

    def use(self, element: Element, otherwise: str) -> str:
        """Advice to use a locator that matches this element."""
        code = self.page and locator_for(self.page, element, self.journey.language)
        return f"Use `{code}`{self.code_place}." if code else otherwise

    @cached_property
    def circumstances(self) -> set[str]:
        """Features that say how far a difference on the page can be put down to the test."""
        page, usual = self.page, self.incident.usual_page
        errors = set(page.errors if page else ()) - set(usual.errors if usual else ())
        broken = page and page.kind in ("dev_overlay", "error_page", "not_found", "blank", "loading")
        return holding(
            page_troubled=broken or (errors and self.actions) or any(not call.status for call in self.writes),
            before_any_action=self.opened and not any(step.kind == "action" for step in self.before),
            after_write=self.writes,
        )

    def candidate(
        self,
        verdict: Verdict,
        summary: str,
        next_step: str,
        features: set[str],
        *links: Link,
        exchange: Exchange | None = None,
    ) -> Candidate:
        """With no features, it is a plain fact."""
        return Candidate(
            verdict, summary, links, next_step, features, not features, exchange=exchange, time_ns=self.end_ns
        )
