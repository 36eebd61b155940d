"""mitmweb: a minified React page over Tornado and a WebSocket. It shows the traffic to a second HTTP service."""

import sys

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

CONFIG = "/srv/data/conf/config.yaml"
SERVER = ("mitmweb", "mitmproxy", "tornado", "localhost", "8081")
PAGE = (*SERVER, "frontend", "browser", "app.js")
STOCK = ("stock", "8100")
API, MASTER, SCRIPT = "tools/web/app.py", "tools/web/master.py", "tools/web/static/app.js"
# Steps that several faults break.
CONNECTED, LISTED, BODY, HELD = "connection-indicator", "'404'", "kettles", "tr.intercepted"
COPIED, REPLAYED, DELETED = r"json$/, /stock", "fa-repeat", r"([/stock\.json$/])"
SETTINGS = """\
mode: ["reverse:http://127.0.0.1:8100"]
listen_host: 127.0.0.1
listen_port: 8082
web_host: 127.0.0.1
web_port: 8081
web_open_browser: false
"""


def setting(line: str) -> Edit:
    return Edit(CONFIG, "web_port:", f"{line}\nweb_port:")


# fmt: off
INCIDENTS = (
    regression("live", "The list of flows is sent as a generator, which Tornado refuses.", SERVER,
               ["only accepts bytes, unicode, and dict"], API, "self.write([flow_to_json(f) for f in self.view])",
               "self.write(flow_to_json(f) for f in self.view)", at=CONNECTED),
    regression("live", "A flow's status is sent under a key that the page does not read.", PAGE, ["statuscode"], API,
               '"status_code": flow.response.status_code', '"statusCode": flow.response.status_code', at=LISTED),
    regression("body", "The limit on lines is left as bytes.", SERVER, ["islice", "must be none or an integer"], API,
               'max_lines = int(self.request.arguments["lines"][0])', 'max_lines = self.request.arguments["lines"][0]',
               at=BODY),
    regression("body", "The body's view always shows the request, which has none.", SERVER, ["no content"], API,
               "self.write(self.message_to_json(content_view, message, flow, max_lines))",
               "self.write(self.message_to_json(content_view, flow.request, flow, max_lines))", at=BODY),
    regression("intercept", "The options are passed to the update without being unpacked.", SERVER,
               ["takes 1 positional argument"], API, "options.update(**update)", "options.update(update)", at=HELD),
    regression("intercept", "The button 'Resume All' calls the route that kills all flows.", PAGE,
               ["/flows/kill", "connection killed"], SCRIPT, 'xt("/flows/resume",', 'xt("/flows/kill",',
               at="'200', '200'"),
    regression("replay", "The replay command is given a flow, not a list of flows.", SERVER,
               ["not iterable", "httpflow"], API, '"replay.client", [self.flow])', '"replay.client", self.flow)',
               at=REPLAYED),
    regression("replay", "The page sends its XSRF token in a header that the server does not read.", PAGE,
               ["'_xsrf' argument missing", "x-xsrf-token"], SCRIPT, '"X-XSRFToken"', '"X-XSRF-Token"', at=COPIED),
    regression("delete", "The server announces a removal with a command that the page ignores.", PAGE,
               ['"cmd": "delete"', "prices.json"], MASTER, 'cmd="remove"', 'cmd="delete"', at=DELETED),
    regression("search", "The search box reads its value from a part of the store that does not exist.", PAGE,
               ["cannot read properties of undefined", "reading 'filter'"], SCRIPT,
               "function cU(){let e=He(),t=me(n=>n.flows.filter)", "function cU(){let e=He(),t=me(n=>n.flow.filter)",
               at=CONNECTED),
    app_fault("dependency_down", "live", "The stock service is stopped.", STOCK,
              ["connect call failed", "8100"], also=["setup"], at="request.get", after="stop stock"),
    app_fault("dependency_error", "body", "The stock service may not read its file, and answers 404.", STOCK,
              ["file not found", "404"], also=["setup"], at=BODY, before="chmod a-r etc/stock/stock.json"),
    app_fault("configuration", "live", "The stock service is addressed with HTTPS, which it does not speak.",
              SERVER + STOCK, ["does not speak tls", "tls handshake failed"], also=["setup"], at=LISTED,
              edit=Edit(CONFIG, "reverse:http:", "reverse:https:")),
    app_fault("configuration", "body", "Bodies over ten bytes are streamed, so none is kept.", SERVER,
              ["content missing", "stream_large_bodies"], also=["setup"], at=BODY,
              edit=setting('stream_large_bodies: "10"')),
    app_fault("proxy", "search", "nginx does not pass the WebSocket's upgrade on.", PROXY,
              ["websocket handshake", "400"], also=["setup"], at=CONNECTED,
              edit=Edit(NGINX, "proxy_set_header Upgrade $http_upgrade;", "")),
    app_fault("proxy", "delete", "nginx allows only GET, POST and PUT.", PROXY, ["access forbidden by rule", "403"],
              also=["setup"], at=DELETED,
              edit=Edit(NGINX, "location / {", "location / { limit_except GET POST PUT { deny all; }")),
    app_fault("proxy", "replay", "nginx hides the cookies that the app sets, so the page has no XSRF token.",
              PROXY + SERVER, ["xsrf cookie does not match", "403"], also=["setup"], at=COPIED,
              edit=Edit(NGINX, "location / {", "location / { proxy_hide_header Set-Cookie;")),
    wrong_test("ambiguous_locator", "replay", "The test clicks the flow by its path, which the copy has too.",
               ["strict mode", "2 elements"], "paths(page).last().click()",
               "paths(page).getByText('stock.json').click()", at="getByText"),
    wrong_test("missing_step", "delete", "The test selects no flow, so the menu with 'Delete' never opens.",
               ["name: 'delete'"], "  await paths(page).getByText('prices.json').click();\n", "", at="'Delete'"),
    wrong_test("wrong_test_data", "search", "The test's filter uses an operator that does not exist.",
               ["~path prices", "has-error"], "fill('~u prices')", "fill('~path prices')", at="/prices"),
    wrong_test("missing_await", "search", "The test does not await the count, and compares a promise with a number.",
               ["promise {"], "await expect(paths(page)).toHaveCount(2);", "expect(paths(page).count()).toBe(2);",
               at="count()"),
    wrong_test("wrong_expectation", "live", "The test expects 410 for a file that always gave 404.", ["404"],
               "'404'", "'410'", at="'410'"),
    test_fault("stale_test", "replay", "The button 'Duplicate' was reworded to 'Clone'.", ["clone"], at="Duplicate",
               edit=Edit(SCRIPT, '},"Duplicate")', '},"Clone")')),
    setup_fault("leftover_data", "delete", "An earlier test's flow was not cleared.", ["checkout.json"], also=["test"],
                at=DELETED, after="curl -s -o /dev/null http://127.0.0.1:8082/checkout.json"),
    setup_fault("wrong_address", "body", "The base address uses a host name, and mitmweb answers only to addresses.",
                ["dns rebinding", "403"], also=["app"], component=SERVER, at=CONNECTED,
                edit=Edit(RUNNER, "localhost:8080", "mitm.test:8080")),
    setup_fault("wrong_address", "search", "The test sends its traffic straight to the stock service.",
                ["127.0.0.1:8100"], also=["test"], at="toHaveCount(2)", edit=Edit(SPEC, ":8082", ":8100")),
    wrong_test("covered_element", "intercept", "The test leaves the filter's help open, and it covers the button.",
               ["intercepts pointer events", "popover"], "  await page.getByPlaceholder('Intercept').blur();\n", "",
               at="Resume All"),
    harmless("delete", "nginx refuses the icon font.", edit=in_site("location /static/fonts/ { deny all; }")),
)
# fmt: on

