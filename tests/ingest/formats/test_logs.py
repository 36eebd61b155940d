import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crosscause.cases.recording import Recording
from crosscause.ingest.formats.log_headers import KnownHeaders
from crosscause.ingest.importer import read_into
from crosscause.ingest.options import ImportOptions
from tests.support.exports import TRACE, entry, har, lines, otlp, span

NOON = 1_767_268_800 * 10**9
STACKS = {
    "python": 'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g()\nKeyError: 1\n\n'
    "During handling of the above exception, another exception occurred:\n\n"
    'Traceback (most recent call last):\n  File "a.py", line 3, in f\nshop.Refused',
    "twisted": 'Traceback (most recent call last):\n  File "a.py", line 1, in f\n--- <exception caught here> ---\n'
    '  File "a.py", line 3, in g\nbuiltins.KeyError: 1',
    "java": "java.lang.IllegalStateException: shut\n\tat a.B.c(B.java:1)\nCaused by: java.io.IOException\n\t... 3 more",
    "php": '[stacktrace]\n#0 /a.php(1): f()\n#1 {main}\n"}',
    "node": "Error: shut\n    at f (a.js:1:2) {\n  code: 14\n}",
    "go": "goroutine 4 [running]:\nmain.f(0x1)\n\t/a.go:6 +0x39\n\ngoroutine 1 [idle]:\nmain.(*T).g(...)\n\t/a.go:9",
    "ruby": "NoMethodError (undefined method 'a'):\napp/a.rb:1:in 'f'\nrack (3.1.0) lib/rack.rb:2:in `call'",
    "postgres": "\tSELECT '2026-01-01 12:00:00'",
}


