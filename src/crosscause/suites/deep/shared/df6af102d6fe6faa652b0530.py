"""Spans around calls to stores and other services."""

from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry import trace
from opentelemetry.util.types import Attributes

from .telemetry import record_failure


@contextmanager
def traced(
    tracer: trace.Tracer, name: str, attributes: Attributes, kind: trace.SpanKind = trace.SpanKind.CLIENT
) -> Iterator[trace.Span]:
    with tracer.start_as_current_span(
        name, kind=kind, attributes=attributes, record_exception=False, set_status_on_exception=False
    ) as span:
        try:
            yield span
        except Exception as error:
            record_failure(span, error)
            raise
