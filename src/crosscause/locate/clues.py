"""The texts in a browser failure's evidence that may stand word for word in the source."""

import html
import re
from collections.abc import Iterable, Iterator
from urllib.parse import parse_qsl, unquote_plus

from crosscause.cases.evidence import Evidence
from crosscause.cases.records import Request, Step

MAX_BODY_CHARACTERS = 200_000
_TOKEN = re.compile(r"(?<![\w-])[A-Za-z][\w-]{3,60}(?![\w-])")
_CODE_LIKE = re.compile(r"[a-z][A-Z_-]\w")
_NAME_IN_ERROR = re.compile(
    r"""['"`]([A-Za-z_][\w.-]{2,60})['"](?!:\S)|"""
    r"""\b(?!function\b)([\w$]{3,60})(?:\(\)| is not (?:defined|a function|iterable))"""
)
_SELECTOR_PART = re.compile(r"""[#.]([A-Za-z][\w-]{2,})|=["']([^"']{3,80})["']|\[(data-[\w-]+)""")
_ATTRIBUTE = re.compile(r"""\b(?:id|name|class|href|action|for|data-[\w-]+)=["']([^"']{1,200})["']""")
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
        for quoted, named in _NAME_IN_ERROR.findall(message[:500]):
            yield (quoted or named).rpartition(".")[2]


def step_texts(step: Step | None) -> Iterator[str]:
    """The ids, classes and words that the failed step looked for."""
    if step:
        yield from ("".join(groups) for groups in _SELECTOR_PART.findall(step.selector or ""))
        if step.value and " " in step.value:
            yield step.value


def parameter_names(requests: Iterable[Request]) -> Iterator[str]:
    """Of the query parameters that have a value."""
    for request in requests:
        yield from (name for name, _ in parse_qsl(request.url.partition("?")[2][:2000]))


def new_names(requests: Iterable[Request], healthy: Evidence | None) -> list[str]:
    """Names that passed between the page and the server in the failing run, and nowhere in the passing run.

    Error replies are left out, since everything in them is new.
    """
    if healthy is None or not healthy.requests:
        return []
    usual = {token for request in healthy.requests for text in _all_text(request) for token in _TOKEN.findall(text)}
    pages = {(request.method, _path(request)) for request in healthy.requests}
    names = []
    for request in requests:
        if request.resource_type not in (None, "document", "fetch", "xhr", "websocket"):
            continue
        is_usual, body = (request.method, _path(request)) in pages, (request.response_body or "")[:MAX_BODY_CHARACTERS]
        texts = [message.text[:200] for message in request.messages]
        if is_usual or request.status >= 400:
            texts += _sent(request)
        if is_usual and request.status < 400:
            texts += _ATTRIBUTE.findall(body) if request.resource_type == "document" else _JSON_KEY.findall(body)
        names += [token for token in _TOKEN.findall(" ".join(texts)) if token not in usual]
    return sorted(dict.fromkeys(names), key=lambda name: not _CODE_LIKE.search(name))


def _path(request: Request) -> str:
    return re.sub(r"\d+", "", request.url.partition("?")[0].split("/", 3)[-1])


def _sent(request: Request) -> list[str]:
    return [
        unquote_plus(request.url.split("/", 3)[-1]),
        unquote_plus((request.request_body or "")[:MAX_BODY_CHARACTERS]),
    ]


def _all_text(request: Request) -> list[str]:
    body = "" if request.resource_type == "script" else (request.response_body or "")[:MAX_BODY_CHARACTERS]
    return [*_sent(request), body, *(message.text for message in request.messages)]
