"""One case served to an MCP client that the user runs, and its attempt saved for scoring."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from crosscause.agents.journal import Journal, ToolEvent
from crosscause.agents.registry import MCP_CLIENT
from crosscause.agents.supervisor import Supervisor
from crosscause.agents.task import SUBMIT
from crosscause.cases.attempt import attempt_key
from crosscause.cases.case import Case
from crosscause.cases.suite import INDEX, Suite
from crosscause.errors import InputError
from crosscause.files import write_model
from crosscause.runs.settings import RunSettings, place_of
from crosscause.runs.store import SETTINGS, Run
from crosscause.tools.service import ToolService
from crosscause.tools.tool import ToolResult
from crosscause.tools.toolbox import Toolbox
from crosscause.tools.toolset import Toolset
from crosscause.workspace.sandbox import NO_SHELL, confinement


class ServedCase:
    def __init__(self, toolbox: Toolbox, submission: Path | None, run: Run | None, case_hash: str) -> None:
        self._case_id, self._case_hash = toolbox.case.id, case_hash
        self._submission, self._run = submission, run
        self._saved = False
        journal = Journal.in_file(run.journal_path(attempt_key(self._case_id, 1))) if run else None
        self._supervisor = Supervisor(toolbox, journal=journal)
        task = f"{self._supervisor.task}\n\nInvestigate with the tools, then call {SUBMIT.name}."
        self.service = ToolService(task, [*self._supervisor.tools, SUBMIT], self._call)

    def leave(self) -> None:
        """Save the attempt when the client goes, unless it called no tool, as when it only starts up."""
        if self._calls():
            self._save()

    async def _call(self, tool: str, arguments: Mapping[str, Any] | str) -> ToolResult:
        if self._saved and self._run:
            return ToolResult("The diagnosis was submitted, so the attempt is over.", is_error=True)
        try:
            if self._run and not self._supervisor.journal.events:
                await self._supervisor.note("unmetered", "The client pays for its own model.")
            result = await self._supervisor.dispatch(tool, arguments)
            if self._supervisor.diagnosis:
                self._save()
        except (InputError, OSError) as error:
            return ToolResult(f"The server failed, through no fault of the call: {error}", is_error=True)
        return result

    def _calls(self) -> list[ToolEvent]:
        return [event for event in self._supervisor.journal.events if isinstance(event, ToolEvent)]

    def _save(self) -> None:
        if self._saved:
            return
        if self._submission and self._supervisor.diagnosis:
            write_model(self._submission, self._supervisor.diagnosis)
        if self._run:
            outcome, reason = self._supervisor.outcome("The client left without submitting.")
            # The journal also holds what the client saw before this server was restarted.
            called = [call.tool for call in self._calls() if call.tool != SUBMIT.name]
            seen = list(dict.fromkeys(item for call in self._calls() for item in call.evidence_ids))
            facts = {"case_hash": self._case_hash, "tools_called": called, "evidence_seen": seen}
            self._run.save(self._supervisor.attempt(self._case_id, outcome, reason, **facts))
        self._saved = True


@contextmanager
def serve_case(case: Case, toolset: str | None, submission: Path | None, out: Path | None) -> Iterator[ServedCase]:
    """Serve a case. By default it has `eval`'s tools if `out` is given, and otherwise all that fit it."""
    default = Toolset.widest(case)
    if out and default.base:
        default = Toolset(default.base)
    tools = Toolset.parse(toolset, default.base) if toolset else default
    isolation = {"agent": "none"}
    if "shell" in tools.addons:
        isolation["shell"] = confinement("The shell", False, NO_SHELL)
    with ExitStack() as stack:
        run, case_hash = None, ""
        if out:
            suite = _suite_around(case)
            run = stack.enter_context(_join_run(out, suite, case.id, str(tools), isolation))
            case_hash = suite.index.cases[case.id]
        yield ServedCase(stack.enter_context(Toolbox(case, tools)), submission, run, case_hash)


def _suite_around(case: Case) -> Suite:
    folder = case.folder.resolve().parent.parent
    if not (folder / INDEX).is_file():
        raise InputError(
            f"{case.folder}: is in no suite, so nothing can score it. Give a case as SUITE/cases/ID, "
            "or save the answer with --submission FILE."
        )
    suite = Suite.open(folder)
    suite.case(case.id)
    return suite


@contextmanager
def _join_run(out: Path, suite: Suite, case_id: str, toolset: str, isolation: dict[str, str]) -> Iterator[Run]:
    """Such a run grows by one case at a time."""
    settings = RunSettings(
        suite=place_of(suite.folder, suite),
        suite_name=suite.name,
        suite_hash=suite.content_hash,
        case_ids=Run.open(out).settings.case_ids if (out / SETTINGS).exists() else [case_id],
        agent=MCP_CLIENT,
        toolset=toolset,
        isolation=isolation,
    )
    with Run.start_or_resume(out, settings) as run:
        if any(done.case_id == case_id and done.outcome != "infrastructure_error" for done in run.attempts()):
            raise InputError(f"{out}: already holds an attempt at {case_id}. Choose another case, or another --out.")
        run.settings.case_ids = sorted({*run.settings.case_ids, case_id})
        run.save_settings()
        yield run
