"""Errors that the page shows under a good status, and HTML that the server rendered with the wrong content."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from crosscause.analysis.candidates.app_side.path import app_candidate
from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.chain import link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observations import SIGN_IN
from crosscause.analysis.observed.cookies import cookies_sent, cookies_set
from crosscause.analysis.observed.exchange import MS, Exchange
from crosscause.analysis.origin.fault_types import type_of_message
from crosscause.analysis.origin.origin import in_backend, in_page
from crosscause.analysis.origin.requests import origin_of_content
from crosscause.analysis.page.page import Page
from crosscause.analysis.step.failed_step import FailedStep
from crosscause.analysis.text.payloads import MISSING
from crosscause.analysis.text.phrasing import excerpt, listed, quoted
from crosscause.analysis.text.shown_values import NO_VALUE, numbers_in
from crosscause.analysis.text.vocabulary import gist, words

_NOTHING_THERE = re.compile(
    r"(?i)\b(no|0|zero) [\w ]{0,25}(found|yet|results?|match\w*)\b|nothing (was )?(found|here)|is empty"
)
_SERVERS_WORDS = re.compile(
    r"(?i)server|exception|traceback|database|\bsql|internal|unavailable|too many|timed? ?out|writ(e|ing|able)|disk"
    r"|permission|unexpected|went wrong|(fail\w*|unable|could ?n.t|could not|cannot)\b|fatal|\bline \d"
)
_MOST_FRAGMENTS = 10


def candidates(incident: Incident) -> Iterator[Candidate]:
    step, document = incident.step, incident.document
    recent = incident.run.calls_between(incident.start_ns, incident.end_ns)
    yield from _error_shown(incident, recent)
    fragments = [call for call in recent if call.role == "api" and call.media_type == "text/html"][-_MOST_FRAGMENTS:]
    for exchange in filter(None, [document, *fragments]):
        if exchange.status == 200 and exchange.request.answered_by != "test":
            yield from _wrong_html(incident, step, exchange) if step else _other_ending(incident, exchange)


def bad_news(incident: Incident) -> str | None:
    """What the step received, if that is a server's complaint or a value that the page did not have."""
    step = incident.step
    got, wanted = (step.received or "", step.expected or "") if step and step.subject != "url" else ("", "")
    is_bad = any(sign.search(got) and not sign.search(wanted) for sign in (NO_VALUE, _SERVERS_WORDS))
    return got if is_bad and len(got) < 200 else None


def _error_shown(incident: Incident, recent: list[Exchange]) -> Iterator[Candidate]:
    document, usual = incident.document, incident.usual_page
    page = incident.page or (document and document.page)
    if not (page or incident.run.calls) and incident.step and (got := bad_news(incident)):
        seen, origin = (
            link(f"The app showed {quoted(got)}.", incident.step.record.id),
            in_backend("app", "availability"),
        )
        yield app_candidate(incident, "error_shown", origin, seen, place=incident.step.locator_code)
    if not page or (document and document.status >= 400):
        return
    is_error_page = page.kind in ("error_page", "dev_overlay")
    for text in (
        [page.sign]
        if is_error_page and not page.errors
        else [text for text in page.errors if not (usual and usual.shows(text))][:2]
    ):
        holders = [
            call
            for call in (*filter(None, [document]), *recent)
            if words(text) <= words(call.message) or (call.page and call.page.shows(text))
        ]
        exchange = next(reversed(holders or [call for call in recent if incident.run.is_users_write(call)]), None)
        if exchange and exchange.status >= 400:
            continue  # That request is a candidate already.
        fault_type = type_of_message(text)
        if exchange and fault_type == "availability" and not _SERVERS_WORDS.search(text):
            fault_type = "auth" if SIGN_IN.search(exchange.path) else "data"
        origin = (
            origin_of_content(incident, exchange, fault_type)
            if exchange
            else in_page(incident.widget_owner, fault_type)
        )
        seen = link(
            f"The page shows {quoted(text, 350)}" + (f" after {exchange.label}." if exchange else "."),
            page.id,
            exchange and exchange.id,
        )
        is_fault = is_error_page or _SERVERS_WORDS.search(text)
        place = "" if exchange else excerpt(text, 60)
        yield app_candidate(
            incident, "error_shown", origin, seen, exchange, place=place, page_in_error=is_fault, new=usual
        )


def says_it_is_empty(page: Page | None) -> str | None:
    return next((e.wording for e in (page.visible if page else ()) if _NOTHING_THERE.search(e.wording)), None)


def _only_in(page: Page, other: Page) -> list[str]:
    """Its texts that the other lacks, apart from those that differ only in numbers."""
    theirs = {gist(element.wording) for element in other.visible}
    return list(dict.fromkeys(quoted(e.wording, 80) for e in page.visible if gist(e.wording) not in theirs))


