"""Writing so that a crash or a full disk leaves nothing half done."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from crosscause.errors import InputError


def _draft_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")


def write_atomically(path: Path, content: bytes | str, sync: bool = True) -> None:
    """Replace `path` in one step: a reader finds the old content or the new, never a part."""
    data = content.encode() if isinstance(content, str) else content
    if path.exists() and not path.is_file():  # A pipe or a device is written to, never replaced.
        path.write_bytes(data)
        return
    path = path.resolve() if path.is_symlink() else path
    draft = _draft_beside(path)
    try:
        with draft.open("wb") as file:
            file.write(data)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def append_line(path: Path, line: str, sync: bool = True) -> None:
    """Add a line to a journal. A last line that a crash or a full disk cut short is closed off first."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("a+b") as file:
            torn = file.tell() > 0 and file.seek(-1, os.SEEK_END) >= 0 and file.read(1) != b"\n"
            file.write(b"\n" * torn + line.encode() + b"\n")
            file.flush()
            if sync:
                os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def write_model(path: Path, model: BaseModel) -> None:
    write_atomically(path, model.model_dump_json(indent=1) + "\n")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a draft folder that becomes `path` only if the block ends well."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path}: already exists. Choose another name, or remove it first.")
    path = path.resolve()
    draft = _draft_beside(path)
    draft.mkdir()
    try:
        yield draft
        draft.replace(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def portable_path(path: Path, folder: Path) -> str:
    """How a file in `folder` should record `path`, to be read back as `folder / recorded`.

    It is relative when both lie under the current folder, since a project is moved and cloned as a whole.
    """
    path, folder, project = path.resolve(), folder.resolve(), Path.cwd().resolve()
    together = path.is_relative_to(project) and folder.is_relative_to(project) and project != project.parent
    return Path(os.path.relpath(path, folder)).as_posix() if together else str(path)


def cache_folder(name: str) -> Path:
    """A folder for things that can be made again, under `CROSSCAUSE_CACHE` or the user's cache."""
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("CROSSCAUSE_CACHE") or user_cache_path("crosscause", appauthor=False)) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
