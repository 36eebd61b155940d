"""Makes a candidate of something that went wrong, with the features of its path to the failed step."""

import re

from crosscause.analysis.candidates.candidate import PLAIN_ERRORS, Candidate, Kind, holding
from crosscause.analysis.chain import link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import MS, Exchange, template
from crosscause.analysis.origin.origin import WRONG_SCHEMA, FaultOrigin
from crosscause.analysis.step import FailedStep
from crosscause.analysis.text.payloads import NO_VALUE, numbers_in
from crosscause.analysis.text.vocabulary import gist, words
from crosscause.cases.taxonomy import EDGE, Cause, FaultType

# For how long a fault can hurt. The other kinds do while their page is open.
_UNTIL_THE_NEXT_MOVE = ("server_error", "refused", "slow", "error_shown")
_FROM_THEN_ON = ("state_lost", "logged_error")
_LOGGED_AS_A_RULE = ("server_error", "slow", "error_shown")
_BARE_PAGE = 40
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
    WRONG_SCHEMA: "Apply the database's migrations: its schema is not the one that the code uses.",
    r"too large body": "Raise `client_max_body_size` in the proxy's configuration, or send less.",
    r"limiting (requests|connections)": "Raise the proxy's `limit_req` or `limit_conn`, or exempt the tests from it.",
    r"open\(\) .*No such file": "Check the proxy's `root` or `alias`, and that the build put the files there.",
    r"too big header": "Raise `proxy_buffer_size` in the proxy's configuration.",
    r"disk is full|no space left|ENOSPC": "Free some space on the disk that {component} writes to.",
    r"read-?only(?! propert)|EROFS": "Make the storage of {component} writable.",
    r"EACCES|permission denied": "Give {component} the permission that the message names.",
    r"is locked|lock wait|waiting for \w*Lock|deadlock": "Find the session or process that holds the lock.",
    r"connection slots|too many (clients|connections)": "Find what holds the connections, or raise their limit.",
    r"(?-i:[A-Z]_[A-Z]+) is not set|missing.{0,30}\benv|env\w* var": "Set that variable where {component} runs.",
    r"cannot (read|set) propert|is not (a function|defined)": "Mend the code at {where}: it uses a missing value.",
    r"memory size|out of memory": "Give {component} more memory, or find what uses it up.",
}


def fault(
    incident: Incident,
    kind: Kind,
    origin: FaultOrigin,
    seen: str,
    exchange: Exchange | None = None,
    /,
    *ids: object,
    time_ns: int | None = None,
    place: str = "",
    **features: object,
) -> Candidate:
    """`seen` is what the browser saw, in `exchange` and `ids`. `place` says where, if that is not the request."""
    place, decisive, proxies = place or (exchange.label if exchange else ""), origin.decisive, incident.owners.proxies
    name = incident.owners.of_service(min(proxies)) if origin.component == EDGE.name and proxies else origin.component
    told = link(seen, exchange and exchange.id, *ids)
    summary = told.text
    if decisive:
        # The reply's own words are in the chain. The summary ends on the record that states the fault.
        first, _, rest = decisive.text.partition(" ")
        first = first.lower() if first in ("In", "It", "Its", "The", "No", "Nothing") else first
        summary = f"{(summary.partition(': “')[0] if exchange else summary).rstrip('.')}; {first} {rest}"
    about = f"{origin.type} {gist(decisive.text) if decisive else template(origin.where or place)}"
    said = summary.partition("“")[2]
    remedy = next((text for wording, text in _REMEDIES.items() if re.search(wording, said, re.IGNORECASE)), "")
    remedy = remedy or ("" if origin.advice else _NEXT_STEPS[origin.type])
    # That a server logged a missing file says nothing of whether the step needed it.
    is_stated = decisive and exchange and origin.layer != "frontend" and not exchange.is_asset
    is_unrecorded = (
        incident.run.has_backend and origin.layer == "backend" and not decisive and kind in _LOGGED_AS_A_RULE
    )
    candidate = Candidate(
        "cause_found",
        summary,
        [told, *origin.links, *filter(None, [decisive])],
        remedy.format(component=name, where=origin.where or place) or origin.advice,
        {kind, *holding(stated_by_backend=is_stated, unrecorded=is_unrecorded, **features)},
        key=f"{name} {'schema' if re.search(WRONG_SCHEMA, summary, re.IGNORECASE) else about}",
        exchange=exchange,
        time_ns=(exchange.start_ns if exchange else incident.end_ns) if time_ns is None else time_ns,
        cause=Cause(component=name, layer=origin.layer, type=origin.type),
        where=f"{origin.where}, under {place}" if origin.where and place else origin.where or place,
    )
    if incident.run.has_browser:
        candidate.features |= _path(incident, candidate, kind, origin) | _on_the_page(incident, kind, seen, place)
        candidate.background = _why_background(incident, candidate)
    else:
        # The backend alone does not say whose journey failed. A fault is still there when the records end.
        later = sum(other.start_ns > candidate.time_ns for other in incident.run.exchanges)
        candidate.features |= holding(no_browser=True, incidental=later > len(incident.run.exchanges) / 3)
    return candidate


