"""Every output of every command replaces only what Crosscause wrote."""

import inspect
import shlex
import shutil
from pathlib import Path

import pytest

from crosscause import cli, concurrency
from crosscause.cases.suite import Suite
from crosscause.cli.app import build_app
from crosscause.errors import InputError
from crosscause.files import outputs

RELEASE = Path(__file__).parents[1] / "releases" / "0.1.0"

# Each output, with the other arguments that its command needs.
OUTPUTS = {
    "audit --out": "{release}/scripted-run",
    "capture --out": "true",
    "cases export --out": "{release}/case",
    "cases label --suite": "{release}/case --healthy",
    "cases mine --out": ". HEAD {log}",
    "diagnose --baseline": "{log}",
    "diagnose --html": "{log}",
    "diagnose --out": "{log}",
    "eval --out": "{release}/suite --agent idle",
    "export --out": "{release}/run",
    "forge --out": "--count 1",
    "import --out": "{log}",
    "init folder": "",
    "mcp --out": "{member}",
    "mcp --submission": "{member}",
    "report --out": "{release}/run",
    "review export --out": "{release}/suite --to person",
    "tool --image": "{member} view_screenshot",
}
ONLY_READ = {
    *("paths", "run", "runs", "review import folder"),
    *("--attach", "--components", "--fail-if-worse-than", "--healthy", "--job", "--labels", "--log"),
    *("--mount", "--project", "--replay", "--results", "--source", "--tasks"),
}
# Names that our own folders use too.
USERS_FILES = (
    *(
        "audit.json",
        "baseline.json",
        "case.json",
        "queue.json",
        "run.json",
        "suite.json",
        "target.yaml",
        "labels.jsonl",
    ),
    *("report.md", "runs.csv", "shared/types.ts"),
)


def path_parameters(command, words=()):
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from path_parameters(subcommand, (*words, name))
    declared = inspect.signature(command.callback).parameters if command.callback else {}
    for parameter in command.params:
        if parameter.name in declared and "Path" in str(declared[parameter.name].annotation):
            yield " ".join([*words, parameter.opts[0]])


def test_every_path_is_known_as_an_output_or_as_only_read():
    written = {name for name in path_parameters(build_app()) if not {name, name.split()[-1]} & ONLY_READ}
    assert written == set(OUTPUTS), "Add a new flag to OUTPUTS or to ONLY_READ."


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(concurrency, "stop_as_on_ctrl_c", lambda: None)
    Path("app.log").write_text("2026-01-01T00:00:00Z ERROR no stock\n")
    names = {"release": RELEASE, "member": min(RELEASE.glob("suite/cases/*")), "log": "app.log"}

    def run(output, place):
        arguments = OUTPUTS[output].format(**{name: shlex.quote(str(path)) for name, path in names.items()})
        with pytest.raises(SystemExit) as ended:
            cli.main([*output.removesuffix(" folder").split(), place, *shlex.split(arguments)])
        return ended.value.code or 0, capsys.readouterr().err

    return run


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*") if path.name != ".lock"}


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("place", ["mine", "app.log", "link"])
def test_a_users_file_or_folder_is_refused_and_left_as_it_was(run, output, place):
    for name in USERS_FILES:
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", name).write_text('{"mine": true}\n')
    Path("link").symlink_to("mine/runs.csv")
    before = contents()
    status, message = run(output, place)
    assert (status, contents()) == (2, before)
    assert message.startswith(f"error: {place}")


@pytest.mark.parametrize("output", ["report --out", "diagnose --html", "tool --image", "eval --out", "audit --out"])
def test_what_a_command_wrote_it_may_write_again(run, output):
    assert [run(output, "ours")[0] for _ in range(2)] == [0, 0] and Path("ours").exists()


@pytest.mark.parametrize("kind", ["audit", "queue", "run", "suite"])
def test_a_folder_of_the_first_release_is_ours_and_of_one_kind(kind):
    outputs.check_output(RELEASE / kind, getattr(outputs, kind.upper()))
    with pytest.raises(InputError, match="already holds"):
        outputs.check_output(RELEASE / kind, outputs.RUN if kind == "suite" else outputs.SUITE)


def test_an_input_is_refused_even_if_we_wrote_it(tmp_path):
    outputs.write_output(tmp_path / "a.md", "ours")
    outputs.check_output(tmp_path / "a.md", outputs.FILE)
    with pytest.raises(InputError, match="also an input"):
        outputs.check_output(tmp_path / "a.md", outputs.FILE, [tmp_path / "." / "a.md"])
    (tmp_path / "a.md").write_text("ours, with a note of the user's")
    with pytest.raises(InputError, match="not a file that Crosscause wrote"):
        outputs.check_output(tmp_path / "a.md", outputs.FILE)


def test_packing_a_suite_keeps_a_users_file_among_the_shared_ones(tmp_path):
    shutil.copytree(RELEASE / "suite", tmp_path / "suite")
    (tmp_path / "suite/shared/types.ts").write_text("mine")
    Suite.open(tmp_path / "suite").pack()
    assert (tmp_path / "suite/shared/types.ts").read_text() == "mine"
