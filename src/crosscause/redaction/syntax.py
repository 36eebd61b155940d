"""Where the value of a name stands, in the syntaxes that evidence mixes: JSON (also inside JSON), URLs and forms,
headers, logfmt, source code, command lines, XML, HTML and accessibility trees.
"""

import html
import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from crosscause.redaction.names import Kind, kind_of_member, looks_generated, looks_random


class NamedValue(NamedTuple):
    start: int
    raw: str
    plain: str
    """With the escapes of its syntax undone."""
    kind: Kind


_LONGEST = 16_384
_QUOTE = r"""(?:\\{0,7}["'`]|\\{1,4}(?:x22|u0022)|&quot;|&#34;|%22)"""
_WRAPPER = rf"\{{\s{{0,40}}{_QUOTE}?value{_QUOTE}?: ?"
_TYPE = r"(?:: ?(?:[Ss]tr(?:ing)?|&str|Final)| string)?"
_OPERATOR = re.compile(
    rf"{_QUOTE}?(?:\[?\]|(?:%5[Bb])?%5[Dd])?"
    rf"(?P<operator>(?:{_TYPE}[ \t]{{0,40}}=|\)? (?:\|\||\?\?|or(?! `)))(?= ?{_QUOTE})"
    rf"|[ \t]{{0,3}}(?:=>|:=|[:=](?![=:]|//)|%3[AaDd]))"
    rf"(?P<gap>[ \t]{{0,40}})(?:(?:\[\s{{0,40}}|b|Some\(|{_WRAPPER})(?={_QUOTE}))?(?P<opening>{_QUOTE})?"
)
_NEXT_ITEM = re.compile(rf"{_QUOTE},\s{{0,40}}b?(?P<opening>{_QUOTE})(?![\w.-]{{1,100}}{_QUOTE} ?:)")
_FILLED = re.compile(
    rf"(?:[^\n.]{{0,40}}\.|[^\n]{{0,200}}(?:\n *- [^\n]{{0,600}}){{0,2}}?\n *- )"  # In code, or in a call log.
    rf"(?:fill|type|press_?[Ss]equentially|send_?[Kk]eys)\((?P<opening>{_QUOTE})"
    rf"(?!#|[^\n]{{0,80}}?{_QUOTE}, ?{_QUOTE})"
)
_TAKES_NAME_AND_VALUE = re.compile(r"(?i)(?:\.fill|getenv|environ\.get|setdefault|ENV\.fetch|\benv)\([^()\n,]*$")
_BRACKETED = re.compile(rf"""\[([^\[\]{{}}"'\\\n]{{1,{_LONGEST}}}+)\]""")
_REST_OF_HEADER = re.compile(
    rf"""(?:[^\s"'\\;=]|="[^\s";]{{0,4096}}"(?=;)|=|; ?|(?<=\w,) |(?<=\d) (?=\w{{3}})|(?<=[a-z]) (?=\d{{4}} ))"""
    rf"{{1,{_LONGEST}}}+"
)
_WORD_END = r"""\s&;,?#"'<>)}\]\\"""
_WORD = re.compile(
    rf"(?i:(?:Bearer|Basic|Token|ApiKey|Negotiate|NTLM|DPoP|Bot|SSWS|Key) )?[^{_WORD_END}]{{1,{_LONGEST}}}+"
)
_WORDS = re.compile(rf"(?:[^{_WORD_END}\[{{]|, ?(?![\w.-]{{1,60}}[=:] ?\w)){{1,{_LONGEST}}}+")
_UNQUOTED: dict[Kind, re.Pattern[str]] = {
    "password": re.compile(rf"""[^\s&;"'<>\\]{{1,{_LONGEST}}}+"""),
    "card": re.compile(r"\d(?:(?:[ +.-]|%20)?\d){11,18}"),
    "authorization": re.compile(
        rf"""(?:Digest|OAuth|Hawk|AWS4\S*) (?:\w+=(?:\\*"[^"\n]*"|[^\s,"]*),? ?)+|{_WORD.pattern}"""
    ),
    "tokens": _WORDS,
    "protocols": _WORDS,
    "cookies": _REST_OF_HEADER,
    "set-cookie": _REST_OF_HEADER,
}
_PORT = re.compile(r"\d{2,5}(?![\w-])")
_ARGUMENT = re.compile(r" \\?[\"']?([^\s\"'\\-][^\s\"'\\]{0,999})")
_ELEMENT = re.compile(r"(?: [^<>\n]{1,300})?>(?:<!\[CDATA\[)?([^<>\n]{1,4096}?)(?:\]\]>)?</")
_FORM_PART = re.compile(r'"(?:\r?\n[\w-]{1,40}: [^\n]{1,200}){0,3}\r?\n\r?\n([^\r\n]{1,4096})')
_THEN_VALUE = re.compile(rf"{_QUOTE}?[\s,]{{1,80}}{_QUOTE}?value")
_AS_NAME = re.compile(rf"(?i)(?:name{_QUOTE}? ?:|key{_QUOTE}? ?[:=]) ?{_QUOTE}?$")
_IN_PROSE = re.compile(r"""(?: (?:is|was|provided|given|used):?)? (\\?["'])?([^\s"'\\,;()<>]{4,4096}+)""")
_OPENS_COLLECTION = re.compile(r"""[\[{]|\((?=\\*["'])""")
_OPENS_OBJECT = re.compile(r"\[?\s{0,40}\{")
_MEMBER = re.compile(
    r"""(?:(?P<quote>\\{0,7}["'])(?P<quoted>(?:[^\n\\]|\\.){0,4096}?)(?P=quote)|(?P<bare>[^\s,:=\[\]{}()"'\\]++))"""
    r"(?P<as_key> ?(?::|=(?![=,\]}])))?|(?P<opening>[\[{(])|(?P<closing>[\]})])|\\+[nt]"
)
_DEEPEST = 4
_ARIA_LABEL = re.compile(r'(?:textbox|spinbutton|searchbox) "[^"\n]{0,80}$')
_ARIA_VALUE = re.compile(
    r'[^"\n]{0,60}"(?: \[[^\]\n]{1,40}\]){0,5}:(?:\s+- /placeholder: .*\s+- text:)? "?(.+?)"?$', re.M
)
_TAG = re.compile(r"""<(?:input|meta)\b(?:[^<>"']|"[^"]{0,4096}+"|'[^']{0,4096}+'){0,2000}+>""", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""([\w-]{1,40})=(?:"([^"]*+)"|'([^']*+)'|([^\s>]++))""")
_CSRF = re.compile(r"(?=.*\d)(?=.*[a-z]|.{16})(?=.*[A-Za-z])(?:[A-Za-z\d]{10,}|(?=.*[A-Za-z\d]{12})\w[\w+/=.:|-]+)")
_OF_DATA = re.compile(
    r"(?i:(?<![a-z])(?:u?u?id|pk|ref|sku|slug|order|product|item|cart|version|next|url)s?)\W*$|[a-z]I[dD]\W*$"
)
_DESCRIBING = ("type", "name", "id", "autocomplete", "placeholder", "aria-label")


