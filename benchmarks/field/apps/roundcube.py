"""Roundcube: PHP-FPM pages with jQuery and frames, over Dovecot, an SMTP server and SQLite."""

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

CONFIG = "/srv/roundcube/config/config.inc.php"
DOVECOT = "/srv/etc/dovecot.conf"
SERVER = ("roundcube", "webmail.test", "php")
PAGE = (*SERVER, "frontend", "browser")
IMAP = ("dovecot", "imap", "1143")
SMTP = ("smtp", "2525")
DATABASE = ("sqlite", "database")
SQL = """python3 -c 'import sqlite3; sqlite3.connect("data/db/roundcube.db").executescript("%s")'"""
INBOX, SENT, LISTED = "tr.message", "sent successfully", "Omar Haddad"  # steps that several faults break
MESSAGES = (
    ("Ivo Marsh <ivo@office.example>", "Budget for April", "We have 4,200 left."),
    ("Lena Fox <lena@office.example>", "Lunch on Friday", "Noon at the usual place?"),
    ("Front desk <desk@office.example>", "Parking permits", "New permits are ready."),
)

# fmt: off
INCIDENTS = (
    app_fault("dependency_down", "read", "Dovecot is stopped, so nobody can sign in.", IMAP,
              ["connection refused", "connection to storage server failed"], also=["setup"], at=INBOX,
              after="stop dovecot"),
    app_fault("dependency_down", "send", "The SMTP server is stopped.", SMTP,
              ["connection refused", "connection to server failed"], at=SENT, after="stop smtp"),
    app_fault("configuration", "send", "Roundcube is told to use STARTTLS, which the SMTP server does not offer.",
              SMTP + SERVER, ["starttls"], at=SENT, edit=Edit(CONFIG, "'127.0.0.1:2525'", "'tls://127.0.0.1:2525'")),
    app_fault("configuration", "search", "PHP marks the session cookie as secure, and the site is plain HTTP.", PAGE,
              ["invalid request", "roundcube_sessid"], also=["setup"], at=INBOX,
              edit=Edit(CONFIG, "$config['log_dir']", "$config['use_https'] = true;\n$config['log_dir']")),
    app_fault("permissions", "trash", "Dovecot may not write to the Trash folder.", IMAP + SERVER,
              ["permission denied"], at="moved to Trash", before="chmod -R a-w data/mail/nora/.Trash"),
    app_fault("expired_session", "contact", "The sessions are purged while the form is open.", PAGE + DATABASE,
              ["session is invalid or expired", "_err=session"], at=LISTED,
              after=f"(seen _action=add; {SQL % 'DELETE FROM session'}) >/dev/null 2>&1 &"),
    app_fault("proxy", "send", "nginx refuses the attachment as too large.", PROXY, ["too large"],
              at=".attachment-size", edit=in_site("client_max_body_size 4k;")),
    regression("read", "The message's template names an object that does not exist, so the body is left out.", SERVER,
               ["messagebody"], "skins/elastic/templates/message.html", 'name="messageBody"', 'name="messageText"',
               at="4,200"),
    regression("read", "The page script names an action that the server does not have.", PAGE, ["_action=view"],
               "program/js/app.js", "preview ? 'preview': 'show'", "preview ? 'view': 'show'", at="h2.subject"),
    regression("search", "The page script sends the search words under the wrong name.", PAGE, ["_query"],
               "program/js/app.js", "url._q = search;", "url._query = search;", at="Lunch on Friday"),
    regression("search", "The handler puts one OR too many into the IMAP search.", SERVER + IMAP,
               ["error in imap command", "missing argument"], "program/actions/mail/search.php",
               "count($subject)-1", "count($subject)", at="Lunch on Friday"),
    regression("trash", "The handler calls a method that the storage class does not have.", SERVER,
               ["undefined method", "move_messages"], "program/actions/mail/move.php", "storage->move_message(",
               "storage->move_messages(", at="moved to Trash"),
    regression("trash", "The handler swaps source and target folder.", SERVER, ["list is empty", "parking permits"],
               "program/actions/mail/move.php", "($uids, $target, $mbox)", "($uids, $mbox, $target)",
               at="[/Parking permits/]"),
    regression("send", "The page script sets a field that the form does not have.", PAGE,
               ["cannot set properties of undefined"], "program/js/app.js", "(msgid);\n    form._draft.value",
               "(msgid);\n    form.draft.value", at=SENT),
    regression("send", "The server reads the recipients from the wrong field.", SERVER, ["need rcpt command"],
               "program/include/rcmail_sendmail.php", "get_input_string('_to',", "get_input_string('to',", at=SENT),
    regression("contact", "The insert names a column that the table does not have.", SERVER + DATABASE,
               ["no column named deleted"], "program/lib/Roundcube/rcube_contacts.php", '`changed`, `del`, " . implode',
               '`changed`, `deleted`, " . implode', at=LISTED),
    regression("contact", "The list shows the address where it should show the name.", SERVER,
               ["omar@office.example"],
               "program/lib/Roundcube/rcube_addressbook.php", "$fn = $contact['name'];", "$fn = $contact['email'];",
               at=LISTED),
    regression("contact", "The form's button is bound to a command that does not exist, so it stays disabled.", PAGE,
               ["not enabled", "disabled"], "skins/elastic/templates/contactedit.html", 'command="save"',
               'command="save-contact"', at="'Save'"),
    wrong_test("ambiguous_locator", "search", "The header, the cell and its text all have the class 'subject'.",
               ["strict mode", "3 elements"], "'#messagelist span.subject')).toHaveText([/Lunch on Friday/])",
               "'#messagelist .subject')).toHaveText(/Lunch on Friday/)", at="Lunch on Friday"),
    wrong_test("missing_step", "send", "The test gives no subject, so a dialog asks for one.",
               ["field is empty", "no subject"], "  await page.locator('#compose-subject').fill('Minutes');\n",
               "", at=SENT),
    wrong_test("test_code_error", "search", "The test gives texts to a matcher that wants a locator.",
               ["only used with locator"], "span.subject')).toHaveText([/Lunch",
               "span.subject').allTextContents()).toHaveText([/Lunch", at="allTextContents"),
    wrong_test("wrong_expectation", "read", "The test expects the amount without its comma.", ["4,200"],
               "We have 4,200 left", "We have 4200 left", at="4200"),
    test_fault("leftover_data", "trash", "An earlier test left a message in the trash.", ["old newsletter"],
               also=["setup"], at="[/Parking permits/]",
               before=r"printf 'From: news@office.example\nSubject: Old newsletter\n\nHello\n' "
                      "> data/mail/nora/.Trash/new/1741500000.M9.office"),
    test_fault("stale_test", "contact", "The field 'Last Name' was reworded to 'Family Name'.", ["family name"],
               at="Last Name", edit=Edit("program/localization/en_US/labels.inc", "'Last Name'", "'Family Name'")),
    setup_fault("credentials", "contact", "The mailbox's password was changed, and the test's was not.",
                ["login failed", "authentication failed", "auth failed"], also=["test"], at=INBOX,
                edit=Edit("/srv/etc/mail-users", "mailbox-pass-1", "rotated-pass-2")),
    setup_fault("wrong_address", "trash", "The base address names a port where nothing listens.",
                ["err_connection_refused"], at="page.goto", edit=Edit(RUNNER, ":8080", ":8000")),
    harmless("send", "Another client keeps failing to sign in to IMAP, and a style sheet is missing.",
             before="rm roundcube/plugins/jqueryui/themes/elastic/*.css",
             after="for i in 1 2 3; do curl -s -u old-phone:stale imap://127.0.0.1:1143 || true; done >/dev/null &"),
)
# fmt: on

