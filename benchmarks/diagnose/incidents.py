"""Labelled failures, imported once into the cache, and the rule by which an answer to one is graded."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from crosscause.analysis.incident import Incident
from crosscause.cases.case import Case
from crosscause.cases.evidence import KINDS, Evidence
from crosscause.cases.label import Label
from crosscause.cases.suite import Suite
from crosscause.files import cache_folder
from crosscause.ingest.importer import import_case

SIDES = {"cause_found": "app", "stale_test": "test", "test_fault": "test", "setup_fault": "setup", "healthy": "none"}
READ_AT_MOST = 1500


@dataclass
class Labelled:
    name: str
    project: str
    """The app or repository. Validation leaves out whole projects."""
    case: Case
    truth: dict | Label

    @property
    def is_healthy(self) -> bool:
        return isinstance(self.truth, dict) and ["none"] in (self.truth.get("sides"), self.truth.get("type"))

    def incident(self, view: str) -> Incident:
        """`healthy` has the passing run, `har` lacks what only a trace holds, and `backend` lacks the browser."""
        evidence = self.case.evidence.only(["backend"]) if view == "backend" else self.case.evidence
        if view == "har":
            hidden = {KINDS[kind].file for kind in ("journey", "console", "dom", "storage", "frontend_spans")}
            evidence = Evidence({name: path for name, path in evidence.files.items() if name not in hidden})
        return Incident.of(evidence, self.case.healthy if view == "healthy" else None, self.case.components)

    def grade(self, verdict: str, cause, text: str) -> str:
        """`right`, `misled` for a wrong side or a bystander, and otherwise `open`."""
        side, truth = SIDES.get(verdict), self.truth
        if side is None:
            return "open"
        if isinstance(truth, Label):
            accepted = [form for fault in truth.causes for form in fault.accepted]
            if side != "app":
                return "right" if truth.healthy and side == "none" else "misled"
            if f"{cause.component}/{cause.layer}/{cause.type}" in map(str, accepted):
                return "right"
            return "open" if cause.component in [form.component for form in accepted] else "misled"
        component, where = (cause.component.lower(), cause.where.lower()) if side == "app" else ("", "")
        if "type" in truth and side != "app":
            return "right" if side == "none" and self.is_healthy else "misled"
        if "type" in truth:
            is_there = any(name in f"{component} {where}" for name in (*truth["component"], *truth["where"]))
            return "right" if is_there and cause.type in truth["type"] else "open" if is_there else "misled"
        if side not in truth["sides"] or any(name in f"{component} {where}" for name in truth["bystanders"]):
            return "misled"
        if side == "app" and truth.get("component") and not any(name in component for name in truth["component"]):
            return "open"
        read = text.lower()[:READ_AT_MOST]
        return "right" if not truth["facts"] or any(fact in read for fact in truth["facts"]) else "open"


def _imported(name: str, failing: Path, healthy: list[Path], again: bool) -> Case:
    folder = cache_folder("diagnose-cases") / name
    if again:
        shutil.rmtree(folder, ignore_errors=True)
    return Case.open(folder) if folder.exists() else import_case([failing], folder, healthy)[0]


def recorded(folders: list[Path], again: bool) -> Iterator[Labelled]:
    """Folders of incidents, each with `failing/`, `healthy/` and `truth.json`."""
    for incident in sorted(path for folder in folders for path in folder.iterdir() if (path / "truth.json").exists()):
        truth = json.loads((incident / "truth.json").read_text())
        name = f"{truth['app']}-{incident.resolve().name}"
        yield Labelled(name, truth["app"], _imported(name, incident / "failing", [incident / "healthy"], again), truth)


def public(listings: list[Path], clones: Path, split: str, again: bool) -> Iterator[Labelled]:
    """Traces in public repositories, each cloned as `OWNER+NAME/repo`."""
    for listing in listings:
        for number, truth in enumerate(map(json.loads, listing.read_text().splitlines()), 1):
            if truth.get("split", "fit") == split:
                clone, name = clones / truth["repo"].replace("/", "+") / "repo", f"{listing.stem}-{number}"
                with TemporaryDirectory() as scratch:
                    trace = Path(scratch) / "trace.zip"
                    if again or not (cache_folder("diagnose-cases") / name).exists():
                        address = f"{truth['commit']}:{truth['path']}"
                        trace.write_bytes(subprocess.check_output(["git", "-C", clone, "show", address]))
                    yield Labelled(name, truth["repo"], _imported(name, trace, [], again), truth)


def lab_cases(forged: list[str]) -> Iterator[Labelled]:
    """The `dev` split of `core`, and the whole of each forged suite."""
    for name in ("core", *forged):
        suite = Suite.open(name)
        for case in suite:
            if name != "core" or case.manifest.split == "dev":
                yield Labelled(case.id, case.manifest.app, case, suite.label(case.id))
