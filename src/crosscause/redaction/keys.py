"""This process's own keys: those in its environment, and those given to an agent. They are stored as `[key]`."""

import json
import os
import re
import shlex
from collections.abc import Callable
from functools import cache
from typing import Any

from crosscause.files import encodable
from crosscause.redaction.finder import SecretFinder
from crosscause.redaction.names import kind_of_name, looks_random

MASK = "[key]"
_SHORTEST_KEY = 8
"""Anything shorter could be an ordinary word of a journal."""

_agents_keys: set[str] = set()
_finder = cache(SecretFinder)


def keys_in_use() -> frozenset[str]:
    in_environment = (os.environ[name].strip() for name in os.environ if name.endswith("_API_KEY"))
    return frozenset(key for key in (*in_environment, *_agents_keys) if len(key) >= _SHORTEST_KEY)


def keep_secret(given: Any) -> None:
    """From now on, treat as keys the secrets among an agent's options, variables or command line."""

    def remember(text: str, name: str) -> str:
        # `sort_key=availability` is masked where it stands, but the word must survive in a diagnosis.
        secrets = (text[place] for place in _secrets_in(text, name))
        _agents_keys.update(secret for secret in secrets if kind_of_name(name) or looks_random(secret))
        return text

    _each_text(given, "", remember)


def masked(given: Any) -> Any:
    """Options or the words of a command line, without their secrets."""

    def mask(text: str, name: str) -> str:
        for place in _secrets_in(text, name):
            text = text[: place.start] + MASK + text[place.stop :]
        return without_keys(text)

    return _each_text(given, "", mask)


def masked_command(line: str) -> str:
    """As it was typed, unless it holds a secret."""
    try:
        words = shlex.split(line)
    except ValueError:  # It cannot be run either, and is refused before anything is stored.
        return line
    return line if (shown := masked(words)) == words else shlex.join(shown)


def without_keys(text: str) -> str:
    """Replace each key in use, also where JSON has escaped its quotes and backslashes."""
    for key in sorted(keys_in_use(), key=len, reverse=True):
        text = text.replace(json.dumps(key, ensure_ascii=False)[1:-1], MASK).replace(key, MASK)
    return text


def storable(text: str) -> str:
    """Without keys, and without half a surrogate pair, which JSON can carry and no file can."""
    return encodable(without_keys(text))


def _each_text(value: Any, name: str, change: Callable[[str, str], str]) -> Any:
    """Apply `change` to each text and its name, which is its key or the --flag before it."""
    if isinstance(value, dict):
        return {key: _each_text(child, str(key), change) for key, child in value.items()}
    if isinstance(value, list | tuple):
        flags = [item if isinstance(item, str) and re.fullmatch(r"--?[\w-]+", item) else name for item in value]
        return [_each_text(item, before, change) for item, before in zip(value, [name, *flags], strict=False)]
    return change(value, name) if isinstance(value, str) else value


def _secrets_in(text: str, name: str) -> list[slice]:
    """Where the secrets in a text lie, the last first."""
    own_name, _, value = text.partition("=")
    if text and _names_a_secret(name) and not text.startswith("--"):
        return [slice(0, len(text))]
    if value and re.fullmatch(r"[\w-]+", own_name) and _names_a_secret(own_name):
        return [slice(len(own_name) + 1, len(text))]
    places: list[slice] = []
    # The finder leaves stars alone, so masking twice changes nothing. What it finds may overlap.
    secrets = _finder().in_text(text.replace(MASK, "*" * len(MASK)))
    for start, end in sorted((found.start, found.end) for found in secrets if found.kind != "login"):
        if places and start < places[-1].stop:
            places[-1] = slice(places[-1].start, max(end, places[-1].stop))
        elif start < end:
            places.append(slice(start, end))
    return places[::-1]


def _names_a_secret(name: str) -> bool:
    last_word = re.split(r"[\W_]", name)[-1].lower()
    return last_word == "key" or kind_of_name(name) in ("token", "password", "authorization")
