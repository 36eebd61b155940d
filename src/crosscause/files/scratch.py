"""Temporary folders for content that is not masked yet."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "crosscause-scratch-"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a folder that only this user can read. If a kill leaves it behind, the next call removes it."""
    _remove_abandoned()
    with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve() / "files"
        with FileLock(Path(name, "lock"), thread_local=False):
            folder.mkdir()
            yield folder


def _remove_abandoned() -> None:
    """An owner takes the lock before it makes `files`, and loses it only by ending."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # It is in use, or another user's.
            if not folder.is_symlink() and (folder / "files").is_dir():
                with FileLock(folder / "lock", blocking=False):
                    shutil.rmtree(folder, ignore_errors=True)
