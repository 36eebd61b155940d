"""The diagnosis of one incident and the causes of a whole test run, in the words that the terminal uses."""

from collections.abc import Mapping
from pathlib import Path

from crosscause.analysis.result import Analysis, RankedCause
from crosscause.triage import sentences
from crosscause.triage.grouping import DiagnosedRun, DiagnosedTest, Group
from crosscause.viewer.listing import Document


def analysis_document(analysis: Analysis) -> Document:
    return {
        **analysis.model_dump(exclude={"joins", "blocks"}),
        "alternatives": [_alternative(other) for other in analysis.alternatives],
        "collect": sentences.to_collect(analysis),
        "headline": sentences.HEADLINES[analysis.verdict],
        "sureness": sentences.sureness(analysis),
        "others_heading": sentences.others_heading(analysis),
        "basis": sentences.basis(analysis),
    }


def _alternative(cause: RankedCause) -> Document:
    said = {
        "title": sentences.triple(cause),
        "sureness": sentences.confidence(cause),
        "against": sentences.against(cause),
    }
    return cause.model_dump() | said


def causes_document(run: DiagnosedRun, case_keys: Mapping[Path, str]) -> Document:
    """`case_keys` gives the key of each test's case, by the case's folder."""
    return {
        "headline": sentences.headline(run),
        "other_tests": sentences.other_tests(run),
        "counts": run.counts,
        "warnings": sentences.warnings(run),
        "groups": [_group(group, case_keys) for group in run.groups],
    }


def _group(group: Group, case_keys: Mapping[Path, str]) -> Document:
    is_known = group.kind != "unknown"
    return {
        "kind": group.kind,
        "title": sentences.KINDS[group.kind],
        "history": sentences.history(group),
        "summary": group.analysis.summary if is_known else sentences.UNKNOWN_OUTCOME,
        "analysis": analysis_document(group.analysis) if is_known else None,
        "tests": [_test(test, case_keys) for test in group.tests],
    }


def _test(test: DiagnosedTest, case_keys: Mapping[Path, str]) -> Document:
    place = f"{test.file}:{test.line}" if test.file and test.line else test.file or ""
    # A trace's own title begins with the place.
    head, _, rest = test.title.partition(" \u203a ")
    return {
        "case": test.subject and case_keys.get(test.subject.case.folder),
        "title": rest if rest and place.endswith(head) else test.title,
        "place": place,
        "failed_at": sentences.failed_at(test),
        "project": test.project,
        "outcome": test.outcome,
        "differences": [link.model_dump() for link in test.differences],
    }
