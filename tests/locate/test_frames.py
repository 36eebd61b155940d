import json

import pytest

from crosscause.locate.frames import StackFrame, read_traces

TRACES = {
    "java": ("\tat org.a.Cart$Line.lambda$add$0(Cart.java:12)\n\tat org.a.Main.main(Main.java:3)", "org/a/Cart.java"),
    "java loader": ("\tat app//a.Cart.add(Cart.java:12)\n\tat app//a.Main.main(Main.java:3)", "a/Cart.java"),
    "java module": ("at app/m.n@1.2-rc1/a.Cart.add(Cart.java:12)\nat m@1/a.M.main(M.java:3)", "a/Cart.java"),
    "jstack": ("\tat a.Cart.add(m.n@1.2-rc1/Cart.java:12)\n\tat a.M.main(m.n@1.2-rc1/M.java:3)", "a/Cart.java"),
    "java without at": ("    a.Cart.add(Cart.java:12)\n    a.Main.main(Main.java:3)", "a/Cart.java"),
    "python": ('  File "m.py", line 3, in main\n    go()\n  File "/srv/cart.py", line 12, in add', "/srv/cart.py"),
    "go": ("a.io/shop.(*Cart).add(0xc0, {0x1})\n\t/src/cart.go:12 +0x1d\nmain.main()\n\t/m.go:3 +0x2", "/src/cart.go"),
    "rust": ("  4: shop::Cart<T>::add\n      at ./src/cart.rs:12:9\n  5: main\n      at ./m.rs:3:1", "./src/cart.rs"),
    "sanitizer": ("    #0 0x4f in Cart::add(int) src/cart.cc:12:3\n    #1 0x5a in main m.cc:3", "src/cart.cc"),
    "gdb": ('#0  Cart::add (file=0x1 "log.cc") at cart.cc:12\n#1  0x5a in main () at m.cc:3', "cart.cc"),
    "gdb wrapped": ("#0  0x4f in add (a=1, \n    b=2)\n    at cart.c:12\n#1  0x5a in main ()\n    at m.c:3", "cart.c"),
    "lldb": ("  * frame #0: 0x4f a`Cart::add(n=1) at cart.cc:12:3\n    frame #1: 0x5a a`main at m.cc:3:1", "cart.cc"),
    "clickhouse": ("2.1. inlined from ./cart.h:12: DB::Cart::add(int)\n2. ./m.cpp:3: main @ 0x5a in /a", "./cart.h"),
    "v8": ("    at async Cart.add (/js/cart.js?v=2:12:5)\n    at main (/m.js:3:1)", "/js/cart.js"),
    "go module": (
        "a.io/shop/v3.(*Cart[...]).add(0xc0)\n\ta.io/shop/v3@v3.1.2/cart.go:12\nmain.main\n\t/m.go:3",
        "a.io/shop/v3@v3.1.2/cart.go",
    ),
    "go in a journal": (
        "May 1 shop[7]: a.io/shop.(*Cart).add(0xc0, 0x1)\nMay 1 shop[7]: /src/cart.go:12 +0x1d\n"
        "May 1 shop[7]: main.main()\nMay 1 shop[7]: /m.go:3 +0x2",
        "/src/cart.go",
    ),
    "rust in gdb": (
        "#0  shop::cart::{impl#2}::add::{closure#0}<u8> (self=0x1) at src/cart.rs:12\n#1  0x5a in m::main () at m.rs:3",
        "src/cart.rs",
    ),
    "ruby": ("app/cart.rb:12:in `block (2 levels) in add'\n\tfrom m.rb:3:in 'Shop::App#main'", "app/cart.rb"),
    "c#": (
        "   at Shop.Cart.<add>d__3.MoveNext() in /src/Cart.cs:line 12\n   at Shop.M.main(String[] a) in /M.cs:line 3",
        "/src/Cart.cs",
    ),
    "kotlin": ("\tat a.Cart.add$lambda$0(Cart.kt:12)\n\tat a.MKt.main(M.kt:3)", "a/Cart.kt"),
    "scala": ("\tat a.Cart$.$anonfun$add$1(Cart.scala:12)\n\tat a.M$.main(M.scala:3)", "a/Cart.scala"),
    "firefox": ("add@http://shop/cart.ts:12:5\nmain@http://shop/m.js:3:1", "//shop/cart.ts"),
}
THREAD_DUMP = """"worker" prio=5 Id=12 TIMED_WAITING
\tat java.base@17.0.15/java.lang.Thread.sleep(Native Method)
\tat app//org.shop.Cart.hold(Cart.java:5)
\t-  locked java.lang.Class@1dbd16a6
\t-  locked java.lang.Object@2dbd16a6
\t-  locked java.lang.Object@3dbd16a6
\tat app//org.shop.Cart$Line.<init>(Cart.java:4)
\tat app//org.shop.Cart$$Lambda$3/0x00007f4e38001800.accept(Unknown Source)
\tat app//org.shop.Cart.lambda$new$1(Cart.java:6)

"waiter" #13 prio=5 os_prio=0 cpu=0.40ms elapsed=1.88s tid=0x00007f4eb8119900 nid=0x3392 waiting on condition
\tat org.shop.Cart$Line.fill(Unknown Source)
"""


