"""One command for a table of models by agents, and what can be done with its folder."""

import csv
import io
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import duckdb
import pytest

import crosscause as api
from crosscause import InputError
from crosscause.cases.suite import Suite
from crosscause.runs.store import find_runs
from tests.cli.test_eval import start
from tests.support.cluster import dask_cluster
from tests.support.in_process import cli
from tests.support.incidents import TRACE, answer
from tests.support.investigators import conclude
from tests.support.provider import HANG_UP, Fail, Say, ScriptedProvider, call

AGENTS, MODELS = ("retrieval", "browser", "full"), ("solver", "wanderer", "hasty")
LOOK = Say(calls=[("get_network_requests", {}), ("get_traces", {"trace_id": TRACE})])


def three_models(asked):
    """`solver` names the service that it saw fail, `wanderer` never answers, and `hasty` always blames adverts."""
    model, has_tools = asked.body["model"], len(asked.tools) > 1
    if model == "wanderer":
        return LOOK if has_tools else Say("Let me think about it.")
    if has_tools and asked.turn == 0:
        return LOOK
    return conclude(asked) if model == "solver" else call("submit_diagnosis", **answer("adverts"))


def sweep_of(provider, suite, out, agents=AGENTS, models=MODELS):
    pairs = [*(("--agent", name) for name in agents), *(("--model", f"compatible:{name}") for name in models)]
    return "eval", suite, *sum(pairs, ()), "--base-url", provider.url, "--price", "1,2", "--max-turns", 2, "--out", out


@pytest.fixture(scope="module")
def sweep(toy_suite, tmp_path_factory):
    """A sweep that was killed partway and then resumed: its folder, its JSON and the requests that were answered."""
    out, answered, running = tmp_path_factory.mktemp("sweeps") / "paper", Counter(), []

    def script(asked):
        if asked.number == 50:
            running[0].kill()
            running[0].wait()
            return HANG_UP
        answered[asked.text] += 1
        return three_models(asked)

    with ScriptedProvider(script) as provider:
        command = *sweep_of(provider, toy_suite, out), "--repeats", 2, "--concurrency", 1, "--json"
        running.append(start(*command))
        running[0].communicate(timeout=200)
        assert running[0].returncode == -9
        halfway = cli("score", out, "--json")
        assert halfway.status == 1
        assert {run["attempts"] for run in halfway.json["runs"]} == {3, 4}  # the runs took turns
        (unfinished,) = [text for text in halfway.json["warnings"] if "Unfinished" in text]
        assert unfinished.endswith(f"of 72 attempts. To resume, run the same command with --out {out}")
        return out, cli(*command).json, answered


def test_a_killed_sweep_gives_the_whole_table_and_pays_for_nothing_twice(sweep):
    out, table, answered = sweep
    assert (table["rows"], table["columns"]) == ([f"compatible:{name}" for name in MODELS], list(AGENTS))
    assert [run["metrics"]["exact"]["mean"] for run in table["runs"]] == [1, 0.25, 1, 0, 0, 0, 0, 0, 0]
    assert set(answered.values()) == {2}  # once for each repeat
    assert table["usage"]["requests"] == answered.total() == 3 * 8 * (1 + 2 + 2)
    assert table["warnings"][-1].startswith("Models vary") and len(table["warnings"]) == 2
    assert cli("score", out, "--json").json == table


def test_the_failure_modes_are_what_each_model_was_written_to_do(sweep):
    modes = {run["name"]: {mode: n for mode, n in run["failure_modes"].items() if n} for run in sweep[1]["runs"]}
    # Each run has six attempts at faulty cases and two at a healthy one. `browser` cannot fetch the decisive span.
    assert modes == {
        "retrieval--compatible-solver": {},
        "browser--compatible-solver": {"evidence_not_fetched": 6},
        "full--compatible-solver": {},
        "retrieval--compatible-wanderer": {"no_submission": 8},
        "browser--compatible-wanderer": {"runaway_exploration": 8},
        "full--compatible-wanderer": {"runaway_exploration": 8},
        "retrieval--compatible-hasty": {"misattributed": 6, "other": 2},
        "browser--compatible-hasty": {"evidence_not_fetched": 6, "other": 2},
        "full--compatible-hasty": {"misattributed": 6, "other": 2},
    }


