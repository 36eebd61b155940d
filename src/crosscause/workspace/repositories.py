"""Finds the clone that holds a case's source: one that the user named, or one in the cache."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from filelock import FileLock

from crosscause.cases.case import Case, Repository
from crosscause.errors import InputError, unknown_name
from crosscause.files import cache_folder, new_folder, short_digest, write_atomically
from crosscause.progress import Progress, silent
from crosscause.workspace.git import Clone, complaint, run_git

# A suite comes from anywhere, and git's other transports can run commands.
_FETCHABLE = re.compile(r"(?:https?|ssh|git|file)://[^-]|\w[\w.-]*@\w[\w.-]*:")


def short_name(url: str) -> str:
    return re.split(r"[/:\\]", url.rstrip("/").removesuffix(".git").rstrip("/"))[-1]


def _place(url: str, suffix: str) -> Path:
    return cache_folder("repositories") / (short_digest(url.rstrip("/").removesuffix(".git")) + suffix)


def remember_clone(url: str, folder: Path) -> None:
    """From now on read `url` from this local clone, for as long as it exists."""
    write_atomically(_place(url, ".local"), bytes(Clone.open(folder).git_folder))


def remembered_clones() -> list[Path]:
    return [Path(note.read_text(errors="surrogateescape")) for note in cache_folder("repositories").glob("*.local")]


def name_clones(assignments: Sequence[str], cases: Iterable[Case]) -> None:
    """Take `--clone NAME=FOLDER` options. NAME is a case's app, or its repository's address or last part."""
    if not assignments:
        return
    urls = {
        name: repository.url
        for case in cases
        if (repository := case.manifest.repository)
        for name in (repository.url, short_name(repository.url), case.manifest.app)
        if name
    }
    for assignment in assignments:
        name, _, folder = assignment.partition("=")
        if not folder:
            raise InputError(f"--clone {assignment}: should be NAME=FOLDER, such as zookeeper=~/src/zookeeper.")
        if name not in urls:
            raise InputError(unknown_name("repository", name, sorted(known for known in urls if "/" not in known)))
        remember_clone(urls[name], Path(folder).expanduser())


def local_clone(url: str) -> Clone | None:
    """The clone to use, if getting it needs no network."""
    note, cached = _place(url, ".local"), _place(url, ".git")
    if note.exists() and (named := Path(note.read_text(errors="surrogateescape"))).is_dir():
        return Clone(named)
    if Path(url).is_absolute() and Path(url).is_dir():
        return Clone.open(Path(url))
    return Clone(cached) if cached.is_dir() else None


def find_revision(repository: Repository, progress: Progress = silent) -> tuple[Clone, str]:
    """A clone and the full hash of the revision. Only our own cache is ever fetched into."""
    url, cached = repository.url, _place(repository.url, ".git")
    with FileLock(_place(url, ".lock")):
        clone = local_clone(url) or _clone(url, cached, progress)
        if clone.git_folder == cached and not clone.find_commit(repository.revision):
            progress(f"Fetching {short_name(url)}", 0, None)
            clone.ask("fetch", "--quiet", "--tags", "origin", "+refs/heads/*:refs/heads/*")
            if re.fullmatch(r"[0-9a-f]{40}", repository.revision):  # perhaps on no branch
                clone.ask("fetch", "--quiet", "origin", f"{repository.revision}:refs/pinned/{repository.revision}")
    return clone, clone.commit(repository.revision)


def prepare_sources(cases: Iterable[Case], progress: Progress = silent) -> None:
    """Get every repository now, so that a missing commit stops a run before it has spent anything."""
    for case in cases:
        if case.manifest.repository:
            find_revision(case.manifest.repository, progress)


def _clone(url: str, folder: Path, progress: Progress) -> Clone:
    remedy = f"If you have a clone, name it with --clone {short_name(url)}=FOLDER."
    if not _FETCHABLE.match(url):
        raise InputError(f"{url}: neither a folder on this machine nor an https, ssh or git address. {remedy}")
    progress(f"Cloning {short_name(url)}", 0, None)
    with new_folder(folder) as draft:
        done = run_git("clone", "--quiet", "--bare", "--", url, draft)
        if done.returncode:
            raise InputError(f"{url}: cannot be cloned ({complaint(done)}). {remedy}")
    return Clone(folder)
