"""The agreement figures of a suite's review."""

from crosscause.plurals import several
from crosscause.review.cases.agreement import Agreement
from crosscause.viewer.terminal.console import out, plain_table, print_table, printable


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in sorted(counts.items())) or "none"


def print_agreement(agreement: Agreement) -> None:
    out.print(f"Reviewed blind: {agreement.reviewed} of {several(agreement.cases, 'case')}.", style="bold")
    if agreement.reviewers:
        table = plain_table("reviewer", "labelled by", numbers=("same as the label", "95% interval", "evidence cited"))
        for reviewer in agreement.reviewers:
            exact = reviewer.exact
            interval = f"{_percent(exact.low)} to {_percent(exact.high)}"
            cells = (f"{exact.count} of {exact.total}", interval, _percent(reviewer.evidence_cited))
            table.add_row(printable(reviewer.author), f"a {reviewer.rater}", *cells)
        out.print("", table, "")
    if len(agreement.reviewers) > 1:
        between = plain_table("between reviewers", numbers=("agreement", "Cohen's kappa"))
        for field, figures in agreement.between_reviewers.items():
            between.add_row(field, _percent(figures.raw), "-" if figures.kappa is None else f"{figures.kappa:.2f}")
        out.print(between, "")
    out.print(f"Senior's rulings: {_counts(agreement.rulings)}. Checks by people: {_counts(agreement.human_checks)}.")
    if agreement.objections:
        rows = [(said.case_id, said.answer, said.author, said.reason) for said in agreement.objections]
        out.print()
        print_table(("case", "called", "by", "reason"), rows, text_columns=4)
        out.print()
    if agreement.concerns:
        cases = several(len(agreement.concerns), "case")
        out.print(f"Reviewers noted concerns about {cases}; --json lists them.", style="dim")
