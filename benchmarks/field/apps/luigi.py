"""Luigi: the scheduler's jQuery page under a path prefix, with a worker, its history in SQLite and a rates service."""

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
    in_site,
    regression,
    setup_fault,
    test_fault,
    wrong_test,
)

CONFIG = "/srv/etc/luigi.cfg"
PYTHON = f"env PYTHONPATH=/srv/luigi LUIGI_CONFIG_PATH={CONFIG} {sys.executable} -S"
ORDERS = "/srv/data/orders/2024-05-06.csv"
SCRIPT = "static/visualiser/js/visualiserApp.js"
CLIENT = "static/visualiser/js/luigi.js"
SERVER = ("luigi", "scheduler", "pipelines.test", "tornado", "8082")
PAGE = (*SERVER, "browser", "frontend", "page")
WORKER = ("worker", "sales", "8090")
SALES = """
import csv
import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.request import urlopen

import luigi


class Orders(luigi.ExternalTask):
    day = luigi.Parameter()

    def output(self):
        return luigi.LocalTarget(f"/srv/data/orders/{self.day}.csv")


class Rates(luigi.Task):
    day = luigi.Parameter()

    def output(self):
        return luigi.LocalTarget(f"/srv/data/cache/rates-{self.day}.json")

    def run(self):
        with urlopen("http://127.0.0.1:8091/latest.json") as reply, self.output().open("w") as file:
            file.write(reply.read().decode())


class SalesReport(luigi.Task):
    day = luigi.Parameter()
    resources = {"warehouse": 1}

    def requires(self):
        return Orders(self.day), Rates(self.day)

    def output(self):
        return luigi.LocalTarget(f"/srv/data/reports/{self.day}.txt")

    def run(self):
        orders, rates = (target.open() for target in self.input())
        rate = json.load(rates)
        amounts = [float(order["amount"]) * rate[order["currency"]] for order in csv.DictReader(orders)]
        summary = f"{len(amounts)} orders, {sum(amounts):.2f} EUR"
        with self.output().open("w") as file:
            file.write(summary)
        self.set_status_message(summary)


class Runs(BaseHTTPRequestHandler):
    def do_POST(self):
        luigi.build([SalesReport(self.path.removeprefix("/runs/"))], log_level="INFO")
        self.send_response(204)
        self.end_headers()


HTTPServer(("127.0.0.1", 8090), Runs).serve_forever()
"""
SETTINGS = """
[core]
scheduler_url = http://127.0.0.1:8082
[worker]
no_install_shutdown_handler = true
[scheduler]
state_path = /srv/tmp/state.pickle
record_task_history = true
[task_history]
db_connection = sqlite:////srv/data/history.db
[resources]
warehouse = 2
"""


def rpc(method: str, arguments: str = "{}") -> str:
    return f"curl -sf 127.0.0.1:8082/api/{method} --data-urlencode 'data={arguments}'"


