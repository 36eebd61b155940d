"""Review by anyone outside: packets go out as folders, and answers come back as one JSON file a case."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from crosscause.agents.task import task_for
from crosscause.cases.case import Case
from crosscause.cases.suite import Suite
from crosscause.errors import InputError
from crosscause.files import new_folder, read_document, read_model
from crosscause.files.outputs import NEW_FOLDER, check_output
from crosscause.review.cases.briefs import senior_brief
from crosscause.review.cases.record import REVIEWERS, Decision, Opinion, ReviewRecord, with_opinion, with_ruling
from crosscause.review.cases.storage import label_of, store
from crosscause.review.labels import Rater
from crosscause.tools.tool import plain_schema
from crosscause.tools.toolset import Toolset

_README = """\
# Review packets

Each folder holds one case and its `task.md`. From this folder:

    crosscause tool CASE --toolset full        lists the tools
    crosscause tool CASE TOOL KEY=VALUE...     calls one; add --image FILE to save a screenshot

Judge each case by itself. Save each answer as `CASE.json`, all in one folder of your own, in this shape:

{schema}
"""


def awaiting_senior(suite: Suite) -> list[str]:
    """The open cases that have two blind reviews or, if the suite has had only one reviewer, that have one."""
    records = {case_id: ReviewRecord.of(label) for case_id, label in suite.labels().items()}
    needed = REVIEWERS if len({chain.author for record in records.values() for chain in record.chains}) > 1 else 1
    return [case_id for case_id, record in records.items() if len(record.chains) >= needed and not record.ruling]


def export_packets(suite: Suite, case_ids: Sequence[str], folder: Path, for_senior: bool) -> None:
    """A blind packet has the evidence alone: no label, no healthy recording and no source."""
    check_output(folder, NEW_FOLDER, [suite.folder])
    suite.verify(case_ids)
    schema = json.dumps(plain_schema(Decision if for_senior else Opinion), indent=1)
    with new_folder(folder) as draft:
        (draft / "README.md").write_text(_README.format(schema=f"```json\n{schema}\n```"), encoding="utf-8")
        for case in map(suite.case, case_ids):
            files = {name: digest for name, digest in case.manifest.files.items() if name.startswith("evidence/")}
            Case(case.folder, case.manifest.model_copy(update={"files": files})).export(draft / case.id)
            task = task_for(case, Toolset("full"))
            text = senior_brief(task, label_of(suite, case.id)) if for_senior else task
            (draft / case.id / "task.md").write_text(text + "\n", encoding="utf-8")


def import_answers(suite: Suite, folder: Path, author: str, rater: Rater) -> Counter[str]:
    """Read blind answers or rulings, all or none. Returns how many of each there were."""
    files = sorted(path for path in folder.glob("[!.]*") if path.is_file())
    paths = [path for path in files if path.suffix.lower() == ".json"]
    if misnamed := [path for path in files if path.name.lower().endswith(".json.txt")]:
        raise InputError(f"{misnamed[0]}: would be passed over. Name it CASE.json, or move it out of the folder.")
    if not paths:
        raise InputError(f"{folder}: holds no CASE.json answers. Give the folder in which the reviewer saved them.")
    labels, counts = [], Counter[str]()
    for path in paths:
        document = read_document(path)
        is_ruling = isinstance(document, dict) and "decision" in document
        answer = read_model(path, Decision) if is_ruling else read_model(path, Opinion)
        try:
            case, label = suite.case(path.stem), label_of(suite, path.stem)
            if isinstance(answer, Decision):
                labels.append(with_ruling(case, label, author, rater, answer))
            else:
                labels.append(with_opinion(case, label, author, rater, answer))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        counts[answer.decision if isinstance(answer, Decision) else "review"] += 1
    for label in labels:
        store(suite, label)
    return counts
