"""How often `diagnose --source` names the line of a one-line regression in a real app.

    python benchmarks/locate_regressions.py [--split fitting|held-out] [--app NAME] [--no-healthy] [--each]
    python benchmarks/locate_regressions.py --fit

Record the incidents first, with benchmarks/field/record.py. Each is diagnosed against a copy of its app's source
that has the broken line and no git history. Only the fitting apps are scored, unless you ask for the held-out ones.
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import crosscause
from crosscause.analysis.engine import analyse
from crosscause.cases.diagnosis import Block
from crosscause.cases.suite import Suite
from crosscause.files import cache_folder
from crosscause.ingest.options import ImportOptions
from crosscause.locate.index import SourceIndex
from crosscause.locate.indexing import read_sources, tables_of, units_in
from crosscause.locate.journey import line_of_test, suspects_of
from crosscause.locate.suspects import FILE_GAP, TRUST, best_windows
from crosscause.progress import silent
from crosscause.triage.diagnoser import own_index
from crosscause.triage.inputs import Gatherer

sys.path.insert(0, str(Path(__file__).with_name("field")))
from record import APPS, load

TOP = 3
SURE = 0.7
PULL = 4
"""How strongly the fit holds each weight to its prior. The incidents are few, and many leads overlap."""
LESSER = 0.4
"""The share in the fit of a case of `core`, and of an incident without its passing run."""
LEADS = {
    "changed": (4, 6),
    "logged_place": (2, 4),
    "name_in_error": (1.5, 4.5),
    "name_in_cause": (0.5, 2),
    "route": (2, 2),
}
"""For a function that a lead points at, and for the line."""
PRIORS = (
    {name: weight for lead, pair in LEADS.items() for name, weight in zip((lead, f"at_{lead}"), pair, strict=True)}
    | {"at_new_name": 4, "at_new_string": 3, "at_misnamed": 4, "at_reply_differs": 1.5}
    | {"at_step_text": 1.5, "at_other_end": 1, "at_shown_message": 1, "above_shown_message": 1.5, "changed_file": 5}
    | {"reached": 2.5, "from_logged_place": 1.5, "from_other_end": 1, "callee": 1.5, "in_service": 4}
    | {"same_file": -2, "borrowed": -3, "length": -1, "crowd": -1, "line_length": 1}
    | {"declaration": -1, "logging": -1, "prose": -1, "arithmetic": 1, "member": 0.5, "stray_name": 1}
    | {f"{t}_{form}": 1 for t in ("title", "steps", "asked", "said") for form in ("words", "in_path", "near_line")}
    | {"share_read": 2, "elsewhere": 10}
)


def regressions(split, names=()):
    """Each incident's folder and label, and the source. That has the broken line until the next one is asked for."""
    for app in map(load, names or APPS):
        if split != ("held-out" if app.held_out else "fitting"):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            source, others = Path(scratch, app.name), shutil.ignore_patterns("node_modules", ".git")
            for label in sorted(cache_folder("field").glob(f"recorded/{app.name}/*/truth.json")):
                if "line" not in (truth := json.loads(label.read_text())):
                    continue
                if not source.exists():
                    installed = cache_folder("field") / truth["source"]
                    shutil.copytree(installed, source, ignore=others, ignore_dangling_symlinks=True)
                whole = (source / truth["file"]).read_bytes()
                lines, at = whole.split(b"\n"), truth["line"] - 1
                before, after = (truth[key].strip().encode() for key in ("before", "after"))
                assert before in lines[at]
                lines[at] = lines[at].replace(before, after)
                (source / truth["file"]).write_bytes(b"\n".join(lines))
                yield label.parent, truth, source
                (source / truth["file"]).write_bytes(whole)


def measure(options):
    hits = defaultdict(list)
    for incident, truth, source in regressions(options.split, options.app):
        healthy = [] if options.no_healthy else [incident / "healthy"]
        blocks = crosscause.diagnose(incident / "failing", healthy=healthy, source=source).blocks[:TOP]
        in_file = [block for block in blocks if block.file == truth["file"]]
        line = any(block.start_line <= truth["line"] <= block.end_line for block in in_file)
        chance = sum(float(found) for block in blocks for found in re.findall(r"\(chance ([\d.]+)\)$", block.reason))
        for group in (truth["app"], options.split):
            hits[group].append((line, bool(in_file), chance >= SURE, line and chance >= SURE, not blocks))
        if options.each:
            places = " ".join(f"{block.file}:{block.start_line}-{block.end_line}" for block in blocks)
            print(f"{truth['app']}/{incident.name} {truth['file']}:{truth['line']}  {places}", flush=True)
    for group in sorted(hits, key=lambda group: group == options.split):
        report(group, hits[group])


def report(group, rows):
    line, file, sure, right, silent = map(sum, zip(*rows, strict=True))
    print(
        f"{group:16} {len(rows):3} regressions  line {line:3}  file {file:3}  "
        f"chance {SURE} or more: line {right:3} of {sure:3}  no lines named {silent:3}"
    )