def test_every_format_holds_the_same_figures_and_cites_the_suite(sweep):
    out, table, _ = sweep
    digest = table["runs"][0]["suite_hash"]
    assert table["citation"] == f"toy v1 ({digest}), split dev+test, 4 of 4 cases"
    terminal, markdown, latex = (
        cli("score", out, *flags).out for flags in ((), ("--format", "markdown"), ("--format", "latex"))
    )
    assert all(digest in text and "full+retrieval" in text for text in (terminal, markdown, latex))
    assert re.search(r"compatible:solver +100.0 +25.0 +100.0", terminal)
    assert "| compatible:solver | 100.0 [100.0, 100.0] | 25.0 [0.0, 75.0] | 100.0 [100.0, 100.0] |" in markdown
    assert r"compatible:hasty & full & 8 of 8 & 0 & 0 & 6 & 0 & 0 & 2 \\" in latex
    assert r"a\_at\_1 in \%" in cli("score", out, "--format", "latex", "--metric", "a_at_1").out
    rows = list(csv.DictReader(io.StringIO(cli("score", out, "--format", "csv").out)))
    assert [rows[1][key] for key in ("agent", "exact", "exact_high", "evidence_not_fetched", "suite_version")] == [
        *("browser", "0.25", "0.75", "6", "1")
    ]


def test_attempts_are_the_same_rows_in_csv_parquet_and_python(sweep, tmp_path):
    rows = api.attempts(sweep[0])
    assert len(rows) == 72
    assert Counter(row["failure_mode"] for row in rows)["runaway_exploration"] == 16
    for name in ("rows.parquet", "rows.csv", "rows.csv"):
        assert cli("export", sweep[0], "--out", tmp_path / name, "--json").json["attempts"] == 72
    stored = duckdb.read_parquet(str(tmp_path / "rows.parquet"))
    assert [dict(zip(stored.columns, values, strict=True)) for values in stored.fetchall()] == rows
    numbers = (
        duckdb.read_csv(str(tmp_path / "rows.csv")).aggregate("sum(repeat), sum(exact), sum(dollars)").fetchall()[0]
    )
    assert numbers == (108, 18, pytest.approx(sweep[1]["usage"]["dollars"]))
    (tmp_path / "mine.csv").write_text("my,own\n")
    with pytest.raises(InputError, match="already exists"):
        cli("export", sweep[0], "--out", tmp_path / "mine.csv")
    assert (tmp_path / "mine.csv").read_text() == "my,own\n"


def test_a_pack_rescores_anywhere_and_withholds_the_cases_that_were_not_run(toy_suite, tmp_path):
    suite = shutil.copytree(toy_suite, tmp_path / "private")
    agents = ("--agent", "oracle", "--agent", "tests.viewer.samples:thorough")
    before = cli("eval", suite, *agents, "--split", "dev", "--out", tmp_path / "runs", "--json").json
    cli("export", tmp_path / "runs", "--format", "pack", "--out", tmp_path / "pack")
    shutil.rmtree(suite)
    pack = (tmp_path / "pack").rename(tmp_path / "elsewhere")

    def figures(table):
        return [run | {"run": "", "warnings": []} for run in table["runs"]]

    assert figures(cli("score", pack, "--json").json) == figures(before)
    assert figures(json.loads((pack / "scores.json").read_text())) == figures(before)
    assert "2 of 4 cases" in before["citation"] and "(reads the label)" in (pack / "README.md").read_text()
    assert sorted(path.name for path in pack.glob("suites/*/labels/*")) == ["c1.json", "c2.json"]
    assert not [path for path in pack.rglob("*") if path.is_file() and str(tmp_path).encode() in path.read_bytes()]

    packed = Suite.open(next(pack.glob("suites/*")))
    packed.save_label(packed.label("c1").model_copy(update={"causes": []}))
    assert cli("score", pack, "--json").json["citation"] != before["citation"]


def test_one_budget_holds_over_all_runs_and_resumes(toy_suite, tmp_path):
    with ScriptedProvider(three_models) as provider:
        command = *sweep_of(provider, toy_suite, tmp_path, ["browser", "full"], ["solver", "hasty"]), "--json"
        for _ in range(2):
            stopped = cli(*command, "--max-output-tokens", 100, "--max-run-dollars", 0.02)
            assert (stopped.status, stopped.json["warnings"][0][:16]) == (1, "The run stopped.")
            assert 0 < len(provider.requests) * 0.0011 <= 0.02
        assert all("incomplete" in run["marks"] for run in stopped.json["runs"])
        assert cli(*command, "--max-output-tokens", 100, "--max-run-dollars", 1).json["complete"]
    assert len(provider.requests) == 32


