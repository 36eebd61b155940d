from pathlib import Path

import pytest

from crosscause.errors import InputError
from crosscause.tools import shell
from crosscause.tools.paging import PAGE_CHARACTERS
from crosscause.tools.toolbox import Toolbox
from crosscause.workspace import sandbox
from tests.support.repositories import LEASES, code_case, lease_repository

FILES = {
    "source/lease/lessor.go": LEASES,
    "source/long.py": "".join(f"value_{number} = {number}\n" for number in range(1, 3001)),
    "source/windows.c": "int a;\r\n\f/* café\r */\r\nint b;\r\n".encode("cp1252"),
    "source/repeats.txt": "a" * 5000 + "!",
    "source/program.bin": b"\x7fELF\x02\x01\0\0\0\0Renew",
    "attachments/server.log": "cannot renew lease 7",
}


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    return code_case(tmp_path_factory.mktemp("source") / "case", FILES)


@pytest.fixture(scope="module")
def call(case):
    with Toolbox(case, "source+shell") as toolbox:
        yield lambda tool, **arguments: toolbox.call(tool, arguments)


def test_list(call):
    assert call("list_source").text.split()[:3] == [".artifacts/", "lease/", "long.py"]
    assert call("list_source", glob="**/*.go").text == call("list_source", path="/workspace/lease").text


def test_search_is_exact_only_about_capitals(call):
    assert call("search_source", query="Renew").text == "lease/lessor.go:16: func (l *Lessor) Renew(id int) error {"
    assert len(call("search_source", query="renew").text.splitlines()) == 3
    assert len(call("search_source", query=r"^func .*\{$", regex=True, glob="*.go").text.splitlines()) == 3
    assert call("search_source", query="value_", offset=2999).text.startswith("long.py:3000:")


def test_a_careless_pattern_is_answered(call):
    assert call("search_source", query="^(a+)+$", regex=True).text == "No lines match."


def test_read_numbers_lines_as_git_does(call):
    assert call("read_source_file", path="windows.c", start_line=3).text == "windows.c, lines 3-3 of 3\n    3  int b;"
    assert "café" in call("read_source_file", path="windows.c").text


def test_a_long_file_says_where_to_go_on(call):
    text = call("read_source_file", path="long.py").text
    last = int(text.splitlines()[-2].split()[0])
    assert len(text) <= PAGE_CHARACTERS and text.endswith(f"use start_line={last + 1}.]")


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("read_source_file", {"path": "../case.json"}, "outside the workspace"),
        ("list_source", {"path": ".."}, "outside the workspace"),
        ("read_source_file", {"path": "src/lessor.go"}, "Files of that name: lease/lessor.go"),
        ("read_source_file", {"path": "x" * 900}, "There is no"),
        ("read_source_file", {"path": "program.bin"}, "not text"),
        ("read_source_file", {"path": "long.py", "start_line": 4000}, "has 3,000 lines"),
        ("search_source", {"query": "(", "regex": True}, "unclosed group"),
    ],
)
def test_mistakes_get_a_remedy(call, tool, arguments, message):
    result = call(tool, **arguments)
    assert result.is_error and message in result.text


def test_the_shell_sees_the_source_and_not_the_case(call, case):
    assert call("run_shell", command="grep -c func lease/*.go > /tmp/n; pwd").text == "/workspace\n[exit status 0]"
    assert call("run_shell", command="cat /tmp/n").text.startswith("3\n")
    assert "No such file" in call("run_shell", command=f"cat {case.folder}/case.json").text
    assert "Read-only" in call("run_shell", command="touch long.py").text


def test_the_shell_does_not_see_a_project_kept_under_usr(call, monkeypatch):
    assert not call("run_shell", command="ls /usr/share | wc -l").text.startswith("0")
    monkeypatch.setattr(shell, "_PROJECT_FOLDERS", [Path("/usr/share")])
    assert call("run_shell", command="ls /usr/share | wc -l").text.startswith("0")


def test_the_shell_reads_a_repository_as_masked_as_the_source_tools_do(tmp_path):
    repo = lease_repository(tmp_path / "clone")
    files = {"settings.py": 'PORT = 80\nDB_PASSWORD = "Zq8w-tiger-4471"\nDEBUG = 1\n', ".env": "GATE=Zq8w-lion\n"}
    case = code_case(tmp_path / "case", url=repo.folder, revision=repo.commit(files))
    with Toolbox(case, "shell") as toolbox:
        shown = toolbox.call("run_shell", {"command": "grep -rn -e Zq8w -e DEBUG .; find . -newermt 2001-01-01"})
    assert shown.text == "./settings.py:3:DEBUG = 1\n[exit status 0]"


def test_a_command_that_fills_the_disk_is_stopped_and_the_next_one_has_room(call, monkeypatch):
    monkeypatch.setenv("CROSSCAUSE_SANDBOX_DISK_MB", "1")
    stopped = call("run_shell", command="head -c 2M /dev/zero > /tmp/big; sleep 50")
    assert "stopped for using more than 1 MB of disk" in stopped.text
    assert call("run_shell", command="ls /tmp/big 2>/dev/null").text == "[exit status 2]"


def test_without_bubblewrap_the_shell_needs_an_opt_out(case, monkeypatch):
    monkeypatch.setattr(sandbox, "why_unavailable", lambda: "bubblewrap is not installed")
    with Toolbox(case, "shell") as toolbox, pytest.raises(InputError, match=r"leave `shell` out of the toolset\.$"):
        toolbox.call("run_shell", {"command": "ls"})
    with Toolbox(case, "shell", unsandboxed=True) as toolbox:
        assert toolbox.call("run_shell", {"command": "ls lease"}).text.startswith("lessor.go")
    assert sandbox.confinement("The shell", unsandboxed=True) == "none"
