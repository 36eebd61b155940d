"""The `crosscause` command."""

import atexit
import gc
import io
import sys

from crosscause.errors import InputError
from crosscause.markdown import printable


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 when done, 1 for a failed check or an incomplete run, 2 for bad input and 130 when interrupted."""
    # Looking for cycles among the objects that imports make, early on and at exit, is much of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from crosscause.cli.app import build_app
    from crosscause.concurrency import stop_as_on_ctrl_c

    stop_as_on_ctrl_c()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Recorded text may hold characters that the console cannot show.
            stream.reconfigure(errors="backslashreplace")
    try:
        first = next(iter(sys.argv[1:] if arguments is None else arguments), "")
        build_app(first)(args=arguments, prog_name="crosscause")
    except InputError as error:
        message = str(error)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        message = f"{place}{error.strerror or error}. Check the path, its permissions and the free space."
    except KeyboardInterrupt:
        sys.exit(130)
    print(f"error: {printable(message)}", file=sys.stderr)
    sys.exit(2)
