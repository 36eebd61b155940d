"""One step of an explanation, with the evidence that it rests on."""

from typing import NamedTuple


class Link(NamedTuple):
    text: str
    evidence_ids: tuple[str, ...] = ()


def link(text: str, *evidence_ids: str | None) -> Link:
    return Link(text.replace(".”.", ".”"), tuple(filter(None, evidence_ids)))
