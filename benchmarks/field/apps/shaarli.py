"""Shaarli: PHP-FPM pages from Slim and RainTPL, over flat files. It fetches titles from a second HTTP service."""

from hashlib import sha1

from model import (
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

CONFIG = "/srv/etc/config.json.php"
FPM = "/srv/etc/php-fpm.conf"
SERVER = ("shaarli", "links.test", "php")
PAGE = (*SERVER, "frontend", "browser")
ADMIN = "application/front/controller/admin"
IMPORTER = "application/netscape/NetscapeBookmarkUtils.php"
# Steps that several faults break.
SIGNED_IN, TITLE, SAVED = "desktop-logout", "#lf_title", "saved.locator('.linklist-link')"
FOUND, RENAMED, IMPORTED = "Sourdough basics", "renamed in", "bookmarks imported"
HASH = sha1(b"reading-list-1" + b"mira" + b"throwaway-salt").hexdigest()

# fmt: off
INCIDENTS = (
    regression("add", "The handler reads the title from a field that the form does not have.", SERVER,
               ["127.0.0.1:8100/bees.html"], f"{ADMIN}/ShaarePublishController.php", "getParam('lf_title')",
               "getParam('title')", at=SAVED),
    regression("add", "The form posts to a path that has no route.", PAGE, ["/admin/shaares", "404"],
               "tpl/default/editlink.html", 'action="{$base_path}/admin/shaare"', 'action="{$base_path}/admin/shaares"',
               at=SAVED),
    regression("add", "The route that fetches a page's title was renamed, and the page script calls the old one.", PAGE,
               ["/admin/metadata", "404"], "index.php", "get('/metadata',", "get('/meta-data',", at=TITLE),
    regression("search", "The search box sends its words under the wrong name, so nothing is filtered.", PAGE,
               ["search_term", "lentil soup"], "tpl/default/linklist.html", 'name="searchterm"', 'name="search_term"',
               at=FOUND),
    regression("search", "The list starts one page too far on, so it is empty.", SERVER, ["nothing found"],
               "application/front/controller/visitor/BookmarkListController.php", "($page - 1) * $linksPerPage",
               "$page * $linksPerPage", at=FOUND),
    regression("tags", "The handler calls a method that the history does not have.", SERVER,
               ["undefined method", "updatebookmark"], f"{ADMIN}/ManageTagController.php", "history->updateLink(",
               "history->updateBookmark(", at=RENAMED),
    regression("tags", "The handler swaps the old and the new tag, so nothing is renamed.", SERVER, ["nothing found"],
               f"{ADMIN}/ManageTagController.php", "renameTag($fromTag, $toTag)", "renameTag($toTag, $fromTag)",
               at="['kitchen', 'kitchen']"),
    regression("import", "The check for a known address is inverted, so every new bookmark is skipped.", SERVER,
               ["3 bookmarks skipped", "0 bookmarks imported"], IMPORTER, "$existingLink = $link !== null;",
               "$existingLink = $link === null;", at=IMPORTED),
    regression("import", "The importer reads the address under a key that the parser does not give.", SERVER,
               ["must be of type string, null given", "findbyurl"], IMPORTER, "findByUrl($bkm['uri'])",
               "findByUrl($bkm['url'])", at=IMPORTED),
    regression("import", "The form is not sent as multipart, so the file never arrives.", PAGE,
               ["no import file provided", "x-www-form-urlencoded"], "tpl/default/import.html",
               ' enctype="multipart/form-data"', "", at=IMPORTED),
    app_fault("dependency_down", "add", "The site whose title is fetched is stopped.", ("articles", "8100"),
              ["127.0.0.1:8100", "/admin/metadata"], also=["setup"], at=TITLE, after="stop articles"),
    app_fault("crash", "search", "PHP-FPM is stopped.", ("php", "9000", "shaarli"),
              ["connection refused", "502", "terminating"], also=["setup"], at="Username", after="stop php-fpm"),
    app_fault("permissions", "tags", "The history file may not be written.", (*SERVER, "history"),
              ["readable or writable", "history file"], also=["setup"], at=RENAMED,
              before="chmod a-w data/history.php"),
    app_fault("configuration", "search", "PHP's session folder does not exist, so the sign-in token is lost.", SERVER,
              ["wrong token", "session_start", "/srv/data/php-sessions"], also=["setup"], at=SIGNED_IN,
              edit=Edit(FPM, "/srv/data/sessions", "/srv/data/php-sessions")),
    app_fault("configuration", "import", "File uploads are turned off in PHP.", SERVER,
              ["no import file provided"], also=["setup"], at=IMPORTED,
              edit=Edit(FPM, "pm = static", "pm = static\nphp_admin_flag[file_uploads] = off")),
    app_fault("configuration", "tags", "The configuration file has a trailing comma.", SERVER,
              ["parsing json configuration file", "config.json.php"], also=["setup"], at="Username",
              edit=Edit(CONFIG, '"markdown"', '"markdown",')),
    app_fault("proxy", "add", "nginx's content security policy forbids the page's own requests.", PROXY + PAGE,
              ["content security policy", "connect-src"], at=TITLE,
              edit=in_site("""add_header Content-Security-Policy "connect-src 'none'";""")),
    wrong_test("ambiguous_locator", "search", "The test looks for the password field in the whole page, which has two.",
               ["strict mode"], "form.getByLabel('Password')", "page.getByLabel('Password')", at="Password"),
    wrong_test("missing_step", "tags", "The test gives no new name for the tag.", ["invalid tags provided"],
               "  await page.getByPlaceholder('New name').fill('kitchen');\n", "", at=RENAMED),
    wrong_test("wrong_test_data", "import", "The test's file lacks the line that marks it as a bookmark file.",
               ["unknown file format"], "<!DOCTYPE NETSCAPE-Bookmark-file-1>", "<!DOCTYPE html>", at=IMPORTED),
    wrong_test("wrong_expectation", "search", "The test expects a capital letter that the title never had.",
               ["sourdough basics"], "Sourdough basics", "Sourdough Basics", at="Sourdough Basics"),
    test_fault("stale_test", "tags", "The button 'Rename tag' was reworded to 'Change name'.", ["change name"],
               at="Rename tag", edit=Edit("tpl/default/changetag.html", "'Rename tag'", "'Change name'")),
    setup_fault("credentials", "import", "The account's password was changed, and the test's was not.",
                ["wrong login/password", "login failed"], also=["test"], at=SIGNED_IN,
                edit=Edit(CONFIG, HASH, HASH[::-1])),
    setup_fault("wrong_address", "add", "The base address asks for HTTPS on a plain HTTP port.",
                ["err_ssl_protocol_error"], at="page.goto", edit=Edit(RUNNER, "http://", "https://")),
)
# fmt: on

APP = App(
    name="shaarli",
    url="http://links.test:8080",
    debian="shaarli fonts-fork-awesome php8.2-fpm",
    # On PHP 8.2, Slim would log dozens of deprecations for each request.
    install="""
        tar -C /usr/share/shaarli -ch --exclude=./doc --exclude=./cache . | tar -x
        sed -i 's|/usr/share/shaarli/|/srv/shaarli/|; s/E_ALL^E_WARNING/E_ALL^E_DEPRECATED/' index.php init.php
        sed -i -E -e 's|/var/lib/shaarli/data/config|/srv/etc/config|' \\
            -e 's#/var/(lib/shaarli/data|cache/shaarli)#/srv/data#' application/config/ConfigManager.php
    """,
    source=".",
    files={
        CONFIG: """<?php /*{
  "credentials": {"login": "mira", "salt": "throwaway-salt", "hash": "HASH"},
  "general": {"title": "Reading list", "timezone": "UTC", "enabled_plugins": []},
  "resource": {"log": "/srv/log/shaarli.log"},
  "updates": {"check_updates": false},
  "thumbnails": {"mode": "none"},
  "formatter": "markdown"
}*/ ?>""".replace("HASH", HASH),
        FPM: """[global]
error_log = /srv/log/php-fpm.log
[www]
listen = 127.0.0.1:9000
pm = static
pm.max_children = 2
php_admin_value[session.save_path] = /srv/data/sessions
php_admin_value[error_log] = /srv/log/php-error.log
""",
        "/srv/etc/articles/bees.html": '<!DOCTYPE html><meta charset="utf-8"><title>Keeping bees in town</title>\n',
    },
    site=r"""
        root /srv/shaarli; index index.php;
        location / { try_files $uri /index.php$is_args$args; }
        location = /index.php {
          include /etc/nginx/fastcgi.conf; fastcgi_param HTTP_HOST $http_host; fastcgi_param SERVER_NAME $host;
          fastcgi_pass 127.0.0.1:9000;
        }
    """,
    services=(
        Service("articles", 8100, "python3 -u -m http.server -b 127.0.0.1 -d /srv/etc/articles 8100"),
        Service("php-fpm", 9000, f"php-fpm8.2 -F -y {FPM}"),
    ),
    create="mkdir data/{sessions,tmp,cache,pagecache} && echo -n '<?php /* S7QysKquBQA= */ ?>' > data/datastore.php",
    seed=r"""
        web() { curl -fsS -b tmp/jar -c tmp/jar "http://links.test:8080$1" "${@:2}"; }
        post() { web "$1" -d "$2&token=$(web $3 | grep -oPm1 'name="token".* value="\K\w+')" -o /dev/null; }
        post /login 'login=mira&password=reading-list-1' /login
        for link in Sourdough+basics:cooking Lentil+soup:cooking Night+trains:travel; do
          post /admin/shaare "lf_url=https://notes.example/${link%+*}&lf_title=${link%:*}&lf_tags=${link#*:}" \
            /admin/tags
        done
        web / | grep -q 'Night trains'
        rm -r data/{sessions,tmp}/*
    """,
    bystanders=("favicon",),
    incidents=INCIDENTS,
)
