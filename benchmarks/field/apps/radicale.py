"""Radicale: a single page of ES modules that speaks WebDAV to a Python server, with flat files."""

import sys

from model import (
    NGINX,
    PROXY,
    RUNNER,
    App,
    Edit,
    Service,
    app_fault,
    in_site,
    regression,
    setup_fault,
    test_fault,
    wrong_test,
)

SETTINGS = "/srv/etc/radicale.conf"
STORE = "data/collection-root/ines"
SCRIPTS = "web/internal_data/js"
SERVER = ("radicale", "dav.test", "5232")
PAGE = (*SERVER, "frontend", "browser")

# fmt: off
INCIDENTS = (
    app_fault("permissions", "create", "After a restore the server may not write to the user's folder.", SERVER,
              ["permission denied", "errno 13"], before=f"chmod 555 {STORE}", at="No items"),
    app_fault("bad_data", "edit", "The properties file of another calendar was cut short, so no list can be made.",
              SERVER, ["failed to load properties", "unterminated string"], also=["setup"],
              before=f"truncate -s 20 {STORE}/away/.Radicale.props", at="card.hover"),
    app_fault("bad_data", "export", "The event's file is damaged, and the server leaves it out.", SERVER,
              ["skip broken item", "choir-1.ics"], also=["setup"],
              before=f"sed -i /^END:VEVENT/d {STORE}/choir/*.ics", at="Dress rehearsal"),
    app_fault("locked", "edit", "A backup holds the storage's lock, so writes wait until nginx gives up.", SERVER,
              ["upstream timed out", "504"], after="flock -s data/.Radicale.lock sleep 170 >/dev/null 2>&1 &",
              at="toHaveText('Thursdays"),
    app_fault("feature_setting", "delete", "The configuration forbids deleting collections.", SERVER,
              ["permit_delete_collection", "delete of collection is prevented"], also=["setup"],
              edit=Edit(SETTINGS, "[rights]", "[rights]\npermit_delete_collection = False"), at="['Rehearsals']"),
    app_fault("limits", "import", "The largest size of an item was given in kilobytes, and is read as bytes.", SERVER,
              ["> limit", "size 200"], edit=Edit(SETTINGS, "[server]", "[server]\nmax_resource_size = 100"),
              at="Uploaded Successfully"),
    app_fault("proxy", "edit", "nginx's list of allowed methods lacks PROPPATCH.", PROXY, ["405", "not allowed"],
              edit=in_site("if ($request_method !~ ^(GET|POST|PUT|DELETE|PROPFIND|MKCOL)$) { return 405; }"),
              at="toHaveText('Thursdays"),
    app_fault("headers", "create", "nginx drops the Authorization header, so the right password never arrives.",
              PROXY + SERVER, ["anonymous user", "authorization"],
              edit=Edit(NGINX, "proxy_read_timeout", 'proxy_set_header Authorization ""; proxy_read_timeout'),
              at="ines's Collections"),
    app_fault("assets", "import", "nginx serves the scripts itself, with no table of content types.", PROXY + PAGE,
              ["mime type", "module script"],
              edit=in_site(f"location /.web/js/ {{ types {{}} alias /srv/radicale/radicale/{SCRIPTS}/; }}"),
              at="fill('ines')"),
    regression("delete", "The handler calls a method that collections do not have.", SERVER,
               ["has no attribute"], "app/delete.py", "collection.delete(item_href)", "collection.remove(item_href)",
               at="['Rehearsals']"),
    regression("edit", "The handler keeps a property's old value, and reports success.", SERVER,
               ["mondays in the hall", "proppatch"], "app/proppatch.py", "all_props_with_remove[key] = value",
               "all_props_with_remove.setdefault(key, value)", at="toHaveText('Thursdays"),
    regression("import", "The import looks for events under a wrong name, and stores none.", SERVER,
               ["no items in collection", "getcontentcount"], "app/put.py",
               'for content in ("vevent", "vtodo", "vjournal"):', 'for content in ("event", "vtodo", "vjournal"):',
               at="3 items"),
    regression("export", "The server names a calendar's file as an address book's.", SERVER,
               ["rehearsals.vcf", "content-disposition"], "app/get.py", 'suffix = ".ics"', 'suffix = ".vcf"',
               at="suggestedFilename"),
    regression("create", "After saving, the page script calls a method that its cache does not have.", PAGE,
               ["clear is not a function"], f"{SCRIPTS}/scenes/CreateEditCollectionScene.js",
               "collectionsCache.invalidate();", "collectionsCache.clear();", at="No items"),
    regression("create", "The page script sends XML with a prefix that it does not declare.", PAGE,
               ["unbound prefix", "failed to parse xml", "card:addressbook"], f"{SCRIPTS}/api/api.js",
               "'<CR:addressbook />'", "'<CARD:addressbook />'", at="No items"),
    regression("export", "The page script puts the password of the download in a misnamed header.", PAGE,
               ["download failed", "anonymous user", "401", "authentication"], f"{SCRIPTS}/scenes/CollectionsScene.js",
               "'Authorization': auth", "'Authentication': auth", at="waitForEvent"),
    regression("delete", "The page renamed a field that its script still looks up, so the form never opens.", PAGE,
               ["confirmationtxt]"], "web/internal_data/index.html", 'data-name="confirmationtxt"',
               'data-name="confirmation"', at="fill('DELETE')"),
    wrong_test("missing_step", "delete", "A card's buttons show only under the pointer, and the test does not hover.",
               ["not visible", "hidden"], "  await holidays.hover();\n", "", at="getByTitle('Delete')"),
    wrong_test("wrong_input", "delete", "The test types the phrase in lower case.", ["please type"],
               "fill('DELETE')", "fill('delete')", at="['Rehearsals']"),
    wrong_test("bad_fixture", "import", "The test's calendar never closes its events.",
               ["bad put request", "wasn't closed"], r"\r\nEND:VEVENT\r\n`", r"\r\n`", also=["setup"],
               at="Uploaded Successfully"),
    wrong_test("ambiguous_locator", "import", "The page's hidden template has the same text.",
               ["strict mode", "2 elements"], "page.getByRole('listitem').getByText(", "page.getByText(",
               at="Uploaded Successfully"),
    test_fault("stale_test", "export", "The button 'Next' was reworded to 'Sign in'.", ["sign in"],
               edit=Edit("web/internal_data/index.html", ">Next<", ">Sign in<"), at="'Next'"),
    setup_fault("credentials", "edit", "The account's password was changed, and the test has the old one.",
                ["failed login attempt", "401"], also=["test"],
                edit=Edit("/srv/etc/users", "calendar-pass-1", "calendar-pass-2"), at="ines's Collections"),
    setup_fault("wrong_base_url", "create", "The base URL says https, and the port speaks plain HTTP.",
                ["err_ssl_protocol_error"], also=["test"], edit=Edit(RUNNER, "http://", "https://"), at="goto"),
)
# fmt: on

