"""Asking a provider until it replies, for our own requests and for an outside program's alike."""

import asyncio
import random
import re
import time
from collections.abc import Awaitable, Callable

from crosscause.agents.interruptions import NO_REPLY, InfrastructureError, ModelRefused
from crosscause.agents.messages import Reply
from crosscause.agents.providers import PROVIDERS, ModelSettings
from crosscause.plurals import several
from crosscause.redaction.keys import storable

FIRST_BACKOFF_SECONDS = 0.5
LONGEST_BACKOFF_SECONDS = 60
LONGEST_WAIT_SECONDS = 300
REQUEST_SECONDS = 600
FAILED_FINISHES = frozenset({"error", "abort", "aborted", "cancelled", "failed", "insufficient_system_resource"})
"""Finish reasons with which a server reports its own failure under status 200."""
_NO_SUCH_MODEL = re.compile(
    r"model_not_found|have access to (the )?model|not a valid model ID|model identifier is invalid", re.IGNORECASE
)


class RequestFailed(Exception):
    def __init__(self, problem: str, asked_wait: float = 0, final: Exception | None = None) -> None:
        """`final` is raised in place of another try, where none could succeed."""
        self.problem, self.asked_wait, self.final = storable(problem)[:500], asked_wait, final


class Retries:
    """Retries one model's requests. Its attempts share one, so that a Retry-After holds back all of them."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._quiet_until = 0.0

    async def until_reply(
        self, request: Callable[[], Awaitable[Reply]], on_failure: Callable[[str], Awaitable[None]]
    ) -> Reply:
        tries, backoff = self._settings.retries + 1, FIRST_BACKOFF_SECONDS
        for failures in range(tries):
            if failures:
                backoff = min(backoff * 2, LONGEST_BACKOFF_SECONDS)
                await asyncio.sleep(backoff * random.uniform(0.25, 0.5))
            while (wait := self._quiet_until - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            try:
                return await request()
            except RequestFailed as failed:
                await on_failure(problem := failed.problem)
                if failed.final:
                    raise failed.final from None
                asked_wait = min(failed.asked_wait, LONGEST_WAIT_SECONDS)
                self._quiet_until = max(self._quiet_until, time.monotonic() + asked_wait)
        raise InfrastructureError(f"{NO_REPLY} {self._settings.name} in {several(tries, 'try')}. {problem}")


def refusal(
    settings: ModelSettings, status: int | None, said: str, *, bad_key: bool, no_credit: bool, not_found: bool
) -> ModelRefused | None:
    """What stops the whole run, by the status or by what the answer says."""
    if status in (400, 403) and _NO_SUCH_MODEL.search(said):
        return ModelRefused(
            f"{settings.name} does not exist, or this account may not use it (HTTP {status}). "
            "Check its name, and the account's access to it."
        )
    if bad_key or status in (401, 403):
        provider = PROVIDERS[settings.provider]
        what = provider.key_variables[0] if provider.format or settings.own_key() else "your cloud credentials"
        return ModelRefused(f"{settings.name} refused the API key (HTTP {status}). Check {what}.")
    if no_credit or status == 402:
        return ModelRefused(
            f"{settings.name}: the account has no quota left, or has reached its spend limit. "
            "Add credit or raise the limit, then run this again."
        )
    if not_found or status == 404:
        return ModelRefused(f"{settings.name} was not found (HTTP {status}). Check its name and --base-url.")
    return None
