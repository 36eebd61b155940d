from hashlib import sha1

import pytest

from crosscause.errors import InputError
from tests.support.exports import WALL_MS, call, context, entry, lines, runner_trace, zipped

MS = 10**6


def journey_of(imported, *events):
    return imported({"trace.zip": zipped({"test.trace": lines(*events)})}).evidence.journey


def test_one_assertion_told_twice_on_unrelated_clocks_is_one_step(imported):
    journey = imported({"trace.zip": zipped(runner_trace(error="\x1b[31mReceived: Cart\x1b[39m"))}).evidence.journey
    assert (journey.name, journey.status, journey.error) == ("cart.spec.ts:3 > pays", "failed", "Received: Cart")
    assert [(step.title, step.status, step.time_ns) for step in journey.steps] == [
        ("Go to http://shop.test/", "passed", (WALL_MS + 101) * MS),
        ('Expect h1 to have text "Paid"', "failed", (WALL_MS + 201) * MS),
    ]


def test_an_unpacked_trace_reads_like_its_zip(imported):
    members = runner_trace(error="no") | {"resources/a.txt": "a body, not a log"}
    packed, unpacked = imported({"trace.zip": zipped(members)}), imported({f"t/{k}": v for k, v in members.items()})
    assert packed.case.manifest.files == unpacked.case.manifest.files


def test_only_the_error_that_ended_the_test_fails_a_step(imported):
    journey = journey_of(
        imported,
        context("testRunner"),
        *call("expect@1", 1100, "expect", "caught", title="first"),
        *call("test.step@2", 1200, "test.step", "Error: fatal", title="a step around it"),
        *call("expect@3", 1201, "expect", "Error: fatal", title="polling", parentId="test.step@2"),
        *call("expect@4", 1202, "expect", "Error: fatal", title="one try", parentId="expect@3"),
        {"type": "error", "message": "Error: fatal"},
    )
    assert [(step.title, step.status) for step in journey.steps] == [("first", "passed"), ("polling", "failed")]


def test_a_timeout_fails_the_call_that_never_returned(imported):
    timeout = {"type": "error", "message": "Test timeout of 30000ms exceeded."}
    journey = journey_of(
        imported, context("testRunner"), *call("pw:api@1", 1, "pw:api", returns=False, title="Click"), timeout
    )
    assert (journey.failed_step.title, journey.failed_step.duration_ms) == ("Click", None)


@pytest.mark.parametrize(
    ("click", "closing", "status"),
    [("Timeout 5ms", "Timeout 5ms", "failed"), ("Page closed", None, "failed"), ("Timeout 5ms", None, "passed")],
)
def test_schema_5_has_no_event_for_the_tests_error(imported, click, closing, status):
    calls = [
        *call("pw:api@1", 1, "step", click, apiName="click"),
        *call("hook@2", 20, "step", closing, apiName=closing or "After Hooks"),
    ]
    browser = lines(context(version=5), *call("call@1", 1, "click", stepId="pw:api@1"))
    journey = imported({"t.zip": zipped({"test.trace": lines(*calls), "0-trace.trace": browser})}).evidence.journey
    assert [journey.status, *(step.status for step in journey.steps)] == [status, status]


def test_schema_4(imported):
    message = {"type": "error", "text": "boom", "location": {"url": "http://a/b.js", "lineNumber": 4}}
    trace = lines(
        {"version": 4, "type": "context-options"},
        *call("call@1", 500, "goto", wallTime=WALL_MS, apiName="page.goto"),
        {"type": "object", "class": "ConsoleMessage", "guid": "m", "initializer": message},
        {"type": "event", "method": "console", "params": {"message": {"guid": "m"}}, "time": 507},
    )
    request = entry(startedDateTime={}, _monotonicTime=503, content={"_sha1": "b.json"})
    network = lines({"type": "resource-snapshot", "snapshot": request})
    result = imported({"t.zip": zipped({"0-trace.trace": trace, "0-trace.network": network, "resources/b.json": "{}"})})
    [request], [message] = result.evidence.requests, result.evidence.console
    assert (request.time_ns, request.response_body) == ((WALL_MS + 3) * MS, "{}")
    assert (message.time_ns, message.text, message.line) == ((WALL_MS + 7) * MS, "boom", 5)
    assert "cannot rule out a hang" in result.warnings


def test_a_newer_schema_is_read_as_far_as_it_is_known(imported):
    trace = lines(context(version=99), {"type": "hologram"}, *call("call@1", 1100, "click")) + '{"type":"bef'
    result = imported({"t.zip": zipped({"trace.trace": trace})})
    assert (result.file.read, result.file.skipped) == (1, 1) and "schema 99 is newer" in result.warnings


