"""An attempt's time limit. It stands still while we wait on a provider, so an outage cannot run it out."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from crosscause.agents.interruptions import LimitReached


class TimeLimit:
    def __init__(self, seconds: float) -> None:
        self.limit = self._left = seconds
        self._timeout: asyncio.Timeout | None = None
        self._pauses = 0
        self._now = time.monotonic

    @property
    def seconds_left(self) -> float:
        deadline = self._timeout.when() if self._timeout else None
        return self._left if deadline is None else deadline - self._now()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._now = asyncio.get_running_loop().time  # An agent on a thread of its own has no loop to ask.
        timeout = asyncio.timeout(self._left)
        try:
            async with timeout as self._timeout:
                yield
        except TimeoutError:
            if not timeout.expired():
                raise
            raise self._ran_out() from None
        finally:
            self._timeout = None

    @contextmanager
    def paused(self) -> Iterator[None]:
        if self.seconds_left <= 0:
            raise self._ran_out()
        self._left, self._pauses = self.seconds_left, self._pauses + 1
        self._schedule()
        try:
            yield
        finally:
            self._pauses -= 1
            self._schedule()

    def charge(self, seconds: float) -> None:
        """Count the time that a successful reply took. Call it while paused."""
        self._left -= seconds

    def _schedule(self) -> None:
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(None if self._pauses else self._now() + self._left)

    def _ran_out(self) -> LimitReached:
        return LimitReached(f"The time limit of {self.limit:g} s ran out.")
