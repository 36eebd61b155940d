"""Keys, tokens and passwords in a trajectory are masked in whatever an audit stores or sends."""

from functools import cache

from crosscause.agents.keys import without_keys
from crosscause.redaction.redactor import Redactor

_redactor = cache(Redactor)


def masked(text: str) -> str:
    return _redactor().text(without_keys(text))
