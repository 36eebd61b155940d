"""A tiny made-up incident for unit tests: an order fails in one service, beside another user's unrelated error."""

import io

from PIL import Image

from crosscause.cases.case import Case, Manifest, new_case
from crosscause.cases.label import Fault, Label, Provenance, ToolCall
from crosscause.cases.recording import Recording
from crosscause.cases.records import (
    Change,
    ConsoleMessage,
    DomSnapshot,
    Journey,
    LogEntry,
    MetricPoint,
    Request,
    Screenshot,
    Span,
    Step,
    StorageItem,
)
from crosscause.cases.suite import Suite
from crosscause.cases.taxonomy import Component

NOON = 1_767_268_800 * 10**9
MS = 10**6
TRACE, OTHER_TRACE = "ab" * 16, "cd" * 16
SERVICES = ("billing", "stock", "post")
COMPONENTS = [
    Component(name="web", routes=["/*"]),
    Component(name="billing", aliases=["billing-service"]),
    *(Component(name=name) for name in ("stock", "post", "adverts")),
]


def answer(component, **more):
    cause = {"component": component, "layer": "backend", "type": "availability"}
    return {"verdict": "cause_found", "causes": [cause], "explanation": "It refused.", **more}


def _picture():
    data = io.BytesIO()
    Image.new("RGB", (32, 24), "red").save(data, "PNG")
    return data.getvalue()


def _record(recording, guilty, log_lines):
    status, failed = (500, True) if guilty else (200, False)
    steps = [
        Step(title="Open the basket", kind="navigate", time_ns=NOON, duration_ms=50),
        Step(title="Click Order", time_ns=NOON + 100 * MS, duration_ms=20),
        Step(title="Expect a receipt", kind="expect", time_ns=NOON + 130 * MS, duration_ms=900),
    ]
    if guilty:
        steps[-1].status, steps[-1].error = "failed", "Expected: Thank you\nReceived: Something went wrong"
    recording.journey = Journey(name="order", status="failed" if guilty else "passed", steps=steps)
    page = Request(time_ns=NOON, duration_ms=40, method="GET", url="http://app.test/", status=200)
    order = Request(time_ns=NOON + 110 * MS, duration_ms=60, method="POST", url="http://app.test/order", status=status)
    page.resource_type, order.resource_type, order.response_body = "document", "fetch", '{"ok": false}'
    order.request_headers = [("traceparent", f"00-{TRACE}-{'0' * 15}9-01")]
    recording.requests.extend([page, order])
    recording.console.extend([ConsoleMessage(level="info", text="ready"), ConsoleMessage(level="warn", text="old API")])
    recording.dom.extend([DomSnapshot(step=1, content="- button Order"), DomSnapshot(step=3, content="- h1 Result")])
    recording.storage.extend([StorageItem(step=3, area="local", name="basket", value="[1]")])
    recording.add_screenshot(Screenshot(step=3, media_type="image/png"), _picture())

    def span(number, parent, service, trace=TRACE, failed=failed):
        ids = {"trace_id": trace, "span_id": f"{number:016x}", "parent_id": f"{parent:016x}"}
        times = {"time_ns": NOON + (110 + number) * MS, "duration_ns": (50 - 10 * number) * MS}
        outcome = {"failed": failed, "status": "error" if failed else "ok", "http_status": 500 if failed else 200}
        return Span(**ids, **times, **outcome, service=service, name="POST /order", kind="server")

    recording.spans.extend(
        [span(1, 9, "web"), span(2, 1, guilty or "billing"), span(3, 8, "adverts", OTHER_TRACE, True)]
    )
    recording.logs.extend(
        LogEntry(time_ns=NOON + n * MS, service="web", level="info", message=f"served page {n}")
        for n in range(log_lines)
    )
    if guilty:
        trouble = "could not take the order\nTraceback: 100% broken"
        recording.logs.extend(
            [LogEntry(time_ns=NOON + 10**9, service=guilty, level="error", message=trouble, trace_id=TRACE)]
        )
    recording.metrics.extend([MetricPoint(time_ns=NOON, service="post", name="queue.depth", value=3)])
    recording.changes.extend([Change(time_ns=NOON - 10**12, service="adverts", summary="New banners")])


def make_case(folder, case_id="c1", guilty="billing", log_lines=3, split=None):
    manifest = Manifest(id=case_id, alert=f"Orders fail ({case_id}).", app="toy", split=split, components=COMPONENTS)
    with new_case(folder, manifest) as draft, Recording() as recording:
        _record(recording, guilty, log_lines)
        recording.freeze(draft / "evidence")
    return Case.open(folder)


def make_label(case_id, guilty):
    if guilty is None:
        return Label(case_id=case_id, family="baseline", provenance=Provenance(method="stated"))
    return Label(
        case_id=case_id,
        family="flag",
        causes=[Fault(component=guilty, layer="backend", type="availability")],
        decisive_evidence=[["req-2"], ["span-2", "log-4"]],
        reference_path=[
            ToolCall(tool="get_network_requests"),
            ToolCall(tool="get_traces", arguments={"trace_id": TRACE}),
        ],
        provenance=Provenance(method="stated"),
    )


def make_suite(folder):
    """c1 to c3 fail in billing, stock and post; c4 is healthy."""
    suite = Suite.open_or_new(folder)
    for number, guilty in enumerate([*SERVICES, None], 1):
        case = make_case(folder / "cases" / f"c{number}", f"c{number}", guilty, split="dev" if number < 3 else "test")
        suite.add(case, make_label(case.id, guilty))
    suite.pack()
    return suite
