"""Recorded text, lists and durations as parts of a sentence."""

import re
from collections.abc import Iterable

from crosscause.cases.records import Step
from crosscause.clipping import clip


def quoted(text: str, most: int = 160) -> str:
    return f"“{clip(text, most)}”"


def valued(text: str, most: int = 160) -> str:
    """As a runner prints a value: only a string is in quotes."""
    return text if re.fullmatch(r"([<>]=? )?-?[\d.]{1,20}|true|false", text) else quoted(text, most)


def plain_selectors(text: str) -> str:
    """Playwright's `internal:role=button[name="Pay"i] >> nth=0` as `button "Pay"`."""
    text = re.sub(r'internal:role=(\w+)\[name=("[^"]*")[is]?\]', r"\1 \2", text[:1000])
    text = re.sub(r'internal:(?:text|label|has-text)=("[^"]*")[is]?', r"\1", text)
    text = re.sub(r'"[is]\]', '"]', text)
    return re.sub(r"internal:(\w+=(?=\[))?| >> nth=0", "", text)


def named(step: Step) -> str:
    return quoted(plain_selectors(step.title), 100)


def first_line(text: str) -> str:
    return next((line.strip() for line in text.splitlines() if line.strip()), "")


def duration(milliseconds: float) -> str:
    return f"{milliseconds / 1000:.1f} s" if abs(milliseconds) >= 1000 else f"{milliseconds:.0f} ms"


def listed(names: Iterable[str], most: int = 4) -> str:
    """Each name once, as in "a, b and 3 more"."""
    every = list(dict.fromkeys(names))
    shown = every if len(every) <= most else [*every[: most - 1], f"{len(every) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
