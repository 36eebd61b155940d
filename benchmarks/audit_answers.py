"""How many of exact match's wrong FAILs answer comparison finds, on answers that people judged.

    python benchmarks/audit_answers.py DATA

DATA holds `nq301/` (from ehsk/OpenQA-eval) and `evouna/` (from wangcunxiang/QA-Eval).
"""

import argparse
import csv
import gzip
import json
import re
import string
from pathlib import Path

from crosscause.audit.detectors import outcomes
from crosscause.cases.trajectory import Requirement, Trajectory
from crosscause.scoring.proportions import detection


def nq301(folder):
    lines = (folder / "NQ301_text-davinci-003_zeroshot.jsonl").read_text(encoding="utf-8").splitlines()
    references = {record["question"]: record["answer"] for record in map(json.loads, lines)}
    with (folder / "NQ301_human.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            yield row["Question"], row["Model answer"], references[row["Question"]], row["Acceptable?"] == "Yes"


def evouna(path):
    for row in json.loads(gzip.decompress(path.read_bytes())):
        for system in ("fid", "gpt35", "chatgpt", "gpt4", "newbing"):
            if not row["improper"] and isinstance(right := row[f"judge_{system}"], bool):
                yield row["question"], str(row[f"answer_{system}"]), row["golden_answer"].split("/"), right


def normalised(text):
    """As exact match does it in question answering: lower case, with no punctuation and no articles."""
    return re.sub(r"\b(?:a|an|the)\b", " ", text.lower().translate(str.maketrans("", "", string.punctuation))).split()


def measure(answers):
    """The number of FAILs and of wrong ones, and how well each set of findings detects those."""
    kinds, wrong = [], []
    for question, answer, references, right in answers:
        if normalised(answer) not in map(normalised, references):
            checks = [Requirement(kind="answer", accepted=references)]
            run = Trajectory(
                benchmark="", agent="", task_id="", goal=question, answer=answer, checks=checks, passed=False
            )
            kinds.append({found.kind for found in outcomes.detect(run)})
            wrong.append(right)
    sets = {
        "answer_matches": {"answer_matches"},
        "with answer_nearly_matches": {"answer_matches", "answer_nearly_matches"},
    }
    return (
        len(wrong),
        sum(wrong),
        {name: detection([bool(k & counted) for k in kinds], wrong) for name, counted in sets.items()},
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    sets = {"nq301": nq301(data / "nq301")} | {
        f"EVOUNA {part}": evouna(data / "evouna" / f"{part}.json.gz") for part in ("NQ", "TQ")
    }
    for name, answers in sets.items():
        fails, wrong, results = measure(answers)
        print(f"{name}: {fails:,} FAILs, {wrong:,} of them wrong")
        for findings, result in results.items():
            print(f"  {findings:<28}recall {result.recall:.3f} at precision {result.precision:.3f}")


if __name__ == "__main__":
    main()
