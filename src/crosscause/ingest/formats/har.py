"""HAR from any producer. Playwright's traces hold the same entries."""

import base64
import re
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import Any, Literal
from urllib.parse import urlencode

from crosscause.cases.records import Headers, Request, SocketMessage
from crosscause.files.json_lines import parse_lines
from crosscause.ingest.limits import MAX_BODY_BYTES, MIB
from crosscause.ingest.reading import Reading
from crosscause.ingest.report import Unusable
from crosscause.ingest.sources import Source
from crosscause.ingest.values import Json, integer, mapping, mappings, number, parse_json, sequence, text

_MOST_SOCKET_MESSAGES, _MOST_FRAME_CHARACTERS = 1000, 20_000
_IDENTITY = attrgetter("time_ns", "method", "url")
_BLOCKED = re.compile(
    r"(?i)blocked|^csp$|^mixed-content$|^inspector$|access control|content security|NS_ERROR_(?:CSP|DOM_BAD_URI)"
)
_BINARY_MEDIA = re.compile(r"^(?:image/(?!svg)|font/|audio/|video/)|wasm|woff|pdf|zip")
_RESOURCE_TYPES = {"document", "script", "stylesheet", "image", "font", "fetch", "xhr", "websocket"}
_TYPE_OF_DESTINATION = {"style": "stylesheet", "empty": "fetch", "iframe": "document", "frame": "document"}
_TYPE_OF_EXTENSION = {
    "js": "script",
    "mjs": "script",
    "css": "stylesheet",
    "woff": "font",
    "woff2": "font",
    "ttf": "font",
    **dict.fromkeys(("png", "jpg", "jpeg", "gif", "webp", "avif", "svg", "ico"), "image"),
}
_TYPE_OF_MEDIA = {"html": "document", "javascript": "script", "css": "stylesheet", "image/": "image", "json": "fetch"}


def is_har(document: Json) -> bool:
    return "entries" in mapping(document.get("log"))


def read_har(document: Json, reading: Reading) -> None:
    log = document["log"]
    creator = text(mapping(log.get("creator")).get("name")).lower()
    convert = partial(request_of, reading=reading, by_playwright="playwright" in creator)
    requests = list(reading.each(sequence(log["entries"]), convert))
    add_requests(requests, reading)
    refused = any(request.status in (401, 403) for request in requests)
    signed = any(request.request_header("cookie") or request.request_header("authorization") for request in requests)
    if refused and not signed and creator == "webinspector":
        reading.report.warn(
            "Chrome's default export leaves out cookies and Authorization, so their absence proves nothing. "
            "To keep them, export the HAR with sensitive data."
        )


def add_requests(requests: list[Request], reading: Reading) -> None:
    """Add the requests that the recording lacks, since one run may be given both as a HAR and as a trace."""
    earlier = {_IDENTITY(request) for request in reading.recording.requests if request.time_ns}
    reading.recording.requests.extend(request for request in requests if _IDENTITY(request) not in earlier)
    reading.count("requests", len(requests))


def request_of(entry: Json, reading: Reading, by_playwright: bool) -> Request:
    sent, received = mapping(entry.get("request")), mapping(entry.get("response"))
    if not text(sent.get("url")):
        raise Unusable("an entry without a URL")
    content = mapping(received.get("content"))
    request = Request(
        time_ns=reading.times.read(entry.get("startedDateTime")),
        duration_ms=_known(entry.get("time")),
        wait_ms=_known(mapping(entry.get("timings")).get("wait")),
        method=text(sent.get("method")).upper() or "GET",
        url=text(sent["url"]),
        status=max(integer(received.get("status")) or 0, 0),
        answered_by=_answered_by(entry, received),
        request_headers=_headers(sent, "Cookie"),
        request_body=_posted(mapping(sent.get("postData")), reading),
        response_headers=_headers(received, "Set-Cookie"),
    )
    declared = request.response_header("content-type") or text(content.get("mimeType"))
    request.media_type = declared.partition(";")[0].strip().lower().removesuffix("x-unknown") or None
    request.resource_type = _resource_type(text(entry.get("_resourceType")).lower(), request)
    request.failure = _failure(entry, received, request.status)
    if entry.get("_apiRequest") or entry.get("_apiRequestRef"):
        request.sent_by, request.resource_type = "test", "fetch"
    if request.resource_type == "websocket":
        request.messages = _socket_messages(entry, content, reading)
    elif request.status:
        request.response_bytes = _size(content, received)
        request.response_body = _body(content, declared, reading)
        if request.response_bytes == 0 and request.response_header("content-length") == "0":
            request.response_body = request.response_body or ""
    if not request.status and not request.duration_ms:
        request.duration_ms = None
    if request.failure:
        request.state = "blocked" if _BLOCKED.search(request.failure) else "failed"
    elif not request.status:
        # Chrome writes `_error: null` for a request that has neither failed nor been answered.
        request.state = "pending" if by_playwright or received.get("_error", "") is None else "failed"
    return request


