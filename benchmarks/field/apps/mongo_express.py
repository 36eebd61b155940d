"""mongo-express: Express pages with Swig templates, jQuery and CodeMirror in minified bundles, over MongoDB."""

from model import (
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

START = "/srv/etc/start.sh"
MONGOD = "/srv/mongo_express/mongodb/bin/mongod -f /srv/etc/mongod.conf"
MONGO = "node mongo_express/admin.js"
SERVER = ("mongo-express", "mongo_express", "data.test", "8081")
PAGE = (*SERVER, "frontend", "browser")
DATABASE = ("mongod", "database", "27017")
# Steps that several faults break.
OPENED, ADDED, UPDATED, FOUND = "Viewing Collection", "Document added", "Document updated", "Elin Berg"
DELETED = "Document deleted"

# fmt: off
INCIDENTS = (
    regression("add", "The check of a document answers in JSON, and the page still compares with a word.", PAGE,
               ['{"valid":true}', "invalid json"], "lib/routes/document.js", "res.send('Valid')",
               "res.json({ valid: true })", at=ADDED),
    regression("add", "The form's id was changed, so the script submits nothing.", PAGE,
               ["newdocumentform", "checkvalid"], "lib/views/collection.html", 'id="addDocumentForm"',
               'id="newDocumentForm"', at=ADDED),
    regression("edit", "The update passes the whole document where the driver wants an operator.", SERVER,
               ["requires atomic operators"], "lib/routes/document.js", "{ $set: docBSON }", "docBSON", at=UPDATED),
    regression("edit", "The page's settings name the base address differently than the bundles read it.", PAGE,
               ["undefinedcheckvalid"], "lib/views/layout.html", "baseHref: '", "baseUrl: '", at=UPDATED),
    regression("find", "A number in a search is cut to an integer.", SERVER, ["no documents found", "value=42.5"],
               "lib/routes/collection.js", "return Number(value);", "return parseInt(value, 10);", at=FOUND),
    regression("find", "A nested object is no longer written as JSON, which the page's script parses.", PAGE,
               ["[object object]", "not valid json"], "lib/filters.js", "JSON.stringify(input, null, 2)",
               "String(input)", at="Malmo"),
    regression("sort", "A heading's attribute was renamed, so the script sends the form without an order.", PAGE,
               ["data-field", "orders?key=&value="], "lib/views/collection.html", 'data-column="{{column}}"',
               'data-field="{{column}}"', at="Lena Vogt"),
    regression("report", "The pipeline's limit is read from an option that does not exist.", SERVER,
               ["$limit stage", "expected a number"], "lib/routes/collection.js", "$limit: queryOptions.limit",
               "$limit: queryOptions.pageSize", at="toHaveCount(3)"),
    regression("export", "The rows are no longer flattened, so a nested field has no column of its own.", SERVER,
               ['"address"', r'address\"', "expcsv"], "lib/csv.js", "flat(current, { safe: true })",
               "flat(current, { safe: true, maxDepth: 1 })", at="address.city"),
    regression("remove", "The filter of the deletion names id instead of _id, so it matches nothing.", SERVER,
               ["document deleted!"], "lib/routes/document.js", "deleteOne(req.document)",
               "deleteOne({ id: req.document._id })", at="toHaveCount(0)"),
    app_fault("dependency_down", "sort", "MongoDB was killed, as when memory runs out.", DATABASE,
              ["econnrefused", "mongoserverselectionerror"], also=["setup"], at=OPENED, after="stop mongod KILL"),
    app_fault("permissions", "remove", "The app's database user was left with the right to read only.",
              DATABASE + SERVER, ["not authorized"], also=["setup"], at=DELETED,
              after=f"""{MONGO} 'shop.command({{ updateUser: "express", roles: ["read"] }})'"""),
    app_fault("schema", "edit", "A new validator of the collection does not know the status 'shipped'.",
              DATABASE + SERVER, ["failed validation"], also=["setup", "test"], at=UPDATED,
              after=f"""{MONGO} 'shop.command({{ collMod: "orders",
                        validator: {{ status: {{ $in: ["new", "packed", "sent"] }} }} }})'"""),
    app_fault("lock", "add", "A backup locked MongoDB against writes, and never unlocked it.", DATABASE,
              ["no writes are allowed", "fsyncunlock"], also=["setup"], at=ADDED,
              after=f"{MONGO} 'admin.command({{ fsync: 1, lock: true }})'"),
    app_fault("configuration", "edit", "The app was started in its read-only mode.", SERVER,
              ["viewing document", "readonly"], also=["setup"], at="Editing Document",
              edit=Edit(START, "NODE_ENV=", "ME_CONFIG_OPTIONS_READONLY=true NODE_ENV=")),
    app_fault("proxy", "report", "nginx's limit on requests is too low for one page, and turns its scripts away.",
              PROXY, ["limiting requests", "503"], also=["setup"], at="'Query'",
              before="sed -i 's|^http {|& limit_req_zone $binary_remote_addr zone=ui:1m rate=10r/m;|' etc/nginx.conf",
              edit=in_site("limit_req zone=ui burst=5 nodelay;")),
    app_fault("proxy", "remove", "nginx hides the session's cookie, so the message after a redirect is lost.",
              PROXY + SERVER, ["cookie"], also=["setup"], at=DELETED, edit=in_site("proxy_hide_header Set-Cookie;")),
    wrong_test("wrong_test_data", "add", "The test's document lacks a comma.", ["invalid json", "unexpected token"],
               '"new", total', '"new" total', at=ADDED),
    wrong_test("missing_step", "find", "The test leaves the type at String, and searches a number.",
               ["type=s", "no documents found"], "  await page.getByRole('combobox').selectOption('Number');\n", "",
               at=FOUND),
    wrong_test("wrong_locator", "edit", "The test fills the text area that the editor hides and replaces.",
               ["not visible", "codemirror"], "locator('.CodeMirror').getByText('packed').dblclick()",
               "locator('#document').fill('{ status: \"shipped\" }')", at="#document"),
    wrong_test("ambiguous_locator", "export", "Three links begin with 'Export'.", ["strict mode", "3 elements"],
               "'Export --csv'", "'Export'", at="'Export'"),
    wrong_test("wrong_expectation", "export", "The test forgets the line of headings.", ["received length: 13"],
               "toHaveLength(13)", "toHaveLength(12)", at="toHaveLength"),
    test_fault("stale_test", "report", "The tab 'Advanced' was reworded to 'Query editor'.", ["query editor"],
               at="'Advanced'", edit=Edit("lib/views/collection.html", "  Advanced</a>", "  Query editor</a>")),
    setup_fault("leftover_data", "add", "An earlier try of the test left its order, and numbers are unique.",
                ["e11000", "duplicate key"], also=["test"], at=ADDED,
                after=f"""{MONGO} 'shop.collection("orders").insertOne({{ number: 2001,
                          customer: "Noor Haddad" }})'"""),
    setup_fault("bad_credentials", "find", "The site's password was changed, and the tests have the old one.",
                ["401", "unauthorized"], also=["test"], at=OPENED, edit=Edit(START, "paper-crane-9", "tin-lantern-3")),
    setup_fault("wrong_address", "sort", "The base address has the port of MongoDB instead of the site's.",
                ["27017", "native driver port"], also=["test"], at=OPENED, edit=Edit(RUNNER, ":8080", ":27017")),
    harmless("edit", "The editor's theme is missing, and an old exporter keeps failing to sign in to MongoDB.",
             edit=Edit(START, "NODE_ENV=", "ME_CONFIG_OPTIONS_EDITORTHEME=nightowl NODE_ENV="),
             after=f"(while sleep 2; do {MONGO} 0 exporter || true; done) > /dev/null 2>&1 &"),
)
# fmt: on

APP = App(
    name="mongo_express",
    url="http://data.test:8080",
    debian="curl",
    # Later releases on npm lack the built bundles.
    install="""
        npm install --prefix . --ignore-scripts --no-audit --no-fund mongo-express@1.0.0
        micromamba create -q -y --always-copy -p "$PWD/mongodb" -c conda-forge mongodb=7.0.34
    """,
    source="node_modules/mongo-express",
    files={
        START: """
export ME_CONFIG_MONGODB_URL='mongodb://express:shop-db-5@127.0.0.1/shop?serverSelectionTimeoutMS=3000'
export ME_CONFIG_BASICAUTH_USERNAME=support ME_CONFIG_BASICAUTH_PASSWORD=paper-crane-9 VCAP_APP_HOST=127.0.0.1
NODE_ENV=production exec node /srv/mongo_express/node_modules/mongo-express/app.js
""",
        "/srv/etc/mongod.conf": """
net: { bindIp: 127.0.0.1, unixDomainSocket: { enabled: false } }
security: { authorization: enabled }
setParameter: { diagnosticDataCollectionEnabled: false }
storage:
  dbPath: /srv/data
  wiredTiger: { engineConfig: { cacheSizeGB: 0.25, configString: "log=(file_max=1MB,prealloc=false)" } }
""",
        "/srv/mongo_express/admin.js": """const [, , code, user = 'root'] = process.argv;
const client = new (require('mongodb').MongoClient)(`mongodb://${user}:root-db-1@127.0.0.1`);
const [admin, shop] = [client.db('admin'), client.db('shop')];
client.connect().then(() => eval(code)).then(() => process.exit());
""",
        "/srv/mongo_express/seed.js": """const { MongoClient } = require('mongodb');

const orders = [
  ['Ana Silva', 'sent', 25, 'Porto'], ['Bo Chen', 'new', 310, 'Leiden'], ['Chidi Okafor', 'packed', 61, 'Leeds'],
  ['Dana Weiss', 'new', 14, 'Graz'], ['Elin Berg', 'sent', 42.5, 'Malmo'], ['Femi Ade', 'packed', 30, 'Cork'],
  ['Gus Novak', 'sent', 120, 'Brno'], ['Hana Sato', 'new', 77, 'Lyon'], ['Ivo Petrov', 'sent', 19, 'Varna'],
  ['Jo Marsh', 'sent', 54, 'Bath'], ['Kai Lund', 'new', 88, 'Aarhus'], ['Lena Vogt', 'sent', 6, 'Ulm'],
].map(([customer, status, total, city], n) => ({ number: 1001 + n, customer, status, total, address: { city } }));
(async () => {
  const first = await MongoClient.connect('mongodb://127.0.0.1', { serverSelectionTimeoutMS: 120000 });
  await first.db('admin').command({ createUser: 'root', pwd: 'root-db-1', roles: ['root'] });
  const shop = (await MongoClient.connect('mongodb://root:root-db-1@127.0.0.1')).db('shop');
  await shop.command({ createUser: 'express', pwd: 'shop-db-5', roles: ['readWrite'] });
  await shop.collection('orders').insertMany(orders);
  await shop.collection('orders').createIndex({ number: 1 }, { unique: true });
  process.exit();
})();
""",
    },
    site="location / { proxy_pass http://127.0.0.1:8081; proxy_set_header Host $http_host; }",
    services=(Service("mongod", 27017, MONGOD), Service("mongo-express", 8081, f"bash {START}")),
    create=f"""
        {MONGOD} > tmp/mongod.log &
        node mongo_express/seed.js
        kill $! && wait
    """,
    seed="",
    bystanders=("favicon", "nightowl", "exporter"),
    incidents=INCIDENTS,
)
