"""What a request asked of the server: its commands and its fields."""

import json
import re
from collections.abc import Iterator
from urllib.parse import unquote_plus

from crosscause.analysis.observed.exchange import Exchange
from crosscause.analysis.text.payloads import MISSING, by_event
from crosscause.cases.evidence import Evidence
from crosscause.cases.records import Request

CALLS = ("api", "document")
MAX_BODY_CHARACTERS = 200_000
_MOST_MESSAGES = 200
_COMMAND = re.compile(
    r'(?:^|["&@])(?:method|act|action|command|cmd|op|operation)(?:" ?: ?"|"\s+|=)([A-Za-z][\w./:-]{2,60})(?![^"&\r])'
)
_FIELD = re.compile(r'[?&]([^=&?\s]{1,60})=|"([\w-]{1,60})" ?:|\bname="([^"]{1,60})"')


def calls_in(run: Evidence) -> list[Exchange]:
    """The requests that code answers, where a script or an image is only a file."""
    return [call for call in map(Exchange, run.requests) if call.role in CALLS]


def messages_of(socket: Exchange) -> Iterator[Exchange]:
    """What the page sent on a socket, each message as a call of its own."""
    for each in socket.request.messages[-_MOST_MESSAGES:]:
        if each.sent and (named := by_event([each.text])) is not MISSING and (name := next(iter(named))):
            body = json.dumps({"method": name, "params": named[name]})
            yield Exchange(Request(time_ns=each.time_ns, method="POST", url="", request_body=body))


def commands_of(call: Exchange) -> tuple[str, ...]:
    """The values that tell a front controller, or a GraphQL or RPC endpoint, what to do."""
    return tuple(re.findall(r"[=(]([^&)]+)", call.operation.suffix) or _COMMAND.findall(sent_text(call)[:2000])[:1])


def fields_of(call: Exchange) -> list[str]:
    """The names under which a request sent its values."""
    return re.findall(r"[\w-]+", " ".join(map("".join, _FIELD.findall(sent_text(call)))))


def sent_text(call: Exchange) -> str:
    return unquote_plus(f"{call.path}?{call.url.query}&{(call.request.request_body or '')[:MAX_BODY_CHARACTERS]}")
