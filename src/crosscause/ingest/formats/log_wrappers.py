"""A program's own lines, out of what Compose, kubectl, container runtimes, journalctl and CI jobs put around them."""

import re

from msgspec import Struct
from msgspec.structs import replace

from crosscause.cases.records import Level
from crosscause.ingest.formats.log_fields import LEVELS, level_of, meanings
from crosscause.ingest.limits import MAX_LOG_ENTRY_CHARACTERS
from crosscause.ingest.reading import Reading
from crosscause.ingest.service_names import without_pod_suffix
from crosscause.ingest.values import json_object, text, without_colours

CI_SERVICE = "ci"
"""The service of what a CI job printed itself, such as the test runner's output."""

_COMPOSE = re.compile(r"(?:\d{1,3}\|)?(?P<service>[A-Za-z][\w.-]{0,99}?)(?:[-_.]\d{1,3})? {1,60}\|(?: |$)")
_KUBECTL = re.compile(r"\[pod/(?P<pod>[\w.-]+)/(?P<container>[\w.-]+)\] ")
_WEB_SERVER = re.compile(r"\[(?P<service>WebServer)\](?: |$)")
_NAMES_OF_ANY_CONTAINER = {"app", "application", "main", "server", "service", "container", "user-container"}
# `docker logs -t`, the container runtimes and CI systems stamp every line, also those of a stack trace.
_STAMP = re.compile(
    r"(?P<time>\d{4}-\d\d-\d\dT[\d:]{8}(?:\.\d{7,9}|[.\d]{0,7}(?=\S{1,6} std(?:out|err) [FP]))(?:Z|[+-]\d\d:\d\d))"
    r"(?: std(?:out|err) (?P<tag>[FP]))?(?: |$)"
)
# `gh run view --log` puts the job and the step first.
_JOB_STAMP = r"(?:[^\t\n]{1,300}\t[^\t\n]{1,300}\t)?\ufeff?(?P<time>\d{4}-\d\d-\d\dT[\d:]{8}\.\d{7}Z)(?: |$)"
_JOB_LINE = re.compile(_JOB_STAMP)
_SIGN_OF_JOB = re.compile(
    rf"^{_JOB_STAMP}(?:##\[|\[WebServer\]|Current runner|[\w.-]+-\d+ +\| )|\t\ufeff?\S+\.\d{{7}}Z ", re.M
)
_JOB_COMMAND = re.compile(r"##\[(\w+)\]")
_JOB_CONTAINER = re.compile(r"Print service container logs: \w{32}_(?P<image>[A-Za-z]+)|Stop and remove container")
_SYSLOG = re.compile(
    r"(?P<time>[A-Z][a-z]{2} [ \d]\d [\d:.]{8,15}|\d{4}-\d\d-\d\dT[\d:.Z+-]{8,26}|\d{10}\.\d{6}"
    r"|[A-Z][a-z]{2} \d{4}-\d\d-\d\d [\d:]{8} \w{1,5}) (?P<host>[\w.-]{1,64}) "
    r"(?P<service>[\w(][\w.@()/-]{0,99})(?P<process>\[\d+\])?:(?: |$)"
)
_DOCKERS_LONGEST_LINE = 16_000
_MOST_LINES_OF_AN_OBJECT = 2_000


class Line(Struct):
    content: str
    number: int | None
    service: str | None = None
    time_ns: int | None = None
    """When the line was written. It outranks a time in the line."""
    zone_unknown: bool = False
    level: Level = "unknown"
    partial: bool = False
    """Container runtimes cut long lines into parts."""
    printed_ns: int | None = None
    """When a CI job printed the line. For a container's log, that may be long after it was written."""
    live: bool = False
    """Whether the job printed it as it was written."""
    begins_entry: bool = False


