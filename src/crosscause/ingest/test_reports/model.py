"""A test runner's account of a run, the same for every format."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from crosscause.ingest.sources import Source
from crosscause.ingest.times import MILLISECOND, in_range, scaled
from crosscause.ingest.values import Json, integer, mapping, mappings, sequence, text, without_colours

Status = Literal["passed", "failed", "skipped", "unknown"]
Outcome = Literal["passed", "failed", "flaky", "skipped", "unknown"]

UNEXPECTED_PASS = "Expected to fail, but passed."
OUTSIDE_TESTS = "Outside any test"
NO_FILES = "A failure that left no file"
"""These two are the titles of failures that are no test's, or whose test is not known."""
TITLE_SEPARATOR = " \u203a "
_STACK_FRAME = re.compile(r"^\s+at (?:.*\()?(?:file://)?(?P<file>[^()\n]+?):(?P<line>\d{1,9}):\d+\)?$", re.MULTILINE)
_CODE_FRAME = re.compile(r"^[ >]*\d* +\|.*\n?", re.MULTILINE)


@dataclass
class Attachment:
    """As a report names it. It has a `path`, which may be another machine's, or its content in `base64`."""

    name: str
    media_type: str = ""
    path: str = ""
    base64: str = ""


@dataclass
class Failure:
    message: str
    file: str | None = None
    line: int | None = None
    source: str | None = None
    """The numbered lines of test code that the runner printed."""


@dataclass
class Attempt:
    status: Status
    """The runner's verdict: a test marked `test.fail()` has passed if it failed."""
    started_ns: int | None = None
    duration_ns: int = 0
    failure: Failure | None = None
    attachments: list[Attachment] = field(default_factory=list)
    traces: list[Source] = field(default_factory=list)
    """pytest leaves one for each browser context."""
    page_files: list[Source] = field(default_factory=list)
    """`error-context.md` and screenshots. A trace has pictures of its own."""
    other_files: list[Source] = field(default_factory=list)
    """Logs and HARs of this attempt alone."""

    @property
    def evidence(self) -> list[Source]:
        pages = [file for file in self.page_files if not self.traces or file.file_name.endswith(".md")]
        return [*self.traces, *pages, *self.other_files]


@dataclass
class TestResult:
    """One test in one project, with its attempts in the order in which they ran."""

    __test__ = False

    titles: tuple[str, ...]
    file: str | None = None
    line: int | None = None
    project: str = ""
    attempts: list[Attempt] = field(default_factory=list)
    expected_to_fail: bool = False
    found_in: list[str] = field(default_factory=list)
    """The reports and traces that tell of it."""

    @property
    def name(self) -> str:
        """As Playwright titles a trace."""
        place = f"{self.file}:{self.line}" if self.file and self.line else self.file
        return TITLE_SEPARATOR.join(filter(None, [place, *self.titles]))

    @property
    def key(self) -> tuple[str, str, str]:
        """The same in every run and format. A results folder has the project's name without its punctuation."""
        return self.file or "", TITLE_SEPARATOR.join(self.titles), re.sub(r"[\W_]+", "", self.project)

    @property
    def outcome(self) -> Outcome:
        ran = [attempt.status for attempt in self.attempts if attempt.status != "skipped"]
        if "failed" in ran:
            return "failed" if self.passing is None else "flaky"
        return "skipped" if not ran else "passed" if "passed" in ran else "unknown"

    @property
    def failing(self) -> Attempt | None:
        """The first failed attempt that has a trace, or else the first failed one."""
        failed = [attempt for attempt in self.attempts if attempt.status == "failed"]
        return min(failed, key=lambda attempt: not attempt.traces, default=None)

    @property
    def passing(self) -> Attempt | None:
        """The first attempt that passed, or a last retry in which nothing is seen to fail."""
        unrefuted = [attempt for attempt in self.attempts[1:][-1:] if attempt.status == "unknown"]
        return next((attempt for attempt in self.attempts if attempt.status == "passed"), next(iter(unrefuted), None))


@dataclass
class TestReport:
    __test__ = False

    tests: list[TestResult]
    errors: list[Failure] = field(default_factory=list)
    """Outside any test: a server that did not start, a file that did not compile."""
    shard: tuple[int, int] | None = None
    warnings: list[str] = field(default_factory=list)


def failure_in(printed: str, location: Any = None) -> Failure:
    """Split an error as Playwright prints it into the message, the code around it and its place."""
    printed = without_colours(printed).replace("\r\n", "\n")
    frames = [frame for frame in _STACK_FRAME.finditer(printed) if not re.search("node_modules|^node:", frame["file"])]
    place = mapping(location) or (frames[0].groupdict() if frames else {})
    code = "".join(_CODE_FRAME.findall(printed))
    has_code = re.search(r"^> *\d+ \|", code, re.MULTILINE)
    message = _STACK_FRAME.sub("", _CODE_FRAME.sub("", printed) if has_code else printed).strip()
    source = code.rstrip() if has_code else None
    return Failure(message, text(place.get("file")) or None, integer(place.get("line")), source)


def failure_of(error: Any) -> Failure:
    """From an error in a report, which is its text or an object."""
    fields = mapping(error) or {"message": error}
    printed = [fields.get("message") or fields.get("value") or fields.get("stack"), fields.get("snippet")]
    return failure_in("\n\n".join(filter(None, map(text, printed))), fields.get("location"))


def attempt_of(result: Json, expected: str) -> Attempt:
    """From a result as the blob, JSON and HTML reports all write it. `expected` is the status that counts as a pass."""
    actual = text(result.get("status"))
    attempt = Attempt(
        status="skipped" if actual in ("skipped", "interrupted") else "passed" if actual == expected else "failed",
        started_ns=time_of(result.get("startTime")),
        duration_ns=max(0, min(10**8, integer(result.get("duration")) or 0)) * MILLISECOND,
        attachments=list(map(attachment_of, mappings(result.get("attachments")))),
    )
    if attempt.status == "failed":
        failures = [failure_of(error) for error in sequence(result.get("errors"))]
        attempt.failure = next((failure for failure in failures if failure.file), Failure(""))
        said = "\n\n".join(dict.fromkeys(failure.message for failure in failures))
        attempt.failure.message = UNEXPECTED_PASS if actual == "passed" else said
    return attempt


def attachment_of(fields: Json) -> Attachment:
    name, media_type, path = (text(fields.get(key)) for key in ("name", "contentType", "path"))
    return Attachment(name, media_type, path, text(fields.get("base64") or fields.get("body")))


def time_of(value: Any) -> int | None:
    """From milliseconds, or ISO 8601 with a zone."""
    try:
        return in_range(round(datetime.fromisoformat(value).timestamp() * 1000) * MILLISECOND)
    except (TypeError, ValueError, OverflowError):
        return scaled(value, MILLISECOND)


def shard_of(fields: Json) -> tuple[int, int] | None:
    current, total = (integer(mapping(fields.get("shard")).get(key)) for key in ("current", "total"))
    return (current, total) if current and total and 0 < current <= total <= 10_000 else None


def posix(path: Any) -> str:
    return text(path).replace("\\", "/")
