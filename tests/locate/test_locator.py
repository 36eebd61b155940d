import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscause.files import cache_folder
from crosscause.ingest.bug_report import read_bug_report
from crosscause.locate.indexing import index_of, open_index, read_sources
from crosscause.locate.languages import is_product_code
from crosscause.locate.locator import locate
from crosscause.locate.report import read_report
from tests.support.provider import ScriptedProvider, call
from tests.support.repositories import LEASES, Repo, write_files

PADDING = "".join(f"    step_{number} = advance(state, {number})\n" for number in range(40))
CHECK = "    if state.quota_left < 0:\n        abort(\n            state\n        )\n"
PROJECT = {
    "lease/lessor.go": LEASES,
    "lease/lessor_test.go": "package lease\nfunc TestRenewUnknownLease() { renew(unknown) }\n",
    "shop/invoice.py": "def print_invoice(order):\n    return f'Invoice total {order.due} {squash(order.rows)}'\n",
    "shop/numbers.py": "def squash(rows):\n    return int(sum(rows))\n\n\ndef spread(rows):\n    return max(rows)\n",
    "shop/sync.py": f"def run(state):\n{PADDING}{CHECK}{PADDING}",
    "shop/basket.py": "def empty_basket(user):\n    user.held_rows = None\n",
    "shop/other.py": "def tidy(x):\n    x.other_rows.sort()\n\n\ndef sweep(x):\n    x.held_rows.sort()\n",
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("project"), PROJECT)


@pytest.fixture(scope="module")
def index(source):
    return open_index(source)


def test_a_logged_line_leads_to_the_statement_that_prints_it(index):
    found = locate(index, "Something is off", ["12:00:01 WARN cannot renew lease 77: it is not known here"])
    block = found.blocks[0]
    assert (found.evidence, block.function) == ("logs", "Lessor.Renew")
    assert block.start_line <= 19 <= block.end_line and 'prints "cannot renew lease' in block.reason


def test_a_frame_from_another_version_is_placed_by_its_name(index):
    found = locate(index, "Crash\nexample.org/lease.(*Lessor).Grant(0x0)\n\t/build/lease/lessor.go:28 +0x1d")
    assert (found.evidence, found.blocks[0].function, found.hand_over) == ("stack_trace", "Lessor.Grant", False)


def test_another_projects_frame_is_not_ours(index):
    trace = 'Crash\n  File "/usr/lib/python3/numbers.py", line 2, in register'
    assert locate(index, trace).evidence == "none"


NAMESAKES = {
    "src/cart.cc": b"namespace shop {\nCart::Cart() {}\nCart::~Cart() {}\nvoid Cart::run() {}\nvoid tidy() {}\n}\n",
    "src/job.cc": b"void Job::run() {\n  each([] { stop(); });\n}\nbool Job::operator<(Job) {}\n",
    "src/till.rs": b"fn ring() {}\n",
    "a/Bag.java": b"class Bag {\n Bag() {}\n void fill() {}\n class Row {\n  void fill() {}\n }\n}\n",
    "b/Bag.java": b"class Bag {\n Bag() {}\n}\n",
}


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        ("    @     0x55e9acdf84e3 shop::Cart::run()", ["src/cart.cc Cart::run"]),
        ("./a(_ZN4shop4CartD2Ev+0x1f)[0x55e2]", ["src/cart.cc Cart::~Cart"]),
        ("./a(_ZN4shop4CartC1Ev+0x1f)[0x55e2]", ["src/cart.cc Cart::Cart"]),
        ("#1  0x5555 in shop::tidy() ()", ["src/cart.cc tidy"]),
        ("#1  0x5555 in operator() (__closure=0x7f) at job.cc:2", ["src/job.cc Job::run"]),
        ("   3: shop::till::ring", ["src/till.rs ring"]),
        ("\tat app//b.Bag.<init>(Bag.java:70)", ["b/Bag.java Bag.Bag"]),
        ("\tat a.Bag$Row.lambda$fill$0(Unknown Source)", ["a/Bag.java Bag.Row.fill"]),
        ("#1  0x5555 in boost::Thread::run() ()", []),
        ("#1  0x5555 in boost::tidy() ()", []),
        ("/lib/libc.so.6(run+0x85)[0x7f1d]", []),
    ],
)
def test_a_frame_is_told_from_its_namesakes(frame, expected):
    blocks = locate(index_of(NAMESAKES), "Crash", [frame], top=20).blocks
    assert [f"{block.file} {block.function}" for block in blocks if "stack trace" in block.reason] == expected


