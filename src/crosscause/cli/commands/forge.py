from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crosscause.cli.options import AsJson, BaseUrlOption, print_json
from crosscause.errors import InputError, needs_extra

if TYPE_CHECKING:
    from crosscause.forge.admission import Review
    from crosscause.forge.novelty import PublicCases
    from crosscause.forge.pipeline import Proposer
    from crosscause.lab.targets.target import Target


def command(
    out: Annotated[Path, typer.Option(metavar="SUITE", help="The suite to make. The same one resumes.")],
    seed: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Decides the cases. Default: a secret one, kept with the labels."),
    ] = None,
    count: Annotated[int, typer.Option(min=1, metavar="N", help="How many cases the suite should have.")] = 24,
    target: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|FILE", help="An app to capture from. Repeatable. Default: the bundled apps."),
    ] = None,
    repeat_core: Annotated[
        bool, typer.Option("--repeat-core", help="Also make cases that the public `core` suite has.")
    ] = False,
    concurrency: Annotated[int, typer.Option(min=1, max=256, metavar="N", help="Scenarios at a time.")] = 2,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Capture on this Dask scheduler's workers. Raise --concurrency too."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="PROVIDER:MODEL", help="Let this model propose the scenarios.")
    ] = None,
    reviewer: Annotated[
        list[str] | None,
        typer.Option(metavar="PROVIDER:MODEL", help="Review each case before admitting it. Up to three models."),
    ] = None,
    base_url: BaseUrlOption = None,
    reprove: Annotated[
        bool, typer.Option("--reprove", help="Make nothing: run the suite's experiments again, and list stale cases.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Propose, capture, prove and admit new cases."""
    from crosscause.cases.suite import Suite
    from crosscause.concurrency import run_interruptibly
    from crosscause.forge.funnel import Funnel
    from crosscause.forge.seed import seed_of
    from crosscause.lab.targets.target import Target, bundled_targets
    from crosscause.viewer.terminal.console import progress_bar
    from crosscause.viewer.terminal.forge import print_funnel, print_novelty, print_unused_faults

    if reprove:
        if scheduler:
            raise InputError("--reprove runs on this machine only. Leave out --scheduler.")
        _reprove(out, concurrency, as_json)
        return
    with needs_extra("capture"):
        from crosscause.forge.novelty import novelty_of, public_cases
        from crosscause.forge.pipeline import forge_suite
    named = map(Target.find, target) if target else map(Target.open, bundled_targets())
    targets = list({each.reference: each for each in named}.values())
    chosen_seed, avoid = seed_of(out) if seed is None else seed, None if repeat_core else public_cases()

    async def forge() -> tuple[Suite, Funnel]:
        async with AsyncExitStack() as stack:
            propose = await _proposer(stack, targets, out, chosen_seed, avoid, model, base_url)
            review = await _review_stage(stack, reviewer, base_url)
            return await forge_suite(
                out,
                targets,
                propose,
                seed=chosen_seed,
                count=count,
                concurrency=concurrency,
                scheduler=scheduler,
                review=review,
                progress=progress,
            )

    with progress_bar() as progress:
        suite, funnel = run_interruptibly(forge())
    novelty, splits = novelty_of(suite), Counter(case.manifest.split or "none" for case in suite)
    if as_json:
        print_json({"suite": out, "cases": len(suite), "splits": splits, "novelty": novelty, "funnel": funnel})
    else:
        print_funnel(funnel, suite, count, splits)
        print_unused_faults(targets)
        print_novelty(novelty if any(each.reference in bundled_targets() for each in targets) else {}, suite)
    if len(suite) < count:
        raise typer.Exit(1)


async def _proposer(
    stack: AsyncExitStack,
    targets: list["Target"],
    out: Path,
    seed: int,
    avoid: "PublicCases | None",
    model: str | None,
    base_url: str | None,
) -> "Proposer":
    from crosscause.cases.suite import Suite
    from crosscause.forge.proposing.seeded import SeededProposer
    from crosscause.forge.proving.injection import injections_in

    if model is None:
        recorded = injections_in(Suite.open_or_new(out)).values()
        return SeededProposer(targets, seed, avoid, [injection.scenario for injection in recorded])
    from crosscause.agents.model import Model
    from crosscause.agents.providers import ModelSettings
    from crosscause.forge.proposing.by_model import ModelProposer

    client = await stack.enter_async_context(Model(ModelSettings(name=model, base_url=base_url)))
    return ModelProposer(client, targets, out, seed, avoid)


async def _review_stage(stack: AsyncExitStack, reviewers: list[str] | None, base_url: str | None) -> "Review | None":
    if not reviewers:
        return None
    from crosscause.review.cases.panel import Panel

    return (await stack.enter_async_context(Panel.open(reviewers, base_url))).review


def _reprove(out: Path, concurrency: int, as_json: bool) -> None:
    from crosscause.cases.suite import Suite
    from crosscause.concurrency import run_interruptibly
    from crosscause.viewer.terminal.console import progress_bar
    from crosscause.viewer.terminal.forge import print_reproof

    with needs_extra("capture"):
        from crosscause.forge.proving.reprove import reprove
    with progress_bar() as progress:
        reproof = run_interruptibly(reprove(Suite.open(out), concurrency, progress))
    if as_json:
        print_json(reproof)
    else:
        print_reproof(reproof)
    if reproof.stale:
        raise typer.Exit(1)
