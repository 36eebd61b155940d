"""Bull Board: a React page over Express, under a path prefix, with BullMQ queues in Redis and a worker that mails."""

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

HOST = "/srv/bull_board/board.js"
WORKER = "/srv/bull_board/worker.js"
SERVER = ("board", "ops.test", "3000")
PAGE = (*SERVER, "frontend", "browser")
REDIS = ("redis", "6379")

# fmt: off
INCIDENTS = (
    app_fault("dependency_down", "retry", "The mail server is stopped, so the retried job fails again in the worker.",
              ("smtp", "2525", "worker"), ["econnrefused"], at="COMPLETED", after="stop smtp"),
    app_fault("limits", "add", "Redis has reached maxmemory, and refuses writes.", REDIS + SERVER,
              ["oom command not allowed", "maxmemory"], at="toBeOK", after="redis-cli config set maxmemory 500kb"),
    app_fault("permissions", "pause", "Redis's access list no longer lets the app run scripts.", REDIS + SERVER,
              ["noperm", "no permissions"], at="name: queue", after="redis-cli acl setuser default -@scripting"),
    app_fault("configuration", "pages", "The board's base path lacks the prefix that it is mounted under.",
              PAGE + PROXY, ["/queues/static/js"], at="name: queue",
              edit=Edit(HOST, "setBasePath('/admin/queues')", "setBasePath('/queues')")),
    app_fault("stale_deploy", "retry", "The worker was deployed with a payload format that old jobs lack.",
              ("worker",), ["cannot read properties of undefined"], at="COMPLETED",
              edit=Edit(WORKER, "to: job.data.to,", "to: job.data.recipient.email,")),
    app_fault("proxy", "pause", "nginx caches the API's replies, so the page shows the queue as it was.",
              PROXY + SERVER, ['"ispaused":false', "x-cache-status"], at="'Paused'",
              before="sed -i 's|^http {|& proxy_cache_path /srv/tmp/cache keys_zone=pages:1m;|' etc/nginx.conf",
              edit=in_site("proxy_cache pages; proxy_cache_valid 200 10m; "
                           "add_header X-Cache-Status $upstream_cache_status;")),
    app_fault("proxy", "job", "nginx's rule against reading log files also matches the API's path for a job's log.",
              PROXY, ["access forbidden by rule", "403 forbidden"], at="Sending to",
              edit=Edit(NGINX, "location = / {", "location ~ /(logs?|tmp)(/|$) { deny all; } location = / {")),
    regression("retry", "The handler retries every job as if it had completed.",
               SERVER, ["not in the completed state"], "api/dist/src/handlers/retryJob.js",
               "job.retry(queueStatus)", "job.retry('completed')", at="COMPLETED"),
    regression("pages", "A page's offset is one too high.", SERVER, ["ledger-02", '"start":11'],
               "api/dist/src/handlers/queues.js", "(currentPage - 1) * jobsPerPage;",
               "(currentPage - 1) * (jobsPerPage + 1);", at="ledger-02"),
    regression("job", "The job's state is not awaited, and goes out as an empty object.", PAGE,
               ['"status":{}', "is not a function"], "api/dist/src/handlers/job.js", "await job.getState()",
               "job.getState()", at="Status:"),
    regression("job", "The result is read under a name that BullMQ spells in lower case.", SERVER,
               ["accepted", '"jobdata"'], "api/dist/src/handlers/queues.js", "jobProps.returnvalue",
               "jobProps.returnValue", at="accepted"),
    regression("add", "The API parses forms, not JSON, so the request has no body.", SERVER,
               ["cannot destructure"], "express/dist/ExpressAdapter.js", "express_1.default.json()",
               "express_1.default.urlencoded()", at="toBeOK"),
    regression("pages", "The template escapes the page's embedded configuration.", PAGE,
               ["in json at position", "&#34;"], "ui/dist/index.ejs", "<%- uiConfig %>", "<%= uiConfig %>",
               at="name: queue"),
    regression("job", "The page's route for a job is missing on the server, so a direct link fails.", SERVER,
               ["cannot get"], "api/dist/src/routes.js", "'/queue/:queueName/:jobId']",
               "'/queues/:queueName/:jobId']", at="Status:"),
    regression("pause", "The route that pauses a queue was renamed, and the page calls the old one.", SERVER,
               ["cannot put"], "api/dist/src/routes.js", "'/api/queues/:queueName/pause'",
               "'/api/queue/:queueName/pause'", at="'Paused'"),
    regression("add", "The adapter drops a new job's options, so it is not delayed.", SERVER,
               ['"delay":0', '"waiting":13', "waiting 13"],
               "api/dist/src/queueAdapters/bullMQ.js", "queue.add(name, data, options)", "queue.add(name, data)",
               at="['stock-report']"),
    wrong_test("ambiguous_locator", "pages", "'WAITING' also matches the tab 'WAITING CHILDREN'.",
               ["strict mode", "2 elements"], "/^WAITING \\d/", "'WAITING'", at="name: status"),
    wrong_test("wrong_locator", "retry", "The button has only an icon: 'Retry' is the tooltip around it.",
               ["retry all", "data-title"], "locator('[data-title=\"Retry\"] button')",
               "getByRole('button', { name: 'Retry', exact: true })", at="exact: true"),
    wrong_test("missing_step", "pause", "The test does not confirm the question that the page asks.",
               ["are you sure"], "'Pause' }).click();\n  await board.confirm();", "'Pause' }).click();", at="'Paused'"),
    test_fault("no_wait", "job", "The test asks whether the status is visible without waiting, and the API is slow.",
               ["isvisible", "is visible", "loading"], at="isVisible",
               edit=Edit(SPEC, "await expect(page.getByText('Status:')).toHaveText('Status: COMPLETED')",
                         "expect(await page.getByText('Status:').isVisible()).toBe(true)"),
               before="sed -i 's|location /admin/queues {|& if ($uri ~ /api/) { limit_rate 200; }|' etc/nginx.conf"),
    wrong_test("bad_fixture", "add", "The test posts to a queue that does not exist.", ["queue not found"],
               "queues/exports/add", "queues/export/add", at="toBeOK"),
    wrong_test("own_mock", "pages", "The test's mock of the queue list has an older shape, and the page crashes.",
               ["cannot read properties", "fulfill"], "    await page.goto('/admin/queues/');",
               "    await page.route('**/api/queues?*', route => route.fulfill({ json: { queues: [{ name: 'exports' "
               "}] } }));\n    await page.goto('/admin/queues/');", at="name: queue"),
    test_fault("leftover_data", "add", "An earlier try of the test left its job in the queue.",
               ["2 elements", "delayed 2", '"delayed":2'], also=["setup"], at="['stock-report']",
               after="curl -s ops.test:8080/admin/queues/api/queues/exports/add --json "
                     """'{"name": "stock-report", "data": {"month": 3}, "options": {"delay": 600000}}'"""),
    test_fault("stale_test", "job", "The tab 'Logs' was reworded to 'Output'.", ["output"], at="name: 'Logs'",
               edit=Edit("ui/dist/static/locales/en-US/messages.json", '"LOGS": "Logs"', '"LOGS": "Output"')),
    setup_fault("no_seed_data", "job", "Redis was started empty: the step that adds the jobs did not run.",
                ["job not found"], also=["test", "app"], component=REDIS + SERVER, at="Status:",
                before="rm data/dump.rdb"),
    setup_fault("no_base_url", "pause", "The base address comes from a variable that the job does not set.",
                ["invalid url"], also=["test"], at="page.goto",
                edit=Edit(RUNNER, "'http://ops.test:8080'", "process.env.BOARD_URL")),
    harmless("retry", "The logo is missing, and a monitor asks for a page that does not exist.",
             before="rm bull_board/node_modules/@bull-board/ui/dist/static/images/logo.svg",
             after="(seen status=failed; sleep 1; curl -s ops.test:8080/metrics) >/dev/null &"),
)
# fmt: on

