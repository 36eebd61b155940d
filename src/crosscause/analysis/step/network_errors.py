"""Why a request got no reply, from the wording of Chromium, Firefox, WebKit or Node."""

import re
from typing import Literal, NamedTuple

Kind = Literal[
    "refused", "unresolved", "offline", "certificate", "timeout", "reset", "redirects", "blocked", "cancelled", "other"
]

_WORDINGS: dict[Kind, str] = {
    "refused": r"CONNECTION_REFUSED|ECONNREFUSED|Connection refused|Could(?: not|n't) connect to (?:the )?server",
    "unresolved": r"NAME_NOT_RESOLVED|NAME_RESOLUTION_FAILED|UNKNOWN_HOST|ENOTFOUND|EAI_AGAIN|Error resolving"
    r"|Could(?: not|n't) resolve host ?name|server with the specified hostname could not be found",
    "offline": r"INTERNET_DISCONNECTED|NS_ERROR_OFFLINE|NETWORK_CHANGED|ADDRESS_UNREACHABLE|E(?:HOST|NET)UNREACH"
    r"|(?:PROXY|TUNNEL)_CONNECTION_FAILED|connection appears to be offline|Network is unreachable",
    "certificate": r"ERR_(?:CERT|SSL)_|(?:SEC|SSL|MOZILLA_PKIX)_ERROR_|certificate for this server is invalid|EPROTO"
    r"|Unacceptable TLS certificate|SSL (?:peer certificate|connect error)|self.signed certificate"
    r"|certificate has expired|unable to (?:verify the first|get local issuer) certificate",
    "timeout": r"_TIMED_OUT|NET_TIMEOUT|ETIMEDOUT|The request timed out|Timeout was reached|Socket I/O timed out",
    "reset": r"CONNECTION_(?:RESET|CLOSED|ABORTED)|EMPTY_RESPONSE|INCOMPLETE_CHUNKED|CONTENT_LENGTH_MISMATCH|ECONNRESET"
    r"|(?:HTTP2|QUIC)_PROTOCOL_ERROR|NET_(?:RESET|INTERRUPT|PARTIAL_TRANSFER|EMPTY_RESPONSE)|socket hang up"
    r"|network connection was lost|Connection (?:reset by peer|terminated unexpectedly)|Server returned nothing",
    "redirects": r"TOO_MANY_REDIRECTS|REDIRECT_LOOP|[Tt]oo many (?:HTTP )?redirects|Max redirect count exceeded",
    "blocked": r"ERR_BLOCKED_|UNSAFE_PORT|NS_ERROR_(?:CSP|DOM_BAD_URI|PORT_ACCESS)|^csp$|^mixed-content$"
    r"|access control checks|not allowed by Access-Control|Blocked by|restricted network port",
    "cancelled": r"ERR_ABORTED|NS_(?:BINDING_ABORTED|BINDING_CANCELLED|ERROR_ABORT)|^cancell?ed$"
    r"|Load request cancelled|Frame load interrupted",
    "other": r"net::ERR_|NS_ERROR_",
}


class NetworkError(NamedTuple):
    kind: Kind
    words: str
    """As the browser put it, such as `net::ERR_CONNECTION_REFUSED`."""


def network_error(text: str | None) -> NetworkError | None:
    """The network error that a request's failure or an error message names, if any."""
    for kind, wording in _WORDINGS.items():
        if found := re.search(rf"(?:net::)?\b[A-Z_]{{0,30}}?(?:{wording})[A-Z_]*", (text or "")[:2000]):
            return NetworkError(kind, found[0])
    return None
