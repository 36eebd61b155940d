import re

from crosscause.analysis.result import Analysis, ChainLink, FailedTest, PageSeen, RankedCause
from crosscause.ingest.report import FileReport
from crosscause.triage import sentences
from crosscause.triage.baseline import History
from crosscause.triage.grouping import DiagnosedRun, DiagnosedTest, group_by_cause
from crosscause.viewer.diagnosis_github import annotations
from crosscause.viewer.diagnosis_markdown import MAX_BYTES, as_markdown
from crosscause.viewer.terminal.diagnosis import show_run


def failed(title, verdict="cause_found", fingerprint="", outcome="failed", **more):
    analysis = Analysis(**{"verdict": verdict, "summary": f"Why {title} failed.", "fingerprint": fingerprint} | more)
    return DiagnosedTest(title, analysis, outcome, file="cart.spec.ts", line=3)


def run_of(*tests):
    return DiagnosedRun(group_by_cause(tests), {"failed": len(tests), "passed": 7})


MIXED = [
    failed("a", "insufficient_evidence"),
    failed("b", "insufficient_evidence"),
    failed("c", "stale_test", "renamed"),
    failed("d", fingerprint="migration", confidence=0.6),
    failed("e", fingerprint="migration", confidence=0.9),
    failed("f", fingerprint="migration", outcome="flaky"),
    failed("g", "setup_fault", "no browser"),
]


def test_tests_are_grouped_by_fingerprint_and_flaky_ones_are_not_counted_as_failed():
    run = run_of(*MIXED)
    assert ["".join(test.title for test in group.tests) for group in run.groups] == ["ed", "c", "g", "a", "b", "f"]
    assert sentences.headline(run) == (
        "6 failed tests, 3 causes: 1 in the app, 1 in the tests, 1 in the set-up; 2 tests unexplained"
    )
    assert sentences.other_tests(run) == "1 flaky, 7 passed"


def test_conditions_of_the_exit_status():
    run = run_of(MIXED[2], MIXED[5])
    holding = [name for name in ("app", "test", "setup", "unexplained", "flaky", "new", "any") if run.has([name])]
    assert holding == ["test", "flaky", "new", "any"]
    run.groups[0].history = History(2, None)
    assert not run.has(["new"])
    assert not run_of(MIXED[5]).has(["any", "new"])


def test_a_warning_about_many_files_is_said_once():
    run = DiagnosedRun([], files=[FileReport(f"{n}.zip", remarks=["Is old."]) for n in range(3)])
    assert sentences.warnings(run) == ["0.zip and 2 other files: Is old."]


def test_an_unexplained_failure_still_shows_its_page_leads_and_next_step(capsys):
    lead = {"component": "cart", "layer": "backend", "type": "latency", "where": "GET /cart", "confidence": 0.3}
    test = failed(
        "pays",
        "insufficient_evidence",
        chain=[ChainLink(text="The click timed out.")],
        page=PageSeen(url="http://shop.test/cart", title="Cart", notices=["Sold out"]),
        next_step="Collect the cart's log.",
        alternatives=[RankedCause(**lead, explanation="The cart was slow.", evidence_ids=[], chain=[])],
    )
    run = DiagnosedRun(group_by_cause([test]))
    show_run(run)
    for printed in (capsys.readouterr().out, as_markdown(run)):
        parts = [
            "Why pays failed.",
            "The click timed out.",
            "Sold out",
            "Collect the cart's log.",
            "The cart was slow.",
        ]
        assert re.search(".*".join(parts), printed, re.DOTALL)
        assert "<details>" not in printed


def test_a_huge_run_fits_githubs_limits_and_every_cause_is_annotated_first():
    long = [ChainLink(text="é" * 4000)]
    run = run_of(*(failed(f"t{n}", fingerprint=str(n % 400), chain=long) for n in range(500)))
    markdown = as_markdown(run)
    assert MAX_BYTES - 20_000 < len(markdown.encode()) <= MAX_BYTES
    assert "Left out for size" in markdown.splitlines()[-1]
    crowded = run_of(*(failed(f"t{n}", fingerprint="one") for n in range(20)), MIXED[6])
    assert ["set-up" in line for line in annotations(crowded)] == [False, True, *[False] * 8]


def test_a_title_cannot_start_a_command_or_break_a_table(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("GITHUB_WORKSPACE", "/home/runner/work/shop/shop")
    monkeypatch.chdir(tmp_path)
    place = FailedTest(title="", file="/home/******/work/shop/shop/e2e/cart.spec.ts", line=9)
    run = run_of(failed("a,b\n::error::100% `x|y`", test=place), MIXED[0])
    first, _ = annotations(run)
    assert first.startswith("::error file=e2e/cart.spec.ts,line=9,title=In the app%3A cart.spec.ts%3A3 \u203a a%2Cb ")
    assert "\n" not in first
    show_run(run)
    assert not re.search(r"^\s*::", capsys.readouterr().out, re.MULTILINE)
    assert all(len(re.findall(r"(?<!\\)\|", row)) == 5 for row in as_markdown(run).splitlines() if row.startswith("|"))
