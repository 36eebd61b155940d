"""The reason for a failure is quoted, in whichever style the app's logger wrote it."""

import json

import pytest

from crosscause.analysis.engine import analyse
from crosscause.analysis.page import Page
from crosscause.cases.recording import Recording
from crosscause.ingest.importer import read_into
from tests.support.stories import Story

WHY, AT = "the shelf is full", "2026-01-01T12:00:00.550Z"
REQUEST = {"method": "POST", "path": "/api/loans", "status": 500}
FRAME = "\n    at lend (/app/loans.js:1:2)"


def as_json(**fields):
    return json.dumps({"time": AT, **fields})


def borrowing(status=500, reply=None, **fields):
    story = Story(trace_ids=False).open().click("#borrow")
    return story.request("POST", "/api/loans", reply, status, ms=40, **fields).misses("#receipt")


@pytest.fixture
def told(tmp_path):
    """The chain of the answer, with these log files."""

    def run(story, **logs):
        for name, text in logs.items():
            (tmp_path / f"{name}.log").write_text(f"{text}\n")
        with Recording() as recording:
            story.record(recording)
            read_into(recording, [tmp_path / f"{name}.log" for name in logs])
            analysis = analyse(recording.freeze(tmp_path / "evidence"))
        assert analysis.verdict == "cause_found"
        return " ".join(link.text for link in analysis.chain)

    return run


@pytest.mark.parametrize(
    "log",
    [
        as_json(level="ERROR", msg="request failed", error=WHY, **REQUEST),
        as_json(level="INFO", msg="request", error=WHY, **REQUEST),
        as_json(level="info", msg="lend", error=WHY),
        as_json(level="error", message=WHY, **REQUEST),
        as_json(level="error", message="Uncaught", context={"exception": {"message": WHY}}),
        f"{AT} ERROR POST /api/loans 500 - {WHY}",
        f"{AT} ERROR sync: GET https://stock.example/v1/books: 401 {WHY}",
        f"{AT} ERROR OperationalError: extras_changelog says {WHY}",
        f"{AT} WARN POST /api/loans 500 {WHY}",
        f"{AT} lend: {WHY}",
        f'{AT} ERROR lend\nTraceback (most recent call last):\n  File "a.py", line 1\nShelfError: {WHY}\n\n'
        "The above exception was the direct cause of the following exception:\n\n"
        'Traceback (most recent call last):\n  File "a.py", line 3\nLoanError: not lent',
        f"{AT} ERROR PHP message: PHP Deprecated: {'old ' * 99}; PHP message: PHP Fatal error: {WHY}",
        f"{AT} [Recovery] panic recovered:\n{WHY}",
        f"{AT} ERROR ShelfError: \nInvalid call:\n\n{WHY}{FRAME}",
        f"{AT} ERROR ClientError: {WHY}{FRAME} {{\n  isTimeoutError: false\n}}",
        f"{AT} ERROR TypeError: {WHY}\n" + f"{AT} WARN Undefined key\n" * 320,
    ],
)
def test_beside_a_failed_request(told, log):
    assert WHY in told(borrowing(), desk=log)


def test_structlogs_exceptions_are_read_as_a_traceback(told):
    raised = {"exc_type": "LoanError", "exc_value": WHY, "frames": [{"filename": "a.py", "lineno": 3, "name": "lend"}]}
    log = as_json(level="error", event="request failed", exception=[raised, {"exc_type": "KeyError", "frames": None}])
    assert f"desk logged “LoanError: {WHY}”" in told(borrowing(), desk=log)


@pytest.mark.parametrize(
    "log",
    [
        f"{AT} ERROR POST /api/loans: {WHY}",
        f"{AT} WARN POST /api/loans: could not lend: {WHY}",
        as_json(level="error", request_id="b22", msg=WHY),
        f'{AT} [error] 7#7: *1 open() "/icon" failed, client: 10.0.0.1, server: _\n{AT} ERROR TypeError: {WHY}',
        f'{AT} [error] 7#7: *1 FastCGI sent in stderr: "PHP message: PHP Fatal error: {WHY}", client: 10.0.0.1, '
        'request: "POST /api/loans HTTP/1.1"',
    ],
)
def test_beside_a_request_that_answered_as_if_all_were_well(told, log):
    assert WHY in told(borrowing(200, response_headers=[("x-request-id", "b22")]), desk=log)


def test_a_service_may_number_its_requests_apart_from_the_proxy(told):
    story = borrowing(response_headers=[("x-request-id", "b22")])
    logs = {"nginx": as_json(request_id="b22", **REQUEST), "desk": as_json(level=50, reqId="req-7", msg=WHY)}
    assert WHY in told(story, **logs)


@pytest.mark.parametrize(
    ("status", "reply"),
    [
        (200, {"code": 500, "msg": WHY}),
        (200, {"errorMessage": WHY}),
        (200, {"errors": [{"detail": WHY}]}),
        (200, {"data": {"lend": {"errors": [{"message": WHY}]}}}),
        (422, {"message": "Not lent", "errors": {"shelf": [WHY]}, "trace": "x" * 200}),
    ],
)
def test_in_the_reply(told, status, reply):
    assert WHY in told(borrowing(status, reply), desk=f"{AT} INFO ready")


@pytest.mark.parametrize(
    ("html", "errors"),
    [
        (f'<ol class="toaster"><li data-type="error"><div>{WHY}</div></li></ol>', [WHY]),
        (f'<div class="snackbar"><div><div class="content-error">{WHY}</div></div></div>', [WHY]),
        (f'<div class="ui negative message">{WHY}</div>', [WHY]),
        (f'<div class="alert alert-danger">{WHY} {"in SQL " * 80}</div>', [WHY]),
        ('<div role="dialog">Delete it? You will be unable to undo this.</div>', []),
        (f'<div role="dialog">Cannot lend: {WHY}</div>', [f"Cannot lend: {WHY}"[: len(WHY)]]),
    ],
)
def test_on_the_page(html, errors):
    assert [text[: len(WHY)] for text in Page.of_html(html).errors] == errors
