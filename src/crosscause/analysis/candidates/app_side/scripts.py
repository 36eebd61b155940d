"""Errors in the page's own code, and what the browser refused it."""

import re
from collections.abc import Callable

from rapidfuzz.distance import Prefix

from crosscause.analysis.candidates.app_side.path import app_candidate, page_complains
from crosscause.analysis.candidates.app_side.requests import origin_of_served_file
from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.chain import Link, link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observations import Observation
from crosscause.analysis.observed.exchange import MS, Exchange, split_url
from crosscause.analysis.origin.origin import at_edge, in_browser, in_page
from crosscause.analysis.origin.requests import changed_by_proxy, origin_of_content, origin_of_form
from crosscause.analysis.text.payloads import MISSING, leaves
from crosscause.analysis.text.phrasing import excerpt, first_line, quoted
from crosscause.analysis.text.vocabulary import gist, words
from crosscause.cases.records import ConsoleMessage

_SCRIPT = re.compile(r"https?://[^\s)'\"]+?(?=:\d+:\d+|[\s)'\"]|$)")
_BAD_SCRIPT = re.compile(
    r"(?i)SyntaxError|Unexpected (token|end of input)|Invalid or unexpected|ChunkLoad|imported module"
)
_MISSING_VALUE = re.compile(
    r"(?i)propert.* of (undefined|null)|is (undefined|null)|not iterable|(undefined|null) is not|Cannot destructure"
    r"|convert undefined or null|\.(map|filter|forEach|reduce|toFixed) is not a function"
)
_UNSTABLE = re.compile(r"\*{3}|\*$|\d{8}|\d\d:\d\d")
_JUST_BEFORE_NS = 400 * MS


def _message_of(seen: Observation) -> ConsoleMessage:
    assert seen.console
    return seen.console


def changed_script(incident: Incident) -> tuple[Exchange, Link] | None:
    """The one script or style sheet that differs from the passing run's, with the first place where it does."""
    changed = {}
    for file in (e for e in incident.run.examined if e.role in ("script", "stylesheet") and e.status == 200):
        usual = incident.counterpart(file)
        if usual is None and incident.is_own(file.request.url):
            return None
        if usual is None or usual.status != 200:
            continue
        now, before = file.request.response_body, usual.request.response_body
        sizes = {file.request.response_bytes, usual.request.response_bytes}
        same = Prefix.similarity(now, before) if now and before else 0
        # Servers stamp the time into scripts, and a value that only one of the runs typed is masked in only that one.
        if (
            now
            and before
            and now != before
            and not _UNSTABLE.search(now[max(0, same - 10) : same + 8] + before[same : same + 1])
        ):
            start = max(0, same - 40)
            changed[file.path] = (
                file,
                f": it has `{excerpt(now[start:], 110)}` in place of `{excerpt(before[start:], 110)}`",
            )
        elif (
            not now
            and not any(map(file.request.response_header, ("content-encoding", "transfer-encoding")))
            and len(sizes - {None, 0}) == 2
        ):
            changed[file.path] = file, ""
    if len(changed) != 1:
        return None
    ((file, how),) = changed.values()
    return file, link(f"{excerpt(file.path)} is the only file that differs from the passing run's{how}.", file.id)


def _script_error(incident: Incident, seen: Observation) -> Candidate:
    message, page = _message_of(seen), incident.run.document_at(seen.time_ns)
    said = re.sub(r"^Uncaught (\(in promise\) )?", "", first_line(message.text))
    script = next(iter(_SCRIPT.findall((message.stack or message.text)[:4000])), message.url)
    unparsed = _BAD_SCRIPT.search(f"{said} {first_line(message.stack or '')}") and "JSON" not in said
    named = incident.run.request_for(script or "", seen.time_ns)
    suspect = (
        (named if named and named.role == "script" else _unparsed_script(incident, seen.time_ns)) if unparsed else None
    )
    script = suspect.request.url if suspect else script or (page.request.url if page else "")
    place = excerpt(split_url(script).path) or "the page"
    origin = in_page(
        incident.owners.of_script(script), "asset" if unparsed else "data" if "JSON" in said else "availability"
    )
    reply = _reply_being_read(incident, seen.time_ns, said) if _MISSING_VALUE.search(said) else None
    if suspect and (cut := changed_by_proxy(suspect)):
        origin = at_edge("asset", cut)
    elif reply:
        origin = (
            origin_of_content(incident, reply, "data")
            if "null" in said
            else origin_of_form(incident, reply, "contract")
        )
        origin = origin.after(
            link(f"It was reading the reply to {reply.label}, which lacks what it expects.", reply.id)
        )
    elif changed := changed_script(incident):
        origin = origin.after(changed[1])
    doer = place if re.fullmatch(r"\S+\.\w*[jt]sx?", place) else "The page"
    text = f"{doer} {'threw' if seen.kind == 'thrown' else 'printed the error'} {quoted(said, 300)}."
    found = app_candidate(
        incident,
        "script_threw" if seen.kind == "thrown" and " " in said else "script_printed",
        origin,
        link(text, message.id),
        reply,
        time_ns=seen.time_ns,
        place="" if reply else place,
        reach="page",
        named_by_error=incident.step and len(said) > 12 and said[-60:] in incident.step.error,
        other_host=not incident.is_own(script),
    )
    found.key = found.key if reply else f"{origin.component} {gist(said)}"
    found.features |= page_complains(incident, said)
    return found


