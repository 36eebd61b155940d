"""django-helpdesk: Django pages on gunicorn, with PostgreSQL, a mail server and a chat service that takes webhooks."""

import sys

from model import (
    NGINX,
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

PYTHON = f"env PYTHONPATH=/srv/helpdesk:/srv/etc DJANGO_SETTINGS_MODULE=desk_settings {sys.executable} -S"
POSTGRES = "/usr/lib/postgresql/15/bin"
SQL = f"{POSTGRES}/psql -q -h 127.0.0.1 -U postgres desk -c"
SETTINGS = "/srv/etc/desk_settings.py"
SERVER = ("helpdesk", "desk.test", "gunicorn", "django")
PAGE = (*SERVER, "frontend", "browser")
DATABASE = ("postgres", "database", "5432")
# Steps that several faults break.
SIGNED_IN, REPORTED, RESOLVED = "#userDropdown", "[Open]", "Open to Resolved"
FOUND, TAKEN, ATTACHED, READ = ".tickettitle", "Noor Haddad", "getAttribute", "toContainText('Radiator"


def setting(line: str) -> Edit:
    return Edit(SETTINGS, "SITE_ID = 1", f"SITE_ID = 1\n{line}")


# fmt: off
INCIDENTS = (
    regression("report", "The customer's address goes into the redirect unescaped, so its plus is read as a space.",
               SERVER, ["email=kim+office", "without a secret key", "permissiondenied"], "views/public.py",
               "quote(ticket.submitter_email)", "ticket.submitter_email", at=REPORTED),
    regression("report", "A new ticket starts as reopened.", SERVER, ["reopened"], "forms.py",
               "status=Ticket.OPEN_STATUS,", "status=Ticket.REOPENED_STATUS,", at=REPORTED),
    regression("resolve", "The page asks for a prepared reply with a parameter that the view does not read.", PAGE,
               ["/raw/preset/", "pk=1"], "templates/helpdesk/ticket.html", '?id=" + preset', '?pk=" + preset',
               at="#commentBox"),
    regression("resolve", "The history keeps the old status as its number, not its name.", SERVER,
               ["from 1 to resolved", "status from 1"], "update_ticket.py", "old_value=old_status_str,",
               "old_value=old_status,", at=RESOLVED),
    regression("take", "The search of titles became case-sensitive, and misses one ticket.", SERVER,
               ["printer jams on tray two", "recordsfiltered"], "query.py", "Q(title__icontains=subsearch)",
               "Q(title__contains=subsearch)", at=FOUND),
    regression("take", "The list's data holds the method that gives the owner's name, not its result.", SERVER,
               ["not json serializable", "object of type method"], "serializers.py",
               "return obj.assigned_to.get_full_name()", "return obj.assigned_to.get_full_name", at=TAKEN),
    regression("take", "The table reads a ticket's title from a field that the rows do not have.", PAGE,
               ["1. undefined", "3. undefined"], "templates/helpdesk/ticket_list.html", "htmlEntities(row.title)",
               "htmlEntities(row.subject)", at=FOUND),
    regression("take", "The note of a bulk assignment has a placeholder that is given no value.", SERVER,
               ["keyerror", "assigned to {owner}"], "views/staff.py", "Assigned to {username} in bulk",
               "Assigned to {owner} in bulk", at=TAKEN),
    regression("attach", "The upload's type is read from an attribute that Django's files do not have.", SERVER,
               ["no attribute 'mimetype'", "attributeerror"], "lib.py", "mime_type=attached.content_type",
               "mime_type=attached.mimetype", at=ATTACHED),
    regression("attach", "The link to an attachment is its name in storage, without the media prefix.", PAGE,
               ["/helpdesk/attachments/", "not found"], "templates/helpdesk/include/attachment_list_item.html",
               "attachment.file.url", "attachment.file.name", at=READ),
    app_fault("dependency_down", "report", "The chat service that is told of new tickets is stopped.",
              ("chat", "8100", *SERVER), ["connection refused", "/hooks/new-ticket", "port=8100"], also=["setup"],
              at=REPORTED, after="stop chat"),
    app_fault("bad_data", "report", "A restore left the tickets' sequence behind the rows in the table.",
              DATABASE + SERVER, ["duplicate key", "helpdesk_ticket_pkey", "already exists"], also=["setup"],
              at=REPORTED, after=f"{SQL} 'ALTER SEQUENCE helpdesk_ticket_id_seq RESTART'"),
    app_fault("bad_data", "report", "An administrator put an unknown filter in the confirmation mail's template.",
              SERVER, ["invalid filter", "templatesyntaxerror", "capitalize"], also=["setup"], at=REPORTED,
              after=f"""{SQL} "UPDATE helpdesk_emailtemplate SET plain_text = '{{{{ ticket.title|capitalize }}}}'
                        WHERE template_name = 'newticket_submitter'" """),
    app_fault("configuration", "attach", "The list of allowed attachments was cut down to PDF files and pictures.",
              SERVER, ["unsupported file extension", "extension: .txt"], also=["setup"], at=ATTACHED,
              edit=setting('HELPDESK_VALID_EXTENSIONS = [".pdf", ".png"]')),
    app_fault("assets", "resolve", "The pages take jQuery and Bootstrap from a CDN that this network cannot reach.",
              (*PAGE, "jsdelivr"), ["cdn.jsdelivr.net", "err_name_not_resolved", "$ is not defined"], also=["setup"],
              at="#commentBox", edit=setting("HELPDESK_USE_CDN = True")),
    app_fault("proxy", "resolve", "nginx passes the host without its port, so Django distrusts the form's origin.",
              PROXY + SERVER, ["origin checking failed", "csrf verification failed", "trusted origins"],
              also=["setup"], at=SIGNED_IN, edit=Edit(NGINX, "Host $http_host", "Host $host")),
    app_fault("proxy", "attach", "The alias of the media folder lacks its last slash.", PROXY,
              ["/srv/data/mediahelpdesk", "no such file or directory"], also=["setup"], at=READ,
              edit=Edit(NGINX, "/srv/data/media/;", "/srv/data/media;")),
    app_fault("limits", "take", "nginx's header buffers are too small for the long address of the table's data.",
              PROXY, ["414", "request-uri too large", "error fetching tickets"], also=["setup"], at=FOUND,
              edit=in_site("large_client_header_buffers 4 2k;")),
    wrong_test("ambiguous_locator", "take", "The test looks for 'Go' in the whole page, where the search has one too.",
               ["strict mode violation", "resolved to 2 elements"], "locator('#actions-dropdown').getByRole",
               "getByRole", at="'Go'"),
    wrong_test("missing_step", "resolve", "The test does not open the tab that holds the reply form.",
               ["not visible", "id_preset"], "1/');\n  await page.locator('#respond-tab').click();", "1/');",
               at="Pre-set Reply"),
    wrong_test("wrong_input", "report", "The test's address has no top-level domain, which only the server refuses.",
               ["enter a valid email address", "kim+office@tenant"], "@tenant.example", "@tenant", at=REPORTED),
    test_fault("stale_test", "report", "The queue 'Facilities' was renamed to 'Building services'.",
               ["building services", "did not find some options"], also=["setup"], at="Facilities",
               after=f"""{SQL} "UPDATE helpdesk_queue SET title = 'Building services' WHERE id = 2" """),
    test_fault("leftover_data", "resolve", "An earlier run made the ticket depend on an open one, so it is locked.",
               ["not enabled", "cannot be resolved or closed", "disabled"], also=["setup"], at="'radio'",
               after=f"{SQL} 'INSERT INTO helpdesk_ticketdependency (ticket_id, depends_on_id) VALUES (1, 3)'"),
    setup_fault("wrong_base_url", "report", "The base address is the loopback's, which is not an allowed host.",
                ["invalid http_host header", "allowed_hosts", "disallowedhost"], also=["app"], component=SERVER,
                at="Facilities", edit=Edit(RUNNER, "desk.test", "127.0.0.1")),
    setup_fault("locale", "take", "The runner's browser asks for German, and the pages are translated.",
                ["benutzername", "de-de"], also=["test"], at="Username", edit=Edit(RUNNER, "en-US", "de-DE")),
    harmless("report", "A reporting job keeps asking the database for a view that was dropped.",
             after=f"(while sleep 0.7; do {SQL} 'SELECT * FROM weekly_backlog' &> /dev/null || true; done) &"),
    harmless("take", "A monitor asks for the page by the server's address, and is refused each time.",
             after="(while sleep 0.7; do curl -s -o /dev/null 127.0.0.1:8080/; done) &"),
)
# fmt: on

APP = App(
    name="helpdesk",
    url="http://desk.test:8080",
    debian="postgresql-15",
    install=f"""
        {sys.executable} -m pip install --target . django-helpdesk==2.6.1 django==5.2.20 gunicorn psycopg2-binary \\
            aiosmtpd
    """,
    source="helpdesk",
    files={
        SETTINGS: """
SECRET_KEY = "only-for-recordings"
ALLOWED_HOSTS = ["desk.test"]
ROOT_URLCONF = "desk_urls"
SITE_ID = 1
CONTRIB = "admin auth contenttypes sessions sites messages staticfiles humanize"
INSTALLED_APPS = [*(f"django.contrib.{name}" for name in CONTRIB.split()), "rest_framework", "helpdesk"]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
TEMPLATES = [{
    "BACKEND": "django.template.backends.django.DjangoTemplates",
    "APP_DIRS": True,
    "OPTIONS": {"context_processors": [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
    ]},
}]
DATABASES = {
    "default": {"ENGINE": "django.db.backends.postgresql", "HOST": "127.0.0.1", "NAME": "desk", "USER": "desk"}
}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
LOGIN_URL = "/login/"
STATIC_URL, MEDIA_URL, MEDIA_ROOT = "/static/", "/media/", "/srv/data/media"
EMAIL_HOST, EMAIL_PORT = "127.0.0.1", 2525
HELPDESK_TEAMS_MODE_ENABLED = False
HELPDESK_GET_NEW_TICKET_WEBHOOK_URLS = lambda: ["http://127.0.0.1:8100/hooks/new-ticket"]
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "INFO"},
}
""",
        "/srv/etc/desk_urls.py": """from django.contrib import admin
from django.urls import include, path
urlpatterns = [
    path("admin/", admin.site.urls), path("i18n/", include("django.conf.urls.i18n")), path("", include("helpdesk.urls"))
]
""",
        "/srv/etc/chat.py": """from http.server import BaseHTTPRequestHandler, HTTPServer
class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()
HTTPServer(("127.0.0.1", 8100), Hook).serve_forever()
""",
        "/srv/etc/seed.py": """from django.contrib.auth.models import User
from helpdesk.models import PreSetReply, Queue, Ticket
User.objects.create_user(
    "noor", "noor@desk.example", "first-line-1", first_name="Noor", last_name="Haddad", is_staff=True
)
it, facilities = (
    Queue.objects.create(title=title, slug=title.lower(), allow_public_submission=True, email_address="q@desk.example")
    for title in ("Computers", "Facilities")
)
for queue, title in (it, "Printer jams on tray two"), (facilities, "Cold meeting room"), (it, "Toner for the printer"):
    Ticket.objects.create(queue=queue, title=title, description="Since Monday.", submitter_email="lee@tenant.example")
PreSetReply.objects.create(name="Part replaced", body="We replaced the part. Please try again.")
""",
    },
    site="""
        location /static/ { root /srv/helpdesk/helpdesk; }
        location /media/ { alias /srv/data/media/; }
        location / { proxy_pass http://127.0.0.1:8000; proxy_set_header Host $http_host; }
    """,
    services=(
        Service("postgres", 5432, f"{POSTGRES}/postgres -D /srv/data/pg -k /srv/run -h 127.0.0.1"),
        Service("mail", 2525, f"{PYTHON} -u -m aiosmtpd -n -l 127.0.0.1:2525 -c aiosmtpd.handlers.Sink"),
        Service("chat", 8100, "python3 -u etc/chat.py"),
        Service("helpdesk", 8000, f"{PYTHON} -m gunicorn -b 127.0.0.1:8000 'django.core.wsgi:get_wsgi_application()'"),
    ),
    create=f"""
        mkdir data/media
        unprivileged {POSTGRES}/initdb -U postgres -A trust --no-sync data/pg
        printf 'CREATE USER desk\\nCREATE DATABASE desk OWNER desk\\n' |
            unprivileged {POSTGRES}/postgres --single -D data/pg postgres
    """,
    seed=f"""
        {PYTHON} -m django migrate -v 0
        {PYTHON} -m django loaddata emailtemplate
        {PYTHON} -m django shell -c 'import seed'
    """,
    bystanders=("favicon",),
    incidents=INCIDENTS,
)
