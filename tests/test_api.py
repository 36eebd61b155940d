import asyncio
from pathlib import Path

import pytest

import crosscause


def test_every_public_name_loads():
    assert all(getattr(crosscause, name) for name in crosscause.__all__)
    with pytest.raises(AttributeError):
        _ = crosscause.no_such_name


def test_a_function_is_evaluated_even_inside_a_running_loop(toy_suite, tmp_path):
    def always_billing(investigation):
        cause = crosscause.Cause(component="billing", layer="backend", type="availability")
        return crosscause.Diagnosis(verdict="cause_found", causes=[cause])

    async def notebook_cell():
        return crosscause.evaluate(toy_suite, agent=always_billing, out=tmp_path / "run")

    summary = asyncio.run(notebook_cell())
    assert summary.metrics["exact"].mean == 0.25
    assert crosscause.score(tmp_path / "run") == summary


def test_a_case_is_diagnosed(toy_suite):
    analysis = crosscause.diagnose(toy_suite / "cases" / "c2")
    assert (analysis.verdict, analysis.causes[0].component) == ("cause_found", "stock")


def test_a_diagnosis_reaches_the_source_lines():
    checkout = Path(__file__).parents[1]
    analysis = crosscause.diagnose(checkout / "examples/incident", source=checkout / "src/crosscause/apps/shop")
    assert analysis.blocks[0].file == "services/payment.py"


def test_one_case_may_be_named_without_a_list(toy_suite, tmp_path):
    assert crosscause.evaluate(toy_suite, cases="c2", out=tmp_path / "run").cases == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"repeats": 0}, "repeats: .* greater than 0"),
        ({"base_url": "http://127.0.0.1:1"}, "for a model"),
        ({"model": "openai:a", "price": (-1, 2)}, "0 or more"),
        ({"max_run_dollars": float("nan")}, "max_run_dollars: .* equal to 0"),
    ],
)
def test_bad_arguments_raise_an_input_error(toy_suite, tmp_path, arguments, message):
    with pytest.raises(crosscause.InputError, match=message):
        crosscause.evaluate(toy_suite, out=tmp_path / "run", **arguments)
    assert not (tmp_path / "run").exists()
