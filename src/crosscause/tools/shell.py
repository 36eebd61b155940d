"""The `shell` add-on: one command at a time over the source code, confined by bubblewrap."""

import os
import shutil
from pathlib import Path
from typing import Annotated

from pydantic import Field

from crosscause.files.scratch import scratch_folder
from crosscause.redaction import mask_source
from crosscause.redaction.source import is_key_file
from crosscause.tools.paging import PAGE_CHARACTERS
from crosscause.tools.source import WORKSPACE_INSIDE, workspace_of
from crosscause.tools.tool import Scope, Tool, ToolError, ToolResult
from crosscause.workspace.checkout import FILE_TIME
from crosscause.workspace.limits import SandboxLimits
from crosscause.workspace.sandbox import NO_SHELL, Finished, Sandbox, confinement, run_limited
from crosscause.workspace.text import read_source, walk_files

SECONDS = 60
_OUTPUT_BYTES = PAGE_CHARACTERS - 200
_PROJECT_FOLDERS = (Path("/usr/src"), Path("/usr/local/src"))
"""The sandbox shows all of /usr, and containers often keep a project there, with its runs and keys."""


@Tool
def run_shell(
    scope: Scope, command: Annotated[str, Field(description="A bash command.", max_length=20_000)]
) -> ToolResult:
    """Run a command at the top of the source code, which is read-only and has no git history. There is no network.
    Files in /tmp last from one command to the next. A command has 60 seconds, and long output is cut."""
    if "\0" in command:
        raise ToolError("The command holds a NUL character. Remove it.")
    isolation, arguments = confinement("The shell", scope.unsandboxed, NO_SHELL), ["bash", "-c", command]
    workspace = workspace_of(scope)
    root = scope.once("masked workspace", lambda: _mask_in_place(workspace))
    if isolation == "none":
        done = run_limited(arguments, SECONDS, _OUTPUT_BYTES, root)
    else:
        done = _run_confined(scope, root, arguments)
    ending = f"[exit status {done.exit_code}]"
    if done.excess:
        ending = f"[stopped for using {done.excess}; /tmp was emptied]"
    elif done.exit_code is None:
        ending = f"[stopped after {SECONDS} seconds: try a narrower command]"
    return ToolResult(f"{done.output.rstrip()}\n{ending}".lstrip("\n"))


def _run_confined(scope: Scope, root: Path, arguments: list[str]) -> Finished:
    scratch = scope.once("scratch", lambda: scope.cleanup.enter_context(scratch_folder()))
    case = scope.case.folder.resolve()
    hidden = [case.parent.parent if case.parent.name == "cases" else case, *_PROJECT_FOLDERS]
    sandbox = Sandbox({WORKSPACE_INSIDE: root}, hidden=hidden, folder=WORKSPACE_INSIDE, scratch=scratch)
    limits = SandboxLimits.from_environment()
    done = run_limited(
        sandbox.command(arguments), SECONDS, _OUTPUT_BYTES, root, lambda pid: limits.exceeded(pid, [scratch])
    )
    if done.excess:
        for folder in scratch.iterdir():
            shutil.rmtree(folder, ignore_errors=True)
    return done


def _mask_in_place(root: Path) -> Path:
    """Make the workspace read as the source tools show it. Nothing in a case says whether its repository is public."""
    for name in walk_files(root):
        text = "key" if is_key_file(name) else read_source(root / name)
        if text and (masked := mask_source(text, name)) != text:
            (root / name).write_bytes(masked.encode(errors="replace"))
            os.utime(root / name, (FILE_TIME, FILE_TIME))
    return root
