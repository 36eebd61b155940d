"""What the terminal and Markdown forms of a diagnosis both say."""

from collections import Counter

from crosscause.analysis.grouping import Group
from crosscause.analysis.result import Analysis, RankedCause
from crosscause.analysis.text.phrasing import duration
from crosscause.cases.diagnosis import Block
from crosscause.plurals import several

HEADLINES = {
    "cause_found": "Cause found",
    "healthy": "Healthy",
    "stale_test": "Stale test",
    "test_fault": "Fault in the test",
    "setup_fault": "Fault in the set-up",
    "insufficient_evidence": "Not enough evidence",
}
_RULES = {
    "response_trace_id": "the reply's trace id",
    "request_trace_id": "the request's trace id",
    "request_id": "request id",
    "method_path_time": "method, path and time",
    "method_path_order": "method, path and order",
}
_SKEW_WORTH_SAYING_MS = 100


def triple(cause: RankedCause) -> str:
    return f"{cause.component} · {cause.layer} · {cause.type}"


def confidence(cause: RankedCause) -> str:
    return f"{cause.confidence:.0%}" if cause.confidence >= 0.01 else "under 1%"


def others_heading(analysis: Analysis) -> str:
    return "Also noticed" if analysis.verdict == "healthy" else "Less likely"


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
        cost = "" if model.dollars is None else f", ${model.dollars:.4f}"
        sentences.append(f"Answered by {model.name} ({model.tokens:,} tokens{cost}).")
    return " ".join(sentences)


def overview(groups: list[Group]) -> str:
    tests, causes = sum(len(group.tests) for group in groups), sum(bool(group.analysis.causes) for group in groups)
    verdicts = Counter(test.analysis.verdict for group in groups for test in group.tests)
    parts = [
        several(causes, "cause"),
        verdicts["stale_test"] and f"{verdicts['stale_test']} stale",
        verdicts["insufficient_evidence"] and f"{verdicts['insufficient_evidence']} unexplained",
    ]
    return f"{several(tests, 'failed test')}: {', '.join(part for part in parts if part)}"


def titles(group: Group) -> list[str]:
    return [test.title + (" (passed on retry)" if test.passed_on_retry else "") for test in group.tests]
