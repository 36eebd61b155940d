"""Controls that answer without investigating. A corpus on which they do well can be passed by a trick."""

import re

from crosscause.agents.investigation import Investigation
from crosscause.cases.diagnosis import Diagnosis
from crosscause.cases.taxonomy import EDGE, resolve_component

_CHANGE = re.compile(r"^(change-\d+) \S+ (\S+) (.*)", re.MULTILINE)
_LOG = re.compile(r"^(log-\d+) \S+ (\S+) (.*)", re.MULTILINE)
_STEP_BEFORE_FAILURE = re.compile(r"^step-\d+ passed (\d\S+) .*\nstep-\d+ FAILED", re.MULTILINE)
_TYPE_WORDS = {
    "rate_limit": r"\b429\b|rate.?limit|throttl|quota",
    "auth": r"\b40[13]\b|auth|token|credential|certificate",
    "latency": r"time.?out|timed out|slow|deadline",
    "contract": r"schema|renam|field|format|keyerror",
    "asset": r"static|bundle|asset|\.js\b|\.css\b",
}
_HEALTHY = Diagnosis(verdict="healthy", explanation="The journey passed.")


async def majority(investigation: Investigation) -> Diagnosis:
    """Always answers `healthy`. `cases check` says whether another constant answer would do better on a suite."""
    return Diagnosis(verdict="healthy", explanation="The most common answer.")


async def last_change(investigation: Investigation) -> Diagnosis:
    """If the journey failed, blames whatever was changed last."""
    if _passed((await investigation.call("get_cuj_report")).text):
        return _HEALTHY
    changes = await investigation.call("get_recent_changes")
    return _blame(investigation, _CHANGE.findall(changes.text), "It was changed last")


async def first_error(investigation: Investigation) -> Diagnosis:
    """If the journey failed, blames the first service to log an error from the step before, or else at any time."""
    report = (await investigation.call("get_cuj_report")).text
    if _passed(report):
        return _HEALTHY
    step_before = _STEP_BEFORE_FAILURE.search(report)
    errors: list[tuple[str, str, str]] = []
    for since in (step_before[1], None) if step_before else (None,):
        errors = errors or _LOG.findall((await investigation.call("search_logs", level="error", since=since)).text)
    # The edge logs every failure that passes through it, so it comes last.
    return _blame(investigation, sorted(errors, key=lambda row: row[1] == EDGE.name), "It logged the first error")


def _passed(report: str) -> bool:
    return ": passed." in report.partition("\n")[0]


def _blame(investigation: Investigation, rows: list[tuple[str, str, str]], why: str) -> Diagnosis:
    if not rows:
        return Diagnosis(verdict="insufficient_evidence", explanation="There is nothing to blame.")
    evidence_id, service, text = rows[0]
    component = resolve_component(service, investigation.components)
    types = (name for name, words in _TYPE_WORDS.items() if re.search(words, text, re.IGNORECASE))
    cause = {
        "component": component,
        "layer": "infrastructure" if component == EDGE.name else "backend",
        "type": next(types, "availability"),
    }
    return Diagnosis.model_validate(
        {"verdict": "cause_found", "causes": [cause], "explanation": f"{why}: {text}", "evidence_ids": [evidence_id]}
    )
