"""What every printed form of a diagnosis says."""

from collections import Counter, defaultdict

from crosscause.analysis.result import Analysis, ChainLink, RankedCause
from crosscause.analysis.text.phrasing import duration
from crosscause.cases.diagnosis import Block
from crosscause.money import dollars
from crosscause.plurals import several
from crosscause.triage.grouping import DiagnosedRun, DiagnosedTest, Group, Kind

HEADLINES = {
    "cause_found": "Cause found",
    "healthy": "Healthy",
    "stale_test": "Stale test",
    "test_fault": "Fault in the test",
    "setup_fault": "Fault in the set-up",
    "insufficient_evidence": "Not enough evidence",
}
KINDS: dict[Kind, str] = {
    "app": "In the app",
    "test": "In the tests",
    "setup": "In the set-up",
    "unexplained": "Unexplained",
    "flaky": "Flaky",
    "unknown": "Outcome not recorded",
    "passed": "Passed",
}
UNKNOWN_OUTCOME = (
    "These traces do not say whether their tests passed, and no cause of a failure shows in them. "
    "Give the runner's report too: for pytest, the file of `--junitxml`."
)
_RULES = {
    "response_trace_id": "the reply's trace id",
    "request_trace_id": "the request's trace id",
    "request_id": "request id",
    "method_path_time": "method, path and time",
    "method_path_order": "method, path and order",
}
_SKEW_WORTH_SAYING_MS = 100


def triple(cause: RankedCause) -> str:
    if cause.verdict != "cause_found":
        return HEADLINES[cause.verdict]
    return f"{cause.component} · {cause.layer} · {cause.type}"


def confidence(cause: RankedCause) -> str:
    return f"{cause.confidence:.0%}" if cause.confidence >= 0.01 else "under 1%"


def others_heading(analysis: Analysis) -> str:
    return {"healthy": "Also noticed", "insufficient_evidence": "Leads"}.get(analysis.verdict, "Less likely")


def against(cause: RankedCause) -> str:
    return f"But {', and '.join(cause.doubts)}." if cause.doubts else ""


def place(block: Block) -> str:
    lines = f"{block.start_line}-{block.end_line}" if block.end_line > block.start_line else block.start_line
    return f"{block.file}:{lines}"


def basis(analysis: Analysis) -> str:
    """What the answer rests on: how requests were joined, the clocks, and whether there was a healthy run."""
    rules = Counter(join.rule for join in analysis.joins if join.rule)
    sentences = []
    if rules:
        ways = "; ".join(f"{count} by {_RULES[rule]}" for rule, count in rules.most_common())
        sentences.append(
            f"Joined {rules.total()} of {len(analysis.joins)} page and API requests to the backend ({ways})."
        )
    elif analysis.joins:
        sentences.append("From the browser's side alone: no request was joined to a span or a log line.")
    if (skew := analysis.clock_skew_ms) and abs(skew) >= _SKEW_WORTH_SAYING_MS:
        sentences.append(f"The backend's clock is {duration(abs(skew))} {'ahead' if skew > 0 else 'behind'}.")
    if analysis.compared_with_healthy:
        sentences.append("Compared with a healthy run.")
    if model := analysis.model:
        cost = "" if model.dollars is None else f", {dollars(model.dollars)}"
        sentences.append(f"Answered by {model.name} ({model.tokens:,} tokens{cost}).")
    return " ".join(sentences)


def headline(run: DiagnosedRun) -> str:
    """Such as "14 failed tests, 3 causes: 1 in the app, 1 in the tests, 1 in the set-up"."""
    counts, groups = run.counts, Counter(group.kind for group in run.groups)
    if not counts["failed"]:
        return f"{several(counts['unknown'], 'test')} may have failed" if counts["unknown"] else "No test failed"
    sides: tuple[Kind, ...] = ("app", "test", "setup")
    causes = ", ".join(f"{groups[side]} {KINDS[side].lower()}" for side in sides if groups[side])
    if not causes:
        return f"{several(counts['failed'], 'failed test')}, no cause found"
    unexplained = f"; {several(counts['unexplained'], 'test')} unexplained" if counts["unexplained"] else ""
    return f"{several(counts['failed'], 'failed test')}, {several(counts['causes'], 'cause')}: {causes}{unexplained}"


def other_tests(run: DiagnosedRun) -> str:
    """The tests that did not fail, such as "1 flaky, 40 passed, 2 skipped"."""
    names = {"flaky": "flaky", "passed": "passed", "skipped": "skipped", "unknown": "with no recorded outcome"}
    counts = run.counts
    return ", ".join(f"{counts[kind]:,} {name}" for kind, name in names.items() if counts[kind])


def history(group: Group) -> str:
    if group.history is None:
        return ""
    if group.is_new:
        return "new"
    return f"seen in {several(group.history.earlier_runs, 'earlier run')} since {group.history.first_seen}"


def test_name(test: DiagnosedTest) -> str:
    """With its file, line and project."""
    place = f"{test.file}:{test.line}" if test.file and test.line else test.file or ""
    in_title = place.rpartition("/")[2] in test.title
    name = test.title if in_title else f"{place} \u203a {test.title}"
    return f"{name} [{test.project}]" if test.project else name


def failed_at(test: DiagnosedTest) -> str:
    """The place of the call that failed, unless that is where the test is declared."""
    call = test.analysis.test
    if not (call and call.file and call.line) or test.analysis.verdict == "healthy":
        return ""
    file = call.file.replace("\\", "/")
    if test.file and f"/{file}".endswith(f"/{test.file}"):
        return "" if call.line == test.line else f"{test.file}:{call.line}"
    return f"{file}:{call.line}"


def sureness(analysis: Analysis) -> str:
    is_answer = analysis.verdict not in ("healthy", "insufficient_evidence")
    return f"confidence {analysis.confidence:.0%}" if is_answer and analysis.confidence else ""


def chain(analysis: Analysis) -> list[ChainLink]:
    """The chain of the first cause, without a link that only repeats the summary."""
    return [link for link in analysis.chain if link.text != analysis.summary or len(analysis.chain) > 1]


def page(analysis: Analysis) -> list[str]:
    """The page's title and address, and then what it showed, as far as the chain has not said them."""
    if not (seen := analysis.page):
        return []
    said = " ".join(link.text for link in analysis.chain)
    where = " at ".join(filter(None, [seen.title and f"“{seen.title}”", seen.url and f"`{seen.url}`"]))
    is_said = all(part in said for part in (seen.title, seen.url) if part)
    return [*([] if is_said else [where]), *(f"It showed “{notice}”" for notice in seen.notices if notice not in said)]


def warnings(run: DiagnosedRun) -> list[str]:
    """Each once, however many files and tests it applies to. A file that was left out may be why a cause was missed."""
    paths: dict[str, list[str]] = defaultdict(list)
    for file in run.files:
        for warning in file.warnings:
            paths[warning].append(file.path)
    return [*run.warnings, *(f"{_some_of(files)}: {warning}" for warning, files in paths.items())]


def _some_of(paths: list[str]) -> str:
    return f"{paths[0]} and {several(len(paths) - 1, 'other file')}" if paths[1:] else paths[0]


def to_collect(analysis: Analysis) -> list[str]:
    return [advice for advice in analysis.collect if advice not in analysis.next_step]


def no_source_lines(test: DiagnosedTest) -> list[str]:
    is_missed = test.source_given and not test.analysis.blocks and test.analysis.verdict != "healthy"
    return ["Nothing in the evidence leads into this source, so no lines are named."] if is_missed else []
