from crosscause.clipping import clip, clip_middle


def test_clip_gives_one_plain_line_within_the_limit():
    assert clip("\x1b[31mno\x1b[0m\n  such\x00\x85row") == "no such row"
    assert clip("abcdef", 6) == "abcdef"
    assert clip("abcdefg", 6) == "abcde…"


def test_clip_middle_keeps_both_ends_and_counts_the_rest():
    assert clip_middle("a\nb", 3) == "a\nb"
    assert clip_middle("abcdefghij", 4) == "ab\n[6 characters left out]\nij"
