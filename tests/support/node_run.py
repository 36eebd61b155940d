"""A real run of Node's Playwright runner in two shards, on the small app in `node_project`. It is made once."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

from filelock import FileLock

from crosscause.lab.browser.chromium import find_chromium

PROJECT = Path(__file__).parent / "node_project"
SESSION = "k3Jq8vXw2Lm9Zt4Rb7Yp"
"""The app's cookie, which it also writes to its log."""


def recorded_run(tmp_path_factory):
    """A git checkout of the project, with each shard's reports, results and log in `shards/N`. Do not change it."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base
    project = Path(os.environ.get("CROSSCAUSE_TEST_RUN") or shared) / "library"  # Set it to reuse a recording.
    with FileLock(f"{project}.lock"):
        if not (project / ".git").exists():
            _record(project)
    return project


def _record(project):
    if not (PROJECT / "node_modules").is_dir():  # `make system` has not been run.
        subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=PROJECT, check=True)
    shutil.copytree(PROJECT, project, ignore=shutil.ignore_patterns("node_modules"), dirs_exist_ok=True)
    if not (project / "node_modules").exists():
        (project / "node_modules").symlink_to(PROJECT / "node_modules")
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        ports = [listener.getsockname()[1] for listener in (first, second)]
    shards = [_start_shard(project, number, port) for number, port in enumerate(ports, 1)]
    for shard in shards:
        said, _ = shard.communicate()
        assert " failed\n" in said, said
    for command in (["init", "--quiet"], ["add", "e2e", "server.js"]):
        subprocess.run(["git", *command], cwd=project, check=True)


def _start_shard(project, number, port):
    out = project / "shards" / str(number)
    (out / "logs").mkdir(parents=True, exist_ok=True)
    settings = {"OUT": str(out), "PORT": str(port), "SESSION": SESSION, "CHROMIUM": str(find_chromium())}
    return subprocess.Popen(
        ["node", "node_modules/@playwright/test/cli.js", "test", f"--shard={number}/2"],
        cwd=project,
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
