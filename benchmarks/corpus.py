"""The figures of a suite's data sheet: python benchmarks/corpus.py [SUITE]"""

import json
import re
import sys
from collections import Counter
from pathlib import PurePosixPath
from statistics import median

from crosscause.cases.evidence import KINDS
from crosscause.cases.suite import Suite
from crosscause.cases.taxonomy import resolve_component
from crosscause.forge.checking.lookalikes import best_answer, is_right
from crosscause.forge.proving.predicates import own_traces
from crosscause.locate.parsing import functions_in, innermost

FRAME = re.compile(r'([\w./-]+\.(?:py|js))(?:\\?", line |:)(\d+)')


def noise(case, label):
    """An error is unrelated if it is in another user's trace, and no party to this case's causes failed there."""
    spans, own = case.evidence.spans, own_traces(case.evidence)
    guilty = {cause.component for fault in label.causes for cause in fault.accepted}
    others = {trace for (trace,) in spans.query("SELECT DISTINCT trace_id FROM records")} - own
    failures = spans.query("SELECT DISTINCT trace_id, service FROM records WHERE failed")
    related = {trace for trace, service in failures if resolve_component(service, case.components) in guilty}
    return len(spans), len(others), len({trace for trace, _ in failures} & others - related)


def has_frame_in_gold(case, label):
    """Whether any stack trace or console message, of any user, points into a gold block's function."""
    evidence = case.evidence
    texts = [f"{message.stack} {message.url}:{message.line}" for message in evidence.console]
    texts += [str(span.events) for span in evidence.frontend_spans]
    for table in (evidence.spans, evidence.logs):
        texts += [row[0] for row in table.query("SELECT to_json(records) FROM records")]
    frames = {(PurePosixPath(file).name, int(line)) for file, line in FRAME.findall("\n".join(texts))}
    for block in label.block_sets[0]:
        functions = functions_in(block.file, case.path(f"source/{block.file}").read_bytes())
        extent = innermost(functions, block.start_line) or block
        name = PurePosixPath(block.file).name
        if any(file == name and extent.start_line <= line <= extent.end_line for file, line in frames):
            return True
    return False


def guess_by_file_sizes(cases, labels):
    """The exact score on `test` of copying the answer of the `dev` case whose evidence files are nearest in size."""
    kinds = [kind for name, kind in KINDS.items() if name != "flags"]
    files = {case.id: case.evidence.files for case in cases}
    sizes = {name: [own[kind.stored_as(own)].stat().st_size for kind in kinds] for name, own in files.items()}
    dev, test = ([case.id for case in cases if case.manifest.split == split] for split in ("dev", "test"))

    def distance(one, other):
        return sum(abs(a - b) / (a + b) for a, b in zip(sizes[one], sizes[other], strict=True))

    nearest = {one: min(dev, key=lambda other: distance(one, other)) for one in test}
    return sum(is_right(best_answer([labels[other]])[0], labels[one]) for one, other in nearest.items()) / len(test)


def figures(suite):
    cases = list(suite)
    labels = suite.labels()
    spans, traces, errors = zip(*(noise(case, labels[case.id]) for case in cases), strict=True)
    coded = [case for case in cases if labels[case.id].block_sets]
    gold = [labels[case.id].block_sets[0] for case in coded]
    splits = {name: [labels[case.id] for case in cases if case.manifest.split == name] for name in ("dev", "test")}
    mechanisms = {name: {item for label in part for item in label.mechanisms} for name, part in splits.items()}
    singles = [label for label in labels.values() if label.family not in ("baseline", "compound")]
    compounds = [label for label in labels.values() if label.family == "compound"]
    return {
        "cases": len(cases),
        "groups": len({label.group for label in labels.values()}),
        "apps": Counter(case.manifest.app for case in cases),
        "journeys": len({(case.manifest.app, case.manifest.journey) for case in cases}),
        "families": Counter(label.family for label in labels.values()),
        "single_fault_mechanisms": len({item for label in singles for item in label.mechanisms}),
        "layers": Counter(cause.layer for label in labels.values() for cause in label.causes),
        "types": Counter(cause.type for label in labels.values() for cause in label.causes),
        "compounds": Counter(
            "two causes" if len(label.causes) > 1 else "masked" if label.masked else "decoy" for label in compounds
        ),
        "median_spans": median(spans),
        "median_other_traces": median(traces),
        "median_unrelated_errors": median(errors),
        "with_source": sum(bool(case.files("source")) for case in cases),
        "with_blocks": len(coded),
        "with_several_blocks": sum(len(blocks) > 1 for blocks in gold),
        "with_blocks_across_files": sum(len({block.file for block in blocks}) > 1 for blocks in gold),
        "needing_several_blocks": sum(min(map(len, labels[case.id].block_sets)) > 1 for case in coded),
        "needing_several_files": sum(
            all(len({block.file for block in blocks}) > 1 for blocks in labels[case.id].block_sets) for case in coded
        ),
        "with_no_frame_in_gold": sum(not has_frame_in_gold(case, labels[case.id]) for case in coded),
        "test_families": Counter(label.family for label in splits["test"]),
        "test_mechanisms": len(mechanisms["test"]),
        "test_mechanisms_not_in_dev": len(mechanisms["test"] - mechanisms["dev"]),
        "exact_by_file_sizes": guess_by_file_sizes(cases, labels),
        "megabytes": sum(path.stat().st_size for path in suite.folder.rglob("*") if path.is_file()) / 1e6,
    }


if __name__ == "__main__":
    print(json.dumps(figures(Suite.open(*sys.argv[1:2])), indent=1))
