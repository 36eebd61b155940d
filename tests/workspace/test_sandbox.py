import socket
import subprocess

from crosscause.cases.suite import BUNDLED
from crosscause.workspace.repositories import remember_clone
from crosscause.workspace.sandbox import Sandbox, run_limited
from tests.support.repositories import lease_repository, write_files


def run(sandbox, script):
    """Without `run_limited`, whose bare environment would hide a leak."""
    return subprocess.run(sandbox.command(["bash", "-c", script]), capture_output=True, text=True, check=False).stdout


def test_reads_what_it_is_given_and_not_labels_clone_or_keys(tmp_path, monkeypatch):
    write_files(tmp_path, {"work/code": "given\n", "suite/labels/c1.json": "answer", "home/.keys": "made-up-key"})
    repo = lease_repository(tmp_path / "clone")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    sandbox = Sandbox(readable={"/workspace": tmp_path / "work"}, folder="/workspace")
    private = f"{tmp_path}/suite/labels/c1.json {repo.folder}/README.md {tmp_path}/home/.keys ~/.keys"
    assert run(sandbox, f"cat code {private}; ls {BUNDLED}/core/labels") == "given\n"
    environment = run(sandbox, "cat /proc/[0-9]*/environ")
    assert "LANG=C.UTF-8" in environment and "made-up-key" not in environment


def test_private_folders_inside_a_visible_one_are_blanked(tmp_path, monkeypatch):
    write_files(tmp_path, {"program": "given\n", "suite/labels/c1.json": "answer", "home/.keys": "made-up-key"})
    remember_clone("https://example.invalid/blanked", lease_repository(tmp_path / "clone").folder)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    sandbox = Sandbox(readable={"/opt": tmp_path}, hidden=[tmp_path / "suite", tmp_path / "suite/labels"])
    assert run(sandbox, "find /opt -type f") == "/opt/program\n"


def test_sees_only_a_loopback_of_its_own():
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"(: >/dev/tcp/127.0.0.1/{server.getsockname()[1]}) && echo reached || echo refused"
        assert run_limited(["bash", "-c", script], 60).output == "reached\n"
        assert run(Sandbox(), script) == "refused\n"
    assert run(Sandbox(), "tail -n +2 /proc/net/route; grep -v ' lo$' /proc/net/if_inet6") == ""
    assert "lo:" in run(Sandbox(), "cat /proc/net/dev")


def test_writes_only_where_allowed(tmp_path):
    write_files(tmp_path, {"in/a": "", "out/a": ""})
    run(Sandbox(readable={"/in": tmp_path / "in"}, writable={"/out": tmp_path / "out"}), "touch /in/b /out/b")
    assert [(tmp_path / name / "b").exists() for name in ("in", "out")] == [False, True]


def test_no_place_that_the_limits_do_not_count_is_writable(tmp_path):
    write_files(tmp_path, {"in/hidden/a": "", "in/answer": "secret", "scratch/.keep": ""})
    hidden = [tmp_path / "in/hidden", tmp_path / "in/answer"]
    sandbox = Sandbox(readable={"/in": tmp_path / "in"}, hidden=hidden, scratch=tmp_path / "scratch")
    script = "cat /in/answer; for place in / /dev /in/hidden /tmp /dev/shm; do touch $place/x && echo $place; done"
    assert run(sandbox, script).split() == ["/tmp", "/dev/shm"]
    assert len(list((tmp_path / "scratch").glob("*/x"))) == 2


def test_time_and_output_are_limited():
    assert run_limited(Sandbox().command(["sh", "-c", "sleep 600 & yes"]), 0.5).exit_code is None
    done = run_limited(Sandbox().command(["sh", "-c", "seq 100000; exit 3"]), 60, max_bytes=100)
    assert done.exit_code == 3 and f"{588_895 - 100:,} bytes" in done.output
    assert done.output.startswith("1\n2\n") and done.output.endswith("100000\n") and "left out" in done.output