HEADERS = [
    ("2026-01-01 12:00:00,000 - shop - WARNING - no error here", "warn"),
    ("2026-01-01T13:00:00.000+01:00 ERROR 7 --- [main] a.B : shut", "error"),
    ("2026/01/01 12:00:00 [error] 7#7: *1 connect() failed", "error"),
    ("[Thu Jan 01 12:00:00.000 2026] [proxy:error] [pid 7] shut", "error"),
    ("2026-01-01 12:00:00.000 UTC [7] FATAL:  too many clients", "fatal"),
    ("2026-01-01 12:00:00.000 | INFO     | shop:f:1 - ERROR was expected", "info"),
    ("2026-01-01T12:00:00.000Z error: shut", "error"),
    ("2026-01-01T12:00:00.000Z info cart[7] no error", "info"),
    ('{"edgeStartTimestamp":1767268800,"@fields":{"lvl":"WARN","msg":"slow"}}', "warn"),
    ('{"time":1767268800,"level":"error","status":"error","errorType":"Timeout","flags":{}}', "error"),
    ("2026-01-01 12:00:00 an error page was shown", "unknown"),
    ("E0101 12:00:00.000000       7 main.go:1] shut", "error"),
    ("W, [2026-01-01T12:00:00.000000 #7]  WARN -- : slow", "warn"),
    ("[Nest] 7  - 01/01/2026, 12:00:00 PM   ERROR [Cart] shut", "error"),
    ("Jan  1 12:00:00 host cart[7]: started", "unknown"),
    ("1:M 01 Jan 2026 12:00:00.000 * Ready", "info"),
    ("1:M 01 Jan 2026 12:00:00.000 # Background saving error", "warn"),
    ("2026-01-01T12:00:00.000000Z 0 [System] [MY-010931] [Server] ready", "info"),
    ("2026-01-01 12:00:00 0 [Note] InnoDB: Buffer pool(s) load completed", "info"),
    ("[01-Jan-2026 13:00:00 Europe/Berlin] PHP Parse error:  syntax error", "error"),
    ("[01-Jan-2026 12:00:00] NOTICE: PHP message: PHP Warning:  Undefined variable $a", "warn"),
    ("[2026-01-01 12:00:00] production.ERROR: shut", "error"),
    ("[Thu Jan 01 12:00:00.000000 2026] [authz_core:trace1] [pid 7] granted", "trace"),
    ("[2026-01-01 12:00:00,000: ERROR/ForkPoolWorker-1] Task raised", "error"),
    ("2026-01-01 13:00:00.000 +01:00 [WRN] slow", "warn"),
    ("2026/01/01 12:00:00 cart/pay.go:7:Charge() [E] shut", "error"),
    ("[W 2026-01-01 12:00:00.000 App] slow", "warn"),
    ("2026-01-01T12:00:00Z E! [outputs] shut", "error"),
    ("2026/01/01 12:00:00 http: panic serving 10.0.0.1:7: shut", "error"),
    ("1 Jan 12:00:00 - [warn] slow", "warn"),
    ("1767268800000|7|ERROR|shut", "error"),
    ("job 7 of the nightly queue ended badly at 2026-01-01T12:00:00Z", "unknown"),
    ("7;20260101120000;shut", "unknown"),
    ('{"time":1767268800,"level":1,"reqId":"a","message":"done"}', "info"),
    ('{"time":1767268800,"level":1,"message":"done"}', "unknown"),
    ('{"timestamp":1767268800,"level":3,"short_message":"shut"}', "error"),
    ('{"created":1767268800,"levelno":30,"msg":"slow"}', "warn"),
    ('{"@t":"2026-01-01T12:00:00Z","@mt":"done"}', "info"),
    ('{"__REALTIME_TIMESTAMP":"1767268800000000","PRIORITY":"3","MESSAGE":[104,105]}', "error"),
    ('10.0.0.1 - ann [01/Jan/2026:12:00:00 +0000] "GET /error HTTP/1.1" 502 7', "unknown"),
    ("[2026-01-01 12:00:00 +0000] [7] [CRITICAL] WORKER TIMEOUT", "fatal"),
    ("2026-01-01\xa012:00:00\xa0UTC\xa0[7]\xa0LOG:\xa0\xa0ready", "info"),
    ("2026-01-01\xa012:00:00 WARN slow", "warn"),
    ('{"time":1767268800000.0,"level":50.0,"msg":"shut"}', "error"),
    ("1767268800.000 WARN slow", "warn"),
    ('time="2026-01-01T12:00:00Z" level=warning msg="a=b error"', "warn"),
    ('{"time":1767268800000,"level":50,"msg":"shut"}', "error"),
    ('{"ts":1767268800.0,"level":"dpanic","msg":"shut"}', "fatal"),
    ('{"@t":"2026-01-01T12:00:00Z","@l":"Warning","@mt":"slow"}', "warn"),
    ('{"t":{"$date":"2026-01-01T12:00:00.000+00:00"},"s":"E","msg":"shut"}', "error"),
    ('{"datetime":"2026-01-01T12:00:00Z","level":400,"level_name":"ERROR","message":"shut"}', "error"),
    ('{"log":"ERROR shut\\n","stream":"stderr","time":"2026-01-01T12:00:00Z"}', "error"),
    ('warn: slow {"service":"cart","timestamp":"2026-01-01T12:00:00.000Z"}', "warn"),
    ("user={'id': 7} event='too slow' level='warning' timestamp='2026-01-01T12:00:00Z'", "warn"),
    ('{\n  "time": "2026-01-01T12:00:00Z",\n  "level": "warn",\n  "msg": "slow"\n}\n```', "warn"),
    ("2026-01-01T12:00:00.000000000Z stderr P WA\n2026-01-01T12:00:01.000000000Z stderr F RN slow", "warn"),
    ("[pod/cart-7d9f8b6c5-x2x4z/server] 2026-01-01T12:00:00.000000000Z WARN slow", "warn"),
    ("[pod/shop-0/cart] 2026-01-01 12:00:00 WARN slow", "warn"),
    ("2026-01-01T12:00:00.000000000Z stderr F WARN slow", "warn"),
    ("1767268800|I|pay|fine", "info"),
    ("2026-01-01 12:00:00|E|pay|refused", "error"),
]


