"""Makes a candidate of something that went wrong, with the features of its path to the failed step."""

import re
from dataclasses import replace
from typing import Literal

from crosscause.analysis.candidates.candidate import Candidate, holding
from crosscause.analysis.chain import Link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import MS, Exchange, template
from crosscause.analysis.origin.fault_types import WRONG_SCHEMA
from crosscause.analysis.origin.origin import Origin
from crosscause.analysis.text.vocabulary import gist, words
from crosscause.cases.taxonomy import EDGE, Cause, FaultType

Reach = Literal["moment", "page", "session"]
"""For how long a fault can hurt: until the user moves on, while its page is open, or from then on."""

_NEXT_STEPS: dict[FaultType, str] = {
    "availability": "Find out why {component} fails at {where}.",
    "latency": "Find out why {component} is slow at {where}. Raise the test's timeout only if that time is normal.",
    "data": "Check the code and the data with which {component} makes {where}.",
    "contract": "Compare what each side sends and expects at {where}, starting with the last change to {component}.",
    "auth": "Check the credentials, session and permissions that {component} sees at {where}.",
    "rate_limit": "Raise the limit that {component} meets at {where}, or exempt the tests from it.",
    "asset": "Check that {component} builds and serves {where}.",
}
_REMEDIES = {
    r"disk is full|no space left|ENOSPC": "Free some space on the disk that {component} writes to.",
    r"read-?only(?! propert)|EROFS": "Make the storage of {component} writable.",
    r"EACCES|permission denied": "Give {component} the permission that the message names.",
    r"is locked|lock wait|waiting for \w*Lock|deadlock": "Find the session or process that holds the lock.",
    r"connection slots|too many (clients|connections)": "Find what holds the connections, or raise their limit.",
    r"memory size|out of memory": "Give {component} more memory, or find what uses it up.",
}


def app_candidate(
    incident: Incident,
    kind: str,
    origin: Origin,
    seen: Link,
    exchange: Exchange | None = None,
    /,
    *,
    time_ns: int | None = None,
    place: str = "",
    reach: Reach = "moment",
    **features: object,
) -> Candidate:
    """`seen` is what the browser saw, `kind` its feature, and `place` says where if that is not the request."""
    place = place or (exchange.label if exchange else "")
    where = f"{origin.where}, under {place}" if origin.where and place else origin.where or place
    decisive, owners = origin.decisive, incident.owners
    component = (
        owners.of_service(min(owners.proxies)) if origin.component == EDGE.name and owners.proxies else origin.component
    )
    origin = replace(origin, component=component)
    summary = seen.text
    if decisive:
        # The reply's own words are in the chain. The summary ends on the record that states the fault.
        first, _, rest = decisive.text.partition(" ")
        first = first.lower() if first in ("In", "It", "Its", "The", "Nothing") else first
        summary = f"{seen.text.partition(': “')[0].rstrip('.') if exchange else seen.text.rstrip('.')}; {first} {rest}"
    about = gist(decisive.text) if decisive else template(origin.where or place)
    remedy = next((text for wording, text in _REMEDIES.items() if re.search(wording, summary, re.IGNORECASE)), "")
    candidate = Candidate(
        "cause_found",
        summary,
        [seen, *origin.links, *filter(None, [decisive])],
        remedy.format(component=origin.component)
        or origin.advice
        or _NEXT_STEPS[origin.type].format(component=origin.component, where=origin.where or place),
        {
            kind,
            *holding(
                stated_by_backend=decisive and exchange and origin.layer != "frontend",
                lasting=reach != "moment",
                **features,
            ),
        },
        key=f"{origin.component} {'schema' if WRONG_SCHEMA.search(summary) else f'{origin.type} {about}'}",
        exchange=exchange,
        time_ns=(exchange.start_ns if exchange else incident.end_ns) if time_ns is None else time_ns,
        cause=Cause(component=origin.component, layer=origin.layer, type=origin.type),
        where=where,
    )
    candidate.features |= (
        _path(incident, candidate, reach) if incident.run.has_browser else _among_users(incident, candidate)
    )
    candidate.background = _why_background(incident, candidate)
    return candidate


