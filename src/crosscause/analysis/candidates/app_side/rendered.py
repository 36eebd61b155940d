"""Errors that the page shows under a good status, and HTML that the server rendered with the wrong content."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from crosscause.analysis.candidates.app_side.path import fault
from crosscause.analysis.candidates.candidate import Candidate, holding
from crosscause.analysis.chain import link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.cookies import cookies_sent, cookies_set
from crosscause.analysis.observed.exchange import MS, SIGN_IN, Exchange
from crosscause.analysis.origin.origin import in_backend, in_page, type_of_message
from crosscause.analysis.origin.requests import origin_of_content
from crosscause.analysis.page import Page
from crosscause.analysis.page.elements import squashed
from crosscause.analysis.page.nearest import likeness
from crosscause.analysis.step import FailedStep, Locator
from crosscause.analysis.step.failed_step import SERVERS_WORDS
from crosscause.analysis.step.script import entered
from crosscause.analysis.text.payloads import MISSING, NO_VALUE, numbers_in
from crosscause.analysis.text.phrasing import listed, quoted
from crosscause.analysis.text.vocabulary import words
from crosscause.clipping import clip

_MARKUP = re.compile(r"""<\w+ [\w-]+=["']|</\w+>|\{\{[^{}]{1,80}\}\}|\$\{\w+\}|<%=|%[a-z_]{4,}%|&(amp|lt|quot|#39);""")
_MOST_FRAGMENTS = 10


def candidates(incident: Incident) -> Iterator[Candidate]:
    step, document = incident.step, incident.document
    if not (document and document.status >= 400):
        yield from _error_shown(incident)
    if step and incident.collected == "violations":
        yield _inaccessible(incident, step)
    if step and step.subject != "value" and incident.page:
        yield from _raw_markup(incident, step, incident.page)
    if step and step.locator and step.locator.in_frame != step.locator.parts:
        frames = (call for call in incident.run.calls_between(0, incident.end_ns) if call.request.sent_by == "frame")
        document = next((call for call in reversed([*frames]) if call.role == "document" and call.page), None)
    # A template has the holes that the page's code fills.
    fragments = [c for c in incident.recent if c.role == "api" and c.page and "{{" not in c.page.text]
    for exchange in filter(None, [document, *fragments[-_MOST_FRAGMENTS:]]):
        if exchange.status == 200 and exchange.request.answered_by != "test":
            yield from _wrong_html(incident, step, exchange) if step else _other_ending(incident, exchange)


def _error_shown(incident: Incident) -> Iterator[Candidate]:
    document, step, earlier = incident.document, incident.step, incident.earlier_page
    page = incident.page or (document and document.page)
    texts = incident.errors if incident.page or not page else page.errors
    is_error_page = page and page.kind == "error_page"
    # A plain assertion may judge a value that never came from the page.
    is_read = step and page and (page.shows(step.notice) or any(each.selector for each in step.before[-1:]))
    is_shown = step and step.got_error and not incident.collected and (is_read or step.subject != "value")
    got = [step.notice] if step and is_shown else []
    texts = texts or ([page.sign] if page and is_error_page else got)
    if not texts:
        return
    holders = [
        call
        for call in (*filter(None, [document]), *incident.recent)
        if words(texts[0]) <= words(call.message)
        or (call.page and call.page.shows(texts[0]))
        or (call.reply is not MISSING and texts[0][:40] in (call.request.response_body or ""))
    ]
    exchange = next(reversed(holders or list(filter(incident.run.is_users_write, incident.recent))), None)
    if exchange and exchange.status >= 400:
        return  # That request is a candidate already.
    is_fault, fault_type = is_error_page or SERVERS_WORDS.search(" ".join(texts)), type_of_message(texts[0])
    if exchange and fault_type == "availability" and not is_fault:
        fault_type = "auth" if SIGN_IN.search(exchange.place) else "data"
    origin = origin_of_content(incident, exchange) if exchange else in_page(incident.widget_owner, fault_type)
    origin = replace(origin, type=fault_type) if (origin.type, origin.layer) == ("data", "backend") else origin
    origin = origin if exchange else replace(origin, advice="Find where the page's code makes that message, and why.")
    seen = f"The page shows {listed([quoted(text, 350) for text in texts[:2]])}"
    seen, place = (f"{seen} after {exchange.label}.", "") if exchange else (f"{seen}.", clip(texts[0], 60))
    cited = (page and page.id) or (step and step.record.id)
    found = fault(incident, "error_shown", origin, seen, exchange, cited, place=place, new=incident.usual_page)
    found.features |= holding(
        holds_the_value=holders,
        page_in_error=is_fault,
        recurring=earlier and earlier.shows(texts[0]),
        after_action=earlier and not earlier.shows(texts[0]),
    )
    yield found


