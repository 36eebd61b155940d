"""Prometheus: a Go server with logfmt logs and jQuery pages, under a path prefix, with a Pushgateway."""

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

CONFIG = "/srv/etc/prometheus.yml"
FLAGS = "/srv/etc/prometheus.flags"
ALERTS = "/srv/etc/alerts.yml"
METRICS = "/srv/shop/metrics"
SERVER = ("prometheus", "monitor.test", "9090")
SHOP = (*SERVER, "shop", "8081")
PAGE = (*SERVER, "browser", "frontend", "page")
GRAPH = "static/js/graph/index.js"
NOON = 1709294400
HISTORY = "".join(
    f'shop_orders_total{{region="{region}"}} {minute * rate} {NOON + (minute - 60) * 60}\n'
    for region, rate in (("north", 3), ("south", 7))
    for minute in range(61)
)

# fmt: off
INCIDENTS = (
    regression("query", "The page sends the moment of the query in milliseconds, not seconds.", PAGE,
               ["1709294400000", "no data"], GRAPH, "self.getMoment() / 1000;", "+self.getMoment();", at="north"),
    regression("query", "The page adds the range to the end time to get the graph's start.", PAGE,
               ["end timestamp must not be before start time"], GRAPH, "params.start = endDate - rangeSeconds;",
               "params.start = endDate + rangeSeconds;", at=".legend"),
    regression("query", "The graph reads a series' points from the field of an instant query.", PAGE,
               ["cannot read properties of undefined"], GRAPH, "ts.values.map(", "ts.value.map(", at=".legend"),
    regression("targets", "The template of the targets reads a field that does not exist.", SERVER,
               ["can't evaluate field", "lastscrapetime"], "templates/targets.html", "{{since .LastScrape}}",
               "{{since .LastScrapeTime}}", at=".state"),
    app_fault("limit", "query", "query.max-samples was set so low that the graph's range query is refused.", SERVER,
              ["too many samples"], edit=Edit(FLAGS, "max-samples=50000000", "max-samples=100"), at=".legend"),
    app_fault("proxy", "query", "A filter against SQL injection in nginx refuses PromQL that holds 'sum'.", PROXY,
              ["403", "forbidden"], edit=in_site('if ($args ~* "(select|union|sum)(%20|[+(])") { return 403; }'),
              at="north"),
    app_fault("proxy", "query", "A caching rule for scripts in nginx serves them from a folder that has none.", PROXY,
              ["no such file", "/srv/www"], edit=in_site(r"location ~ \.js$ { root /srv/www; expires 7d; }"),
              at="Expression"),
    app_fault("configuration", "reload", "The unit file lost the flag that allows a reload over HTTP.", SERVER,
              ["lifecycle api is not enabled", "/-/reload"], also=["setup"],
              edit=Edit(FLAGS, "--web.enable-lifecycle", ""), at="toBeVisible"),
    app_fault("permissions", "reload", "Another team's rule file cannot be read, so the whole reload is refused.",
              SERVER, ["permission denied"], also=["setup"], at="toBeVisible",
              after="echo 'groups: []' > data/rules/billing.yml; chmod 000 data/rules/billing.yml"),
    app_fault("limit", "targets", "The shop exposes more samples than the job's sample_limit.", SHOP,
              ["sample limit exceeded"], at=".state",
              before=f"""for n in $(seq 60); do echo "shop_cart_items{{user=\\"$n\\"}} 1"; done >> {METRICS}"""),
    app_fault("bad_reply", "targets", "The shop writes a metric with a decimal comma.", SHOP, ["0,25", "parsefloat"],
              edit=Edit(METRICS, "0.25", "0,25"), at=".state"),
    app_fault("credentials", "targets", "The shop's scrape token was rotated, and Prometheus has the old one.",
              (*SHOP, *PROXY), ["401"], also=["setup"], edit=Edit(NGINX, "scrape-2023", "scrape-2024"), at=".state"),
    app_fault("dependency_down", "alert", "The Pushgateway is down.", ("push", "9091"), ["connection refused", "502"],
              also=["setup"], after="stop pushgateway", at="toBeOK"),
    app_fault("configuration", "alert", "Without honor_labels, the pushed job label becomes exported_job.",
              (*SERVER, "push"), ["exported_job"], edit=Edit(CONFIG, "honor_labels: true", "honor_labels: false"),
              at=".badge"),
    app_fault("configuration", "alert", "The alert's expression joins on a label that several series share.", SERVER,
              ["many-to-many", "duplicate series"], edit=Edit(ALERTS, "backup_errors > 0", "backup_errors * on () up"),
              at="1 active"),
    app_fault("disk_full", "alert", "The disk is full, so Prometheus dies as it writes to a memory-mapped file.",
              (*SERVER, "disk"), ["sigbus", "fatal error: fault"], also=["setup"], at="api/v1/targets",
              after="mount -o remount,size=4m data; cat /dev/zero > data/core 2> /dev/null || true"),
    wrong_test("bad_input", "query", "The test's expression lacks a closing bracket.", ["unclosed left parenthesis"],
               "(shop_orders_total))');", "(shop_orders_total)');", at="north"),
    wrong_test("ambiguous_locator", "query", "The text 'Graph' is also in the navigation and on two more controls.",
               ["strict mode", "add graph"], "getByRole('tab', { name: 'Graph' })", "getByText('Graph')", at="'Graph'"),
    wrong_test("wrong_role", "reload", "The test asks for a link, but the Status menu has the role of a button.",
               ["button"], "'button', { name: 'Status'", "'link', { name: 'Status'", at="'Status'"),
    wrong_test("wrong_method", "reload", "The test asks for the reload with GET, and does not check the reply.",
               ["405", "only post or put"], "request.post(", "request.get(", at="toBeVisible"),
    wrong_test("wrong_address", "query", "A leading slash drops the base URL's path prefix.", ["404", "not found"],
               "goto(`classic", "goto(`/classic", also=["setup"], at="Expression"),
    test_fault("leftover_data", "alert", "The Pushgateway still holds a failed backup that an earlier run pushed.",
               ["2 active"], also=["setup"], at="1 active",
               after="printf '# TYPE backup_errors gauge\\nbackup_errors 1\\n' | "
                     "curl -fs --data-binary @- 127.0.0.1:9091/metrics/job/backup/instance/run-41"),
    test_fault("stale_test", "alert", "The alert was renamed to BackupJobFailed.", ["backupjobfailed"],
               edit=Edit(ALERTS, "BackupFailed", "BackupJobFailed"), at="alert.click"),
    setup_fault("credentials", "query", "The runner has an old password for nginx's basic authentication.",
                ["401", "password mismatch"], at="Expression",
                edit=Edit(RUNNER, "locale:", "httpCredentials: { username: 'qa', password: 'spring' }, locale:"),
                before="echo 'qa:{PLAIN}autumn' > etc/htpasswd; "
                       f"sed -i 's|auth_basic off|auth_basic staging|' {NGINX}"),
    harmless("query", "The Pushgateway is down and a reload has failed, but the query reads stored history.",
             after="stop pushgateway; echo 'groups: 7' > data/rules/draft.yml; kill -HUP $(cat run/prometheus.pid)"),
)
# fmt: on

