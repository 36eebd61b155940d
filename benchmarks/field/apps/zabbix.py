"""Zabbix: PHP-FPM pages with jQuery's dialogs, PostgreSQL, and the Zabbix server, which runs operators' scripts."""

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

CONFIG = "/srv/etc/zabbix.conf.php"
DAEMON_CONFIG = "/srv/etc/zabbix_server.conf"
FPM = "/srv/etc/php-fpm.conf"
POSTGRES = "/usr/lib/postgresql/15/bin"
PSQL = f"{POSTGRES}/psql -q -v ON_ERROR_STOP=1 -h 127.0.0.1"
SQL = f"{PSQL} -U postgres zabbix -c"
TABLES = "role|role_rule|users|usrgrp|users_groups|hstgrp|config|config_autoreg_tls|graph_theme|globalmacro"
UNUSED = "Pollers PollersUnreachable HistoryPollers Pingers Discoverers HTTPPollers ProxyPollers ODBCPollers"
SERVER = ("zabbix", "monitor.test", "php")
PAGE = (*SERVER, "frontend", "browser")
DATABASE = ("postgres", "database", "5432")
DAEMON = ("zabbix", "10051")
# Steps that several faults break.
SIGNED_IN, ADDED, LISTED, SAVED = "name: 'Hosts'", "Host added", "192.0.2.41:10050", "Macros updated"
SUGGESTED, FOUND, DISABLED, RACK = "multiselect-suggest", "[/billing-db/]", "'Disabled'", "Hall B"

