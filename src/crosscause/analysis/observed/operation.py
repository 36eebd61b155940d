"""GraphQL and JSON-RPC send every call to one address, so a call's name is in what it carries."""

import re
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from crosscause.clipping import clip

_GRAPHQL = re.compile(r"\s*(?:(query|mutation|subscription)\s*(\w*)[^{]*)?\{\s*(\w+)")


class Operation(NamedTuple):
    name: str
    only_reads: bool


def operation_of(body: Any, query_string: str) -> Operation | None:
    call = body[0] if isinstance(body, list) and body else body
    if not isinstance(call, dict):
        call = dict(parse_qsl(query_string)) if "operationName=" in query_string else {}
    if "jsonrpc" in call and "method" in call:
        return Operation(clip(str(call["method"]), 60), only_reads=False)
    document = _GRAPHQL.match(str(call.get("query"))[:2000])
    name = call.get("operationName") or (document and (document[2] or document[3]))
    # A persisted operation comes without its text, so it may be a mutation.
    return Operation(clip(str(name), 60), bool(document and document[1] != "mutation")) if name else None
