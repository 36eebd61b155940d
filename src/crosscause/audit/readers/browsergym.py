"""BrowserGym and AgentLab, which also run WorkArena and AssistantBench: a folder of pickles per run."""

import ast
import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from crosscause.audit.readers.loading import load_if_there
from crosscause.audit.readers.pickles import dig, dig_text, load_inert
from crosscause.audit.readers.values import cost_of, score_of, text_of
from crosscause.cases.trajectory import Ending, RunStep, Screen, Trajectory
from crosscause.errors import InputError

_STEP_FILE = re.compile(r"step_(\d+)\.pkl(?:\.gz)?")
_FOLDER_NAME = re.compile(r"(?:[\d-]+_[\d-]+_)?(?P<agent>.+)_on_(?P<task>.+?)(?:_(?P<seed>\d+))?")
_MESSAGE = re.compile(r"^[ \t]*(send_msg_to_user|report_infeasible)\((.*)\)[ \t]*$", re.S | re.M)
_CALL_END = re.compile(r"\)[ \t]*$", re.M)


class Observed(NamedTuple):
    """A step as BrowserGym stores it: what was seen, and the action that followed."""

    screen: Screen
    last_action_error: str | None
    action: str | None
    reasoning: str | None


def recognises(names: Collection[str]) -> bool:
    return "summary_info.json" in names or "exp_args.pkl" in names or any(map(_STEP_FILE.fullmatch, names))


def read(folder: Path) -> Trajectory:
    arguments = load_inert(folder / "exp_args.pkl") if (folder / "exp_args.pkl").is_file() else None
    summary = load_if_there(folder / "summary_info.json")
    files = {int(found[1]): path for path in folder.iterdir() if (found := _STEP_FILE.fullmatch(path.name))}
    if lost := [number for number in range(len(files)) if number not in files]:
        raise InputError(f"step_{lost[0]}.pkl.gz is missing")
    observed, goal = [], None
    for number, path in sorted(files.items()):
        info = load_inert(path)
        goal = goal or dig_text(info, "obs", "goal")
        observed.append(_observed(info, next(folder.glob(f"screenshot_step_{number}.*"), None)))
    named = _FOLDER_NAME.fullmatch(folder.resolve().name)
    task_id = dig_text(arguments, "env_args", "task_name") or (named["task"] if named else folder.resolve().name)
    seed = dig(arguments, "env_args", "task_seed")
    run = Trajectory(
        benchmark=task_id.partition(".")[0],
        agent=dig_text(arguments, "agent_args", "agent_name") or (named["agent"] if named else "unknown"),
        task_id=task_id,
        attempt=str(seed) if isinstance(seed, int) else named["seed"] if named else None,
        goal=goal,
    )
    return with_summary(with_steps(run, observed), summary)


def _observed(info: Any, image: Path | None) -> Observed:
    seen = dig(info, "obs")
    text = (
        dig_text(seen, "axtree_txt") or dig_text(seen, "pruned_html") or _tree_text(dig(seen, "axtree_object", "nodes"))
    )
    return Observed(
        Screen(url=dig_text(seen, "url"), text=text, image=image),
        dig_text(seen, "last_action_error"),
        dig_text(info, "action"),
        dig_text(info, "agent_info", "think"),
    )


def _tree_text(nodes: Any) -> str | None:
    lines = (
        " ".join(filter(None, (dig_text(node, part, "value") for part in ("role", "name", "value"))))
        for node in (nodes if isinstance(nodes, list) else [])
    )
    return "\n".join(filter(None, lines)) or None


def with_steps(run: Trajectory, observed: Sequence[Observed]) -> Trajectory:
    """Pair each action with the screen and the error that the next record holds."""
    following = [*observed[1:], Observed(Screen(), None, None, None)]
    steps = [
        RunStep(action=record.action or "", reasoning=record.reasoning, error=then.last_action_error, after=then.screen)
        for record, then in zip(observed, following, strict=False)
        if record.action is not None or then is not following[-1]
    ]
    return replace(run, start=observed[0].screen if observed else Screen(), steps=steps)


def with_summary(run: Trajectory, summary: Mapping[str, Any]) -> Trajectory:
    messages = [message for step in run.steps if (message := _message(step.action))]
    last = _message(run.steps[-1].action) if run.steps else None
    error, score = text_of(summary.get("err_msg")), score_of(summary.get("cum_reward"))
    ending: Ending = "unknown"
    if error:
        ending = "error"
    elif last and (summary.get("terminated") or not summary.get("truncated")):
        ending = "gave_up" if last[0] == "report_infeasible" else "finished"
    elif summary.get("truncated") or summary.get("terminated"):
        ending = "stopped" if summary.get("terminated") else "limit"
    return replace(
        run,
        answer=messages[-1][1] if messages else None,
        ending=ending,
        error=error,
        score=score,
        cost_usd=cost_of(summary.get("stats.cum_cost", summary.get("cost_usd"))),
    )


def _message(action: str) -> tuple[str, str | None] | None:
    """The function and the text of an action that speaks to the user."""
    # Up to the last line that can end a call. Past it, each start of one would search to the end.
    found = _MESSAGE.search(action, 0, max((end.end() for end in _CALL_END.finditer(action)), default=0))
    if not found:
        return None
    literal = re.sub(r"^\s*\w+\s*=", "", found[2]).strip()
    try:
        with warnings.catch_warnings(action="ignore"):
            return found[1], text_of(str(ast.literal_eval(literal)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):  # agents leave quotes unescaped
        return found[1], text_of(literal.strip("'\""))
