"""Finding a run's tests in what the real runner wrote, in every form."""

import json
import shutil
import zipfile
from contextlib import ExitStack

import pytest

from crosscause.ingest.results import find_results
from tests.support.exports import WALL_MS, call, context, lines, runner_trace, zipped
from tests.support.node_run import recorded_run

EXPECTED = {
    ("lending.spec.js", "borrows a book", "desktop"): "failed",
    ("lending.spec.js", "news \u203a shows what is new", "desktop"): "flaky",
    ("lending.spec.js", "has a title", "desktop"): "passed",
    ("lending.spec.js", "has a title", "phone"): "passed",
    ("visiting.spec.js", "finds the opening hours", "desktop"): "failed",
    ("visiting.spec.js", "staff \u203a opens the desk", "desktop"): "failed",
    ("visiting.spec.js", "has a known bug", "desktop"): "passed",
    ("visiting.spec.js", "had a known bug", "desktop"): "failed",
    ("visiting.spec.js", "reserves a book", "desktop"): "failed",
    ("visiting.spec.js", "renews a book", "desktop"): "skipped",
}
RAN = {key: outcome for key, outcome in EXPECTED.items() if outcome != "skipped"}
BORROWS = next(iter(EXPECTED))


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    return recorded_run(tmp_path_factory) / "shards"


@pytest.fixture
def find():
    with ExitStack() as cleanup:
        yield lambda *paths: find_results(paths, cleanup)


def outcomes(results):
    assert len({test.key for test in results.tests}) == len(results.tests)
    return {test.key: test.outcome for test in results.tests}


def copied(shards, to, *parts, without=()):
    """Some of each shard's files, as an artefact brings them to another machine."""
    for path in (path for part in parts for path in shards.glob(f"*/{part}")):
        target = to / path.relative_to(shards)
        target.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            shutil.copytree(path, target, ignore=shutil.ignore_patterns(*without))
        else:
            shutil.copy(path, target)
    return to


@pytest.mark.parametrize(
    "parts",
    [
        ["blob-report"],
        ["playwright-report"],
        ["results.json", "test-results"],
        ["junit.xml", "test-results"],
        ["blob-report", "playwright-report", "results.json", "junit.xml", "test-results"],
        ["test-results"],
    ],
    ids="+".join,
)
def test_every_form_gives_each_test_once_with_its_outcome_and_traces(shards, tmp_path, find, parts):
    results = find(copied(shards, tmp_path, *parts, "logs"))
    assert outcomes(results) == (RAN if parts == ["test-results"] else EXPECTED)
    assert all(len(attempt.traces) == 1 for test in results.tests if test.key in RAN for attempt in test.attempts)
    assert next(test.line for test in results.tests if test.key == BORROWS) == 4
    assert [file.file_name for file in results.shared] == ["library.log", "library.log"]
    assert results.warnings + [warning for report in results.reports for warning in report.warnings] == []


def test_each_shard_keeps_its_own_logs(shards, find):
    logs = {
        test.titles[-1]: [file.name for file in files]
        for tests, files in find(*shards.glob("*/blob-report"), *shards.glob("*/logs")).by_shared_files()
        for test in tests
    }
    assert logs["borrows a book"] == [str(shards / "1/logs/library.log")]
    assert logs["reserves a book"] == [str(shards / "2/logs/library.log")]


@pytest.mark.parametrize("name", ["results.json", "junit.xml", "playwright-report/index.html"])
def test_a_report_finds_the_files_beside_it_and_says_when_they_are_gone(shards, tmp_path, find, name):
    assert all(test.failing.traces for test in find(shards / "1" / name).tests if test.failing)
    results = find(copied(shards, tmp_path, name) / "1")
    failure = next(test.failing.failure for test in results.tests if test.key == BORROWS)
    assert failure.message.startswith("Error: expect(locator).toContainText(expected) failed\n\nLocator: getByRole(")
    assert failure.message.endswith('unexpected value "Something went wrong."')
    assert (failure.file.endswith("e2e/lending.spec.js"), failure.line) == (True, 6)
    assert "> 6 |" in failure.source.replace(">  6", "> 6")
    assert "cannot be found" in results.reports[0].warnings[0]


def test_a_results_folder_without_traces(shards, tmp_path, find):
    """Only `.last-run.json` tells a flaky test and an expected failure from a red one."""
    results = find(copied(shards, tmp_path, "test-results", without=["trace.zip"]) / "1")
    assert {test.titles[-1]: test.outcome for test in results.tests} == {
        "borrows a book": "failed",
        "shows what is new": "flaky",
        "finds the opening hours": "failed",
        "opens the desk": "failed",
    }
    failed = [test for test in find(tmp_path / "2").tests if test.outcome == "failed"]
    assert len(failed) == 2
    assert "reserves a book" in [test.titles[-1] for test in failed]


def test_older_traces_do_not_record_test_fail_so_the_last_runs_list_tells(shards, tmp_path, find):
    for trace in copied(shards, tmp_path, "test-results").glob("2/*/*known-bug*/trace.zip"):
        with zipfile.ZipFile(trace) as newer:
            members = {name: newer.read(name).replace(b'{"type":"fail"}', b"") for name in newer.namelist()}
        trace.write_bytes(zipped(members))
    assert outcomes(find(tmp_path)) == RAN


