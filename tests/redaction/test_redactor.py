import gzip
import html
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, quote_plus, urlencode

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import inspect
from playwright import sync_api

from crosscause.cases import records
from crosscause.cases.recording import Recording
from crosscause.cases.records import ConsoleMessage, DomSnapshot, Journey, LogEntry, Request, Step, StorageItem
from crosscause.errors import InputError
from crosscause.ingest.importer import import_case, read_into
from crosscause.redaction import Redactor
from crosscause.redaction.fields import visit_record
from crosscause.redaction.masks import Masks
from tests.support.exports import TRACE, entry, har, lines, otlp, span

SESSION, OTHER = "u7Qx2Lp9Rt4Vb6Nm", "a1Zs3Ed5Rf7Tg9Yh"


def everything_in(case):
    """All that a case stores, as text."""
    stored = [(case.folder / "case.json").read_text()]
    for path in map(case.path, case.manifest.files):
        if path.suffix == ".gz":
            stored.append(gzip.decompress(path.read_bytes()).decode())
        elif path.suffix != ".parquet":
            stored.append(path.read_text(errors="replace"))
    for evidence in filter(None, (case.evidence, case.healthy)):
        stored += [repr(record) for table in (evidence.spans, evidence.logs, evidence.metrics) for record in table]
    return "\n".join(stored)


def test_a_secret_seen_in_one_header_is_masked_everywhere_and_stays_equal(imported):
    failing = {
        "a.har": har(entry(f"http://shop.test/s/{SESSION}", content={"text": f"<p>{SESSION}</p>"})),
        "a.jsonl": lines(otlp(span(1, {"url.path": f"/s/{SESSION}", "user": OTHER}, name=f"load {SESSION}"))),
        "cart.log": f"no cart for {SESSION}\n",
        "scrape.prom": f'# TYPE up gauge\nup{{who="{SESSION}"}} 1\n',
    }
    healthy = {"a.har": har(entry(sent={"Cookie": f"sid={SESSION}", "X-Api-Key": OTHER}))}
    result = imported(failing, healthy, alert=f"{SESSION} cannot pay")
    assert SESSION not in everything_in(result.case) and OTHER not in everything_in(result.case)
    [passing], [request], [one] = result.case.healthy.requests, result.evidence.requests, result.evidence.spans
    mask = passing.request_header("cookie").removeprefix("sid=")
    assert len(mask) == len(SESSION) and one.attributes["user"] == passing.request_header("x-api-key") != mask
    assert (request.url, one.http_path) == (f"http://shop.test/s/{mask}", f"/s/{mask}")
    assert [log.message for log in result.evidence.logs] == [f"no cart for {mask}"]


def test_cookies_keep_their_structure_and_their_harmless_values(imported):
    sent = {"Cookie": "cart=CL-01-GR_1|AU-02_2; currency=USD; theme_id=7fk29dk1; session=ab-cd; n=2; sid="}
    received = {"Set-Cookie": "cart=CL-01-GR%3A1; Path=/; Max-Age=60; HttpOnly"}
    body = {"text": '{"sku":"CL-01-GR","currency":"USD","price":1999}'}
    recorded = har(entry(sent=sent, received=received, content=body))
    [request] = imported({"a.har": recorded}, public_cookies=["theme*"]).evidence.requests
    expected = "cart=CL-01-GR_1|AU-02_2; currency=USD; theme_id=7fk29dk1; session=**-**; n=2; sid="
    assert request.request_header("cookie") == expected
    assert request.response_header("set-cookie") == "cart=CL-01-GR%3A1; Path=/; Max-Age=60; HttpOnly"
    assert request.response_body == body["text"]


def test_headers_that_a_log_holds_as_a_list(imported):
    logged = {
        "msg": "request",
        "req": {"rawHeaders": ["Host", "shop.test", "X-Api-Key", SESSION]},
        "headers": [["accept", "text/html"], ["x-api-key", OTHER]],
        "allowed_headers": ["X-Api-Key", "Accept"],
    }
    [log] = imported({"a.log": lines(logged)}).evidence.logs
    assert log.attributes == {
        "req.rawHeaders": ["Host", "shop.test", "X-Api-Key", "*" * 16],
        "headers": [["accept", "text/html"], ["x-api-key", "*" * 15 + "1"]],
        "allowed_headers": ["X-Api-Key", "Accept"],
    }


def test_fields_under_a_plural_and_secrets_as_keys(imported):
    logged = {
        "msg": "loaded",
        "api_keys": {"stripe": SESSION, "owner": "ann-1234567"},
        "users": [{"passwords": ["swordfish"], "cookies": [{"name": "sid", "value": "ann"}], "page": {"token": OTHER}}],
        "hits": [{SESSION: 1}],
        "max_tokens": 4096,
    }
    [log] = imported({"a.log": lines(logged)}).evidence.logs
    user = {"passwords": ["*" * 9], "cookies": [{"name": "sid", "value": "***"}], "page": {"token": "*" * 15 + "1"}}
    assert log.attributes == {
        "api_keys.stripe": "*" * 16,
        "api_keys.owner": "ann-1234567",
        "users": [user],
        "hits": [{"*" * 16: 1}],
        "max_tokens": 4096,
    }


