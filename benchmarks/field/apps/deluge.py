"""Deluge: an Ext JS page that calls a Twisted server by JSON-RPC, with a BitTorrent daemon behind it."""

import json

from model import (
    NGINX,
    PROXY,
    RUNNER,
    App,
    Edit,
    Service,
    app_fault,
    in_site,
    regression,
    setup_fault,
    test_fault,
    wrong_test,
)

SCRIPT = "ui/web/js/deluge-all-debug.js"
API = "ui/web/json_api.py"
WEB = ("deluge", "seedbox.test", "8112")
PAGE = (*WEB, "frontend", "browser")
DAEMON = ("deluged", "daemon", "58846")
CATALOG = ("catalog", "8300")
HOST = "5f0c2a7e9b1d4c3a8e6f7b2d1c0a9e84"
RUN = "env PYTHONPATH=/srv/deluge /usr/bin/{} --do-not-daemonize --config /srv/data/config --loglevel info"
# Python picks its temporary folder at the first use, and would pass over one that is read-only by then.
UPLOAD_ONCE = "curl -sf -F file=@data/catalog/bird-songs.torrent seedbox.test:8080/upload"

# fmt: off
INCIDENTS = (
    app_fault("dependency_down", "pause", "The daemon is stopped, so the page has no torrents to list.", DAEMON,
              ["offline", "shutting down"], also=["setup"], at="toHaveCount(2)", after="stop deluged"),
    app_fault("dependency_down", "fetch", "The catalog that serves torrent files is stopped.", CATALOG + WEB,
              ["connection refused", "connectionrefusederror", "connection was refused"], also=["setup"],
              at="x-list-selected", after="stop catalog"),
    app_fault("missing_data", "pause", "A clean-up job removed the file that a torrent seeds.", DAEMON + WEB,
              ["fast resume rejected", "mismatching file size", "error 100.00%"], also=["setup"], at="Seeding 100",
              before="rm data/downloads/field-notes.txt"),
    app_fault("corrupt_data", "fetch", "The catalog's torrent file is cut short.", CATALOG + WEB,
              ["failed to decode", "not a valid torrent", "has no attribute"], also=["setup"],
              at="x-list-selected", before="truncate -s 90 data/catalog/atlas.torrent"),
    app_fault("permissions", "upload", "The web server's folder for uploads is read-only.", WEB,
              ["permission denied", "permissionerror"], also=["setup"], at="x-list-body",
              after=f"{UPLOAD_ONCE}; chmod 555 data/uploads"),
    app_fault("configuration", "remove", "The daemon's password was changed, and the web server has the old one.",
              DAEMON + WEB, ["unable to connect to daemon"], also=["setup"], at="toHaveCount(2)",
              before="sed -i s/web:seed-pass-1/web:seed-pass-2/ data/config/auth"),
    app_fault("proxy", "upload", "nginx limits the size of uploads to less than the file's.", PROXY,
              ["too large", "413"], also=["setup"], at="x-list-body",
              edit=in_site("location = /upload { client_max_body_size 256; proxy_pass http://127.0.0.1:8112; }")),
    app_fault("proxy", "remove", "nginx drops the session's cookie from the answers.", PROXY + WEB,
              ["not authenticated"], also=["setup"], at="toHaveCount(2)",
              edit=Edit(NGINX, "location / {", "location / { proxy_hide_header Set-Cookie;")),
    regression("pause", "The toolbar builds the name of a method that the API does not have.", PAGE,
               ["is not a function"], SCRIPT, "core[item.id + '_torrent']", "core[item.id + 'Torrent']", at="'Paused'"),
    regression("remove", "The daemon passes an argument under a name that the method does not have.", DAEMON + WEB,
               ["unexpected keyword argument", "delete_data"], "core/core.py", "remove_data=remove_data, save_state",
               "delete_data=remove_data, save_state", at="toHaveText(['field"),
    regression("upload", "The server answers an upload under a key that the page does not read.", PAGE,
               ["foreach", "cannot read properties of undefined"], "ui/web/server.py", "'files': filenames",
               "'paths': filenames", at="x-list-body"),
    regression("upload", "The server opens the torrent file as text.", WEB, ["unicodedecodeerror", "decode byte"],
               API, "open(torrent['path'], 'rb')", "open(torrent['path'], 'r')", at="64.0 KiB"),
    regression("pause", "The daemon resumes the torrents that it is asked to pause.", DAEMON + WEB, ["seeding"],
               "core/core.py", "self.pause_torrent(torrent_id)", "self.resume_torrent(torrent_id)", at="'Paused'"),
    regression("fetch", "The dialog labels a torrent with its hash, not its name.", PAGE, ["f2510816"],
               SCRIPT, "r.set('text', info['name'])", "r.set('text', info['info_hash'])", at="x-list-selected"),
    regression("fetch", "The download's file is named after the wrong part of the address.", WEB,
               ["is a directory", "isadirectoryerror"], API, "url.split('/')[-1]", "url.split('/')[1]",
               at="x-list-selected"),
    wrong_test("ambiguous_locator", "remove", "'Remove' matches the toolbar's button and both of the dialog's.",
               ["strict mode", "3 elements"], "{ name: 'Remove Torrent' }", "{ name: 'Remove' }", at="name: 'Remove'"),
    wrong_test("missing_step", "upload", "The test never confirms the dialog, so nothing is added.",
               ["add torrents"], "  await add.getByRole('button', { name: 'Add', exact: true }).click();\n", "",
               at="64.0 KiB"),
    wrong_test("wrong_input", "fetch", "The test misspells the address of the torrent file.",
               ["atlas.torent", "404"], "8300/atlas.torrent", "8300/atlas.torent", at="x-list-selected"),
    wrong_test("wrong_expectation", "upload", "The test expects decimal units, and the page shows binary ones.",
               ["64.0 kib"], "'64.0 KiB'", "'65.5 kB'", at="65.5 kB"),
    test_fault("stale_test", "remove", "The dialog's button was reworded.", ["remove, keep data"],
               at="Remove Torrent",
               edit=Edit(SCRIPT, "addButton(_('Remove Torrent')", "addButton(_('Remove, Keep Data')")),
    setup_fault("credentials", "pause", "This server has another password than the one that the tests use.",
                ["incorrect password", "login failed"], also=["test"], at="toHaveCount(2)",
                before="sed -i s/2ce1a410bcdc/7b90d3e15fa2/ data/config/web.conf"),
    setup_fault("wrong_address", "fetch", "The base address has the port of the catalog, not of the app.",
                ["8300", "directory listing"], also=["test"], at="name=password",
                edit=Edit(RUNNER, "seedbox.test:8080", "seedbox.test:8300")),
)
# fmt: on

