"""Tiny Tiny RSS: a Dojo single page on PHP-FPM with PostgreSQL."""

from model import (
    NGINX,
    PROXY,
    RUNNER,
    App,
    Edit,
    Service,
    app_fault,
    harmless,
    regression,
    setup_fault,
    test_fault,
    wrong_test,
)

POSTGRES = "/usr/lib/postgresql/15/bin"
PSQL = f"{POSTGRES}/psql -q -v ON_ERROR_STOP=1 -h 127.0.0.1"
SQL = f"{PSQL} -U postgres news -c"
CONFIG = "/srv/ttrss/config.php"
SERVER = ("ttrss", "tt-rss", "php", "reader.test", "backend")
DATABASE = (*SERVER, "postgres", "database")
PAGE = (*SERVER, "browser", "frontend", "page")

# fmt: off
INCIDENTS = (
    regression("star", "The script sends the mode that removes a star, not the one that toggles it.", PAGE,
               ["cmode=0", "no articles found"], "js/Headlines.js", "ops.tmark.toString(), cmode: 2",
               "ops.tmark.toString(), cmode: 0", at="Comet returns"),
    regression("star", "The UPDATE names a column that does not exist.", DATABASE, ["marked_at"], "classes/rpc.php",
               "marked = NOT marked,last_marked", "marked = NOT marked,marked_at", at="Comet returns"),
    regression("search", "The search's words are joined with OR.", SERVER, ["solar eclipse"], "classes/feeds.php",
               'implode(" & ", $search_query_leftover)', 'implode(" | ", $search_query_leftover)', at="on Friday"),
    regression("search", "The search dialog calls a function that does not exist.", PAGE,
               ["reloadactive is not a function"], "js/Feeds.js", "this.hide();\n" + "\t" * 9 + "Feeds.reloadCurrent",
               "this.hide();\n" + "\t" * 9 + "Feeds.reloadActive", at="on Friday"),
    regression("tag", "The loop over the tags skips the first.", SERVER, ["sky"], "classes/article.php",
               "for ($i = 0; $i < $maxtags;", "for ($i = 1; $i < $maxtags;", at="a.tag"),
    regression("tag", "A debugging print spoils the JSON reply.", SERVER, ["not valid json", "unexpected token"],
               "classes/article.php", '$tags_str_full = join(", ", $tags);\n\n\t\tif',
               '$tags_str_full = join(", ", $tags); print_r($tags);\n\n\t\tif', at="a.tag"),
    regression("catchup", "The headline's template escapes the article's text twice.", PAGE, ["<b>east"],
               "js/Headlines.js", "App.escapeHtml(hl.content)", "App.escapeHtml(App.escapeHtml(hl.content))",
               at="before dawn"),
    regression("catchup", "The handler calls a method by a name that it does not have.", SERVER,
               ["undefined method", "catchupfeed()"], "classes/rpc.php", "Feeds::catchup_feed($feed_id",
               "Feeds::catchupFeed($feed_id", at="No articles"),
    app_fault("dependency_down", "tag", "PostgreSQL is down.", DATABASE,
              ["connection refused", "database system is shut"], also=["setup"], after="stop postgres INT",
              at="#widget_login"),
    app_fault("migration", "search", "The migration that adds the column for full-text search was skipped.", DATABASE,
              ["tsvector_combined"], also=["setup"], at="on Friday",
              after=f"{SQL} 'ALTER TABLE ttrss_entries DROP tsvector_combined'"),
    app_fault("permissions", "tag", "The database role may not use the sequence of the tags' table.", DATABASE,
              ["permission denied for sequence"], at="a.tag",
              after=f"{SQL} 'REVOKE ALL ON SEQUENCE ttrss_tags_id_seq FROM reader'"),
    app_fault("permissions", "search", "The image cache is not writable, so the start-up check fails.", SERVER,
              ["image cache is not writable"], also=["setup"], before="chmod 555 data/cache/images",
              at="#widget_login"),
    app_fault("configuration", "catchup", "The app's own address is configured with HTTPS.", SERVER,
              ["self_url_path"], also=["setup"], edit=Edit(CONFIG, "http://reader", "https://reader"),
              at="#widget_login"),
    app_fault("database_locked", "catchup", "The feed updater holds row locks until the statement times out.", DATABASE,
              ["statement timeout"], at="toHaveCount",
              after=f"""{SQL} "ALTER ROLE reader SET statement_timeout = '2s'"
                  {SQL} 'SELECT 1 FROM ttrss_user_entries FOR UPDATE; SELECT pg_sleep(90)' > /dev/null &"""),
    app_fault("proxy", "search", "nginx limits the rate of requests to the backend.", PROXY,
              ["limiting requests", "503"], at="toHaveCount",
              edit=Edit(NGINX, "http {", "http { map $uri $limited { /backend.php 1; }"
                        " limit_req_zone $limited zone=backend:1m rate=6r/m; limit_req zone=backend;")),
    app_fault("deployment", "star", "A module of the page was left out of the release.", PAGE + PROXY,
              ["feedtree.js"], also=["setup"], before="rm ttrss/js/FeedTree.js", at="toHaveCount"),
    wrong_test("unhandled_dialog", "catchup", "The test does not accept the confirmation.", ["as read?", "dialog"],
               "  page.once('dialog', (dialog) => dialog.accept());\n", "", at="No articles"),
    wrong_test("ambiguous_locator", "tag", "The test clicks the tag link, which every article has.",
               ["strict mode", "3 elements"], "article(page, 'Comet').getByTitle", "page.getByTitle", at="Edit tags"),
    wrong_test("wrong_wait", "star", "The test waits for the method's name in the address, but it is in the body.",
               ["waitforresponse", "waiting for event"], "reply.request().postData()", "reply.url()",
               at="waitForResponse"),
    wrong_test("covered", "search", "The test clicks a feed while the search dialog is open.",
               ["intercepts pointer events"], "  await page.locator('#search_query').fill('lunar eclipse');\n",
               "  await page.locator('#search_query').fill('lunar eclipse');\n"
               "  await feed(page, 'All articles').click();\n", at="All articles"),
    wrong_test("wrong_expectation", "tag", "The test expects capitals that it did not type.",
               ["sky"], "toHaveText(['sky', 'spring'])", "toHaveText(['Sky', 'Spring'])", at="a.tag"),
    test_fault("stale_test", "search", "The menu entry was reworded to 'Find articles...'.", ["find articles"],
               edit=Edit("index.php", "__('Search...')", "__('Find articles...')"), at="Search..."),
    setup_fault("old_fixture", "catchup", "The fixture's articles have aged, so none counts as fresh.",
                ["no articles found"], also=["test"], at="toHaveCount",
                after=f"{SQL} \"UPDATE ttrss_entries SET date_entered = now() - interval '11 years'\""),
    setup_fault("nothing_at_address", "tag", "The base URL names a port where nothing listens.",
                ["err_connection_refused"], edit=Edit(RUNNER, "reader.test:8080", "reader.test:8280"), at="goto"),
    harmless("tag", "The icon font is missing, and a monitor signs in to PostgreSQL with an unknown role.",
             before="rm ttrss/lib/iconfont/MaterialIcons-*",
             after=f"(while sleep 1; do {PSQL} -U monitor news -c '' 2> /dev/null || true; done) &"),
)
# fmt: on

