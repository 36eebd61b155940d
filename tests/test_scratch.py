import os
import subprocess
import sys
import tempfile

from crosscause.files.scratch import scratch_folder

KILLED = """
import os
from crosscause.files.scratch import scratch_folder
with scratch_folder() as folder:
    (folder / "left").write_text("a secret")
    os.kill(os.getpid(), 9)
"""


def test_what_a_killed_process_left_is_removed_and_what_is_in_use_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with scratch_folder() as in_use:
        (in_use / "kept").touch()
        subprocess.run([sys.executable, "-c", KILLED], env={**os.environ, "TMPDIR": str(tmp_path)}, check=False)
        assert any(tmp_path.rglob("left"))
        with scratch_folder():
            assert not any(tmp_path.rglob("left")) and (in_use / "kept").exists()
    assert not any(tmp_path.iterdir())
