import json
import subprocess
import sys
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from crosscause.ingest.importer import import_case
from crosscause.ingest.options import ImportOptions

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """An archive's bytes hold the time, and parallel workers must agree on every test's id."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CROSSCAUSE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared_data():
    """Real files from other projects, which may not be redistributed with this one."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the folder of real sample files at ../shared/data")
    return folder


class Finished(subprocess.CompletedProcess):
    @property
    def json(self):
        assert self.returncode in (0, 1), self.stderr
        return json.loads(self.stdout)

    @property
    def refusal(self):
        """The one message of a command that refused its input."""
        assert self.returncode == 2, self.stdout + self.stderr
        assert self.stdout == ""
        assert "Traceback" not in self.stderr
        return self.stderr


@pytest.fixture(scope="session")
def crosscause():
    """Run the real command in a process of its own."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "crosscause", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        return Finished(command, done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture(scope="session")
def toy_suite(tmp_path_factory):
    """The folder of four small made-up cases. Copy it before changing it."""
    from tests.support.incidents import make_suite

    return make_suite(tmp_path_factory.mktemp("suites") / "toy").folder


@pytest.fixture(scope="session")
def imported(tmp_path_factory):
    """Import files given as {name: bytes, text or a JSON document}, and return what the case and report hold."""
    root, numbers = tmp_path_factory.mktemp("imports"), count()

    def save(files, folder):
        for name, content in files.items():
            data = content if isinstance(content, bytes | str) else json.dumps(content, indent=1)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return folder

    def run(files, healthy=None, **options):
        folder = root / str(next(numbers))
        passing = [save(healthy, folder / "passing")] if healthy else []
        case, report = import_case(
            [save(files, folder / "in")], folder / "case", passing, None, ImportOptions(**options)
        )
        warnings = "\n".join(warning for file in report.files for warning in file.warnings)
        return SimpleNamespace(
            case=case, evidence=case.evidence, report=report, file=report.files[0], warnings=warnings
        )

    return run
