import gzip
import io
import resource
import tarfile
import zipfile

import pytest

from crosscause.errors import InputError
from crosscause.ingest import limits, sources
from crosscause.ingest.importer import import_case
from tests.support.exports import entry, har, lines, otlp, runner_trace, span, zipped


def tarred(members, links=()):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
        for name, target in links:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = tarfile.SYMTYPE, str(target)
            archive.addfile(info)
    return buffer.getvalue()


def test_archives_inside_archives(imported):
    inner = {"./run/trace.zip": zipped(runner_trace()), "./logs/cart.log.1.gz": gzip.compress(b"started\n")}
    result = imported({"ci.zip": zipped({"all.tgz": tarred(inner), "__MACOSX/._all.tgz": b"\0\1"})})
    assert [file.format for file in result.report.files] == ["text-log", "playwright"]
    assert [log.service for log in result.evidence.logs] == ["cart"]


def test_names_in_archives_and_of_side_files_never_leave_their_folder(tmp_path):
    private, folder = tmp_path / "private.txt", tmp_path / "in"
    private.write_text("not evidence")
    folder.mkdir()
    (folder / "link.dat").symlink_to(private)
    names = ["../private.txt", str(private), "link.dat", "..\\private.txt", "a/../../private.txt", "\0"]
    recorded = har(*(entry(content={"_file": name}) for name in names))
    (folder / "a.har").write_text(lines(recorded))
    escaping = {"../escaped.log": b"a", f"{tmp_path}/absolute.log": b"b", "h/a.har": recorded, "private.txt": b"c"}
    (folder / "a.zip").write_bytes(zipped(escaping))
    (folder / "a.tgz").write_bytes(tarred({"../escaped.log": b"d"}, links=[("link.log", private)]))
    case, _ = import_case([folder / name for name in ("a.har", "a.zip", "a.tgz")], tmp_path / "case")
    assert {request.response_body for request in case.evidence.requests} == {None}
    assert sorted(log.message for log in case.evidence.logs) == ["a", "b", "c", "d"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["case", "in", "private.txt"]


@pytest.fixture
def small_allowance(monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", limits.MIB)


@pytest.mark.parametrize(
    "bomb",
    [
        lambda: gzip.compress(b"a" * 2**23),
        lambda: zipped({"a.log": b"a" * 2**23}),
        lambda: zipped({f"{n}.gz": gzip.compress(b"a" * 2**19) for n in range(4)}),
    ],
)
def test_expansion_is_limited_over_all_levels(imported, small_allowance, bomb):
    with pytest.raises(InputError, match=r"Expands to more than \d+ MiB"):
        imported({"a.bin": bomb()})


def test_other_refusals(imported, monkeypatch):
    nested = b"started"
    for _ in range(limits.MAX_ARCHIVE_DEPTH + 1):
        nested = gzip.compress(nested)
    monkeypatch.setattr(limits, "MAX_FILES", 3)
    monkeypatch.setattr(sources, "MAX_JSON_BYTES", 2**18)
    for content, cause in [
        (nested, "nested more than 4 deep"),
        (zipped({"a.log": "a"}, zipfile.ZIP_BZIP2), "another method"),
        (zipped({f"{n}.log": "a" for n in range(4)}), "more than the limit of 3 files"),
        (zipped({}), "holds no files"),
        (b'{"log":\n' + b" \n" * 2**18, "document is larger than the limit"),
        (b"a" * 2**19, "line is larger than the limit"),
        (b'{"log":' + b"[" * 100_000, "nested too deeply"),
    ]:
        with pytest.raises(InputError, match=f"(?i){cause}"):
            imported({"a.bin": content})


def test_a_compressed_file_that_was_cut_short_gives_its_start(imported):
    whole = gzip.compress(lines(*(otlp(span(number)) for number in range(1, 2000))).encode())
    result = imported({"spans.gz": whole[: len(whole) // 2]})
    assert 500 < result.report.counts["spans"] < 1500 and "Only its start was read" in result.warnings


def test_values_are_cut_off_below_the_limit_on_depth(imported):
    [log] = imported({"a.log": '{"msg":"a","v":' + "[" * 500 + "]" * 500 + "}"}).evidence.logs
    assert str(log.attributes["v"]).count("[") == limits.MAX_VALUE_DEPTH


def test_more_zips_than_may_be_open_at_once(imported):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, hard))
    try:
        result = imported({f"{number}.zip": zipped({"cart.log": "started"}) for number in range(250)})
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    assert result.report.counts["logs"] == 250
