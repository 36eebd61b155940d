"""The type of fault that a status code or an error message stands for, by the conventions of protocols and runtimes."""

import re

from crosscause.analysis.observed.trace import error_text
from crosscause.cases.records import Span
from crosscause.cases.taxonomy import FaultType

STATUS_GOT = re.compile(r"(?i)\b(?:status(?: code)?|HTTP(?: Error)?|responded with|returned|got)[ :=]+([45]\d\d)\b")
TIMED_OUT = re.compile(r"(?i)timed?.?out|deadline.?exceeded")
UNKNOWN_HOST = re.compile(
    r"(?i)ENOTFOUND|EAI_AGAIN|no such host|name resol|\bdns\b|not known|UnknownHost|zero addresses|getaddrinfo"
)
WRONG_SCHEMA = re.compile(
    r"(?i)no such (?:column|table)|has no column|unknown column"
    r"|(?:column|relation|table) .{1,120}does(?: not|n't) exist"
    r"|pending migration|unapplied migration"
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
    ("auth", r"auth\w*\W+fail|not (authori[sz]ed|permitted|allowed to)|NOAUTH|WRONGPASS"),
    ("data", r"JSONDecode|(not valid|invalid|malformed|end of) JSON|Unterminated string|corrupt|malformed"),
    ("data", r"duplicate (key|entry)|constraint failed|violates \S+ constraint"),
    ("contract", r"KeyError|Validation.?(Error|Failed)|missing (required )?(field|key)|unknown field|non-nullable"),
    ("contract", r"cannot represent|cannot query field|" + WRONG_SCHEMA.pattern.removeprefix("(?i)")),
]
_ABOUT_FORM = re.compile(
    r"(?i)required|missing|field|schema|unexpected|unknown|unsupported|format|\btype\b|must be|pars|json|param|header"
    r"|bad request|validation|version|expected|variable"
)


def type_of_status(status: int | None) -> FaultType:
    return _BY_HTTP_STATUS.get(status, "availability")


def type_of_message(text: str, status: int | None = None) -> FaultType:
    """By its wording, or else by the status that it names, or else by `status`."""
    named = STATUS_GOT.search(text[:500])
    by_wording = (fault_type for fault_type, wording in _BY_WORDING if re.search(wording, text[:500], re.IGNORECASE))
    return next(by_wording, type_of_status(int(named[1]) if named else status))


def type_of_span(span: Span) -> FaultType:
    code = str(span.attributes.get("rpc.grpc.status_code", span.attributes.get("rpc.response.status_code")))
    return _BY_GRPC_STATUS.get(code) or _BY_HTTP_STATUS.get(span.http_status) or type_of_message(error_text(span))


def refuses_the_values(message: str) -> bool:
    """Whether a 400's message finds fault with what the request holds, and not with its form."""
    return bool(re.search(r"(\w+ ){3}", message[:500])) and not _ABOUT_FORM.search(message[:500])
