"""TiddlyWiki: a single-page wiki on flat files, behind a sign-in gateway, whose pages call a second HTTP service."""

import json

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

NOTES = "/srv/data/wiki/tiddlers"
OPTIONS = "/srv/etc/listen-options"
SIGN_IN = "/srv/e2e/signed-in.json"
STOCK = "/srv/pantry/stock.json"
SESSION = "5f1c9a7e42d0"
SERVER = ("tiddlywiki", "wiki", "localhost", "8090")
PAGE = (*SERVER, "frontend", "browser")
PANTRY = ("pantry", "8091")
CORS = "add_header Access-Control-Allow-Origin http://localhost:8080 always;"
WIKI = "proxy_pass http://127.0.0.1:8090;"
HOME = """title: Home

[img width=40 [files/logo.png]] [img width=1 [http://stats.invalid/pixel.gif]] See the [[Rota]].

<<list-links "[tag[Recipe]sort[title]]">>

{{Stock}}
"""
STOCK_PANEL = r"""title: Stock

\procedure received() <$action-setfield $tiddler="$:/temp/stock" text=<<data>>/>
\procedure check()
<$action-sendmessage $message="tm-http-request" url={{$:/config/pantry/url}} method="GET" oncompletion=<<received>>/>
\end

<$button actions=<<check>>>Check stock</$button>
<span class="stock">Flour: <$text text={{{ [{$:/temp/stock}jsonget[flour]] }}}/> kg</span>
"""
CONTENT = {
    "$:/SiteTitle": "Kitchen handbook",
    "$:/DefaultTiddlers": "Home",
    "$:/config/SyncPollingInterval": "2000",
    "$:/config/AnimationDuration": "0",
    "$:/config/ViewToolbarButtons/Visibility/$:/core/ui/Buttons/open-window": "show",
    "$:/config/pantry/url": "http://pantry.test:8080/pantry/stock.json",
    "Rota": '<iframe id="rota" src="http://pantry.test:8080/pantry/rota.html"></iframe>',
}
COOKIE = {"name": "session", "value": SESSION, "domain": "localhost", "path": "/", "expires": -1}


def note(title: str, text: str, tags: str = "") -> str:
    """Shell that stores a note, in the place of any earlier one. Settings are notes too."""
    name = "".join(letter for letter in title if letter.isalnum())
    return f"printf %s 'title: {title}\ntags: {tags}\n\n{text}' > {NOTES}/{name}.tid\n"


