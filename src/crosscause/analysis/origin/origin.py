"""The component in which a fault began, the evidence that leads there, and the type of the fault."""

import re
from dataclasses import dataclass, replace

from crosscause.analysis.chain import Cited
from crosscause.analysis.observed.trace import error_text
from crosscause.cases.records import Span
from crosscause.cases.taxonomy import CLIENT, EDGE, FaultType, Layer

STATUS_GOT = re.compile(r"(?i)\b(?:status(?: code)?|HTTP(?: Error)?|responded with|returned|got)[ :=]+([45]\d\d)\b")
TIMED_OUT = re.compile(r"(?i)timed?.?out|deadline.?exceeded")
UNKNOWN_HOST = re.compile(
    r"(?i)ENOTFOUND|EAI_AGAIN|no such host|name resol|\bdns\b|not known|UnknownHost|zero addresses|getaddrinfo"
)
WRONG_SCHEMA = (
    r"no such (?:column|table)|has no column|unknown column|(?:pending|unapplied) migration"
    r"|(?:column|relation|table) .{1,120}does(?: not|n't) exist"
)

_BY_HTTP_STATUS: dict[int | None, FaultType] = {
    **dict.fromkeys((401, 403, 407, 419, 440), "auth"),
    **dict.fromkeys((400, 405, 406, 411, 412, 413, 415, 422), "contract"),
    408: "latency",
    409: "data",
    429: "rate_limit",
}
_BY_GRPC_STATUS: dict[str, FaultType] = {
    **dict.fromkeys(("3", "INVALID_ARGUMENT", "12", "UNIMPLEMENTED"), "contract"),
    **dict.fromkeys(("4", "DEADLINE_EXCEEDED"), "latency"),
    **dict.fromkeys(("7", "PERMISSION_DENIED", "16", "UNAUTHENTICATED"), "auth"),
    **dict.fromkeys(("8", "RESOURCE_EXHAUSTED"), "rate_limit"),
    **dict.fromkeys(("15", "DATA_LOSS"), "data"),
}
_BY_WORDING: list[tuple[FaultType, str]] = [
    # A caller that parses an error page as JSON quotes its first ten characters.
    ("availability", r'"(Internal S|Service Un|Bad Gatewa|Gateway Ti|upstream c)|EROFS|ENOSPC|EACCES|too many clients'),
    ("rate_limit", r"rate.?limit|too.many.(r|att|login)|throttl|RESOURCE_EXHAUSTED|quota exceeded|limiting requests"),
    ("auth", r"unauthori[sz]ed|unauthenticated|PERMISSION_DENIED|forbidden|(token|jwt|session) (has )?expired|csrf"),
    ("auth", r"auth\w*\W+fail|not (authori[sz]ed|permitted|allowed to)|NOAUTH|NOPERM|WRONGPASS|authenticity"),
    ("data", r"JSONDecode|(not valid|invalid|malformed|end of) JSON|Unterminated string|corrupt|malformed"),
    ("data", r"duplicate (key|entry)|constraint failed|violates \S+ constraint"),
    ("contract", r"KeyError|Validation.?(Error|Failed)|missing (required )?(field|key)|unknown field|non-nullable"),
    ("contract", r"cannot represent|cannot query field|" + WRONG_SCHEMA),
    ("contract", r"unsupported operand|not supported between|indices must be|not subscriptable"),
]


@dataclass(frozen=True)
class FaultOrigin:
    component: str
    layer: Layer
    type: FaultType
    links: tuple[Cited, ...] = ()
    decisive: Cited | None = None
    """The last link, when a record states the fault. Without one, the component is only inferred."""
    where: str | None = None
    """Given when it is more exact than the request."""
    advice: str = ""

    def after(self, *links: Cited) -> "FaultOrigin":
        """The same origin, reached through these links first."""
        return replace(self, links=(*links, *self.links))


def in_backend(
    component: str, fault_type: FaultType, decisive: Cited | None = None, where: str | None = None
) -> FaultOrigin:
    return FaultOrigin(component, "backend", fault_type, decisive=decisive, where=where)


def in_page(component: str, fault_type: FaultType, decisive: Cited | None = None) -> FaultOrigin:
    return FaultOrigin(component, "frontend", fault_type, decisive=decisive)


def at_edge(fault_type: FaultType, decisive: Cited, advice: str = "") -> FaultOrigin:
    return FaultOrigin(EDGE.name, "infrastructure", fault_type, decisive=decisive, advice=advice)


def in_browser(fault_type: FaultType, decisive: Cited | None = None) -> FaultOrigin:
    return FaultOrigin(CLIENT.name, "browser", fault_type, decisive=decisive)


def type_of_message(text: str, status: int | None = None) -> FaultType:
    """By its wording, or else by the status that it names, or else by `status`."""
    named = STATUS_GOT.search(text[:500])
    by_wording = (fault_type for fault_type, wording in _BY_WORDING if re.search(wording, text[:500], re.IGNORECASE))
    return next(by_wording, _BY_HTTP_STATUS.get(int(named[1]) if named else status, "availability"))


def type_of_span(span: Span) -> FaultType:
    code = str(span.attributes.get("rpc.grpc.status_code", span.attributes.get("rpc.response.status_code")))
    return _BY_GRPC_STATUS.get(code) or _BY_HTTP_STATUS.get(span.http_status) or type_of_message(error_text(span))
