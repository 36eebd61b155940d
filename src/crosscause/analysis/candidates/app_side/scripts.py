"""Errors in the page's own code, and what the browser refused it."""

import re
from collections.abc import Callable

from rapidfuzz.distance import Prefix

from crosscause.analysis.candidates.app_side.path import fault
from crosscause.analysis.candidates.candidate import Candidate, Kind, holding
from crosscause.analysis.chain import Cited, link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observations import MISSING_VALUE, NO_REPLY, NO_ROUTE, Observation
from crosscause.analysis.observed.exchange import MS, Exchange, split_url
from crosscause.analysis.origin.origin import at_edge, in_browser, in_page
from crosscause.analysis.origin.requests import changed_by_proxy, origin_of_file
from crosscause.analysis.text.phrasing import first_line, quoted
from crosscause.analysis.text.vocabulary import gist
from crosscause.cases.taxonomy import FaultType
from crosscause.clipping import clip

_SCRIPT = re.compile(r"https?://[^\s)'\"]+?(?=:\d+:\d+|[\s)'\"]|$)")
_FRAME = re.compile(r"(https?://(?:[^\s()'\"]|\([\w-]+\))+?):\d+:\d+")
_BAD_SCRIPT = re.compile(
    r"(?i)SyntaxError|Unexpected (token|end of input)|or unexpected|ChunkLoad|(imported|resolve) module"
)
_UNSTABLE = re.compile(r"\*{3}|\*$|\d{8}|\d\d:\d\d")


def changed_script(incident: Incident) -> tuple[Exchange, Cited] | None:
    """The one script or style sheet that differs from the passing run's, with the first place where it does."""
    changed = {}
    for file in (e for e in incident.run.examined if e.role in ("script", "stylesheet") and e.status == 200):
        usual = incident.counterpart(file)
        if usual is None and incident.is_own(file.request.url):
            return None
        if usual is None or usual.status != 200:
            continue
        now, before = file.request.response_body, usual.request.response_body
        if now and before and now != before:
            # Servers stamp the time into scripts, and a value that only one run typed is masked in only that one.
            same = Prefix.similarity(now, before)
            if not _UNSTABLE.search(now[max(0, same - 10) : same + 8] + before[same : same + 1]):
                ours, theirs = (clip(text[max(0, same - 40) :], 110) for text in (now, before))
                changed[file.path] = file, f": it has `{ours}` in place of `{theirs}`"
        elif not now and not any(map(file.request.response_header, ("content-encoding", "transfer-encoding"))):
            sizes = {file.request.response_bytes, usual.request.response_bytes} - {None, 0}
            changed |= {file.path: (file, "")} if len(sizes) == 2 else {}
    if len(changed) != 1:
        return None
    ((file, how),) = changed.values()
    return file, link(f"{clip(file.path)} is the only file that differs from the passing run's{how}.", file.id)


