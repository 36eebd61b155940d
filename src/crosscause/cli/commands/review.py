import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from crosscause.cli.options import AsJson, BaseUrlOption, SuiteArgument, argument, option, show
from crosscause.errors import InputError
from crosscause.plurals import several

if TYPE_CHECKING:
    from crosscause.cases.suite import Suite

command = typer.Typer(help="Have a suite's labels reviewed blind, by models or people.", no_args_is_help=True)

OwnSuite = Annotated[str, argument("SUITE", "The suite whose labels take the review.")]
Sample = Annotated[int | None, option("N", "A sample of this size, by family and app. Default: all.", min=1)]
Seed = Annotated[int, option("N", "Another seed draws another sample.", min=0)]
Out = Annotated[Path, option("FOLDER", "A new folder.")]


@command.command()
def models(
    suite: OwnSuite,
    model: Annotated[list[str], option("PROVIDER:MODEL", "Up to three: two reviewers, a senior.")],
    base_url: BaseUrlOption = None,
    sample: Sample = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Let two models review each case blind, and a third rule on it."""
    from crosscause.concurrency import run_interruptibly
    from crosscause.review.cases.panel import Panel
    from crosscause.review.cases.sample import stratified_sample
    from crosscause.review.cases.storage import label_of, store
    from crosscause.viewer.terminal.console import progress_bar

    opened = _own_suite(suite)
    case_ids = stratified_sample(opened, sample, seed, as_first_drawn=True)
    opened.verify(case_ids)

    async def review_all() -> None:
        async with Panel.open(model, base_url) as panel:
            with progress_bar() as progress:
                for done, case_id in enumerate(case_ids):
                    progress("Reviewing", done, len(case_ids))
                    store(opened, await panel.review(opened.case(case_id), label_of(opened, case_id)))

    run_interruptibly(review_all())
    report(suite, as_json)


@command.command()
def export(
    out: Out,
    suite: SuiteArgument = "core",
    sample: Sample = None,
    seed: Seed = 0,
    to: Annotated[Literal["reviewer", "senior", "person"], option(None, "Whom it is for.")] = "reviewer",
    as_json: AsJson = False,
) -> None:
    """Write blind packets for reviewers, packets for the senior, or a queue for a person's check."""
    from crosscause.cases.suite import Suite
    from crosscause.review.cases.human_check import queue_for_people
    from crosscause.review.cases.packets import awaiting_senior, export_packets
    from crosscause.review.cases.sample import stratified_sample

    opened = Suite.open(suite)
    case_ids = awaiting_senior(opened) if to == "senior" else stratified_sample(opened, sample, seed)
    if not case_ids:
        needed = "its blind reviews and no ruling" if to == "senior" else "a label and a journey"
        raise InputError(f"{suite}: no case has {needed}, so there is nothing to export.")
    if to == "person":
        queue_for_people(opened, case_ids, out)
        done = f"Queued {several(len(case_ids), 'case')}. Check them with: crosscause view {shlex.quote(str(out))}"
    else:
        export_packets(opened, case_ids, out, for_senior=to == "senior")
        done = f"Wrote {several(len(case_ids), 'packet')}. The instructions are in {out / 'README.md'}"
    show({"out": out, "to": to, "cases": case_ids}, as_json, done)


@command.command("import")
def import_(
    suite: OwnSuite,
    folder: Annotated[Path, argument("FOLDER", "One author's answers, or a person's queue.")],
    author: Annotated[str | None, option("NAME", "Who wrote the answers.")] = None,
    rater: Annotated[Literal["model", "person"] | None, option(None, "What the author is.")] = None,
    as_json: AsJson = False,
) -> None:
    """Store answers, rulings or people's checks in the labels."""
    from crosscause.review.cases.human_check import import_checks
    from crosscause.review.cases.packets import import_answers
    from crosscause.review.queue import INDEX, Queue

    if (folder / INDEX).exists():
        counts = import_checks(_own_suite(suite), Queue.open(folder))
    elif author and rater:
        counts = import_answers(_own_suite(suite), folder, author, rater)
    else:
        raise InputError(f"{folder}: answers are stored with their author. Pass --author NAME --rater model|person.")
    stored = ", ".join(f"{name} {count}" for name, count in sorted(counts.items())) or "nothing"
    show({"suite": suite, "stored": counts}, as_json, f"Stored: {stored}")


@command.command()
def report(suite: SuiteArgument = "core", as_json: AsJson = False) -> None:
    """Show how far the reviewers agreed with the labels and with each other."""
    from crosscause.cases.suite import Suite
    from crosscause.review.cases.agreement import agreement_in
    from crosscause.viewer.terminal.reviews import print_agreement

    show(agreement_in(Suite.open(suite)), as_json, print_agreement)


def _own_suite(place: str) -> "Suite":
    """A bundled suite's name will not do, since a review changes labels and can remove cases."""
    from crosscause.cases.suite import Suite

    suite = Suite.open(place)
    if suite.folder != Path(place):
        raise InputError(f"{place}: is bundled, and a review would change it. Copy {suite.folder}, and give the copy.")
    return suite
