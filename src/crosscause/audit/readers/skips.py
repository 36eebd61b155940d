"""A fault in one run is kept to that run, and counted with its reason."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationError

from crosscause.cases.taxonomy import Strict
from crosscause.cases.trajectory import Trajectory
from crosscause.errors import InputError
from crosscause.files import describe_invalid, encodable
from crosscause.redaction import mask

_Encodable = Annotated[str, BeforeValidator(lambda text: text and encodable(text))]


class Skipped(Strict):
    """A run, or a file of runs, that could not be read."""

    path: _Encodable
    place: _Encodable | None = None
    reason: Annotated[str, BeforeValidator(lambda text: mask(encodable(text)))]
    """It may quote the run."""

    def __str__(self) -> str:
        return f"{', '.join(filter(None, (self.path, self.place)))}: {self.reason}"


Readings = Iterator[Trajectory | Skipped]


def reason_of(error: Exception) -> str:
    match error:
        case InputError():
            return str(error)
        case json.JSONDecodeError():
            return f"not valid JSON ({error.msg}, at character {error.pos}); it may be half written"
        case ValidationError():
            return describe_invalid(error)
        case KeyError():
            return f"the key {error} is missing"
        case RecursionError():
            return "nested too deeply"
        case OSError() if error.strerror:
            return f"{Path(error.filename or '').name} cannot be read ({error.strerror})".strip()
    return f"damaged, or not laid out as its format is ({type(error).__name__}: {str(error)[:200]})"


def attempted(path: Path, place: str | None, read: Callable[..., Trajectory], *arguments: Any) -> Trajectory | Skipped:
    """`read(*arguments)`, or `Skipped` on any error: a foreign file can be wrong in any way."""
    try:
        return read(*arguments)
    except Exception as error:
        return Skipped(path=str(path), place=place, reason=reason_of(error))
