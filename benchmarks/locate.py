"""`locate` against BM25 over functions, the cost of its index, and the fit of its weights.

    python benchmarks/locate.py measure SUITE [--split held-out] [--no-bm25]
    python benchmarks/locate.py index [--deployed] FOLDER...
    python benchmarks/locate.py fit SUITE...

SUITE is made by locate_mine.py or `crosscause cases mine`, or is a DistDebug-Bench checkout.
"""

import argparse
import json
import os
import re
import tempfile
import time
from collections import Counter, defaultdict
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path

import bm25s
import numpy as np

from crosscause.cases.blocks import canonical_function, same_file, same_function
from crosscause.ingest.distdebug import open_suite
from crosscause.locate.index import SourceIndex
from crosscause.locate.indexing import open_index, read_sources, tables_of, units_in, written_by_hand
from crosscause.locate.languages import is_product_code, language_of, parse
from crosscause.locate.locator import locate, rank_report
from crosscause.locate.report import read_report
from crosscause.locate.weights import LINE_WEIGHTS, WEIGHTS
from crosscause.locate.windows import MAX_LINES, line_features
from crosscause.scoring.blocks import block_metrics
from crosscause.scoring.intervals import estimate
from crosscause.workspace.git import SYMLINK_MODE
from crosscause.workspace.repositories import find_revision

SURE = 0.7
PULLS = {"WEIGHTS": 10, "LINE_WEIGHTS": 1.5}


def bugs(places, wanted):
    """Each case with its gold blocks and its index. A project's bugs come by date, so most files are parsed once."""
    found = []
    for suite in map(open_suite, places):
        for case in (case for case in suite if wanted(case.manifest.split)):
            clone, commit = find_revision(case.manifest.repository)
            order = (case.manifest.app, int(clone.ask("log", "-1", "--format=%ct", commit)), case.id)
            found.append((order, case, suite.label(case.id).block_sets[0], clone, commit))
    files, is_wanted = {}, cache(is_product_code)
    for _, case, gold, clone, commit in sorted(found, key=lambda bug: bug[0]):
        entries = sorted(e for e in clone.tree(commit) if is_wanted(e.path) and e.mode != SYMLINK_MODE)
        new = [entry for entry in entries if entry not in files]
        for entry, data in zip(new, clone.contents(new), strict=True):
            text = written_by_hand(data or b"")
            files[entry] = text and (text, list(units_in(entry.path, text)))
        files = {entry: files[entry] for entry in entries}
        read = {entry.path: file for entry, file in files.items() if file}
        tables = tables_of(units for _, units in read.values())
        yield case, gold, SourceIndex({path: text for path, (text, _) in read.items()}, tables, reused=False)


def is_gold(path, function, gold):
    return any(
        same_file(path, block.file) and same_function(canonical_function(function), canonical_function(block.function))
        for block in gold
    )


@cache
def word_tokens(word):
    pieces = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", word)
    return [token.lower() for token in ([word, *pieces] if len(pieces) > 1 else [word])]


@lru_cache(maxsize=2**17)
def plain_tokens(text):
    """Identifiers whole, and split on case and underscores. No stemming and no stop words."""
    return list(chain.from_iterable(map(word_tokens, re.findall(r"[A-Za-z_]\w*", text))))


def bm25_ranking(index, report):
    """One document for each function: its path, name and text. The files are those that `locate` reads."""
    units = [unit for unit, name in enumerate(index.tables.names) if name]
    texts = (" ".join([index.path(unit), index.tables.names[unit], *index.lines(unit).values()]) for unit in units)
    retriever = bm25s.BM25(k1=1.2, b=0.75)
    retriever.index([plain_tokens(text) for text in texts], show_progress=False)
    scores = retriever.get_scores(plain_tokens(report.removeprefix("Title:")))
    return [(index.path(units[at]), index.tables.names[units[at]]) for at in np.argsort(-scores, kind="stable")[:10]]


def measure(options):
    rows = []
    for case, gold, index in bugs([options.suite], lambda split: options.split in (None, split)):
        found = locate(index, case.manifest.alert, top=10)
        ours = [is_gold(block.file, block.function, gold) for block in found.blocks]
        ranked = [] if options.no_bm25 else bm25_ranking(index, case.manifest.alert)
        theirs = [is_gold(*function, gold) for function in ranked]
        row = {"case": case.id, "language": gold[0].file.rpartition(".")[2], "evidence": found.evidence}
        row |= {"hand_over": found.hand_over, "confidence": found.confidence, "sure": found.confidence >= SURE}
        row["longest"] = max((block.end_line - block.start_line + 1 for block in found.blocks), default=0)
        for top in (1, 3, 10):
            row |= {f"locate@{top}": any(ours[:top]), f"bm25@{top}": any(theirs[:top])}
            row[f"gain@{top}"] = row[f"locate@{top}"] - row[f"bm25@{top}"]
            row[f"block_coverage@{top}"] = block_metrics(found.blocks[:top], [gold])["block_coverage"]
        rows.append(row)
    print(f"{len(rows)} bugs; longest block {max(row['longest'] for row in rows)} lines")
    for key in [key for key in rows[0] if "@" in key]:
        mean = estimate((row["case"], float(row[key])) for row in rows)
        print(f"{key:18} {mean.mean:6.1%}  [{mean.low:.1%}, {mean.high:.1%}]")
    for facet in ("language", "evidence", "hand_over", "sure"):
        groups = defaultdict(list)
        for row in rows:
            groups[row[facet]].append(row)
        for value, members in sorted(groups.items()):
            keys = ("confidence", "locate@3", "bm25@3", "locate@10", "bm25@10")
            means = "  ".join(f"{key} {np.mean([row[key] for row in members]):4.0%}" for key in keys)
            print(f"{facet}={value!s:13} {len(members):3} bugs  {means}")


