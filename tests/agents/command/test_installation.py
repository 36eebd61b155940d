from crosscause.agents.command.answers import answers_within
from crosscause.agents.command.installation import entry_of, needs_of


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    return path


def test_a_linked_script_needs_its_environment_and_the_python_under_it(tmp_path):
    python, venv = tmp_path / "python", tmp_path / "tools" / "agent"
    write(python / "lib" / "python3.12" / "os.py")
    write(venv / "pyvenv.cfg")
    link(venv / "bin" / "python", write(python / "bin" / "python3"))
    script = write(venv / "bin" / "agent", f"#!{venv}/bin/python\n")
    assert entry_of(link(tmp_path / ".local" / "bin" / "agent", script)) == script
    assert entry_of(venv / "bin" / "python") == venv / "bin" / "python"
    assert set(needs_of(script).values()) == {venv, python}


def test_a_node_program_needs_its_packages_and_node_but_not_the_folder_around_them(tmp_path, monkeypatch):
    node = write(tmp_path / "bin" / "node")
    monkeypatch.setenv("PATH", str(node.parent))
    script = write(tmp_path / "lib" / "node_modules" / "@maker" / "agent" / "cli.js", "#!/usr/bin/env -S node\n")
    entry = entry_of(link(tmp_path / "bin" / "agent", "../lib/node_modules/@maker/agent/cli.js"))
    assert entry == script
    assert set(needs_of(entry).values()) == {tmp_path / "lib" / "node_modules", node}


def test_other_places_with_answers_are_hidden_but_an_unrelated_run_json_is_not(tmp_path):
    package = tmp_path / "lib" / "site-packages" / "crosscause"
    for name in (package / "catalogue" / "faults.yaml", tmp_path / ".git" / "HEAD", tmp_path / "run.json"):
        write(name)
    (tmp_path / "benchmark" / "bugs").mkdir(parents=True)
    hidden = {tmp_path / "benchmark", package / "suites", package / "catalogue", package / "apps", tmp_path / ".git"}
    assert set(answers_within([tmp_path])) == hidden
