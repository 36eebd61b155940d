"""Which files are source code, in which language, and what its grammar calls things."""

import re
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import PurePosixPath

import tree_sitter


@dataclass(frozen=True)
class Language:
    grammar: str
    """The wheel and its function, as `module:function`."""
    functions: frozenset[str]
    owners: frozenset[str]
    """Nodes that lend their name to the functions in them."""
    containers: frozenset[str] | None
    """Other nodes in which functions are found. None for any node."""
    nested: re.Pattern[bytes] | None = None
    """What a function's text holds if it has functions of its own, in languages where those count apart."""
    separator: str = "."


def _kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


def _script(grammar: str) -> Language:
    return Language(
        grammar,
        _kinds(
            "function_declaration generator_function_declaration method_definition "
            "function_expression generator_function arrow_function"
        ),
        _kinds("class_declaration abstract_class_declaration class"),
        None,
        # An arrow function has a name only after `=` or `:`, so chains of callbacks need not be walked.
        re.compile(rb"function|class |[=:]\s*+(?:async\b|[\w$]++\s*=>|(?:\(|<|/\*)(?s:.{0,400}?)=>)"),
    )


JAVA = Language(
    "tree_sitter_java:language",
    _kinds("method_declaration constructor_declaration compact_constructor_declaration"),
    _kinds("class_declaration interface_declaration enum_declaration record_declaration enum_constant"),
    _kinds(
        "class_body interface_body enum_body enum_body_declarations "
        "field_declaration variable_declarator object_creation_expression ERROR"
    ),
)
GO = Language("tree_sitter_go:language", _kinds("function_declaration method_declaration"), _kinds(""), _kinds("ERROR"))
RUST = Language(
    "tree_sitter_rust:language",
    _kinds("function_item"),
    _kinds("impl_item trait_item"),
    _kinds("mod_item declaration_list ERROR"),
    separator="::",
)
C_AND_CPP = Language(
    "tree_sitter_cpp:language",
    _kinds("function_definition"),
    _kinds("class_specifier struct_specifier"),
    _kinds(
        "namespace_definition declaration_list field_declaration_list linkage_specification template_declaration "
        "preproc_if preproc_ifdef preproc_else preproc_elif declaration field_declaration friend_declaration "
        "compound_statement labeled_statement ERROR"
    ),
    separator="::",
)
PYTHON = Language(
    "tree_sitter_python:language",
    _kinds("function_definition"),
    _kinds("class_definition"),
    _kinds(
        "block decorated_definition if_statement elif_clause else_clause try_statement except_clause "
        "with_statement for_statement ERROR"
    ),
    re.compile(rb"def "),
)
PHP = Language(
    "tree_sitter_php:language_php",
    _kinds("function_definition method_declaration"),
    _kinds("class_declaration trait_declaration enum_declaration"),
    _kinds(
        "namespace_definition compound_statement declaration_list enum_declaration_list if_statement colon_block ERROR"
    ),
    separator="::",
)
RUBY = Language(
    "tree_sitter_ruby:language",
    _kinds("method singleton_method"),
    _kinds("class module"),
    _kinds("body_statement singleton_class call argument_list do_block if unless then else begin ERROR"),
)
C_SHARP = Language(
    "tree_sitter_c_sharp:language",
    _kinds("method_declaration constructor_declaration local_function_statement"),
    _kinds("class_declaration struct_declaration record_declaration interface_declaration"),
    _kinds(
        "namespace_declaration file_scoped_namespace_declaration declaration_list global_statement "
        "preproc_if preproc_elif preproc_else ERROR"
    ),
)
KOTLIN = Language(
    "tree_sitter_kotlin:language",
    _kinds("function_declaration"),
    _kinds("class_declaration object_declaration"),
    _kinds("class_body enum_class_body companion_object ERROR"),
)
SCALA = Language(
    "tree_sitter_scala:language",
    _kinds("function_definition"),
    _kinds("class_definition object_definition trait_definition enum_definition"),
    _kinds("template_body enum_body package_clause package_object ERROR"),
)
JAVASCRIPT = _script("tree_sitter_javascript:language")
TYPESCRIPT = _script("tree_sitter_typescript:language_typescript")

PHP_SUFFIXES = ("php", "inc", "module")
BY_SUFFIX = {
    "java": JAVA,
    "go": GO,
    "rs": RUST,
    "py": PYTHON,
    "rb": RUBY,
    "cs": C_SHARP,
    "kt": KOTLIN,
    "scala": SCALA,
    "tsx": _script("tree_sitter_typescript:language_tsx"),
    **dict.fromkeys(("c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx"), C_AND_CPP),
    **dict.fromkeys(PHP_SUFFIXES, PHP),
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), JAVASCRIPT),
    **dict.fromkeys(("ts", "mts", "cts"), TYPESCRIPT),
}
LANGUAGE_NAMES = "C, C++, C#, Go, Java, JavaScript, Kotlin, PHP, Python, Ruby, Rust, Scala or TypeScript"

