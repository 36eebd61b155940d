"""What `doctor` looks at. Each check says what it is needed for and, if it fails, the command that mends it."""

import os
import platform
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec

from crosscause.agents.providers import PROVIDERS
from crosscause.cases.suite import Suite
from crosscause.errors import InputError, install_command
from crosscause.lab.browser.chromium import INSTALL, find_chromium
from crosscause.workspace.sandbox import why_unavailable

_EXTRAS = {
    "capture": ("capture and forge", ("playwright", "aiohttp", "openfeature")),
    "dask": ("--scheduler", ("distributed",)),
    "inspect": ("the Inspect AI task", ("inspect_ai",)),
}


@dataclass(frozen=True)
class Prerequisite:
    name: str
    needed_for: str
    ok: bool
    detail: str
    """What was found or, if the check failed, the remedy."""
    required: bool = False


def run_checks() -> Iterator[Prerequisite]:
    yield Prerequisite(
        "crosscause", "everything", True, f"{version('crosscause')}, Python {platform.python_version()}", True
    )
    yield _core_suite()
    for extra, (purpose, modules) in _EXTRAS.items():
        present = all(map(find_spec, modules))
        yield Prerequisite(f"{extra} extra", purpose, present, "installed" if present else install_command(extra))
    chromium, git, no_sandbox = find_chromium(), shutil.which("git"), why_unavailable()
    yield Prerequisite("Chromium", "capture and forge", chromium is not None, str(chromium or INSTALL))
    yield Prerequisite("bubblewrap", "shell and outside agents", no_sandbox is None, no_sandbox or "works")
    yield Prerequisite("git", "DistDebug-Bench, cases mine", git is not None, git or "apt install git")
    for name in ("openai", "anthropic", "google"):
        variables = PROVIDERS[name].key_variables
        found = next((variable for variable in variables if os.environ.get(variable, "").strip()), None)
        detail = f"{found} is set" if found else f"export {variables[0]}=..."
        yield Prerequisite(f"{name} key", f"--model {name}:...", found is not None, detail)


def _core_suite() -> Prerequisite:
    try:
        suite = Suite.open("core")
        suite.verify()
    except InputError as error:
        return Prerequisite("core suite", "eval", False, f"{error} Or install Crosscause again.", required=True)
    return Prerequisite("core suite", "eval", True, f"{len(suite)} cases, all intact", required=True)
