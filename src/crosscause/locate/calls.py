"""What a request asked of the server: its name, its commands and its fields."""

import re
from urllib.parse import unquote_plus

from crosscause.analysis.observed.exchange import Exchange, split_url
from crosscause.cases.records import Request

MAX_BODY_CHARACTERS = 200_000
_COMMAND = re.compile(
    r'(?:^|["&@])(?:method|act|action|command|cmd|op|operation)(?:" ?: ?"|"\s+|=)([A-Za-z][\w./:-]{2,60})(?![^"&\r])'
)
_FIELD = re.compile(r'[?&]([^=&?\s]{1,60})=|"([\w-]{1,60})" ?:|\bname="([^"]{1,60})"')


def call_name(request: Request) -> str:
    """The same for two requests that differ only in their ids."""
    path = re.sub(r"\b(?=\w*\d)\w{8,}|\d+|;.*", "", split_url(request.url).path)
    return " ".join([request.method, path, *commands_of(request)])


def commands_of(request: Request) -> tuple[str, ...]:
    """The values that tell a front controller, or a GraphQL or RPC endpoint, what to do."""
    named = re.findall(r"[=(]([^&)]+)", Exchange(request).operation.suffix)
    return tuple(named or _COMMAND.findall(sent_text(request)[:2000])[:1])


def fields_of(request: Request) -> list[str]:
    """The names under which a request sent its values."""
    return re.findall(r"[\w-]+", " ".join(map("".join, _FIELD.findall(sent_text(request)))))


def sent_text(request: Request) -> str:
    return unquote_plus(f"{request.url.split('/', 3)[-1]}&{(request.request_body or '')[:MAX_BODY_CHARACTERS]}")


def is_call(request: Request) -> bool:
    """Whether code answers it, where a script or an image is only a file."""
    return request.resource_type in (None, "document", "fetch", "xhr", "websocket")
