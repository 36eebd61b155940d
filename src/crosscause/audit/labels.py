"""Everything that people and judges have said about the runs, and the label that it settles for each."""

from collections.abc import Iterable, Sequence

from crosscause.audit.results import AuditedRun, Design, Judgement, PersonLabel
from crosscause.audit.review_items import questions_for
from crosscause.audit.sampling import Screening, screen
from crosscause.review.items import Answers
from crosscause.review.labels import ReviewLabel, author_key, majority, settle, standing


def _by_blindness(labels: Iterable[ReviewLabel]) -> tuple[list[ReviewLabel], list[ReviewLabel]]:
    """Split labels, given in time order. Whoever labelled a run on the audit's screen is never again blind to it."""
    blind: list[ReviewLabel] = []
    not_blind: list[ReviewLabel] = []
    informed = set()
    for label in labels:
        key = label.item_id, author_key(label.author)
        if not label.blind:
            informed.add(key)
        (not_blind if key in informed else blind).append(label)
    return blind, not_blind


class AuditLabels:
    def __init__(
        self, design: Design, judgements: Iterable[Judgement] = (), labels: Iterable[ReviewLabel] = ()
    ) -> None:
        self.design = design
        self.judgements = list(judgements)
        self._latest = {(said.run_id, said.judge, said.screenshots): said for said in self.judgements}
        in_time_order = sorted(labels, key=lambda label: label.time)
        blind, not_blind = _by_blindness(label for label in in_time_order if label.rater == "person")
        self.people, self.maintainers = standing(blind), standing(not_blind)
        self._other_models = standing(label for label in in_time_order if label.rater == "model")

    def judgement(self, run_id: str, judge: str, screenshots: bool = True) -> Judgement | None:
        return self._latest.get((run_id, judge, screenshots))

    def answers(self, run_id: str, judge: str, screenshots: bool = True) -> Answers | None:
        judgement = self.judgement(run_id, judge, screenshots)
        return judgement.answers if judgement else None

    def awaits_judges(self, run_id: str) -> bool:
        judgements = (self.judgement(run_id, judge) for judge in self.design.judges)
        return not all(judgement and judgement.is_final for judgement in judgements)

    def of_models(self, run_id: str) -> dict[str, Answers]:
        """The judges, and any model that labelled through the queue, which settles nothing."""
        judged = {judge: answers for judge in self.design.judges if (answers := self.answers(run_id, judge))}
        return {label.author: label.answers for label in self._other_models.get(run_id, [])} | judged

    def screening(self, run_id: str) -> Screening:
        return screen([self.answers(run_id, judge) for judge in self.design.judges])

    def settle(self, runs: Sequence[AuditedRun]) -> None:
        for run in runs:
            run.label = run.category = run.labelled_by = None
            run.people = [
                PersonLabel(
                    author=label.author,
                    blind=blind,
                    verdict=label.answers["verdict"],
                    category=label.answers.get("category"),
                    note=label.answers.get("note"),
                )
                for blind, labels in ((True, self.people), (False, self.maintainers))
                for label in labels.get(run.id, [])
            ]
            informed = [label.verdict for label in run.people if not label.blind]
            run.maintainer_label = majority(informed) if informed else None
            if run.passed is None:
                continue
            if run.id in self.people:
                run.labelled_by, votes = "people", [label.answers for label in self.people[run.id]]
            elif self.screening(run.id).verdict:
                run.labelled_by, votes = "judges", [self.answers(run.id, judge) or {} for judge in self.design.judges]
            else:
                continue
            settled = settle(questions_for(run.passed), votes)
            run.label, run.category = settled["verdict"], settled.get("category")
