"""Syncthing: a Go server with an AngularJS page over a JSON API, and a second device that it syncs with."""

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

SERVE = "env STMONITORED=yes STHASHING=standard syncthing serve --no-upgrade --no-browser --home"
LAPTOP, NAS = "/srv/data/laptop/config.xml", "/srv/data/nas/config.xml"
CONTROLLER = "syncthing/core/syncthingController.js"
SERVER = ("syncthing", "sync.test", "laptop")
PAGE = (*SERVER, "frontend", "browser")
PEER = ("nas", "22001", "8385")
# Discovery, relays, usage reports and upgrades are on by default, and all reach for the internet.
OFFLINE = """
    <globalAnnounceEnabled>false</globalAnnounceEnabled><localAnnounceEnabled>false</localAnnounceEnabled>
    <relaysEnabled>false</relaysEnabled><natEnabled>false</natEnabled><urAccepted>-1</urAccepted>
    <crashReportingEnabled>false</crashReportingEnabled><autoUpgradeIntervalH>0</autoUpgradeIntervalH>
"""


def config(name: str, gui: int, port: int) -> str:
    return f"""<configuration version="36">
<folder id="docs" label="Documents" path="/srv/data/{name}/documents" type="sendreceive" fsWatcherEnabled="false">
    <device id="$LAPTOP"></device><device id="$NAS"></device><minDiskFree unit="%">1</minDiskFree>
</folder>
<device id="$LAPTOP" name="laptop"><address>tcp://127.0.0.1:22000</address></device>
<device id="$NAS" name="nas"><address>tcp://127.0.0.1:22001</address></device>
<gui enabled="true"><address>127.0.0.1:{gui}</address><apikey>{name}-key</apikey><theme>default</theme></gui>
<options><listenAddress>tcp://127.0.0.1:{port}</listenAddress><setLowPriority>false</setLowPriority>{OFFLINE}</options>
</configuration>"""


