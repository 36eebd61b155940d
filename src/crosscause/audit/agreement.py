"""How far raters agree, how judges and detectors compare with people, and what screenshots add."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise, product
from operator import itemgetter

from more_itertools import map_reduce

from crosscause.audit.labels import AuditLabels
from crosscause.audit.results import AuditedRun
from crosscause.audit.taxonomy import WRONG_LABELS
from crosscause.cases.taxonomy import Strict
from crosscause.review.items import Answers
from crosscause.review.labels import author_key
from crosscause.scoring.agreement import cohen_kappa, fleiss_kappa, raw_agreement
from crosscause.scoring.proportions import Share, detection, wilson

DETECTORS = "detectors"
_QUESTIONS = ("verdict", "category")
_BANDS = (0, 0.1, 0.25, 0.5, 0.75, 1)
# PASS and FAIL have labels of their own. Left so, raters would seem to agree on a verdict that they were told.
_ALIKE = {"genuine_success": "genuine_failure", "false_pass": "false_negative"}

Ratings = Mapping[str, Answers]
"""One rater's answers, by run."""


class CohenKappa(Strict):
    """Cohen's kappa."""

    raters: tuple[str, str]
    question: str
    runs: int
    raw: float | None
    kappa: float | None


class FleissKappa(Strict):
    """Fleiss' kappa."""

    raters: str
    question: str
    runs: int
    kappa: float | None


class Calibration(Strict):
    """Against the people's settled labels. Precision and recall are for finding wrong verdicts."""

    rater: str
    runs: int
    raw: float | None
    kappa: float | None
    precision: float | None
    recall: float | None


class Band(Strict):
    suspicion: tuple[float, float]
    wrong: Share


class Ablation(Strict):
    """One judge on the runs that it labelled both with and without their screenshots."""

    judge: str
    runs: int
    changed: int
    false_negatives_with: int
    false_negatives_without: int


class RaterAgreement(Strict):
    pairs: list[CohenKappa]
    panels: list[FleissKappa]
    calibration: list[Calibration]
    suspicion: list[Band]
    ablation: list[Ablation]
    pairs_without_screenshots: list[CohenKappa]


def agreement_of(runs: Sequence[AuditedRun], given: AuditLabels) -> RaterAgreement:
    models: dict[str, dict[str, Answers]] = defaultdict(dict)
    people: dict[str, dict[str, Answers]] = defaultdict(dict)
    spellings: dict[str, str] = {}
    for run in runs:
        for name, answers in given.of_models(run.id).items():
            models[name][run.id] = answers
        for label in given.people.get(run.id, []):
            people[spellings.setdefault(author_key(label.author), label.author)][run.id] = label.answers
    blind = {
        judge: {run.id: said for run in runs if (said := given.answers(run.id, judge, screenshots=False))}
        for judge in given.design.judges
    }
    settled = [run for run in runs if run.labelled_by == "people"]
    truth = {run.id: {"verdict": run.label or ""} for run in settled}
    suggested = {run.id: {"verdict": run.suggested or ""} for run in runs}
    panels = {"models": models, "people": people} | ({"all": models | people} if models and people else {})
    return RaterAgreement(
        pairs=list(_pairs(models | people)),
        panels=[panel for name, raters in panels.items() for panel in _panels(name, raters)],
        calibration=[
            _calibration(name, said, truth) for name, said in {DETECTORS: suggested, **models}.items() if truth
        ],
        suspicion=list(_bands(settled)),
        ablation=[_ablation(judge, models.get(judge, {}), said) for judge, said in blind.items() if said],
        pairs_without_screenshots=list(_pairs(blind)),
    )


def _side_by_side(first: Ratings, second: Ratings, question: str) -> tuple[list[str], list[str]]:
    both = [run_id for run_id, answers in first.items() if question in answers and question in second.get(run_id, {})]
    return [_answer(first[run_id], question) for run_id in both], [_answer(second[run_id], question) for run_id in both]


def _answer(answers: Answers, question: str) -> str:
    return _ALIKE.get(answers[question], answers[question])


def _pairs(raters: Mapping[str, Ratings]) -> Iterator[CohenKappa]:
    for question, (one, other) in product(_QUESTIONS, combinations(raters, 2)):
        first, second = _side_by_side(raters[one], raters[other], question)
        if first:
            raw, kappa = raw_agreement(first, second), cohen_kappa(first, second)
            yield CohenKappa(raters=(one, other), question=question, runs=len(first), raw=raw, kappa=kappa)


def _panels(name: str, raters: Mapping[str, Ratings]) -> Iterator[FleissKappa]:
    by_run = map_reduce(
        (rating for ratings in raters.values() for rating in ratings.items()), itemgetter(0), itemgetter(1)
    )
    for question in _QUESTIONS:
        given = ([_answer(answers, question) for answers in said if question in answers] for said in by_run.values())
        if shared := [labels for labels in given if len(labels) > 1]:
            yield FleissKappa(raters=name, question=question, runs=len(shared), kappa=fleiss_kappa(shared))


def _calibration(name: str, ratings: Ratings, truth: Ratings) -> Calibration:
    said, true = _side_by_side(ratings, truth, "verdict")
    found = detection([label in WRONG_LABELS for label in said], [label in WRONG_LABELS for label in true])
    raw, kappa = raw_agreement(said, true), cohen_kappa(said, true)
    return Calibration(rater=name, runs=len(said), raw=raw, kappa=kappa, precision=found.precision, recall=found.recall)


def _bands(settled: Sequence[AuditedRun]) -> Iterator[Band]:
    for low, high in pairwise(_BANDS):
        if within := [run for run in settled if low <= run.suspicion < high or run.suspicion == high == 1]:
            yield Band(
                suspicion=(low, high), wrong=wilson(sum(run.label in WRONG_LABELS for run in within), len(within))
            )


def _ablation(judge: str, sighted: Ratings, blind: Ratings) -> Ablation:
    both = [(sighted[run_id]["verdict"], blind[run_id]["verdict"]) for run_id in blind if run_id in sighted]
    return Ablation(
        judge=judge,
        runs=len(both),
        changed=sum(seeing != without for seeing, without in both),
        false_negatives_with=sum(seeing == "false_negative" for seeing, _ in both),
        false_negatives_without=sum(without == "false_negative" for _, without in both),
    )
