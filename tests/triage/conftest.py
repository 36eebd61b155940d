from contextlib import ExitStack

import pytest

from crosscause.ingest.options import ImportOptions
from crosscause.progress import silent
from crosscause.triage.baseline import Baseline
from crosscause.triage.diagnoser import Diagnoser
from crosscause.triage.inputs import Gatherer
from tests.support.node_run import recorded_run


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    return recorded_run(tmp_path_factory)


@pytest.fixture
def diagnosed():
    """Diagnose paths in this process. The evidence stays readable until the test ends."""
    with ExitStack() as cleanup:

        def run(*paths, baseline=None, healthy=()):
            kept = baseline and Baseline(baseline)
            inputs = Gatherer(ImportOptions(), silent, cleanup, baseline=kept).gather(paths, healthy)
            return Diagnoser(silent).diagnose_run(inputs, kept)

        yield run
