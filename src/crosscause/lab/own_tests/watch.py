"""Watches a target while somebody else's tests drive the browser, and makes evidence of what each test left."""

import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from crosscause.cases.case import Case, Manifest, new_case, new_case_id
from crosscause.cases.evidence import Evidence
from crosscause.cases.recording import Recording
from crosscause.cases.trace_context import request_context, response_context
from crosscause.errors import InputError
from crosscause.files.scratch import scratch_folder
from crosscause.ingest.components import with_seen_services
from crosscause.lab.freezing import Freezer
from crosscause.lab.own_tests.routing import Routing
from crosscause.lab.proxy.access_log import CLIENT_LEFT, CLOSED_WITHOUT_REPLY, ProxiedExchange
from crosscause.lab.proxy.edge import Edge, ProxyPort, rules_of
from crosscause.lab.recorder import open_app
from crosscause.lab.running.local_app import RunningApp
from crosscause.lab.running.site import RunningSite, SiteDown
from crosscause.lab.running.source import Source, write_source
from crosscause.lab.targets.faults import FaultSpec
from crosscause.lab.targets.target import Target
from crosscause.lab.telemetry.collected import Window

_NO_REPLY = (CLIENT_LEFT, CLOSED_WITHOUT_REPLY)


class NoSteps(InputError):
    """The test did nothing in the browser, so there is nothing to diagnose."""


@dataclass
class FrozenAttempt:
    """The evidence of one attempt of one test."""

    folder: Path
    notes: list[str]
    exchanges: list[ProxiedExchange]
    """Its own requests at the edge, without those of tests that ran beside it."""
    source: Source


@dataclass
class _Proxied:
    app: RunningApp | RunningSite
    edge: Edge
    proxy_port: ProxyPort
    routing: Routing


@dataclass
class Watch:
    """Without a target there is only the browser's side."""

    target: Target | None = None
    _proxied: _Proxied | None = None

    @property
    def routing(self) -> Routing | None:
        return self._proxied.routing if self._proxied else None

    @property
    def exchanges(self) -> list[ProxiedExchange]:
        return self._proxied.edge.exchanges if self._proxied else []

    async def freeze(
        self, traces: Sequence[Path], folder: Path, *, name: str | None = None, failure: str | None = None
    ) -> FrozenAttempt:
        """`failure` is the runner's word that the test failed. A trace alone does not show a plain `assert`."""
        proxied, freezer = self._proxied, self._freezer()
        with Recording() as recording:
            report = freezer.read(recording, traces)
            if not (journey := recording.journey) or not journey.steps:
                raise NoSteps("It took no step in the browser.")
            journey.name = freezer.text(name or journey.name)
            if failure and journey.status != "failed":
                journey.status, journey.error = "failed", freezer.text(failure)
            if proxied:
                recording.requests[:] = [
                    each for each in recording.requests if not proxied.edge.is_unrecorded(each.url)
                ]
            window = _window_of(recording)
            recording.freeze(folder)
        notes = [freezer.text(warning) for file in report.files for warning in file.warnings]
        if not proxied:
            return FrozenAttempt(folder, notes, [], {})
        meanwhile = [each for each in self.exchanges if window.start_ns <= each.time_ns <= window.end_ns]
        # The edge's own answers have no trace to wait for.
        unforwarded = {each.trace_id for each in meanwhile if not each.upstream_path}
        collected = await proxied.app.telemetry(replace(window, trace_ids=window.trace_ids - unforwarded))
        collected.window = collected.window or window.with_aftermath()
        collected.batches += proxied.proxy_port.page_telemetry.batches
        freezer.freeze_backend(collected, meanwhile, [], folder)
        # A request without a reply was told no trace id, so it may be anybody's.
        own = [each for each in meanwhile if each.trace_id in window.trace_ids or each.sent.status in _NO_REPLY]
        return FrozenAttempt(folder, [*notes, *collected.notes], own, proxied.app.source)

    def _freezer(self) -> Freezer:
        if not (proxied := self._proxied):
            return Freezer(self.target)
        # The case should speak of the app's address, not of a port that was open for a minute.
        renamed = {proxied.routing.address: proxied.edge.origin}
        return Freezer(self.target, replace(proxied.app.concealer(), renamed=renamed))


@asynccontextmanager
async def watching(
    target: Target | None, fault: FaultSpec | None = None, *, must_be_up: bool = True
) -> AsyncIterator[Watch]:
    if target is None:
        yield Watch()
        return
    proxy_port = ProxyPort("tests", rules_of([fault] if fault else []), stands_in=True)
    flags = [(fault.flag, None)] if fault and fault.flag else []
    async with open_app(target, (fault and fault.edits) or ()) as app, app.edge() as edge:
        try:
            if must_be_up:
                await app.ensure_up()
        except SiteDown as error:
            raise SiteDown(f"Before the first test: {error}") from error
        async with (
            app.prepared(0, flags),
            edge.open(proxy_port) as address,
            edge.open(proxy_port, secure=True) as tls_address,
        ):
            with scratch_folder() as scratch:
                refusal_file = scratch / "refused" if proxy_port.rules or _needs_proxy(target) else None
                routing = Routing(edge.upstreams, address, tls_address, edge.is_site, refusal_file)
                yield Watch(target, _Proxied(app, edge, proxy_port, routing))


def _needs_proxy(target: Target) -> bool:
    """Whether the app can only be reached as intended through the proxy."""
    site = target.settings.site
    return site is None or any(origin.headers or origin.served_by for origin in (site, *site.other_origins))


def case_of(target: Target | None, failing: FrozenAttempt, healthy: FrozenAttempt | None = None) -> Case:
    """Made beside the failing attempt's folder, from where the caller may add it to a suite."""
    evidence = Evidence.in_folder(failing.folder)
    assert evidence.journey
    manifest = Manifest(
        id=new_case_id(),
        alert=f"The test {evidence.journey.name} is failing.",
        app=target.name if target else None,
        journey=evidence.journey.name,
        components=with_seen_services(target.settings.components if target else [], evidence),
        versions={target.name: target.settings.version} if target else {},
        notes=failing.notes,
    )
    folder = failing.folder.with_name(manifest.id)
    with new_case(folder, manifest) as draft:
        shutil.copytree(failing.folder, draft / "evidence")
        if healthy:
            shutil.copytree(healthy.folder, draft / "healthy")
        write_source(failing.source, draft / "source")
    return Case.open(folder)


def _window_of(recording: Recording) -> Window:
    assert recording.journey
    timed = [(step.time_ns, step.duration_ms) for step in recording.journey.steps]
    timed += [(request.time_ns, request.duration_ms) for request in recording.requests]
    spans = [(start, start + round((took or 0) * 1e6)) for start, took in timed if start] or [(0, 0)]
    contexts = (read(request) for request in recording.requests for read in (request_context, response_context))
    trace_ids = frozenset(context.trace_id for context in contexts if context)
    return Window(min(start for start, _ in spans), max(end for _, end in spans), trace_ids)
