"""Adminer: PHP-FPM pages with plain script and no framework, that manage a PostgreSQL database."""

from model import (
    NGINX,
    PROXY,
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

FPM = "/srv/etc/php-fpm.conf"
HBA = "/srv/etc/pg_hba.conf"
POSTGRES = "/usr/lib/postgresql/15/bin"
PSQL = f"{POSTGRES}/psql -q -v ON_ERROR_STOP=1 -h /srv/run -U postgres"
SQL = f"{PSQL} library -c"
SERVER = ("adminer", "dbadmin.test", "php")
PAGE = (*SERVER, "frontend", "browser", "page")
DATABASE = ("postgres", "database", "5432")
# Steps that several faults break.
SIGNED_IN, FOUND, INSERTED = "Schema: public", "To the Lighthouse", "has been inserted"
AFFECTED, CREATED, IMPORTED = "has been affected", "has been created", "have been imported"


def php_setting(name: str, value: str) -> Edit:
    return Edit(FPM, "pm = static", f"pm = static\nphp_admin_value[{name}] = {value}")


# fmt: off
INCIDENTS = (
    regression("search", "The case-blind 'contains' search lost its leading wildcard.", SERVER, ["'house%'"],
               "include/adminer.inc.php", '" ILIKE " . $this->processInput($fields[$val["col"]], "%$val[val]%")',
               '" ILIKE " . $this->processInput($fields[$val["col"]], "$val[val]%")', at=FOUND),
    regression("search", "An inverted check sorts downwards unless that was asked for.", SERVER,
               ["order by", "descending"], "include/adminer.inc.php", '(isset($_GET["desc"][$key]) ? " DESC"',
               '(empty($_GET["desc"][$key]) ? " DESC"', at="'1853'"),
    regression("insert", "The PostgreSQL driver quotes values with backslashes, as MySQL does.", SERVER + DATABASE,
               ["syntax error at or near", "o\\'brien"], "drivers/pgsql.inc.php",
               "pg_escape_string($this->_link, $string)", "addslashes($string)", at=INSERTED),
    regression("modify", "The cell's editor gets an id instead of a name, so the form does not send it.", PAGE,
               ["ctrl+click on a value"], "static/functions.js", "input.value = value;\n\tinput.name = td.id;",
               "input.value = value;\n\tinput.id = td.id;", at=AFFECTED),
    regression("more", "The offset counts pages from one, but they are numbered from zero.", SERVER,
               ["card-50"], "include/driver.inc.php", "$limit * $page : 0", "$limit * ($page - 1) : 0", at="card-64"),
    regression("more", "The script appends the loaded rows to a table with an id that the page does not have.", PAGE,
               ["appendchild", "cannot read properties of null"], "static/functions.js",
               "qs('#table').appendChild(tbody)", "qs('#rows').appendChild(tbody)", at="card-64"),
    regression("create", "A column's NULL box is read under a key that the form does not send.", SERVER,
               ["numeric not null"], "include/editing.inc.php", '($field["null"] ? " NULL" : " NOT NULL")',
               '($field["nullable"] ? " NULL" : " NOT NULL")', at="/^room"),
    regression("create", "The arguments of implode are in the order that PHP 8 no longer takes.", SERVER,
               ["implode()", "must be of type"], "drivers/pgsql.inc.php", r'" (\n" . implode(",\n", $alter) . "\n)"',
               r'" (\n" . implode($alter, ",\n") . "\n)"', at=CREATED),
    regression("csv", "The form of the table's page lost its multipart encoding, so no file arrives.", PAGE,
               ["file does not exist"], "select.inc.php",
               "method='post' enctype='multipart/form-data'>", "method='post'>", at=IMPORTED),
    regression("delete", "The handler calls a helper by a name that does not exist.", SERVER,
               ["where_checked", "undefined function"], "select.inc.php", "$checks[] = where_check(",
               "$checks[] = where_checked(", at=AFFECTED),
    app_fault("dependency", "modify", "A stock-taking job holds a lock on the book's row and does not commit.",
              DATABASE + SERVER, ["still waiting for", "while updating tuple"], also=["setup"], at="name: 'Save'",
              after=f"{SQL} 'BEGIN; SELECT FROM books FOR UPDATE; SELECT pg_sleep(170)' > /dev/null 2>&1 &"),
    app_fault("configuration", "more", "A new list of allowed clients leaves the librarian out.", DATABASE + SERVER,
              ["pg_hba.conf"], also=["setup"], at=SIGNED_IN,
              edit=Edit(HBA, "host all librarian", "host all backup")),
    app_fault("permissions", "create", "The right to create tables in the public schema was lost in an upgrade.",
              DATABASE + SERVER, ["permission denied for schema"], also=["setup"], at=CREATED,
              after=f"{SQL} 'REVOKE CREATE ON SCHEMA public FROM librarian'"),
    app_fault("configuration", "create", "A hardened PHP takes fewer fields than the table's form has.", SERVER,
              ["max_input_vars"], also=["setup"], at=CREATED, edit=php_setting("max_input_vars", "20")),
    app_fault("configuration", "search", "The new image's PHP lacks the PostgreSQL extension.", SERVER,
              ["none of the supported php extensions", "no extension"], also=["setup"], at=SIGNED_IN,
              before="rm etc/php/pgsql.ini"),
    app_fault("proxy", "search", "A rule in nginx against SQL injection refuses the search's own address.", PROXY,
              ["406", "not acceptable"], also=["setup"], at=FOUND,
              edit=in_site('if ($args ~* "(union|like)[+]") { return 406; }')),
    app_fault("proxy", "delete", "nginx announces a path prefix that the site is not served under.", PROXY + SERVER,
              ["/tools/adminer"], also=["setup"], at=SIGNED_IN,
              edit=Edit(NGINX, "fastcgi_pass", "fastcgi_param HTTP_X_FORWARDED_PREFIX /tools; fastcgi_pass")),
    setup_fault("bad_credentials", "insert", "The database password was rotated, and the test has the old one.",
                ["password authentication failed"], also=["test"], at=SIGNED_IN,
                after=f"""{SQL} "ALTER USER librarian PASSWORD 'reading-room-8'" """),
    setup_fault("fixture", "insert", "The fixtures were loaded with their ids, and the sequence was not moved on.",
                ["authors_pkey", "duplicate key"], also=["test", "app"], component=DATABASE, at=INSERTED,
                after=f"{SQL} 'ALTER SEQUENCE authors_id_seq RESTART'"),
    test_fault("leftover_data", "delete", "Another test lent the book out and left the loan behind.",
               ["loans_book_fkey", "violates foreign key"], also=["setup"], at=AFFECTED,
               after=f"""{SQL} "INSERT INTO loans (book, card) VALUES (6, 'card-e2e')" """),
    wrong_test("wrong_test_data", "csv", "The test's file is in Latin-1.", ["utf-8 encoding"],
               r"1861-12-19\n');", r"1861-12-19\n', 'latin1');", at=IMPORTED),
    wrong_test("ambiguous_locator", "insert", "'Save' also matches the button that saves and inserts the next row.",
               ["save and insert next"], "name: 'Save', exact: true", "name: 'Save'", at="name: 'Save'"),
    wrong_test("missing_step", "search", "The test does not unfold the search box before it uses it.",
               ["not visible"], "  await page.locator('legend').getByRole('link', { name: 'Search' }).click();\n", "",
               at="where[0][col]"),
    wrong_test("wrong_expectation", "more", "The test expects a page of 30 rows, and the app's pages have 50.",
               ["received: 50", "50 elements"], "toHaveCount(50)", "toHaveCount(30)", at="toHaveCount(30)"),
    wrong_test("missing_step", "csv", "The test waits for a download, but leaves the export set to open in the page.",
               ['event "download"', "output"], "  await page.locator('[name=output]').selectOption('save');\n", "",
               at="waitForEvent"),
    test_fault("stale_test", "insert", "'New item' was reworded to 'Insert row'.", ["insert row"], at="New item",
               edit=Edit("include/adminer.inc.php", "lang('New item')", "lang('Insert row')")),
    harmless("modify", "A reporting job keeps querying a view that was dropped.",
             after=f"(while sleep 2; do {SQL} 'SELECT * FROM monthly_report' || true; done) > /dev/null 2>&1 &"),
)
# fmt: on

APP = App(
    name="adminer",
    url="http://dbadmin.test:8080",
    debian="adminer php8.2-fpm php8.2-pgsql postgresql-15",
    install="cp -rL /usr/share/adminer/adminer /usr/share/adminer/externals .",
    source="adminer",
    files={
        FPM: """[global]
error_log = /srv/log/php-fpm.log
[www]
listen = 127.0.0.1:9000
pm = static
pm.max_children = 2
catch_workers_output = yes
php_admin_value[session.save_path] = /srv/data/sessions
php_admin_value[sys_temp_dir] = /srv/tmp
php_admin_value[error_log] = /srv/log/php-error.log
php_admin_flag[log_errors] = on
php_admin_value[auto_prepend_file] = /srv/etc/customization.php
""",
        "/srv/etc/php/pgsql.ini": "extension=pgsql.so\n",
        "/srv/etc/php/opcache.ini": "zend_extension=opcache.so\n",
        # Switches off the check for a new version.
        "/srv/etc/customization.php": """<?php
function adminer_object() {
    return new class extends Adminer {
        function head() { echo script("verifyVersion = function () {};"); return parent::head(); }
    };
}
""",
        HBA: "local all postgres trust\nhost all librarian 127.0.0.1/32 scram-sha-256\n",
        "/srv/etc/library.sql": r"""
CREATE USER librarian PASSWORD 'reading-room-7';
CREATE DATABASE library;
\connect library
GRANT CREATE ON SCHEMA public TO librarian;
SET ROLE librarian;
CREATE TABLE authors (id serial PRIMARY KEY, name varchar(80) NOT NULL, born date NOT NULL);
CREATE TABLE books (id serial PRIMARY KEY, title varchar(120) NOT NULL, author int REFERENCES authors,
  published int, copies int NOT NULL);
CREATE TABLE loans (id serial PRIMARY KEY, book int REFERENCES books, card varchar(20));
INSERT INTO authors (name, born) VALUES ('Virginia Woolf', '1882-01-25'), ('Charles Dickens', '1812-02-07'),
  ('Edith Wharton', '1862-01-24');
INSERT INTO books (title, author, published, copies) VALUES ('To the Lighthouse', 1, 1927, 4), ('Orlando', 1, 1928, 2),
  ('Bleak House', 2, 1853, 3), ('Hard Times', 2, 1854, 5), ('The House of Mirth', 3, 1905, 2),
  ('Ethan Frome', 3, 1911, 1);
INSERT INTO loans (book, card) SELECT n % 5 + 1, 'card-' || n FROM generate_series(1, 64) n;
""",
    },
    site=r"""
        root /srv/adminer; index index.php;
        location = / { return 302 /adminer/; }
        location ~ \.php$ { include /etc/nginx/fastcgi.conf; fastcgi_pass 127.0.0.1:9000; }
    """,
    services=(
        Service(
            "postgres",
            5432,
            f"{POSTGRES}/postgres -D /srv/data/pg -k /srv/run -h 127.0.0.1 -c hba_file={HBA} -c log_lock_waits=on",
        ),
        Service("php-fpm", 9000, f"env PHP_INI_SCAN_DIR=/srv/etc/php php-fpm8.2 -F -y {FPM}"),
    ),
    create=f"mkdir data/sessions && unprivileged {POSTGRES}/initdb -U postgres -A trust --no-sync data/pg",
    seed=f"{PSQL} -f etc/library.sql && rm -f data/sessions/*",
    bystanders=("favicon", "monthly_report", "undefined variable $sql"),
    incidents=INCIDENTS,
    held_out=True,
)
