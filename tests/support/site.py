"""A small site that knows nothing of Crosscause, with stand-ins for its flag API, Jaeger, Prometheus and OpenSearch."""

import asyncio
import gzip
import json
import ssl
import threading
import time
from contextlib import contextmanager
from datetime import datetime

from aiohttp import web

from crosscause.lab.proxy.tunnel import self_signed

FLAGS = {
    "flags": {
        "tillJammed": {"state": "ENABLED", "variants": {"on": True, "off": False}, "defaultVariant": "off"},
        "tillShare": {"state": "DISABLED", "variants": {"none": 0, "100%": 1}, "defaultVariant": "none"},
    }
}
RECEIPT = "Hq3xv5s7pkxC8mdCIB6M"
PAGE = """<!doctype html><link rel="icon" href="data:,"><h1>Kiosk</h1><input id="code"><button id="pay">Pay</button>
<p id="result">Nothing yet</p><script src="/app.js"></script>"""
SCRIPT = """addEventListener("paid", (event) => result.textContent = event.detail);
pay.onclick = async () => {
    const reply = await fetch("/api/pay", {method: "POST", body: JSON.stringify({voucher: code.value})});
    const detail = reply.ok ? "Paid"
        : `Sorry ${Math.random().toString(36).slice(2, 7)} ${document.cookie.split("=").pop()}`;
    dispatchEvent(new CustomEvent("paid", {detail}));
}"""
JOURNEY = {
    "name": "pay",
    "timeout_ms": 60_000,
    "steps": [{"goto": "/"}, {"title": "Pay", "click": "#pay"}, {"expect": "#result", "text": "Paid"}],
}
JAMMED = {
    "id": "jam",
    "flag": {"name": "tillJammed"},
    "cause": {"component": "till", "layer": "backend", "type": "availability"},
    "evidence": [{"kind": "span", "service": "till", "failed": True}],
}


@contextmanager
def serving(handler, tls=None):
    """Yield the port of a server that runs in a thread of its own."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    async def start():
        runner = web.ServerRunner(web.Server(handler, access_log=None, handler_cancellation=True), shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
        return runner

    runner = asyncio.run_coroutine_threadsafe(start(), loop).result()
    try:
        yield runner.addresses[0][1]
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def tls_for_localhost(folder):
    """The server's context, and the file by which a client can trust it."""
    path = folder / "localhost.pem"
    path.write_bytes(self_signed("localhost"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context, path


def jaeger_trace(trace_id, start_us, tags=None, spans=1):
    listed = [{"key": key, "value": value} for key, value in (tags or {}).items()]
    span = {"traceID": trace_id, "operationName": "pay", "startTime": start_us, "duration": 500, "processID": "p"}
    return {
        "traceID": trace_id,
        "spans": [{**span, "spanID": f"{number + 1:016x}", "tags": listed} for number in range(spans)],
        "processes": {"p": {"serviceName": "till"}},
    }


class Stores:
    """Each answers under its own name, as the real server does in the live tests."""

    def __init__(self):
        self.traces, self.documents, self.flags = {}, [], json.loads(json.dumps(FLAGS))
        self.requests, self.scrolls = [], {}
        self.interfere = None
        """Given each request first. It may answer instead."""

    async def handle(self, request):
        self.requests.append(request)
        if self.interfere and (reply := await self.interfere(request)) is not None:
            return reply
        _, store, path = request.path.split("/", 2)
        status, document = await getattr(self, store)(f"/{path}", request)
        return web.json_response(document, status=status)

    async def feature(self, path, request):
        if path == "/write":
            asyncio.get_running_loop().call_later(0.05, setattr, self, "flags", (await request.json())["data"])
            return 200, {}
        return 200, {"flags": self.flags["flags"]}

    async def jaeger(self, path, request):
        envelope = {"total": 0, "limit": 0, "offset": 0, "errors": None}
        if path == "/api/services":
            return 200, {**envelope, "data": ["till", "jaeger-query"] if self.traces else None}
        if path == "/api/traces":
            start, end, limit = (int(request.query[name]) for name in ("start", "end", "limit"))
            found = [trace for trace in self.traces.values() if start <= trace["spans"][0]["startTime"] <= end]
            return 200, {**envelope, "data": found[-limit:]}
        if trace := self.traces.get(path.rpartition("/")[2]):
            return 200, {**envelope, "data": [trace]}
        return 404, {**envelope, "data": None, "errors": [{"code": 404, "msg": "trace not found"}]}

    async def jaeger3(self, path, request):
        """Jaeger 2.21, which is searched only through /api/v3."""
        query, found = request.query, []
        if path == "/api/v3/services":
            return 200, {"services": ["till", "jaeger"]} if self.traces else {}
        if path == "/api/v3/traces" and query["query.serviceName"] == "till":
            start, end = (datetime.fromisoformat(query[f"query.startTime{x}"]).timestamp() for x in ("Min", "Max"))
            found = [trace for trace in self.traces.values() if start <= trace["spans"][0]["startTime"] / 1e6 <= end]
            found = found[-int(query["query.searchDepth"]) :]
        elif path.startswith("/api/v3/traces/") and (trace := self.traces.get(path.rpartition("/")[2])):
            found = [trace]
        if not found:
            return 404, {"error": {"httpCode": 404, "message": "No traces found"}}
        spans = [
            {"traceId": s["traceID"], "spanId": s["spanID"], "name": "pay", "startTimeUnixNano": f"{s['startTime']}000"}
            for trace in found
            for s in trace["spans"]
        ]
        resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "till"}}]}
        return 200, {"result": {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}}

    async def prometheus(self, path, request):
        query = request.query
        if query["query"].endswith("("):
            return 400, {"status": "error", "errorType": "bad_data", "error": "unclosed left parenthesis"}
        series = {"metric": {"job": "till", "flag": "tillJammed"}, "values": [[float(query["end"]), "3"]]}
        result = [] if query["query"] == "absent" else [series]
        return 200, {"status": "success", "data": {"resultType": "matrix", "result": result}}

    async def opensearch(self, path, request):
        body = await request.json()
        if request.method == "DELETE":
            return 200, {"succeeded": bool(self.scrolls.pop(body["scroll_id"][0]))}
        if path == "/_search/scroll":
            name = body["scroll_id"]
        else:
            (during,) = body["query"]["bool"]["filter"][0]["range"].values()
            found = [each for each in self.documents if during["gte"] <= each["@timestamp"] <= during["lte"]]
            if "scroll" not in request.query:
                return 200, {"hits": {"total": {"value": len(found)}, "hits": []}}
            name = f"scroll-{len(self.requests)}"
            self.scrolls[name] = found, body["size"], len(found)
        left, size, total = self.scrolls[name]
        self.scrolls[name] = left[size:], size, total
        hits = {"total": {"value": total}, "hits": [{"_index": "logs", "_source": each} for each in left[:size]]}
        return 200, {"_scroll_id": name, "_shards": {"total": int(not path.startswith("/absent"))}, "hits": hits}


