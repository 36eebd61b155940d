"""PostfixAdmin: PHP-FPM pages from Smarty templates, with Bootstrap's menus, PostgreSQL and a mail server."""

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

CONFIG = "/srv/etc/config.local.php"
FPM = "/srv/etc/php-fpm.conf"
POSTGRES = "/usr/lib/postgresql/15/bin"
SQL = f"{POSTGRES}/psql -q -h 127.0.0.1 -U postgres postfix -c"
CLI = "php postfixadmin/scripts/postfixadmin-cli.php"
SERVER = ("postfixadmin", "mailadmin.test", "php")
PAGE = (*SERVER, "frontend", "browser")
DATABASE = ("postgres", "database", "5432")
# Steps that several faults break.
SIGNED_IN, ADDED, CREATED = "#main_menu')).toBeVisible", "has been added", "has been created"
MENU, SUSPENDED, DELETED = "exact: true", "editactive", "[/anton@/, /berit@/]"

# fmt: off
INCIDENTS = (
    regression("mailbox", "The handler compares the password with a field that the form does not have.", SERVER,
               ["passwords that you supplied", "password_again"], "model/MailboxHandler.php",
               "compare_password_fields('password', 'password2')",
               "compare_password_fields('password', 'password_again')", at=ADDED),
    regression("mailbox", "The list's template reads the person's name under a key that the rows do not have.", PAGE,
               ["full_name"], "templates/list-virtual_mailbox.tpl", "{$item.name}", "{$item.full_name}",
               at="filter({ hasText: 'noor@' })"),
    regression("alias", "The page loads Bootstrap's script from a version that is not installed, so menus stay shut.",
               PAGE, ["bootstrap-3.4.2-dist", "bootstrap.min.js"], "templates/header.tpl",
               "3.4.1-dist/js/bootstrap.min.js", "3.4.2-dist/js/bootstrap.min.js", at=MENU),
    regression("alias", "The form's handler splits the recipients at semicolons, though they are joined by commas.",
               SERVER, ["anton@harbour.example,berit@harbour.example"], "public/edit.php",
               'explode(",", $values[$key])', 'explode(";", $values[$key])', at=CREATED),
    regression("suspend", "The search's query names a column that the mailbox table does not have.", SERVER,
               ["mailbox.fullname", "undefined column"], "public/list-virtual.php", "$table_mailbox.name LIKE",
               "$table_mailbox.fullname LIKE", at="[/berit@harbour"),
    regression("suspend", "The link that suspends a mailbox sends its present state instead of the opposite.", PAGE,
               ["active=1"], "templates/list-virtual_mailbox.tpl", "{if ($item.active==0)}", "{if ($item.active==1)}",
               at=SUSPENDED),
    regression("delete", "The handler looks for the form's token in the address instead of the body.", SERVER,
               ["invalid token"], "public/delete.php", "safepost('token')", "safeget('token')", at=DELETED),
    regression("delete", "The button's script asks for confirmation and always cancels the form.", PAGE,
               ["delete this", "confirm"], "templates/list-virtual_mailbox.tpl", "return confirm (",
               "return !confirm (", at=DELETED),
    app_fault("dependency_down", "mailbox", "The mail server is stopped, so the welcome mail cannot be sent.",
              ("mail", "smtp", "2525", *SERVER), ["connection refused", "fsockopen failed", "unable to send email"],
              also=["setup"], at=ADDED, after="stop mail"),
    app_fault("dependency", "suspend", "After a failover the database only allows reading.", DATABASE + SERVER,
              ["read-only transaction"], also=["setup"], at=SUSPENDED,
              after=f"{SQL} 'ALTER DATABASE postfix SET default_transaction_read_only = on'"),
    app_fault("permissions", "delete", "The database user lost the right to delete rows from the mailbox table.",
              DATABASE + SERVER, ["permission denied for table"], also=["setup"], at=DELETED,
              after=f"{SQL} 'REVOKE DELETE ON mailbox FROM postfix'"),
    app_fault("permissions", "alias", "A deployment left the folder for compiled templates unwritable.", SERVER,
              ["templates_c"], also=["setup"], at="Login (email)", before="chmod a-w postfixadmin/templates_c"),
    app_fault("configuration", "alias", "Addresses are checked in DNS, which does not know the internal domain.",
              (*SERVER, "dns"), ["not discoverable in dns"], also=["setup"], at=CREATED,
              edit=Edit(CONFIG, "_domain'] = 'NO'", "_domain'] = 'YES'")),
    app_fault("configuration", "mailbox", "The script that runs after a mailbox is made is not installed.", SERVER,
              ["make-maildir.sh", "postcreate script failed"], also=["setup"], at=ADDED,
              before=f"""echo "\\$CONF['mailbox_postcreation_script'] = '/srv/bin/make-maildir.sh';" >> {CONFIG}"""),
    app_fault("session", "suspend", "The session cookie is for HTTPS only, and the site is served over HTTP.", PAGE,
              ["invalid token", "session timeout"], also=["setup"], at=SIGNED_IN,
              edit=Edit(FPM, "pm = static", "pm = static\nphp_admin_flag[session.cookie_secure] = on")),
    app_fault("proxy", "delete", "A hardening rule in nginx, meant for set-up scripts, also blocks delete.php.", PROXY,
              ["access forbidden by rule"], also=["setup"], at=DELETED,
              edit=in_site(r"location ~ ^/(setup|upgrade|backup|delete)\.php { deny all; }")),
    app_fault("proxy", "alias", "nginx's content security policy only allows scripts from a CDN.", PROXY + PAGE,
              ["content security policy", "script-src"], also=["setup"], at=MENU,
              edit=in_site("""add_header Content-Security-Policy "script-src https://cdn.harbour.example";""")),
    wrong_test("wrong_test_data", "mailbox", "The test's password has no digits, and the app's policy asks for two.",
               ["at least 2 digit"], "'first-day-2025');\n  await field(page, 'password2').fill('first-day-2025'",
               "'first-day');\n  await field(page, 'password2').fill('first-day'", at=ADDED),
    wrong_test("missing_step", "delete", "The test does not accept the confirmation, so the runner dismisses it.",
               ["delete this", "confirm"], "  page.on('dialog', dialog => dialog.accept());\n", "", at=DELETED),
    wrong_test("ambiguous_locator", "delete", "The test picks the row by its domain, which all three mailboxes share.",
               ["@harbour.example"], "hasText: 'carlos@'", "hasText: '@harbour.example'",
               at="name: 'del'"),
    test_fault("stale_test", "mailbox", "'Add Mailbox' was reworded to 'New Mailbox'.", ["new mailbox"],
               at="'link', { name: 'Add Mailbox'",
               edit=Edit("languages/en.lang", "['add_mailbox'] = 'Add Mailbox'", "['add_mailbox'] = 'New Mailbox'")),
    setup_fault("leftover_data", "alias", "An earlier run left the alias that the test creates.", ["already exists"],
                also=["test"], at=CREATED, after=f"{CLI} alias add sales@harbour.example --goto anton@harbour.example"),
    setup_fault("old_database", "suspend", "The test database came from an old dump and was not upgraded.",
                ["database layout is outdated"], also=["app"], component=DATABASE + SERVER, at="Login (email)",
                after=f"""{SQL} "UPDATE config SET value = '1835' WHERE name = 'version'" """),
    setup_fault("wrong_address", "delete", "The base address has the port of a developer's own server.",
                ["err_connection_refused", ":8888"], at="page.goto", edit=Edit(RUNNER, ":8080", ":8888")),
    harmless("suspend", "Nothing that matters: a custom style sheet is missing, and a monitor asks for a dead page.",
             before=f"""echo "\\$CONF['theme_custom_css'] = 'css/harbour.css';" >> {CONFIG}""",
             after="(while sleep 1; do curl -s http://mailadmin.test:8080/status.php; done) > /dev/null 2>&1 &"),
)
# fmt: on

