"""Runs a plan: starts everything in a private folder, deploys on schedule, and stops when told to."""

import asyncio
import json
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

import asyncpg
from aiohttp import web

from ..runtime.addresses import address, replica_for
from .exporter import export
from .partners import Partners
from .plan import Deploy, Instance, Plan, first_release
from .replicas import NAMES, Replicas, replicas_of
from .servers import Servers
from .shoppers import keep_coming

FIRST_VERSION = "initial"

_CHARGED = (
    "SELECT coalesce(sum(cents), 0) FROM charges WHERE order_id IN (SELECT order_id FROM charges WHERE visitor = $1)"
)


class Market:
    """Its working folder must be empty. It prints one line of JSON when it is ready, and one when it has ended."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._files = plan, first_release()
        self._flags: set[str] = set()
        self._deployed: list[dict[str, Any]] = []
        self._servers, self._replicas = Servers(), Replicas()
        self._base_url = f"http://127.0.0.1:{self._servers.port}"

    async def run(self) -> None:
        try:
            life, stopped = asyncio.create_task(self._live()), asyncio.create_task(_told_to_stop())
            done, _ = await asyncio.wait([life, stopped], return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
            if self._plan.logs:
                ledger = await asyncpg.connect(**address("postgres", "ledger"))
                _say(charged_cents=await ledger.fetchval(_CHARGED, self._plan.visitor))
                shutil.copytree("logs", self._plan.logs)
        finally:
            self._replicas.stop()
            self._servers.stop()

    async def _live(self) -> None:
        plan = self._plan
        await self._servers.start(self._files, NAMES)
        partners = web.ServerRunner(web.Server(Partners(plan.seed, self._flags).handle, access_log=None))
        await partners.setup()
        await web.UnixSite(partners, "partners.sock").start()
        started_ns = time.time_ns()
        for service in NAMES:
            for replica in replicas_of(service):
                self._replicas.start(Instance(service, replica, FIRST_VERSION, self._files, plan.otlp))
        async with asyncio.TaskGroup() as group:
            group.create_task(keep_coming(self._base_url, plan.seed, self._flags))
            group.create_task(export(self._base_url))
            asyncio.get_running_loop().call_later(plan.flags_second, self._flags.update, plan.flags)
            second = 0.0
            for due, train in groupby(plan.deploys, key=lambda deploy: deploy.second):
                await asyncio.sleep(due - second)
                second = due
                self._deploy(train)
            await asyncio.sleep(plan.seconds - second)
            _say(base_url=self._base_url, started_ns=started_ns, deploys=self._deployed)

    def _deploy(self, train: Iterable[Deploy]) -> None:
        """A replica restarts once for all its changes in a train."""
        releases = {}
        for deploy in train:
            self._files = self._files | deploy.files
            service, replicas = deploy.service, replicas_of(deploy.service)
            if deploy.canary:
                met = replica_for(service, self._plan.visitor)
                replicas = met if deploy.canary == "met" else replicas.replace(met, "")
            self._deployed.append({"time_ns": time.time_ns(), "replicas": replicas})
            for replica in replicas:
                releases[service, replica] = Instance(service, replica, deploy.version, self._files, self._plan.otlp)
        for release in releases.values():
            if release.service in NAMES:
                self._replicas.start(release)
            else:
                self._servers.reconfigure(release.service, release.files)


def enter(folder: Path) -> None:
    """Only the folder's owner can reach what is in it, so everything in it may be open to all."""
    os.chdir(folder)
    os.umask(0)
    if os.geteuid() == 0:
        os.chown(folder, 65534, 65534)


async def _told_to_stop() -> None:
    """The end of standard input also comes when whoever started us is killed."""
    loop, told = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, told.set)
    threading.Thread(target=lambda: (sys.stdin.buffer.read(), loop.call_soon_threadsafe(told.set)), daemon=True).start()
    await told.wait()


def _say(**facts: object) -> None:
    print(json.dumps(facts), flush=True)
