"""Replies, settings, requests and cookies that differ from the passing run's, or that the proxy changed."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from crosscause.analysis.candidates.app_side.path import fault
from crosscause.analysis.candidates.app_side.requests import kind_of_file, lost_cookie
from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.cookies import cookies_sent, cookies_set
from crosscause.analysis.observed.exchange import Exchange, split_url, template
from crosscause.analysis.observed_run import ObservedRun
from crosscause.analysis.origin.origin import at_edge, in_page
from crosscause.analysis.origin.requests import (
    answered_by_proxy,
    changed_by_proxy,
    origin_of_content,
    origin_of_form,
    origin_of_hidden_error,
)
from crosscause.analysis.page.nearest import likeness
from crosscause.analysis.text.payloads import (
    MISSING,
    NO_VALUE,
    STATE_KEY,
    Difference,
    differences,
    same_value,
)
from crosscause.analysis.text.vocabulary import words
from crosscause.cases.taxonomy import FaultType, canonical
from crosscause.clipping import clip

_RESHAPED = ("renamed", "retyped", "removed")


def candidates(incident: Incident) -> Iterator[Candidate]:
    latest = {(c.label, c.writes_before): c for c in incident.run.examined_calls if c.start_ns <= incident.end_ns}
    for exchange in (call for call in latest.values() if call.succeeded and not call.is_stream):
        usual = incident.counterpart(exchange)
        if incident.healthy and usual and usual.succeeded:
            yield from _other_reply(incident, incident.healthy, exchange, usual)
            yield from _other_request(incident, exchange, usual)
            yield from _other_cookies(incident, exchange, usual)
        if changed := changed_by_proxy(exchange) or answered_by_proxy(exchange):
            # A page that shows nothing, and not something wrong, could not find the keys that it reads.
            shows_nothing = incident.step and NO_VALUE.search(incident.step.received or "undefined")
            reshaped = changed_by_proxy(exchange, "body") and exchange.reply is not MISSING and shows_nothing
            origin = at_edge("contract" if reshaped else "data", changed)
            yield fault(incident, "odd_reply", origin, f"{exchange.answer}, but not as the app would have.", exchange)
        hidden = origin_of_hidden_error(incident, exchange)
        if hidden and (exchange.is_write or incident.is_about(f"{hidden.component} {hidden.where}")):
            seen = f"{exchange.answer}, although part of its work failed."
            yield fault(incident, "odd_reply", hidden, seen, exchange, new=usual, telling=exchange.is_write)
    for file in (e for e in incident.run.examined if e.is_asset and e.status == 200):
        if changed := changed_by_proxy(file, "body", "path"):
            seen = f"{file.answer}, but not as the app sent it."
            yield fault(incident, kind_of_file(file), at_edge("asset", changed), seen, file)
    if incident.healthy:
        yield from _other_events(incident)


def _is_sought(incident: Incident, change: Difference) -> bool:
    """Whether the text that the step looks for is what was lost."""
    sought = incident.step and incident.step.sought
    return bool(sought and sought in str(change.before) and sought not in str(change.after))


def _features(incident: Incident, change: Difference) -> dict[str, Any]:
    step, lost = incident.step, _is_sought(incident, change)
    # Flags, states and names do not drift between runs, as counts and sizes do.
    is_word = isinstance(change.after, str) and "[]" not in change.path and not any(map(str.isdigit, change.after))
    is_switch = is_word or isinstance(change.after, bool) or STATE_KEY.search(change.path)
    return {
        "holds_the_value": step and (lost or same_value(change.before, step.sought, change.path, step.received)),
        "telling": is_switch if change.kind == "changed" else change.kind not in ("resized", "reordered"),
        "shares_words": step and words(change.path) & step.words,
    }


def _most_telling_first(incident: Incident, changes: Iterable[Difference]) -> list[Difference]:
    by_field = {change.path: change for change in reversed(list(changes))}.values()
    return sorted(by_field, key=lambda c: [c.kind not in _RESHAPED, *(not v for v in _features(incident, c).values())])


def _type_of(change: Difference) -> FaultType:
    """The same word in another spelling is a disagreement on form."""
    respelt = isinstance(change.after, str) and canonical(change.after) == canonical(str(change.before))
    return "contract" if respelt or change.kind in _RESHAPED else "data"


def _other_reply(incident: Incident, healthy: ObservedRun, exchange: Exchange, usual: Exchange) -> Iterator[Candidate]:
    target = exchange.request.response_header("location") or ""
    leaves_site = split_url(target).netloc not in {"", exchange.url.netloc, *(e.url.netloc for e in healthy.documents)}
    if exchange.redirect_path and (leaves_site or template(exchange.redirect_path) != template(usual.redirect_path)):
        where = clip(target if leaves_site else exchange.redirect_path)
        text = f"{exchange.label} was redirected to {where}, unlike in the passing run."
        yield fault(incident, "differs", origin_of_content(incident, exchange), text, exchange, telling=True)
    twins = [other for other in healthy.by_url[usual.request.url] if other.writes_before == usual.writes_before]
    twins = [twin for twin in twins if twin.route == usual.route]
    # Of a request that is repeated, the last answers are compared. What varies among them, as suggestions do, is not.
    varying = {c.path for twin in twins[:4] for c in differences(twins[-1].data, twin.data)}
    changes = _most_telling_first(
        incident,
        (
            change
            for change in differences(twins[-1].data, exchange.data)
            if change.path not in varying or STATE_KEY.search(change.path) or _is_sought(incident, change)
            if exchange.role != "document" or change.kind in ("changed", "emptied")
        ),
    )
    for first in changes[:1]:
        what = "the configuration in its HTML" if exchange.role == "document" else "it"
        seen = f"{exchange.answer}, but {what} {', and '.join(map(str, changes[:2]))}."
        is_form = _type_of(first) == "contract"
        origin = origin_of_form(incident, exchange) if is_form else origin_of_content(incident, exchange, first.path)
        otherwise = (exchange.writes_before, exchange.path) != (usual.writes_before, usual.path)
        yield fault(incident, "differs", origin, seen, exchange, incidental=otherwise, **_features(incident, first))


def _other_events(incident: Incident) -> Iterator[Candidate]:
    """A socket's messages come as they happen, so of their values only the one that the step needs is compared."""
    for socket in (call for call in incident.run.examined_calls if call.request.messages):
        usual = next((c for c in incident.runs[-1].by_route.get(socket.route, ()) if c.request.messages), None)
        for change in differences(usual.reply, socket.reply) if usual else ():
            is_twin = change.kind == "renamed" and ("." in change.path or likeness(change.path, change.after) > 0.6)
            if is_twin or change.kind == "retyped" or _is_sought(incident, change) or change.after == {}:
                seen = f"What the server sent on {clip(socket.path)} {change}."
                yield fault(incident, "differs", origin_of_form(incident, socket), seen, socket, telling=True, new=True)
                return


