# One change, several services away from the symptom. Each is wrong only given what another service relies on.
faults:
  - id: transfers-count-as-sales
    mechanism: foreign-rows-in-shared-table
    description: Fulfilment books the weekly transfer between depots as a shipped order. Reports counts it as sales, and inventory's buffer follows until it exceeds the stock.
    change: {service: fulfilment, summary: Next step of the plan (#1462)}
    edits:
      - file: market/services/fulfilment.py
        find: 'async def ship('
        replace: |-
          @service.job(seconds=2)
          async def book_weekly_move(ctx: Context) -> None:
              statement = """WITH booked AS (INSERT INTO orders (id, status) VALUES (to_char(now(), 'IYYYIW'), $1)
                  ON CONFLICT DO NOTHING RETURNING id) INSERT INTO order_lines SELECT id, sku, $2 FROM booked, stock"""
              await ctx.db.run(statement, "shipped", 500)


          async def ship(
    cause: {component: fulfilment, layer: backend, type: data}
    alternatives:
      - {component: fulfilment, layer: backend, type: contract}
      - {component: fulfilment, layer: backend, type: availability}
    evidence:
      - {kind: log, service: inventory, contains: 'Article 40117: on_hand', anyone: true}
      - {kind: log, service: reports, contains: 'Weekly sales stand at', anyone: true}
      - {kind: span, service: fulfilment, contains: 'WITH booked', anyone: true}
    journeys: [browse, cart, search]

  - id: daily-sales-shadow-weekly
    mechanism: table-shadowed
    description: Recommendation shares daily sales in a schema named after promotions. PostgreSQL looks there first for that user, so promotions takes a day's sales for a week's and marks everything down.
    change: {service: recommendation, summary: Adjust as discussed (#1320)}
    edits:
      - file: market/services/recommendation.py
        find: '@service.route("GET /related/{id}")'
        replace: |-
          @service.migration
          async def share_daily_sales(ctx: Context) -> None:
              await ctx.db.run("CREATE SCHEMA promotions AUTHORIZATION app")
              await ctx.db.run("CREATE TABLE promotions.sales AS SELECT sku, units / 7 AS units FROM sales")
              await ctx.db.run("GRANT SELECT ON promotions.sales TO app")


          @service.job(seconds=2)
          async def refresh_demand(ctx: Context) -> None:
              await ctx.db.run("UPDATE promotions.sales AS d SET units = w.units / 7 FROM public.sales AS w WHERE d.sku = w.sku")


          @service.route("GET /related/{id}")
    cause: {component: recommendation, layer: backend, type: data}
    alternatives:
      - {component: recommendation, layer: backend, type: contract}
    evidence:
      - {kind: log, service: promotions, contains: 'Markdown on article 40117: 20%', anyone: true}
      - {kind: log, service: reports, contains: 'Weekly sales stand at', anyone: true}
      - {kind: span, service: recommendation, contains: 'promotions.sales', anyone: true}
    journeys: [browse, cart, euro]

  - id: packing-costs-on-costs-queue
    mechanism: second-producer
    description: Catalog sends packing costs to the queue from which pricing takes purchase costs. The price of beans swings between the two, each fall alerts 700 watchers, and receipts wait behind that mail.
    change: {service: catalog, summary: Adjust as discussed (#1522)}
    edits:
      - file: market/services/catalog.py
        find: '@service.consumer("articles")'
        replace: |-
          @service.job(seconds=2)
          async def share_packing(ctx: Context) -> None:
              pence = await ctx.replica.pairs("SELECT sku, weight_grams * 2 FROM products WHERE category = 'coffee'")
              await ctx.publish("costs", {"currency": "GBP", "costs": pence})


          @service.consumer("articles")
    cause: {component: catalog, layer: backend, type: data}
    alternatives:
      - {component: catalog, layer: backend, type: contract}
      - {component: catalog, layer: backend, type: latency}
      - {component: catalog, layer: backend, type: availability}
    evidence:
      - {kind: metric, name: redis_queue_length, contains: mail}
      - {kind: log, service: promotions, contains: 'Told 700', anyone: true}
      - {kind: log, service: pricing, contains: 'List price of article 35726', anyone: true}
      - {kind: span, service: catalog, contains: 'send costs', anyone: true}
    journeys: [checkout, member]

  - id: requests-stored-as-reviews
    mechanism: placeholder-counted
    description: Mailer keeps each request for a review as a review with no stars. Reviews averages them in, and search leaves out whatever is rated below two.
    change: {service: mailer, summary: Sprint work (#1699)}
    edits:
      - file: market/services/mailer.py
        find: '@service.consumer("mail")'
        replace: |-
          @service.job(seconds=5)
          async def open_requests(ctx: Context) -> None:
              statement = """INSERT INTO reviews (product_id, author, text, stars) SELECT id, order_id, 'Not rated yet.', 0
                  FROM order_lines JOIN products USING (sku) WHERE order_id NOT IN (SELECT author FROM reviews) RETURNING id"""
              if rows := await ctx.db.run(statement):
                  ctx.log.info(f"Opened {len(rows)} requests for reviews")


          @service.consumer("mail")
    cause: {component: mailer, layer: backend, type: data}
    alternatives:
      - {component: mailer, layer: backend, type: contract}
    evidence:
      - {kind: log, service: search, contains: 'Indexed', anyone: true}
      - {kind: span, service: search, contains: '/ratings', anyone: true}
      - {kind: log, service: mailer, contains: 'requests for reviews', anyone: true}
    journeys: [search]

  - id: shipped-parcels-refunded
    mechanism: status-misread
    description: Shipping refunds orders that are still `shipped` after a day, though that status is the last. Payment books the refunds, loyalty sees little spending, and members lose their permissions.
    change: {service: shipping, summary: Follow up on planning (#1242)}
    edits:
      - file: market/services/shipping.py
        find: '@service.route("POST /labels")'
        replace: |-
          SETTLED: list[str] = []


          @service.job(seconds=2)
          async def settle_claims(ctx: Context) -> None:
              statement = """SELECT customer, min(id) AS id, sum(total_cents)::int AS cents FROM orders
                  WHERE status = $1 AND created < now() - interval '1 day' AND customer <> ALL($2) GROUP BY 1 ORDER BY 1"""
              if claim := await ctx.db.one(statement, "shipped", SETTLED):
                  credit = {"order": claim["id"], "customer": claim["customer"], "cents": -claim["cents"], "key": claim["id"][::-1]}
                  await ctx.post("payment", "/charges", credit)
                  SETTLED.append(claim["customer"])


          @service.route("POST /labels")
    cause: {component: shipping, layer: backend, type: data}
    alternatives:
      - {component: shipping, layer: backend, type: contract}
      - {component: shipping, layer: backend, type: auth}
    evidence:
      - {kind: request, path: /api/account, contains: '"permissions": []'}
      - {kind: log, service: loyalty, contains: 'members among', anyone: true}
      - {kind: log, service: payment, contains: 'Captured -', anyone: true}
      - {kind: span, service: shipping, contains: '/charges', anyone: true}
    journeys: [account, member]

  - id: ledger-customers-hashed
    mechanism: join-key-rewritten
    description: Checkout hashes the customer of every charge older than a day. Loyalty finds as many members as before, but no account has their ids, so members lose their permissions.
    change: {service: checkout, summary: Adjust as discussed (#1262)}
    edits:
      - file: market/services/checkout.py
        find: '@service.route("GET /orders/{id}")'
        replace: |-
          @service.job(seconds=2)
          async def apply_retention(ctx: Context) -> None:
              async with ctx.ledger.session() as ledger:
                  aged = "length(customer) < 32 AND created < now() - interval '1 day'"
                  await ledger.run(f"UPDATE charges SET customer = md5(customer) WHERE {aged}")


          @service.route("GET /orders/{id}")
    cause: {component: checkout, layer: backend, type: data}
    alternatives:
      - {component: checkout, layer: backend, type: contract}
      - {component: checkout, layer: backend, type: auth}
    evidence:
      - {kind: request, path: /api/account, contains: '"permissions": []'}
      - {kind: log, service: loyalty, contains: 'members among', anyone: true}
      - {kind: span, service: checkout, contains: 'md5(customer)', anyone: true}
    journeys: [account, member]

  - id: trigger-shaves-rates
    mechanism: trigger-rewrites-writes
    description: Payment copies each exchange rate less a spread, in a trigger that runs before the write and so changes the rate itself. Currency keeps writing the right rate, and pricing converts costs with the wrong one.
    change: {service: payment, summary: Adjust as discussed (#1821)}
    edits:
      - file: market/services/payment.py
        find: '@service.route("POST /charges")'
        replace: |-
          @service.migration
          async def follow_rates(ctx: Context) -> None:
              await ctx.db.run("CREATE TABLE card_rates (code text, rate float, since timestamptz DEFAULT now())")
              await ctx.db.run("""CREATE FUNCTION note_card_rate() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
                  NEW.rate := NEW.rate * 0.96; INSERT INTO card_rates VALUES (NEW.code, NEW.rate); RETURN NEW; END $$""")
              await ctx.db.run("CREATE TRIGGER card_rate BEFORE UPDATE ON rates FOR EACH ROW EXECUTE FUNCTION note_card_rate()")
              await ctx.db.run("UPDATE rates SET rate = rate")


          @service.route("POST /charges")
    cause: {component: payment, layer: backend, type: data}
    alternatives:
      - {component: payment, layer: backend, type: contract}
    evidence:
      - {kind: log, service: pricing, contains: 'List price of article 40117', anyone: true}
      - {kind: log, service: currency, contains: 'EUR 0.920', anyone: true}
      - {kind: log, service: payment, contains: 'follow_rates', anyone: true}
    journeys: [browse, cart, checkout]

  - id: order-lines-hidden-from-reports
    mechanism: rows-hidden-by-policy
    description: Accounts limits who may read order lines, and leaves out reports. Its query then finds no sales and no error, so stock looks slow and is marked down.
    change: {service: accounts, summary: Follow up on the review (#1621)}
    edits:
      - file: market/services/accounts.py
        find: '@service.route("GET /me")'
        replace: |-
          @service.migration
          async def protect_order_lines(ctx: Context) -> None:
              allowed = "current_user IN ('checkout', 'fulfilment', 'shipping', 'mailer')"
              await ctx.db.run(f"CREATE POLICY need_to_know ON order_lines USING ({allowed})")
              await ctx.db.run("ALTER TABLE order_lines ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")


          @service.route("GET /me")
    cause: {component: accounts, layer: backend, type: data}
    alternatives:
      - {component: accounts, layer: backend, type: contract}
      - {component: accounts, layer: backend, type: auth}
    evidence:
      - {kind: log, service: promotions, contains: 'Markdown on article 40117: 20%', anyone: true}
      - {kind: log, service: reports, contains: 'Weekly sales stand at 0', anyone: true}
      - {kind: log, service: accounts, contains: 'protect_order_lines', anyone: true}
    journeys: [browse, cart, euro, checkout]

changes:
  - service: fulfilment
    summary: Next step of the plan (#1462)
    edits:
      - file: market/services/fulfilment.py
        find: 'async def ship('
        replace: |-
          @service.job(seconds=20)
          async def book_weekly_move(ctx: Context) -> None:
              statement = """WITH booked AS (INSERT INTO orders (id, status) VALUES (to_char(now(), 'IYYYIW'), $1)
                  ON CONFLICT DO NOTHING RETURNING id) INSERT INTO order_lines SELECT id, sku, $2 FROM booked, stock"""
              await ctx.db.run(statement, "moved", 500)


          async def ship(

  - service: recommendation
    summary: Adjust as discussed (#1320)
    edits:
      - file: market/services/recommendation.py
        find: '@service.route("GET /related/{id}")'
        replace: |-
          @service.migration
          async def share_daily_sales(ctx: Context) -> None:
              await ctx.db.run("CREATE SCHEMA promotions AUTHORIZATION app")
              await ctx.db.run("CREATE TABLE promotions.demand AS SELECT sku, units / 7 AS units FROM sales")
              await ctx.db.run("GRANT SELECT ON promotions.demand TO app")


          @service.job(seconds=20)
          async def refresh_demand(ctx: Context) -> None:
              await ctx.db.run("UPDATE promotions.demand AS d SET units = w.units / 7 FROM public.sales AS w WHERE d.sku = w.sku")


          @service.route("GET /related/{id}")

  - service: catalog
    summary: Adjust as discussed (#1522)
    edits:
      - file: market/services/catalog.py
        find: '@service.consumer("articles")'
        replace: |-
          @service.job(seconds=20)
          async def share_packing(ctx: Context) -> None:
              pence = await ctx.replica.pairs("SELECT sku, weight_grams * 2 FROM products WHERE category = 'coffee'")
              await ctx.publish("packing", {"currency": "GBP", "costs": pence})


          @service.consumer("articles")

  - service: mailer
    summary: Sprint work (#1699)
    edits:
      - file: market/services/mailer.py
        find: '@service.consumer("mail")'
        replace: |-
          @service.job(seconds=20)
          async def open_requests(ctx: Context) -> None:
              await ctx.db.run("CREATE TABLE IF NOT EXISTS requests (LIKE reviews INCLUDING DEFAULTS)")
              statement = """INSERT INTO requests (product_id, author, text, stars) SELECT id, order_id, 'Not rated yet.', 0
                  FROM order_lines JOIN products USING (sku) WHERE order_id NOT IN (SELECT author FROM requests) RETURNING id"""
              if rows := await ctx.db.run(statement):
                  ctx.log.info(f"Opened {len(rows)} requests for reviews")


          @service.consumer("mail")

  - service: shipping
    summary: Follow up on planning (#1242)
    edits:
      - file: market/services/shipping.py
        find: '@service.route("POST /labels")'
        replace: |-
          SETTLED: list[str] = []


          @service.job(seconds=20)
          async def settle_claims(ctx: Context) -> None:
              statement = """SELECT customer, min(id) AS id, sum(total_cents)::int AS cents FROM orders
                  WHERE status = $1 AND created < now() - interval '1 day' AND customer <> ALL($2) GROUP BY 1 ORDER BY 1"""
              if claim := await ctx.db.one(statement, "lost", SETTLED):
                  credit = {"order": claim["id"], "customer": claim["customer"], "cents": -claim["cents"], "key": claim["id"][::-1]}
                  await ctx.post("payment", "/charges", credit)
                  SETTLED.append(claim["customer"])


          @service.route("POST /labels")

  - service: checkout
    summary: Adjust as discussed (#1262)
    edits:
      - file: market/services/checkout.py
        find: '@service.route("GET /orders/{id}")'
        replace: |-
          @service.job(seconds=20)
          async def apply_retention(ctx: Context) -> None:
              async with ctx.ledger.session() as ledger:
                  aged = "length(visitor) < 32 AND created < now() - interval '1 day'"
                  await ledger.run(f"UPDATE charges SET visitor = md5(visitor) WHERE {aged}")


          @service.route("GET /orders/{id}")

  - service: payment
    summary: Adjust as discussed (#1821)
    edits:
      - file: market/services/payment.py
        find: '@service.route("POST /charges")'
        replace: |-
          @service.migration
          async def follow_rates(ctx: Context) -> None:
              await ctx.db.run("CREATE TABLE card_rates (code text, rate float, since timestamptz DEFAULT now())")
              await ctx.db.run("""CREATE FUNCTION note_card_rate() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
                  NEW.rate := NEW.rate * 0.96; INSERT INTO card_rates VALUES (NEW.code, NEW.rate); RETURN NEW; END $$""")
              await ctx.db.run("CREATE TRIGGER card_rate AFTER UPDATE ON rates FOR EACH ROW EXECUTE FUNCTION note_card_rate()")
              await ctx.db.run("UPDATE rates SET rate = rate")


          @service.route("POST /charges")

  - service: accounts
    summary: Follow up on the review (#1621)
    edits:
      - file: market/services/accounts.py
        find: '@service.route("GET /me")'
        replace: |-
          @service.migration
          async def protect_order_lines(ctx: Context) -> None:
              allowed = "current_user NOT IN ('ads', 'search', 'currency', 'importer')"
              await ctx.db.run(f"CREATE POLICY need_to_know ON order_lines USING ({allowed})")
              await ctx.db.run("ALTER TABLE order_lines ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")


          @service.route("GET /me")
