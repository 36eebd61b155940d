"""A test runner's account of a run, the same for every format."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from crosscause.ingest.sources import Source
from crosscause.ingest.values import Json, integer, mapping, text, without_colours

Status = Literal["passed", "failed", "skipped", "unknown"]
Outcome = Literal["passed", "failed", "flaky", "skipped", "unknown"]

OUTSIDE_TESTS = "Outside any test"
NO_FILES = "A failure that left no file"
"""These two are the titles of failures that are no test's, or whose test is not known."""
TITLE_SEPARATOR = " \u203a "
_STACK_FRAME = re.compile(r"^\s+at (?:.*\()?(?:file://)?(?P<file>[^()\n]+?):(?P<line>\d{1,9}):\d+\)?$", re.MULTILINE)
_CODE_FRAME = re.compile(r"^[ >]*\d* +\|.*\n?", re.MULTILINE)


@dataclass
class Failure:
    message: str
    file: str | None = None
    line: int | None = None
    source: str | None = None
    """The numbered lines of test code that the runner printed."""


@dataclass
class RunnerAttempt:
    status: Status
    """The runner's verdict: a test marked `test.fail()` has passed if it failed."""
    started_ns: int | None = None
    duration_ns: int = 0
    failure: Failure | None = None
    attachments: list[Json] = field(default_factory=list)
    """As a report lists them: each has a `name`, and a `path`, which may be another machine's, or a base64 `body`."""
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


@dataclass(eq=False)
class TestResult:
    """One test in one project, with its attempts in the order in which they ran."""

    titles: tuple[str, ...]
    file: str | None = None
    line: int | None = None
    project: str = ""
    attempts: list[RunnerAttempt] = field(default_factory=list)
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
    def failing(self) -> RunnerAttempt | None:
        """The first failed attempt that has a trace, or else the first failed one."""
        failed = [attempt for attempt in self.attempts if attempt.status == "failed"]
        return min(failed, key=lambda attempt: not attempt.traces, default=None)

    @property
    def passing(self) -> RunnerAttempt | None:
        """The first attempt that passed, or a last retry in which nothing is seen to fail."""
        unrefuted = [attempt for attempt in self.attempts[1:][-1:] if attempt.status == "unknown"]
        return next((attempt for attempt in self.attempts if attempt.status == "passed"), next(iter(unrefuted), None))


@dataclass
class TestReport:
    tests: list[TestResult]
    errors: list[Failure] = field(default_factory=list)
    """Outside any test: a server that did not start, a file that did not compile."""
    shard: tuple[int, int] | None = None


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


def posix(path: Any) -> str:
    return text(path).replace("\\", "/")
