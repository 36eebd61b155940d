"""Redis Commander: a single page on Express, with Redis. Held out: whoever works on the engine should not read on."""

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

SETTINGS = "/srv/redis_commander/node_modules/redis-commander/config/local.json"
SERVER = ("commander", "127.0.0.1:8080", "8081", "express")
PAGE = (*SERVER, "frontend", "browser")
REDIS = ("redis", "6379")

# fmt: off
INCIDENTS = (
    app_fault("dependency_down", "list", "Redis is stopped.", REDIS, ["econnrefused", "6379"], also=["setup"],
              after="stop redis", at="this.key(name).click()"),
    app_fault("limits", "edit", "Redis is at its memory limit.", REDIS, ["oom command not allowed", "maxmemory"],
              after="redis-cli config set maxmemory 1", at="toHaveValue('Welcome back')"),
    app_fault("database_read_only", "command", "Redis was left as a replica.", REDIS, ["read only replica"],
              after="redis-cli replicaof 127.0.0.1 6380", at="#commandLineOutput"),
    app_fault("disk", "delete", "Redis cannot save its snapshot, so it refuses writes.", REDIS,
              ["misconf", "permission denied"], after="chmod 555 data; redis-cli bgsave; sleep 1",
              at="#keyTree .jstree-leaf"),
    app_fault("permissions", "list", "The Redis user may not run LRANGE.", REDIS, ["noperm"],
              after="redis-cli acl setuser default -lrange", at="resize"),
    app_fault("page_configuration", "delete", "The app is configured read-only, so the page has no Delete button.",
              PAGE, ["redisreadonly"], also=["setup"], edit=Edit(SETTINGS, '"readOnly": false', '"readOnly": true'),
              at="Delete Key"),
    app_fault("csp", "list", "nginx adds a policy that forbids eval, which the page's templates need.", PAGE + PROXY,
              ["unsafe-eval", "content security policy"],
              edit=in_site("add_header Content-Security-Policy \"script-src 'self' 'unsafe-inline'\";"), at="resize"),
    app_fault("proxy", "edit", "nginx caches the API's replies, so the old value comes back.", PROXY + SERVER,
              ['"hello"'], before=f"sed -i 's|^http {{|& proxy_cache_path /srv/run/cache keys_zone=all:1m;|' {NGINX}",
              edit=in_site("proxy_cache all; proxy_cache_valid 200 10m;"), at="toHaveValue('Welcome back')"),
    app_fault("proxy", "delete", "nginx allows only GET on the API.", PROXY, ["access forbidden by rule", "403"],
              edit=in_site("location /apiv2/ { limit_except GET { deny all; } proxy_pass http://127.0.0.1:8081; }"),
              at="#keyTree .jstree-leaf"),
    app_fault("assets", "edit", "A page template is missing from the release.", PAGE, ["editstring.ejs"],
              before="rm redis_commander/node_modules/redis-commander/web/static/templates/editString.ejs", at="Hello"),
    regression("list", "The handler asks for a range that ends too early.", SERVER, ["resize"],
               "lib/routes/apiv1.js", "19;\n  redisConnection.lrange", "1;\n  redisConnection.lrange", at="resize"),
    regression("delete", "The handler calls a method that the client does not have.", SERVER,
               ["delete is not a function"], "lib/routes/apiv1.js", "redisConnection.del(key, function (err) {\n    "
               "if (err) {\n      console.error('deleteKey'", "redisConnection.delete(key, function (err) {\n    "
               "if (err) {\n      console.error('deleteKey'", at="#keyTree .jstree-leaf"),
    regression("edit", "The handler reads a string with the command for a hash.", SERVER + REDIS, ["wrongtype"],
               "lib/routes/apiv1.js", "redisConnection.get(key, function (err, val) {\n    if (err) {\n      "
               "console.error('getKeyDetailsString'", "redisConnection.hgetall(key, function (err, val) {\n    "
               "if (err) {\n      console.error('getKeyDetailsString'", at="Hello"),
    regression("command", "The command's name is also passed as its first argument.", SERVER,
               ["wrong number of arguments"], "lib/routes/apiv1.js", "args = parts.slice(1)", "args = parts.slice(0)",
               at="#commandLineOutput"),
    regression("list", "The page script calls a misspelt function.", PAGE, ["selecttreelist is not defined"],
               "web/static/scripts/redisCommander.js", "selectTreeNodeList(keyData)", "selectTreeList(keyData)",
               at="resize"),
    wrong_test("ambiguous_locator", "edit", "Several dialogs have a button with that id.", ["strict mode"],
               "browser.details.getByRole('button', { name: 'Save' })", "page.locator('#saveKeyButton')",
               at="#saveKeyButton"),
    wrong_test("unhandled_dialog", "delete", "The test's listener leaves the confirmation open.", ["dialog", "confirm"],
               "dialog => dialog.accept()", "dialog => console.log(dialog.message())", at="Delete Key"),
    wrong_test("wrong_expectation", "list", "The test expects the items in alphabetical order.", ["resize"],
               "['resize', 'notify', 'archive']", "['archive', 'notify', 'resize']", at="notify"),
    wrong_test("api_misuse", "edit", "The test checks a field's text where it means its value.", ["textarea"],
               "toHaveValue('Hello')", "toHaveText('Hello')", at="Hello"),
    wrong_test("test_code_error", "list", "The page object has no such property.", ["cannot read properties"],
               "browser.details.locator('tbody", "browser.detail.locator('tbody", at="resize"),
    wrong_test("wrong_locator", "delete", "'Delete Key' is a button, not a link.", ["button"],
               "'button', { name: 'Delete Key'", "'link', { name: 'Delete Key'", at="link"),
    test_fault("leftover_data", "delete", "Another test left the key greeting-copy.", ["greeting-copy"],
               also=["setup"], after="redis-cli set greeting-copy Hello", at="this.key(name).click()"),
    test_fault("stale_test", "delete", "The button was reworded to 'Remove Key'.", ["remove key"],
               edit=Edit("web/static/templates/editString.ejs", "Delete Key", "Remove Key"), at="Delete Key"),
    setup_fault("no_browser", "list", "The configuration asks for Google Chrome, which is not installed.",
                ["is not found", "playwright install"],
                edit=Edit(RUNNER, "executablePath: '/usr/bin/chromium-headless-shell'", "channel: 'chrome'")),
    setup_fault("another_site", "command", "The base URL has the port of another program.",
                ["directory listing"], edit=Edit(RUNNER, ":8080", ":8000"),
                after="python3 -m http.server -b 127.0.0.1 -d home 8000 >/dev/null 2>&1 & sleep 1",
                at="this.key(name).click()"),
    harmless("list", "The logo is missing.",
             before="rm redis_commander/node_modules/redis-commander/web/static/images/RedisCommandLogo.png"),
)
# fmt: on

APP = App(
    name="redis_commander",
    url="http://127.0.0.1:8080",
    debian="redis-server",
    install="npm install --prefix . --ignore-scripts --no-audit --no-fund redis-commander@0.9.0",
    source="node_modules/redis-commander",
    files={SETTINGS: '{"noSave": true, "server": {"address": "127.0.0.1"}, "redis": {"readOnly": false}}'},
    site="location / { proxy_pass http://127.0.0.1:8081; proxy_set_header Host $http_host; }",
    services=(
        Service("redis", 6379, "redis-server --bind 127.0.0.1 --dir /srv/data"),
        Service(
            "commander",
            8081,
            "node redis_commander/node_modules/redis-commander/bin/redis-commander.js --redis-host 127.0.0.1",
        ),
    ),
    create="",
    seed="redis-cli mset greeting Hello visits 41; redis-cli rpush jobs resize notify archive",
    bystanders=("favicon",),
    incidents=INCIDENTS,
)
