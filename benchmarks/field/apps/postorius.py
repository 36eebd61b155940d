"""Postorius: Django pages with Bootstrap and jQuery, over the REST API of Mailman's core, which uses PostgreSQL."""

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

SETTINGS = "/srv/etc/settings.py"
CORE_CONFIG = "/srv/etc/mailman.cfg"
PYTHON = (
    "env PYTHONPATH=/srv/postorius:/srv/etc DJANGO_SETTINGS_MODULE=settings "
    f"MAILMAN_CONFIG_FILE={CORE_CONFIG} {sys.executable} -S"
)
POSTGRES = "/usr/lib/postgresql/15/bin"
SQL = f"{POSTGRES}/psql -q -h 127.0.0.1 -U postgres mailman -c"
ACCOUNTS = "python3 -c 'import sqlite3, sys; sqlite3.connect(\"data/web.db\").executescript(sys.argv[1])'"
REST = "curl -fsS -o /dev/null -u restadmin:restpass http://127.0.0.1:8001/3.1"
SERVER = ("postorius", "lists.test", "django", "gunicorn", "8000")
PAGE = (*SERVER, "frontend", "browser")
CORE = ("mailman", "8001")
DATABASE = ("postgres", "database", "5432")
# Steps that several faults break.
SIGNED_IN, CREATED, SUBSCRIBED, MEMBERS = "'Domains'", "List created", "has been subscribed", "['Uma Rao'"
FOUND, REMOVED, READ, ACCEPTED = "/greta@oldmail/", "/ilse@post", "tuned on Friday", "was accepted"

