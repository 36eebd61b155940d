"""SWE-bench: predictions, the harness's logs and its summary, and SWE-agent's trajectories. Each is part of a run."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crosscause.audit.readers.loading import load_text, tail_of
from crosscause.audit.readers.values import content_of, cost_of, name_of, text_of
from crosscause.cases.trajectory import Ending, Requirement, RunStep, Screen, Trajectory

BENCHMARK = "swe-bench"
REPORT, LOG = "report.json", "run_instance.log"

_APPLY_FAILED = "Patch Apply Failed"
_TESTS_NAMED = 20
_TEST_GROUPS = {"FAIL_TO_PASS": "now pass", "PASS_TO_PASS": "still pass"}
_SUMMARY_VERDICTS = {"resolved_ids": True, "unresolved_ids": False, "empty_patch_ids": False, "error_ids": None}


def submitted_patch(info: dict[str, Any]) -> str | None:
    """An agent's `submission`, if it is a diff."""
    submission = text_of(info.get("submission"))
    return submission if submission and re.search(r"^(?:diff --git|--- a/)", submission, re.M) else None


def is_prediction(record: dict[str, Any]) -> bool:
    return "model_patch" in record


def predictions_by_id(document: Any) -> list[Any]:
    """The predictions of a file that files them by instance id. Empty for any other file."""
    if not isinstance(document, dict) or not all(isinstance(v, dict) and is_prediction(v) for v in document.values()):
        return []
    return [{"instance_id": task_id, **prediction} for task_id, prediction in document.items()]


def read_prediction(record: dict[str, Any], path: Path) -> Trajectory:
    return Trajectory(
        benchmark=BENCHMARK,
        agent=name_of(record.get("model_name_or_path")),
        task_id=name_of(record["instance_id"]),
        patch=text_of(record["model_patch"]) or "",
    )


def is_report(document: Any) -> bool:
    return isinstance(document, dict) and any(
        isinstance(report, dict) and {"resolved", "patch_exists"} <= report.keys()
        for report in (document, next(iter(document.values()), None))
    )


def read_reports(document: dict[str, Any], path: Path) -> Iterator[Trajectory]:
    """The runs in a report: by instance id or, as in some published ones, by the folder's name."""
    reports = {path.resolve().parent.name: document} if "resolved" in document else document
    for task_id, report in reports.items():
        run = _from_logs(path.parent, task_id)
        run.passed = bool(report["resolved"])
        run.score = float(run.passed)
        if report.get("patch_is_None") or not report["patch_exists"]:
            run.patch = ""
        elif tests := report.get("tests_status"):
            _add_tests(run, tests)
        elif not run.passed and not report.get("patch_successfully_applied", True) and not _did_not_apply(path.parent):
            run.checker_error = "The harness found no test results in the output."
        yield run


def read_log_without_report(path: Path) -> Trajectory:
    """A run whose patch did not apply, or whose tests timed out or never started, so it has no report."""
    run = _from_logs(path.parent, path.resolve().parent.name)
    run.checker_output = run.checker_output or tail_of(path)
    if _did_not_apply(path.parent):
        run.passed, run.score = False, 0.0
    else:
        run.checker_error = "The harness stopped before it wrote a report."
    return run


def _did_not_apply(folder: Path) -> bool:
    return (folder / LOG).is_file() and _APPLY_FAILED in load_text(folder / LOG)


def _from_logs(folder: Path, task_id: str) -> Trajectory:
    """Logs lie in `logs/run_evaluation/RUN/MODEL/INSTANCE`, or in a submission's `logs/INSTANCE`."""
    above, patch = folder.resolve().parent, folder / "patch.diff"
    return Trajectory(
        benchmark=BENCHMARK,
        agent=name_of((above.parent if above.name == "logs" else above).name.replace("__", "/")),
        task_id=name_of(task_id),
        patch=load_text(patch) if patch.is_file() else None,
        checker_output=tail_of(folder / "test_output.txt"),
    )


def _add_tests(run: Trajectory, tests: dict[str, Any]) -> None:
    run.tests_run, lines = 0, []
    for group, aim in _TEST_GROUPS.items():
        passed, failed = ((tests.get(group) or {}).get(outcome) or [] for outcome in ("success", "failure"))
        run.tests_run += len(passed) + len(failed)
        lines.append(f"{group}: {len(passed)} of {len(passed) + len(failed)} {aim}.")
        lines += [f"  Not {name}" for name in failed[:_TESTS_NAMED]]
        if group == "FAIL_TO_PASS" and (names := [*failed, *passed]):
            run.checks = [Requirement(kind="state", accepted=[", ".join(names[:_TESTS_NAMED])])]
    run.checker_output = "\n".join([*lines, run.checker_output or ""]).strip()


def is_summary(document: Any) -> bool:
    return isinstance(document, dict) and {"resolved_ids", "unresolved_ids", "error_ids"} <= document.keys()


def read_summary(document: dict[str, Any], path: Path) -> Iterator[Trajectory]:
    """`MODEL.RUN.json`, which lists the instances by outcome."""
    agent = name_of(path.stem.rsplit(".", 1)[0].replace("__", "/"))
    outcomes = {task_id: key for key in reversed(_SUMMARY_VERDICTS) for task_id in document.get(key) or []}
    for task_id, key in sorted(outcomes.items()):
        passed = _SUMMARY_VERDICTS[key]
        yield Trajectory(
            benchmark=BENCHMARK,
            agent=agent,
            task_id=name_of(task_id),
            passed=passed,
            score=None if passed is None else float(passed),
            patch="" if key == "empty_patch_ids" else None,
            checker_error="The harness lists it under its errors." if passed is None else None,
        )


def is_swe_agent(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("trajectory"), list) and "history" in document


def read_swe_agent(document: dict[str, Any], path: Path) -> Trajectory:
    info = document.get("info") or {}
    status, stats = name_of(info.get("exit_status"), ""), info.get("model_stats") or {}
    asked = (message for message in document["history"] if message.get("role") == "user" and not message.get("is_demo"))
    return Trajectory(
        benchmark="swe-agent",
        agent="unknown",
        task_id=path.name.removesuffix(".json").removesuffix(".traj"),
        goal=content_of(next((message.get("content") for message in asked), None), path.parent)[0],
        steps=[
            RunStep(
                action=name_of(step.get("action"), ""),
                reasoning=text_of(step.get("thought")),
                after=Screen(text=text_of(step.get("observation"))),
            )
            for step in document["trajectory"]
        ],
        patch=submitted_patch(info),
        ending=_ending(status),
        error=status if status != "submitted" and status else None,
        cost_usd=cost_of(stats.get("instance_cost")),
    )


def _ending(status: str) -> Ending:
    """SWE-agent hands in what there is when it must stop, and then says `submitted (exit_cost)` or the like."""
    if re.search("exit_(?:cost|context|format|total_execution_time|command_timeout)", status):
        return "limit"
    if "forfeit" in status:
        return "gave_up"
    return "finished" if status == "submitted" else "error" if "exit_" in status else "unknown"
