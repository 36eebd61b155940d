"""How `guided` can be set, and switched off part by part for ablation."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from crosscause.agents.defaults import DEFAULT_TURNS
from crosscause.cases.taxonomy import Strict
from crosscause.files import validated

Mechanism = Literal["analysis", "ledger", "rival", "citations", "repeats", "deadline"]
OPENING_ADDONS = frozenset({"analysis", "locate"})
MOST_BLOCKS = {"precision": 2, "recall": 8}


class GuidedOptions(Strict):
    lean: Literal["precision", "recall"] | None = None
    votes: int = Field(default=1, ge=1)
    without: frozenset[Mechanism] = frozenset()

    @classmethod
    def read(cls, options: Mapping[str, Any]) -> "GuidedOptions":
        return validated(cls, options, "guided", "See --lean, --votes and --without.")

    @property
    def default_turns(self) -> int:
        """Each vote is a conversation of its own, as long as any other agent's."""
        return DEFAULT_TURNS * self.votes

    def uses(self, mechanism: Mechanism) -> bool:
        return mechanism not in self.without