def test_a_run_that_failed_and_left_nothing_is_not_called_green(tmp_path, find):
    (tmp_path / ".last-run.json").write_text('{"status": "failed", "failedTests": []}')
    assert [test.outcome for test in find(tmp_path).tests] == ["failed"]
    (tmp_path / ".last-run.json").write_text('{"status": "passed", "failedTests": []}')
    assert (find(tmp_path).tests, find(tmp_path).has_report) == ([], True)


def test_a_blob_that_was_cut_short_and_a_missing_shard(shards, tmp_path, find):
    for number in (1, 2):
        events = zipfile.ZipFile(shards / f"{number}/blob-report/report-{number}.zip").read("report.jsonl")
        (tmp_path / f"{number}.jsonl").write_bytes(
            events.replace(b'"total":2', b'"total":3')[: -20 * (number - 1) or None]
        )
    results = find(tmp_path)
    assert (outcomes(results), results.shared) == (EXPECTED, [])
    assert results.warnings == ["Of 3 shards, there is no report for 3."]
    assert "ends before the run did" in " ".join(results.reports[1].warnings)


def test_an_error_outside_any_test_is_one_failure_however_many_shards_had_it(tmp_path, find):
    report = {"config": {"forbidOnly": True}, "suites": [], "errors": [{"message": "Error: The server did not start."}]}
    for name in ("1.json", "2.json"):
        (tmp_path / name).write_text(f"> shop@1.0.0 test\n\n{json.dumps(report, indent=2)}\nnpm error code 1")
    [test] = find(tmp_path).tests
    assert (test.outcome, test.failing.failure.message) == ("failed", "Error: The server did not start.")


def test_an_attached_log_keeps_its_name_and_a_path_cannot_leave_the_folder(tmp_path, find):
    attachments = [{"name": "cart.log", "body": "c3RhcnRlZA=="}, {"name": "other.log", "path": "../outside/other.log"}]
    spec = {"title": "pays", "tests": [{"results": [{"status": "failed", "attachments": attachments}]}]}
    files = {
        "in/r.json": json.dumps({"config": {"forbidOnly": 0}, "suites": [{"specs": [spec]}]}),
        "outside/other.log": "x",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(content)
    [log] = find(tmp_path / "in").tests[0].failing.other_files
    assert (log.file_name, log.document()) == ("cart.log", b"started")


@pytest.mark.parametrize("name", ["results.json", "junit.xml", "playwright-report/index.html"])
def test_a_damaged_report_is_named_and_is_no_log(shards, tmp_path, find, name):
    content = (shards / "1" / name).read_bytes()
    (tmp_path / "report").write_bytes(content[:-3000])
    results = find(tmp_path / "report")
    assert (results.tests, results.shared, results.has_report) == ([], [], False)
    assert "damaged" in results.reports[0].problem


def test_traces_of_a_report_without_its_page_are_told_apart_by_the_browsers_settings(tmp_path, find):
    phone = {"isMobile": True}
    attempts = [("no", 0, None), (None, 1, None), ("no", 2, phone), ("no", 3, phone)]
    traces = {
        f"data/{9 - second:040x}.zip": zipped(runner_trace("pays", error, WALL_MS + 1000 * second, options))
        for error, second, options in attempts
    }
    (tmp_path / "artifact.zip").write_bytes(zipped(traces))
    assert sorted((test.outcome, len(test.attempts)) for test in find(tmp_path).tests) == [("failed", 2), ("flaky", 2)]


def test_pytest_outcomes_come_from_its_pictures_or_its_report(tmp_path, find):
    """Its traces do not show a plain `assert`."""
    folders = {"test-cart-py-test-pay-chromium": 1100, "test-cart-py-test-look-chromium": 2100}
    for folder, start in folders.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "trace.zip").write_bytes(
            zipped({"trace.trace": lines(context(), *call("call@1", start, "click"))})
        )
    assert [test.outcome for test in find(tmp_path).tests] == ["unknown", "unknown"]
    (picture := tmp_path / "test-cart-py-test-pay-chromium/test-failed-1.png").write_bytes(b"")
    assert [test.outcome for test in find(tmp_path).tests] == ["passed", "failed"]
    picture.unlink()
    (tmp_path / "junit.xml").write_text(
        '<?xml version="1.0"?><testsuites><testsuite><testcase classname="test_cart" name="test_look[chromium]"/>'
        '<testcase classname="test_cart" name="test_pay[chromium]"><failure message="assert 1 == 2">'
        "E  assert 1 == 2\n\ntest_cart.py:9: AssertionError</failure></testcase></testsuite></testsuites>"
    )
    look, pay = find(tmp_path).tests
    assert (look.outcome, pay.failing.failure.line, len(pay.failing.traces)) == ("passed", 9, 1)


@pytest.mark.parametrize("first", ["config", "suites", "errors", "stats"])
def test_the_keys_of_a_json_report_may_come_in_any_order(tmp_path, find, first):
    run = {"expectedStatus": "passed", "results": [{"status": "failed", "stdout": [{"text": "x" * 100_000}]}]}
    suites = [{"specs": [{"title": "pays", "tests": [run]}]}]
    report = {"suites": suites, "errors": [], "stats": {"unexpected": 1}, "config": {"forbidOnly": False}}
    printed_before = '> shop@1.0.0 test\n{"errors": ["from the web server"]}\n'
    (tmp_path / "results.json").write_text(printed_before + json.dumps({first: None} | report, indent=2))
    [test] = find(tmp_path).tests
    assert test.outcome == "failed"
