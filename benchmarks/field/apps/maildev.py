"""MailDev: an AngularJS page over Express and Socket.IO, with mail in flat files and a relay to an SMTP server."""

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

SETTINGS = "/srv/etc/maildev.env"
SERVER = ("maildev", "inbox.test", "1080")
PAGE = (*SERVER, "frontend", "browser")
RELAY = ("smarthost", "smtp", "2525")

# fmt: off
INCIDENTS = (
    app_fault("dependency_down", "relay", "The SMTP server that mail is relayed to is stopped.", RELAY,
              ["econnrefused"], at="Relay successful", after="stop smarthost"),
    app_fault("dependency_slow", "relay", "The SMTP server hangs before its greeting, and nginx gives up.",
              RELAY + SERVER, ["upstream timed out", "gateway time-out"], at="Relay successful",
              edit=in_site("proxy_read_timeout 3s;"), after="kill -STOP $(cat run/smarthost.pid)"),
    app_fault("permissions", "delete", "The mail folder is read-only. The server logs that and answers 200.", SERVER,
              ["eacces", "permission denied"], at="/Your order/", before="chmod 555 data/mail"),
    app_fault("missing_data", "source", "A clean-up job removed a stored message, and reading it crashes the server.",
              SERVER, ["enoent", "no such file or directory"], at="X-Template",
              after="until grep -q 'Saving email: Reset' log/maildev.log; do sleep 0.1; done; "
                    "rm data/mail/r7Kq2mXa.eml"),
    app_fault("proxy", "read", "nginx forbids framing, so the message's body is not shown.", PROXY + PAGE,
              ["x-frame-options"], at="38.50 EUR", edit=in_site("add_header X-Frame-Options DENY always;")),
    app_fault("proxy", "live", "nginx sends Socket.IO to a port where nothing listens.", (*PROXY, "1081"),
              ["connection refused", "/socket.io"], at=".first()",
              edit=in_site("location /socket.io/ { proxy_pass http://127.0.0.1:1081; }")),
    app_fault("proxy", "delete", "nginx allows only GET and POST.", PROXY,
              ["access forbidden by rule", "403 forbidden"], at="/Your order/",
              edit=Edit(NGINX, "location / {", "location / { limit_except GET POST { deny all; }")),
    regression("delete", "The route takes the id from the query, not the path.", SERVER, ["email not found"],
               "lib/routes.js", "deleteEmail(req.params.id", "deleteEmail(req.query.id", at="/Your order/"),
    regression("live", "The server announces mail under a name that the page does not listen for.", PAGE,
               ["newemail"], "lib/web.js", "socket.emit('newMail'", "socket.emit('newEmail'", at=".first()"),
    regression("read", "The server calls a method that the sanitizer does not have.", SERVER,
               ["purify is not a function"], "lib/mailserver.js", "DOMPurify.sanitize(", "DOMPurify.purify(",
               at=".email-meta .subject"),
    regression("relay", "The envelope's recipients go under the wrong key.", SERVER, ["no recipients defined"],
               "lib/outgoing.js", "to: recipients", "rcpt: recipients", at="Relay successful"),
    regression("source", "The list is wrapped in an object, and the page expects an array.", PAGE,
               ["badcfg"], "lib/routes.js", "res.json(filteredEmails)",
               "res.json({ emails: filteredEmails })", at="toHaveCount(1)"),
    regression("read", "The page script asks for the body at an address that no route serves.", PAGE,
               ["cannot get", "/body"], "app/scripts/controllers/item.js", "$scope.item.id + '/html'",
               "$scope.item.id + '/body'", at="38.50 EUR"),
    regression("read", "The template lists the recipients as the sender.", PAGE, ["ana@home.example"],
               "app/views/item.html", "a in item.from", "a in item.to", at=".row.from"),
    regression("live", "The page counts read messages as unread.", PAGE, ["maildev (+3)"],
               "app/scripts/controllers/main.js", "return !email.read", "return email.read", at="toHaveTitle"),
    regression("relay", "The page script uses jQuery's name for a promise's callback.", PAGE,
               ["done is not a function"], "app/scripts/controllers/item.js", ".success(function", ".done(function",
               at="Relay successful"),
    regression("source", "A filter was renamed, and the template still uses the old name.", PAGE,
               ["escapehtmlfilter", "$injector:unpr"], "app/scripts/app.js", "app.filter('escapeHTML'",
               "app.filter('escapeHtml'", at="481516"),
    regression("delete", "The page copies from its list where it should remove from it.", PAGE, ["welcome aboard"],
               "app/scripts/controllers/main.js", "items.splice(idx, 1)", "items.slice(idx, 1)", at="/Your order/"),
    wrong_test("ambiguous_locator", "delete", "'Delete' also matches the link that deletes all mail.",
               ["strict mode", "2 elements"], "page.locator('.email-toolbar').getByRole('link', { name: 'Delete' })",
               "page.locator('[ng-click^=delete]')", at="ng-click^=delete"),
    wrong_test("wrong_frame", "read", "The test looks in the page for what is in the message's frame.",
               ["frame"], "page.frameLocator('.panel-html')", "page.locator('.email-content')",
               at="38.50 EUR"),
    wrong_test("missing_step", "source", "The test does not open the menu that holds the link.", ["not visible"],
               "  await page.locator('.dropdown-trigger', { hasText: 'Text' }).click();\n", "", at="Source ("),
    wrong_test("own_mock", "read", "The test's route for blocking trackers also aborts the message's body.",
               ["abort", "err_failed"], "  await open(page, 'Your order 1042');\n  await expect(page.locator('.row",
               "  await page.route(/pixel|\\/html/, route => route.abort());\n"
               "  await open(page, 'Your order 1042');\n  await expect(page.locator('.row", at="38.50 EUR"),
    wrong_test("wrong_input", "relay", "The test answers the prompt with a name, not an address.",
               ["email address is not correct"], "accept('qa@team.example')", "accept('qa-team')",
               at="Relay successful"),
    test_fault("stale_test", "source", "The search box's placeholder was reworded.", ["search mail"],
               at="getByPlaceholder", edit=Edit("app/index.html", '"Search..."', '"Search mail"')),
    setup_fault("credentials", "read", "The server asks for a password, and the runner is given none.",
                ["unauthorized", "401"], also=["test"], at="name: subject",
                before=f"echo MAILDEV_WEB_USER=team MAILDEV_WEB_PASS=inbox-pass-1 >> {SETTINGS}"),
    setup_fault("wrong_address", "delete", "The base address says https, and the port speaks plain HTTP.",
                ["err_ssl_protocol_error"], at="page.goto", edit=Edit(RUNNER, "baseURL: 'http:", "baseURL: 'https:")),
    harmless("read", "The icon font is missing, and a monitor asks for a page that does not exist.",
             before="rm maildev/node_modules/maildev/app/webfonts/fa-solid-900.*",
             after="for i in $(seq 12); do curl -s inbox.test:8080/metrics; sleep 1; done >/dev/null &"),
)
# fmt: on

