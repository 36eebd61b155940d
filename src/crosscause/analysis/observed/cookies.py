"""The cookies that a reply sets and a request carries."""

import re
from email.utils import parsedate_tz
from time import gmtime
from typing import NamedTuple

from crosscause.analysis.observed.exchange import Exchange
from crosscause.clipping import clip


class Cookie(NamedTuple):
    value: str
    attributes: dict[str, str]


def cookies_set(exchange: Exchange) -> dict[str, Cookie]:
    """By name, without those that it deletes."""
    headers = (value for name, value in exchange.request.response_headers if name.lower() == "set-cookie")
    cookies = {}
    for line in (line for header in headers for line in header.splitlines()):
        (name, _, value), *rest = (part.strip().partition("=") for part in line.split(";"))
        attributes = {key.lower(): setting for key, _, setting in rest}
        expires = parsedate_tz(attributes.get("expires", ""))
        if value.strip('"') and not (expires and expires[0] <= 1970):
            cookies[name] = Cookie(value, attributes)
    return cookies


def cookies_sent(exchange: Exchange) -> set[str]:
    header = exchange.request.request_header("cookie") or ""
    return {part.strip().partition("=")[0] for part in re.split("[;,]", header)}


def drops_cookies(exchange: Exchange, before: Exchange) -> bool:
    """Whether it carries none of the cookies that the request before it did, though that one's reply changed none."""
    had_some = before.request.request_header("cookie") and not before.request.response_header("set-cookie")
    return bool(had_some and before.url.netloc == exchange.url.netloc and not exchange.request.request_header("cookie"))


def why_withheld(name: str, setter: Exchange, later: Exchange) -> str | None:
    """The attribute for which a browser would not send the cookie with a later request."""
    value, attributes = cookies_set(setter)[name]
    path, domain = attributes.get("path") or setter.path.rpartition("/")[0], attributes.get("domain", "")
    expires = parsedate_tz(attributes.get("expires", ""))
    expired = expires is not None and expires[:6] <= gmtime(later.start_ns // 10**9)[:6]
    flaws = {
        f"has Path={clip(path, 60)}": not later.path.startswith(path),
        f"has Domain={clip(domain, 60)}": not (setter.url.hostname or "").endswith(domain.lstrip(".")),
        "has already expired": attributes["max-age"].startswith(("0", "-")) if "max-age" in attributes else expired,
        "is Secure, and the page is on plain HTTP": "secure" in attributes and setter.url.scheme == "http",
        "has SameSite=None without Secure": attributes.get("samesite", "").lower() == "none"
        and "secure" not in attributes,
        "is larger than a browser keeps": len(name + value) > 4096,
    }
    return next((flaw for flaw, holds in flaws.items() if holds), None)
