import json

import pytest

from crosscause.cases.blocks import LineRange
from crosscause.ingest.distdebug import open_suite
from crosscause.runs.distdebug.aggregation import Bug, SubmittedRanges, bootstrap, score_benchmark
from crosscause.runs.distdebug.difficulty import difficulty
from crosscause.runs.distdebug.results import bug_of
from crosscause.scoring.searches import search_of
from crosscause.scoring.summary import is_flaky

GOLD = [LineRange("src/org/a/quorum/Leader.java", "Leader.waitForEpoch", 10, 12)]
WRONG = [LineRange("src/Other.java", "Other.f", 1, 2)]


def test_the_published_interval(shared_data):
    vectors = json.loads((shared_data / "distdebug/scoring-vectors.json").read_text())["aggregation"]
    published = vectors["bootstrap"]
    ours = bootstrap(dict(reversed(list(zip(published["bug_ids"], published["per_bug_means"], strict=True)))))
    assert [ours.mean, ours.low, ours.high] == pytest.approx([published[k] for k in ("mean", "low", "high")], abs=1e-12)
    assert [is_flaky(v["attempts"]) for v in vectors["flaky"]] == [
        v["exact_arithmetic_flaky"] for v in vectors["flaky"]
    ]


def test_the_published_difficulty_of_the_sample(shared_data):
    published = json.loads((shared_data / "distdebug/sources.json").read_text())
    suite = open_suite(shared_data / "distdebug")
    bugs = [bug_of(case, suite.label(case.id)) for case in suite]
    assert {bug.name: bug.facets["difficulty"] for bug in bugs} == {
        n: b["published_cell"] for n, b in published.items()
    }


def test_first_three_valid_attempts_and_no_bug_vanishes():
    tries = [
        SubmittedRanges(f"run-0{n}", ranges, effort={"cost": None})
        for n, ranges in enumerate([None, GOLD, [], GOLD, GOLD], 1)
    ]
    scores = score_benchmark(
        [(Bug("a-1", GOLD, {"system": "a"}), tries), (Bug("a-2", GOLD, {"system": "a"}), tries[:1])]
    )
    assert scores.per_bug["a-1"].runs == ["run-02", "run-03", "run-04"]
    assert scores.metrics["block_coverage"].mean == pytest.approx(2 / 3)
    assert scores.metrics["block_coverage_all_bugs"].mean == pytest.approx(1 / 3)
    assert (scores.incomplete_bugs, scores.flaky_bugs, "cost" in scores.metrics) == ({"a-2": 0}, ["a-1"], False)
    assert (scores.tables["system"]["a"].bugs, scores.tables["system"]["a"].flaky_bugs) == (2, 1)


@pytest.mark.parametrize(
    ("report", "cell"),
    [
        ("waitForEpoch hangs", ("no_stack_trace", "method")),
        (
            "Leader:\n at java.lang.Thread.run(Thread.java:1)\n at org.a.quorum.Peer.go(Peer.java:3)",
            ("local_or_adjacent", "file_class"),
        ),
        ("at org.a.net.Socket.read(Socket.java:3)", ("cross_component", "opaque")),
    ],
)
def test_difficulty(report, cell):
    assert difficulty(report, GOLD) == cell
    assert difficulty(report, GOLD, ["adjacent", "method"]) == ("local_or_adjacent", "method")


def test_where_an_agent_looked():
    steps = [
        ("bash", {"command": "cd src && rg -n -A 3 'epoch|ack' net | grep -v test; cat README.md"}),
        ("read_source_file", {"path": "src/Other.java"}),
        ("bash", {"command": "bash -lc \"nl -ba /workspace/src/Peer.java | sed -n '1,80p'\""}),
        ("bash", {"command": "head -50 src/org/a/quorum/Leader.java; echo 'never closed"}),
    ]
    search = search_of(steps, GOLD, GOLD)
    assert (search.first_terms, search.first_folders[:2]) == (["epoch|ack"], ["src/net", "src"])
    assert search.first_files == ["src/Other.java", "src/Peer.java", GOLD[0].file]
    assert (search.late_recovery, search.tunnel_vision) == (True, False)
    stuck = search_of(steps, WRONG, GOLD)
    assert (stuck.late_recovery, stuck.tunnel_vision) == (False, True)
