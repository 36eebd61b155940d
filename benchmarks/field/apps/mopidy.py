"""Mopidy with Iris: a music server on Tornado and GStreamer, whose React page speaks JSON-RPC over a WebSocket."""

import sys

from model import (
    NGINX,
    PROXY,
    RUNNER,
    App,
    Edit,
    Service,
    app_fault,
    harmless,
    regression,
    setup_fault,
    test_fault,
    wrong_test,
)

CONFIG = "/srv/etc/mopidy.conf"
PYTHON = "env PYTHONPATH=/srv/mopidy GST_REGISTRY=/srv/data/gstreamer.bin /usr/bin/python3"  # has GStreamer's bindings
MOPIDY = f"{PYTHON} /srv/mopidy/bin/mopidy --config {CONFIG}"
SERVER = ("mopidy", "iris", "jukebox.test", "6680")
LIBRARY = (*SERVER, "sqlite", "library", "database")
BUNDLE = "mopidy/mopidy_iris/static/app.min.js"

# fmt: off
INCIDENTS = (
    regression("play", "The next track is taken two places on.", SERVER, ["low tide"], "mopidy/core/tracklist.py",
               "next_index += 1", "next_index += 2", at="toHaveText('Gulls')"),
    regression("play", "The query for an album's tracks names a column that does not exist.", LIBRARY,
               ["no such column"], "mopidy_local/schema.py", "FROM tracks WHERE album_uri = ?",
               "FROM tracks WHERE album_id = ?", at="Harbour Lights"),
    regression("play", "Events are serialised without the encoder for models, so the page hears of no track.", SERVER,
               ["not json serializable"], "mopidy/http/actor.py", "json.dumps(event, cls=models.ModelJSONEncoder)",
               "json.dumps(event)", at="toHaveText('Anchor Song')"),
    regression("search", "The search passes its limit and offset in the wrong order.", LIBRARY, ["no results"],
               "mopidy_local/schema.py", "params += [limit, offset]", "params += [offset, limit]", at="Café Tide"),
    regression("playlist", "A new playlist's file is opened for reading.", SERVER,
               ["error creating playlist", "no such file"], "mopidy/m3u/playlists.py", 'self._open(path, "w"):',
               'self._open(path, "r"):', at="name: 'Road trip'"),
    app_fault("proxy", "play", "nginx does not pass the Upgrade header, so the page gets no WebSocket.", PROXY,
              ["websocket", "/mopidy/ws"], edit=Edit(NGINX, "proxy_set_header Upgrade $http_upgrade;", ""),
              at="Harbour Lights"),
    app_fault("proxy", "search", "nginx does not pass the Host header, so Mopidy refuses the WebSocket's origin.",
              (*PROXY, *SERVER), ["denied for origin", "403"], at="Café Tide",
              edit=Edit(NGINX, "proxy_set_header Host $http_host;", "")),
    app_fault("dependency_down", "play", "The audio goes to Snapcast's pipe, and Snapcast has not made its folder.",
              (*SERVER, "gstreamer", "audio", "snap"), ["snapfifo", "could not open file"], also=["setup"],
              edit=Edit(CONFIG, "fakesink sync=true", "filesink location=/srv/run/snapserver/snapfifo"),
              at="toHaveText('Anchor Song')"),
    app_fault("missing_files", "play", "The music share is not mounted, while the index still lists its tracks.",
              (*SERVER, "gstreamer"), ["resource not found", "not playable"], also=["setup"],
              before="rm data/music/*", at="toHaveText('Anchor Song')"),
    app_fault("limit", "play", "The queue is limited to one track.", SERVER, ["at most 1 tracks", "tracklistfull"],
              edit=Edit(CONFIG, "length = 10000", "length = 1"), at="toHaveText('Anchor Song')"),
    app_fault("permissions", "playlist", "The folder of the playlists was restored without write permission.", SERVER,
              ["permission denied"], also=["setup"], before="chmod 555 data/playlists", at="name: 'Road trip'"),
    app_fault("configuration", "search", "A timeout with a unit makes Mopidy switch the local library off.", LIBRARY,
              ["automatically disabled", "scan_timeout"], also=["setup"], at="Café Tide",
              edit=Edit(CONFIG, "scan_timeout = 20000", "scan_timeout = 20s")),
    app_fault("corrupt_data", "search", "A copy over the library's index was cut short.", LIBRARY, ["malformed"],
              also=["setup"], after="truncate -s 8k data/state/local/library.db", at="Café Tide"),
    app_fault("crash", "play", "Mopidy is killed once the page has loaded.", SERVER, ["connection refused", "502"],
              also=["setup"], at="Harbour Lights", after="(seen app.min.js; stop mopidy KILL) > /dev/null 2>&1 &"),
    wrong_test("ambiguous_locator", "play", "Without `exact`, 'Play' also matches the player's icon, by its name.",
               ["strict mode", "play_circle_filled"], "'Play', exact: true", "'Play'", at="'Play'"),
    wrong_test("unhandled_dialog", "search", "The test does not answer the form that greets a new browser.",
               ["welcome to iris", "initial-setup"], "await page.getByRole('button', { name: 'Save' }).click();",
               "await page.waitForTimeout(3000);", also=["setup"], at="Now playing"),
    wrong_test("wrong_expectation", "search", "The test expects the title without its accent.", ["café tide"],
               "['Café Tide', 'Low Tide']", "['Cafe Tide', 'Low Tide']", at="Cafe Tide"),
    wrong_test("own_mock", "search", "A stub of Mopidy's WebSocket, copied from a test of the offline state, is mute.",
               ["routewebsocket", "websocket"], "  await open(page, 'Search');",
               "  await page.routeWebSocket(/mopidy/, () => {});\n  await open(page, 'Search');", at="Café Tide"),
    test_fault("leftover_data", "playlist", "An earlier run left a playlist whose name also holds 'Sunday'.",
               ["sunday (copy)", "strict mode"], also=["setup"], at="'Sunday'",
               before="cp data/playlists/Sunday.m3u8 'data/playlists/Sunday (copy).m3u8'"),
    test_fault("stale_test", "search", "The placeholder was reworded to 'Find music'.", ["find music"],
               before=f"""sed -i 's/"Search\\.\\.\\."/"Find music"/g' {BUNDLE}""", at="getByPlaceholder"),
    setup_fault("wrong_address", "search", "The base URL has Mopidy's MPD port, where nothing listens.",
                ["err_connection_refused"], edit=Edit(RUNNER, ":8080", ":6600"), at="goto"),
    setup_fault("missing_seed", "play", "The job skipped `mopidy local scan`, so the library has no tables.",
                ["no such table"], also=["app"], component=LIBRARY,
                before="rm data/state/local/library.db", at="Harbour Lights"),
    harmless("search", "A playlist cannot be read, and a remote control keeps calling a wrong address.",
             before="chmod 000 data/playlists/Sunday.m3u8",
             after="""(while sleep 1; do curl -s --json '{"jsonrpc": "2.0", "id": 1, "method": "core.playback.stop"}' \
                 127.0.0.1:8080/mopidy/rcp; done) > /dev/null 2>&1 &"""),
)
# fmt: on

