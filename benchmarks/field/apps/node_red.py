"""Node-RED: a single-page editor over a JSON API and a WebSocket. Its flow reads a sensor's HTTP service."""

import json

from model import (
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

SETTINGS = "/srv/etc/settings.js"
SERVER = ("node-red", "node_red", "nodered", "flows.test", "1880")
PAGE = (*SERVER, "frontend", "browser")
SENSOR = ("sensor", "8100")
# Steps that several faults break.
OPENED, READING, DEPLOYED, ANSWERED = "timeout: 10_000", "percent full", "Successfully deployed", "north house"
INJECT, LISTED, IMPORTED, STORED = "button-button", "frost-alarm", "Frost warning", "06:30"


def chain(y: int, *nodes: dict) -> list[dict]:
    """Put the nodes in a row, each wired to the next."""
    wires = [[[node["id"]]] for node in nodes[1:]] + [[]]
    return [node | {"z": "tab", "x": 110 + 160 * n, "y": y, "wires": wires[n]} for n, node in enumerate(nodes)]


FLOWS = [
    {"id": "tab", "type": "tab", "label": "Greenhouse"},
    *chain(
        60,
        {"id": "read", "type": "inject", "name": "Read sensor", "props": [], "repeat": "", "crontab": ""},
        {"id": "get", "type": "http request", "method": "GET", "ret": "obj", "url": "http://127.0.0.1:8100/tank.json"},
        {"id": "scale", "type": "range", "action": "scale", "property": "payload.level"}
        | {"minin": "200", "maxin": "1000", "minout": "0", "maxout": "100"},
        {"id": "words", "type": "template", "field": "payload", "template": "Tank is {{payload.level}} percent full"},
        {"id": "show", "type": "debug", "active": True, "tosidebar": True, "complete": "payload"},
    ),
    *chain(
        160,
        {"id": "ask", "type": "http in", "name": "Status address", "method": "get", "url": "/status"},
        {
            "id": "say",
            "type": "template",
            "field": "payload",
            "template": "Pump of the {{payload.house}} house is idle",
        },
        {"id": "answer", "type": "http response"},
    ),
]


def setting(line: str) -> Edit:
    return Edit(SETTINGS, "flowFile:", f"{line}, flowFile:")


# fmt: off
INCIDENTS = (
    regression("reading", "The range node does not subtract the lower end of its input.", SERVER,
               ["tank is 100 percent full", "100 percent"], "nodes/core/function/16-range.js",
               "((n - node.minin) / (", "(n / (", at=READING),
    regression("reading", "The request node no longer parses a JSON answer, so the level is missing.", SERVER,
               ["tank is  percent full", "tank is percent full"], "nodes/core/network/21-httprequest.js",
               'node.ret === "obj"', 'node.ret === "json"', at=READING),
    regression("reading", "The debug node publishes under a topic that the sidebar does not listen to.", PAGE,
               ["debug/output", "tank is 75 percent full"], "nodes/core/common/21-debug.js", 'publish("debug",',
               'publish("debug/output",', at=READING),
    regression("reading", "The inject button's route is registered for PUT, and the editor posts.", PAGE,
               ["/red/inject/read", "node not deployed", "cannot post"], "nodes/core/common/20-inject.js",
               "httpAdmin.post(", "httpAdmin.put(", at=READING),
    regression("deploy", "An HTTP endpoint passes on the path's parameters, not the query.", SERVER,
               ["pump of the  house is idle", "pump of the house is idle"], "nodes/core/network/21-httpin.js",
               "payload:req.query", "payload:req.params", at=ANSWERED),
    regression("deploy", "The check of the flows' revision is inverted, so an up-to-date editor is refused.", SERVER,
               ["version_mismatch", "409", "more recent set of flows"], "runtime/lib/api/flows.js",
               "currentVersion !== flows.rev", "currentVersion === flows.rev", at=DEPLOYED),
    regression("deploy", "The response node looks for the response in the wrong property of the message.", SERVER,
               ["no response object"], "nodes/core/network/21-httpin.js", "if (msg.res) {", "if (msg.response) {",
               at="/api/pump"),
    regression("library", "A library file's name is joined to its path twice.", SERVER,
               ["enotdir", "not a directory"], "runtime/lib/storage/localfilesystem/library.js",
               "return getFileBody(root,path);", "return getFileBody(rootPath,path);", at=IMPORTED),
    regression("library", "The library lists the hidden files, and hides the others.", SERVER,
               ["/red/library/local/flows", "frost-alarm"], "runtime/lib/storage/localfilesystem/library.js",
               'fn[0] != "."', 'fn[0] == "."', at=LISTED),
    regression("context", "A stored value is handed to the encoder under the wrong key.", SERVER,
               ["undefined", "/red/context/global"], "runtime/lib/api/context.js", "[key] = util.encodeObject({msg:v})",
               "[key] = util.encodeObject({value:v})", at=STORED),
    app_fault("bad_reply", "reading", "The sensor gives its level with a unit, which the range node cannot scale.",
              SENSOR + SERVER, ["not a number", "800 mm"], also=["setup"], at=READING,
              edit=Edit("/srv/etc/sensor/tank.json", "800", '"800 mm"')),
    app_fault("configuration", "reading", "The server sends its requests through a web proxy that is not running.",
              (*SERVER, "3128"), ["econnrefused", "127.0.0.1:3128"], also=["setup"], at=READING,
              edit=Edit(SETTINGS, "module.exports",
                        "process.env.http_proxy = 'http://127.0.0.1:3128'; module.exports")),
    app_fault("missing_library", "reading", "The flow needs a type of node that is not installed, so no flow starts.",
              SERVER, ["missing types", "missing node types", "waiting for missing"], also=["setup"], at=INJECT,
              edit=setting("nodesExcludes: ['16-range.js']")),
    app_fault("limits", "deploy", "The limit on a request to the editor's API is smaller than the flows.", SERVER,
              ["request entity too large", "413", "payloadtoolarge"], also=["setup"], at=DEPLOYED,
              edit=setting("apiMaxLength: '1kb'")),
    app_fault("configuration", "context", "Context is kept in memory, so the stored values are gone after the start.",
              SERVER, ["module=memory", "empty"], also=["setup"], at=STORED,
              edit=Edit(SETTINGS, "'localfilesystem'", "'memory'")),
    app_fault("permissions", "deploy", "The user folder became read-only, so the flows cannot be saved.", SERVER,
              ["eacces", "permission denied", "error saving flows"], also=["setup"], at=DEPLOYED,
              after="chmod 555 data"),
    app_fault("proxy", "library", "nginx drops the header that names the API's version, and the editor gets no flows.",
              PROXY + PAGE, ["node-red-api-version", "/red/flows"], also=["setup"], at=OPENED,
              edit=in_site('proxy_set_header Node-RED-API-Version "";')),
    app_fault("proxy", "library", "nginx hides all JSON files, and with them the library's flows.", PROXY,
              ["access forbidden by rule", "403"], also=["setup"], at=IMPORTED,
              edit=in_site(r"location ~ /library/.*\.json$ { deny all; }")),
    wrong_test("wrong_interaction", "deploy", "The test clicks the node once, which selects it and opens no form.",
               ["#node-input-url", "status address"], ".dblclick()", ".click()", at="#node-input-url"),
    wrong_test("missing_step", "deploy", "The test leaves the node's form open, and its shade covers Deploy.",
               ["intercepts pointer events", "red-ui-header-shade"],
               "  await page.getByRole('button', { name: 'Done' }).click();\n", "", at="button-deploy"),
    wrong_test("wrong_address", "deploy", "The test calls the endpoint without the prefix of the flows' addresses.",
               ["cannot get /pump", "404"], "/api/pump", "/pump", at=ANSWERED),
    wrong_test("wrong_expectation", "reading", "The test leaves out the quotes that the sidebar puts around a string.",
               ['"tank is 75 percent full"'], "'\"Tank is 75 percent full\"'", "'Tank is 75 percent full'", at=READING),
    test_fault("stale_test", "library", "The library's flow was renamed from 'frost-alarm' to 'cold-night'.",
               ["cold-night"], also=["setup"], at=LISTED, before="mv data/lib/flows/{frost-alarm,cold-night}.json"),
    setup_fault("environment", "reading", "The server was left in safe mode, in which flows do not run.",
                ["safe mode", "flows stopped"], also=["app"], component=SERVER, at=INJECT,
                edit=setting("safeMode: true")),
    setup_fault("gate", "deploy", "This server's endpoints ask for a password, and the runner has none.",
                ["401", "unauthorized", "authorization required"], also=["test"], at=ANSWERED,
                edit=setting("httpNodeAuth: { user: 'farm', pass: 'not-a-hash' }")),
    harmless("context", "The sensor is stopped, and a script that triggers a reading makes the flow log errors.",
             after="""stop sensor
                      (while sleep 1; do curl -s -o /dev/null -X POST flows.test:8080/red/inject/read; done) &"""),
    harmless("reading", "A node of the user's own has a syntax error, and is not loaded.",
             before="mkdir data/nodes; echo 'module.exports = (' > data/nodes/valve.js; touch data/nodes/valve.html"),
)
# fmt: on

APP = App(
    name="node_red",
    url="http://flows.test:8080",
    debian="nginx",
    install="npm install --prefix . --ignore-scripts --no-audit --no-fund node-red@4.0.9",
    source="node_modules/@node-red",
    files={
        # The palette manager would fetch a catalogue from the internet.
        SETTINGS: """module.exports = {
  uiHost: '127.0.0.1', uiPort: 1880, httpAdminRoot: '/red', httpNodeRoot: '/api',
  flowFile: 'flows.json', credentialSecret: 'only-for-recordings',
  contextStorage: { default: { module: 'localfilesystem' } },
  externalModules: { palette: { allowInstall: false } },
  editorTheme: { tours: false, palette: { catalogues: [] }, codeEditor: { lib: 'ace' } },
  logging: { console: { level: 'info' } },
};
""",
        "/srv/etc/sensor/tank.json": '{"level": 800}\n',
        "/srv/etc/flows.json": json.dumps(FLOWS),
        "/srv/etc/frost-alarm.json": json.dumps(chain(60, {"id": "frost", "type": "comment", "name": "Frost warning"})),
    },
    site="""
        proxy_http_version 1.1; proxy_set_header Host $http_host;
        proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection;
        location = / { return 302 /red/; }
        location / { proxy_pass http://127.0.0.1:1880; }
    """,
    services=(
        Service("sensor", 8100, "python3 -u -m http.server -b 127.0.0.1 -d /srv/etc/sensor 8100"),
        Service("node-red", 1880, f"node node_red/node_modules/node-red/red.js -u /srv/data -s {SETTINGS}"),
    ),
    create="""
        mkdir -p data/lib/flows data/context/global
        cp etc/flows.json data; cp etc/frost-alarm.json data/lib/flows
        echo '{"watering": "06:30 daily"}' > data/context/global/global.json
    """,
    seed="until grep -q 'Started flows' log/node-red.log; do sleep 0.2; done",
    bystanders=("favicon",),
    incidents=INCIDENTS,
)
