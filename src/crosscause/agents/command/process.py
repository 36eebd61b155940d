"""The runner's side of the launcher: start a program, keep the end of what it prints, and leave nothing running."""

import asyncio
import json
import socket
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from crosscause.agents.interruptions import InfrastructureError
from crosscause.errors import InputError

KEPT_BYTES = 20_000
_SECONDS_TO_END = 10


class Launched:
    def __init__(self, launcher: asyncio.subprocess.Process, channel: socket.socket) -> None:
        self._launcher, self._channel, self.pid = launcher, channel, launcher.pid
        self._kept = bytearray(), bytearray()
        self._reading = asyncio.gather(*map(_keep_the_end, (launcher.stdout, launcher.stderr), self._kept))

    @property
    def stdout(self) -> str:
        return self._kept[0].decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self._kept[1].decode(errors="replace")

    async def listener(self) -> socket.socket:
        """The socket at which the program will reach us."""
        loop, readable = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self._channel, readable.set)
        try:
            await readable.wait()
        finally:
            loop.remove_reader(self._channel)
        if descriptors := socket.recv_fds(self._channel, 1, 1)[1]:
            return socket.socket(fileno=descriptors[0])
        await self.end()
        raise InfrastructureError(f"The agent's sandbox did not start. {self.stderr.strip()[-500:]}")

    async def run(self, arguments: Sequence[str], environment: Mapping[str, str], folder: Path, task: Path) -> int:
        """The program's exit status. `task` is its standard input."""
        loop = asyncio.get_running_loop()
        order = {"arguments": arguments, "environment": environment, "folder": str(folder), "input": str(task)}
        await loop.sock_sendall(self._channel, json.dumps(order).encode() + b"\n")
        if problem := await loop.sock_recv(self._channel, 2000):
            raise InputError(
                f"{arguments[0]} cannot be started ({problem.decode(errors='replace')}). Check its first line, show it "
                "what it needs with --mount, and pass a long task as {task_file}."
            )
        return await self._launcher.wait()

    async def end(self) -> None:
        """Stop the launcher by closing its channel, which also happens if this process is killed."""
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS_TO_END):
                    await self._launcher.wait()
                    await asyncio.shield(self._reading)
        finally:
            with suppress(ProcessLookupError):
                self._launcher.kill()


async def _keep_the_end(stream: asyncio.StreamReader | None, kept: bytearray) -> None:
    while stream and (chunk := await stream.read(2**16)):
        kept += chunk
        del kept[:-KEPT_BYTES]


@asynccontextmanager
async def launch(command: Sequence[str]) -> AsyncIterator[Launched]:
    """`command` runs launcher.py, confined or not."""
    ours, theirs = socket.socketpair()
    with ours:
        ours.setblocking(False)
        with theirs:
            launcher = await asyncio.create_subprocess_exec(
                *command,
                str(theirs.fileno()),
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                env={},
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        launched = Launched(launcher, ours)
        try:
            yield launched
        finally:
            await launched.end()
