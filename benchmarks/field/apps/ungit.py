"""Ungit: a single-page Git client on Node, with Socket.IO and a Git server as its remote."""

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

SETTINGS = "/srv/home/.ungitrc"
SHOT = "toHaveScreenshot('diff.png')"
NO_UPGRADE = Edit(NGINX, "proxy_set_header Upgrade $http_upgrade;", "")
GIT = "/srv/data/recipes/.git"
SERVER = ("ungit", "localhost", "8448")
PAGE = (*SERVER, "frontend", "browser")
REMOTE = (*SERVER, "git", "9418")

# fmt: off
INCIDENTS = (
    app_fault("dependency_down", "push", "The Git server is stopped.", REMOTE,
              ["connection refused", "unable to connect"], also=["setup"], after="stop git-daemon", at="origin/main"),
    app_fault("crash", "commit", "The server is killed while the page is open.", SERVER,
              ["connection refused", "bad gateway"], after="(seen /api/gitlog; sleep 0.2; stop ungit KILL) &",
              at="Title (required)"),
    app_fault("slowness", "commit", "A hook hangs, so the commit is never answered.", SERVER, ["/api/commit"],
              before=f"printf '#!/bin/sh\\nsleep 60\\n' > {GIT}/hooks/pre-commit; chmod +x {GIT}/hooks/pre-commit",
              at="] .title"),
    app_fault("locked", "commit", "A crashed Git left index.lock behind.", REMOTE, ["index.lock"], also=["setup"],
              before=f"touch {GIT}/index.lock", at="] .title"),
    app_fault("disk", "commit", "The data volume is full.", REMOTE, ["out of diskspace"],
              after="cat /dev/zero > data/backup.tar || true",
              at="Title (required)"),
    app_fault("permissions", "branch", "The data volume was remounted read-only.", REMOTE, ["read-only file system"],
              after="mount -o remount,ro,bind /srv/data", at=".ref.branch"),
    app_fault("websocket", "watch", "nginx drops the Upgrade header, and the page uses WebSockets only.", PROXY,
              ["websocket", "handshake"], edit=NO_UPGRADE,
              before="sed -i \"s/this.socket = io('', {/& transports: ['websocket'],/\" "
                     "ungit/node_modules/ungit/public/js/ungit.js", at="Add soup"),
    app_fault("websocket", "watch", "A rule in nginx refuses Socket.IO's connections of either kind.", PROXY,
              ["socket.io/?eio", "xhr poll error"], edit=in_site("if ($arg_transport) { return 403; }"), at="Add soup"),
    app_fault("page_configuration", "diff", "rootPath is set, but the proxy serves the app at the root.", PAGE + PROXY,
              ["/git/"], also=["setup"],
              before=f"sed -i 's|8448;|8448/git/;|' {NGINX}",
              edit=Edit(SETTINGS, '"rootPath": ""', '"rootPath": "/git"'), at="Username"),
    app_fault("cookies", "branch", "nginx strips the cookies from requests.", SERVER + PROXY,
              ["authentication-required", "have to authenticate"],
              edit=Edit(NGINX, "proxy_http_version 1.1;", 'proxy_http_version 1.1; proxy_set_header Cookie "";'),
              at="Add soup"),
    app_fault("assets", "diff", "A script is missing, and nginx answers with the index page in its place.",
              PAGE + PROXY, ["textdiff.bundle.js", "unexpected token"],
              before="rm ungit/node_modules/ungit/components/textdiff/textdiff.bundle.js",
              edit=in_site("proxy_intercept_errors on; error_page 404 = /;"), at="Add soup"),
    app_fault("configuration", "commit", "The server's Git has no user name or e-mail address.", REMOTE,
              ["tell me who you are", "no-git-name-email-configured"], also=["setup"], before="rm home/.gitconfig",
              at="] .title"),
    regression("branch", "The route reads a field that the page does not send.", SERVER, ["reading 'trim'"],
               "source/git-api.js", "'branch',\n      req.body.force ? '-f' : '',\n      req.body.name.trim(),",
               "'branch',\n      req.body.force ? '-f' : '',\n      req.body.branch.trim(),", at=".ref.branch"),
    regression("commit", "The check for a missing message is inverted.", SERVER, ["must specify commit message"],
               "source/git-promise.js", "if (message == undefined) {", "if (message != undefined) {", at="] .title"),
    regression("commit", "Git is given a misspelt option.", REMOTE, ["unknown switch"],
               "source/git-promise.js", "'-s', '-b'", "'-s', '-B'",
               at="Title (required)"),
    regression("diff", "The status parser cuts the first letter off each file name.", SERVER, ["oup.md"],
               "source/git-parser.js", "line.slice(3).trim()", "line.slice(4).trim()", at="soup.md"),
    regression("watch", "The server sends an event name that the page does not listen for.", SERVER,
               ["working-tree-change"], "source/git-api.js",
               ".emit('working-tree-changed'", ".emit('working-tree-change'",
               at="getByRole('button', { name: 'bread.md' })"),
    regression("diff", "The template binds a handler that does not exist.", PAGE, ["togglediff is not defined"],
               "components/staging/staging.html", "click: toggleDiffs", "click: toggleDiff", at="soup.md"),
    wrong_test("disabled", "commit", "The test types the message in the body, so Commit stays disabled.",
               ["not enabled", "provide a title"], "getByPlaceholder('Title (required)')", "getByPlaceholder('Body')",
               at="getByRole('button', { name: 'Commit', exact: true })"),
    wrong_test("ambiguous_locator", "branch", "Each commit has such a button.", ["strict mode", "2 elements"],
               "locator('.showBranchingForm').first()", "locator('.showBranchingForm')", at=".showBranchingForm"),
    wrong_test("wrong_locator", "commit", "The exact name is in the wrong letter case.", ['button "commit"'],
               "name: 'Commit', exact", "name: 'commit', exact",
               at="getByRole('button', { name: 'commit', exact: true })"),
    wrong_test("wrong_wait", "push", "The test waits for the reply only after it has come.", ["/api/push"],
               "  await pushed;", "  await pushed;\n  await page.waitForResponse('**/api/push');",
               at="await page.wait"),
    wrong_test("own_mock", "diff", "The test's own mock of the diff answers 500.", ["fulfill", "mocked"],
               "  await page.getByRole('button', { name: 'soup.md' })",
               "  await page.route('**/api/diff?*', route => route.fulfill({ status: 500, "
               "json: { error: 'mocked' } }));"
               "\n  await page.getByRole('button', { name: 'soup.md' })", at=".diffContainer"),
    wrong_test("api_misuse", "branch", "The selector is not valid CSS.", ["while parsing"],
               '[data-ta-name="desserts"]', '[data-ta-name="desserts"', at=".ref.branch"),
    wrong_test("wrong_expectation", "diff", "toHaveText wants the whole text, and the test gives a part.",
               ["a pinch of salt"], "toContainText('A pinch", "toHaveText('A pinch", at=".diffContainer"),
    test_fault("outdated_screenshot", "diff", "The stored screenshot is another picture, of another size.",
               ["expected an image", "pixels"], edit=Edit(SPEC, "toContainText('A pinch of salt')", SHOT),
               before="mkdir e2e/journeys.spec.js-snapshots; cp ungit/node_modules/ungit/public/images/icon.png "
                      "e2e/journeys.spec.js-snapshots/diff-linux.png", at="diff.png"),
    test_fault("stale_test", "push", "The menu item was reworded to 'Commit and push'.", ["commit and push"],
               edit=Edit("components/staging/staging.html", "Commit & Push", "Commit and push"), at="**/api/push"),
    test_fault("stale_test", "branch", "The field's label became 'Branch name'.", ['"branch name"'],
               edit=Edit("components/graph/graph.html", "New branch name", "Branch name"), at="New branch name"),
    setup_fault("no_baseline", "diff", "The screenshot has no baseline on this platform.", ["snapshot doesn't exist"],
                edit=Edit(SPEC, "toContainText('A pinch of salt')", SHOT), at="diff.png"),
    setup_fault("missing_variable", "commit", "The variable with the test's password is not set.",
                ["expected string, got undefined"], also=["test"],
                edit=Edit(SPEC, "'s3cret-dev'", "process.env.E2E_PASSWORD"), at="Password"),
    setup_fault("nothing_at_address", "watch", "The base URL says https, and the port speaks plain HTTP.",
                ["err_ssl_protocol_error"], edit=Edit(RUNNER, "http://", "https://"),
                at="goto(`/#/repository?path=${REPOSITORY}`)"),
    setup_fault("gate", "branch", "The environment is behind a password that the tests do not have.",
                ["401", "authorization required"], also=["app"], component=PROXY,
                before="touch etc/htpasswd",
                edit=in_site("auth_basic staging; auth_basic_user_file /srv/etc/htpasswd;"), at="Username"),
    harmless("diff", "The remote is down, which a local diff does not need.", after="stop git-daemon"),
    harmless("watch", "nginx drops the Upgrade header, and Socket.IO falls back to polling.", edit=NO_UPGRADE),
)
# fmt: on

