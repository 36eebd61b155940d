import pytest

from crosscause.locate.languages import is_product_code
from crosscause.locate.parsing import functions_in, innermost


def function_at(path, text, line):
    return found.name if (found := innermost(functions_in(path, text.encode()), line)) else ""


SAMPLES = {
    "A.java": (
        "class Outer {\n Outer() {\n }\n class Listener {\n  @Override\n  public void run() {\n  }\n }\n}",
        [("Outer.Outer", 2, 3), ("Outer.Listener.run", 5, 7)],
    ),
    "a.go": (
        "package a\nfunc (s *Store[K]) Get() {\n}\n// Doc\nfunc open() {\n go func() {}()\n}",
        [("Store.Get", 2, 3), ("open", 5, 7)],
    ),
    "a.rs": (
        "impl<T> Drop for Latch<T> {\n fn drop(&mut self) {\n }\n}\ncfg_rt! {\n fn spawn() {\n }\n}\n"
        "#[cfg(test)]\nmod tests {\n fn check() {}\n}",
        [("Latch::drop", 2, 3), ("spawn", 6, 7)],
    ),
    "a.c": ("#ifdef X\nstatic char *\nname(int a)\n{\n return 0;\n}\n#endif", [("name", 2, 6)]),
    "a.cc": (
        "namespace n {\ntemplate <class T> T& Pool<T>::take() {\n}\nstruct Slot {\n ~Slot() {}\n};\n}",
        [("Pool::take", 2, 3), ("Slot::~Slot", 5, 5)],
    ),
    "a.py": (
        "class Cart:\n    @route('/x')\n    async def add(self):\n"
        "        def inner():\n            pass\n        return 1\n",
        [("Cart.add", 2, 6), ("Cart.add.inner", 4, 5)],
    ),
    "a.js": (
        "(function () {\n const show = (x) => {\n  x.map(y => y);\n };\n Cart.prototype.add = function () {};\n})();\n"
        "export default { async load() {} };",
        [("show", 2, 4), ("Cart.add", 5, 5), ("load", 7, 7)],
    ),
    "a.php": (
        "<h1>A</h1><?php\nif (true) :\n function show() {}\nendif;\nclass Cart {\n public function add() {\n }\n}",
        [("show", 3, 3), ("Cart::add", 6, 7)],
    ),
    "a.rb": (
        "module Shop\n class Cart\n  def self.open; end\n  private def add\n  end\n end\nend",
        [("Shop.Cart.open", 3, 3), ("Shop.Cart.add", 4, 5)],
    ),
    "A.cs": (
        "namespace Shop;\nclass Cart {\n Cart() {}\n void Add() {\n }\n}",
        [("Cart.Cart", 3, 3), ("Cart.Add", 4, 5)],
    ),
    "A.kt": (
        "class Cart {\n fun add() {\n }\n companion object {\n  fun open() = 1\n }\n}\n",
        [("Cart.add", 2, 3), ("Cart.open", 5, 5)],
    ),
    "A.scala": ("package a\nobject Cart {\n def add(n: Int): Unit = {\n }\n}\n", [("Cart.add", 3, 4)]),
    "a.tsx": (
        "export class Page<T> {\n private render(): Node {\n  return <a/>;\n }\n click = () => {};\n}",
        [("Page.render", 2, 4), ("Page.click", 5, 5)],
    ),
}


@pytest.mark.parametrize("path", SAMPLES)
def test_names_and_lines(path):
    text, expected = SAMPLES[path]
    assert [found[:3] for found in functions_in(path, text.encode()) if not found.is_test] == expected


def test_the_innermost_function_names_a_line():
    assert [function_at("a.py", SAMPLES["a.py"][0], line) for line in (1, 5, 6)] == ["", "Cart.add.inner", "Cart.add"]


def test_deep_nesting_and_broken_code_do_not_stop_it():
    assert functions_in("a.js", b"x = " + b"{a:" * 5000 + b"1" + b"}" * 5000) == []
    assert "fine" in [found.name for found in functions_in("a.go", b"package a\nfunc fine() {}\nfunc ( {{{")]


def test_only_tests_count_as_tests():
    assert all(map(is_product_code, ["src/_pytest/latest.py", "contest/attest.go"]))
    assert not any(map(is_product_code, ["a/b_test.go", "src/test/A.java", "x/node_modules/a.js", "a.spec.ts", "a.md"]))
    assert not any(map(is_product_code, ["src/CoreTests/Bug.cs", "Shop.UnitTests/Cart.cs"]))


@pytest.mark.parametrize("inner", ["const go = a =>", "const go = async (a) =>", "x.go = /* b */ () =>"])
def test_a_named_arrow_inside_a_callback(inner):
    assert function_at("a.js", f"function wire() {{\n p.then(() => {{\n {inner} 1;\n }});\n}}", 3).endswith(".go")


def test_a_handler_assigned_to_an_expression_belongs_to_the_function_around_it():
    assert function_at("a.js", "function wire() {\n $('a').onchange = () => {\n  go();\n };\n}", 3) == "wire"


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("Pay.pm", "use strict;\nsub pay ($) {\n\tmy $x;\n\n\tif ($x) {\n\t}\n}\n1;\n", [("pay", 2, 7)]),
        ("pay.lua", "local function a()\n  b()\nend\n\nfunction M.b()\nend\n", [("a", 1, 3), ("M.b", 5, 6)]),
        ("pay.ex", "defmodule Pay do\n  defp due(x) do\n    x\n  end\nend\n", [("due", 2, 4)]),
        ("bin/pay", "#!/usr/bin/env python3\nclass Cart:\n    def add(self):\n        pass\n", [("Cart.add", 3, 4)]),
        ("notes.md", "function words are\n  no code\n", []),
    ],
)
def test_functions_without_a_suffix_that_has_a_grammar(path, text, expected):
    assert [found[:3] for found in functions_in(path, text.encode())] == expected
