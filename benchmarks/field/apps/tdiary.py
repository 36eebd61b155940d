"""tDiary: a Rack app with ERB templates, plugins and jQuery, which keeps its entries in flat files."""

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

SETTINGS = "/srv/tdiary/tdiary.conf"
SERVER = ("tdiary", "puma", "diary.test", "9292")
PAGE = (*SERVER, "frontend", "browser")

# fmt: off
INCIDENTS = (
    app_fault("proxy", "write", "nginx tells the browser to send no referrer, and tDiary's CSRF check needs it.",
              PROXY + SERVER, ["cross-site request forgery", "referer is empty"], at="h2 .title",
              edit=in_site("add_header Referrer-Policy no-referrer;")),
    app_fault("proxy", "photo", "nginx serves the photos from a folder that they are not stored in.", PROXY,
              ["no such file or directory", "/images/20250312_0.png"], at="naturalWidth",
              edit=Edit(NGINX, "root /srv/data;", "root /srv/tdiary/public;")),
    app_fault("disk", "write", "The disk that holds the entries is full.", SERVER, ["enospc", "no space left"],
              at="h2 .title", after="mount -o remount,size=4m data; cat /dev/zero > data/backup.tar || true"),
    app_fault("permissions", "comment", "The month's files were restored from a backup as read-only.", SERVER,
              ["eacces", "permission denied"], at="[name=name]", before="chmod -R a-w data/2025"),
    app_fault("configuration", "comment", "The spam filter allows no link in a comment, and hides it without a word.",
              SERVER, ["too many uris"], also=["test"], at="span.commentator",
              edit=Edit(SETTINGS, "max_uris'] = 3", "max_uris'] = 0")),
    app_fault("corrupt_data", "search", "A merge left conflict markers at the top of a month's file.", SERVER,
              ["<<<<<<< head", "unkwnown format"], at=".search-result",
              before="sed -i '1i <<<<<<< HEAD' data/2024/202411.td2"),
    app_fault("missing_library", "month", "A plugin that was copied to the server needs a gem that is not installed.",
              SERVER, ["cannot load such file", "70tweet.rb"], also=["setup"], at=".calendar",
              after="""echo "require 'twitter'" > tdiary/lib/tdiary/plugin/70tweet.rb"""),
    regression("write", "A new entry is always stored as hidden.", SERVER, ["no diary"], "lib/tdiary/admin.rb",
               "= cgi.params['hide'][0] ==", "= cgi.params['hide'][0] !=", at="h2 .title"),
    regression("write", "The form sends the title under a name that the server does not read.", PAGE,
               ["subject", "nilclass"], "views/update.rhtml.en", 'name="title"', 'name="subject"', at="h2 .title"),
    regression("month", "The pattern for a month is a digit short, so the latest entries are shown.", SERVER,
               ["bulbs", "date=202503"], "lib/tdiary/dispatcher/index_main.rb", r"/^\d{6}$/", r"/^\d{5}$/",
               at="Late frost"),
    regression("search", "The search became case-sensitive.", SERVER, ["0 hits"], "misc/plugin/search-default.rb",
               "Regexp.quote(pat), Regexp::IGNORECASE", "Regexp.quote(pat)", at=".search-result"),
    regression("comment", "The template calls a method that a comment does not have.", SERVER,
               ["undefined method", "nomethoderror"], "views/diary.rhtml", "<%=h comment.name %></span>\n",
               "<%=h comment.author %></span>\n", at="span.commentator"),
    regression("comment", "The page script sends the comment with GET, which the server ignores.", PAGE,
               ["body=try", "name=ben"], "js/comment_ajax.js", "$.post(", "$.get(", at="span.commentator"),
    regression("photo", "The page script lets jQuery encode the form's data, which throws.", PAGE,
               ["illegal invocation"], "js/image.js", "processData: false", "processData: true", at="toBeVisible"),
    regression("photo", "The link for editing a day has the month in place of the day.", SERVER,
               ["day=3"], "lib/tdiary/plugin/00default.rb", 'day=#{@date.day}", h(navi_edit)',
               'day=#{@date.month}", h(navi_edit)', at="'Sowing'"),
    wrong_test("ambiguous_locator", "write", "'.title' matches the heading and a row of the form, not the field.",
               ["strict mode", "2 elements"], "locator('#title').fill", "locator('.title').fill", at="First harvest"),
    wrong_test("wrong_locator", "comment", "The form's captions are plain text, not labels.", ["name:", "textbox"],
               "form.locator('[name=name]')", "form.getByLabel('Name')", at="getByLabel('Name')"),
    wrong_test("date_dependence", "write", "The test leaves the current year in the form, and expects 2025.",
               ["2025-04-02"], "    await page.locator('#year').fill('2025');\n", "", at="h2 .date"),
    wrong_test("wrong_expectation", "month", "The test expects the newest entry first, as on the front page.",
               ["late frost"], "['Sowing', 'Late frost']", "['Late frost', 'Sowing']", at="Late frost"),
    wrong_test("bad_fixture", "photo", "The photo's path is wrong from the folder that the runner starts in.",
               ["enoent", "no such file"], "'/srv/tdiary/theme/ogimage.png'", "'../fixtures/bed.png'", also=["setup"],
               at="setInputFiles"),
    wrong_test("missing_await", "search", "The test compares a promise with the text that it wants.", ["promise"],
               "await expect(page.locator('.search-result dt')).toHaveText(['2025-03-12'])",
               "expect(page.locator('.search-result dt').allTextContents()).toEqual(['2025-03-12'])",
               at="allTextContents"),
    test_fault("stale_test", "comment", "The button was reworded to 'Post comment'.", ["post comment"], at="'Submit'",
               edit=Edit("lib/tdiary/plugin/en/00default.rb", "submit_label; 'Submit'",
                         "submit_label; 'Post comment'")),
    setup_fault("credentials", "write", "The author's password was changed, and the runner has the old one.",
                ["401", "unauthorized"], also=["test"], at="#year",
                before="""ruby -e 'puts "ana:" + "diary-2".crypt("k3")' > data/htpasswd"""),
    setup_fault("dns", "month", "The base address names a Compose service, which only containers can resolve.",
                ["err_name_not_resolved"], at="page.goto", edit=Edit(RUNNER, "diary.test:8080", "web:8080")),
    harmless("comment", "The mail server for notices is down, and the theme's style sheet is missing.",
             before="rm tdiary/theme/default/default.css", after="stop smtp"),
)
# fmt: on

