import asyncio
import json
import shutil
import time

import pytest

from crosscause.agents import retries
from crosscause.agents.providers import ModelSettings
from crosscause.cases.suite import Suite
from crosscause.errors import InputError
from crosscause.runs.comparison import compare
from crosscause.runs.evaluate import evaluate
from crosscause.runs.plan import Evaluation
from crosscause.runs.results import suite_of, summarise
from crosscause.runs.store import Run
from tests.support.incidents import TRACE, answer, make_case, make_label
from tests.support.investigators import careful, conclude
from tests.support.provider import Fail, Raw, Say, ScriptedProvider, call, in_turn


@pytest.fixture
def run(toy_suite, tmp_path, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_BACKOFF_SECONDS", 0.001)

    def run(agent, provider=None, price=None, **options):
        model = provider and ModelSettings(
            name="compatible:scripted", base_url=provider.url, price=price, max_output_tokens=100
        )
        return evaluate(Evaluation(**{"suite": toy_suite, "out": tmp_path / "run"} | options, agent=agent, model=model))

    return run


def outcomes(summary):
    return {name: count for name, count in summary.outcomes.items() if count}


def means(summary, *keys):
    return [summary.metrics[key].mean for key in keys]


def test_the_oracle_gets_everything_and_idle_nothing(run, tmp_path):
    keys = ("exact", "partial", "evidence_seen", "evidence_cited", "tool_coverage", "submission_rate")
    assert means(run("oracle"), *keys) == [1] * 6
    assert means(run("idle", out=tmp_path / "idle"), *keys) == [0] * 6


@pytest.mark.parametrize(
    ("agent", "offered", "exact"), [("retrieval", 1, 1), ("browser", 8, 0.25), ("backend", 6, 1), ("full", 13, 1)]
)
def test_each_baseline_works_through_throttling_errors_and_garbage(run, agent, offered, exact):
    trouble = {0: Fail(429), 1: Fail(500), 2: Raw(b'{"choices": [')}
    script = conclude if agent == "retrieval" else careful
    with ScriptedProvider(lambda asked: trouble.get(asked.number) or script(asked)) as provider:
        summary = run(agent, provider)
    assert outcomes(summary) == {"submitted": 4}
    assert means(summary, "exact") == [exact]
    assert {len(request.tools) for request in provider.requests} == {offered}
    assert summary.cost.usage.requests == (4 if agent == "retrieval" else 16)
    assert ("data:image/png" in provider.requests[-1].text) == (agent in ("browser", "full"))


def test_malformed_calls_get_a_message_and_another_try(run):
    script = in_turn(
        Say(calls=[("get_traces", '{"trace_id": ')]),
        call("get_tracs"),
        Say("Let me think."),
        Say(),
        call("submit_diagnosis", verdict="cause_found", causes=[{"component": "billing", "type": "broken"}]),
        Say(f"So {{perhaps}}: ```json\n{json.dumps(answer('billing', verdict='Cause Found'))}```"),
    )
    with ScriptedProvider(script) as provider:
        assert means(run("full", provider, cases=["c1"]), "exact") == [1]
    advice = ["not valid JSON", "Did you mean 'get_traces'", "Call a tool", "Call a tool", "causes[0].layer"]
    for text, request in zip(advice, provider.requests[1:], strict=True):
        assert text in request.last


@pytest.mark.parametrize(
    ("reply", "outcome"), [(call("get_cuj_report"), "no_submission"), (call("submit_diagnosis"), "invalid_submission")]
)
def test_fifteen_turns_without_a_valid_answer_score_zero(run, reply, outcome):
    with ScriptedProvider(lambda asked: reply) as provider:
        summary = run("full", provider, limit=1)
    assert (outcomes(summary), means(summary, "exact"), len(provider.requests)) == ({outcome: 1}, [0], 15)
    assert summary.complete


def test_an_outage_is_reported_apart_and_mended_by_resuming(run):
    def down_for_c2(asked):
        return Fail(503) if "(c2)" in asked.text and asked.turn == 2 else careful(asked)

    with ScriptedProvider(down_for_c2) as provider:
        summary = run("full", provider)
    assert outcomes(summary) == {"submitted": 3, "infrastructure_error": 1}
    assert (summary.metrics["exact"].mean, summary.metrics["exact"].count, summary.complete) == (1, 3, False)
    assert summary.cost.usage.requests == 14
    with ScriptedProvider(careful) as provider:
        summary = run("full", provider)
    assert (outcomes(summary), summary.complete, len(provider.requests)) == ({"submitted": 4}, True, 2)


def test_a_run_stops_when_its_provider_goes_away_and_says_how_to_resume(run, tmp_path):
    with ScriptedProvider(lambda asked: careful(asked) if asked.number < 4 else Fail(503)) as provider:
        stopped = run("full", provider, repeats=5, concurrency=1)
    assert (outcomes(stopped), stopped.complete) == ({"submitted": 1, "infrastructure_error": 3}, False)
    assert "no reply from compatible:scripted" in stopped.warnings[0]
    assert "16 of 20" in stopped.warnings[1]
    assert f"--out {tmp_path / 'run'}" in stopped.warnings[1]
    with ScriptedProvider(conclude) as provider:
        assert run("full", provider, repeats=5).complete


def test_cases_that_always_fail_do_not_keep_a_resume_from_the_others(run):
    with ScriptedProvider(lambda asked: conclude(asked) if "(c4)" in asked.text else Fail(503)) as provider:
        assert outcomes(run("full", provider, concurrency=1)) == {"infrastructure_error": 3}
        assert outcomes(run("full", provider, concurrency=1)) == {"submitted": 1, "infrastructure_error": 3}


def test_waiting_out_an_outage_does_not_use_the_agents_time(run):
    not_charged = []

    async def timekeeper(investigation):
        started, left = time.monotonic(), investigation.seconds_left
        await investigation.ask("Why?")
        charged = left - investigation.seconds_left
        not_charged.append(time.monotonic() - started - charged)

    with ScriptedProvider(lambda asked: Say("Hm.") if asked.number else Fail(429, {"retry-after": "1"})) as provider:
        run(timekeeper, provider, limit=1)
    assert not_charged[0] > 0.99  # a slow machine only adds to it


def test_an_agent_that_swallows_an_outage_is_not_scored_on_its_guess(run):
    async def stubborn(investigation):
        try:
            await investigation.ask("Why?")
        except Exception:
            return answer("billing")

    with ScriptedProvider(lambda asked: Fail(500)) as provider:
        assert outcomes(run(stubborn, provider, limit=1)) == {"infrastructure_error": 1}


@pytest.mark.parametrize("out", ["new/run", "mine"])
def test_a_bad_key_stops_the_run_and_leaves_nothing(run, tmp_path, out):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/.keep").touch()
    with ScriptedProvider(lambda asked: Fail(401)) as provider, pytest.raises(InputError, match="refused the API key"):
        run("full", provider, concurrency=1, out=tmp_path / out)
    assert len(provider.requests) == 1
    assert [path.name for path in tmp_path.rglob("*")] == ["mine", ".keep"]


def plain_function(investigation):
    trace = investigation.call("get_traces", trace_id=TRACE).text
    return answer(trace.splitlines()[-1].split()[3]) if "FAILED" in trace else {"verdict": "healthy"}


def crashes(investigation):
    raise SystemExit("gave up")


def hangs(investigation):
    time.sleep(30)


async def hangs_politely(investigation):
    await asyncio.sleep(30)


async def talks_nonsense(investigation):
    return "billing did it"


def test_a_plain_function_is_an_agent(run):
    assert means(run(f"{__name__}:plain_function"), "exact") == [1]


@pytest.mark.parametrize(
    ("agent", "outcome", "reason"),
    [
        (crashes, "no_submission", "SystemExit: gave up"),
        (hangs, "no_submission", "time limit"),
        (hangs_politely, "no_submission", "time limit"),
        (talks_nonsense, "invalid_submission", "not valid JSON"),
    ],
)
def test_a_users_agent_answers_for_its_own_failures(run, tmp_path, agent, outcome, reason):
    summary = run(agent, limit=1, max_seconds=0.1 if reason == "time limit" else 900)
    assert (outcomes(summary), means(summary, "exact")) == ({outcome: 1}, [0])
    assert reason in next(Run.open(tmp_path / "run").attempts()).reason


def test_a_run_limit_is_never_passed_and_raising_it_resumes(run):
    with ScriptedProvider(careful) as provider:
        stopped = run("full", provider, price=(1000, 1000), max_run_dollars=15)
        assert 0 < stopped.cost.usage.dollars <= 15
        assert stopped.cost.usage.requests == len(provider.requests)
        assert not stopped.complete
        assert "budget is used up" in stopped.warnings[0]
        finished = run("full", provider, price=(1000, 1000), max_run_dollars=100)
    assert (finished.complete, len(provider.requests)) == (True, 16)
    assert finished.cost.dollars_per_correct_answer == pytest.approx(4 * 1.05)


def test_an_attempts_own_limit_counts_against_it(run):
    with ScriptedProvider(lambda asked: call("get_cuj_report")) as provider:
        summary = run("full", provider, limit=1, max_tokens=12_000)
    assert outcomes(summary) == {"no_submission": 1}
    assert 0 < summary.cost.usage.tokens <= 12_000


def test_a_limit_that_allows_no_reply_is_refused_and_not_scored(run):
    with ScriptedProvider(careful) as provider, pytest.raises(InputError, match="too low for even one reply"):
        run("full", provider, max_tokens=99)


def test_replies_without_token_counts_use_up_a_run_limit_for_good(run):
    with ScriptedProvider(lambda asked: Say("Hm.", tokens=(0, 0))) as provider:
        run("full", provider, limit=1, max_run_tokens=20_000)
        bought = len(provider.requests)
        assert not run("full", provider, limit=1, max_run_tokens=20_000).complete
    assert 0 < bought == len(provider.requests)


def test_spend_after_an_outage_is_reported_though_the_attempt_is_unfinished(run, tmp_path):
    with ScriptedProvider(lambda asked: Fail(503)) as provider:
        run("full", provider, limit=1)
    with ScriptedProvider(lambda asked: call("get_cuj_report")) as provider:
        summary = run("full", provider, limit=1, max_run_tokens=10_000)
    assert summary.cost.usage.requests == len(provider.requests) > 0
    assert f"--out {tmp_path / 'run'}" in summary.warnings[1]


def test_cases_that_share_only_an_id_are_not_paired(run, tmp_path):
    other = Suite.open_or_new(tmp_path / "other")
    other.add(make_case(tmp_path / "case", "c1", "stock"), make_label("c1", "stock"))
    run("oracle")
    run("oracle", suite=other.folder, out=tmp_path / "second")
    with pytest.raises(InputError, match="c1 shares only its id"):
        compare([tmp_path / "run", tmp_path / "second"])


def test_a_dollar_limit_needs_a_price(run):
    with ScriptedProvider(careful) as provider, pytest.raises(InputError, match="no known price"):
        run("full", provider, max_run_dollars=1)


def test_a_suite_without_labels_can_be_run_and_scored_later(run, toy_suite, tmp_path):
    blind = shutil.copytree(toy_suite, tmp_path / "blind", ignore=shutil.ignore_patterns("labels"))
    assert means(run(plain_function, suite=blind), "exact", "submission_rate") == [None, 1]
    saved = Run.open(tmp_path / "run")
    assert means(summarise(saved, suite_of(saved, toy_suite)), "exact") == [1]
