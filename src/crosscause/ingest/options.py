"""What the user knows about the files that the files do not say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Literal

from crosscause.cases.taxonomy import Component
from crosscause.errors import InputError, unknown_name

LOG_FIELDS = ("time", "level", "message", "service", "trace_id", "span_id", "request_id")

DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True)
class ImportOptions:
    zone: tzinfo | None = None
    """For times that name no zone. Without it, each log's offset is worked out from the other evidence."""
    year: int | None = None
    date_order: DateOrder | None = None
    captured_at_ns: int | None = None
    """The time of whatever has none of its own: a metrics scrape, a screenshot, the day of a log without dates."""
    fields: Mapping[str, str] = field(default_factory=dict)
    """Which key of a structured log holds each of `LOG_FIELDS`."""
    metric_names: Mapping[str, str] = field(default_factory=dict)
    """By file name, what to call computed series, which come without a name."""
    public_cookies: Sequence[str] = ()
    """Names or glob patterns of cookies whose values are no secret."""
    secret_names: Sequence[str] = ()
    """More names of headers, parameters and fields whose values are secret."""
    keep_screenshots: bool = False
    """Keep screenshots in which a secret can be read."""
    components: Sequence[Component] = ()
    alert: str | None = None
    case_id: str | None = None

    def __post_init__(self) -> None:
        for name in self.fields:
            if name not in LOG_FIELDS:
                raise InputError(unknown_name("log field", name, LOG_FIELDS))


DEFAULT_OPTIONS = ImportOptions()
