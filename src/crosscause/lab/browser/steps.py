"""Takes a journey's steps in a real page, and reports how each went."""

import asyncio
import re
import time
from urllib.parse import quote

from playwright.async_api import Error

from crosscause.cases.records import Journey, Step
from crosscause.errors import InputError
from crosscause.lab.browser.expectations import unhealthy, unmet
from crosscause.lab.browser.page_observer import PageObserver
from crosscause.lab.targets.journey import JourneyPlan, JourneyStep

HEALTH_TITLE = "The page stays healthy"

_POLL_SECONDS = 0.05
_BAD_SELECTOR = ("while parsing", "not a valid selector", "Unknown engine", "Unknown attribute", "not a valid XPath")


class StepRunner:
    def __init__(self, plan: JourneyPlan, observer: PageObserver, *, keeps_cookies: bool, has_scripts: bool) -> None:
        self.plan, self.observer, self.page = plan, observer, observer.page
        self._keeps_cookies, self._has_scripts = keeps_cookies, has_scripts
        self._last_action = time.monotonic()

    async def run(self) -> Journey:
        reports: list[Step] = []
        stopped = False
        for number, step in enumerate(self.plan.filled_in(), 1):
            report = _report(step)
            reports.append(report)
            if stopped:
                continue
            if step.verb == "fill" and step.value != self.plan.steps[number - 1].value:
                self.observer.covered.append(self.page.locator(step.subject).first)
            stopped = not await self._take(step, report)
            if step.snapshot or report.error or number == len(self.plan.steps):
                await self.observer.settle()
                await self.observer.snapshot(number, step.caption)
        if self.plan.health:
            reports.append(Step(title=HEALTH_TITLE, kind="expect", status="skipped"))
            if not stopped:
                if self._has_scripts:
                    await self.observer.run_queued_tasks()
                self._finish(reports[-1], time.time_ns(), unhealthy(self.plan.health, self.observer))
        error = next((report.error for report in reports if report.error), None)
        return Journey(name=self.plan.name, status="failed" if error else "passed", error=error, steps=reports)

    async def _take(self, step: JourneyStep, report: Step) -> bool:
        """Fill in the report, and say whether the journey can go on."""
        await asyncio.sleep((step.pause_ms or 0) / 1000)
        if report.kind != "expect":
            await self.observer.settle()
            if not self._keeps_cookies:
                await self.page.context.clear_cookies()
            self._last_action = time.monotonic()
        if report.kind == "action":
            report.page_url = self.page.url  # Afterwards it would depend on how soon the page moves on.
        started_ns = time.time_ns()
        try:
            problem = await (self._navigate(step) if report.kind == "navigate" else self._interact(step))
        except Error as error:
            problem = error.message.splitlines()[0]
            if "intercepts pointer events" in error.message:
                problem = f"Cannot {step.verb} {step.subject}: another element covers it"
        took_ms = (time.monotonic() - self._last_action) * 1000
        overrun = None
        if step.budget_ms and took_ms > step.budget_ms:
            overrun = f"Took {took_ms:.0f} ms, over its budget of {step.budget_ms} ms"
        self._finish(report, started_ns, problem or overrun)
        return problem is None or (step.soft and not self.observer.hung)

    def _finish(self, report: Step, started_ns: int, error: str | None) -> None:
        report.time_ns, report.duration_ms = started_ns, round((time.time_ns() - started_ns) / 1e6, 1)
        error = error and self._naming_secrets(error)
        report.status, report.error = "failed" if error else "passed", error
        report.page_url = report.page_url or self.page.url

    def _naming_secrets(self, text: str) -> str:
        """An error is kept in the label too, which redaction never sees."""
        for name, value in self.plan.secrets.items():
            for spelling in {value, quote(value, safe="/@:+=")}:
                # A quantity of 2 from the environment is no reason to spoil the status 502.
                whole = rf"(?<!\w){re.escape(spelling)}(?!\w)" if len(value) < 4 else re.escape(spelling)
                text = re.sub(whole, f"${{{name}}}", text)
        return text

    async def _navigate(self, step: JourneyStep) -> str | None:
        timeout = self.plan.timeout_ms
        response = await (
            self.page.goto(step.goto, timeout=timeout) if step.goto else self.page.reload(timeout=timeout)
        )
        return f"{response.url} answered {response.status}" if response and response.status >= 400 else None

    async def _interact(self, step: JourneyStep) -> str | None:
        if problem := await self._wait_for(step):
            return problem
        element, value, timeout = self.page.locator(step.subject).first, step.value or "", self.plan.timeout_ms
        match step.verb:
            case "click":
                await element.click(timeout=timeout)
            case "fill":
                await element.fill(value, timeout=timeout)
            case "select":
                await element.select_option(value, timeout=timeout)
            case "check":
                await element.check(timeout=timeout)
            case "press":
                await element.press(value, timeout=timeout)
        return None

    async def _wait_for(self, step: JourneyStep) -> str | None:
        """Wait while the page is still working. One that has gone quiet is not going to change."""
        started, timeout_ms = time.monotonic(), step.timeout_ms or self.plan.timeout_ms
        while True:
            waited = time.monotonic() - started
            quiet = min(waited, self.observer.quiet_seconds)
            problem = await self._look(step)
            gave_up = quiet * 1000 >= self.plan.settle_ms and self.observer.quiet_seconds >= quiet
            if problem is None or gave_up or self.observer.hung or waited * 1000 >= timeout_ms:
                return problem
            await asyncio.sleep(max(_POLL_SECONDS, min(waited / 3, 0.15)))

    async def _look(self, step: JourneyStep) -> str | None:
        try:
            return await self.observer.answer(unmet(self.page, step))
        except Error as error:
            reason = error.message.splitlines()[0]
            if any(sign in reason for sign in _BAD_SELECTOR):
                raise InputError(
                    f"Journey {self.plan.name}, step {step.caption!r}: {step.subject!r} is not a selector. "
                    "Write it as Playwright's locators take it."
                ) from error
            return reason  # Usually a navigation under way, so the next look tells.


def _report(step: JourneyStep) -> Step:
    if step.verb in ("goto", "reload"):
        return Step(title=step.caption, kind="navigate", status="skipped")
    selector = None if step.verb == "expect_url" else step.subject
    expects = step.verb.startswith("expect")
    return Step(title=step.caption, kind="expect" if expects else "action", status="skipped", selector=selector)