APP = App(
    name="mopidy",
    url="http://jukebox.test:8080",
    debian="python3-gst-1.0 gir1.2-gst-plugins-base-1.0 gstreamer1.0-plugins-good flac",
    install=f"{sys.executable} -m pip install --target . Mopidy==3.4.2 Mopidy-Iris==3.70.0 Mopidy-Local==3.3.0 "
    "setuptools==79.0.1",
    source=".",
    files={
        CONFIG: """
[core]
data_dir = /srv/data/state
max_tracklist_length = 10000
[audio]
output = fakesink sync=true
[http]
hostname = 127.0.0.1
zeroconf =
[file]
enabled = false
[local]
media_dir = /srv/data/music
scan_timeout = 20000
[m3u]
playlists_dir = /srv/data/playlists
[iris]
snapcast_enabled = false
""",
    },
    site="""
        location / {
          proxy_pass http://127.0.0.1:6680; proxy_http_version 1.1; proxy_set_header Host $http_host;
          proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade;
        }
    """,
    services=(Service("mopidy", 6680, MOPIDY),),
    create=f"""
        mkdir data/music data/playlists
        song() {{ head -c 1440000 /dev/zero | flac -s --force-raw-format --endian=little --sign=signed --channels=1 \
            --bps=16 --sample-rate=8000 -T "TRACKNUMBER=$2" -T "TITLE=$3" -T "ALBUM=$4" -T "ARTIST=$5" \
            -T "ALBUMARTIST=$5" -o data/music/$1.flac -; }}
        song tide 3 'Low Tide' 'Harbour Lights' 'The Ferrymen'
        song anchor 1 'Anchor Song' 'Harbour Lights' 'The Ferrymen'
        song gulls 2 'Gulls' 'Harbour Lights' 'The Ferrymen'
        song cafe 1 'Café Tide' 'Night Trains' 'Mirela Voss'
        printf '#EXTM3U\\n#EXTINF:-1,Café Tide\\nlocal:track:cafe.flac\\n#EXTINF:-1,Gulls\\nlocal:track:gulls.flac\\n' \
            > data/playlists/Sunday.m3u8
        {MOPIDY} local scan
    """,
    seed="",
    bystanders=("favicon", "google", "react-ga", "sentry", "browser offline", "broadcasts", "name resolution"),
    incidents=INCIDENTS,
)
