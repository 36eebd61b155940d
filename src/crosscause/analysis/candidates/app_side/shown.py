"""What the page shows, set against what its replies held. That says which side of the wire went wrong."""

import re
from collections.abc import Iterator
from typing import Any

from crosscause.analysis.candidates.app_side.path import app_candidate
from crosscause.analysis.candidates.app_side.rendered import says_it_is_empty
from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.chain import link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observations import SIGN_IN
from crosscause.analysis.observed.exchange import Exchange
from crosscause.analysis.origin.origin import Origin, in_page
from crosscause.analysis.origin.requests import origin_of_content, origin_of_form
from crosscause.analysis.step.failed_step import FailedStep
from crosscause.analysis.text.payloads import MISSING, is_volatile, leaves, lists_in, name_of, show
from crosscause.analysis.text.phrasing import listed, quoted
from crosscause.analysis.text.shown_values import NO_VALUE, Field, field_showing, form_of, numbers_in, same_value
from crosscause.analysis.text.vocabulary import words

_PHRASE = re.compile(r"(?=.{3,60}$)[^/ ]+( [^/ ]+)+")
_MOST_REPLIES = 40


def candidates(incident: Incident) -> Iterator[Candidate]:
    page, step = incident.document, incident.step
    calls = incident.run.calls_between(page.start_ns if page else 0, incident.end_ns)
    usable = (call for call in calls if call.succeeded and call.reply is not MISSING and call.end_ns <= incident.end_ns)
    latest = {call.route: call for call in usable if call.request.answered_by != "test"}
    replies = sorted(latest.values(), key=lambda reply: reply.end_ns)[-_MOST_REPLIES:]
    for exchange in replies:
        if not incident.counterpart(exchange):
            yield from _empty(incident, exchange)
        if step:
            yield from _value_traced(incident, step, exchange)
            yield from _list_traced(incident, step, exchange)
        if step and not incident.counterpart(exchange):
            yield from _not_understood(incident, step, exchange, is_last=exchange is replies[-1])


def worked_out_wrongly(step: FailedStep) -> bool:
    """Whether the page shows another number. A blank, a zero or a prompt is a page that never worked one out."""
    wants_a_number = step.expected is None or bool(numbers_in(step.expected))
    return wants_a_number and any(numbers_in(step.received or "")) and not NO_VALUE.search(step.received or "")


def _traced(
    incident: Incident, kind: str, origin: Origin, text: str, exchange: Exchange, field: str, **features: Any
) -> Candidate:
    named = incident.step and words(field) & incident.step.words
    return app_candidate(
        incident, kind, origin, link(text, exchange.id), exchange, reach="page", shares_words=named, **features
    )


def _has(exchange: Exchange, field: Field) -> str:
    return f"{exchange.label} has {name_of(field.path)} = {show(field.value)}"


def _value_traced(incident: Incident, step: FailedStep, exchange: Exchange) -> Iterator[Candidate]:
    if step.received is None or step.expected is None or step.counts or step.subject == "url" or step.negated:
        return
    wrong = field_showing(exchange.reply, step.received, step.expected, step.words)
    right = field_showing(exchange.reply, step.expected, step.received, step.words)
    usual, numeric = incident.counterpart(exchange), bool(numbers_in(step.expected))
    if wrong and right and not words(wrong.path) & step.words:
        wrong = None  # The page may have picked the wrong one of the two.
    later = incident.run.calls_between(exchange.end_ns, incident.end_ns)
    if wrong and any(incident.run.is_users_write(call) and call is not exchange for call in later):
        return  # It was right until the user changed something.
    if wrong and usual and usual.reply is not MISSING and wrong not in list(leaves(usual.reply)):
        return  # Its difference from the passing run's reply says more.
    if wrong and not (usual and wrong in list(leaves(usual.reply))):
        text = f"The page shows {quoted(step.received, 80)} because {_has(exchange, wrong)}."
        origin = origin_of_content(incident, exchange, "data", *wrong)
        yield _traced(incident, "wrong_in_reply", origin, text, exchange, wrong.path, wrong_number=numeric)
    elif right and (step.expected not in step.received or numeric):
        text = f"{_has(exchange, right)}, as expected, but the page shows {quoted(step.received, 80)}."
        origin = in_page(incident.widget_owner, "data" if worked_out_wrongly(step) else "contract")
        if not (worked_out_wrongly(step) or usual or exchange.is_write):
            origin = origin_of_form(incident, exchange, "contract", right.path)
        yield _traced(
            incident, "right_in_reply", origin, text, exchange, right.path, wrong_number=worked_out_wrongly(step)
        )