def _wrong_html(incident: Incident, step: FailedStep, exchange: Exchange) -> Iterator[Candidate]:
    usual, page, sought = incident.counterpart(exchange), exchange.page, step.sought
    is_fresh = exchange.start_ns >= incident.start_ns - 10 * MS
    text = _lacks_what_is_usual(step, exchange, usual) if usual else None
    features: dict[str, Any] = {"new": text}
    if text is None and is_fresh and step.subject in ("element", "title", "value"):
        text = _came_wrong(incident, step, exchange)
    if text is None:
        return
    shown = page or incident.page
    nothing = says_it_is_empty(shown)
    if nothing and quoted(nothing, 80) not in text:
        text += f"; it says {quoted(nothing, 80)}"
    earlier = (
        call for call in incident.run.calls[-100:] if call.start_ns < exchange.start_ns and call.route != exchange.route
    )
    sent_before = sought and len(sought) > 5 and any(call.page and call.page.shows(sought) for call in earlier)
    features |= {
        "left_empty": nothing or step.received == "",
        "seen_before": sent_before or _was_submitted(incident, sought),
        "wrong_number": numbers_in(step.received or "") and numbers_in(step.expected or ""),
    }
    wrong = next(iter(numbers_in(step.received or "")), MISSING)
    origin = origin_of_content(
        incident,
        exchange,
        "auth" if exchange.is_write and SIGN_IN.search(exchange.path) else "data",
        step.record.selector or "",
        wrong,
    )
    writes = [call for call in incident.run.calls_between(0, exchange.start_ns - 1)[-50:] if call.is_write]
    carried = sorted(cookies_set(writes[-1]).keys() & cookies_sent(exchange)) if writes else []
    if carried and not (origin.decisive or usual or features["wrong_number"] or SIGN_IN.search(writes[-1].path)):
        unread = f"It was sent the cookie {excerpt(carried[0], 60)} that {writes[-1].label} had set."
        origin = replace(in_backend(incident.owners.of(writes[-1]), "contract"), links=(link(unread, writes[-1].id),))
    seen = link(f"{exchange.answer}, but {text}.", exchange.id)
    yield app_candidate(incident, "wrong_html", origin, seen, exchange, reach="page", **features)


def _was_submitted(incident: Incident, sought: str | None) -> bool:
    """Whether the step looks for something that the test itself sent in a write that succeeded."""
    writes = (call for call in incident.run.examined_calls if call.is_write and call.succeeded)
    wanted = words(sought or "")
    return len(wanted) > 1 and any(
        wanted <= words((call.request.request_body or "").replace("%20", " ")) for call in writes
    )


def _lacks_what_is_usual(step: FailedStep, exchange: Exchange, usual: Exchange) -> str | None:
    page, usual_page = exchange.page, usual.page
    if exchange.is_write and usual.redirect_path:
        return "the form came back, where the passing run is sent on"
    if not (page and usual_page):
        size, usual_size = exchange.request.response_bytes, usual.request.response_bytes
        resized = size is not None and usual_size and not 0.85 < size / usual_size < 1.15
        return f"it has {size:,} bytes where the passing run's has {usual_size:,}" if resized else None
    lost_text = step.sought and usual_page.holds(step.sought) and not page.holds(step.sought)
    ours, theirs = (each.resolve(step.locator) if step.locator else None for each in (page, usual_page))
    if not lost_text and [e.text for e in ours or ()] == [e.text for e in theirs or ()]:
        return None
    lost = quoted(step.sought, 80) if step.sought and lost_text else f"`{step.locator_code}` as the passing run has it"
    instead = _only_in(page, usual_page)
    text = f"the server's HTML lacks {lost}" + (", and leaves that element empty" if step.received == "" else "")
    return text + (f"; it has {listed(instead, 3)} instead" if instead else "")


def _came_wrong(incident: Incident, step: FailedStep, exchange: Exchange) -> str | None:
    """For a page on which the user has done nothing yet."""
    run, page, received = incident.run, exchange.page, step.received
    if page and step.sought and page.shows(step.sought) and not step.negated:
        return None
    if page and received and len(received.strip()) > 2 and page.shows(received):
        return f"the server's HTML already holds {quoted(received, 80)}"
    if page and received == "" and page.find(step.locator):
        return f"`{step.locator_code}` is already empty in the server's HTML"
    if exchange.role == "api":
        is_empty = exchange.request.response_body == "" and not exchange.is_write and not incident.counterpart(exchange)
        return "its body is empty" if is_empty else None
    # What an earlier page asked for as well is the site's frame, and not this page's data.
    later = run.calls_between(exchange.start_ns, incident.end_ns)
    asks = any(call.role == "api" and run.by_route[call.route][0] is call for call in later)
    drawn_by_script = page and incident.page and len(page.text) < len(incident.page.text) / 2
    if (
        asks
        or drawn_by_script
        or incident.counterpart(exchange)
        or not incident.page
        or step.obstacle
        or step.ambiguous
    ):
        return None
    return f"the server's HTML lacks {quoted(step.sought, 80) if step.sought else f'`{step.locator_code}`'}"


def _other_ending(incident: Incident, exchange: Exchange) -> Iterator[Candidate]:
    """For a HAR. Whole pages differ in many harmless ways, so they count only when the journey stopped early."""
    usual = incident.counterpart(exchange)
    counts = exchange.role == "api" or incident.falls_short
    if usual and exchange.page and usual.page and counts and (lost := _only_in(usual.page, exchange.page)):
        seen = link(f"{exchange.answer}, but its HTML lacks {listed(lost, 3)}, unlike the passing run's.", exchange.id)
        origin = origin_of_content(incident, exchange, "data")
        yield app_candidate(incident, "wrong_html", origin, seen, exchange, reach="page", new=True)
