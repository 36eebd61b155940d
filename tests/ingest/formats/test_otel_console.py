import io

import pytest
from opentelemetry.sdk import trace as sdk


@pytest.fixture(scope="module")
def printed():
    """A failed span and its parent, as the SDK itself prints them."""
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
    from opentelemetry.trace import SpanKind

    provider, out = sdk.TracerProvider(resource=Resource({"service.name": "cart"})), io.StringIO()
    provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=out)))
    start = provider.get_tracer("shop").start_as_current_span
    with start("GET /cart", kind=SpanKind.SERVER, attributes={"http.status_code": 200}):  # noqa: SIM117
        with pytest.raises(KeyError), start("SELECT"):
            raise KeyError("sku")
    return out.getvalue()


@pytest.mark.parametrize(
    ("layout", "prefix", "messages"),
    [("{}", "", []), ("{}INFO done\n", "", ["INFO done"]), ("INFO up\n{}", "cart-1  | ", ["INFO up"])],
)
def test_spans_alone_and_among_the_lines_of_a_log(imported, printed, layout, prefix, messages):
    content = "".join(prefix + line for line in layout.format(printed).splitlines(keepends=True))
    evidence = imported({"out.log": content}).evidence
    parent, child = sorted(evidence.spans, key=lambda span: span.name)
    assert (parent.service, parent.kind, parent.http_status, parent.failed) == ("cart", "server", 200, False)
    assert (child.parent_id, child.status, child.status_message) == (parent.span_id, "error", "KeyError: 'sku'")
    assert child.events[0].attributes["exception.type"] == "KeyError" and child.duration_ns <= parent.duration_ns
    assert [log.message for log in evidence.logs] == messages


def test_what_node_prints_is_not_json_and_gets_a_remedy(imported):
    result = imported({"cart.log": "{\n  instrumentationScope: { name: 'shop' },\n  name: 'GET /cart'\n}\n"})
    assert "export OTLP JSON" in result.warnings and result.report.counts["logs"] == 1
