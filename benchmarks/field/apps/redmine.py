"""Redmine: Rails pages on Puma, with SQLite. Held out: whoever works on the engine should not read on."""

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

SQL = "sqlite3 /srv/data/redmine.db"
RAILS = "env -C redmine RAILS_ENV=production REDMINE_LANG=en SECRET_KEY_BASE=only-for-recordings"
SERVER = ("redmine", "tracker.test", "rails", "puma", "production")
PAGE = (*SERVER, "frontend", "browser")
DATABASE = (*SERVER, "sqlite", "database")

# fmt: off
INCIDENTS = (
    app_fault("crash", "report", "Puma is killed while the form is open.", (*SERVER, "3000"),
              ["connection refused"], after="(seen /issues/new; stop puma KILL) &", at="#flash_notice"),
    app_fault("database_locked", "note", "A backup holds a write lock on the database.", DATABASE,
              ["database is locked", "busyexception"],
              after=f"(seen 'GET /issues/1'; (echo 'BEGIN IMMEDIATE;'; sleep 60) | {SQL} -cmd '.timeout 5000') &",
              at="#history"),
    app_fault("database_read_only", "search", "The database file is not writable.", DATABASE, ["readonly database"],
              before="chmod 444 data/redmine.db", at="#loggedas"),
    app_fault("missing_migration", "note", "The table journal_details is missing.", DATABASE,
              ["journal_details"], also=["setup"], before=f"{SQL} 'DROP TABLE journal_details'", at="#history"),
    app_fault("permissions", "attach", "The folder for attachments is not writable.", SERVER,
              ["permission denied", "eacces"], before="chmod 555 data/files", at="#attachments_1 input.token"),
    app_fault("limits", "attach", "The size limit for attachments is set to 50 KB.", SERVER, ["maximum allowed"],
              before=f"{SQL} \"INSERT INTO settings (name, value) VALUES ('attachment_max_size', '50')\"",
              at="#attachments_1 input.token"),
    app_fault("proxy", "attach", "nginx may not write request bodies to its temporary folder.", PROXY,
              ["permission denied"], after="chmod 500 /var/lib/nginx/body", at="#attachments_1 input.token"),
    app_fault("proxy", "report", "nginx passes the host without its port, so redirects lead to port 80.",
              PROXY + SERVER, ["err_connection_refused", "tracker.test/my/page"],
              edit=Edit(NGINX, "$http_host", "$host"), at="#loggedas"),
    app_fault("cookies", "note", "nginx hides the Set-Cookie header.", PROXY + SERVER, ["authenticity"],
              edit=in_site("proxy_hide_header Set-Cookie;"), at="#loggedas"),
    app_fault("assets", "attach", "The attachment script was cut short by a failed copy.", PAGE + PROXY,
              ["addinputfiles is not defined", "attachments.js"],
              before="truncate -s 600 redmine/public/javascripts/attachments.js", at="#attachments_1 input.token"),
    app_fault("authorization", "report", "The user's role lost the right to add issues.", SERVER,
              ["for which you can create an issue", "403"], also=["setup"],
              before=f"{SQL} \"UPDATE roles SET permissions = replace(permissions, ':add_issues', ':view_news')\"",
              at="Subject"),
    regression("report", "The controller calls a method that does not exist.", SERVER, ["save_attachment'"],
               "app/controllers/issues_controller.rb",
               "@issue})\n    @issue.save_attachments(params[:attachments] || (params[:issue] && params[:issue]"
               "[:uploads]))\n    if @issue.save\n",
               "@issue})\n    @issue.save_attachment(params[:attachments] || (params[:issue] && params[:issue]"
               "[:uploads]))\n    if @issue.save\n", at="#flash_notice"),
    regression("report", "The template shows the status in the priority's place.", SERVER, ['"new"'],
               "app/views/issues/show.html.erb", "@issue.priority.name", "@issue.status.name",
               at=".attributes .priority .value"),
    regression("note", "The template reads the name of an assignee who is not there.", SERVER,
               ["nil:nilclass", "undefined method"], "app/views/issues/show.html.erb",
               'html_title "#{@issue.tracker.name}', 'html_title "#{@issue.assigned_to.name}', at="Edit"),
    regression("search", "The controller reads the question from the wrong parameter.", SERVER, ["q=invoice"],
               "app/controllers/search_controller.rb", "params[:q]&.strip", "params[:query]&.strip", at="heading"),
    regression("attach", "The page script uses a variable that does not exist.", PAGE, ["filespn is not defined"],
               "public/javascripts/attachments.js", "      ajaxUpload(file, attachmentId, fileSpan,",
               "      ajaxUpload(file, attachmentId, fileSpn,", at="#attachments_1 input.token"),
    wrong_test("ambiguous_locator", "note", "The page has Edit links above and below the issue.",
               ["strict mode", "2 elements"], "{ name: 'Edit' }).first()", "{ name: 'Edit' })", at="Edit"),
    wrong_test("wrong_locator", "report", "The test picks an option that the list does not have.",
               ["did not find some options"], "selectOption('High')", "selectOption('Highest')", at="Highest"),
    wrong_test("missing_step", "report", "The test leaves the subject empty.", ["subject cannot be blank"],
               "  await page.getByLabel('Subject').fill('Basket loses items');\n", "", at="#flash_notice"),
    wrong_test("missing_step", "note", "The test types the note without opening the form.", ["not visible"],
               "  await page.getByRole('link', { name: 'Edit' }).first().click();\n", "", at="#issue_notes"),
    wrong_test("wrong_address", "attach", "The test opens a route that does not exist.", ["/issue/2/edit", "404"],
               "/issues/2/edit", "/issue/2/edit", at="text/csv"),
    wrong_test("no_wait", "search", "The test forgets to await its last check.", ["tohaveurl"],
               "await page.getByRole('link', { name: 'Invoice has no date' }).click();\n  await expect",
               "page.getByRole('link', { name: 'Invoice has no date' }).click();\n  expect", at="toHaveURL"),
    test_fault("leftover_data", "search", "Another test left a second issue about invoices.", ["results (2)"],
               also=["setup"], before=f"{SQL} \"UPDATE issues SET subject = 'E2E invoice 1739' WHERE id = 1\"",
               at="heading"),
    test_fault("stale_test", "report", "The field Subject was renamed Summary.", ["summary"],
               edit=Edit("config/locales/en.yml", "field_subject: Subject", "field_subject: Summary"), at="Subject"),
    test_fault("stale_test", "note", "The sign-in button was reworded to 'Log in'.", ["log in"],
               edit=Edit("config/locales/en.yml", "button_login: Login", "button_login: Log in"), at="Login"),
    setup_fault("credentials", "search", "The test's account is locked.", ["account is locked"], also=["test"],
                before=f"{SQL} \"UPDATE users SET status = 3 WHERE login = 'jsmith'\"", at="#loggedas"),
    setup_fault("nothing_at_address", "report", "The base URL names a host that does not exist.",
                ["err_name_not_resolved"], edit=Edit(RUNNER, "tracker.test", "tracker.invalid"), at="/login"),
    setup_fault("no_base_url", "attach", "The configuration has no base URL.", ["invalid url"], also=["test"],
                edit=Edit(RUNNER, "baseURL:", "baseUrl:"), at="/login"),
    harmless("note", "A feed reader asks for a project that is gone.",
             after="for i in $(seq 8); do curl -s tracker.test:8080/old/feed.atom; sleep 1; done >/dev/null &"),
)
# fmt: on

