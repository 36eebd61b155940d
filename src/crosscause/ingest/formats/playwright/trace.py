"""Reads a whole trace: its steps, network, console, page snapshots and screenshots."""

import hashlib
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from msgspec.structs import replace

from crosscause.cases.records import ConsoleMessage, DomSnapshot, Journey, PageEvent, Request, end_ns
from crosscause.files import decode_text
from crosscause.ingest.formats.har import add_requests, request_of
from crosscause.ingest.formats.images import add_image
from crosscause.ingest.formats.log_fields import level_of
from crosscause.ingest.formats.playwright.calls import CallPair
from crosscause.ingest.formats.playwright.errors import numbered_source, read_error_context
from crosscause.ingest.formats.playwright.events import Member, members_of, message_of, place_of
from crosscause.ingest.formats.playwright.snapshots import Frame, render_page, typed_passwords
from crosscause.ingest.formats.playwright.steps import journey_of
from crosscause.ingest.limits import MAX_BODY_BYTES
from crosscause.ingest.reading import Reading
from crosscause.ingest.sources import Source
from crosscause.ingest.values import Json, integer, mapping, mappings, text, without_colours

OLDEST_SCHEMA, NEWEST_SCHEMA = 4, 10
MOST_PICTURED_STEPS = 30
"""Only the last steps keep their page snapshot and screenshot."""

RETRY = re.compile(r"-(?:retry|rerun)\d+$")


def name_of_trace(source: Source) -> str:
    """A name for a trace without a title: its file's or, for a runner's trace.zip, its folder's."""
    *folders, name = source.name.replace("\\", "/").removesuffix(".zip").split("/")
    return RETRY.sub("", folders[-1] if folders and re.fullmatch(r"trace[\d_-]*", name) else name)


def read_trace(files: Mapping[str, Source], reading: Reading) -> None:
    reading.report.format = "playwright"
    members = members_of(files, reading.report)
    _check_schema(members, reading)
    journey, calls = journey_of(members, name_of_trace(reading.source))
    used_a_browser = any(member.calls for member in members if not member.of_runner)
    if any(name.endswith(".network") for name in files) or any(member.network for member in members):
        inner = (shot for member in members for shot in member.snapshots if shot.get("isMainFrame") is False)
        convert = partial(_request, reading=reading, iframes={text(shot.get("frameId")) for shot in inner})
        requests = [item for member in members for item in reading.each(member.network, partial(convert, member))]
        add_requests(requests, reading)
    elif used_a_browser:
        reading.report.warn("The trace holds no network traffic. Record it with snapshots turned on.")
    if used_a_browser:
        reading.add("console", [message for member in members for message in _console(member)])
    reading.typed_passwords += [text for member in members for text in typed_passwords(member.snapshots)]
    _add_pages(members, journey, calls, reading)
    _add_frames(members, journey, reading)
    journey.events = [event for member in members for event in _page_events(member)]
    journey.source = _source(members, journey, reading)
    if journey.steps or journey.error:
        _add_journey(journey, reading)
    _add_attachments(members, journey, reading)


def _check_schema(members: list[Member], reading: Reading) -> None:
    versions = [member.version for member in members if member.version is not None]
    if versions and not OLDEST_SCHEMA <= max(versions) <= NEWEST_SCHEMA:
        reading.report.warn(
            f"Trace schema {max(versions)} is {'newer' if max(versions) > NEWEST_SCHEMA else 'older'} than those "
            f"known ({OLDEST_SCHEMA} to {NEWEST_SCHEMA}). Only what was recognisable was read."
        )
    elif versions and max(versions) == OLDEST_SCHEMA:
        reading.report.warn(
            "Trace schema 4 gives only approximate request times, and leaves out requests that were still "
            "pending, so it cannot rule out a hang."
        )


def _add_journey(journey: Journey, reading: Reading) -> None:
    """Add a journey, or join it to the earlier one, since each browser context has a trace of its own."""
    reading.count("journey", len(journey.steps))
    if earlier := reading.recording.journey:
        leading = journey if journey.status == "failed" and earlier.status != "failed" else earlier
        journey = replace(leading, steps=[*earlier.steps, *journey.steps], events=[*earlier.events, *journey.events])
    reading.recording.journey = journey


def _request(member: Member, entry: Json, reading: Reading, iframes: set[str]) -> Request:
    request = request_of(entry, reading, by_playwright=True)
    request.time_ns = request.time_ns or member.wall_ns(entry.get("_monotonicTime"))
    if text(entry.get("_frameref")) in iframes or request.request_header("sec-fetch-dest") == "iframe":
        request.sent_by = "frame"
    return request


def _console(member: Member) -> Iterator[ConsoleMessage]:
    for event in member.console:
        level = "error" if event.get("messageType") == "assert" else level_of(event.get("messageType"))
        message = ConsoleMessage(level="info" if level == "unknown" else level, text=text(event.get("text")))
        yield _placed(message, event, member)
    for event in member.page_errors:
        details = mapping(mapping(event.get("error")).get("error"))
        name, said = text(details.get("name")), message_of(event.get("error"))
        stack = without_colours(text(details.get("stack"))) or None
        message = ConsoleMessage(level="error", text=f"{name}: {said}" if name else said, uncaught=True, stack=stack)
        yield _placed(message, event, member)


