"""Install real apps, break them in known ways, and record each failure with the Node Playwright runner."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from model import CACHE, App, Incident
from sandbox import ENTER, HERE, load

APPS = sorted(path.name.removesuffix(".spec.js") for path in HERE.glob("apps/*.spec.js"))
DEBIAN = "nginx chromium-headless-shell curl iproute2"
TRIES = 3  # On a busy machine a run can time out at an earlier step.
RUNNER = "npm install --prefix . --ignore-scripts --no-audit --no-fund @playwright/test@1.66.1"


class NotRecorded(Exception):
    """A run did not go as its label says."""


@contextmanager
def building(folder: Path):
    """Yield an empty folder that becomes `folder` if the block succeeds."""
    (CACHE / "partial").mkdir(parents=True, exist_ok=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE / "partial") as scratch:
        partial = Path(scratch, "new")
        partial.mkdir()
        yield partial
        partial.rename(folder)


def install(name: str, packages: str, script: str) -> None:
    if subprocess.run(["dpkg", "-s", *packages.split()], capture_output=True).returncode:
        raise SystemExit(f"{name} needs: apt-get install --no-install-recommends {packages}")
    if not (CACHE / "installed" / name).exists():
        with building(CACHE / "installed" / name) as folder:
            subprocess.run(["bash", "-ec", script], cwd=folder, check=True)


def in_sandbox(app: App, output: Path, *arguments: object) -> None:
    command = [*ENTER.split(), sys.executable, HERE / "sandbox.py", app.name, output, *arguments]
    done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise NotRecorded(done.stdout[-2000:])


def run_test(app: App, folder: Path, test: str, *number: int) -> str:
    """Put a run's evidence in `folder`, and return its errors: none if it passed."""
    with tempfile.TemporaryDirectory() as scratch:
        in_sandbox(app, Path(scratch), test, *number)
        shutil.copytree(Path(scratch, "evidence"), folder, dirs_exist_ok=True)
        suite = json.loads(Path(scratch, "report.json").read_text())["suites"][0]
    while not suite["specs"]:  # the test is in a describe block
        suite = suite["suites"][0]
    errors = suite["specs"][0]["tests"][0]["results"][0]["errors"]
    return re.sub(r"\x1b\[\d+m", "", "\n".join(error["message"] for error in errors))


def record_passing(app: App, test: str) -> None:
    with building(CACHE / "passing" / app.name / test) as folder:
        if error := run_test(app, folder, test):
            raise NotRecorded(f"fails without a fault: {error}")


def fails_at(step: str, error: str) -> bool:
    """Whether the first line of the test that the error marks holds `step`. With no step, it must mark none."""
    marked = re.search(r"^> +\d+ \|(.*)", error, re.MULTILINE)
    if not marked:
        return not step
    return bool(step) and step in marked[1]


def absent_facts(facts: tuple[str, ...], folder: Path) -> list[str]:
    """The facts that are in no log and nowhere in the trace, apart from its scripts and the test's source."""
    with zipfile.ZipFile(folder / "trace.zip") as trace:
        parts = [trace.read(name) for name in trace.namelist() if not re.search(r"src[@/]|\.(js|css)$", name)]
    parts += [log.read_bytes() for log in folder.glob("*.log")]
    text = re.sub(r"\\u001b\[\d+m", "", b"\n".join(parts).decode(errors="replace")).lower()
    return [fact for fact in facts if fact not in text and json.dumps(fact)[1:-1] not in text]


def truth(app: App, incident: Incident) -> dict:
    label = {key: getattr(incident, key) for key in ("kind", "test", "cause", "sides", "component", "facts")}
    label |= {"app": app.name, "held_out": app.held_out, "bystanders": app.bystanders}
    if incident.kind == "regression" and (edit := incident.edit):
        source = Path("installed", app.name, app.source)
        text = (CACHE / source / edit.path).read_text()
        lines = enumerate(zip(text.split("\n"), text.replace(edit.before, edit.after).split("\n"), strict=True), 1)
        [(line, (before, after))] = [(number, pair) for number, pair in lines if pair[0] != pair[1]]
        label |= {"source": str(source), "file": edit.path, "line": line, "before": before, "after": after}
    return label


def record_incident(app: App, number: int) -> None:
    incident = app.incidents[number - 1]
    passing = CACHE / "passing" / app.name / incident.test
    if not passing.exists():
        raise NotRecorded("its test has no passing run")
    with building(CACHE / "recorded" / app.name / f"{number:02}") as folder:
        error = run_test(app, folder / "failing", incident.test, number)
        if bool(error) == (incident.sides == ("none",)):
            raise NotRecorded(error or "the test passed")
        if not fails_at(incident.at, error):
            raise NotRecorded(f"it did not fail at {incident.at!r}: {error}")
        if absent := absent_facts(incident.facts, folder / "failing"):
            raise NotRecorded(f"the evidence lacks {absent}: {error}")
        shutil.copytree(passing, folder / "healthy", copy_function=lambda old, new: Path(new).hardlink_to(old))
        (folder / "error.txt").write_text(error)
        (folder / "truth.json").write_text(json.dumps(truth(app, incident), indent=1) + "\n")


def record_app(app: App, jobs: int) -> bool:
    """Record what the cache lacks. Return whether all of it went as labelled."""

    def attempt(record, what) -> bool:
        for _ in range(TRIES):
            try:
                record(app, what)
            except NotRecorded as error:
                reason = error
            else:
                print(f"{app.name} {what}: recorded", flush=True)
                return True
        print(f"{app.name} {what}: NOT RECORDED: {reason}", flush=True)
        return False

    install(app.name, app.debian, app.install)
    if not (CACHE / "seeded" / app.name).exists():
        with building(CACHE / "seeded" / app.name) as folder:
            in_sandbox(app, folder, "seed")
    tests = sorted({each.test for each in app.incidents if not (CACHE / "passing" / app.name / each.test).exists()})
    numbers = [n for n in range(1, len(app.incidents) + 1) if not (CACHE / f"recorded/{app.name}/{n:02}").exists()]
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(lambda test: attempt(record_passing, test), tests))
        results += pool.map(lambda number: attempt(record_incident, number), numbers)
    return all(results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--app", action="append", choices=APPS, help="only this app; may be repeated")
    parser.add_argument("--jobs", type=int, default=1, help="recordings at a time")
    given = parser.parse_args()
    install("runner", DEBIAN, RUNNER)
    results = [record_app(load(name), given.jobs) for name in given.app or APPS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
