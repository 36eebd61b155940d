"""What a site needs of the edge: HTTPS, compression, streams, WebSockets, and no way to anywhere else."""

import asyncio
import gzip
import ssl
import zlib
from contextlib import asynccontextmanager

import aiohttp
import brotli
import pytest
import zstandard
from aiohttp import web
from yarl import URL

from crosscause.lab.browser.chromium import launch
from crosscause.lab.browser.visit import take_journey
from crosscause.lab.http_client import Endpoint
from crosscause.lab.proxy.compression import through_coding
from crosscause.lab.proxy.edge import Edge, ProxyPort
from crosscause.lab.proxy.upstream import Upstream
from crosscause.lab.targets.faults import Patch, ProxyRule
from crosscause.lab.targets.journey import JourneyPlan
from tests.support.site import serving, tls_for_localhost

ORIGIN = "https://site.test"
CODINGS = {
    "gzip": (gzip.compress, gzip.decompress),
    "deflate": (zlib.compress, zlib.decompress),
    "br": (brotli.compress, brotli.decompress),
    "zstd": (zstandard.compress, zstandard.decompress),
}
LIVE_PAGE = """<!doctype html><link rel="icon" href="data:,"><p id="socket"></p><p id="stream"></p>
<p id="other"></p><script>
const live = new WebSocket(`wss://${location.host}/socket`, ["chat"]);
live.onopen = () => live.send("hello");
live.onmessage = (event) => socket.textContent += event.data;
live.onclose = (event) => socket.textContent += ` ${live.protocol} ${event.code} ${event.reason}`;
fetch("/stream").then((reply) => reply.body.getReader().read())
    .then(({value}) => stream.textContent = new TextDecoder().decode(value));
fetch("/upload/spans");
fetch("OTHER", {mode: "no-cors"}).catch(() => other.textContent = "refused");
</script>"""


async def app(request):
    match request.path:
        case "/socket":
            socket = web.WebSocketResponse(protocols=["chat"])
            await socket.prepare(request)
            await socket.send_str((await socket.receive_str()).upper())
            await socket.close(code=4001, message=b"bye")
            return socket
        case "/stream":
            stream = web.StreamResponse(headers={"content-type": "text/event-stream"})
            await stream.prepare(request)
            await stream.write(b"data: first\n\n")
            await asyncio.sleep(3600)
        case "/moved":
            return web.Response(status=302, headers={"location": request.query["to"], "set-cookie": "a=1; Domain=x"})
        case "/page":
            return web.Response(text=LIVE_PAGE.replace("OTHER", request.query["other"]), content_type="text/html")
    return web.json_response(dict(request.headers), headers={"x-request-id": "theirs"})


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    tls, authority = tls_for_localhost(tmp_path_factory.mktemp("tls"))
    with serving(app, tls) as port:
        trust = ssl.create_default_context(cafile=authority)
        yield Endpoint(URL(f"https://localhost:{port}"), {"X-Gate": "secret"}, trust)


@pytest.fixture
def elsewhere():
    """A server that the target does not list, and the requests that reached it."""
    seen = []

    async def note(request):
        seen.append(request)
        return web.Response()

    with serving(note) as port:
        yield f"http://127.0.0.1:{port}", seen


@asynccontextmanager
async def through(server, proxy_port=None, **upstream):
    proxy_port = proxy_port or ProxyPort()
    async with (
        Edge.for_site([Upstream(URL(ORIGIN), server, **upstream)]) as edge,
        edge.open(proxy_port) as address,
        aiohttp.ClientSession(
            address if proxy_port.stands_in else ORIGIN,
            proxy=None if proxy_port.stands_in else address,
            connector=aiohttp.TCPConnector(ssl=False),
        ) as client,
    ):
        yield edge, client, address


