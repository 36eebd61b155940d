"""The Lounge: a Vue page over Socket.IO, with its history in SQLite and a connection to an IRC server."""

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

SETTINGS = "/srv/data/config.js"
IRCD = "/srv/etc/ngircd.conf"
COMMAND = "env THELOUNGE_HOME=/srv/data thelounge/node/bin/node thelounge/node_modules/thelounge/index.js"
SERVER = ("lounge", "chat.test", "9000")
PAGE = (*SERVER, "frontend", "browser")
IRC = ("irc", "6667")

# fmt: off
INCIDENTS = (
    app_fault("dependency_credentials", "talk", "The IRC server now asks for a password that The Lounge lacks.",
              IRC + SERVER, ["bad password", "bad server password"], at=".userlist",
              edit=Edit(IRCD, "Listen = ", "Password = rotated-1\nListen = ")),
    app_fault("limits", "join", "The IRC server lets a user join only one channel.", IRC + SERVER,
              ["too many channels"], at="'tab'", edit=Edit(IRCD, "MaxJoins = 10", "MaxJoins = 1")),
    app_fault("authorization", "topic", "The channel was set so that only operators may change its topic.",
              IRC + SERVER, ["not channel operator", "chanop_privs_needed"], also=["test", "setup"], at="On call: Ben",
              edit=Edit(IRCD, "Cleo\nModes = n", "Cleo\nModes = nt")),
    app_fault("permissions", "upload", "The folder for uploads is read-only.", SERVER, ["eacces", "permission denied"],
              at="toHaveValue", before="mkdir -p data/uploads; chmod 555 data/uploads"),
    app_fault("configuration", "upload", "The base address of uploads still names the host that the team left.", SERVER,
              ["files.old-team.example", "err_name_not_resolved"], at="inputValue",
              edit=Edit(SETTINGS, "enable: true", "enable: true, baseUrl: 'http://files.old-team.example/uploads/'")),
    app_fault("websocket", "search", "The server takes only WebSockets, and nginx does not pass the upgrade on.",
              PROXY + SERVER, ["websocket"], at="'Username'",
              before=f"""sed -i 's/reverseProxy/transports: ["websocket"], &/' {SETTINGS}""",
              edit=Edit(NGINX, "proxy_set_header Upgrade $http_upgrade;", "")),
    app_fault("proxy", "upload", "nginx cannot write the file in which it buffers a large request.", PROXY,
              ["permission denied"], at="toHaveValue", edit=in_site("client_body_temp_path /srv/tmp/bodies;"),
              after="chmod 555 tmp/bodies"),
    regression("talk", "The words of a message are joined without spaces.", SERVER, ["deploying4.2now"],
               "dist/server/plugins/inputs/msg.js", 'args.join(" ")', 'args.join("")', at=".msg.self"),
    regression("talk", "Only the user's own messages are checked for mentions.", SERVER,
               ['"highlight":false', "highlight"], "dist/server/plugins/irc-events/message.js",
               "!msg.highlight && !msg.self", "!msg.highlight && msg.self", at="toHaveClass"),
    regression("topic", "The command calls a method that the IRC client does not have, and the server crashes.", SERVER,
               ["changetopic is not a function"], "dist/server/plugins/inputs/topic.js", "irc.setTopic(",
               "irc.changeTopic(", at="On call: Ben"),
    regression("join", "The event for a new topic names its channel by name, where the page expects the id.", PAGE,
               ['"chan":"#release"', "freeze starts on friday"], "dist/server/plugins/irc-events/topic.js",
               "chan: chan.id,", "chan: chan.name,", at="Freeze starts"),
    regression("search", "The search's query names a column that does not exist.", (*SERVER, "sqlite"),
               ["no such column"], "dist/server/plugins/messageStorage/sqlite.js", '" AND channel = ? "',
               '" AND channel_name = ? "', at="rollback plan"),
    regression("search", "The search matches only at the start of a message.", SERVER,
               ["no results found", '"results":[]'], "dist/server/plugins/messageStorage/sqlite.js",
               "`%${escapedSearchTerm}%`", "`${escapedSearchTerm}%`", at="rollback plan"),
    regression("upload", "A download looks for the file in the wrong subfolder.", SERVER, ["not found", "404"],
               "dist/server/plugins/uploader.js", "= name.substring(0, 2)", "= name.substring(0, 3)", at="step done"),
    regression("join", "The template's placeholder for the transports is misspelt, so the page parses it as JSON.",
               PAGE, ["is not valid json", "unexpected token"], "public/index.html", "<!--thelounge-transports-->",
               "<!--thelounge-transport-->", at="'Username'"),
    regression("topic", "The content security policy no longer lets the page connect to its server.", PAGE,
               ["connect-src", "content security policy"], "dist/server/server.js", "connect-src 'self' ws: wss:",
               "connect-src wss:", at="'Username'"),
    wrong_test("ambiguous_locator", "search", "The label 'Password' also matches the button that shows the password.",
               ["strict mode", "3 elements"], "locator('#signin-password')", "getByLabel('Password')",
               at="account.password"),
    wrong_test("wrong_key", "topic", "The test presses Shift+Enter, which adds a line and sends nothing.",
               ["shift+enter"], "press('Enter');\n}", "press('Shift+Enter');\n}", at="On call: Ben"),
    wrong_test("wrong_input", "join", "The channel's name has a space, so the browser does not submit the form.",
               ["#release team", "may not contain spaces"], "fill('#release')", "fill('#release team')", at="'tab'"),
    wrong_test("api_misuse", "upload", "The test gives the file to the button, not to the hidden input.",
               ["not an htmlinputelement"], "'#upload-input'", "'#upload'", at="setInputFiles"),
    wrong_test("wrong_expectation", "talk", "The test compares the whole list of classes with one class.",
               ["msg highlight"], "toHaveClass(/highlight/)", "toHaveClass('highlight')", at="toHaveClass"),
    test_fault("viewport", "join", "The runner has a phone's screen, where the sidebar is closed.",
               ["outside of the viewport"], also=["setup"], at="#ops",
               edit=Edit(RUNNER, "locale:", "viewport: { width: 390, height: 844 }, locale:")),
    test_fault("leftover_data", "topic", "An earlier run changed the topic, and the IRC server kept it.",
               ["on call: ben"], also=["setup"], at="On call: Cleo",
               after="python3 etc/say.py 'TOPIC #ops :On call: Ben'"),
    setup_fault("credentials", "talk", "The test's account was not created on this server.",
                ["authentication failed", "non existing user"], also=["test"], at="#ops",
                before="mv data/users/ana.json data/users/admin.json"),
    setup_fault("failed_start", "upload", "The server was started with the system's Node, which is too old for it.",
                ["requires node.js", "502 bad gateway"], also=["app"], component=SERVER + PROXY, at="'Username'",
                after="stop lounge; node thelounge/node_modules/thelounge/index.js start &> log/lounge.log || true"),
    harmless("search", "The configured theme does not exist, and a guest gives the IRC server an unknown command.",
             edit=Edit(SETTINGS, "reverseProxy", "theme: 'solarized', reverseProxy"),
             after="(seen socket.io; python3 etc/say.py HELLO) &"),
)
# fmt: on

