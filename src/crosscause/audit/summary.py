"""Everything that the report says, as data."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from operator import attrgetter

from more_itertools import map_reduce

from crosscause.audit.agreement import RaterAgreement, agreement_of
from crosscause.audit.findings import KINDS
from crosscause.audit.labels import AuditLabels
from crosscause.audit.rates import Rates, rates_of
from crosscause.audit.results import AuditedRun
from crosscause.audit.taxonomy import CATEGORIES, STAGES, TIERS, Stage
from crosscause.cases.taxonomy import Strict
from crosscause.scoring.proportions import Share, wilson


class StageSummary(Strict):
    stage: Stage
    remedy: str
    findings: dict[str, int]
    """How many runs have each kind."""


class Breakdown(Strict):
    """Why the genuine failures failed."""

    failures: int
    tiers: dict[int, Share]
    categories: dict[str, Share]


class Review(Strict):
    sampled: int
    judged: int
    """Judgements that gave a label."""
    unreadable: int
    """Replies that held no label."""
    unanswered: int
    """Judgements still owed, after an outage or at the spending limit."""
    judge_dollars: float | None
    queued: int
    awaiting_people: int


class AuditSummary(Rates):
    skipped: int
    success_of_all: Share
    """With every unscored and skipped run counted as a failure."""
    formats: dict[str, int]
    by_benchmark: list[Rates]
    by_agent: list[Rates]
    by_benchmark_and_agent: list[Rates]
    stages: list[StageSummary]
    detected_failures: Breakdown
    labelled_failures: Breakdown
    detected_failures_by_agent: dict[str, Breakdown] = {}
    labelled_failures_by_agent: dict[str, Breakdown] = {}
    maintainer_labels: dict[str, int] = {}
    """Labels that were not given blind. No rate uses them."""
    missing_evidence: dict[str, int]
    review: Review
    agreement: RaterAgreement


def summarise(
    runs: Sequence[AuditedRun], skipped: int, labels: AuditLabels, queued: Collection[str] = ()
) -> AuditSummary:
    def grouped(key: Callable[[AuditedRun], tuple[str | None, str | None]]) -> list[Rates]:
        groups = map_reduce(runs, key)
        return [rates_of(groups[names], labels, *names) for names in sorted(groups, key=str)]

    overall = rates_of(runs, labels)
    kinds = Counter(finding.kind for run in runs for finding in run.findings)
    found = map_reduce(kinds.most_common(), lambda count: KINDS[count[0]].stage, reducefunc=dict)
    return AuditSummary(
        **dict(overall),
        skipped=skipped,
        success_of_all=wilson(overall.passed, len(runs) + skipped),
        formats=Counter(run.format for run in runs),
        by_benchmark=grouped(lambda run: (run.benchmark, None)),
        by_agent=grouped(lambda run: (None, run.agent)),
        by_benchmark_and_agent=grouped(lambda run: (run.benchmark, run.agent)),
        stages=[
            StageSummary(stage=stage, remedy=STAGES[stage].remedy, findings=found.get(stage, {})) for stage in STAGES
        ],
        detected_failures=_breakdown(run.suggested_category for run in runs),
        labelled_failures=_breakdown(run.category for run in runs),
        detected_failures_by_agent=_by_agent(runs, attrgetter("suggested_category")),
        labelled_failures_by_agent=_by_agent(runs, attrgetter("category")),
        maintainer_labels=Counter(run.maintainer_label for run in runs if run.maintainer_label),
        missing_evidence=dict(Counter(name for run in runs for name in run.missing).most_common()),
        review=_review(runs, labels, set(queued)),
        agreement=agreement_of(runs, labels),
    )


def _by_agent(runs: Sequence[AuditedRun], category: Callable[[AuditedRun], str | None]) -> dict[str, Breakdown]:
    failures = sorted(filter(category, runs), key=attrgetter("agent"))
    return map_reduce(failures, attrgetter("agent"), category, _breakdown)


def _breakdown(given: Iterable[str | None]) -> Breakdown:
    categories = list(filter(None, given))
    counts, total = Counter(categories), len(categories)
    tiers = Counter(CATEGORIES[name].tier for name in categories)
    return Breakdown(
        failures=total,
        tiers={tier: wilson(tiers[tier], total) for tier in TIERS if total},
        categories={name: wilson(counts[name], total) for name in CATEGORIES if total},
    )


def _review(runs: Sequence[AuditedRun], labels: AuditLabels, queued: Collection[str]) -> Review:
    design = labels.design
    judgements = [labels.judgement(*assignment) for assignment in design.assignments(runs)]
    judged = sum(bool(said and said.answers) for said in judgements)
    replied = sum(bool(said and said.is_final) for said in judgements)
    prices = [said.dollars for said in labels.judgements if said.reply or said.dollars]
    in_queue = [run for run in runs if run.id in queued]
    return Review(
        sampled=len(design.weights),
        judged=judged,
        unreadable=replied - judged,
        unanswered=len(judgements) - replied,
        judge_dollars=None if None in prices else sum(filter(None, prices)),
        queued=len(in_queue),
        awaiting_people=sum(run.labelled_by != "people" for run in in_queue),
    )