def test_a_site_gets_its_own_name_its_headers_and_the_trace_in_each_form(site):
    async def once():
        async with through(site, trace_headers=["b3", "uber-trace-id"]) as (edge, client, _):
            return await (await client.get("/echo")).json(), edge.exchanges[0]

    seen, exchange = asyncio.run(once())
    seen = {name.lower(): value for name, value in seen.items()}
    assert (seen["host"], seen["x-gate"], "traceparent" in seen) == ("site.test", "secret", False)
    assert seen["b3"].split("-")[0] == seen["uber-trace-id"].split(":")[0] == exchange.trace_id
    assert exchange.request_id == "theirs"
    assert "secret" not in repr(exchange)


def test_a_certificate_that_is_not_trusted_is_not_passed_over(site):
    async def once():
        async with through(Endpoint(site.url)) as (_, client, _):
            return (await client.get("/echo")).status

    assert asyncio.run(once()) == 502


def test_a_redirect_is_passed_on_and_never_followed(site, elsewhere):
    async def once():
        async with through(site) as (edge, client, _):
            await client.get("/moved", params={"to": elsewhere[0]}, allow_redirects=False)
            with pytest.raises(aiohttp.ClientError):
                await client.ws_connect("/moved", params={"to": elsewhere[0]})
            return [exchange.sent.status for exchange in edge.exchanges]

    assert (asyncio.run(once()), elsewhere[1]) == ([302, 302], [])


def test_a_port_that_stands_in_for_the_site_keeps_the_browser_with_it(site):
    async def once():
        async with through(site, ProxyPort(stands_in=True)) as (_, client, address):
            moved = await client.get("/moved", params={"to": f"{ORIGIN}/next"}, allow_redirects=False)
            assert (moved.headers["location"], moved.headers["set-cookie"]) == (f"{address}/next", "a=1")
            seen = await (await client.post("/echo", headers={"origin": address})).json()
            assert {name.lower(): value for name, value in seen.items()}["origin"] == ORIGIN

    asyncio.run(once())


def test_a_stream_is_not_held_back_by_a_rule_for_bodies(site):
    async def once():
        rules = {"cut": ProxyRule(action="truncate", path="/*"), "patch": Patch(path="/*", find="f", replace="")}
        async with through(site, ProxyPort(rules=rules)) as (_, client, _), client.get("/stream") as reply:
            return await reply.content.readline()

    assert asyncio.run(once()) == b"data: first\n"


@pytest.mark.parametrize("coding", CODINGS)
def test_a_compressed_body_is_changed_and_stays_compressed(coding):
    compress, decompress = CODINGS[coding]
    body = compress(b"some script")
    assert decompress(through_coding(body, coding, bytes.upper)) == b"SOME SCRIPT"
    assert through_coding(body, coding, bytes.lower) is body
    assert through_coding(b"not compressed at all", coding, bytes.upper) == b"not compressed at all"


def test_chromium_has_its_socket_and_its_stream_and_reaches_nothing_else(site, elsewhere, tmp_path):
    texts = {"#socket": "HELLO chat 4001 bye", "#stream": "data: first", "#other": "refused"}
    steps = [{"goto": f"/page?other={elsewhere[0]}"}, *({"expect": at, "text": text} for at, text in texts.items())]
    plan = JourneyPlan(name="live", steps=steps, timeout_ms=600_000, settle_ms=60_000)

    async def once():
        async with launch() as browser, Edge.for_site([Upstream(URL(ORIGIN), site)], ["/upload/*"]) as edge:
            return await take_journey(browser, edge, plan, "visitor", (), tmp_path / "visit.har"), edge

    visit, edge = asyncio.run(once())
    assert visit.journey.error is None
    assert (edge.refused, elsewhere[1]) == ({elsewhere[0]}, [])
    assert {exchange.path.partition("?")[0]: exchange.sent.status for exchange in edge.exchanges} == {
        "/page": 200,
        "/socket": 101,
        "/stream": 200,
    }
    assert '"https://site.test/upload/spans"' not in visit.har.read_text()
    assert visit.page_evidence.storage == []