APP = App(
    name="prometheus",
    url="http://monitor.test:8080/prometheus/",
    debian="prometheus prometheus-pushgateway",
    install="cp -rL /usr/share/prometheus/web .",
    source="web",
    files={
        FLAGS: f"""
--config.file={CONFIG} --storage.tsdb.path=/srv/data/tsdb --storage.tsdb.retention.time=20y
--web.listen-address=127.0.0.1:9090 --web.external-url=http://monitor.test:8080/prometheus/ --web.enable-lifecycle
--query.max-samples=50000000 --web.local-assets=/srv/prometheus/web
""",
        CONFIG: f"""
global: {{ scrape_interval: 1s, evaluation_interval: 500ms }}
rule_files: [{ALERTS}, /srv/data/rules/*.yml]
alerting:
  alertmanagers: [static_configs: [targets: ['127.0.0.1:9093']]]
scrape_configs:
  - job_name: shop
    sample_limit: 50
    authorization: {{ credentials: scrape-2023 }}
    static_configs: [targets: ['127.0.0.1:8081']]
  - job_name: pushgateway
    honor_labels: true
    static_configs: [targets: ['127.0.0.1:9091']]
""",
        ALERTS: """
groups:
  - name: operations
    rules:
      - { alert: BackupFailed, expr: backup_errors > 0, labels: { severity: page } }
      - { alert: Watchdog, expr: vector(1) }
""",
        METRICS: "shop_open_carts 12\nshop_checkout_seconds 0.25\n",
        "/srv/etc/history.txt": HISTORY + "# EOF\n",
    },
    # Two server blocks: the monitoring, then the shop's metrics.
    site="""
        auth_basic off; auth_basic_user_file /srv/etc/htpasswd;
        location /prometheus/ { proxy_pass http://127.0.0.1:9090; }
        location /push/ { proxy_pass http://127.0.0.1:9091/; }
      } server { listen 127.0.0.1:8081; root /srv/shop;
        if ($http_authorization != "Bearer scrape-2023") { return 401; }
    """,
    services=(
        Service("pushgateway", 9091, "prometheus-pushgateway --web.listen-address=127.0.0.1:9091 --persistence.file="),
        Service("prometheus", 9090, f"prometheus $(cat {FLAGS})"),
    ),
    create="""
        mkdir data/rules tmp/tsdb
        promtool tsdb create-blocks-from openmetrics etc/history.txt tmp/tsdb  # reserves more than data/ holds
        mv tmp/tsdb data
    """,
    seed="",
    bystanders=("favicon", "9093", "error sending alert"),
    incidents=INCIDENTS,
)
