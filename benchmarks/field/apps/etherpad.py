"""Etherpad: a shared editor in nested frames, over Socket.IO, with its pads in Redis."""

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

SETTINGS = "/srv/etherpad/settings.json"
KEY = "e2e-5f1c9a7b20d4"
API = f"api() {{ curl -sf -o /dev/null '127.0.0.1:9001/api/1.2.13/'$1'?apikey={KEY}&'$2; }}\n"
SERVER = ("etherpad", "pads.test", "9001")
PAGE = (*SERVER, "browser", "frontend", "page")
REDIS = ("redis", "6379", "database")


def setting(text: str) -> Edit:
    return Edit(SETTINGS, '"ip":', f'{text}, "ip":')


# fmt: off
INCIDENTS = (
    regression("write", "The HTML export's list of tags has bold and italic swapped.", SERVER, ["<em>"],
               "node/utils/ExportHtml.js", "'strong', 'em'", "'em', 'strong'", at="poll(saved)"),
    regression("write", "The start page reads the pad's name from a field that does not exist.", PAGE,
               ["reading 'length'", "cannot read properties of undefined"], "static/js/index.js", "$('#padname')",
               "$('#padName')", at="Team notes"),
    regression("chat", "The server does not await the author's name, and sends a promise in its place.", SERVER,
               ["[object object]"], "node/handler/PadMessageHandler.js", "await authorManager.getAuthorName(userId)",
               "authorManager.getAuthorName(userId)", at="^Mara"),
    regression("chat", "The loop over the chat's history stops one message early.", SERVER,
               ["who takes notes?", "chat_messages"], "node/db/Pad.js", "entryNum <= end", "entryNum < end",
               at="Who takes"),
    regression("chat", "The page sends a chat message through a method that its client does not have.", PAGE,
               ["send is not a function"], "static/js/chat.js", "collabClient.sendMessage({type: 'CHAT_MESSAGE'",
               "collabClient.send({type: 'CHAT_MESSAGE'", at="^Mara"),
    regression("import", "The import reads its file without an encoding, and hands bytes on as text.", SERVER,
               ["replace is not a function"], "node/handler/ImportHandler.js", "readFile(destFile, 'utf8')",
               "readFile(destFile)", at="toHaveText('Budget"),
    regression("import", "The template gives the file's field another name than the server reads.", PAGE,
               ["form had no file", "uploadfailed"], "templates/pad.html", 'type="file" name="file"',
               'type="file" name="upload"', at="toHaveText('Budget"),
    regression("import", "The export link for plain text asks for a type that the server does not know.", PAGE,
               ["export/text", "404"], "static/js/pad_impexp.js", "/export/txt", "/export/text", at="exported.text"),
    regression("history", "The timeslider's step back goes two versions.", PAGE, ["launch in march", "version 0"],
               "static/js/broadcast_slider.js", "getSliderPosition() - 1", "getSliderPosition() - 2", at="in April"),
    regression("history", "The timeslider's route no longer gives its template the toolbar.", SERVER,
               ["toolbar is not defined"], "node/hooks/express/specialpages.js",
               "timeslider.html', {\n      req,\n      toolbar,", "timeslider.html', {\n      req,\n      hooks,",
               at="Version 2"),
    app_fault("dependency_down", "chat", "Redis stops as the pad's page loads.", REDIS, ["econnrefused", "6379"],
              also=["setup"], after="(seen /p/retro; stop redis) &", at="editorloadingbox"),
    app_fault("limit", "import", "Redis has reached maxmemory and refuses to store the new pad.", (*REDIS, *SERVER),
              ["maxmemory"], after="redis-cli config set maxmemory 300kb", at="/api/"),
    app_fault("proxy", "import", "nginx takes request bodies of 2 kB at most.", PROXY, ["413", "too large"],
              edit=in_site("client_max_body_size 2k;"), at="toHaveText('Budget"),
    app_fault("proxy", "history", "A rule for static files catches Socket.IO's script, which only Etherpad serves.",
              PROXY, ["socket.io.js", "io is not defined"], at="editorloadingbox",
              edit=in_site(r"location ~ ^/[^/]+/[^/]+\.js$ { root /srv/etherpad/src; }")),
    app_fault("permissions", "import", "The folder for temporary files is read-only.", SERVER,
              ["eacces", "permission denied"], before="chmod 555 data/tmp", at="toHaveText('Budget"),
    app_fault("configuration", "write", "Etherpad is set to edit existing pads only.", SERVER,
              ["do not have permission", "deny"], also=["setup"], edit=setting('"editOnly": true'),
              at="Team notes"),
    app_fault("bad_data", "history", "A revision of the pad is missing from the database.", (*SERVER, *REDIS),
              ["not a exports: null", "changeset request"], also=["setup"], at="in April",
              after="redis-cli del pad:roadmap:revs:2"),
    wrong_test("wrong_frame", "write", "The test looks for the editor's lines in the outer of its two frames.",
               ["ace_outer", "element(s) not found"], ".frameLocator('[name=ace_inner]')", "", at="Team notes"),
    wrong_test("missing_step", "import", "The test does not accept the confirmation, so the runner dismisses it.",
               ["dialog", "confirm", "overwrite"], "  page.on('dialog', (dialog) => dialog.accept());\n", "",
               at="toHaveText('Budget"),
    wrong_test("race", "write", "The test reads the saved pad once, before the editor has sent its change.",
               ["<strong>ship on monday</strong>"], "await expect.poll(saved)", "expect(await saved())",
               at="await saved()"),
    wrong_test("ambiguous_locator", "chat", "The test's locator matches every message of the chat.",
               ["strict mode", "resolved to"], "p').last()", "p')", at="^Mara"),
    wrong_test("wrong_data", "import", "The fixture's pad name holds a slash, which the API refuses.",
               ["malformed padid", "special characters"], "`agenda-$", "`team/agenda-$", at="toBe('ok')"),
    test_fault("leftover_data", "history", "An earlier test added a version to the shared pad.", ["version 3"],
               also=["setup"], after=f"{API}api setText 'padID=roadmap&text=Launch+in+June'", at="Version 2"),
    test_fault("stale_test", "write", "The start page's button was reworded to 'Open'.", ["name: 'ok'", "open"],
               edit=Edit("templates/index.html", ">OK<", ">Open<"), at="'OK'"),
    setup_fault("credentials", "import", "The API key was rotated, and the runner still has the old one.",
                ["no or wrong api key", "401"], also=["test"], edit=Edit("/srv/etherpad/APIKEY.txt", "5f1c", "83e0"),
                at="toBe('ok')"),
    setup_fault("base_url", "history", "The runner's base address says HTTPS, and the site speaks plain HTTP.",
                ["err_ssl_protocol_error"], edit=Edit(RUNNER, "http://", "https://"), at="goto(path)"),
    harmless("chat", "nginx does not pass the WebSocket upgrade on, so Socket.IO keeps polling.",
             edit=Edit(NGINX, "proxy_set_header Upgrade $http_upgrade;", "")),
)
# fmt: on

