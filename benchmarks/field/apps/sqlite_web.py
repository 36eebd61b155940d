"""sqlite-web: a database browser on Flask and Peewee, with a plant nursery's stock in SQLite."""

import sys

from model import (
    PROXY,
    RUNNER,
    App,
    Edit,
    Service,
    app_fault,
    harmless,
    in_site,
    regression,
    setup_fault,
    test_fault,
    wrong_test,
)

START = "/srv/etc/start.sh"
FIXTURE = "/srv/e2e/fixtures/deliveries.csv"
SQL = "sqlite3 data/nursery.db"
VIEWS = "sqlite_web.py"
SCRIPT = "static/js/app.js"
SERVER = ("sqlite-web", "sqlite_web", "nursery.test", "flask")
PAGE = (*SERVER, "browser", "frontend", "page")
STORE = (*SERVER, "sqlite", "database")

# fmt: off
INCIDENTS = (
    regression("browse", "The number of pages is rounded down, so the last rows cannot be reached.", SERVER,
               ["page 1 / 2"], VIEWS, "math.ceil(total_rows /", "math.floor(total_rows /", at=".pagination"),
    regression("edit", "The check of a REAL column accepts only whole numbers.", SERVER,
               ["value is not a numeric/real", "errors prevented the row being inserted"], VIEWS,
               "_ = float(value)", "_ = int(value)", at="inserted record"),
    regression("edit", "The UPDATE has lost its WHERE clause and changes every row.", SERVER, ["updated 13 record"],
               VIEWS, "model.update(update).where(expr).execute()", "model.update(update).execute()",
               at="updated 1 record"),
    regression("transfer", "The export is encoded as ASCII and fails on a supplier's umlaut.", SERVER,
               ["codec can't encode", "unicodeencodeerror"], VIEWS, "buf.getvalue().encode('utf8')",
               "buf.getvalue().encode('ascii')", at="waitForEvent"),
    regression("browse", "The template of the results links to a view by a name that does not exist.", SERVER,
               ["could not build url", "builderror"], "templates/results.html", "url_for('table_row_detail'",
               "url_for('table_row'", at="toHaveCount"),
    regression("query", "A template writes the table's name into a script without quotes.", PAGE,
               ["plants is not defined"], "templates/query_scripts.html", "(table or '')|tojson", "table or ''",
               at="Bookmark name"),
    regression("query", "A bookmark's address holds its SQL unescaped, so the plus sign arrives as a space.", PAGE,
               ["press execute to run this statement", "stock%20+%2010", "stock   10"], SCRIPT,
               "'?sql=' + encodeURIComponent(sql)", "'?sql=' + sql", at="td.num"),
    regression("edit", "A column's checkbox reads the wrong data attribute, so its field stays disabled.", PAGE,
               ["disabled"], SCRIPT,
               "(evt) {\n            var elem = $(this),\n                inp = $('#' + elem.data('target-element'));",
               "(evt) {\n            var elem = $(this),\n                inp = $('#' + elem.data('target'));",
               at="fill('81')"),
    app_fault("dependency_locked", "edit", "A batch job holds a write transaction open on the database.", STORE,
              ["database is locked"], also=["setup"], at="inserted record",
              after=f"(echo 'BEGIN IMMEDIATE;'; sleep 170) | {SQL} >/dev/null 2>&1 &"),
    app_fault("disk_full", "transfer", "A backup has filled the volume that holds the database.", STORE,
              ["disk is full"], also=["setup"], at="imported 400",
              before="""cp data/nursery.db tmp; mount -t tmpfs -o size=256k tmpfs data; cp tmp/nursery.db data
                  cat /dev/zero > data/backup.db || true"""),
    app_fault("dependency_down", "browse", "The server was killed and nothing restarted it.", (*SERVER, "8941"),
              ["502", "connection refused"], also=["setup"], after="stop sqlite-web KILL", at="Password"),
    app_fault("proxy", "browse", "A Content-Security-Policy from nginx blocks the inline script that starts the page.",
              (*PROXY, *PAGE), ["content security policy", "script-src"], at=".table-link",
              edit=in_site("add_header Content-Security-Policy \"script-src 'self'\";")),
    app_fault("permissions", "transfer", "nginx may not write to the folder in which it buffers uploads.", PROXY,
              ["permission denied"], also=["setup"], after="chmod 500 /var/lib/nginx/body", at="imported 400"),
    app_fault("session", "query", "nginx marks the session cookie Secure on a site without TLS, so no sign-in lasts.",
              (*PROXY, *SERVER), ["secure"], also=["setup"], at="Log-out",
              edit=in_site("proxy_cookie_flags ~ secure;")),
    app_fault("configuration", "transfer", "The service was deployed with the read-only option of production.", STORE,
              ["readonly database"], also=["setup"], at="imported 400",
              edit=Edit(START, "--password", "--password --read-only")),
    app_fault("configuration", "edit", "The start script names the wrong file, so an empty database is created.",
              STORE, ["nursery.sqlite3", "404"], also=["setup"], at="#id_name",
              edit=Edit(START, "nursery.db", "nursery.sqlite3")),
    wrong_test("ambiguous_locator", "query", "The test asks for the Query link, which the header has as well as tabs.",
               ["strict mode", "2 elements"], "page.locator('.nav-tabs').getByRole", "page.getByRole", at="'Query'"),
    wrong_test("wrong_interaction", "browse", "The test fills the filter without key presses, which it listens for.",
               ["deliveries", "suppliers"], "pressSequentially('pla')", "fill('pla')", also=["app"], at=".table-link"),
    test_fault("wrong_fixture", "transfer", "The CSV fixture was saved from a spreadsheet in Latin-1.",
               ["codec can't decode", "unicodedecodeerror"], also=["setup", "app"], component=SERVER,
               before=f"iconv -f utf8 -t latin1 {FIXTURE} > tmp/saved; mv tmp/saved {FIXTURE}", at="imported 400"),
    test_fault("leftover_data", "edit", "The plant that an earlier run added is still there.",
               ["unique constraint failed"], also=["setup"], at="inserted record",
               before=f"{SQL} \"INSERT INTO plants VALUES (13, 'Lovage', 4.75, 81)\""),
    test_fault("stale_test", "query", "The Execute button was reworded to 'Run query'.", ["run query"], at="'Execute'",
               edit=Edit("templates/query_form.html", ">Execute</button>", ">Run query</button>")),
    setup_fault("credentials", "browse", "The password was rotated, and the tests still have the old one.",
                ["password you entered is incorrect"], also=["test"], at="Log-out",
                edit=Edit(START, "greenhouse-pass-1", "greenhouse-pass-2")),
    setup_fault("base_url", "edit", "The runner's base address uses HTTPS, which this site does not serve.",
                ["err_ssl_protocol_error"], also=["test"], edit=Edit(RUNNER, "http://", "https://"), at="/login/"),
    harmless("query", "The icon font's style sheet is missing, and a monitor polls a health address that nginx fails.",
             edit=Edit("templates/base.html", "{% block extra_head %}",
                       '<link rel="stylesheet" href="/static/css/icons.css">{% block extra_head %}'),
             after="while sleep 1; do curl -s 127.0.0.1:8080/healthz; done >/dev/null 2>&1 &"),
)
# fmt: on