def value_after(
    text: str, start: int, end: int, kind: Kind, kind_of: Callable[[str], Kind | None]
) -> NamedValue | None:
    """The value of the name at `text[start:end]`."""
    before = text[max(0, start - 100) : start]
    if "box " in before and _ARIA_LABEL.search(before):
        return _captured(_ARIA_VALUE.match(text, end, end + 2000), kind)
    pair = _THEN_VALUE.match(text, end)
    pair = pair if pair and _AS_NAME.search(before[-30:]) else None
    if operator := _OPERATOR.match(text, pair.end() if pair else end):
        return _quoted(text, operator, kind) if operator["opening"] else _unquoted(text, operator, kind)
    if item := _NEXT_ITEM.match(text, end):
        value = _quoted(text, item, kind)
        # Headers come as pairs, `("x-api-key", "…")`, but so do mere lists of names.
        return value if value and (_is_credential(value.plain, kind) or _TAKES_NAME_AND_VALUE.search(before)) else None
    if filled := _FILLED.match(text, end):
        return _quoted(text, filled, kind)
    if text.startswith("--", start) or before.endswith("ENV "):
        return _captured(_ARGUMENT.match(text, end), kind)
    if re.search(r"<(?:\w{1,20}:)?$", before[-22:]):
        return _captured(_ELEMENT.match(text, end), kind)
    part = _FORM_PART.match(text, end) if before.endswith('name="') else None
    if part:
        return NamedValue(part.start(1), part[1], part[1], kind)
    return in_tag(text, start, kind, kind_of) or _in_prose(text, end, kind)