APP = App(
    name="redmine",
    url="http://tracker.test:8080",
    debian="redmine redmine-sqlite puma sqlite3",
    install="""
        tar -C /usr/share/redmine -ch --exclude=./instances --exclude=database.yml . | tar -x --no-same-owner
        mkdir -p instances/default/{config,tmp,public} tmp
        ln -s /srv/log instances/default/log && ln -s /srv/data/files instances/default/files
        echo "gem 'puma'" > Gemfile.local
        echo 'production: {adapter: sqlite3, database: /srv/data/redmine.db, timeout: 1500}' |
            tee config/database.yml > instances/default/config/database.yml
        bundle install --local --quiet
    """,
    source=".",
    files={
        "/srv/etc/seed.rb": """
Redmine::DefaultData::Loader.load('en')
Setting.notified_events = []
user = User.create!(login: 'jsmith', password: 'tracker-pass-1',
  firstname: 'Jo', lastname: 'Smith', mail: 'j@example.com')
shop = Project.create!(name: 'Shop', identifier: 'shop')
Member.create!(project: shop, principal: user, roles: [Role.find_by(name: 'Manager')])
['Checkout is slow', 'Invoice has no date'].each do |subject|
  Issue.create!(project: shop, tracker: Tracker.first, author: user, subject: subject)
end
"""
    },
    site="""
        root /srv/redmine/public;
        location / { try_files $uri @rails; }
        location @rails { proxy_pass http://127.0.0.1:3000; proxy_set_header Host $http_host; }
    """,
    services=(Service("puma", 3000, f"{RAILS} puma -e production -b tcp://127.0.0.1:3000"),),
    create=f"mkdir data/files; {RAILS} rake db:migrate; {RAILS} ruby bin/rails runner /srv/etc/seed.rb",
    seed="",
    bystanders=("favicon", "gravatar"),
    incidents=INCIDENTS,
)