def cpu_seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def index_cost(options):
    for folder in options.folders:
        sources = read_sources(folder, options.deployed)

        def bare_parse(folder=folder, sources=sources):
            for path in filter(sources.get, filter(language_of, sources)):  # A bundle is listed, and not read.
                parse(language_of(path), (folder / path).read_bytes())

        rounds = []
        for _ in range(7):
            with tempfile.TemporaryDirectory() as cache:
                os.environ["CROSSCAUSE_CACHE"] = cache
                opening = [lambda folder=folder: open_index(folder, deployed=options.deployed)] * 2
                rounds.append([cpu_seconds(work) for work in (bare_parse, *opening)])
        bare, first, second = np.min(rounds, axis=0)
        size = sum(map(len, sources.values())) / 1e6
        print(
            f"{folder.name:12} {size:5.1f} MB  parse {bare:.2f} s  first {first / bare:.2f}x  next {second / bare:.2f}x"
        )


def fit(options):
    """Prints the weights of `locate/weights.py`, from every bug that is not held out.

    Of the present weights it uses only the names and signs.
    """
    functions, lines = [], []
    for case, gold, index in bugs(options.suite, lambda split: split != "held-out"):
        ranking = rank_report(index, read_report(case.manifest.alert))
        units = sorted(ranking.chances)
        right = np.array([is_gold(index.path(unit), index.tables.names[unit], gold) for unit in units])
        functions.append((case.manifest.app, np.array([ranking.signals[n].values[units] for n in WEIGHTS]).T, right))
        for unit in (unit for unit, hit in zip(units, right, strict=True) if hit and len(index.span(unit)) > MAX_LINES):
            numbers, features = line_features(index, unit, ranking.match, ranking.signals)
            near = [range(b.start_line - 1, b.end_line + 2) for b in gold if same_file(index.path(unit), b.file)]
            values = np.array([features.get(name, np.zeros(len(numbers))) for name in LINE_WEIGHTS]).T
            lines.append((case.manifest.app, values, np.array([any(n in span for span in near) for n in numbers])))
    for title, examples, shipped in (("WEIGHTS", functions, WEIGHTS), ("LINE_WEIGHTS", lines, LINE_WEIGHTS)):
        weights = dict(zip(shipped, fitted(examples, shipped, PULLS[title]).round(1).tolist(), strict=True))
        print(f"{title} = {json.dumps(weights)}  # {'as' if weights == shipped else 'NOT as'} shipped")
    hits = left_out_hits(functions, WEIGHTS)
    print(f"{len(hits)} bugs; in the shortlist: {np.mean([right.any() for *_, right in functions]):.1%}")
    print(f"top 3 with each project left out of the fit: {np.mean(hits):.1%}")


def left_out_hits(examples, shipped):
    """For each bug, whether weights fitted on the other projects put a right row among the first three."""
    weights = {
        project: fitted([example for example in examples if example[0] != project], shipped, PULLS["WEIGHTS"])
        for project in {project for project, *_ in examples}
    }
    return np.array([right[np.argsort(-rows @ weights[project])[:3]].any() for project, rows, right in examples])


def fitted(examples, shipped, pull):
    """Maximises the softmax probability of the right rows by Newton's method, with each weight pulled to its sign."""
    examples = [example for example in examples if example[2].any()]
    projects = Counter(project for project, *_ in examples)
    shares = np.array([max(30, projects[project]) ** -0.5 for project, *_ in examples])  # so that none has its way
    weights = signs = np.copysign(1, list(shipped.values()))
    for _ in range(12):
        slope, curvature = pull * (signs - weights), pull * np.eye(len(signs))
        for share, (_, rows, right) in zip(shares / shares.mean(), examples, strict=True):
            odds = np.exp(rows @ weights)
            centred = rows - odds @ rows / odds.sum()
            slope += share * (odds * right) @ centred / (odds @ right)
            curvature += share * (centred.T * odds) @ centred / odds.sum()
        weights = weights + 0.7 * np.linalg.solve(curvature, slope)
    return signs * np.maximum(signs * weights, 0.1)  # The signs choose the shortlist, so none may turn.


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for name, function in (("measure", measure), ("fit", fit), ("index", index_cost)):
        command = commands.add_parser(name)
        command.set_defaults(function=function)
        if function is index_cost:
            command.add_argument("folders", type=Path, nargs="+")
            command.add_argument("--deployed", action="store_true", help="Index as `diagnose --source` does.")
        else:
            command.add_argument("suite", nargs="+" if function is fit else None)
        if function is measure:
            command.add_argument("--split")
            command.add_argument(
                "--no-bm25", action="store_true", help="Skip the baseline, which takes most of the time."
            )
    chosen = parser.parse_args()
    chosen.function(chosen)
