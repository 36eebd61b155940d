import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crosscause.cli.options import AsJson, argument, option, print_json, switch
from crosscause.errors import InputError, needs_extra, unknown_name

if TYPE_CHECKING:
    from crosscause.cases.case import Case
    from crosscause.forge.funnel import Verdict
    from crosscause.lab.targets.target import Target

USUAL_SUITE = Path("crosscause-cases")
OWN_TESTS = "With your own tests"


def command(
    words: Annotated[
        list[str],
        argument("SCENARIO|COMMAND", "Scenario files or their folder, or after -- the command for your tests."),
    ],
    out: Annotated[Path, option("SUITE", "The suite to add to. It is made if need be.")] = USUAL_SUITE,
    target: Annotated[
        str | None, option("NAME|FILE", "The app behind your tests. For scenarios, it replaces theirs.")
    ] = None,
    fault: Annotated[str | None, option("ID", "Inject this fault, and label the tests it fails.", OWN_TESTS)] = None,
    results: Annotated[Path | None, option("DIR", "Where the traces go. Default: test-results.", OWN_TESTS)] = None,
    direct: Annotated[bool, switch("--direct", "Do not point the tests at the proxy.", OWN_TESTS)] = False,
    as_json: AsJson = False,
) -> None:
    """Record a scenario in Chromium and prove its cause by experiment, or keep your own tests' failures as cases."""
    from crosscause.lab.targets.scenario import SUFFIXES, scenario_files
    from crosscause.lab.targets.target import Target

    chosen = Target.find(target) if target else None
    is_folder = Path(words[0]).is_dir() and not shutil.which(words[0])  # Tests may lie in a folder called pytest.
    if not (is_folder or words[0].lower().endswith(SUFFIXES)):
        _own_tests(words, chosen, out, fault, results, direct, as_json)
    elif fault or results or direct:
        raise InputError("--fault, --results and --direct are for your own tests: capture --target FILE -- COMMAND.")
    else:
        _scenarios([path for word in words for path in scenario_files(Path(word))], chosen, out, as_json)


def _scenarios(paths: list[Path], target: "Target | None", out: Path, as_json: bool) -> None:
    from crosscause.cases.suite import Suite
    from crosscause.concurrency import run_interruptibly
    from crosscause.lab.targets.scenario import Experiment
    from crosscause.viewer.terminal.console import progress_bar
    from crosscause.viewer.terminal.forge import print_captured
    from crosscause.viewer.terminal.own_tests import print_skipped

    experiments = {path: Experiment.read(path, target) for path in paths}
    skipped = {str(path): why for path, experiment in experiments.items() if (why := experiment.scenario.skip)}
    if len(skipped) == len(experiments):
        raise InputError(f"{paths[0]}: is marked to be skipped ({skipped[str(paths[0])]}). Remove `skip` to try it.")
    with needs_extra("capture"):
        from crosscause.forge.admission import capture_into
    chosen = [each for each in experiments.values() if not each.scenario.skip]
    for experiment in chosen:
        experiment.plan.filled_in()  # A variable that is not set should stop the first scenario, not the twentieth.
    with progress_bar() as progress:
        verdicts = run_interruptibly(capture_into(out, chosen, progress))
    rejected, suite = [verdict for verdict in verdicts if verdict.reason], Suite.open_or_new(out)
    if as_json:
        cases = [suite.case(verdict.case_id) for verdict in verdicts if not verdict.reason]
        print_json(_summary(out, cases, rejected, skipped))
    else:
        print_captured(verdicts, suite)
        print_skipped(skipped)
    if rejected:
        raise typer.Exit(1)


def _own_tests(
    words: list[str],
    target: "Target | None",
    out: Path,
    fault: str | None,
    results: Path | None,
    direct: bool,
    as_json: bool,
) -> None:
    from crosscause.cases.suite import Suite
    from crosscause.concurrency import run_interruptibly
    from crosscause.viewer.terminal.own_tests import diagnosed, print_captured_tests, print_stage

    if fault and not target:
        raise InputError("--fault names a fault of a target. Give --target too.")
    if target and fault and fault not in target.faults:
        raise InputError(f"{target.path}: {unknown_name('fault', fault, target.faults)}")
    if target and direct and (fault or target.settings.app):
        raise InputError("A fault, or an app that Crosscause starts, needs the proxy. Leave out --direct.")
    with needs_extra("capture"):
        from crosscause.forge.own_tests import capture_failures, capture_fault
        from crosscause.lab.own_tests.command import Command
    suite, tests = Suite.open_or_new(out), Command(words, results, quiet=as_json)
    captured = run_interruptibly(
        capture_fault(target, tests, suite, target.faults[fault], print_stage)
        if target and fault
        else capture_failures(target, tests, suite, direct=direct, progress=print_stage)
    )
    if as_json:
        summary = _summary(out, captured.cases, captured.rejections, captured.skipped)
        diagnoses = {case.id: diagnosed(case).analysis for case in captured.cases}
        print_json({**summary, "warnings": captured.warnings, "diagnoses": diagnoses})
    else:
        print_captured_tests(captured, suite)
    if captured.status or captured.rejections:
        raise typer.Exit(1)


def _summary(
    suite: Path, cases: "list[Case]", rejections: "list[Verdict]", skipped: dict[str, str]
) -> dict[str, object]:
    return {
        "suite": suite,
        "cases": [case.id for case in cases],
        "rejections": rejections,
        "skipped": skipped,
        "notes": {case.id: case.manifest.notes for case in cases},
    }
