"""A locator as a chain of parts, from Playwright's selector or from the code that its errors print."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_REGEX = r"/(?:[^/\\\n]|\\.)+/[a-z]*"
_PIECE = re.compile(rf"(?:{STRING}|(?!>>).)+", re.DOTALL)
_ENGINE = re.compile(r"(?s)(?:internal:)?([a-z_][\w-]*)(?::light)?\s*=\s*(.*)")
_OPTION = re.compile(rf"\[\s*([\w-]+)\s*(?:=\s*({STRING}[is]?|{_REGEX}|[^\]]*))?\]")
_CALL = re.compile(rf"(\w+)(?:\(((?:{STRING}|{_REGEX}|\([^()]*\)|[^()])*+)\))?\.?")
_ARGUMENT = re.compile(rf"(?:(\w+)\s*[:=]\s*)?({STRING}|{_REGEX}|re\.compile\(r?{STRING}[^)]*\)|[\w-]+)")
_IS_CODE = re.compile(r"(?:locator|frame_?[lL]ocator|get_?[bB]y\w+)\(")
_CSS_TEXT = re.compile(rf":(?:has-text|text|text-is|contains)\(({STRING})\)")
_HOOK = re.compile(
    r"""\[(?:data-[\w-]+|id|name)\s*[*^$]?=\s*["']?([^"'\]]+)|#([\w-]+)|@(?:id|name|data-[\w-]+)=.([\w-]+)"""
)
_ATTRIBUTE_OF_CALL = {"placeholder": "placeholder", "alttext": "alt", "title": "title"}
_MOST_CHARACTERS = 2000


def unquoted(text: str) -> str:
    if not re.fullmatch(STRING, text, re.DOTALL):
        return text
    return re.sub(r"\\(.)", lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), text[1:-1])


class Text(NamedTuple):
    """Wording to look for: a substring in any case, the whole text, or a regular expression."""

    value: str
    exact: bool = False
    is_pattern: bool = False

    @classmethod
    def parse(cls, written: str) -> "Text":
        if re.fullmatch(r"(?s)/.+/[a-z]*", written):
            return cls(written[1:].rpartition("/")[0], "i" not in written.rpartition("/")[2], True)
        if found := re.fullmatch(rf"(?s)({STRING})([is]?)", written):
            return cls(unquoted(found[1]), found[2] != "i")
        return cls(written)

    @property
    def wordings(self) -> list[str]:
        """The plain words of each alternative of a pattern."""
        if not self.is_pattern:
            return [self.value]
        plain = re.sub(r"\\[sdwbSDW]|\[[^\]]*\]|\{[\d,]*\}|\(\?\W|(?<!\\)[.*+?^$()]", " ", self.value)
        return [" ".join(words) for part in plain.replace("\\", "").split("|") if (words := part.split())]

    def matches(self, text: str) -> bool:
        # A user's pattern is not run, since it could take for ever. Its words must appear in order.
        if self.is_pattern:
            folded = text if self.exact else text.casefold()
            alternatives = (wording if self.exact else wording.casefold() for wording in self.wordings)
            return any(_in_order(wording.split(), folded) for wording in alternatives) or not self.wordings
        wanted = " ".join(self.value.split())
        return wanted == text if self.exact else wanted.casefold() in text.casefold()


def _in_order(words: list[str], text: str) -> bool:
    for word in words:
        _, found, text = text.partition(word)
        if not found:
            return False
    return True


class Part(NamedTuple):
    engine: str
    """`css`, `xpath`, `role`, `text`, `label`, `attr`, `testid`, `has-text`, `nth`, `control` and so on."""
    body: str = ""
    """The selector, role, attribute or index."""
    text: Text | None = None
    level: str | None = None