class Kiosk:
    """Its till fails while a flag is on, and says so in a span, a log index and a log file."""

    def __init__(self, folder):
        self.stores, self.seen = Stores(), []
        self.flag_file, self.log_file = folder / "flags.json", folder / "till.log"
        self.flag_file.write_text(json.dumps(FLAGS, indent=7))
        self.log_file.write_text("an old line\n")

    @property
    def jammed(self):
        try:
            return json.loads(self.flag_file.read_text())["flags"]["tillJammed"]["defaultVariant"] == "on"
        except ValueError:
            return False

    async def handle(self, request):
        self.seen.append(request)
        if request.path == "/app.js":
            headers = {"content-encoding": "gzip"}
            return web.Response(body=gzip.compress(SCRIPT.encode()), content_type="text/javascript", headers=headers)
        if request.path != "/api/pay":
            return web.Response(text=PAGE, content_type="text/html")
        jammed, now = self.jammed, time.time_ns()
        said = f"paying with {await request.text()} for {request.headers.get('x-gate')}"
        said += ": tillJammed is on" if jammed else ""
        if traceparent := request.headers.get("traceparent"):
            trace_id = traceparent.split("-")[1]
            tags = {"span.kind": "server", "http.status_code": 500 if jammed else 200, "http.target": "/api/pay"}
            tags |= {"feature_flag.variant": "on" if jammed else "off", "error": jammed}
            self.stores.traces[trace_id] = jaeger_trace(trace_id, now // 1000, tags)
            entry = {"@timestamp": now // 10**6, "service": "till", "message": said, "traceId": trace_id}
            self.stores.documents.append(entry)
        with self.log_file.open("a") as log:
            print(said, file=log)
        return web.json_response({}, status=500 if jammed else 200, headers={"set-cookie": f"receipt={RECEIPT}"})


def write_target(folder, url, stores_port=None, **settings):
    """A target for the kiosk in `folder`, with its journey and its flag's fault."""
    telemetry = {"log_files": ["*.log"], "wait_seconds": 0, "max_wait_seconds": 120}
    if stores_port:
        stores = f"http://127.0.0.1:{stores_port}"
        telemetry["jaeger"] = {"url": f"{stores}/jaeger"}
        telemetry["prometheus"] = {"url": f"{stores}/prometheus", "queries": {"payments": "sum(paid)"}}
        telemetry["opensearch"] = {"url": f"{stores}/opensearch", "index": "logs"}
    target = {
        "name": "kiosk",
        "site": {"url": url, **settings.pop("site", {})},
        "components": [{"name": "page", "routes": ["/*"]}, {"name": "till", "routes": ["/api/*"]}],
        "flags": {"file": "flags.json", "apply_seconds": 0},
        "telemetry": telemetry,
        **settings,
    }
    for name, document in (("target", target), ("journeys/pay", JOURNEY), ("faults/all", {"faults": [JAMMED]})):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / f"{name}.yaml").write_text(json.dumps(document))
    return folder / "target.yaml"