def test_the_walk_reaches_code_that_shares_no_word_with_the_report(index):
    found = locate(index, "print_invoice() gives a wrong total", top=20)
    names = [block.function for block in found.blocks]
    assert found.evidence == "named_method" and "squash" in names[:3] and "spread" not in names[: names.index("squash")]
    assert "called by print_invoice" in found.blocks[names.index("squash")].reason


def test_of_two_equal_matches_the_one_in_a_file_that_is_called_comes_first():
    rounding = b"def round_total(due):\n    return due\n\n\ndef %b(rows):\n    return rows\n"
    sources = {"a.py": rounding % b"spread", "b.py": rounding % b"squash"}
    sources["c.py"] = b"def print_invoice(order):\n    return squash(order)\n"
    blocks = locate(index_of(sources), "print_invoice() gives a wrong total", top=20).blocks
    assert [block.file for block in blocks if block.function == "round_total"] == ["b.py", "a.py"]


def holds(block, line):
    return block.start_line <= line <= block.end_line


def test_a_long_function_is_narrowed_to_the_lines_that_match(index):
    block = locate(index, "Sync stops when no quota is left").blocks[0]
    assert block.function == "run" and holds(block, 42) and holds(block, 45)


def test_the_line_that_crashed_outranks_a_warnings_line_and_both_get_a_window():
    code = (
        f'def run(state):\n    warn("the queue of the sync is nearly full")\n{PADDING}    state.flush()\n    return 1\n'
    )
    log = 'WARN the queue of the sync is nearly full\n  File "/srv/sync.py", line 43, in run'
    first, second = locate(index_of({"sync.py": code.encode()}), "Crash", [log]).blocks
    assert holds(first, 43) and holds(second, 2)


def test_a_matching_case_arm_is_a_window():
    arms = "".join(f"\tcase Kind{name}:\n" + "\t\tstep()\n" * 12 for name in ("Vote", "Append", "Snapshot", "Ping"))
    index = index_of({"a.go": f"package a\nfunc handle() {{\n\tswitch kind {{\n{arms}\t}}\n}}\n".encode()})
    block = locate(index, "A snapshot is dropped").blocks[0]
    assert holds(block, 30) and holds(block, 36)


def test_a_go_module_path_is_the_projects_and_the_panic_helper_is_passed_over():
    sources = {"raft/log.go": b"package raft\nfunc Panicf() {\n}\nfunc commitTo() {\n}\n"}
    frames = [
        f"a.io/raft/v3.{name}()\n\t/go/pkg/mod/a.io/raft/v3@v3.5.0/log.go:9 +0x1" for name in ("Panicf", "commitTo")
    ]
    block = locate(index_of(sources), "\n".join(["Crash", *frames])).blocks[0]
    assert block.function == "commitTo" and "frame 1" in block.reason


@pytest.mark.parametrize(
    "sources",
    [
        {
            "errors.go": b'package a\nvar ErrGone = errors.New("the revision has been compacted")\n',
            "a.go": b"package a\nfunc check() {\n if err == ErrGone {\n }\n}\nfunc scan() {\n return ErrGone\n}\n",
        },
        {
            "errors.rs": b'enum Error {\n #[error("the revision has been compacted")]\n Gone,\n}\n',
            "a.rs": b"fn check() {\n match e {\n Error::Gone => {}\n }\n}\nfn scan() {\n Err(Error::Gone)\n}\n",
        },
    ],
)
def test_a_message_leads_through_its_constant_to_where_that_is_returned(sources):
    blocks = locate(index_of(sources), "Trouble", ["ERROR the revision has been compacted"]).blocks
    assert [block.function for block in blocks if "whose message" in block.reason] == ["scan"]


def test_a_bad_value_leads_back_to_where_it_is_written(index):
    found = locate(index, 'Crash\n  File "/srv/shop/other.py", line 6, in sweep', top=20)
    writers = [block.function for block in found.blocks if "writes held_rows" in block.reason]
    assert writers == ["empty_basket"] and found.confidence <= 0.75


