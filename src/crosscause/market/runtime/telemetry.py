"""A process's log file and its sampled traces."""

import json
import traceback
from datetime import UTC, datetime
from pathlib import Path

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider, sampling
from opentelemetry.sdk.trace.export import BatchSpanProcessor

SAMPLED_SHARE = 0.2
"""Of the traces that start in a service. One that a caller started follows the caller's choice."""


class Log:
    """JSON lines. An entry has a trace id whether or not its trace was sampled."""

    def __init__(self, path: Path, fields: dict[str, str]) -> None:
        self._file, self._fields = path.open("a", buffering=1), fields

    def info(self, message: str) -> None:
        self._write("info", message)

    def warning(self, message: str) -> None:
        self._write("warn", message)

    def error(self, message: str) -> None:
        self._write("error", message)

    def failure(self, what: str, error: Exception) -> None:
        """Log an exception with its frames in the service's own code."""
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith("market/")]
        stack = "".join(f'\n  File "{frame.filename}", line {frame.lineno}, in {frame.name}' for frame in frames)
        self.error(f"{what}: {type(error).__name__}: {error}{stack}")

    def _write(self, level: str, message: str) -> None:
        entry = {"time": datetime.now(UTC).isoformat(), "level": level, "message": message, **self._fields}
        if (ids := trace.get_current_span().get_span_context()).is_valid:
            entry["trace_id"] = f"{ids.trace_id:032x}"
        self._file.write(json.dumps(entry) + "\n")


def tracer_provider(service: str, otlp: str | None) -> TracerProvider:
    sampler = sampling.ParentBased(sampling.TraceIdRatioBased(SAMPLED_SHARE))
    provider = TracerProvider(sampler, Resource({"service.name": service}), shutdown_on_exit=False)
    if otlp:
        exporter = OTLPSpanExporter(f"{otlp}/v1/traces", timeout=20)
        provider.add_span_processor(BatchSpanProcessor(exporter, 20_000, schedule_delay_millis=30_000))
    return provider
