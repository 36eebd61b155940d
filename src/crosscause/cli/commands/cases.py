import shlex
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from crosscause.cli.options import AsJson, CaseArgument, SuiteArgument, argument, option, print_json, show, switch
from crosscause.plurals import several

command = typer.Typer(help="List, check, label, mine and export cases.", no_args_is_help=True)


@command.command("list")
def list_(suite: SuiteArgument = "core", as_json: AsJson = False) -> None:
    """List a suite's cases, with their answers and the side of the evidence that each needs."""
    from crosscause.forge.checking.listing import list_cases
    from crosscause.ingest.distdebug import open_suite
    from crosscause.viewer.terminal.console import progress_bar, warn
    from crosscause.viewer.terminal.corpus import print_cases

    opened = open_suite(suite)
    warn(f"Skipped {message}" for message in opened.skipped)
    with progress_bar() as progress:
        rows = list_cases(opened, progress)
    show(rows, as_json, print_cases)


@command.command()
def check(
    suite: SuiteArgument = "core",
    clone: Annotated[list[str] | None, option("NAME=FOLDER", "A local clone to check gold blocks against.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check that a suite is whole, fair and free of leaks, and find the best score that each side allows."""
    from crosscause.forge.checking.checks import check_suite
    from crosscause.ingest.distdebug import open_suite
    from crosscause.viewer.terminal.console import progress_bar
    from crosscause.viewer.terminal.corpus import print_check
    from crosscause.workspace.repositories import name_clones

    opened = open_suite(suite)
    if clone:
        name_clones(clone, opened)
    with progress_bar() as progress:
        check = check_suite(opened, progress)
    show(check, as_json, print_check)
    if check.problems:
        raise typer.Exit(1)


@command.command()
def label(
    case: Annotated[str, argument("CASE", "An imported case's folder, or its id in the suite.")],
    suite: Annotated[Path, option("SUITE", "Your suite's folder. It is made if need be.", name="--suite")],
    causes: Annotated[
        list[str] | None,
        option("COMPONENT/LAYER/TYPE", "Other accepted forms may follow after commas.", name="--cause"),
    ] = None,
    healthy: Annotated[bool, switch("--healthy", "Nothing in the app was broken.")] = False,
    decoys: Annotated[
        list[str] | None, option("COMPONENT/LAYER/TYPE", "A real fault that did not cause the failure.", name="--decoy")
    ] = None,
    evidence: Annotated[list[str] | None, option("ID[,ID]", "Decisive evidence. Any one id of a list serves.")] = None,
    blocks: Annotated[list[str] | None, option("FILE:START-END", "Source lines at fault.", name="--block")] = None,
    description: Annotated[str, option("TEXT", "What went wrong.")] = "",
    author: Annotated[str | None, option("NAME", "Who states the answer.")] = None,
    group: Annotated[str | None, option("NAME", "Joins cases of one incident.")] = None,
    components: Annotated[Path | None, option("FILE", "The app's components, to add to the case's.")] = None,
    replace: Annotated[bool, switch("--replace", "Change the label that the case already has.")] = False,
    as_json: AsJson = False,
) -> None:
    """Give an imported case its answer, and add it to a private suite that `eval` can run."""
    from crosscause.ingest.components import read_components
    from crosscause.ingest.labelling import TypedLabel, label_case
    from crosscause.viewer.terminal.imports import show_label

    answer = TypedLabel(causes or (), healthy, decoys or (), evidence or (), blocks or (), description, author, group)
    stored, label = label_case(case, suite, answer, read_components(components) if components else (), replace)
    show({"id": stored.id, "suite": str(suite), "label": label}, as_json, lambda _: show_label(stored, label, suite))


@command.command()
def mine(
    repository: Annotated[str, argument("REPOSITORY", "A clone's folder, or a repository's address.")],
    fix: Annotated[str, argument("FIX", "The commit that fixed the bug.")],
    report: Annotated[str, argument("REPORT", "The bug report's file: text with the title first, or JSON.")],
    out: Annotated[Path, option("SUITE", "The suite to add the case to.")],
    base: Annotated[str | None, option("COMMIT", "The commit before the fix. Default: its first parent.")] = None,
    url: Annotated[str | None, option("URL", "The address to record in place of a local folder.", name="--url")] = None,
    issue: Annotated[str, option("KEY|URL", "The issue's key or address, for the leakage guard.")] = "",
    split: Annotated[str | None, option("NAME", "The split to put the case in.")] = None,
    attach: Annotated[list[Path] | None, option("FILE", "A log or picture. Repeatable.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a code case from a fix and its bug report. Its blocks are candidates until someone confirms them."""
    from crosscause.cases.suite import Suite
    from crosscause.forge.mining.miner import giveaways, mine_case
    from crosscause.ingest.bug_report import read_bug_report
    from crosscause.viewer.terminal import console
    from crosscause.viewer.terminal.locate import print_block

    text, attached = read_bug_report(report)
    with console.progress_bar() as progress:
        case, label = mine_case(
            Suite.open_or_new(out),
            repository,
            fix,
            text,
            base=base,
            url=url,
            issue=issue,
            split=split,
            attachments=[*attached, *(attach or ())],
            progress=progress,
        )
    blocks, warnings = label.block_sets[0], giveaways(text, label)
    if as_json:
        print_json({"id": case.id, "suite": out, "confirmed": False, "blocks": blocks, "warnings": warnings})
        return
    console.out.print(f"Added case {case.id}, unreviewed. The fix changes:")
    for number, block in enumerate(blocks, 1):
        print_block(number, block)
    console.warn(warnings, console.out)
    console.out.print("Keep the blocks that cause the bug with:")
    confirm = shlex.join(["crosscause", "cases", "confirm", str(out), case.id])
    console.say(f"  {confirm} --author NAME [--keep N]...")


@command.command()
def confirm(
    suite: Annotated[str, argument("SUITE", "The suite's folder.")],
    case: Annotated[str, argument("CASE", "The id of a mined case.")],
    author: Annotated[str, option("NAME", "The person or model that reviewed it.")],
    keep: Annotated[list[int] | None, option("N", "A causal block's number. Repeatable. Default: all.")] = None,
    as_json: AsJson = False,
) -> None:
    """Confirm which of a mined case's candidate blocks cause its bug."""
    from crosscause.cases.suite import Suite
    from crosscause.forge.mining.miner import confirm_case
    from crosscause.viewer.terminal.console import out
    from crosscause.viewer.terminal.locate import print_block

    blocks = confirm_case(Suite.open(suite), case, author, keep or ()).block_sets[0]
    if as_json:
        print_json({"id": case, "suite": suite, "confirmed": True, "blocks": blocks})
        return
    out.print(f"Confirmed case {case}, with:")
    for number, block in zip(sorted(set(keep)) if keep else count(1), blocks, strict=False):
        print_block(number, block)


@command.command()
def export(
    case: CaseArgument,
    out: Annotated[Path, option("FOLDER", "A new folder.")],
    as_json: AsJson = False,
) -> None:
    """Copy one case whole out of its suite, without its label."""
    from crosscause.cases.suite import find_case

    exported = find_case(case).export(out)
    said = f"Exported case {exported.id} ({several(len(exported.manifest.files), 'file')}) to {out}"
    show({"id": exported.id, "case": out}, as_json, said)
