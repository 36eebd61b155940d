"""Watches one page: its console, its requests under way, and snapshots of what it shows and stores."""

import asyncio
import io
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from PIL import Image
from playwright.async_api import ConsoleMessage as PageMessage
from playwright.async_api import Error, Locator, Page, Request, Response

from crosscause.cases.records import ConsoleMessage, DomSnapshot, Level, Screenshot, StorageItem
from crosscause.lab.http_server import is_stream

SNAPSHOT_TIMEOUT_MS = 15_000
SETTLED_SECONDS = 0.06
HUNG_SECONDS = 15
"""A page that is silent for this much longer than a step may take has hung."""
FRAME_SECONDS = 5
WEBP_QUALITY = 50

T = TypeVar("T")

_LEVELS: dict[str, Level] = {"error": "error", "assert": "error", "warning": "warn", "debug": "debug"}
_ASSETS = frozenset({"script", "stylesheet", "font", "image"})
_ENDLESS = frozenset({"eventsource", "websocket"})
_AREAS: tuple[Literal["local", "session"], ...] = ("local", "session")
_AFTER_NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
_READ_STORAGE = "area => { try { return Object.entries(window[area + 'Storage']).sort() } catch { return [] } }"


@dataclass
class PageEvidence:
    """The browser evidence that a HAR does not hold."""

    console: list[ConsoleMessage] = field(default_factory=list)
    screenshots: list[tuple[Screenshot, bytes]] = field(default_factory=list)
    dom: list[DomSnapshot] = field(default_factory=list)
    storage: list[StorageItem] = field(default_factory=list)


class PageObserver:
    def __init__(self, page: Page, is_unrecorded: Callable[[str], bool], timeout_ms: int, *, snapshots: bool) -> None:
        self.page, self._is_unrecorded, self._snapshots = page, is_unrecorded, snapshots
        self._timeout_seconds = timeout_ms / 1000
        self.hung = self.crashed = False
        self.covered: list[Locator] = []
        """Fields that hold a secret, which no screenshot may show."""
        self.evidence = PageEvidence()
        self.failed_assets: list[str] = []
        self.request_times: list[tuple[str, float]] = []
        self._under_way: dict[Request, float] = {}
        self._last_activity = time.monotonic()
        page.on("crash", self._on_crash)
        page.on("console", self._on_console)
        page.on("pageerror", self._on_page_error)
        page.on("request", self._on_request)
        page.on("response", self._on_response)
        page.on("requestfinished", self._on_request_end)
        page.on("requestfailed", self._on_request_end)

    @property
    def quiet_seconds(self) -> float:
        """For how long no request has been under way."""
        return 0 if self._under_way else time.monotonic() - self._last_activity

    async def answer(self, question: Awaitable[T]) -> T:
        """Playwright would wait for ever on a page whose script never ends."""
        try:
            return await asyncio.wait_for(question, self._timeout_seconds + HUNG_SECONDS)
        except TimeoutError:
            self.hung = True
            raise Error("The page does not respond") from None

    async def settle(self) -> None:
        """Wait until the page has loaded and its requests have ended, as a patient user does."""
        deadline = time.monotonic() + self._timeout_seconds
        while time.monotonic() < deadline and not self.hung:
            if self.quiet_seconds >= SETTLED_SECONDS:
                # A round trip to the page lets a busy one start the requests that it was about to.
                with suppress(Error):
                    if (
                        await self.answer(self.page.evaluate("document.readyState")) == "complete"
                        and self.quiet_seconds
                    ):
                        return
            await asyncio.sleep(0.02)

    async def run_queued_tasks(self) -> None:
        """After a click Chromium holds back tasks until the next frame, and with them unhandled rejections."""
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(self.page.evaluate(_AFTER_NEXT_FRAME), FRAME_SECONDS)

    async def snapshot(self, step: int, caption: str) -> None:
        if not self._snapshots or self.hung:
            return
        now, page = time.time_ns(), self.page
        with suppress(Error):
            image = _as_webp(await page.screenshot(timeout=SNAPSHOT_TIMEOUT_MS, caret="initial", mask=self.covered))
            shot = Screenshot(time_ns=now, step=step, caption=caption, media_type="image/webp")
            self.evidence.screenshots.append((shot, image))
        with suppress(Error):
            structure = await page.locator("body").aria_snapshot(timeout=SNAPSHOT_TIMEOUT_MS)
            self.evidence.dom.append(DomSnapshot(time_ns=now, step=step, url=page.url, content=structure))
        for cookie in sorted(await page.context.cookies(), key=lambda cookie: cookie["name"]):
            attributes = {name: cookie.get(name) for name in ("domain", "path", "httpOnly", "sameSite")}
            self.evidence.storage.append(
                StorageItem(
                    time_ns=now,
                    step=step,
                    area="cookie",
                    name=cookie["name"],
                    value=cookie["value"],
                    attributes=attributes,
                )
            )
        for area in _AREAS:
            with suppress(Error):
                self.evidence.storage.extend(
                    StorageItem(time_ns=now, step=step, area=area, name=name, value=value)
                    for name, value in await self.answer(page.evaluate(_READ_STORAGE, area))
                )

    def _on_crash(self, page: Page) -> None:
        self.hung = self.crashed = True

    def _on_console(self, message: PageMessage) -> None:
        url, line = message.location.get("url") or None, message.location.get("lineNumber")
        if url and self._is_unrecorded(url):
            return
        self.evidence.console.append(
            ConsoleMessage(
                time_ns=time.time_ns(),
                level=_LEVELS.get(message.type, "info"),
                text=as_a_user_would_see(message.text),
                url=url,
                line=line + 1 if line else None,
            )
        )

    def _on_page_error(self, error: Error) -> None:
        text = f"{error.name}: {error.message}" if error.name else error.message
        self.evidence.console.append(
            ConsoleMessage(time_ns=time.time_ns(), level="error", text=text, uncaught=True, stack=error.stack or None)
        )

    def _on_request(self, request: Request) -> None:
        if not self._is_unrecorded(request.url) and request.resource_type not in _ENDLESS:
            self._under_way[request] = self._last_activity = time.monotonic()

    def _on_response(self, response: Response) -> None:
        request = response.request
        if request.resource_type in _ASSETS and response.status >= 400:
            self.failed_assets.append(f"{request.url} answered {response.status}")
        if is_stream(response.headers.get("content-type", "")):
            self._on_request_end(request)
        if request.is_navigation_request() and request.frame == self.page.main_frame:
            # Requests of the page that is being left may never be reported as ended.
            self._under_way = {other: start for other, start in self._under_way.items() if other is request}

    def _on_request_end(self, request: Request) -> None:
        if (started := self._under_way.pop(request, None)) is None:
            return
        self._last_activity = time.monotonic()
        self.request_times.append((f"{request.method} {request.url}", (self._last_activity - started) * 1000))
        if request.failure and request.resource_type in _ASSETS and request.failure != "net::ERR_ABORTED":
            self.failed_assets.append(f"{request.url} failed with {as_a_user_would_see(request.failure)}")


def as_a_user_would_see(text: str) -> str:
    """Chromium marks a request blocked over its debugging protocol, which a real content blocker would not."""
    return text.replace("ERR_BLOCKED_BY_CLIENT.Inspector", "ERR_BLOCKED_BY_CLIENT")


def _as_webp(png: bytes) -> bytes:
    webp = io.BytesIO()
    Image.open(io.BytesIO(png)).convert("RGB").save(webp, "WEBP", quality=WEBP_QUALITY, method=2)
    return webp.getvalue()
