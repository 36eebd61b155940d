"""An audit from end to end: examine the runs, sample, judge, queue for people, take their labels, report."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crosscause.agents.budget import Purse
from crosscause.agents.interruptions import RunBudgetSpent
from crosscause.agents.providers import ModelSettings
from crosscause.audit.examination import examine
from crosscause.audit.folder import QUEUE_TITLE, Audit, AuditFolder, AuditInputs
from crosscause.audit.judges import judge_runs
from crosscause.audit.labels import AuditLabels
from crosscause.audit.outside_labels import read_outside_labels
from crosscause.audit.readers.discovery import Sources, is_audit
from crosscause.audit.readers.skips import Readings
from crosscause.audit.report import write_report
from crosscause.audit.rereading import RunsGone, read_again
from crosscause.audit.results import Design
from crosscause.audit.review_items import INSTRUCTIONS, NEXT_STEP, as_jpeg, review_item
from crosscause.audit.sampling import draw_sample, for_people
from crosscause.audit.summary import summarise
from crosscause.errors import InputError
from crosscause.files import encodable, write_model
from crosscause.files.outputs import hold_folder
from crosscause.plurals import several
from crosscause.progress import Progress, silent
from crosscause.review.labels import ReviewLabel, unrecorded
from crosscause.review.queue import Queue
from crosscause.review.queue_sheet import export_sheet, has_answers, import_sheet, is_sheet

DEFAULT_SAMPLE = 150


@dataclass(frozen=True)
class AuditOptions:
    """What `crosscause audit` was asked. An option that is `None` stays as the audit in `out` has it."""

    out: Path | None = None
    tasks: Sequence[Path] = ()
    scorer: str | None = None
    sample: int | None = None
    seed: int | None = None
    check_share: float | None = None
    judges: Sequence[ModelSettings] = ()
    ablation: bool = False
    max_dollars: float | None = None
    labels: Sequence[Path] = ()
    author: str | None = None


def folder_for(paths: Sequence[Path], out: Path | None) -> AuditFolder | None:
    """The folder to write: `out`, or the one path if that is an audit, which is then updated in place."""
    audits = list(filter(is_audit, paths))
    if audits and (len(paths) > 1 or (out and out.resolve() != paths[0].resolve())):
        raise InputError(f"{audits[0]}: is an audit, which is updated in place. Give it alone, without --out.")
    place = audits[0] if audits else out
    return AuditFolder(place) if place else None


def run_audit(paths: Sequence[Path], options: AuditOptions, progress: Progress = silent) -> Audit:
    folder = folder_for(paths, options.out)
    _check(paths, options, folder)
    if folder is None:
        audit = _examined(paths, options, None, progress)
        audit.apply(AuditLabels(audit.design, labels=_outside_labels(audit, options)))
        return audit
    folder.check([*paths, *options.tasks])
    examined = None if is_audit(paths[0]) else _examined(paths, options, folder, progress)
    with hold_folder(folder.path):  # so that no judgement is paid for twice
        return _update(folder, examined, options, progress)


def _update(folder: AuditFolder, examined: Audit | None, options: AuditOptions, progress: Progress) -> Audit:
    """Bring the folder up to date. `examined` replaces the runs that it has."""
    earlier = folder.load()
    audit, earlier_design = examined or earlier, earlier.design if earlier else Design()
    assert audit, "the folder is an audit, or runs were given"
    audit.warnings = []
    audit.design = _design(audit, earlier_design, options)
    outside = _outside_labels(audit, options)
    if examined:  # so that an interrupted audit can be taken up
        write_model(folder.index, audit)
    folder.labels.append(unrecorded(outside, (label for label in folder.labels.read().records if label.blind)))
    for path in filter(_is_from_queue, options.labels):
        if path.is_dir():
            Queue.open(folder.queue_path).merge(Queue.open(AuditFolder(path).queue_path if is_audit(path) else path))
        else:
            import_sheet(Queue.open(folder.queue_path), path, options.author)
    if options.judges:
        _judge(audit, folder, options, progress)
    labels = folder.read_labels(audit)
    try:
        _fill_queue(audit, folder, labels, progress)
    except RunsGone as error:
        if audit.design != earlier_design:
            raise
        audit.warnings.append(f"The queue lacks some of its runs. {error}")
    audit.apply(labels, folder.queue)
    write_model(folder.index, audit)
    write_report(audit, folder)
    return audit


def _check(paths: Sequence[Path], options: AuditOptions, folder: AuditFolder | None) -> None:
    for path in (*paths, *options.tasks) if folder else ():
        if (readable := encodable(str(path.absolute()))) != str(path.absolute()):
            raise InputError(f"{readable}: this path is not UTF-8, so an audit cannot keep it. Rename it.")
    if is_audit(paths[0]) and (options.tasks or options.scorer):
        raise InputError(f"--tasks and --scorer change how runs are read. Give the runs, with --out {paths[0]}.")
    if folder is None and (options.judges or options.sample or any(map(_is_from_queue, options.labels))):
        raise InputError("Judges, samples and sheets belong to an audit's folder. Add --out DIR.")
    if options.ablation and not options.judges:
        raise InputError("--ablation asks the judges again without screenshots. Name them with --judge.")
    if len({judge.name for judge in options.judges}) < len(options.judges):
        raise InputError("The same judge is named twice, so they would not be independent. Name two different models.")
    for judge in options.judges:
        judge.address()  # each refuses now what would otherwise fail after the runs were read
        judge.key()


def _examined(paths: Sequence[Path], options: AuditOptions, folder: AuditFolder | None, progress: Progress) -> Audit:
    sources = Sources(paths, options.tasks, options.scorer)

    def counted() -> Readings:
        for count, reading in enumerate(sources, 1):
            progress("Examining runs", count, None)
            yield reading

    runs, skipped = examine(counted())
    if not runs:
        cause = f"{skipped[0].path}: {skipped[0].reason.rstrip('.')}" if skipped else f"{paths[0]}: holds no agent runs"
        raise InputError(
            f"{cause}. No run could be read. Give the results of a supported benchmark, "
            "or JSON lines or CSV with `task_id` and `passed`."
        )
    recorded = folder.recorded if folder else lambda path: encodable(str(path))
    for run in runs:
        run.source, *run.other_sources = (recorded(Path(source)) for source in (run.source, *run.other_sources))
    inputs = AuditInputs(
        paths=list(map(recorded, paths)), tasks=list(map(recorded, options.tasks)), scorer=options.scorer
    )
    summary = summarise(runs, len(skipped), AuditLabels(Design()))
    return Audit(inputs=inputs, design=Design(), summary=summary, runs=runs, skipped=skipped, ignored=sources.ignored)


def _design(audit: Audit, earlier: Design, options: AuditOptions) -> Design:
    design = Design(
        seed=earlier.seed if options.seed is None else options.seed,
        size=options.sample or earlier.size or (DEFAULT_SAMPLE if options.judges else 0),
        check_share=earlier.check_share if options.check_share is None else options.check_share,
        judges=[judge.name for judge in options.judges] or earlier.judges,
        ablation=options.ablation or earlier.ablation,
    )
    design.weights = draw_sample(audit.runs, design.size, design.seed) if design.size else {}
    return design


def _outside_labels(audit: Audit, options: AuditOptions) -> list[ReviewLabel]:
    labels = []
    for path in options.labels:
        if not _is_from_queue(path):
            joined, unmatched = read_outside_labels(path, audit.runs, options.author)
            labels += joined
            if unmatched:
                audit.warnings.append(f"{path}: no scored run of this audit fits {several(unmatched, 'row')}.")
    return labels


def _is_from_queue(path: Path) -> bool:
    """A copy of the queue's folder, or its sheet."""
    return path.is_dir() or is_sheet(path)


