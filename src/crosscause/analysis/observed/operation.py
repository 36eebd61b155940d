"""GraphQL, JSON-RPC and front controllers send every call to one path, so a call's name is in what it carries."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from crosscause.clipping import clip

_GRAPHQL = re.compile(r"\s*(?:(query|mutation|subscription)\s*(\w*)[^{]*)?\{\s*(\w+)")
_ROUTING = re.compile(
    r"(?i)_?(action|task|do|op|cmd|call|method|controller|module|(rest_)?route|page|r)=/?[a-z][a-z_./:-]{0,40}"
)
_READS = re.compile(r"(^|[./-]|action=)(get|list|is|has|fetch|poll|ping|search|heartbeat)(?![a-z])\w*$")


class Operation(NamedTuple):
    suffix: str
    """What follows the path in the call's name."""
    only_reads: bool = False


def routing(fields: Iterable[tuple[str, Any]]) -> str:
    """The fields that choose a handler, as in `?controller=task&action=save`."""
    chosen = "&".join(filter(_ROUTING.fullmatch, (f"{name}={value}" for name, value in fields)))
    return chosen and clip(f"?{chosen}", 100)


def operation_of(body: Any, fields: dict[str, str]) -> Operation:
    """`fields` are those of the query string and of a form."""
    call = body[0] if isinstance(body, list) and body else body
    call = call if isinstance(call, dict) else fields
    if "method" in call and call.keys() & {"jsonrpc", "params", "arguments", "args"}:
        method = clip(str(call["method"]), 60)
        return Operation(f" ({method})", bool(_READS.search(method)))
    document = _GRAPHQL.match(str(call.get("query"))[:2000])
    if name := call.get("operationName") or (document and (document[2] or document[3])):
        # A persisted operation comes without its text, so it may be a mutation.
        return Operation(f" ({clip(str(name), 60)})", bool(document and document[1] != "mutation"))
    chosen = routing({**fields, **call}.items())
    return Operation(chosen, bool(_READS.search(chosen)))
