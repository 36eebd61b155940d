"""phpMyAdmin: Twig pages that jQuery swaps in, on PHP-FPM with MariaDB."""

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

MARIADB = "--no-defaults --datadir=/srv/data/mysql --innodb-log-file-size=4M --innodb-buffer-pool-size=32M"
SQL = "mariadb --no-defaults -S /srv/run/mysql.sock -u root"
CONFIG = "/srv/etc/config.inc.php"
FPM = "/srv/etc/php-fpm.conf"
CLASSES = "libraries/classes"
SERVER = ("phpmyadmin", "php", "dbadmin.test")
DATABASE = (*SERVER, "mariadb", "mysql", "database")
PAGE = (*SERVER, "browser", "frontend", "page")

# fmt: off
INCIDENTS = (
    regression("search", "The search builds its WHERE clause without the operator.", DATABASE,
               ["#1064", "error in your sql syntax"], f"{CLASSES}/Table/Search.php",
               "return $backquoted_name . ' ' . $func_type . ' ' . $quot", "return $backquoted_name . ' ' . $quot",
               at=".table_results"),
    regression("search", "The search calls a method by a name that it no longer has.", SERVER,
               ["undefined method", "buildwhereclause"], f"{CLASSES}/Table/Search.php",
               "= $this->generateWhereClause();", "= $this->buildWhereClause();", at=".table_results"),
    regression("search", "An inverted check makes the script leave out the criteria that were filled in.", PAGE,
               ["ulysses", "dracula"], "js/dist/table/select.js", "+ ']'] === '' ||", "+ ']'] !== '' ||",
               at=".table_results"),
    regression("delete", "The notice counts the last row from one and the first from zero.", SERVER,
               ["0 - 4", "4 (4 total"], f"{CLASSES}/Display/Results.php", "$lastShownRec = $total - 1;",
               "$lastShownRec = $total;", at="Showing rows"),
    regression("delete", "The script removes the cell of a deleted row, not the row.", PAGE, ["dracula"],
               "js/dist/sql.js", "$link.closest('tr').remove();", "$link.closest('td').remove();", at="toHaveText"),
    regression("query", "The script calls a method that the editor does not have.", PAGE,
               ["gettext is not a function"], "js/dist/sql.js", "sql_query.value = codeMirrorEditor.getValue();",
               "sql_query.value = codeMirrorEditor.getText();", at=".table_results"),
    regression("query", "The template's container for results has another id than the script uses.", PAGE,
               ["sqlqueryresults"], "templates/sql/query.twig", 'id="sqlqueryresultsouter"', 'id="sqlQueryResults"',
               at=".table_results"),
    regression("import", "The template calls a Twig function that does not exist.", SERVER,
               ['unknown "path" function'], "templates/import.twig", "action=\"{{ url('/import') }}\"",
               "action=\"{{ path('/import') }}\"", at="#input_import_file"),
    app_fault("dependency_down", "query", "MariaDB is down.", DATABASE, ["connection refused", "2002"], also=["setup"],
              after="stop mariadb", at="toBeVisible"),
    app_fault("permissions", "delete", "The account lost its DELETE privilege.", DATABASE, ["delete command denied"],
              also=["setup"], after=f"{SQL} -e \"REVOKE DELETE ON library.* FROM clerk@'127.0.0.1'\"", at="toHaveText"),
    app_fault("permissions", "search", "PHP cannot write to its session folder.", SERVER,
              ["permission denied", "error during session start"], also=["setup"], before="chmod 555 data/sessions",
              at="Username"),
    app_fault("limits", "import", "PHP's limit for uploads is below the dump's size.", SERVER,
              ["no data was received", "exceeded the maximum size"], also=["setup"], at="successfully finished",
              edit=Edit(FPM, "filesize] = 8M", "filesize] = 16K")),
    app_fault("database_locked", "query", "A backup holds a lock on a table until nginx gives up.", DATABASE + PROXY,
              ["504", "upstream timed out"], at=".table_results",
              edit=in_site("fastcgi_read_timeout 4s;"),
              after=f"(seen 'route=/database/sql'; {SQL} library -e 'LOCK TABLES loans WRITE; DO SLEEP(60)') &"),
    app_fault("proxy", "delete", "nginx tells PHP that the site is on HTTPS, so the browser drops its secure cookie.",
              PROXY + SERVER, ["failed to set session cookie", "mismatch between https"], also=["setup"],
              edit=Edit(NGINX, "fastcgi_pass", "fastcgi_param HTTPS on; fastcgi_pass"), at="toBeVisible"),
    app_fault("proxy", "query", "A rule in nginx against vendor folders also blocks the editor's scripts.", PROXY,
              ["403", "access forbidden by rule"], edit=in_site("location ~ /vendor/codemirror/ { deny all; }"),
              at=".CodeMirror"),
    wrong_test("ambiguous_locator", "search", "The test clicks Search, which the menu and every table offer.",
               ["strict mode", "resolved to"], "table(page, 'books').getByRole('link', { name: 'Search' })",
               "page.getByRole('link', { name: 'Search' })", at="'Search'"),
    wrong_test("wrong_locator", "query", "The test fills the text area that the editor hides.",
               ["not visible", "hidden"], "locator('#sqlqueryform .CodeMirror').click()",
               "locator('#sqlquery').fill('SELECT 1')", at="#sqlquery"),
    wrong_test("unhandled_dialog", "delete", "The test waits for a native dialog, but the page draws its own.",
               ["do you really want to execute"], "await page.getByRole('button', { name: 'OK' }).click();",
               "page.on('dialog', (dialog) => dialog.accept());", at="toHaveText"),
    wrong_test("wrong_input", "query", "The test's query selects a column that both tables have.",
               ["is ambiguous"], "SELECT title FROM", "SELECT id FROM", at=".table_results"),
    wrong_test("api_misuse", "search", "The test calls fill on a select element.", ["element is not an <input>"],
               "selectOption('<')", "fill('<')", at="criteriaColumnOperators"),
    test_fault("leftover_data", "delete", "An earlier run has already deleted the book.", ["3 total"], also=["setup"],
               after=f"{SQL} library -e 'DELETE FROM books WHERE id = 3'", at="Showing rows"),
    setup_fault("credentials", "import", "The test account's password has expired.", ["password has expired"],
                also=["test", "app"], component=DATABASE, at="toBeVisible",
                after=f"""{SQL} -e "SET GLOBAL disconnect_on_expired_password = ON;
                    ALTER USER clerk@'127.0.0.1' PASSWORD EXPIRE" """),
    setup_fault("viewport", "import", "The runner's window is so narrow that the menu folds away.",
                ["toggle navigation", "hidden"], also=["test"], at="toBeVisible",
                edit=Edit(RUNNER, "locale:", "viewport: { width: 600, height: 800 }, locale:")),
    harmless("search", "The folder for compiled templates is not writable, and the theme's icons are missing.",
             before="mkdir -m 555 tmp/pma; rm phpmyadmin/themes/pmahomme/img/b_*.png"),
)
# fmt: on

