"""Why an attempt failed. Each failed attempt has exactly one mode."""

from collections.abc import Sequence
from dataclasses import dataclass

from crosscause.cases.attempt import Attempt
from crosscause.cases.blocks import LineRange
from crosscause.cases.diagnosis import Diagnosis
from crosscause.cases.label import Label
from crosscause.cases.taxonomy import Component, canonical, resolve_component
from crosscause.scoring.journey import Scores, abstained, headline_of
from crosscause.scoring.searches import Step, search_of

FAILURE_MODES = {
    "runaway_exploration": "Runaway",
    "no_submission": "No submission",
    "misattributed": "Misattributed",
    "evidence_not_fetched": "Not fetched",
    "tunnel_vision": "Tunnel vision",
    "abstained": "Abstained",
    "other": "Other",
}
"""Each mode's key, and its heading in a table. docs/metrics.md defines them."""
_FIRST_COMPONENTS = 2


@dataclass(frozen=True)
class Activity:
    """What an attempt's journal adds to its result."""

    steps: Sequence[Step] = ()
    services: Sequence[str] = ()
    """Those that it asked a tool about, in order."""
    ran_out: bool = False
    """It was still calling tools when it reached a limit."""


def failed(scores: Scores) -> bool:
    return scores.get(headline_of(scores), 1) < 1


def failure_mode(
    attempt: Attempt, label: Label, scores: Scores, components: Sequence[Component], activity: Activity
) -> str:
    """The first failure mode that fits an attempt that `failed`."""
    if attempt.diagnosis is None:
        return "runaway_exploration" if activity.ran_out and attempt.outcome == "no_submission" else "no_submission"
    if abstained(attempt):
        return "abstained"
    if scores.get("evidence_seen") == 1:
        return "misattributed"
    if _has_tunnel_vision(attempt.diagnosis, label, components, activity):
        return "tunnel_vision"
    return "evidence_not_fetched" if "evidence_seen" in scores else "other"


def _has_tunnel_vision(diagnosis: Diagnosis, label: Label, components: Sequence[Component], activity: Activity) -> bool:
    """The first two files or services that it looked into were both innocent, and it blamed nothing else."""
    if not label.causes:
        gold = [LineRange.of(block) for blocks in label.block_sets for block in blocks]
        return bool(gold) and search_of(activity.steps, list(map(LineRange.of, diagnosis.blocks)), gold).tunnel_vision

    def known_as(name: str) -> str:
        return canonical(resolve_component(name, components))

    looked_into = dict.fromkeys(map(known_as, activity.services))
    first = set(list(looked_into)[:_FIRST_COMPONENTS])
    blamed = {known_as(cause.component) for cause in diagnosis.causes}
    guilty = {known_as(form.component) for fault in label.causes for form in fault.accepted}
    return bool(blamed) and blamed <= first and first.isdisjoint(guilty)
