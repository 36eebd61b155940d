"""Whatever a file holds, an import ends in a case or in one message."""

import gzip
import random

import pytest

from crosscause.errors import InputError
from crosscause.ingest.importer import import_case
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
