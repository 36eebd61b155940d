"""Shows an in-process agent's HTTP requests, connections and subprocesses to a watcher.

The hooks are installed once for the process. They act only on code that runs within `watched_by`.
"""

import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import timedelta
from functools import cache, partial, wraps
from importlib import import_module
from typing import Any, NamedTuple, Protocol


class HttpRequest(NamedTuple):
    host: str
    port: int | None
    path: str
    headers: dict[str, str]
    body: bytes
    """Empty unless it is a POST of JSON."""


class HttpResponse(NamedTuple):
    status: int
    media_type: str
    body: bytes


class Watcher(Protocol):
    """Is told what an agent is about to do, and may raise to stop it."""

    def answer(self, request: HttpRequest) -> HttpResponse | None:
        """`None` lets the request go to its own address."""

    def answer_async(self, request: HttpRequest) -> Coroutine[Any, Any, HttpResponse | None]: ...

    def connecting(self, host: str, port: int, blocking: bool) -> None: ...

    def starting(self, program: str) -> None: ...


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher | None) -> Iterator[None]:
    """`None` is for the harness's own work on an agent's behalf. Tasks and threads started within inherit it."""
    if watcher:
        _install()
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@cache
def _install() -> None:
    sys.addaudithook(_audit)
    _follow_threads()
    for name in ("httpx", "httpx2"):  # The providers' SDKs, and the frameworks built on them, use one of these.
        with suppress(ImportError):
            _intercept(import_module(name))


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("socket.connect", "subprocess.Popen", "os.system") or not (watcher := _watcher.get()):
        return
    if event == "socket.connect":
        connection, address = arguments
        if isinstance(address, tuple):
            watcher.connecting(address[0], address[1], blocking=connection.gettimeout() != 0)
    else:
        command = arguments[0].decode(errors="replace") if isinstance(arguments[0], bytes) else str(arguments[0])
        watcher.starting(command.strip().partition(" ")[0].replace("\\", "/").rpartition("/")[2])


def _follow_threads() -> None:
    """A thread does not inherit context variables, so an agent's threads would otherwise go unwatched."""
    start, submit = threading.Thread.start, ThreadPoolExecutor.submit

    def run_watched(watcher: Watcher, work: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        with watched_by(watcher):
            return work(*arguments, **keywords)

    @wraps(start)
    def start_thread(thread: Any) -> None:
        if watcher := _watcher.get():
            thread.run = partial(run_watched, watcher, thread.run)
        start(thread)

    def submit_work(pool: ThreadPoolExecutor, work: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        watcher = _watcher.get()
        with watched_by(None):  # The pool's threads serve other callers too.
            return submit(pool, partial(run_watched, watcher, work) if watcher else work, *arguments, **keywords)

    threading.Thread.start, ThreadPoolExecutor.submit = start_thread, submit_work  # type: ignore[method-assign, assignment]


def _intercept(httpx: Any) -> None:
    send, send_async = httpx.Client.send, httpx.AsyncClient.send

    def described(request: Any) -> HttpRequest:
        body = b""
        if request.method == "POST" and "json" in request.headers.get("content-type", "json"):
            with suppress(httpx.RequestNotRead):
                body = request.content
        return HttpRequest(request.url.host, request.url.port, request.url.path, dict(request.headers), body)

    def built(answer: HttpResponse, request: Any) -> Any:
        headers = {"content-type": answer.media_type}
        response = httpx.Response(answer.status, headers=headers, content=answer.body, request=request)
        response.elapsed = timedelta()
        return response

    @wraps(send)
    def watched_send(client: Any, request: Any, **options: Any) -> Any:
        watcher = _watcher.get()
        with watched_by(None):
            answer = watcher.answer(described(request)) if watcher else None
            return built(answer, request) if answer else send(client, request, **options)

    @wraps(send_async)
    async def watched_send_async(client: Any, request: Any, **options: Any) -> Any:
        watcher = _watcher.get()
        with watched_by(None):
            answer = await watcher.answer_async(described(request)) if watcher else None
            return built(answer, request) if answer else await send_async(client, request, **options)

    httpx.Client.send, httpx.AsyncClient.send = watched_send, watched_send_async