class Unwrapper:
    """Takes a file's lines one by one. A line that was cut into parts comes out whole, and so does indented JSON."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        head = without_colours(reading.source.text_head).replace("\xa0", " ")
        self._is_job = _SIGN_OF_JOB.search(head) is not None
        self._is_syslog = not self._is_job and _is_syslog(head)
        self._printed_ns: int | None = None
        self._service: str | None = None
        self._parts: dict[str | None, Line] = {}
        self._objects: dict[str | None, list[Line]] = {}

    @property
    def is_idle(self) -> bool:
        """Whether the next line's meaning depends on no line before it."""
        return not (self._is_job or self._is_syslog or self._parts or self._objects)

    def read(self, content: str, number: int) -> list[Line]:
        line = Line(content, number)
        if self._is_job:
            self._out_of_job(line)
        elif self._is_syslog:
            self._out_of_syslog(line)
        _unwrap(line, self._reading)
        if start := self._parts.pop(line.service, None):
            line = replace(start, content=start.content + line.content, partial=line.partial)
        if line.partial and len(line.content) <= MAX_LOG_ENTRY_CHARACTERS:
            self._parts[line.service] = line
            return []
        return self._with_objects_joined(line)

    def rest(self) -> list[Line]:
        """What the file's end left unfinished."""
        return [*(line for block in self._objects.values() for line in block), *self._parts.values()]

    def _out_of_job(self, line: Line) -> None:
        """Remove GitHub Actions' stamp. A job ends with its service containers' logs, which are indented by one."""
        if stamp := _JOB_LINE.match(line.content):
            self._printed_ns, line.content = self._reading.times.read(stamp["time"]), line.content[stamp.end() :]
        line.printed_ns, line.service, line.live = self._printed_ns, CI_SERVICE, True
        if container := _JOB_CONTAINER.match(line.content):
            self._service = container["image"]
        elif command := _JOB_COMMAND.match(line.content):
            line.content, line.begins_entry = line.content[command.end() :], True
            line.level = LEVELS.get(command[1], "info")
        elif self._service:
            line.content, line.service, line.live = line.content.removeprefix(" "), self._service, False

    def _out_of_syslog(self, line: Line) -> None:
        """Remove the syslog header. The later lines of a message have none, and keep its service."""
        if header := _SYSLOG.match(line.content):
            self._service, line.content = header["service"].strip("()"), line.content[header.end() :]
            line.time_ns = self._reading.times.read_local(header["time"])
            line.zone_unknown = self._reading.times.zoneless
        elif line.content.startswith("-- "):
            line.content = ""
        line.service = self._service

    def _with_objects_joined(self, line: Line) -> list[Line]:
        block, content = self._objects.pop(line.service, []), line.content.rstrip()
        if block and content == "}":
            return _as_one([*block, line], self._reading)
        if block and line.content[:1].isspace() and len(block) < _MOST_LINES_OF_AN_OBJECT:
            block.append(line)
            self._objects[line.service] = block
            return []
        if content == "{":
            self._objects[line.service] = [line]
            return block
        return [*block, line]


def _is_syslog(head: str) -> bool:
    """Whether most lines begin `TIME host service:`, with a process id somewhere and few hosts."""
    lines = [line for line in head.split("\n", 200)[:200] if line[:1].strip() and not line.startswith("-- ")]
    headers = [found for found in map(_SYSLOG.match, lines) if found and found["host"].lower() not in LEVELS]
    has_process = any(found["process"] or found["service"] == "kernel" for found in headers)
    return has_process and len(headers) >= 0.8 * len(lines) and len({found["host"] for found in headers}) <= 10


def _unwrap(line: Line, reading: Reading) -> None:
    _remove_prefix(line)
    content = line.content
    if stamp := _STAMP.match(content):
        line.content, line.partial = content[stamp.end() :], stamp["tag"] == "P"
        line.time_ns, line.zone_unknown = reading.times.read(stamp["time"]), False
    elif content.startswith(('{"log":"', '{"log": "')) and (fields := json_object(content)) and "stream" in fields:
        logged, line.time_ns = text(fields["log"]), reading.times.read(fields.get("time"))
        line.partial = len(logged.encode()) >= _DOCKERS_LONGEST_LINE and not logged.endswith("\n")
        line.content = without_colours(logged).rstrip("\r\n")
    elif '"__REALTIME_TIMESTAMP"' in content and (fields := json_object(content)) and "MESSAGE" in fields:
        line.content, line.level = _journal_message(fields["MESSAGE"]), level_of(fields.get("PRIORITY"))
        line.time_ns = reading.times.read(fields.get("__REALTIME_TIMESTAMP"))
        line.service = text(fields.get("CONTAINER_NAME") or fields.get("SYSLOG_IDENTIFIER")) or None


def _journal_message(message: object) -> str:
    """The text of a message. The journal exports one that has colours as a list of bytes."""
    if isinstance(message, list) and all(type(byte) is int and 0 <= byte < 256 for byte in message):
        return without_colours(bytes(message).decode(errors="replace"))
    return text(message)


def _remove_prefix(line: Line) -> None:
    if (prefix := _COMPOSE.match(line.content)) and prefix["service"].lower() not in LEVELS:
        line.service, line.live = prefix["service"], False
    elif prefix := _KUBECTL.match(line.content):
        unnamed = prefix["container"] in _NAMES_OF_ANY_CONTAINER
        line.service, line.live = without_pod_suffix(prefix["pod"]) if unnamed else prefix["container"], False
    elif prefix := _WEB_SERVER.match(line.content):
        line.service = prefix["service"]
    else:
        return
    line.content = line.content[prefix.end() :]


def _as_one(block: list[Line], reading: Reading) -> list[Line]:
    """Join the lines of indented JSON that is an entry or a span. Any other object stays with the entry before it."""
    content = "\n".join(line.content for line in block)
    fields = json_object(content) or {}
    if "resource" in fields or {"time", "level", "message"} <= meanings(fields, reading).keys():
        return [replace(block[0], content=content)]
    if "  instrumentationScope: {" in content or "  instrumentationLibrary: {" in content:
        reading.report.warn("What Node's console exporter printed was kept as text. To get spans, export OTLP JSON.")
    return block