APP = App(
    name="ungit",
    url="http://localhost:8080",
    debian="git",
    install="npm install --prefix . --ignore-scripts --no-audit --no-fund ungit@1.5.30",
    source="node_modules/ungit",
    files={
        SETTINGS: """{"rootPath": "", "launchBrowser": false, "bugtracking": false, "isAnimate": false,
            "logLevel": "info", "authentication": true, "users": {"dev": "s3cret-dev"}}""",
        "/srv/home/.gitconfig": "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n",
    },
    site="""
        location / {
          proxy_pass http://127.0.0.1:8448; proxy_http_version 1.1; proxy_set_header Host $http_host;
          proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection;
        }
    """,
    services=(
        Service(
            "git-daemon",
            9418,
            "/usr/lib/git-core/git-daemon --verbose --listen=127.0.0.1 --base-path=data --export-all"
            " --enable=receive-pack",
        ),
        # No setting turns off the look-up of new versions, so it goes to a closed port.
        Service(
            "ungit",
            8448,
            "env npm_config_registry=http://127.0.0.1:8099 node ungit/node_modules/ungit/source/server.js",
        ),
    ),
    create="git init --bare data/recipes.git",
    seed="""
        git clone git://127.0.0.1/recipes.git data/recipes && cd data/recipes
        echo '# Recipes' > README.md && git add . && git commit -m 'Start the book'
        echo 'Leeks and stock' > soup.md && git add . && git commit -m 'Add soup' && git push -u origin main
        echo 'A pinch of salt' >> soup.md
    """,
    bystanders=("gravatar", "favicon", "latestversion"),
    incidents=INCIDENTS,
)