def _unparsed_script(incident: Incident, time_ns: int) -> Exchange | None:
    """Browsers do not always say which script they could not parse. This is the likeliest."""
    if changed := changed_script(incident):
        return changed[0]

    def looks_cut(script: Exchange) -> tuple[bool, int]:
        body = script.request.response_body or ""
        return bool(changed_by_proxy(script)), body.count("{") - body.count("}")

    loaded = [e for e in incident.run.examined if e.role == "script" and e.start_ns <= time_ns]
    return max(reversed(loaded), key=looks_cut, default=None)


def _reply_being_read(incident: Incident, time_ns: int, said: str) -> Exchange | None:
    run = incident.run
    replies = [
        call
        for call in run.calls_between(time_ns - 10_000 * MS, time_ns)[-50:]
        if call.reply is not MISSING and -20 * MS <= time_ns - call.end_ns <= _JUST_BEFORE_NS
        # A reply that the passing run has too is compared with that one instead.
        if not run.moves_between(call.end_ns, time_ns) and not incident.counterpart(call)
    ]
    about = words(said) | (incident.step.words if incident.step else frozenset())

    def likelihood(call: Exchange) -> tuple[bool, bool, int]:
        has_the_null = "null" in said and any(value is None for _, value in leaves(call.reply))
        return has_the_null, bool(words(call.label) & about), call.end_ns

    return max(replies, key=likelihood, default=None)


def _policy(incident: Incident, seen: Observation) -> Candidate:
    message, document = _message_of(seen), incident.run.document_at(seen.time_ns)
    if "X-Frame-Options" in message.text or "frame-ancestors" in message.text:
        frames = (call for call in reversed(incident.run.calls) if call.request.sent_by == "frame")
        document = next((frame for frame in frames if frame.start_ns <= seen.time_ns), document)
    origin = origin_of_served_file(incident, document) if document else in_page(incident.widget_owner, "asset")
    told = link(
        f"The browser enforced the page's policy: {quoted(message.text, 350)}.", message.id, document and document.id
    )
    is_style = re.search(r"(?i)image|font|style|\.(css|png|jpe?g|webp|svg|woff2?)\b", message.text[:200])
    return app_candidate(
        incident,
        "broken_style" if is_style else "broken_script",
        origin,
        told,
        document,
        time_ns=seen.time_ns,
        place=f"the Content-Security-Policy of {document.label if document else 'the page'}",
        reach="page",
        other_host=not all(map(incident.is_own, _SCRIPT.findall(message.text[:300])[:1])),
        step_looks_at=is_style and incident.step and incident.step.looks_at,
    )


def _storage_denied(incident: Incident, seen: Observation) -> Candidate:
    message = _message_of(seen)
    told = link(f"The browser refused the page its storage: {quoted(message.text)}.", message.id)
    origin = in_browser("availability")
    return app_candidate(
        incident,
        "state_lost",
        origin,
        told,
        time_ns=seen.time_ns,
        place="web storage",
        reach="session",
        other_host=not incident.is_own(message.url or ""),
    )


EXPLAIN: dict[str, Callable[[Incident, Observation], Candidate]] = {
    "thrown": _script_error,
    "printed": _script_error,
    "policy_refusal": _policy,
    "storage_denied": _storage_denied,
}