APP = App(
    name="maildev",
    url="http://inbox.test:8080",
    debian="python3-aiosmtpd",
    install="npm install --prefix . --ignore-scripts --no-audit --no-fund maildev@2.1.0",
    source="node_modules/maildev",
    files={
        SETTINGS: """MAILDEV_IP=127.0.0.1
MAILDEV_MAIL_DIRECTORY=/srv/data/mail
MAILDEV_OUTGOING_HOST=127.0.0.1
MAILDEV_OUTGOING_PORT=2525
""",
        "/srv/etc/mail/o4Tn8bLe.eml": """From: Shop <orders@shop.example>
To: ana@home.example
Subject: Your order 1042
Date: Wed, 12 Mar 2025 10:00:00 +0000
Content-Type: text/html; charset=utf-8

<html><body><img src="https://cdn.shop.example/logo.png" alt="Shop"><h1>Thank you, Ana</h1>
<table><tr><td>Total</td><td>38.50 EUR</td></tr></table>
<img src="https://track.mailer.example/pixel.gif" alt=""></body></html>
""",
        "/srv/etc/mail/r7Kq2mXa.eml": """From: Shop <accounts@shop.example>
To: ana@home.example
Subject: Reset your password
Date: Tue, 11 Mar 2025 10:00:00 +0000
X-Template: reset

Your code is 481516.
""",
        "/srv/etc/mail/w1Zc5vRu.eml": """From: Shop <hello@shop.example>
To: ben@home.example
Subject: Welcome aboard
Date: Mon, 10 Mar 2025 10:00:00 +0000

We are glad to have you.
""",
    },
    site="""
        proxy_http_version 1.1; proxy_set_header Host $http_host;
        proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection;
        sub_filter '</head>' '<script async src="https://stats.team.example/count.js"></script></head>';
        location / { proxy_pass http://127.0.0.1:1080; }
    """,
    services=(
        Service("smarthost", 2525, "python3 -u -m aiosmtpd -n -d -l 127.0.0.1:2525 -c aiosmtpd.handlers.Sink"),
        Service("maildev", 1080, f"env $(cat {SETTINGS}) node maildev/node_modules/maildev/bin/maildev --verbose"),
    ),
    create="cp -r etc/mail data",
    seed="",
    bystanders=("stats.team.example", "cdn.shop.example", "track.mailer.example", "favicon", "webfonts", "/metrics"),
    incidents=INCIDENTS,
)