def _raw_markup(incident: Incident, step: FailedStep, page: Page) -> Iterator[Candidate]:
    """The page prints a template's holes, HTML or a missing value as text, where the step looks."""
    names = [step.sought, *re.findall(r"(?<=[#.=])[\w-]{4,}", step.locator_code)]
    shown = (e.text for e in page.visible if e.tag not in ("code", "pre", "textarea") and step.found_nothing)
    texts = [step.received or "", *(text for text in shown if any(name and name in text for name in names))]
    raw = next(filter(None, chain(map(_MARKUP.search, texts), _holes_in_its_place(step, page))), None)
    wanted = step.expected or step.sought or ""
    if not raw or raw.re.search(wanted) or any(raw[0] in text for text in (wanted, *map(entered, incident.run.steps))):
        return
    sent = (call for call in (*incident.recent, incident.document) if call and call.page and call.page.shows(raw[0]))
    exchange = next(sent, None)
    origin = origin_of_content(incident, exchange) if exchange else in_page(incident.widget_owner, "data")
    what = "markup as text" if raw.re is _MARKUP else "a missing value"
    seen = f"The page shows {what}: {quoted(raw.string[max(0, raw.start() - 40) :], 240)}."
    found = fault(incident, "error_shown", origin, seen, exchange, page.id, place="" if exchange else step.locator_code)
    found.features |= {"holds_the_value", "shares_words", "page_in_error"}
    yield found


def _holes_in_its_place(step: FailedStep, page: Page) -> Iterator[re.Match[str]]:
    """In a text that is otherwise like the one that the step did not find."""
    sought = (step.found_nothing and step.sought) or ""
    for text in (element.own_text for element in page.visible if sought):
        hole = NO_VALUE.search(text) or _MARKUP.search(text)
        is_the_number = re.fullmatch(r"\W*NaN\W*", text) and re.fullmatch(r"[\W\d]+", sought)
        if hole and hole[0] != "null" and (is_the_number or likeness(text, sought) > 0.5):
            yield hole


def _inaccessible(incident: Incident, step: FailedStep) -> Candidate:
    rules = re.findall(r'"(?:id|help)": "([^"]+)"', step.message) or [step.headline]
    seen = f"The page breaks the test's accessibility rules: {listed(map(quoted, rules))}."
    origin = in_page(incident.widget_owner, "contract")
    return fault(incident, "error_shown", origin, seen, None, step.record.id, place="its markup", named_by_error=True)


def _wrong_html(incident: Incident, step: FailedStep, exchange: Exchange) -> Iterator[Candidate]:
    usual, page, sought = incident.counterpart(exchange), exchange.page, step.sought
    is_fresh = exchange.start_ns >= incident.start_ns - 10 * MS and step.subject in ("element", "title", "value")
    unusual = _lacks_what_is_usual(step, exchange, usual) if usual else None
    held = _holds_the_wrong(step, page) if page and (unusual or not (usual and usual.page)) else None
    lacks = is_fresh and not usual and _is_all_the_servers(incident, step, exchange)
    if not (unusual or (is_fresh and held) or lacks):
        return
    wanted = quoted(sought, 80) if sought else f"`{step.locator_code}`"
    text = " and ".join(filter(None, [held, unusual])) or f"lacks {wanted}"
    nothing = (shown := page or incident.page) and shown.empty_state
    text += f"; it says {quoted(nothing, 80)}" if nothing and nothing not in text else ""
    wrong = next(iter(numbers_in(step.received or "")), MISSING)
    origin = origin_of_content(incident, exchange, step.record.selector or "", wrong)
    if origin.type == "data" and exchange.is_sign_in:
        origin = replace(origin, type="auth")
    writes = [call for call in incident.run.calls_between(0, exchange.start_ns - 1)[-50:] if call.is_write]
    carried = cookies_set(writes[-1]).keys() & cookies_sent(exchange) if writes and exchange.trace else ()
    if carried and not (origin.decisive or usual or step.got_another_number or step.counts or writes[-1].is_sign_in):
        unread = f"It was sent the cookie {clip(min(carried), 60)} that {writes[-1].label} had set."
        origin = in_backend(incident.owners.of(writes[-1]), "contract").after(link(unread, writes[-1].id))
    is_blank = step.received == "" or NO_VALUE.search(step.received or "")
    telling = nothing or is_blank or step.got_another_number or _was_shown_before(incident, exchange, sought)
    seen = f"{exchange.answer}, but the server's HTML {text}."
    found = fault(incident, "wrong_content", origin, seen, exchange, new=unusual, telling=telling, holds_the_value=held)
    found.features |= holding(own_input=incident.lost_input)
    yield found


