"""An address from a target file, ready to be called. No redirect is followed and no proxy is used."""

import json
import os
import ssl
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import aiohttp
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, retry_if_result, stop_after_attempt
from yarl import URL

from crosscause.errors import InputError
from crosscause.lab.http_server import MAX_BODY_BYTES
from crosscause.lab.targets.fields import is_sendable
from crosscause.lab.targets.site_settings import Address
from crosscause.lab.targets.variables import expand, expand_path

TRIES = 3
LONGEST_PAUSE_SECONDS = 10

_PASSING_TROUBLE = frozenset({429, 502, 503, 504})


class CallFailed(Exception):
    """The message completes a sentence that begins with the service's name."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _Reply(NamedTuple):
    status: int
    retry_after: str
    body: bytes


@dataclass(frozen=True)
class Endpoint:
    url: URL
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    tls: ssl.SSLContext | bool = True
    timeout_seconds: float = 15

    @classmethod
    def of(cls, address: Address, target_file: Path, key: str) -> "Endpoint":
        place = f"{target_file}: {key}"
        headers = {name: expand(value, f"{place}.headers").strip() for name, value in address.headers.items()}
        for name, value in headers.items():
            if not is_sendable(name, value):
                raise InputError(f"{place}.headers: {name!r} cannot be sent. Check its name, and keep it to one line.")
        tls: ssl.SSLContext | bool = True
        if address.ca_file:
            tls = _trusting(expand_path(address.ca_file, target_file.parent, f"{place}.ca_file"))
        return cls(parse_url(address.url, f"{place}.url"), headers, tls, address.timeout_seconds)

    async def call(
        self,
        client: aiohttp.ClientSession,
        method: str,
        path: str,
        *,
        accepted: Collection[int] = (),
        tries: int = TRIES,
        **options: Any,
    ) -> dict[str, Any]:
        """The JSON object in a reply that is a success or has an `accepted` status. Passing trouble is retried."""
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(aiohttp.ServerDisconnectedError)
            | retry_if_result(lambda reply: reply.status in _PASSING_TROUBLE),
            stop=stop_after_attempt(tries),
            wait=_pause,
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        try:
            reply: _Reply = await retrying(self._once, client, method, path, options)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise CallFailed(self.describe(error)) from error
        return _document(reply.status, reply.body, accepted)

    def describe(self, error: Exception) -> str:
        """Without the address, whose path may hold a secret."""
        if isinstance(error, TimeoutError):
            return f"did not answer within {self.timeout_seconds:g} s"
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            return "has a certificate that is not trusted (name its authority in `ca_file`)"
        if isinstance(error, aiohttp.ClientConnectorDNSError):
            return "has a name that cannot be resolved"
        if isinstance(error, aiohttp.ClientSSLError):
            return "does not speak TLS there"
        if isinstance(error, aiohttp.ClientConnectorError):
            return f"cannot be reached ({os.strerror(error.errno) if error.errno else 'no connection'})"
        return f"broke off its reply ({type(error).__name__})"

    async def _once(self, client: aiohttp.ClientSession, method: str, path: str, options: dict[str, Any]) -> _Reply:
        async with client.request(
            method,
            self.url.with_path(self.url.path.rstrip("/") + path, keep_query=True),
            headers=self.headers,
            ssl=self.tls,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(total=self.timeout_seconds),
            **options,
        ) as reply:
            body = bytearray()
            async for chunk in reply.content.iter_any():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise CallFailed(f"sent more than {MAX_BODY_BYTES // 2**20} MiB in one reply")
            return _Reply(reply.status, reply.headers.get("retry-after", ""), bytes(body))


def _pause(state: RetryCallState) -> float:
    asked = state.outcome.result().retry_after if state.outcome and not state.outcome.failed else ""
    return min(int(asked) if asked.isdecimal() else state.attempt_number / 4, LONGEST_PAUSE_SECONDS)


def parse_url(text: str, place: str) -> URL:
    filled = expand(text, place).strip()
    try:
        url = URL(filled)
        (url.host or "").encode("idna")  # The resolver would raise for an empty or overlong label.
    except ValueError:
        url = URL()
    if url.user or url.password:
        raise InputError(f"{place} holds a login. Send it as a header instead: Authorization: Basic ${{NAME}}.")
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError(f"{place}: {text!r} does not give an address. Write it as http://HOST:PORT or https://HOST.")
    return url


def _trusting(ca_file: Path) -> ssl.SSLContext:
    context = ssl.create_default_context()
    try:
        context.load_verify_locations(ca_file)
    except OSError as error:
        raise InputError(f"{ca_file}: is missing, or holds no certificate in PEM form. Correct `ca_file`.") from error
    return context


def _document(status: int, body: bytes, accepted: Collection[int]) -> dict[str, Any]:
    try:
        document = json.loads(body or b"{}")
    except (ValueError, RecursionError):
        document = None
    if status in (401, 403):
        raise CallFailed(f"answered {status} (check its `headers`)", status)
    if status >= 300 and not (status in accepted and isinstance(document, dict)):
        raise CallFailed(f"answered {status}{_reason(document)}", status)
    if not isinstance(document, dict):
        raise CallFailed("answered with something other than a JSON object (check its `url`)", status)
    return document


def _reason(document: Any) -> str:
    """Prometheus has `error`, OpenSearch `error.reason`, and Jaeger `errors[].msg` or `error.message`."""
    said = document.get("error") or document.get("errors") if isinstance(document, dict) else None
    said = said[0] if isinstance(said, list) else said
    said = said.get("reason") or said.get("msg") or said.get("message") if isinstance(said, dict) else said
    return f" ({str(said)[:200]})" if said else ""
