"""Datasette: Jinja pages from an ASGI server, over SQLite. A plugin signs people in."""

import json
import sys
from base64 import b64encode
from hashlib import pbkdf2_hmac

from model import (
    NGINX,
    PROXY,
    RUNNER,
    SPEC,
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

START, METADATA, SETTINGS = "/srv/etc/start.sh", "/srv/etc/metadata.json", "--setting default_page_size 5"
SERVER = ("datasette", "parks.test", "uvicorn", "8001")
PAGE = (*SERVER, "frontend", "browser")
DATABASE = (*SERVER, "sqlite", "database", "parks.db")
# Steps that several faults break.
FOUND, TALL, FACETS, SECOND = "Market oak", "Quay plane", "Harbour 3", "Mill willow"
MENU, FILED, CSV = "name: item", "Report filed", "expect(csv)"
HASH = b64encode(pbkdf2_hmac("sha256", b"acorn-walk-7", b"throwaway", 1000)).decode()
SCHEMA = """
create table trees (id integer primary key, name text, district text, height integer);
insert into trees (name, district, height) values ('Abbey oak', 'Harbour', 31), ('Mill willow', 'Old Town', 14),
  ('Quay plane', 'Harbour', 25), ('School lime', 'Northfield', 18), ('Market oak', 'Old Town', 22),
  ('Chapel yew', 'Old Town', 9), ('Ferry poplar', 'Harbour', 28), ('Depot birch', 'Northfield', 12);
create virtual table trees_fts using fts5 (name, content="trees");
insert into trees_fts (trees_fts) values ('rebuild');
create table reports (id integer primary key, ticket text unique, damage text);
"""
REPORT = {
    "sql": "insert into reports (ticket, damage) values (:ticket, :damage)",
    "write": True,
    "allow": {"id": "warden"},
    "on_success_message": "Report filed",
    "on_success_redirect": "/parks/reports",
}


def sql(script: str) -> str:
    run = 'import sqlite3; sqlite3.connect("data/parks.db").executescript(open(0).read())'
    return f"python3 -c '{run}' <<'E'\n{script}\nE"


# fmt: off
INCIDENTS = (
    regression("search", "The search words are bound under another name than the SQL uses.", SERVER,
               ["did not supply a value", "binding parameter"], "filters.py", 'params["search"] = search',
               'params["_search"] = search', at=FOUND),
    regression("filter", "The 'at least' filter leaves out its limit.", SERVER, ['"height" > :p0', "height__gte"],
               "filters.py", """'"{c}" >= :{p}'""", """'"{c}" > :{p}'""", at=TALL),
    regression("filter", "The filter's redirect joins column and operator with one underscore.", SERVER,
               ["height_gte"], "utils/__init__.py", 'f"{filter_column}__{filter_op}"',
               'f"{filter_column}_{filter_op}"', at=TALL),
    regression("facet", "The template no longer defines the constant that the column menu reads.", PAGE,
               ["datasette_allow_facet is not defined"], "templates/table.html", "<script>DATASETTE_ALLOW_FACET =",
               "<script>DATASETTE_ALLOW_FACETS =", at=MENU),
    regression("facet", "The facet's template formats an attribute that its values do not have.", SERVER,
               ["unsupported format string", "_facet_results.html"], "templates/_facet_results.html",
               '"-" }}</a> {{ "{:,}".format(facet_value.count)', '"-" }}</a> {{ "{:,}".format(facet_value.total)',
               at=FACETS),
    regression("pages", "The menu's 'Sort descending' links to the ascending order.", PAGE, ["_sort=height"],
               "static/table.js", 'sortDesc.setAttribute("href", sortDescUrl(column));',
               'sortDesc.setAttribute("href", sortAscUrl(column));', at="'31'"),
    regression("pages", "The next page's link carries the descending order as an ascending one.", SERVER,
               ["cannot use _sort and _sort_desc", "at the same time"], "views/table.py",
               'added_args["_sort_desc"] = sort_desc', 'added_args["_sort"] = sort_desc', at=SECOND),
    regression("export", "The CSV stream writes each row as if it were a list of rows.", SERVER,
               ["iterable expected, not int"], "views/base.py", "await writer.writerow(row)",
               "await writer.writerows(row)", at=CSV),
    regression("report", "The query form sends its CSRF token under the wrong name.", PAGE,
               ["csrf_token", "did not match cookie"], "templates/query.html", 'name="csrftoken"', 'name="csrf_token"',
               at=FILED),
    regression("report", "The write is not awaited, so it never runs.", SERVER,
               ["never awaited", "execute_write"], "views/database.py",
               "cursor = await self.ds.databases[database].execute_write(",
               "cursor = self.ds.databases[database].execute_write(", at="td.col-damage"),
    app_fault("migration", "report", "A migration renamed a column that the stored query still uses.", DATABASE,
              ["has no column named damage"], also=["setup"], at=FILED,
              before=sql("alter table reports rename column damage to description;")),
    app_fault("data", "search", "The full-text index was emptied by an import and not rebuilt.", DATABASE,
              ["0 records", "0 rows where search matches"], also=["setup"], at=FOUND,
              before=sql("insert into trees_fts (trees_fts) values ('delete-all');")),
    app_fault("permissions", "report", "The database file was restored without the right to write it.", DATABASE,
              ["readonly database"], also=["setup"], at=FILED, before="chmod a-w data/parks.db"),
    app_fault("configuration", "facet", "The size of facets is set to two, which cuts the list short.", SERVER,
              ["northfield 2", "facet-truncated"], also=["setup"], at=FACETS,
              edit=Edit(START, SETTINGS, f"{SETTINGS} --setting default_facet_size 2")),
    app_fault("configuration", "report", "The stored query is allowed to another account only.", SERVER,
              ["do not have permission", "403"], also=["setup"], at="getByLabel('ticket')",
              edit=Edit(METADATA, '"id": "warden"', '"id": "wardens"')),
    app_fault("proxy", "pages", "nginx passes the host on without its port, so the next page's link leads to port 80.",
              PROXY + SERVER, ["http://parks.test/parks", "err_connection_refused"], also=["setup"], at=SECOND,
              edit=Edit(NGINX, "Host $http_host", "Host $host")),
    app_fault("proxy", "facet", "nginx serves the static files from a folder of an earlier install.", PROXY,
              ["/srv/static/table.js", "no such file or directory"], also=["setup"], at="th.col-",
              edit=in_site("location /-/static/ { alias /srv/static/; }")),
    app_fault("crash", "filter", "Datasette is killed once it has served the table.", SERVER,
              ["connection refused", "502"], also=["setup"], at=TALL,
              after="(seen table.js; stop datasette KILL) >/dev/null 2>&1 &"),
    wrong_test("ambiguous_locator", "search", "The test opens the tree by a word that both results hold.",
               ["strict mode"], "getByRole('link', { name: '5', exact: true })", "getByText('oak')", at="getByText"),
    wrong_test("missing_wait", "export", "The test waits for the download only after it has been saved.",
               ['waiting for event "download"'], "  const download = page.waitForEvent('download');\n"
               "  await page.getByRole('button', { name: 'Export CSV' }).click();\n",
               "  await page.getByRole('button', { name: 'Export CSV' }).click();\n  await page.waitForTimeout(1500);\n"
               "  const download = page.waitForEvent('download');\n", at="waitForEvent"),
    wrong_test("wrong_test_data", "filter", "The test picks an operator by a value that the list never had.",
               ["did not find some options"], "selectOption('gte')", "selectOption('>=')", at="_filter_op"),
    wrong_test("wrong_expectation", "export", "The test expects semicolons in a file that always had commas.",
               ["8,depot birch,northfield,12"], "8,Depot birch,Northfield,12", "8;Depot birch;Northfield;12", at=CSV),
    test_fault("stale_test", "pages", "The link 'Next page' was reworded to 'More rows'.", ["more rows"],
               at="Next page", edit=Edit("templates/table.html", ">Next page<", ">More rows<")),
    setup_fault("leftover_data", "report", "An earlier run left a report with the same ticket.",
                ["unique constraint failed", "reports.ticket"], also=["test"], at=FILED,
                before=sql("insert into reports (ticket, damage) values ('T-204', 'Split branch over the path');")),
    setup_fault("credentials", "report", "The test signs in with a capital letter in the account's name.",
                ["invalid username or password"], also=["test"], at=".actor",
                edit=Edit(SPEC, "fill('warden')", "fill('Warden')")),
    setup_fault("wrong_address", "search", "The base address names the port of a development server that is not up.",
                ["err_connection_refused", "8002"], at="page.goto", edit=Edit(RUNNER, ":8080", ":8002")),
    harmless("filter", "The page asks for an analytics script that is not there.",
             edit=Edit("templates/base.html", "</head>", '<script async src="/stats/count.js"></script></head>')),
)
# fmt: on

APP = App(
    name="datasette",
    url="http://parks.test:8080",
    debian="python3",
    install=f"{sys.executable} -m pip install --target . datasette==0.65.1 datasette-auth-passwords==1.1.1",
    source="datasette",
    files={
        START: f"""
export PYTHONPATH=/srv/datasette PYTHONUNBUFFERED=1
exec {sys.executable} -m datasette /srv/data/parks.db -h 127.0.0.1 -p 8001 -m {METADATA} \\
  {SETTINGS} --setting sql_time_limit_ms 5000 --setting facet_time_limit_ms 3000
""",
        METADATA: json.dumps(
            {
                "title": "Town trees",
                "plugins": {
                    "datasette-auth-passwords": {"warden_password_hash": f"pbkdf2_sha256$1000$throwaway${HASH}"}
                },
                "databases": {"parks": {"queries": {"report_damage": REPORT}}},
            },
            indent=1,
        ),
    },
    site="location / { proxy_pass http://127.0.0.1:8001; proxy_set_header Host $http_host; }",
    services=(Service("datasette", 8001, f"bash {START}"),),
    create=sql(SCHEMA),
    seed="curl -fsS http://parks.test:8080/parks/trees.json | grep -q 'Abbey oak'",
    bystanders=("favicon", "pkg_resources"),
    incidents=INCIDENTS,
    held_out=True,
)
