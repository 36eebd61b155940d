"""One step of an explanation, with the evidence that it rests on."""

from typing import NamedTuple


class Cited(NamedTuple):
    text: str
    evidence_ids: tuple[str, ...] = ()


def link(text: str, *evidence_ids: object) -> Cited:
    """Ids that are not there, such as `None`, are left out."""
    return Cited(text.replace(".”.", ".”"), tuple(str(each) for each in evidence_ids if each))
