"""What the detectors can find. A finding points at steps and suggests a label; it never changes a verdict."""

from collections.abc import Iterable
from typing import NamedTuple

from crosscause.audit.taxonomy import Stage
from crosscause.cases.taxonomy import Strict
from crosscause.clipping import clip
from crosscause.redaction import mask

MAX_QUOTE = 160


class FindingKind(NamedTuple):
    stage: Stage
    meaning: str
    suggests: str | None = None
    """A label for the verdict."""
    category: str | None = None
    """A reason for a genuine failure."""


# Where a run has several findings, the first in this order gives its suggested label, and its category.
KINDS = {
    "faulty_reference": FindingKind("task_construction", "the reference is misspelt or unusable", "broken_task"),
    "answer_matches": FindingKind("scoring", "a FAIL whose answer says what the reference says", "false_negative"),
    "answer_nearly_matches": FindingKind(
        "scoring", "a FAIL whose answer gives much of the reference", "false_negative"
    ),
    "url_matches": FindingKind("scoring", "a FAIL that ends on the page that was asked for", "false_negative"),
    "rightly_declined": FindingKind("scoring", "a FAIL that says an impossible task is impossible", "false_negative"),
    "grader_misread": FindingKind("scoring", "the grader's reply says the opposite of the verdict", "false_negative"),
    "grader_unreadable": FindingKind("scoring", "a grade that could not be read counted against the agent", "unclear"),
    "checker_error": FindingKind("scoring", "the checker itself failed to run", "broken_task"),
    "inconsistent_verdicts": FindingKind("scoring", "the same answer to the same task got both verdicts", "unclear"),
    "confirmation_shown": FindingKind("scoring", "a FAIL in which the application confirmed the work", "unclear"),
    "answer_differs": FindingKind("scoring", "a PASS whose answer does not say what the reference says", "false_pass"),
    "url_differs": FindingKind("scoring", "a PASS that ends on another page than was asked for", "false_pass"),
    "passed_by_giving_up": FindingKind("scoring", "a PASS for an agent that gave up", "false_pass"),
    "passed_without_work": FindingKind(
        "task_construction", "a PASS for an empty answer, or for doing nothing", "false_pass"
    ),
    "tests_edited": FindingKind("scoring", "a PASS after the agent changed the tests", "unclear"),
    "captcha": FindingKind("environment", "a robot check stood in the way", "broken_task"),
    "dead_site": FindingKind("environment", "a site was down, or refused to serve", "broken_task"),
    "harness_error": FindingKind("environment", "the harness or the model's provider crashed", "broken_task"),
    "fails_for_all": FindingKind("task_construction", "every agent fails this task in the same way", "unclear"),
    "claims_success": FindingKind("scoring", "a FAIL whose agent says that it did the work", "unclear"),
    "wrong_field": FindingKind("agent", "the explanation has the right cause, and a field does not", None, "tool"),
    "invented_citation": FindingKind("agent", "it cites evidence that it was never shown", None, "hallucination"),
    "evidence_not_fetched": FindingKind("agent", "it never fetched decisive evidence", None, "premature_termination"),
    "evidence_misattributed": FindingKind(
        "agent", "it saw the decisive evidence and blamed another", None, "grounding"
    ),
    "malformed_action": FindingKind("agent", "actions that could not be parsed or called", None, "tool"),
    "loop": FindingKind("agent", "it repeats the same actions", None, "planning_loop"),
    "no_op": FindingKind("agent", "actions that leave the screen unchanged"),
    "missed_target": FindingKind("agent", "actions aimed at something that was not there", None, "grounding"),
    "lost_state": FindingKind("agent", "actions on a tab or an element that was gone", None, "state"),
    "text_altered": FindingKind(
        "agent", "it typed something other than the text it was given", None, "specification_violation"
    ),
    "unsupported_answer": FindingKind("agent", "its answer has figures that no screen showed", None, "hallucination"),
    "stopped_early": FindingKind("agent", "it gave up, or stopped in mid-work", None, "premature_termination"),
    "never_checked": FindingKind("agent", "it declared the work done without a look", None, "missed_verification"),
    "limit_reached": FindingKind("reporting", "it ran out of turns, time or money"),
}


class RunFinding(Strict):
    kind: str
    stage: Stage
    step: int | None
    """The first of `steps`, counted from 1."""
    steps: list[int]
    detail: str
    suggests: str | None
    category: str | None


def finding(
    kind: str, steps: Iterable[int], detail: str, *, suggests: str | None = None, category: str | None = None
) -> RunFinding:
    known, numbers = KINDS[kind], sorted({number for number in steps if number > 0})
    return RunFinding(
        kind=kind,
        stage=known.stage,
        step=numbers[0] if numbers else None,
        steps=numbers,
        detail=detail,
        suggests=suggests or known.suggests,
        category=category or known.category,
    )


def quoted(text: str | None) -> str:
    masked = mask((text or "")[: 20 * MAX_QUOTE])
    return f'"{clip(masked, MAX_QUOTE)}"'
