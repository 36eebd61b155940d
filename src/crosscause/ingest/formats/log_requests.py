"""The HTTP request that a line of a text log speaks of, as attributes with OpenTelemetry's names."""

import re
from http import HTTPStatus

from crosscause.cases.records import LogEntry
from crosscause.ingest.values import Json, path_of

METHOD, PATH, STATUS = "http.request.method", "url.path", "http.response.status_code"
METHODS = "GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS"

_REQUEST = re.compile(
    rf"(?P<method>{METHODS})\]?[ |\t]{{1,8}}[\"']?(?P<target>(?:/|https?://)[^\s\"']*+)(?: HTTP/[\d.]+)?[\"']?"
    r"(?:(?:[ |\t(\[=:>-]|responded|returned|completed|with|status(?:_?code)?|from \S++|[\d.]++ ?[mµ]s\b){1,12}"
    r"(?P<status>[1-5]\d\d)(?![\w.]| ?[mµ]s))?"
)
# Tornado's `500 GET`, PHP's `[500]: GET`, Gin's `| 500 | 2ms | ::1 | GET` and `<-- 500, ... GET`.
_STATUS_BEFORE = re.compile(r"(?:^|[ \[])([1-5]\d\d)(?:\]:| \|[^|]*\|[^|]*\|)? +$|<-- ([1-5]\d\d)\b")
_STATUSES = {str(status.value) for status in HTTPStatus} | {"499"}
_PHRASES = "|".join(status.phrase for status in HTTPStatus if status >= 400)
DJANGO_REQUEST = re.compile(rf"(?P<phrase>{_PHRASES})(?: \(.{{1,300}}\))?: (?P<target>/\S*)$")
_FLASK_REQUEST = re.compile(rf"Exception on (?P<target>/\S*) \[(?P<method>{METHODS})\]")
_RAILS_COMPLETED = re.compile(r"Completed ([1-5]\d\d) ")
_WIDTH = 2_000
_MOST_OPEN_REQUESTS = 1_000


def request_fields(line: str) -> Json:
    if "/" not in line:
        return {}
    if found := _REQUEST.search(line, 0, _WIDTH):
        fields: Json = {METHOD: found["method"], PATH: path_of(found["target"])}
        status = found["status"]
        if not status and (before := _STATUS_BEFORE.search(line[max(0, found.start() - 200) : found.start()])):
            status = before[1] or before[2] if (before[1] or before[2]) in _STATUSES else None
        return fields | {STATUS: int(status)} if status else fields
    if ": /" in line and (found := DJANGO_REQUEST.search(line, 0, _WIDTH)):
        return {PATH: path_of(found["target"])}
    if found := _FLASK_REQUEST.search(line, 0, _WIDTH):
        return {METHOD: found["method"], PATH: found["target"]}
    return {}


class RailsRequests:
    """Gives Rails' `Completed` entry the method and path of its request's earlier `Started` entry."""

    def __init__(self) -> None:
        self._started: dict[tuple[str, str | None], Json] = {}

    def note(self, log: LogEntry) -> None:
        key = log.service, log.request_id
        if log.message.startswith("Started ") and METHOD in log.attributes:
            if len(self._started) >= _MOST_OPEN_REQUESTS:
                del self._started[next(iter(self._started))]
            self._started[key] = log.attributes
        elif (completed := _RAILS_COMPLETED.match(log.message)) and key in self._started:
            log.attributes = self._started.pop(key) | {STATUS: int(completed[1])}
