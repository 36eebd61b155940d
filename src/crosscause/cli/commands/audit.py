from pathlib import Path
from typing import Annotated, Any

import typer

from crosscause.cli.options import AsJson, print_json
from crosscause.errors import InputError
from crosscause.plurals import several


def _reading(name: str, metavar: str, description: str) -> Any:
    return typer.Option(name, metavar=metavar, help=description, rich_help_panel="Reading")


def _review(name: str, metavar: str | None, description: str, **limits: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=description, rich_help_panel="Judges and people", **limits)


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Runs of any benchmark, or an audit's folder.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the audit here. The same folder resumes.")
    ] = None,
    tasks: Annotated[
        list[Path] | None, _reading("--tasks", "PATH", "Task files, or a suite, that lie elsewhere. Repeatable.")
    ] = None,
    scorer: Annotated[str | None, _reading("--scorer", "NAME", "Which of several scores is the verdict.")] = None,
    sample: Annotated[int | None, _review("--sample", "N", "Draw N runs for review (150 with judges).", min=1)] = None,
    seed: Annotated[int | None, _review("--seed", "N", "The seed of the sample (0).")] = None,
    judge: Annotated[list[str] | None, _review("--judge", "PROVIDER:MODEL", "A vision model. Name two.")] = None,
    base_url: Annotated[
        list[str] | None, _review("--base-url", "URL", "One address for all judges, or one each.")
    ] = None,
    ablation: Annotated[bool, _review("--ablation", None, "Also ask the judges without screenshots.")] = False,
    max_dollars: Annotated[float | None, _review("--max-dollars", "X", "Spend at most this much now.", min=0)] = None,
    check_share: Annotated[
        float | None, _review("--check-share", "X", "The share of agreements that people check (0.4).", min=0, max=1)
    ] = None,
    labels: Annotated[
        list[Path] | None,
        _review("--labels", "PATH", "A filled sheet, a copy of the queue, or labels as CSV. Repeatable."),
    ] = None,
    author: Annotated[
        str | None, _review("--author", "NAME", "Whose labels they are, where a row does not say.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find the wrong verdicts of a benchmark, and say why its agents really fail."""
    from crosscause.agents.providers import ModelSettings
    from crosscause.audit.auditing import Options, folder_for, run_audit
    from crosscause.viewer.terminal.audit import show_audit, show_problems
    from crosscause.viewer.terminal.console import err, progress_bar

    names, addresses = judge or [], base_url or [""]
    if not names and (base_url or max_dollars is not None):
        raise InputError("--base-url and --max-dollars are for judges. Name them with --judge, or drop these.")
    if len(addresses) not in (1, len(names)):
        raise InputError(f"{len(addresses)} addresses for {several(len(names), 'judge')}. Give one, or one for each.")
    options = Options(
        out=out,
        tasks=tasks or (),
        scorer=scorer,
        sample=sample,
        seed=seed,
        check_share=check_share,
        judges=[
            ModelSettings(name=name, base_url=addresses[n % len(addresses)] or None) for n, name in enumerate(names)
        ],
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
    if as_json:
        print_json(audit)
    else:
        show_audit(audit, folder_for(paths, out))
    show_problems(audit)
    if audit.summary.review.unanswered:
        raise typer.Exit(1)