APP = App(
    name="ttrss",
    url="http://reader.test:8080",
    debian="tt-rss php8.2-fpm php8.2-pgsql postgresql-15",
    install="""
        tar -C /usr/share/tt-rss/www -ch --exclude=./config.php --exclude=./feed-icons . | tar -x
        mkdir feed-icons && cp /usr/share/dbconfig-common/data/tt-rss/install/pgsql schema.sql
    """,
    source=".",
    files={
        CONFIG: """<?php
foreach ([
  'DB_TYPE' => 'pgsql', 'DB_HOST' => '127.0.0.1', 'DB_PORT' => 5432, 'DB_USER' => 'reader', 'DB_NAME' => 'news',
  'DB_PASS' => '', 'MYSQL_CHARSET' => 'UTF8', 'SELF_URL_PATH' => 'http://reader.test:8080/',
  'SINGLE_USER_MODE' => false, 'SIMPLE_UPDATE_MODE' => false, 'PHP_EXECUTABLE' => '/usr/bin/php',
  'LOCK_DIRECTORY' => '/srv/run', 'CACHE_DIR' => '/srv/data/cache', 'ICONS_DIR' => 'feed-icons',
  'ICONS_URL' => 'feed-icons', 'AUTH_AUTO_CREATE' => false, 'AUTH_AUTO_LOGIN' => false, 'FORCE_ARTICLE_PURGE' => 0,
  'ENABLE_REGISTRATION' => false, 'REG_NOTIFY_ADDRESS' => '', 'REG_MAX_USERS' => 10,
  'SESSION_COOKIE_LIFETIME' => 86400, 'SMTP_FROM_NAME' => '', 'SMTP_FROM_ADDRESS' => '', 'DIGEST_SUBJECT' => '',
  'CHECK_FOR_UPDATES' => false, 'ENABLE_GZIP_OUTPUT' => false, 'PLUGINS' => 'auth_internal, note',
  'LOG_DESTINATION' => '', 'CONFIG_VERSION' => 26,
] as $name => $value) define($name, $value);
""",
        "/srv/etc/php-fpm.conf": """[global]
error_log = /srv/log/php-fpm.log
[www]
listen = 127.0.0.1:9000
pm = static
pm.max_children = 3
php_admin_value[error_log] = /srv/log/ttrss.log
""",
        "/srv/etc/seed.sql": """
INSERT INTO ttrss_users (id, login, pwd_hash) VALUES (2, 'noor', 'SHA1:' || :'hash');
INSERT INTO ttrss_feeds (id, owner_uid, title, feed_url) VALUES (7, 2, 'Night sky', 'http://sky.invalid/feed');
INSERT INTO ttrss_entries (title, guid, link, updated, content, content_hash, date_entered, date_updated)
SELECT title, title, 'http://sky.invalid/', now() - age * interval '1 hour', content, '', now(), now() FROM (VALUES
  (1, 'Comet returns in May', 'Look <b>east</b> before dawn.'),
  (2, 'Lunar eclipse on Friday', 'It starts at nine.'),
  (3, 'Solar eclipse next year', 'Order your glasses.')) AS news (age, title, content);
UPDATE ttrss_entries SET tsvector_combined = to_tsvector('simple', title);
INSERT INTO ttrss_user_entries (ref_id, uuid, feed_id, owner_uid, tag_cache, label_cache)
SELECT id, '', 7, 2, '', '' FROM ttrss_entries;
-- The articles stay fresh, however old the seeded data is.
UPDATE ttrss_prefs SET def_value = '87600' WHERE pref_name = 'FRESH_ARTICLE_MAX_AGE';
""",
    },
    site=r"""
        root /srv/ttrss; index index.php;
        location ~ \.php$ {
          include /etc/nginx/fastcgi.conf; fastcgi_param HTTP_HOST $http_host; fastcgi_pass 127.0.0.1:9000;
        }
    """,
    services=(
        Service("postgres", 5432, f"{POSTGRES}/postgres -D /srv/data/pg -k /srv/run -h 127.0.0.1"),
        Service("php-fpm", 9000, "php-fpm8.2 -F -y /srv/etc/php-fpm.conf"),
    ),
    create=f"""
        mkdir -p data/cache/{{images,upload,export,feeds}}
        unprivileged {POSTGRES}/initdb -U postgres -A trust --no-sync data/pg
        unprivileged {POSTGRES}/pg_ctl -D data/pg -o '-k /srv/run -h 127.0.0.1' -l tmp/pg.log start
        {PSQL} -U postgres -c 'CREATE USER reader' -c 'CREATE DATABASE news OWNER reader'
        {PSQL} -U reader news -v hash=$(printf reader-pass-1 | sha1sum | cut -c-40) -f ttrss/schema.sql -f etc/seed.sql
        unprivileged {POSTGRES}/pg_ctl -D data/pg stop
    """,
    seed="",
    bystanders=("favicon", "undefined array key", "array to string conversion", "update daemon"),
    incidents=INCIDENTS,
)