def test_a_page_snapshot_is_put_together_from_earlier_ones(imported):
    def snapshot(call_id, body):
        return {"type": "frame-snapshot", "snapshot": {"callId": call_id, "frameUrl": "http://a/", "html": body}}

    first = ["BODY", {}, ["H1", {}, "a < b"], ["SCRIPT", {}, "code"]]
    second = ["BODY", {}, [[1, 1]], [[0, 0]], [[9, 9]], ["INPUT", {"__playwright_value_": "7"}]]
    events = [
        *call("call@1", 1, "click"),
        snapshot("call@1", first),
        *call("call@2", 20, "click"),
        snapshot("call@2", second),
    ]
    pages = imported({"t.zip": zipped({"trace.trace": lines(context(), *events)})}).evidence.dom
    assert [page.content for page in pages] == [
        "<body><h1>a &lt; b</h1></body>",
        '<body><h1>a &lt; b</h1><input value="7"></body>',
    ]


def test_several_attempts_in_a_folder_are_listed(imported):
    with pytest.raises(InputError, match=r"2 Playwright traces(?s:.*)pays-retry1/trace\.zip"):
        imported({"pays/trace.zip": zipped(runner_trace()), "pays-retry1/trace.zip": zipped(runner_trace())})


def test_a_library_trace_does_not_claim_a_pass_even_after_an_expectation(imported):
    assert journey_of(imported, context(), *call("call@1", 1100, "expect")).status == "unknown"


@pytest.mark.parametrize(
    ("error", "status"), [("Error: no", "passed"), (None, "failed"), ("Test timeout of 9ms exceeded.", "failed")]
)
def test_a_test_that_is_marked_to_fail(imported, error, status):
    marked = context("testRunner", annotations=[{"type": "fail"}])
    ending = [{"type": "error", "message": error}] if error else []
    journey = journey_of(imported, marked, *call("expect@1", 1100, "expect", error, title="Expect"), *ending)
    assert journey.status == status and not (status == "passed" and journey.failed_step)


@pytest.mark.parametrize(
    ("options", "fixture", "saved"),
    [
        ({}, "storageState", True),
        ({}, "page", False),
        ({"storageState": {"cookies": []}}, "storageState", False),
        ({"storageState": {"cookies": [{"name": "sid"}]}}, "page", True),
    ],
)
def test_whether_the_browser_started_with_a_saved_sign_in(imported, options, fixture, saved):
    setting_up = call("fixture@1", 1100, "fixture", title=f'Fixture "{fixture}"')
    check = call("expect@2", 1200, "expect", title="Expect")
    assert journey_of(imported, context("testRunner", options=options), *setting_up, *check).saved_sign_in == saved


def test_a_step_knows_its_place_in_the_test(imported):
    stack = [{"file": "/e2e/cart.spec.ts", "line": 2}]
    events = lines(
        context("testRunner"),
        *call("hook@1", 1100, "hook", "no", title="Before Hooks"),
        *call("hook@2", 1101, "hook", "no", title="beforeEach hook", parentId="hook@1"),
        *call("expect@3", 1102, "expect", "no", title='Expect "toBeOK"', parentId="hook@2", stack=stack),
        {"type": "error", "message": "no"},
    )
    source = f"resources/src@{sha1(b'/e2e/cart.spec.ts').hexdigest()}.txt"
    journey = imported({"t.zip": zipped({"test.trace": events, source: "open()\ncheck()"})}).evidence.journey
    [step] = journey.steps
    assert (step.method, step.phase, step.within, step.line) == ("toBeOK", "setup", ["beforeEach hook"], 2)
    assert journey.source == "  1 | open()\n> 2 | check()"


def test_an_error_in_the_tests_own_code_is_a_step_before_the_tidying_up(imported):
    journey = journey_of(
        imported,
        context("testRunner"),
        *call("expect@1", 1100, "expect", title="first"),
        {"type": "error", "message": "TypeError: no", "stack": [{"file": "a.spec.ts", "line": 7}]},
        *call("hook@2", 1200, "hook", title="After Hooks"),
        *call("expect@3", 1201, "expect", title="tidy", parentId="hook@2"),
    )
    assert [(step.title, step.line) for step in journey.steps] == [("first", None), ("The test", 7), ("tidy", None)]


@pytest.mark.parametrize(("later", "status"), [([], "failed"), (call("pw:api@2", 50, "step", apiName="x"), "passed")])
def test_early_schema_6_has_no_event_for_the_tests_error(imported, later, status):
    runner = lines(
        *call("expect@1", 1, "step", "6037 pixels differ", apiName="expect.toMatchSnapshot", wallTime=WALL_MS), *later
    )
    members = {"test.trace": runner, "0-trace.trace": lines(context(version=6))}
    assert imported({"t.zip": zipped(members)}).evidence.journey.status == status