@pytest.mark.parametrize("blame", ["It broke in {commit}.", "It worked in 1.0.0, and fails in v1.1.0."])
def test_the_history_that_a_report_names_leads_to_the_changed_line(tmp_path, blame):
    repo = Repo(tmp_path / "repo")
    repo.commit(PROJECT)
    repo.git("tag", "v1.0.0")
    commit = repo.commit({"shop/sync.py": PROJECT["shop/sync.py"].replace("advance(state, 7)", "skip(state)", 1)})
    repo.git("tag", "v1.1.0")
    report = f"Everything feels sluggish\n\n{blame.format(commit=commit)}"
    block = locate(open_index(repo.folder), report).blocks[0]
    assert block.file == "shop/sync.py" and holds(block, 9) and "changed" in block.reason
    # A benchmark's source is indexed without its folder, and so without any history.
    assert not any("changed" in each.reason for each in locate(index_of(read_sources(repo.folder)), report).blocks)


@pytest.mark.parametrize(("name", "is_read"), [("app/payment.rb", True), ("app/payment.ex", False)])
def test_a_named_file_in_a_language_that_is_not_read_is_said_so(tmp_path, name, is_read):
    files = {
        name: "def charge\n  raise 'charge failed for order'\nend\n",
        "web/order.js": "function showOrder(order) { order.charge }\n",
    }
    found = locate(open_index(write_files(tmp_path, files)), f"charge failed for order\n{name}:2:in `charge': no")
    assert (found.blocks[0].file == name, found.hand_over) == (is_read, not is_read)
    assert is_read or (
        f"{name}, which is in a language that is not searched" in found.advice and found.confidence < 0.3
    )


def test_a_named_file_that_is_too_large_is_said_so(tmp_path):
    index = open_index(write_files(tmp_path, {**PROJECT, "shop/rates.py": "rate = 1\n" * 300_000}))
    found = locate(index, 'No quota is left\n  File "/srv/shop/rates.py", line 7, in <module>')
    assert "shop/rates.py, which is too large to search" in found.advice and found.hand_over


def test_the_script_that_started_the_program_is_no_unread_lead(tmp_path):
    index = open_index(write_files(tmp_path, {**PROJECT, "bin/start.sh": "run"}))
    assert locate(index, "Sync stops when no quota is left\nI ran bin/start.sh").unread_file is None


def test_a_report_that_matches_nothing_goes_to_a_person(index):
    found = locate(index, "Everything feels sluggish")
    assert (found.blocks, found.hand_over) == ([], True) and "hand this incident to a person" in found.advice


def test_one_word_in_common_is_a_guess_and_not_a_lead(index):
    found = locate(index, "The picnic basket fell into the river")
    assert (found.blocks[0].function, found.evidence, found.hand_over) == ("empty_basket", "none", True)
    assert not locate(index, "Sync stops when no quota is left").hand_over


@pytest.mark.parametrize(
    ("path", "own"), [("A.java", True), ("a/src/main/A.java", True), ("a/src/restTest/java/A.java", False)]
)
def test_a_path_is_judged_as_the_walk_would_judge_it(path, own, tmp_path):
    assert is_product_code(path) == bool(read_sources(write_files(tmp_path, {path: "class A {}"}))) == own


@given(st.lists(st.sampled_from([*LEASES.split(), "\n", "```", "at ", "(", "sync.py:50", "é", "\0"])).map(" ".join))
def test_blocks_are_always_tight_and_in_their_files(index, report):
    for block in locate(index, report, top=20).blocks:
        assert block.end_line - block.start_line < 14 and block.end_line <= PROJECT[block.file].count("\n")
        assert not block.file.endswith("_test.go")


def test_the_index_is_reused_until_the_source_changes_or_it_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSCAUSE_CACHE", str(tmp_path / "cache"))
    first, copy = (write_files(tmp_path / name, PROJECT) for name in ("first", "copy"))
    built, loaded = open_index(first), open_index(copy)
    assert (built.reused, loaded.reused) == (False, True)
    assert locate(built, "renew the lease") == locate(loaded, "renew the lease")
    [saved] = cache_folder("locate").iterdir()
    saved.write_bytes(saved.read_bytes()[:200])
    assert not open_index(first).reused
    write_files(copy, {"shop/basket.py": "def refill():\n    pass\n".encode("utf-16")})
    assert "refill" in open_index(copy).tables.names