def _script_error(incident: Incident, seen: Observation) -> Candidate:
    message, page, step = seen.message, incident.run.document_at(seen.time_ns), incident.step
    said = clip(re.sub(r"(?s)^Uncaught (\(in promise\) )?|\n +at .*", "", message.text[:3000]), 300)
    # The message itself may link to a framework's manual, so only its frames say which script it was.
    script = next(iter(_FRAME.findall((message.stack or message.text)[:4000])), message.url)
    unparsed = _BAD_SCRIPT.search(f"{said} {first_line(message.stack or '')}") and "JSON" not in said
    suspect = _unparsed_script(incident, script or "", said, seen.time_ns) if unparsed else None
    script = suspect.request.url if suspect else script or (page.request.url if page else "")
    place = clip(split_url(script).path) or "the page"
    # A stored value that the page cannot parse was written in another form.
    is_stored = any(f'"{item.value[:10]}' in said for item in incident.run.evidence.storage if item.value)
    fault_type: FaultType = ("contract" if is_stored else "data") if "JSON" in said else "availability"
    fault_type = "contract" if MISSING_VALUE.search(said) else fault_type
    is_placed = page is None or script != page.request.url
    owner = incident.owners.of_script(script) if is_placed else incident.widget_owner
    origin = in_page(owner, "asset" if unparsed else fault_type)
    if suspect and (cut := changed_by_proxy(suspect)):
        origin = at_edge("asset", cut)
    elif changed := changed_script(incident):
        origin = origin.after(changed[1])
    doer = place if re.fullmatch(r"\S+\.\w*[jt]sx?", place) else "The page"
    did = "threw" if seen.kind == "thrown" else "warned" if message.level == "warn" else "printed the error"
    text = f"{doer} {did} “{said}”."
    kind: Kind = "script_threw" if seen.kind == "thrown" and " " in said else "minor_error"
    found = fault(incident, kind, origin, text, None, message.id, time_ns=seen.time_ns, place=place)
    is_named = step and len(said) > 12 and first_line(message.text)[-60:] in step.error
    # An address that the test itself opened may be its own mistake.
    reached = incident.page and step and step.action and f'{split_url(incident.page.url).path}"'
    is_unrouted = NO_ROUTE.search(said) and reached and reached in said
    lost = (e for e in incident.run.examined if not e.status and e.start_ns <= seen.time_ns)
    is_foreign = NO_REPLY.search(said) and not any(incident.is_own(e.request.url) and not e.is_stream for e in lost)
    found.features |= holding(
        named_by_error=is_named or is_unrouted, other_host=is_foreign or not incident.is_own(script)
    )
    found.key = f"{origin.component} {gist(said)}"
    return found


def _unparsed_script(incident: Incident, url: str, said: str, time_ns: int) -> Exchange | None:
    """Browsers do not always say which script they could not parse. This is the likeliest."""
    changed, names = changed_script(incident), re.findall(r"['\"](\w{2,})['\"]", said)

    def likelihood(script: Exchange) -> tuple[int, ...]:
        body, is_changed = script.request.response_body or "", bool(changed and changed[0] is script)
        is_named, unclosed = any(name in body for name in names), body.count("{") - body.count("}")
        return script.request.url == url, is_changed, bool(changed_by_proxy(script)), is_named, unclosed

    loaded = [e for e in incident.run.examined if e.role == "script" and e.start_ns <= time_ns + 50 * MS]
    return max(reversed(loaded), key=likelihood, default=None)


def _policy(incident: Incident, seen: Observation) -> Candidate:
    said, step, page = seen.message.text, incident.step, incident.run.document_at(seen.time_ns)
    if "X-Frame-Options" in said or "frame-ancestors" in said:
        frames = (call for call in reversed(incident.run.calls) if call.request.sent_by == "frame")
        page = next((frame for frame in frames if frame.start_ns <= seen.time_ns), page)
    origin = origin_of_file(incident, page) if page else in_page(incident.widget_owner, "asset")
    is_style = re.search(r"(?i)image|font|style|worker|\.(css|png|jpe?g|webp|svg|woff2?)\b", said[:200])
    kind: Kind = "minor_error" if is_style else "broken_script"
    text = f"The browser enforced the page's policy: {quoted(said, 350)}."
    place = f"the Content-Security-Policy of {page.label if page else 'the page'}"
    found = fault(incident, kind, origin, text, page, seen.message.id, time_ns=seen.time_ns, place=place)
    is_foreign = not all(map(incident.is_own, _SCRIPT.findall(said[:300])[:1]))
    found.features -= {"named_by_error"}
    found.features |= holding(other_host=is_foreign, named_by_error=is_style and step and step.looks_at)
    return found


def _storage_denied(incident: Incident, seen: Observation) -> Candidate:
    message, origin = seen.message, in_browser("availability")
    text = f"The browser refused the page its storage: {quoted(message.text)}."
    found = fault(incident, "state_lost", origin, text, None, message.id, time_ns=seen.time_ns, place="web storage")
    found.features |= holding(other_host=not incident.is_own(message.url or ""))
    return found


EXPLAIN: dict[str, Callable[[Incident, Observation], Candidate]] = {
    "thrown": _script_error,
    "printed": _script_error,
    "policy_refusal": _policy,
    "storage_denied": _storage_denied,
}