# fmt: off
INCIDENTS = (
    app_fault("page_configuration", "note", "The API address in the page has a prefix that the server lacks.", PAGE,
              ["/handbook/"], also=["setup"], before=note("$:/config/tiddlyweb/host", "$protocol$//$host$/handbook/"),
              at="new tiddler"),
    app_fault("page_configuration", "stock", "The pantry's address in the page is a developer's own.", PAGE + PANTRY,
              ["localhost:3001"], also=["setup"],
              before=note("$:/config/pantry/url", "http://localhost:3001/stock.json"), at=".stock"),
    app_fault("feature_setting", "window", "A setting hides the button that opens a window.", PAGE,
              ["buttons/open-window"],
              before=note("$:/config/ViewToolbarButtons/Visibility/$:/core/ui/Buttons/open-window", "hide"),
              at="waitForEvent"),
    app_fault("feature_setting", "live", "The polling interval was raised from two seconds to ten minutes.", PAGE,
              ["syncpollinginterval", "tiddlers.json"], before=note("$:/config/SyncPollingInterval", "600000"),
              at="Bread"),
    app_fault("role", "note", "The user was taken off the writers, so the page hides its editing buttons.", SERVER,
              ["read_only"], also=["setup"], edit=Edit(OPTIONS, "writers=cook,chef", "writers=chef"), at="new tiddler"),
    app_fault("session_expiry", "note", "The gateway drops the session while the note is being written.",
              SERVER + PROXY, ["sign-in"], also=["setup"], after=f"(seen tiddlers.json; rm data/sessions/{SESSION}) &",
              at="toHaveClass"),
    app_fault("dependency_down", "rota", "The pantry is stopped, so the frame shows nginx's error page.", PANTRY,
              ["connection refused", "bad gateway"], also=["setup"], after="stop pantry", at="cell"),
    app_fault("slowness", "stock", "The pantry is frozen and never answers.", PANTRY, ["stock.json"],
              after="kill -STOP $(cat run/pantry.pid)", at=".stock"),
    app_fault("bad_reply", "stock", "The pantry answers 200 with a maintenance page in the place of JSON.", PANTRY,
              ["down for maintenance"], before=f"echo '<html><h1>Down for maintenance</h1></html>' > {STOCK}",
              at=".stock"),
    app_fault("bad_reply", "stock", "The pantry renamed a field of its reply.", PANTRY, ["flour_kg"],
              edit=Edit(STOCK, '"flour"', '"flour_kg"'), at=".stock"),
    app_fault("child_process", "stock", "nginx's worker is killed while it waits for the pantry.", PROXY,
              ["exited on signal 9"],
              after="kill -STOP $(cat run/pantry.pid); (until ss -Htn dport = :8091 | grep -q .; do sleep 0.2; done; "
                    "master=$(cat run/nginx-master.pid); kill -KILL $(cat /proc/$master/task/$master/children)) &",
              at=".stock"),
    app_fault("permissions", "file", "The notes' folder is not writable, and the server dies in handling the error.",
              SERVER, ["writeerror"], after=f"chmod a-w {NOTES}", at="toHaveClass"),
    app_fault("cors", "stock", "The pantry allows the production origin only.", PANTRY + PROXY,
              ["cors policy", "access-control-allow-origin"],
              edit=Edit(NGINX, "Origin http://localhost:8080", "Origin https://handbook.example.com"), at=".stock"),
    app_fault("headers", "rota", "A hardening header forbids showing the pantry's pages in a frame.", PANTRY + PROXY,
              ["x-frame-options"], edit=Edit(NGINX, CORS, f"{CORS} add_header X-Frame-Options SAMEORIGIN;"), at="cell"),
    app_fault("stale_cache", "note", "nginx caches the list of notes, so the page drops the open draft as deleted.",
              PROXY, ["x-cache-status"],
              before=f"sed -i 's|^http {{|& proxy_cache_path /srv/tmp/cache keys_zone=pages:1m;|' {NGINX}",
              edit=Edit(NGINX, WIKI, f"{WIKI} proxy_cache pages; proxy_cache_valid 200 10m; "
                        "proxy_ignore_headers Cache-Control; add_header X-Cache-Status $upstream_cache_status;"),
              at="input.tc-titlebar"),
    app_fault("proxy_path", "stock", "proxy_pass lost its closing slash, so the pantry gets the prefix too.",
              PANTRY + PROXY, ["/pantry/stock.json", "file not found"], edit=Edit(NGINX, "8091/;", "8091;"),
              at=".stock"),
    app_fault("proxy_timeout", "rota", "The pantry is frozen, and nginx gives up after two seconds.", PANTRY + PROXY,
              ["upstream timed out", "gateway time-out"], after="kill -STOP $(cat run/pantry.pid)",
              edit=Edit(NGINX, CORS, f"{CORS} proxy_read_timeout 2s;"), at="cell"),
    app_fault("headers", "note", "nginx hides the ETag header, without which the page takes a save to have failed.",
              PROXY + SERVER, ["missing required `etag`"], edit=in_site("proxy_hide_header ETag;"), at="toHaveClass"),
    regression("note", "The route drops the text of every note that it stores.", SERVER, ["tiddlers/oven"],
               "core/modules/server/routes/put-tiddler.js", "(fields,{title: title})",
               '(fields,{title: title,text: ""})', at="toContainText('Preheat for twenty minutes')"),
    regression("live", "The list route always answers with an empty list.", SERVER,
               ["tiddlers.json"], "core/modules/server/routes/get-tiddlers-json.js",
               "tiddlers.push(tiddlerFields);", "tiddlers.concat(tiddlerFields);", at="Bread"),
    regression("note", "The status route inverts read_only.", SERVER, ["read_only"],
               "core/modules/server/routes/get-status.js", "read_only: !state", "read_only: state", at="new tiddler"),
    regression("window", "The button sends a message that nothing listens for.", PAGE, ["open in new window"],
               "core/ui/ViewToolbar/open-window.tid", '"tm-open-window"', '"tm-open-windows"', at="waitForEvent"),
    wrong_test("frame", "rota", "The test looks in the page for a cell that is in a frame.", ["iframe"],
               "page.frameLocator('#rota').getByRole", "page.getByRole", at="cell"),
    wrong_test("frame", "note", "The test takes the editor's frame for a text field.", ["element is not an <input>"],
               "frameLocator('iframe.tc-edit-texteditor-body').locator('textarea')",
               "locator('iframe.tc-edit-texteditor-body')", at="iframe.tc-edit-texteditor-body"),
    wrong_test("popup", "window", "The test waits for the window only after it has opened.", ["popup"],
               "const popup = await opened;", "await opened;\n  const popup = await page.waitForEvent('popup');",
               at="const popup = await page.waitForEvent('popup')"),
    wrong_test("popup", "window", "The test closes the window and then reads it.", ["close"],
               "const popup = await opened;", "const popup = await opened;\n  await popup.close();",
               at="Leeks and stock"),
    wrong_test("short_wait", "live", "The test allows 100 ms for what the page polls for every two seconds.", ["100ms"],
               "'Soup'], { timeout: 8_000 }", "'Soup'], { timeout: 100 }", at="Bread"),
    wrong_test("frame", "rota", "The test names a frame that the page does not have.", ["#schedule"],
               "frameLocator('#rota')", "frameLocator('#schedule')", at="cell"),
    test_fault("order_dependence", "live", "An earlier test left a recipe behind.", ["e2e stew"], also=["setup"],
               before=note("E2E stew 1767178800", "Made by a test", "Recipe"), at="Bread"),
    wrong_test("order_dependence", "window", "The test opens a recipe that only another test creates.", ["gazpacho"],
               "getByRole('link', { name: 'Soup' })", "getByRole('link', { name: 'Gazpacho' })", also=["setup"],
               at="name: 'Gazpacho'"),
    wrong_test("api_misuse", "live", "The test's API call lacks the header that guards against CSRF.",
               ["header required"], "    headers: { 'X-Requested-With': 'TiddlyWiki' },\n", "", at="toBeOK"),
    setup_fault("expired_sign_in", "stock", "The cookie in the saved sign-in has expired.", ["sign-in", "sign in"],
                edit=Edit(SIGN_IN, '"expires": -1', '"expires": 1700000000'), at="heading"),
    setup_fault("wrong_base_url", "rota", "The base URL is the pantry's, which lists its files.", ["directory listing"],
                edit=Edit(RUNNER, "localhost:8080", "localhost:8091"), at="heading"),
    setup_fault("wrong_base_url", "window", "The base URL has another host name than the saved cookie.",
                ["sign-in", "sign in"], edit=Edit(RUNNER, "localhost:8080", "127.0.0.1:8080"), at="heading"),
    harmless("window", "No note can be written to disk, which reading a recipe does not need.",
             after=f"chmod a-w {NOTES}"),
    harmless("stock", "Every poll for changes gets 500, which the stock panel does not need.",
             edit=in_site("location = /recipes/default/tiddlers.json { return 500; }")),
    app_fault("disk", "file", "The volume has no inodes left. Saves get 204, and only the log says so.", SERVER,
              ["enospc", "no space left"],
              after="mount -o remount,nr_inodes=$(df --output=iused data | tail -1 | tr -d ' ') data",
              at="/srv/data/wiki/tiddlers/Knives.tid"),
)
# fmt: on