def _judge(audit: Audit, folder: AuditFolder, options: AuditOptions, progress: Progress) -> None:
    known = AuditLabels(audit.design, folder.read_judgements().records)
    owed = [assignment for assignment in audit.design.assignments(audit.runs) if not known.answers(*assignment)]
    purse = Purse(RunBudgetSpent, dollars=options.max_dollars)
    runs = read_again(audit, folder, {assignment.run_id for assignment in owed})
    asyncio.run(judge_runs(runs, owed, options.judges, folder.judgements, purse, progress))


def _fill_queue(audit: Audit, folder: AuditFolder, labels: AuditLabels, progress: Progress) -> None:
    design = audit.design
    # A run that a judge has not answered yet may still turn out to be an agreement.
    asked = [run for run in audit.runs if run.id in design.weights and not labels.awaits_judges(run.id)]
    chosen = for_people(asked, {run.id: labels.screening(run.id) for run in asked}, design.check_share, design.seed)
    if not chosen:
        return
    queue = Queue.open_or_new(
        folder.queue_path, f"{QUEUE_TITLE}: {folder.path.resolve().name}", INSTRUCTIONS, NEXT_STEP
    )

    def keep_image(screenshot: Path | bytes) -> str | None:
        return queue.add_image(data, "image/jpeg") if (data := as_jpeg(screenshot)) else None

    new = chosen - set(queue.item_ids)
    for count, (item_id, run) in enumerate(read_again(audit, folder, new), 1):
        queue.add(review_item(run, item_id, keep_image))
        progress("Filling the queue", count, len(new))
    if not folder.sheet.exists() or (new and not has_answers(queue, folder.sheet)):
        export_sheet(queue, folder.sheet)
    elif new:
        export_sheet(queue, more := folder.path / f"queue-{len(queue.item_ids)}.csv")
        audit.warnings.append(f"{folder.sheet} has been filled in, so the sheet with the new items is {more}.")
