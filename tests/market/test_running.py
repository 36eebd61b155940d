"""`market` on real PostgreSQL, Redis and nginx."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import urlopen

import psutil
import pytest
import yaml

from crosscause.cases.suite import Suite
from crosscause.lab.targets.target import BUNDLED
from crosscause.market.harness.servers import ServerFailure, program
from crosscause.tools.toolbox import Toolbox


def test_a_missing_server_is_named_with_the_remedy():
    with pytest.raises(ServerFailure, match=r"no-such-server is not installed\. .*apt-get install"):
        program("no-such-server")


def test_it_serves_on_loopback_only_and_not_even_a_kill_leaves_a_process():
    command = [sys.executable, "-m", "crosscause.market"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as app:
        try:
            base_url = json.loads(app.stdout.readline())["base_url"]
            assert json.load(urlopen(f"{base_url}/api/products/kettle"))["price"]["amount"] == 6400
            folder, started = Path(psutil.Process(app.pid).cwd()), psutil.Process(app.pid).children(recursive=True)
            assert {"postgres", "redis-server", "nginx"} <= {each.name() for each in started if each.is_running()}
            pids = {app.pid, *(each.pid for each in started)}
            ports = {each.laddr for each in psutil.net_connections() if each.pid in pids and each.status == "LISTEN"}
            assert [f"http://{host}:{port}" for host, port in ports] == [base_url]
            assert folder.stat().st_mode & 0o077 == 0
        finally:
            app.kill()
    deadline = time.monotonic() + 30
    while any(map(is_alive, started)) and time.monotonic() < deadline:
        time.sleep(0.2)
    assert not list(filter(is_alive, started))
    shutil.rmtree(folder)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.timeout(600)
def test_forge_proves_a_fresh_case(crosscause, tmp_path):
    """The shipped target, with seconds of history in place of minutes, and one group of faults."""
    folder = shutil.copytree(BUNDLED / "market", tmp_path / "market")
    settings = yaml.safe_load((folder / "target.yaml").read_text())
    settings["app"]["history_seconds"] = 12
    (folder / "target.yaml").write_text(yaml.safe_dump({**settings, "faults": ["few.yaml"]}))
    carts = yaml.safe_load((folder / "faults" / "carts.yaml").read_text())
    faults = [fault for fault in carts["faults"] if fault["id"] == "sign-in-doubles-cart"]
    (folder / "few.yaml").write_text(yaml.safe_dump({**carts, "faults": faults}))
    (folder / "journeys" / "pay.yaml").unlink()

    forged = crosscause("forge", "--target", folder, "--count", 1, "--seed", 3, "--out", tmp_path / "suite", "--json")

    assert forged.json["funnel"]["rejections"] == []
    (case,) = suite = Suite.open(tmp_path / "suite")
    label = suite.label(case.id)
    assert [str(cause) for cause in label.causes] == ["accounts/backend/data"]
    (block,) = label.block_sets[0]
    assert "/lines" in case.path(f"source/{block.file}").read_text().split("\n")[block.start_line - 1]
    assert {"edge", "postgres", "accounts"} <= {log.service for log in case.evidence.logs}
    assert {"edge", "postgres-replica", "redis"} <= {point.service for point in case.evidence.metrics}
    diff = Toolbox(case).call("get_recent_changes", label.reference_path[-1].arguments).text
    assert len(case.evidence.changes) > 2 and '+    await ctx.call("cart", "POST", "/lines"' in diff
    assert crosscause("cases", "check", suite.folder, "--json").json["problems"] == []
