"""The scopes and name of a native function, from its symbol as a debugger or a crash handler prints it."""

import re
from itertools import takewhile

_MANGLED_START = re.compile(r"_?_ZZ*L?(?P<nested>N[rVK]*[RO]?)?")
_MANGLED_TOKEN = re.compile(r"\d{1,4}|[ST][\dA-Z]{0,3}_|A\d{0,9}_|[CD]\d|[SDU][a-zT]|_Z|.")
_MANGLED_OPENERS = frozenset({"I", "N", "X", "J", "F", "L", "Z", "Dt", "DT", "Ul"})
_LITERAL_END = re.compile(r"(?<!L)\d{1,20}E")
_RUST_HASH = re.compile(r"h[0-9a-f]{16}")
_RUST_SELF_TYPE = re.compile(r"^<(?:&(?:mut )?)?([\w:]+)")
_RUST_ESCAPES = {
    "_$LT$": "<",
    "$LT$": "<",
    "$GT$": ">",
    "$u20$": " ",
    "$RF$": "&",
    "$C$": ",",
    "_$u7b$": "{",
    "$u7b$": "{",
    "$u7d$": "}",
    "..": "::",
}
_RUST_DROP = re.compile(r"drop_in_place(?:::)?<(?:(?:\w+::)*(?:Arc|Rc|Box|Option|ArcInner)<)*([\w:]+)")
_OPERATOR = re.compile(r"\boperator(?:\(\)|\[\]|<=>|<<?=?|[^\w\s(<:]{1,3}|(?: unsigned)? [\w:]+)")
_TOKEN = re.compile(r"decltype ?\(|->|\w+|.")
_NAME_OR_TYPE = re.compile(r"(?!(?:at|in|from)$)[\w:~*&]+")


def symbol_parts(symbol: str) -> list[str]:
    """`["shop", "Cart", "add"]`, mangled or not. Text may follow the symbol.

    A lambda is the function around it, and every operator is `operator`, as in the index.
    Rust's `drop_in_place<T>` is `T`'s `drop`.
    """
    if symbol.startswith(("_Z", "__Z")):
        parts = _mangled_parts(symbol)
        if not any("$" in part for part in parts):
            return [part for part in parts if not _RUST_HASH.fullmatch(part)]
        symbol = "::".join(parts)
    for escape, character in _RUST_ESCAPES.items() if "$" in symbol else ():
        symbol = symbol.replace(escape, character)
    parts = [*dropped[1].split("::"), "drop"] if (dropped := _RUST_DROP.search(symbol)) else _plain_parts(symbol)
    return [part for part in parts if part and not _RUST_HASH.fullmatch(part)]


def _plain_parts(symbol: str) -> list[str]:
    symbol = _OPERATOR.sub("operator", symbol.replace("(anonymous namespace)", ""))
    outside, depth = [], 0
    for token in _TOKEN.findall(_RUST_SELF_TYPE.sub(r"\1<", symbol)):
        if token == "(" and not depth:
            break
        if token[-1] in "(<[{":
            depth += 1
        elif token in ")>]}":
            depth = max(0, depth - 1)
        elif not depth:
            outside.append(token)
    # A return type comes before the name, and a file or an address after it.
    words = list(takewhile(_NAME_OR_TYPE.fullmatch, "".join(outside).split()))
    return words[-1].lstrip("*&").split("::") if words else []


def _mangled_parts(symbol: str) -> list[str]:
    """Reads the name alone from the Itanium ABI's encoding. Template arguments are only stepped over."""
    start = _MANGLED_START.match(symbol)
    assert start
    parts: list[str] = []
    opened: list[str] = []
    at, previous = start.end(), ""
    while found := _MANGLED_TOKEN.match(symbol, at):
        token, at = found[0], found.end()
        if opened[-1:] == ["L"] and (literal := _LITERAL_END.match(symbol, found.start())):
            token, at = "E", literal.end()
        if token.isdecimal():
            name, at = symbol[at : at + int(token)], at + int(token)
            if not opened and previous != "B" and not name.startswith("_GLOBAL__N"):  # B marks an ABI tag
                parts.append(name)
                if not start["nested"]:
                    break
        elif opened and token == "E":
            opened.pop()
        elif token == "I" or (opened and token in _MANGLED_OPENERS):
            opened.append(token)
        elif opened or token in ("B", "L"):
            pass
        elif token[0] == "S":
            parts.append("std")
        elif token[0] in "CD":
            return [*parts, *(name if token[0] == "C" else f"~{name}" for name in parts[-1:])]
        else:
            return [*parts, "operator"] if token.islower() else parts
        previous = token
    return parts
