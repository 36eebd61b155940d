import json

from crosscause.files.json_lines import parse_lines


def test_a_damaged_line_costs_only_itself():
    damaged = []
    lines = ["1", " ", '{"cut', "[" * 100_000, "2"]
    assert list(parse_lines(lines, json.loads, lambda number, _: damaged.append(number))) == [1, 2]
    assert damaged == [3, 4]
