"""A team's own Playwright command: run with tracing on, and its traces gathered afterwards."""

import asyncio
import os
import re
import shutil
import signal
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from crosscause.errors import InputError
from crosscause.ingest.results import find_results
from crosscause.ingest.test_reports.model import TestResult

USUAL_RESULTS = Path("test-results")
STOP_SECONDS = 5
MOST_CASES = 100
WRAPPED_VARIABLE = "CROSSCAUSE_WRAPPED"
"""Tells the pytest plugin that the target is being watched already."""

_PYTEST_FAILURES = Path("v/cache/lastfailed")
_PLAYWRIGHT_FAILURES = ".last-run.json"

TestKey = tuple[str, ...]


@dataclass
class TracedTest:
    """One test in one project. pytest leaves a trace for each browser context, so an attempt may have several."""

    title: str
    failure: list[Path]
    """The traces of its first attempt that failed, if one did."""
    success: list[Path]
    """Those of its first attempt that is not seen to fail."""


@dataclass
class CommandResult:
    status: int
    tests: dict[TestKey, TracedTest]

    @property
    def failures(self) -> dict[TestKey, TracedTest]:
        return {key: test for key, test in self.tests.items() if test.failure}


@dataclass
class Command:
    words: Sequence[str]
    results: Path | None = None
    quiet: bool = False
    """Keep standard output free, by sending the command's to standard error."""

    @property
    def results_folder(self) -> Path:
        named = re.search(r"\0--output[=\0]([^\0]+)", "\0".join(self.words))
        return self.results or (Path(named[1]) if named else USUAL_RESULTS)

    @property
    def is_pytest(self) -> bool:
        """Its traces do not show a plain `assert`, so its failures are told by which traces it keeps."""
        return any(Path(word).name in ("pytest", "pytest.exe") for word in self.words)

    @property
    def is_playwright(self) -> bool:
        return "test" in self.words and any(Path(word).stem == "playwright" for word in self.words)

    def tracing_option(self, *, passing_too: bool) -> list[str]:
        """Only where the command is plainly one of the two runners. Coming last, it overrides the command's own."""
        if self.is_pytest:
            return ["--tracing=on" if passing_too else "--tracing=retain-on-failure"]
        return ["--trace=on"] if self.is_playwright else []

    def for_failed(self, folder: Path) -> "Command":
        """The command that runs the failed tests again and writes to `folder`. A script can only be run whole."""
        results = folder / "results"
        if self.is_pytest:
            record, copy = ".pytest_cache" / _PYTEST_FAILURES, folder / "cache" / _PYTEST_FAILURES
            options = [f"--junitxml={folder / 'junit.xml'}", "-o", f"cache_dir={folder / 'cache'}", "--tb=no"]
        elif self.is_playwright:
            record, copy = self.results_folder / _PLAYWRIGHT_FAILURES, results / _PLAYWRIGHT_FAILURES
            options = ["--reporter=dot"]
        else:
            return self
        if record.is_file():
            copy.parent.mkdir(parents=True)
            shutil.copyfile(record, copy)
            options.append("--last-failed")
        return Command([*self.words, *options, f"--output={results}"], results, self.quiet)

    async def run(self, variables: Mapping[str, str], keep_in: Path, *, passing_too: bool = False) -> CommandResult:
        """The traces are copied to `keep_in`, since the next run empties the results folder."""
        started = time.time()
        status = await self._execute([*self.words, *self.tracing_option(passing_too=passing_too)], variables)
        _copy_traces(self.results_folder, keep_in, since=started)
        return CommandResult(status, traced_tests(keep_in, all_failed=self.is_pytest and not passing_too))

    async def _execute(self, words: list[str], variables: Mapping[str, str]) -> int:
        environment = {**os.environ, **variables, WRAPPED_VARIABLE: "1"}
        program = shutil.which(words[0])
        if program is None:
            raise InputError(f"{words[0]}: no such program. Give scenario files, or after -- your tests' command.")
        process = await asyncio.create_subprocess_exec(
            program, *words[1:], env=environment, stdout=sys.stderr if self.quiet else None, start_new_session=True
        )
        try:
            return await process.wait()
        except asyncio.CancelledError:
            await _stop(process)
            raise


def traced_tests(folder: Path, *, all_failed: bool) -> dict[TestKey, TracedTest]:
    with ExitStack() as cleanup:
        found = find_results([folder], cleanup).tests if folder.exists() else []
    return {test.key: _traced(test, all_failed) for test in found}


def _copy_traces(results: Path, copies: Path, since: float) -> None:
    for trace in results.rglob("*.zip"):
        if trace.is_file() and trace.stat().st_mtime >= since - 0.05:  # A file's clock ticks more coarsely.
            copy = copies / trace.relative_to(results)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(trace, copy)


def _traced(test: TestResult, surely_failed: bool) -> TracedTest:
    failed: list[list[Path]] = []
    others: list[list[Path]] = []
    for attempt in test.attempts:
        traces = [Path(trace.name) for trace in attempt.traces]
        (failed if surely_failed or attempt.status == "failed" else others).append(traces)
    return TracedTest(test.name, failed[0] if failed else [], others[0] if others else [])


async def _stop(process: asyncio.subprocess.Process) -> None:
    """All that it started, too. Runners tear down their servers and fixtures on one Ctrl-C, and not on SIGTERM."""
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.terminate()
        else:
            for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
                os.killpg(process.pid, stop)
                deadline = time.monotonic() + STOP_SECONDS
                while stop != signal.SIGKILL and time.monotonic() < deadline:
                    await asyncio.sleep(0.05)
                    os.killpg(process.pid, 0)  # Raises once all have gone.
    await process.wait()
