"""Shortening other people's text to fit a row, a sentence or a page."""

import re

_COLOURS_AND_CONTROLS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f]")


def clip(text: str, most: int = 160) -> str:
    """One line of at most `most` characters, without control codes, so that no text can pass for a row of its own."""
    line = " ".join(_COLOURS_AND_CONTROLS.sub("", text[: most * 20]).split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def clip_middle(text: str, most: int = 200_000) -> str:
    """Keep `most` characters of the start and the end, with their line breaks, and say how many are left out."""
    if len(text) <= most:
        return text
    return f"{text[: most * 2 // 3]}\n[{len(text) - most:,} characters left out]\n{text[-most // 3 :]}"
