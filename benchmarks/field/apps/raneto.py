"""Raneto: a knowledge base on Express, with Mustache templates, jQuery, and Markdown files for its articles."""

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

HOST = "/srv/raneto/server.js"
PUBLIC = "raneto/node_modules/raneto/themes/default/public"
SERVER = ("raneto", "help.test", "3000")
PAGE = (*SERVER, "frontend", "browser")

# fmt: off
INCIDENTS = (
    regression("read", "Articles are sorted by their title, not by their sort number.", SERVER,
               ["payment methods"], "app/core/contents.js", "file => file.sort", "file => file.title", at="billing)"),
    regression("search", "A result's path is built from a field that the index does not return.", SERVER,
               ["reading 'excerpt'"], "app/core/search.js", "contentDir + result.ref", "contentDir + result.id",
               at=".page-title"),
    regression("edit", "The save route reads the text under a name that the page does not send.", SERVER,
               ["undefined"], "app/routes/page.edit.route.js", "meta + body.content", "meta + body.markdown",
               at="section.content"),
    regression("read", "The article's template escapes the rendered Markdown.", PAGE, ["<h2 id="],
               "themes/default/templates/page.html", "{{{content}}}", "{{content}}", at="How long"),
    regression("delete", "The page's script posts a deletion to a route that does not exist.", PAGE,
               ["rn-delete-page"], "themes/default/public/scripts/raneto.js", '"/rn-delete"', '"/rn-delete-page"',
               at="toHaveURL"),
    regression("login", "The sign-in script calls a jQuery method that does not exist.", PAGE,
               ["serialise is not a function"], "themes/default/public/scripts/login.js", ".serialize()",
               ".serialise()", at="userDropDown"),
    regression("add", "A new article's file is opened for reading, so it is never created.", SERVER, ["enoent"],
               "app/routes/page.create.route.js", "filepath, 'a'", "filepath, 'r'", at="Customs Fees"),
    regression("search", "The index no longer holds the articles' text.", SERVER, ["nothing found for"],
               "app/core/search.js", "this.field('body')", "this.field('content')", at=".page-title"),
    app_fault("dependency_missing", "search", "Search is set up for a language that the stemmer package lacks.",
              SERVER, ["cannot find module"], also=["setup"], at=".page-title",
              edit=Edit(HOST, "searchExtraLanguages: ['ru']", "searchExtraLanguages: ['ru', 'uk']")),
    app_fault("stale_deploy", "login", "The step that copies the page's libraries left SweetAlert out.", PAGE,
              ["swal is not defined", "sweetalert2.all.min.js"], also=["setup"], at="userDropDown",
              before=f"rm {PUBLIC}/lib/sweetalert2"),
    app_fault("dependency_down", "search", "Raneto was killed after it had served the home page.", SERVER + PROXY,
              ["connection refused", "502"], also=["setup"], at=".page-title",
              after="(seen /scripts/raneto.js; stop raneto KILL) >/dev/null &"),
    app_fault("permissions", "edit", "The articles were restored from a backup as read-only files.", SERVER,
              ["eacces"], also=["setup"], at="'alert'", before="chmod a-w data/content/*/*.md"),
    app_fault("proxy", "delete", "nginx caches the home page, which still lists the deleted article.", PROXY + SERVER,
              ["pick-up points", "x-cache-status"], at="category-shipping",
              before="sed -i 's|^http {|& proxy_cache_path /srv/tmp/cache keys_zone=pages:1m;|' etc/nginx.conf",
              edit=in_site("proxy_cache pages; proxy_cache_valid 200 10m; "
                           "add_header X-Cache-Status $upstream_cache_status;")),
    app_fault("proxy", "add", "nginx lets only the office's addresses reach the routes that add content.", PROXY,
              ["access forbidden by rule", "403"], also=["setup"], at="Customs Fees",
              edit=Edit(NGINX, "location / {", "location /rn-add { allow 10.20.0.0/16; deny all; } location / {")),
    app_fault("session", "login", "nginx marks the session cookie Secure on a site served over HTTP.", PROXY + SERVER,
              ["raneto.sid", "secure"], also=["setup"], at="userDropDown",
              edit=in_site("proxy_cookie_flags ~ secure;")),
    app_fault("configuration", "read", "A content variable was renamed in the settings but not in the articles.",
              SERVER, ["%support_team%"], at="Write to", edit=Edit(HOST, "name: 'support_team'", "name: 'team'")),
    app_fault("configuration", "delete", "Editing is turned off in the settings, so the page has no Actions menu.",
              SERVER, ["actions"], also=["setup", "test"], at="'Actions'",
              edit=Edit(HOST, "allow_editing: true", "allow_editing: false")),
    wrong_test("wrong_credentials", "login", "The test has the password from before it was changed.",
               ["invalid username/password"], "plum-harbour-7", "plum-harbour-6", also=["setup"], at="userDropDown"),
    wrong_test("ambiguous_locator", "edit", "The editor has a Save button above the text and one below it.",
               ["strict mode", "2 elements"], "'Save' }).first()", "'Save' })", at="'Save'"),
    wrong_test("missing_step", "delete", "The test does not answer the question that the page asks.",
               ["are you sure"], "  await page.getByRole('button', { name: 'Yes' }).click();\n", "", at="toHaveURL"),
    wrong_test("no_wait", "login", "The test reads the address at once, but the page moves on after 1.5 seconds.",
               ["login successful", "8080/login"], "await expect(page.locator('#userDropDown')).toHaveText('ana')",
               "expect(page.url()).toBe('http://help.test:8080/')", at="page.url"),
    test_fault("stale_test", "search", "The search box was reworded to 'How can we help?'.", ["how can we help"],
               at="getByPlaceholder",
               edit=Edit("app/translations/en.json", "Search the knowledge base", "How can we help?")),
    test_fault("leftover_data", "add", "An earlier run left an article of that name, so the editor is not empty.",
               ["draft from the nightly run"], also=["setup"], at="toHaveValue",
               before="echo 'Draft from the nightly run' > data/content/shipping/customs-fees.md"),
    setup_fault("no_seed_data", "delete", "The job did not check out the articles, so the content folder is empty.",
                ["this page doesn"], also=["test", "app"], component=SERVER, at="'Actions'",
                before="rm -r data/content/*"),
    setup_fault("wrong_base_url", "read", "The runner's base address has the port of a developer's machine.",
                ["err_connection_refused"], also=["test"], at="page.goto",
                edit=Edit(RUNNER, "help.test:8080", "help.test:4000")),
    harmless("read", "The analytics script is missing, and a crawler follows a dead link.",
             edit=Edit(HOST, "analytics: ''", """analytics: '<script async src="/matomo.js"></script>'"""),
             after="(seen /scripts/raneto.js; curl -s help.test:8080/old-faq) >/dev/null &"),
)
# fmt: on

