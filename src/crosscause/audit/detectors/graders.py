"""Failures of the grader or the checker that were written down as the agent's."""

import re
from collections.abc import Iterator

from crosscause.audit.findings import RunFinding, finding, quoted
from crosscause.cases.trajectory import Trajectory
from crosscause.redaction import mask

_MOST_READ = 2000
_LETTER = r"\b(?:grade|mark|verdict|score|result|rating)\W{1,6}(?P<letter>[CIP])\b(?!'| [a-z])"
_FIELD = (
    r"(?<![a-z])(?:grade|mark|verdict|score|result|rating|status|judge?ment|correct|pass(?:ed)?|success(?:ful)?)"
    r"""["'*]{0,2} ?[:=>][\s"'*\[]{0,6}"""
    r"(?:(?P<yes>yes|true)|(?P<no>no|false|0(?:\.0+)?)|(?P<figure>\d+(?:\.\d+)?))(?!\w|\.\d| [a-z]{3,}(?<!out))"
)
_GRADE = re.compile(f"{_LETTER}|{_FIELD}", re.I)
_OPENING = re.compile(r"\W{0,6}(?:(?P<yes>yes|true)|no|false)(?:[*\"]{0,2}[.,:;!\n]|\W*$)", re.I)
_WORD = re.compile(
    r"(?P<denial>\b(?:not|nothing|no|never|\w+n't|partially|partly)\b[^.,;:\n]{0,24}?)?"
    r"\b(?:(?P<bad>incorrect|wrong|fail(?:s|ed|ure)?|unsuccessful)|correct|pass(?:es|ed)?|success(?:ful)?)\b"
    r"(?! (?:answer|value|result|response|one) (?:is|was|would|should))",
    re.I,
)
_SETUP_FAILURE = re.compile(
    r"could not resolve host|temporary failure (?:in name resolution|resolving)|failed to (?:download|fetch)"
    r"|(?:pytest|uvx?|pip|npm|curl): (?:command )?not found|no module named '?pytest|no space left on device"
    r"|could not find a version that satisfies|unable to (?:locate package|fetch some archives)|internalerror>",
    re.I,
)
_NO_TESTS = re.compile(r"\bno tests (?:ran|found|to run)|\bcollected 0 items|\bRan 0 tests", re.I)
_TESTS_RAN = re.compile(r"\b[1-9]\d* (?:passed|failed)\b|\bRan [1-9]\d* tests?\b|\b[1-9]\d* of \d+ (?:now|still) pass")


def detect(run: Trajectory) -> Iterator[RunFinding]:
    if reason := _why_nothing_ran(run):
        yield finding("checker_error", [], reason, suggests="false_pass" if run.passed else None)
    if run.grader_reply is None or run.passed is None:
        return
    ending, meant = quoted(mask(run.grader_reply)[-120:]), _meaning(run.grader_reply, run.passed)
    if meant is None and not run.passed:
        yield finding("grader_unreadable", [], f"The grader's reply has no grade, and counted as a FAIL: {ending}.")
    elif meant is not None and meant != run.passed:
        label = "false_pass" if run.passed else "false_negative"
        yield finding("grader_misread", [], f"The grader's reply ends {ending}.", suggests=label)


def _why_nothing_ran(run: Trajectory) -> str | None:
    output = run.checker_output or ""
    if run.checker_error:
        return f"The checker gave no result: {quoted(run.checker_error)}."
    sign = _NO_TESTS.search(output) if run.passed else _SETUP_FAILURE.search(output)
    if sign and not _TESTS_RAN.search(output):
        return f"No test ran: the checker printed {quoted(sign[0])}."
    return "No test ran: the checker lists none." if run.tests_run == 0 else None


def _meaning(reply: str, passed: bool) -> bool | None:
    """Its last grade, such as `GRADE: C` or `"correct": false`; or its opening yes or no; or its last judging word."""
    closing = re.sub(r"</\w+>", " ", reply[-_MOST_READ:])
    if grades := list(_GRADE.finditer(closing)):
        last = grades[-1]
        # A figure may be on any scale, so it is taken to mean what the verdict says.
        return passed if last["figure"] else last["letter"] in ("C", "c") or bool(last["yes"])
    if opening := _OPENING.match(reply):
        return bool(opening["yes"])
    if re.fullmatch(r"\W*(?:[A-Z]|\d[\d./]*)\W*", closing):  # a bare grade, on a scale that only its rubric knows
        return passed
    words = list(_WORD.finditer(re.sub(r"<\w+>", " ", closing)))
    return bool(words[-1]["bad"]) == bool(words[-1]["denial"]) if words else None
