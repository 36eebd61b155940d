"""What went wrong in one run, as plain facts. Nothing here says whose fault it is, or whether it matters."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from crosscause.analysis.observed.cookies import cookies_sent, cookies_set, why_withheld
from crosscause.analysis.observed.exchange import MS, SIGN_IN, Exchange
from crosscause.analysis.observed_run import MAX_EXAMINED, ObservedRun
from crosscause.analysis.text.payloads import MAX_BODY_CHARACTERS, MISSING, leaves, parse_message
from crosscause.analysis.text.vocabulary import gist
from crosscause.cases.records import ConsoleMessage

Kind = Literal[
    "failed_request",
    "wrong_media_type",
    "redirect_loop",
    "sent_to_sign_in",
    "unreadable_body",
    "reported_error",
    "cookie_not_sent",
    "policy_refusal",
    "storage_denied",
    "thrown",
    "printed",
]

_ERROR_KEY = re.compile(r"(?i)(data\.(\w+\.)?)?(errors?|err|exception|error_?message)(\[\])?(?P<part>\.\w+(\[\])?)?")
_SYSTEM_ERROR = re.compile(r"(Error: )?E(NOENT|ACCES|PERM|ROFS|NOSPC|CONNREFUSED)\b")
_OUTCOME_KEY = re.compile(r"(?i)success|ok|status|result|auth|type|level|event")
# A development server sends an imported style sheet as a script.
_RIGHT_TYPE = {"script": r"(java|ecma)script|wasm|json", "stylesheet": r"css|javascript", "media": r"^(?!text/html)"}
_REFUSED_FILE = re.compile(r"MIME type|integrity|Mixed Content|CORS|Cross-Origin Request Blocked|Access-Control-Allow")
_POLICY = re.compile(r"(?i)Content.Security.Policy|X-Frame-Options")
_STORAGE_DENIED = re.compile(
    r"(?i)(local|session)Storage.*denied|exceeded the quota|QuotaExceeded|operation is insecure"
)
_THROWN = re.compile(r"\b(Type|Reference|Syntax|Range|Security|ChunkLoad)Error\b|(?s:^Error: .*\n +at )")
MISSING_VALUE = re.compile(
    r"(?i)propert.* of (undefined|null)|is (undefined|null)|not iterable|(undefined|null) is not|Cannot destructure"
    r"|convert undefined or null|\.(map|filter|forEach|reduce|toFixed) is not a function"
)
NO_REPLY = re.compile(r"Failed to fetch$|NetworkError when|Load failed$")
NO_ROUTE = re.compile(r"No routes? match|No match found for location|Cannot match any routes")
_BY_THE_BROWSER = re.compile(r"(?i)failed to load resource|net::|Refused to|^Warning:|has been ignored|WebSocket conn")
_HARMLESS = re.compile(r"ResizeObserver loop|\[vite\] (failed to connect|server connection lost)|^\W*AbortError")
_REDIRECTS_THAT_MAKE_A_LOOP = 8
_LOOKAHEAD = 20


@dataclass(frozen=True, eq=False)
class Observation:
    kind: Kind
    time_ns: int
    exchange: Exchange | None = None
    console: ConsoleMessage | None = None
    """What the browser or the page said of it."""
    detail: str = ""
    """The cookie's name, the reported error, or how a body is unreadable."""
    later: Exchange | None = None
    """The request that lacked a cookie."""

    @property
    def request(self) -> Exchange:
        """For the kinds that are about a request."""
        assert self.exchange
        return self.exchange

    @property
    def message(self) -> ConsoleMessage:
        """For the kinds that are about a console message."""
        assert self.console
        return self.console

    @property
    def is_harmless(self) -> bool:
        """Browsers and development servers report these of pages that work."""
        return bool(self.console and not self.exchange and _HARMLESS.search(self.console.text[:500]))

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for two occurrences, in one run or in two."""
        if self.exchange:
            return self.kind, self.exchange.route, self.exchange.status, gist(self.detail)
        return self.kind, gist(self.console.text if self.console else "")


def observe(run: ObservedRun) -> list[Observation]:
    refusals = {
        exchange: message
        for message in run.evidence.console
        if message.level == "error" and _REFUSED_FILE.search(message.text) and "report-only" not in message.text.lower()
        for url in [message.url or "", *re.findall(r"https?://[^\s'\"“”]+(?<![.,])", message.text[:2000])]
        if (exchange := run.request_for(url, message.time_ns)) and (exchange.role != "document" or not exchange.status)
    }
    requests = (e for e in run.examined if e.role != "background" and e.request.answered_by != "test")
    found = [seen for exchange in requests for seen in _of_request(run, exchange, refusals.get(exchange))]
    return [*found, *_cookies_not_sent(run), *_of_console(run)]


def _of_request(run: ObservedRun, exchange: Exchange, refusal: ConsoleMessage | None) -> Iterator[Observation]:
    request, time_ns = exchange.request, exchange.start_ns
    is_right = re.search(_RIGHT_TYPE.get(exchange.role, ""), exchange.media_type) or "/" not in exchange.media_type
    if exchange.is_asset and exchange.status == 200 and (refusal or not is_right):
        yield Observation("wrong_media_type", time_ns, exchange, refusal)
    elif exchange.status >= 400 or request.state in ("failed", "blocked"):
        if not exchange.was_cancelled and not re.search("^csp$|_CSP", request.failure or ""):
            yield Observation("failed_request", time_ns, exchange, refusal)
    elif target := exchange.redirect_path:
        recent = (other for other in run.by_url[request.url][-30:] if other.start_ns >= time_ns - 5000 * MS)
        if sum(bool(other.redirect_path) for other in recent) >= _REDIRECTS_THAT_MAKE_A_LOOP:
            yield Observation("redirect_loop", time_ns, exchange)
        elif SIGN_IN.search(target) and not SIGN_IN.search(exchange.place):
            yield Observation("sent_to_sign_in", time_ns, exchange)
    elif not exchange.is_asset and exchange.succeeded:
        yield from _of_body(exchange)


def _of_body(exchange: Exchange) -> Iterator[Observation]:
    for frame in exchange.request.messages[-200:]:
        if not frame.sent and reports_failure(parse_message(frame.text)):
            yield Observation("reported_error", frame.time_ns or exchange.start_ns, exchange, detail=frame.text)
    if exchange.is_stream or (exchange.is_translation and exchange.reply is not MISSING):
        return
    fragment = exchange.page if exchange.role == "api" else None
    if flaw := _flaw_of_body(exchange):
        yield Observation("unreadable_body", exchange.start_ns, exchange, detail=flaw)
    elif reports_failure(exchange.reply) or (fragment and fragment.kind == "error_page"):
        yield Observation("reported_error", exchange.start_ns, exchange, detail=exchange.message)


def _flaw_of_body(exchange: Exchange) -> str | None:
    body = exchange.request.response_body
    if exchange.reply is not MISSING or len(body or "") >= MAX_BODY_CHARACTERS // 8:
        return None
    if exchange.role == "document":
        return "its body breaks off" if body and body.rfind("<") > body.rfind(">") > 0 else None
    wants_json = (exchange.request.request_header("accept") or "").startswith("application/json")
    if exchange.media_type == "text/html" and (wants_json or "/api/" in exchange.path):
        return "with a page (text/html) in place of JSON" if body is None or "<html" in body[:500].lower() else None
    if not exchange.media_type.endswith("json") or body is None:
        return None
    if not body.strip():
        return "its body is empty" if exchange.status == 200 and not exchange.is_write else None
    return "its body breaks off" if body.lstrip()[0] in "{[" else "its body is not JSON"


def reports_failure(payload: Any) -> bool:
    """GraphQL, JSON-RPC and many other APIs report a failure under a 200."""
    is_catalogue = isinstance(payload, dict) and len(payload) > 15  # Translations have the word "Error" too.
    for path, value in () if is_catalogue else leaves(payload):
        name = path.removeprefix("[]").removeprefix(".")
        is_denial = value is False and name.lower() in ("success", "ok", "status")
        says_so = is_denial or str(value).lower() in ("error", "fail", "failed", "failure")
        if "[]" not in path and _SYSTEM_ERROR.match(str(value)):
            return True
        # In a list, a state describes its entry. An error there is that of a batched call. A number may be a count.
        error = _ERROR_KEY.fullmatch(name)
        is_error = (
            error
            and value
            and not (type(value) is int and value > 1 and "." in name)
            and (error["part"] in (None, ".message", ".msg", ".info") or " " in str(value))
        )
        if is_error or (_OUTCOME_KEY.fullmatch(path) and says_so) or (path == "code" and value in range(400, 600)):
            return True
    return False


def _cookies_not_sent(run: ObservedRun) -> Iterator[Observation]:
    # Some recorders leave out the Cookie header, and with it every header that the network stack adds.
    calls = [call for call in run.calls if call.status and call.request.sent_by == "page"]
    for index, setter in enumerate(calls):
        after = calls[index + 1 : index + 1 + _LOOKAHEAD]
        later = [call for call in after if call.url.netloc == setter.url.netloc and call.start_ns >= setter.end_ns - MS]
        for name in cookies_set(setter) if later and setter.succeeded else ():
            is_next_door = later[0].section == setter.section
            needing = later[:1] if is_next_door and why_withheld(name, setter, later[0]) else later
            if not any(name in cookies_sent(call) for call in needing):
                yield Observation("cookie_not_sent", setter.start_ns, setter, detail=name, later=later[0])


def _of_console(run: ObservedRun) -> Iterator[Observation]:
    for message in run.evidence.console[-MAX_EXAMINED:]:
        text, time_ns = message.text, message.time_ns or 0
        if _STORAGE_DENIED.search(text):
            yield Observation("storage_denied", time_ns, console=message)
        elif _POLICY.search(text):
            if re.search("(?i)refused|violates|blocked", text) and not re.search("(?i)report.only|'eval'", text):
                yield Observation("policy_refusal", time_ns, console=message)
        elif message.uncaught or (message.level == "error" and _THROWN.search(text[:300])):
            yield Observation("thrown", time_ns, console=message)
        elif _BY_THE_BROWSER.search(text) or _REFUSED_FILE.search(text):
            continue
        elif message.level == "error" or _THROWN.search(text[:300]) or NO_ROUTE.search(text[:300]):
            yield Observation("printed", time_ns, console=message)
