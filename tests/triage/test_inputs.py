import json
import shutil

import pytest

from crosscause.errors import InputError
from tests.support.exports import call, context, lines, zipped


def by_title(run):
    return {test.title.rpartition(" \u203a ")[2]: test for test in run.tests}


def test_a_report_alone_explains_tests_that_have_no_trace(library, diagnosed, tmp_path):
    shutil.copy(library / "shards/1/results.json", tmp_path)
    tests = by_title(diagnosed(tmp_path))
    kinds = {"finds the opening hours": "test", "opens the desk": "setup", "shows what is new": "flaky"}
    assert {title: tests[title].kind for title in kinds} == kinds
    assert "Something went wrong." in tests["borrows a book"].analysis.summary
    assert (tests["borrows a book"].line, tests["borrows a book"].analysis.test.line) == (4, 6)


@pytest.mark.parametrize(("name", "verdict"), [("has", "healthy"), ("had", "test_fault")])
def test_one_trace_of_a_test_that_is_marked_to_fail(library, diagnosed, name, verdict):
    run = diagnosed(library / f"shards/2/test-results/visiting-{name}-a-known-bug-desktop/trace.zip")
    assert (run.analysis.verdict, "test.fail()" in run.analysis.summary) == (verdict, True)


def test_a_password_in_a_reports_error_is_masked(diagnosed, tmp_path):
    error = (
        "locator.fill: Timeout 500ms exceeded.\nCall log:\n  - waiting for getByLabel('Password')\n"
        "  - fill(\"plum-Tree-88\")\n\n> 4 |   await page.getByLabel('Password').fill('plum-Tree-88');"
    )
    spec = {"title": "signs in", "tests": [{"results": [{"status": "failed", "errors": [{"message": error}]}]}]}
    (tmp_path / "r.json").write_text(json.dumps({"config": {"forbidOnly": 0}, "suites": [{"specs": [spec]}]}))
    [test] = diagnosed(tmp_path).tests
    stored = test.subject.case.evidence.files["journey.json"].read_text()
    assert "getByLabel('Password')" in stored
    assert "plum-Tree-88" not in stored


def test_a_red_pytest_test_is_never_dropped_or_called_healthy(diagnosed, tmp_path):
    passing_steps = lines(context(), *call("call@1", 1100, "expect"))
    for name in ("red", "green"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "trace.zip").write_bytes(zipped({"trace.trace": passing_steps}))
    assert diagnosed(tmp_path).counts["unknown"] == 2
    (tmp_path / "red/test-failed-1.png").write_bytes(b"")
    for given in (tmp_path, tmp_path / "red/trace.zip"):
        [test] = diagnosed(given).tests
        assert (test.title, test.analysis.verdict) == ("red", "insufficient_evidence")


def test_a_damaged_trace_is_one_failure_among_the_others(library, diagnosed, tmp_path):
    for folder in ("lending-borrows-a-book-desktop", "visiting-finds-the-opening-hours-desktop"):
        shutil.copytree(library / "shards/1/test-results" / folder, tmp_path / folder)
    trace = tmp_path / folder / "trace.zip"
    trace.write_bytes(trace.read_bytes()[:500])
    run = diagnosed(tmp_path)
    assert {title: test.kind for title, test in by_title(run).items()} == {
        "borrows a book": "app",
        "finds the opening hours": "test",
    }
    assert any("damaged" in warning for file in run.files for warning in file.warnings)
    with pytest.raises(InputError, match="damaged"):
        diagnosed(trace)


def test_a_test_is_compared_with_its_namesake_among_healthy_results(library, diagnosed):
    results = library / "shards/1/test-results"
    [test] = diagnosed(
        results / "lending-news-shows-what-is-new-desktop", healthy=[library / "shards/1/blob-report"]
    ).tests
    assert test.subject.healthy.journey.name == test.title
    assert test.subject.healthy.journey.status == "passed"


def test_the_reproduction_of_a_dropped_pytest_test(shared_data, diagnosed):
    folder = shared_data / "faults/red-pytest-called-healthy"
    assert diagnosed(folder / "mixed").counts["failed"] == 2
    assert "/api/orders" in diagnosed(folder / "test-results").analysis.causes[0].where


