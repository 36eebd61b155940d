"""Writes docs/schemas/ from the models that read and write each format. A test fails when the two differ."""

import json
from pathlib import Path

from pydantic import TypeAdapter

from crosscause.agents.journal import Event
from crosscause.audit.folder import Audit
from crosscause.cases.attempt import Attempt
from crosscause.cases.case import Manifest
from crosscause.cases.diagnosis import Diagnosis
from crosscause.cases.label import Label
from crosscause.cases.suite import Index
from crosscause.lab.targets.faults import Catalogue
from crosscause.lab.targets.journey import JourneyPlan
from crosscause.lab.targets.scenario import Scenario
from crosscause.lab.targets.target import TargetFile
from crosscause.review.items import Item
from crosscause.review.labels import ReviewLabel
from crosscause.review.queue import About
from crosscause.runs.settings import RunSettings
from crosscause.triage.baseline import BaselineIndex

FOLDER = Path(__file__).parents[1] / "docs" / "schemas"
FORMATS = {
    "suite": Index,
    "case": Manifest,
    "label": Label,
    "diagnosis": Diagnosis,
    "run": RunSettings,
    "attempt": Attempt,
    "journal": Event,
    "audit": Audit,
    "queue": About,
    "queue_item": Item,
    "queue_label": ReviewLabel,
    "baseline": BaselineIndex,
    "target": TargetFile,
    "journey": JourneyPlan,
    "faults": Catalogue,
    "scenario": Scenario,
}


def schemas():
    return {f"{name}.json": TypeAdapter(model).json_schema() for name, model in FORMATS.items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file, schema in schemas().items():
        (FOLDER / file).write_text(json.dumps(schema, indent=1) + "\n")
