"""One attempt by an outside program."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crosscause.agents.baselines import diagnosis_in
from crosscause.agents.command.answers import answers_within
from crosscause.agents.command.briefing import Briefing
from crosscause.agents.command.gateway import Gateway
from crosscause.agents.command.installation import PYTHON, interpreter_folders, needs_of
from crosscause.agents.command.presets import PRESETS
from crosscause.agents.command.process import Launched, launch
from crosscause.agents.command.program import Program, find_program
from crosscause.agents.interruptions import InfrastructureError, LimitReached
from crosscause.agents.investigation import Investigation
from crosscause.agents.providers import ModelSettings
from crosscause.agents.supervisor import Supervisor
from crosscause.agents.task import SUBMIT
from crosscause.errors import InputError
from crosscause.files import cache_folder
from crosscause.redaction.keys import keep_secret, without_keys
from crosscause.tools.service import serving
from crosscause.tools.shell_face import install_commands
from crosscause.workspace.limits import CHECK_SECONDS, SandboxLimits
from crosscause.workspace.sandbox import BASE_ENVIRONMENT, OPT_OUT, Sandbox, confinement

HOME_INSIDE = Path("/attempt")
_NOT_RUNNABLE = (126, 127)
_LAUNCHER = Path(__file__).with_name("launcher.py")


def check_command(command: str, model: ModelSettings | None, options: Mapping[str, Any], unsandboxed: bool) -> str:
    """Refuse what could not start, and say how it will be confined, for the run to record."""
    if os.name != "posix":
        raise InputError("Outside programs cannot be run as agents on Windows. Use WSL, or `crosscause mcp`.")
    find_program(command, model, options)
    return confinement("An outside agent", unsandboxed, OPT_OUT)


@dataclass(frozen=True)
class CommandAgent:
    """Runs an outside program as the agent of one attempt."""

    supervisor: Supervisor
    command: str
    model: ModelSettings | None
    sandboxed: bool
    private: Sequence[Path]
    """The folders of the case, the suite and the run."""

    async def __call__(self, _: Investigation) -> None:
        program = find_program(self.command, self.model, self.supervisor.options)
        keep_secret([program.passed, *program.words])
        # The presets would show the model the task twice, since they pass a server's instructions on.
        gateway = Gateway(self.supervisor, self.model, "" if self.command in PRESETS else self.supervisor.task)
        if not self.sandboxed and (program.passed or not self.model):
            await self.supervisor.note("unmetered", "The program could reach models past the gateway.")
        # The cache is hidden in every sandbox, whatever is mounted.
        with tempfile.TemporaryDirectory(dir=cache_folder("attempts"), ignore_cleanup_errors=True) as name:
            folder = Path(name).absolute()
            async with launch(self._launcher(program, folder)) as launched:
                listener = await launched.listener()
                port = listener.getsockname()[1]
                async with serving(gateway.app(), listener):
                    try:
                        briefing = self._brief(gateway, folder, port)
                        status = await self._run(program, launched, gateway, briefing, folder)
                        await gateway.settle()
                    finally:
                        gateway.abandon()
                        await launched.end()
                        for kind, text in (("stdout", launched.stdout), ("stderr", launched.stderr)):
                            if text.strip():
                                await self.supervisor.note(kind, _without_secrets(text, program))
        await self._conclude(gateway, launched, program, status)

    def _launcher(self, program: Program, folder: Path) -> list[str]:
        shutil.copyfile(_LAUNCHER, folder / ".launcher.py")
        if not self.sandboxed:
            return [str(PYTHON), "-I", "-S", str(folder / ".launcher.py")]
        readable = needs_of(PYTHON) | program.readable
        hidden = [path.resolve() for path in (*self.private, *answers_within(readable.values()))]
        for path in readable.values():
            if within := [private for private in hidden if path.resolve().is_relative_to(private)]:
                raise InputError(f"{path}: is or lies in {within[0]}, which an agent may not read. Keep it elsewhere.")
        # Projects are often kept in /usr/src, and all of /usr is shown.
        if Path.cwd().is_relative_to("/usr"):
            hidden += answers_within([Path.cwd()])
        (folder / ".tmp").mkdir()
        sandbox = Sandbox(readable, {str(HOME_INSIDE): folder}, hidden, scratch=folder / ".tmp")
        return sandbox.command([str(PYTHON), "-I", "-S", str(HOME_INSIDE / ".launcher.py")])

    def _brief(self, gateway: Gateway, folder: Path, port: int) -> Briefing:
        home, specs = HOME_INSIDE if self.sandboxed else folder, gateway.service.specs
        install_commands(specs, folder, home, str(PYTHON), port, f"{gateway.path}/tools")
        address = f"http://127.0.0.1:{port}{gateway.path}"
        return Briefing(self.supervisor.task, specs, self.supervisor.limits.turns, home, address, self.model)

    async def _run(
        self, program: Program, launched: Launched, gateway: Gateway, briefing: Briefing, folder: Path
    ) -> int | None:
        """The exit status, or `None` if the attempt was over first."""
        start, home = program.start(briefing), briefing.home
        (folder / "work").mkdir()
        for name, text in {**briefing.files(), **start.files}.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        usual = BASE_ENVIRONMENT["PATH"] if self.sandboxed else os.environ.get("PATH", os.defpath)
        path = [str(home / "bin"), *interpreter_folders(program.executable), str(program.executable.parent), usual]
        environment = {**BASE_ENVIRONMENT, **start.environment, **program.passed, **briefing.environment()}
        environment |= {"HOME": str(home), "PATH": ":".join(path)}
        arguments = [str(program.executable), *start.arguments]
        running = asyncio.create_task(launched.run(arguments, environment, home / "work", briefing.task_file))
        over = asyncio.create_task(gateway.over.wait())
        limits = SandboxLimits.from_environment() if self.sandboxed else None
        try:
            while not (await asyncio.wait([running, over], timeout=CHECK_SECONDS, return_when="FIRST_COMPLETED"))[0]:
                if limits and (excess := await asyncio.to_thread(limits.exceeded, launched.pid, [folder])):
                    raise LimitReached(f"{program.executable.name} was stopped for using {excess}.")
        finally:
            running.cancel()
            over.cancel()
        if running.done():
            return running.result()
        await launched.end()
        return None

    async def _conclude(self, gateway: Gateway, launched: Launched, program: Program, status: int | None) -> None:
        if gateway.ending:
            raise gateway.ending
        printed = launched.stdout.rstrip("` \r\n")
        if (
            status == 0
            and not self.supervisor.diagnosis
            and printed.endswith("}")
            and (answer := diagnosis_in(printed))
        ):
            await self.supervisor.dispatch(SUBMIT.name, answer)
        if self.supervisor.diagnosis:
            return
        if rejection := gateway.rejection:
            raise rejection if rejection.too_long else InfrastructureError(f"The model rejected a request. {rejection}")
        last_words = _without_secrets(launched.stderr.strip() or launched.stdout.strip(), program)[-500:]
        reason = f"{program.executable.name} ended with status {status} and no submission. {last_words}".strip()
        never_asked = self.supervisor.turns_left == self.supervisor.limits.turns
        if never_asked and not self.supervisor.tools_called and status in _NOT_RUNNABLE:
            raise InputError(
                f"{program.executable} cannot be started ({last_words}). Name the real program and not a version "
                "manager's shim, and show it what it needs with --mount."
            )
        if never_asked and self.command in PRESETS:  # our preset does not fit this version
            raise InfrastructureError(reason)
        raise LimitReached(reason)


def _without_secrets(text: str, program: Program) -> str:
    for name, value in program.passed.items():
        text = text.replace(value, f"[{name}]") if len(value) >= 8 else text
    return without_keys(text)
