"""What the server refuses, over real sockets."""

import http.client
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from crosscause.errors import InputError
from crosscause.runs.evaluate import evaluate
from crosscause.runs.plan import Evaluation
from crosscause.tools.service import listen
from crosscause.viewer.server import AccessTokens
from tests.viewer.samples import make_queue, png

JSON = {"content-type": "application/json"}


def ask(address, path, headers=None, body=None):
    """The path is sent as it is written, dots and all."""
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    connection.request(
        "GET" if body is None else "POST", urlsplit(address).path.rstrip("/") + path, body, headers or {}
    )
    response = connection.getresponse()
    response.body = response.read()
    connection.close()
    return response


def origin_of(address):
    return f"http://{urlsplit(address).netloc}"


def label(address, item, author="Ada", **headers):
    body = json.dumps({"item_id": item, "author": author, "answers": {"verdict": "broken"}})
    sent = {name: value for name, value in {**JSON, "origin": origin_of(address), **headers}.items() if value}
    return ask(address, "/api/queues/mine/labels", sent, body)


@pytest.fixture(scope="module")
def queue(tmp_path_factory):
    folder = tmp_path_factory.mktemp("given")
    make_queue(folder / "not-given")
    return make_queue(folder / "mine")


@pytest.fixture(scope="module")
def address(serve, queue, toy_suite):
    return serve(queue.folder, toy_suite / "cases" / "c1")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "localhost:9000"}, 200),
        ({"host": "rebound.test"}, 403),
        ({"host": "127.0.0.1.rebound.test"}, 403),
        ({"host": "localhost:80@rebound.test"}, 403),
        ({"origin": "http://elsewhere.test"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
    ],
)
def test_only_its_own_host_and_page_may_read(address, headers, status):
    for path in ("/api/cases/c1", "/api/cases/c1/images/shot-1"):
        response = ask(address, path, headers)
        assert response.status == status
        assert response.getheader("access-control-allow-origin") is None


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": None},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "http://rebound.test", "host": "rebound.test"},
        {"content-type": "text/plain"},
    ],
)
def test_no_other_page_may_write(address, queue, headers):
    assert label(address, "i0", "Mallory", **headers).status == 403
    assert queue.answers_of("Mallory") == {}


@pytest.mark.parametrize(
    "path",
    [
        "/api/cases/c2",
        "/api/cases/c1/evidence/span-99",
        "/api/cases/c1/attachments/../case.json",
        "/api/cases/..%2Fc2",
        "/api/queues/not-given?author=Ada",
        "/api/queues/mine/items/..%2F..%2Fnot-given%2Fitems%2Fi0",
        "/api/attempts/x/..",
        "/api/cases/c1/images/..%2Fcase.json",
        "/api/queues/mine/images/../labels.jsonl",
        "/api/queues/mine/images/queue.json",
        "/web/index.html",
    ],
)
def test_nothing_is_served_but_what_was_given(address, path):
    assert ask(address, path).status in (400, 404)


@pytest.mark.parametrize("start", ["", "/guess", "/%C3%A9"])
def test_nothing_opens_without_the_token_in_the_address(address, queue, start):
    bare = origin_of(address) + start
    assert {ask(bare, path).status for path in ("/", "/api/cases/c1", "/api/cases/c1/images/shot-1")} == {403}
    assert label(bare, "i0", "Mallory").status == 403
    assert queue.answers_of("Mallory") == {}


def test_the_address_that_starts_a_browser_works_once(serve, queue):
    address = serve(queue.folder, access=AccessTokens(launch="once"))
    launch = f"{origin_of(address)}/once"
    assert ask(launch, "/api/index").status == 403
    assert ask(launch, "/").getheader("location") == urlsplit(address).path
    assert ask(launch, "/").status == 403


def test_a_link_out_of_a_queue_is_not_followed(address, queue):
    (queue.folder.parent / "private.png").write_bytes(png())
    (queue.folder / "images" / f"{'0' * 24}.png").symlink_to(queue.folder.parent / "private.png")
    assert ask(address, f"/api/queues/mine/images/{'0' * 24}.png").status == 404


def test_the_page_cannot_be_framed_or_run_foreign_scripts(address):
    policy = ask(address, "/").getheader("content-security-policy")
    assert "frame-ancestors 'none'" in policy
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


def test_bad_requests_get_a_message(address):
    own = {**JSON, "origin": origin_of(address)}
    for response, message in [
        (ask(address, "/api/cases/c1/logs?offset=-1"), "whole numbers"),
        (ask(address, "/api/queues/mine"), "needs its author"),
        (ask(address, "/api/queues/mine/labels", own, "{"), "not a label"),
        (label(address, "i9"), "has no item"),
    ]:
        assert (response.status, message in json.loads(response.body)["error"]) == (400, True)
    assert json.loads(ask(address, "/api/cases/c1/logs?q=%27%25&service=%27").body) == {"rows": [], "total": 0}


def test_many_reviewers_at_once_lose_no_label(address, queue):
    given = [(item, f"Rater {number}") for number in range(8) for item in queue.item_ids]
    with ThreadPoolExecutor(8) as pool:
        assert {response.status for response in pool.map(lambda pair: label(address, *pair), given)} == {200}
    assert set(given) <= {(item, each.author) for item, labels in queue.labels().items() for each in labels}


def test_a_named_reviewer_cannot_be_swapped_by_the_page(serve, tmp_path):
    queue = make_queue(tmp_path / "mine")
    queue.label("i1", "Grace", {"verdict": "broken"})
    address = serve(queue.folder, author="Ada")
    assert label(address, "i2", "Grace").status == 400
    assert label(address, "i0", "ada").status == 200
    assert list(json.loads(ask(address, "/api/queues/mine?author=Grace").body)["answers"]) == ["i0"]
    assert list(queue.answers_of("Grace")) == ["i1"]


def test_a_growing_run_is_scored_again_and_shows_only_its_own_cases(serve, toy_suite, tmp_path):
    evaluate(Evaluation(suite=toy_suite, agent="oracle", split="dev", out=tmp_path / "run"))
    lines = (tmp_path / "run" / "attempts.jsonl").read_text().splitlines(keepends=True)
    address = serve(tmp_path / "run")
    for count in (1, 2):
        (tmp_path / "run" / "attempts.jsonl").write_text("".join(lines[:count]))
        (run,) = json.loads(ask(address, "/api/runs").body)["suites"][0]["runs"]
        assert (run["attempts"], run["complete"]) == (count, count == 2)
    assert [ask(address, f"/api/cases/{case}").status for case in ("c2", "c3")] == [200, 404]


def test_a_damaged_case_is_named(serve, toy_suite, tmp_path):
    suite = shutil.copytree(toy_suite, tmp_path / "toy")
    (suite / "cases" / "c1" / "evidence" / "spans.parquet").write_bytes(b"cut")
    assert "spans.parquet: changed or truncated" in json.loads(ask(serve(suite), "/api/cases/c1").body)["error"]


def test_it_listens_on_loopback_and_names_a_taken_port():
    with listen(0) as taken:
        assert taken.getsockname()[0] == "127.0.0.1"
        with pytest.raises(InputError, match="Choose another --port"):
            listen(taken.getsockname()[1])
