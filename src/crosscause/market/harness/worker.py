"""One process of one service. Every one is forked from a process that has loaded this module."""

import asyncio
import gc
import mimetypes
import multiprocessing
import os
import signal
import socket
from pathlib import Path
from typing import Any

from aiohttp import web
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

from .. import services
from ..runtime.addresses import REPLICATED
from ..runtime.context import Context
from ..runtime.service import Service
from ..runtime.stores import Cache, Database, Ledger
from ..runtime.telemetry import Log, tracer_provider
from .plan import Instance

GRACE_SECONDS = 3

# Done before the forks, so that none repeats this work or copies all its memory for the collector.
mimetypes.init()
OTLPSpanExporter()  # It loads its HTTP client only now.
gc.freeze()


async def serve(instance: Instance, listener: socket.socket) -> None:
    """SIGTERM ends it after its requests. SIGQUIT, or the end of the harness, ends it at once."""
    name, loop = instance.service, asyncio.get_running_loop()
    provider = tracer_provider(name, instance.otlp)

    def leave() -> None:
        provider.force_flush()
        os._exit(0)

    harness = multiprocessing.parent_process()
    assert harness
    loop.add_reader(harness.sentinel, os._exit, 0)
    loop.add_signal_handler(signal.SIGQUIT, leave)
    replaced = asyncio.Event()
    loop.add_signal_handler(signal.SIGTERM, replaced.set)

    service = _load(instance)
    service.labels = {"version": instance.version} | ({"replica": instance.replica} if name in REPLICATED else {})
    tracer = provider.get_tracer("market") if service.traced else trace.NoOpTracer()
    log = Log(Path(f"logs/{name}-{instance.replica}.log"), {"service": name, **service.labels})
    databases = [await Database.open(name, server, tracer) for server in ("primary", "replica")]
    stores = databases[0], databases[1], Ledger(tracer), Cache(tracer)
    service.context = Context(f"{name}/{instance.version}", instance.files, tracer, log, *stores)
    app = web.Application()
    app.add_routes(service.routes)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    site = web.SockSite(runner, listener)
    await site.start()
    log.info("Started")
    tasks = [asyncio.create_task(_work(service))] if instance.replica == "a" else []
    await replaced.wait()
    for task in tasks:
        task.cancel()
    await site.stop()
    for _ in range(GRACE_SECONDS * 5):
        await asyncio.sleep(0.2)
        if not service.busy:
            break
    leave()


def _load(instance: Instance) -> Service:
    path = f"market/services/{instance.service}.py"
    module: dict[str, Any] = {"__name__": f"{services.__name__}.{instance.service}", "__package__": services.__name__}
    exec(compile(instance.files[path], path, "exec"), module)
    service: Service = module["service"]
    return service


async def _work(service: Service) -> None:
    await service.migrate()
    await asyncio.gather(*(loop() for loop in service.loops))
