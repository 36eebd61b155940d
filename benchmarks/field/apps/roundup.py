"""Roundup: TAL pages on Gunicorn, with SQLite, Redis and mail."""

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

PYTHON = f"env PYTHONPATH=/srv/roundup:/srv/etc {sys.executable} -S"
ADMIN = f"{PYTHON} -m roundup.scripts.roundup_admin -i /srv/roundup/tracker"
CONFIG = "/srv/roundup/tracker/config.ini"
SERVER = ("roundup", "issues.test", "gunicorn", "tracker")
DATABASE = (*SERVER, "sqlite", "database")

# fmt: off
INCIDENTS = (
    regression("file", "The auditor gives new issues the wrong first status.", SERVER, ["deferred"],
               "tracker/detectors/statusauditor.py", "db.status.lookup('unread')", "db.status.lookup('deferred')",
               at="option:checked"),
    regression("reply", "An inverted condition keeps a reply from changing the status.", SERVER, ["unread"],
               "tracker/detectors/statusauditor.py", "if current_status in fromstates",
               "if current_status not in fromstates", at="option:checked"),
    regression("reply", "The auditor unpacks three values from a pair.", SERVER, ["not enough values to unpack"],
               "tracker/detectors/messagesummary.py", "summary, content = ", "summary, content, signature = ",
               at="table.messages"),
    regression("search", "The search reads an attribute that the indexer does not have.", SERVER,
               ["max_length", "attributeerror"], "roundup/cgi/templating.py", "indexer.maxlength),",
               "indexer.max_length),", at="tr.navigation"),
    regression("search", "The list's footer counts one row too many.", SERVER, ["1..2 out of 1", "1..2"],
               "tracker/html/issue.index.html", "batch.start + batch.length -1", "batch.start + batch.length",
               at="tr.navigation"),
    regression("attach", "The download address lacks the slash before the file's name.", SERVER,
               ["file1client.txt"], "roundup/cgi/templating.py", "url = '%s%s/%s' % (self._classname",
               "url = '%s%s%s' % (self._classname", at="getByText('tunnel"),
    regression("attach", "The form lost its multipart encoding, so the browser sends only the file's name.", SERVER,
               ["file=client.txt", "x-www-form-urlencoded"], "tracker/html/issue.item.html",
               ' enctype="multipart/form-data"', "", at="table.files"),
    app_fault("dependency_down", "reply", "The mail server is down, so the notice of the reply cannot be sent.",
              (*SERVER, "mail", "smtp", "2525"), ["connection refused", "couldn't send email"], also=["setup"],
              after="stop mail", at="table.messages"),
    app_fault("limits", "search", "Redis, which holds sessions and form tokens, is at its memory limit.",
              (*SERVER, "redis"), ["maxmemory", "outofmemoryerror"],
              after="redis-cli config set maxmemory 1", at="__login_name"),
    app_fault("database_locked", "file", "A maintenance job holds a write lock on the database.", DATABASE,
              ["database is locked"], at=".ok-message",
              after="(seen 'POST /'; (echo 'BEGIN IMMEDIATE;'; sleep 60) | sqlite3 data/db/db -cmd '.timeout 5000') &"),
    app_fault("permissions", "attach", "The folder for uploaded files is not writable.", SERVER,
              ["permission denied", "permissionerror"], before="mkdir -p data/db/files/file; chmod 555 $_",
              at="table.files"),
    app_fault("proxy", "attach", "nginx limits request bodies to 16 KB.", PROXY, ["413", "too large"],
              edit=in_site("client_max_body_size 16k;"), at="table.files"),
    app_fault("proxy", "file", "nginx does not pass the Host header on, so the app refuses the form.", PROXY + SERVER,
              ["invalid host", "127.0.0.1:8917"], edit=Edit(NGINX, "proxy_set_header Host $http_host;", ""),
              at="Hello, mira"),
    app_fault("configuration", "search", "The word that is searched for was made a stop word.", SERVER,
              ["search_text=printer"], also=["setup"],
              edit=Edit(CONFIG, "[main]", "[main]\nindexer_stopwords = PRINTER"), at="tr.navigation"),
    app_fault("crash", "reply", "Gunicorn stops while the issue is open.", (*SERVER, "8917"),
              ["connection refused", "502"], at="table.messages",
              after="(seen 'GET /issue1'; kill -KILL $(cat run/gunicorn.pid) $(pgrep -P $(cat run/gunicorn.pid))) &"),
    wrong_test("ambiguous_locator", "file", "The test uses a link name that issues and keywords both have.",
               ["strict mode", "2 elements"], "page.goto('/issue?@template=item')",
               "page.getByRole('link', { name: 'Create New' }).click()", at="Create New"),
    wrong_test("missing_step", "file", "The test does not choose a priority.", ["priority not supplied"],
               "  await page.locator('[name=priority]').selectOption('urgent');\n", "", at=".ok-message"),
    wrong_test("wrong_locator", "search", "The test fills a hidden field of the search form.",
               ["not visible", "hidden"], "locator('#search-text')", "locator('#searchbox input').first()",
               at="#searchbox"),
    test_fault("stale_test", "reply", "The button was reworded to 'Save issue'.", ["save issue"],
               edit=Edit("roundup/cgi/templating.py", '"Submit Changes"', '"Save issue"'), at="Submit Changes"),
    test_fault("leftover_data", "file", "An earlier run left an issue, and the test expects a fixed number.",
               ["issue 5 created"], also=["setup"], at=".ok-message",
               before=f"{ADMIN} create issue title='Scanner skips pages' priority=urgent"),
    setup_fault("credentials", "attach", "The test account's password was changed.", ["invalid login"], also=["test"],
                before=f"{ADMIN} set user3 password=rotated-pass-2", at="Hello, mira"),
    setup_fault("nothing_at_address", "reply", "The base URL asks for HTTPS on a port that speaks HTTP.",
                ["err_ssl_protocol_error"], edit=Edit(RUNNER, "http://issues.test", "https://issues.test"), at="goto"),
)
# fmt: on