APP = App(
    name="postfixadmin",
    url="http://mailadmin.test:8080",
    debian="postfixadmin php8.2-fpm php8.2-pgsql postgresql-15 python3-aiosmtpd",
    install=f"""
        tar -C /usr/share/postfixadmin -ch --exclude=./config.local.php --exclude=./templates_c . | tar -x
        mkdir templates_c
        echo '<?php $dbtype = $dbuser = $dbpass = $dbname = "";' > dbconfig.inc.php
        echo '<?php require "{CONFIG}";' > config.local.php
    """,
    source=".",
    files={
        CONFIG: """<?php
$CONF['database_type'] = 'pgsql';
$CONF['database_host'] = '127.0.0.1';
$CONF['database_user'] = $CONF['database_name'] = 'postfix';
$CONF['smtp_server'] = '127.0.0.1';
$CONF['smtp_port'] = '2525';
$CONF['emailcheck_resolve_domain'] = 'NO';
$CONF['default_aliases'] = ['postmaster' => 'anton@harbour.example'];
$CONF['show_footer_text'] = 'NO';
""",
        FPM: """[global]
error_log = /srv/log/php-fpm.log
[www]
listen = 127.0.0.1:9000
pm = static
pm.max_children = 2
catch_workers_output = yes
php_admin_value[session.save_path] = /srv/data/sessions
php_admin_value[error_log] = /srv/log/php-error.log
""",
    },
    site=r"""
        root /srv/postfixadmin/public; index index.php;
        location ~ \.php$ { include /etc/nginx/fastcgi.conf; fastcgi_pass 127.0.0.1:9000; }
    """,
    services=(
        Service("postgres", 5432, f"{POSTGRES}/postgres -D /srv/data/pg -k /srv/run -h 127.0.0.1"),
        Service("mail", 2525, "python3 -u -m aiosmtpd -n -l 127.0.0.1:2525 -c aiosmtpd.handlers.Sink"),
        Service("php-fpm", 9000, f"php-fpm8.2 -F -y {FPM}"),
    ),
    create=f"mkdir data/sessions && unprivileged {POSTGRES}/initdb -U postgres -A trust --no-sync data/pg",
    seed=f"""
        {POSTGRES}/psql -h 127.0.0.1 -U postgres -c 'CREATE USER postfix' -c 'CREATE DATABASE postfix OWNER postfix'
        curl -fsS -o /dev/null http://mailadmin.test:8080/upgrade.php
        {SQL} "INSERT INTO domain (domain) VALUES ('ALL')"  # as setup.php does
        secret='--password post-room-42 --password2 post-room-42 --active 1'
        {CLI} admin add ines@harbour.example $secret --superadmin 1
        {CLI} domain add harbour.example --active 1
        {CLI} mailbox add anton@harbour.example $secret --name 'Anton Weiss'
        {CLI} mailbox add berit@harbour.example $secret --name 'Berit Lindqvist'
        {CLI} mailbox add carlos@harbour.example $secret --name 'Carlos Prieto'
        rm -f data/sessions/*
    """,
    bystanders=("favicon", "harbour.css", "status.php", 'array key "quota"'),
    incidents=INCIDENTS,
)
