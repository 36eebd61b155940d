"""The engine knows no app: under other names for every service and route, the diagnosis is the same."""

import codecs
import json
import re

import msgspec
import pytest

from crosscause.analysis.engine import analyse
from crosscause.analysis.observed.exchange import split_url
from crosscause.cases.evidence import KINDS
from crosscause.cases.recording import Recording
from crosscause.cases.taxonomy import Component
from crosscause.ingest.importer import import_case
from tests.support.stories import Story, call

# These belong to the web, to telemetry or to the record format, and not to any app.
CONVENTIONS = frozenset(
    {"api", "static", "client", "css", "png", "svg", "webp", "woff", "font", "image", "http", "otlp", "traces", "data"}
    | {"service", "event", "stream", "edge", "ico", "favicon", "page", "status", "error", "session", "json", "html"}
    | {"jpg"}
)
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


class Renaming:
    """Turns each word of the app's service names and routes into its ROT13, wherever it is written."""

    def __init__(self, evidence):
        names = [split_url(request.url).path for request in evidence.requests]
        for table in (evidence.spans, evidence.logs):
            names += [service for (service,) in table.query("SELECT DISTINCT service FROM records")]
        found = {word.lower() for name in names for word in WORD.findall(name) if not re.fullmatch("[a-f]+", word)}
        self.stems = {word.removesuffix("s") for word in found - CONVENTIONS if len(word) > 2}

    def text(self, text):
        def rename(found):
            word = found[0]
            stem = word[:-1] if word[-1] in "sS" else word
            return codecs.encode(stem, "rot13") + word[len(stem) :] if stem.lower() in self.stems else word

        return WORD.sub(rename, text)

    def value(self, value):
        if isinstance(value, msgspec.Struct):
            fixed = ("id", "kind", "state", "status", "level", "format", "area", "resource_type", "answered_by")
            fields = (name for name in value.__struct_fields__ if name not in fixed and not name.endswith("_id"))
            return msgspec.structs.replace(value, **{name: self.value(getattr(value, name)) for name in fields})
        if isinstance(value, dict):
            return {key: self.value(inner) for key, inner in value.items()}
        if isinstance(value, tuple):  # a header, whose name stays
            return (value[0], self.value(value[1]))
        if isinstance(value, list):
            return list(map(self.value, value))
        return self.text(value) if isinstance(value, str) else value

    def evidence(self, evidence, folder):
        with Recording() as recording:
            recording.journey = self.value(evidence.journey)
            for kind in KINDS.keys() - {"journey", "screenshots", "metrics"}:
                if evidence.has(kind):
                    getattr(recording, kind).extend(map(self.value, getattr(evidence, kind)))
            return recording.freeze(folder)


def check_renaming(evidence, healthy, components, folder):
    renaming = Renaming(evidence)
    renamed_components = [Component(**renaming.value(component.model_dump())) for component in components]
    renamed = renaming.evidence(evidence, folder / "renamed")
    renamed_healthy = healthy and renaming.evidence(healthy, folder / "renamed-healthy")
    assert [request.url for request in renamed.requests] != [request.url for request in evidence.requests]
    for usual, renamed_usual in {(None, None), (healthy, renamed_healthy)}:
        before, after = analyse(evidence, usual, components), analyse(renamed, renamed_usual, renamed_components)
        assert (after.verdict, after.evidence_ids) == (before.verdict, before.evidence_ids)
        expected = [(renaming.text(cause.component), cause.layer, cause.type) for cause in before.causes]
        assert [(cause.component, cause.layer, cause.type) for cause in after.causes] == expected
    return after


def test_a_made_up_incident(tmp_path):
    story = Story().open().request("GET", "/api/tips", status=500).click("#loans")
    story.request("POST", "/api/loans", status=500, served=call("desk", "lend", call("shelf", "take", error="jam")))
    after = check_renaming(story.misses("#receipt").freeze(tmp_path / "story"), None, [], tmp_path)
    assert (after.causes[0].component, after.causes[0].where) == ("furys", "take, under POST /api/ybnas")


@pytest.fixture(scope="module")
def incidents(shared_data, tmp_path_factory):
    return [
        (import_case([folder / "failing"], tmp_path_factory.mktemp("case") / "case", [folder / "healthy"])[0], folder)
        for folder in sorted((shared_data / "incidents").glob("i*"))
    ]


@pytest.mark.parametrize("compared", [True, False])
def test_incidents_of_other_apps_are_diagnosed_rightly(incidents, compared):
    assert incidents
    for case, folder in incidents:
        truth = json.loads((folder / "truth.json").read_text())
        analysis = analyse(case.evidence, case.healthy if compared else None, case.components)
        if truth["type"] == ["none"]:
            assert analysis.verdict == "healthy", folder.name
            continue
        cause = analysis.causes[0]
        assert cause.type in truth["type"], folder.name
        assert cause.component in truth["component"] or any(w in cause.where.lower() for w in truth["where"]), (
            folder.name
        )


def test_incidents_of_other_apps_under_other_names(incidents, tmp_path):
    for case, folder in incidents:
        check_renaming(case.evidence, case.healthy, case.components, tmp_path / folder.name)