def _placed(message: ConsoleMessage, event: Json, member: Member) -> ConsoleMessage:
    location = mapping(event.get("location"))
    line = integer(location.get("lineNumber", location.get("line")))
    message.time_ns = member.wall_ns(event.get("time"))
    message.url = text(location.get("url")) or None
    # Playwright counts lines from 0, and gives 0:0 for messages about a whole resource.
    if message.url and line is not None and (line or location.get("columnNumber") or location.get("column")):
        message.line = line + 1
    return message


def _add_pages(members: list[Member], journey: Journey, calls: list[CallPair], reading: Reading) -> None:
    """Give each step its page's address, and keep the page as it was after the step."""
    frames: dict[str, Frame] = defaultdict(Frame)
    last_of_call: dict[str, tuple[Member, Frame, int]] = {}
    for member in members:
        for snapshot in member.snapshots:
            frame = frames[text(snapshot.get("frameId"))]
            frame.snapshots.append(snapshot)
            if snapshot.get("isMainFrame", True):
                last_of_call[text(snapshot.get("callId"))] = member, frame, len(frame.snapshots) - 1
    pages: list[DomSnapshot] = []
    url = None
    for number, (step, pair) in enumerate(zip(journey.steps, calls, strict=True), 1):
        if pair.browser and pair.browser.id in last_of_call:
            member, frame, index = last_of_call[pair.browser.id]
            url = text(frame.snapshots[index].get("frameUrl")) or url
            if number > len(calls) - MOST_PICTURED_STEPS or step.status == "failed":
                page = render_page(frames, frame, index)
                page.time_ns, page.step = member.wall_ns(frame.snapshots[index].get("timestamp")), number
                changed = not pages or (pages[-1].content, pages[-1].frames) != (page.content, page.frames)
                if changed or step.status == "failed" or step.moves_the_page:
                    pages.append(page)
        step.page_url = url
    if pages:
        reading.add("dom", pages)


def _page_events(member: Member) -> Iterator[PageEvent]:
    answers = [call.time_ns or 0 for call in member.calls.values() if call.before.get("class") == "Dialog"]
    for event in member.page_events:
        time_ns, kind = member.wall_ns(event.get("time")), event.get("type")
        if event["method"] == "download":
            yield PageEvent(time_ns=time_ns, kind="download", text=text(event.get("suggestedFilename")))
        elif event.get("openerPageId"):
            own = (entry for entry in member.network if entry.get("pageref") == event.get("pageId"))
            first = min(own, key=lambda entry: text(entry.get("startedDateTime")), default=mapping(None))
            url = text(mapping(first.get("request")).get("url"))
            yield PageEvent(time_ns=time_ns, kind="popup", text=url)
        elif kind in ("alert", "confirm", "prompt", "beforeunload"):
            handled = any(answered >= (time_ns or 0) for answered in answers)
            yield PageEvent(time_ns=time_ns, kind=kind, text=text(event.get("message")), handled=handled)


def _source(members: list[Member], journey: Journey, reading: Reading) -> str | None:
    """The test's code where it failed. The trace names each source file after the hash of its path."""
    places = [(step.file, step.line) for step in journey.steps if step.status == "failed"]
    places += [place_of(error) for member in members for error in member.errors]
    for file, line in places:
        digest = hashlib.sha1((file or "").encode(errors="replace"), usedforsecurity=False).hexdigest()
        names = (f"resources/src@{digest}.txt", f"src/{digest}.{(file or '').rpartition('.')[2]}")
        if line and (found := next(filter(None, map(reading.source.neighbour, names)), None)):
            return numbered_source(decode_text(found.start(MAX_BODY_BYTES)), line)
    return None


def _add_frames(members: list[Member], journey: Journey, reading: Reading) -> None:
    """Of the screencast, keep the frame that was showing when each step ended, and the last."""
    frames = [(member.wall_ns(frame.get("timestamp")) or 0, frame) for member in members for frame in member.frames]
    frames.sort(key=lambda timed: timed[0])
    times = [time_ns for time_ns, _ in frames]
    chosen: dict[int, int | None] = {len(frames) - 1: len(journey.steps) or None}
    for number, step in list(enumerate(journey.steps, 1))[-MOST_PICTURED_STEPS:]:
        if step.time_ns:
            chosen[bisect_right(times, end_ns(step)) - 1] = number
    for index, after in sorted(item for item in chosen.items() if item[0] >= 0):
        time_ns, frame = frames[index]
        if image := _resource(frame, reading):
            add_image(image, reading, f"after step {after}" if after else "last frame", time_ns or None, after)
        else:
            reading.report.warn("Some screencast frames are missing from the trace.")


def _add_attachments(members: list[Member], journey: Journey, reading: Reading) -> None:
    """Add the screenshot and the accessibility tree that the runner attaches when a test fails."""
    last_step = len(journey.steps) or None
    for call in (call for member in members for call in member.calls.values()):
        for attachment in mappings(mapping(call.after).get("attachments")):
            if not (source := _resource(attachment, reading)):
                continue
            if text(attachment.get("contentType")).startswith("image/"):
                add_image(source, reading, text(attachment.get("name")), call.time_ns, last_step)
            elif "error-context" in text(attachment.get("name")) and journey.status != "passed":
                read_error_context(source, reading, call.time_ns)


def _resource(event: Json, reading: Reading) -> Source | None:
    return reading.source.neighbour(text(event.get("file")) or f"resources/{text(event.get('sha1'))}")