TEMPLATE_SUFFIXES = _kinds(
    "html htm xhtml jinja jinja2 j2 twig phtml erb haml slim jbuilder hbs handlebars mustache ejs pug njk liquid "
    "tmpl tpl gohtml cshtml razor jsp ftl heex vue svelte astro eex gsp jade jspf latte mako tt tt2 xsl rhtml"
)
"""Searched as lines, without a grammar."""
PHP_FILE = rf"\.(?:{'|'.join(PHP_SUFFIXES)}|phtml)"
UNREAD_SUFFIXES = _kinds(
    "adb clj cljs cob coffee cr cu dart elm erl ex exs f90 fs gleam groovy hs jl lisp lua m ml mm nim pas pl pm "
    "ps1 pxi pyx r rkt sh sol swift tcl vb zig "
    "ascx aspx cfm cgi ctp fcgi gotmpl html5 mas mason psgi pt rake ru tid volt wsgi xslt zpt"
)
"""Other source code. It is searched for a browser failure, and not for a bug report."""
_INTERPRETERS = {b"python": PYTHON, b"ruby": RUBY, b"php": PHP, b"node": JAVASCRIPT}

_FOREIGN_FOLDER = re.compile(r"(?:^|/)(?:\.[^/]+|node_modules|vendor|third_?party|site-packages|venv|__pycache__)$")
_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:[tT]ests?|testing|testdata|__tests__|__mocks__|fixtures|e2e|src/\w+Test|[\w.]+Tests)$"
)
_TEST_FILE = re.compile(
    r"(?:^|/)(?:test_[^/]*\.(?:py|rs)|conftest\.py|tests?\.(?:py|rs))$|[_.-](?:tests?|unittest)\.\w+$|\.spec\.\w+$"
    r"|_spec\.rb$"
)
_TEST_SUPPORT = re.compile(
    r"(?i:(?:^|/)test[_-]?(?:util|lib|helper|framework|kit|fixture))|(?:^|/)test_\w+/src/|Tests?\.\w+$"
)
_GENERATED_FILE = re.compile(
    r"\.(?:pb(?!\.js)|pb\.gw|min|bundle|d|g|Designer)\.\w+$|_pb2(?:_grpc)?\.py$|(?:^|/)zz_generated[^/]*$"
    r"|(?:^|/)(?:\w*docs?|documentation|coverage|htmlcov|[\w-]+-report)/.*\.html?$"
)


def suffix_of(path: str) -> str:
    stem, _, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if stem else ""


def language_of(path: str, data: bytes = b"") -> Language | None:
    """By the suffix, or else by the interpreter that the first line names."""
    shebang = data[:100].partition(b"\n")[0] if data.startswith(b"#!") else b""
    return BY_SUFFIX.get(suffix_of(path)) or next(
        (each for name, each in _INTERPRETERS.items() if name in shebang), None
    )


def is_template(path: str) -> bool:
    return suffix_of(path) in TEMPLATE_SUFFIXES or path.endswith(".blade.php")


def is_skipped_folder(path: str) -> bool:
    return bool(_FOREIGN_FOLDER.search(path) or _TEST_FOLDER.search(path))


def is_own_file(path: str) -> bool:
    """A template or source in a language that we read, and by its name neither a test nor generated."""
    return bool(language_of(path) or is_template(path)) and not (
        _TEST_FILE.search(path) or _GENERATED_FILE.search(path)
    )


def is_test_support(path: str) -> bool:
    """Fixtures and helpers for tests that are kept beside the product's code."""
    return bool(_TEST_SUPPORT.search(path))


def is_unread_file(path: str) -> bool:
    """Also a template in one of several human languages, such as `form.html.en`."""
    is_source = suffix_of(path) in UNREAD_SUFFIXES or (path[-3:-2] == "." and is_template(path[:-3]))
    return is_source and not (language_of(path) or _TEST_FILE.search(path) or _GENERATED_FILE.search(path))


def is_product_code(path: str) -> bool:
    return is_own_file(path) and not any(is_skipped_folder(str(folder)) for folder in PurePosixPath(path).parents)


@cache
def _grammar(name: str) -> tree_sitter.Language:
    module, _, function = name.partition(":")
    return tree_sitter.Language(getattr(import_module(module), function)())


def parse(language: Language, data: bytes) -> tree_sitter.Tree:
    return tree_sitter.Parser(_grammar(language.grammar)).parse(data)
