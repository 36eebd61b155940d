"""Doing several things at once, and stopping them in good order."""

import asyncio
import signal
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from types import FrameType
from typing import TypeVar

T = TypeVar("T")


@asynccontextmanager
async def together() -> AsyncIterator[asyncio.TaskGroup]:
    """A task group that raises its first failure as it is, so that a user's mistake stays one message."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def in_parallel(work: Callable[[], Coroutine[None, None, None]], jobs: int) -> None:
    async with together() as group:
        for _ in range(jobs):
            group.create_task(work())


def _stop_signals() -> list[signal.Signals]:
    """CI cancels a job with SIGTERM, and a closing terminal sends SIGHUP. What `nohup` ignores stays ignored."""
    stops = (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name))
    return [stop for stop in stops if signal.getsignal(stop) != signal.SIG_IGN]


def stop_as_on_ctrl_c() -> None:
    """So that a process that is told to stop still removes its drafts, which may hold unmasked secrets."""

    def interrupt(number: int, frame: FrameType | None) -> None:
        on_ctrl_c = signal.getsignal(signal.SIGINT)  # A running event loop has its own.
        (on_ctrl_c if callable(on_ctrl_c) else signal.default_int_handler)(signal.SIGINT, frame)

    for stop in _stop_signals():
        signal.signal(stop, interrupt)
    # A shell's background job ignores SIGINT, and then asyncio sets up no orderly stop. Blocking it ignores it too.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN and hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        signal.signal(signal.SIGINT, signal.default_int_handler)


def run_interruptibly(work: Coroutine[None, None, T]) -> T:
    """Run work whose clearing up must finish, such as putting flags back, however often it is told to stop."""
    earlier = {stop: signal.getsignal(stop) for stop in _stop_signals()}

    async def interruptible() -> T:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task

        def cancel_once() -> None:
            if not task.cancelling():
                task.cancel()

        for stop in earlier:
            signal.signal(stop, lambda *_: loop.call_soon_threadsafe(cancel_once))
        return await work

    try:
        return asyncio.run(interruptible())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    finally:
        for stop, handler in earlier.items():
            signal.signal(stop, handler)
