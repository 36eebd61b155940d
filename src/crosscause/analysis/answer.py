"""Puts a weighed candidate into the words and fields that people and agents read."""

from collections.abc import Iterable, Iterator

from crosscause.analysis.candidates.candidate import PLAIN_ERRORS, Candidate
from crosscause.analysis.chain import Cited, link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import Exchange
from crosscause.analysis.origin.log_search import unusual_lines
from crosscause.analysis.origin.logs import logged
from crosscause.analysis.result import ChainLink, FailedTest, JoinedRequest, PageSeen, RankedCause
from crosscause.analysis.text.payloads import show
from crosscause.analysis.text.phrasing import duration, listed, named, quoted
from crosscause.analysis.text.vocabulary import words
from crosscause.cases.diagnosis import MAX_EVIDENCE_IDS
from crosscause.cases.taxonomy import Cause
from crosscause.clipping import clip

_MOST_IDS_PER_JOIN = 20
_FRESH = {"new", "after_action", "asked_for_by_test"}
_DOUBTFUL = {*PLAIN_ERRORS, "minor_error"}
_DOUBTS = {
    "earlier_page": "it was on an earlier page",
    "got_past": "the journey went on after it",
    "recurring": "it also occurred before, or by itself",
    "other_host": "it is on another host than the app",
    "follows_another": "it may only follow from another fault",
    "app_failed_on_the_way": "the app had an error on the way",
}


def chain_of(links: Iterable[Cited]) -> list[ChainLink]:
    return [ChainLink(text=text, evidence_ids=list(dict.fromkeys(ids))) for text, ids in dict.fromkeys(links)]


def what_the_test_saw(incident: Incident) -> list[Cited]:
    """The failed step, and the page that it was on."""
    step, page = incident.step, incident.page
    links = [link(step.description, step.record.id)] if step else []
    if step and step.subject in ("value", "code", "script", "wait") and step.code:
        after = f", after `{made}`" if (made := incident.defining_line) else ""
        links.append(link(f"The test's code is `{step.code}`{after}.", step.record.id))
    if step and page and page.url.startswith("http"):
        names = [quoted(name, 80) for name in dict.fromkeys(filter(None, [page.title, *page.headings[:1]]))]
        sign = [page.sign] if page.kind == "error_page" else []
        notices = [quoted(text, 200) for text in (incident.errors or sign or [n.text for n in page.notices])[:2]]
        text = f"The page was {clip(page.url, 120)}" + (f" ({', '.join(names)})" if names else "")
        ending = f", showing {listed(notices)}." if notices else ", and was blank." if page.kind == "blank" else "."
        links.append(link(text + ending, page.id))
    return links


def aftermath(incident: Incident, told: Exchange | None = None) -> list[Cited]:
    """What came of the last action, for the reader of an answer that no record settles. They know of `told`."""
    run, page, other = incident.run, incident.page, incident.usual_page or incident.earlier_page
    action, links = incident.step and incident.step.action, []
    if page and other and (new := page.only_here(other)):
        since = "Unlike in the passing run" if incident.usual_page else "Since the last action"
        links.append(link(f"{since}, the page shows {listed([quoted(text, 100) for text in new], 8)}.", page.id))
    if page and incident.usual_page and (lost := incident.usual_page.only_here(page)):
        links.append(link(f"It lacks the passing run's {listed([quoted(text, 100) for text in lost], 5)}.", page.id))
    before = run.steps[: incident.step.number] if incident.step else []
    for caught in [each for each in before if each.status == "passed" and each.error][-1:]:
        links.append(link(f"In {named(caught)}: {clip(caught.error or '', 200)}", caught.id))
    said = (m for m in run.evidence.console if incident.start_ns <= (m.time_ns or 0) <= incident.end_ns)
    if action and (warning := next((m for m in said if m.level == "warn" and incident.is_own(m.url or "")), None)):
        links.append(link(f"The page warned {quoted(warning.text)}.", warning.id))
    for log in unusual_lines(incident, incident.start_ns, incident.end_ns)[:2]:
        links.append(link(f"Unlike in the passing run, {logged(log).text}", log.id))
    own = [call for call in incident.recent if incident.is_own(call.request.url) and not run.is_routine(call)]
    # The app's API may be on another site.
    own = own or [call for call in incident.recent if call.role == "api" and call.request.sent_by == "page"]
    if action and own != [told]:
        calls = [*filter(run.is_users_write, own), *own][:5]
        ends = listed(call.answer for call in calls) or f"the page sent {incident.silence}"
        links.append(link(f"After {named(action)}, {ends}.", action.id, *(call.id for call in calls)))
    return links


