"""From the words on a page to the keys under which the project's translation files hold them."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from crosscause.cases.evidence import Evidence
from crosscause.locate.index import SourceIndex
from crosscause.locate.languages import is_skipped_folder
from crosscause.locate.messages import printed_part
from crosscause.workspace.text import read_source, walk_files

TRANSLATIONS = re.compile(
    r"(?i)(?:^|/)_?(?:locales?|locali[sz]ations?|lang(?:uage)?s?|[il]1[08]n|translations?|messages(?!/))[/._-]"
    r"(?:.*\.)?(?:json|ya?ml|properties|ini|toml|ftl|inc|php|[jt]s)$|\.(?:resx|po)$"
)
_ENTRY = re.compile(
    r'^msgid "(.+)"\nmsgstr "(.+)"|name="([\w.]+)"[^<>]*>\s*<value>([^<]+)'
    r"""|^[^\n=:<]{0,60}?([\w.-]+)['"\]]* *(?:=>|[:=]) *['"]?(.+?)['",;]*$""",
    re.MULTILINE,
)
_LANGUAGE = re.compile(
    r"[/._-](?!js|ui)([a-z]{2})(?:[a-z](?=[_.-]))?(?:[_@-]\w{2,8})*(?=\.\w+$|/(?:LC_MESSAGES/)?[^/]+$)"
)
_SECTION = r"""(?m)^[ \t]{0,%d}['"]?([\w-]+)['"]? *(?:=>|:) *[{\[]?$"""
_MOST_CHARACTERS = 50 * 2**20
_SHORTEST_PART = 10


class Translations:
    """Those in English, in the page's language and in the browser's. A project may have hundreds of others."""

    def __init__(self, index: SourceIndex, evidence: Evidence) -> None:
        asked = (request.request_header("accept-language") or "" for request in evidence.requests)
        declared = (tag for page in evidence.dom for tag in re.findall(r'lang="(\w+)', page.content[:1000]))
        self._root, self._languages = index.root, {"en", *(tag[:2].lower() for tag in (*asked, *declared))}

    def keys_of(self, texts: Sequence[str]) -> list[str]:
        """Of the entries that are one of the texts, hold it, or make up much of it."""
        return [key for text in texts for file in self._files for key in _keys_in(file, text)]

    @cached_property
    def _files(self) -> list[str]:
        files, room = [], _MOST_CHARACTERS
        for name in filter(TRANSLATIONS.search, walk_files(self._root, is_skipped_folder) if self._root else ()):
            tags = set(_LANGUAGE.findall(name))
            if self._root and room > 0 and (not tags or tags & self._languages):
                files.append(read_source(self._root / name) or "")
                room -= len(files[-1])
        return files


def _keys_in(file: str, text: str) -> Iterator[str]:
    words = re.findall(r"[^\W\d]{3,}", text)
    if not words or 2 * sum(word in file for word in words) <= len(words):
        return
    for entry in _ENTRY.finditer(file):
        key, value = filter(None, entry.groups())
        if not any(word in value for word in words):
            continue
        if value == text or (len(text) >= _SHORTEST_PART and (text in value or printed_part(value, text))):
            yield key
            # Code names a nested key together with its section.
            if indent := len(entry[0]) - len(entry[0].lstrip()):
                yield from (
                    f"{above}.{key}" for above in re.findall(_SECTION % (indent - 1), file[: entry.start()])[-1:]
                )
