"""Made-up cases, agents and queues for the viewer's tests."""

import io
import json
from collections import Counter

from PIL import Image

from crosscause.audit.auditing import AuditOptions, run_audit
from crosscause.cases.case import Case, Manifest, new_case
from crosscause.cases.recording import Recording
from crosscause.cases.records import (
    Change,
    ConsoleMessage,
    Dependency,
    DomSnapshot,
    FrameSnapshot,
    Journey,
    LogEntry,
    MetricPoint,
    PageEvent,
    Request,
    Screenshot,
    SocketMessage,
    Span,
    SpanEvent,
    Step,
    StorageItem,
)
from crosscause.review.items import Choice, Item, ItemStep, Question
from crosscause.review.queue import Queue
from tests.support.incidents import MS, NOON, SERVICES, TRACE, answer
from tests.support.trajectories import picture, write, write_lines

MARKUP = "</script><!--<img class=pwn src=//elsewhere.test onerror=alert(1)>"
ATTACHMENT = "<i class=pwn>#?.log"


def png(colour="teal"):
    data = io.BytesIO()
    Image.new("RGB", (64, 48), colour).save(data, "PNG")
    return data.getvalue()


def _record(recording, text, failed, other_traces, backend_ahead_ns):
    status, start = 500 if failed else 200, NOON + backend_ahead_ns
    last = Step(title=f"See {text}", kind="expect", time_ns=NOON + 100 * MS, duration_ms=900)
    last.status, last.error = ("failed", f"Expected: a receipt\nReceived: {text}") if failed else ("passed", None)
    steps = [Step(title="Click Order", time_ns=NOON, duration_ms=50), last]
    recording.journey = Journey(name=f"order {text}", status=last.status, steps=steps)
    url, headers = f"http://app.test/order?from={text}", [("traceparent", f"00-{TRACE}-{9:016x}-01"), ("x-from", text)]
    order = Request(time_ns=NOON + 10 * MS, duration_ms=60, method="POST", url=url, status=status, response_body=text)
    order.resource_type, order.request_headers = "fetch", headers
    recording.requests.append(order)
    recording.console.append(ConsoleMessage(time_ns=NOON + 80 * MS, level="warn", text=text, url=f"javascript:{text}"))
    recording.dom.append(DomSnapshot(step=2, format="html", content=f"<p>{text}</p>"))
    recording.storage.append(StorageItem(step=2, area="local", name=text, value=text))
    shot = Screenshot(time_ns=NOON + 1000 * MS, step=2, caption=text, media_type="image/png")
    recording.add_screenshot(shot, png("red" if failed else "green"))
    recording.changes.append(Change(time_ns=NOON - 10**12, service="billing", summary=text))
    recording.topology.extend([Dependency(caller="web", callee="billing"), Dependency(caller="billing", callee=text)])

    def span(number, parent, service, at_ms, lasts_ms, trace=TRACE, **more):
        ids = {"trace_id": trace, "span_id": f"{number:016x}", "parent_id": f"{parent:016x}"}
        times = {"time_ns": start + at_ms * MS, "duration_ns": lasts_ms * MS}
        return Span(**ids, **times, service=service, name=f"POST {text}", kind="server", **more)

    wrong = {"failed": failed, "http_status": status}
    recording.spans.extend(
        [
            span(1, 9, "web", 15, 50, **wrong),
            span(2, 1, "stock", 16, 5),
            span(3, 2, "store", 17, 2),
            span(4, 1, "billing", 25, 30, attributes={text: text, "order": 2**62 + 1}, **wrong),
            *(span(n, 0, "adverts", 2000 + n, 1, f"{n:032x}") for n in range(10, 10 + other_traces)),
        ]
    )
    ours = {"time_ns": start + 50 * MS, "trace_id": TRACE, "span_id": f"{4:016x}"}
    recording.logs.extend([LogEntry(service="billing", level="error", message=f"refused {text}", **ours)] * failed)
    recording.logs.extend(
        LogEntry(time_ns=start + (2000 + n) * MS, service="adverts", level="info", message=f"shown {n}")
        for n in range(other_traces)
    )
    recording.metrics.extend(
        MetricPoint(time_ns=start + n * 10**9, service="billing", name=f"depth {text}", value=n) for n in range(3)
    )


def make_incident(folder, text="the card", other_traces=3, backend_ahead_ns=0):
    """An order fails in billing, with `text` in every place that a recording can hold some."""
    manifest = Manifest(id="order", alert=f"Orders fail: {text}", app=text, notes=[text])
    with new_case(folder, manifest) as draft:
        for part in ("evidence", "healthy"):
            with Recording() as recording:
                _record(recording, text, part == "evidence", other_traces, backend_ahead_ns)
                recording.freeze(draft / part)
        (draft / "attachments").mkdir()
        (draft / "attachments" / ATTACHMENT).write_text(f"attached {text}")
    return Case.open(folder)


def make_crowded_incident(folder):
    """A chat that fails amid 2,500 unrelated errors, with every kind of record and awkward text in attributes."""
    selector = 'internal:role=button[name="Send"i]'
    notes = ["The clocks differ.", "A log was cut short.", "A span has no parent."]
    with new_case(folder, Manifest(id="chat", alert=f"The journey failed at: Click {selector}", notes=notes)) as draft:
        for part in ("evidence", "healthy"):
            with Recording() as recording:
                _record_chat(recording, selector, failed=part == "evidence")
                recording.freeze(draft / part)
    return Case.open(folder)