APP = App(
    name="sqlite_web",
    url="http://nursery.test:8080",
    debian="sqlite3",
    install=f"{sys.executable} -m pip install --target . sqlite-web==0.8.2",
    source="sqlite_web",
    files={
        START: f"""
export PYTHONPATH=/srv/sqlite_web SQLITE_WEB_PASSWORD=greenhouse-pass-1
exec {sys.executable} -S -u -m sqlite_web.sqlite_web --host 127.0.0.1 --port 8941 --rows-per-page 5 \
    --password /srv/data/nursery.db
""",
        FIXTURE: "quantity,note\n"
        + "".join(f"{n % 40 + 1},Pallet {n} from Gärtnerei Vogt left at the north gate\n" for n in range(400)),
        "/srv/etc/schema.sql": """
CREATE TABLE suppliers (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE plants (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, price REAL, stock INTEGER);
CREATE TABLE deliveries (id INTEGER PRIMARY KEY, quantity INTEGER, note TEXT);
INSERT INTO suppliers (name) VALUES ('Hill Farm Seeds'), ('Gärtnerei Vogt');
INSERT INTO plants (name, price, stock) VALUES ('Basil', 2.5, 40), ('Borage', 3.2, 16), ('Chives', 2.1, 35),
  ('Dill', 2.4, 3), ('Fennel', 3.6, 22), ('Mint', 2.2, 60), ('Oregano', 2.9, 27), ('Parsley', 1.9, 48),
  ('Sage', 3.1, 19), ('Sorrel', 3.4, 2), ('Thyme', 2.8, 31), ('Yarrow', 4.2, 9);
""",
    },
    site="""
        location / { proxy_pass http://127.0.0.1:8941; proxy_set_header Host $http_host; }
        location = /healthz { return 503; }
    """,
    services=(Service("sqlite-web", 8941, f"bash {START}"),),
    create=f"{SQL} < etc/schema.sql",
    seed="",
    bystanders=("favicon", "development server", "icons.css", "healthz"),
    incidents=INCIDENTS,
)