APP = App(
    name="tiddlywiki",
    url="http://localhost:8080",
    debian="python3",
    install="npm install --prefix . --ignore-scripts --no-audit --no-fund tiddlywiki@5.3.8",
    source="node_modules/tiddlywiki",
    files={
        OPTIONS: "host=127.0.0.1 port=8090 root-tiddler=$:/core/save/all-external-js authenticated-user-header=X-User"
        " readers=(authenticated) writers=cook,chef",
        SIGN_IN: json.dumps({"cookies": [COOKIE | {"httpOnly": True, "secure": False, "sameSite": "Lax"}]}),
        STOCK: '{"flour": 12, "salt": 3}',
        "/srv/pantry/rota.html": "<!doctype html><title>Rota</title><table><tr><th>Day<th>Shift"
        "<tr><td>Monday<td>Early shift</table>",
        "/srv/gateway/sign-in.html": "<!doctype html><title>Sign in</title><h1>Sign in</h1><form method=post>"
        "<label>User <input name=user></label><label>Password <input type=password></label><button>Continue</button>",
    },
    site=f"""
        location / {{
          if (!-f /srv/data/sessions/$cookie_session) {{ return 302 /sign-in.html; }}
          {WIKI} proxy_set_header X-User cook; proxy_buffers 64 64k;
        }}
        location = /sign-in.html {{ root /srv/gateway; }}
        location /pantry/ {{ proxy_pass http://127.0.0.1:8091/; {CORS} }}
    """,
    services=(
        Service("pantry", 8091, "python3 -u -m http.server --bind 127.0.0.1 --directory pantry 8091"),
        Service(
            "tiddlywiki",
            8090,
            f"node tiddlywiki/node_modules/tiddlywiki/tiddlywiki.js data/wiki --listen $(cat {OPTIONS})",
        ),
    ),
    create=f"""
        node tiddlywiki/node_modules/tiddlywiki/tiddlywiki.js data/wiki --init server
        mkdir -p {NOTES} data/sessions && touch data/sessions/{SESSION}
        printf %s '{HOME}' > {NOTES}/Home.tid
        printf %s '{STOCK_PANEL}' > {NOTES}/Stock.tid
    """
    + "".join(note(title, text) for title, text in CONTENT.items())
    + note("Soup", "Leeks and stock", "Recipe")
    + note("Bread", "Flour and water", "Recipe"),
    seed="",
    bystanders=("stats.invalid", "logo.png", "favicon"),
    incidents=INCIDENTS,
)