APP = App(
    name="radicale",
    url="http://dav.test:8080",
    debian="nginx",
    install=f"{sys.executable} -m pip install --target . radicale==3.9.4",
    source="radicale",
    files={
        SETTINGS: """[server]
hosts = 127.0.0.1:5232
[auth]
type = htpasswd
htpasswd_filename = /srv/etc/users
htpasswd_encryption = plain
[rights]
type = owner_only
[storage]
filesystem_folder = /srv/data
""",
        "/srv/etc/users": "ines:calendar-pass-1\n",
    },
    site="location / { proxy_pass http://127.0.0.1:5232; proxy_set_header Host $http_host; proxy_read_timeout 3s; }",
    services=(
        Service("radicale", 5232, f"env PYTHONPATH=/srv/radicale {sys.executable} -S -m radicale -C {SETTINGS}"),
    ),
    create="",
    seed=r"""
        put() {
          printf '%s\r\n' BEGIN:VCALENDAR VERSION:2.0 PRODID:seed "X-WR-CALNAME:$2" "X-WR-CALDESC:$3" BEGIN:VEVENT \
              UID:$1-1 DTSTAMP:20260101T000000Z DTSTART:20260402T180000Z "SUMMARY:$4" END:VEVENT END:VCALENDAR |
            curl -sS --fail-with-body -u ines:calendar-pass-1 -X PUT --data-binary @- dav.test:8080/ines/$1/
        }
        put choir Rehearsals 'Mondays in the hall' 'Dress rehearsal'
        put away Holidays 'Days off' Easter
    """,
    bystanders=("favicon", ".sharing"),
    incidents=INCIDENTS,
)