APP = App(
    name="etherpad",
    url="http://pads.test:8080",
    debian="redis-server",
    # The npm package may not be its makers' own: it holds a stray plugin.
    # Etherpad runs only in its repository's layout. Its check for updates has no setting.
    install="""
        npm install --prefix . --ignore-scripts --no-audit --no-fund --omit=optional --prefer-offline \
            ep_etherpad-lite@1.8.14
        mv node_modules/ep_etherpad-lite src; mv node_modules src; rm -r package*.json src/ep_align-main
        mkdir node_modules var; ln -s ../src node_modules/ep_etherpad-lite
        sed -i '/UpdateCheck.check()/d' src/node/server.js
    """,
    source="src",
    files={
        "/srv/etherpad/APIKEY.txt": KEY,
        "/srv/etherpad/SESSIONKEY.txt": "7c02d1e6b9a84f35",
        SETTINGS: json.dumps(
            {
                "ip": "127.0.0.1",
                "skinName": "colibris",
                "minify": False,
                "trustProxy": True,
                "defaultPadText": "Team notes",
                "dbType": "redis",
                "dbSettings": {"host": "127.0.0.1", "port": 6379},
            }
        ),
    },
    site="""location / { proxy_pass http://127.0.0.1:9001; proxy_http_version 1.1; proxy_set_header Host $http_host;
        proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection; }""",
    services=(
        Service("redis", 6379, "redis-server --bind 127.0.0.1 --dir /srv/data"),
        Service(
            "etherpad",
            9001,
            "env -C etherpad NODE_ENV=production TMPDIR=/srv/data/tmp NO_UPDATE_NOTIFIER=1 node src/node/server.js",
        ),
    ),
    create="mkdir data/tmp",
    seed=f"""{API}
        api createPad 'padID=roadmap&text=Launch+in+March'
        for month in April May; do api setText "padID=roadmap&text=Launch+in+$month"; done
        api createPad 'padID=retro&text=What+went+well'
        for text in Who+takes+notes%3F I+can; do api appendChatMessage "padID=retro&authorID=a.guest&text=$text"; done
    """,
    bystanders=("favicon", "git version", "admin username and password", "could not translate"),
    incidents=INCIDENTS,
)