def _record_chat(recording, selector, failed):
    status = "failed" if failed else "passed"
    click = Step(title=f"Click {selector}", selector=selector, status=status, time_ns=NOON, duration_ms=900)
    click.error, click.file, click.line = f"waiting for {selector}" if failed else None, "chat.spec.ts", 8
    recording.journey = Journey(name="chats", status=status, steps=[click], file="chat.spec.ts", line=7)
    recording.journey.source = "  7 | test('chats', async ({ page }) => {\n> 8 |   await send.click();"
    recording.journey.events = [PageEvent(time_ns=NOON + 5 * MS, kind="confirm", text="Really send?")]

    rooms = [{"name": name} for name in ("tea", "milk", "sugar")][:: -1 if failed else 1]
    listed = Request(time_ns=NOON + MS, duration_ms=2, method="GET", url="http://app.test/rooms", status=200)
    listed.resource_type, listed.response_body = "fetch", json.dumps({"rooms": rooms})
    sent = Request(time_ns=NOON + 10 * MS, duration_ms=60, method="POST", url="http://app.test/send")
    sent.resource_type, sent.status = "fetch", 500 if failed else 200
    sent.request_headers = [("traceparent", f"00-{TRACE}-{9:016x}-01")]
    socket = Request(time_ns=NOON + 2 * MS, method="GET", url="ws://app.test/live", status=101)
    socket.resource_type = "websocket"
    socket.messages = [SocketMessage(time_ns=NOON + 3 * MS, sent=True, text="join"), SocketMessage(text="welcome")]
    recording.requests.extend([listed, socket, sent])
    frames = [FrameSnapshot(url="http://app.test/editor", content="<p>Draft</p>")]
    recording.dom.append(DomSnapshot(step=1, format="html", content='<iframe data-frame="0"></iframe>', frames=frames))

    awkward = {"path": "C:\\temp\\new", "city": "İzmir ΟΔΟΣ", "lines": "one\nwo", "nested": {"ids": [41, 42]}}
    ours = {"time_ns": NOON + 20 * MS, "trace_id": TRACE, "span_id": f"{1:016x}", "service": "chat"}
    event = SpanEvent(name="retried", attributes={"backoff": "doubled"})
    served = Span(**ours, parent_id=f"{9:016x}", name="POST /send", kind="server", duration_ns=MS, failed=failed)
    served.attributes, served.events = awkward, [event]
    recording.spans.extend([served])
    recording.changes.append(
        Change(time_ns=NOON - MS, service="chat", summary="Shorten the wait", diff="-wait(9)\n+wait(0)")
    )
    recording.frontend_spans.append(
        Span(time_ns=NOON, duration_ns=MS, trace_id="f" * 32, span_id="e" * 16, service="page", name="render rooms")
    )
    recording.logs.extend([LogEntry(**ours, level="info", message=f"{'padding ' * 700}postscript", attributes=awkward)])
    recording.logs.extend([LogEntry(time_ns=NOON + 500 * MS, service="queue", level="info", message="meanwhile")])
    recording.logs.extend(
        LogEntry(time_ns=NOON - (3600 + n) * 10**9, service="cron", level="error", message=f"job {n} failed")
        for n in range(2500 if failed else 0)
    )


async def thorough(investigation):
    """Solves every case of the toy suite, having seen and cited all that is decisive."""
    await investigation.call("get_network_requests")
    trace = await investigation.call("get_traces", trace_id=TRACE)
    guilty = next((name for name in SERVICES if f"{name} server POST /order -> 500" in trace.text), None)
    return answer(guilty, evidence_ids=["req-2", "span-2"]) if guilty else {"verdict": "healthy"}


_visits = Counter()


async def wobbly(investigation):
    """Like `thorough`, but on every second visit to c1 it looks at the browser only and guesses wrongly."""
    _visits[investigation.alert] += 1
    if "c1" not in investigation.alert or _visits[investigation.alert] % 2:
        return await thorough(investigation)
    await investigation.call("get_network_requests")
    guess = {"component": "stock", "layer": "backend", "type": "latency"}
    return {"verdict": "cause_found", "causes": [guess], "evidence_ids": ["req-2", "span-99"]}


def make_queue(folder, text="Buy a kettle", items=3):
    queue = Queue.open_or_new(folder, f"Audit {text}", f"Judge {text}")
    verdicts = [Choice(value="genuine", key="g", description=text), Choice(value="broken", key="b")]
    questions = [
        Question(name="verdict", prompt="Is it right?", choices=verdicts),
        Question(
            name="why",
            prompt="Why?",
            choices=[Choice(value="loop"), Choice(value="tool")],
            only_if={"verdict": "genuine"},
        ),
        Question(name="note", prompt="Note", required=False),
    ]
    frames = [
        ItemStep(title=f"Step {n}", sections={text: f"{colour} {text}"}, images=[queue.add_image(png(colour))])
        for n, colour in enumerate(("red", "blue"), 1)
    ]
    for number in range(items):
        queue.add(
            Item(id=f"i{number}", title=f"Task i{number}", sections={"Task": text}, frames=frames, questions=questions)
        )
    return queue


def make_audit(folder, text=""):
    """An audit in `folder / "audit"` of three runs, all queued. The most suspicious is a wrong FAIL."""
    write(folder / "cart.png", picture((10, 10, 90, 90)))
    steps = [{"action": "click('cart')"}, {"action": "stop", "screenshot": "cart.png"}]
    price = {"task_id": "price", "goal": f"What does it cost? {text}", "reference": "5", "passed": False}
    records = [
        price | {"agent": "bot", "answer": f"$5.00 {text}", "steps": steps},
        price | {"agent": "other-bot", "steps": ["click('1')"] * 4},
        {"task_id": "city", "agent": "bot", "answer": "Paris", "reference": "Paris", "passed": True},
    ]
    run_audit([write_lines(folder / "quiz.jsonl", records)], AuditOptions(out=folder / "audit", sample=3))
    return folder / "audit"