def _list_traced(incident: Incident, step: FailedStep, exchange: Exchange) -> Iterator[Candidate]:
    """The page shows too few or too many of something, or not the entry that the step needs."""
    wanted, shown = step.counts or (0, 0)
    for path, entries in lists_in(exchange.reply) if shown else ():
        text = f"{exchange.label} lists {len(entries)} in {name_of(path)}, and the page shows {shown} of {wanted}."
        if len(entries) == shown:
            origin = origin_of_content(incident, exchange, "data", path)
            yield _traced(incident, "wrong_in_reply", origin, text, exchange, path, wrong_number=True)
        elif len(entries) == wanted:
            origin = in_page(incident.widget_owner, "data")
            yield _traced(incident, "right_in_reply", origin, text, exchange, path, wrong_number=True)
    sought, page, usual = step.sought, incident.page, incident.counterpart(exchange)
    if not (page and sought and step.found_nothing) or (usual and sought not in str(usual.reply)):
        return
    offered = {element.wording for element in page.visible if step.locator and element.role == step.locator.role}
    texts = [Field(path, value) for path, value in leaves(exchange.reply) if "[]" in path and isinstance(value, str)]
    drawn = [field for field in texts if field.value in offered]
    alike = any(form_of(field.value) == form_of(sought) for field in drawn)
    if len(drawn) > 1 and alike and not any(same_value(field.value, sought) for field in texts):
        others = listed([quoted(field.value, 30) for field in drawn])
        text = f"{exchange.label} lists {others} in {name_of(drawn[0].path)}, and not {quoted(sought, 40)}."
        origin = origin_of_content(incident, exchange, "data", drawn[0].path)
        yield _traced(incident, "wrong_in_reply", origin, text, exchange, drawn[0].path, new=usual)


def _not_understood(incident: Incident, step: FailedStep, exchange: Exchange, is_last: bool) -> Iterator[Candidate]:
    """The page shows `undefined`, or lacks what a reply gave it to show."""
    page = incident.page
    if step.subject == "element" and (hole := NO_VALUE.search(step.received or "")):
        text = f"The page shows `{hole[0]}` after reading {exchange.label}, which lacks what its code expects."
        origin = origin_of_form(incident, exchange, "data" if hole[0] == "null" else "contract")
        yield _traced(incident, "hole_on_page", origin, text, exchange, "", follows_another=not is_last)
    if page is None or step.subject != "element":
        return
    phrases = [Field(path, value) for path, value in leaves(exchange.reply) if isinstance(value, str)][:300]
    absent = [field for field in phrases if _PHRASE.fullmatch(field.value) and not page.holds(field.value)]
    entries = [field for field in phrases if "[]" in field.path and _PHRASE.fullmatch(field.value)]
    absent_entries = [field for field in absent if "[]" in field.path]
    held = [
        field for field in phrases if field.value == step.sought and step.found_nothing and not page.holds(field.value)
    ]
    whole_list = len(entries) >= 2 and len(absent_entries) >= 0.75 * len(entries)
    related = words(exchange.label) & step.words and not step.received
    for field in (held or (absent_entries if whole_list else absent if related else []))[:1]:
        text = f"{exchange.label} delivered {quoted(field.value, 50)} in {name_of(field.path)}; the page lacks it."
        origin = origin_of_form(incident, exchange, "contract")
        yield _traced(
            incident, "not_shown", origin, text, exchange, field.path, holds_the_value=held, whole_list=whole_list
        )


def _empty(incident: Incident, exchange: Exchange) -> Iterator[Candidate]:
    """With nothing to compare with, an empty reply is suspect, and more so just after something was stored."""
    fields = [(path, value) for path, value in leaves(exchange.reply) if not is_volatile(path, value)]
    shallow = [
        (path, value) for path, value in fields if "[]" not in path and path.removeprefix("data.").count(".") < 2
    ]
    after_write = _written_to(incident, exchange) or (incident.run.is_users_write(exchange) and len(fields) <= 3)
    counts_nothing = (0,) if after_write and len(fields) <= 3 else ()
    blanks = [
        (path, value)
        for path, value in shallow
        if value is not False and not re.search("(?i)error|warning|message|next|prev", path)
        if value in (None, [], *counts_nothing)
    ]
    asked_about = incident.step.words if incident.step else frozenset()
    if blanks:
        path, value = max(blanks, key=lambda blank: (bool(words(blank[0]) & asked_about), blank[1] is not None))
        text = f"{exchange.answer}, but {name_of(path)} is {'empty' if value in ([], {}) else show(value)}."
        acted_on = words(incident.step.trigger.title) if incident.step and incident.step.trigger else frozenset()
        if not (
            after_write
            or exchange.start_ns >= incident.start_ns
            or words(f"{path} {exchange.label}") & (asked_about | acted_on)
        ):
            return
        # A large record nearly always has an optional field.
        features = {
            "after_a_write": after_write,
            "left_empty": value == [] and says_it_is_empty(incident.page),
            "one_of_many": len(fields) - len(blanks) > 3,
        }
        yield _traced(
            incident,
            "empty_reply",
            origin_of_content(incident, exchange, "data", path),
            text,
            exchange,
            path,
            **features,
        )


def _written_to(incident: Incident, exchange: Exchange) -> bool:
    run, owners = incident.run, incident.owners
    earlier = run.calls_between(exchange.start_ns - 30 * 10**9, exchange.start_ns)[-30:]
    writes = [
        call
        for call in earlier
        if run.is_users_write(call) and not re.search(f"{SIGN_IN.pattern}|session|token", call.label)
    ]
    if not writes:
        return False
    just_now = not run.moves_between(writes[-1].start_ns, exchange.start_ns)
    same_subject = words(exchange.label) & words(writes[-1].label) or exchange.trace
    return bool(same_subject) and owners.behind(exchange) in (
        owners.behind(writes[-1]),
        just_now and owners.of(writes[-1]),
    )
