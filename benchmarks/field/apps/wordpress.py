"""WordPress: PHP-FPM pages and jQuery screens, with MariaDB."""

from model import (
    NGINX,
    PROXY,
    RUNNER,
    SPEC,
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
SQL = "mariadb --no-defaults -S /srv/run/mysql.sock -u root blog -e"
FPM = "/srv/etc/php-fpm.conf"
THEME = "wp-content/themes/twentytwentyone"
SERVER = ("wordpress", "blog.test", "php")
PAGE = (*SERVER, "frontend", "browser")
DATABASE = ("mariadb", "mysql", "database", "3306")

# fmt: off
INCIDENTS = (
    app_fault("dependency_down", "search", "MariaDB is stopped.", DATABASE,
              ["error establishing a database connection", "normal shutdown"], also=["setup"], after="stop mariadb",
              at="searchbox"),
    app_fault("database_credentials", "comment", "The database password was rotated, and wp-config.php was not.",
              DATABASE + SERVER, ["access denied for user"], also=["setup"],
              after=f"{SQL} \"ALTER USER blog@'127.0.0.1' IDENTIFIED BY 'rotated'\"", at="link"),
    app_fault("database_read_only", "comment", "MariaDB runs read-only.", DATABASE + SERVER, ["--read-only option"],
              after=f"{SQL} 'SET GLOBAL read_only = 1'", at=".comment-content"),
    app_fault("missing_migration", "category", "The column wp_terms.term_group is missing.", DATABASE + SERVER,
              ["unknown column", "could not insert term"], also=["setup"],
              after=f"{SQL} 'ALTER TABLE wp_terms DROP term_group'", at="#ajax-response"),
    app_fault("permissions", "upload", "PHP may not write to the uploads folder.", SERVER,
              ["unable to create directory", "writable by the server"],
              before="rm -rf data/uploads/*; chmod 555 data/uploads", at=".wp-list-table .filename"),
    app_fault("disk", "upload", "The volume for uploads is full.", SERVER, ["could not be moved"],
              before="mount -t tmpfs -o size=64k tmpfs data/uploads", at=".wp-list-table .filename"),
    app_fault("limits", "upload", "nginx lost client_max_body_size, so its 1 MB default applies.", PROXY,
              ["too large"], edit=Edit(NGINX, "client_max_body_size 8m;", ""), at=".wp-list-table .filename"),
    app_fault("limits", "rename", "PHP's memory limit is too low.", SERVER, ["allowed memory size"],
              edit=Edit(FPM, "[memory_limit] = 128M", "[memory_limit] = 4M"), at="toBeFocused"),
    app_fault("limits", "category", "nginx's rate limit also counts scripts and styles.", PROXY,
              ["limiting requests", "too many requests"],
              before=f"sed -i 's/^http {{/& limit_req_zone $binary_remote_addr zone=all:1m rate=1r\\/s;/' {NGINX}",
              edit=in_site("limit_req zone=all burst=40 nodelay; limit_req_status 429;"), at="fill('Vegetables')"),
    app_fault("page_configuration", "rename", "The site address still names the old host, so the form posts there.",
              PAGE, ["old-blog.test"], also=["setup"],
              after=f"{SQL} \"UPDATE wp_options SET option_value='http://old-blog.test:8081' "
                    "WHERE option_name='siteurl'\"", at="Dashboard"),
    app_fault("proxy", "comment", "nginx does not hand pretty addresses to index.php.", PROXY,
              ["404 not found", "/pruning-roses/"], edit=Edit(NGINX, "/index.php?$args", "=404"),
              at="toHaveText('Pruning roses')"),
    app_fault("maintenance", "search", "An interrupted update left the maintenance file behind.", SERVER,
              ["scheduled maintenance"], also=["setup"],
              before="echo '<?php $upgrading = time();' > wordpress/.maintenance", at="searchbox"),
    regression("comment", "The comment handler calls a misspelt function.", SERVER, ["wp_handle_comment_submit"],
               "wp-comments-post.php", "wp_handle_comment_submission(", "wp_handle_comment_submit(",
               at=".comment-content"),
    regression("search", "The template calls count on a number.", SERVER,
               ["must be of type countable"], f"{THEME}/search.php",
               "(int) $wp_query->found_posts,", "count( $wp_query->found_posts ),", at=".search-result-count"),
    regression("search", "The template fetches the post's content and does not print it.", SERVER,
               ["entry-content"], f"{THEME}/template-parts/content/content-single.php",
               "the_content();", "get_the_content();", at="Turn the heap"),
    regression("category", "The handler reads the name from the wrong field.", SERVER,
               ["a name is required", "tag_name"], "wp-admin/includes/ajax-actions.php",
               "wp_insert_term( $_POST['tag-name']", "wp_insert_term( $_POST['tag_name']", at="#ajax-response"),
    regression("rename", "The page script posts an action that the server does not know.", PAGE,
               ["inline_save", "admin-ajax.php"], "wp-admin/js/inline-edit-post.js",
               "action: 'inline-save',", "action: 'inline_save',", at="a.row-title"),
    regression("category", "The page script calls a method that jQuery does not have.", PAGE,
               ["serialise is not a function"], "wp-admin/js/tags.js",
               "$('#addtag').serialize()", "$('#addtag').serialise()", at="#ajax-response"),
    wrong_test("ambiguous_locator", "comment", "The post is also linked in the list of recent posts.",
               ["strict mode", "2 elements"], "page.getByRole('heading').getByRole('link'", "page.getByRole('link'",
               at="link"),
    wrong_test("unhandled_dialog", "category", "The test does not accept the confirmation, so it is dismissed.",
               ["permanently delete", "dialog"], "  page.once('dialog', dialog => dialog.accept());\n", "",
               at="toHaveCount"),
    wrong_test("missing_step", "rename", "The row's actions are off screen until it is hovered, and the test does not.",
               ["outside of the viewport"], "await row.hover();\n  await row.getByRole('button', { name: 'Quick",
               "await row.getByRole('button', { name: 'Quick", at="Quick edit"),
    wrong_test("no_wait", "category", "The test counts the rows at once, before the deleted one has gone.",
               ["count"], "await expect(row).toHaveCount(0)", "expect(await row.count()).toBe(0)", at="toBe(0)"),
    wrong_test("wrong_expectation", "search", "The test expects the whole title to be the post's name.",
               ["garden notes"], "toHaveTitle(/Winter compost/)", "toHaveTitle('Winter compost')", at="toHaveTitle"),
    wrong_test("test_code_error", "upload", "The test gives a string where a buffer is wanted.", ["buffer"],
               r"Buffer.from('Sow beans in May.\n'.repeat(70_000))", r"'Sow beans in May.\n'", at="text/plain"),
    wrong_test("missing_step", "comment", "The test leaves the required e-mail field empty.",
               ["please fill the required fields"],
               "  await page.getByRole('textbox', { name: 'Email' }).fill('tom@example.com');\n", "",
               at=".comment-content"),
    test_fault("leftover_data", "comment", "An earlier run posted the same comment.", ["duplicate comment detected"],
               also=["setup"],
               after="curl -s blog.test:8080/wp-comments-post.php -d 'comment_post_ID=4&author=Tom"
                     "&email=tom@example.com&comment=Does this work for climbers too?'", at=".comment-content"),
    test_fault("stale_test", "comment", "The button was reworded to 'Submit Comment'.", ["submit comment"],
               edit=Edit("wp-includes/comment-template.php", "__( 'Post Comment' )", "__( 'Submit Comment' )"),
               at="Post Comment"),
    test_fault("stale_test", "search", "The theme renamed the class of the result count.", ["search-results-count"],
               edit=Edit(f"{THEME}/search.php", 'class="search-result-count', 'class="search-results-count'),
               at=".search-result-count"),
    setup_fault("credentials", "upload", "The test's account was never created.", ["is not registered on this site"],
                also=["test"], edit=Edit(SPEC, "fill('maria')", "fill('qa-editor')"), at="Dashboard"),
    setup_fault("no_sign_in_file", "rename", "The stored sign-in that the configuration names was never written.",
                ["storage state", "editor.json"],
                edit=Edit(RUNNER, "locale:", "storageState: '.auth/editor.json',\n    locale:")),
    setup_fault("another_site", "comment", "nginx serves its default site at the address.", ["welcome to nginx"],
                edit=in_site("location = / { root /usr/share/nginx/html; try_files /index.html =404; }"),
                also=["app"], component=PROXY, at="link"),
    harmless("search", "The theme's print style is missing, and a crawler asks for dead addresses.",
             before=f"rm wordpress/{THEME}/assets/css/print.css",
             after="for i in $(seq 8); do curl -s blog.test:8080/old/$i.php; sleep 1; done >/dev/null &"),
)
# fmt: on

APP = App(
    name="wordpress",
    url="http://blog.test:8080",
    debian="wordpress wordpress-theme-twentytwentyone php8.2-fpm php8.2-mysql mariadb-server",
    install="cp -rL /usr/share/wordpress/. . && rm wp-config.php && ln -s /srv/data/uploads wp-content/uploads",
    source=".",
    files={
        "/srv/wordpress/wp-config.php": """<?php
define('DB_NAME', 'blog'); define('DB_USER', 'blog'); define('DB_PASSWORD', 'blog'); define('DB_HOST', '127.0.0.1');
define('WP_HTTP_BLOCK_EXTERNAL', true); define('AUTOMATIC_UPDATER_DISABLED', true); define('DISABLE_WP_CRON', true);
define('WP_DEFAULT_THEME', 'twentytwentyone'); define('SCRIPT_DEBUG', true);
$table_prefix = 'wp_';
defined('ABSPATH') || define('ABSPATH', __DIR__ . '/');
require_once ABSPATH . 'wp-settings.php';
""",
        FPM: """[global]
error_log = /srv/log/php-fpm.log
[www]
listen = 127.0.0.1:9000
pm = static
pm.max_children = 3
php_admin_value[error_log] = /srv/log/wordpress.log
php_admin_value[memory_limit] = 128M
php_admin_value[sendmail_path] = /bin/true
""",
        "/srv/etc/seed.php": """<?php
define('WP_INSTALLING', true); define('WP_SITEURL', 'http://blog.test:8080');
require '/srv/wordpress/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install('Garden notes', 'owner', 'owner@example.com', false, '', wp_generate_password());
$wp_rewrite->set_permalink_structure('/%postname%/');
foreach (['Pruning roses' => 'Cut roses above a bud.', 'Winter compost' => 'Turn the heap monthly.'] as $title => $text)
  wp_insert_post(['post_title' => $title, 'post_content' => $text, 'post_status' => 'publish', 'post_author' => 1]);
$editor = wp_insert_user(['user_login' => 'maria', 'user_pass' => 'editor-pass-1', 'role' => 'editor']);
update_user_option($editor, 'media_library_mode', 'list');
update_option('comment_previously_approved', 0);
$wp_rewrite->flush_rules();
""",
    },
    site=r"""
        root /srv/wordpress; index index.php; client_max_body_size 8m;
        location / { try_files $uri $uri/ /index.php?$args; }
        location ~ \.php$ {
          include /etc/nginx/fastcgi.conf; fastcgi_param HTTP_HOST $http_host; fastcgi_pass 127.0.0.1:9000;
        }
    """,
    services=(
        Service("mariadb", 3306, f"mariadbd {MARIADB} --socket=/srv/run/mysql.sock --bind-address=127.0.0.1"),
        Service("php-fpm", 9000, f"php-fpm8.2 -F -y {FPM}"),
    ),
    create=f"""
        mkdir data/uploads
        unprivileged mariadb-install-db {MARIADB} --auth-root-authentication-method=normal --skip-test-db
    """,
    seed="""
        mariadb --no-defaults -S /srv/run/mysql.sock -u root -e "CREATE DATABASE blog;
            GRANT ALL ON blog.* TO blog@'127.0.0.1' IDENTIFIED BY 'blog'"
        php -d sendmail_path=/bin/true etc/seed.php
    """,
    bystanders=("gravatar", "favicon", "wordpress.org"),
    incidents=INCIDENTS,
)