def _path(incident: Incident, candidate: Candidate, reach: Reach) -> set[str]:
    run, step, exchange, time_ns = incident.run, incident.step, candidate.exchange, candidate.time_ns
    page, trigger = run.document_at(time_ns), step and step.trigger
    is_write = exchange is not None and run.is_users_write(exchange)
    moved_on = bool(time_ns and run.moves_between(time_ns, incident.start_ns)) and reach != "session"
    # The user's last move may have been made on the page before this one.
    same_page = page in (incident.document, reach == "page" and run.document_at(incident.start_ns - MS))
    component = candidate.cause.component if candidate.cause and exchange and exchange.trace else ""
    # A page's ids and classes often start with the app's own name.
    about = words(f"{candidate.where} {component}") - (frozenset() if component else words(incident.owners.app or ""))
    return holding(
        named_by_error=step and exchange and step.names(exchange.path) and "refused" not in candidate.features,
        is_the_page=exchange and exchange is incident.document,
        users_write=is_write,
        after_action=exchange
        and trigger
        and trigger.kind == "action"
        and not moved_on
        and page is run.document_at(incident.start_ns)
        and reach != "session",
        shares_words=step
        and about & (step.words | words(trigger.title if trigger and trigger.kind == "action" and exchange else "")),
        step_looks_at=step and exchange and exchange.role in step.looks_at,
        before_last_move=moved_on,
        earlier_page=moved_on and not same_page and not is_write,
        got_past=moved_on and reach == "moment" and run.got_past(time_ns, incident.end_ns),
        other_host=exchange and not incident.is_own(exchange.request.url),
        no_step=step is None,
        changed_by_proxy=exchange
        and exchange.succeeded
        and candidate.cause
        and candidate.cause.layer == "infrastructure"
        and "slow" not in candidate.features,
    )


def _among_users(incident: Incident, candidate: Candidate) -> set[str]:
    """The backend alone does not say whose journey failed. A fault is still there when the records end."""
    exchanges = incident.run.exchanges
    later = sum(exchange.start_ns > candidate.time_ns for exchange in exchanges)
    return holding(no_browser=True, stopped_since=later > len(exchanges) / 3)


def _why_background(incident: Incident, candidate: Candidate) -> str:
    exchange, features = candidate.exchange, candidate.features
    if not incident.run.has_browser or "named_by_error" in features:
        return ""
    if candidate.time_ns > incident.end_ns + 50 * MS:
        return "it came after the test had failed"
    is_decoration = exchange and (
        exchange.role == "media" or (exchange.role == "stylesheet" and "other_host" in features)
    )
    if is_decoration and "step_looks_at" not in features:
        return "the step does not need this file"
    later = incident.run.by_route[exchange.route][-20:] if exchange and not exchange.succeeded else []
    retries = (
        other
        for other in later
        if exchange and other.start_ns > exchange.start_ns and _address(other) == _address(exchange)
    )
    return (
        "a retry succeeded" if any(other.succeeded and other.start_ns <= incident.end_ns for other in retries) else ""
    )


def _address(exchange: Exchange) -> str:
    """Without the time that a page adds to get past caches."""
    return re.sub(r"\d{10,}", "", exchange.request.url)


def page_complains(incident: Incident, message: str = "") -> set[str]:
    """Features of an error that the page confirms: it shows one, has not drawn itself, or repeats the message."""
    page = incident.page
    if page is None:
        return set()
    shown = " ".join([page.sign, *(notice.text for notice in page.notices)])
    broken = page.errors or page.kind in ("error_page", "dev_overlay", "blank", "loading")
    return holding(page_in_error=broken, page_repeats_it=len(words(message) & words(shown)) >= 2)