# fmt: off
INCIDENTS = (
    regression("host", "The controller calls a method of the API that does not exist.", SERVER,
               ["host.add", "incorrect method"], "app/controllers/CControllerHostCreate.php",
               "API::Host()->create($host)", "API::Host()->add($host)", at=ADDED),
    regression("host", "The form's script reads the status from the wrong field, so every new host is disabled.", PAGE,
               ["disabled", "status=1"], "app/partials/js/configuration.host.edit.html.js.php",
               "= fields.status ||", "= fields.enabled ||", at=LISTED),
    regression("host", "The form's script trims a field that an interface does not have.", PAGE,
               ["reading 'trim'"], "app/partials/js/configuration.host.edit.html.js.php",
               "host_interface.dns.trim()", "host_interface.dns_name.trim()", at=ADDED),
    regression("disable", "The list searches host names for the text of the DNS filter, so the name filter is ignored.",
               SERVER, ["web-01", "filter_host"], "app/controllers/CControllerHostList.php",
               "? null : $filter['host'],", "? null : $filter['dns'],", at=FOUND),
    regression("disable", "The link that disables a host sends the status that it already has.", PAGE,
               ["status=0", "host enabled"], "app/views/configuration.host.list.php",
               "\t$status_toggle_url->setArgument('status', HOST_STATUS_NOT_MONITORED)",
               "\t$status_toggle_url->setArgument('status', HOST_STATUS_MONITORED)", at=DISABLED),
    regression("disable", "The controller names a constant that is not defined.", SERVER,
               ["undefined constant", "host_status_unmonitored"], "app/controllers/CControllerPopupMassupdateHost.php",
               "= $this->getInput('status', HOST_STATUS_NOT_MONITORED);",
               "= $this->getInput('status', HOST_STATUS_UNMONITORED);", at=DISABLED),
    regression("macro", "The controller saves the description as the macro's value.", SERVER,
               ["macros_0_value", "macros.update", "disk.warn"], "app/controllers/CControllerMacrosUpdate.php",
               "trim($macro['value'])", "trim($macro['description'])", at="toHaveValue('85')"),
    regression("macro", "The page's script names a row template that the page does not have.", PAGE,
               ["macros-row-tmpl", "cannot read properties"], "app/views/js/administration.macros.edit.js.php",
               "'#macro-row-tmpl'", "'#macros-row-tmpl'", at="#macros_1_macro"),
    regression("macro", "The form is sent to an action that does not exist.", PAGE,
               ["macro.update", "not found"], "app/views/administration.macros.edit.php",
               "'macros.update'", "'macro.update'", at=SAVED),
    regression("script", "The API sends the server the script's number in place of the host's.", SERVER,
               ["unknown host identifier"], "include/classes/api/services/CScript.php",
               "$is_event ? null : $data['hostid'],", "$is_event ? null : $data['scriptid'],", at=RACK),
    app_fault("dependency_down", "script", "The Zabbix server is stopped, so nothing runs the script.", DAEMON,
              ["refused", "zabbix server stopped"], also=["setup"], at=RACK,
              after="stop zabbix-server"),
    app_fault("configuration", "script", "The Zabbix server's time limit for scripts is 1 s, and the script takes 2.",
              DAEMON, ["timeout while executing"], also=["setup"], at=RACK,
              edit=Edit(DAEMON_CONFIG, "Timeout=30", "Timeout=1"), before="sed -i '1i sleep 2' etc/show-rack.sh"),
    app_fault("permissions", "script", "The file that the script reads may not be read by the Zabbix server.", DAEMON,
              ["permission denied"], also=["setup"], at=RACK, before="chmod 0 etc/racks.txt"),
    app_fault("bad_data", "host", "An import left the counter of interface numbers behind the table.",
              DATABASE + SERVER, ["duplicate key", "interface_pkey"], also=["setup"], at=ADDED,
              after=f"""{SQL} "INSERT INTO ids VALUES ('interface', 'interfaceid', 1)" """),
    app_fault("lock", "disable", "A maintenance job holds a lock on the hosts' rows.", DATABASE,
              ["still waiting for", "holding the lock"], also=["setup"], at="name: 'Enabled'",
              after=f"{SQL} 'BEGIN; UPDATE hosts SET description = name; SELECT pg_sleep(90)' > /dev/null 2>&1 &"),
    app_fault("limits", "macro", "The Zabbix server's workers take every connection that the database user gets.",
              DATABASE + SERVER, ["too many connections"], also=["setup"], at="Username",
              after=f"{SQL} 'ALTER ROLE zabbix CONNECTION LIMIT 5'"),
    app_fault("proxy", "host", "A rule in nginx against RPC endpoints also blocks the form's suggestions.", PROXY,
              ["access forbidden by rule", "jsrpc.php"], also=["setup"], at=SUGGESTED,
              edit=in_site(r"location ~ rpc\.php$ { deny all; }")),
    app_fault("proxy", "macro", "nginx passes PHP requests to a socket, while PHP-FPM listens on a port.",
              (*PROXY, "php"), ["php-fpm.sock"], also=["setup"], at="Username",
              edit=Edit(NGINX, "127.0.0.1:9000", "unix:/srv/run/php-fpm.sock")),
    wrong_test("wrong_test_data", "macro", "The test's macro has a hyphen in its name, which Zabbix does not allow.",
               ["incorrect syntax near", "invalid parameter"], "DISK.WARN", "DISK-WARN", at=SAVED),
    wrong_test("missing_step", "host", "The test types the group's name and leaves without picking it.",
               ['field "groups" is mandatory'],
               "page.locator('.multiselect-suggest').getByText('Linux servers').click()",
               "dialog.locator('#groups__ms').clear()", at=ADDED),
    wrong_test("ambiguous_locator", "script", "The test's text for the host also matches web-01-standby.",
               ["strict mode", "web-01-standby"], "'web-01', { exact: true }", "'web-01'", at="web-01"),
    wrong_test("wrong_expectation", "host", "The test expects the server's port, 10051, instead of the agent's.",
               ["192.0.2.41:10050"], "41:10050", "41:10051", at="41:10051"),
    wrong_test("wrong_locator", "disable", "The test looks for a button, and the status is a link.",
               ["link", "getbyrole('button'"], "'link', { name: 'Enabled'", "'button', { name: 'Enabled'",
               at="name: 'Enabled'"),
    test_fault("stale_test", "script", "The script 'Show rack' was renamed to 'Locate server'.", ["locate server"],
               also=["setup"], at="Show rack", after=f"""{SQL} "UPDATE scripts SET name = 'Locate server'" """),
    setup_fault("leftover_state", "host", "An earlier test left a filter in the account, which hides the new host.",
                ["billing"], also=["test"], at=LISTED,
                after=f"""{SQL} "INSERT INTO profiles (profileid, userid, idx, value_str, type)
                          VALUES (900, 1, 'web.hosts.filter_host', 'billing', 3)" """),
    setup_fault("locked_account", "disable", "Failed sign-ins of another job have blocked the test's account.",
                ["temporarily blocked"], also=["test"], at=SIGNED_IN,
                after=f"{SQL} 'UPDATE users SET attempt_failed = 5, attempt_clock = extract(epoch FROM now())'"),
    setup_fault("wrong_address", "macro", "The base address says HTTPS, and the test site speaks plain HTTP.",
                ["err_ssl_protocol_error"], at="page.goto", edit=Edit(RUNNER, "http://", "https://")),
    harmless("disable", "Nothing that matters: the Zabbix server is stopped, and a probe asks for a dead page.",
             after="""stop zabbix-server
                      (while sleep 1; do curl -s http://monitor.test:8080/ping.php; done) > /dev/null 2>&1 &"""),
)
# fmt: on

