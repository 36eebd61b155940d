import re

import pytest

from crosscause.agents.task import SUBMIT
from crosscause.tools.shell_face import describe, read_words
from crosscause.tools.tool import ToolError, ToolSpec

KINDS = {"query": "string", "failed_only": "boolean", "ids": "array"}
SPEC = ToolSpec("look", "Looks.", {"properties": {name: {"type": kind} for name, kind in KINDS.items()}})


@pytest.mark.parametrize(
    ("words", "arguments"),
    [
        (["query=a=b", "--failed-only"], {"query": "a=b", "failed_only": "true"}),
        (["--failed-only", "--query", "[1]"], {"failed_only": "true", "query": "[1]"}),
        (["--failed_only", "false", "--query={x}"], {"failed_only": "false", "query": "{x}"}),
        (["ids=req-1, log-2"], {"ids": ["req-1", "log-2"]}),
        (['ids=["req-1"]'], {"ids": ["req-1"]}),
        (['ids={"a": 1}'], {"ids": [{"a": 1}]}),
        ([' {"query": '], ' {"query": '),
    ],
)
def test_arguments_are_read_as_agents_write_them(words, arguments):
    assert read_words(words, SPEC) == arguments


@pytest.mark.parametrize(("word", "message"), [("oops", "'oops' has no name"), ("--query", "--query has no value")])
def test_a_stray_word_gets_the_usage(word, message):
    with pytest.raises(ToolError, match=f"{message}.*KEY=VALUE"):
        read_words([word], SPEC)


def test_help_shows_the_shape_of_a_diagnosis():
    assert re.search(r"verdict=cause_found\|healthy\|\S+  \(required\)", describe(SUBMIT))
    assert 'causes=[{"component": STRING, "layer": ' in describe(SUBMIT)
