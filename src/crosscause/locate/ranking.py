"""Adds the evidence up. The weights come from `benchmarks/locate.py fit`, on the tuning projects alone."""

import re
from collections.abc import Mapping

import numpy as np

from crosscause.locate.causes import called_signal, failure_sites, raised_signal, written_signal
from crosscause.locate.index import Index, Scores
from crosscause.locate.languages import is_test_support
from crosscause.locate.messages import printed_signals
from crosscause.locate.references import frame_signals, identifier_signal, name_signals
from crosscause.locate.report import BugReport
from crosscause.locate.signal import Signal
from crosscause.locate.text_match import TextMatch

WEIGHTS = {
    "prose_words": 0.9,
    "text_words": 1.3,
    "title_in_file": 1.7,
    "title_in_method": 0.7,
    "title_in_owner": 0.6,
    "title_in_path": 1.2,
    "text_in_file": 1.1,
    "text_in_method": 0.5,
    "text_in_owner": 0.2,
    "text_in_path": 0.2,
    "stack_frame": 0.5,
    "innermost_frame": 0.9,
    "place_named": 1.9,
    "file_named": 1.3,
    "named": 0.1,
    "named_with_owner": 0.7,
    "named_in_prose": 0.3,
    "uses_name": 0.7,
    "prints": 0.8,
    "quoted": 1.5,
    "length": 1.2,
    "outside_functions": -1.5,
    "peripheral": -1.2,
    "raises": 1.0,
    "writes": 1.0,
    "called_at_failure": 1.4,
    "callee": 0.4,
    "delegate": 0.8,
    "second_callee": 1.2,
    "shared_field": 0.8,
    "title_covered": 1.2,
    "best_passage": 1.0,
    "phrases": 0.8,
    "branches": 1.2,
    "branches_per_line": 0.8,
    "share_of_strings": -1.2,
    "constructor": -1.6,
    # The mined bugs have no history and no browser, so these were set by judgement.
    "logged_place": 14.0,
    "new_name": 5.0,
    "new_name_elsewhere": 6.0,
    "name_in_error": 6.0,
    "shown_message": 5.0,
    "changed": 7.0,
    "name_in_cause": 4.0,
    "route": 5.0,
    "template": 3.0,
    "step_text": 3.0,
    "parameter": 2.0,
    "in_component": 3.0,
    "wrong_side": -6.0,
}

PRIORS = ("length", "outside_functions", "peripheral", "wrong_side")
"""Signals that do not tie a unit to the report."""

_PERIPHERAL = re.compile(r"(?:^|/)(?:examples?|samples?|demos?|docs?|bench\w*|scripts|deps|dist|extern|contrib)/")


def gather_signals(
    index: Index, report: BugReport, text_match: TextMatch, known: Mapping[str, Signal] | None = None
) -> dict[str, Signal]:
    signals = {
        **text_match.signals(),
        **frame_signals(index, report),
        **name_signals(index, report),
        "uses_name": identifier_signal(index, report),
        **printed_signals(index, report),
        **_priors(index),
        **(known or {}),
    }
    signals["raises"] = raised_signal(index, signals["prints"])
    sites = failure_sites([signals[name] for name in ("innermost_frame", "prints", "raises")])
    signals |= {"writes": written_signal(index, sites), "called_at_failure": called_signal(index, sites)}
    return signals


def total_score(signals: Mapping[str, Signal]) -> Scores:
    return np.asarray(sum(WEIGHTS[name] * signal.values for name, signal in signals.items()))


def _priors(index: Index) -> dict[str, Signal]:
    """Where bugs are, whatever the report says."""
    tables = index.tables
    lines = tables.unit_end - tables.unit_start + 1
    peripheral = np.array([bool(_PERIPHERAL.search(path)) or is_test_support(path) for path in index.paths], float)
    return {
        "length": Signal(np.log(np.clip(lines, 1, 200)) / np.log(200)),
        "outside_functions": Signal((tables.unit_method == 0).astype(float)),
        "peripheral": Signal(peripheral[tables.unit_file]),
    }