def members_after(text: str, end: int, kind: Kind) -> Iterator[NamedValue]:
    """The items of the list, or the values of the object, that the name ending at `end` has as its value."""
    operator = _OPERATOR.match(text, end)
    opens = _OPENS_OBJECT if kind == "cookies" else _OPENS_COLLECTION
    if not operator or not kind_of_member(kind, "") or not opens.match(text, start := operator.end("gap")):
        return
    open_kinds: list[Kind | None] = []
    key = None
    for found in _MEMBER.finditer(text, start, start + _LONGEST):
        if found["as_key"]:
            key = found["quoted"] or found["bare"] or ""
            continue
        around = open_kinds[-1] if open_kinds else kind
        own = around if key is None else kind_of_member(around, key)
        if found["opening"]:
            # An object under a key has names of its own.
            open_kinds.append(None if key is not None and found[0] == "{" else own)
        elif found["closing"]:
            open_kinds.pop()
        elif own and (member := _member(found, own)):
            yield member
        key = None
        if not 0 < len(open_kinds) <= _DEEPEST:
            return


def _member(found: re.Match[str], kind: Kind) -> NamedValue | None:
    if bare := found["bare"]:
        return NamedValue(found.start(), bare, bare, kind if kind == "passwords" else "tokens")
    # The sentences in `"password": ["needs a digit", …]` are a form's complaints.
    if not (raw := found["quoted"]) or (kind == "password" and " " in raw):
        return None
    return NamedValue(found.start("quoted"), raw, _unescaped(raw, found["quote"]), kind)


def _in_prose(text: str, end: int, kind: Kind) -> NamedValue | None:
    """The value in a sentence such as `invalid token 9f8e7d6c5b4a` or `WITH PASSWORD 'swordfish'`."""
    if kind not in ("password", "token") or not (found := _IN_PROSE.match(text, end)):
        return None
    word = found[2].rstrip(".:")
    in_quotes = found[1] and text.startswith(found[1], found.end()) and not text.endswith(" pass", 0, end)
    wanted = (kind == "password" and in_quotes) or (looks_generated(word) and "=" not in word.rstrip("="))
    return NamedValue(found.start(2), word, word, kind) if wanted else None


def _captured(found: re.Match[str] | None, kind: Kind) -> NamedValue | None:
    return NamedValue(found.start(1), found[1], html.unescape(found[1]), kind) if found else None


def _quoted(text: str, operator: re.Match[str], kind: Kind) -> NamedValue | None:
    start, opening = operator.end(), operator["opening"]
    end = _closing(text, start, opening)
    if end is None:
        # A log line that was cut short still holds the start of the secret.
        word = _WORD.match(text, start)
        return NamedValue(start, word[0], word[0], kind) if word else None
    return NamedValue(start, text[start:end], _unescaped(text[start:end], opening), kind)