@pytest.mark.parametrize(("line", "level"), HEADERS)
def test_headers(tmp_path, line, level):
    (tmp_path / "cart.log").write_text(f"{line}\n{line}\n")
    with Recording() as recording:
        read_into(recording, [tmp_path], ImportOptions(year=2026))
        logs = list(recording.logs)
    assert [(log.time_ns, log.level, log.service) for log in logs] == [(NOON, level, "cart")] * 2


@settings(max_examples=20)
@given(st.lists(st.sampled_from(sorted(STACKS)), min_size=1, max_size=5), st.booleans(), st.randoms())
def test_stack_traces_stay_with_their_entries_when_compose_interleaves_them(imported, languages, stamped, randomness):
    messages = [f"ERROR entry {number}\n{STACKS[language]}" for number, language in enumerate(languages)]
    own = [line for message in messages for line in f"2026-01-01 12:00:00 {message}".split("\n")]
    stamp = "2026-01-01T12:00:00.000000000Z " * stamped
    queues = [[f"\x1b[36m{name}-1  |\x1b[0m {stamp}{line}" for line in own] for name in ("cart", "stock-db")]
    mixed = [randomness.choice([queue for queue in queues if queue]).pop(0) for _ in range(2 * len(own))]
    logs = list(imported({"compose.txt": "\n".join(mixed)}).evidence.logs)
    for service in ("cart", "stock-db"):
        assert [log.message for log in logs if log.service == service] == messages


def test_without_headers_each_line_is_an_entry_and_a_crash_is_one(imported):
    content = f"listening\nGET /cart 200\n{STACKS['node']}\nGET /cart\npanic: shut\n\n{STACKS['go']}\nlistening again\n"
    logs = list(imported({"cart.log": content}).evidence.logs)
    assert [(log.level, log.origin.partition(":")[2]) for log in logs] == [
        *(("unknown", "1"), ("unknown", "2"), ("error", "3"), ("unknown", "7"), ("fatal", "8"), ("unknown", "17"))
    ]
    assert logs[1].attributes == {"http.request.method": "GET", "url.path": "/cart", "http.response.status_code": 200}


def test_plain_lines_and_printed_telemetry_between_json_lines(imported):
    content = "> npm start\n" + lines({"level": "info", "msg": "up"}, otlp(span())) + "bye\n"
    result = imported({"cart.log": content})
    assert [log.message for log in result.evidence.logs] == ["> npm start", "up", "bye"]
    assert result.report.counts["spans"] == 1


@pytest.mark.parametrize(
    ("line", "trace_id"),
    [
        (f'{{"msg":"a","otelTraceID":"{TRACE}","req":{{"id":"r-1"}}}}', TRACE),
        (f'{{"msg":"a","trace":{{"id":"{TRACE.upper()}"}},"x-request-id":"r-1"}}', TRACE),
        (f'{{"msg":"a","dd":{{"trace_id":"{int(TRACE[16:], 16)}"}},"requestId":"r-1"}}', TRACE[16:].zfill(32)),
        (f"INFO [trace_id={TRACE} span_id=1 request_id=r-1] a", TRACE),
        (f"INFO [cart,{TRACE},00f067aa0ba902b7] requestId: r-1", TRACE),
        ("INFO [trace_id=0 request_id=r-1] a", None),
    ],
)
def test_join_keys(imported, line, trace_id):
    [log] = imported({"cart.log": line}).evidence.logs
    assert (log.trace_id, log.request_id) == (trace_id, "r-1")


@pytest.mark.parametrize(
    "name",
    [
        "cart.log",
        "cart.log.1",
        "cart-2026-01-01.log",
        "cart/stdout.log",
        "cart.err.txt",
        "cart/access.log",
        "cart-error.log",
        "cart/production.log",
        "cart_errors.log.2",
        "cart-7d9f8b6c5-x2x4z.log",
    ],
)
def test_the_file_name_gives_the_service(imported, name):
    assert [log.service for log in imported({name: "started\n"}).evidence.logs] == ["cart"]


def test_a_line_that_docker_cut_into_parts(imported):
    parts = [{"log": part, "stream": "stdout"} for part in ('{"msg": "' + "a" * 16_375, 'b", "level": "warn"}\n')]
    [log] = imported({"cart.log": lines(*parts)}).evidence.logs
    assert (log.level, log.message) == ("warn", "a" * 16_375 + "b")