APP = App(
    name="raneto",
    url="http://help.test:8080",
    debian="nginx",
    # The links stand in for the package's gulp step, which does not run on Node 20.
    install=f"""
        npm install --prefix . --ignore-scripts --no-audit --no-fund raneto@0.16.0 fitvids@2.1.1
        mkdir {PUBLIC.removeprefix("raneto/")}/lib && cd $_
        ln -s ../../../../../{{bootstrap,highlightjs,jquery,jquery-backstretch,masonry-layout,sweetalert2}} .
        ln -s ../../../../../fitvids/dist fitvids
    """,
    source="node_modules/raneto",
    files={
        HOST: """const config = {
  ...require('raneto/example/config.default.js'),
  site_title: 'Help Centre',
  content_dir: '/srv/data/content',
  allow_editing: true,
  analytics: '',
  searchExtraLanguages: ['ru'],
  variables: [{ name: 'support_team', content: 'the Help Desk team' }],
  credentials: [{ username: 'ana', password: 'plum-harbour-7' }],
};
require('raneto')(config).listen(3000, '127.0.0.1', () => console.log('Raneto is listening on port 3000'));
""",
    },
    site="location / { proxy_pass http://127.0.0.1:3000; proxy_set_header Host $http_host; }",
    services=(Service("raneto", 3000, f"node {HOST}"),),
    create=r"""
        mkdir -p data/content/{billing,shipping} && cd data/content
        article() { printf -- '---\nTitle: %s\nSort: %s\n---\n%b\n' "$2" "$3" "$4" > $1.md; }
        article billing/payment-methods 'Payment methods' 1 'We take cards and bank transfers.'
        article billing/invoices Invoices 2 'An invoice is mailed with each order.'
        article billing/refunds Refunds 3 'Write to %support_team% with your order number.\n
## How long it takes\n\nAbout five working days.'
        article shipping/tracking Tracking 1 'The courier sends a link when the parcel leaves.'
        article shipping/pick-up 'Pick-up points' 2 'Parcels wait for ten days.'
    """,
    seed="",
    bystanders=("favicon", "matomo.js", "/old-faq", "setting 'innerhtml'", "fonts.googleapis.com", "deprecated"),
    incidents=INCIDENTS,
)
