"""Isso: a comment widget that a static blog embeds from another origin, on Gunicorn with SQLite and mail."""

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

PYTHON = f"env PYTHONPATH=/srv/isso ISSO_SETTINGS=/srv/etc/isso.cfg {sys.executable} -S"
CONFIG = "/srv/etc/isso.cfg"
SQL = "sqlite3 data/comments.db"
WIDGET = "js/embed.dev.js"
SERVER = ("isso", "bakery.test", "gunicorn", "comments")
PAGE = (*SERVER, "browser", "frontend", "page")
HEAD = """<!doctype html><meta charset="utf-8"><title>{0} - Crumb</title>
<script src="http://stats.invalid/counter.js" async></script><h1>{0}</h1><img src="/banner.jpg" alt="">
"""
EMBED = '<script data-isso="http://comments.bakery.test:8080/" src="http://comments.bakery.test:8080/js/{}"></script>'
THREAD = '<section id="isso-thread" data-title="Recipe"></section>' + EMBED.format("embed.dev.js")

# fmt: off
INCIDENTS = (
    regression("post", "The server renders a comment's Markdown twice, which escapes the markup.", SERVER,
               ["&lt;strong&gt;", "<strong>two days"], "__init__.py", "return self.markup.render(text)",
               "return self.markup.render(self.markup.render(text))", at=".isso-text strong"),
    regression("post", "The count of comments includes those that wait for approval.", SERVER,
               ["5 comments"], "db/comments.py", "threads.id = tid AND comments.mode = 1", "threads.id = tid",
               at="listitem"),
    regression("edit", "The UPDATE joins its columns without a comma.", (*SERVER, "sqlite"),
               ["syntax error", "operationalerror"], "db/comments.py", '",".join(key + "=" + "?" for key in data)',
               '" ".join(key + "=" + "?" for key in data)', at=".isso-text p"),
    regression("edit", "An inverted check refuses an edit by the comment's own author.", SERVER, ["403", "forbidden"],
               "views/comments.py", "        if rv[0] != id:\n            raise Forbidden\n\n        # verify",
               "        if rv[0] == id:\n            raise Forbidden\n\n        # verify", at=".isso-text p"),
    regression("post", "The widget sends the name under a key that the server drops.", PAGE, ["anonymous"],
               WIDGET, "author: author, email: email,", "name: author, email: email,", at=".isso-author"),
    regression("reply", "The widget reads a field that the reply to a vote does not have.", PAGE, ["nan"], WIDGET,
               "api.like(comment.id).then(function (rv) {\n                votes(rv.likes",
               "api.like(comment.id).then(function (rv) {\n                votes(rv.upvotes", at=".isso-votes"),
    regression("reply", "The widget looks for the replies' container by a class that does not exist.", PAGE,
               ["cannot read properties of null"], WIDGET, 'comment.parent + " > .isso-follow-up"',
               'comment.parent + " > .isso-replies"', at=".isso-thread-heading"),
    regression("moderate", "The template's Validate link calls the function that deletes.", SERVER,
               ["/id/4/delete", "has been deleted", "comment 4 deleted"], "templates/admin.html",
               "javascript:validate_com(", "javascript:delete_com(", at="#isso-root"),
    regression("moderate", "The template uses a filter that is not registered.", SERVER, ["no filter named"],
               "templates/admin.html", "| datetimeformat", "| dateformat", at=".isso-comment pre"),
    app_fault("configuration", "post", "The blog's origin is listed without its port, so CORS blocks the widget.",
              SERVER, ["cors", "access-control-allow-origin"], also=["setup"], at=".isso-thread-heading",
              edit=Edit(CONFIG, "host = http://bakery.test:8080/", "host = http://bakery.test/")),
    app_fault("configuration", "moderate", "A new configuration file leaves the administration switched off.", SERVER,
              ["administration is disabled"], also=["setup"], edit=Edit(CONFIG, "enabled = true", "enabled = false"),
              at="name=password"),
    app_fault("proxy", "edit", "A hardening rule in nginx allows only GET, POST and OPTIONS.", PROXY,
              ["access forbidden by rule", "403"], at=".isso-text p",
              edit=Edit(NGINX, "proxy_set_header", "limit_except GET POST OPTIONS { deny all; } proxy_set_header")),
    app_fault("proxy", "reply", "nginx adds a CORS header that the app sends as well.", (*PROXY, *SERVER),
              ["multiple values"], edit=in_site("add_header Access-Control-Allow-Origin * always;"),
              at=".isso-thread-heading"),
    app_fault("permissions", "post", "The database was restored from a backup as a read-only file.",
              (*SERVER, "sqlite", "database"), ["readonly database"], after="chmod 444 data/comments.db",
              at=".isso-author"),
    app_fault("dependency_down", "post", "The comment server is down while the static blog is up.", (*SERVER, "8931"),
              ["502", "connection refused"], also=["setup"], after="stop gunicorn", at=".isso-thread-heading"),
    wrong_test("ambiguous_locator", "reply", "The test fills the comment box of the page while a reply box is open.",
               ["strict mode", "2 elements"], "submit(question,", "submit(page,", at="Type Comment Here"),
    wrong_test("no_wait", "post", "The test counts the comments before the widget has loaded them.", ["received: 0"],
               "await expect(page.locator('.isso-thread-heading')).toHaveText('3 Comments');",
               # One script asks for the comments and counts them, so no reply can arrive in between.
               "const count = await page.evaluate(() => {\n    window.Isso.fetchComments();\n"
               "    return document.querySelectorAll('.isso-comment[id]').length;\n  });\n"
               "  expect(count).toBe(3);", at="expect(count)"),
    wrong_test("wrong_role", "moderate", "The test asks for a link, but Validate is an anchor with no address.",
               ["validate"], "getByText('Validate')", "getByRole('link', { name: 'Validate' })", at="Validate"),
    wrong_test("own_mock", "edit", "The test's route against trackers also blocks the widget's settings.",
               ["/config", "err_failed"], "  await page.goto('/flatbread/');",
               "  await page.route(/stats|config|track/, (route) => route.abort());\n  await page.goto('/flatbread/');",
               at="Type Comment Here"),
    test_fault("leftover_data", "reply", "An earlier run voted from the same address, so this vote is not counted.",
               ["vote has already been registered"], also=["setup"], at=".isso-votes",
               after="curl -s -X POST 127.0.0.1:8931/id/3/dislike"),
    test_fault("stale_test", "edit", "The link was reworded to 'Update'.", ["update"],
               edit=Edit(WIDGET, '"comment-save": "Save",', '"comment-save": "Update",'), at="'Save'"),
    setup_fault("locale", "post", "The runner's locale is German, and the widget follows it.", ["3 kommentare"],
                also=["test"], edit=Edit(RUNNER, "en-US", "de-DE"), at=".isso-thread-heading"),
    setup_fault("rate_limit", "edit", "Smoke tests have just used up the spam guard's limit for the runner's address.",
                ["ratelimit exceeded"], also=["test", "app"], component=SERVER, at="'Edit'",
                after="""for n in 1 2; do curl -s --json '{"text": "smoke", "title": "Smoke"}' \
                    '127.0.0.1:8931/new?uri=/smoke/'; done"""),
    harmless("post", "The mail server is down, so the owner's notice fails in the background.", after="stop mail"),
)
# fmt: on

