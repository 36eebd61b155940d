"""The GitHub Action: its own steps run here as GitHub would run them, on a real sharded run of Node's Playwright."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.node_run import SESSION, recorded_run

ROOT = Path(__file__).parents[1]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
COMMAND = str(Path(sys.executable).with_name("crosscause"))


class Job:
    """Runs the `run` steps. A step that uses another action is only noted, with its inputs."""

    def __init__(self, workspace, temp, **inputs):
        self.workspace, self.temp = workspace, temp
        self.context = {f"inputs.{name}": each["default"] for name, each in ACTION["inputs"].items()}
        self.context |= {f"inputs.{name.replace('_', '-')}": value for name, value in inputs.items()}
        self.context |= {"runner.temp": str(temp), "github.job": "e2e", "strategy.job-index": "0"}
        self.used, self.log, self.summary, self.status = {}, "", "", 0
        for step in ACTION["runs"]["steps"]:
            if self.status == 0 and all(map(self._holds, filter(None, step.get("if", "").split(" && ")))):
                self._run(step)
        self.outputs = {name: self._filled(each["value"]) for name, each in ACTION["outputs"].items()}

    def _holds(self, comparison):
        name, operator, value = re.fullmatch(r"(\S+) ([=!]=) '(.*)'", comparison).groups()
        return (self.context.get(name, "") == value) == (operator == "==")

    def _filled(self, text):
        def value(found):
            return next(filter(None, map(self.context.get, found[1].split(" || "))), "")

        return re.sub(r"\$\{\{ (.+?) \}\}", value, str(text))

    def _run(self, step):
        if "uses" in step:
            self.used[step["uses"].partition("@")[0]] = {key: self._filled(text) for key, text in step["with"].items()}
            self.context[f"steps.{step.get('id')}.outputs.artifact-url"] = "http://ci.test/page"
            return
        files = {"GITHUB_OUTPUT": self.temp / "output", "GITHUB_STEP_SUMMARY": self.temp / "summary"}
        for file in files.values():
            file.write_text("")
        runner = {"GITHUB_ACTION_PATH": ROOT, "GITHUB_WORKSPACE": self.workspace, "RUNNER_TEMP": self.temp, **files}
        given = {name: self._filled(value) for name, value in (runner | step.get("env", {})).items()}
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=self.workspace / self._filled(step.get("working-directory", ".")),
            env=os.environ | given | {"RUNNER_OS": "Linux"},
            capture_output=True,
            text=True,
        )
        self.status, self.log = done.returncode, self.log + done.stdout + done.stderr
        self.summary += files["GITHUB_STEP_SUMMARY"].read_text()
        for name, _, value in (line.partition("=") for line in files["GITHUB_OUTPUT"].read_text().splitlines()):
            self.context[f"steps.{step['id']}.outputs.{name}"] = value


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return recorded_run(tmp_path_factory)


def test_a_sharded_run_goes_through_the_steps_to_a_right_summary(library, tmp_path):
    paths = "shards/*/blob-report\nshards/*/logs\nnowhere\n"
    job = Job(library, tmp_path, command=COMMAND, paths=paths, fail_on="app, setup", arguments="--secret-name 'a b'")
    headline = "5 failed tests, 4 causes: 1 in the app, 2 in the tests, 1 in the set-up"
    assert job.summary.startswith(f"## {headline}\n\n1 flaky, 3 passed, 1 skipped.\n"), job.log
    sections = {part.partition("\n")[0][3:]: part for part in job.summary.split("\n### ")[1:]}
    facts = {
        "In the app": ["no such column: members.card", "lending.spec.js:4", "visiting.spec.js:28"],
        "In the tests: visiting.spec.js:4": ["Opening hours"],
        "In the tests: visiting.spec.js:23": ["test.fail()"],
        "In the set-up: visiting.spec.js:12": ["staff.json"],
        "Flaky: lending.spec.js:12": ["What differed", "503"],
    }
    assert len(sections) == len(facts)
    for start, expected in facts.items():
        [section] = [part for heading, part in sections.items() if heading.startswith(start)]
        assert [fact for fact in expected if fact not in section] == []
    assert sorted(re.findall(r"^::(\w+) file=([^,]+),line=(\d+),", job.log, re.MULTILINE)) == [
        ("error", "e2e/lending.spec.js", "6"),
        ("error", "e2e/visiting.spec.js", "12"),
        ("error", "e2e/visiting.spec.js", "23"),
        ("error", "e2e/visiting.spec.js", "30"),
        ("error", "e2e/visiting.spec.js", "6"),
        ("warning", "e2e/lending.spec.js", "14"),
    ]
    counts = {"failed": "5", "app": "2", "test": "2", "setup": "1", "unexplained": "0", "flaky": "1"}
    assert job.outputs == {"headline": headline, "page-url": "http://ci.test/page", **counts}
    assert job.status == 1
    assert "no known format" not in job.log
    assert SESSION not in job.log + job.summary + Path(job.used["actions/upload-artifact"]["path"]).read_text()
    assert (Path(job.used["actions/cache/save"]["path"]) / "baseline.json").is_file()
    assert job.used["actions/cache/save"]["key"].startswith(job.used["actions/cache/restore"]["restore-keys"])


def test_the_defaults_on_a_green_run_and_on_no_run(tmp_path):
    (workspace := tmp_path / "shop").mkdir()
    job = Job(workspace, tmp_path, command=COMMAND)
    assert (job.status, job.log.startswith("::warning"), list(job.used)) == (0, True, ["actions/cache/restore"])
    (workspace / "test-results").mkdir()
    unusable = [Job(workspace, tmp_path, command=COMMAND, fail_on=conditions) for conditions in ("", "app")]
    assert [(job.status, "no usable evidence" in job.log) for job in unusable] == [(0, True), (2, True)]
    (workspace / "test-results/.last-run.json").write_text('{"status": "passed", "failedTests": []}')
    job = Job(workspace, tmp_path, command=COMMAND, fail_on="any")
    assert (job.status, job.summary, "actions/upload-artifact" in job.used) == (0, "## No test failed\n", False)


@pytest.mark.live
def test_the_action_installs_itself(library, tmp_path):
    """It needs uv, and a package index."""
    job = Job(library, tmp_path, working_directory="shards/1")
    assert (job.status, job.outputs["failed"]) == (0, "3"), job.log


def test_actionlint_accepts_the_steps_and_the_documented_workflows(tmp_path):
    actionlint = shutil.which("actionlint", path=f"{sys.prefix}/actionlint/bin{os.pathsep}{os.environ['PATH']}")
    if not actionlint:
        pytest.skip("needs actionlint, which `make system` installs where it finds micromamba")
    # actionlint does not look into a composite action, so its steps become a workflow's.
    inputs = {name: {"type": "string", "default": each["default"]} for name, each in ACTION["inputs"].items()}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    workflows = [yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"own": job}})]
    documented = re.findall(r"```yaml\n(on:.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
    workflows += [workflow.replace("OWNER/crosscause@main", "./") for workflow in documented]
    (tmp_path / ".github/workflows").mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    for number, workflow in enumerate(workflows):
        (tmp_path / f".github/workflows/{number}.yml").write_text(workflow)
    done = subprocess.run([actionlint], cwd=tmp_path, capture_output=True, text=True)
    assert (len(documented), done.stdout + done.stderr, done.returncode) == (2, "", 0)
