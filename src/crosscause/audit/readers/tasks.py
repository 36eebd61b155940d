"""Task definitions: what WebArena, WebArena-Verified and OSWorld ask, and what their checkers demand."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from crosscause.audit.readers.loading import load_json
from crosscause.audit.readers.values import text_of, texts_of
from crosscause.cases.trajectory import Requirement

_MAX_DESCRIPTION = 2000


class Task(NamedTuple):
    goal: str | None = None
    checks: tuple[Requirement, ...] = ()


class TaskBook:
    """The task files that were found among the runs, for formats that do not keep the task in the run."""

    def __init__(self) -> None:
        self._tasks: dict[tuple[str, str], Task] = {}

    @staticmethod
    def is_task_file(head: str) -> bool:
        keys = set(re.findall(r'"(\w+)"\s*:', head))
        is_task = {"intent", "task_id", "sites"} <= keys or bool(
            {"id", "instruction"} <= keys and keys & {"snapshot", "evaluator"}
        )
        return is_task and not keys & {"passed", "score", "steps", "cum_reward"}

    def add(self, path: Path) -> None:
        document = load_json(path)
        for task in document if isinstance(document, list) else [document]:
            if "instruction" in task:
                self._tasks["osworld", str(task["id"])] = Task(text_of(task["instruction"]), _osworld_checks(task))
            elif isinstance(task.get("eval"), list):
                self._tasks["webarena-verified", str(task["task_id"])] = Task(
                    text_of(task["intent"]), verified_checks(task["eval"])
                )

    def find(self, benchmark: str, task_id: str) -> Task | None:
        return self._tasks.get((benchmark, task_id))


def _state(description: Any) -> Requirement:
    return Requirement(kind="state", accepted=[text[:_MAX_DESCRIPTION] for text in texts_of([description])])


def _osworld_checks(task: dict[str, Any]) -> tuple[Requirement, ...]:
    evaluator = task.get("evaluator") or {}
    if evaluator.get("func") == "infeasible":
        return (Requirement(kind="impossible"),)
    return (_state({key: value for key, value in evaluator.items() if key != "postconfig"}),)


def webarena_checks(definition: Any) -> list[Requirement]:
    """From the `eval` object of a WebArena or VisualWebArena task."""
    if not isinstance(definition, dict):
        return []
    kinds = definition.get("eval_types") or []
    checks = list(_string_checks(definition)) if "string_match" in kinds else []
    if "url_match" in kinds:
        checks.append(
            Requirement(kind="url", accepted=" |OR| ".join(texts_of(definition.get("reference_url"))).split(" |OR| "))
        )
    return checks + [_state(definition.get(kind)) for kind in ("program_html", "page_image_query") if kind in kinds]


def _string_checks(definition: dict[str, Any]) -> Iterator[Requirement]:
    for method, values in (definition.get("reference_answers") or {}).items():
        if values == "N/A":
            yield Requirement(kind="impossible", accepted=texts_of(definition.get("string_note")))
        elif method == "must_exclude":
            yield Requirement(kind="excludes", accepted=texts_of(values))
        elif method in ("exact_match", "one_of"):
            yield Requirement(kind="answer", accepted=texts_of(values))
        elif method == "required_values":
            yield _state({method: values})
        else:
            yield from (
                Requirement(kind="answer", accepted=[text], by_model=method == "fuzzy_match")
                for text in texts_of(values)
            )


def verified_checks(evaluators: list[dict[str, Any]]) -> tuple[Requirement, ...]:
    """From WebArena-Verified's evaluators, in a task or in a result."""
    checks = []
    for evaluator in evaluators:
        expected = evaluator.get("expected")
        if not isinstance(expected, dict) or "task_type" not in expected:
            checks.append(_state(expected))
        elif str(expected.get("status", "success")).casefold() != "success":
            checks.append(Requirement(kind="impossible", accepted=texts_of(expected["status"])))
        else:
            for item in expected.get("retrieved_data") or []:
                checks.append(
                    Requirement(kind="answer", accepted=list(map(plain, item if isinstance(item, list) else [item])))
                )
    return tuple(checks)


def plain(value: Any) -> str:
    """A structured answer as one would say it, without its keys."""
    if isinstance(value, dict):
        return " ".join(map(plain, value.values()))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "; ".join(map(plain, value)) if isinstance(value, list) else text_of(value) or ""