APP = App(
    name="tdiary",
    url="http://diary.test:8080",
    debian="tdiary-core puma libjs-jquery python3-aiosmtpd",
    install="cp -rL /usr/share/tdiary/. . && rm lib/tdiary/plugin/20change_url.rb",  # Debian's paths for Apache
    source=".",
    files={
        SETTINGS: """@lang = 'en'
@data_path = '/srv/data'
@logger = Logger.new($stderr)
@html_title = 'Garden diary'
@author_name = 'Ana'
@author_mail = 'ana@garden.example'
@header = <<HEADER
<%= navi %>
<h1>Garden diary</h1>
<%= calendar %>
<form action="./"><input name="q" aria-label="Search"></form>
<img src="https://counter.webring.example/hit.gif" alt="">
HEADER
@options['sp.selected'] = "comment_ajax.rb\\ncomment_mail-smtp.rb\\nimage.rb\\nsearch-default.rb\\n"
@options['image.dir'] = '/srv/data/images'
@options['comment_mail.enable'] = true
@options['comment_mail.smtp_host'] = '127.0.0.1'
@options['comment_mail.smtp_port'] = 2525
@options['spamfilter.max_uris'] = 3
@options['filter.debug_mode'] = 1
@options['spamlookup.ip.list'] = @options['spamlookup.domain.list'] = ''
load_cgi_conf
""",
    },
    site="""
        proxy_set_header Host $http_host;
        sub_filter //ajax.googleapis.com/ajax/libs/jquery/3.4.1/ /jquery/;
        location /jquery/ { root /usr/share/javascript; }
        location /images/ { root /srv/data; }
        location / { proxy_pass http://127.0.0.1:9292; }
    """,
    services=(
        Service("smtp", 2525, "python3 -u -m aiosmtpd -n -d -l 127.0.0.1:2525 -c aiosmtpd.handlers.Sink"),
        # tDiary keeps the request in a global, so it gets one thread.
        Service(
            "tdiary",
            9292,
            "env -C tdiary HTPASSWD=/srv/data/htpasswd RUBYOPT='-rlogger -rpathname' "
            "puma -e production -t 1:1 -b tcp://127.0.0.1:9292",
        ),
    ),
    create="""mkdir data/images; ruby -e 'puts "ana:" + "diary-1".crypt("k3")' > data/htpasswd""",
    seed=r"""
        write() { curl -fsS -u ana:diary-1 -e http://diary.test:8080/update.rb diary.test:8080/update.rb \
            -d "append=1&year=$1&month=$2&day=$3&old=0" --data-urlencode "title=$4" --data-urlencode "body=$5"; }
        write 2024 11 5 Bulbs $'Tulips\nForty went in along the fence.'
        write 2025 3 12 Sowing $'Indoors\nTomatoes and basil are on the sill.'
        write 2025 3 20 'Late frost' $'Minus three\nCovered the beds with fleece.'
    """,
    bystanders=("counter.webring.example", "favicon", "default.css"),
    incidents=INCIDENTS,
)