# fmt: off
INCIDENTS = (
    regression("create", "The view reads the owner from a field that the form does not have.", SERVER,
               ["keyerror", "owner_address"], "views/list.py", "add_owner(form.cleaned_data['list_owner'])",
               "add_owner(form.cleaned_data['owner_address'])", at=CREATED),
    regression("create", "The summary's template reads the description from the list instead of its settings.", PAGE,
               ["planning the spring tour"], "templates/postorius/lists/summary.html",
               "{{ list.settings.description }}", "{{ list.short_description }}", at="getByRole('main')"),
    regression("subscribe", "The view takes the name for the address, and the address for the name.", SERVER,
               ["uma rao is not valid"], "views/list.py",
               "display_name, address = email.utils.parseaddr(data)\n                    validate_email(address)\n"
               "                    p_v",
               "address, display_name = email.utils.parseaddr(data)\n                    validate_email(address)\n"
               "                    p_v", at=SUBSCRIBED),
    regression("subscribe", "The view reads 'verified' from the wrong box, so the subscriptions stay pending.", SERVER,
               ["may be pending", "pre_verified"], "views/list.py", "p_v = form.cleaned_data['pre_verified']",
               "p_v = form.cleaned_data['invitation']", at=MEMBERS),
    regression("subscribe", "The menu's template names an address that does not exist.", SERVER,
               ["noreversematch", "reverse for 'list_ban'"], "templates/postorius/menu/list_nav.html",
               "{% url 'list_bans' list.list_id %}", "{% url 'list_ban' list.list_id %}", at="Mass operations"),
    regression("remove", "The search only matches the start of an address.", SERVER,
               ["no members were found", "oldmail*"], "views/list.py", "'*{}*'.format(query)", "'{}*'.format(query)",
               at=FOUND),
    regression("remove", "The script of 'select all' looks for a class that the rows' boxes do not have.", PAGE,
               ["members-checkbox", "member-checkbox"], "templates/postorius/lists/members.html",
               "$('.member-checkbox')", "$('.members-checkbox')", at=REMOVED),
    regression("moderate", "The script leaves the placeholder 0 in the address of a held message.", PAGE,
               ["held_message/0/"], "static/postorius/js/held_messages.js",
               "rest_url.length - 2", "rest_url.length", at=READ),
    regression("moderate", "The view sends the message under another key than the script reads.", PAGE,
               ["reading 'body'"], "views/rest.py", "response_data['msg'] =", "response_data['message'] =", at=READ),
    regression("moderate", "Accepting a message defers it, so it stays in the queue.", SERVER,
               ["piano for the concert"], "views/list.py", "mailing_list.accept_message(msg.request_id)",
               "mailing_list.defer_message(msg.request_id)", at="Cheap watches"),
    app_fault("dependency_down", "create", "Mailman's core is stopped.", CORE,
              ["connection refused", "rest api not available"], also=["setup"], at="Create New List",
              after="stop mailman"),
    app_fault("dependency_down", "remove", "PostgreSQL, behind Mailman's core, is stopped.", DATABASE,
              ["connection refused", "shut down", "administrator command"], also=["setup"], at="Search box",
              after="stop postgres INT"),
    app_fault("configuration", "subscribe", "The core's API password was changed, and Postorius has the old one.",
              CORE + SERVER, ["401", "unauthorized", "authorization failed"], also=["setup"],
              at="Mass operations", edit=Edit(CORE_CONFIG, "workers: 1", "workers: 1\nadmin_pass: changed-in-march")),
    app_fault("permissions", "create", "The core may not write the mail server's routing tables.", CORE,
              ["permission denied", "postfix_lmtp"], also=["setup"], at=CREATED, after="chmod a-w data/core/data"),
    app_fault("bad_data", "moderate", "A clean-up job deleted the files of the held messages.", CORE + SERVER,
              ["has been lost"], also=["setup"], at=READ,
              before="rm -r data/core/messages/*"),
    app_fault("missing_migration", "remove", "The core's member table lacks a column that a migration adds.",
              DATABASE + CORE, ["bounce_score does not exist", "undefinedcolumn"], also=["setup"], at="Search box",
              after=f"{SQL} 'ALTER TABLE member DROP COLUMN bounce_score'"),
    app_fault("proxy", "subscribe", "nginx serves Bootstrap's scripts from a folder of an older release.", PROXY,
              ["no such file", "bootstrap.bundle.min.js"], also=["setup"], at="'Mass subscribe'",
              edit=in_site("location /static/postorius/libs/bootstrap/js/ { alias /srv/postorius-1.3.8/js/; }")),
    app_fault("proxy", "remove", "nginx drops the query of every address, so the index redirects without end.",
              PROXY + SERVER, ["err_too_many_redirects", "all-lists"], also=["setup"], at=SIGNED_IN,
              edit=Edit(NGINX, "127.0.0.1:8000;", "127.0.0.1:8000$uri;")),
    wrong_test("wrong_test_data", "create", "The test's list name has a space in it.", ["valid listname"],
               "fill('tour')", "fill('spring tour')", at=CREATED),
    wrong_test("missing_step", "create", "The test picks no mail host, so the browser does not send the form.",
               ["mail_host", "mail host", "choose a domain"],
               "  await page.getByLabel('Mail Host').selectOption('choir.example');\n", "", at=CREATED),
    wrong_test("missing_step", "subscribe", "The test clicks an entry of a menu that it has not opened.",
               ["mass operations", "dropdown"],
               "  await page.getByRole('button', { name: 'Mass operations' }).click();\n", "", at="'Mass subscribe'"),
    wrong_test("ambiguous_locator", "moderate", "The page and the dialog both have an Accept button.",
               ["strict mode", "2 elements"], "dialog.getByRole('button'", "page.getByRole('button'", at="'Accept'"),
    wrong_test("own_mock", "moderate", "The test's own stub for the API answers with an empty object.",
               ["route", "fulfill"], "  await page.goto(`${LIST}/held",
               "  await page.route('**/api/**', route => route.fulfill({ json: {} }));\n"
               "  await page.goto(`${LIST}/held", at=READ),
    test_fault("stale_test", "remove", "'Remove Selected' was reworded to 'Unsubscribe selected'.",
               ["unsubscribe selected"], at="Remove Selected",
               edit=Edit("templates/postorius/lists/members.html", "'Remove Selected'", "'Unsubscribe selected'")),
    setup_fault("leftover_data", "subscribe", "An earlier test left a ban on an address that this one subscribes.",
                ["banned"], also=["test"], at=SUBSCRIBED, after=f"{REST}/bans -d email=vik@post.example"),
    setup_fault("account", "moderate", "The test's account was made without administrator's rights.",
                ["maren", "domains"], also=["test", "app"], component=SERVER, at=SIGNED_IN,
                before=f"{ACCOUNTS} 'UPDATE auth_user SET is_superuser = 0'"),
    setup_fault("wrong_address", "create", "The base address is 127.0.0.1, which the site does not allow as a host.",
                ["allowed_hosts", "invalid http_host"], also=["app"], component=SERVER, at="#id_login",
                edit=Edit(RUNNER, "lists.test", "127.0.0.1")),
    harmless("remove", "Nothing that matters: the icon font is missing, and a crawler asks for a deleted list.",
             before="rm -r postorius/postorius/static/postorius/libs/fonts",
             after="""(while sleep 2; do curl -s http://lists.test:8080/postorius/lists/band.choir.example/
                       done) > /dev/null 2>&1 &"""),
)
# fmt: on

