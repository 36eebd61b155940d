import subprocess

from crosscause.cases.case import Case
from tests.support.exports import entry, har, lines, one_of_each


def test_the_json_report_and_the_flags(crosscause, tmp_path):
    (tmp_path / "in").mkdir()
    for name, content in one_of_each().items():
        (tmp_path / "in" / name).write_text(content, encoding="utf-8")
    (tmp_path / "in" / "notes.md").write_text("# It failed")
    (tmp_path / "parts.yaml").write_text("components:\n  - {name: basket, aliases: [cart], routes: ['/api/cart*']}\n")
    flags = ["--zone", "+01:00", "--components", "parts.yaml", "--public-cookie", "a,sid", "--id", "friday"]
    report = crosscause("import", "in", "--out", "case", "--json", *flags, cwd=tmp_path).json
    counted = {key: report["counts"][key] for key in ("requests", "spans", "logs", "metric_points", "console")}
    assert counted == {"requests": 2, "spans": 6, "logs": 9, "metric_points": 4, "console": 0}
    files = {file["path"].removeprefix("in/"): file for file in report["files"]}
    assert {"format": "text-log", "read": 2, "skipped": 0}.items() <= files["cart.log"].items()
    assert files["cart.log"]["warnings"] == []
    assert not files["notes.md"]["usable"]
    case = Case.open(tmp_path / "case")
    assert (case.id, [component.name for component in case.manifest.components]) == ("friday", ["basket", "db", "web"])
    assert case.evidence.requests[0].request_header("cookie") == "sid=a1b2c3d4"


def test_a_refusal_leaves_nothing_behind(crosscause, tmp_path):
    (tmp_path / "a.log").write_text("started")
    for arguments, cause in [
        (["missing.har"], "missing.har: no such file"),
        (["a.log", "--healthy", "gone"], "gone: no such file"),
        (["a.log", "--captured-at", "noon"], "is not a time"),
        (["a.log", "--source", "a.log"], "a.log: not a folder"),
        (["a.log", "--field", "tyme=at"], "Did you mean 'time'"),
    ]:
        assert cause in crosscause("import", *arguments, "--out", "case", cwd=tmp_path).refusal
    assert [path.name for path in tmp_path.iterdir()] == ["a.log"]


def test_the_source_is_kept_without_its_secrets(crosscause, tmp_path):
    source = tmp_path / "app"
    source.mkdir()
    code = 'token = issue(user)\nKEY = "u7Qx2Lp9Rt4Vb6Nm"\n'
    for name, content in {"a.py": code, ".env": "A=1", ".gitignore": "*.out", "b.out": "built", "c.bin": "\0"}.items():
        (source / name).write_text(content)
    subprocess.run(["git", "init", "-q"], cwd=source, check=True)
    (tmp_path / "a\x1b[2J.har").write_text(lines(har(entry(sent={"X-Api-Key": "u7Qx2Lp9Rt4Vb6Nm"}))))
    printed = crosscause("import", "a\x1b[2J.har", "--source", "app", "--out", "case", cwd=tmp_path).stdout
    assert "har: 1 request" in printed and "Masked 1 secret." in printed and "\x1b" not in printed
    kept = Case.open(tmp_path / "case").files("source")
    assert sorted(kept) == [".gitignore", "a.py"]
    assert kept["a.py"].read_text() == code.replace("u7Qx2Lp9Rt4Vb6Nm", "*" * 16)
