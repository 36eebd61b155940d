"""Made-up runs for the engine's unit tests, told move by move. Times are milliseconds from noon."""

import json
from itertools import count

from crosscause.cases.recording import Recording
from crosscause.cases.records import ConsoleMessage, DomSnapshot, Journey, LogEntry, PageEvent, Request, Span, Step

NOON = 1_767_268_800_123 * 10**6
MS = 10**6
ORIGIN = "http://library.test"
_numbers = count(1)


def call(service, name, *children, ms=None, kind="server", error=None, **fields):
    """A span. It lasts a little longer than its children, which run one after another, unless `ms` says otherwise."""
    return {"service": service, "name": name, "children": children, "ms": ms, "kind": kind, "error": error, **fields}


def in_app(analysis):
    """The likeliest fault of the app. Made-up evidence is too thin to outweigh a fault of the test every time."""
    return next(cause for cause in (*analysis.causes, *analysis.alternatives) if cause.verdict == "cause_found")


def first(analysis):
    cause = in_app(analysis)
    return f"{cause.component}/{cause.layer}/{cause.type}"


def _length(node):
    return node["ms"] or 2 + sum(map(_length, node["children"]))


class Story:
    def __init__(self, skew_ms=0, trace_ids=True):
        self.now, self.skew_ms, self.trace_ids = 0, skew_ms, trace_ids
        self.steps, self.requests, self.console, self.dom, self.spans, self.logs = [], [], [], [], [], []
        self.frontend_spans, self.changes, self.events, self.viewport = [], [], [], None
        self.code = ""

    def _at(self, ms=0):
        return NOON + int((self.now + ms) * MS)

    def step(self, title, kind, selector=None, error=None, ms=10, **fields):
        status = "failed" if error else "passed"
        self.steps.append(
            Step(
                title=title,
                kind=kind,
                status=status,
                time_ns=self._at(),
                duration_ms=ms,
                selector=selector,
                error=error,
                **fields,
            )
        )
        self.now += ms
        return self

    def open(self, path="/", **request):
        self.now += 200
        self.step(f"Go to {path}", "navigate")
        return self.request("GET", path, **{"resource_type": "document", "media_type": "text/html", **request})

    def click(self, selector):
        self.now += 200
        return self.step(f"Click {selector}", "action", selector)

    def sees(self, selector):
        return self.step(f"Expect {selector}", "expect", selector)

    def misses(self, selector, error="element(s) not found", page=None, ms=5000):
        self.step(f"Expect {selector}", "expect", selector, error, ms)
        return self.shows(page) if page else self

    def judges(self, expected, received, code="", matcher="toBe"):
        """A plain assertion fails. `code` is its line of the test."""
        self.code = code
        error = f"Error: expect(received).{matcher}(expected)\n\nExpected: {expected}\nReceived: {received}"
        return self.step(f"Expect {matcher}", "expect", error=error, actor="code")

    def opens_tab(self, url):
        self.events.append(PageEvent(time_ns=self._at(), kind="popup", text=url))
        return self

    def shows(self, html):
        self.dom.append(DomSnapshot(time_ns=self._at(), step=len(self.steps), format="html", content=html))
        return self

    def request(self, method, path, reply=None, status=200, *, served=None, ms=None, wait=True, edge=None, **fields):
        """`served` is the tree of spans behind it, and `edge` what a proxy logged of its upstream."""
        ms = ms or (_length(served) if served else 0) + 6
        body = reply if reply is None or isinstance(reply, str) else json.dumps(reply)
        fields = {"resource_type": "fetch", "media_type": "application/json" if body else None, **fields}
        url = path if "://" in path else ORIGIN + path
        request = Request(time_ns=self._at(), duration_ms=ms, method=method, url=url, status=status, **fields)
        request.response_body = body
        trace_id, caller = f"{next(_numbers):032x}", f"{next(_numbers):016x}"
        if self.trace_ids:
            request.request_headers = [*request.request_headers, ("traceparent", f"00-{trace_id}-{caller}-01")]
        self.requests.append(request)
        if served:
            entry = {"http_method": method, "http_path": path, "http_status": status or None, **served}
            self._add_spans(entry, trace_id, caller, 3)
        if edge is not None:
            sent = {"method": method, "path": path, "status": status, "bytes": len(body or "")}
            self.log("edge", f"{method} {path} upstream_status=?", "info", trace_id=trace_id, attributes=sent | edge)
        self.now += ms if wait else 0
        return self

    def other_user(self, method, path, served, status=200, at=0):
        entry = {"http_method": method, "http_path": path, "http_status": status, **served}
        self._add_spans(entry, f"{next(_numbers):032x}", None, at)
        return self

    def _add_spans(self, node, trace_id, parent_id, offset):
        fields = {key: value for key, value in node.items() if key not in ("children", "ms", "error", "lost")}
        span_id, failed = f"{next(_numbers):016x}", node["error"] is not None or (node.get("http_status") or 0) >= 500
        if not node.get("lost"):
            times = {"time_ns": self._at(offset + self.skew_ms), "duration_ns": int(_length(node) * MS)}
            ids = {"trace_id": trace_id, "span_id": span_id, "parent_id": parent_id}
            self.spans.append(Span(**times, **ids, failed=failed, status_message=node["error"] or None, **fields))
        offset += 1
        for child in node["children"]:
            self._add_spans(child, trace_id, span_id, offset)
            offset += _length(child)

    def log(self, service, message, level="unknown", timed=True, **fields):
        time_ns = self._at(self.skew_ms - 2) if timed else None
        self.logs.append(LogEntry(time_ns=time_ns, service=service, message=message, level=level, **fields))
        return self

    def says(self, text, **fields):
        self.console.append(ConsoleMessage(time_ns=self._at(), level="error", text=text, **fields))
        return self

    def record(self, recording, journey=True):
        if journey:
            failed = any(step.status == "failed" for step in self.steps)
            status = "failed" if failed else "passed"
            known = {"events": self.events, "viewport": self.viewport, "source": self.code and f"> 9 | {self.code}"}
            recording.journey = Journey(name="borrow", status=status, steps=self.steps, **known)
        kinds = ("requests", "spans", "logs", "frontend_spans", "changes", *(("console", "dom") if journey else ()))
        for kind in kinds:
            if records := getattr(self, kind):
                getattr(recording, kind).extend(records)

    def freeze(self, folder, journey=True):
        with Recording() as recording:
            self.record(recording, journey)
            return recording.freeze(folder)
