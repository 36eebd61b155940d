"""WebArena-Verified: a folder per task with the agent's structured response and its evaluation."""

from pathlib import Path

from crosscause.audit.readers.loading import load_if_there, load_json, load_text
from crosscause.audit.readers.tasks import Task, TaskBook, plain, verified_checks
from crosscause.audit.readers.values import name_of, score_of, text_of
from crosscause.cases.trajectory import Ending, Trajectory

FILES = ("agent_response.json", "eval_result.json")


def read(folder: Path, tasks: TaskBook) -> Trajectory:
    response_path, result_path = (folder / name for name in FILES)
    result = load_if_there(result_path)
    evaluators = result.get("evaluators_results") or []
    task_id = name_of(result.get("task_id"), folder.resolve().name)
    task = tasks.find("webarena-verified", task_id) or Task()
    answer, ending = _response(response_path, evaluated=bool(result))
    errors = [text for part in (result, *evaluators) if (text := text_of(part.get("error_msg")))]
    messages = [
        text
        for part in evaluators
        for failed in part.get("assertions") or []
        for text in failed.get("assertion_msgs") or []
    ]
    score = score_of(result.get("score"))
    return Trajectory(
        benchmark="webarena-verified",
        agent=folder.resolve().parent.name,
        task_id=task_id,
        goal=task.goal,
        checks=list(verified_checks(evaluators) or task.checks),
        answer=answer,
        ending="error" if result.get("status") == "error" else ending,
        error="; ".join(errors) or None,
        score=score,
        checker_output=text_of("\n".join(map(str, messages))),
    )


def _response(path: Path, evaluated: bool) -> tuple[str | None, Ending]:
    if not path.is_file():
        return None, "unknown"
    try:
        response = dict(load_json(path))
    except (ValueError, TypeError):
        if not evaluated:
            raise
        return text_of(load_text(path)), "finished"  # the agent's own malformed reply, which was scored as it is
    if str(response.get("status")).casefold() != "success":
        return text_of(response.get("error_details") or response.get("status")), "gave_up"
    return plain(response.get("retrieved_data")) or None, "finished"
