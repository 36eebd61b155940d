"""Reading a git repository, bare or not, without changing it."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from crosscause.errors import InputError

SYMLINK_MODE = "120000"
EXECUTABLE_MODE = "100755"

# Set when Crosscause runs inside a git hook, where they would point every command at the wrong repository.
_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_DIFF_OPTS")


def _environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _REDIRECTIONS}
    return {**inherited, "GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1", "LC_ALL": "C"}


def run_git(*arguments: str | Path) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["git", *arguments], capture_output=True, stdin=subprocess.DEVNULL, env=_environment())
    except FileNotFoundError as error:
        raise InputError("This needs git, which is not on PATH. Install it and try again.") from error


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    lines = done.stderr.decode(errors="replace").strip().splitlines() or ["git gave no reason"]
    return next((line for line in lines if line.startswith("fatal: ")), lines[-1]).removeprefix("fatal: ").rstrip(".")


class TreeEntry(NamedTuple):
    path: str
    mode: str
    blob: str


@dataclass(frozen=True)
class Clone:
    git_folder: Path

    @classmethod
    def open(cls, folder: Path) -> "Clone":
        done = run_git("-C", folder, "rev-parse", "--absolute-git-dir")
        if done.returncode:
            raise InputError(f"{folder}: not a git repository ({complaint(done)}). Give the folder of a clone.")
        return cls(Path(os.fsdecode(done.stdout.strip())))

    def ask(self, *arguments: str) -> str | None:
        """What a git command prints, or None if it fails."""
        done = run_git("--git-dir", self.git_folder, *arguments)
        return None if done.returncode else done.stdout.decode(errors="replace")

    def read(self, *arguments: str) -> bytes:
        done = run_git("--git-dir", self.git_folder, *arguments)
        if done.returncode:
            raise InputError(f"{self.git_folder}: git {arguments[0]} failed ({complaint(done)}). Fetch it again.")
        return done.stdout

    def find_commit(self, revision: str) -> str | None:
        for name in (revision, f"origin/{revision}"):
            if found := self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"):
                return found.strip()
        return None

    def commit(self, revision: str) -> str:
        if found := self.find_commit(revision):
            return found
        raise InputError(
            f"{self.git_folder}: has no commit {revision!r}. Check the revision, or fetch it with "
            "`git fetch --tags` (add `--unshallow` for a shallow clone)."
        )

    def file(self, commit: str, path: str) -> bytes | None:
        done = run_git("--git-dir", self.git_folder, "cat-file", "blob", f"{commit}:{path}")
        return None if done.returncode else done.stdout

    def tree(self, commit: str) -> list[TreeEntry]:
        """Every file of a commit. Submodules are left out."""
        entries = []
        for record in filter(None, self.read("ls-tree", "-rz", "--full-tree", commit).split(b"\0")):
            details, _, path = record.partition(b"\t")
            mode, kind, blob = details.decode().split()
            if kind == "blob":
                entries.append(TreeEntry(os.fsdecode(path), mode, blob))
        return entries

    def contents(self, entries: Sequence[TreeEntry]) -> Iterator[bytes | None]:
        """The bytes of each entry in turn, or None where the clone lacks them."""
        with tempfile.TemporaryFile() as wanted:
            wanted.write("".join(f"{entry.blob}\n" for entry in entries).encode())
            wanted.seek(0)
            command = ["git", "--git-dir", str(self.git_folder), "cat-file", "--batch", "--buffer"]
            with subprocess.Popen(
                command, stdin=wanted, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=_environment()
            ) as git:
                assert git.stdout
                for entry in entries:
                    header = git.stdout.readline().split()
                    if not header:
                        raise InputError(f"{self.git_folder}: damaged at {entry.path}. Clone it again.")
                    yield None if header[-1] == b"missing" else git.stdout.read(int(header[2]) + 1)[:-1]
