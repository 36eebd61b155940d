"""One short hash over a suite's cases and labels, for citing."""

import hashlib
import json

from crosscause.cases.suite import Suite
from crosscause.cases.taxonomy import Strict
from crosscause.files import read_model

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
        hashes[case_id] = _sha256([digest, answer])
    return hashes


def short_hash(hashes: dict[str, str]) -> str:
    return _sha256(hashes)[:_DIGITS]


def _sha256(document: object) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()