def test_an_indented_object_that_is_no_entry_stays_with_the_one_that_printed_it(imported):
    printed = 'INFO sent\n{\n  "message": "hello"\n}'
    result = imported({"cart.log": f"2026-01-01 12:00:00 {printed}\n2026-01-01 12:00:01 INFO cut\n{{\n  1"})
    assert [log.message for log in result.evidence.logs] == [printed, "INFO cut\n{\n  1"]


def test_a_padded_process_id_begins_an_entry(imported):
    logs = imported({"cart.log": "Starting\n    20:20260101:120000.000 ready\n   159:20260101:120001.000 shut"})
    assert [log.time_ns for log in logs.evidence.logs][1:] == [NOON, NOON + 10**9]


def test_a_broken_json_line_is_kept_and_reported(imported):
    result = imported({"cart.log": lines({"msg": "a"}) + '{"msg":"b",}\n'})
    assert [log.message for log in result.evidence.logs] == ["a", '{"msg":"b",}'] and "not valid" in result.warnings


def test_an_empty_log_was_supplied(imported):
    result = imported({"cart.log": ""})
    assert result.evidence.has("logs") and result.file.usable


def test_a_log_without_any_time_says_how_to_get_them(imported):
    assert "Add --timestamps" in imported({"cart.log": "INFO:     Started server process [7]"}).warnings
    assert not imported({"cart.log": "> npm start\n2026-01-01T12:00:00Z started"}).warnings


def test_entries_in_a_json_array(imported):
    result = imported({"cart.json": [{"level": "warn", "msg": "slow"}]})
    assert result.file.format == "json-log"
    assert [(log.service, log.level) for log in result.evidence.logs] == [("cart", "warn")]


def test_a_traceback_is_no_part_of_the_access_line_before_it(imported):
    content = f'[01/Jan/2026 12:00:00] "GET /cart HTTP/1.1" 200 7\nInternal Server Error: /pay\n{STACKS["python"]}'
    messages = [log.message for log in imported({"cart.log": content}).evidence.logs]
    assert messages == ['"GET /cart HTTP/1.1" 200 7', f"Internal Server Error: /pay\n{STACKS['python']}"]


def entries(imported, content, **options):
    return [(log.service, log.level, log.message) for log in imported({"all.log": content}, **options).evidence.logs]


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ('[GIN] 2026/01/01 - 12:00:00 | 500 |  1.2ms |  ::1 | POST     "/pay?a=1"', 500),
        ('2026/01/01 12:00:00 "POST http://a.test/pay HTTP/1.1" from 10.0.0.1:7 - 502 0B in 1ms', 502),
        ("[E 260101 12:00:00 web:2] 500 POST /pay (::1) 3.1ms", 500),
        ("[Thu Jan  1 12:00:00 2026] 127.0.0.1:7 [500]: POST /pay - Uncaught Error", 500),
        ("[12:00:00 ERR] HTTP POST /pay responded 500 in 3.1 ms", 500),
        ('INFO:     10.0.0.1:7 - "POST /pay HTTP/1.1" 422 Unprocessable Entity', 422),
        ("  --> POST /pay 500 3ms", 500),
        (" POST /pay 500 in 25ms", 500),
        ("[2026-01-01 12:00:00,000] ERROR in app: Exception on /pay [POST]", None),
        ("2026-01-01 12:00:00 POST /pay failed after 300 attempts", None),
        ("2026-01-01 12:00:00 POST /pay 300 ms", None),
    ],
)
def test_request_lines(imported, line, status):
    [log] = imported({"cart.log": f"started\n{line}"}).evidence.logs.select("message LIKE '%pay%'")
    said = {"http.request.method": "POST", "url.path": "/pay", "http.response.status_code": status}
    assert log.origin == "cart.log:2" and log.attributes == {key: value for key, value in said.items() if value}