def test_socket_frames_and_the_tests_own_requests(imported):
    socket = entry("ws://a/live", 101, content={"_file": "resources/f.jsonl"}, _resourceType="websocket")
    network = lines(*({"type": "resource-snapshot", "snapshot": each} for each in (socket, entry(_apiRequest=True))))
    frames = lines({"type": "send", "time": WALL_MS, "data": "hello"}, {"type": "receive", "opcode": 2, "data": "AA=="})
    members = {"trace.trace": lines(context()), "trace.network": network, "resources/f.jsonl": frames}
    live, own = imported({"t.zip": zipped(members)}).evidence.requests
    assert [(each.time_ns, each.sent, each.text) for each in live.messages] == [(WALL_MS * MS, True, "hello")]
    assert (live.sent_by, own.sent_by) == ("page", "test")


INFO = "# Test info\n\n- Name: cart >> pays\n- Location: cart.spec.ts:3:5\n\n"
DETAILS = "# Error details\n\n```\nError: expect(locator).toBeVisible() failed\nError: element(s) not found\n```\n\n"
TREE = "```yaml\n- alert: Sold out\n```\n\n"
SOURCE = "# Test source\n\n```ts\n  3 | open()\n> 4 | check()\n    | ^ Error\n```"


@pytest.mark.parametrize(
    ("content", "name", "source"),
    [
        (f"# Page snapshot\n\n{TREE}", "cart-pays", None),
        (f"{INFO}{DETAILS}# Page snapshot\n\n{TREE}{SOURCE}", "cart >> pays", "  3 | open()\n> 4 | check()"),
        (f"# Instructions\n\n- Explain.\n\n{INFO}{DETAILS}{TREE}".replace("\n", "\r\n"), "cart >> pays", None),
    ],
)
def test_an_error_context_alone(imported, content, name, source):
    evidence = imported({"cart-pays/error-context.md": content}).evidence
    assert (evidence.journey.name, evidence.journey.status, evidence.journey.source) == (name, "failed", source)
    assert [page.content for page in evidence.dom] == ["- alert: Sold out"]


def test_a_call_that_the_tests_own_error_cut_off_is_not_the_failed_step(imported):
    thrown, ended = "TypeError: page.click(...).first is not a function", "page.click: Test ended."
    errors = [{"type": "error", "message": message} for message in (thrown, ended)]
    click = call("pw:api@1", 1100, "pw:api", ended, title="Click")
    assert journey_of(imported, context("testRunner"), *click, *errors).failed_step.error == thrown


def test_a_call_that_never_returned_has_the_tests_error(imported):
    error = {"type": "error", "message": 'Tearing down "context" exceeded the test timeout of 30000ms.'}
    close = call("pw:api@1", 1100, "pw:api", returns=False, title="Close context")
    assert journey_of(imported, context("testRunner"), *close, error).failed_step.error.startswith("Tearing down")


def test_stopping_the_trace_is_not_the_failed_step(imported):
    stop = call("call@2", 1200, "tracingStopChunk", "Action was interrupted", **{"class": "Tracing"})
    click = call("call@1", 1100, "click", "strict mode violation")
    assert journey_of(imported, context(), *click, *stop).failed_step.method == "click"


@pytest.mark.parametrize(
    ("error", "status"), [("Test timeout of 30ms exceeded", "failed"), ("Test is skipped: x", "passed")]
)
def test_an_error_that_only_a_hook_records(imported, error, status):
    hooks = call("hook@1", 1100, "hook", error, title="Before Hooks")
    assert journey_of(imported, context("testRunner"), *hooks, *call("expect@2", 1200, "expect")).status == status


def test_the_limit_of_a_step_is_the_error_of_the_call_that_it_cut_off(imported):
    limit, ended = "TimeoutError: Step timeout of 3ms exceeded.", "page.waitForTimeout: Test ended."
    step, wait = (
        call("test.step@1", 1, "test.step", limit),
        call("pw:api@2", 2, "pw:api", ended, parentId="test.step@1"),
    )
    errors = ({"type": "error", "message": message} for message in (limit, ended))
    assert journey_of(imported, context("testRunner"), *step, *wait, *errors).failed_step.error == f"{limit}\n{ended}"


@pytest.mark.parametrize(
    ("method", "ms", "is_kept"), [("close", 10, True), ("newPage", 10, False), ("newPage", 9000, True)]
)
def test_opening_a_page_slowly_and_closing_it_are_steps(imported, method, ms, is_kept):
    began, ended = call("pw:api@1", 1100, "pw:api")
    runner = lines(context("testRunner"), began, ended | {"endTime": 1100 + ms}, *call("expect@2", 20_000, "expect"))
    browser = lines(context(), *call("call@1", 1100, method, stepId="pw:api@1"))
    journey = imported({"t.zip": zipped({"test.trace": runner, "0-trace.trace": browser})}).evidence.journey
    assert (method in [step.method for step in journey.steps]) == is_kept
