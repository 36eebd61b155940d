"""Traces from Jaeger: the journey's own by their ids, and everybody else's by time.

Jaeger 2.21 can only be searched through `/api/v3`. Older servers are asked through `/api`, since their `/api/v3`
differs from version to version.
"""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import aiohttp

from crosscause.concurrency import together
from crosscause.ingest.values import Json, hex_id, mapping, mappings, sequence
from crosscause.lab.http_client import CallFailed, Endpoint
from crosscause.lab.targets.site_settings import Jaeger
from crosscause.lab.telemetry.collected import Collected, Window

AT_ONCE = 8
NARROWEST_MICROSECONDS = 1000

_JAEGER_ITSELF = frozenset({"jaeger", "jaeger-query", "jaeger-all-in-one"})

Traces = dict[str | None, list[Json]]
"""By trace id, the entries of a reply that hold the trace's spans."""


class _ClassicApi:
    prefix, services_key = "/api", "data"

    def query(self, service: str, start: int, end: int, limit: int) -> dict[str, str | int]:
        return {"service": service, "start": start, "end": end, "limit": limit}

    def traces(self, reply: Json) -> Traces:
        return {hex_id(trace.get("traceID"), 32): [trace] for trace in mappings(reply.get("data"))}

    def count_spans(self, entry: Json) -> int:
        return len(sequence(entry.get("spans")))

    def document(self, entries: list[Json]) -> Json:
        return {"data": entries, "total": 0, "errors": None}


class _V3Api:
    """It answers in OTLP, with the spans of all traces in one list."""

    prefix, services_key = "/api/v3", "services"

    def query(self, service: str, start: int, end: int, limit: int) -> dict[str, str | int]:
        times = {"query.startTimeMin": _rfc3339(start), "query.startTimeMax": _rfc3339(end)}
        return {"query.serviceName": service, **times, "query.searchDepth": limit}

    def traces(self, reply: Json) -> Traces:
        traces: Traces = defaultdict(list)
        for resource in mappings(mapping(reply.get("result")).get("resourceSpans")):
            for scope in mappings(resource.get("scopeSpans")):
                for span in mappings(scope.get("spans")):
                    entry = {**resource, "scopeSpans": [{**scope, "spans": [span]}]}
                    traces[hex_id(span.get("traceId"), 32)].append(entry)
        return traces

    def count_spans(self, entry: Json) -> int:
        return 1

    def document(self, entries: list[Json]) -> Json:
        return {"resourceSpans": entries}


def _rfc3339(microseconds: int) -> str:
    return f"{datetime.fromtimestamp(0, UTC) + timedelta(microseconds=microseconds):%Y-%m-%dT%H:%M:%S.%fZ}"


@dataclass
class JaegerStore:
    settings: Jaeger
    endpoint: Endpoint
    client: aiohttp.ClientSession
    _known_api: _ClassicApi | _V3Api | None = None
    name = "Jaeger"

    async def count(self, window: Window) -> int | None:
        """None while it has no trace of the journey."""
        api = await self._api()
        spans = sum(api.count_spans(entry) for trace in (await self._own(window)).values() for entry in trace)
        return spans if spans or not window.trace_ids else None

    async def pull(self, window: Window, collected: Collected) -> None:
        api, traces = await self._api(), await self._own(window)
        if window.trace_ids and not traces:
            collected.partial("Jaeger has none of the journey's traces (check sampling and `site.trace_headers`)")
        try:
            for service in await self._services():
                await self._search(service, window.start_ns // 1000, window.end_ns // 1000, traces, collected)
        finally:
            collected.add_documents("jaeger", [api.document([entry for trace in traces.values() for entry in trace])])

    async def _api(self) -> _ClassicApi | _V3Api:
        """A server without `/api/services` answers 404 there, or with its web page."""
        if self._known_api is None:
            try:
                await self._get("/api/services")
                self._known_api = _ClassicApi()
            except CallFailed as failure:
                if failure.status not in (200, 404):
                    raise
                await self._get("/api/v3/services")
                self._known_api = _V3Api()
        return self._known_api

    async def _own(self, window: Window) -> Traces:
        api, slots = await self._api(), asyncio.Semaphore(AT_ONCE)

        async def fetch(trace_id: str) -> Traces:
            async with slots:  # A static file has no trace, so 404 is an ordinary answer.
                return api.traces(await self._get(f"{api.prefix}/traces/{trace_id}", accepted=[404]))

        async with together() as group:
            tasks = [group.create_task(fetch(trace_id)) for trace_id in sorted(window.trace_ids)]
        return {trace_id: trace for task in tasks for trace_id, trace in task.result().items()}

    async def _services(self) -> list[str]:
        if self.settings.services is not None:
            return self.settings.services
        api = await self._api()
        listed = sequence((await self._get(f"{api.prefix}/services")).get(api.services_key))
        return sorted(set(map(str, listed)) - _JAEGER_ITSELF)

    async def _search(self, service: str, start: int, end: int, traces: Traces, collected: Collected) -> None:
        """The API has a limit but no pages, so a span of time that fills the limit is searched in halves."""
        api, size, most = await self._api(), self.settings.page_size, self.settings.max_traces
        # /api/v3 answers 404 when it finds nothing.
        reply = await self._get(f"{api.prefix}/traces", params=api.query(service, start, end, size), accepted=[404])
        found = api.traces(reply)
        for error in mappings(reply.get("errors"))[:1]:
            if not found:
                raise CallFailed(f"reported an error ({str(error.get('msg'))[:200]})")
            collected.partial(f"Jaeger reported an error ({str(error.get('msg'))[:200]})")
        for trace_id, trace in found.items():
            if trace_id not in traces and len(traces) >= most:
                collected.partial(f"Jaeger has more than `max_traces` ({most:,}) for this time")
                return
            traces.setdefault(trace_id, trace)
        if len(found) < size:
            return
        if end - start <= NARROWEST_MICROSECONDS:
            collected.partial(f"Jaeger has more than `page_size` ({size:,}) traces of {service} at one moment")
            return
        for half in ((start, (start + end) // 2), ((start + end) // 2, end)):
            await self._search(service, *half, traces, collected)

    async def _get(self, path: str, **options: Any) -> Json:
        return await self.endpoint.call(self.client, "GET", path, **options)
