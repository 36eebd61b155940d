"""Changes to several files of a suite that happen together, or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from crosscause.errors import InputError
from crosscause.files import cache_folder, new_folder, short_digest

_PENDING = ".crosscause-pending"


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    """Wait for other writers, and clear up after one that was killed."""
    with FileLock(cache_folder("locks") / short_digest(bytes(folder.resolve()))):
        for draft in folder.glob(f".{_PENDING}.*.tmp"):
            shutil.rmtree(draft)
        if (folder / _PENDING).is_dir():
            _refuse_links(folder)
            _apply(folder)
        yield


@contextmanager
def transaction(folder: Path) -> Iterator[Path]:
    """Inside `exclusively`, yield a draft laid out like the suite, whose files and cases then replace the suite's.

    One rename commits the draft. If the process dies after that, whoever opens the suite next finishes the job.
    """
    with new_folder(folder / _PENDING) as draft:
        yield draft
    _apply(folder)


def finish_pending(folder: Path) -> None:
    if (folder / _PENDING).is_dir():
        with exclusively(folder):
            pass


def _refuse_links(folder: Path) -> None:
    """Refuse a draft with links, through which a stranger's suite could move or delete files outside it."""
    pending = folder / _PENDING
    parts = [pending, *pending.iterdir(), *(folder / part.name for part in pending.iterdir())]
    if link := next(filter(Path.is_symlink, parts), None):
        raise InputError(f"{link}: is a link, so the unfinished change in {pending} was not made. Put a copy there.")


def _apply(folder: Path) -> None:
    """Move the draft into the suite, the top files last. It is safe to repeat after a kill at any point."""
    pending = folder / _PENDING
    for entry in [*pending.glob("*/*"), *filter(Path.is_file, pending.iterdir())]:
        target = folder / entry.relative_to(pending)
        if entry.is_dir() and target.exists():
            shutil.rmtree(target)
        target.parent.mkdir(exist_ok=True)
        entry.replace(target)
    shutil.rmtree(pending)