def test_the_parts_of_a_postgres_report_are_one_entry(imported):
    parts = ["ERROR:  duplicate key", "DETAIL:  Key (a)=(1) exists.", "STATEMENT:  INSERT\n\tINTO a", "LOG:  HINT:  a"]
    assert entries(imported, "".join(f"2026-01-01 12:00:00 UTC [7] a@b {part}\n" for part in parts)) == [
        ("all", "error", "[7] a@b " + "\n".join(parts[:3])),
        ("all", "info", "[7] a@b LOG:  HINT:  a"),
    ]


@pytest.mark.parametrize("header", ["", "I, [2026-01-01T12:00:00.000000 #7]  INFO -- : "])
def test_a_rails_request(imported, header):
    request_id = "3f2a7c1e-0000-4000-8000-0123456789ab"
    own = ['Started POST "/pay" for ::1 at 2026-01-01 13:00:00 +0100', "Completed 500 Internal Server Error in 2ms"]
    content = [f"{header}[{request_id}] {line}" for line in own]
    content += [header.replace("I,", "F,").replace(" INFO", "FATAL") + f"[{request_id}]   "]
    content += [f"[{request_id}] {line}" for line in STACKS["ruby"].split("\n")]
    result = imported({"logs/test.log": "\n".join(content)})
    _, completed, raised = result.evidence.logs
    assert {(log.service, log.time_ns, log.request_id) for log in result.evidence.logs} == {("rails", NOON, request_id)}
    assert list(completed.attributes.values()) == ["POST", "/pay", 500]
    assert raised.message == STACKS["ruby"] and raised.level in ("error", "fatal")


@pytest.mark.parametrize("time", ["Jan 01 12:00:00", "2026-01-01T13:00:00+0100", "Thu 2026-01-01 12:00:00 UTC"])
def test_the_journal_names_each_lines_service(imported, time):
    own = ["cart[7]: Error: shut", "kernel: eth0 up", "cart[7]:     at f (a.js:1:2)"]
    content = "-- Boot 1 --\n" + "".join(f"{time} box {line}\n" for line in own)
    assert sorted(entries(imported, content, year=2026)) == [
        ("cart", "error", "Error: shut\n    at f (a.js:1:2)"),
        ("kernel", "unknown", "eth0 up"),
    ]


@pytest.mark.parametrize("step", ["", "e2e\tRun tests\t"])
def test_a_ci_job_with_servers_and_containers_inside(imported, step):
    own = [
        "##[group]Run tests",
        "[WebServer] Error: shut",
        "[WebServer]     at f (a.js:1:2)",
        "##[error]Process completed with exit code 1.",
        "cart-1  | 2026-01-01T12:00:00Z WARN slow",
        f"Print service container logs: {TRACE}_postgres16_a1b2c3",
        " 2026-01-01 12:00:00.000 UTC [7] FATAL:  too many clients",
    ]
    content = "".join(f"{step}2026-01-01T12:09:0{n}.0000000Z {line}\n" for n, line in enumerate(own))
    logs = imported({"3_e2e.txt": content}).evidence.logs.select("level IN ('warn', 'error', 'fatal')")
    assert sorted((log.service, log.level, (log.time_ns - NOON) // 10**9, log.message.count("\n")) for log in logs) == [
        *(("WebServer", "error", 541, 1), ("cart", "warn", 0, 0), ("ci", "error", 543, 0), ("postgres", "fatal", 0, 0))
    ]


def test_lines_without_a_time_take_a_neighbours_and_keep_their_order(imported):
    own = ["starting", '[01/Jan/2026 12:00:00] "GET / HTTP/1.1" 200 7', "Not Found: /a"]
    own += ['[01/Jan/2026 12:00:09] "GET /a HTTP/1.1" 404 7', "stopping"]
    logs = imported({"cart.log": "\n".join(own)}).evidence.logs
    assert [(log.origin[-1], (log.time_ns - NOON) // 10**9, log.time_borrowed) for log in logs] == [
        *(("1", 0, True), ("2", 0, False), ("3", 9, True), ("4", 9, False), ("5", 9, True))
    ]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"@t": 1, "@mt": "Paid {@Order} in {Ms:0.0} {{ms}} {Lost}", "Order": 7, "Ms": 2}, "Paid 7 in 2 {ms} {Lost}"),
        ({"MessageTemplate": "Paid {Order}", "Properties": {"Order": "a"}}, "Paid a"),
        ({"level": "error", "msg": "query failed", "error": "connection refused"}, "query failed: connection refused"),
    ],
)
def test_a_structured_entrys_message_tells_what_happened(imported, fields, message):
    assert entries(imported, lines(fields))[0][2] == message


