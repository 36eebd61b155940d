"""The functions of one source file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from crosscause.locate.languages import C_AND_CPP, GO, RUST, Language, is_unread_file, language_of, parse

_PREAMBLE = frozenset({"comment", "line_comment", "block_comment", "attribute_item", "decorator"})
_NAMED_BY = {
    "variable_declarator": "name",
    "pair": "key",
    "assignment_expression": "left",
    "field_definition": "property",
    "public_field_definition": "name",
}
_PLAIN_NAME = re.compile(r"[\w$#.-]+")
_RUST_TEST = re.compile(rb"#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b)")
_RUST_FUNCTION = re.compile(rb"\bfn \w")
_SCRIPT_METHOD = re.compile(rb"\{|=>")
_INDENTED_FUNCTION = re.compile(
    rb"(?m)^([ \t]*+)(?:\w+ )?(?:sub|function|defp?|proc|func?|fn) +([\w.:]+).*"
    rb"(?:\n+\1[ \t{].*)*+(?:\n+\1(?:\}|end\b))?"
)
_MAX_MACRO_DEPTH = 4


class Function(NamedTuple):
    name: str
    """With the classes and functions around it, such as `Listener.run` or `Router::flush`."""
    start_line: int
    end_line: int
    start_byte: int
    """Where the comments and attributes above it begin."""
    end_byte: int
    is_test: bool = False


def functions_in(path: str, data: bytes) -> list[Function]:
    """In the order of the file, so that an outer function comes before those inside it."""
    if language := language_of(path, data):
        return sorted(_outline(language, data), key=lambda found: (found.start_byte, -found.end_byte))
    return list(_by_indentation(data)) if is_unread_file(path) or data.startswith(b"#!") else []


def _by_indentation(data: bytes) -> Iterator[Function]:
    """Without a grammar, a function runs from its keyword to the next line that is indented no further."""
    line, position = 1, 0
    for found in _INDENTED_FUNCTION.finditer(data):
        line, position = line + data.count(b"\n", position, found.start()), found.start()
        yield Function(found[2].decode(), line, line + found[0].count(b"\n"), *found.span())


def innermost(functions: list[Function], line: int) -> Function | None:
    return next((found for found in reversed(functions) if found.start_line <= line <= found.end_line), None)


def _outline(language: Language, data: bytes, scope: str = "", depth: int = 0) -> list[Function]:
    """Walks only where functions can be. A query would visit every node, and take half as long again as the parse."""
    found: list[Function] = []
    containers = language.containers
    pending = [(parse(language, data).root_node, scope, _SCRIPT_METHOD)]
    while pending:
        parent, scope, sign = pending.pop()
        preamble = None
        for node in parent.named_children:
            kind = node.type
            if kind in _PREAMBLE:
                preamble = node.start_byte if preamble is None else preamble
                continue
            start, preamble = node.start_byte if preamble is None else preamble, None
            if language is RUST and _RUST_TEST.search(data, start, node.start_byte):
                found.append(Function("", node.start_point[0] + 1, node.end_point[0] + 1, start, node.end_byte, True))
            elif kind in language.functions and (name := _function_name(language, node, parent)):
                found.append(_function(scope + name, node, parent, start))
                body = language.nested and node.child_by_field_name("body")
                if language.nested and body and language.nested.search(data, body.start_byte, body.end_byte):
                    pending.append((body, scope + name + language.separator, language.nested))
            elif kind in language.owners:
                name = _owner_name(node)
                pending.append((node, scope + name + language.separator if name else scope, _SCRIPT_METHOD))
            elif kind in language.functions or (
                sign.search(data, node.start_byte, node.end_byte) if containers is None else kind in containers
            ):
                pending.append((node, scope, sign))
            elif language is RUST and kind == "macro_invocation" and depth < _MAX_MACRO_DEPTH:
                found += _in_macro(node, data, scope, depth)
    return found


def _function(name: str, node: Node, parent: Node, start_byte: int) -> Function:
    first = parent if parent.type == "decorated_definition" else node
    row, column = node.end_point
    return Function(name, first.start_point[0] + 1, row + (column > 0), start_byte, node.end_byte)


def _in_macro(node: Node, data: bytes, scope: str, depth: int) -> list[Function]:
    """Rust's grammar leaves a macro's arguments as tokens, and libraries wrap whole modules in `cfg_x! { ... }`."""
    tokens = node.children[-1]
    start, end, row = tokens.start_byte + 1, tokens.end_byte - 1, tokens.start_point[0]
    if not _RUST_FUNCTION.search(data, start, end):
        return []
    return [
        Function(name, first + row, last + row, start_byte + start, end_byte + start, is_test)
        for name, first, last, start_byte, end_byte, is_test in _outline(RUST, data[start:end], scope, depth + 1)
    ]


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _bare_type(text: str) -> str:
    """`Router` for `&'a mut crate::Router<T>` or `(r *Router[T])`."""
    words = re.findall(r"\w+", re.split(r"[<\[]", text, maxsplit=1)[0])
    return words[-1] if words else ""


def _owner_name(node: Node) -> str:
    return _bare_type(_text(node.child_by_field_name("type" if node.type == "impl_item" else "name")))


def _function_name(language: Language, node: Node, parent: Node) -> str:
    if language is C_AND_CPP:
        return _declared_name(node)
    if language.containers is None and (field := _NAMED_BY.get(parent.type)):
        name = _text(parent.child_by_field_name(field)).strip("'\"").replace(".prototype.", ".")
        name = re.sub(r"^(?:this|module\.exports|exports|module)\.", "", name)
        # What is assigned to `find("a").onclick` or `table[key]` has no name that anyone would call it by.
        if _PLAIN_NAME.fullmatch(name) and (name != "exports" or not node.child_by_field_name("name")):
            return name
    name = _text(node.child_by_field_name("name"))
    if language is GO and node.type == "method_declaration":
        return f"{_bare_type(_text(node.child_by_field_name('receiver')))}.{name}"
    return name or ("default" if parent.type == "export_statement" else "")


def _declared_name(node: Node) -> str:
    """Empty for what only looks like a function, as `MACRO namespace x { ... }` does."""
    declarator = node.child_by_field_name("declarator")
    while declarator and declarator.type != "function_declarator":
        inner = declarator.child_by_field_name("declarator")
        declarator = inner or (declarator.named_children[-1] if declarator.named_child_count else None)
    name = _text(declarator and declarator.child_by_field_name("declarator"))
    return "".join(re.sub(r"(?<!operator)(?<!<)<[^()]*>", "", name).split())