def test_a_flaky_test_whose_failed_attempt_has_no_trace_is_compared_by_the_logs(library, diagnosed, tmp_path):
    for folder in library.glob("shards/1/test-results/lending-news-*"):
        shutil.copytree(folder, tmp_path / "test-results" / folder.name)
    (tmp_path / "test-results/lending-news-shows-what-is-new-desktop/trace.zip").unlink()
    shutil.copy(library / "shards/1/results.json", tmp_path)
    test = by_title(diagnosed(tmp_path, library / "shards/1/logs"))["shows what is new"]
    assert test.analysis.compared_with_healthy
    assert "the news cache is still loading" in test.differences[0].text


@pytest.mark.parametrize(
    ("error", "kinds"),
    [
        ("Error: Process from config.webServer was not able to start. Exit code: 1", ["setup"]),
        ("SyntaxError: e2e/cart.spec.ts: Unexpected token (3:1)", ["test"]),
        ("Testing stopped early after 5 maximum allowed failures.", []),
    ],
)
def test_errors_outside_any_test(diagnosed, tmp_path, error, kinds):
    (tmp_path / "r.json").write_text(json.dumps({"config": {"forbidOnly": True}, "errors": [{"message": error}]}))
    (tmp_path / "shop.log").write_text("2026-01-01T00:00:00Z ERROR port 3000 is in use\n")
    run = diagnosed(tmp_path)
    assert [group.kind for group in run.groups] == kinds
    assert any("port 3000" in link.text for link in run.analysis.chain) == (kinds == ["setup"])


def test_unpacked_traces_inside_an_archive_are_read(library, diagnosed, tmp_path):
    for trace in library.glob("shards/2/test-results/visiting-reserves-a-book-desktop*/trace.zip"):
        shutil.unpack_archive(trace, tmp_path / "unpacked" / trace.parent.name)
    archive = shutil.make_archive(tmp_path / "all", "tar", tmp_path / "unpacked")
    [test] = diagnosed(tmp_path / archive).tests
    assert [request.status for request in test.subject.case.evidence.requests if "holds" in request.url] == [500]


def reported(folder, message, snapshot=None):
    """A JSON report of one failed test with no trace."""
    result = {"status": "failed", "errors": [{"message": message}]}
    if snapshot:
        (folder / "error-context.md").write_text(f"# Page snapshot\n\n```yaml\n{snapshot}\n```\n")
        result["attachments"] = [{"name": "error-context", "path": str(folder / "error-context.md")}]
    spec = {"title": "lends", "tests": [{"results": [result]}]}
    (folder / "r.json").write_text(json.dumps({"config": {"forbidOnly": 0}, "suites": [{"specs": [spec]}]}))
    return folder


def test_an_error_context_that_holds_only_the_page_keeps_the_reports_error(diagnosed, tmp_path):
    error = (
        "locator.click: Timeout 500ms exceeded.\nCall log:\n  - waiting for getByRole('button', { name: 'Lend it' })"
    )
    [test] = diagnosed(reported(tmp_path, error, '- button "Lend it now!" [disabled]\n- link "Lend it"')).tests
    assert "getByRole('button', { name: 'Lend it' })" in test.analysis.summary


@pytest.mark.parametrize(
    ("error", "verdict"),
    [
        ("Error: expect(received).toBe(expected)\n\nExpected: 201\nReceived: 500\n    at /e2e/a.spec.ts:4:9", None),
        ("SyntaxError: Unexpected token '<', \"<!DOCTYPE \"... is not valid JSON", None),
        (
            "Test timeout of 30000ms exceeded.\n\nError: page.goto: Target page, context or browser has been closed",
            None,
        ),
        ("TypeError: Cannot read properties of undefined (reading 'waitForTimeout')", "test_fault"),
        ("TypeError: expect(...).toHaveCount.greaterThan is not a function", "test_fault"),
        ("Error: worker process exited unexpectedly (code=134, signal=null)", "setup_fault"),
    ],
)
def test_an_error_alone_blames_the_test_only_if_it_says_so(diagnosed, tmp_path, error, verdict):
    [test] = diagnosed(reported(tmp_path, error)).tests
    assert test.analysis.verdict == (verdict or "insufficient_evidence")


def test_no_markup_or_address_is_made_up_from_an_accessibility_tree(diagnosed, tmp_path):
    error = "page.fill: Timeout 500ms exceeded.\nCall log:\n  - waiting for locator('input[name=\"title\"]')"
    [test] = diagnosed(reported(tmp_path, error, '- textbox "Title"')).tests
    assert "“Title”" in test.analysis.summary and "<div" not in str(test.analysis)
