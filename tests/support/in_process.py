"""The real command line without a process of its own, for tests that run many commands."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from crosscause.cli.app import build_app


class Printed(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def cli(*arguments):
    """Bad input raises `InputError`."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = build_app()(args=list(map(str, arguments)), prog_name="crosscause", standalone_mode=False)
    return Printed(status or 0, out.getvalue(), err.getvalue())
