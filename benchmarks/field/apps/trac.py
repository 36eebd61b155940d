"""Trac: Jinja pages and jQuery on its own Python server, with PostgreSQL and a mail server."""

import sys

from model import (
    NGINX,
    PROXY,
    RUNNER,
    App,
    Edit,
    Service,
    app_fault,
    regression,
    setup_fault,
    test_fault,
    wrong_test,
)

PYTHON = f"env PYTHONPATH=/srv/trac {sys.executable} -S"
POSTGRES = "/usr/lib/postgresql/15/bin"
SQL = f"{POSTGRES}/psql -q -h 127.0.0.1 -U postgres tracker -c"
SETTINGS = "/srv/data/env/conf/trac.ini"
SERVER = ("trac", "issues.test", "8000")
PAGE = (*SERVER, "frontend", "browser")
DATABASE = ("postgres", "database", "5432")

# fmt: off
INCIDENTS = (
    app_fault("dependency_down", "report", "The mail server is stopped, so the new ticket comes with a warning.",
              ("mail", "smtp", "2525"), ["connection refused", "smtp server connection error"], also=["setup"],
              after="stop mail KILL", at="#warning"),
    app_fault("bad_data", "report", "An import left the sequence of ticket numbers behind the table.",
              DATABASE + SERVER, ["duplicate key", "ticket_pkey"], also=["setup"],
              after=f"{SQL} 'ALTER SEQUENCE ticket_id_seq RESTART'", at="toHaveURL"),
    app_fault("missing_migration", "query", "The database is a version behind the code.", DATABASE + SERVER,
              ["needs to be upgraded"], also=["setup"],
              before=f"echo \"UPDATE system SET value = '44' WHERE name = 'database_version'\" | "
                     f"unprivileged {POSTGRES}/postgres --single -D data/pg tracker", at="logged in as"),
    app_fault("permissions", "close", "The database user lost the right to add rows to ticket_change.",
              DATABASE + SERVER, ["permission denied for table"],
              after=f"{SQL} 'REVOKE INSERT ON ticket_change FROM tracker'", at="#changelog"),
    app_fault("role", "wiki", "Signed-in users lost the right to create wiki pages.", SERVER,
              ["wiki_create", "privileges are required"], also=["setup"],
              after=f"{PYTHON} -m trac.admin.console data/env permission remove authenticated WIKI_CREATE",
              at="side-by-side"),
    app_fault("limits", "attach", "The largest size of an attachment was lowered to 16 KB.", SERVER,
              ["maximum attachment size"],
              edit=Edit(SETTINGS, "max_size = 262144\nmax_zip", "max_size = 16384\nmax_zip"),
              at="name: 'printer.txt' })"),
    app_fault("cookies", "close", "Cookies are marked Secure on a site without TLS, so the sign-in is not kept.",
              PAGE + PROXY, ["secure", "trac_auth"], also=["setup"],
              edit=Edit(SETTINGS, "secure_cookies = disabled", "secure_cookies = enabled"), at="logged in as"),
    app_fault("proxy", "attach", "nginx does not pass Host on, so the sign-in redirects to the server's own port.",
              PROXY + SERVER, ["127.0.0.1:8000"], edit=Edit(NGINX, "proxy_set_header Host $http_host;", ""),
              at="logged in as"),
    app_fault("configuration", "wiki", "The component that renders previews is switched off.", SERVER,
              ["no handler matched", "wiki_render"], also=["setup"],
              before=f"printf '[components]\\ntrac.wiki.web_api.* = disabled\\n' >> {SETTINGS}",
              at="name: 'First week'"),
    regression("attach", "The INSERT has one placeholder too few.", SERVER, ["not all arguments converted"],
               "attachment.py", "VALUES (%s,%s,%s,%s,%s,%s,%s)", "VALUES (%s,%s,%s,%s,%s,%s)",
               at="name: 'printer.txt' })"),
    regression("report", "The model asks for the last number of a table that does not exist.", SERVER + DATABASE,
               ["tickets_id_seq"], "ticket/model.py", "get_last_id(cursor, 'ticket')", "get_last_id(cursor, 'tickets')",
               at="toHaveURL"),
    regression("close", "The handler reads the comment from the wrong field, and saves the change without it.", SERVER,
               ["replaced the cable"], "ticket/web_ui.py", "req.args.get('comment')\n        cnum = ticket.save",
               "req.args.get('comments')\n        cnum = ticket.save", at="#changelog"),
    regression("query", "The query's SQL negates the wrong filters.", SERVER,
               ["scanner loses its link", "printer jams", "no tickets found", "0 matches"],
               "ticket/query.py", "(col, '!' if neg else ''), (value, ))", "(col, '' if neg else '!'), (value, ))",
               at="td.summary"),
    regression("close", "The template of a comment calls a helper that does not exist.", SERVER,
               ["wiki_to_markup", "undefinederror"], "ticket/templates/ticket_change.html",
               "wiki_to_html(context, change.comment,", "wiki_to_markup(context, change.comment,", at="#changelog"),
    regression("wiki", "The template's script inserts the rendered preview as text.", PAGE,
               ["<h1", "wiki_render"], "wiki/templates/wiki_edit.html", ".html(rendered)", ".text(rendered)",
               at="name: 'First week'"),
    regression("query", "The page script looks a field up by its position instead of its name.", PAGE,
               ["cannot read properties of undefined"], "htdocs/js/query.js",
               "properties[propertyName];\n      var table", "properties[this.selectedIndex];\n      var table",
               at="0_priority"),
    regression("attach", "The page script listens for the wrong event, so the button is never enabled.", PAGE,
               ["not enabled", "disabled"], "htdocs/js/trac.js", "determinant.change(toggleDisabled)",
               "determinant.select(toggleDisabled)", at="Add attachment"),
    wrong_test("wrong_input", "report", "The test picks a priority that the list never had.",
               ["did not find some options", "urgent"], "selectOption('critical')", "selectOption('urgent')",
               at="urgent"),
    wrong_test("own_mock", "query", "To be quick the test blocks all static files, which takes the scripts too.",
               ["route", "abort"], "  await page.goto('/query",
               "  await page.route('**/chrome/**', route => route.abort());\n  await page.goto('/query",
               at="0_priority"),
    wrong_test("no_wait", "wiki", "The test looks at the preview at once, before it has been fetched.",
               ["isvisible", "tobevisible"],
               "await expect(page.locator('#preview').getByRole('heading', { name: 'First week' })).toBeVisible()",
               "expect(await page.locator('#preview').getByRole('heading', { name: 'First week' }).isVisible())"
               ".toBe(true)", at="isVisible"),
    wrong_test("wrong_locator", "close", "The action is a radio button, not a checkbox.", ["radio"],
               "getByLabel('resolve', { exact: true })", "getByRole('checkbox', { name: 'resolve', exact: true })",
               at="checkbox"),
    test_fault("leftover_data", "report", "Another test left a ticket, and this one expects a fixed number.",
               ["ticket/5"], also=["setup"],
               after=f"{SQL} \"INSERT INTO ticket (summary, status, time, changetime) VALUES ('Smoke', 'new', 1, 1)\"",
               at="toHaveURL"),
    setup_fault("nothing_at_address", "close", "The base URL has a port on which nothing listens.",
                ["err_connection_refused"], also=["test"], edit=Edit(RUNNER, ":8080", ":8088"), at="goto('/login')"),
    setup_fault("no_browser", "query", "The configuration names a browser that the machine does not have.",
                ["executable doesn't exist", "/opt/chromium/chrome"],
                edit=Edit(RUNNER, "/usr/bin/chromium-headless-shell", "/opt/chromium/chrome")),
)
# fmt: on

