"""The words of an audit: the stages of a benchmark, the labels of a verdict, and the reasons for a failure."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Stage = Literal["task_construction", "environment", "scoring", "reporting", "agent"]
"""Where a finding belongs: one of the four stages of a benchmark, or with the agent."""


class StageGuide(NamedTuple):
    title: str
    remedy: str


STAGES: dict[Stage, StageGuide] = {
    "task_construction": StageGuide(
        "Task construction",
        "Solve each task again on today's environment, mend or retire stale references, and keep the pool changing.",
    ),
    "environment": StageGuide(
        "Environment and observation",
        "Pin or mirror the sites, rerun what was blocked or crashed, and release screenshots and timestamps.",
    ),
    "scoring": StageGuide(
        "Scoring",
        "Compare by meaning, keep a grader's failure apart from the agent's, and calibrate judges against people.",
    ),
    "reporting": StageGuide(
        "Reporting",
        "Publish why runs fail, the unscored runs, and the cost per attempt and per verified success.",
    ),
    "agent": StageGuide(
        "The agents' own mistakes",
        "These are no fault of the benchmark. Their tier says whether to work on planning, execution or verification.",
    ),
}

FAIL_LABELS = {
    "genuine_failure": "the agent did not do the task",
    "false_negative": "the outcome meets the task, and the checker refused it",
    "broken_task": "it cannot be done, its reference is out of date, or the environment or harness blocked it",
    "unclear": "the evidence does not settle it",
}
PASS_LABELS = {
    "genuine_success": "the agent did the task",
    "false_pass": "the outcome does not meet the task, and the checker accepted it",
    "unclear": "the evidence does not settle it",
}
WRONG_LABELS = ("false_negative", "broken_task", "false_pass")

TIERS = {1: "Planning and specification", 2: "Execution and grounding", 3: "Verification and feedback"}


class Category(NamedTuple):
    tier: int | None
    meaning: str


CATEGORIES = {
    "specification_violation": Category(1, "ignores a stated requirement"),
    "planning_loop": Category(1, "repeats itself for want of another plan"),
    "hallucination": Category(1, "relies on something that it never observed"),
    "grounding": Category(2, "has the right intent and the wrong target"),
    "tool": Category(2, "uses a wrong or malformed action"),
    "state": Category(2, "loses track of the application's state"),
    "feedback_blind": Category(3, "has a workable plan, and repeats an action without noticing that it does nothing"),
    "premature_termination": Category(3, "stops before the work is done"),
    "missed_verification": Category(3, "never checks the result"),
    "other": Category(None, "fails for a reason that is none of these"),
    "unclear": Category(None, "the evidence shows no one reason"),
}


def are_known(answers: Mapping[str, str]) -> bool:
    """Whether stored answers have a verdict, and use only these words."""
    return answers.get("verdict") in FAIL_LABELS | PASS_LABELS and answers.get("category", "unclear") in CATEGORIES