def type_of_failure(step: FailedStep | None) -> FaultType:
    """Code that shows another value or state ran on the wrong data. Code that shows nothing never got any."""
    other_words = step and step.received and not (numbers_in(step.expected or "") or NO_VALUE.search(step.received))
    other_state = step and (step.got_another_number or step.obstacle == "not enabled")
    return "data" if other_words or other_state else "contract"


def _path(incident: Incident, candidate: Candidate, kind: Kind, origin: FaultOrigin) -> set[str]:
    run, step, exchange, time_ns = incident.run, incident.step, candidate.exchange, candidate.time_ns
    page, action = run.document_at(time_ns), step and step.action
    is_routine = exchange and run.is_routine(exchange)
    passes = kind in _UNTIL_THE_NEXT_MOVE and not (exchange and exchange.is_stream)
    is_optional = exchange is not None and _is_optional(incident, exchange)
    is_write = exchange is not None and run.is_users_write(exchange) and not is_optional
    is_named = step and exchange and (step.names(exchange.path) or _is_asserted(step, exchange)) and kind != "refused"
    moved_on = time_ns and run.moves_between(time_ns, incident.start_ns) and kind not in _FROM_THEN_ON and not is_named
    # The user's last move may have been made on the page before this one.
    same_page = page in (incident.document, not passes and run.document_at(incident.start_ns - MS))
    # Most sites have a script that fails on every page. A passing run tells, and otherwise only how the journey went.
    may_be_usual = not incident.healthy and kind in ("broken_script", "script_threw", "minor_error")
    component = origin.component if exchange and exchange.trace else ""
    # A page's ids and classes often start with the app's own name.
    about = words(f"{candidate.where} {component}") - (frozenset() if component else words(incident.owners.app or ""))
    is_by_proxy = exchange and exchange.succeeded and origin.layer == "infrastructure" and kind != "slow"
    # An action may begin to wait for its element while the page's own files are still loading.
    is_in_page = exchange and exchange.is_asset and page and exchange.path[1:] in (page.request.response_body or "")
    began_ns = page.start_ns if page and is_in_page else time_ns
    is_recent = began_ns >= incident.start_ns - MS and not is_routine
    is_framed = step and step.locator and step.locator.in_frame != step.locator.parts
    is_in_other_frame = exchange and exchange.request.sent_by == "frame" and step and not is_framed
    return holding(
        named_by_error=is_named or (step and exchange and exchange.role in step.looks_at),
        users_request=is_write or (exchange and exchange is incident.document),
        after_action=is_recent and (action or (kind == "differs" and not step)) and (exchange or may_be_usual),
        recurring=is_routine,
        incidental=is_optional or is_in_other_frame,
        shares_words=step
        and (exchange or kind != "no_reaction")
        and about & (step.words | words(action.title if action and exchange else "")),
        earlier_page=moved_on and not same_page and not is_write,
        got_past=moved_on and not is_write and (passes or may_be_usual) and run.got_past(time_ns, incident.end_ns),
        other_host=exchange and not incident.is_own(exchange.request.url),
        changed_by_proxy=is_by_proxy,
    )


