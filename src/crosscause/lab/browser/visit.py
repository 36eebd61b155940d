"""One visitor's journey in a fresh browser context, through that visitor's own port of the proxy."""

import asyncio
import json
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from playwright.async_api import Browser, BrowserContext, Error

from crosscause.cases.records import Journey
from crosscause.errors import InputError
from crosscause.lab.browser.page_observer import PageEvidence, PageObserver, as_a_user_would_see
from crosscause.lab.browser.restrictions import restrict
from crosscause.lab.browser.steps import StepRunner
from crosscause.lab.proxy.edge import Edge, ProxyPort, rules_of
from crosscause.lab.running.local_app import VISITOR_COOKIE
from crosscause.lab.targets.journey import JourneyPlan
from crosscause.lab.targets.scenario import Faults
from crosscause.lab.telemetry.otlp_receiver import Batch

WIDTH, HEIGHT = 1024, 640
FLUSH_SECONDS = 5
OPENING_SECONDS = 60

T = TypeVar("T")


@dataclass
class Visit:
    visitor: str
    faults: Faults
    journey: Journey
    page_evidence: PageEvidence
    page_telemetry: list[Batch]
    har: Path | None
    fired: set[str] = field(default_factory=set)
    """The ids of the flags and proxy rules that took effect on this visitor's own requests."""
    unmet: list[str] = field(default_factory=list)
    """What was wrong in the aftermath of a journey that passed."""


def user_agent(browser: Browser) -> str:
    """An ordinary Chrome's, for background users too, so that it cannot single out our visitor."""
    major = browser.version.partition(".")[0]
    return f"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{major}.0.0.0 Safari/537.36"


async def take_journey(
    browser: Browser, edge: Edge, plan: JourneyPlan, visitor: str, faults: Faults, har: Path | None, login: Any = None
) -> Visit:
    """Without `har`, only the outcome is wanted and no evidence is kept. `login` is a storage state."""
    proxy_port = ProxyPort(visitor, rules_of(faults))
    rules = [fault.browser for fault in faults if fault.browser]
    restrictions = {rule.restriction for rule in rules}
    keeps_cookies, has_scripts = "cookies_blocked" not in restrictions, "scripts_disabled" not in restrictions
    async with edge.open(proxy_port) as address:
        # As the context's proxy, the edge gets every request under the app's own name, and no port shows.
        context = await _new_context(
            browser,
            proxy={"server": address},
            base_url=edge.origin,
            viewport={"width": WIDTH, "height": HEIGHT},
            user_agent=user_agent(browser),
            locale="en-US",
            timezone_id="UTC",
            reduced_motion="reduce",
            java_script_enabled=has_scripts,
            record_har_path=har,
            record_har_content="embed",
            storage_state=login,
            # The certificate that the browser sees is the edge's. The edge checks the real one.
            ignore_https_errors=edge.is_site,
        )
        responsive = False
        try:
            if keeps_cookies and not edge.is_site:
                await context.add_cookies([{"name": VISITOR_COOKIE, "value": visitor, "url": edge.origin}])
            page = await _opened(context.new_page())
            for rule in rules:
                await restrict(page, rule)
            observer = PageObserver(page, edge.is_unrecorded, plan.timeout_ms, snapshots=har is not None)
            runner = StepRunner(_hurried(plan, faults), observer, keeps_cookies=keeps_cookies, has_scripts=has_scripts)
            journey = await runner.run()
            if observer.crashed or not browser.is_connected():  # Its failed step would be taken for the app's.
                raise Error("it crashed during the journey")
            if har and has_scripts and not edge.is_site:
                with suppress(Error, TimeoutError):
                    await asyncio.wait_for(page.evaluate("window.telemetry?.flush()"), FLUSH_SECONDS)
            responsive = not observer.hung
        finally:
            with suppress(Error):
                for page in () if responsive else context.pages:
                    await page.close()  # Writing the HAR would wait for its answers.
                await context.close()
    if har:
        _tidy(har, edge)
    return Visit(visitor, faults, journey, observer.evidence, proxy_port.page_telemetry.batches, har)


def _hurried(plan: JourneyPlan, faults: Faults) -> JourneyPlan:
    waits = {fault.wait.step: {"timeout_ms": fault.wait.timeout_ms} for fault in faults if fault.wait}
    return plan.model_copy(update={"steps": [step.model_copy(update=waits.get(step.caption)) for step in plan.steps]})


async def _new_context(browser: Browser, **options: Any) -> BrowserContext:
    try:
        return await _opened(browser.new_context(**options))
    except Error as error:
        if not options["storage_state"] or not browser.is_connected():
            raise
        # Playwright's own message may quote a cookie.
        raise InputError("The browser refused the file that `site.login` names. Save the login again.") from error


async def _opened(opening: Awaitable[T]) -> T:
    """Playwright never answers if Chromium dies just then."""
    try:
        return await asyncio.wait_for(opening, OPENING_SECONDS)
    except TimeoutError:
        raise Error("it did not open a page") from None


def _tidy(har: Path, edge: Edge) -> None:
    """Take out what belongs to the lab and not to the incident."""
    document = json.loads(har.read_bytes())
    entries: list[dict[str, Any]] = document["log"]["entries"]
    entries[:] = [entry for entry in entries if not edge.is_unrecorded(entry["request"]["url"])]
    for entry in entries:
        request, response = entry["request"], entry["response"]
        request["headers"] = [header for header in request["headers"] if header["name"].lower() != "proxy-connection"]
        entry.pop("_securityDetails", None)
        if "_failureText" in response:
            response["_failureText"] = as_a_user_would_see(response["_failureText"])
    har.write_text(json.dumps(document))
