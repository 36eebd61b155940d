"""One short hash over a suite's cases and labels, for citing."""

import json

from crosscause.cases.suite import Suite
from crosscause.cases.taxonomy import Strict
from crosscause.files import read_model, short_digest

OMITTED = "omitted.json"
_DIGITS = 10


class Omitted(Strict):
    """In a pack's suite: the hash of each case that was left out, so that the whole suite's hash can be checked."""

    format_version: int = 1
    cases: dict[str, str]


def case_hashes(suite: Suite) -> dict[str, str]:
    """A hash of each case with its label. The label's provenance is left out, since it changes no score."""
    omitted = suite.folder / OMITTED
    hashes = read_model(omitted, Omitted, "Restore it from a copy.").cases if omitted.exists() else {}
    for case_id, digest in suite.index.cases.items():
        label = suite.label(case_id)
        answer = label and label.model_dump(mode="json", exclude={"provenance"}, exclude_defaults=True)
        hashes[case_id] = short_digest(json.dumps([digest, answer], sort_keys=True), 64)
    return hashes


def short_hash(hashes: dict[str, str]) -> str:
    return short_digest(json.dumps(hashes, sort_keys=True), _DIGITS)