def as_cause(incident: Incident, candidate: Candidate, probability: float) -> RankedCause:
    side = Cause(component="setup" if candidate.verdict == "setup_fault" else "test", layer="browser", type="contract")
    links = [*what_the_test_saw(incident), *candidate.links, *_recent_changes(incident, candidate)]
    links += aftermath(incident, candidate.exchange) if candidate.is_inferred else ()
    # The links nearest the cause are the ones to keep when citations are limited.
    first = [candidate.exchange.id] if candidate.exchange else []
    ids = [*first, *(cited for each in (*reversed(candidate.links), *links) for cited in each.evidence_ids)]
    doubts = [doubt for feature, doubt in _DOUBTS.items() if feature in candidate.features]
    return RankedCause(
        **(candidate.cause or side).model_dump(),
        verdict=candidate.verdict,
        is_guess=candidate.is_guess,
        where=candidate.where or (incident.step.locator_code if incident.step else ""),
        confidence=round(probability, 2),
        explanation=candidate.summary,
        evidence_ids=list(dict.fromkeys(ids))[:MAX_EVIDENCE_IDS],
        chain=chain_of(links),
        doubts=[candidate.background] if candidate.background else doubts,
    )


def errors_beside(best: Candidate, candidates: list[Candidate], told: RankedCause) -> list[Cited]:
    """What a log or the console said that no passing run has, or right after the last action, and is not yet cited.

    A guess about the test also gets the other errors."""
    is_unsure = best.is_inferred and best.cause
    cited, found = {each for step in told.chain for each in step.evidence_ids}, []
    live = (each for each in candidates if each.cause and not each.background and "other_host" not in each.features)
    for other in sorted(live, key=lambda each: "minor_error" in each.features):
        is_fresh = other.features & {"logged_error", "script_threw"} and (other.features & _FRESH or is_unsure)
        is_shown = not best.cause and "page_in_error" in other.features
        is_doubt = is_shown or (best.is_guess and other.features & _DOUBTFUL)
        if is_fresh or is_doubt or (other.exchange is best.exchange and "stated_by_backend" in other.features):
            text, ids = other.links[0 if is_doubt or "script_threw" in other.features else -1]
            found += [link(f"Also: {text}", *ids)] * cited.isdisjoint(ids[-1:])
    return found[:2]


def _recent_changes(incident: Incident, candidate: Candidate) -> Iterator[Cited]:
    """A change is context and never proof: most deploys break nothing."""
    component, evidence = candidate.cause.component if candidate.cause else "", incident.run.evidence
    for change in incident.recent_changes(component)[-1:]:
        age = incident.end_ns - (change.time_ns or 0)
        when = f"{age // (60 * 10**9)} min" if age >= 60 * 10**9 else duration(age / 10**6)
        yield link(f"Maybe related: {component} changed {when} earlier, with {quoted(change.summary, 100)}.", change.id)
    usual = {flag.name: flag.value for flag in incident.healthy.evidence.flags} if incident.healthy else {}
    for flag in evidence.flags:
        if flag.value != usual.get(flag.name, False) and flag.value and words(flag.name) & words(component):
            yield link(f"The flag `{clip(flag.name, 60)}` is set to {show(flag.value)}.", flag.id)


def test_of(incident: Incident) -> FailedTest | None:
    journey, step = incident.run.journey, incident.step
    if journey is None:
        return None
    place = step.record if step and step.record.file else journey
    return FailedTest(title=journey.name, file=place.file, line=place.line)


def page_of(incident: Incident) -> PageSeen | None:
    page = incident.page
    if page is None:
        return None
    shown = [page.sign] if page.kind not in (None, "sign_in") and page.sign and not page.errors else []
    return PageSeen(url=page.url or None, title=page.title or None, notices=shown or [n.text for n in page.notices])


def what_to_collect(incident: Incident, best: Candidate | None) -> list[str]:
    """Missing evidence that would settle the answer, or, given the `best` candidate, say more about it."""
    run, evidence = incident.run, incident.run.evidence
    failed_in_backend = best and "server_error" in best.features and "stated_by_backend" not in best.features
    wanted = {
        "The browser's side: a Playwright trace.zip (`trace: 'retain-on-failure'`) or a HAR file.": not run.has_browser,
        "The test's own trace.zip: a HAR does not say at which step the test failed.": run.has_browser
        and not run.journey,
        f"The server's log for the time of {best and best.where}.": failed_in_backend,
    }
    if best is None and run.has_browser:
        wanted |= {
            "A passing run of the same test, for `--healthy`.": not incident.healthy,
            "Response bodies: the recording leaves them out.": run.lacks_bodies,
            "Snapshots of the page (`snapshots: true` when tracing).": bool(run.journey and not evidence.dom),
            "The servers' logs for the time of the test.": not run.has_backend,
        }
    return [advice for advice, applies in wanted.items() if applies]


def as_join(exchange: Exchange) -> JoinedRequest:
    backend, trace = exchange.backend, exchange.trace
    return JoinedRequest(
        request_id=exchange.id,
        request=exchange.label,
        rule=backend.rule,
        candidates=backend.candidates if backend.rule else 0,
        trace_id=trace.entry.trace_id if trace else None,
        span_ids=[span.id for span in trace.spans[:_MOST_IDS_PER_JOIN]] if trace else [],
        log_ids=[log.id for log in backend.logs[:_MOST_IDS_PER_JOIN]],
        services=list(dict.fromkeys([*(trace.services if trace else ()), *(log.service for log in backend.logs)])),
    )