def traces_of(text):
    return read_traces(text)[0]


@pytest.mark.parametrize("kind", TRACES)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_innermost_frame_comes_first(kind, ending):
    text, path = TRACES[kind]
    [(first, second)] = traces_of(text.replace("\n", ending))
    assert first[:3] == (path, 12, "add")
    assert (second.function, second.line) == ("main", 3)


@pytest.mark.parametrize("kind", ["java", "python", "go", "go module", "rust", "v8", "ruby", "c#"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_trace_in_a_json_string_is_read(kind, ending):
    text = TRACES[kind][0]
    entry = json.dumps({"stack": f"Failed\n{text}".replace("\n", ending), "level": "error"})
    assert traces_of(entry) == traces_of(text)


def test_a_php_frame_is_the_place_of_a_call_and_not_the_function_called():
    text = (
        "PHP Fatal error:  Uncaught Error: no in /a/cart.php:12\nStack trace:\n#0 /a/m.php(3): Cart->add()\n#1 {main}"
    )
    assert traces_of(text) == [(StackFrame("/a/cart.php", 12), StackFrame("/a/m.php", 3))]


def test_a_template_in_a_python_trace_is_a_frame():
    text = 'File "m.py", line 3, in main\nFile "t/cart.html", line 12, in top-level template code'
    assert traces_of(text) == [(StackFrame("t/cart.html", 12), StackFrame("m.py", 3, "main"))]


@pytest.mark.parametrize(
    "line",
    [
        "  7: core::ptr::drop_in_place<shop::Cart<u8>>",
        "#3  0x55 in core::ptr::drop_in_place<alloc::sync::Arc<shop::Cart>> ()",
        "#3  0x55 in core::ptr::drop_in_place$LT$shop..Cart$GT$::h5c4694ad71a779ba ()",
    ],
)
def test_dropping_in_place_is_the_types_drop(line):
    assert traces_of(line) == [(StackFrame(function="drop", owner="Cart"),)]


@pytest.mark.parametrize(
    "line",
    [
        "    @     0x55e9acdf84e3 shop::Cart::add()",
        "    @     0x55ecfc70b4d8        64  shop::Cart::add()",
        "./a(_ZN4shop4Cart3addEi+0x17)[0x55e2ee37e2e9]",
        "./a(shop::Cart::add(int, std::vector<char, std::allocator<char> > const&)+0x17)[0x56405d4f42e9]",
        "#0  0x00005555555572e9 in shop::Cart::add(int) ()",
        "#3  0x00007ffff7e4c2e9 in shop::Cart::add(int) () from /usr/lib/libshop.so.1",
        "    #0 0x55fcfe84e476 in shop::Cart::add(int) (/srv/shop+0x2476)",
        " 2: (Cart::add(boost::intrusive_ptr<Item>)+0x1f) [0x55e2ee37e2e9]",
        "3. DB::Cart::add(DB::Item const&) const @ 0x000000000c800f1b in /usr/bin/clickhouse",
        "2023.01.02 15:04:05.123456 [ 71 ] {} <Fatal> BaseDaemon: 3. void DB::Cart::add<int>(int) @ 0xc800f1b",
        "2   shop    0x0000000100003f2c shop::Cart::add(int) + 28",
        "   1: r::shop::Cart<T>::add",
        "#4  shop::Cart<T>::add::h5c4694ad71a779ba ()",
        "#4  0x55 in <shop::Cart<T> as shop::Fill>::add::{{closure}} ()",
        "#4  0x55 in _$LT$shop..Cart$LT$T$GT$$u20$as$u20$shop..Fill$GT$::add::h5c4694ad71a779ba ()",
        "   at Shop.Cart`1.add(Int32 count)",
        "  16:     0x56343f359f7c - <r::shop::Cart<T> as r::shop::Fill>::add::{{closure}}::h5c4694ad71a779ba",
    ],
)
def test_a_frame_with_no_file_has_its_class(line):
    assert traces_of(line) == [(StackFrame(function="add", owner="Cart"),)]


def test_frames_without_symbols_do_not_split_a_trace():
    text = (
        "./a(add+0x1)[0x1]\n" + "./a(+0x334e)[0x55e2]\n    @     0x7f9474ebdcfe (unknown)\n" * 3 + "./a(main+0x2)[0x1]"
    )
    assert traces_of(text) == [(StackFrame(function="add"), StackFrame(function="main"))]


def test_each_thread_of_a_dump_is_a_trace():
    path = "org/shop/Cart.java"
    assert traces_of(THREAD_DUMP) == [
        (
            StackFrame(path, 5, "hold", "Cart"),
            StackFrame(path, 4, "<init>", "Line"),
            StackFrame(path, 6, "<init>", "Cart"),
        ),
        (StackFrame(path, 0, "fill", "Line"),),
    ]


@pytest.mark.parametrize(
    "line", ["1. Call Cart::add() twice", "1: Cart::add is slow", "2: restart", "#12 broke add (again)", "@ 123456 add"]
)
def test_prose_is_no_frame(line):
    assert traces_of(line) == []


def test_a_method_named_like_a_suffix_is_no_file():
    assert traces_of(" at org.go.Peer.go(Peer.java:3)") == [(StackFrame("org/go/Peer.java", 3, "go", "Peer"),)]
