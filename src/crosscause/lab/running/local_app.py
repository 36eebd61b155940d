"""A local app in a process of its own: started from a copy of its source, steered over HTTP, and always stopped."""

import asyncio
import json
import os
import shutil
import sys
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import aiohttp

from crosscause.files import write_atomically
from crosscause.lab.http_server import serve
from crosscause.lab.proxy.edge import Edge
from crosscause.lab.running.source import AppFailure, Source, edited, levelled, read_source, write_source
from crosscause.lab.targets.faults import Edit, Flag
from crosscause.lab.targets.target import LocalApp
from crosscause.lab.telemetry.collected import Collected, Window
from crosscause.lab.telemetry.otlp_receiver import Receiver
from crosscause.redaction.concealing import Concealer

VISITOR_COOKIE = "sid"
START_SECONDS = 90
STOP_SECONDS = 5

FlagSetting = tuple[Flag, Collection[str] | None]
"""A flag, and the visitors for whom it is on: None for everybody."""


@dataclass
class RunningApp:
    host: str
    base_url: str
    control_url: str
    source: Source
    receiver: Receiver
    flag_file: Path
    client: aiohttp.ClientSession
    login = None

    def edge(self) -> AbstractAsyncContextManager[Edge]:
        return Edge.for_local_app(self.base_url, self.host)

    async def ensure_up(self) -> None:
        """It said so when it started."""

    @asynccontextmanager
    async def prepared(self, seed: int, flags: Sequence[FlagSetting]) -> AsyncIterator[None]:
        """Start from fresh stores, with these flags on and nothing recorded."""
        write_atomically(self.flag_file, json.dumps(flag_document(flags)))
        await self._control("POST", "/reset", {"seed": seed})
        self.receiver.forget()
        yield

    async def shop_around(self, base_url: str, seed: int, count: int, user_agent: str) -> None:
        """Run the app's background users to their end."""
        order = {"base_url": base_url, "seed": seed, "count": count, "spread_ms": 1500, "user_agent": user_agent}
        await self._control("POST", "/shoppers", order)

    async def telemetry(self, window: Window) -> Collected:
        """All since it was prepared: nobody else uses it."""
        await self._control("POST", "/flush")
        return Collected(batches=list(self.receiver.batches))

    def concealer(self) -> Concealer:
        """It keeps its flags out of its telemetry by itself."""
        return Concealer()

    async def fired(self) -> set[tuple[str, str]]:
        """Each flag that took effect since the reset, with the visitor who met it."""
        return {(item["flag"], item["shopper"]) for item in (await self._control("GET", "/fired"))["fired"]}

    async def _control(self, method: str, path: str, body: Mapping[str, Any] | None = None) -> Any:
        try:
            async with self.client.request(method, self.control_url + path, json=body) as reply:
                reply.raise_for_status()
                return await reply.json()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise AppFailure(
                f"The app did not answer {method} {path} ({error}). Start it by hand to see why."
            ) from error


def flag_document(flags: Sequence[FlagSetting]) -> dict[str, Any]:
    """The flags in flagd's file format."""
    entries: dict[str, Any] = {}
    for flag, visitors in flags:
        entry = entries.setdefault(flag.name, {"state": "ENABLED", "variants": {"off": False}, "defaultVariant": "off"})
        variant = "on" if "on" not in entry["variants"] else f"on{len(entry['variants'])}"
        entry["variants"][variant] = flag.value
        if visitors is None:
            entry["defaultVariant"] = variant
        else:
            chosen = {"in": [{"var": "targetingKey"}, sorted(visitors)]}
            entry["targeting"] = {"if": [chosen, variant, entry.get("targeting", "off")]}
    return {"flags": entries}


@asynccontextmanager
async def start_app(app: LocalApp, edits: Sequence[Edit] = (), host: str = "app.test") -> AsyncIterator[RunningApp]:
    """Every app runs from a copy, so that a mutated one differs from a healthy one in its edits alone."""
    original = read_source(app)
    source, receiver = edited(original, edits), Receiver()
    async with AsyncExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="crosscause-app-")))
        shutil.copytree(app.folder, scratch / app.folder.name, ignore=shutil.ignore_patterns("__pycache__"))
        write_source(levelled(source, original), scratch / app.folder.name)
        flag_file = scratch / "flags.json"
        flag_file.write_text(json.dumps(flag_document([])))
        otlp = await stack.enter_async_context(serve(receiver.handle))
        module = f"{app.folder.name}.{app.package.rpartition('.')[2]}"
        command = [sys.executable, "-m", module, "--otlp", otlp, "--flags", str(flag_file)]
        hello, _ = await stack.enter_async_context(app_process(command, scratch, START_SECONDS))
        client = await stack.enter_async_context(aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=180)))
        yield RunningApp(host, hello["base_url"], hello["control_url"], source, receiver, flag_file, client)


@asynccontextmanager
async def app_process(
    command: list[str], folder: Path, start_seconds: float
) -> AsyncIterator[tuple[dict[str, Any], asyncio.subprocess.Process]]:
    """Yield the JSON line with which the app says that it is ready, and its process, which ends with its input."""
    # The user's own telemetry settings and proxies must not redirect the app's exports.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("OTEL_") and not name.lower().endswith("_proxy")
    }
    complaints = folder / "stderr.txt"
    with complaints.open("wb") as stderr:
        process = await asyncio.create_subprocess_exec(
            *command,
            cwd=folder,
            env={**inherited, "PYTHONHASHSEED": "0"},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,
        )
    assert process.stdin and process.stdout
    try:
        try:
            hello = json.loads(await asyncio.wait_for(process.stdout.readline(), start_seconds))
        except (TimeoutError, ValueError) as error:
            last = (complaints.read_text(errors="replace").strip() or "it said nothing").splitlines()[-1]
            raise AppFailure(f"The app did not start ({last}). Check its source and any edits to it.") from error
        yield hello, process
    finally:
        process.stdin.close()
        try:
            await asyncio.wait_for(process.wait(), STOP_SECONDS)
        except TimeoutError:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
