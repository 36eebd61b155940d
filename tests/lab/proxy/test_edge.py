"""The edge between a real client and a real server."""

import asyncio
import json
from contextlib import asynccontextmanager

import aiohttp
import pytest
from aiohttp import web

from crosscause.lab.http_server import serve
from crosscause.lab.proxy.edge import Edge, ProxyPort
from crosscause.lab.targets.faults import ProxyRule

CART = b'{"items": [{"quantity": 2}], "note": "quantity"}'


@asynccontextmanager
async def edge_with(**rule):
    seen = []

    async def app(request):
        seen.append(request)
        if request.path != "/api/cart":
            return web.Response(status=404)
        return web.Response(body=CART, content_type="application/json", headers={"set-cookie": "a=1"})

    proxy_port = ProxyPort("visitor", {"rule": ProxyRule(**{"path": "/api/*", **rule})} if rule else {})
    async with (
        serve(app) as upstream,
        Edge.for_local_app(upstream, "shop.test") as edge,
        edge.open(proxy_port) as address,
        aiohttp.ClientSession(proxy=address) as client,
    ):
        yield edge, client, seen


def fetch(sent=None, **rule):
    async def once():
        async with edge_with(**rule) as (edge, client, seen):
            async with client.get("http://shop.test/api/cart?x=%20", headers=sent) as reply:
                body = await reply.read()
            await asyncio.sleep(0.01)
            return reply, body, edge.exchanges[0], seen

    return asyncio.run(once())


def test_a_healthy_exchange_passes_unchanged_and_is_logged():
    reply, body, exchange, (request,) = fetch()
    log = exchange.as_log()
    assert (reply.status, body, exchange.faults) == (200, CART, set())
    assert (request.host, request.raw_path) == ("shop.test", "/api/cart?x=%20")
    assert log.request_id == reply.headers["x-request-id"] == request.headers["x-request-id"]
    assert log.trace_id in request.headers["traceparent"] == reply.headers["traceresponse"]
    for name in ("status", "bytes", "content_type", "header_bytes", "path", "request_header_bytes"):
        assert log.attributes[name] == log.attributes[f"upstream_{name}"]


def test_the_pages_own_trace_is_kept():
    traceparent = f"00-{'a' * 32}-{'b' * 16}-01"
    reply, _, exchange, (request,) = fetch({"traceparent": traceparent})
    assert (request.headers["traceparent"], exchange.trace_id) == (traceparent, "a" * 32)
    assert "traceresponse" not in reply.headers


@pytest.mark.parametrize(
    ("rule", "status", "body", "differs"),
    [
        ({"action": "error"}, 503, b"Service Unavailable", "status"),
        ({"action": "error", "status": 500, "body": "{}"}, 500, b"{}", "status"),
        ({"action": "block"}, 403, b"Forbidden", "status"),
        ({"action": "empty"}, 200, b"", "bytes"),
        ({"action": "truncate", "keep_bytes": 5}, 200, b'{"ite', "bytes"),
        ({"action": "invalid", "body": "<html>"}, 200, b"<html>", "bytes"),
        ({"action": "rename_field", "old": "quantity", "new": "n"}, 200, CART.replace(b"quantity", b"n", 1), "bytes"),
        ({"action": "replace_text", "old": "quantity", "new": "n"}, 200, CART.replace(b"quantity", b"n"), "bytes"),
        ({"action": "response_header", "headers": {"Content-Type": "text/plain"}}, 200, CART, "content_type"),
        ({"action": "response_header", "headers": {"set-cookie": None}}, 200, CART, "header_bytes"),
        ({"action": "request_header", "headers": {"user-agent": None}}, 200, CART, "request_header_bytes"),
        ({"action": "rewrite_url", "old": "/api", "new": "/v2"}, 404, b"", "path"),
    ],
)
def test_each_rule_changes_the_reply_and_shows_in_the_log_without_its_name(rule, status, body, differs):
    reply, received, exchange, _ = fetch(**rule)
    log = exchange.as_log()
    assert (reply.status, received, exchange.faults) == (status, body, {"rule"})
    assert log.attributes[differs] != log.attributes.get(f"upstream_{differs}")
    assert "rule" not in log.message + json.dumps(log.attributes) + str(reply.headers)


@pytest.mark.parametrize(
    "rule",
    [
        {"action": "error", "method": "post"},
        {"action": "error", "path": "/static/*"},
        {"action": "rename_field", "old": "absent", "new": "n"},
        {"action": "response_header", "headers": {"absent": None}},
    ],
)
def test_a_rule_that_changes_nothing_has_not_fired(rule):
    _, body, exchange, _ = fetch(**rule)
    assert (body, exchange.faults) == (CART, set())


def test_a_reply_without_a_type_is_given_none():
    reply, body, _, _ = fetch(action="response_header", headers={"content-type": None})
    assert (body, reply.headers.get("content-type")) == (CART, None)


def test_a_delay_is_the_edges_time_and_not_the_upstreams():
    _, body, exchange, _ = fetch(action="delay", delay_ms=200)
    assert body == CART
    assert exchange.sent.seconds - exchange.upstream.seconds >= 0.2


@pytest.mark.parametrize(("url", "logged"), [("http://shop.test/api/cart", [444]), ("http://other.test/", [])])
def test_a_reset_and_another_host_get_no_reply(url, logged):
    async def once():
        async with edge_with(action="reset") as (edge, client, seen):
            with pytest.raises(aiohttp.ClientConnectionError):
                await client.post(url)
            return [exchange.sent.status for exchange in edge.exchanges], seen

    assert asyncio.run(once()) == (logged, [])
