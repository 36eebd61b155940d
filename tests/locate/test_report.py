import pytest

from crosscause.locate.frames import StackFrame
from crosscause.locate.report import MAX_FRAMES, read_report


def test_an_empty_title_gives_way_to_the_opening_words():
    assert read_report("Title: \n\nLeases end early.\nVersion: 3.1").title == "Leases end early."


def test_a_log_lines_origin_is_no_stack_trace():
    report = read_report("Slow\n[INFO] [printer.go:48] version 8.5")
    assert (report.places, report.traces) == ([StackFrame("printer.go", 48)], [])


def test_a_templates_words_are_not_the_reporters():
    report = read_report("Title: Cart is empty\n<!-- say how -->\n### Steps\nCall `refill`.\n```\nmax_items = 3\n```")
    assert (report.title, report.prose.split()[3:]) == ("Cart is empty", ["Call", "`refill`."])
    assert set(report.names) == {b"refill", b"max_items"}


@pytest.mark.parametrize("text", ["Call\u00a0renew_all", "\u201crenew_all\u201d fails", "调用renew_all失败"])
def test_a_name_is_parted_from_the_text_around_it(text):
    assert b"renew_all" in read_report(text).names


@pytest.mark.parametrize(
    ("form", "severe", "quiet"),
    [
        ("{}0102 15:04:05.123456       1", "WEF", "I"),
        ("{}20261225 11:34:29.634163 17329", "WEF", "I"),
        ("{}230102 15:04:05.123456 88", "WEF", "I"),
        ("3:04PM {}", ["ERR", "WRN", "FTL", "\x1b[31mERR\x1b[0m"], ["INF", "DBG"]),
        ("{}[0003]", ["ERRO", "FATA"], ["INFO", "DEBU"]),
        ("2023/01/02 15:04:05 [{}]", ["crit", "emerg", "E"], ["notice", "I"]),
        ("2019-01-02T15:04:05.123+0000 {} STORAGE [conn1]", "WEF", "ID"),
        ('{{"s":"{}", "c":"STORAGE"}}', "WEF", "I"),
        ("7:M 02 Jan 2023 15:04:05.123 {}", "#", "*-."),
        ("2023-01-02T15:04:05.123+0000 7f2b8c1f9700 {}", ["-1"], [" 1", "20"]),
    ],
)
def test_only_a_logs_warnings_and_errors_are_read(form, severe, quiet):
    for level in [*severe, *quiet]:
        report = read_report("Slow", [f"{form.format(level)} cart.cc:20] cart is full, err=nil"])
        expected = (True, [StackFrame("cart.cc", 20)]) if level in severe else (False, [])
        assert ("cart is full" in report.lines[-1], report.places) == expected, level


def test_repeats_and_mentions_do_not_crowd_out_a_later_trace():
    noise = "".join(
        f"ERROR a.go:{line}] no\nCaused by: X\n\tat a.Pool.idle(Pool.java:1)\n" for line in range(MAX_FRAMES)
    )
    report = read_report("Stuck", [noise + "Caused by: Y\n\tat a.Cart.add(Cart.java:2)"])
    assert [[frame.function for frame in trace] for trace in report.traces] == [["idle"], ["add"]]


def test_lists_of_versions_are_dropped_and_code_that_looks_like_them_is_kept():
    versions = ["- Python version: 3.12.1", "OS: Linux", "numpy==1.26.4", "attrs>=23.1", "scipy: None"]
    code = ["timeout = 0.5", "retries=None,", "type_hints = 'none'", "if self.version < other.version:"]
    assert read_report("\n".join(["It hangs", *versions, *code])).text.split("\n") == ["It hangs", *code]


@pytest.mark.parametrize("form", ["```\n{}\n{}\n```", "<details>\n\n{}\n\n{}\n</details>"])
def test_a_dump_of_the_reporters_system_is_dropped_whole(form):
    dump = form.format("machine: x86_64\nbyteorder: little", "\n".join(f"library{n}: 1.{n}" for n in range(9)))
    report = read_report(f"It hangs\n\n{dump}\n\nThe lock stays held.")
    assert "byteorder" not in report.text and "The lock stays held." in report.prose


@pytest.mark.parametrize(
    "output",
    [
        "\n2024-05-01 10:21:41,932 INFO Starting the till\nat org.shop.Till.open(Till.java:7)",
        "\n{code:java}\nStarting the till{code}",
        " {noformat}\nStarting the till\n{noformat}",
        " ```\nStarting the till\n```",
        "\n```\nStarting the till\n  ~~~~^^\n{code}\n```",
        "\n~~~\nStarting the till\n~~~",
    ],
)
def test_output_is_told_from_prose_however_it_was_pasted(output):
    report = read_report(f"Empty cart\nLook:{output}\nIt was full.")
    assert " ".join(report.prose.split()) == "Empty cart Look: It was full." and "Starting the till" in report.text
