"""Defaults and choices that both the library and the command line need. `--help` loads it, so it imports nothing."""

from typing import Literal

DEFAULT_AGENT = "causal"
DEFAULT_TURNS = 15
DEFAULT_SECONDS = 900
DEFAULT_RETRIES = 4
DEFAULT_CONCURRENCY = 8

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
