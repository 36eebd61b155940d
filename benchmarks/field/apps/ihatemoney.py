"""I Hate Money: Flask pages on gunicorn, with PostgreSQL and a mail server."""

import sys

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

PYTHON = f"env PYTHONPATH=/srv/ihatemoney:/srv/etc {sys.executable} -S"
POSTGRES = "/usr/lib/postgresql/15/bin"
SQL = f"{POSTGRES}/psql -q -h 127.0.0.1 -U postgres money -c"
SETTINGS = "/srv/etc/ihatemoney.cfg"
SERVER = ("ihatemoney", "money.test", "gunicorn", "flask")
PAGE = (*SERVER, "frontend", "browser")
DATABASE = ("postgres", "database", "5432")

# fmt: off
INCIDENTS = (
    app_fault("dependency_down", "bill", "PostgreSQL was shut down while the test was filling in the bill.",
              DATABASE, ["administrator command", "shutdown request"], also=["setup"],
              after="(seen 'GET /flat/ '; stop postgres INT) &", at="The bill has been added"),
    app_fault("dependency_down", "invite", "The mail server is not running.", (*SERVER, "mail", "smtp"),
              ["error while trying to send"], also=["setup"], after="stop mail", at="Your invitations have been sent"),
    app_fault("database_read_only", "bill", "The database was left read-only, as after a failover.", DATABASE,
              ["read-only transaction"],
              before="echo 'default_transaction_read_only = on' >> /srv/data/pg/postgresql.conf",
              at="The bill has been added"),
    app_fault("database_locked", "bill", "Another session holds a lock on the bill table.", DATABASE,
              ["still waiting", "holding the lock", "rowexclusivelock"],
              after=f"{SQL} 'BEGIN; LOCK bill IN SHARE MODE; SELECT pg_sleep(90)' &", at="The bill has been added"),
    app_fault("missing_migration", "filter", "The column bill.external_link was never added.", SERVER + DATABASE,
              ["external_link does not exist", "undefinedcolumn"], also=["setup"],
              after=f"{SQL} 'ALTER TABLE bill DROP external_link'", at="Toggle filters"),
    app_fault("permissions", "invite", "The app's role may not insert into the person table.", SERVER + DATABASE,
              ["permission denied for table"], after=f"{SQL} 'REVOKE INSERT ON person FROM money'", at=".flash"),
    app_fault("bad_data", "api", "A restore left the bills' sequence behind the rows.", SERVER + DATABASE,
              ["duplicate key", "bill_pkey"], also=["setup"], after=f"{SQL} 'ALTER SEQUENCE bill_id_seq RESTART'",
              at="status"),
    app_fault("cookies", "filter", "The session cookie is marked Secure on a plain HTTP site.", SERVER + PROXY,
              ["csrf", "secure;"], also=["setup"], edit=Edit(SETTINGS, "SECURE = False", "SECURE = True"),
              at="toHaveURL"),
    app_fault("csp", "api", "nginx adds a policy that forbids the page's inline scripts.", PAGE + PROXY,
              ["content security policy", "script-src"],
              edit=in_site("add_header Content-Security-Policy \"script-src 'self'\";"),
              at="getByRole('button', { name: /sure/i })"),
    app_fault("assets", "filter", "Bootstrap's script is missing from the release.", PAGE + PROXY,
              ["bootstrap.min.js", "dropdown is not a function"],
              before="rm /srv/ihatemoney/ihatemoney/static/js/bootstrap.min.js", at="grocer"),
    app_fault("proxy", "settle", "nginx points at the wrong upstream port.", PROXY + SERVER,
              ["connection refused", "8001"], also=["setup"], edit=Edit(NGINX, ":8000", ":8001"), at="Private code"),
    regression("bill", "The view calls a form method that does not exist.", SERVER, ["to_bill"],
               "web.py", "db.session.add(form.export(g.project))", "db.session.add(form.to_bill(g.project))",
               at="The bill has been added"),
    regression("bill", "Each share of a bill is not divided by the total weight.", SERVER, ["-54.00"],
               "models.py", "spent[ower.id] += ower.weight * bill.converted_amount / total_weight",
               "spent[ower.id] += ower.weight * bill.converted_amount", at="+22.00"),
    regression("filter", "The search became case-sensitive.", SERVER, ["no bills", "nothing to list"],
               "web.py", "Bill.what.ilike(", "Bill.what.like(", at="toHaveCount(1)"),
    regression("settle", "The template links to a view that does not exist.", SERVER, ["main.add_settlement"],
               "templates/settle_bills.html", ".add_settlement_bill", ".add_settlement", at="toHaveText([/Chloe"),
    regression("settle", "The settlement form lost its CSRF field.", SERVER, ["csrf token is missing"],
               "templates/settle_bills.html", "{{ settlement_form.csrf_token }}", "{{ settlement_form.csrf }}",
               at="toHaveCount(0)"),
    regression("settle", "Members are indexed by name and looked up by id.", SERVER, ["keyerror"],
               "models.py", "{person.id: person for person in", "{person.name: person for person in",
               at="toHaveText([/Chloe"),
    regression("invite", "The page calls the tag plug-in by a wrong name.", PAGE, ["tagsinput is not a function"],
               "templates/send_invites.html", ".tagsInput(", ".tagsinput(", at="#emails_tag"),
    wrong_test("ambiguous_locator", "bill", "'Submit' also matches 'Submit and add a new one'.",
               ["strict mode", "2 elements", "submit and add a new one"], "'Submit', exact: true", "'Submit'",
               at="Submit"),
    wrong_test("wrong_locator", "invite", "'Invite people' is a link, not a button.", ["link"],
               "'link', { name: 'Invite people'", "'button', { name: 'Invite people'", at="Invite people"),
    wrong_test("wrong_expectation", "filter", "The test expects an address without the final slash.",
               ["8080/flat/"], r"/\/flat\/$/", "'/flat'", at="toHaveURL"),
    wrong_test("api_misuse", "bill", "The test calls fill on a select.", ["not an <input>"],
               "selectOption({ label: 'Chloe' })", "fill('Chloe')", at="Who paid?"),
    wrong_test("missing_step", "filter", "The test does not unfold the filters before it types in them.",
               ["not visible", "hidden"],
               "  await page.getByRole('button', { name: 'Toggle filters' }).click();\n", "", at="grocer"),
    wrong_test("bad_fixture", "api", "The test posts a bill without its payer.", ["this field is required", "payer"],
               "payer: 2", "paid_by: 2", at="status"),
    wrong_test("own_mock", "filter", "The test's own route blocks jQuery with the other minified scripts.",
               ["jquery-3.6.0.min.js", "abort"], "async function openProject(page) {",
               "async function openProject(page) {\n  await page.route('**/*.min.js', route => route.abort());",
               at="grocer"),
    test_fault("leftover_data", "invite", "An earlier run already added Dmitri.", ["already have this participant"],
               also=["setup"],
               after="curl -sf -u flat:correct-horse money.test:8080/api/projects/flat/members -d name=Dmitri",
               at=".flash"),
    test_fault("stale_test", "settle", "The button was reworded to 'Record settlement'.", ["record settlement"],
               edit=Edit("templates/settle_bills.html", "Register settlement", "Record settlement"),
               at="Register settlement"),
    test_fault("stale_test", "invite", "The placeholder was reworded to 'Add a participant'.", ["add a participant"],
               edit=Edit("templates/forms.html", 'placeholder=_("Add participant")',
                         'placeholder=_("Add a participant")'), at="Add participant"),
    setup_fault("credentials", "settle", "The test's private code is out of date.", ["not the right one"],
                also=["test"], edit=Edit(SPEC, "fill('correct-horse')", "fill('battery-staple')"), at="toHaveURL"),
    setup_fault("nothing_at_address", "bill", "The base URL has a port where nothing listens.",
                ["err_connection_refused"], edit=Edit(RUNNER, ":8080", ":3000"), at="/authenticate?project_id=flat"),
    setup_fault("no_browser", "filter", "Playwright's own browser was never installed.",
                ["executable doesn't exist", "playwright install"],
                edit=Edit(RUNNER, "executablePath: '/usr/bin/chromium-headless-shell',", "")),
    harmless("bill", "A monitor polls a wrong address, and a job sends a bad query.",
             after=f"for i in $(seq 12); do curl -s money.test:8080/static/health.txt; {SQL} 'TABLE metrics' || true;"
                   " sleep 1; done >/dev/null 2>&1 &"),
)
# fmt: on