def test_a_member_of_tokens_that_is_the_only_sign_in_its_line(imported):
    [log] = imported({"a.log": lines({"msg": "issued", "tokens": {"refresh": SESSION}})}).evidence.logs
    assert log.attributes == {"tokens.refresh": "*" * 16}


def test_a_token_among_a_websockets_protocols(imported):
    recorded = har(entry(sent={"Sec-WebSocket-Protocol": f"chat.v2, {SESSION}"}, received={"X-Seen": SESSION}))
    [request] = imported({"a.har": recorded}).evidence.requests
    assert request.request_header("sec-websocket-protocol") == f"chat.v2, {'*' * 16}"
    assert request.response_header("x-seen") == "*" * 16


def test_a_message_that_quotes_a_file_holds_no_secret(imported):
    failure = {"status": "error", "errorType": "bad_data", "error": f"cannot reach http://app:{SESSION}@db"}
    with pytest.raises(InputError, match=r"cannot reach http://app:\*{16}@db"):
        imported({"a.json": failure})
    result = imported({"a.har": har(entry()), "b.jsonl": lines(failure, failure)})
    assert f"Skipped 2: The query failed: cannot reach http://app:{'*' * 16}@db (first at line 1)" in result.warnings
    assert SESSION not in everything_in(result.case)


def test_join_keys_survive(imported):
    parent = f"00-{TRACE}-00f067aa0ba902b7-01"
    headers = {"traceparent": parent, "x-request-id": "r-123456789", "Cookie": f"last_session={TRACE}"}
    result = imported({"a.har": har(entry(sent=headers)), "a.log": f"request_id=r-123456789 trace_id={TRACE} msg=a"})
    [request], [log] = result.evidence.requests, result.evidence.logs
    assert request.request_header("traceparent") == parent and TRACE not in request.request_header("cookie")
    assert (log.trace_id, log.request_id) == (TRACE, request.request_header("x-request-id"))


def test_the_parts_of_a_secret_that_a_server_logs(imported):
    headers = {"Cookie": f"connect.sid=s%3A{SESSION}{OTHER}.c2lnbmF0dXJl", "Authorization": "Basic YW5uOmh1bnRlcjIy"}
    files = {"a.har": har(entry(sent=headers)), "a.log": f"loaded {SESSION}{OTHER} for ann with hunter22"}
    stored = everything_in(imported(files).case)
    assert SESSION not in stored and "hunter22" not in stored and "for ann with ********" in stored


@settings(max_examples=25)
@given(st.text("abXY19 !\"#$%&'+,/:;<=>?@\\{}é€", min_size=1, max_size=20), st.sampled_from([json.dumps, urlencode]))
def test_any_password_is_masked_in_each_of_its_spellings(imported, middle, encode):
    password = f"Qq7{middle}Zz8"
    spellings = [password, quote(password, safe=""), quote_plus(password), json.dumps(password), html.escape(password)]
    files = {
        "a.har": har(entry(posted=encode({"password": password, "user": "ann"}))),
        "a.log": lines(*({"msg": f"got {spelled} today"} for spelled in spellings)),
    }
    result = imported(files)
    assert "Qq7" not in everything_in(result.case) and "Zz8" not in everything_in(result.case)
    assert result.evidence.requests[0].request_body in (
        json.dumps({"password": "*" * len(password), "user": "ann"}),
        f"password={'*' * len(password)}&user=ann",
    )


@given(st.lists(st.text("ab1-_", min_size=3, max_size=5).filter(lambda value: value.strip("-_")), max_size=40))
def test_masks_are_equal_exactly_when_values_are(values):
    masks = Masks()
    given = [masks.of(value, value, "token") for value in values]
    assert len(set(given)) == len(set(values)) == len(set(zip(values, given, strict=True)))
    assert all(mask != value and len(mask) == len(value) for value, mask in zip(values, given, strict=True))


def after_typing(selector, value, text, field="response_body"):
    with Recording() as recording:
        step = Step(title=f'Fill {selector} with "{value}"', selector=selector)
        recording.journey = Journey(name="log in", status="passed", steps=[step])
        recording.requests.append(Request(method="POST", url="http://shop.test/admin", **{field: text}))
        recording.logs.extend([LogEntry(service="cart", message=text)])
        read_into(recording, [])
        assert value not in step.title.removeprefix(f"Fill {selector}")
        return getattr(recording.requests[0], field), next(iter(recording.logs)).message


@pytest.mark.parametrize(
    ("selector", "value", "text", "stored"),
    [
        ("#pin", "8317", '{"c":"8317","d":8317,"id":8317,"n":18317}', '{"c":"9999","d":9999,"id":8317,"n":18317}'),
        ("#pin", "8317", "8317 refused at db:8317/a/8317 in 8317 ms", "9999 refused at db:8317/a/8317 in 8317 ms"),
        ("#cvc", "500", '{"c":"500","status":"500"} gave 500', '{"c":"999","status":"500"} gave 500'),
        ("#password", "tiger", '{"tiger":"tiger"} tigers', '{"tiger":"*****"} tigers'),
        ("#password", "swordfish", "swordfish at http://swordfish/a", "********* at http://swordfish/a"),
        ("#password", "admin", '{"role":"admin","area":"admin"}', '{"role":"admin","area":"admin"}'),
    ],
)
def test_a_short_typed_secret_is_masked_where_it_is_not_something_else(selector, value, text, stored):
    assert after_typing(selector, value, text) == (stored, stored)


