"""An app on real servers. Each run starts it anew, and deploys changes to it for minutes before the journey."""

import asyncio
import json
import random
import sys
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from crosscause.cases.records import Change
from crosscause.files.scratch import scratch_folder
from crosscause.lab.http_server import serve
from crosscause.lab.running.local_app import START_SECONDS, app_process
from crosscause.lab.running.rollout import Release, Routine, changes_for, releases
from crosscause.lab.running.source import AppFailure, Source, read_source
from crosscause.lab.targets.faults import FaultSpec
from crosscause.lab.targets.target import Target
from crosscause.lab.telemetry.collected import Collected, Window
from crosscause.lab.telemetry.otlp_receiver import Receiver
from crosscause.market.harness.plan import Deploy, Plan

# Shares of `history_seconds`: before the first release train, between the two, and after the second.
QUIET, BETWEEN, SETTLING = 0.3, 0.4, 0.3
# A rehearsal needs no record of what is normal.
QUIET_IN_REHEARSAL, BETWEEN_IN_REHEARSAL = 0.04, 0.08


@dataclass
class DeployedApp:
    host: str
    base_url: str
    started_ns: int
    source: Source
    changes: list[Change]
    process: asyncio.subprocess.Process
    receiver: Receiver
    logs: Path

    async def finish(self) -> tuple[Collected, dict[str, Any]]:
        """Stop it, and return all its telemetry and the facts that a journey's `aftermath` can name."""
        window = Window(self.started_ns, time.time_ns())
        last_line, _ = await self.process.communicate(b"")
        if self.process.returncode or not last_line:
            raise AppFailure("The app failed during the journey. Start it by hand to see why.")
        # nginx's errors quote the Host header, which is our port's and not the name that the browser used.
        ours = self.base_url.removeprefix("http://").encode()
        logs = {f"logs/{path.name}": path.read_bytes() for path in sorted(self.logs.iterdir())}
        files = {name: content.replace(ours, self.host.encode()) for name, content in logs.items() if content}
        return Collected(window, self.receiver.batches, files), json.loads(last_line)


@asynccontextmanager
async def deploy_app(
    target: Target, faults: Sequence[FaultSpec], seed: int, routine: Routine, visitor: str, *, traced: bool
) -> AsyncIterator[DeployedApp]:
    """Yields when the app's history is over. Its other users keep coming."""
    app, receiver = target.settings.app, Receiver()
    assert app and app.history_seconds
    original = read_source(app)
    rollout = list(releases(original, changes_for(target, faults, seed, routine), seed))
    plan = _schedule(rollout, app.history_seconds, seed, rehearsal=routine == "none")
    plan.visitor, plan.flags = visitor, [fault.flag.name for fault in faults if fault.flag]
    with scratch_folder() as scratch:
        async with serve(receiver.handle) as otlp:
            plan.otlp, plan.logs = otlp if traced else None, str(scratch / "logs")
            (scratch / "plan.json").write_bytes(msgspec.json.encode(plan))
            command = [sys.executable, "-m", app.package, "--plan", str(scratch / "plan.json")]
            async with app_process(command, scratch, 2 * plan.seconds + START_SECONDS) as (hello, process):
                source = {**original, **{name: text for each in rollout for name, text in each.files.items()}}
                changes = [_change(each, **done) for each, done in zip(rollout, hello["deploys"], strict=True)]
                base_url, started_ns = hello["base_url"], hello["started_ns"]
                yield DeployedApp(
                    target.host, base_url, started_ns, source, changes, process, receiver, Path(plan.logs)
                )


def _schedule(rollout: Sequence[Release], seconds: float, seed: int, *, rehearsal: bool) -> Plan:
    """Changes go out together, in two trains, so that the time at which trouble began does not name one of them."""
    quiet = seconds * (QUIET_IN_REHEARSAL if rehearsal else QUIET)
    between = seconds * (BETWEEN_IN_REHEARSAL * (len(rollout) > 1) if rehearsal else BETWEEN)
    deploys = [
        Deploy(
            quiet + between * (2 * number // len(rollout)),
            release.change.service,
            release.version,
            {name: content.decode() for name, content in release.files.items()},
            release.change.canary,
        )
        for number, release in enumerate(rollout)
    ]
    flags_second = quiet + between * random.Random(f"flags {seed}").random()
    return Plan(seed, quiet + between + seconds * SETTLING, deploys=deploys, flags_second=flags_second)


def _change(release: Release, time_ns: int, replicas: str) -> Change:
    change = release.change
    return Change(
        time_ns=time_ns,
        service=change.service,
        kind=change.kind,
        summary=change.summary + (f" [replica {replicas} only]" if change.canary else ""),
        reference=release.version,
        diff=release.diff,
    )
