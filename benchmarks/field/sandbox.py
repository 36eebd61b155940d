"""One start of an app in Linux namespaces of its own: `sandbox.py APP OUTPUT seed|TEST [INCIDENT]`.

The sandbox has no network but its own loopback, edits land in memory, and every process in it ends with this one.
"""

import importlib
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

from model import CACHE, NGINX, RUNNER, SPEC, App, Edit, Incident, Service

HERE = Path(__file__).parent
ENTER = "unshare --user --map-root-user --net --mount --pid --fork --kill-child --mount-proc"
# PostgreSQL refuses root, and file permissions do not bind it.
UNPRIVILEGED = ["unshare", "--user", "--map-user=33", "--map-group=33"]
FUNCTIONS = f"""
stop() {{ pid=$(cat /srv/run/$1.pid); kill -${{2:-TERM}} $pid; while grep -qs 'State:.[RSD]' /proc/$pid/status; do
  sleep 0.05; done; }}
seen() {{ until grep -qF "$1" /srv/log/nginx-access.log; do sleep 0.02; done; }}
unprivileged() {{ {" ".join(UNPRIVILEGED)} "$@"; }}
"""
NGINX_CONF = """
daemon off;
pid /srv/run/nginx-master.pid;
error_log /srv/log/nginx-error.log warn;
events {}
http {
  include /etc/nginx/mime.types;
  access_log /srv/log/nginx-access.log;
  server { listen 127.0.0.1:8080; server_name _; %s }
}
"""


def load(name: str) -> App:
    return importlib.import_module(f"apps.{name}").APP


def shell(script: str) -> None:
    subprocess.run(["bash", "-ec", FUNCTIONS + script], check=True, cwd="/srv", timeout=300)


def lay_out(app: App) -> None:
    shell(f"""
        ip link set lo up
        mount -t tmpfs tmpfs /srv && cd /srv
        mkdir -p {app.name} data etc log run home tmp e2e/node_modules .upper .work
        mount -t tmpfs -o size=400m tmpfs data
        mount -t tmpfs tmpfs /var/lib/nginx
        mount -t overlay -o userxattr,lowerdir={CACHE}/installed/{app.name},upperdir=.upper,workdir=.work x {app.name}
        mount --bind {CACHE}/installed/runner/node_modules e2e/node_modules
        echo '127.0.0.1 localhost {socket.gethostname()} {urlsplit(app.url).hostname}' > etc/hosts
        mount --bind etc/hosts /etc/hosts
    """)
    files = {
        NGINX: NGINX_CONF % app.site,
        SPEC: (HERE / f"apps/{app.name}.spec.js").read_text(),
        RUNNER: (HERE / "playwright.config.js").read_text().replace("BASE_URL", app.url),
    }
    for path, text in (files | app.files).items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)


def apply(edit: Edit, app: App) -> None:
    path = Path("/srv", app.name, app.source, edit.path)
    text = path.read_bytes().decode()
    if text.count(edit.before) != 1:
        raise SystemExit(f"{path} holds {edit.before!r} {text.count(edit.before)} times, not once")
    path.write_bytes(text.replace(edit.before, edit.after).encode())


def listens(port: int) -> bool:
    """Asks the kernel, as a trial connection would show in the server's log."""
    return f":{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()


def start(service: Service) -> subprocess.Popen:
    log = Path(f"/srv/log/{service.name}.log")
    with log.open("a") as output:
        command = [*UNPRIVILEGED, "bash", "-c", f"exec {service.command}"]
        process = subprocess.Popen(command, stdout=output, stderr=output, cwd="/srv")
    Path(f"/srv/run/{service.name}.pid").write_text(str(process.pid))
    deadline = time.monotonic() + 120
    while not listens(service.port):
        if process.poll() is not None or time.monotonic() > deadline:
            raise SystemExit(f"{service.name} did not start:\n{log.read_text()}")
        time.sleep(0.1)
    return process


def start_all(app: App) -> list[subprocess.Popen]:
    nginx = Service("nginx-error", 8080, f"nginx -e stderr -c {NGINX}")
    processes = [start(service) for service in (*app.services, nginx)]
    shell(f"curl -sL -m 40 -o /dev/null {app.url}/ || true")  # as a CI job waits for its app
    return processes


def seed(app: App, output: Path) -> None:
    shell(app.create)
    processes = start_all(app)
    shell(app.seed)
    for process in reversed(processes):
        process.terminate()
        process.wait()
    shell(f"cp -a /srv/data/. {output}")


def run_test(app: App, output: Path, test: str, incident: Incident | None) -> None:
    shell(f"cp -a {CACHE}/seeded/{app.name}/. /srv/data")
    if incident and incident.edit:
        apply(incident.edit, app)
    shell(incident.before if incident else "")
    start_all(app)
    shell(incident.after if incident else "")
    with (output / "report.json").open("w") as report:
        runner = ["node", "node_modules/@playwright/test/cli.js", "test", "--reporter=json", "--grep", f"@{test}$"]
        subprocess.run(runner, cwd="/srv/e2e", stdout=report, timeout=180, check=False)
    time.sleep(0.3)  # servers log an abandoned request after the browser has gone
    shutil.copytree("/srv/log", output / "evidence")
    shutil.copy(next(Path("/srv/e2e/test-results").glob("*/trace.zip")), output / "evidence")


def main(name: str, output: str, test: str, number: str = "") -> None:
    app = load(name)
    os.environ.clear()
    # Runs at the same time must not share TMPDIR: the runner keeps source maps there, by the test's path.
    os.environ.update(
        PATH="/usr/sbin:/usr/bin", HOME="/srv/home", TMPDIR="/srv/tmp", LANG="C.UTF-8", TZ="UTC", CI="true"
    )
    lay_out(app)
    if test == "seed":
        seed(app, Path(output))
    else:
        run_test(app, Path(output), test, app.incidents[int(number) - 1] if number else None)


if __name__ == "__main__":
    main(*sys.argv[1:])
