"""`--fail-under KEY=X`: the least score that a CI job accepts."""

from collections.abc import Mapping, Sequence

from crosscause.errors import InputError, unknown_name
from crosscause.ingest.values import number
from crosscause.scoring.blocks import block_metrics
from crosscause.scoring.intervals import Estimate
from crosscause.scoring.journey import LOWER_IS_BETTER, METRICS

_KNOWN = (*METRICS, *block_metrics([], [[]]))


def check_metric(key: str) -> None:
    if key not in _KNOWN:
        raise InputError(f"--metric: {unknown_name('metric', key, _KNOWN)}")


def parse_gates(texts: Sequence[str]) -> dict[str, float]:
    known = [key for key in _KNOWN if key not in LOWER_IS_BETTER]
    gates = {}
    for text in texts:
        key, _, least = text.partition("=")
        if key not in known:
            raise InputError(f"--fail-under {text}: {unknown_name('metric', key, known)}")
        if (score := number(least)) is None or not 0 <= score <= 1:
            raise InputError(f"--fail-under {text}: the least score must lie from 0 to 1. Write it as {key}=0.8.")
        gates[key] = score
    return gates


def failed_gates(gates: Mapping[str, float], metrics: Mapping[str, Estimate]) -> list[str]:
    """A sentence for each gate that fails. A metric that was not measured fails."""
    means = {key: metrics.get(key, Estimate()).mean for key in gates}
    return [
        f"{key} is {'not measured' if mean is None else f'{mean:.4g}'}, and must be at least {gates[key]:g}."
        for key, mean in means.items()
        if mean is None or mean < gates[key]
    ]
