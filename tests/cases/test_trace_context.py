import pytest

from crosscause.cases.records import Request
from crosscause.cases.trace_context import parse_traceparent, trace_id_of

TRACE, SPAN = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


@pytest.mark.parametrize("header", [f"00-{TRACE}-{SPAN}-01", f"00-{TRACE}-{SPAN}-00"])
def test_a_traceparent_is_written_as_it_was_read(header):
    assert parse_traceparent(f'traceparent;desc="{header.upper()}"').traceparent == header


@pytest.mark.parametrize("header", [None, f"ff-{TRACE}-{SPAN}-01", f"00-{'0' * 32}-{SPAN}-01", f"00-{TRACE}-1-01"])
def test_an_invalid_traceparent_is_absent(header):
    assert parse_traceparent(header) is None


def test_the_trace_that_the_server_names_outranks_the_one_that_was_sent():
    request = Request(method="GET", url="/", request_headers=[("B3", f"{SPAN}-{SPAN}-1")])
    assert trace_id_of(request) == SPAN.zfill(32)
    request.response_headers = [("traceresponse", f"00-{TRACE}-{SPAN}-01")]
    assert trace_id_of(request) == TRACE
