import json

import pytest

from crosscause.cases.blocks import LineRange
from crosscause.errors import InputError
from crosscause.ingest.distdebug import gold_ranges, open_suite, select_bugs
from tests.support.repositories import benchmark_checkout, lease_repository


@pytest.fixture
def checkout(tmp_path):
    return benchmark_checkout(tmp_path / "bench", lease_repository(tmp_path / "repo"))


def test_a_bug_becomes_a_case_that_does_not_name_it(checkout):
    suite = open_suite(checkout)
    [case] = map(suite.case, select_bugs(suite, ["Leased-4417"]))
    assert case.manifest.alert.endswith("renewed\n\nThe remaining time keeps falling after each renew call.")
    assert (case.manifest.split, list(case.files("attachments"))) == ("lite", ["server.log"])
    assert "4417" not in case.manifest.model_copy(update={"repository": None}).model_dump_json()
    assert open_suite(checkout / "benchmark").folder == suite.folder


def test_ranges_become_inclusive_and_upstreams_are_kept(checkout):
    suite = open_suite(checkout)
    wide, empty = map(suite.label, select_bugs(suite, ["leased-4417", "leased-5120"]))
    assert [(b.start_line, b.end_line) for label in (wide, empty) for b in label.block_sets[0]] == [(22, 23), (22, 22)]
    assert gold_ranges(empty) == [LineRange("lessor.go", "", 22, 22)]


def test_selection_by_system(checkout):
    suite = open_suite(checkout)
    assert select_bugs(suite, ["leased", "leased-4417"]) == suite.case_ids
    with pytest.raises(InputError, match="Did you mean 'leased-4417'"):
        select_bugs(suite, ["leased-4418"])


def test_a_corrected_label_is_noticed(checkout):
    before = open_suite(checkout)
    (checkout / "benchmark/bugs/leased/5120/blocks.json").write_text('[{"file":"a","start_line":3,"end_line":5}]')
    after = open_suite(checkout)
    assert after.content_hash == before.content_hash
    assert after.label(*select_bugs(after, ["leased-5120"])).block_sets[0][0].end_line == 4


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("bugs/leased/5120/blocks.json", '[{"file": "a", "start_line": true}]', "no whole number as `start_line`"),
        ("bugs/leased/5120/blocks.json", "{}", "list of blocks"),
        ("bugs/leased/5120/report.json", '{"title": "t"}', "no `branch`"),
        ("bugs/leased/5120/report.json", '{"title": ', "JSON"),
    ],
)
def test_a_damaged_bug_is_named_and_skipped(checkout, name, content, message):
    (checkout / "benchmark" / name).write_text(content)
    suite = open_suite(checkout)
    assert select_bugs(suite, ["leased"]) == select_bugs(suite, ["leased-4417"]) == suite.case_ids
    assert len(suite.skipped) == 1
    with pytest.raises(InputError, match=f"leased-5120: .*{name}.*{message}"):
        select_bugs(suite, ["leased-5120"])


def test_a_checkout_with_no_readable_bug_is_refused(checkout):
    (checkout / "benchmark/systems.json").write_text("{}")
    with pytest.raises(InputError, match="no `url` for leased"):
        open_suite(checkout)


def test_a_report_needs_no_title(checkout):
    report = {"title": "", "description": "Leases end early.", "branch": "v1"}
    (checkout / "benchmark/bugs/leased/5120/report.json").write_text(json.dumps(report))
    suite = open_suite(checkout)
    assert suite.case(*select_bugs(suite, ["leased-5120"])).manifest.alert == "Title: \n\nLeases end early."


def test_the_real_sample(shared_data):
    suite = open_suite(shared_data / "distdebug")
    assert (len(suite), len(select_bugs(suite, ["zookeeper"]))) == (14, 9)


@pytest.mark.parametrize(
    ("name", "document"),
    [
        ("systems.json", {"leased": {"url": "\ud800"}}),
        ("bug_difficulty_characterizations.json", {"leased-5120": {"textual_anchor": ["\ud800"]}}),
        ("bugs/leased/5120/blocks.json", [{"file": "\ud800", "function": "\ud800", "start_line": 1, "end_line": 2}]),
        ("bugs/leased/5120/report.json", {"title": "\ud800", "branch": "v1", "artifact_dir": "a" * 256}),
    ],
)
def test_text_that_no_file_or_name_can_hold(checkout, name, document):
    (checkout / "benchmark" / name).write_text(json.dumps(document))
    assert len(open_suite(checkout).case_ids) == 2
