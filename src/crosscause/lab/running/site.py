"""An app that somebody else runs. It offers the lab what a local app does, by way of the target file's addresses."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import aiohttp

from crosscause.errors import InputError
from crosscause.files import read_document
from crosscause.ingest.values import mappings, text
from crosscause.lab.http_client import Endpoint, parse_url
from crosscause.lab.proxy.edge import Edge
from crosscause.lab.proxy.upstream import Upstream
from crosscause.lab.running.flagd import Flags
from crosscause.lab.running.local_app import FlagSetting
from crosscause.lab.running.source import Source
from crosscause.lab.targets.site_settings import Origin, Site
from crosscause.lab.targets.target import Target
from crosscause.lab.targets.variables import expand_path, variables_in
from crosscause.lab.telemetry.collected import Collected, Window
from crosscause.lab.telemetry.collector import Collector
from crosscause.redaction.concealing import Concealer

SHORTEST_STORED_SECRET = 16


class SiteDown(InputError):
    """The site did not answer at all."""


@dataclass
class RunningSite:
    target: Target
    site: Site
    upstreams: list[Upstream]
    login: dict[str, Any] | None
    flags: Flags | None
    collector: Collector
    client: aiohttp.ClientSession
    source: Source = field(default_factory=dict)

    def edge(self) -> AbstractAsyncContextManager[Edge]:
        return Edge.for_site(self.upstreams, self.site.unrecorded)

    @asynccontextmanager
    async def prepared(self, seed: int, flags: Sequence[FlagSetting]) -> AsyncIterator[None]:
        """Its flags are on for everybody. Its stores and its other users are beyond us."""
        async with self.flags.turned_on([flag for flag, _ in flags]) if self.flags else nullcontext():
            self.collector.forget()
            yield

    async def shop_around(self, base_url: str, seed: int, count: int, user_agent: str) -> None:
        """A site has its own users."""

    async def telemetry(self, window: Window) -> Collected:
        return await self.collector.collect(window)

    async def fired(self) -> set[tuple[str, str]]:
        """A site does not say which flags took effect. Their evidence does."""
        return set()

    def concealer(self) -> Concealer:
        settings = self.target.settings
        stores = (settings.telemetry.jaeger, settings.telemetry.prometheus, settings.telemetry.opensearch)
        addresses = [self.site, *self.site.other_origins, *stores, settings.flags and settings.flags.api]
        headers = [value for address in addresses if address for value in address.headers.values()]
        secrets = [*variables_in(*headers).values(), *_tokens_in(self.login or {}, settings.public_cookies)]
        if not (self.flags and settings.flags):
            return Concealer(secrets)
        # A flag that is called `checkout` gives nothing away, and masking that word would ruin the evidence.
        names = [name for name in self.flags.names if not (name.isalpha() and name.islower()) and len(name) > 3]
        return Concealer(secrets, [*names, *settings.flags.mask])

    async def ensure_up(self) -> None:
        """Any status will do: the journey's own steps judge that."""
        upstream = self.upstreams[0]
        server = upstream.server
        try:
            async with (
                asyncio.timeout(server.timeout_seconds),
                self.client.get(
                    server.url, headers=upstream.with_own_headers([]), ssl=server.tls, allow_redirects=False
                ),
            ):
                pass
        except (aiohttp.ClientError, TimeoutError) as error:
            with suppress(InputError):  # A flag that a killed capture left on may be why.
                async with self.prepared(0, []):
                    pass
            remedy = f"Start it, or correct `site.url` in {self.target.path}."
            raise SiteDown(f"{server.url.origin()} {server.describe(error)}. {remedy}") from error


@asynccontextmanager
async def open_site(target: Target, site: Site) -> AsyncIterator[RunningSite]:
    path, settings = target.path, target.settings
    others = {f"site.other_origins[{number}]": origin for number, origin in enumerate(site.other_origins)}
    origins = {"site": site, **others}
    upstreams = [_upstream(site, origin, path, key) for key, origin in origins.items()]
    login = _read_login(expand_path(site.login, path.parent, f"{path}: site.login")) if site.login else None
    async with (
        aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar(), max_field_size=2**16) as client,
        Collector.open(settings.telemetry, path, client) as collector,
    ):
        flags = Flags(settings.flags, path, client) if settings.flags else None
        yield RunningSite(target, site, upstreams, login, flags, collector, client)


def _upstream(site: Site, origin: Origin, target_file: Path, key: str) -> Upstream:
    named = Endpoint.of(origin, target_file, key)
    served_by = parse_url(origin.served_by, f"{target_file}: {key}.served_by") if origin.served_by else named.url
    return Upstream(named.url.origin(), replace(named, url=served_by), site.trace_headers, named.url.raw_path)


def _read_login(path: Path) -> dict[str, Any]:
    remedy = f"Log in once with: python -m playwright codegen --save-storage={path} URL"
    if not path.is_file():
        raise InputError(f"{path}: the saved login is missing. {remedy}")
    state = read_document(path)
    parts = [state[key] for key in ("cookies", "origins") if key in state] if isinstance(state, dict) else []
    if not parts or not all(isinstance(part, list) for part in parts):
        raise InputError(f"{path}: is not a Playwright storage state. {remedy}")
    return dict(state)


def _tokens_in(login: dict[str, Any], public_cookies: Sequence[str]) -> list[str]:
    items = [item for origin in mappings(login.get("origins")) for item in mappings(origin.get("localStorage"))]
    for cookie in mappings(login.get("cookies")):
        if not any(fnmatchcase(text(cookie.get("name")), pattern) for pattern in public_cookies):
            items.append(cookie)
    return list(filter(_may_be_a_token, (text(item.get("value")) for item in items)))


def _may_be_a_token(value: str) -> bool:
    return len(value) >= SHORTEST_STORED_SECRET and " " not in value and not value.startswith(("{", "[", "/", "http"))
