from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Annotated

import typer

from crosscause.cli.options import AsJson, argument, option, show, switch
from crosscause.errors import InputError
from crosscause.plurals import several

_READING, _REVIEW = "Reading", "Judges and people"


def command(
    paths: Annotated[list[Path], argument("PATH", "Runs of any benchmark, or an audit's folder.")],
    out: Annotated[Path | None, option("DIR", "Keep the audit here. The same folder resumes.")] = None,
    tasks: Annotated[
        list[Path] | None, option("PATH", "Task files, or a suite, that lie elsewhere. Repeatable.", _READING)
    ] = None,
    scorer: Annotated[str | None, option("NAME", "Which of several scores is the verdict.", _READING)] = None,
    sample: Annotated[int | None, option("N", "Draw N runs for review (150 with judges).", _REVIEW, min=1)] = None,
    seed: Annotated[int | None, option("N", "The seed of the sample (0).", _REVIEW)] = None,
    judge: Annotated[list[str] | None, option("PROVIDER:MODEL", "A vision model. Name two.", _REVIEW)] = None,
    base_url: Annotated[list[str] | None, option("URL", "One address for all judges, or one each.", _REVIEW)] = None,
    ablation: Annotated[bool, switch("--ablation", "Also ask the judges without screenshots.", _REVIEW)] = False,
    max_dollars: Annotated[float | None, option("X", "Spend at most this much now.", _REVIEW, min=0)] = None,
    check_share: Annotated[
        float | None, option("X", "The share of agreements that people check (0.4).", _REVIEW, min=0, max=1)
    ] = None,
    labels: Annotated[
        list[Path] | None, option("PATH", "A filled sheet, a copy of the queue, or labels as CSV. Repeatable.", _REVIEW)
    ] = None,
    author: Annotated[str | None, option("NAME", "Whose labels they are, where a row does not say.", _REVIEW)] = None,
    as_json: AsJson = False,
) -> None:
    """Find the wrong verdicts of a benchmark, and say why its agents really fail."""
    from crosscause.agents.providers import ModelSettings
    from crosscause.audit.auditing import AuditOptions, folder_for, run_audit
    from crosscause.viewer.terminal.audit import show_audit, show_problems
    from crosscause.viewer.terminal.console import err, progress_bar

    names, addresses = judge or [], base_url or [""]
    if not names and (base_url or max_dollars is not None):
        raise InputError("--base-url and --max-dollars are for judges. Name them with --judge, or drop these.")
    if len(addresses) not in (1, len(names)):
        raise InputError(f"{len(addresses)} addresses for {several(len(names), 'judge')}. Give one, or one for each.")
    judges = [ModelSettings(name=name, base_url=address or None) for name, address in zip(names, cycle(addresses))]
    options = AuditOptions(
        out=out,
        tasks=tasks or (),
        scorer=scorer,
        sample=sample,
        seed=seed,
        check_share=check_share,
        judges=judges,
        ablation=ablation,
        max_dollars=max_dollars,
        labels=labels or (),
        author=author,
    )
    try:
        with progress_bar() as progress:
            audit = run_audit(paths, options, progress)
    except KeyboardInterrupt:
        if names:
            err.print("Interrupted. The judgements so far are kept, and the same command goes on from them.")
        raise
    show(audit, as_json, partial(show_audit, folder=folder_for(paths, out)))
    show_problems(audit)
    if audit.summary.review.unanswered:
        raise typer.Exit(1)
