"""A run's diagnosed tests, gathered by their cause."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from more_itertools import map_reduce

from crosscause.analysis.result import Analysis, ChainLink

if TYPE_CHECKING:
    from crosscause.ingest.report import FileReport
    from crosscause.ingest.test_reports.model import Outcome
    from crosscause.triage.baseline import History
    from crosscause.triage.inputs import Subject

Kind = Literal["app", "test", "setup", "unexplained", "flaky", "unknown", "passed"]
"""Whose fault a failure is, or why a test is not counted as failed. Groups are listed in this order."""
FAILED_KINDS: tuple[Kind, ...] = ("app", "test", "setup", "unexplained")
_ORDER: tuple[Kind, ...] = (*FAILED_KINDS, "flaky", "unknown", "passed")
_KIND_OF: dict[str, Kind] = {
    "cause_found": "app",
    "test_fault": "test",
    "stale_test": "test",
    "setup_fault": "setup",
    "insufficient_evidence": "unexplained",
    "healthy": "passed",
}
_PER_TEST = {
    "verdict",
    "summary",
    "confidence",
    "next_step",
    "test",
    "page",
    "causes",
    "alternatives",
    "chain",
    "blocks",
}


@dataclass
class DiagnosedTest:
    title: str
    analysis: Analysis
    outcome: "Outcome" = "failed"
    project: str = ""
    file: str | None = None
    line: int | None = None
    """Where the test is declared."""
    differences: Sequence[ChainLink] = ()
    """Between a flaky test's failed attempt and the one that passed."""
    source_lines: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The files that the analysis's blocks lie in."""
    source_given: bool = False
    subject: "Subject | None" = None

    @property
    def kind(self) -> Kind:
        if self.outcome == "flaky":
            return "flaky"
        kind = _KIND_OF[self.analysis.verdict]
        may_have_passed = self.outcome == "unknown" and self.subject and self.subject.test
        return "unknown" if may_have_passed and kind in ("unexplained", "passed") else kind

    @property
    def cause(self) -> str:
        """What tests of one group share. An unexplained test shares it only with itself in other projects and runs."""
        if self.kind == "unknown":
            return "unknown"
        test = self.subject and self.subject.test
        return self.analysis.fingerprint or f"test {test.key[:2] if test else self.title}"


@dataclass
class Group:
    """Tests that failed for one reason. The first is the one with the clearest evidence."""

    tests: list[DiagnosedTest]
    history: "History | None" = None

    @property
    def analysis(self) -> Analysis:
        return self.tests[0].analysis

    @property
    def kind(self) -> Kind:
        return self.tests[0].kind

    @property
    def is_new(self) -> bool:
        """Whether no earlier run had this cause, or there is no baseline."""
        return not (self.history and self.history.earlier_runs)


@dataclass
class DiagnosedRun:
    groups: list[Group]
    outcomes: "Mapping[Outcome, int]" = field(default_factory=dict)
    """Of all the tests that the files tell of. Empty for a single journey."""
    files: "Sequence[FileReport]" = ()
    warnings: Sequence[str] = ()

    @property
    def tests(self) -> list[DiagnosedTest]:
        return [test for group in self.groups for test in group.tests]

    @property
    def analysis(self) -> Analysis:
        """The first group's."""
        if self.groups:
            return self.groups[0].analysis
        return Analysis(verdict="healthy", summary="The runner counts no test as failed.", confidence=1)

    @property
    def is_single(self) -> bool:
        return not self.outcomes and len(self.tests) == 1

    @property
    def counts(self) -> dict[str, int]:
        """Failed tests and their causes, then the tests of each kind."""
        kinds = Counter(test.kind for test in self.tests)
        return {
            "failed": sum(kinds[kind] for kind in FAILED_KINDS),
            "causes": sum(group.kind in ("app", "test", "setup") for group in self.groups),
            **{kind: kinds[kind] for kind in _ORDER},
            "passed": self.outcomes.get("passed", kinds["passed"]),
            "skipped": self.outcomes.get("skipped", 0),
        }

    def has(self, conditions: Iterable[str]) -> bool:
        """Whether any group is of one of these kinds. `any` is every failure, and `new` one not seen before."""
        failed = [group for group in self.groups if group.kind in FAILED_KINDS]
        present = {group.kind for group in self.groups} | {"any" for _ in failed}
        return not (present | {"new" for group in failed if group.is_new}).isdisjoint(conditions)

    def to_json(self, headline: str) -> dict[str, Any]:
        """The `--json` document. Its top level is the first group's diagnosis, so that one test and many read alike."""
        numbered = list(enumerate(self.groups, 1))
        return {
            **self.analysis.model_dump(),
            "headline": headline,
            "counts": self.counts,
            "groups": [_group_document(number, group) for number, group in numbered],
            "tests": [_test_document(number, test) for number, group in numbered for test in group.tests],
            "files": [file.to_json() for file in self.files],
            "warnings": list(self.warnings),
        }


def _group_document(number: int, group: Group) -> dict[str, Any]:
    history = group.history
    return {
        "group": number,
        "kind": group.kind,
        **group.analysis.model_dump(include={"verdict", "summary", "confidence", "next_step", "fingerprint"}),
        "earlier_runs": history and history.earlier_runs,
        "first_seen": history and history.first_seen and history.first_seen.isoformat(),
        "tests": [test.title for test in group.tests],
    }


def _test_document(group: int, test: DiagnosedTest) -> dict[str, Any]:
    return {
        "title": test.title,
        "file": test.file,
        "line": test.line,
        "project": test.project,
        "group": group,
        "outcome": test.outcome,
        "passed_on_retry": test.outcome == "flaky",
        "differences": [link.model_dump() for link in test.differences],
        **test.analysis.model_dump(include=_PER_TEST),
    }


def group_by_cause(tests: Iterable[DiagnosedTest]) -> list[Group]:
    """Group the tests. Explained failures come first, the largest group at the top."""
    members = map_reduce(tests, lambda test: (test.kind, test.cause))
    groups = [Group(sorted(alike, key=lambda test: -test.analysis.confidence)) for alike in members.values()]
    return sorted(groups, key=lambda g: (max(_ORDER.index(g.kind), 2), -len(g.tests), _ORDER.index(g.kind)))
