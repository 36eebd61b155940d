"""Telling actions apart, across the notations of the benchmarks."""

import re

_COMMENT = re.compile(r"""("[^"\n]*"|'[^'\n]*')|(?:^|(?<=\s))#.*""", re.M)
_IDLE_LINE = re.compile(r"^[ \t]*(?:import [\w, ]+|time\.sleep\([^)\n]*\)[ \t]*)$", re.M)
_NAMED_INSIDE = re.compile(r"""["']action(?:_type)?["']: ?["'](\w+)""")
_TOOL_PREFIX = re.compile(r"^(?:\w+\.){0,3}(?:(?:web_)?browser_)?")
_PASSIVE = re.compile(
    r"(?:noop|wait\w*|stop|done|fail|none|reply|finish|submit|final_answer|send_msg_to_user|report_infeasible|think"
    r"|hover|mouse_move|(?:take_)?screenshot|snapshot)\b|$",
    re.I,
)
_LOOKING = re.compile(
    r"\b(?:scroll\w*|noop|wait|screenshot|tab_focus|go_back|goto|hover|cat|ls|grep|head|tail|diff|pytest|tests?|view|read\w*"
    r"|python3?|make|curl)\b",
    re.I,
)
_TYPING = re.compile(r"\b(?:fill|type|typewrite|write|keyboard_type|insert_text)\b", re.I)
_EDITING = re.compile(
    r"\bsed (?:-\w+ )*-\w*i|\bperl -\w*i|\b(?:cat|echo|printf)\b[^\n|]{0,500}?(?<![2&-])>>? ?(?!/dev/)[\w./~$]"
    r"|\b(?:tee|mv|cp|rm|chmod|mkdir) |\bgit (?:apply|checkout|restore|stash|reset)\b|\bpatch -"
    r"|\b(?:pip|npm|apt|apt-get) install\b"
    r"|apply_patch|str_replace|(?:edit|create|write)_file|^(?:edit|create|insert|write)\b|\.write(?:_text|lines)?\(",
    re.I,
)
_SCROLLING = re.compile(r"[hv]?scroll|wheel", re.I)


def _code(action: str) -> str:
    return _IDLE_LINE.sub("", _COMMENT.sub(lambda found: found[1] or "", action)).strip()


def _command(action: str) -> str:
    """From its verb on: `scroll` opens `pyautogui.scroll(3)`, `browser_scroll()` and `pc({"action": "scroll"})`."""
    code = _code(action)
    inside = _NAMED_INSIDE.search(code, 0, 200)
    return inside[1] if inside else _TOOL_PREFIX.sub("", code)


def essence(action: str) -> str:
    """The action without its comments, imports, pauses, spacing and style of quotation."""
    return re.sub(r"""[\s'"]|\b[xy]=""", "", _code(action).partition(" where [")[0])


def is_passive(action: str) -> bool:
    """Whether the action is not meant to change the screen."""
    return bool(_PASSIVE.match(_command(action)))


def is_looking(action: str) -> bool:
    return bool(_LOOKING.search(action[:200]))


def is_typing(action: str) -> bool:
    return bool(_TYPING.search(action))


def is_editing(action: str) -> bool:
    """A shell command or an editor's action that changes files."""
    return bool(_EDITING.search(action[:20_000]))


def is_scrolling(action: str) -> bool:
    return bool(_SCROLLING.match(_command(action)))
