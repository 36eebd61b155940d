"""Mistakes that an agent's own steps show: in acting, in following the task, and in stopping."""

import ast
import re
import warnings
from collections.abc import Iterator
from difflib import SequenceMatcher

from crosscause.audit.detectors.actions import is_looking, is_passive, is_typing
from crosscause.audit.detectors.final_claim import claim_of, last_words
from crosscause.audit.findings import RunFinding, finding, quoted
from crosscause.cases.trajectory import RunStep, Trajectory
from crosscause.plurals import several

_ERRORS = {
    "malformed_action": re.compile(
        r"pars(?:e|ed|ing)\b|format error|syntaxerror|nameerror|typeerror|invalid (?:action|argument)"
        r"|unknown (?:tool|action)"
        r"|empty action|multi-action|unexpected keyword|validation error",
        re.I,
    ),
    "lost_state": re.compile(
        r"stale element|detached|not attached|has been closed|index out of range|no such (?:tab|window)", re.I
    ),
    "missed_target": re.compile(
        r"could not find|not found|no such element|not (?:visible|enabled|editable)|is not an? <"
        r"|intercepts pointer|timeout \d+ms",
        re.I,
    ),
}
_GIVEN_TEXT = re.compile(r'["\u201c]([^"\u201d\n]{6,200})["\u201d]')
_TYPED_TEXT = re.compile(r'"([^"\n]{4,300})"|\'([^\'\n]{4,300})\'|\[([^\]\n]{4,300})\]')
_LONG_FIGURE = re.compile(r"\d[\d,.]{2,}\d")
_LOOKED = re.compile(r"confirm|verif|\bshows?\b|\bshown\b|\bsee\b|visible|displayed|appears|indicat", re.I)


def detect(run: Trajectory) -> Iterator[RunFinding]:
    yield from _refused_actions(run)
    if run.passed is False and run.ending == "limit":
        detail = f"The run was cut off: {quoted(run.error)}." if run.error else "The run was cut off at a limit."
        yield finding("limit_reached", [len(run.steps)], detail)
    if run.passed is not False or run.label:
        return
    yield from _altered_text(run)
    yield from _unsupported_answer(run)
    claim, last = claim_of(run), [len(run.steps)]
    if claim in ("declined", "unfinished") and run.steps and not run.checks_of("impossible"):
        yield finding("stopped_early", last, f"The agent stops with {quoted(last_words(run) or run.steps[-1].action)}.")
    if claim == "done" and (unchecked := _unchecked_change(run)):
        yield finding("never_checked", [unchecked, *last], f"Nothing looks at the result of step {unchecked}.")


def _refused_actions(run: Trajectory) -> Iterator[RunFinding]:
    refusals: dict[str, dict[int, str]] = {kind: {} for kind in _ERRORS}
    for number, step in enumerate(run.steps, 1):
        error = step.error or _fault_in(step)
        if error and (kind := next((kind for kind, pattern in _ERRORS.items() if pattern.search(error)), None)):
            refusals[kind][number] = error
    for kind, errors in refusals.items():
        if errors:
            # One slip in a long run is not why it failed.
            decisive = len(errors) >= 3 or max(errors) >= len(run.steps) - 1
            share = f"{len(errors)} of {several(len(run.steps), 'action')}"
            found = finding(kind, errors, f"Refused, in {share}: {quoted(errors[min(errors)])}.")
            yield found if decisive else found.model_copy(update={"category": None})


def _fault_in(step: RunStep) -> str | None:
    """OSWorld runs the agent's Python without recording that it did not compile."""
    if "pyautogui." not in step.action or step.action.startswith("{"):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(step.action)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return f"SyntaxError: {error}"
    return None


def _altered_text(run: Trajectory) -> Iterator[RunFinding]:
    typing = {number: step.action for number, step in enumerate(run.steps, 1) if is_typing(step.action)}
    everything = " ".join(typing.values()).replace("\\", "").casefold()
    for given in _GIVEN_TEXT.findall(run.goal or "")[:20]:
        if given.casefold().strip(" .,") in everything:
            continue
        for number, action in typing.items():
            for typed in map("".join, _TYPED_TEXT.findall(action)[:20]):
                if SequenceMatcher(None, given.casefold(), typed.casefold()).ratio() >= 0.85:
                    yield finding(
                        "text_altered", [number], f"The task says {quoted(given)}; the agent typed {quoted(typed)}."
                    )
                    return


def _unsupported_answer(run: Trajectory) -> Iterator[RunFinding]:
    """Only where all that the agent saw is on record as text. One figure that it did see may have led to the others."""
    screens = [step.after for step in run.steps[:-1]]
    if (
        run.patch is not None
        or not screens
        or any(screen.text is None for screen in screens)
        or any(screen.image for screen in run.screens)
    ):
        return
    seen = " ".join([run.goal or "", *(screen.text or "" for screen in run.screens)]).replace(",", "")
    figures = _LONG_FIGURE.findall((run.answer or "")[:2000])
    if figures and not any(figure.replace(",", "").removesuffix(".00") in seen for figure in figures):
        yield finding("unsupported_answer", [len(run.steps)], f"No screen shows {quoted(figures[0])}.")


def _unchecked_change(run: Trajectory) -> int | None:
    """The last step that changed something, if neither a later step nor the last words look at its result."""
    changes = [
        n for n, step in enumerate(run.steps[:-1], 1) if not is_passive(step.action) and not is_looking(step.action)
    ]
    if not changes or changes[-1] < len(run.steps) - 1:
        return None
    result = run.steps[changes[-1] - 1].after
    if result.text and not (result.url or result.image):  # A tool answers with what it did.
        return None
    return None if _LOOKED.search(f"{run.steps[-1].reasoning} {run.answer}") else changes[-1]
