"""A step's title, value and error, worded alike for every schema and language."""

import re

from crosscause.ingest.formats.playwright.calls import EVENT_WAITS, PREPARATIONS, PUBLIC_NAMES, TYPING, CallPair
from crosscause.ingest.formats.playwright.events import TracedCall
from crosscause.ingest.values import mapping, mappings, text, without_colours

_NAMING_KEYS = ("name", "glob", "regexSource", "valueOrLabel", "label", "value")
_MOST_LOG_LINES = 20


def title_of(pair: CallPair) -> str:
    """One wording for every schema and language, built from the browser's call where there is one."""
    call = pair.browser
    if call is None or (pair.kind == "expect" and call.method != "expect"):
        expected = pair.call.params.get("expected") if pair.kind == "expect" else None
        return " ".join(filter(None, [pair.call.name or pair.call.method, text(expected)]))
    params = call.params
    selector = text(params.get("selector"))
    if call.method == "expect":
        claim = ("not " if params.get("isNot") else "") + text(params.get("expression")).replace(".", " ")
        return " ".join(filter(None, ["Expect", selector if selector != ":root" else "page", claim, _expected(call)]))
    if call.method == "goto":
        return f"Go to {text(params.get('url'))}"
    if call.method in TYPING:
        return f'Fill {selector or "the focused field"} with "{text(params.get("value", params.get("text")))}"'
    if call.method == "fetch":
        return f"{text(params.get('method')) or 'GET'} {text(params.get('url'))}"
    if call.method in EVENT_WAITS:
        return pair.call.name or "Wait for an event"
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", PUBLIC_NAMES.get(call.method, call.method))
    detail = value_of(pair) if call.method in PREPARATIONS else text(params.get("key"))
    return " ".join(filter(None, [words.capitalize(), selector, detail]))


def value_of(pair: CallPair) -> str:
    call = pair.browser or pair.call
    params = call.params
    if pair.kind == "expect":
        return "" if pair.method == "toHaveValue" else _expected(call).strip('"')
    listed = [*mappings(params.get("cookies")), *mappings(params.get("patterns")), *mappings(params.get("options"))]
    names = [text(next((item[key] for key in _NAMING_KEYS if key in item), "")) for item in listed]
    named_key = len(text(params.get("key"))) > 1 and params["key"]  # Single keys could spell out a password.
    said = params.get("url") or named_key or params.get("state") or mapping(params.get("info")).get("event")
    return text(said or params.get("waitUntil")) or ", ".join(names)


def error_of(pair: CallPair, fatal: bool) -> str | None:
    """The runner's message, or else the browser's with its call log, since that says only "Expect failed"."""
    call, said = pair.browser or pair.call, pair.runner and pair.runner.error
    if said and (not call.log or "Call log" in said or "= logs =" in said or not fatal):
        return said
    message = said or call.error or ("The call had not returned when the recording ended." if fatal else None)
    if message is None:
        return None
    lines = [message]
    if not said and (expected := _expected(call)):
        lines.append(f"Expected: {expected}")
    if not said and (received := mapping(mapping(mapping(call.after).get("result")).get("received"))):
        lines.append(f"Received: {text(next(iter(received.values())))}")
    if log := list(dict.fromkeys(map(without_colours, call.log))):
        lines += ["Call log:", *(f"  - {line}" for line in log[-_MOST_LOG_LINES:])]
    return "\n".join(lines)


def _expected(call: TracedCall) -> str:
    texts = [
        f"/{text(item['regexSource'])}/" if "regexSource" in item else f'"{text(item.get("string"))}"'
        for item in mappings(call.params.get("expectedText"))
    ]
    return ", ".join(texts) or text(call.params.get("expectedNumber"))
