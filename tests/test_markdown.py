import pytest
from markdown_it import MarkdownIt

from crosscause.markdown import escaped, one_line, printable
from crosscause.viewer.documents import encode


@pytest.mark.parametrize(
    "text",
    ["![a](b) [c]: d", "<img src=x> &amp;", "*a* _b_ ~~c~~ `d`", "# a", "a | b", "\\*a*", "snake_case_name"],
)
def test_text_renders_as_it_was_written(text):
    (paragraph,) = [token for token in MarkdownIt().enable("strikethrough").parse(escaped(text)) if token.children]
    assert [(token.type, token.content) for token in paragraph.children] == [("text", text)]


@pytest.mark.parametrize(("text", "active"), [("ask @ops", "@o"), ("https://a.test", "://"), ("WWW.a.test", "W.a")])
def test_mentions_and_bare_addresses_are_broken_up(text, active):
    assert active not in escaped(text)
    assert escaped(text).replace("\u200b", "") == text


def test_line_breaks_and_control_codes_become_one_space():
    assert one_line("a\r\n\n- b\x1b[0m\u2028c") == "a - b [0m c"


@pytest.mark.parametrize("shown", [printable, one_line, escaped])
@pytest.mark.parametrize(
    "title", ["pays\n::error::forged", "pays ::error file=a::x", "a ##[error]b", "a\u202eb\x1b[2J"]
)
def test_a_title_cannot_steer_a_ci_runner_or_a_terminal(shown, title):
    assert not [part for part in ("::error", "##[", "\u202e", "\x1b") if part in shown(title)]


def test_ordinary_text_stays():
    text = "tests/a.py::test_b\n\tstd::error::Error at a ::before, ## שלום"
    assert printable(text) == text


def test_a_page_spells_out_a_direction_mark():
    assert encode(["a\u202eb", "\\u202e"]) == r'["a\\u202eb","\\u202e"]'