APP = App(
    name="phpmyadmin",
    url="http://dbadmin.test:8080",
    debian="phpmyadmin php8.2-fpm php8.2-mysql mariadb-server",
    install=f"""
        tar -C /usr/share/phpmyadmin -ch --exclude=./doc --exclude=./js/src . | tar -x
        sed -i 's|/etc/phpmyadmin/config.inc.php|{CONFIG}|' libraries/vendor_config.php
    """,
    source=".",
    files={
        CONFIG: """<?php
$cfg['blowfish_secret'] = 'only-for-recordings-0123456789ab';
$cfg['Servers'][1]['host'] = '127.0.0.1';
$cfg['TempDir'] = '/srv/tmp/pma';
$cfg['SendErrorReports'] = 'never';
$cfg['VersionCheck'] = false;
""",
        FPM: """[global]
error_log = /srv/log/php-fpm.log
[www]
listen = 127.0.0.1:9000
pm = static
pm.max_children = 3
php_admin_value[session.save_path] = /srv/data/sessions
php_admin_value[upload_max_filesize] = 8M
""",
    },
    site=r"""
        root /srv/phpmyadmin; index index.php;
        location ~ \.php$ {
          include /etc/nginx/fastcgi.conf; fastcgi_param HTTP_HOST $http_host; fastcgi_pass 127.0.0.1:9000;
        }
    """,
    services=(
        Service("mariadb", 3306, f"mariadbd {MARIADB} --socket=/srv/run/mysql.sock --bind-address=127.0.0.1"),
        Service("php-fpm", 9000, f"php-fpm8.2 -F -y {FPM}"),
    ),
    create=f"""
        mkdir data/sessions
        unprivileged mariadb-install-db {MARIADB} --auth-root-authentication-method=normal --skip-test-db
    """,
    seed=f"""
        {SQL} -e "CREATE DATABASE library; USE library;
            GRANT ALL ON library.* TO clerk@'127.0.0.1' IDENTIFIED BY 'shelves-pass-1';
            CREATE TABLE books (id INT PRIMARY KEY, title VARCHAR(80), year INT);
            CREATE TABLE loans (id INT PRIMARY KEY, book INT);
            INSERT INTO books VALUES (1, 'Emma', 1815), (2, 'Jane Eyre', 1847), (3, 'Dracula', 1897),
                (4, 'Ulysses', 1922);
            INSERT INTO loans VALUES (1, 4)"
    """,
    bystanders=("favicon", "io_uring"),
    incidents=INCIDENTS,
)
