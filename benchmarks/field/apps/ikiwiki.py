"""ikiwiki: static pages and a Perl CGI over Git."""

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

SETUP = "/srv/etc/wiki.setup"
BUILD = f"/srv/ikiwiki/bin/ikiwiki --setup {SETUP}"
PLUGINS = "lib/IkiWiki/Plugin"
SHARE = "share/ikiwiki"
SERVER = ("ikiwiki", "handbook.test", "cgi", "perl")
PAGE = (*SERVER, "browser", "frontend", "page")

# fmt: off
INCIDENTS = (
    regression("read", "The script looks the folded part up with the '#' still in its id.", PAGE,
               ["cannot read properties of null"], f"{SHARE}/javascript/ikiwiki/toggle.js",
               r"s.href.match(/#(\w.+)/)[1]", r"s.href.match(/#(\w.+)/)[0]", at="Monday"),
    regression("read", "The table takes its header from the last row.", SERVER, ["tuesday", "ravi"],
               f"{PLUGINS}/table.pm", "$header=shift @data;", "$header=pop @data;", at="columnheader"),
    regression("read", "The page template puts the wiki's name in the title.", SERVER, ["staff handbook"],
               f"{SHARE}/templates/page.tmpl", "<title><TMPL_VAR TITLE>", "<title><TMPL_VAR WIKINAME>",
               at="toHaveTitle"),
    regression("edit", "Saving calls a subroutine that does not exist.", SERVER, ["undefined subroutine", "save_index"],
               f"{PLUGINS}/editpage.pm", "\t\trefresh();\n\t\tsaveindex();", "\t\trefresh();\n\t\tsave_index();",
               at="#content strong"),
    regression("edit", "An inverted check drops the description of the change.", SERVER,
               ["shorten the deadline", "editmessage"], f"{PLUGINS}/editpage.pm",
               "    length $form->field('editmessage')", "    ! length $form->field('editmessage')", at=".changelog"),
    regression("create", "The edit form lost its hidden session field.", SERVER, ["login session has expired"],
               f"{SHARE}/templates/editpage.tmpl", "<TMPL_VAR FIELD-SID>", "", at="'#content'"),
    regression("create", "The address after saving lacks its question mark.", SERVER, ["travel/updated"],
               f"{PLUGINS}/editpage.pm", '$baseurl."?updated"', '$baseurl."updated"', at="'#content'"),
    regression("comment", "The comment form's template has a block that is not closed.", SERVER,
               ["tmpl_if", "tmpl_unless"], f"{SHARE}/templates/editcomment.tmpl", "</TMPL_UNLESS>", "",
               at="toBeEditable"),
    app_fault("dependency_down", "comment", "fcgiwrap is down, so only the static pages are served.",
              (*SERVER, "9000"), ["502", "connection refused"], also=["setup"], after="stop fcgiwrap KILL",
              at="name=name"),
    app_fault("permissions", "create", "The wiki's source folder is not writable.", SERVER, ["permission denied"],
              after="chmod 555 data/source", at="'#content'"),
    app_fault("permissions", "edit", "A deployment dropped the CGI's execute bit.", SERVER + PROXY,
              ["403", "is the script executable"], also=["setup"], after="chmod 644 data/html/ikiwiki.cgi",
              at="name=name"),
    app_fault("stale_lock", "edit", "A crashed Git process left its lock, so the edit is never committed.",
              (*SERVER, "git"), ["index.lock"], after="touch data/source/.git/index.lock", at=".changelog"),
    app_fault("configuration", "comment", "Comments were put under moderation.", SERVER, ["moderator review"],
              also=["setup", "test"], edit=Edit(SETUP, "[comments,", "[comments, moderatedcomments,"),
              at=".inlinecontent"),
    app_fault("configuration", "edit", "The CGI's address in the set-up file still names the old host.", SERVER,
              ["oldwiki.invalid", "err_name_not_resolved"], also=["setup"], at="name=name",
              edit=Edit(SETUP, "cgiurl: http://handbook.test", "cgiurl: http://oldwiki.invalid")),
    app_fault("proxy", "read", "nginx sends a content security policy that allows no scripts.", PROXY + SERVER,
              ["content security policy"], edit=in_site("add_header Content-Security-Policy \"script-src 'none'\";"),
              at="toBeHidden"),
    app_fault("proxy", "create", "nginx hides the CGI's Set-Cookie header.", PROXY + SERVER,
              ["enable cookies"], at="toBeEditable",
              edit=Edit(NGINX, "fastcgi_pass", "fastcgi_hide_header Set-Cookie; fastcgi_pass")),
    wrong_test("ambiguous_locator", "comment", "The test clicks a link by a word that two links hold.",
               ["strict mode", "resolved to"], "name: 'Add a comment'", "name: /comment/i", at="/comment/i"),
    wrong_test("wrong_button", "edit", "The test previews the page and never saves it.", ["preview"],
               "Shorten the deadline');\n  await page.getByRole('button', { name: 'Save Page' })",
               "Shorten the deadline');\n  await page.getByRole('button', { name: 'Preview' })", at=".changelog"),
    wrong_test("missing_step", "read", "The test does not unfold the table.", ["hidden", "show the rota"],
               "  await page.getByRole('link', { name: 'Show the rota' }).click();\n", "", at="toBeVisible"),
    wrong_test("wrong_address", "comment", "The test opens the page with a capital letter.", ["404", "/expenses/"],
               "'/expenses/');\n  await page.getByRole('link', { name: 'Add",
               "'/Expenses/');\n  await page.getByRole('link', { name: 'Add", also=["setup"], at="Add a comment"),
    test_fault("leftover_data", "create", "An earlier run left a page with the same tag.", ["parking"], also=["setup"],
               before="echo 'Park behind the hall. [[!tag policy]]' > data/source/parking.mdwn", at=".map li"),
    test_fault("stale_test", "comment", "The button was reworded to 'Publish comment'.", ["publish comment"],
               edit=Edit(f"{PLUGINS}/comments.pm", '"Post comment"', '"Publish comment"'), at="Post comment"),
    setup_fault("credentials", "create", "The accounts were not restored with the wiki.", ["invalid entry", "error(s)"],
                also=["test"], before="rm data/source/.ikiwiki/userdb", at="toBeEditable"),
    setup_fault("missing_state", "edit", "The runner is told to load a sign-in file that no step wrote.",
                ["error reading storage state", "editor.json"],
                edit=Edit(RUNNER, "locale:", "storageState: '.auth/editor.json', locale:")),
    harmless("comment", "The style sheet is missing, and a crawler asks for pages that do not exist.",
             after="""rm data/html/style.css
                 (for n in $(seq 40); do curl -so /dev/null handbook.test:8080/archive/$n/; sleep 0.2; done) &"""),
)
# fmt: on