APP = App(
    name="ihatemoney",
    url="http://money.test:8080",
    debian="postgresql-15",
    install=f"{sys.executable} -m pip install --target . ihatemoney==7.2.1 gunicorn psycopg2-binary aiosmtpd",
    source="ihatemoney",
    files={
        SETTINGS: """
SQLALCHEMY_DATABASE_URI = "postgresql+psycopg2://money@127.0.0.1/money"
SECRET_KEY = "only-for-recordings"
SESSION_COOKIE_SECURE = False
MAIL_SERVER, MAIL_PORT = "127.0.0.1", 2525
""",
        # No setting turns off the look-up of exchange rates.
        "/srv/etc/wsgi.py": """
from ihatemoney.currency_convertor import CurrencyConverter
CurrencyConverter.api_url = "http://127.0.0.1:8099/exchangerates"
from ihatemoney.wsgi import application
""",
    },
    site="""
        location /static/ { root /srv/ihatemoney/ihatemoney; }
        location / { proxy_pass http://127.0.0.1:8000; proxy_set_header Host $http_host; proxy_read_timeout 5s; }
    """,
    services=(
        Service("postgres", 5432, f"{POSTGRES}/postgres -D /srv/data/pg -k /srv/run -h 127.0.0.1 -c log_lock_waits=on"),
        Service("mail", 2525, f"{PYTHON} -u -m aiosmtpd -n -l 127.0.0.1:2525 -c aiosmtpd.handlers.Sink"),
        Service(
            "ihatemoney",
            8000,
            f"env IHATEMONEY_SETTINGS_FILE_PATH={SETTINGS} {PYTHON} -m gunicorn --preload -b 127.0.0.1:8000 wsgi",
        ),
    ),
    create=f"""
        unprivileged {POSTGRES}/initdb -U postgres -A trust --no-sync data/pg
        printf 'CREATE USER money\\nCREATE DATABASE money OWNER money\\n' |
            unprivileged {POSTGRES}/postgres --single -D data/pg postgres
    """,
    seed="""
        post() { curl -sS --fail-with-body -u flat:correct-horse money.test:8080/api/projects$1 -d "$2"; }
        post '' 'name=Flat 3B&id=flat&password=correct-horse&contact_email=flat@example.com'
        for name in Alice Bob Chloe; do post /flat/members name=$name; done
        post /flat/bills 'date=2026-03-02&what=Groceries&payer=1&amount=60&payed_for=1&payed_for=2&payed_for=3'
        post /flat/bills 'date=2026-03-05&what=Internet&payer=2&amount=30&payed_for=1&payed_for=2&payed_for=3'
    """,
    bystanders=("favicon", "exchangerates", "8099"),
    incidents=INCIDENTS,
)