# fmt: off
INCIDENTS = (
    regression("report", "The scheduler lists a task's workers as a set, which JSON cannot hold.", SERVER,
               ["not json serializable"], "scheduler.py", '"workers": list(task.workers)', '"workers": task.workers',
               at="'SalesReport')).toContainText"),
    regression("report", "The page reads a task's status message under a name that the server does not send.", PAGE,
               ["status_message", "statusmessage"], SCRIPT, "task.status_message", "task.statusMessage",
               at=".statusMessage"),
    regression("graph", "The graph leaves out finished tasks when it is asked to include them.", SERVER,
               ["include_done", "dep_graph"], "scheduler.py", "if not include_done:", "if include_done:",
               at=".graph-node-a"),
    regression("graph", "The history records a task that succeeded as failed.", SERVER, ["failed"],
               "db_task_history.py", "DONE if successful else FAILED", "FAILED if successful else DONE",
               at="getByRole('row'"),
    regression("graph", "The page calls a method that the graph does not have.", PAGE, ["update is not a function"],
               SCRIPT, "graph.updateData(", "graph.update(", at=".graph-node-a"),
    regression("triage", "The page sends the task's id under the wrong name when it asks for the error.", PAGE,
               ["missing 1 required positional argument", "fetch_error"], CLIENT, '"/fetch_error", {task_id:',
               '"/fetch_error", {taskId:', at="#errorModal pre"),
    regression("triage", "The scheduler no longer lets a failed task be marked as done, and says nothing.", SERVER,
               ["mark_as_done", "failed"], "scheduler.py", "in {RUNNING, FAILED, DISABLED}:", "in {RUNNING, DISABLED}:",
               at="batch)).toContainText"),
    regression("triage", "The dialog's template prints a key that the reply does not have.", PAGE,
               ['received: ""', "fetch_error"], "static/visualiser/index.html", ">{{error}}<", ">{{expl}}<",
               at="#errorModal pre"),
    regression("resources", "The page does not parse the limit, so adding one appends a digit.", PAGE, ["0/21"], SCRIPT,
               "return parseInt(count);", "return count;", at="usage).toHaveText"),
    regression("resources", "The scheduler adds the new limit to the old one.", SERVER, ["0/5"], "scheduler.py",
               "_resources[resource] = amount", "_resources[resource] += amount", at="after a reload"),
    app_fault("dependency_down", "report", "The rates service is down, so the report's first task fails.",
              (*WORKER, "rates", "8091"), ["connection refused", "connectionrefusederror"], also=["setup"],
              after="stop rates", at="'SalesReport')).toContainText"),
    app_fault("bad_data", "report", "An order is in a currency that has no rate.", (*WORKER, "rates"),
              ["keyerror", "'chf'"], also=["setup"], before=f"sed -i s/USD/CHF/ {ORDERS}",
              at="'SalesReport')).toContainText"),
    app_fault("permissions", "graph", "The history's database is read-only.", (*SERVER, "sqlite", "database"),
              ["readonly database", "error saving task history"], before="chmod 444 data/history.db",
              at="getByRole('row'"),
    app_fault("configuration", "report", "The resource that the report needs is limited to 0, so it is never run.",
              (*SERVER, *WORKER), ["pending", "not granted run permission", "warehouse"], also=["setup"],
              edit=Edit(CONFIG, "warehouse = 2", "warehouse = 0"), at="'SalesReport')).toContainText"),
    app_fault("crash", "triage", "The scheduler is killed after the page has listed the tasks.", SERVER,
              ["502", "connection refused"], also=["setup"], after="(seen fetch_error; stop scheduler KILL) &",
              at="toHaveCount(0)"),
    app_fault("proxy", "triage", "nginx limits the rate of requests, and the page asks for all its lists at once.",
              PROXY, ["limiting requests", "503"], at="#FAILED_info",
              edit=Edit(NGINX, "server { listen 127.0.0.1:8080; server_name _;",
                        "limit_req_zone $binary_remote_addr zone=api:1m rate=1r/s;\n"
                        "  server { listen 127.0.0.1:8080; server_name _; location /luigi/api/ {"
                        " limit_req zone=api burst=3 nodelay; proxy_pass http://127.0.0.1:8082/api/; }")),
    app_fault("proxy", "resources", "nginx adds a content security policy that forbids the page's inline script.",
              (*PROXY, *PAGE), ["content security policy", "script-src"], at=".sidebar-menu",
              edit=in_site("""add_header Content-Security-Policy "script-src 'self'";""")),
    wrong_test("missing_step", "triage", "The test leaves the dialog open over the button that it clicks next.",
               ["intercepts pointer events", "errormodal"],
               "  await page.locator('#errorModal .modal-footer').getByText('Close').click();\n", "",
               at="'.markAsDone').click"),
    wrong_test("ambiguous_locator", "report", "The test picks a row by the day, which all three tasks have.",
               ["strict mode", "3 elements"], "expect(row(page, 'SalesReport'))", "expect(row(page, '2024-05-06'))",
               at="toContainText"),
    wrong_test("wrong_expectation", "report", "The test expects the sum of the amounts without their conversion.",
               ["142.50"], "142.50 EUR", "150.00 EUR", at="150.00"),
    wrong_test("api_misuse", "triage", "The fixture sends its task as a JSON body, which the API does not read.",
               ["add_task", "500"], "{ form: { data } }", "{ data }", at="add_task"),
    test_fault("leftover_data", "triage", "A failed task of an earlier test is still in the scheduler.",
               ['received: "2"'], also=["setup"], at="#FAILED_info",
               after=rpc("add_task", '{"worker": "e2e", "task_id": "Upload_b1", "family": "Upload", "params": {},'
                                     ' "status": "FAILED"}')),
    test_fault("stale_test", "resources", "The menu's button was reworded to 'Edit limit'.",
               ["edit limit", "change resources"], at="Change resources",
               edit=Edit("static/visualiser/index.html", "Change resources", "Edit limit")),
    setup_fault("missing_seed", "report", "The orders of the test's day were never loaded.",
                ["does not exist", "missing external dependencies", "pending"], also=["test", "app"],
                component=(*WORKER, "orders"), before=f"rm {ORDERS}", at="'SalesReport')).toContainText"),
    setup_fault("base_url", "graph", "The runner's base address names a port on which nothing listens.",
                ["econnrefused", "8081"], edit=Edit(RUNNER, ":8080", ":8081"), at="/runs/"),
    setup_fault("viewport", "resources", "The runner's window is so narrow that the page folds its menu away.",
                ["name: 'resources'", "viewport"], also=["test"], at="'Resources'",
                edit=Edit(RUNNER, "locale:", "viewport: { width: 600, height: 800 }, locale:")),
    harmless("resources", "Another day's run fails in the worker, as the rates service is down.",
             after="stop rates; (seen index.html; curl -s -X POST 127.0.0.1:8090/runs/2024-05-07) &"),
)
# fmt: on

APP = App(
    name="luigi",
    url="http://pipelines.test:8080",
    debian="python3",
    install=f"{sys.executable} -m pip install --target . luigi==3.8.1 tornado==6.6.2 sqlalchemy==1.4.54",
    source="luigi",
    files={CONFIG: SETTINGS, "/srv/sales/sales.py": SALES, "/srv/rates/latest.json": '{"EUR": 1, "USD": 0.9}'},
    site="location /luigi/ { proxy_pass http://127.0.0.1:8082/; } location /runs/ { proxy_pass http://127.0.0.1:8090; }"
    " location = / { return 302 /luigi/; }",
    services=(
        Service("rates", 8091, "python3 -u -m http.server -b 127.0.0.1 -d rates 8091"),
        Service("scheduler", 8082, f"{PYTHON} luigi/bin/luigid --address 127.0.0.1"),
        Service("worker", 8090, f"{PYTHON} sales/sales.py"),
    ),
    create=f"mkdir data/orders; printf 'amount,currency\\n50,EUR\\n25,EUR\\n75,USD\\n' > {ORDERS}",
    seed="",
    bystanders=("favicon",),
    incidents=INCIDENTS,
)
