"""A workspace: a case's source and attachments in a folder that tells nothing else."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crosscause.cases.case import Case
from crosscause.errors import InputError
from crosscause.files.scratch import scratch_folder
from crosscause.workspace.git import EXECUTABLE_MODE, SYMLINK_MODE, Clone
from crosscause.workspace.repositories import find_revision

ATTACHMENTS = ".artifacts"
FILE_TIME = 946_684_800
"""Every file is dated 1 January 2000, so that the newest one is not the one at fault."""


def has_source(case: Case) -> bool:
    return case.manifest.repository is not None or any(name.startswith("source/") for name in case.manifest.files)


@contextmanager
def open_workspace(case: Case) -> Iterator[Path]:
    """Yield a randomly named folder, removed afterwards. It holds no git history, and so no way to the fix."""
    if not has_source(case):
        raise InputError(f"Case {case.id} has no source code. Import it again with --source FOLDER.")
    with scratch_folder() as root:
        files = {f"{ATTACHMENTS}/{name}": path for name, path in case.files("attachments").items()}
        for name, path in sorted({**case.files("source"), **files}.items()):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, root / name)
        if case.manifest.repository:
            _export_tree(*find_revision(case.manifest.repository), root)
        for path in [root, *root.rglob("*")]:
            if not path.is_symlink():
                os.utime(path, (FILE_TIME, FILE_TIME))
        yield root


def _export_tree(clone: Clone, commit: str, root: Path) -> None:
    """Write a commit's files byte for byte, apart from those that would lie or lead outside `root`.

    `git archive` would obey the repository's own export rules, which drop files and can write the commit's hash.
    """
    entries = clone.tree(commit)
    links = {}
    for entry, content in zip(entries, clone.contents(entries), strict=True):
        path = root / entry.path
        if content is None or {"", "..", ".git"} & set(entry.path.lower().split("/")) or path.exists():
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        if entry.mode == SYMLINK_MODE:
            links[path] = os.fsdecode(content)
        else:
            path.write_bytes(content)
            if entry.mode == EXECUTABLE_MODE:
                path.chmod(0o755)
    # Links come last, so that nothing is written through one, and are judged together, since one can redirect another.
    for path, target in links.items():
        with suppress(OSError, ValueError):
            path.symlink_to(target)
    for path in filter(Path.is_symlink, links):
        if not Path(os.path.realpath(path)).is_relative_to(root):
            path.unlink()
