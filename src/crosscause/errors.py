"""The errors that reach users as one message, without a traceback."""

import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.util import find_spec


class InputError(Exception):
    """Something the user gave cannot be used. The message names the file, the cause and the remedy."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, and what would be."""
    choices = list(known)
    closest = get_close_matches(name, choices, n=1)
    hint = f" Did you mean {closest[0]!r}?" if closest else ""
    return f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices) or '(none)'}."


def install_command(extra: str) -> str:
    """The command that adds an extra to this installation. It takes the extra's packages from what is installed."""
    python = f'"{sys.executable}"' if sys.platform == "win32" else shlex.quote(sys.executable)
    installer = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return f'{installer} "crosscause[{extra}]"'


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").startswith("crosscause"):
            raise
        missing = f"This needs the {extra!r} extra ({error.name} is missing)."
        raise InputError(f"{missing} Run: {install_command(extra)}") from error


class NotFound(InputError):
    """Something was asked for by a name that names nothing. The viewer answers it with status 404."""