APP = App(
    name="mitmweb",
    url="http://localhost:8080",
    debian="python3",
    install=f"{sys.executable} -m pip install --target . mitmproxy==11.0.2",
    source="mitmproxy",
    files={
        "/srv/etc/config.yaml": SETTINGS,
        "/srv/etc/stock/stock.json": '{"kettles": 14, "toasters": 3}\n',
        "/srv/etc/stock/prices.json": '{"kettles": 29.5, "toasters": 41}\n',
    },
    site="""
        location / {
          proxy_pass http://127.0.0.1:8081; proxy_http_version 1.1; proxy_set_header Host $http_host;
          proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection;
        }
    """,
    services=(
        Service("stock", 8100, "python3 -u -m http.server -b 127.0.0.1 -d /srv/etc/stock 8100"),
        Service(
            "mitmweb",
            8081,
            f"env PYTHONPATH=/srv/mitmweb {sys.executable} -u /srv/mitmweb/bin/mitmweb --set confdir=/srv/data/conf",
        ),
    ),
    create=f"mkdir data/conf && cp etc/config.yaml {CONFIG}",
    seed="curl -fsS http://127.0.0.1:8082/stock.json | grep -q kettles",
    bystanders=("favicon",),
    incidents=INCIDENTS,
    held_out=True,
)
