"""What the page shows, set against what its replies held. That says which side of the wire went wrong."""

import re
from collections.abc import Iterator
from typing import Any

from crosscause.analysis.candidates.app_side.path import fault
from crosscause.analysis.candidates.app_side.requests import lost_cookie
from crosscause.analysis.candidates.candidate import Candidate, Kind
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.cookies import cookies_sent, cookies_set
from crosscause.analysis.observed.exchange import Exchange
from crosscause.analysis.origin.origin import FaultOrigin, in_page
from crosscause.analysis.origin.requests import changed_by_proxy, origin_of_content, origin_of_form
from crosscause.analysis.page import Page
from crosscause.analysis.step import FailedStep
from crosscause.analysis.text.payloads import (
    MISSING,
    NO_VALUE,
    field_showing,
    is_volatile,
    leaves,
    lists_in,
    name_of,
    numbers_in,
    show,
)
from crosscause.analysis.text.phrasing import quoted
from crosscause.analysis.text.vocabulary import words

_PHRASE = re.compile(r"(?=.{3,60}$)[^/ ]+( [^/ ]+)+")
_ENVELOPE = re.compile(r"^(data|payload|result)\.")
_ENABLING = re.compile(r"(?i)((?<!of)(?<!of_)stock|(?<!un)available|\bfree)$")
_MOST_REPLIES = 40
_MOST_FIELDS = 40


def candidates(incident: Incident) -> Iterator[Candidate]:
    page, step = incident.document, incident.step
    calls = incident.run.calls_between(page.start_ns if page else 0, incident.end_ns)
    usable = (
        c for c in calls if c.succeeded and c.reply is not MISSING and (c.is_stream or c.end_ns <= incident.end_ns)
    )
    latest = {call.route: call for call in usable if call.request.answered_by != "test" and not call.is_translation}
    replies = sorted(latest.values(), key=lambda reply: reply.end_ns)[-_MOST_REPLIES:]
    yield from _not_refused(incident, step) if step and step.subject == "value" else ()
    for exchange in replies:
        is_alone = not (incident.counterpart(exchange) or exchange.is_stream)
        is_in_view = exchange.start_ns >= incident.view_ns
        if is_alone and is_in_view:
            yield from _empty(incident, exchange)
        if step:
            yield from (_count_traced if step.counts else _value_traced)(incident, step, exchange)
        if step and step.subject == "element" and is_alone:
            yield from _switched_off(incident, step, exchange) if is_in_view else ()
            yield from _hole(incident, step, exchange) if exchange is replies[-1] else ()
            yield from _not_drawn(incident, step, exchange, incident.page) if incident.page and is_in_view else ()


def _not_refused(incident: Incident, step: FailedStep) -> Iterator[Candidate]:
    """The test sent a request that should be refused, and the app accepted it."""
    own = [call for call in incident.recent if call.request.sent_by == "test" and str(call.status) == step.received]
    for call in own[-1:] if re.fullmatch(r"4\d\d", step.expected or "") and own and own[-1].status < 300 else ():
        text = f"{call.answer}, where the test expects it to be refused with {step.expected}."
        yield fault(
            incident, "wrong_content", origin_of_content(incident, call), text, call, holds_the_value=True, telling=True
        )


def _traced(
    incident: Incident, kind: Kind, origin: FaultOrigin, text: str, exchange: Exchange, field: str, **features: Any
) -> Candidate:
    is_named = incident.step and words(field) & incident.step.words
    return fault(incident, kind, origin, text, exchange, shares_words=is_named, **features)


def _is_outdated(incident: Incident, reply: Exchange) -> bool:
    """Whether the user has since done something to which the page did not react with a request."""
    acted = incident.step and incident.step.action
    return bool(acted) and not incident.recent and not reply.is_stream and reply.end_ns < incident.start_ns


