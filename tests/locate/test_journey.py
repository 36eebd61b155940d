import json
import re
import time

import pytest

from crosscause.analysis.result import Analysis, FailedTest, JoinedRequest, PageSeen, RankedCause
from crosscause.cases.recording import Recording
from crosscause.cases.records import ConsoleMessage, DomSnapshot, Journey, LogEntry, Request, SocketMessage, Span, Step
from crosscause.cases.suite import Suite
from crosscause.locate.indexing import index_of, open_index
from crosscause.locate.journey import locate_causes
from crosscause.locate.misnamed import misread_fields
from crosscause.workspace.checkout import open_workspace
from tests.support.repositories import Repo, write_files

HANDLERS = b"""
@app.get("/seats/{id}")
def show(id):
    return table[id]

@app.put("/seats/{id}")
def hold(id):
    table[id] = now()
"""
SOURCES = {
    "services/booking.py": HANDLERS,
    "services/archive.py": HANDLERS,
    "web/page.js": b"function draw(x) {\n  x.rows.map(f);\n}\nfunction pick(id) {\n  send(`/api/seats/${id}`);\n}\n",
}


@pytest.fixture(scope="module")
def blocks_for(tmp_path_factory):
    folder = tmp_path_factory.mktemp("journey")
    recording = Recording()
    recording.requests += [
        Request(time_ns=1, method="GET", url="http://app/static/page.js"),
        Request(time_ns=2, method="PUT", url="http://app/api/seats/7"),
    ]
    stack = "TypeError: no rows\n    at draw (http://app/static/page.js:2:10)"
    recording.console.append(ConsoleMessage(level="error", text="TypeError: no rows", uncaught=True, stack=stack))
    served = {"http_method": "PUT", "http_path": "/seats/7"}
    recording.spans.extend([Span(trace_id="a" * 32, span_id="b" * 16, service="booking", name="PUT", **served)])
    with recording:
        evidence = recording.freeze(folder / "evidence")

    def find(layer, *ids):
        known = {"type": "data", "where": "PUT /api/seats/7", "confidence": 1, "explanation": "", "chain": []}
        cause = RankedCause(component="booking", layer=layer, evidence_ids=list(ids), **known)
        blocks = locate_causes(index_of(SOURCES), evidence, Analysis(verdict="cause_found", summary="", causes=[cause]))
        return [(block.file, block.function) for block in blocks]

    return find


def test_a_backend_cause_leads_to_its_own_services_handler(blocks_for):
    assert blocks_for("backend", "req-2", "span-1")[0] == ("services/booking.py", "hold")


def test_a_frontend_cause_leads_to_the_throw_or_to_the_caller_of_the_route(blocks_for):
    assert blocks_for("frontend", "con-1")[0] == ("web/page.js", "draw")
    assert blocks_for("frontend", "req-2")[0] == ("web/page.js", "pick")


def test_a_fault_of_the_edge_has_no_lines(blocks_for):
    assert blocks_for("infrastructure", "req-2") == []


def frozen(folder, *records):
    with Recording() as recording:
        steps = [record for record in records if isinstance(record, Step)]
        recording.journey = Journey(name="", status="unknown", steps=steps) if steps else None
        lists = {
            Request: recording.requests,
            ConsoleMessage: recording.console,
            LogEntry: recording.logs,
            DomSnapshot: recording.dom,
        }
        for record in (record for record in records if record not in steps):
            lists[type(record)].extend([record])
        return recording.freeze(folder)


@pytest.fixture
def places(tmp_path):
    """The blocks for a cause that cites all of the records but the scripts."""

    def find(files, *records, layer="backend", healthy=(), notices=()):
        evidence = frozen(tmp_path / "failing", *records)
        calls = [request for request in evidence.requests if request.resource_type != "script"]
        ids = [record.id for record in (*calls, *evidence.console, *evidence.logs)]
        known = {"type": "data", "where": "", "confidence": 1, "explanation": "", "chain": []}
        analysis = Analysis(
            verdict="cause_found",
            summary="",
            page=PageSeen(notices=notices),
            causes=[RankedCause(component="app", layer=layer, evidence_ids=ids, **known)],
        )
        index = open_index(write_files(tmp_path / "source", files), deployed=True)
        passing = frozen(tmp_path / "passing", *healthy) if healthy else None
        blocks = locate_causes(index, evidence, analysis, healthy=passing)
        return [(block.file, range(block.start_line, block.end_line + 1)) for block in blocks]

    return find


