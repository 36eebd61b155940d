"""A blind review queue: a folder of items, their screenshots, and every label that anyone gave."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from crosscause.cases.taxonomy import Strict
from crosscause.errors import InputError, NotFound
from crosscause.files import read_bytes, read_model, short_digest, write_atomically, write_model
from crosscause.ingest.limits import MAX_IMAGE_BYTES
from crosscause.review.items import ITEM_ID, Answers, Item, checked_answers
from crosscause.review.labels import Rater, ReviewLabel, author_key, checked_author, standing
from crosscause.review.ledger import Ledger

INDEX = "queue.json"
_IMAGE_NAME = re.compile(r"[0-9a-f]{24}\.(png|jpeg|webp|gif)")
_RESTORE = "Restore it from a copy, or make the queue again."


class About(Strict):
    """What `queue.json` holds."""

    format_version: int = 1
    title: str
    instructions: str = ""
    next_step: str = ""
    """What a reviewer is told after the last item."""


class Queue:
    """A queue on disk. It keeps nothing in memory, so any number of processes can share one."""

    def __init__(self, folder: Path, about: About) -> None:
        self.folder, self.about = folder, about
        self.ledger = Ledger(folder / "labels.jsonl", ReviewLabel)

    @classmethod
    def open(cls, folder: Path) -> "Queue":
        if not (folder / INDEX).is_file():
            raise InputError(
                f"{folder}: not a review queue (it has no {INDEX}). Make one with `crosscause audit --sample N`."
            )
        return cls(folder, read_model(folder / INDEX, About, _RESTORE))

    @classmethod
    def open_or_new(cls, folder: Path, title: str, instructions: str = "", next_step: str = "") -> "Queue":
        if not (folder / INDEX).exists():
            write_model(folder / INDEX, About(title=title, instructions=instructions, next_step=next_step))
        return cls.open(folder)

    @property
    def item_ids(self) -> list[str]:
        """The ids, in a fixed order that does not show when or why an item was added."""
        ids = (path.stem for path in (self.folder / "items").glob("*.json") if ITEM_ID.fullmatch(path.stem))
        return sorted(ids, key=short_digest)

    def __contains__(self, item_id: str) -> bool:
        return bool(ITEM_ID.fullmatch(item_id)) and self._item_path(item_id).is_file()

    def __iter__(self) -> Iterator[Item]:
        return map(self.item, self.item_ids)

    def item(self, item_id: str) -> Item:
        if item_id not in self:
            raise InputError(f"The queue {self.folder} has no item {item_id!r}. Check that this is the right queue.")
        return read_model(self._item_path(item_id), Item, _RESTORE)

    def add(self, item: Item) -> None:
        """Add an item, or replace the one with its id. Its labels stay."""
        write_model(self._item_path(item.id), item)

    def add_image(self, image: bytes, media_type: str = "image/png") -> str:
        """Keep a copy, so that the queue can be sent to a reviewer whole. Returns its name for `ItemStep.images`."""
        name = f"{short_digest(image)}.{media_type.removeprefix('image/')}"
        if not _IMAGE_NAME.fullmatch(name):
            raise InputError(f"A queue cannot show {media_type} images. Convert them to PNG, JPEG, WebP or GIF.")
        if not (self.folder / "images" / name).exists():
            write_atomically(self.folder / "images" / name, image)
        return name

    def image(self, name: str) -> bytes:
        if not _IMAGE_NAME.fullmatch(name) or not (path := self.folder / "images" / name).is_file():
            raise InputError(f"The queue {self.folder} has no image {name!r}. {_RESTORE}")
        if not path.resolve().is_relative_to(self.folder.resolve()):
            raise NotFound(f"The image {name} is a link that leads out of the queue. Put the file itself there.")
        return read_bytes(path, MAX_IMAGE_BYTES)

    def draft(self, item_id: str, author: str, answers: Mapping[str, str], rater: Rater = "person") -> ReviewLabel:
        """A checked label that is not yet saved."""
        checked = checked_answers(self.item(item_id).questions, answers)
        return ReviewLabel(item_id=item_id, author=checked_author(author), rater=rater, answers=checked)

    def label(self, item_id: str, author: str, answers: Mapping[str, str], rater: Rater = "person") -> ReviewLabel:
        """Check a label and save it at once. It replaces the author's earlier label of the item."""
        label = self.draft(item_id, author, answers, rater)
        self.ledger.append([label])
        return label

    def merge(self, copy: "Queue") -> None:
        """Add the labels of a copy of this queue that this one lacks. Each author's latest label stands."""
        known = self.ledger.read().records
        new = [label for label in copy.ledger.read().records if label not in known]
        if foreign := [label.item_id for label in new if label.item_id not in self]:
            raise InputError(f"{copy.folder}: is no copy of {self.folder}, which has no item {foreign[0]!r}.")
        self.ledger.append(new)

    def answers_of(self, author: str) -> dict[str, Answers]:
        """One author's own answers by item: all of the labels that a blind reviewer may see."""
        key = author_key(author)
        return {label.item_id: label.answers for label in self._in_time_order() if author_key(label.author) == key}

    def labels(self, rater: Rater | None = None) -> dict[str, list[ReviewLabel]]:
        """Everyone's standing labels by item. Never show them to a reviewer."""
        return standing(label for label in self._in_time_order() if rater in (None, label.rater))

    def _in_time_order(self) -> list[ReviewLabel]:
        return sorted(self.ledger.read().records, key=lambda label: label.time)

    def _item_path(self, item_id: str) -> Path:
        return self.folder / "items" / f"{item_id}.json"