def _value_traced(incident: Incident, step: FailedStep, exchange: Exchange) -> Iterator[Candidate]:
    if step.received is None or step.expected is None or step.subject == "url" or step.negated:
        return
    wrong = field_showing(exchange.reply, step.received, step.expected, step.words)
    right = field_showing(exchange.reply, step.expected, step.received, step.words)
    usual, numeric, got = incident.counterpart(exchange), bool(numbers_in(step.expected)), quoted(step.received, 80)
    if wrong and (right or not wrong.value) and not words(wrong.path) & step.words:
        wrong = None  # Any reply has a zero, and of two values the page may have picked the wrong one.
    if wrong and right and next(each for each in leaves(exchange.reply) if each[0] == wrong.path) == right:
        wrong = None  # The reply has the right entry first, so the page put them in another order.
    if wrong and isinstance(wrong.value, str) and (step.got_error or wrong.value in step.locator_code):
        wrong = None  # It is only what the test asked for, or what an error message quotes.
    later = incident.run.calls_between(exchange.end_ns, incident.end_ns)
    if wrong and (
        _is_outdated(incident, exchange)
        or any(incident.run.is_users_write(call) and call is not exchange for call in later)
    ):
        return  # It was right until the user changed something.
    if wrong and not usual:
        sees = "test got" if step.subject == "value" else "page shows"
        text = f"The {sees} {got} because {exchange.label} has {name_of(wrong.path)} = {show(wrong.value)}."
        origin = origin_of_content(incident, exchange, *wrong)
        yield _traced(
            incident, "wrong_content", origin, text, exchange, wrong.path, holds_the_value=True, telling=numeric
        )
    elif right and numeric and (flag := _why_withheld(exchange, right.path, step.received)):
        text = f"The page shows {got}, and {exchange.label} has {name_of(flag)} = false beside the expected value."
        origin = origin_of_content(incident, exchange, step.received)
        yield _traced(incident, "wrong_content", origin, text, exchange, flag, holds_the_value=True, telling=True)
    elif right and (step.expected not in step.received or numeric):
        text = f"{exchange.label} has {name_of(right.path)} = {show(right.value)}, but the page shows {got}."
        origin = in_page(incident.widget_owner, "data" if step.got_another_number else "contract")
        if not (step.got_another_number or usual or exchange.is_write or exchange.is_stream):
            origin = origin_of_form(incident, exchange)
        yield _traced(incident, "no_reaction", origin, text, exchange, right.path, holds_the_value=True)


def _why_withheld(exchange: Exchange, path: str, shown: str) -> str | None:
    """A flag of the same record that is false, where the page has words in place of a number."""
    flags = (key for key, value in leaves(exchange.reply) if value is False and not NO_VALUE.search(shown))
    beside = (key for key in flags if key.rpartition(".")[0] == path.rpartition(".")[0])
    return next(beside, None) if words(shown) and not numbers_in(shown) else None


def _switched_off(incident: Incident, step: FailedStep, exchange: Exchange) -> Iterator[Candidate]:
    """A control is disabled, and the data from which it was drawn says that something is not to be had."""
    fields = leaves(exchange.reply) if step.obstacle == "not enabled" and not _is_outdated(incident, exchange) else ()
    for path, value in [(path, value) for path, value in fields if value == 0 and _ENABLING.search(path)][:1]:
        text = f"{exchange.answer}, but {name_of(path)} is {show(value)}."
        origin = origin_of_content(incident, exchange, path, value)
        yield _traced(incident, "wrong_content", origin, text, exchange, path, holds_the_value=True, telling=True)


def _count_traced(incident: Incident, step: FailedStep, exchange: Exchange) -> Iterator[Candidate]:
    (wanted, shown), name = step.counts or (0, 0), exchange.path.rpartition("/")[2]
    features = {"holds_the_value": True, "telling": words(name) & step.words}
    for path, entries in lists_in(exchange.reply) if shown else ():
        text = f"{exchange.label} lists {len(entries)} in {name_of(path)}, and the page shows {shown}, not {wanted}."
        if len(entries) == shown:
            origin = origin_of_content(incident, exchange, name if features["telling"] else path)
            yield _traced(incident, "wrong_content", origin, text, exchange, path, **features)
        elif len(entries) == wanted and not (incident.page and incident.page.empty_state and shown == 1):
            origin = in_page(incident.widget_owner, "data")
            yield _traced(incident, "no_reaction", origin, text, exchange, path, holds_the_value=True)


def _hole(incident: Incident, step: FailedStep, exchange: Exchange) -> Iterator[Candidate]:
    if (hole := NO_VALUE.search(step.received or "")) and not _is_outdated(incident, exchange):
        text = f"The page shows `{hole[0]}` after reading {exchange.label}, which lacks what its code expects."
        origin = origin_of_form(incident, exchange, "data" if hole[0] == "null" else "contract")
        yield fault(incident, "wrong_content", origin, text, exchange, holds_the_value=True, telling=True)


