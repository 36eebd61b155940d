"""Builds the suite that `benchmarks/locate.py` measures, from public bug collections.

    python benchmarks/locate_mine.py CLONES SUITE TASKS.jsonl...

locate_bugs.tsv lists the bugs. CLONES holds a clone of each repository, named OWNER+NAME.
TASKS are rows of SWE-bench Verified, SWE-bench Lite and SWE-ContextBench, in SWE-bench's format.
A Bugs.jar bug needs no row: its report is on its branch.
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from crosscause.cases.suite import Suite
from crosscause.forge.mining.miner import mine_case

AUTHOR = {
    f"GIT_{role}_{key}": "2000-01-01T00:00Z" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL", "DATE")
}


def git(clone, *arguments, stdin="", **environment):
    done = subprocess.run(
        ["git", "-C", clone, *arguments], input=stdin.encode(), env=environment or None, capture_output=True, check=True
    )
    return done.stdout.decode().strip()


def swe_bench_bug(clone, task):
    """The report, the buggy commit and the fix. The fix is a new commit in the clone, made from the task's patch."""
    base = task["base_commit"]
    with tempfile.TemporaryDirectory() as scratch:
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        git(clone, "read-tree", base, **index)
        git(clone, "apply", "--cached", stdin=task["patch"], **index)
        tree = git(clone, "write-tree", "--missing-ok", **index)
    return task["problem_statement"], base, git(clone, "commit-tree", tree, "-p", base, "-m", "Fix", **AUTHOR)


def bugs_jar_bug(clone, bug):
    branch = git(clone, "for-each-ref", "--count=1", "--format=%(objectname)", f"refs/**/bugs-dot-jar_{bug}")
    report = yaml.safe_load(git(clone, "show", f"{branch}:.bugs-dot-jar/bug-report.yml"))
    fix = bug.rpartition("_")[2]
    return f"{report['Summary']}\n\n{report['Description'] or ''}", f"{fix}^", fix


def main(clones, suite_folder, *task_files):
    rows = (line for name in task_files for line in Path(name).read_bytes().splitlines())
    tasks = {task["instance_id"]: task for task in map(json.loads, rows)}
    suite = Suite.open_or_new(Path(suite_folder))
    with Path(__file__).with_name("locate_bugs.tsv").open() as listing:
        for row in csv.DictReader(listing, delimiter="\t"):
            clone, bug = str(Path(clones, row["repository"].replace("/", "+"))), row["bug"]
            is_bugs_jar = row["repository"].startswith("bugs-dot-jar/")
            report, base, fix = bugs_jar_bug(clone, bug) if is_bugs_jar else swe_bench_bug(clone, tasks[bug])
            mine_case(suite, clone, fix, report, base=base, issue=bug, split=row["split"])


if __name__ == "__main__":
    main(*sys.argv[1:])