APP = App(
    name="thelounge",
    url="http://chat.test:8080",
    debian="ngircd",
    # The Lounge needs Node 22, and names its IRC library by a Git commit.
    install="""
        micromamba create -q -y --always-copy -p "$PWD/node" -c conda-forge nodejs=22
        echo '{"overrides": {"irc-framework": "4.14.0"}}' > package.json
        npm install --prefix . --ignore-scripts --no-audit --no-fund thelounge@4.5.2
    """,
    source="node_modules/thelounge",
    files={
        "/srv/etc/hosts": "127.0.0.1 localhost chat.test api.github.com\n",  # its update check has no switch
        "/srv/etc/config.js": """module.exports = {
  host: '127.0.0.1', reverseProxy: true, fileUpload: { enable: true },
  defaults: { name: 'Team', host: '127.0.0.1', port: 6667, tls: false, join: '#ops' },
};
""",
        "/srv/etc/add-network.js": """const user = require('/srv/data/users/ana.json');
user.networks = [
  { name: 'Team', host: '127.0.0.1', port: 6667, tls: false, nick: 'ana', username: 'ana', channels: [{ name: '#ops' }],
    uuid: '5b1f0c52-7d0e-4c7b-9a55-0f3c2f6f8a11' },
];
require('fs').writeFileSync('/srv/data/users/ana.json', JSON.stringify(user));
""",
        "/srv/etc/say.py": """import socket, sys
with socket.create_connection(("127.0.0.1", 6667)) as server:
    server.sendall(b"NICK cleo\\r\\nUSER cleo 0 * :Cleo\\r\\n")
    server.recv(1)
    server.sendall("\\r\\n".join(["JOIN #ops", *sys.argv[1:], "QUIT", ""]).encode())
    while server.recv(4096):
        pass
""",
        IRCD: """[Global]
Name = irc.team.example
Info = Team chat
Listen = 127.0.0.1
MotdPhrase = Welcome
ServerUID = 33
ServerGID = 33
[Limits]
MaxJoins = 10
MaxPenaltyTime = 0
[Options]
DNS = no
Ident = no
PAM = no
[Channel]
Name = #ops
Topic = On call: Cleo
Modes = n
[Channel]
Name = #release
Topic = Freeze starts on Friday
Modes = n
""",
    },
    site="""
        proxy_http_version 1.1; proxy_set_header Host $http_host; proxy_set_header X-Forwarded-For $remote_addr;
        proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection;
        location / { proxy_pass http://127.0.0.1:9000; }
    """,
    services=(
        Service("ngircd", 6667, f"stdbuf -oL ngircd --nodaemon --config {IRCD}"),
        Service("lounge", 9000, f"{COMMAND} start"),
    ),
    create=f"""
        mkdir data/users; cp etc/config.js data
        unprivileged {COMMAND} add ana --password lounge-pass-1 --save-logs
        node etc/add-network.js
    """,
    seed="""
        until grep -q 'User "ana' log/ngircd.log; do sleep 0.2; done; sleep 3
        python3 etc/say.py 'PRIVMSG #ops :The rollback plan is in the wiki' 'PRIVMSG #ops :Lunch at noon'; sleep 2
    """,
    bystanders=("favicon", "github.com", ":443", "solarized"),
    incidents=INCIDENTS,
)
