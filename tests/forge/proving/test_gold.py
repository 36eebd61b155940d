import pytest

from crosscause.errors import InputError
from crosscause.forge.proving.gold import changed_blocks, gold_sets
from crosscause.lab.running.source import edited, levelled, outgrown
from crosscause.lab.targets.faults import Edit

SOURCE = {
    "price.py": b"def total(cents):\n    check(cents)\n    tax = 2\n    return cents + tax\n",
    "page.js": b"function show(cents) {\n  return cents / 100;\n}\n",
}


def blocks(*edits):
    mutated = edited(SOURCE, [Edit(file=file, find=find, replace=new) for file, find, new in edits])
    found = changed_blocks(SOURCE, mutated, [file for file, _, _ in edits])
    return [(block.file, block.function, block.start_line, block.end_line) for block in found]


def test_blocks_are_the_changed_lines_and_not_the_edits_context():
    assert blocks(("price.py", "check(cents)\n    tax = 2", "check(cents)\n    tax = 3"), ("page.js", "100", "10")) == [
        ("page.js", "show", 2, 2),
        ("price.py", "total", 3, 3),
    ]


def test_removed_lines_mark_the_two_that_now_meet():
    assert blocks(("price.py", "    check(cents)\n", "")) == [("price.py", "total", 1, 2)]


SERVICE = """\
LIMIT = 3


@route("/a")
def first(ctx):
    ctx.log("first")
    return ctx.reply()


class Cart:
    size = 1
    def add(self):
        def check():
            return True
        return check()
    def drop(self):
        return None
"""
SECOND = 'def second(ctx):\n    ctx.log("second")\n    return ctx.reply()\n\n\n'


@pytest.mark.parametrize(
    ("find", "new", "expected"),
    [
        ("LIMIT = 3", "LIMIT = 4", [("", 1, 1)]),
        ('"/a"', '"/b"', [("first", 4, 4)]),
        ("size = 1", "size = 2", [("", 11, 11)]),
        ("return True", "return False", [("Cart.add.check", 14, 14)]),
        ("class Cart", f"{SECOND}class Cart", [("second", 10, 12)]),
        (
            '    ctx.log("first")\n',
            f"    return ctx.reply()\n\n\n{SECOND[:-26]}\n",
            [("first", 6, 6), ("second", 9, 10)],
        ),
        ("class Cart", f"{SECOND}hooks.append(second)\nclass Cart", [("second", 10, 12), ("", 15, 15)]),
        ("check()\n    def drop(self)", "1\n    def drop(it)", [("Cart.add", 15, 15), ("Cart.drop", 16, 16)]),
        ('@route("/a")\n', "", [("first", 4, 4)]),
        ("        return check()\n", "", [("Cart.add.check", 14, 14)]),
        ("    def drop(self):\n        return None\n", "", [("Cart.add", 15, 15)]),
    ],
)
def test_each_block_lies_in_the_function_that_it_names(find, new, expected):
    source = {"service.py": SERVICE.encode()}
    found = changed_blocks(source, edited(source, [Edit(file="service.py", find=find, replace=new)]), source)
    assert [(block.function, block.start_line, block.end_line) for block in found] == expected


def test_a_new_function_that_ends_like_the_one_above_is_one_block():
    above, below = "function a() {\n  one();\n}\n", "\nfunction c() {\n  two();\n  three();\n  four();\n}\n"
    added = f"{above}\nfunction b() {{\n  one();\n}}\n{below}"
    [block] = changed_blocks({"page.js": (above + below).encode()}, {"page.js": added.encode()}, ["page.js"])
    assert (block.function, block.start_line, block.end_line) == ("b", 5, 7)


def test_a_part_of_a_mutation_keeps_the_line_numbers_of_the_whole():
    longer = Edit(file="price.py", find="    check(cents)\n", replace="    log()\n    check(cents)\n")
    wrong = Edit(file="price.py", find="+ tax", replace="- tax")
    sets = gold_sets(SOURCE, [longer, wrong], [[wrong]])
    assert [[block.start_line for block in gold] for gold in sets] == [[2, 5], [5]]


def test_an_ambiguous_edit_is_refused():
    with pytest.raises(InputError, match="3 times"):
        blocks(("price.py", "cents", "euros"))


def test_an_edit_does_not_change_the_size_of_a_served_file():
    small, large = (edited(SOURCE, [Edit(file="page.js", find="100", replace="1" * size)]) for size in (40, 600))
    assert len(levelled(small, SOURCE)["page.js"]) == len(levelled(SOURCE, SOURCE)["page.js"])
    assert (outgrown(small, SOURCE), outgrown(large, SOURCE)) == ([], ["page.js"])