def _is_asserted(step: FailedStep, exchange: Exchange) -> bool:
    """Whether the step judged the reply to the test's own request. `toContain` prints its status as expected."""
    sent = step.trigger if step.subject in ("value", "code") else None
    is_last = sent and sent.actor == "api" and exchange.start_ns >= (sent.time_ns or 0) - 5 * MS
    return exchange.request.sent_by == "test" and bool(
        is_last or str(exchange.status) in (step.received, step.expected)
    )


def _is_optional(incident: Incident, exchange: Exchange) -> bool:
    """A page that goes on with other requests after a 404, and shows no error, was only asking for an extra."""
    if (exchange.status, exchange.role, exchange.request.method) != (404, "api", "POST") or incident.healthy:
        return False
    beside = incident.run.calls_between(exchange.start_ns - 200 * MS, exchange.end_ns + 1500 * MS)
    is_shown = incident.new_errors and exchange in incident.recent[-1:]
    goes_on = any(call.route != exchange.route and call.role == "api" for call in beside)
    return goes_on and not is_shown and incident.run.is_users_write(exchange)


def _on_the_page(incident: Incident, kind: Kind, seen: str, place: str) -> set[str]:
    """Features of an error that the page confirms: it shows one, has not drawn itself, or repeats the message."""
    page = incident.page
    if page is None or kind not in {*PLAIN_ERRORS, "minor_error"}:
        return holding(page_in_error=page and kind == "slow" and page.kind in ("blank", "loading"))
    shown = words(" ".join([page.sign, *incident.errors, *(notice.text for notice in page.notices)]))
    # A custom element is often named after the script that defines it.
    tags = words(" ".join({element.tag for element in page.tree.elements if "-" in element.tag}))
    is_raw = incident.document and incident.document.is_raw_page
    sign = (tags & words(place) or is_raw) if kind == "broken_script" else incident.new_errors or page.loading
    is_bare = kind == "broken_script" and len(page.text) < _BARE_PAGE
    return holding(
        page_in_error=sign or is_bare or page.kind in ("error_page", "blank", "loading"),
        page_repeats_it=len(words(seen.partition("“")[2]) & shown) >= 2,
    )


def _why_background(incident: Incident, candidate: Candidate) -> str:
    exchange = candidate.exchange
    if "named_by_error" in candidate.features:
        return ""
    slack_ns = -5 * MS if exchange and exchange.request.sent_by == "test" else 50 * MS
    if candidate.time_ns > incident.end_ns + slack_ns:
        return "it came after the test had failed"
    if exchange is None:
        return ""
    if exchange.role == "media" or (exchange.role == "stylesheet" and "other_host" in candidate.features):
        return "the step does not need this file"
    for other in incident.run.by_route[exchange.route][-20:] if not exchange.succeeded else ():
        # A page may add the time to an address, to get past caches.
        is_same = len({re.sub(r"\d{10,}", "", each.request.url) for each in (exchange, other)}) == 1
        if is_same and other.succeeded and exchange.start_ns < other.start_ns <= incident.end_ns:
            return "a retry succeeded"
    name, is_lost = exchange.path.rpartition("/")[2], exchange.role == "script" and not exchange.succeeded
    for other in incident.run.examined if is_lost and name else ():
        is_copy = other.url.netloc != exchange.url.netloc and other.path.endswith(f"/{name}")
        if is_copy and other.succeeded and other.start_ns > exchange.start_ns:
            return "the page fell back to another host's copy"
    return ""
