"""Temporary folders, also for content that is not masked yet. They go with their process, however it ends."""

import atexit
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

_PREFIX = "crosscause-scratch-"
# Its read returns when this process says that it is done, or dies.
_CLEANER = "import os, shutil, sys; os.read(0, 1); shutil.rmtree(sys.argv[1], ignore_errors=True)"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield an empty folder that only this user can read."""
    if not _own_folder().is_dir():  # The system tidied it away while a server was idle.
        _own_folder.cache_clear()
    with tempfile.TemporaryDirectory(dir=_own_folder(), ignore_cleanup_errors=True) as name:
        yield Path(name)


@cache
def _own_folder() -> Path:
    """Holds this process's scratch folders. A second process, which a kill of this one does not reach, removes it."""
    _remove_abandoned()
    top = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    cleaner = subprocess.Popen(
        [sys.executable, "-ISc", _CLEANER, top],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    )
    atexit.register(cleaner.communicate, b".")
    atexit.register(FileLock(top / "lock", thread_local=False).acquire().lock.release)
    (top / "files").mkdir()
    return top / "files"


def _remove_abandoned() -> None:
    """Remove what a power cut left. An owner takes the lock before it makes `files`, and keeps it until it ends."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # It is in use, or another user's.
            if not folder.is_symlink() and (folder / "files").is_dir():
                with FileLock(folder / "lock", blocking=False):
                    shutil.rmtree(folder, ignore_errors=True)
