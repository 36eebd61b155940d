"""Sends a program's request on to the run's provider, with the key that the program never sees.

A reply is read to its end before the program gets any of it, so that a cut stream can be asked for again.
"""

import re
import time
import zlib
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx2

from crosscause.agents.command.replies import read_reply
from crosscause.agents.command.requests import Forwarded
from crosscause.agents.interruptions import LimitReached
from crosscause.agents.messages import ModelQuery, Reply, Responder
from crosscause.agents.prices import Prices
from crosscause.agents.providers import ModelSettings
from crosscause.agents.retries import REQUEST_SECONDS, RequestFailed, Retries, refusal
from crosscause.redaction.keys import without_keys

_BAD_KEY = re.compile("API_KEY_INVALID")
_NO_CREDIT = re.compile(
    r"insufficient_quota|exceeded_current_quota|billing_(hard_limit|error)|credit[ _]balance"
    r"|(spend|usage)[ _]limits?[ _](exceeded|reached)|reached your [\w ]*(usage|spend) limit"
    r'|"quotaId": *"[^"]*PerDay|enable billing'
)
_TOO_LONG = re.compile(r"context[ _](length|window|size)|prompt is too long|exceeds the maximum number of tokens", re.I)


class Rejected(LimitReached):
    """The provider finds fault with the request itself. The program is told, and may mend it."""

    def __init__(self, status: int, body: str) -> None:
        super().__init__(f"HTTP {status}: {body[:500]}")
        self.status, self.body = status, body
        self.too_long = status == 413 or bool(_TOO_LONG.search(body))


def as_sent(reply: Reply) -> tuple[bytes, str]:
    """The body and the media type that the provider answered with."""
    assert reply.provider_state
    return zlib.decompress(b64decode(reply.provider_state["body"])), reply.provider_state["media_type"]


class Relay(AsyncExitStack):
    """Use it as `async with Relay(settings)`. It passes a request that is in no provider's format on to `model`."""

    def __init__(self, settings: ModelSettings, model: Responder | None) -> None:
        super().__init__()
        self._settings, self._model, self.prices = settings, model, Prices(settings)
        self._key = settings.key()
        settings.keep_secrets()
        self._client = httpx2.AsyncClient(timeout=REQUEST_SECONDS, limits=httpx2.Limits(max_connections=None))
        self.push_async_callback(self._client.aclose)
        self._retries = Retries(settings)

    async def reply(self, question: ModelQuery, on_failure: Callable[[str], Awaitable[None]]) -> Reply:
        if not isinstance(question, Forwarded):
            assert self._model
            return await self._model.reply(question, on_failure)
        url, headers = self._destination(question)
        headers |= {name.lower(): value for name, value in self._settings.headers.items()}

        async def request() -> Reply:
            started = time.monotonic()
            try:
                response = await self._client.post(url, content=question.content, headers=headers)
                body = without_keys(response.content.decode(errors="replace"))
                if response.is_success:
                    return self._read(question, body, response.headers, time.monotonic() - started)
            except (httpx2.HTTPError, ValueError) as error:
                raise RequestFailed(f"{type(error).__name__}: {error}") from None
            status = response.status_code
            raise RequestFailed(f"HTTP {status}: {body}", _asked_wait(response.headers), self._final(status, body))

        return await self._retries.until_reply(request, on_failure)

    def _destination(self, question: Forwarded) -> tuple[str, dict[str, str]]:
        address, endpoint = (self._settings.address() or "").rstrip("/"), question.endpoint
        headers = {"content-type": "application/json"}
        match self._settings.provider:
            case "anthropic":
                headers |= {"anthropic-version": "2023-06-01", **question.headers, "x-api-key": self._key}
                return f"{address or 'https://api.anthropic.com'}/v1/{endpoint}", headers
            case "google":
                models = f"{address or 'https://generativelanguage.googleapis.com'}/v1beta/models"
                query = "?alt=sse" if endpoint.startswith("stream") else ""
                return f"{models}/{self._settings.model}:{endpoint}{query}", headers | {"x-goog-api-key": self._key}
        headers["authorization"] = f"Bearer {self._key}"
        return f"{address or 'https://api.openai.com/v1'}/{endpoint}", headers

    def _read(self, question: Forwarded, body: str, headers: httpx2.Headers, seconds: float) -> Reply:
        heard = read_reply(question.endpoint, body)
        sent = {
            "media_type": headers.get("content-type", "application/json"),
            "body": b64encode(zlib.compress(body.encode())).decode(),
        }
        return Reply(heard.text, heard.calls, self.prices.of_reply(heard.usage), round(seconds, 3), sent)

    def _final(self, status: int, body: str) -> Exception | None:
        bad_key, no_credit = bool(_BAD_KEY.search(body)), bool(_NO_CREDIT.search(body))
        redirected = status < 400
        if refused := refusal(self._settings, status, body, bad_key=bad_key, no_credit=no_credit, not_found=redirected):
            return refused
        return Rejected(status, body) if status < 500 and status not in (408, 409, 429) else None


def _asked_wait(headers: httpx2.Headers) -> float:
    asked, seconds = headers.get("retry-after", "0"), 0.0
    with suppress(ValueError, TypeError):
        is_number = re.fullmatch(r"[\d.]+", asked)
        seconds = float(asked) if is_number else (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
    return seconds