APP = App(
    name="isso",
    url="http://bakery.test:8080",
    debian="sqlite3",
    install=f"{sys.executable} -m pip install --target . isso==0.14.0 gunicorn aiosmtpd",
    source="isso",
    files={
        CONFIG: """
[general]
dbpath = /srv/data/comments.db
host = http://bakery.test:8080/
notify = stdout, smtp
[admin]
enabled = true
password = moderator-pass-1
[smtp]
host = 127.0.0.1
port = 2525
security = none
to = owner@example.com
from = comments@example.com
""",
        "/srv/blog/index.html": HEAD.format("Recipes")
        + '<ul><li>Sourdough: <a href="/sourdough/#isso-thread">Comments</a></li>'
        + '<li>Flatbread: <a href="/flatbread/#isso-thread">Comments</a></li></ul>'
        + EMBED.format("count.dev.js"),
        "/srv/blog/sourdough/index.html": HEAD.format("Sourdough") + "<p>Feed the starter daily.</p>" + THREAD,
        "/srv/blog/flatbread/index.html": HEAD.format("Flatbread") + "<p>Roll the dough thin.</p>" + THREAD,
    },
    # Two server blocks: the comments, then the blog.
    site="""
        location / { proxy_pass http://127.0.0.1:8931; proxy_set_header Host $http_host; }
      } server { listen 127.0.0.1:8080; server_name bakery.test; root /srv/blog;
    """,
    services=(
        Service("mail", 2525, f"{PYTHON} -u -m aiosmtpd -n -l 127.0.0.1:2525 -c aiosmtpd.handlers.Sink"),
        Service("gunicorn", 8931, f"{PYTHON} -m gunicorn --preload -b 127.0.0.1:8931 isso.run"),
    ),
    create="",
    seed=f"""
        say() {{ curl -fs -H "X-Forwarded-For: 192.0.$1.1" '127.0.0.1:8931/new?uri=/sourdough/' --json \
            '{{"title": "Sourdough", "author": "'$2'", "text": "'"$3"'", "parent": '$4'}}'; }}
        say 1 Tomas 'Does rye flour work?' null
        say 2 Petra 'Yes, and it is faster.' 1
        say 3 Yusuf 'I have no baking stone.' null
        say 4 Greta 'Can I freeze the starter?' null
        {SQL} 'UPDATE comments SET mode = 2 WHERE id = 4'
    """,
    bystanders=("favicon", "stats.invalid", "banner.jpg", "unable to connect to your website"),
    incidents=INCIDENTS,
)
