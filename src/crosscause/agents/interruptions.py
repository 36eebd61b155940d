"""The ways in which an attempt can be cut short, by whose fault it is."""

from crosscause.errors import InputError

CUT_OFF = "The model's reply was cut off at --max-output-tokens."
REJECTED = "The model rejected a request."
NO_REPLY = "No reply from"
REFUSED = "The model refused to answer."


class LimitReached(Exception):
    """The agent used up its turns, time, tokens, money or context. That counts against it."""


class InfrastructureError(Exception):
    """A provider's outage or a fault of ours. That never counts against the agent."""


class RunBudgetSpent(Exception):
    """The whole run has reached its limit. The attempt stays unfinished, and can be resumed."""


class ModelRefused(InputError):
    """The provider refuses the key, the account or the model's name, so no attempt can succeed."""
