from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from crosscause.cli.options import AsJson, BaseUrlOption, option, print_json, show, switch
from crosscause.errors import InputError, needs_extra


def command(
    out: Annotated[Path, option("SUITE", "The suite to make. The same one resumes.")],
    seed: Annotated[
        int | None, option("N", "Decides the cases. Default: a secret one, kept with the labels.", min=0)
    ] = None,
    count: Annotated[int, option("N", "How many cases the suite should have.", min=1)] = 24,
    target: Annotated[
        list[str] | None, option("NAME|FILE", "An app to capture from. Repeatable. Default: the bundled apps.")
    ] = None,
    fault: Annotated[
        list[str] | None, option("ID", "Make only cases with this fault, and leave all others alone. Repeatable.")
    ] = None,
    test_share: Annotated[
        float, option("SHARE", "The least share of the suite that is dealt to `test`.", min=0, max=1)
    ] = 0.4,
    repeat_core: Annotated[bool, switch("--repeat-core", "Also make cases that the public `core` suite has.")] = False,
    concurrency: Annotated[int, option("N", "Scenarios at a time.", min=1, max=256)] = 2,
    scheduler: Annotated[
        str | None, option("ADDRESS", "Capture on this Dask scheduler's workers. Raise --concurrency too.")
    ] = None,
    model: Annotated[str | None, option("PROVIDER:MODEL", "Let this model propose the scenarios.")] = None,
    reviewer: Annotated[
        list[str] | None, option("PROVIDER:MODEL", "Review each case before admitting it. Up to three models.")
    ] = None,
    base_url: BaseUrlOption = None,
    reprove: Annotated[
        bool, switch("--reprove", "Make nothing: run the suite's experiments again, and list stale cases.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Propose, capture, prove and admit new cases."""
    from crosscause.cases.suite import Suite
    from crosscause.concurrency import run_interruptibly
    from crosscause.lab.targets.target import Target, bundled_targets
    from crosscause.viewer.terminal.console import progress_bar
    from crosscause.viewer.terminal.forge import print_funnel, print_novelty, print_reproof, print_unused_faults

    with needs_extra("capture"):
        from crosscause.forge.novelty import novelty_of
        from crosscause.forge.pipeline import ForgeOptions, forge_suite
        from crosscause.forge.proving.reprove import reprove as prove_again
    if reprove:
        if scheduler:
            raise InputError("--reprove runs on this machine only. Leave out --scheduler.")
        if fault:
            raise InputError("--reprove checks the whole suite. Leave out --fault.")
        with progress_bar() as progress:
            reproof = run_interruptibly(prove_again(Suite.open(out), concurrency, progress))
        show(reproof, as_json, print_reproof)
        raise typer.Exit(1 if reproof.stale else 0)
    named = map(Target.find, target) if target else map(Target.open, bundled_targets())
    targets = list({each.reference: each for each in named}.values())
    asked = ForgeOptions(
        seed, count, repeat_core, concurrency, scheduler, model, reviewer or (), base_url, test_share, fault or ()
    )
    with progress_bar() as progress:
        suite, funnel = run_interruptibly(forge_suite(out, targets, asked, progress))
    novelty, splits = novelty_of(suite), Counter(case.manifest.split or "none" for case in suite)
    if as_json:
        print_json({"suite": out, "cases": len(suite), "splits": splits, "novelty": novelty, "funnel": funnel})
    else:
        print_funnel(funnel, suite, count, splits)
        print_unused_faults(targets)
        print_novelty(novelty if any(each.reference in bundled_targets() for each in targets) else {}, suite)
    if len(suite) < count:
        raise typer.Exit(1)
