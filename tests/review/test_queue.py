import json
import subprocess
import sys

import pytest

from crosscause.errors import InputError
from crosscause.review.items import Choice, Item, ItemStep, Question
from crosscause.review.labels import majority, settle
from crosscause.review.queue import Queue
from crosscause.review.queue_sheet import export_sheet, import_sheet

QUESTIONS = [
    Question(name="verdict", prompt="Right?", choices=[Choice(value="all_right", key="a"), Choice(value="wrong")]),
    Question(
        name="why", prompt="Why?", choices=[Choice(value="typo"), Choice(value="logic")], only_if={"verdict": "wrong"}
    ),
    Question(name="note", prompt="Anything else?", required=False),
]


@pytest.fixture
def queue(tmp_path):
    queue = Queue.open_or_new(tmp_path / "queue", "Trial")
    frame = ItemStep(title="Step 1", sections={"Action": "click"}, images=[queue.add_image(b"picture")])
    for item_id in ("one", "two"):
        queue.add(Item(id=item_id, title="=1+1", frames=[frame], questions=QUESTIONS))
    return queue


def settled(queue):
    return settle(QUESTIONS, [label.answers for label in queue.labels("person")["one"]])


def test_a_reviewer_sees_only_their_own_labels_also_after_a_restart(queue):
    queue.label("one", "Ada", {"verdict": "All right"})
    queue.label("two", "Bo", {"verdict": "wrong", "why": "typo"})
    reopened = Queue.open(queue.folder)
    assert reopened.answers_of(" ada") == {"one": {"verdict": "all_right"}}


def test_a_changed_mind_is_appended_and_votes_once(queue):
    queue.label("one", "Ada", {"verdict": "a"})
    queue.label("one", "ADA", {"verdict": "wrong", "why": "logic"})
    assert len(queue.ledger.read().records) == 2
    assert settled(queue) == {"verdict": "wrong", "why": "logic"}


def test_people_settle_by_majority_and_models_do_not_vote(queue):
    queue.label("one", "Ada", {"verdict": "wrong", "why": "typo"})
    queue.label("one", "Bo", {"verdict": "all_right"})
    queue.label("one", "some-model", {"verdict": "all_right"}, rater="model")
    assert settled(queue) == {"verdict": "unclear"}
    queue.label("one", "Cy", {"verdict": "wrong", "why": "logic"})
    assert settled(queue) == {"verdict": "wrong", "why": "unclear"}


@pytest.mark.parametrize(("votes", "result"), [("a", "a"), ("aab", "a"), ("aabb", "unclear"), ("aabc", "unclear")])
def test_a_majority_is_more_than_half(votes, result):
    assert majority(list(votes)) == result


@pytest.mark.parametrize(
    ("item_id", "author", "answers", "message"),
    [
        ("one", "Ada", {"verdict": "wrnog"}, "Did you mean 'wrong'"),
        ("one", "Ada", {"verdict": "wrong"}, "'why' has no answer"),
        ("one", "Ada", {"verdict": "a", "colour": "red"}, "Unknown question"),
        ("one", " ", {"verdict": "a"}, "needs its author"),
        ("../queue", "Ada", {"verdict": "a"}, "has no item"),
    ],
)
def test_a_bad_label_is_refused_and_not_saved(queue, item_id, author, answers, message):
    with pytest.raises(InputError, match=message):
        queue.label(item_id, author, answers)
    assert queue.labels() == {}


def test_only_the_queues_own_images_are_served(queue):
    assert queue.image(queue.item("one").frames[0].images[0]) == b"picture"
    with pytest.raises(InputError, match="has no image"):
        queue.image("../labels.jsonl")


