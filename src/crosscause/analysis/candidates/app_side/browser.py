"""The browser's own settings, which show in what it never does."""

import re
from collections.abc import Iterator
from itertools import pairwise

from crosscause.analysis.candidates.app_side.path import fault
from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.cookies import cookies_sent, cookies_set, drops_cookies
from crosscause.analysis.origin.origin import in_browser, in_page
from crosscause.clipping import clip


def candidates(incident: Incident) -> Iterator[Candidate]:
    yield from _scripts_off(incident)
    yield from _forgotten_cookie(incident)


def _scripts_off(incident: Incident) -> Iterator[Candidate]:
    """A page that names scripts, none of which is even asked for."""
    page, exchanges = incident.document, incident.run.exchanges
    asked = (
        e for e in exchanges if e.role in ("script", "api") and not (e.was_cancelled or e.request.failure == "csp")
    )
    # A policy would stop them too, and say so in the console.
    is_silent = incident.run.journey and not incident.run.evidence.console
    has_policy = page and page.request.response_header("content-security-policy") and not is_silent
    if page is None or any(asked) or len(exchanges) < 2 or has_policy:
        return
    if re.search(r"<script[^>]{0,200}\bsrc=", page.request.response_body or ""):
        seen = f"{page.label} names scripts, and the browser ran none of them: scripts are switched off."
        yield fault(incident, "state_lost", in_browser("asset"), seen, page)


def _forgotten_cookie(incident: Incident) -> Iterator[Candidate]:
    """A write goes without the cookies that its page had just sent, so the server starts a new session."""
    run = incident.run
    if any(step.method == "clearCookies" for step in run.steps):
        return
    calls = [call for call in run.calls_between(0, incident.end_ns)[-200:] if call.request.sent_by == "page"]
    for place, (before, call) in enumerate(pairwise(calls), 2):
        sent, lost = before.request.request_header("cookie"), cookies_sent(before) & cookies_set(call).keys()
        if lost and drops_cookies(call, before) and run.is_users_write(call) and not call.is_sign_in:
            is_kept = any(later.request.request_header("cookie") == sent for later in calls[place:])
            origin = in_page(incident.owners.of_sender(call), "data") if is_kept else in_browser("data")
            seen = f"{call.label} went without the cookie {clip(min(lost), 60)}."
            yield fault(incident, "state_lost", origin, seen, call, before.id, telling=True)
