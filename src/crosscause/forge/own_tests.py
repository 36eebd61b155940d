"""Cases from a team's own tests: those that fail as they are, or those that one injected fault is proven to fail."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp

from crosscause.cases.case import Case
from crosscause.cases.label import Label, Provenance
from crosscause.cases.suite import Suite
from crosscause.errors import InputError
from crosscause.files.scratch import scratch_folder
from crosscause.forge.checking.leaks import LeakFinder, telltales
from crosscause.forge.funnel import Verdict
from crosscause.forge.proving.gold import changed_blocks
from crosscause.forge.proving.labelling import decisive_evidence, family_of, required_evidence, state_fault
from crosscause.forge.proving.predicates import EvidenceFinder
from crosscause.forge.rejection import Rejection
from crosscause.lab.own_tests.command import MOST_CASES, Command, CommandResult, TestKey
from crosscause.lab.own_tests.control import CAUSED_BY_PROXY, run_control
from crosscause.lab.own_tests.routing import Routing
from crosscause.lab.own_tests.watch import FrozenAttempt, NoSteps, Watch, case_of, watching
from crosscause.lab.running.source import read_source
from crosscause.lab.targets.faults import FaultSpec
from crosscause.lab.targets.target import Target
from crosscause.progress import Progress, silent
from crosscause.tools.reference_path import find_path

_NOT_SHOWN = "The test failed outside the browser. Its runner's output says how."
_UNSEEN = (
    "No request passed through the proxy, so none got a trace id or met a proxy fault. "
    "Check that the tests visit the target's `site.url`, and that they launch Chromium on this machine."
)


@dataclass
class CapturedTests:
    status: int = 0
    """The command's own."""
    cases: list[Case] = field(default_factory=list)
    rejections: list[Verdict] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each of these failed tests left no case."""
    warnings: list[str] = field(default_factory=list)


async def capture_failures(
    target: Target | None, command: Command, suite: Suite, *, direct: bool = False, progress: Progress = silent
) -> CapturedTests:
    """Run the tests once. Each that fails leaves a case without a label."""
    with scratch_folder() as scratch:
        async with watching(target, must_be_up=not direct) as watch:
            routing = None if direct else watch.routing
            result = _with_traces(command, await _run(command, routing, scratch))
            captured = CapturedTests(result.status)
            # A test that passed on a retry has shown that it can pass through the proxy.
            failed = [key for key, test in result.failures.items() if not test.success]
            control = await run_control(command, routing if watch.exchanges else None, failed, progress)
            for key in control.caused_by_proxy:
                captured.skipped[result.tests.pop(key).title] = CAUSED_BY_PROXY
                captured.status = control.status
            async for key, failing in _frozen_failures(watch, result, scratch, captured, progress):
                healthy = None
                if retry := result.tests[key].success:
                    with suppress(NoSteps):
                        healthy = await watch.freeze(retry, Path(mkdtemp(dir=scratch)))
                captured.cases.append(suite.add(case_of(target, failing, healthy)))
    if captured.cases and target and not direct and not watch.exchanges:
        captured.warnings.append(_UNSEEN)
    if control.caused_by_proxy:
        captured.warnings.append("The proxy changed how some tests end. Give --direct to run them without it.")
    if captured.status and not result.failures:
        captured.warnings.append("The command failed, but none of its traces shows a failed test.")
    return captured


async def capture_fault(
    target: Target, command: Command, suite: Suite, fault: FaultSpec, progress: Progress = silent
) -> CapturedTests:
    """Run the tests twice with the fault and once without. Each that fails only with it leaves a labelled case."""
    if fault.browser:
        raise InputError(f"{fault.id} restricts the browser, which is your command's own. Use a scenario for it.")
    captured = CapturedTests()
    with scratch_folder() as scratch:
        progress(f"Running the tests with {fault.id}", 1, 3)
        async with watching(target, fault) as watch:
            first = _with_traces(command, await _run(command, watch.routing, scratch))
            frozen = [each async for each in _frozen_failures(watch, first, scratch, captured, progress)]
        if not frozen:
            captured.rejections.append(_rejected(target, "the tests", fault, _why_none_failed(watch, fault)))
            return captured
        progress(f"Running the tests with {fault.id} again", 2, 3)
        async with watching(target, fault) as watch:
            again = await _run(command, watch.routing, scratch)
        progress("Running the tests with nothing injected", 3, 3)
        async with watching(target) as watch:
            passes = await _passing_traces(command, watch, scratch)
            for key, failing in frozen:
                try:
                    if key not in again.failures:
                        raise Rejection("not_repeatable", "It failed with the fault in one run, and not in another.")
                    if key not in passes:
                        raise Rejection("fails_without_fault", "It is not seen to pass with nothing injected.")
                    case = case_of(target, failing, await watch.freeze(passes[key], Path(mkdtemp(dir=scratch))))
                    captured.cases.append(suite.add(case, _label(target, case, failing, fault)))
                except NoSteps as error:
                    captured.skipped[first.tests[key].title] = str(error)
                except Rejection as rejection:
                    captured.rejections.append(_rejected(target, first.tests[key].title, fault, rejection))
    return captured


async def _run(command: Command, routing: Routing | None, scratch: Path, *, passing_too: bool = False) -> CommandResult:
    variables = routing.through_proxy() if routing else {}
    result = await command.run(variables, Path(mkdtemp(dir=scratch)), passing_too=passing_too)
    if routing and routing.refused_a_browser:
        routing.keeps_origin = False
        return await _run(command, routing, scratch, passing_too=passing_too)
    return result


def _with_traces(command: Command, result: CommandResult, *, expected: bool = False) -> CommandResult:
    if not result.tests and (result.status or expected):
        raise InputError(
            f"{Path(command.words[0]).name} ended with status {result.status} and left no Playwright trace in "
            f"{command.results_folder}. If browser tests ran, turn tracing on, and give their --results."
        )
    return result


async def _frozen_failures(
    watch: Watch, result: CommandResult, scratch: Path, captured: CapturedTests, progress: Progress
) -> AsyncIterator[tuple[TestKey, FrozenAttempt]]:
    """What is passed over is noted in `captured`. One bad trace must not cost the other tests their cases."""
    failures = list(result.failures.items())
    if len(failures) > MOST_CASES:
        captured.warnings.append(f"{len(failures):,} tests failed. Only the first {MOST_CASES} are looked at.")
        del failures[MOST_CASES:]
    for number, (key, test) in enumerate(failures, 1):
        progress(f"Gathering the evidence of {test.title}", number, len(failures))
        try:
            frozen = await watch.freeze(test.failure, Path(mkdtemp(dir=scratch)), failure=_NOT_SHOWN)
        except InputError as error:
            captured.skipped[test.title] = str(error)
        else:
            yield key, frozen


async def _passing_traces(command: Command, watch: Watch, scratch: Path) -> dict[TestKey, list[Path]]:
    """Those of each test that surely passes."""
    control = await _run(command, watch.routing, scratch, passing_too=True)
    failures = _with_traces(command, control, expected=True).failures
    if control.status and command.is_pytest:
        failures |= (await _run(command, watch.routing, scratch)).failures
    elif control.status and not failures:
        return {}  # It failed with no trace to blame, which clears nobody.
    return {key: test.success for key, test in control.tests.items() if key not in failures}


def _why_none_failed(watch: Watch, fault: FaultSpec) -> Rejection:
    if (fault.proxy or fault.patch) and not any(exchange.faults for exchange in watch.exchanges):
        hint = "" if watch.exchanges else f" {_UNSEEN}"
        return Rejection("never_fired", f"{fault.id} never fired in any step of any test.{hint}")
    return Rejection("did_not_fail", f"No test failed in the browser, in spite of {fault.id}.")


def _label(target: Target, case: Case, failing: FrozenAttempt, fault: FaultSpec) -> Label:
    finder = EvidenceFinder(case.evidence)
    touched = [exchange for exchange in failing.exchanges if fault.id in exchange.faults]
    if (fault.proxy or fault.patch) and not touched:
        raise Rejection("never_fired", f"{fault.id} never fired in any step of this test.")
    if leaks := LeakFinder(telltales([fault])).leaks(case, on_site=True):
        raise Rejection("leak", f"{leaks[0]}, which gives the fault away.")
    groups = decisive_evidence(required_evidence(fault, finder, touched), finder)
    edited, app = [edit.file for edit in fault.edits or ()], target.settings.app
    return Label(
        case_id=case.id,
        family=family_of((fault,), healthy=False),
        mechanisms=[fault.mechanism_name],
        causes=[state_fault(fault, case.components, [exchange.path for exchange in touched])],
        decisive_evidence=[[record.id for record in group] for group in groups],
        reference_path=find_path(case, groups),
        block_sets=[changed_blocks(read_source(app), failing.source, edited)] if edited and app else [],
        provenance=Provenance(method="experiment", injection={"faults": [fault.model_dump(exclude_defaults=True)]}),
    )


def _rejected(target: Target, test: str, fault: FaultSpec, rejection: Rejection) -> Verdict:
    return Verdict(
        proposal=fault.id,
        case_id="",
        app=target.name,
        journey=test,
        faults=[fault.id],
        reason=rejection.reason,
        detail=rejection.detail,
    )