APP = App(
    name="roundup",
    url="http://issues.test:8080",
    debian="redis-server sqlite3 procps",
    install=f"""
        {sys.executable} -m pip install --target . roundup==2.6.0 gunicorn redis aiosmtpd
        cp -r share/roundup/templates/classic tracker
    """,
    source=".",
    files={
        CONFIG: """
[main]
database = /srv/data/db
password_pbkdf2_default_rounds = 10000
[tracker]
web = http://issues.test:8080/
[web]
debug = yes
secret_key = only-for-recordings-only-for-recordings-0123
[rdbms]
backend = sqlite
sqlite_timeout = 1
[sessiondb]
backend = redis
redis_url = redis://127.0.0.1:6379/0
[logging]
level = INFO
[mail]
domain = example.com
host = 127.0.0.1
port = 2525
""",
        "/srv/etc/wsgi.py": """
from roundup.cgi.wsgi_handler import RequestDispatcher

app = RequestDispatcher("/srv/roundup/tracker")
""",
    },
    site="location / { proxy_pass http://127.0.0.1:8917; proxy_set_header Host $http_host; }",
    services=(
        Service("redis", 6379, "redis-server --bind 127.0.0.1 --save ''"),
        Service("mail", 2525, f"{PYTHON} -u -m aiosmtpd -n -l 127.0.0.1:2525 -c aiosmtpd.handlers.Sink"),
        Service("gunicorn", 8917, f"{PYTHON} -m gunicorn -b 127.0.0.1:8917 wsgi:app"),
    ),
    create=f"mkdir data/db; {ADMIN} initialise admin-pass-1",
    seed=f"""
        {ADMIN} create user username=mira password=issues-pass-1 roles=User address=mira@example.com
        {ADMIN} create user username=omar roles=User address=omar@example.com
        for title in 'Printer jams on labels' 'VPN drops at noon' 'Badge reader is slow'; do
            {ADMIN} create issue title="$title" priority=bug nosy=omar
        done
    """,
    bystanders=("favicon",),
    incidents=INCIDENTS,
)
