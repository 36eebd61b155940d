"""A review queue as one reviewer may see it: the items and that reviewer's own answers, never anyone else's."""

from crosscause.files import read_bytes
from crosscause.ingest.limits import MAX_IMAGE_BYTES
from crosscause.review.labels import checked_author
from crosscause.review.queue import Queue
from crosscause.viewer.listing import Document, NotFound


def overview(queue: Queue, author: str) -> Document:
    about = queue.about.model_dump(include={"title", "instructions", "next_step"})
    return {**about, "items": queue.item_ids, "answers": queue.answers_of(checked_author(author))}


def item(queue: Queue, item_id: str) -> Document:
    if item_id not in queue:
        raise NotFound(f"The queue has no item {item_id!r}.")
    return queue.item(item_id).model_dump(exclude={"format_version"})


def image(queue: Queue, name: str) -> bytes:
    path = queue.image_path(name)
    if not path.resolve().is_relative_to(queue.folder.resolve()):
        raise NotFound(f"The image {name} is a link that leads out of the queue. Put the file itself there.")
    return read_bytes(path, MAX_IMAGE_BYTES)