def test_a_common_word_typed_as_a_password_is_masked_in_what_was_sent():
    sent, _ = after_typing("#password", "admin", "user=admin&p=admin&next=/admin", "request_body")
    assert sent == "user=admin&p=*****&next=/admin"


def filled(declared, text):
    """A value of the type, with `text` in every place that takes one."""
    match declared:
        case inspect.StructType():
            return declared.cls(**{field.name: filled(field.type, text) for field in declared.fields})
        case inspect.UnionType():
            return filled(declared.types[0], text)
        case inspect.ListType():
            return [filled(declared.item_type, text)]
        case inspect.TupleType():
            return tuple(filled(item, text) for item in declared.item_types)
        case inspect.DictType():
            return {text: filled(declared.value_type, text)}
        case inspect.LiteralType():
            return declared.values[0]
    return text if isinstance(declared, inspect.StrType | inspect.AnyType) else 1


def test_no_field_of_any_record_escapes_but_the_ids():
    kinds = [kind for kind in vars(records).values() if isinstance(kind, type) and issubclass(kind, msgspec.Struct)]
    escaped = set()
    for kind in set(kinds) - {msgspec.Struct}:
        record = filled(inspect.type_info(kind), f'token="{SESSION}"')
        visit_record(record, Redactor().text)
        plain = {name: value for name, value in msgspec.structs.asdict(record).items() if "(id=" not in repr(value)}
        escaped |= {name for name, value in plain.items() if SESSION in repr(value)}
    assert escaped == {"id", "trace_id", "span_id", "parent_id", "links", "service", "media_type", "origin", "file"}


def test_what_the_caller_put_in_is_redacted_too():
    with Recording() as recording:
        step = Step(title='Fill #card-cvc with "737"', selector="#card-cvc")
        recording.journey = Journey(name="pay", status="passed", steps=[step, Step(title="Buy 737 nails")])
        recording.journey.steps.append(Step(title='Fill #b with "123456"', selector="#b"))
        recording.dom.append(DomSnapshot(content='<input id="b" autocomplete="one-time-code" value="123456">'))
        recording.storage.append(StorageItem(area="local", name="authToken", value=SESSION))
        recording.console.append(ConsoleMessage(level="info", text=f"using {SESSION}"))
        read_into(recording, [])
        assert [step.title for step in recording.journey.steps] == [
            'Fill #card-cvc with "999"',
            "Buy 737 nails",
            'Fill #b with "999999"',
        ]
        assert recording.console[0].text == f"using {recording.storage[0].value}" == "using " + "*" * 16


PAGE = b"""<h1>Sign in</h1><label>Word <input id=a type=password></label><label>CVC <input id=b></label>
<button onclick="fetch('/login', {method: 'POST', body: new URLSearchParams({w: a.value})}).then(reply => reply.json())
  .then(reply => { console.log('got', reply.token); document.querySelector('h1').append(reply.token) })">Go</button>"""


class Login(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(PAGE, {"Content-Type": "text/html"})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.reply(json.dumps({"token": OTHER}).encode(), {"Set-Cookie": f"sid={SESSION}; HttpOnly"})

    def reply(self, body, headers):
        self.send_response(200)
        for header in {**headers, "Content-Length": len(body)}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def test_a_login_recorded_in_chromium(tmp_path):
    from crosscause.lab.browser.chromium import OFFLINE_ARGUMENTS, find_chromium

    program = find_chromium()
    assert program, "This test needs Chromium."
    with ThreadingHTTPServer(("127.0.0.1", 0), Login) as server, sync_api.sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = playwright.chromium.launch(executable_path=program, args=OFFLINE_ARGUMENTS).new_page()
        page.context.tracing.start(snapshots=True)
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        page.get_by_label("Word").fill('Qq7 "p@ss"&')
        page.get_by_label("CVC").fill("7375")
        page.get_by_role("button").click()
        sync_api.expect(page.locator("h1")).to_contain_text(OTHER, timeout=60_000)
        with pytest.raises(AssertionError):
            sync_api.expect(page.locator("h1")).to_have_text("Welcome", timeout=200)
        page.context.tracing.stop(path=tmp_path / "trace.zip")
        server.shutdown()
    case, _ = import_case([tmp_path / "trace.zip"], tmp_path / "case")
    stored = everything_in(case)
    assert not [secret for secret in (SESSION, OTHER, "Qq7", '"7375') if secret in stored]
    assert 'Expected: "Welcome"' in case.evidence.journey.failed_step.error
    assert 'type="password" value="***********"' in case.evidence.dom[-1].content
    assert [request.request_body for request in case.evidence.requests if request.method == "POST"] == ["w=***********"]