def _other_request(incident: Incident, exchange: Exchange, usual: Exchange) -> Iterator[Candidate]:
    # The address of a page is whatever the server linked or redirected to.
    is_the_pages = exchange.request.sent_by != "test" and (exchange.is_write or exchange.role == "api")
    twins = incident.runs[-1].by_route[usual.route][:20]
    is_usual_read = not exchange.is_write and any(twin.input == exchange.input for twin in twins)
    if exchange.writes_before == usual.writes_before and is_the_pages and not is_usual_read:
        # A form or an address carries whatever the test typed and the server drew, so only its names are compared.
        kinds = ("renamed", "removed", "emptied", *(() if exchange.sent is MISSING else ("retyped", "changed")))
        changes = (change for change in differences(usual.input, exchange.input) if change.kind in kinds)
        for change in _most_telling_first(incident, changes)[:1]:
            seen = f"What the page sent to {clip(exchange.place)} {change}."
            origin = in_page(incident.owners.of_sender(exchange), _type_of(change))
            yield fault(incident, "differs", origin, seen, exchange, **_features(incident, change))


def _other_cookies(incident: Incident, exchange: Exchange, usual: Exchange) -> Iterator[Candidate]:
    # A form that came back, where it usually leads on, sets none of the cookies of one that was accepted.
    went_alike = usual.role == exchange.role and bool(usual.redirect_path) == bool(exchange.redirect_path)
    cookies, before = cookies_set(exchange), cookies_set(usual) if went_alike else {}
    new_names = sorted(cookies.keys() - before.keys() - cookies_sent(exchange))
    later = incident.run.calls_between(exchange.end_ns, incident.run.end_ns)[:20] if before else []
    for name, old in before.items():
        is_kept = exchange.is_write and exchange.status < 300 and name in cookies_sent(exchange)
        if name in cookies:
            was, now = _form(old.value), _form(cookies[name].value)
            if set(was) != set(now) and len(old.value) <= 200:
                text = f"in the form {now}, where the passing run writes {was}"
                yield lost_cookie(incident, exchange, name, f"writes {{}} {text}", "contract")
        # A request beside it may have set the cookie, and recorders lose some of a redirect's headers.
        elif is_kept or (later and not any(name in cookies_sent(call) for call in later)):
            if new_names:
                yield lost_cookie(
                    incident, exchange, name, f"sets {clip(new_names[0], 60)} in place of {{}}", "contract"
                )
            else:
                yield lost_cookie(incident, exchange, name, "does not set {}, as it does in the passing run", "data")


def _form(value: str) -> str:
    """A value's punctuation. Random and masked tokens are all one form, whatever theirs happens to be."""
    return clip(re.sub(r"[\w+/=*.-]{16,}|[^\W_]+|\*+", "x", unquote(value)), 60)