APP = App(
    name="trac",
    url="http://issues.test:8080",
    debian="postgresql-15",
    install=f"{sys.executable} -m pip install --target . trac==1.6 'setuptools<80' psycopg2-binary aiosmtpd",
    source="trac",
    files={
        "/srv/etc/htpasswd": "omar:{SHA}u48pPuVFPsubxjhbTnnZx4r7cYY=\n",
        "/srv/etc/initial.ini": """[logging]
log_type = stderr
log_level = WARNING
log_format = %(asctime)s Trac[%(module)s] %(levelname)s: %(message)s
[notification]
smtp_enabled = true
smtp_server = 127.0.0.1
smtp_port = 2525
smtp_always_cc = warehouse@example.com
[trac]
auto_preview_timeout = 0.5
base_url = http://issues.test:8080
""",
        "/srv/etc/seed.py": """
from trac.env import Environment
from trac.ticket.model import Ticket
env = Environment("/srv/data/env")
tickets = {"Scanner loses its link": "major", "Printer jams": "major", "Typo on the packing slip": "minor"}
for summary, priority in tickets.items():
    ticket = Ticket(env)
    ticket.populate({"summary": summary, "priority": priority, "reporter": "lena", "status": "new"})
    ticket.insert()
""",
    },
    site="""
        location /chrome/common/ { alias /srv/trac/trac/htdocs/; expires 1h; }
        location / { proxy_pass http://127.0.0.1:8000; proxy_set_header Host $http_host; }
    """,
    services=(
        Service("postgres", 5432, f"{POSTGRES}/postgres -D /srv/data/pg -k /srv/run -h 127.0.0.1"),
        Service("mail", 2525, f"{PYTHON} -u -m aiosmtpd -n -l 127.0.0.1:2525 -c aiosmtpd.handlers.Sink"),
        Service(
            "trac",
            8000,
            f"{PYTHON} -m trac.web.standalone -s -b 127.0.0.1 -p 8000 --basic-auth=*,/srv/etc/htpasswd,staff data/env",
        ),
    ),
    create=f"""
        unprivileged {POSTGRES}/initdb -U postgres -A trust --no-sync data/pg
        unprivileged {POSTGRES}/pg_ctl -D data/pg -o '-k /srv/run -h 127.0.0.1' -l tmp/pg.log start
        {POSTGRES}/psql -h 127.0.0.1 -U postgres -c 'CREATE USER tracker' -c 'CREATE DATABASE tracker OWNER tracker'
        {PYTHON} -m trac.admin.console data/env initenv Warehouse postgres://tracker@127.0.0.1/tracker \\
            --config=etc/initial.ini
        {PYTHON} etc/seed.py
        unprivileged {POSTGRES}/pg_ctl -D data/pg stop
    """,
    seed="",
    bystanders=("favicon", "your_project_logo"),
    incidents=INCIDENTS,
)
