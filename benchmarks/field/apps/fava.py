"""Fava: a Svelte front end and a Flask server for a Beancount ledger in flat files, under a path prefix."""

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

LEDGER = "/srv/data/main.beancount"
START = "/srv/etc/fava.sh"
SERVER = ("fava", "books.test", "flask", "beancount")
MAIN = """
option "title" "Studio"
option "operating_currency" "EUR"
option "render_commas" "TRUE"
option "documents" "documents"
include "2024.beancount"

2024-01-01 open Assets:Bank
2024-01-01 open Income:Sales
2024-01-01 open Expenses:Rent
2024-01-01 open Expenses:Materials
2024-01-01 open Expenses:Tools:Kiln

2025-01-02 * "Landlord" "January"
  Expenses:Rent  650.00 EUR
  Assets:Bank
2025-02-03 * "Kiln works" "Shelves"
  Expenses:Materials  160.00 EUR
  Assets:Bank
"""
LAST_YEAR = """
2024-10-12 * "Market" "Autumn fair"
  Assets:Bank  3000.00 EUR
  Income:Sales
2024-11-02 * "Landlord" "November and December"
  Expenses:Rent  1200.00 EUR
  Assets:Bank
"""

# fmt: off
INCIDENTS = (
    regression("enter", "A new entry gets the end of the parsed date range, which is the next day.", SERVER,
               ["2025-03-15"], "serialisation.py", 'parse_date(json_entry.get("date", ""))[0]',
               'parse_date(json_entry.get("date", ""))[1]', at="li.transaction"),
    regression("enter", "The server reads a posting's account under the wrong key.", SERVER, ["keyerror"],
               "serialisation.py", 'account=posting["account"]', 'account=posting["name"]', at="Stored"),
    regression("report", "An account's own balance enters the tree with the wrong sign.", SERVER, ["-650"],
               "core/tree.py", "node.balance.add_inventory(balance)", "node.balance.add_inventory(-balance)",
               at="650.00"),
    regression("report", "The time filter builds its range with the two ends swapped.", SERVER,
               ["end date needs to be after begin date"], "core/filters.py", "DateRange(begin, end)",
               "DateRange(end, begin)", at="650.00"),
    regression("receipt", "The folder for a document is made without its parents.", SERVER,
               ["no such file or directory"], "json_api.py",
               "mkdir(parents=True, exist_ok=True)\n    upload.save(filepath)\n\n    if",
               "mkdir(exist_ok=True)\n    upload.save(filepath)\n\n    if", at="toBeOK"),
    app_fault("permissions", "enter", "A checkout left the ledger read-only.", SERVER, ["permission denied"],
              before=f"chmod 444 {LEDGER}", at="Stored"),
    app_fault("configuration", "report", "Fava still runs with --incognito after a demonstration.", SERVER,
              ["x,xxx.xx", "incognito"], also=["setup"], edit=Edit(START, "--prefix", "--incognito --prefix"),
              at="2,010.00"),
    app_fault("missing_file", "report", "Last year's ledger, which the main one includes, was not deployed.", SERVER,
              ["does not match any files", "2024.beancount"], also=["setup"], before="rm data/2024.beancount",
              at="2,010.00"),
    app_fault("disk_full", "receipt", "The volume that holds the documents is full.", (*SERVER, "disk"),
              ["no space left"], before="mount -t tmpfs -o size=16k tmpfs data/documents/Expenses", at="toBeOK"),
    app_fault("proxy", "report", "A rule for another site's assets makes nginx look for Fava's scripts on disk.", PROXY,
              ["app.js"], edit=in_site(r"location ~ \.js$ { root /srv/www; expires 7d; }"), at="2,010.00"),
    app_fault("proxy", "enter", "nginx allows an address one write a minute, and a monitor has used it.", PROXY,
              ["limiting requests", "503"], at="Stored",
              edit=Edit(NGINX, "server { listen 127.0.0.1:8080; server_name _;",
                        'map $request_method $writer { GET ""; default $remote_addr; }\n'
                        "  limit_req_zone $writer zone=writes:1m rate=1r/m;\n"
                        "  server { listen 127.0.0.1:8080; server_name _; limit_req zone=writes;"),
              after="curl -s -o /dev/null -X POST 127.0.0.1:8080/login"),
    app_fault("proxy", "receipt", "nginx cannot write the folder in which it buffers large bodies.", PROXY,
              ["permission denied"], edit=in_site("client_body_temp_path /srv/tmp/bodies;"),
              after="chmod 500 tmp/bodies", at="toBeOK"),
    app_fault("crash", "enter", "Fava is killed, as by the kernel when memory runs out, while the form is open.",
              (*SERVER, "5000"), ["connection refused", "502"], after="(seen api/narrations; stop fava KILL) &",
              at="Stored"),
    wrong_test("ambiguous_locator", "enter", "The test looks for Account in the whole page, which has several.",
               ["strict mode", "resolved to"], "form.getByPlaceholder('Account').first()",
               "page.getByPlaceholder('Account')", at="Expenses:Materials"),
    wrong_test("wrong_expectation", "report", "The test expects the amount with a currency that the table leaves out.",
               ['received: "990.00', '"990.00 "'], "'990.00'", "'990.00 EUR'", at="990.00"),
    wrong_test("api_misuse", "enter", "The test uses selectOption on a text field that only suggests accounts.",
               ["not a <select>"], "fill('Assets:Bank')", "selectOption('Assets:Bank')", at="Assets:Bank"),
    wrong_test("wrong_data", "receipt", "The test files the receipt under an account that the ledger does not have.",
               ["not a valid account"], "account: 'Expenses:Tools:Kiln'", "account: 'Expenses:Supplies'", at="toBeOK"),
    test_fault("leftover_data", "receipt", "An earlier run has uploaded a receipt of the same name.",
               ["already exists"], also=["setup"], at="toBeOK",
               before="mkdir -p data/documents/Expenses/Tools/Kiln && cd $_ && echo scan > '2025-02-03 kiln.pdf'"),
    test_fault("stale_test", "report", "The report was renamed to 'Balances'.", ["balances"], at="Balance Sheet",
               edit=Edit("static/app.js", 'derived(() => _("Balance Sheet"))', 'derived(() => _("Balances"))')),
    setup_fault("viewport", "report", "The job runs at a phone's width, where the sidebar is folded away.",
                ["outside of the viewport"], also=["test"], at="Balance Sheet",
                edit=Edit(RUNNER, "locale:", "viewport: { width: 390, height: 800 }, locale:")),
    setup_fault("wrong_address", "enter", "The runner's base address has the port of the developer's own server.",
                ["err_connection_refused"], edit=Edit(RUNNER, ":8080", ":5001"), at="goto"),
    harmless("report", "The ledger has a failed balance check and an unknown plug-in, which Fava lists as errors.",
             before=f"""printf '%s\\n' 'plugin "studio.vat"' '2025-03-01 balance Assets:Bank 9.00 EUR' >> {LEDGER}"""),
)
# fmt: on

APP = App(
    name="fava",
    url="http://books.test:8080",
    debian="libmagic1",
    install=f"{sys.executable} -m pip install --target . fava==1.30.16 beancount==3.2.3",
    source="fava",
    files={
        START: f"PYTHONPATH=/srv/fava exec {sys.executable} -S -u -m fava.cli -H 127.0.0.1 --prefix /books {LEDGER}",
        "/srv/ledger/main.beancount": MAIN,
        "/srv/ledger/2024.beancount": LAST_YEAR,
    },
    site="location / { proxy_pass http://127.0.0.1:5000; proxy_set_header Host $http_host; }",
    services=(Service("fava", 5000, f"sh {START}"),),
    create="cp ledger/* data; mkdir -p data/documents/Expenses",
    seed="",
    bystanders=("favicon",),
    incidents=INCIDENTS,
)
