"""The review screen in Chromium."""

import re
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect

from crosscause.review.items import Item, ItemStep
from tests.viewer.samples import MARKUP, make_queue


@contextmanager
def viewer_process(*arguments):
    """The real command. It is killed, not asked to stop, so nothing gets a last chance to save."""
    command = [sys.executable, "-m", "crosscause", "view", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.kill()


def signed_in(page, name):
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    return page


def at_item(page, item_id):
    expect(page.locator(".brief h2")).to_have_text(f"Task {item_id}")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_a_queue_is_labelled_from_the_keyboard_alone(visit, serve, tmp_path):
    queue = make_queue(tmp_path / "audit" / "queue", MARKUP, items=2)
    first, second = queue.item_ids
    page = signed_in(visit(serve(tmp_path / "audit")), "Ada")
    at_item(page, first)
    expect(page.locator(".stage")).to_contain_text(f"red {MARKUP}")
    press(page, "ArrowRight")
    expect(page.locator(".stage")).to_contain_text(f"blue {MARKUP}")
    page.wait_for_function("() => document.querySelector('.stage img').naturalWidth == 64")
    assert page.locator(".pwn").count() == 0

    press(page, "g", "Enter")
    expect(page.get_by_role("status")).to_have_text("Still to answer: Why?")
    assert queue.answers_of("Ada") == {}
    press(page, "2")
    expect(page.get_by_role("status")).to_have_text("Saved")
    assert queue.answers_of("Ada") == {first: {"verdict": "genuine", "why": "tool"}}
    press(page, "/", "b", "g", "Enter")
    at_item(page, second)
    press(page, "ArrowUp")
    at_item(page, first)
    expect(page.get_by_label("Note")).to_have_value("bg")
    press(page, "b", "Enter")
    at_item(page, second)
    press(page, "b", "Enter")
    expect(page.locator(".finished")).to_contain_text("You have labelled every item.")
    expect(page.locator(".finished")).to_contain_text("send its folder back")
    assert queue.answers_of("Ada") == {first: {"verdict": "broken", "note": "bg"}, second: {"verdict": "broken"}}


def test_a_note_written_before_the_verdict_is_kept_and_each_tab_keeps_its_author(visit, serve, tmp_path):
    queue = make_queue(tmp_path / "queue")
    first, second, _ = queue.item_ids
    ada = signed_in(visit(address := serve(queue.folder)), "Ada")
    at_item(ada, first)
    press(ada, "/", *"hm", "Escape", "ArrowDown")
    at_item(ada, second)
    grace = ada.context.new_page()
    grace.goto(address)
    at_item(signed_in(grace, "Grace"), first)
    expect(grace.get_by_label("Note")).to_have_value("")
    ada.reload()
    at_item(ada, second)
    press(ada, "ArrowUp")
    expect(ada.get_by_label("Note")).to_have_value("hm")
    press(ada, "b")
    expect(ada.get_by_role("status")).to_have_text("Saved")
    assert (queue.answers_of("Ada"), queue.answers_of("Grace")) == ({first: {"verdict": "broken", "note": "hm"}}, {})


def test_a_long_item_shows_its_steps_at_once_and_scrolls_from_the_keyboard(visit, serve, tmp_path):
    queue, long = make_queue(tmp_path / "queue", items=2), "A line.\n" * 40
    steps = [ItemStep(title=title, sections={"Screen": long}) for title in ("Start", "Step 1", "Step 2")]
    for item in queue:
        sections = {f"Part {number}": long for number in range(8)}
        queue.add(Item(id=item.id, title=item.title, sections=sections, frames=steps, questions=item.questions))
    page = visit(serve(queue.folder, author="Ada"), viewport={"width": 1280, "height": 800})
    assert page.locator(".stage").bounding_box()["y"] < 450
    expect(page.locator(".stops button")).to_have_text(["Start", "1", "2"])
    for key, item_id in zip(("PageDown", "Space"), queue.item_ids, strict=True):
        at_item(page, item_id)
        assert page.evaluate("document.getElementById('page').scrollTop") == 0
        press(page, key)
        page.wait_for_function("() => document.getElementById('page').scrollTop > 600")
        page.evaluate("new Promise((done) => setTimeout(done, 300))")  # until the smooth scroll has ended
        press(page, "ArrowDown")


def test_tab_and_space_answer_too_and_keep_the_focus(visit, serve, tmp_path):
    queue = make_queue(tmp_path / "queue")
    page = visit(serve(queue.folder, author="Ada"))
    page.get_by_role("radio", name="Genuine").focus()
    press(page, "Tab", "Space")
    expect(page.get_by_role("status")).to_have_text("Saved")
    expect(page.get_by_role("radio", name="Broken")).to_be_focused()
    assert queue.answers_of("Ada") == {queue.item_ids[0]: {"verdict": "broken"}}


def test_a_key_pressed_before_the_next_item_shows_does_not_relabel_the_last(visit, serve, tmp_path):
    queue = make_queue(tmp_path / "queue")
    first, second, _ = queue.item_ids
    page, held = visit(serve(queue.folder, author="Ada")), []
    at_item(page, first)
    page.route("**/labels", lambda route: held.append(route), times=1)
    press(page, "b", "Enter", "g", "1")
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()
    at_item(page, second)
    assert [(label.item_id, label.answers) for label in queue.ledger.read().records] == [(first, {"verdict": "broken"})]


def test_labels_survive_a_restart_and_a_second_reviewer_who_sees_none_of_them(visit, serve, tmp_path):
    queue = make_queue(tmp_path / "queue")
    first, second, third = queue.item_ids
    queue.label(first, "some-model", {"verdict": "broken", "note": "a private opinion"}, "model")
    grace, received = visit(serve(queue.folder, author="Grace")), []
    grace.on("response", lambda response: received.append(response))
    with viewer_process(queue.folder, "--port", 0, "--author", "Ada") as address:
        ada = visit(address, expected_errors=["ERR_CONNECTION", "403"])
        at_item(ada, first)
        press(ada, "g", "1", "/", *"secret", "Enter")
        at_item(ada, second)
        grace.reload()
        at_item(grace, first)
        expect(grace.locator("[aria-checked=true]")).to_have_count(0)
        for page in (ada, grace):
            press(page, "b")
        for page in (ada, grace):
            expect(page.get_by_role("status")).to_have_text("Saved")
    press(ada, "g", "2")
    expect(ada.get_by_role("alert")).to_contain_text("Not saved")

    # The new viewer has a new address, and the browser has kept what it could not save.
    with viewer_process(queue.folder, "--port", urlsplit(address).port, "--author", "Ada") as restarted:
        press(ada, "Enter")
        expect(ada.get_by_role("alert")).to_contain_text("Use the whole address")
        ada = ada.context.new_page()
        ada.goto(f"{restarted}#/queues/{tmp_path.name}?item={second}")
        expect(ada.get_by_role("status")).to_contain_text("Not saved yet")
        press(ada, "Enter")
        at_item(ada, third)
        expect(ada.locator(".where")).to_have_text("2 labelled by Ada")
    assert queue.answers_of("Ada") == {
        first: {"verdict": "genuine", "why": "loop", "note": "secret"},
        second: {"verdict": "genuine", "why": "tool"},
    }
    assert queue.answers_of("Grace") == {first: {"verdict": "broken"}}
    texts = [response.text() for response in received[-4:] if "/api/" in response.url]
    assert texts
    assert not re.search("secret|private opinion|Ada|some-model", "".join(texts))
