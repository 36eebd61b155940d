"""How often `diagnose --source` names the line of a one-line regression in a real app.

    python benchmarks/locate_regressions.py [--split fitting|held-out] [--no-healthy] [--each]

Record the incidents first, with benchmarks/field/record.py. Each is diagnosed against a copy of its app's source
that has the broken line and no git history. Only the fitting apps are scored, unless you ask for the held-out ones.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import crosscause
from crosscause.files import cache_folder

sys.path.insert(0, str(Path(__file__).with_name("field")))
from record import APPS, load

TOP = 3


def regressions(split):
    for app in map(load, APPS):
        if split == ("held-out" if app.held_out else "fitting"):
            for path in sorted(cache_folder("field").glob(f"recorded/{app.name}/*/truth.json")):
                if "line" in (truth := json.loads(path.read_text())):
                    yield path.parent, truth


@contextmanager
def broken(source, truth):
    path = source / truth["file"]
    whole = path.read_bytes()
    lines = whole.split(b"\n")
    at, (before, after) = truth["line"] - 1, (truth[key].strip().encode() for key in ("before", "after"))
    assert before in lines[at]
    lines[at] = lines[at].replace(before, after)
    path.write_bytes(b"\n".join(lines))
    yield
    path.write_bytes(whole)


def main(options):
    hits = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for incident, truth in regressions(options.split):
            source = Path(scratch, truth["app"])
            if not source.exists():
                installed, others = (
                    cache_folder("field") / truth["source"],
                    shutil.ignore_patterns("node_modules", ".git"),
                )
                shutil.copytree(installed, source, ignore=others, ignore_dangling_symlinks=True)
            healthy = [] if options.no_healthy else [incident / "healthy"]
            with broken(source, truth):
                blocks = crosscause.diagnose(incident / "failing", healthy=healthy, source=source).blocks[:TOP]
            in_file = [block for block in blocks if block.file == truth["file"]]
            hit = (
                any(block.start_line <= truth["line"] <= block.end_line for block in in_file),
                bool(in_file),
                not blocks,
            )
            for group in (truth["app"], options.split):
                hits[group].append(hit)
            if options.each:
                places = " ".join(f"{block.file}:{block.start_line}-{block.end_line}" for block in blocks)
                print(f"{truth['app']}/{incident.name} {truth['file']}:{truth['line']}  {places}", flush=True)
    for group, rows in sorted(hits.items(), key=lambda each: each[0] == options.split):
        line, file, silent = map(sum, zip(*rows, strict=True))
        print(f"{group:16} {len(rows):3} regressions  line {line:3}  file {file:3}  no lines named {silent:3}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--split", choices=("fitting", "held-out"), default="fitting")
    parser.add_argument("--no-healthy", action="store_true", help="Give no passing run.")
    parser.add_argument("--each", action="store_true", help="Print every answer. Leave it off for held-out apps.")
    main(parser.parse_args())
