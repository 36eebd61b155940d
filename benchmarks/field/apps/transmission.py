"""Transmission: a daemon in C with a single page of jQuery that polls its RPC, behind nginx's basic authentication."""

from model import (
    NGINX,
    PROXY,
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

SETTINGS = "/srv/etc/settings.json"
RPC = "python3 etc/rpc.py"
MAIN, REMOTE = "javascript/transmission.js", "javascript/remote.js"
SERVER = ("transmission", "seedbox.test", "daemon", "9091")
PAGE = (*SERVER, "frontend", "browser", "page")
MIRROR = ("mirror", "8090", *SERVER)
# Steps that several faults break.
LISTED, ADDED, FETCHED = "4 Transfers", "toBeVisible", "'Census Tables')).toContainText"
FOUND, MOVED = "'Street Map 2024.osm'", "inspector-info-location"

# fmt: off
INCIDENTS = (
    regression("upload", "The page cuts the file's data address before 'base64,' instead of after it.", PAGE,
               ["invalid or corrupt torrent file"], MAIN, "contents.substring(index + key.length)",
               "contents.substring(index)", at=ADDED),
    regression("upload", "A lost negation adds a torrent paused when 'Start when added' is ticked.", PAGE,
               ['"paused":true', "paused"], MAIN, "var paused = !startInput.is(", "var paused = startInput.is(",
               at="Downloading from"),
    regression("upload", "The page asks for a misspelt field, so it never learns how much is left.", PAGE,
               ["nan tb", "leftuntilldone"], "javascript/torrent.js", "    'leftUntilDone',",
               "    'leftUntillDone',", at="0 B of"),
    regression("filter", "The name filter calls a getter that does not exist.", PAGE,
               ["getsortname is not a function"], "javascript/torrent.js", "pass = this.getCollatedName()",
               "pass = this.getSortName()", at=FOUND),
    regression("files", "The page leaves a file out with an argument that the daemon ignores.", PAGE,
               ["files-skipped"], "javascript/inspector.js", "'files-unwanted'", "'files-skipped'", at="/skip/"),
    regression("filter", "An input of the preferences got a new id, and the script stops as it starts.", PAGE,
               ["reading 'type'", "prefs-dialog.js"], "index.html", 'id="peer-limit-global"', 'id="peer-limit-total"',
               at=LISTED),
    regression("move", "The old and the new name are passed in the wrong order.", PAGE,
               ["invalid argument", '"path":"city map.osm"'], MAIN, "[torrent.getId()], oldpath, newname,",
               "[torrent.getId()], newname, oldpath,", at="['City Map.osm']"),
    regression("move", "The new folder is sent under a key that the daemon does not read.", PAGE, ["no location"],
               REMOTE, '"location": new_location', '"download-dir": new_location', at=MOVED),
    regression("preferences", "Whole numbers are sent as text, which the daemon ignores.", PAGE,
               ['"speed-limit-up":"250"', "speed-limit-up"], "javascript/prefs-dialog.js", "return parseInt(str, 10);",
               "return str;", at="toHaveValue"),
    regression("remove", "The page removes torrents with a method that the daemon does not have.", PAGE,
               ["method name not recognized", "torrent-delete"], REMOTE, "('torrent-remove', torrent_ids",
               "('torrent-delete', torrent_ids", at="toHaveCount(0)"),
    app_fault("proxy", "files", "nginx hides the header that carries the daemon's session id.", PROXY + SERVER,
              ["409", "x-transmission-session-id"], also=["setup"], at=LISTED,
              edit=in_site("proxy_hide_header X-Transmission-Session-Id;")),
    app_fault("proxy", "upload", "nginx's limit for request bodies is 4k instead of 4m.", PROXY,
              ["413", "too large"], also=["setup"], at=ADDED, edit=Edit(NGINX, "body_size 4m", "body_size 4k")),
    app_fault("configuration", "filter", "The daemon's list of allowed host names has the site's former name.",
              SERVER + PROXY, ["421", "hostname was unrecognized"], also=["setup"], at=LISTED,
              edit=Edit(SETTINGS, '"seedbox.test"', '"torrents.test"')),
    app_fault("dependency_down", "address", "The mirror that serves the torrent files is down.", MIRROR,
              ["http error 0", "no response"], also=["setup"], at=FETCHED, after="stop mirror"),
    app_fault("configuration", "preferences", "The blocklist's address names a file that the mirror does not have.",
              MIRROR, ["404", "level1.p2p"], also=["setup"], at="has 2 rules",
              edit=Edit(SETTINGS, "/blocklist.p2p", "/level1.p2p")),
    app_fault("permissions", "move", "The archive's folder is not writable for the daemon.", SERVER,
              ["permission denied"], also=["setup"], at=MOVED, before="chmod a-w data/archive"),
    app_fault("crash", "address", "The daemon is killed while the page is open.", SERVER,
              ["502", "connection refused"], also=["setup"], at=FETCHED,
              after="(until grep -q census log/mirror.log; do sleep 0.01; done; stop transmission KILL) &"),
    setup_fault("bad_credentials", "move", "The password at nginx was changed, and the test has the old one.",
                ["password mismatch", "401"], also=["test"], at=LISTED,
                edit=Edit("/srv/etc/htpasswd", "long-shelf-life", "longer-shelf-life")),
    setup_fault("fixture", "remove", "A clean-up emptied the download folder, but the torrents were kept.",
                ["no data found"], also=["app", "test"], component=SERVER, at="Seeding to",
                before="rm data/downloads/*"),
    test_fault("leftover_data", "upload", "An earlier run left the torrent that the test adds.",
               ["5 transfers", "census tables"], also=["setup"], at=LISTED, after=f"{RPC} paused census"),
    wrong_test("wrong_action", "filter", "The test fills the filter box, which only listens for keys and clicks.",
               ["field recordings", "handbook.pdf"], "pressSequentially('2024')", "fill('2024')", at=FOUND),
    wrong_test("ambiguous_locator", "remove", "The title 'Pause' matches the buttons for the selection and for all.",
               ["pause all torrents"], "getByTitle('Pause Selected Torrents')", "getByTitle('Pause')",
               at="getByTitle('Pause')"),
    wrong_test("no_wait", "address", "The test reads the list once, before the page's next poll has the new torrent.",
               ["handbook.pdf", "alltextcontents"],
               "await expect(transfer(page, 'Census Tables')).toContainText('Paused', { timeout: 8_000 });",
               "expect(await names(page).allTextContents()).toContain('Census Tables.csv');", at="allTextContents"),
    wrong_test("wrong_test_data", "address", "The test gives the address of the mirror's listing, not of a torrent.",
               ["invalid or corrupt torrent file"], "8090/census.torrent", "8090/", at=FETCHED),
    wrong_test("wrong_address", "files", "The test opens the page without its path prefix.", ["404", "not found"],
               "goto('/transmission/web/')", "goto('/web/')", also=["setup"], at=LISTED),
    test_fault("stale_test", "move", "'Set Location' was reworded to 'Move Data' in the menu.", ["move data"],
               edit=Edit("index.html", '"move">Set Location', '"move">Move Data'), at="getByText(command)"),
    harmless("remove", "The watch folder holds a broken torrent file, and a monitor calls with no password.",
             before="echo '<html>' > data/watch/newsletter.torrent",
             after="(while sleep 2; do curl -s http://seedbox.test:8080/transmission/rpc; done) > /dev/null 2>&1 &"),
)
# fmt: on

# The torrents have no trackers, and the daemon looks for no peers.
MAKE_TORRENTS = """
import hashlib, pathlib, random
PIECE = 16384
def encode(value):
    if isinstance(value, int): return b"i%de" % value
    if isinstance(value, list): return b"l" + b"".join(map(encode, value)) + b"e"
    if isinstance(value, dict): return b"d" + b"".join(encode(k) + encode(value[k]) for k in sorted(value)) + b"e"
    value = value.encode() if isinstance(value, str) else value
    return b"%d:%s" % (len(value), value)
def make(key, name, size, have=False, files=()):
    data = random.Random(key).randbytes(size)
    pieces = b"".join(hashlib.sha1(data[at:at + PIECE]).digest() for at in range(0, size, PIECE))
    info = {"name": name, "piece length": PIECE, "pieces": pieces}
    info |= {"files": [{"length": size // len(files), "path": [f]} for f in files]} if files else {"length": size}
    pathlib.Path(f"data/mirror/{key}.torrent").write_bytes(encode({"info": info}))
    if have: pathlib.Path("data/downloads", name).write_bytes(data)
make("handbook", "Handbook.pdf", 200_000, have=True)
make("lectures", "Lectures 2024.webm", 700_000, have=True)
make("map", "Street Map 2024.osm", 450_000, have=True)
make("sounds", "Field Recordings", 60 * PIECE, files=("dawn.flac", "harbour.flac", "thunder.flac"))
make("census", "Census Tables.csv", 4_000_000)
"""
ADD_TORRENTS = """
import http.client, json, sys
def call(body, headers):
    connection = http.client.HTTPConnection("127.0.0.1", 9091)
    connection.request("POST", "/transmission/rpc", json.dumps(body), headers)
    return connection.getresponse()
HEADER = "X-Transmission-Session-Id"
session = {HEADER: call({}, {}).headers[HEADER]}
for key in sys.argv[2:]:
    arguments = {"filename": f"/srv/data/mirror/{key}.torrent", "paused": sys.argv[1] == "paused"}
    assert json.load(call({"method": "torrent-add", "arguments": arguments}, session))["result"] == "success"
"""

APP = App(
    name="transmission",
    url="http://seedbox.test:8080",
    debian="transmission-daemon python3",
    install="cp -rL /usr/share/transmission/web .",
    source="web",
    files={
        SETTINGS: """{
  "bind-address-ipv4": "127.0.0.1", "bind-address-ipv6": "::1", "rpc-bind-address": "127.0.0.1",
  "dht-enabled": false, "lpd-enabled": false, "pex-enabled": false, "utp-enabled": false,
  "port-forwarding-enabled": false,
  "rpc-host-whitelist": "seedbox.test",
  "download-dir": "/srv/data/downloads", "watch-dir": "/srv/data/watch", "watch-dir-enabled": true,
  "speed-limit-up": 100, "speed-limit-up-enabled": true,
  "blocklist-enabled": true, "blocklist-url": "http://127.0.0.1:8090/blocklist.p2p"
}
""",
        "/srv/etc/htpasswd": "archivist:{PLAIN}long-shelf-life\n",
        "/srv/etc/torrents.py": MAKE_TORRENTS,
        "/srv/etc/rpc.py": ADD_TORRENTS,
    },
    site="""
        auth_basic Seedbox; auth_basic_user_file /srv/etc/htpasswd; client_max_body_size 4m; root /srv/home;
        location /transmission/ { proxy_pass http://127.0.0.1:9091; proxy_set_header Host $http_host; }
    """,
    services=(
        Service("mirror", 8090, "python3 -u -m http.server -b 127.0.0.1 -d /srv/data/mirror 8090"),
        Service(
            "transmission",
            9091,
            f"sh -c 'cp {SETTINGS} data/config && TRANSMISSION_WEB_HOME=/srv/transmission/web "
            "exec transmission-daemon --foreground --log-info --config-dir /srv/data/config'",
        ),
    ),
    create=r"""
        mkdir data/{archive,config,downloads,mirror,watch} && python3 etc/torrents.py
        printf 'Scanners:192.0.2.0-192.0.2.255\nCrawlers:198.51.100.0-198.51.100.255\n' > data/mirror/blocklist.p2p
    """,
    seed=f"{RPC} started handbook lectures && {RPC} paused map sounds && sleep 5",
    bystanders=("favicon", "newsletter.torrent", "udp", "jqmigrate"),
    incidents=INCIDENTS,
    held_out=True,
)
