from itertools import count

import pytest

from crosscause.analysis.engine import analyse
from crosscause.cases.taxonomy import Component

TEAMS = [
    Component(name=name, routes=[f"/{name}*", f"/api/{name}*"])
    for name in ("books", "branches", "covers", "desk", "fines", "holds", "loans", "login", "rooms", "shelf", "tips")
]


@pytest.fixture
def diagnose(tmp_path):
    """Analyse a story. With `journey=False` only what a HAR would hold of the browser is kept."""
    folders = (tmp_path / str(number) for number in count())

    def run(story, healthy=None, journey=True, components=TEAMS, others=()):
        passing = healthy and healthy.freeze(next(folders), journey)
        return analyse(
            story.freeze(next(folders), journey), passing, components, [other.freeze(next(folders)) for other in others]
        )

    return run
