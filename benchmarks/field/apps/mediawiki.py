"""MediaWiki: PHP-FPM pages with bundled scripts and a JSON API, with MariaDB and Memcached."""

from model import (
    PROXY,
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

MARIADB = "--no-defaults --datadir=/srv/data/mysql --innodb-log-file-size=4M --innodb-buffer-pool-size=32M"
CLIENT = "mariadb --no-defaults -S /srv/run/mysql.sock -u root"
SQL = f"{CLIENT} handbook -e"
FPM = "/srv/etc/php-fpm.conf"
SETTINGS = "/srv/mediawiki/LocalSettings.php"
WRITE = "php mediawiki/maintenance/edit.php -u Owner"
SERVER = ("mediawiki", "handbook.test", "php")
PAGE = (*SERVER, "frontend", "browser")
DATABASE = ("mariadb", "mysql", "database", "3306")

# fmt: off
INCIDENTS = (
    app_fault("dependency_down", "watch", "Memcached, which holds the sessions, is stopped.", ("memcache", "11211"),
              ["11211", "connection refused"], also=["setup"], after="stop memcached", at="#pt-userpage"),
    app_fault("maintenance", "edit", "A backup left the wiki read-only.", SERVER + DATABASE,
              ["locked for maintenance", "nightly backup", "read-only"], also=["setup"],
              before=f"echo '$wgReadOnly = \"Nightly backup\";' >> {SETTINGS}", at="toHaveURL"),
    app_fault("configuration", "edit", "An entry of the spam list is so wide that it blocks every .org link.", SERVER,
              ["spam filter", "forbidden external site"], also=["setup"],
              after=rf"echo '\.org' | {WRITE} MediaWiki:Spam-blacklist", at="toHaveURL"),
    app_fault("configuration", "browse", "An extension is no longer loaded, so its markup shows as text.", SERVER,
              ["#expr"], also=["setup"], edit=Edit(SETTINGS, "wfLoadExtension('ParserFunctions');", ""),
              at="840 euros"),
    app_fault("missing_migration", "watch", "The watchlist lacks a column that every signed-in page reads.",
              DATABASE + SERVER, ["unknown column", "wl_notificationtimestamp"], also=["setup"],
              after=f"{SQL} 'ALTER TABLE watchlist CHANGE wl_notificationtimestamp wl_notified BINARY(14)'",
              at="#pt-userpage"),
    app_fault("limits", "edit", "PHP accepts so few form fields that the edit arrives cut short.", SERVER,
              ["input variables exceeded", "max_input_vars", "did not reach the server"],
              edit=Edit(FPM, "pm = static", "pm = static\nphp_admin_value[max_input_vars] = 12"), at="toHaveURL"),
    app_fault("proxy", "suggest", "A rule against crawlers closes the API to everyone.", PROXY,
              ["access forbidden by rule", "403"], edit=in_site("location = /api.php { deny all; }"),
              at=".suggestions-results"),
    app_fault("limits", "move", "nginx's buffer is too small for the headers that set the sign-in's cookies.", PROXY,
              ["too big header"], edit=in_site("fastcgi_buffer_size 768;"), at="#pt-userpage"),
    regression("move", "The handler passes two arguments in the wrong order.", SERVER,
               ["must be of type", "moveifallowed"], "includes/specials/SpecialMovepage.php",
               "\n\t\t$status = $mp->moveIfAllowed( $this->getAuthority(), $this->reason,",
               "\n\t\t$status = $mp->moveIfAllowed( $this->reason, $this->getAuthority(),", at="Move succeeded"),
    regression("edit", "The form sends its token under a name that the handler does not read.", SERVER,
               ["loss of session data", "wptoken"], "includes/EditPage.php", 'Html::hidden( "wpEditToken"',
               'Html::hidden( "wpToken"', at="toHaveURL"),
    regression("browse", "The category's query joins on the wrong column, and finds no pages.", SERVER,
               ["contains no pages"], "includes/CategoryViewer.php", "'cl_from = page_id'", "'cl_to = page_id'",
               at="Daily allowances"),
    regression("browse", "The expression parser adds where it should multiply.", SERVER, ["127 euros"],
               "extensions/ParserFunctions/includes/ExprParser.php", "$stack[] = $left * $right;",
               "$stack[] = $left + $right;", at="840 euros"),
    regression("browse", "The skin's template escapes the box of categories, so its markup shows as text.", SERVER,
               ["<div id=", "normal-catlinks"], "skins/Vector/includes/templates/skin-legacy.mustache",
               "{{{html-categories}}}", "{{html-categories}}", at="#catlinks"),
    regression("watch", "The page script names the page in a parameter that the API does not know.", PAGE,
               ["unrecognized parameter", "reading 'watched'"], "resources/src/mediawiki.api/watch.js",
               "titles: Array.isArray", "pages: Array.isArray", at="added to your"),
    regression("suggest", "The page script shows the reply's empty descriptions instead of its titles.", PAGE,
               ["opensearch", "empty"], "resources/src/mediawiki.searchSuggest/searchSuggest.js",
               "response( data[ 1 ],", "response( data[ 2 ],", at=".suggestions-results"),
    wrong_test("ambiguous_locator", "suggest", "The skin's menus have headings too.", ["strict mode"],
               "getByRole('heading', { level: 1 })).toHaveText('Travel", "getByRole('heading')).toHaveText('Travel",
               at="toHaveText('Travel"),
    wrong_test("wrong_address", "browse", "The test spells the page's name with a capital that it does not have.",
               ["no text in this page", "404"], "goto('/wiki/Travel_policy')", "goto('/wiki/Travel_Policy')",
               also=["setup"], at="#catlinks"),
    wrong_test("api_misuse", "move", "The test fills the widget's wrapper instead of its field.",
               ["not an <input>"], "'#wpNewTitleMain input').fill", "'#wpNewTitleMain').fill", at="Business trips"),
    test_fault("leftover_data", "move", "An earlier run left a page with the new name.", ["already exists"],
               also=["setup"], after=f"echo 'Book early.' | {WRITE} 'Business trips'", at="Move succeeded"),
    test_fault("order_dependence", "watch", "Another test left the page on the account's watchlist.", ["unwatch"],
               also=["setup"],
               after=f"{SQL} \"INSERT INTO watchlist (wl_user, wl_namespace, wl_title) "
                     "SELECT user_id, 0, 'Daily_allowances' FROM user WHERE user_name = 'Priya'\"", at="#ca-watch"),
    test_fault("stale_test", "edit", "The wiki now calls the button 'Publish changes'.", ["publish changes"],
               before=f"echo '$wgEditSubmitButtonLabelPublish = true;' >> {SETTINGS}", at="Save changes"),
    setup_fault("gate", "suggest", "The site is behind a password prompt that the configuration does not answer.",
                ["401", "authorization required"], also=["test"],
                edit=in_site("auth_basic staging; auth_basic_user_file /dev/null;"), at="searchbox"),
    setup_fault("no_seed_data", "move", "The step that creates the test's account did not run.",
                ["incorrect username or password"], also=["test"],
                after=f"{SQL} \"DELETE FROM user WHERE user_name = 'Priya'; "
                      "DELETE FROM actor WHERE actor_name = 'Priya'\"", at="#pt-userpage"),
)
# fmt: on

APP = App(
    name="mediawiki",
    url="http://handbook.test:8080",
    debian="mediawiki php8.2-fpm php8.2-mysql mariadb-server memcached",
    install="""
        from=/usr/share/mediawiki
        cp -r $from/{api,autoload,index,load,opensearch_desc,rest}.php $from/composer.json .
        cp -r $from/{includes,languages,maintenance,resources,vendor} .
        mkdir skins extensions
        cp -r $from/skins/Vector skins
        cp -r $from/extensions-core/{ParserFunctions,SpamBlacklist} extensions
    """,
    source=".",
    files={
        SETTINGS: """<?php
$wgSitename = 'Handbook'; $wgServer = 'http://handbook.test:8080'; $wgScriptPath = ''; $wgArticlePath = '/wiki/$1';
$wgDBserver = '127.0.0.1'; $wgDBname = 'handbook'; $wgDBuser = 'handbook'; $wgDBpassword = 'handbook';
$wgSecretKey = 'only-for-recordings'; $wgEnableEmail = false; $wgPingback = false; $wgJobRunRate = 0;
$wgCacheDirectory = '/srv/data/cache'; $wgUploadDirectory = '/srv/data/images';
$wgMainCacheType = CACHE_DB; $wgSessionCacheType = CACHE_MEMCACHED; $wgMemCachedServers = ['127.0.0.1:11211'];
$wgParserCacheType = CACHE_NONE;
foreach (['exception', 'fatal', 'error', 'memcached'] as $group)
  $wgDebugLogGroups[$group] = ['destination' => '/srv/log/mediawiki.log', 'level' => 'warning'];
$wgDBerrorLog = '/srv/log/mediawiki.log';
error_reporting(E_ALL & ~E_DEPRECATED);
$wgDefaultSkin = 'vector';
wfLoadSkin('Vector');
wfLoadExtension('ParserFunctions');
wfLoadExtension('SpamBlacklist');
$wgBlacklistSettings = ['spam' => ['files' => []]];
""",
        FPM: """[global]
error_log = /srv/log/php-fpm.log
[www]
listen = 127.0.0.1:9000
pm = static
pm.max_children = 3
php_admin_value[error_log] = /srv/log/php.log
""",
        "/srv/etc/policy.txt": "Book flights two weeks ahead.\n[[Category:Finance]]",
        "/srv/etc/allowances.txt": """You may claim at most {{#expr: 7 * 120}} euros a week.
{| class="wikitable sortable"
! City !! Rate
|-
| Oslo || 120
|-
| Porto || 45
|-
| Lyon || 80
|}
[[Category:Finance]]""",
    },
    site=r"""
        root /srv/mediawiki; index index.php;
        location /wiki/ { rewrite ^ /index.php; }
        location ~ \.php$ {
          include /etc/nginx/fastcgi.conf; fastcgi_param HTTP_HOST $http_host; fastcgi_pass 127.0.0.1:9000;
        }
    """,
    services=(
        Service("mariadb", 3306, f"mariadbd {MARIADB} --socket=/srv/run/mysql.sock --bind-address=127.0.0.1"),
        Service("memcached", 11211, "memcached -l 127.0.0.1 -U 0 -t 1"),
        Service("php-fpm", 9000, f"php-fpm8.2 -F -y {FPM}"),
    ),
    create=f"""
        mkdir data/cache data/images
        unprivileged mariadb-install-db {MARIADB} --auth-root-authentication-method=normal --skip-test-db
    """,
    seed=f"""
        {CLIENT} -e "CREATE DATABASE handbook; GRANT ALL ON handbook.* TO handbook@'127.0.0.1' IDENTIFIED BY 'handbook'"
        cd mediawiki
        mv LocalSettings.php ../tmp
        php maintenance/install.php --dbserver 127.0.0.1 --dbname handbook --dbuser handbook --dbpass handbook \\
            --confpath ../home --pass $RANDOM-owner-$RANDOM Handbook Owner
        mv ../tmp/LocalSettings.php .
        php maintenance/createAndPromote.php Priya handbook-pass-1
        php maintenance/edit.php -u Owner 'Travel policy' < ../etc/policy.txt
        php maintenance/edit.php -u Owner 'Daily allowances' < ../etc/allowances.txt
        php maintenance/runJobs.php
        # Compiled styles are cached in the database.
        curl -sf -o /dev/null 'handbook.test:8080/load.php?modules=startup&only=scripts&skin=vector'
        curl -sf -o /dev/null 'handbook.test:8080/load.php?modules=skins.vector.styles.legacy&only=styles&skin=vector'
    """,
    bystanders=("favicon",),
    incidents=INCIDENTS,
)
