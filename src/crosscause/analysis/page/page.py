"""The page at one moment: its address, its words, and what kind of page it is."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Literal, NamedTuple

from crosscause.analysis.page.elements import CONTROLS, FIELDS, Element, Tree, squashed
from crosscause.analysis.page.resolve import Unresolvable, resolve
from crosscause.analysis.step.locator import Locator, Part
from crosscause.analysis.text.vocabulary import gist
from crosscause.cases.evidence import Evidence
from crosscause.cases.records import DomSnapshot
from crosscause.clipping import clip

Kind = Literal["bot_challenge", "not_found", "error_page", "placeholder", "blank", "loading", "sign_in"]

BAD_NEWS = re.compile(
    r"(?i)\b(?:errors?|fail\w*|sorry|unable|cannot|can.t|could ?n.t|could not|unavailable|wrong|invalid|incorrect"
    r"|denied|try again|declined|expired|forbidden|unauthori[sz]ed|too (?:many|large|long|short)|required|already"
    r"|must|refused|not (?:found|allowed|match|valid|be)|exceed\w*|locked|problem|lost(?! (?:and|&))|erreur|fehler|erro"
    r"|please (?:\w+ )?(?:sign|log) ?in|unexpected (?:token|end)|is not (?:a function|defined)"
    r"|inv[aá]lid[oa]s?|incorrect[oa]s?|błąd|ошибка|lỗi|gagal)\b|错误|失败|エラー|失敗|오류|실패"
)
PASSWORD = re.compile(
    r"(?i)passw|contraseña|senha|mot de passe|hasło|пароль|密码|パスワード|비밀번호|mật khẩu|kata sandi"
)
_NOTICE_CLASS = re.compile(
    r"(?i)error|invalid-|danger|\balert|toast|snackbar|notification\b|flash|text-(?:red-[4-8]|destructive)|warning"
    r"|negative message"
)
_ERROR_CLASS = re.compile(r"(?i)error|invalid-|danger|text-red|destructive|negative message")
_FAILED = re.compile(r"(?i)\b(?:error|failed|unable to|could not|cannot(?! be))\b")
_OVERLAYS = ("vite-error-overlay", "nextjs-portal", "astro-dev-overlay", "webpack-dev-server-client-overlay")
_BUILD_ERROR = re.compile(
    r"(?i)\[plugin:|Failed to (?:compile|resolve)|(?:Build|Runtime|Server|Syntax) ?(?:Type|Reference|Syntax)?Error"
    r"|Compiled with problems|Uncaught runtime errors|Module not found|ERROR"
)
_SIGNS: dict[Kind, str] = {
    "bot_challenge": r"just a moment\.\.\.|verify(?:ing)? (?:that )?you(?: are|'re) (?:a )?human|unusual traffic"
    r"|attention required! \| cloudflare|checking your browser|are you a robot|robot check|you have been blocked"
    r"|enter the characters you see|performing security verification|press (?:&|and) hold|confirm you.re a human"
    r"|bots use duckduckgo|not a bot\b|security checkpoint|click the button below to continue shopping"
    r"|access denied.{0,200}(?:reference #|permission to access \"http)|pardon our interruption"
    r"|browser or app may not be secure",
    "placeholder": r"welcome to nginx|apache2? \w* ?default page|^it works!|iis windows server|^index of /"
    r"|directory listing for|domain (?:is|may be) for sale|deployment.not.found|there isn't a github pages site"
    r"|no such app\b|site not found|err_ngrok|log in to vercel|service has been suspended"
    r"|train has not arrived|web app is stopped|service waking up|get started by editing|edit src/app\.\w+ and save",
    "not_found": r"(?:^|error |http |[:|-] )404\b|\b404\W+(?:error|not|page|this|oops|$)|404$"
    r"|page (?:was )?not found|^not found|cannot get /|page could not be found|no route matches"
    r"|(?:could|can).{0,4}t find (?:that|the|this) page|page (?:you.{1,30} )?does ?n.t exist"
    r"|page (?:you.{1,30} )?does not exist",
    "error_page": r"internal server error|server error|bad gateway|service (?:temporarily )?unavailable|gateway time"
    r"|application error|something went wrong|whitelabel error|traceback \(most|fatal error|unhandled \w* ?(?:exception"
    r"|error)|an? (?:unexpected )?error (?:has )?occurred|\b\w+(?:Error|Exception) at /|^403 forbidden"
    r"|^\w+(?:Error|Exception)\b|^exception\b|SQLSTATE\["
    r"|error establishing a database|this page (?:isn.t working|couldn.t load)|(?:under|scheduled|for) maintenance"
    r"|^(?:\w+ ){0,2}(?:[-:|] )?error$|^internal error|critical error|page contains the following errors"
    r"|^wh?o+ps\b|^o{2,}ps\b|^4(?:0[05]|1\d|29) \w+ \w+",
}
_LOADING = re.compile(
    r"(?i)^[a-z]+ing\b[^.…]{0,40}(?:\.\.\.|…)$|^(?:loading|please wait|initiali[sz]ing|connecting|cargando"
    r"|carregando|chargement|wird geladen|загрузка"
    r"|đang tải|加载中|読み込み中|로딩)[^.…]{0,40}(?:\.\.\.|…)?$"
)
_NOTHING_THERE = re.compile(
    r"(?i)\b(?:no|0|zero) [\w ]{0,25}(?:found|yet|results?|hits|match\w*)\b|nothing (?:was )?(?:found|here|to)|is empty"
    r"|contains no \w+"
    r"|^no \w+s(?: in [\w ]+)?[.!]?$"
)
_CRASH = re.compile(
    r"(?:Fatal|Parse) error: .{1,400} on line \d+|(?:Traceback \(most recent call last\)|\[plugin:vite).{1,400}"
)
# Server-rendered pages often say these in a plain paragraph.
_REFUSAL = re.compile(
    r"(?i)(?:permission|access) denied|you (?:are not (?:allowed|permitted|authori[sz]ed)|do(?:n.t| not) have"
    r" (?:\w+ )?(?:permission|rights|access))|is (?:read.only|not writ\w+|currently locked)|session (?:has )?expired"
    r"|\bWarning: .* on line \d+|^(?:fail(?:ed|ure)?|error|sorry)\W{2,3}\w.{9}"
)
_TURNED_OFF = re.compile(r"[\w ]{3,40} (?:is|are|has been) (?:currently )?(?:disabled|turned off|switched off)\b")
_RAISED = re.compile(r"\b[\w.:]{1,60}(?:Error|Exception|::E[A-Z]+)\b\W{0,3} .{10,200}")
_SPINNER = re.compile(r"(?i)spinner|animate-spin|skeleton|\bloader\b")
_FURNITURE = frozenset({"navigation", "banner", "contentinfo", "complementary"})
_DIALOGS = ("dialog", "alertdialog")
_SHORT_PAGE = 600


class Notice(NamedTuple):
    text: str
    kind: Literal["alert", "dialog"]
    is_error: bool


class Page:
    """From HTML, an accessibility tree or both. Only the tree knows for sure what was visible."""

    def __init__(self, *snapshots: DomSnapshot) -> None:
        by_format = {snapshot.format: snapshot for snapshot in snapshots}
        self._html, self._aria = by_format.get("html"), by_format.get("aria")
        self.ids = tuple(snapshot.id for snapshot in by_format.values() if snapshot.id)
        self.id = next(iter(self.ids), "")
        self.url = next((snapshot.url for snapshot in reversed(snapshots) if snapshot.url), "")

    @classmethod
    def of_html(cls, html: str, url: str = "") -> "Page":
        return cls(DomSnapshot(format="html", content=html, url=url))

    @cached_property
    def aria(self) -> Tree | None:
        return Tree.of_aria(self._aria.content) if self._aria else None

    @cached_property
    def html(self) -> Tree | None:
        if not self._html:
            return None
        seen = squashed(" ".join(f"{e.label} {e.node.text or ''}" for e in self.aria.elements)) if self.aria else None
        return Tree.of_html(self._html.content, self._html.frames, seen)

    @cached_property
    def tree(self) -> Tree:
        """The HTML, unless the page changed after it was taken, as it can before a test's timeout."""
        if self.html and self.aria:
            known = squashed(" ".join([*map(str, self.html.root.itertext()), *(e.name for e in self.html.elements)]))
            texts = [squashed(element.own_text) for element in self.aria.elements[:500] if element.own_text]
            return self.aria if 4 * sum(text not in known for text in texts) > len(texts) else self.html
        return self.html or self.aria or Tree.of_html("")

    @cached_property
    def visible(self) -> list[Element]:
        """The visible elements that say something. Text inside a control or heading counts as that element's."""
        named, kept = CONTROLS | FIELDS | {"heading"}, []
        inside: set[Element] = set()
        for element in self.tree.elements:
            if element.hidden or element.tag == "option":
                continue
            if (element.role in named and element.name) or (element.own_text and element.parent not in inside):
                kept.append(element)
            if element.role in named or element.own_text or element.parent in inside:
                inside.add(element)
        return kept

    @cached_property
    def text(self) -> str:
        return " ".join(element.text or element.name for element in self.visible)

    @cached_property
    def content(self) -> list[Element]:
        """The visible elements without those of menus, header and footer, unless it has no others."""
        own = [e for e in self.visible if _FURNITURE.isdisjoint(above.role for above in e.ancestors)]
        main = [e for e in self.visible if any(above.role in ("main", "dialog") for above in e.ancestors)]
        return main or own or self.visible

    @cached_property
    def title(self) -> str:
        titles = (e.text for e in (self.html.elements if self.html else ()) if e.tag == "title" and not e.frame)
        return clip(next(titles, ""))

    @cached_property
    def headings(self) -> list[str]:
        """The top level first."""
        found = [element for element in self.visible if element.role == "heading"]
        found.sort(key=lambda element: "1" not in (element.tag[1:], element.get("level")))
        return list(dict.fromkeys(clip(element.name, 120) for element in found))

    @cached_property
    def notices(self) -> list[Notice]:
        """Visible alerts, messages marked as errors, and open dialogs."""
        return list({notice.text: notice for notice in self._notices()}.values())[:10]

    def _notices(self) -> Iterator[Notice]:
        taken: set[Element | None] = set()
        for element in self.tree.elements:
            marks = _marks(element)
            if element.parent in taken or element.role in CONTROLS or element.get("aria-hidden") == "true":
                taken.add(element)
            if (
                element in taken
                or element.hidden
                or len(element.text) < 4
                or re.search(r"announcer|badge|\bbtn\b", marks)
            ):
                continue
            if element.role in _DIALOGS and self.aria and not any(e.role in _DIALOGS for e in self.aria.elements):
                taken.add(element)  # A style sheet hides it.
            elif element.role in _DIALOGS:
                asks = "?" in element.text[:60] or len(element.node.findall(".//input")) > 2
                is_error = _FAILED.search(element.text[:60]) and len(element.text) < 600 and not asks
                yield Notice(clip(element.text, 300), "dialog", bool(is_error))
            elif re.search("alert-(danger|error)", marks) and len(element.text) >= 400:
                taken.add(element)
                yield Notice(clip(element.text, 400), "alert", True)
            elif (element.role in ("alert", "status") or _NOTICE_CLASS.search(marks)) and len(element.text) < 400:
                is_container = element.node.find(".//input") is not None
                is_counter = re.fullmatch(r"\w+:? \d{1,2}|\d+ \w+", element.text)
                if (
                    not (is_container or is_counter)
                    and element.text != self.title
                    and re.search(r"[^\W\d]{2}", element.text)
                ):
                    taken.add(element)
                    marked = _ERROR_CLASS.search(marks) and not re.fullmatch(r".*text-(?:red|destr).*", marks)
                    inside = (self.tree.by_node[node] for node in element.node.iterfind(".//*"))
                    holds_one = any(e.text and _ERROR_CLASS.search(_marks(e)) for e in inside if not e.hidden)
                    yield Notice(element.text, "alert", bool(marked or holds_one or BAD_NEWS.search(element.text)))
            elif len(element.own_text) < 300 and self._is_refusal(element.own_text):
                taken.add(element)
                yield Notice(element.text, "alert", True)

    def _is_refusal(self, text: str) -> bool:
        """A page of settings says of many things that they are off."""
        return bool(_REFUSAL.search(text) or (_TURNED_OFF.match(text) and len(self.text) < _SHORT_PAGE))

    @property
    def errors(self) -> list[str]:
        return [notice.text for notice in self.notices if notice.is_error]

    @property
    def kind(self) -> Kind | None:
        """`None` for an ordinary page."""
        return self._state[0]

    @property
    def sign(self) -> str:
        """The words that show what kind of page it is, such as an error page's message."""
        return self._state[1]

    @cached_property
    def _state(self) -> tuple[Kind | None, str]:
        for element in self.html.elements if self.html else ():
            if element.tag in _OVERLAYS or element.get("id") in _OVERLAYS:
                said = " ".join(part.text for part in (element, *element.children)[element.role == "iframe" :][:1])
                if found := _BUILD_ERROR.search(said):
                    return "error_page", clip(said[found.start() :], 400)
        if crash := _CRASH.search(self.text):
            return "error_page", clip(crash[0], 400)
        short = len(self.text) < _SHORT_PAGE
        for kind, sign in _SIGNS.items():
            whole = self.text if short or (kind == "bot_challenge" and len(self.text) < 3 * _SHORT_PAGE) else ""
            if any(re.search(sign, said, re.IGNORECASE) for said in (self.title, *self.headings[:2], whole)):
                found = re.search(sign, self.text, re.IGNORECASE)
                # Menus and other chrome come first.
                start = found.start() if found and found.start() > 120 else 0
                said = self.text[start:] if short or found else " ".join([self.title, *self.headings[:3]])
                raised = _RAISED.search(self.text) if kind == "error_page" and not short else None
                said = f"{said[:80]} … {raised[0]}" if raised and raised[0] not in said[:300] else said
                return kind, clip(said, 400) or self.title
        if self.loading is not None and len(self.text) < 120:
            return "loading", self.loading
        if not self.text:
            return "blank", ""
        fields = [e for e in self.tree.elements if e.role in FIELDS - {"checkbox", "radio"} and not e.hidden]
        passwords = [e for e in fields if e.get("type") == "password" or PASSWORD.search(e.name)]
        return (
            ("sign_in", next(iter(self.headings), self.title))
            if len(passwords) == 1 and len(fields) < 5
            else (None, "")
        )

    @cached_property
    def loading(self) -> str | None:
        """The words with which some part of it says that it is loading. Empty for a spinner without words."""
        said = next((element.wording for element in self.visible if _LOADING.match(element.text)), None)
        spinners = (e for e in self.tree.elements if e.get("aria-busy") == "true" or _SPINNER.search(e.get("class")))
        return said or ("" if any(not element.hidden for element in spinners) else None)

    @cached_property
    def empty_state(self) -> str | None:
        """The words with which it says that it has nothing to list."""
        return next(
            (e.wording for e in self.content if len(e.wording) < 100 and _NOTHING_THERE.search(e.wording)), None
        )

    def only_here(self, other: "Page") -> list[str]:
        """Its texts that the other lacks, apart from those that differ only in numbers."""
        # An accessibility tree hides more than HTML does, so it counts only if both have one.
        is_mixed = self._html and other._html and bool(self._aria) != bool(other._aria)
        ours, theirs = ((page._by_html_alone if is_mixed else page).visible for page in (self, other))
        known = {gist(element.wording) for element in theirs}
        return [element.wording for element in ours if gist(element.wording) not in known]

    @cached_property
    def _by_html_alone(self) -> "Page":
        return Page(self._html) if self._html and self._aria else self

    def shows(self, text: str) -> bool:
        return " ".join(text.split()).casefold() in self._searchable[0]

    @cached_property
    def _searchable(self) -> tuple[str, str]:
        return self.text.casefold(), "\0".join(value for e in self.tree.elements for value in e.node.values())

    def holds(self, text: str) -> bool:
        """Whether the text is on the page or in an attribute, such as a link's address."""
        return self.shows(text) or text in self._searchable[1]

    def resolve(self, locator: Locator) -> list[Element] | None:
        """The elements that match. `None` if the snapshot cannot tell."""
        return self.matching(locator.parts)

    def matching(self, parts: Sequence[Part], any_frame: bool = False) -> list[Element] | None:
        for tree in filter(None, (self.tree, self.html)):
            with suppress(Unresolvable):
                return resolve(tree, parts, any_frame)
        return None

    def find(self, locator: Locator | None) -> Element | None:
        return next(iter((locator and self.resolve(locator)) or ()), None)


def _marks(element: Element) -> str:
    return " ".join(map(element.get, ("class", "id", "data-testid", "data-test", "data-type")))


def page_after(evidence: Evidence, number: int) -> Page | None:
    """The page after the step with this number, if it was recorded then or since the user's last move."""
    steps = evidence.journey.steps[:number] if evidence.journey else []
    since = max((n for n, step in enumerate(steps, 1) if step.moves_the_page), default=0)
    snapshots: Sequence[DomSnapshot] = [dom for dom in evidence.dom if since <= (dom.step or number) <= number]
    return Page(*sorted(snapshots, key=lambda dom: dom.step or number)) if snapshots else None