def test_logs_with_common_names_are_named_by_their_layout(imported):
    files = {
        "failing/access.log": '::1 - - [01/Jan/2026:12:00:00 +0000] "GET / HTTP/1.1" 502 7',
        "failing/error.log": "2026/01/01 12:00:00 [error] 7#7: *1 connect() failed",
    }
    assert [log.service for log in imported(files).evidence.logs] == ["nginx", "nginx"]


@pytest.mark.parametrize("seed", range(3))
def test_remembering_headers_changes_no_entry(imported, monkeypatch, seed):
    randomness, own = random.Random(seed), []
    endings = ["", " request_id=r-1", f" [{TRACE},00f067aa0ba902b7]", " GET /a 500", " PHP Warning: a", " é ERROR"]
    for line, _ in randomness.choices(HEADERS[seed::3], k=1_500):
        line = re.sub(r"12:00:00(\.000)?", lambda time: time[0].replace("00", f"{randomness.randrange(62):02}"), line)
        prefix = randomness.choice(["", "web-1  | ", "web2-1 | ", "web3-1 | "])
        own += [prefix + line + randomness.choice(endings), *[prefix + "  at f"] * (randomness.random() < 0.1)]
    learnt, learn = [], KnownHeaders.learn
    monkeypatch.setattr(KnownHeaders, "learn", lambda *given: learnt.append(learn(*given)))
    quickly, attempts = list(imported({"cart.log": "\n".join(own)}, year=2026).evidence.logs), len(learnt)
    monkeypatch.setattr(KnownHeaders, "learn", lambda *_: learnt.append(None))
    slowly = list(imported({"cart.log": "\n".join(own)}, year=2026).evidence.logs)
    assert quickly == slowly and len(learnt) - attempts > 1.5 * attempts


@pytest.mark.parametrize(
    ("message", "encoding"),
    [("Ошибка подключения", "cp1251"), ("Échec à l'écriture", "cp1252"), ("データベースに接続できません", "shift_jis")],
)
def test_a_few_lines_in_a_legacy_encoding(imported, message, encoding):
    content = "2026-01-01T12:00:00Z INFO fine\n" * 5_000 + f"2026-01-01T12:00:01Z ERROR {message}\n"
    [log] = imported({"cart.log": content.encode(encoding)}).evidence.logs.select("level = 'error'")
    assert (log.message, log.origin) == (f"ERROR {message}", "cart.log:5001")


def test_a_rails_exception_that_was_logged_in_parts(imported):
    parts = ["  ", "NoMethodError (undefined method 'a'):", "  ", "app/a.rb:1:in `f'"]
    content = "".join(f"F, [2026-01-01T12:00:00.000000 #7] FATAL -- : {part}\n" for part in parts)
    assert entries(imported, content) == [
        ("all", "fatal", "NoMethodError (undefined method 'a'):\n\napp/a.rb:1:in `f'")
    ]


@pytest.mark.parametrize(
    "first", ["[2026-01-01 00:00:00 +0000] [7] [INFO] Booting", "ERROR shut at 2026-01-01T00:00:00Z"]
)
def test_lines_that_may_be_from_the_run_get_no_time_from_long_before_it(imported, first):
    run = har(entry() | {"startedDateTime": "2026-01-01T12:00:00Z"})
    logs = imported({"run.har": run, "cart.log": f"{first}\nINFO fine\nERROR refused\n"}).evidence.logs
    assert [log.message for log in logs if log.time_ns is None][-2:] == ["INFO fine", "ERROR refused"]
