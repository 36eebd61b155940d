"""Why a proposed case is not admitted."""

from typing import Literal

Stage = Literal["propose", "capture", "prove", "review", "admit"]

REASONS: dict[str, Stage] = {
    "invalid_proposal": "propose",
    "repeats_core": "propose",
    "app_failed": "capture",
    "fails_without_fault": "prove",
    "never_fired": "prove",
    "did_not_fail": "prove",
    "not_repeatable": "prove",
    "no_cause": "prove",
    "evidence_missing": "prove",
    "evidence_unreachable": "prove",
    "leak": "prove",
    "review": "review",
    "duplicate": "admit",
}


class Rejection(Exception):
    """`reason` is a key of `REASONS`, and `detail` tells a person what was seen."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)  # Both, so that it can be pickled on its way from a worker.
        self.reason, self.detail = reason, detail