APP = App(
    name="ikiwiki",
    url="http://handbook.test:8080",
    debian="ikiwiki libcgi-pm-perl libcgi-formbuilder-perl libcgi-session-perl libtimedate-perl fcgiwrap gcc libc6-dev",
    install=r"""
        mkdir bin lib share
        cp -rL /usr/share/perl5/IkiWiki* lib && cp -rL /usr/share/ikiwiki share
        sed "s|^no lib '.';|use lib '/srv/ikiwiki/lib';|" /usr/bin/ikiwiki > bin/ikiwiki && chmod +x bin/ikiwiki
        sed -i 's|installdir="\\/usr"|installdir="/srv/ikiwiki"|' lib/IkiWiki.pm
    """,
    source=".",
    files={
        SETUP: """# IkiWiki::Setup::Yaml - YAML formatted setup file
wikiname: Staff handbook
srcdir: /srv/data/source
destdir: /srv/data/html
url: http://handbook.test:8080
cgiurl: http://handbook.test:8080/ikiwiki.cgi
cgi_wrapper: /srv/data/html/ikiwiki.cgi
cgi_wrappermode: '0755'
rcs: git
gitorigin_branch: ''
discussion: 0
add_plugins: [comments, map, table, tag, toggle]
disable_plugins: [openid, emailauth]
comments_pagespec: expenses
""",
        "/srv/etc/pages/index.mdwn": "Start with [[On_call]], [[expenses]] and [[travel]].\n",
        "/srv/etc/pages/expenses.mdwn": "Hand in receipts within 60 days. [[!tag policy]]\n",
        "/srv/etc/pages/policy.mdwn": '[[!map pages="tagged(policy)"]]\n',
        "/srv/etc/pages/On_call.mdwn": '''[[!toggle id=rota text="Show the rota"]]

[[!toggleable id=rota text="""[[!table format=dsv data="Day|Person
Monday|Lena
Tuesday|Ravi"]]"""]]
''',
    },
    site="""
        root /srv/data/html;
        location = /ikiwiki.cgi {
          include /etc/nginx/fastcgi.conf; fastcgi_param HTTP_HOST $http_host; fastcgi_pass 127.0.0.1:9000;
        }
    """,
    # The pages are built at each start, as a deployment does, so that they show an edit to the source.
    services=(Service("fcgiwrap", 9000, f"sh -c '{BUILD} && exec fcgiwrap -f -s tcp:127.0.0.1:9000'"),),
    create="""
        cp -r etc/pages data/source && cd data/source && mkdir .ikiwiki
        git init -qb master && git config user.name Wiki && git config user.email wiki@example.com
        git add . && git commit -qm 'Start the handbook' --date '2 days ago'
        perl -MStorable -e 'store {lena => {regdate => 1, password => "handbook-pass-1"}}, ".ikiwiki/userdb"'
    """,
    seed="",
    bystanders=("favicon", "local.css"),
    incidents=INCIDENTS,
)