def _not_drawn(incident: Incident, step: FailedStep, exchange: Exchange, page: Page) -> Iterator[Candidate]:
    """The page lacks what the reply gave it."""
    is_asked = incident.is_about(exchange.label)
    if step.received or step.negated or (step.obstacle and step.sought):
        return
    if not (is_asked or exchange in incident.recent) or (step.received == "" and _is_outdated(incident, exchange)):
        return  # It was for the last action to fill the element.
    texts = ((path, value) for path, value in leaves(exchange.reply) if isinstance(value, str) and path != "message")
    phrases = [(path, value) for path, value in texts if _PHRASE.fullmatch(value)][:300]
    phrases = [(path, value) for path, value in phrases if "[]" in path] or (phrases if is_asked else [])
    absent = [(path, value) for path, value in phrases if not page.holds(value)]
    if len(absent) >= max(1 if is_asked else 2, 0.75 * len(phrases)):
        (path, value), origin, is_all = absent[0], origin_of_form(incident, exchange), is_asked and len(absent) > 2
        text = f"{exchange.label} delivered {quoted(value, 50)} in {name_of(path)}; the page lacks it."
        yield _traced(incident, "odd_reply", origin, text, exchange, path, telling=is_asked, holds_the_value=is_all)


def _empty(incident: Incident, exchange: Exchange) -> Iterator[Candidate]:
    """With nothing to compare with, an empty reply is suspect, and more so just after something was stored."""
    run, step, write = incident.run, incident.step, _write_before(incident, exchange)
    fields = [(path, value) for path, value in leaves(exchange.reply) if not is_volatile(path, value)]
    carried = sorted(cookies_set(write).keys() & cookies_sent(exchange) - cookies_sent(write)) if write else []
    if write and carried and fields and not (any(value for _, value in fields) or changed_by_proxy(exchange, "body")):
        text = f"set {{}}; {exchange.label} got it and answered {show(exchange.reply)}"
        yield lost_cookie(incident, write, carried[0], text, "contract")
    if (write and write.request.method == "DELETE") or len(fields) > _MOST_FIELDS:
        return
    after_write = write and (write is not exchange or len(fields) <= 3)
    blanks = [
        (path, value)
        for path, value in fields
        if "[]" not in path and _ENVELOPE.sub("", path).count(".") < 2 and value is not False
        # A large record nearly always has an optional field.
        if (value == [] and "." not in _ENVELOPE.sub("", path))
        or (value in (None, []) and len(fields) <= 12)
        or (value == 0 and after_write and len(fields) <= 3)
        if not re.search("(?i)error|warning|message|next|prev|code", path)
    ]
    asked = step.words | words(step.trigger.title if step.trigger else "") if step else frozenset()
    for path, value in sorted(blanks, key=lambda blank: (not words(blank[0]) & asked, blank[1] is None))[:1]:
        if after_write or exchange.start_ns >= incident.start_ns or words(f"{path} {exchange.label}") & asked:
            text = f"{exchange.answer}, but {name_of(path)} is {'empty' if value == [] else show(value)}."
            origin, says_so = origin_of_content(incident, exchange, path), incident.page and incident.page.empty_state
            found = _traced(incident, "odd_reply", origin, text, exchange, path, telling=after_write or says_so)
            # A busy page nearly always has an empty list.
            is_one_of_many = len(fields) - len(blanks) > 3 or len(run.calls_between(incident.start_ns, run.end_ns)) > 8
            found.features |= {"incidental"} if is_one_of_many and not words(path) & asked else set()
            yield found


def _write_before(incident: Incident, exchange: Exchange) -> Exchange | None:
    """The user's last write, if it is this request or went to whoever answered this one."""
    run, owners = incident.run, incident.owners
    earlier = run.calls_between(exchange.start_ns - 30 * 10**9, exchange.start_ns)[-30:]
    writes = [c for c in earlier if run.is_users_write(c) and not c.is_sign_in]
    if not writes or not (exchange.trace or words(exchange.label) & words(writes[-1].label)):
        return None
    just_now = not run.moves_between(writes[-1].start_ns, exchange.start_ns)
    is_same = owners.behind(exchange) in (owners.behind(writes[-1]), just_now and owners.of(writes[-1]))
    return writes[-1] if is_same else None
