"""Flower: the Tornado dashboard of a Celery worker, with Redis as the broker and a mail server."""

import sys

from model import (
    NGINX,
    PROXY,
    SPEC,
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

PYTHON = f"env PYTHONPATH=/srv/flower:/srv/shop {sys.executable} -S"
CONFIG = "/srv/etc/flowerconfig.py"
JOBS = "/srv/shop/shop.py"
SCRIPT = "static/js/flower.js"
SERVER = ("flower", "jobs.test", "tornado")
PAGE = (*SERVER, "browser", "frontend", "page")
WORKER = ("worker", "celery", "billing")
REDIS = ("redis", "6379", "broker")
SHOP = """
import smtplib
import socket
from pathlib import Path

from celery import Celery, signals

app = Celery("shop", broker="redis://127.0.0.1:6379/0", backend="redis://127.0.0.1:6379/1")
app.conf.update(worker_send_task_events=True, worker_pool="solo")


@signals.worker_ready.connect
def open_readiness_port(**_):
    app.readiness = socket.create_server(("127.0.0.1", 5560))


@app.task
def send_invoice(order, quantity):
    text = f"{order}: {quantity * 12.5:.2f} EUR"
    Path("/srv/data/invoices", f"{order}.txt").write_text(text)
    with smtplib.SMTP("127.0.0.1", 2525) as mail:
        mail.sendmail("shop@example.com", "buyer@example.com", f"Subject: Invoice\\n\\n{text}")
    return text


@app.task
def reindex(sku):
    return sku
"""

# fmt: off
INCIDENTS = (
    regression("invoice", "The table's handler leaves the worker object in a row, which JSON cannot hold.", SERVER,
               ["not json serializable"], "views/tasks.py", "= task_dict['worker'].hostname", "= task_dict['worker']",
               at="getByTitle"),
    regression("invoice", "The task page prints the arguments in the place of the result.", SERVER,
               ["', 3]"], "templates/task.html", "getattr(task, 'result', '')",
               "getattr(task, 'args', '')", at="37.50"),
    regression("invoice", "The table links a task by the first block of its id only.", PAGE, ["unknown task"], SCRIPT,
               "'/task/' + encodeURIComponent(data) +", "'/task/' + encodeURIComponent(data.slice(0, 8)) +",
               at=".badge"),
    regression("dashboard", "The summary adds up a counter under a name that the server does not send.", PAGE,
               ['received: "0"', "task-succeeded"], SCRIPT, "workerMetricTotal(workers, 'task-succeeded')",
               "workerMetricTotal(workers, 'task_succeeded')", at="#workers-succeeded"),
    regression("dashboard", "The server reports a live worker as offline.", SERVER, ["offline", '"status": false'],
               "views/workers.py", "status=worker.alive", "status=not worker.alive", at="#workers-online"),
    regression("queue", "The page reads the queue's name with text() instead of val(), and sends an empty one.", PAGE,
               ["missing argument"], SCRIPT, "$('#add-consumer-name').val()",
               "$('#add-consumer-name').text()", at=".toast-body"),
    app_fault("dependency_down", "invoice", "The mail server is down, so the job fails in the worker.",
              (*WORKER, "mail", "smtp", "2525"), ["connectionrefusederror", "connection refused"], also=["setup"],
              after="stop mail", at=".badge"),
    app_fault("disk_full", "invoice", "The volume that holds the invoices is full.", (*WORKER, "disk"),
              ["no space left"], at=".badge",
              before="mount -t tmpfs -o size=4k tmpfs data/invoices; head -c 4096 /dev/zero > data/invoices/old.tar"),
    app_fault("limit", "invoice", "Redis has reached maxmemory and refuses to queue the job.", (*REDIS, *SERVER),
              ["maxmemory"], after="redis-cli config set maxmemory 500kb", at="toBeOK"),
    app_fault("dependency_down", "queue", "Redis was stopped after the dashboard and the worker had started.", REDIS,
              ["connection refused", "6379"], also=["setup"], at=".toast-body",
              after="curl -s -o /dev/null -u ops:night-shift-4 127.0.0.1:5555/worker/billing@shop; stop redis"),
    app_fault("configuration", "dashboard", "Jobs are routed to a queue that no worker consumes.",
              (*WORKER, *SERVER, *REDIS), ['received: "0"', "pending"], also=["setup"], at="#workers-succeeded",
              edit=Edit(JOBS, "@app.task\ndef reindex", '@app.task(queue="search")\ndef reindex')),
    app_fault("configuration", "invoice", "Jobs are sent as pickles, which the worker does not accept.",
              (*WORKER, *SERVER), ["contentdisallowed", "refusing to deserialize"], also=["setup"], at="getByTitle",
              edit=Edit(JOBS, 'worker_pool="solo"', 'worker_pool="solo", task_serializer="pickle"')),
    app_fault("proxy", "queue", "nginx does not pass the Host header, so Flower takes the POST for a foreign one.",
              (*PROXY, *SERVER), ["cross-origin request forbidden"], at=".toast-body",
              edit=Edit(NGINX, "proxy_set_header Host $http_host;", "")),
    app_fault("proxy", "dashboard", "nginx caches the dashboard's polled reply for a minute.", (*PROXY, *SERVER),
              ['received: "0"', "x-cache-status"], at="#workers-succeeded",
              edit=Edit(NGINX, "server { listen 127.0.0.1:8080; server_name _;",
                        "proxy_cache_path /srv/tmp/cache keys_zone=pages:1m;\n"
                        "  server { listen 127.0.0.1:8080; server_name _; proxy_cache pages; proxy_cache_key $uri;"
                        " proxy_cache_valid 1m; add_header X-Cache-Status $upstream_cache_status;")),
    wrong_test("ambiguous_locator", "dashboard", "The test expects one badge where each job has its own.",
               ["strict mode", "2 elements"], "toHaveText(['SUCCESS', 'SUCCESS'])", "toHaveText('SUCCESS')",
               at=".badge"),
    wrong_test("missing_step", "queue", "The test fills a field without opening the tab that holds it.",
               ["not visible"], "  await page.getByRole('tab', { name: 'Queues' }).click();\n", "", at="New consumer"),
    wrong_test("wrong_data", "invoice", "The test leaves out an argument of the job.",
               ["missing 1 required positional argument"], "args: [order, 3]", "args: [order]", at="toBeOK"),
    wrong_test("api_misuse", "invoice", "The API client waits for a challenge that Flower's API does not send.",
               ["401", "unauthorized"], ", send: 'always'", "", also=["setup"], at="toBeOK"),
    test_fault("leftover_data", "dashboard", "Jobs of an earlier test are still in the dashboard's totals.",
               ['received: "5"'], also=["setup"], at="#workers-succeeded",
               after="""for sku in pen bag hat; do curl -s -u ops:night-shift-4 --json '{"args": ["'$sku'"]}' \
                   127.0.0.1:5555/api/task/async-apply/shop.reindex; done"""),
    test_fault("stale_test", "dashboard", "The filter was reworded to 'Successful'.", ["successful"], at="'Succeeded'",
               edit=Edit("templates/tasks.html", ">Succeeded<", ">Successful<")),
    setup_fault("credentials", "queue", "The dashboard's password was rotated, and the runner still has the old one.",
                ["401", "access denied"], also=["test"], edit=Edit(CONFIG, "night-shift-4", "night-shift-5"),
                at="'Queues'"),
    setup_fault("environment", "queue", "The variable that names the worker is not set in this job.",
                ["unknown worker", "undefined"], also=["test"], at="'Queues'",
                edit=Edit(SPEC, "'/worker/billing@shop'", "`/worker/${process.env.WORKER_NAME}`")),
    harmless("queue", "An invoice job of another test fails in the worker, as the mail server is down.",
             after="""stop mail; curl -s -u ops:night-shift-4 --json '{"args": ["PO-17", 1], "countdown": 3}' \
                 127.0.0.1:5555/api/task/async-apply/shop.send_invoice"""),
)
# fmt: on

APP = App(
    name="flower",
    url="http://jobs.test:8080",
    debian="redis-server python3-aiosmtpd",
    install=f"{sys.executable} -m pip install --target . flower==2.2.0 celery==5.7.0 redis==8.2.1 packaging",
    source="flower",
    files={JOBS: SHOP, CONFIG: 'address = "127.0.0.1"\nbasic_auth = ["ops:night-shift-4"]\n'},
    site="location / { proxy_pass http://127.0.0.1:5555; proxy_set_header Host $http_host; }",
    services=(
        Service("redis", 6379, "redis-server --bind 127.0.0.1 --dir /srv/data --save ''"),
        Service("mail", 2525, "python3 -u -m aiosmtpd -n -l 127.0.0.1:2525 -c aiosmtpd.handlers.Sink"),
        Service("worker", 5560, f"{PYTHON} -m celery -A shop worker -n billing@shop -l info --without-mingle"),
        Service("flower", 5555, f"{PYTHON} -m celery -A shop flower --conf={CONFIG}"),
    ),
    create="mkdir data/invoices",
    seed="",
    bystanders=("favicon",),
    incidents=INCIDENTS,
)
