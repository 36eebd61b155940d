"""The services' processes. A replica's socket outlives its process, so a deploy refuses no connection."""

import asyncio
import multiprocessing
import os
import signal
import socket
from dataclasses import replace
from multiprocessing.process import BaseProcess
from pathlib import Path

from .. import services
from ..runtime.addresses import REPLICATED
from .plan import Instance

NAMES = sorted(path.stem for path in Path(services.__file__).parent.glob("[a-z]*.py"))

# Forking from a process that has the libraries loaded makes a start cost milliseconds.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([f"{__package__}.worker"])


def replicas_of(service: str) -> str:
    return "ab" if service in REPLICATED else "a"


class Replicas:
    def __init__(self) -> None:
        self._sockets: dict[str, socket.socket] = {}
        self._current: dict[str, BaseProcess] = {}
        for name in (f"{service}-{replica}" for service in NAMES for replica in replicas_of(service)):
            self._sockets[name] = socket.socket(socket.AF_UNIX)
            self._sockets[name].bind(f"{name}.sock")
            self._sockets[name].listen(256)

    def start(self, instance: Instance) -> None:
        """The process that it replaces finishes its requests."""
        name = f"{instance.service}-{instance.replica}"
        if name in self._current:
            self._current[name].terminate()
        # All of the source would fill the pipe to the new process, and hold us up until it runs.
        own = f"market/services/{instance.service}.py"
        is_page = instance.service == "storefront"
        files = {path: text for path, text in instance.files.items() if path == own or (is_page and "/web/" in path)}
        instance = replace(instance, files=files)
        self._current[name] = _FORKS.Process(target=_main, args=(instance, self._sockets[name]))
        self._current[name].start()

    def stop(self) -> None:
        processes = _FORKS.active_children()
        for process in processes:
            os.kill(process.pid or 0, signal.SIGQUIT)
        for process in processes:
            process.join(20)
            process.kill()


def _main(instance: Instance, listener: socket.socket) -> None:
    from .worker import serve  # The harness itself has no need of all that this loads.

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    asyncio.new_event_loop().run_until_complete(serve(instance, listener))
