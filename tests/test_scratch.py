import os
import subprocess
import sys

USES_ONE = """
import os, signal
from crosscause.files.scratch import scratch_folder
with scratch_folder() as folder:
    (folder / "left").write_text("a secret")
    print(flush=True)
    if input() == "kill":
        os.killpg(0, signal.SIGKILL)
"""


def started(folder):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen(
        [sys.executable, "-c", USES_ONE], env=os.environ | {"TMPDIR": str(folder)}, start_new_session=True, **pipes
    )
    process.stdout.readline()
    return process


def test_a_kill_leaves_nothing_and_other_processes_keep_their_files(tmp_path):
    abandoned = tmp_path / "crosscause-scratch-old" / "files"
    abandoned.mkdir(parents=True)
    first, second = started(tmp_path), started(tmp_path)
    assert len(list(tmp_path.rglob("left"))) == 2 and not abandoned.exists()
    first.communicate(b"kill\n")  # The cleaner shares standard error, so this waits for it too.
    assert first.returncode == -9 and len(list(tmp_path.rglob("left"))) == 1
    assert second.communicate(b"end\n") == (b"", b"")
    assert not any(tmp_path.iterdir())
