"""Turns a repository, a fix and a bug report into a code case with candidate blocks."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from crosscause.cases.case import Case, Manifest, Repository, write_case
from crosscause.cases.diagnosis import Block
from crosscause.cases.label import Label, Provenance
from crosscause.cases.suite import Suite
from crosscause.errors import InputError
from crosscause.files import read_bytes
from crosscause.files.scratch import scratch_folder
from crosscause.forge.mining.diff import LineChange, changed_files, changes, lines_at
from crosscause.locate.languages import LANGUAGE_NAMES, is_product_code
from crosscause.locate.parsing import Function, functions_in, innermost
from crosscause.progress import Progress, silent
from crosscause.redaction.redactor import Redactor
from crosscause.review.labels import checked_author
from crosscause.workspace.git import Clone
from crosscause.workspace.repositories import find_revision, remember_clone, short_name
from crosscause.workspace.text import MAX_FILE_BYTES, source_text

MAX_FILES = 50
_JOINED_GAP = 3


def mine_case(
    suite: Suite,
    repository: str,
    fix: str,
    report: str,
    *,
    base: str | None = None,
    url: str | None = None,
    issue: str = "",
    split: str | None = None,
    attachments: Sequence[Path] = (),
    progress: Progress = silent,
) -> tuple[Case, Label]:
    """Add the case to `suite`. `url` is the address to record for a repository that is given as a folder."""
    if not report.strip():
        raise InputError("The report is empty. Give a file with its title on the first line and its text below.")
    if len({path.name for path in attachments}) < len(attachments):
        raise InputError("Two attachments have the same name. Rename one of them.")
    place = str(Path(repository).resolve()) if Path(repository).is_dir() else repository
    clone, fixed = find_revision(Repository(url=place, revision=fix), progress)
    before = clone.commit(base) if base else clone.find_commit(f"{fixed}^")
    if before is None:
        raise InputError(f"{fix}: has no parent in this clone. Fetch more history, or give the fix's own commit.")
    blocks = candidate_blocks(clone, before, fixed)
    # The address is stored and shared, so it must not keep a token.
    address = re.sub(r"^(https?://)[^/@]*@", r"\1", url or place)
    if address != place:
        remember_clone(address, clone.git_folder)
    redactor = Redactor()
    title, _, description = redactor.text(report).strip().partition("\n")
    manifest = Manifest(
        id=f"c{hashlib.sha256(fixed.encode()).hexdigest()[:8]}",
        kind="code",
        alert=f"Title: {title.removeprefix('Title:').removeprefix('# ').strip()}\n\n{description.strip()}",
        app=short_name(address),
        split=split,
        repository=Repository(url=address, revision=before),
    )
    if manifest.id in suite.index.cases:
        raise InputError(f"{suite.folder}: already has this fix, as case {manifest.id}. Edit its label instead.")
    origin = {"fix": fixed, "base": before, "issue": issue}
    label = Label(
        case_id=manifest.id, block_sets=[blocks], provenance=Provenance(method="mined", confirmed=False, origin=origin)
    )
    files = {}
    for path in attachments:
        text = source_text(data := read_bytes(path, MAX_FILE_BYTES))
        files[f"attachments/{path.name}"] = data if text is None else redactor.text(text).encode()
    with scratch_folder() as scratch:
        return suite.add(write_case(scratch / manifest.id, manifest, files), label), label


def confirm_case(suite: Suite, case_id: str, author: str, keep: Sequence[int] = ()) -> Label:
    """Record that someone has reviewed the candidates. `keep` numbers the causal ones from 1; none means all."""
    label = suite.label(suite.case(case_id).id)
    if label is None or label.provenance.method != "mined" or not label.block_sets:
        raise InputError(f"Case {case_id} was not mined, so it has no candidate blocks to confirm.")
    # The candidates are kept, so that a second confirmation goes by the same numbers and can bring one back.
    candidates = label.provenance.origin.setdefault("candidates", [block.model_dump() for block in label.block_sets[0]])
    if wrong := [number for number in keep if not 1 <= number <= len(candidates)]:
        raise InputError(f"Case {case_id} has no block {wrong[0]}. Its blocks are numbered 1 to {len(candidates)}.")
    label.block_sets[0] = [Block(**block) for number, block in enumerate(candidates, 1) if not keep or number in keep]
    label.provenance.confirmed, label.provenance.author = True, checked_author(author)
    suite.save_label(label)
    return label


def giveaways(report: str, label: Label) -> list[str]:
    """What in a report hands over the answer, and should be edited out."""
    found = []
    if label.provenance.origin["fix"][:7] in report:
        found.append("The report names the fix's commit.")
    if re.search(r"^@@ -\d+.* @@", report, re.MULTILINE):
        found.append("The report holds a patch.")
    return found


def candidate_blocks(clone: Clone, base: str, fix: str) -> list[Block]:
    """The lines of `base` that the fix changed, each run of them with its function."""
    files = {old: new for old, new in changed_files(clone, base, fix).items() if is_product_code(old)}
    if len(files) > MAX_FILES:
        raise InputError(
            f"{fix[:12]}: changes {len(files)} source files, more than the {MAX_FILES} of any one fix. "
            "Check the commit, and --base if it ends a branch."
        )
    blocks = []
    for old, new in files.items():
        lines = lines_at(clone, base, old) or []
        functions = functions_in(old, "\n".join(lines).encode())
        blocks += _blocks_of(old, functions, changes(clone, base, fix, old, new) if lines else [])
    if not blocks:
        raise InputError(
            f"{fix[:12]}: changes no existing {LANGUAGE_NAMES} code outside tests, comments and imports. "
            "Check the commit, or give --base if the fix spans several."
        )
    return blocks


def _blocks_of(path: str, functions: list[Function], found: Sequence[LineChange]) -> list[Block]:
    blocks: list[Block] = []
    for change in found:
        lines = range(change.first, change.last + 1)
        owners = {line: innermost(functions, line) for line in lines}
        if change.inserted:
            # New code between functions has no old lines. At the end of a Python function, only one side is in it.
            above = owners[change.first]
            if above is None or (above.end_line == change.first and not path.endswith(".py")):
                continue
            owners = {line: owner for line, owner in owners.items() if owner == above}
        for line, owner in owners.items():
            if (owner is None and any(owners.values())) or (owner and owner.is_test):
                continue
            name = owner.name if owner else ""
            if blocks and blocks[-1].function == name and line - blocks[-1].end_line <= _JOINED_GAP:
                blocks[-1].end_line = line
            else:
                blocks.append(Block(file=path, function=name, start_line=line, end_line=line))
    return blocks