def get(path, **fields):
    return Request(time_ns=1, method="GET", url=f"http://app{path}", **fields)


FILLER = "".join(f"step({number}, state);\n" for number in range(50))
GAP = "\n" * 20
CONTROLLER = f"class SeatsController\n def index\n end{GAP} def show\n  @place = find(key)\n end\nend\n"
SHOP = {
    "app/controllers/seats_controller.rb": CONTROLLER,
    "app/views/seats/show.html.erb": "<h1><%= @place.row %></h1>\n",
    "pay.php": f"<?php\n{FILLER}",
    "src/cart.js": FILLER.replace("step(20,", "post('save_cart',"),
}


@pytest.mark.parametrize(
    "record",
    [
        LogEntry(
            service="app", level="error", message="PHP Warning:  Undefined array key 1 in /srv/pay.php on line 40"
        ),
        get("/seats/7", status=200, response_body="<br /><b>Warning</b>: x in <b>/srv/pay.php</b> on line <b>40</b>"),
        get("/seats/7", status=500, response_body="<pre>Error: no<br>#0 /srv/pay.php(40): step()<br></pre>"),
    ],
)
def test_a_line_in_a_log_or_an_error_page_comes_first(places, record):
    file, lines = places(SHOP, record, get("/seats/7"))[0]
    assert file == "pay.php" and 40 in lines


@pytest.mark.parametrize("name", ["lib/pay.inc", "modules/pay.module"])
def test_php_under_another_suffix_is_searched(places, name):
    error = LogEntry(service="app", level="error", message=f"PHP Warning:  No key 1 in /srv/{name} on line 40")
    file, lines = places(SHOP | {name: f"<?php\n{FILLER}"}, error)[0]
    assert file == name and 40 in lines


@pytest.mark.parametrize("place", ["processing [/pay.jsp] at line [40]", "at line: [40] in the jsp file: [/pay.jsp]"])
def test_the_line_that_a_jsp_error_names_comes_first(places, place):
    error = LogEntry(service="app", level="error", message=f"An error occurred {place}")
    file, lines = places(SHOP | {"webapp/pay.jsp": FILLER}, error)[0]
    assert file == "webapp/pay.jsp" and 40 in lines


@pytest.mark.parametrize("name", ["pay.php", "pay.jsp", "pay.xhtml", "pay.rb"])
def test_a_page_that_is_served_under_its_own_name_is_its_handler(places, name):
    files = {f"www/{folder}/{name}": FILLER for folder in ("admin", "shop")}
    assert places(files, get(f"/shop/{name}"))[0][0] == f"www/shop/{name}"


def test_a_hook_that_is_named_like_protobufs_output_is_searched(places):
    error = LogEntry(service="app", level="error", message="TypeError: no total at /hooks/orders.pb.js:40")
    assert places(SHOP | {"orders.pb.js": FILLER}, error)[0][0] == "orders.pb.js"


def test_a_route_leads_to_its_controller_and_then_its_template(places):
    assert places(SHOP, get("/seats/7"))[:2] == [
        ("app/controllers/seats_controller.rb", range(23, 26)),
        ("app/views/seats/show.html.erb", range(1, 2)),
    ]


BODY = "  reply(q, rows.find(q.key))\n"
SEAT_JS = f"function list(q) {{\n{BODY}}}{GAP}function show(q) {{\n{BODY}}}{GAP}"


@pytest.mark.parametrize(
    ("files", "handler"),
    [
        ({"api.js": f"{SEAT_JS}app.get('/seats', list);\napp.get('/seats/:id', signedIn, show);\n"}, ("api.js", 23)),
        ({"routes/seats.js": f"{SEAT_JS}router.get('/', list);\nrouter.get('/:id', show);\n"}, ("routes/seats.js", 23)),
        (
            {"one.js": f"exports.path = /^\\/seats\\/(.+)$/;{GAP}exports.serve = function(q) {{\n{BODY}}};\n"},
            ("one.js", 21),
        ),
        (
            {
                "main.go": 'package a\nfunc wire() {\n mux.Handle(http.MethodGet, "/seats/{id}", s.one)\n}\n',
                "serve.go": f"package a\nfunc (s *S) one() {{\n{BODY * 2}}}\n",
            },
            ("serve.go", 2),
        ),
        (
            {
                "urls.py": 'urlpatterns = [\n    path("seats/<int:id>/", views.Place.as_view(), name="x"),\n]\n',
                "views.py": "class Place:\n    def post(self):\n        pass\n    def get(self):\n        pass\n",
            },
            ("views.py", 4),
        ),
    ],
)
def test_a_route_leads_to_the_handler_that_it_names(places, files, handler):
    page = {"page.js": "async function load(id) {\n  await api.get(`/seats/${id}`);\n}\n"}
    file, lines = next(place for place in places(files | page, get("/api/seats/7")) if place[0] != "page.js")
    assert (file, lines.start) == handler


