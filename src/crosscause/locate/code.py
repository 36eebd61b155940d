"""Tells a unit's code from its comments, and says what kind of statement a line is."""

import re

from crosscause.locate.index import SourceIndex

DECISION = re.compile(r"\b(?:if|elif|elsif|unless|while|for|foreach|switch|match|case|when|catch|except|rescue)\b")
CASE_ARM = re.compile(r"\s*(?:case\b|when\b|(?:\} ?)?(?:else ?if|elif|elsif)\b|[\w:|&(){}., \"']+ (?:=>|->) )")
ASSIGNMENT = re.compile(r"[\w\])] ?(?:[-+*/|&:]|\|\|)?= ")
RAISE = re.compile(r"\b(?:raise|throw|panic|panicf|Panicf|abort|assert\w*|bail|Errorf|Err)\b|\breturn\b.*\b[eE]rr")
LOGGING = re.compile(
    r"(?i)\b(?:_?log(?:ger)?|lg|console|warnings)(?:\.|::|->)\w+\(|\b(?:trace|debug|info|warn|error)!\("
)
CALL = re.compile(r"\b([A-Za-z_]\w+)\s*\(")
STRING = re.compile(r'"((?:[^"\\]|\\.)*)"|\'((?:[^\'\\]|\\.)*)\'|`([^`]*)`')
PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[-+#0-9.*lz]*[a-zA-Z]|[$#%]?\{+[^{}]*\}+|%\d\$\w|\$\w+|\\.")
COMMENT = re.compile(r"\s*(?://|/\*|\*(?:\s|/|$)|#(?:\s|$)|>>>)")

MAX_LINE_CHARACTERS = 500
_DOCSTRING = re.compile(r"""\s*[rRuUbB]?(?:\"\"\"|''')""")


def code_lines(index: SourceIndex, unit: int) -> dict[int, str]:
    """A unit's own lines by number, without blank lines, comments and docstrings."""
    if unit in index.code:
        return index.code[unit]
    code, in_docstring, is_python = {}, False, index.path(unit).endswith(".py")
    in_string = False
    for number, line in index.lines(unit).items():
        if is_python and (quotes := line.count('"""') + line.count("'''")):
            in_docstring = in_docstring or (not in_string and bool(_DOCSTRING.match(line)))
            in_string ^= quotes % 2 == 1
        if line.strip() and not in_docstring and not COMMENT.match(line):
            code[number] = line[:MAX_LINE_CHARACTERS]
        in_docstring &= in_string
    return index.code.setdefault(unit, code)


def strings_in(text: str) -> list[str]:
    return ["".join(groups) for groups in STRING.findall(text)]
