"""Limits on an attempt and on a run. The most that a request could cost is set aside before it is sent."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pydantic import Field

from crosscause.agents.defaults import DEFAULT_SECONDS, DEFAULT_TURNS
from crosscause.cases.attempt import Usage
from crosscause.cases.taxonomy import Strict
from crosscause.money import dollars


class Limits(Strict):
    """The limits on one attempt."""

    turns: int = Field(default=DEFAULT_TURNS, ge=1)
    seconds: float = Field(default=DEFAULT_SECONDS, gt=0)
    tokens: int | None = None
    dollars: float | None = None


class Purse:
    """Tokens and dollars that may be spent. `refusal` is the exception raised when they would not suffice."""

    def __init__(self, refusal: type[Exception], tokens: int | None = None, dollars: float | None = None) -> None:
        self.refusal, self.tokens, self.dollars = refusal, tokens, dollars
        self._spent_tokens, self._spent_dollars = 0, 0.0
        self._reserved: list[Usage] = []
        self._released = asyncio.Event()

    @property
    def limited(self) -> bool:
        return self.tokens is not None or self.dollars is not None

    def charge(self, usage: Usage) -> None:
        self._spent_tokens += usage.tokens
        self._spent_dollars += usage.dollars or 0

    def shortfall(self, *wanted: Usage) -> str | None:
        """Which limit these requests could break, in words."""
        tokens = self._spent_tokens + sum(usage.tokens for usage in wanted)
        if self.tokens is not None and tokens > self.tokens:
            return f"{self._spent_tokens:,} of {self.tokens:,} tokens are spent, and more could reach {tokens:,}"
        cost = self._spent_dollars + sum(usage.dollars or 0 for usage in wanted)
        if self.dollars is not None and cost > self.dollars:
            spent = f"{dollars(self._spent_dollars)} of {dollars(self.dollars)}"
            return f"{spent} is spent, and more could reach {dollars(cost)}"
        return None

    @asynccontextmanager
    async def reserve(self, most: Usage) -> AsyncIterator[None]:
        """Wait while only others' reservations are in the way, since they rarely spend all they set aside."""
        while self.shortfall(most, *self._reserved):
            if reason := self.shortfall(most):
                raise self.refusal(f"The budget is used up: {reason}.")
            self._released.clear()
            await self._released.wait()
        self._reserved.append(most)
        try:
            yield
        finally:
            self._reserved.remove(most)
            self._released.set()
