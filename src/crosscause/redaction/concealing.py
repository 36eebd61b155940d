"""What a captured case must not tell: the names of the flags that were flipped, and the lab's own addresses."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from crosscause.cases.recording import Recording
from crosscause.redaction.fields import visit_record

_OF_A_FLAG = re.compile(r"(?i)feature.?flag")


@dataclass
class Concealer:
    secrets: Iterable[str] = ()
    """Values from the environment, for `Redactor.add_typed`."""
    flag_words: Iterable[str] | None = None
    """None where the app has no flags that we flip."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """Text of the lab's, such as the proxy's address, and what stands in for it."""

    def conceal(self, recording: Recording) -> None:
        if self.flag_words is not None or self.renamed:
            for record in recording.in_memory():
                self._conceal(record)
            for spool in recording.spools():
                spool.rewrite(self._conceal)

    def text(self, text: str, *_: object, **__: object) -> str:
        return self._words.sub(lambda found: self.renamed.get(found[0], "***"), text)

    @cached_property
    def _words(self) -> re.Pattern[str]:
        words = sorted({*(self.flag_words or ()), *self.renamed}, key=len, reverse=True)
        return re.compile("|".join(map(re.escape, words)) or "(?!)", re.IGNORECASE)

    def _conceal(self, record: Any) -> Any:
        """Conceal the words in a record, and drop its flags' evaluations, whose variants would tell as much."""
        if self.flag_words is not None:
            if events := getattr(record, "events", None):
                record.events = [event for event in events if not _OF_A_FLAG.match(getattr(event, "name", ""))]
            for holder in (record, *getattr(record, "events", ())):
                for part in ("attributes", "labels"):
                    if values := getattr(holder, part, None):
                        setattr(holder, part, {key: item for key, item in values.items() if not _OF_A_FLAG.search(key)})
        visit_record(record, self.text)
        return record
