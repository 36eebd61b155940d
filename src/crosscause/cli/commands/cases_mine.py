import shlex
from pathlib import Path
from typing import Annotated

import typer

from crosscause.cli.options import AsJson, print_json


def command(
    repository: Annotated[
        str, typer.Argument(metavar="REPOSITORY", help="A clone's folder, or a repository's address.")
    ],
    fix: Annotated[str, typer.Argument(metavar="FIX", help="The commit that fixed the bug.")],
    report: Annotated[
        str, typer.Argument(metavar="REPORT", help="The bug report's file: text with the title first, or JSON.")
    ],
    out: Annotated[Path, typer.Option(metavar="SUITE", help="The suite to add the case to.")],
    base: Annotated[
        str | None, typer.Option(metavar="COMMIT", help="The commit before the fix. Default: its first parent.")
    ] = None,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="The address to record in place of a local folder.")
    ] = None,
    issue: Annotated[
        str, typer.Option(metavar="KEY|URL", help="The issue's key or address, for the leakage guard.")
    ] = "",
    split: Annotated[str | None, typer.Option(metavar="NAME", help="The split to put the case in.")] = None,
    attach: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="A log or picture. Repeatable.")] = None,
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
    for warning in warnings:
        console.out.print(warning, style="yellow")
    console.out.print("Keep the blocks that cause the bug with:")
    confirm = shlex.join(["crosscause", "cases", "confirm", str(out), case.id])
    console.out.print(f"  {confirm} --author NAME [--keep N]...", soft_wrap=True)
