"""The texts in a browser failure's evidence that may stand word for word in the source."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import unquote_plus

from crosscause.analysis.observed.exchange import Exchange
from crosscause.analysis.page.page import page_after
from crosscause.analysis.step.locator import Locator
from crosscause.cases.evidence import Evidence
from crosscause.cases.records import Request, Step

MAX_BODY_CHARACTERS = 200_000
_ELEMENTS_AROUND = 5
_PER_ELEMENT = 0.75
_WRITTEN_BY_HAND = re.compile(r"(?:id|class|name|for)$|on|(?:data|ng|v|x|hx|wire)[-:]|[@:]")
_TOKEN = re.compile(r"(?<![\w-])[A-Za-z_][\w-]{3,60}(?![\w-])")
_CODE_LIKE = re.compile(r"[a-z][A-Z_-]\w")
_NAME_IN_ERROR = re.compile(
    r"""['"`](?!(?:error|message|status|code)")([A-Za-z_][\w.-]{2,60})['"](?!:\S)|"""
    r"""\b(?!function\b)([\w$]{3,60})(?:\(\)| is not (?:defined|a function|iterable))|"""
    r"""\b(?:named|column:|table:|variable|property:?) \$?([\w.]{3,60})"""
)
_SELECTOR_PART = re.compile(r"""[#.]([A-Za-z][\w-]{2,})|=["']([^"']{3,80})["']|\[(data-[\w-]+)""")
_ATTRIBUTE = re.compile(r"""\b(?:id|name|class|href|action|for|on\w+|data-[\w-]+)=("[^"]{1,200}|'[^']{1,200})""")
_JSON_KEY = re.compile(r'"([\w-]{4,60})"\s*:')
_NOT_SHOWN = re.compile(r"<(script|style)\b.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_BREAK = re.compile(r"<(?:br|/?(?:p|div|li|tr|h\d|pre|title|textarea))\b[^<>]*>", re.IGNORECASE)


def error_page_text(request: Request) -> str:
    """The text of a reply that reports an error. Of any other reply, only the warnings that PHP wrote into it."""
    text = (request.response_body or "")[:MAX_BODY_CHARACTERS]
    if text.lstrip().startswith("<"):
        text = html.unescape(re.sub(r"<[^<>]*>", "", _BREAK.sub("\n", _NOT_SHOWN.sub("", text)))).replace("\xa0", " ")
    if request.status >= 400:
        return text
    return "\n".join(line for line in text.split("\n") if ".php on line " in line)


def names_in_errors(messages: Iterable[str]) -> Iterator[str]:
    """What an error says is missing or wrong, such as `total` in `KeyError: 'total'`."""
    for message in messages:
        yield from ("".join(groups).rpartition(".")[2] for groups in _NAME_IN_ERROR.findall(message[:500]))


def step_texts(step: Step) -> Iterator[str]:
    """The ids, classes and words that a step looked for."""
    yield from ("".join(groups) for groups in _SELECTOR_PART.findall(step.selector or ""))
    if step.kind == "expect" and step.value and " " in step.value:
        yield step.value


def markup_of(run: Evidence | None, number: int, step: Step) -> dict[str, float]:
    """The attributes of the element that a step met in this run, and with less worth those of the elements around it.

    A template has these word for word, even if the test found the element by text that came from the data.
    """
    page = run and step.selector and page_after(run, number if step.kind == "expect" else number - 1)
    element = page.find(Locator(step.selector or "")) if page else None
    while element and step.value and (inner := [each for each in element.children if step.value in each.text]):
        element = inner[0]
    texts: dict[str, float] = {}
    for depth, around in enumerate(element.ancestors[:_ELEMENTS_AROUND] if element else ()):
        for name, value in around.node.items():
            if _WRITTEN_BY_HAND.match(name) and value:
                for text in (value[:200], *_TOKEN.findall(value[:200])):
                    texts.setdefault(text, _PER_ELEMENT**depth)
    return texts


def commands_of(request: Request) -> tuple[str, ...]:
    """The values that tell a front controller, or a GraphQL or RPC endpoint, what to do."""
    return tuple(re.findall(r"[=(]([^&)]+)", Exchange(request).operation.suffix))


def new_names(requests: Iterable[Request], others: Sequence[Request]) -> list[str]:
    """Names that passed between the page and the server in these requests, and never that way in another run's.

    Error replies are left out, since everything in them is new.
    """
    sent, received = ({name for each in others for name in _TOKEN.findall(way(each))} for way in (_sent, _received))
    pages = {(request.method, _path(request)) for request in others}
    names: list[str] = []
    for request in filter(is_call, requests if others else ()):
        is_usual, body = (request.method, _path(request)) in pages, (request.response_body or "")[:MAX_BODY_CHARACTERS]
        if is_usual or request.status >= 400:
            names += (name for name in _TOKEN.findall(_sent(request)) if name not in sent)
        texts = [message.text[:200] for message in request.messages]
        if is_usual and request.status < 400:
            texts += _ATTRIBUTE.findall(body) if body.lstrip().startswith("<") else _JSON_KEY.findall(body)
        names += (name for name in _TOKEN.findall(" ".join(texts)) if name not in received)
    return sorted(dict.fromkeys(names), key=lambda name: not _CODE_LIKE.search(name))


def is_call(request: Request) -> bool:
    """Whether code answers it, where a script or an image is only a file."""
    return request.resource_type in (None, "document", "fetch", "xhr", "websocket")


def _path(request: Request) -> str:
    return re.sub(r"\d+", "", request.url.partition("?")[0].split("/", 3)[-1])


def _sent(request: Request) -> str:
    return unquote_plus(f"{request.url.split('/', 3)[-1]} {(request.request_body or '')[:MAX_BODY_CHARACTERS]}")


def _received(request: Request) -> str:
    body = "" if request.resource_type == "script" else (request.response_body or "")[:MAX_BODY_CHARACTERS]
    return " ".join([body, *(message.text for message in request.messages)])
