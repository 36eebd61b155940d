"""The lab: one browser, the apps it has started, and runs of a journey among background users."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path

from playwright.async_api import Browser
from playwright.async_api import Error as BrowserError

from crosscause.concurrency import together
from crosscause.errors import InputError
from crosscause.files.scratch import scratch_folder
from crosscause.lab.browser.chromium import launch
from crosscause.lab.browser.visit import Visit, take_journey, user_agent
from crosscause.lab.freezing import mask_errors
from crosscause.lab.journey_run import JourneyRun
from crosscause.lab.proxy.access_log import ProxiedExchange
from crosscause.lab.proxy.edge import Edge, ProxyPort, rules_of
from crosscause.lab.running.deployed_app import deploy_app
from crosscause.lab.running.local_app import FlagSetting, RunningApp, start_app
from crosscause.lab.running.rollout import Routine
from crosscause.lab.running.site import RunningSite, SiteDown, open_site
from crosscause.lab.targets.faults import Edit
from crosscause.lab.targets.journey import JourneyPlan
from crosscause.lab.targets.scenario import Faults, digest
from crosscause.lab.targets.target import Target
from crosscause.lab.telemetry.collected import Collected, Window
from crosscause.redaction.concealing import Concealer

IDLE_APPS = 8
AFTERMATH_SECONDS = 7
SECONDS_BETWEEN_VISITORS = 1.2
"""Browsers that all start at once would slow each other down."""


def open_app(target: Target, edits: Sequence[Edit] = ()) -> AbstractAsyncContextManager[RunningApp | RunningSite]:
    if target.settings.site:
        return open_site(target, target.settings.site)
    assert target.settings.app
    return start_app(target.settings.app, edits, target.host)


def _window_of(start_ns: int, end_ns: int, exchanges: Sequence[ProxiedExchange]) -> Window:
    """A request that the edge answered itself has no trace to wait for."""
    return Window(start_ns, end_ns, frozenset(exchange.trace_id for exchange in exchanges if exchange.upstream_path))


class Lab:
    def __init__(self, browser: Browser) -> None:
        self.browser = browser
        self._idle: list[tuple[str, RunningApp | RunningSite, AsyncExitStack]] = []
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @classmethod
    @asynccontextmanager
    async def open(cls) -> AsyncIterator["Lab"]:
        async with launch() as browser:
            lab = cls(browser)
            try:
                yield lab
            finally:
                await asyncio.gather(*(stack.aclose() for _, _, stack in lab._idle))

    async def run(
        self,
        target: Target,
        plan: JourneyPlan,
        visitors: Sequence[Faults],
        *,
        seed: int = 0,
        shoppers: int = 0,
        folder: Path | None = None,
        routine: Routine = "some",
    ) -> JourneyRun:
        """Take the journey once for each visitor, and keep the browsers' evidence if given a `folder`.

        A lone visitor's faults meet the background users too. Several visitors each meet only their own.
        """
        try:
            if target.takes_deploys:
                return await self._run_deployed(target, plan, visitors[0], seed, routine, folder)
            if not target.settings.site:
                return await self._run(target, plan, visitors, seed, shoppers, folder, pull=True)
            async with self._turns[target.reference]:  # There is only one of a site.
                # Even a rehearsal needs the browser's evidence, to learn which secrets its errors must hide.
                with scratch_folder() as scratch:
                    kept_in = folder or scratch
                    run = await self._run(target, plan, visitors, seed, shoppers, kept_in, pull=folder is not None)
                    mask_errors(run)
            return run
        except SiteDown as error:
            raise SiteDown(f"Journey {plan.name}, step 1 ({plan.steps[0].caption}): {error}") from error
        except BrowserError as error:
            reason = error.message.splitlines()[0]
            raise InputError(f"Chromium failed ({reason}). Run the same command again to go on.") from error

    async def _run(
        self,
        target: Target,
        plan: JourneyPlan,
        visitors: Sequence[Faults],
        seed: int,
        shoppers: int,
        folder: Path | None,
        *,
        pull: bool,
    ) -> JourneyRun:
        ids = [digest("visitor", seed, number)[:16] for number in range(len(visitors))]
        alone = len(visitors) == 1
        flags: list[FlagSetting] = [
            (fault.flag, None if alone else [visitor])
            for visitor, faults in zip(ids, visitors, strict=True)
            for fault in faults
            if fault.flag
        ]
        public = ProxyPort(rules=rules_of(visitors[0] if alone else ()))
        edits = [edit for faults in visitors for fault in faults for edit in fault.edits or ()]
        async with self._app(target, edits) as app, app.edge() as edge:
            await app.ensure_up()
            async with app.prepared(seed, flags), edge.open(public) as address, together() as group:
                started_ns = time.time_ns()
                if shoppers:
                    group.create_task(app.shop_around(address, seed, shoppers, user_agent(self.browser)))
                tasks: list[asyncio.Task[Visit]] = []
                for visitor, faults in zip(ids, visitors, strict=True):
                    await asyncio.sleep(SECONDS_BETWEEN_VISITORS if tasks else 0)
                    har = folder and folder / f"{visitor}.har"
                    tasks.append(
                        group.create_task(take_journey(self.browser, edge, plan, visitor, faults, har, app.login))
                    )
            window = _window_of(started_ns, time.time_ns(), edge.exchanges)
            telemetry = await app.telemetry(window) if pull else Collected()
            flags_fired, concealer = await app.fired(), app.concealer()
        concealer = replace(concealer, secrets=[*concealer.secrets, *plan.secrets.values()])
        visits = [task.result() for task in tasks]
        fired = _note_firings(visits, edge.exchanges, flags_fired)
        versions = {"chromium": self.browser.version, target.name: target.settings.version}
        return JourneyRun(
            target,
            started_ns,
            visits,
            edge.exchanges,
            telemetry,
            app.source,
            versions,
            fired,
            concealer,
            edge.refused if edge.is_site else set(),
        )

    async def _run_deployed(
        self, target: Target, plan: JourneyPlan, faults: Faults, seed: int, routine: Routine, folder: Path | None
    ) -> JourneyRun:
        """The app has its own edge and its own users. Ours only gives the browser a host name, and is not logged."""
        visitor = digest("visitor", seed, 0)[:16]
        async with (
            deploy_app(target, faults, seed, routine, visitor, traced=folder is not None) as app,
            Edge.for_local_app(app.base_url, target.host) as edge,
        ):
            visit = await take_journey(self.browser, edge, plan, visitor, faults, folder and folder / "visit.har")
            await asyncio.sleep(AFTERMATH_SECONDS if plan.aftermath else 1)
            telemetry, facts = await app.finish()
        for name, wanted in plan.aftermath.items() if visit.journey.status == "passed" else ():
            if facts.get(name) != wanted:
                visit.unmet.append(f"afterwards: {name} is {facts.get(name)}, not {wanted}")
        versions = {"chromium": self.browser.version, target.name: target.settings.version}
        return JourneyRun(
            target, app.started_ns, [visit], [], telemetry, app.source, versions, set(), Concealer(), set(), app.changes
        )

    @asynccontextmanager
    async def _app(self, target: Target, edits: Sequence[Edit]) -> AsyncIterator[RunningApp | RunningSite]:
        """Starting an app costs as much as a journey, so one that ended well is kept for the next run."""
        key = digest(target.reference, *edits)
        if idle := next((entry for entry in self._idle if entry[0] == key), None):
            self._idle.remove(idle)
        async with AsyncExitStack() as stack:
            if idle:
                await stack.enter_async_context(idle[2])
            app = idle[1] if idle else await stack.enter_async_context(open_app(target, edits))
            yield app
            self._idle.append((key, app, stack.pop_all()))
        if len(self._idle) > IDLE_APPS:
            await self._idle.pop(0)[2].aclose()


def _note_firings(visits: list[Visit], exchanges: list[ProxiedExchange], flags_fired: set[tuple[str, str]]) -> set[str]:
    fired = {fault for exchange in exchanges for fault in exchange.faults}
    for visit in visits:
        visit.fired = {
            fault for exchange in exchanges if exchange.visitor == visit.visitor for fault in exchange.faults
        }
        for fault in visit.faults:
            met = {visitor for name, visitor in flags_fired if fault.flag and name == fault.flag.name}
            if met:
                fired.add(fault.id)
            if visit.visitor in met:
                visit.fired.add(fault.id)
    return fired
