"""Takes each failed test through the engine, on to its source lines, and past a model if one is given."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crosscause.analysis.engine import analyse
from crosscause.analysis.result import Analysis, ChainLink, ModelUse, RankedCause
from crosscause.cases.case import Case
from crosscause.cases.taxonomy import Component, resolve_component
from crosscause.errors import InputError
from crosscause.ingest.test_reports.model import Outcome
from crosscause.progress import Progress
from crosscause.redaction import mask
from crosscause.triage.flaky import differences
from crosscause.triage.grouping import DiagnosedRun, DiagnosedTest, group_by_cause
from crosscause.triage.inputs import GatheredRun, Subject
from crosscause.triage.runner_verdicts import runner_verdict

if TYPE_CHECKING:
    from crosscause.agents.providers import ModelSettings
    from crosscause.locate.index import SourceIndex
    from crosscause.triage.baseline import Baseline


@dataclass
class Diagnoser:
    progress: Progress
    components: Sequence[Component] = ()
    source: Path | None = None
    model: "ModelSettings | None" = None
    model_options: Mapping[str, Any] = field(default_factory=dict)
    _index: "SourceIndex | None" = None

    def __post_init__(self) -> None:
        """Refuse a missing key or a wrong folder before any slow work."""
        if self.model:
            self.model.key()
            self.model.address()
        if self.source:
            from crosscause.locate.indexing import open_index

            self._index = open_index(self.source, self.progress, deployed=True)

    def diagnose_run(self, inputs: GatheredRun, baseline: "Baseline | None" = None) -> DiagnosedRun:
        """Diagnose and group every subject. With a baseline, also say which causes are new, and add this run to it."""
        tests = []
        for done, subject in enumerate(inputs.subjects):
            self.progress("Diagnosing", done, len(inputs.subjects))
            tests.append(self.diagnose(subject))
        run = DiagnosedRun(group_by_cause(tests), inputs.outcomes, inputs.files, inputs.warnings)
        if baseline:
            started_at = (inputs.started_ns or time.time_ns()) // 10**9
            failures = [group for group in run.groups if group.kind not in ("passed", "unknown")]
            for group in failures:
                group.history = baseline.history(group.tests[0].cause, started_at)
            self.progress("Saving the baseline", 0, None)
            baseline.save(started_at, [group.tests[0].cause for group in failures], inputs.passing)
        return run

    def diagnose(self, subject: Subject) -> DiagnosedTest:
        case, test, journey = subject.case, subject.test, subject.case.evidence.journey
        components = [*self.components, *case.components]
        analysis = runner_verdict(case.evidence) or analyse(case.evidence, subject.healthy, components, subject.others)
        index = self._index or (own_index(case) if analysis.causes or self.model else None)
        if self.model:
            analysis = self._ask(self.model, subject, analysis)
        elif index:
            from crosscause.locate.journey import locate_causes

            analysis.blocks = locate_causes(index, case.evidence, analysis, healthy=subject.healthy)
        files = {block.file for block in analysis.blocks}
        lines = {path: index.file_lines(n) for n, path in enumerate(index.paths) if path in files} if index else {}
        outcome: Outcome = test.outcome if test else journey.status if journey else "unknown"
        place = test if test and test.file else journey
        return DiagnosedTest(
            title=subject.title,
            analysis=analysis,
            outcome=outcome,
            project=mask(test.project) if test else "",
            file=mask(place.file) if place and place.file else None,
            line=place.line if place else None,
            differences=differences(subject, components) if outcome == "flaky" else (),
            source_lines=lines,
            source_given=self._index is not None,
            subject=subject,
        )

    def _ask(self, model: "ModelSettings", subject: Subject, analysis: Analysis) -> Analysis:
        from crosscause.runs.single import investigate

        case = subject.case
        if subject.healthy is not case.healthy or (self.source and not subject.report):
            raise InputError(
                f"{case.folder}: a model sees only what one case holds. Give the original files of both runs, "
                "or import them together with --healthy and --source."
            )
        answer = investigate(case, model, self.model_options, self.progress)
        said = answer.diagnosis
        cited = [evidence_id for evidence_id in said.evidence_ids if case.evidence.find(evidence_id)]
        chain = [ChainLink(text=said.explanation, evidence_ids=cited)]
        ours = {(c.component, c.layer, c.type): c for c in reversed([*analysis.causes, *analysis.alternatives])}
        causes = []
        for cause in said.causes:
            component = resolve_component(cause.component, case.components)
            same = ours.pop((component, cause.layer, cause.type), None)
            causes.append(
                RankedCause(
                    component=component,
                    layer=cause.layer,
                    type=cause.type,
                    where=same.where if same else component,
                    confidence=said.confidence if said.confidence is not None else same.confidence if same else 0.5,
                    explanation=said.explanation,
                    evidence_ids=cited,
                    chain=[*(same.chain if same else analysis.chain[:1]), *chain],
                )
            )
        use = ModelUse(name=answer.model, tokens=answer.usage.tokens, dollars=answer.usage.dollars)
        return analysis.model_copy(
            update={
                "verdict": said.verdict,
                "summary": said.explanation,
                "confidence": causes[0].confidence if causes else said.confidence or 0.5,
                # The engine's advice and grouping hold only where the model agrees with it.
                **({} if _agrees(analysis, said.verdict, causes) else {"next_step": "", "fingerprint": ""}),
                "causes": causes,
                "alternatives": list(ours.values())[::-1],
                "chain": causes[0].chain if causes else chain,
                "blocks": said.blocks,
                "model": use,
            }
        )


def _agrees(analysis: Analysis, verdict: str, causes: list[RankedCause]) -> bool:
    components = [[cause.component for cause in each[:1]] for each in (analysis.causes, causes)]
    return verdict == analysis.verdict and components[0] == components[1]


def own_index(case: Case) -> "SourceIndex | None":
    """The index of the source that a case holds."""
    if not case.files("source"):
        return None
    from crosscause.locate.indexing import index_of, read_sources
    from crosscause.workspace.checkout import open_workspace

    with open_workspace(case) as workspace:
        index = index_of(read_sources(workspace, deployed=True))
    return index if len(index) else None
