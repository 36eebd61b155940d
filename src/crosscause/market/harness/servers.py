"""PostgreSQL with a read replica, Redis and nginx, in the working folder. Only nginx has a port, on loopback."""

import asyncio
import os
import shutil
import signal
import socket
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

import asyncpg

from ..runtime.addresses import PORTS, address

INSTALL = "On Debian or Ubuntu: apt-get install postgresql redis-server nginx"
LEDGER_CONNECTIONS = 8
START_SECONDS = 60

_NGINX_LOCAL = "".join(f"{kind}_temp_path temp;\n" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
_NGINX_LISTEN = """listen 127.0.0.1:{port};
listen unix:edge-a.sock;
location /otlp/ {{ return 204; }}
location = /status {{ stub_status; access_log off; }}
"""


class ServerFailure(Exception):
    """A server is not installed, or did not start."""


def program(name: str) -> str:
    """Debian keeps PostgreSQL's programs and nginx off a user's PATH."""
    folders = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)), "/usr/sbin"]
    if found := shutil.which(name, path=os.pathsep.join([*folders, os.environ.get("PATH", "")])):
        return found
    raise ServerFailure(f"{name} is not installed. {INSTALL}")


class Servers:
    def __init__(self) -> None:
        self._running: dict[str, subprocess.Popen[bytes]] = {}
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port: int = probe.getsockname()[1]

    async def start(self, files: Mapping[str, str], users: Iterable[str]) -> None:
        _write_settings(files)
        Path("nginx-local.conf").write_text(_NGINX_LOCAL)
        Path("nginx-listen.conf").write_text(_NGINX_LISTEN.format(port=self.port))
        Path("logs").mkdir(mode=0o777)
        self._run("redis", [program("redis-server"), "redis.conf"], signal.SIGKILL)
        self._run("edge", [program("nginx"), "-p", ".", "-c", "nginx.conf", "-e", "stderr"], signal.SIGTERM)
        self._start_postgres()
        await self._create_databases(files, users)

    def reconfigure(self, server: str, files: Mapping[str, str]) -> None:
        """Reload `edge` or `postgres`."""
        _write_settings(files)
        for name, process in self._running.items():
            if name.startswith(server):
                process.send_signal(signal.SIGHUP)

    def stop(self) -> None:
        for name, process in self._running.items():
            process.send_signal(signal.SIGQUIT if name.startswith("postgres") else signal.SIGTERM)
        for process in self._running.values():
            process.wait()

    def _start_postgres(self) -> None:
        options = [
            "--no-sync",
            "--auth=trust",
            "--username=postgres",
            "--locale=C",
            "--encoding=UTF8",
            "--wal-segsize=1",
        ]
        made = subprocess.run(_guarded([program("initdb"), *options, "primary"], signal.SIGKILL), capture_output=True)
        if made.returncode:
            raise ServerFailure(f"initdb failed: {made.stderr.decode().strip()}")
        # A copy of a cluster that has never run is a valid base for its replica.
        subprocess.run(["cp", "-a", "primary", "replica"], check=True)
        Path("replica/standby.signal").touch()
        for folder, port in PORTS.items():
            settings = {
                "config_file": Path("postgresql.conf").resolve(),
                "data_directory": Path(folder).resolve(),
                "hba_file": Path(folder, "pg_hba.conf").resolve(),
                "ident_file": Path(folder, "pg_ident.conf").resolve(),
                "unix_socket_directories": Path.cwd(),
                "port": port,
                "primary_conninfo": f"host={Path.cwd()} port={PORTS['primary']} user=postgres",
                "wal_retrieve_retry_interval": 200,
                "wal_keep_size": 64,
            }
            command = [program("postgres"), *(f"--{name}={value}" for name, value in settings.items())]
            self._run("postgres" if folder == "primary" else "postgres-replica", command, signal.SIGQUIT)

    async def _create_databases(self, files: Mapping[str, str], users: Iterable[str]) -> None:
        admin = await self._when_ready("postgres", "postgres", "primary")
        await admin.execute("CREATE ROLE app LOGIN; CREATE ROLE finance LOGIN;")
        await admin.execute("".join(f"CREATE ROLE {user} LOGIN IN ROLE app;" for user in users))
        await admin.execute("CREATE DATABASE shop OWNER app STRATEGY file_copy")
        await admin.execute(
            f"CREATE DATABASE ledger OWNER finance STRATEGY file_copy CONNECTION LIMIT {LEDGER_CONNECTIONS}"
        )
        await admin.close()
        for user, database, script in (("app", "shop", "schema.sql"), ("finance", "ledger", "ledger.sql")):
            owner = await asyncpg.connect(**address(user, database))
            await owner.execute(files[f"market/deploy/{script}"])
            await owner.close()
        await (await self._when_ready("finance", "ledger", "replica")).close()

    async def _when_ready(self, user: str, database: str, server: str) -> asyncpg.Connection:
        for _ in range(START_SECONDS * 10):
            for name, process in self._running.items():
                if process.poll() is not None:
                    raise ServerFailure(f"{name} did not start: {Path(f'logs/{name}.log').read_text().strip()}")
            try:
                return await asyncpg.connect(**address(user, database, server))
            except (OSError, asyncpg.PostgresError):
                await asyncio.sleep(0.1)
        raise ServerFailure(f"PostgreSQL's {server} was not ready after {START_SECONDS} s")

    def _run(self, name: str, command: list[str], last_signal: signal.Signals) -> None:
        with Path(f"logs/{name}.log").open("ab") as log:
            self._running[name] = subprocess.Popen(
                _guarded(command, last_signal),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, "TZ": "UTC"},
                process_group=0,
            )


def _write_settings(files: Mapping[str, str]) -> None:
    """A server may be reading its file just now, so each is replaced whole."""
    for name in ("postgresql.conf", "redis.conf", "nginx.conf"):
        Path("draft.conf").write_text(files[f"market/deploy/{name}"])
        Path("draft.conf").replace(name)


def _guarded(command: list[str], last_signal: signal.Signals) -> list[str]:
    """The kernel sends `last_signal` if we die, even by SIGKILL. No server runs as root."""
    user = ["--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else []
    return [program("setpriv"), *user, f"--pdeathsig={last_signal.name.removeprefix('SIG')}", *command]