@dataclass(frozen=True)
class Locator:
    source: str

    @cached_property
    def parts(self) -> list[Part]:
        source = self.source[:_MOST_CHARACTERS]
        if _IS_CODE.match(source):
            return [part for call in _CALL.finditer(source) for part in _of_call(call[1], call[2] or "")]
        pieces = (piece.strip("> ") for piece in _PIECE.findall(source))
        return [part for piece in pieces if piece and (part := _of_selector(piece)).engine != "describe"]

    @cached_property
    def in_frame(self) -> list[Part]:
        """The parts that apply within the innermost iframe. All of them, if it enters none."""
        return self.parts[max((n for n, part in enumerate(self.parts, 1) if part.engine == "control"), default=0) :]

    @cached_property
    def target(self) -> Part:
        """The last part that finds elements. Those after it only filter them."""
        finding = (part for part in reversed(self.parts) if part.engine not in ("nth", "visible", "control", "or"))
        return next((part for part in finding if not part.engine.startswith("has")), Part("css", "*"))

    @cached_property
    def text(self) -> Text | None:
        """The wording by which it names its element."""
        for part in reversed(self.parts):
            if part.text and part.engine not in ("testid", "has-not-text"):
                return part.text
            if found := _CSS_TEXT.search(part.body) or re.search(
                rf"(?:text\(\)|space\(\.?\)|[\[(]\.|placeholder|label|title|alt)\s*[*^]?[=,]\s*({STRING})", part.body
            ):
                return Text(unquoted(found[1]))
            if part is self.target:
                break
        return None

    @property
    def role(self) -> str | None:
        return self.target.body if self.target.engine == "role" else None

    @cached_property
    def hooks(self) -> list[str]:
        """Its ids, test ids and field names."""
        found = []
        for part in self.parts:
            if part.engine == "testid" and part.text:
                found.append(part.text.value)
            elif part.engine in ("css", "xpath"):
                found += ["".join(groups) for groups in _HOOK.findall(part.body)]
        return found


def _of_selector(piece: str) -> Part:
    if re.match(r"\(*(?://|\.\.)", piece):
        return Part("xpath", piece)
    if re.fullmatch(STRING, piece):
        return Part("text", text=Text.parse(piece))
    if not (found := _ENGINE.fullmatch(piece)):
        return Part("css", piece)
    engine, body = found[1], found[2]
    options = dict(_OPTION.findall(body))
    if engine == "role":
        name = Text.parse(options["name"]) if "name" in options else None
        return Part("role", body.partition("[")[0], name, options.get("level"))
    if engine in ("attr", "testid") and options:
        attribute, value = next(iter(options.items()))
        return Part(engine, attribute, Text.parse(value))
    if engine in ("id", "data-testid", "data-test-id", "data-test"):
        return Part("testid", engine, Text(unquoted(body), exact=True))
    if engine in ("text", "label", "has-text", "has-not-text"):
        return Part(engine, text=Text.parse(body))
    return Part(engine, unquoted(body))


def _of_call(method: str, written: str) -> list[Part]:
    """One call of a chain such as `getByRole('row', { name: 'Tea' }).first()`, in JavaScript or Python."""
    method = method.replace("_", "").lower().removeprefix("getby")
    arguments = {name.replace("_", "").lower(): value for name, value in reversed(_ARGUMENT.findall(written))}
    first, exact = arguments.get("", ""), arguments.get("exact", "").lower() == "true"

    def text(value: str) -> Text:
        if compiled := re.match(rf"re\.compile\(r?({STRING})", value):
            return Text(compiled[1][1:-1], "IGNORECASE" not in value, True)
        return Text.parse(value) if value.startswith("/") else Text(unquoted(value), exact)

    filters = [Part("has-text", text=text(arguments["hastext"]))] if "hastext" in arguments else []
    if method in ("locator", "framelocator"):
        inner = [_of_selector(piece.strip("> ")) for piece in _PIECE.findall(unquoted(first))]
        return [*inner, *filters, *([Part("control")] if method == "framelocator" else [])]
    if method == "role":
        name = text(arguments["name"]) if "name" in arguments else None
        return [Part("role", unquoted(first), name, arguments.get("level"))]
    known = {
        "text": Part("text", text=text(first)),
        "label": Part("label", text=text(first)),
        "testid": Part("testid", "data-testid", text(first)._replace(exact=True)),
        "first": Part("nth", "0"),
        "last": Part("nth", "-1"),
        "nth": Part("nth", first),
        "contentframe": Part("control"),
        **{call: Part("attr", attribute, text(first)) for call, attribute in _ATTRIBUTE_OF_CALL.items()},
    }
    return [known[method]] if method in known else filters or [Part("unknown")]
