"""Notes each failed test's traces while the tests run, and makes their cases at the end."""

import os
import sys
from collections.abc import Generator
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import TYPE_CHECKING

import pytest
from anyio.from_thread import start_blocking_portal

from crosscause.errors import InputError, needs_extra
from crosscause.files.scratch import scratch_folder
from crosscause.lab.own_tests.command import MOST_CASES, WRAPPED_VARIABLE, Command, traced_tests

if TYPE_CHECKING:
    from crosscause.cases.case import Case
    from crosscause.lab.own_tests.routing import Routing


def install(config: pytest.Config) -> None:
    if not hasattr(config.option, "tracing"):
        raise pytest.UsageError("--crosscause needs pytest-playwright. Run: pip install pytest-playwright")
    if config.option.tracing == "off":
        config.option.tracing = "retain-on-failure"
    if os.environ.get(WRAPPED_VARIABLE):
        return  # `capture` keeps the cases, and holds the lock on the flags for which we would wait for ever.
    config.pluginmanager.register(TraceTagger())
    if not hasattr(config, "workerinput"):  # With xdist, only the controller watches the target.
        config.pluginmanager.register(CaseKeeper(config))


class TraceTagger:
    """Tells, by way of the report, where a test's traces go."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        vars(report)["crosscause_traces"] = (getattr(item, "funcargs", None) or {}).get("output_path")
        return report


class CaseKeeper:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._failures: dict[str, tuple[Path, str]] = {}
        self._cases: list[Case] = []
        self._problems: list[str] = []
        self._routing: Routing | None = None
        self._environment = pytest.MonkeyPatch()
        # The proxy and the receiver must answer while a test blocks the main thread.
        self._stack = ExitStack()
        self._portal = self._stack.enter_context(start_blocking_portal())
        self._stack.callback(self._portal.call, self._portal.stop, True)  # Ctrl-C reaches only the main thread.

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        try:
            self._start()
        except (InputError, OSError) as error:
            raise pytest.UsageError(str(error)) from error

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and (folder := getattr(report, "crosscause_traces", None)):
            crash = getattr(report.longrepr, "reprcrash", None)
            self._failures.setdefault(report.nodeid, (Path(folder), crash.message if crash else "The test failed."))

    @pytest.hookimpl(trylast=True)  # By then pytest has recorded which tests failed.
    def pytest_sessionfinish(self, exitstatus: int) -> None:
        self._environment.undo()
        if exitstatus == pytest.ExitCode.INTERRUPTED:
            return
        if self._failures and self._watch.exchanges:
            self._drop_failures_of_proxy()
        if len(self._failures) > MOST_CASES:
            self._problems.append(f"{len(self._failures):,} tests failed. Only the first {MOST_CASES} are looked at.")
        for name, (folder, failure) in list(self._failures.items())[:MOST_CASES]:
            try:
                if traces := sorted(folder.glob("trace*.zip")):
                    self._cases.append(self._portal.call(self._keep, name, traces, failure))
            except (InputError, OSError) as error:
                self._problems.append(f"Skipped {name}: {error}")

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._cases or self._problems:
            terminalreporter.section("crosscause")
        if self._cases:
            from crosscause.viewer.terminal.console import out
            from crosscause.viewer.terminal.own_tests import print_failures

            with out.capture() as printed:
                print_failures(self._cases)
            terminalreporter.write(printed.get())
        for problem in self._problems:
            terminalreporter.write_line(problem, yellow=True)

    def pytest_unconfigure(self) -> None:
        self._stack.close()

    def _start(self) -> None:
        from crosscause.cases.suite import Suite
        from crosscause.lab.targets.target import Target

        with needs_extra("capture"):
            from crosscause.lab.own_tests.watch import watching
        self._suite = Suite.open_or_new(Path(*self._setting("out")))
        beside, named = self._setting("target")
        target = Target.find(named, beside) if named else None
        # Tests that were given an address keep it, and may be about to start their app themselves.
        option = self._config.option
        has_address = hasattr(option, "base_url") and (option.base_url or self._config.getini("base_url"))
        proxied = target is not None and not (has_address and target.settings.site)
        watch = self._portal.wrap_async_context_manager(watching(target, must_be_up=proxied))
        self._watch = self._stack.enter_context(watch)
        if proxied and (routing := self._watch.routing):
            if routing.is_required and {"firefox", "webkit"} & {*option.browser}:
                routing.keeps_origin = False
            self._routing, option.base_url = routing, routing.base_url
            for name, value in routing.through_proxy().items():
                self._environment.setenv(name, value)

    def _drop_failures_of_proxy(self) -> None:
        from crosscause.lab.own_tests.control import CAUSED_BY_PROXY, run_control

        invocation = self._config.invocation_params
        command = Command([sys.executable, "-m", "pytest", *map(str, invocation.args)], quiet=True)
        names = {
            key: name
            for name, (folder, _) in list(self._failures.items())[:MOST_CASES]
            for key in traced_tests(folder, all_failed=True)
        }
        with chdir(invocation.dir):
            control = self._portal.call(run_control, command, self._routing, names)
        for key in control.caused_by_proxy:
            del self._failures[names[key]]
            self._problems.append(f"Skipped {names[key]}: {CAUSED_BY_PROXY} Give --base-url to run without it.")

    def _setting(self, name: str) -> tuple[Path, str]:
        """Its value, after the folder that a relative path starts from."""
        if given := self._config.getoption(f"crosscause_{name}"):
            return self._config.invocation_params.dir, given
        return self._config.rootpath, self._config.getini(f"crosscause_{name}")

    async def _keep(self, name: str, traces: list[Path], failure: str) -> "Case":
        from crosscause.lab.own_tests.watch import case_of

        with scratch_folder() as scratch:
            watched = await self._watch.freeze(traces, scratch / "failing", name=name, failure=failure)
            return self._suite.add(case_of(self._watch.target, watched))