# fmt: off
INCIDENTS = (
    app_fault("dependency_down", "send", "The NAS is switched off.", PEER + SERVER, ["disconnected", "being stopped"],
              also=["setup"], after="(seen /rest/events; stop nas) &", at="readdirSync"),
    app_fault("crash", "pair", "The server was killed while the dialog was open.", SERVER + PROXY,
              ["connection refused", "seems to be down"], after="(seen /rest/system/discovery; seen /rest/svc/deviceid;"
              " stop syncthing KILL) &", at="name: 'Save'"),
    app_fault("disk", "send", "The NAS's disk was remounted read-only.", PEER, ["read-only file system"],
              before="mount --bind -o ro data/nas/documents data/nas/documents", at="readdirSync"),
    app_fault("permissions", "folder", "The server may not create the new folder's directory.", SERVER,
              ["permission denied", "folder path missing"], also=["setup"], before="chmod 555 data/laptop/media",
              at="Unshared"),
    app_fault("disk", "receive", "The disk has less free space than the folder must keep.", SERVER,
              ["insufficient space"], edit=Edit(LAPTOP, 'unit="%">1<', 'unit="GB">50<'), at="Local State"),
    app_fault("bad_data", "send", "A clean-up job deleted the folder's marker.", SERVER, ["folder marker missing"],
              also=["setup"], after="(seen /rest/events; rmdir data/laptop/documents/.stfolder) &", at="readdirSync"),
    app_fault("configuration", "send", "An ignore pattern covers all text files.", SERVER,
              ["ignore patterns", "ignorepatterns"], also=["setup"],
              before="echo '*.txt' > data/laptop/documents/.stignore", at="readdirSync"),
    app_fault("configuration", "send", "The NAS no longer shares the folder with the laptop.", PEER + SERVER,
              ["unexpected folder"], also=["setup"], at="readdirSync",
              before=f"""sed -i -E '0,/<device id="'$(cat data/laptop/id)'"><.device>/s///' {NAS}"""),
    app_fault("proxy", "folder", "nginx passes on the public host name, which the server refuses.", SERVER + PROXY,
              ["host check error"], also=["setup"], edit=in_site("proxy_set_header Host $host;"), at="Up to Date"),
    app_fault("proxy", "rename", "nginx allows only GET and POST, and settings are saved with PUT.", PROXY,
              ["forbidden by rule", "403"], at="toBeHidden",
              edit=Edit(NGINX, "location / {", "location / { limit_except GET POST { deny all; }")),
    app_fault("stale_cache", "rename", "nginx caches the configuration, so the old name comes back.", PROXY + SERVER,
              ["x-cache"], at="navbar-text",
              edit=Edit(NGINX, "server { listen 127.0.0.1:8080;", """
                  proxy_cache_path /srv/tmp/cache keys_zone=api:1m;
                  server { listen 127.0.0.1:8080;
                  location = /rest/config { proxy_pass http://127.0.0.1:8384; proxy_cache api; proxy_cache_valid 10m;
                    proxy_ignore_headers Cache-Control Expires; add_header X-Cache $upstream_cache_status; }""")),
    app_fault("cookies", "pair", "nginx marks cookies HttpOnly, so the page cannot read its CSRF token.",
              PAGE + PROXY, ["csrf error"], edit=in_site("proxy_cookie_flags ~ httponly;"), at="Up to Date"),
    regression("send", "Rescan sends the folder's id under a path that does not exist.", PAGE, ["db/rescan"],
               CONTROLLER, '"/db/scan?folder="', '"/db/rescan?folder="', at="readdirSync"),
    regression("pair", "The addresses are sent as text, not as a list.", PAGE, ["cannot unmarshal"], CONTROLLER,
               "delete $scope.currentDevice._addressesStr;",
               "$scope.currentDevice.addresses = $scope.currentDevice._addressesStr;", at="toBeHidden"),
    regression("rename", "The new name is stored in a field that the server ignores.", PAGE, ["devicename"],
               CONTROLLER, "$scope.thisDeviceIn($scope.tmpDevices).name =",
               "$scope.thisDeviceIn($scope.tmpDevices).deviceName =", at="navbar-text"),
    regression("folder", "The random id is read from a key that the reply does not have.", PAGE,
               ["reading 'substr'"], CONTROLLER, "data.random.substr(0, 5)", "data.value.substr(0, 5)",
               at="Folder Label"),
    regression("receive", "A folder's new summary is filed under a wrong key, so the page keeps the old one.", PAGE,
               ["~0 b", "foldersummary"], CONTROLLER, "$scope.model[data.folder] = data.summary",
               "$scope.model[data.id] = data.summary", at="Local State"),
    regression("pair", "The check of a device's id is inverted, so Save stays disabled.", PAGE,
               ["does not look valid"], "syncthing/core/validDeviceidDirective.js", "if (resp.error)",
               "if (!resp.error)", at="name: 'Save'"),
    regression("pair", "The name field is bound to a property that is not saved.", PAGE,
               ["g52hnpz", "currentdevice.label"], "syncthing/device/editDeviceModalView.html",
               'ng-model="currentDevice.name"', 'ng-model="currentDevice.label"', at="['Phone', 'nas']"),
    wrong_test("ambiguous_locator", "send", "On the whole page, 'Rescan' also matches 'Rescan All'.",
               ["strict mode", "rescan all"], "dashboard.folder('Documents').getByRole('button'",
               "dashboard.folders.page().getByRole('button'", at="Rescan"),
    wrong_test("missing_step", "rename", "The test does not open the Actions menu.", ["hidden", "actions"],
               "  await page.getByRole('link', { name: 'Actions' }).click();\n", "", at="'Settings'"),
    wrong_test("bad_fixture", "pair", "The test's device id has a typing mistake.",
               ["does not look valid", "check digit incorrect"], "HK2HY3T", "HK2HY3I", at="name: 'Save'"),
    wrong_test("covered", "folder", "The test clicks behind the dialog that it left open.",
               ["intercepts pointer events"], "media/photos');\n  await dashboard.save();",
               "media/photos');\n  await page.getByRole('button', { name: 'Rescan All' }).click();", at="Rescan All"),
    wrong_test("wrong_expectation", "folder", "The test expects a folder shared with nobody to be 'Up to Date'.",
               ["unshared"], "'Unshared'", "'Up to Date'", at="folder('Photos')"),
    wrong_test("own_mock", "pair", "The test's mock of the device check answers with an error.", ["mocked", "fulfill"],
               "  await page.goto('/');",
               "  await page.route('**/rest/svc/deviceid*', route => route.fulfill({ json: { error: 'mocked' } }));\n"
               "  await page.goto('/');", at="name: 'Save'"),
    test_fault("stale_test", "pair", "The button was reworded to 'Add Device'.", ["add device"],
               edit=Edit("index.html", "Add Remote Device", "Add Device"), at="Add Remote Device"),
    setup_fault("credentials", "receive", "The test's key for the NAS's API is out of date.", ["403", "csrf error"],
                also=["test"], edit=Edit(SPEC, "nas-key", "old-key"), at="toBeOK"),
    setup_fault("wrong_base_url", "folder", "The base URL has the port of the sync protocol.",
                ["err_connection_reset"], edit=Edit(RUNNER, ":8080", ":22000"),
                at="page.goto"),
    harmless("rename", "The NAS goes away, and a monitor polls with a wrong key.",
             after="(seen /rest/events; stop nas) & for i in $(seq 8); do"
                   " curl -s -H 'X-API-Key: old' sync.test:8080/rest/system/ping; sleep 1; done >/dev/null &"),
)
# fmt: on

APP = App(
    name="syncthing",
    url="http://sync.test:8080",
    debian="syncthing",
    # The page is compiled into the program. Files in the assets folder take its place, so copy out those to edit.
    install=f"""
        mkdir home default
        echo '<configuration version="36"><gui enabled="true"><address>127.0.0.1:8384</address></gui><options>
            <listenAddress>tcp://127.0.0.1:22000</listenAddress>{OFFLINE}</options></configuration>' > home/config.xml
        unshare --map-root-user --net --pid --fork --kill-child bash -ec '
            ip link set lo up
            {SERVE} home >/dev/null &
            get() {{ curl -sfL --retry 9 --retry-connrefused --create-dirs 127.0.0.1:8384/$1 -o default/$1; }}
            get index.html
            for file in $(grep -oE "syncthing/[A-Za-z/]+[.](js|html)" default/index.html); do get $file; done'
        rm -r home
    """,
    source="default",
    files={},
    site="location / { proxy_pass http://127.0.0.1:8384; }",
    services=(
        Service("nas", 8385, f"{SERVE} data/nas --logflags 3"),
        Service("syncthing", 8384, f"{SERVE} data/laptop --debug-gui-assets-dir /srv/syncthing"),
    ),
    create=f"""
        for name in laptop nas; do
            mkdir -p data/$name/documents/.stfolder data/$name/media
            syncthing generate --home data/$name --no-default-folder --skip-port-probing
            syncthing serve --home data/$name --device-id > data/$name/id
        done
        LAPTOP=$(cat data/laptop/id) NAS=$(cat data/nas/id)
        cat > {LAPTOP} <<END\n{config("laptop", 8384, 22000)}\nEND
        cat > {NAS} <<END\n{config("nas", 8385, 22001)}\nEND
    """,
    seed="",
    bystanders=("system/upgrade", "system/ping", "qr/"),
    incidents=INCIDENTS,
)