def test_of_many_routes_in_one_function_only_the_requests_own_calls_are_followed(places):
    routes = "".join(f"  app.get('/{name}', (q) => {{\n    {name}Rows(q);\n  }});\n{FILLER * 2}" for name in "ab")
    files = {
        "api.js": f"function wire(app) {{\n{routes}}}\n",
        **{f"{name}.js": f"function {name}Rows() {{\n}}\n" for name in "ab"},
    }
    assert {file for file, _ in places(files, get("/b"))} == {"api.js", "b.js"}


def test_a_bundles_frame_is_placed_by_its_source_map(places):
    source_map = {"version": 3, "sources": ["webpack:///./src/cart.js"], "names": [], "mappings": "AAAA,UAwCA"}
    files = {"build/main.js": "a();\n//# sourceMappingURL=main.js.map\n", "build/main.js.map": json.dumps(source_map)}
    error = ConsoleMessage(
        level="error", text="No", uncaught=True, stack="No\n    at a (http://app/js/main.js?v=1:1:12)"
    )
    file, lines = places(SHOP | files, error, layer="frontend")[0]
    assert file == "src/cart.js" and 41 in lines


def test_a_damaged_source_map_is_passed_over(places):
    error = ConsoleMessage(level="error", text="No", uncaught=True, stack="No\n    at a (http://app/main.js:1:12)")
    assert places(SHOP | {"main.js.map": '{"sources": 1'}, error, layer="frontend") == []


def test_an_inline_scripts_frame_is_placed_in_its_template(places):
    files = {"views/a.html": f"{FILLER}$('#{{{{ id }}}}').pickDate();\n"}
    page = get("/book", response_body="<script>\n$('#day').pickDate();")
    error = ConsoleMessage(level="error", text="No", uncaught=True, stack="No\n    at http://app/book:2:11")
    file, lines = places(SHOP | files, page, error, layer="frontend")[0]
    assert file == "views/a.html" and 51 in lines


def test_an_inline_line_that_a_template_filled_in_is_placed_by_the_line_above(places):
    files = {"views/a.html": f"{FILLER}marks.start({{\n  row: {{{{ name }}}},\n}});\n"}
    page = get("/book", response_body="<script>\nmarks.start({\n  row: aisle,\n});")
    error = ConsoleMessage(level="error", text="No", uncaught=True, stack="No\n    at http://app/book:3:8")
    file, lines = places(SHOP | files, page, error, layer="frontend")[0]
    assert file == "views/a.html" and 52 in lines


def test_a_name_that_only_the_failing_run_sent_leads_to_its_line(places):
    file, lines = places(SHOP, get("/x?do=save_cart", status=400), healthy=[get("/x?do=save-cart")])[0]
    assert file == "src/cart.js" and 21 in lines


@pytest.mark.parametrize(("passing", "found"), [("(7) = (8)", True), ("(5) <> (6)", False)])
def test_a_string_that_only_the_failing_run_logged_leads_to_its_line(places, passing, found):
    files = {"pay.php": "<?php\n" + FILLER.replace("step(35,", "step(') <> (',")}
    now, before = (LogEntry(service="db", level="info", message=m) for m in ("(7) <> (8)", passing))
    _, lines = places(files, get("/pay.php"), now, healthy=[before])[0]
    assert (37 in lines) == found


@pytest.mark.parametrize(("other", "found"), [("1", True), ("2", False)])
def test_a_new_etag_is_a_lead_unless_every_script_has_one(places, other, found):
    def scripts(**tags):
        return [script(name, response_headers=[("ETag", tag)]) for name, tag in tags.items()]

    blocks = places(SHOP, *scripts(cart="2", menu=other), get("/seats/7"), healthy=scripts(cart="1", menu="1"))
    assert ("src/cart.js" in dict(blocks)) == found


