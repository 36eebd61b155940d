"""Whatever a file holds, an import ends in a case or in one message."""

import gzip
import random

import pytest

from crosscause.errors import InputError
from crosscause.ingest.importer import CaseInputs, import_case, import_cases
from tests.support.damage import damaged, read_and_check
from tests.support.exports import entry, har, lines, one_of_each, runner_trace, zipped

SAMPLES = {name: content.encode() for name, content in one_of_each().items()}
SAMPLES |= {"trace.zip": zipped(runner_trace(error="no")), "cart.log.gz": gzip.compress(SAMPLES["cart.log"], mtime=0)}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_never_crashes_its_reader(tmp_path, name):
    with_records = 0
    for seed in range(40):
        (tmp_path / name).write_bytes(damaged(SAMPLES[name], random.Random(seed)))
        with_records += read_and_check(tmp_path / name, None if seed else tmp_path / "frozen").files[0].read > 0
    assert with_records > 0


def test_a_long_line_in_a_go_trace_is_not_matched_again_and_again(imported):
    [first, _] = imported({"a.log": "panic: a\n\ngoroutine 1 [running]:\n" + "a(" * 100_000 + " a"}).evidence.logs
    assert first.message.endswith("[running]:")


def test_the_same_files_give_the_same_case(imported):
    first, second = (imported(SAMPLES, case_id="same").case for _ in range(2))
    assert first.manifest == second.manifest


def test_the_manifest_tells_the_symptom_and_what_is_missing(imported):
    files = {"trace.zip": zipped(runner_trace(error="no")), "cart.log": "started"}
    result = imported(files, healthy=files)
    assert result.case.manifest.alert == 'The journey failed at this step: Expect h1 to have text "Paid"'
    assert [note.partition(" has")[0] for note in result.case.manifest.notes] == ["cart.log: No entry"]
    assert "given as healthy failed too" in result.report.warnings[0]


def test_a_healthy_recording_inside_the_failing_folder_is_pointed_out(tmp_path):
    (tmp_path / "passing.har").write_text(lines(har(entry())))
    _, report = import_case([tmp_path], tmp_path / "case", [tmp_path / "passing.har"])
    assert "passing.har was read as both" in report.warnings[0]


def test_an_earlier_case_is_not_evidence(imported, tmp_path):
    earlier = imported({"a.har": har(entry())}).case.folder
    _, report = import_case([earlier.parent], tmp_path / "again")
    assert [file.format for file in report.files] == ["har"]
    with pytest.raises(InputError, match="is a case already"):
        import_case([earlier], tmp_path / "of a case")


def test_shared_files_are_read_once_and_reach_every_case_masked(tmp_path):
    token = "u7Qx2Lp9Rt4Vb6NmK3s8"
    sent = entry()
    sent["request"]["headers"] = [{"name": "Authorization", "value": f"Bearer {token}"}]
    files = {"a.har": lines(har(entry())), "b.har": lines(har(sent)), "c.zip": "broken", "c.log": "own line"}
    files |= {"cart.log": f"2026-01-01T12:00:00Z ERROR refused {token}", "good.log": "fine", "code/a.py": "a = 1"}
    files |= {"changes.csv": "time,service,summary\n2026-01-01T11:00:00Z,stock,release 7"}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    tests = [
        CaseInputs([tmp_path / "a.har"], tmp_path / "a", [tmp_path / "a.har"], shared_healthy=True),
        CaseInputs([tmp_path / "b.har"], tmp_path / "b", [tmp_path / "a.har"]),
        CaseInputs([tmp_path / "c.zip", tmp_path / "c.log"], tmp_path / "c", amend=lambda _: None),
    ]
    shared, said = [tmp_path / "cart.log", tmp_path / "changes.csv"], []
    imported = import_cases(
        tests,
        shared,
        tmp_path / "code",
        progress=lambda *what: said.append(what[0]),
        shared_healthy=[tmp_path / "good.log"],
    )
    assert said.count("Reading cart.log") == 1
    for case, report in imported:
        case.verify()
        [log] = case.evidence.logs.select("service = 'cart'")
        assert log.message.startswith("ERROR refused *") and case.path("source/a.py").read_text() == "a = 1"
        assert {"cart", "stock"} <= {component.name for component in case.manifest.components}
        assert report.counts["changes"] == len(case.evidence.changes) == 1
    assert (
        [report.counts["logs"] for _, report in imported]
        == [len(case.evidence.logs) for case, _ in imported]
        == [1, 1, 2]
    )
    assert [case.healthy and len(case.healthy.logs) for case, _ in imported] == [1, 0, None]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1251"])
def test_source_in_another_encoding_is_kept_readable_and_masked(tmp_path, encoding):
    code = "# Ошибка подключения" + '\nPASSWORD = "plum-Tree-88"\n'
    (tmp_path / "code").mkdir()
    (tmp_path / "code/a.py").write_bytes(code.encode(encoding))
    (tmp_path / "a.log").write_text("started")
    case, _ = import_case([tmp_path / "a.log"], tmp_path / "case", source=tmp_path / "code")
    assert case.path("source/a.py").read_text("utf-8") == code.replace("plum-Tree-88", "*" * 12)
