import sys
import textwrap

import pytest

from crosscause.agents import retries
from crosscause.agents.providers import ModelSettings
from crosscause.runs.evaluate import evaluate
from crosscause.runs.plan import Evaluation
from crosscause.runs.store import Run

KEY = "sk-the-real-key-0123456789"


@pytest.fixture
def run(toy_suite, tmp_path, monkeypatch):
    """Evaluate on the case c1, in the sandbox unless told otherwise. Gives the summary, attempt and journal."""
    monkeypatch.setattr(retries, "FIRST_BACKOFF_SECONDS", 0.001)
    for variable in ("CROSSCAUSE_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.setenv(variable, KEY)

    def run(agent, provider=None, name="compatible:scripted", price=None, **options):
        address = provider and (provider.root if name.startswith(("anthropic", "google")) else provider.url)
        model = provider and ModelSettings(name=name, base_url=address, price=price, retries=2)
        options = {"suite": toy_suite, "out": tmp_path / "run", "cases": ["c1"]} | options
        summary = evaluate(Evaluation(**options, agent=agent, model=model))
        saved = Run.open(options["out"])
        attempt = next(saved.attempts(), None)
        return summary, attempt, saved.journal("c1.1")

    return run


@pytest.fixture
def program(tmp_path):
    """Write a shell or Python script, and give the --agent that runs it."""

    def write(text, python=False):
        path = tmp_path / "programs" / ("agent.py" if python else "agent.sh")
        path.parent.mkdir(exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return f"command:{sys.executable if python else 'bash'} {path}"

    return write
