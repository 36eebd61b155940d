"""The engine's answer on recorded failures: each `dev` case of `core`, and real ones where they are present."""

import json

import pytest

from crosscause.analysis.engine import analyse
from crosscause.cases.suite import Suite
from crosscause.ingest.importer import import_case

CORE = Suite.open("core")
# Known misses: two values worked out from another service's wrong one, and a cookie that a service in between drops.
MISSED = {"c1d7bf124", "ccd323bd2", "ccdfc8cc8"}


@pytest.mark.parametrize("case", [case for case in CORE if case.manifest.split == "dev"], ids=lambda case: case.id)
def test_a_dev_case(case):
    label, answer = CORE.label(case.id), analyse(case.evidence, None, case.components).best_guess().to_diagnosis()
    accepted = [{str(form) for form in fault.accepted} for fault in label.causes]
    named = [str(cause) for cause in answer.causes]
    is_right = len(named) == len(accepted) and all(any(name in forms for name in named) for forms in accepted)
    assert (is_right and (answer.verdict == "healthy") == label.healthy) == (case.id not in MISSED), named


@pytest.mark.parametrize(
    ("name", "verdict", "component", "quoted"),
    [
        ("e2e-actions-job-log", "cause_found", "postgres", "connect ECONNREFUSED 192.0.2.9:5432"),
        ("e2e-limit-shown-on-page-only", "setup_fault", None, "Too many attempts. Wait five minutes."),
        ("e2e-nginx-body-too-large", "cause_found", "web", "client intended to send too large body"),
        ("e2e-postgres-healthcheck-noise", "cause_found", "api", "TypeError: price is undefined"),
        ("e2e-rails-tagged-log", "cause_found", None, "undefined method 'total' for nil"),
        ("trace-another-app-on-the-port", "setup_fault", None, "Recipe finder"),
        ("trace-broken-image-blamed", "test_fault", None, "Plants for dark rooms"),
        ("trace-browser-not-installed", "setup_fault", None, "playwright install"),
        ("trace-click-before-hydration", "test_fault", None, "still loading"),
        ("trace-misused-expect", "test_fault", None, "Locator"),
        ("trace-page-404-is-availability", "test_fault", None, "/terms-of-sale"),
        ("trace-screenshot-differs", "test_fault", None, "410000"),
        ("trace-server-not-started", "setup_fault", None, "localhost:3000"),
        ("trace-testid-never-built", "test_fault", None, "Hello, plant-shop"),
        ("trace-text-used-as-css-selector", "test_fault", None, "CSS tag name"),
    ],
)
def test_a_reported_failure(shared_data, tmp_path, name, verdict, component, quoted):
    folder = shared_data / "reported" / name
    paths = [folder / part for part in json.loads((folder / "expect.json").read_text())["command"][1:]]
    case, _ = import_case(paths, tmp_path / "case")
    analysis = analyse(case.evidence, None, case.components)
    assert analysis.verdict.replace("stale_test", "test_fault") == verdict, analysis.summary
    assert quoted in f"{analysis.summary} {analysis.next_step}"
    assert component in (None, *(cause.component for cause in analysis.causes[:1]))
