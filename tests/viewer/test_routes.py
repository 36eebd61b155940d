"""What the server promises, over real sockets."""

import json
import re
from pathlib import Path
from urllib.parse import quote

import pytest

from crosscause.runs.evaluate import evaluate
from crosscause.runs.plan import Evaluation
from tests.viewer.routes import ROUTES
from tests.viewer.samples import ATTACHMENT, make_audit, make_incident, make_queue
from tests.viewer.test_server import ask, origin_of


@pytest.fixture(scope="module")
def queue(tmp_path_factory):
    return make_queue(tmp_path_factory.mktemp("given") / "mine")


@pytest.fixture(scope="module")
def address(serve, queue, toy_suite):
    folder = queue.folder.parent
    make_incident(folder / "order", other_traces=5)
    evaluate(Evaluation(suite=toy_suite, agent="oracle", out=folder / "run"))
    make_audit(folder)
    return serve(folder)


def get(address, path):
    return json.loads(ask(address, f"/api/{path}").body)


@pytest.mark.parametrize(("route", "keys"), ROUTES.items())
def test_each_route_answers_with_its_keys(address, queue, route, keys):
    run_id = get(address, "audits/audit/runs")["rows"][0]["id"]
    examples = {
        "AUDIT/images/NAME": f"audit/images/{run_id}.0",
        "runs/ID": f"runs/{run_id}",
        "AUDIT": "audit",
        "CASE/label": "c1/label",
        "CASE/images/NAME": "order/images/healthy-shot-1",
        "CASE": "order",
        "items/ID": "items/i0?author=Ada",
        "/ID": "/req-1",
        "attachments/NAME": f"attachments/{quote(ATTACHMENT)}",
        "NAME": queue.item("i0").frames[0].images[0],
        "RUN/ATTEMPT": "run/c1.1",
        "BASELINE/RUN": "run/run",
        "QUEUE/": "mine/",
        "QUEUE": "mine?author=Ada",
    }
    method, path = route.split()
    for name, example in examples.items():
        path = path.replace(name, example)
    item = run_id if "audits" in path else "i0"
    answers = {"verdict": "unclear" if "audits" in path else "broken"}
    body = json.dumps({"item_id": item, "author": "Ada", "answers": answers}) if method == "POST" else None
    response = ask(address, path, {"content-type": "application/json", "origin": origin_of(address)}, body)
    assert response.status == 200
    assert response.getheader("content-type").startswith("application/json" if keys else "image/")
    assert not keys or set(keys.split()) <= json.loads(response.body).keys()


def test_the_docs_list_the_same_routes_and_keys():
    manual = (Path(__file__).parents[2] / "docs" / "viewer.md").read_text()
    listed = {}
    for routes, answer in re.findall(r"^\| (`(?:GET|POST) /api/.*?) \| (.*?) \|", manual, re.MULTILINE):
        first, *others = re.findall("`(.*?)`", routes)
        keys = " ".join(re.findall("`(.*?)`", answer)) or None
        listed |= dict.fromkeys([first, *(first.rpartition("/")[0] + other for other in others)], keys)
    assert listed == ROUTES


@pytest.mark.parametrize(
    ("path", "field", "values", "total"),
    [
        ("attempts?sort=-case&offset=1&limit=2", "case", ["c3", "c2"], 4),
        ("attempts?q=STOCK+backend&result=correct", "case", ["c2"], 1),
        ("cases/order/traces?sort=-duration_ms&limit=2", "duration_ms", [50, 1], 6),
        ("cases/order/traces?sort=spans&services=adverts&limit=1", "spans", [1], 5),
        ("cases/order/traces?offset=50", "spans", [], 6),
        ("cases/order/logs?sort=-at&level=info&limit=2", "message", ["shown 4", "shown 3"], 5),
    ],
)
def test_lists_are_searched_filtered_sorted_and_paged_alike(address, path, field, values, total):
    page = get(address, path)
    assert ([row[field] for row in page["rows"]], page["total"]) == (values, total)


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/api/cases/order/label", None, 404, "has no label"),
        ("/api/attempts/run/c9.1", None, 404, "no attempt 'c9.1'"),
        ("/api/cases/order/logs?servise=web", None, 400, "Did you mean 'service'?"),
        ("/api/cases/order/traces?sort=name", None, 400, "Choose from: at, duration_ms"),
        ("/api/attempts?sort=scores", None, 400, "cannot be sorted by 'scores'"),
        ("/elsewhere", None, 404, "Not Found"),
        ("/api/runs", "{}", 405, "Not Allowed"),
    ],
)
def test_every_refusal_is_json_with_a_message(address, path, body, status, message):
    response = ask(address, path, {"content-type": "application/json", "origin": origin_of(address)}, body)
    assert response.status == status
    assert message in json.loads(response.body)["error"]
