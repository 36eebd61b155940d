"""Cookies and stored values that were lost, renamed, or written in another form."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote

from crosscause.analysis.candidates.app_side.path import app_candidate
from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.chain import link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observations import SIGN_IN, Observation
from crosscause.analysis.observed.cookies import cookies_sent, cookies_set, why_withheld
from crosscause.analysis.observed.exchange import Exchange
from crosscause.analysis.origin.origin import Origin, at_edge, in_backend, in_browser, in_page
from crosscause.analysis.origin.requests import changed_by_proxy
from crosscause.analysis.text.payloads import differences, leaves, parse_json, show
from crosscause.analysis.text.phrasing import excerpt
from crosscause.cases.taxonomy import FaultType


def candidates(incident: Incident) -> Iterator[Candidate]:
    for exchange in (call for call in incident.run.examined_calls if call.succeeded):
        if usual := incident.counterpart(exchange):
            yield from _unlike_usual(incident, exchange, usual)
        elif exchange.is_write and exchange.start_ns >= incident.start_ns:
            yield from _not_read(incident, exchange)
    yield from _storage(incident)


def _cookie(incident: Incident, exchange: Exchange, name: str, text: str, origin: Origin, *ids: str) -> Candidate:
    place, seen = f"the cookie {excerpt(name, 60)} of {exchange.label}", link(text, exchange.id, *ids)
    signed_out = _signed_out_after(incident, exchange)
    return app_candidate(
        incident, "state_lost", origin, seen, exchange, place=place, reach="session", had_signed_in=signed_out
    )


def _signed_out_after(incident: Incident, exchange: Exchange) -> bool:
    later = incident.run.calls_between(exchange.end_ns, incident.end_ns)
    return any(call.status in (401, 403, 419) or SIGN_IN.search(call.redirect_path) for call in later)


def _setter(incident: Incident, exchange: Exchange, fault_type: FaultType) -> Origin:
    changed = changed_by_proxy(exchange, ("response headers",))
    return at_edge(fault_type, changed) if changed else in_backend(incident.owners.of(exchange), fault_type)


def _not_sent_back(incident: Incident, seen: Observation) -> Candidate:
    assert seen.exchange and seen.later
    setter, later, refused = seen.exchange, seen.later, _signed_out_after(incident, seen.exchange)
    text = f"{setter.label} set the cookie {excerpt(seen.detail, 60)}, but {later.label} did not carry it"
    if flaw := why_withheld(seen.detail, setter, later):
        text, origin = (
            f"{text}, because the cookie {flaw}.",
            _setter(incident, setter, "auth" if refused else "contract"),
        )
    else:
        text, origin = f"{text}, so the browser does not keep cookies.", in_browser("auth" if refused else "data")
    found = _cookie(incident, setter, seen.detail, text, origin, later.id)
    if not flaw and any(cookies_sent(call) - {""} for call in incident.run.examined_calls):
        found.background = "other cookies were sent"
    elif flaw and re.match(r"has Path=.*(?:refresh|token|auth)", flaw):
        found.background = "the cookie is meant for another path"
    return found


def _unlike_usual(incident: Incident, exchange: Exchange, usual: Exchange) -> Iterator[Candidate]:
    # A form that came back, where it usually leads on, sets none of the cookies of one that was accepted.
    went_alike = usual.role == exchange.role and bool(usual.redirect_path) == bool(exchange.redirect_path)
    cookies, before = cookies_set(exchange), cookies_set(usual) if went_alike else {}
    new_names = sorted(cookies.keys() - before.keys() - cookies_sent(exchange))
    later = incident.run.calls_between(exchange.end_ns, incident.run.end_ns)[:20] if before else []
    for name, old in before.items():
        shown = excerpt(name, 60)
        fault_type: FaultType = "contract"
        if name in cookies:
            was, now = _form(old.value), _form(cookies[name].value)
            if set(was) == set(now) or len(old.value) > 200:
                continue
            text = f"writes the cookie {shown} in the form {now}, where the passing run writes {was}"
        elif any(name in cookies_sent(call) for call in later) and not (
            exchange.is_write and exchange.status < 300 and name in cookies_sent(exchange)
        ):
            continue  # A request beside it may have set the cookie, and recorders lose some of a redirect's headers.
        elif new_names:
            text = f"sets the cookie {excerpt(new_names[0], 60)} where the passing run sets {shown}"
        else:
            text = f"does not set the cookie {shown}, as it does in the passing run"
            fault_type = "auth" if _signed_out_after(incident, exchange) else "data"
        yield _cookie(incident, exchange, name, f"{exchange.label} {text}.", _setter(incident, exchange, fault_type))


def _form(value: str) -> str:
    """A value's punctuation. Random and masked tokens are all one form, whatever theirs happens to be."""
    return excerpt(re.sub(r"[\w+/=*.-]{16,}|[^\W_]+|\*+", "x", unquote(value)), 60)


def _not_read(incident: Incident, write: Exchange) -> Iterator[Candidate]:
    """State kept in a cookie was written and sent back, and the server still found nothing in it."""
    for read in incident.run.calls_between(write.end_ns, incident.end_ns)[:20]:
        carried, values = sorted(cookies_set(write).keys() & cookies_sent(read)), [v for _, v in leaves(read.reply)]
        if carried and read.succeeded and values and not any(values) and not SIGN_IN.search(write.path):
            name = excerpt(carried[0], 60)
            text = f"{write.label} set the cookie {name}; {read.label} got it and answered {show(read.reply)}."
            yield _cookie(incident, write, carried[0], text, in_backend(incident.owners.of(write), "contract"), read.id)
            return


def _storage(incident: Incident) -> Iterator[Candidate]:
    usual = {(i.area, i.name, i.step): i for i in incident.healthy.evidence.storage} if incident.healthy else {}
    names = {(area, name) for area, name, _ in usual}
    for item in (item for item in incident.run.evidence.storage if usual and item.area != "cookie"):
        old = usual.get((item.area, item.name, item.step))
        changes = differences(parse_json(old.value), parse_json(item.value)) if old else ()
        text = next((str(change) for change in changes if change.kind in ("renamed", "retyped")), None)
        if text := text if (item.area, item.name) in names else "is a key that the passing run does not write":
            place = f"{item.area} storage {excerpt(item.name, 60)}"
            origin = in_page(
                incident.owners.of_service(incident.owners.named_in(item.name) or incident.widget_owner), "contract"
            )
            seen = link(f"{place} {text}.", item.id)
            yield app_candidate(
                incident, "differs", origin, seen, time_ns=0, place=place, reach="session", switched=True
            )


EXPLAIN: dict[str, Callable[[Incident, Observation], Candidate]] = {"cookie_not_sent": _not_sent_back}