class Example(NamedTuple):
    app: str
    share: float
    rows: np.ndarray
    """One for each line, and a last one for all the lines that were not read."""
    right: np.ndarray
    positions: np.ndarray
    units: np.ndarray
    gold: int
    top: int


def examples_of(app, index, case, gold):
    for healthy in (case.healthy, None):
        analysis = analyse(case.evidence, healthy, case.components)
        share = 1 if healthy and app != "core" else LESSER
        files = [index.paths.index(block.file) * FILE_GAP if block.file in index.paths else -FILE_GAP for block in gold]
        for suspects in list(suspects_of(index, case.evidence, analysis, healthy))[: None if app == "core" else 1]:
            at = suspects.positions
            rows = np.zeros((len(at) + 1, len(PRIORS)), np.float32)
            rows[:-1] = np.transpose([suspects.features.get(name, np.zeros(len(at))) for name in PRIORS])
            rows[-1, -1] = 1
            spans = [(file + block.start_line, file + block.end_line) for file, block in zip(files, gold, strict=True)]
            near = np.any([(first - 1 <= at) & (at <= last + 1) for first, last in spans], axis=0)
            right, top = np.append(near, not near.any()), TOP - len(line_of_test(analysis))
            yield Example(app, share, rows, right, at, suspects.units, spans[0][0], top)


def fit():
    """Prints the weights of `locate/journey_weights.py`, and the scores with each app left out of the fit in turn."""
    examples, count, suite = [], 0, Suite.open("core")
    parsed = cache(lambda path, data: list(units_in(path, data)))
    for incident, truth, source in regressions("fitting"):
        sources = dict(sorted(read_sources(source, deployed=True).items()))
        index = SourceIndex(sources, tables_of(map(parsed, sources, sources.values())), reused=False)
        index.root, count = source, count + 1
        with ExitStack() as cleanup:
            run = Gatherer(ImportOptions(), silent, cleanup).gather([incident / "failing"], [incident / "healthy"])
            gold = Block(file=truth["file"], start_line=truth["line"], end_line=truth["line"])
            examples += examples_of(truth["app"], index, run.subjects[0].case, [gold])
    for case in suite:
        if case.manifest.split == "dev" and (gold := suite.label(case.id).block_sets):
            examples += examples_of("core", own_index(case), case, gold[0])
    weights = fitted(examples, np.array([*PRIORS.values()]), 12)
    print(f"JOURNEY_WEIGHTS = {json.dumps(dict(zip(PRIORS, weights.round(1).tolist(), strict=True)))}")
    others = cache(lambda app: fitted([each for each in examples if each.app != app], weights, 4))
    print(f"{len({each.app for each in examples} - {'core'})} apps")
    for title, share in (("each left out", 1), ("no passing run", LESSER)):
        rows = [scored(each, others(each.app)) for each in examples if each.share == share and each.app != "core"]
        report(title, rows + [(False, False, False, False, True)] * (count - len(rows)))


def softmax(scores):
    odds = np.exp(scores - scores.max())
    return odds / odds.sum()


def fitted(examples, weights, steps):
    """Maximises the probability of the lines at the fault, by Newton's method."""
    priors, pulls = np.array([*PRIORS.values()]), np.append(np.full(len(PRIORS) - 1, PULL), 0.02)
    for _ in range(steps):
        slope, curvature = pulls * (priors - weights), np.diag(pulls)
        for _, share, rows, right, *_ in examples:
            chances = softmax(scores := rows @ weights.astype(np.float32))
            mean, likely = chances @ rows, chances > 1e-4
            slope += share * (softmax(scores[right]) @ rows[right] - mean)
            curvature += share * ((rows[likely] - mean).T * chances[likely]) @ (rows[likely] - mean)
        weights = weights + np.linalg.solve(curvature, slope).clip(-1, 1)
    return weights


def scored(example, weights):
    chances = TRUST * softmax(example.rows @ weights)[:-1]
    windows = list(best_windows(example.positions, example.units, chances, example.top))
    spans, sure = [example.positions[rows[[0, -1]]] for rows in windows], chances[np.hstack(windows)].sum() >= SURE
    line = any(first <= example.gold <= last for first, last in spans)
    return line, any(first // FILE_GAP == example.gold // FILE_GAP for first, _ in spans), sure, sure and line, False


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--split", choices=("fitting", "held-out"), default="fitting")
    parser.add_argument("--app", action="append", choices=APPS, help="Only this app. Repeatable.")
    parser.add_argument("--no-healthy", action="store_true", help="Give no passing run.")
    parser.add_argument("--each", action="store_true", help="Print every answer. Leave it off for held-out apps.")
    parser.add_argument("--fit", action="store_true", help="Fit the weights on the fitting apps and core's dev split.")
    options = parser.parse_args()
    fit() if options.fit else measure(options)
