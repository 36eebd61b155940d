"""Replies, embedded settings and requests that differ from the passing run's, or that the proxy changed."""

from collections.abc import Iterator
from typing import Any

from crosscause.analysis.candidates.app_side.path import app_candidate
from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.chain import link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import Exchange, template
from crosscause.analysis.origin.origin import at_edge, in_page
from crosscause.analysis.origin.requests import (
    answered_by_proxy,
    changed_by_proxy,
    new_tolerated_failures,
    origin_of_content,
    origin_of_form,
)
from crosscause.analysis.text.payloads import MISSING, STATE_KEY, Difference, differences
from crosscause.analysis.text.phrasing import excerpt
from crosscause.analysis.text.shown_values import NO_VALUE, same_value
from crosscause.analysis.text.vocabulary import words
from crosscause.cases.taxonomy import FaultType, canonical

_RESHAPED = ("renamed", "retyped", "removed")


def candidates(incident: Incident) -> Iterator[Candidate]:
    yield from _files_changed_on_the_way(incident)
    latest = {(c.label, c.writes_before): c for c in incident.run.examined_calls if c.start_ns <= incident.end_ns}
    for exchange in (call for call in latest.values() if call.succeeded and not call.is_stream):
        usual = incident.counterpart(exchange)
        if usual and usual.succeeded:
            yield from _other_reply(incident, exchange, usual)
            yield from _other_request(incident, exchange, usual)
        yield from _changed_on_the_way(incident, exchange)
        if new_tolerated_failures(incident, exchange):
            seen = link(f"{exchange.answer}, although part of its work failed.", exchange.id)
            origin = origin_of_content(incident, exchange, "availability")
            yield app_candidate(incident, "swallowed_error", origin, seen, exchange, new=usual)


def _files_changed_on_the_way(incident: Incident) -> Iterator[Candidate]:
    for file in (e for e in incident.run.examined if e.is_asset and e.status == 200):
        if changed := changed_by_proxy(file, ("body", "path", "content type")):
            seen = link(f"{file.answer}, but not as the app sent it.", file.id)
            kind = "broken_script" if file.role == "script" else "broken_style"
            yield app_candidate(incident, kind, at_edge("asset", changed), seen, file, reach="page")


def _is_the_steps_value(incident: Incident, change: Difference) -> bool:
    step = incident.step
    if step is None:
        return False
    lost = change.before if isinstance(change.before, list) and step.sought else []
    return (
        same_value(change.before, step.sought, change.path, step.received)
        or same_value(change.after, step.received, change.path, step.expected)
        or bool(lost and step.sought and step.sought in str(lost) and step.sought not in str(change.after))
    )


def _is_a_switch(change: Difference) -> bool:
    """Flags, states and names do not drift between runs, as counts and sizes do."""
    is_word = isinstance(change.after, str) and not any(map(str.isdigit, change.after))
    return change.kind == "changed" and (is_word or change.after in (0, 1) or bool(STATE_KEY.search(change.path)))


def _telling(incident: Incident, changes: list[Difference]) -> list[Difference]:
    """One for each field, the most telling first."""
    by_field = {change.path: change for change in reversed(changes)}.values()
    return sorted(
        by_field,
        key=lambda c: (
            c.kind not in _RESHAPED,
            not _is_the_steps_value(incident, c),
            c.kind != "emptied",
            not _is_a_switch(c),
        ),
    )


def _type_of(change: Difference) -> FaultType:
    """The same word in another spelling is a disagreement on form."""
    respelt = isinstance(change.after, str) and canonical(change.after) == canonical(str(change.before))
    return "contract" if respelt or change.kind in _RESHAPED else "data"


def _features(incident: Incident, change: Difference) -> dict[str, Any]:
    return {
        "reshaped": change.kind in (*_RESHAPED, "emptied"),
        "holds_the_value": _is_the_steps_value(incident, change),
        "switched": _is_a_switch(change),
        "shares_words": incident.step and words(change.path) & incident.step.words,
    }


def _other_reply(incident: Incident, exchange: Exchange, usual: Exchange) -> Iterator[Candidate]:
    if exchange.redirect_path and template(exchange.redirect_path) != template(usual.redirect_path):
        text = f"{exchange.label} was redirected to {excerpt(exchange.redirect_path)}, unlike in the passing run."
        origin = origin_of_content(incident, exchange, "data")
        yield app_candidate(incident, "differs", origin, link(text, exchange.id), exchange, switched=True)
    assert incident.healthy
    twins = [other for other in incident.healthy.by_route[usual.route] if other.writes_before == usual.writes_before]
    # Of a request that is repeated, the last answers are compared.
    usual = [usual, *(twin for twin in twins if twin.request.url == usual.request.url and not twin.is_write)][-1]
    # The passing run itself may get different answers to one question, as with random suggestions.
    varying = {
        c.path
        for twin in twins[:4]
        if twin.request.url == usual.request.url
        for c in differences(usual.data, twin.data)
    }
    changes = [c for c in differences(usual.data, exchange.data) if c.path not in varying or STATE_KEY.search(c.path)]
    if exchange.role == "document":
        changes = [change for change in changes if change.kind in ("changed", "emptied")]
    if not (changes := _telling(incident, changes)):
        return
    first, fault_type = changes[0], _type_of(changes[0])
    what = "the configuration in its HTML" if exchange.role == "document" else "it"
    seen = link(f"{exchange.answer}, but {what} {', and '.join(map(str, changes[:2]))}.", exchange.id)
    origin = (origin_of_form if fault_type == "contract" else origin_of_content)(
        incident, exchange, fault_type, first.path
    )
    asked_otherwise = (exchange.writes_before, exchange.path) != (usual.writes_before, usual.path)
    features: dict[str, Any] = _features(incident, first) | {"follows_another": asked_otherwise}
    yield app_candidate(incident, "differs", origin, seen, exchange, reach="page", **features)


def _other_request(incident: Incident, exchange: Exchange, usual: Exchange) -> Iterator[Candidate]:
    changes = [change for change in differences(usual.sent, exchange.sent) if change.kind != "resized"]
    if changes and exchange.writes_before == usual.writes_before and exchange.request.sent_by != "test":
        change = _telling(incident, changes)[0]
        seen = link(f"What the page sent to {excerpt(exchange.path)} {change}.", exchange.id)
        origin = in_page(incident.owners.of_sender(exchange), _type_of(change))
        yield app_candidate(incident, "differs", origin, seen, exchange, reach="session", **_features(incident, change))


def _changed_on_the_way(incident: Incident, exchange: Exchange) -> Iterator[Candidate]:
    if changed := changed_by_proxy(exchange) or answered_by_proxy(exchange):
        # A page that shows nothing, and not something wrong, could not find the keys that it reads.
        shown = (incident.step.received or "undefined") if incident.step else ""
        in_body = changed_by_proxy(exchange, ("body",))
        reshaped = in_body and exchange.reply is not MISSING and NO_VALUE.search(shown)
        seen = link(f"{exchange.answer}, but not as the app would have.", exchange.id)
        origin = at_edge("contract" if reshaped else "data", changed)
        yield app_candidate(incident, "altered", origin, seen, exchange, reach="page" if in_body else "session")