def _socket_messages(entry: Json, content: Json, reading: Reading) -> list[SocketMessage]:
    """The first and last text frames. Chrome lists them in the entry, and Playwright in a side file."""
    frames = list(mappings(entry.get("_webSocketMessages")))
    if side_file := _side_file(content, reading):
        frames += map(mapping, parse_lines(side_file.lines(), parse_json))
    frames = [frame for frame in frames if frame.get("opcode", 1) == 1]
    del frames[_MOST_SOCKET_MESSAGES // 2 : -_MOST_SOCKET_MESSAGES // 2]
    return [
        SocketMessage(
            time_ns=reading.times.read(frame.get("time")),
            sent=frame.get("type") == "send",
            text=text(frame.get("data"))[:_MOST_FRAME_CHARACTERS],
        )
        for frame in frames
    ]


def _failure(entry: Json, received: Json, status: int) -> str | None:
    reasons = [received.get("_failureText"), received.get("_error"), entry.get("_error")]
    if not status:
        reasons += [received.get("_errorMessage"), received.get("comment"), entry.get("comment")]
        reasons.append("aborted by the test" if entry.get("_wasAborted") else None)
    return next((text(mapping(reason).get("message") or reason) for reason in reasons if reason), None)


def _known(value: Any) -> float | None:
    amount = number(value)
    return amount if amount is not None and amount >= 0 else None


def _size(content: Json, received: Json) -> int | None:
    sizes = (integer(content.get("size")), integer(received.get("bodySize")))
    return next((size for size in sizes if size and size > 0), 0 if 0 in sizes else None)


def _answered_by(entry: Json, received: Json) -> Literal["network", "cache", "service_worker", "test"]:
    if entry.get("_wasFulfilled") or entry.get("_wasAborted"):
        return "test"
    fetched = text(entry.get("_fetchType")).lower()
    if received.get("_fetchedViaServiceWorker") or entry.get("_fromServiceWorker") or "service worker" in fetched:
        return "service_worker"
    return "cache" if entry.get("_fromCache") or "cache" in fetched else "network"


def _headers(message: Json, cookie_header: str) -> Headers:
    listed = message.get("headers")
    if isinstance(listed, dict):
        pairs = [(name, text(value)) for name, value in listed.items()]
    else:
        pairs = [(text(header.get("name")), text(header.get("value"))) for header in mappings(listed)]
    # Firefox and Playwright join repeated headers with line breaks.
    headers = [(name, line) for name, value in pairs if name for line in value.split("\n")]
    if not any(name.lower() == cookie_header.lower() for name, _ in headers):
        cookies = [f"{text(item.get('name'))}={text(item.get('value'))}" for item in mappings(message.get("cookies"))]
        lines = ["; ".join(cookies)] if cookies and cookie_header == "Cookie" else cookies
        headers += [(cookie_header, line) for line in lines]
    return headers


def _resource_type(declared: str, request: Request) -> str | None:
    """The declared type. Most producers give none, so then what the browser's headers, the path or the reply show."""
    destination = request.request_header("sec-fetch-dest") or ""
    if named := declared or _TYPE_OF_DESTINATION.get(destination, destination):
        return named if named in _RESOURCE_TYPES else "other"
    if (request.request_header("upgrade") or "").lower() == "websocket":
        return "websocket"
    extension = request.url.partition("?")[0].rpartition(".")[2].lower()
    by_media = (kind for part, kind in _TYPE_OF_MEDIA.items() if part in (request.media_type or ""))
    return _TYPE_OF_EXTENSION.get(extension) or next(by_media, None)


def _posted(posted: Json, reading: Reading) -> str | None:
    if body := _body(posted, text(posted.get("mimeType")), reading):
        return body
    fields = [(text(item.get("name")), text(item.get("value"))) for item in mappings(posted.get("params"))]
    return urlencode(fields, safe="%+") if fields else None


def _body(content: Json, media_type: str, reading: Reading) -> str | None:
    """The text of a body. None if it is missing, binary or too large."""
    side_file = _side_file(content, reading)
    if _BINARY_MEDIA.search(media_type.lower()):
        return None
    inline = content.get("text")
    body: str | None = None
    if isinstance(inline, str) and inline:
        body = inline
        with suppress(ValueError):  # The label may be false.
            if content.get("encoding") == "base64":
                body = _as_text(base64.b64decode(re.sub("[\r\n]", "", inline), validate=True), media_type)
    elif side_file:
        body = _as_text(side_file.start(4 * MAX_BODY_BYTES + 4), media_type)
    elif content.get("_file") or content.get("_sha1"):
        reading.report.warn("Some bodies are in side files that are missing, or outside the file's folder.")
    elif inline == "" and not integer(content.get("size")):
        return ""
    if len(body or "") > MAX_BODY_BYTES:  # Keeping its start would make a whole body look truncated.
        reading.report.warn(f"Bodies larger than {MAX_BODY_BYTES // MIB} MiB were left out.")
        return None
    return body


def _side_file(content: Json, reading: Reading) -> Source | None:
    name = text(content.get("_file") or content.get("_sha1"))
    found = (reading.source.neighbour(name) or reading.source.neighbour(f"resources/{name}")) if name else None
    if found:
        reading.side_files.add(found.name)
    return found


def _as_text(data: bytes, media_type: str) -> str | None:
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        if not re.search(r"(?i)text/|json|xml|javascript|form", media_type):
            return None
        return data.decode("cp1252" if re.search(r"(?i)8859|1252", media_type) else "utf-8", errors="replace")