def test_a_sweep_on_dask_scores_the_same(sweep, toy_suite, tmp_path):
    with dask_cluster(tmp_path / "dask", workers=1) as (address, _), ScriptedProvider(three_models) as provider:
        command = sweep_of(provider, toy_suite, tmp_path / "out", ["full"], ["solver", "hasty"])
        limits = "--max-dollars", 0.5, "--max-run-dollars", 1.2
        remote = cli(*command, *limits, "--scheduler", address, "--json").json
    local = {run["name"]: run["metrics"] for run in sweep[1]["runs"]}
    assert [run["metrics"] == local[run["name"]] for run in remote["runs"]] == [True, True]


def test_a_job_file_titles_its_runs_and_flags_override_it(toy_suite, tmp_path):
    shutil.copytree(toy_suite, tmp_path / "toy")
    with ScriptedProvider(three_models) as provider:
        (tmp_path / "job.yaml").write_text(
            "suite: toy\nout: results\nrepeats: 5\ntags: paper\n"
            "agents: [idle, {name: full, title: B3 | all}]\n"
            f"models: [{{name: 'compatible:solver', title: '=Solver', base_url: '{provider.url}', temperature: 0.5}}]\n"
        )
        assert cli("eval", "--job", tmp_path / "job.yaml", "--dry-run", "--json").json["attempts"] == 40
        table = cli("eval", "--job", tmp_path / "job.yaml", "--repeats", 1, "--format", "markdown").out
    assert "| Model | B3 \\| all | idle |\n" in table and "| no model |  | 0.0 [0.0, 0.0] |" in table
    assert {asked.body["temperature"] for asked in provider.requests} == {0.5}
    assert [run.name for run in find_runs(tmp_path / "results", ["paper"])] == ["b3-all--solver", "idle"]
    assert ",'=Solver," in cli("score", tmp_path / "results", "--format", "csv").out


def test_the_job_file_in_the_docs_can_be_planned(tmp_path):
    page = (Path(__file__).parents[2] / "docs/sweeps.md").read_text()
    (tmp_path / "paper.yaml").write_text(
        page.partition("```yaml")[2].partition("```")[0].replace("MODEL", "claude-opus-4-1")
    )
    assert cli("eval", "--job", tmp_path / "paper.yaml", "--limit", 1, "--dry-run", "--json").json["attempts"] == 24


def test_a_mistyped_model_leaves_no_run_and_loses_no_other(toy_suite, tmp_path):
    def script(asked):
        return Fail(404, code="model_not_found") if asked.body["model"] == "typo" else three_models(asked)

    with ScriptedProvider(script) as provider, pytest.raises(InputError, match="typo"):
        cli(*sweep_of(provider, toy_suite, tmp_path / "out", ["full"], ["solver", "typo"]), "--concurrency", 1)
    assert [(run.name, len(list(run.attempts()))) for run in find_runs(tmp_path / "out")] == [
        ("full--compatible-solver", 1)
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--agent full --model openai:a --model compatible:b --base-url http://127.0.0.1:1", "one for each --model"),
        ("--agent full --model compatible:a --model compatible:a", "both be named full--compatible-a"),
        ("--agent idle --agent oracle --model compatible:a", "uses no model"),
        ("--agent idle --agent full", "needs a model"),
        ("--split dev --split test", "one split"),
        ("--job job.yaml --agent idle", "Move --agent there"),
        ("--job job.yaml", r"job.yaml: repeat: not a known key"),
        ("--agent idle --agent oracle --out .", "not a sweep"),
        ("--agent idle --out .", "not a run"),
        ("--agent idle --metric exakt", "Did you mean 'exact'"),
        ("--agent idle --fail-if-worse-than gone", "gone: not a run"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(toy_suite, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "job.yaml").write_text("agents: idle\nrepeat: 3\n")
    with pytest.raises(InputError, match=message):
        cli("eval", toy_suite, *arguments.split())
    assert [path.name for path in tmp_path.iterdir()] == ["job.yaml"]
