"""The local web app. It answers only to this machine, to its own page, and to those who have its address."""

import re
import secrets
import socket
from dataclasses import dataclass, field, replace

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from crosscause.cases.taxonomy import Strict
from crosscause.errors import InputError, NotFound
from crosscause.files import describe_invalid
from crosscause.review.labels import author_key
from crosscause.viewer import documents
from crosscause.viewer.library import Library
from crosscause.viewer.listing import Query
from crosscause.viewer.page import build_page

DEFAULT_PORT = 7410
MAX_LABEL_BYTES = 2**20

# Any port will do, so that a forwarded one works. Another name is how a foreign page would reach us through DNS.
_OWN_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?", re.IGNORECASE)
_NO_TOKEN = "This address does not open the viewer. Use the whole address that `crosscause view` printed."
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class _Submission(Strict):
    item_id: str
    author: str
    answers: dict[str, str]


@dataclass(frozen=True)
class AccessTokens:
    """The secrets that start the two addresses. Other users of the machine know neither."""

    owner: str = field(default_factory=secrets.token_urlsafe)
    """Opens everything."""
    reviewer: str = field(default_factory=secrets.token_urlsafe)
    """Opens the review queues alone."""
    launch: str = field(default_factory=secrets.token_urlsafe)
    """Leads to the owner's address once. A browser is started with it, since anyone can read a command line."""


def build_app(library: Library, access: AccessTokens, author: str | None = None) -> ASGIApp:
    """With `author`, only their labels are read and saved. Without, the page asks for a name."""
    libraries = {access.owner: library, access.reviewer: library.for_reviewers()}
    unused = [access.launch]

    def library_of(request: Request) -> Library:
        if (token := request.path_params["token"]) not in libraries:
            raise HTTPException(403, _NO_TOKEN.rstrip("."))
        return libraries[token]

    def page(request: Request) -> Response:
        if request.path_params["token"] in unused:
            unused.clear()
            return RedirectResponse(f"/{access.owner}/", headers=_HEADERS)
        reviewers = f"../{access.reviewer}/" if library_of(request) is library else None
        html, policy = build_page({"author": author, "reviewers": reviewers})
        headers = {**_HEADERS, "content-security-policy": f"{policy}; frame-ancestors 'none'"}
        return Response(html, media_type="text/html", headers=headers)

    def document(request: Request) -> Response:
        opened, path = library_of(request), request.path_params["path"].split("/")
        query = Query.parse(request.query_params)
        if author and path[0] == "queues":
            query = replace(query, filters={"author": author})
        return _json(documents.document(opened, path, query))

    def image(request: Request) -> Response:
        opened, names = library_of(request), request.path_params
        content, media_type = documents.image(opened, [names["kind"], names["key"], "images", names["name"]])
        return Response(content, media_type=media_type, headers=_HEADERS)

    async def label(request: Request) -> Response:
        opened, names = library_of(request), request.path_params
        subject = opened.audit(names["audit"]) if "audit" in names else opened.queue(names["queue"])
        sent = await _submission(request)
        if author and author_key(sent.author) != author_key(author):
            raise InputError(f"This viewer saves only labels by {author}, and this one is by {sent.author}.")
        saved = await run_in_threadpool(subject.label, sent.item_id, author or sent.author, sent.answers)
        return _json({"answers": saved.answers})

    routes = [
        Route("/{token}/", page),
        Route("/{token}/api/audits/{audit}/labels", label, methods=["POST"]),
        Route("/{token}/api/queues/{queue}/labels", label, methods=["POST"]),
        Route("/{token}/api/{kind}/{key}/images/{name}", image),
        Route("/{token}/api/{path:path}", document),
    ]
    handlers = dict.fromkeys((HTTPException, InputError, OSError), _explain)
    app, tokens = Starlette(routes=routes, exception_handlers=handlers), [*libraries, access.launch]

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        given, _, path = scope["path"].removeprefix("/").partition("/")
        known = any(secrets.compare_digest(given.encode(errors="replace"), token.encode()) for token in tokens)
        refusal = _refusal(scope["method"], path, Headers(scope=scope)) if known else _NO_TOKEN
        await (_json({"error": refusal}, 403) if refusal else app)(scope, receive, send)

    return guarded


def _json(content: object, status: int = 200) -> Response:
    return Response(documents.encode(content), status, _HEADERS, "application/json")


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": f"{error.detail}."}, error.status_code)
    status = 404 if isinstance(error, NotFound) else 400 if isinstance(error, InputError) else 500
    return _json({"error": str(error)}, status)


async def _submission(request: Request) -> _Submission:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_LABEL_BYTES:
            raise InputError("The label is larger than the limit of 1 MiB. Shorten it.")
    try:
        return _Submission.model_validate_json(body)
    except ValidationError as error:
        raise InputError(f"That is not a label ({describe_invalid(error)}).") from error


def _refusal(method: str, path: str, headers: Headers) -> str | None:
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        return "The viewer answers only to 127.0.0.1 and localhost."
    own, reads = f"http://{host}", method in ("GET", "HEAD")
    # A link from elsewhere may lead to the page itself, which holds no data.
    sent_from_elsewhere = headers.get("sec-fetch-site", "none") not in ("same-origin", "none") and path != ""
    if sent_from_elsewhere or headers.get("origin", own if reads else "") != own:
        return "The viewer answers only to its own page."
    if not reads and headers.get("content-type", "").partition(";")[0] != "application/json":
        return "The viewer takes labels only as JSON."
    return None


def address_of(listener: socket.socket, token: str) -> str:
    return f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/"


def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Run until interrupted."""
    config = uvicorn.Config(app, log_level="error", lifespan="off", ws="none", timeout_graceful_shutdown=1)
    with listener:
        uvicorn.Server(config).run([listener])
