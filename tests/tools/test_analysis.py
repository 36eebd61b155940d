import asyncio

import pytest

from crosscause.agents.causal import causal
from crosscause.agents.investigation import Investigation
from crosscause.agents.supervisor import Supervisor
from crosscause.cases.case import Case, Manifest, new_case
from crosscause.tools.toolbox import Toolbox
from tests.support.stories import Story, call


def lending(rate):
    served = call("web", "POST", call("rates", "get", attributes={"rate": rate}))
    return Story().open().click("#borrow").request("POST", "/loans", {"fee": rate}, served=served)


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analysis") / "case"
    with new_case(folder, Manifest(id="c1", alert="It failed.")) as draft:
        story = lending(40).log("rates", "using stale table", "warn").says("Fee looks odd")
        story.misses("#fee", 'Expected: "4"\nReceived: "40"', page="<p>40</p>").freeze(draft / "evidence")
        lending(4).sees("#fee").shows("<p>4</p>").freeze(draft / "healthy")
    return Case.open(folder)


def test_the_analysis_sees_only_the_sides_and_addons_of_its_toolset(case):
    def answer(toolset):
        return Toolbox(case, toolset).call("get_analysis")

    assert "passing run has 4" in answer("full+analysis+healthy").text
    assert "passing run has" not in answer("full+analysis").text
    assert "log-1" in answer("full+analysis").evidence_ids
    assert "rates" not in answer("browser+analysis+healthy").text
    assert answer("backend+analysis+healthy").data["verdict"] == "insufficient_evidence"


def test_the_joins_say_their_rule(case):
    text = Toolbox(case, "full+analysis").call("get_analysis", {"view": "joins"}).text
    assert "req-1 GET /: no span or log line" in text
    assert "req-2 POST /loans: by request_trace_id to span-1" in text


def test_causal_cites_only_what_the_tool_showed_it(case):
    supervisor = Supervisor(Toolbox(case, "full+analysis"))
    diagnosis = asyncio.run(causal(Investigation(supervisor)))
    assert [str(cause) for cause in diagnosis.causes] == ["rates/backend/data"]
    assert supervisor.tools_called == ["get_analysis"]
    assert diagnosis.evidence_ids and set(diagnosis.evidence_ids) <= supervisor.evidence_seen.keys()


def test_differences_from_the_healthy_run(case):
    def parts(toolset, **arguments):
        lines = Toolbox(case, toolset).call("compare_with_healthy", arguments).text.splitlines()[1:]
        return dict(line.split(": ", 1) for line in lines)

    everything = parts("full+healthy")
    assert list(everything) == ["steps", "requests", "console", "page", "logs"]
    assert everything["requests"] == "req-2 POST /loans: the reply has `fee` = 40 where the passing run has 4"
    assert list(parts("backend+healthy")) == ["logs"]
    assert list(parts("full+healthy", part="console")) == ["console"]