def test_in_a_handler_a_sum_is_likelier_than_a_sentence(places):
    code = FILLER.replace("step(5, state)", "say('it is not a sum')").replace("step(40, state)", "step(40 * state)")
    assert 42 in places({"pay.php": f"<?php\n{code}"}, get("/pay.php"))[0][1]


def test_what_changed_since_the_passing_run_is_a_lead(places, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    Repo(tmp_path / "source").commit(SHOP)
    edited = {"pay.php": SHOP["pay.php"].replace("step(44,", "skip(44,")}
    passing = Request(time_ns=1_600_000_000 * 10**9, method="GET", url="http://app/x")
    file, lines = places(edited, get("/x"), healthy=[passing])[0]
    assert file == "pay.php" and 46 in lines


@pytest.mark.parametrize(
    ("query", "handler"), [("task=seats&action=hold", "actions/seats/hold.php"), ("action=free-seat", "ajax.php")]
)
def test_a_front_controllers_fields_lead_to_the_handler_that_is_named_after_them(places, query, handler):
    action = f"<?php\nclass Action {{\n  function run() {{\n{FILLER[:85]}  }}\n}}\n"
    files = {f"actions/{name}.php": action for name in ("seats/hold", "seats/show", "rooms/hold")}
    files |= {"index.php": f"<?php\n{FILLER}", "ajax.php": f"<?php\nfunction ajax_free_seat() {{\n{FILLER[:85]}}}\n"}
    assert places(files, get(f"/index.php?{query}"))[0][0] == handler


def test_what_the_passing_run_logged_too_is_no_lead(places):
    usual = LogEntry(service="app", level="error", message="PHP Warning:  Old call in /srv/pay.php on line 40")
    assert places(SHOP, usual, get("/seats/7"), healthy=[usual])[0][0] == "app/controllers/seats_controller.rb"


def script(name, **fields):
    return get(f"/js/{name}.js", status=200, resource_type="script", **fields)


def test_a_line_of_a_script_that_differs_from_the_passing_runs_comes_first(places):
    now, before = (script("cart", response_body=body) for body in (SHOP["src/cart.js"], FILLER))
    file, lines = places(SHOP, now, get("/seats/7"), healthy=[before])[0]
    assert file == "src/cart.js" and 21 in lines


@pytest.mark.parametrize(("size", "first"), [(901, "src/cart.js"), (900, "app/controllers/seats_controller.rb")])
def test_without_its_text_a_scripts_size_says_whether_it_changed(places, size, first):
    now, before = script("cart.min", response_bytes=size), script("cart.min", response_bytes=900)
    assert places(SHOP, now, get("/seats/7"), healthy=[before])[0][0] == first


def test_the_size_of_a_compressed_script_says_nothing(places):
    headers = [("Content-Encoding", "gzip"), ("ETag", '"1"')]
    now, before = (script("cart", response_bytes=size, response_headers=headers) for size in (900, 905))
    assert "src/cart.js" not in dict(places(SHOP, now, get("/seats/7"), healthy=[before]))


@pytest.mark.parametrize(
    ("name", "entries"),
    [
        ("config/locales/en.yml", "en:\n  seats:\n    taken: Seat %{row} is no longer free\n"),
        ("locales/en.json", '{\n  "seats": {\n    "taken": "Seat {{row}} is no longer free"\n  }\n}\n'),
        ("lang/en/errors.php", "<?php\n$text['seats.taken'] = 'Seat $row is no longer free';\n"),
        ("messages_en.properties", "seats.taken=Seat {0} is no longer free\n"),
        ("po/en.po", 'msgid "seats.taken"\nmsgstr "Seat %s is no longer free"\n'),
        ("Text.resx", '<data name="seats.taken">\n  <value>Seat {0} is no longer free</value>\n</data>\n'),
    ],
)
def test_an_alert_leads_through_its_translation_to_the_code_that_shows_it(places, name, entries):
    files = {name: entries, "hold.js": FILLER.replace("step(30,", "warn(t('seats.taken'),")}
    file, lines = places(SHOP | files, get("/x"), notices=["Seat 7C is no longer free"])[0]
    assert file == "hold.js" and 31 in lines


def test_an_element_found_by_its_data_leads_to_its_template_by_the_passing_runs_markup(places):
    page = DomSnapshot(step=1, format="html", content='<p class="fare-total"><b>42 euros</b></p>')
    step = {"title": "Expect", "kind": "expect", "selector": 'internal:text="42 euros"i'}
    files = {"views/fare.html": "<p>More</p>\n" * 40 + '<p class="fare-total"><b>{{ sum }}</b></p>\n'}
    file, lines = places(SHOP | files, Step(status="failed", **step), healthy=[Step(**step), page])[0]
    assert file == "views/fare.html" and 41 in lines


def post(path, body, **fields):
    return Request(time_ns=2, method="POST", url=f"http://app{path}", request_body=body, **fields)


FORM = '<form id="upload" action="/import" {}name="sheet" class="wide-form"><input name="rows-file"></form>\n'


def test_markup_that_only_the_passing_run_had_leads_to_the_line_that_lost_it(places):
    now, before = FORM.format(""), FORM.format('enctype="multipart/form-data" ')
    files = {
        "views/import.html": "<p>More</p>\n" * 40 + now,
        "views/photo.html": '<form enctype="multipart/form-data">',
    }
    failing, passing = (get("/x", status=200, response_body=body) for body in (now, before))
    file, lines = places(SHOP | files, failing, healthy=[passing])[0]
    assert file == "views/import.html" and 41 in lines


def test_a_token_that_differs_in_every_run_is_no_lead(places):
    field = '<input type="hidden" name="form_token" value="{}">'
    failing, passing = (get("/x", status=200, response_body=field.format(t)) for t in ("a9f31c", "step-****-state"))
    assert places(SHOP | {"views/form.html": field}, failing, healthy=[passing]) == []


def test_a_random_token_is_no_edit_though_a_piece_of_it_is_a_word(places):
    tag = '<script defer nonce="{}" src="/shop.js" class="page-script"></script>'
    failing, passing = (get("/x", status=200, response_body=tag.format(t)) for t in ("qZx81LmTa-step", "Hh7yUw0pKs"))
    assert places(SHOP | {"views/page.html": tag}, failing, healthy=[passing]) == []


def test_a_command_in_a_multipart_form_leads_to_its_handler(places):
    files = {"server.py": f"def handle_rename(q):\n{BODY}{GAP}def handle_mkdir(q):\n{BODY}"}
    body = '--b\r\nContent-Disposition: form-data; name="act"\r\n\r\nmkdir\r\n--b--'
    assert places(files, post("/", body))[0] == ("server.py", range(23, 25))


def test_the_first_of_a_chain_of_python_errors_has_its_own_innermost_frame(places):
    frame = '  File "/srv/{}.py", line 40, in <module>\n    step()\n'.format
    chained = "\nThe above exception was the direct cause of the following exception:\n\n"
    trace = f"{frame('api')}{frame('parse')}KeyError: 1\n{chained}{frame('serve')}{frame('wrap')}{frame('fail')}No"
    files = {f"{name}.py": FILLER for name in ("api", "parse", "serve", "wrap", "fail")}
    found = places(files, LogEntry(service="app", level="error", message=trace))
    assert {file for file, _ in found[:2]} == {"parse.py", "fail.py"}


def test_a_handler_without_a_name_leads_to_its_template_and_on_to_the_one_that_it_includes(places):
    files = {
        "app.js": "app.get('/seats/:id', (q, reply) => {\n  reply.render('plan', q.rows);\n});\n",
        "views/plan.ejs": "<main><%- include('parts/legend') %></main>\n",
        **{f"views/parts/{name}.ejs": "<p><%= colour.text %></p>\n" for name in ("legend", "other")},
    }
    assert set(dict(places(files, get("/seats/7")))) == {"app.js", "views/plan.ejs", "views/parts/legend.ejs"}


def test_a_handler_that_a_factory_made_leads_to_the_function_that_it_was_given(places):
    files = {
        "routes.js": "app.get('/seats/:id', made.oneHandler);\n",
        "made.js": "exports.oneHandler = guarded(readPlace, 1);\n",
        "read.js": f"function readPlace(q) {{\n{BODY}}}\n",
    }
    assert {"made.js", "read.js"} <= set(dict(places(files, get("/seats/7"))))


def test_the_root_path_has_a_handler(places):
    files = {"web.py": f"@app.route('/')\ndef first(q):\n{BODY}{GAP}@app.route('/x')\ndef second(q):\n{BODY}"}
    assert places(files, get("/")) == [("web.py", range(1, 4))]


@pytest.mark.parametrize("text", ['42["seats:hold",{"row":7}]', '{"jsonrpc":"2.0","method":"seats.hold","params":[]}'])
def test_a_message_on_a_socket_leads_to_the_function_that_is_named_after_it(places, text):
    socket = get("/ws", resource_type="websocket", messages=[SocketMessage(time_ns=9, sent=True, text=text)])
    files = {"seats.py": f"def free(q):\n{BODY}{GAP}def hold(q):\n{BODY}"}
    assert places(files, Step(title="Click", time_ns=5), Step(title="", status="failed"), socket)[0][1].start == 23


def test_the_name_in_a_message_that_is_indented_below_its_header_leads_to_its_line(places):
    error = LogEntry(service="app", level="error", message="ERROR shop.db\n  Lookup failed: no such column: hall_id")
    assert places(SHOP | {"db.py": "ROWS = 'SELECT * FROM seats WHERE hall_id = ?'"}, error)[0][0] == "db.py"


def test_a_line_that_an_alert_names_comes_first(places):
    file, lines = places(SHOP, get("/seats/7"), notices=["Undefined subroutine at /srv/pay.php line 40."])[0]
    assert file == "pay.php" and 40 in lines


def test_a_name_that_is_spelt_otherwise_everywhere_else_draws_the_block(places):
    files = {"pay.php": "<?php\n" + FILLER.replace("step(35, state", "step(35, dueSum"), "a.js": "let due_sum = f(x);"}
    assert 37 in places(files, get("/pay.php"))[0][1]


def test_a_field_that_is_read_under_another_name_than_it_was_sent_leads_to_its_line(places):
    files = {"save.php": "<?php\n" + FILLER.replace("step(35,", "keep($_POST['title'],")}
    file, lines = places(files, post("/save.php", "note_title=Bees&token=1"))[0]
    assert file == "save.php" and 37 in lines


def test_a_path_that_was_not_found_leads_to_the_route_that_is_spelt_almost_like_it(places):
    files = {"routes.js": FILLER.replace("step(30,", "app.get('/seat-maps/:id',")}
    file, lines = places(SHOP | files, get("/seatmap/7", status=404))[0]
    assert file == "routes.js" and 31 in lines


def test_a_path_that_was_not_found_leads_to_its_route_for_another_method(places):
    files = {"routes.js": FILLER.replace("step(30,", "app.put('/holds/:id',")}
    file, lines = places(SHOP | files, get("/holds/7", status=405))[0]
    assert file == "routes.js" and 31 in lines


def test_a_file_that_was_not_found_leads_to_the_line_that_names_it(places):
    files = {"views/head.html": FILLER.replace("step(30, state);", '<link href="{{ root }}skin-2/all.css">')}
    file, lines = places(SHOP | files, get("/shop/skin-2/all.css", status=404, resource_type="stylesheet"))[0]
    assert file == "views/head.html" and 31 in lines


@pytest.mark.parametrize("part", [":row", "{row}", "<int:row>"])
def test_a_parameter_of_the_path_is_no_misread_field(part):
    code = f'@app.post("/seats/{part}")\ndef hold():\n    keep(params["row"], params["note"])\n'
    index = index_of({"seats.py": code.encode()})
    misread = misread_fields(index, range(len(index)), {"name": 1}, {"name"})
    assert [reason for _, _, reason, _ in misread] == ["reads note, which no request has"]


@pytest.mark.parametrize(("services", "first"), [(["gateway", "fares"], "fares.py"), (["fares"], "gateway.py")])
def test_of_several_traced_services_the_blamed_ones_code_comes_first(tmp_path, services, first):
    files = {
        "gateway.py": b'@app.get("/price")\ndef show():\n    return ask(upstream)\n',
        "fares.py": b"def total(price):\n    return price * rate\n",
    }
    known = {"type": "data", "where": "", "confidence": 1, "explanation": "", "chain": []}
    cause = RankedCause(component="fares", layer="backend", evidence_ids=["req-1"], **known)
    joined = {"request_id": "req-1", "request": "", "rule": None, "candidates": 1, "span_ids": [], "log_ids": []}
    join = JoinedRequest(trace_id="a" * 32, services=services, **joined)
    analysis = Analysis(verdict="cause_found", summary="", causes=[cause], joins=[join])
    assert locate_causes(index_of(files), frozen(tmp_path / "run", get("/price")), analysis)[0].file == first


def test_a_table_of_routes_leads_to_the_handler_of_the_requests_method(places):
    entry = "  {{\n    method: '{0}',\n    route: '/seats/:id',\n    handler: seats.{0}One,\n  }},\n"
    files = {f"{verb}.js": f"function {verb}One(q) {{\n{BODY}}}\n" for verb in ("delete", "post")}
    files["routes.js"] = f"exports.all = [\n{entry.format('delete')}{entry.format('post')}];\n"
    assert {file for file, _ in places(files, post("/admin/seats/7", ""))} - {"routes.js"} == {"post.js"}


def test_a_write_before_the_last_move_is_a_lead_though_the_diagnosis_does_not_cite_it(tmp_path):
    steps = [Step(title="Save", time_ns=1), Step(title="Open", time_ns=5), Step(title="See", status="failed")]
    evidence = frozen(tmp_path / "failing", *steps, post("/pay.php", ""))
    index = index_of({"pay.php": SHOP["pay.php"].encode()})
    assert locate_causes(index, evidence, Analysis(verdict="insufficient_evidence", summary=""))[0].file == "pay.php"


def test_the_name_in_the_last_error_of_a_python_traceback_leads_to_its_line(places):
    trace = 'Traceback (most recent call last):\n  File "/lib/tags.py", line 3, in f\n    x[name]\n    ~~~~^^\n'
    error = LogEntry(service="app", level="error", message=f"{trace * 3}KeyError: 'money_tags'")
    assert places(SHOP | {"price.html": "{% load money_tags %}<p>Price</p>"}, error)[0][0] == "price.html"


@pytest.mark.parametrize(("others", "first"), [({}, "dist/pay.js"), ({"src/pay.ts": "export {};"}, None)])
def test_a_compiled_script_is_searched_unless_its_source_is_there(places, others, first):
    files = {"dist/pay.js": f"{FILLER}//# sourceMappingURL=pay.js.map\n", **others}
    error = LogEntry(service="app", level="error", message="TypeError: no\n    at /srv/dist/pay.js:40:1")
    assert next((file for file, _ in places(SHOP | files, error)), None) == first


@pytest.mark.parametrize(
    ("name", "first_line"),
    [("pay.cgi", "#!/usr/bin/perl"), ("tasks/pay.rake", ""), ("bin/pay", "#!/bin/sh"), ("views/pay.rhtml.en", "")],
)
def test_source_with_an_unusual_suffix_or_a_shebang_is_searched(places, name, first_line):
    files = {name: f"{first_line}\ncharge the dueSum now\n", "NOTES": "charge the dueSum now\n"}
    error = LogEntry(service="app", level="error", message="dueSum is not defined")
    assert [file for file, _ in places(SHOP | files, error)] == [name]


def test_a_language_without_a_grammar_is_searched_as_lines(places):
    error = LogEntry(service="app", level="error", message="Not a HASH reference at /srv/lib/Pay.pm line 40.")
    file, lines = places(SHOP | {"lib/Pay.pm": FILLER}, error)[0]
    assert file == "lib/Pay.pm" and 40 in lines


@pytest.mark.parametrize(("language", "found"), [("de-DE", True), ("fr", False)])
def test_only_the_translations_into_the_browsers_language_are_read(places, language, found):
    files = {"locales/de.json": '"taken": "Der Platz ist vergeben"', "hold.js": "warn(t('taken'), seat);"}
    request = get("/x", request_headers=[("Accept-Language", language)])
    assert bool(places(files, request, notices=["Der Platz ist vergeben"])) == found


def test_a_named_line_has_a_high_chance_and_a_bare_route_a_low_one(tmp_path):
    error = LogEntry(service="app", level="error", message="PHP Fatal error: No seat in /srv/pay.php on line 40")
    evidence = frozen(tmp_path / "failing", get("/pay.php"), error)
    known = {"layer": "backend", "type": "data", "where": "", "confidence": 1, "explanation": "", "chain": []}

    def chance(cited):
        analysis = Analysis(
            verdict="cause_found", summary="", causes=[RankedCause(component="app", evidence_ids=[cited], **known)]
        )
        first, *_ = locate_causes(index_of({"pay.php": SHOP["pay.php"].encode()}), evidence, analysis)
        return float(re.search(r"\(chance (.*)\)$", first.reason)[1])

    assert chance("req-1") < 0.1 < chance("log-1")


def test_both_ends_of_an_event_are_named(tmp_path):
    files = {"send.js": b"function save() {\n  emit('cart:updated');\n}\n", "badge.js": b"on('cart:update', draw);\n"}
    told = "The page sent `cart:updated`, and listens for `cart:update`."
    known = {"type": "data", "where": "", "confidence": 1, "evidence_ids": [], "chain": []}
    cause = RankedCause(component="web", layer="frontend", explanation=told, **known)
    analysis = Analysis(verdict="cause_found", summary="", causes=[cause])
    blocks = locate_causes(index_of(files), frozen(tmp_path / "failing", get("/")), analysis)
    assert {block.file for block in blocks} == set(files)


def test_generated_code_in_a_language_without_a_grammar_is_not_searched(places):
    error = LogEntry(service="app", level="error", message="Bad state at /srv/lib/hall.g.dart:40")
    assert places(SHOP | {"lib/hall.g.dart": FILLER}, error) == []


def test_a_source_map_that_is_nested_too_deeply_is_passed_over(places):
    error = ConsoleMessage(level="error", text="No", uncaught=True, stack="No\n    at f (http://app/app.js:40:1)")
    file, lines = places({"app.js": FILLER, "app.js.map": "[" * 100_000}, error, layer="frontend")[0]
    assert file == "app.js" and 40 in lines


@pytest.mark.parametrize(
    "rest", ["".join(f"e {n} ab\n" for n in range(20_000)), "http://a" * 20_000], ids=["tall", "wide"]
)
def test_a_huge_error_page_is_read_quickly(places, rest):
    error = get("/x", status=500, response_body=f"Fatal error: No seat in /srv/pay.php on line 40\n{rest}")
    page = DomSnapshot(format="html", content="<p>e ab 1x</p> " * 200_000)
    started = time.process_time()
    file, lines = places(SHOP, error, healthy=[page])[0]
    assert file == "pay.php" and 40 in lines and time.process_time() - started < 5


def test_without_a_lead_no_lines_are_named(places):
    assert places(SHOP, get("/elsewhere", status=500, response_body="Bad state at this step")) == []


def test_a_fault_of_the_test_is_at_the_tests_line(tmp_path):
    analysis = Analysis(verdict="test_fault", summary="", test=FailedTest(title="Pay", file="pay.spec.ts", line=9))
    [block] = locate_causes(index_of(SOURCES), frozen(tmp_path / "failing", get("/")), analysis)
    assert (block.file, block.start_line, block.end_line) == ("pay.spec.ts", 9, 9)


def test_a_stale_test_has_its_own_line_first_and_the_apps_lines_with_a_caveat(tmp_path):
    analysis = Analysis(verdict="stale_test", summary="", test=FailedTest(title="Pay", file="pay.spec.ts", line=9))
    failing, passing = (frozen(tmp_path / name, get(f"/x?do={name}")) for name in ("save_cart", "keep_cart"))
    index = index_of({"cart.js": SHOP["src/cart.js"].encode()})
    first, second, *_ = locate_causes(index, failing, analysis, healthy=passing)
    assert (first.file, second.file) == ("pay.spec.ts", "cart.js") and second.reason.startswith("if the app is")


def mutations():
    suite = Suite.open("core")
    return [case for case in suite if case.manifest.split == "dev" and suite.label(case.id).block_sets]


def test_one_run_scores_causes_and_blocks(crosscause, tmp_path):
    chosen = [part for case in mutations()[:4] for part in ("--case", case.id)]
    metrics = crosscause("eval", "--toolset", "full+source", *chosen, "--out", tmp_path, "--json").json["metrics"]
    assert metrics["exact"]["count"] == metrics["block_coverage"]["count"] == 4
    assert metrics["file_coverage"]["mean"] > 0


def test_the_source_does_not_betray_a_mutation():
    telltale = re.compile(
        r"\b(?:mutation|mutant|injected|injection|faults?|openfeature|feature.?flags?)\b", re.IGNORECASE
    )
    for case in mutations()[:10]:
        with open_workspace(case) as root:
            files = [path for path in root.rglob("*") if path.is_file()]
            assert len({path.stat().st_mtime for path in files}) == 1
            assert not [path for path in files if telltale.search(f"{path.relative_to(root)} {path.read_text()}")]
