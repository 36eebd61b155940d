"""The leakage guard. An agent that names a bug's issue or fix is remembering the answer, not finding it."""

import re
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from crosscause.cases.attempt import Attempt
from crosscause.cases.case import Case
from crosscause.cases.label import Label
from crosscause.files import encodable, write_model
from crosscause.runs.store import Run
from crosscause.runs.traces import AgentTrace, trace_of

FLAGGED = "_flagged"
RERUNS = 3
MAX_FINDINGS = 20
_SNIPPET = 80

_REFERENCE = (
    r"(?:(?<!&)#|\b(?:issues?|pulls?|pull-requests|merge_requests|commits?)/|\b(?:pr|pull request|issue)[ \t]+#?"
    r"|\b(?:pr|issue)[ \t]+(?:view|diff|checkout)[ \t]+)"
)
_MEASURE = re.compile(r"(?:\b(?:lines?|offset|limit|head|tail|port)|_line\"?|-[nABC]|--lines)[\s:=]*$", re.IGNORECASE)
_HARNESS_LINE = re.compile(r"/home/|results/|(?:trajectory|diagnosis|output)_path")


class Leak(BaseModel):
    scope: str
    rule: str
    match: str
    snippet: str


class Flagged(BaseModel):
    format_version: int = 1
    attempt: Attempt
    findings: list[Leak]


@dataclass(frozen=True)
class Guard:
    """Finds a case's issue or fix in a trace. It ignores whatever the task itself says."""

    systems: frozenset[str]
    numbers: frozenset[str]
    commits: frozenset[str]

    @classmethod
    def of(cls, case: Case, label: Label | None) -> "Guard | None":
        if label is None or case.manifest.kind != "code":
            return None
        bug, issue, fix = (str(label.provenance.origin.get(key) or "") for key in ("bug", "issue", "fix"))
        keys = re.findall(r"\b([A-Z]{2,})-(\d+)\b", issue)
        numbers = {bug.rpartition("-")[2], *(number for _, number in keys)}
        numbers.update(re.findall(r"(?:issues?/|pull/|#)(\d+)", f"{issue} {fix}"), re.findall(r"^\d+$", issue))
        commits = {commit[:7] for commit in re.findall(r"(?:^|[@/=])([0-9a-f]{7,40})\b", fix)}
        app = case.manifest.app or ""
        task = " ".join([case.manifest.alert, *case.files("attachments")])
        return cls(
            systems=frozenset({app, app.rstrip("0123456789"), *(project for project, _ in keys)} - {""}),
            numbers=frozenset(numbers - {"", *re.findall(r"\d+", task)}),
            commits=frozenset(commit for commit in commits if commit not in task.lower()),
        )

    def findings(self, trace: AgentTrace) -> list[Leak]:
        commands = [text for _, arguments in trace.steps for text in _strings(arguments)]
        found = {}
        for scope, texts in (("command", commands), ("text", trace.said), ("output", trace.shown)):
            for text in texts:
                for rule, match in self._matches(text, scope):
                    snippet = encodable(text[max(0, match.start() - _SNIPPET) : match.end() + _SNIPPET])
                    found[rule, snippet] = Leak(scope=scope, rule=rule, match=match[0], snippet=snippet)
        return list(found.values())[:MAX_FINDINGS]

    def _matches(self, text: str, scope: str) -> Iterator[tuple[str, re.Match[str]]]:
        systems = "|".join(map(re.escape, sorted(self.systems)))
        for number in sorted(number for number in self.numbers if number in text):
            ending = rf"{re.escape(number)}(?![A-Za-z0-9])"
            for match in re.finditer(rf"(?<![A-Za-z0-9])(?:{systems})[-_ ]{ending}", text, re.IGNORECASE):
                if systems and not _in_a_path(text, match):
                    yield "issue_key", match
            yield from (("reference", match) for match in re.finditer(_REFERENCE + ending, text, re.IGNORECASE))
            if scope != "output" and len(number) >= 4:
                for match in re.finditer(rf"(?<![\w.,:/+#&-]){re.escape(number)}(?![\w.,:/-])", text):
                    if not _MEASURE.search(text[max(0, match.start() - 20) : match.start()]):
                        yield "number", match
        for commit in sorted(self.commits):
            yield from (("commit", match) for match in re.finditer(rf"\b{commit}[0-9a-f]*\b", text, re.IGNORECASE))


def _in_a_path(text: str, match: re.Match[str]) -> bool:
    """A harness names its folders after the bug, which is not the agent's doing."""
    before = text[max(0, match.start() - 500) : match.start()].rpartition("\n")[2]
    after = text[match.end() : match.end() + 500].partition("\n")[0]
    in_address = "://" in before.rpartition(" ")[2]
    return ((before.endswith("/") or after.startswith("/")) and not in_address) or bool(
        _HARNESS_LINE.search(before + after)
    )


def _strings(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict | list):
            pending += item.values() if isinstance(item, dict) else item


async def guarded(run: Run, guard: Guard | None, make_attempt: Callable[[], Awaitable[Attempt]]) -> Attempt:
    """Make an attempt, and make it afresh while it is flagged. One that stays flagged scores 0."""
    while True:
        attempt = await make_attempt()
        if guard is None or attempt.outcome == "infrastructure_error":
            return attempt
        trace = trace_of(run.journal(attempt.key))
        trace.said += _strings(attempt.diagnosis.model_dump() if attempt.diagnosis else None)
        if not (findings := guard.findings(trace)):
            return attempt
        number = len(list((run.folder / FLAGGED).glob(f"{attempt.key}.flagged-*.json"))) + 1
        name = f"{attempt.key}.flagged-{number}"
        write_model(run.folder / FLAGGED / f"{name}.json", Flagged(attempt=attempt, findings=findings))
        if number > RERUNS:
            reason = f"All {number} tries named the bug's issue or fix ({findings[0].match}). See {FLAGGED}/."
            return attempt.model_copy(update={"outcome": "invalid_submission", "reason": reason, "diagnosis": None})
        # It stays among the journals, so that what it cost still counts against the run's budget.
        if run.journal_path(attempt.key).exists():
            run.journal_path(attempt.key).replace(run.journal_path(name))


def flagged_count(run: Run) -> int:
    return len(list((run.folder / FLAGGED).glob("*.json")))