APP = App(
    name="deluge",
    url="http://seedbox.test:8080",
    debian="deluged deluge-web",
    # Release 2.0.3 needs two edits to log and start cleanly under Python 3.11.
    install="""
        cp -rL /usr/lib/python3/dist-packages/deluge{,-2.0.3.egg-info} .
        sed -i 's/def findCaller(self, stack_info=False/&, stacklevel=1/' deluge/log.py
        sed -i '/gettext.bind_textdomain_codeset/d' deluge/i18n/util.py
        /usr/bin/python3 -m compileall -q --invalidation-mode checked-hash -f deluge
    """,
    source="deluge",
    files={
        "/srv/etc/config/auth": "localclient:local-pass-1:10\nweb:seed-pass-1:10\n",
        "/srv/etc/config/core.conf": json.dumps(
            dict.fromkeys(("dht", "upnp", "natpmp", "lsd", "utpex"), False)
            | {"download_location": "/srv/data/downloads", "listen_interface": "127.0.0.1"}
        ),
        "/srv/etc/config/hostlist.conf": json.dumps({"hosts": [[HOST, "127.0.0.1", 58846, "web", "seed-pass-1"]]}),
        "/srv/etc/config/web.conf": json.dumps(
            {"default_daemon": HOST, "first_login": False, "interface": "127.0.0.1"}
        ),
        "/srv/etc/torrents.py": """import hashlib, pathlib
from deluge.bencode import bencode
for name in "field-notes.txt", "bird-songs.ogg", "atlas.pdf":
    data = name.encode().ljust(65536)
    if name != "atlas.pdf":
        pathlib.Path("data/downloads", name).write_bytes(data)
    info = {b"name": name, b"length": 65536, b"piece length": 65536, b"pieces": hashlib.sha1(data).digest()}
    torrent = {b"announce": "http://tracker.files.example/announce", b"info": info}
    pathlib.Path("data/catalog", name).with_suffix(".torrent").write_bytes(bencode(torrent))
""",
    },
    site="location / { proxy_pass http://127.0.0.1:8112; }",
    services=(
        Service("catalog", 8300, "python3 -u -m http.server -b 127.0.0.1 -d data/catalog 8300"),
        Service("deluged", 58846, RUN.format("deluged")),
        Service("deluge-web", 8112, "env TMPDIR=/srv/data/uploads " + RUN.format("deluge-web")),
    ),
    create="cp -r etc/config data; mkdir data/{downloads,catalog,uploads}; python3 etc/torrents.py",
    seed="""
        call() {
          curl -sf -b tmp/jar -c tmp/jar --json '{"id": 1, "method": "'$1'", "params": '"$2}" 127.0.0.1:8112/json
        }
        call auth.login '["deluge"]'
        until call system.listMethods [] | grep -q core.add_torrent_file; do sleep 0.2; done
        for name in field-notes bird-songs; do
          call core.add_torrent_file '["'$name'.torrent", "'$(base64 -w0 data/catalog/$name.torrent)'", {}]'
        done
        until call core.get_torrents_status '[{}, ["state"]]' | grep -q 'Seeding.*Seeding'; do sleep 0.2; done
    """,
    bystanders=("tracker.files.example", "favicon", "geoip", "session.state.bak", "script files", "translation"),
    incidents=INCIDENTS,
)