APP = App(
    name="roundcube",
    url="http://webmail.test:8080",
    debian="roundcube-core roundcube-sqlite3 php8.2-fpm dovecot-imapd python3-aiosmtpd",
    # Without the minified copies, the pages load the scripts that an incident edits.
    install="""
        tar -C /usr/share/roundcube -ch --exclude=less.min.js index.php program plugins skins SQL | tar -x
        mkdir config && cp /etc/roundcube/{defaults.inc,mimetypes}.php config
        sed -i 's|/var/lib/roundcube/|/srv/roundcube/|' program/include/iniset.php
        rm program/js/{app,common,editor,list,treelist}.min.js* skins/elastic/ui.min.js*
    """,
    source=".",
    files={
        CONFIG: """<?php
$config['db_dsnw'] = 'sqlite:////srv/data/db/roundcube.db?mode=0640';
$config['imap_host'] = '127.0.0.1:1143';
$config['smtp_host'] = '127.0.0.1:2525';
$config['smtp_user'] = '';
$config['smtp_pass'] = '';
$config['mail_domain'] = 'office.example';
$config['des_key'] = 'throwaway-key-0123456789';
$config['log_dir'] = '/srv/log';
$config['temp_dir'] = '/srv/data/temp';
$config['enable_spellcheck'] = false;
$config['plugins'] = ['zipdownload'];
$config['skin_logo'] = 'branding/office-logo.svg';
""",
        DOVECOT: """base_dir = /srv/run/dovecot
state_dir = /srv/run/dovecot-state
log_path = /srv/log/dovecot.log
protocols = imap
listen = 127.0.0.1
ssl = no
default_internal_user = www-data
default_internal_group = www-data
default_login_user = www-data
first_valid_uid = 33
mail_location = maildir:/srv/data/mail/%u
passdb {
  driver = passwd-file
  args = /srv/etc/mail-users
}
userdb {
  driver = static
  args = uid=33 gid=33 home=/srv/data/mail/%u
}
service anvil {
  chroot =
}
service imap-login {
  chroot =
  inet_listener imap {
    port = 1143
  }
}
""",
        "/srv/etc/mail-users": "nora:{PLAIN}mailbox-pass-1\n",
        "/srv/etc/php-fpm.conf": """[global]
error_log = /srv/log/php-fpm.log
[www]
listen = 127.0.0.1:9000
pm = static
pm.max_children = 3
""",
    }
    | {
        f"/srv/etc/inbox/174160000{day}.M{day}.office": f"From: {sender}\nTo: nora@office.example\nSubject: {subject}\n"
        f"Date: {day} Mar 2025 09:00:00 +0000\n\n{text}\n"
        for day, (sender, subject, text) in enumerate(MESSAGES, 1)
    },
    site=r"""
        root /srv/roundcube; index index.php;
        location ~ \.php$ {
          include /etc/nginx/fastcgi.conf; fastcgi_param HTTP_HOST $http_host; fastcgi_pass 127.0.0.1:9000;
        }
    """,
    services=(
        Service("dovecot", 1143, f"dovecot -F -c {DOVECOT}"),
        Service("smtp", 2525, "python3 -u -m aiosmtpd -n -d -l 127.0.0.1:2525 -c aiosmtpd.handlers.Sink"),
        Service("php-fpm", 9000, "php-fpm8.2 -F -y /srv/etc/php-fpm.conf"),
    ),
    create="""
        mkdir -p data/{db,temp} data/mail/nora/{.,.Sent,.Drafts,.Trash}/{cur,new,tmp}
        cp etc/inbox/* data/mail/nora/new
        printf '%s\\n' Sent Drafts Trash > data/mail/nora/subscriptions
    """,
    seed="",
    bystanders=("zipdownload", "office-logo", "favicon"),
    incidents=INCIDENTS,
)