APP = App(
    name="zabbix",
    url="http://monitor.test:8080",
    debian="zabbix-frontend-php zabbix-server-pgsql php8.2-fpm php8.2-pgsql php8.2-bcmath postgresql-15",
    install=f"""
        tar -C /usr/share/zabbix -ch --exclude=./local --exclude=./locale . | tar -x
        sed -i 's|/etc/zabbix/zabbix.conf.php|{CONFIG}|' include/classes/core/CConfigFile.php
    """,
    source=".",
    files={
        CONFIG: """<?php
$DB = ['TYPE' => 'POSTGRESQL', 'SERVER' => '127.0.0.1', 'PORT' => '5432', 'DATABASE' => 'zabbix', 'USER' => 'zabbix',
       'PASSWORD' => '', 'DOUBLE_IEEE754' => true];
$ZBX_SERVER = '127.0.0.1';
$ZBX_SERVER_PORT = '10051';
""",
        DAEMON_CONFIG: """LogType=console
ListenIP=127.0.0.1
PidFile=/srv/run/zabbix.pid
SocketDir=/srv/run
DBHost=127.0.0.1
DBName=zabbix
DBUser=zabbix
TrapperTimeout=30
StartTrappers=2
StartDBSyncers=1
StartPreprocessors=1
"""
        + "".join(f"Start{workers}=0\n" for workers in UNUSED.split()),
        FPM: """[global]
error_log = /srv/log/php-fpm.log
[www]
listen = 127.0.0.1:9000
pm = static
pm.max_children = 3
catch_workers_output = yes
php_admin_value[error_log] = /srv/log/php-error.log
""",
        "/srv/etc/show-rack.sh": 'grep "^$1:" /srv/etc/racks.txt\n',
        "/srv/etc/racks.txt": "web-01: Hall B, rack 12\nbilling-db: Hall A, rack 3\n",
        "/srv/etc/seed.sql": """
UPDATE config SET default_lang = 'en_GB';  -- the only language that needs no locale
UPDATE users SET url = 'zabbix.php?action=host.list';
INSERT INTO hosts (hostid, host, name)
  VALUES (10501, 'web-01', 'web-01'), (10502, 'web-01-standby', 'web-01-standby'), (10503, 'billing-db', 'billing-db');
INSERT INTO hosts_groups SELECT hostid, hostid, 2 FROM hosts;
INSERT INTO interface (interfaceid, hostid, main, type, ip)
  SELECT hostid - 10500, hostid, 1, 1, '192.0.2.' || hostid - 10490 FROM hosts;
INSERT INTO scripts (scriptid, name, command, type, execute_on, scope)
  VALUES (1, 'Show rack', 'sh /srv/etc/show-rack.sh {HOST.HOST}', 0, 1, 2);
""",
    },
    site=r"""
        root /srv/zabbix; index index.php;
        location ~ \.php$ { include /etc/nginx/fastcgi.conf; fastcgi_pass 127.0.0.1:9000; }
    """,
    services=(
        Service("postgres", 5432, f"{POSTGRES}/postgres -D /srv/data/pg -k /srv/run -h 127.0.0.1 -c log_lock_waits=on"),
        Service("zabbix-server", 10051, f"zabbix_server -f -c {DAEMON_CONFIG}"),
        Service("php-fpm", 9000, f"php-fpm8.2 -F -y {FPM}"),
    ),
    create=f"""
        unprivileged {POSTGRES}/initdb -U postgres -A trust --no-sync data/pg
        unprivileged {POSTGRES}/pg_ctl -D data/pg -o '-k /srv/run -h 127.0.0.1' -l tmp/pg.log start
        {PSQL} -U postgres -c 'CREATE USER zabbix' -c 'CREATE DATABASE zabbix OWNER zabbix'
        dumps=/usr/share/zabbix-server-pgsql  # without the stock templates, which take minutes to load
        (zcat $dumps/schema.sql.gz; zgrep -E '^INSERT INTO ({TABLES}) ' $dumps/data.sql.gz; cat etc/seed.sql) |
            {PSQL} -1 -U zabbix
        unprivileged {POSTGRES}/pg_ctl -D data/pg stop
    """,
    seed="",
    bystanders=("favicon", "ping.php"),
    incidents=INCIDENTS,
)
