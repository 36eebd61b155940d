"""Confines a command with bubblewrap: it sees the system's programs and the folders it is given, and no network."""

import os
import selectors
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from crosscause.errors import InputError
from crosscause.files import cache_folder
from crosscause.workspace.limits import CHECK_SECONDS, SandboxLimits
from crosscause.workspace.repositories import remembered_clones

BASE_ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/tmp", "LANG": "C.UTF-8", "PAGER": "cat"}
NO_SHELL = "leave `shell` out of the toolset"
OPT_OUT = "pass --unsandboxed to let it run as you, within reach of the labels, your files and the network"

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
# Enough of /etc to start programs. The rest of it can hold keys.
_SETTINGS = ("alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "java-*")


@dataclass(frozen=True)
class Sandbox:
    readable: Mapping[str, Path] = field(default_factory=dict)
    """Files and folders by the absolute path at which they appear inside."""
    writable: Mapping[str, Path] = field(default_factory=dict)
    """The same. A Unix socket given here is how a confined agent reaches a gateway."""
    hidden: Sequence[Path] = ()
    """Files and folders to blank if they lie in something visible. Labels, clones and the home folder always are."""
    folder: str = "/tmp"
    """Where the command starts."""
    scratch: Path | None = None
    """Holds /tmp and /dev/shm, so that their size can be measured. Without it they are read-only."""

    def command(self, arguments: Sequence[str]) -> list[str]:
        """The command line that runs `arguments` confined, with only `BASE_ENVIRONMENT`."""
        # --clearenv alone would leave our environment readable in /proc/1/environ.
        line = ["env", "-i", shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--new-session"]
        line += ["--cap-drop", "ALL", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev", "--dir", "/tmp"]
        writable, blanked = {**self.writable, **self._temporary_folders()}, ["/dev", "/"]
        system = [*map(Path, _SYSTEM), *(path for name in _SETTINGS for path in sorted(Path("/etc").glob(name)))]
        for link in filter(Path.is_symlink, system):
            line += ["--symlink", str(link.readlink()), str(link)]
        system_mounts = {str(path): path for path in system if path.exists() and not path.is_symlink()}
        mounts = {**system_mounts, **self.readable, **writable}
        private = sorted({path.resolve() for path in (*self.hidden, *_always_hidden()) if path.exists()})
        for inside, outside in sorted(mounts.items()):
            source = outside.resolve()
            line += ["--bind" if inside in writable else "--ro-bind", str(source), inside]
            for path in private:
                if source in path.parents and not any(
                    source in above.parents and above in path.parents for above in private
                ):
                    place = str(inside / path.relative_to(source))
                    line += ["--tmpfs", place] if path.is_dir() else ["--ro-bind", os.devnull, place]
                    blanked += [place] if path.is_dir() and place not in mounts else []
        for place in dict.fromkeys(blanked):  # They are held in memory, where no limit would count them.
            line += ["--remount-ro", place]
        for name, value in BASE_ENVIRONMENT.items():
            line += ["--setenv", name, value]
        return [*line, "--chdir", self.folder, "--", *arguments]

    def _temporary_folders(self) -> dict[str, Path]:
        folders = {"/tmp": self.scratch / "tmp", "/dev/shm": self.scratch / "shm"} if self.scratch else {}
        for folder in folders.values():
            folder.mkdir(exist_ok=True)
        return folders


def _always_hidden() -> list[Path]:
    clones = [path.parent if path.name == ".git" else path for path in remembered_clones()]
    package = Path(__file__).parents[1]
    return [package / "suites", package / "catalogue", package / "apps", cache_folder(""), Path.home(), *clones]


@cache
def why_unavailable() -> str | None:
    """None if bubblewrap works here and shows only loopback. Otherwise what is wrong, and the remedy."""
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed (on Debian or Ubuntu: apt install bubblewrap)"
    done = run_limited(Sandbox().command(["cat", "/proc/net/dev"]), seconds=60)
    if done.exit_code != 0:
        return f"bubblewrap cannot start here ({done.output.strip()}); it needs unprivileged user namespaces"
    # A new namespace may also hold the kernel's idle tunnel stubs, so look for traffic and not for names.
    devices = [line.replace(":", " ").split() for line in done.output.splitlines()[2:]]
    if any(name != "lo" and any(map(int, counters)) for name, *counters in devices):
        return "bubblewrap does not cut off the network here"
    return None


def confinement(what: str, unsandboxed: bool, *remedies: str) -> str:
    """How `what` will be confined, for a run to record. If it cannot be, refuses with the command's own `remedies`."""
    if unsandboxed:
        return "none"
    SandboxLimits.from_environment()
    if reason := why_unavailable():
        raise InputError(f"{what} needs a sandbox, but {reason}. Mend that, or {', or '.join(remedies)}.")
    return "bubblewrap"


@dataclass(frozen=True)
class Finished:
    output: str
    """Standard output and standard error together. Of a long output, the start and the end."""
    exit_code: int | None
    """None if the command was stopped."""
    excess: str | None = None
    """What it used too much of, if that is why it was stopped."""


def run_limited(
    command: Sequence[str],
    seconds: float,
    max_bytes: int = 16_000,
    folder: Path | None = None,
    exceeded: Callable[[int], str | None] = lambda pid: None,
) -> Finished:
    """Run a command with a bare environment, and end it and its children when the time is up.

    `exceeded` is asked about the command's process id as it runs, and ends it too by naming a limit.
    """
    deadline, half = time.monotonic() + seconds, max_bytes // 2
    kept, total, excess, next_check = bytearray(), 0, None, 0.0
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=BASE_ENVIRONMENT,
        cwd=folder,
        start_new_session=True,
    ) as process:
        assert process.stdout
        try:
            with selectors.DefaultSelector() as selector:
                selector.register(process.stdout, selectors.EVENT_READ)
                while not excess and (now := time.monotonic()) < deadline:
                    if now >= next_check:
                        excess, next_check = exceeded(process.pid), now + CHECK_SECONDS
                    if not selector.get_map():
                        with suppress(subprocess.TimeoutExpired):
                            process.wait(CHECK_SECONDS)
                            break
                    elif selector.select(min(CHECK_SECONDS, deadline - now)):
                        if not (chunk := os.read(process.stdout.fileno(), 2**16)):
                            selector.unregister(process.stdout)
                        total += len(chunk)
                        kept += chunk
                        del kept[half:-half]
            exit_code = process.poll()
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    if omitted := total - len(kept):
        kept[half:half] = f"\n[... {omitted:,} bytes left out ...]\n".encode()
    return Finished(kept.decode(errors="replace"), exit_code, excess)