def _closing(text: str, start: int, opening: str) -> int | None:
    """Where a quoted value ends. JSON inside a JSON string has more backslashes before each quote."""
    depth, place = opening.count("\\") if opening[-1] in "\"'" else 0, start
    line_end = text.find("\n", start, start + _LONGEST)
    for _ in range(200):
        if (place := text.find(opening[depth:], place, line_end if line_end >= 0 else start + _LONGEST)) < 0:
            break
        before = text[max(start, place - 64) : place]
        if (len(before) - len(before.rstrip("\\"))) % (2 * depth + 2) == depth:
            return place - depth
        place += 1
    return None


def _unescaped(raw: str, opening: str) -> str:
    if opening[0] in "%&":
        return unquote(raw) if opening == "%22" else html.unescape(raw)
    value = raw
    for _ in range((opening.count("\\") + 1).bit_length()):
        try:
            value = json.loads(f'"{value}"').encode().decode() if "\\" in value else value
        except ValueError:
            break
    return value


def _unquoted(text: str, operator: re.Match[str], kind: Kind) -> NamedValue | None:
    sign = operator["operator"]
    in_json = sign == ":" and operator[0][0] in "\"'\\"
    if not in_json and (listed := _BRACKETED.match(text, operator.end())):  # as Go and Java print headers and forms
        wanted = _is_credential(listed[1], kind) or (kind in ("password", "pin") and " " not in listed[1])
        return NamedValue(listed.start(1), listed[1], listed[1], kind) if wanted else None
    if not (found := _UNQUOTED.get(kind, _WORD).match(text, operator.end())):
        return None
    raw = re.split(r"[,}\]]" if in_json else r"%2[6Cc]" if sign[0] == "%" else r",(?=\w+=)", found[0], maxsplit=1)[0]
    raw = raw.rstrip(",)}]" if kind == "password" else ",.)}]")
    in_form = sign in ("=", "%3D", "%3d") and not operator["gap"]
    if not raw or raw[0] in "{[" or not (in_form or _stands_out(raw, kind, sign)):
        return None
    plain = (unquote_plus if kind in ("password", "card") else unquote)(raw) if in_form else raw
    return NamedValue(found.start(), raw, plain, kind)


def _is_credential(value: str, kind: Kind) -> bool:
    if kind in ("cookies", "set-cookie"):
        return "=" in value
    return (kind == "protocols" or (value.count(" ") < 2 and "," not in value)) and looks_generated(value)


def _stands_out(raw: str, kind: Kind, sign: str) -> bool:
    """Whether a bare value is no prose (`token: unknown`), address (`auth:8080`) or code (`token = fetch(user)`)."""
    if kind not in ("password", "passwords", "token", "handle", "authorization") or " " in raw:
        return True
    if kind != "password" and _PORT.match(raw):
        return False
    any_word_will_do = kind == "password" and sign == ":" and len(raw) >= 6
    return "(" not in raw and (any_word_will_do or looks_random(raw, 6) or (raw.isdigit() and len(raw) > 3))


def in_tag(text: str, place: int, kind: Kind, kind_of: Callable[[str], Kind | None]) -> NamedValue | None:
    """The value of a secret field. A hidden field with a random value is a CSRF token, unless it is named as an id."""
    opening = text.rfind("<", max(0, place - 4096), place)
    if opening < 0 or not (tag := _TAG.match(text, opening)) or tag.end() < place:
        return None
    attributes = {found[1].lower(): found for found in _ATTRIBUTE.finditer(tag[0])}
    plain = {name: found[found.lastindex or 0] for name, found in attributes.items()}
    value = attributes.get("value") or attributes.get("content")
    if not value or plain.get("type") in ("submit", "button", "checkbox", "radio"):
        return None
    group = value.lastindex or 0
    is_csrf = (
        plain.get("type") == "hidden" and _CSRF.fullmatch(value[group]) and not _OF_DATA.search(plain.get("name", ""))
    )
    if not is_csrf and not any(kind_of(plain.get(name, "")) for name in _DESCRIBING):
        return None
    kind = "password" if plain.get("type") == "password" else kind
    return NamedValue(opening + value.start(group), value[group], html.unescape(value[group]), kind)