APP = App(
    name="bull_board",
    url="http://ops.test:8080",
    debian="redis-server python3-aiosmtpd",
    install="npm install --prefix . --ignore-scripts --no-audit --no-fund @bull-board/express@6.7.10 bullmq@5.41.7 "
    "express@5.3.0 nodemailer@6.9.8",
    source="node_modules/@bull-board",
    files={
        HOST: """const { createBullBoard } = require('@bull-board/api');
const { BullMQAdapter } = require('@bull-board/api/bullMQAdapter');
const { ExpressAdapter } = require('@bull-board/express');
const { Queue } = require('bullmq');

const connection = { host: '127.0.0.1', port: 6379 };
const serverAdapter = new ExpressAdapter().setBasePath('/admin/queues');
const queues = ['emails', 'exports'].map(name => new BullMQAdapter(new Queue(name, { connection })));
createBullBoard({ queues, serverAdapter });
require('express')()
  .use('/admin/queues', serverAdapter.getRouter())
  .listen(3000, '127.0.0.1', () => console.log('Bull Board is listening on port 3000'));
""",
        WORKER: """const { Worker } = require('bullmq');

const smtp = require('nodemailer').createTransport({ host: '127.0.0.1', port: 2525 });
const log = (level, msg, more) => console.log(JSON.stringify({ level, time: Date.now(), msg, ...more }));
const send = async job => {
  await job.log(`Sending to ${job.data.to}`);
  const { accepted } = await smtp.sendMail({ from: 'shop@shop.example', to: job.data.to, subject: job.name });
  return { accepted };
};
new Worker('emails', send, { connection: { host: '127.0.0.1', port: 6379 } })
  .on('ready', () => log(30, 'worker ready'))
  .on('completed', job => log(30, 'job completed', { jobId: job.id }))
  .on('failed', (job, err) => log(50, 'job failed', { jobId: job.id, err: { message: err.message, stack: err.stack } }))
  .on('error', err => log(50, err.message));
require('http').createServer((request, reply) => reply.end('ok')).listen(3001, '127.0.0.1');
""",
        "/srv/bull_board/seed.js": """const { Queue } = require('bullmq');

(async () => {
  const [emails, exports] = ['emails', 'exports'].map(name => new Queue(name, { connection: { host: '127.0.0.1' } }));
  await emails.add('welcome', { to: 'ana@home.example' });
  await emails.add('receipt', { order: 1042 });
  await emails.add('reminder', { to: 'ben@home.example' }, { delay: 1e12 });
  for (let month = 1; month <= 12; month++) await exports.add(`ledger-${String(month).padStart(2, 0)}`, { month });
  while (await emails.getFailedCount() < 1) await new Promise(done => setTimeout(done, 100));
  await (await emails.getJob('2')).updateData({ order: 1042, to: 'cleo@home.example' });
  process.exit();
})();
""",
    },
    site="""
        proxy_set_header Host $http_host;
        location = / { return 302 /admin/queues/; }
        location /admin/queues { proxy_pass http://127.0.0.1:3000; }
    """,
    services=(
        Service("redis", 6379, "redis-server --bind 127.0.0.1 --dir /srv/data"),
        Service("smtp", 2525, "python3 -u -m aiosmtpd -n -d -l 127.0.0.1:2525 -c aiosmtpd.handlers.Sink"),
        Service("worker", 3001, f"node {WORKER}"),
        Service("board", 3000, f"node {HOST}"),
    ),
    create="",
    seed="node bull_board/seed.js",
    bystanders=("fonts.googleapis.com", "favicon", "logo.svg", "/metrics"),
    incidents=INCIDENTS,
)