def _was_shown_before(incident: Incident, exchange: Exchange, sought: str | None) -> bool:
    """What another page showed is the app's data, and not a guess of the test's."""
    calls = incident.run.calls_between(0, exchange.start_ns)[-100:] if sought and len(sought) > 5 else ()
    return any(call.route != exchange.route and call.page and call.page.shows(sought or "") for call in calls)


def _lacks_what_is_usual(step: FailedStep, exchange: Exchange, usual: Exchange) -> str | None:
    page, usual_page = exchange.page, usual.page
    if exchange.is_write and usual.redirect_path:
        return "is the form again, where the passing run is sent on"
    if not (page and usual_page):
        size, usual_size = exchange.request.response_bytes, usual.request.response_bytes
        resized = size is not None and usual_size and not 0.85 < size / usual_size < 1.15
        return f"has {size:,} bytes where the passing run's has {usual_size:,}" if resized else None
    lost_text = step.sought and usual_page.holds(step.sought) and not page.holds(step.sought)
    ours, theirs = (each.matching(step.locator.in_frame) if step.locator else None for each in (page, usual_page))
    if not lost_text and [e.text for e in ours or ()] == [e.text for e in theirs or ()]:
        return None
    lost = quoted(step.sought, 80) if step.sought and lost_text else f"`{step.locator_code}`"
    instead = list(map(quoted, page.only_here(usual_page)))
    return f"lacks {lost} as the passing run has it" + (f"; it has {listed(instead, 3)} instead" if instead else "")


def _holds_the_wrong(step: FailedStep, page: Page) -> str | None:
    found = (step.locator and page.matching(step.locator.in_frame)) or []
    if step.locator and step.locator.target.engine == "css" and not (found or page.title):
        # A fragment lacks the elements around it.
        found = page.resolve(Locator(step.locator.target.body.rpartition(" ")[2])) or []
    if step.counts:
        return f"has {len(found)} of `{step.locator_code}`" if 0 < len(found) == step.counts[1] else None
    texts = [squashed(element.text) for element in found]
    if step.received and texts and squashed(step.received) in (texts[0], "".join(texts)):
        return f"already holds {quoted(step.received, 80)}"
    if step.received is None or (step.sought and page.shows(step.sought) and not step.negated):
        return None
    if step.received == "":
        return f"leaves `{step.locator_code}` empty" if found else None
    is_there = len(step.received.strip()) > 2 and page.shows(step.received)
    return f"already holds {quoted(step.received, 80)}" if is_there else None


def _is_all_the_servers(incident: Incident, step: FailedStep, exchange: Exchange) -> bool:
    """Whether the element that the step misses would have been in this HTML, and not drawn by a script."""
    run, page, shown = incident.run, exchange.page, incident.page
    if exchange.role == "api":
        return not (exchange.is_write or exchange.request.response_body) or bool(page and page.empty_state)
    if not (shown and step.locator) or step.obstacle or step.ambiguous or exchange.is_raw_page:
        return False
    holder = page and page.find(Locator(step.locator.source.partition(" ")[0]))
    if holder and holder.custom_element and not holder.children:
        return False  # It is for that element's script to fill.
    if page and (
        (step.sought and page.shows(step.sought)) or len(page.text) < len(shown.text) / 2 or "{{" in page.text
    ):
        return False
    # What an earlier page asked for as well is the site's frame, and not this page's data.
    later = run.calls_between(exchange.start_ns, incident.end_ns)
    return not any(call.role == "api" and run.by_route[call.route][0] is call for call in later)


def _other_ending(incident: Incident, exchange: Exchange) -> Iterator[Candidate]:
    """For a HAR. Whole pages differ in many harmless ways, so they count only when the journey stopped early."""
    usual, counts = incident.counterpart(exchange), exchange.role == "api" or incident.falls_short
    if usual and exchange.page and usual.page and counts and (lost := usual.page.only_here(exchange.page)):
        seen = f"{exchange.answer}, but its HTML lacks {listed(map(quoted, lost), 3)}, unlike the passing run's."
        yield fault(
            incident, "wrong_content", origin_of_content(incident, exchange), seen, exchange, new=True, telling=True
        )