def test_two_processes_labelling_at_once_lose_nothing(queue):
    script = (
        "import sys, pathlib; from crosscause.review.queue import Queue\n"
        "queue = Queue.open(pathlib.Path(sys.argv[1])); print(flush=True); input()\n"
        "for n in range(40): queue.label('one', sys.argv[2], {'verdict': 'a', 'note': f'{n} ' + 'x' * 15000})"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    reviewers = [subprocess.Popen([sys.executable, "-c", script, queue.folder, name], **pipes) for name in "AB"]
    for reviewer in reviewers:
        reviewer.stdout.readline()
    for reviewer in reviewers:
        reviewer.stdin.write(b"\n")
        reviewer.stdin.flush()
    for reviewer in reviewers:
        reviewer.communicate()
    records, damaged = queue.ledger.read()
    assert damaged == []
    for name in "AB":
        assert [int(label.answers["note"].split()[0]) for label in records if label.author == name] == list(range(40))


def test_a_line_torn_by_a_crash_is_counted_and_spoils_no_other(queue):
    queue.label("one", "Ada", {"verdict": "a"})
    with queue.ledger.path.open("a") as file:
        file.write('{"format_version": 1, "item_id": "tw')
    queue.label("two", "Ada", {"verdict": "a"})
    assert list(queue.answers_of("Ada")) == ["one", "two"]
    assert queue.ledger.read().damaged_lines == [2]


@pytest.mark.parametrize("name", ["queue.json", "items/one.json", "labels.jsonl"])
def test_each_file_carries_its_version_and_a_newer_one_is_refused_not_dropped(queue, name):
    queue.label("one", "Ada", {"verdict": "a"})
    assert json.loads((queue.folder / name).read_text())["format_version"] == 1
    (queue.folder / name).write_text('{"format_version": 2, "vote": "x"}\n')
    with pytest.raises(InputError, match=f"{name}.*Upgrade"):
        Queue.open(queue.folder).item("one") and queue.labels()


def test_an_exported_sheet_is_blind_and_reads_back(queue, tmp_path):
    queue.label("one", "Bo", {"verdict": "a", "note": "a private remark"})
    sheet = tmp_path / "sheet.csv"
    export_sheet(queue, sheet)
    text = sheet.read_text(encoding="utf-8-sig")
    assert "private remark" not in text and "Bo" not in text
    assert '"\'=1+1"' in text and "Step 1: queue/images/" in text
    with pytest.raises(InputError, match="no row has an answer"):
        import_sheet(queue, sheet)

    sheet.write_text(text.replace('"two","","","",""', '"two","Ada","Wrong","typo","\'-1 for this"'))
    assert len(import_sheet(queue, sheet)) == 1
    assert queue.answers_of("Ada") == {"two": {"verdict": "wrong", "why": "typo", "note": "-1 for this"}}
    assert import_sheet(queue, sheet) == []


def test_a_sheet_saved_by_a_european_spreadsheet(queue, tmp_path):
    sheet = tmp_path / "sheet.csv"
    sheet.write_bytes("My labels;;\r\n;;\r\nNote;Item;Verdict\r\nsûr;one; ALL RIGHT \r\n;;\r\n".encode("cp1252"))
    import_sheet(queue, sheet, author="Zoé")
    assert queue.answers_of("Zoé") == {"one": {"verdict": "all_right", "note": "sûr"}}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("two,Ada,maybe", "item two.*Unknown verdict"),
        ("two,,a", "no author"),
        ("six,Ada,a", "no item"),
        ('two,Ada,"a', "quotation"),
    ],
)
def test_one_bad_row_names_its_line_and_saves_nothing(queue, tmp_path, row, message):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text(f"item,author,verdict\none,Ada,a\n{row}\n")
    with pytest.raises(InputError, match=rf"line 3\b.*{message}"):
        import_sheet(queue, sheet)
    assert queue.labels() == {}


def test_an_accent_is_one_name_however_it_is_encoded(queue):
    queue.label("one", "Zoe\u0301", {"verdict": "a"})
    assert list(queue.answers_of("Zo\u00e9")) == ["one"]