APP = App(
    name="postorius",
    url="http://lists.test:8080",
    debian="postgresql-15",
    install=f"""
        {sys.executable} -m pip install --target . postorius==1.3.13 mailman==3.3.10 'sqlalchemy<2.1' \\
            'django-allauth[socialaccount,openid]==65.3.1' 'gunicorn<24' 'flufl.lock<9' 'flufl.i18n<6' \\
            'atpublic<7' psycopg2-binary
    """,
    source="postorius",
    files={
        SETTINGS: """
SECRET_KEY = "only-for-this-recording"
ALLOWED_HOSTS = ["lists.test"]
SITE_ID = 1
ROOT_URLCONF = "urls"
STATIC_URL = "/static/"
LOGIN_URL, LOGOUT_URL, LOGIN_REDIRECT_URL = "account_login", "account_logout", "list_index"
MAILMAN_REST_API_URL, MAILMAN_REST_API_USER, MAILMAN_REST_API_PASS = "http://127.0.0.1:8001", "restadmin", "restpass"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "/srv/data/web.db"}}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
ACCOUNT_EMAIL_VERIFICATION = "none"
INSTALLED_APPS = [f"django.contrib.{name}" for name in "auth contenttypes sessions sites messages humanize".split()]
INSTALLED_APPS += "postorius django_mailman3 django_gravatar allauth allauth.account allauth.socialaccount".split()
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "postorius.middleware.PostoriusMiddleware",
]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True, "OPTIONS": {
    "context_processors": [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
        "django_mailman3.context_processors.common",
        "postorius.context_processors.postorius",
    ]}}]
MESSAGE_TAGS = {40: "danger"}
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"usual": {"format": "%(levelname)s %(asctime)s %(process)d %(name)s %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "usual"}},
    "root": {"handlers": ["console"], "level": "INFO"},
}
TIME_ZONE = "UTC"
""",
        "/srv/etc/urls.py": """
from django.urls import include, path
from django.views.generic import RedirectView
urlpatterns = [
    path("", RedirectView.as_view(pattern_name="list_index")),
    path("postorius/", include("postorius.urls")),
    path("", include("django_mailman3.urls")),
    path("accounts/", include("allauth.urls")),
]
""",
        CORE_CONFIG: """[mailman]
layout: here
[paths.here]
var_dir: /srv/data/core
log_dir: /srv/log
[database]
class: mailman.database.postgresql.PostgreSQLDatabase
url: postgresql://postgres@127.0.0.1/mailman
[webservice]
hostname: 127.0.0.1
workers: 1
[mta]
configuration: /srv/etc/postfix.cfg
""",
        "/srv/etc/postfix.cfg": "[postfix]\ntransport_file_type: regex\npostmap_command: true\n",
        "/srv/etc/hold.py": """
from mailman.app.moderator import hold_message
from mailman.config import config
from mailman.core.initialize import initialize
from mailman.email.message import UserNotification
from mailman.interfaces.listmanager import IListManager
from zope.component import getUtility
initialize()
singers = getUtility(IListManager).get("singers@choir.example")
for sender, subject, text in [("tuner@post.example", "Piano for the concert", "It will be tuned on Friday."),
                              ("sales@shop.example", "Cheap watches", "Buy two.")]:
    message = UserNotification("singers@choir.example", sender, subject, text)
    hold_message(singers, message, reason="The message is not from a list member")
config.db.commit()
""",
    },
    site="""
        location /static/postorius/ { root /srv/postorius/postorius; }
        location /static/django-mailman3/ { root /srv/postorius/django_mailman3; }
        location / { proxy_pass http://127.0.0.1:8000; proxy_set_header Host $http_host; }
    """,
    services=(
        Service("postgres", 5432, f"{POSTGRES}/postgres -D /srv/data/pg -k /srv/run -h 127.0.0.1"),
        Service("mailman", 8001, f"{PYTHON} postorius/bin/runner --runner=rest:0:1"),
        Service("postorius", 8000, f"{PYTHON} -m gunicorn -b 127.0.0.1:8000 'django.core.wsgi:get_wsgi_application()'"),
    ),
    create=f"""
        unprivileged {POSTGRES}/initdb -U postgres -A trust --no-sync data/pg
        echo 'CREATE DATABASE mailman' | unprivileged {POSTGRES}/postgres --single -D data/pg postgres
        {PYTHON} -m django migrate
    """,
    seed=f"""
        DJANGO_SUPERUSER_PASSWORD=second-alto-7 {PYTHON} -m django createsuperuser --no-input \\
            --username maren --email maren@choir.example
        {REST}/domains -d mail_host=choir.example
        {REST}/lists -d fqdn_listname=singers@choir.example
        for member in greta@oldmail.example henk@oldmail.example ilse@post.example; do
            {REST}/members -d "list_id=singers.choir.example&subscriber=$member&pre_verified=true&pre_confirmed=true"
        done
        {PYTHON} etc/hold.py
    """,
    bystanders=("favicon", "gravatar", "band.choir.example", "auto_parse_form_urlencoded"),
    incidents=INCIDENTS,
)