def test_the_command_prints_upstreams_diagnosis(crosscause, source):
    document = crosscause("locate", "-", "--source", source, "--top", 1, "--json", input="No quota left").json
    assert list(document) == ["bug_cause_description", "buggy_blocks"]
    [block] = document["buggy_blocks"]
    assert list(block) == ["file", "function", "start_line", "end_line", "bug_contribution", "patch"]
    assert (block["file"], block["function"], block["end_line"] - block["start_line"]) == ("shop/sync.py", "run", 14)
    assert "state.quota_left < 0" in crosscause("locate", "-", "--source", source, input="No quota left").stdout


@pytest.mark.parametrize("title", ["Trouble", "", None])
def test_a_trackers_json_is_read_from_a_pipe_and_a_missing_title_is_not_the_first_line(monkeypatch, title):
    piped = json.dumps({"title": title, "body": "### Steps\nLeases end early."})
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
    assert read_report(read_bug_report("-")[0]).title == (title or "Leases end early.")


def test_a_log_with_no_break_spaces_is_read_and_one_that_is_no_text_is_named(crosscause, source, tmp_path):
    line = "WARN cannot renew lease 77: it is not known here".replace(" ", "\u00a0")
    write_files(tmp_path, {"a.log": line, "b.log": "\0\0\0\0\0\0\0\0\0WARN no"})
    done = crosscause("locate", "-", "--source", source, *(f"--log={tmp_path}/{n}.log" for n in "ab"), input="Odd")
    assert 'prints "cannot renew lease' in done.stdout and "b.log" in done.stderr and "a.log" not in done.stderr


def test_bad_input(crosscause, source, tmp_path):
    assert "holds no report" in crosscause("locate", "-", "--source", source, input=" ").refusal
    assert "holds no C, " in crosscause("locate", "-", "--source", tmp_path, input="Crash").refusal


def test_a_model_gets_the_leads_and_neither_secrets_nor_other_files(crosscause, tmp_path):
    source = write_files(tmp_path, {**PROJECT, ".env": "KEY=made-up"})
    block = {"file": "lease/lessor.go", "function": "Lessor.Renew", "start_line": 22, "end_line": 22}
    read, search = call("read_source_file", path=block["file"]), call("search_source", query="KEY=")
    submit = call("submit_diagnosis", verdict="cause_found", explanation="Time is taken off twice.", blocks=[block])
    with ScriptedProvider(lambda asked: [read, search, submit][min(asked.number, 2)]) as provider:
        report = "Renewing a lease fails\nGET /renew?password=hunter2hunter2"
        document = crosscause("locate", "-", "--source", source, "--json", *provider.options, input=report).json
    assert [(b["start_line"], b["end_line"]) for b in document["buggy_blocks"]] == [(22, 23)]
    assert "Lessor.Renew" in provider.requests[0].text
    assert not any(secret in asked.text for asked in provider.requests for secret in ("hunter2", "made-up"))


@pytest.mark.parametrize(
    ("header", "own"),
    [
        ("// Code generated by stringer. DO NOT EDIT.", False),
        (
            "/* Licence. */\n" * 70 + "/**\n * Autogenerated by Thrift\n *\n * DO NOT EDIT UNLESS YOU ARE SURE\n */",
            False,
        ),
        ("// Generated by the protocol buffer compiler.  DO NOT EDIT!", False),
        ("// <auto-generated>", False),
        ("// AUTO-GENERATED FROM options.json - DO NOT EDIT DIRECTLY", False),
        ('class Generator { String header = "// Code generated by us. DO NOT EDIT."; }', True),
    ],
)
def test_generated_code_is_not_searched(header, own, tmp_path):
    assert bool(read_sources(write_files(tmp_path, {"A.java": f"{header}\nclass A {{}}"}))) == own


def test_a_class_and_a_method_that_are_written_apart_name_that_method():
    twin = b"class %b {\n String toString() {\n return registration.name;\n }\n}\n"
    index = index_of({f"{name}.java": twin % name.encode() for name in ("BackupNode", "DataNode", "NameNode")})
    assert locate(index, "Datanode toString() fails with no registration").blocks[0].function == "DataNode.toString"


def test_the_folder_that_the_report_describes_decides_between_twins():
    twin = b"def flush(rows):\n    return sorted(rows)\n"
    twins = {f"{folder}/src/app/io/writer.py": twin for folder in ("kafka", "postgres", "redis")}
    index = index_of(twins | {"main.py": b"from sinks import kafka, postgres, redis\n"})
    assert locate(index, "flush loses rows\nOnly with postgres.").blocks[0].file.startswith("postgres/")
