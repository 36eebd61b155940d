# Everyday changes to every service, among which the others go out.
changes:
  - service: accounts
    summary: Finish last week's ticket (#1290)
    edits:
      - file: market/services/accounts.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: accounts
    summary: Next step of the plan (#1527)
    edits:
      - file: market/services/accounts.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def index_customers(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON customers (email)")

  - service: accounts
    summary: Adjust as discussed (#1436)
    edits:
      - file: market/services/accounts.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def mend_customers(ctx: Context) -> None:
              await ctx.db.run("UPDATE customers SET email = lower(email), street = trim(street) WHERE email <> lower(email)")

  - service: accounts
    summary: Housekeeping (#1250)
    edits:
      - file: market/services/accounts.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=45)
          async def prune_customers(ctx: Context) -> None:
              await ctx.db.run("DELETE FROM customers WHERE last_seen < now() - interval '10 years'")

  - service: accounts
    summary: Minor update (#1496)
    edits:
      - file: market/services/accounts.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM customers WHERE email = $1 LIMIT 20", ctx.params["value"])

  - service: accounts
    summary: Follow up on the review (#1715)
    edits:
      - file: market/services/accounts.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=50)
          async def share_customers_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT email) AS count FROM customers")
              await ctx.cache.set("summary:customers", row, 120)

  - service: accounts
    summary: Merge the feature branch (#1570)
    edits:
      - file: market/services/accounts.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("POST /exports")
          async def export_customers(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT email FROM customers LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"customers": values})

  - service: ads
    summary: Pay off some debt (#1617)
    edits:
      - file: market/services/ads.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: ads
    summary: Sprint work (#1459)
    edits:
      - file: market/services/ads.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def index_campaigns(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON products (category)")

  - service: ads
    summary: Adjust as discussed (#1601)
    edits:
      - file: market/services/ads.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def mend_campaigns(ctx: Context) -> None:
              await ctx.db.run("UPDATE products SET description = trim(description) WHERE description LIKE ' %'")

  - service: ads
    summary: Work from the backlog (#1865)
    edits:
      - file: market/services/ads.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=45)
          async def prune_campaigns(ctx: Context) -> None:
              for key in await ctx.cache.keys("campaigns:*"):
                  await ctx.cache.delete(key)

  - service: ads
    summary: Work from the backlog (#1733)
    edits:
      - file: market/services/ads.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM products WHERE category = $1 LIMIT 20", ctx.params["value"])

  - service: ads
    summary: Finish last week's ticket (#1510)
    edits:
      - file: market/services/ads.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=50)
          async def share_campaigns_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT category) AS count FROM products")
              await ctx.cache.set("summary:campaigns", row, 120)

  - service: ads
    summary: Finish last week's ticket (#1667)
    edits:
      - file: market/services/ads.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("POST /exports")
          async def export_campaigns(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT category FROM products LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"campaigns": values})

  - service: cart
    summary: Small improvements (#1336)
    edits:
      - file: market/services/cart.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: cart
    summary: Pay off some debt (#1834)
    edits:
      - file: market/services/cart.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def index_cart_lines(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON products (sku)")

  - service: cart
    summary: Follow up on planning (#1350)
    edits:
      - file: market/services/cart.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def mend_cart_lines(ctx: Context) -> None:
              await ctx.db.run("UPDATE reservations SET quantity = 0 WHERE quantity < 0")

  - service: cart
    summary: Address feedback (#1524)
    edits:
      - file: market/services/cart.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=45)
          async def prune_cart_lines(ctx: Context) -> None:
              for key in await ctx.cache.keys("cart_lines:*"):
                  await ctx.cache.delete(key)

  - service: cart
    summary: Pay off some debt (#1224)
    edits:
      - file: market/services/cart.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM products WHERE sku = $1 LIMIT 20", ctx.params["value"])

  - service: cart
    summary: Follow up on planning (#1373)
    edits:
      - file: market/services/cart.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=50)
          async def share_cart_lines_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT sku) AS count FROM products")
              await ctx.cache.set("summary:cart_lines", row, 120)

  - service: cart
    summary: Housekeeping (#1438)
    edits:
      - file: market/services/cart.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("POST /exports")
          async def export_cart_lines(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT sku FROM products LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"cart_lines": values})

  - service: catalog
    summary: Work from the backlog (#1376)
    edits:
      - file: market/services/catalog.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: catalog
    summary: Pay off some debt (#1367)
    edits:
      - file: market/services/catalog.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def index_products(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON products (name)")

  - service: catalog
    summary: Address feedback (#1506)
    edits:
      - file: market/services/catalog.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def mend_products(ctx: Context) -> None:
              await ctx.db.run("UPDATE products SET category = trim(category), weight_grams = abs(weight_grams) WHERE weight_grams < 0")

  - service: catalog
    summary: Merge the feature branch (#1507)
    edits:
      - file: market/services/catalog.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=45)
          async def prune_products(ctx: Context) -> None:
              await ctx.db.run("DELETE FROM products WHERE NOT listed AND sku IS NULL")

  - service: catalog
    summary: Work from the backlog (#1828)
    edits:
      - file: market/services/catalog.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM products WHERE name = $1 LIMIT 20", ctx.params["value"])

  - service: catalog
    summary: Pay off some debt (#1707)
    edits:
      - file: market/services/catalog.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=50)
          async def share_products_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT name) AS count FROM products")
              await ctx.cache.set("summary:products", row, 120)

  - service: catalog
    summary: Sprint work (#1486)
    edits:
      - file: market/services/catalog.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("POST /exports")
          async def export_products(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT name FROM products LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"products": values})

  - service: checkout
    summary: Finish last week's ticket (#1555)
    edits:
      - file: market/services/checkout.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: checkout
    summary: Requested by the product team (#1202)
    edits:
      - file: market/services/checkout.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def index_orders(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON orders (customer)")

  - service: checkout
    summary: Housekeeping (#1712)
    edits:
      - file: market/services/checkout.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def mend_orders(ctx: Context) -> None:
              await ctx.db.run("UPDATE orders SET status = lower(status) WHERE status <> lower(status)")

  - service: checkout
    summary: Follow up on the review (#1553)
    edits:
      - file: market/services/checkout.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=45)
          async def prune_orders(ctx: Context) -> None:
              await ctx.db.run("DELETE FROM order_lines WHERE quantity = 0")

  - service: checkout
    summary: Next step of the plan (#1628)
    edits:
      - file: market/services/checkout.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM orders WHERE customer = $1 LIMIT 20", ctx.params["value"])

  - service: checkout
    summary: Housekeeping (#1580)
    edits:
      - file: market/services/checkout.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=50)
          async def share_orders_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT customer) AS count FROM orders")
              await ctx.cache.set("summary:orders", row, 120)

  - service: checkout
    summary: Requested by the product team (#1749)
    edits:
      - file: market/services/checkout.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("POST /exports")
          async def export_orders(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT customer FROM orders LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"orders": values})

  - service: currency
    summary: Housekeeping (#1655)
    edits:
      - file: market/services/currency.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: currency
    summary: Pay off some debt (#1449)
    edits:
      - file: market/services/currency.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def index_rates(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON rates (code)")

  - service: currency
    summary: Small improvements (#1774)
    edits:
      - file: market/services/currency.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def mend_rates(ctx: Context) -> None:
              await ctx.db.run("UPDATE rates SET code = upper(code) WHERE code <> upper(code)")

  - service: currency
    summary: Follow up on planning (#1501)
    edits:
      - file: market/services/currency.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=45)
          async def prune_rates(ctx: Context) -> None:
              await ctx.db.run("DELETE FROM rates WHERE rate <= 0")

  - service: currency
    summary: Follow up on the review (#1503)
    edits:
      - file: market/services/currency.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM rates WHERE code = $1 LIMIT 20", ctx.params["value"])

  - service: currency
    summary: Housekeeping (#1386)
    edits:
      - file: market/services/currency.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=50)
          async def share_rates_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT code) AS count FROM rates")
              await ctx.cache.set("summary:rates", row, 120)

  - service: currency
    summary: Next step of the plan (#1374)
    edits:
      - file: market/services/currency.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("POST /exports")
          async def export_rates(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT code FROM rates LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"rates": values})

  - service: fulfilment
    summary: Next step of the plan (#1257)
    edits:
      - file: market/services/fulfilment.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: fulfilment
    summary: Sprint work (#1843)
    edits:
      - file: market/services/fulfilment.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def index_parcels(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON orders (status)")

  - service: fulfilment
    summary: Finish last week's ticket (#1803)
    edits:
      - file: market/services/fulfilment.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def mend_parcels(ctx: Context) -> None:
              await ctx.db.run("UPDATE orders SET status = 'shipped' WHERE status = 'sent'")

  - service: fulfilment
    summary: Minor update (#1402)
    edits:
      - file: market/services/fulfilment.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=45)
          async def prune_parcels(ctx: Context) -> None:
              await ctx.db.run("DELETE FROM reservations WHERE id IN (SELECT id FROM orders WHERE status = 'cancelled')")

  - service: fulfilment
    summary: Housekeeping (#1209)
    edits:
      - file: market/services/fulfilment.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM orders WHERE status = $1 LIMIT 20", ctx.params["value"])

  - service: fulfilment
    summary: Small improvements (#1288)
    edits:
      - file: market/services/fulfilment.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=50)
          async def share_parcels_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT status) AS count FROM orders")
              await ctx.cache.set("summary:parcels", row, 120)

  - service: fulfilment
    summary: Sprint work (#1215)
    edits:
      - file: market/services/fulfilment.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("POST /exports")
          async def export_parcels(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT status FROM orders LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"parcels": values})

  - service: importer
    summary: Follow up on the review (#1829)
    edits:
      - file: market/services/importer.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: importer
    summary: Requested by the product team (#1422)
    edits:
      - file: market/services/importer.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.migration
          async def index_articles(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON stock (sku)")

  - service: importer
    summary: Work from the backlog (#1318)
    edits:
      - file: market/services/importer.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.migration
          async def mend_articles(ctx: Context) -> None:
              await ctx.db.run("UPDATE stock SET on_hand = 0 WHERE on_hand < 0")

  - service: importer
    summary: Finish last week's ticket (#1665)
    edits:
      - file: market/services/importer.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.job(seconds=45)
          async def prune_articles(ctx: Context) -> None:
              await ctx.db.run("DELETE FROM stock WHERE sku = ''")

  - service: importer
    summary: Address feedback (#1811)
    edits:
      - file: market/services/importer.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM stock WHERE sku = $1 LIMIT 20", ctx.params["value"])

  - service: importer
    summary: Finish last week's ticket (#1455)
    edits:
      - file: market/services/importer.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.job(seconds=50)
          async def share_articles_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT sku) AS count FROM stock")
              await ctx.cache.set("summary:articles", row, 120)

  - service: importer
    summary: Housekeeping (#1293)
    edits:
      - file: market/services/importer.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.route("POST /exports")
          async def export_articles(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT sku FROM stock LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"articles": values})

  - service: inventory
    summary: Follow up on the review (#1722)
    edits:
      - file: market/services/inventory.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: inventory
    summary: Finish last week's ticket (#1674)
    edits:
      - file: market/services/inventory.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def index_reservations(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON reservations (sku)")

  - service: inventory
    summary: Housekeeping (#1345)
    edits:
      - file: market/services/inventory.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def mend_reservations(ctx: Context) -> None:
              await ctx.db.run("UPDATE stock SET buffer = 0 WHERE buffer IS NULL")

  - service: inventory
    summary: Address feedback (#1721)
    edits:
      - file: market/services/inventory.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=45)
          async def prune_reservations(ctx: Context) -> None:
              await ctx.db.run("DELETE FROM reservations WHERE sku IS NULL")

  - service: inventory
    summary: Housekeeping (#1476)
    edits:
      - file: market/services/inventory.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM reservations WHERE sku = $1 LIMIT 20", ctx.params["value"])

  - service: inventory
    summary: Requested by the product team (#1769)
    edits:
      - file: market/services/inventory.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=50)
          async def share_reservations_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT sku) AS count FROM reservations")
              await ctx.cache.set("summary:reservations", row, 120)

  - service: inventory
    summary: Minor update (#1681)
    edits:
      - file: market/services/inventory.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("POST /exports")
          async def export_reservations(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT sku FROM reservations LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"reservations": values})

  - service: loyalty
    summary: Sprint work (#1454)
    edits:
      - file: market/services/loyalty.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: loyalty
    summary: Small improvements (#1325)
    edits:
      - file: market/services/loyalty.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.migration
          async def index_members(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON customers (tier)")

  - service: loyalty
    summary: Adjust as discussed (#1258)
    edits:
      - file: market/services/loyalty.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.migration
          async def mend_members(ctx: Context) -> None:
              await ctx.db.run("UPDATE customers SET tier = 'basic' WHERE tier IS NULL")

  - service: loyalty
    summary: Follow up on planning (#1216)
    edits:
      - file: market/services/loyalty.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.job(seconds=45)
          async def prune_members(ctx: Context) -> None:
              await ctx.db.run("DELETE FROM watchers WHERE email NOT LIKE '%@%'")

  - service: loyalty
    summary: Next step of the plan (#1365)
    edits:
      - file: market/services/loyalty.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM customers WHERE tier = $1 LIMIT 20", ctx.params["value"])

  - service: loyalty
    summary: Follow up on the review (#1421)
    edits:
      - file: market/services/loyalty.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.job(seconds=50)
          async def share_members_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT tier) AS count FROM customers")
              await ctx.cache.set("summary:members", row, 120)

  - service: loyalty
    summary: Small improvements (#1458)
    edits:
      - file: market/services/loyalty.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.route("POST /exports")
          async def export_members(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT tier FROM customers LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"members": values})

  - service: mailer
    summary: Minor update (#1321)
    edits:
      - file: market/services/mailer.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: mailer
    summary: Finish last week's ticket (#1227)
    edits:
      - file: market/services/mailer.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.migration
          async def index_receipts(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON receipts (order_id)")

  - service: mailer
    summary: Sprint work (#1248)
    edits:
      - file: market/services/mailer.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.migration
          async def mend_receipts(ctx: Context) -> None:
              await ctx.db.run("UPDATE customers SET newsletter = false WHERE email LIKE '%.invalid'")

  - service: mailer
    summary: Requested by the product team (#1204)
    edits:
      - file: market/services/mailer.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.job(seconds=45)
          async def prune_receipts(ctx: Context) -> None:
              await ctx.db.run("DELETE FROM receipts WHERE order_id = ''")

  - service: mailer
    summary: Housekeeping (#1249)
    edits:
      - file: market/services/mailer.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM receipts WHERE order_id = $1 LIMIT 20", ctx.params["value"])

  - service: mailer
    summary: Housekeeping (#1348)
    edits:
      - file: market/services/mailer.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.job(seconds=50)
          async def share_receipts_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT order_id) AS count FROM receipts")
              await ctx.cache.set("summary:receipts", row, 120)

  - service: mailer
    summary: Pay off some debt (#1676)
    edits:
      - file: market/services/mailer.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.route("POST /exports")
          async def export_receipts(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT order_id FROM receipts LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"receipts": values})

  - service: payment
    summary: Address feedback (#1280)
    edits:
      - file: market/services/payment.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: payment
    summary: Minor update (#1723)
    edits:
      - file: market/services/payment.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def index_payments(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON orders (id)")

  - service: payment
    summary: Follow up on the review (#1650)
    edits:
      - file: market/services/payment.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def mend_payments(ctx: Context) -> None:
              await ctx.db.run("UPDATE orders SET total_cents = abs(total_cents) WHERE total_cents < 0")

  - service: payment
    summary: Adjust as discussed (#1360)
    edits:
      - file: market/services/payment.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=45)
          async def prune_payments(ctx: Context) -> None:
              await ctx.db.run("DELETE FROM orders WHERE status = 'declined'")

  - service: payment
    summary: Housekeeping (#1491)
    edits:
      - file: market/services/payment.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM orders WHERE id = $1 LIMIT 20", ctx.params["value"])

  - service: payment
    summary: Next step of the plan (#1696)
    edits:
      - file: market/services/payment.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=50)
          async def share_payments_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT id) AS count FROM orders")
              await ctx.cache.set("summary:payments", row, 120)

  - service: payment
    summary: Minor update (#1895)
    edits:
      - file: market/services/payment.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("POST /exports")
          async def export_payments(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT id FROM orders LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"payments": values})

  - service: pricing
    summary: Finish last week's ticket (#1845)
    edits:
      - file: market/services/pricing.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: pricing
    summary: Minor update (#1575)
    edits:
      - file: market/services/pricing.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def index_prices(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON prices (id)")

  - service: pricing
    summary: Address feedback (#1855)
    edits:
      - file: market/services/pricing.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def mend_prices(ctx: Context) -> None:
              await ctx.db.run("UPDATE prices SET markdown = 0 WHERE markdown > 90")

  - service: pricing
    summary: Work from the backlog (#1390)
    edits:
      - file: market/services/pricing.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=45)
          async def prune_prices(ctx: Context) -> None:
              await ctx.db.run("DELETE FROM prices WHERE list_cents IS NULL")

  - service: pricing
    summary: Small improvements (#1439)
    edits:
      - file: market/services/pricing.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM prices WHERE id = $1 LIMIT 20", ctx.params["value"])

  - service: pricing
    summary: Work from the backlog (#1377)
    edits:
      - file: market/services/pricing.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=50)
          async def share_prices_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT id) AS count FROM prices")
              await ctx.cache.set("summary:prices", row, 120)

  - service: pricing
    summary: Small improvements (#1664)
    edits:
      - file: market/services/pricing.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("POST /exports")
          async def export_prices(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT id FROM prices LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"prices": values})

  - service: promotions
    summary: Merge the feature branch (#1704)
    edits:
      - file: market/services/promotions.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: promotions
    summary: Work from the backlog (#1690)
    edits:
      - file: market/services/promotions.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def index_watchers(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON watchers (product_id)")

  - service: promotions
    summary: Minor update (#1286)
    edits:
      - file: market/services/promotions.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def mend_watchers(ctx: Context) -> None:
              await ctx.db.run("UPDATE prices SET announced_cents = list_cents WHERE announced_cents IS NULL")

  - service: promotions
    summary: Pay off some debt (#1281)
    edits:
      - file: market/services/promotions.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=45)
          async def prune_watchers(ctx: Context) -> None:
              await ctx.db.run("DELETE FROM watchers WHERE product_id NOT IN (SELECT id FROM products)")

  - service: promotions
    summary: Sprint work (#1736)
    edits:
      - file: market/services/promotions.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM watchers WHERE product_id = $1 LIMIT 20", ctx.params["value"])

  - service: promotions
    summary: Work from the backlog (#1292)
    edits:
      - file: market/services/promotions.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=50)
          async def share_watchers_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT product_id) AS count FROM watchers")
              await ctx.cache.set("summary:watchers", row, 120)

  - service: promotions
    summary: Follow up on planning (#1594)
    edits:
      - file: market/services/promotions.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("POST /exports")
          async def export_watchers(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT product_id FROM watchers LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"watchers": values})

  - service: recommendation
    summary: Pay off some debt (#1453)
    edits:
      - file: market/services/recommendation.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: recommendation
    summary: Minor update (#1484)
    edits:
      - file: market/services/recommendation.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def index_pairings(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON order_lines (sku)")

  - service: recommendation
    summary: Minor update (#1223)
    edits:
      - file: market/services/recommendation.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def mend_pairings(ctx: Context) -> None:
              await ctx.db.run("UPDATE sales SET units = 0 WHERE units IS NULL")

  - service: recommendation
    summary: Next step of the plan (#1741)
    edits:
      - file: market/services/recommendation.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=45)
          async def prune_pairings(ctx: Context) -> None:
              for key in await ctx.cache.keys("pairings:*"):
                  await ctx.cache.delete(key)

  - service: recommendation
    summary: Next step of the plan (#1844)
    edits:
      - file: market/services/recommendation.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM order_lines WHERE sku = $1 LIMIT 20", ctx.params["value"])

  - service: recommendation
    summary: Adjust as discussed (#1604)
    edits:
      - file: market/services/recommendation.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=50)
          async def share_pairings_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT sku) AS count FROM order_lines")
              await ctx.cache.set("summary:pairings", row, 120)

  - service: recommendation
    summary: Small improvements (#1840)
    edits:
      - file: market/services/recommendation.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("POST /exports")
          async def export_pairings(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT sku FROM order_lines LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"pairings": values})

  - service: reports
    summary: Work from the backlog (#1778)
    edits:
      - file: market/services/reports.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: reports
    summary: Minor update (#1566)
    edits:
      - file: market/services/reports.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def index_figures(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON sales (sku)")

  - service: reports
    summary: Pay off some debt (#1813)
    edits:
      - file: market/services/reports.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def mend_figures(ctx: Context) -> None:
              await ctx.db.run("UPDATE sales SET units = abs(units) WHERE units < 0")

  - service: reports
    summary: Follow up on the review (#1849)
    edits:
      - file: market/services/reports.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=45)
          async def prune_figures(ctx: Context) -> None:
              await ctx.db.run("DELETE FROM order_lines WHERE order_id IS NULL")

  - service: reports
    summary: Adjust as discussed (#1289)
    edits:
      - file: market/services/reports.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM sales WHERE sku = $1 LIMIT 20", ctx.params["value"])

  - service: reports
    summary: Work from the backlog (#1548)
    edits:
      - file: market/services/reports.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=50)
          async def share_figures_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT sku) AS count FROM sales")
              await ctx.cache.set("summary:figures", row, 120)

  - service: reports
    summary: Follow up on the review (#1306)
    edits:
      - file: market/services/reports.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("POST /exports")
          async def export_figures(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT sku FROM sales LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"figures": values})

  - service: reviews
    summary: Pay off some debt (#1341)
    edits:
      - file: market/services/reviews.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: reviews
    summary: Small improvements (#1504)
    edits:
      - file: market/services/reviews.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def index_reviews(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON reviews (product_id)")

  - service: reviews
    summary: Minor update (#1260)
    edits:
      - file: market/services/reviews.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def mend_reviews(ctx: Context) -> None:
              await ctx.db.run("UPDATE reviews SET stars = least(stars, 5) WHERE stars > 5")

  - service: reviews
    summary: Adjust as discussed (#1239)
    edits:
      - file: market/services/reviews.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=45)
          async def prune_reviews(ctx: Context) -> None:
              await ctx.db.run("DELETE FROM reviews WHERE text = ''")

  - service: reviews
    summary: Minor update (#1850)
    edits:
      - file: market/services/reviews.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM reviews WHERE product_id = $1 LIMIT 20", ctx.params["value"])

  - service: reviews
    summary: Next step of the plan (#1424)
    edits:
      - file: market/services/reviews.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=50)
          async def share_reviews_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT product_id) AS count FROM reviews")
              await ctx.cache.set("summary:reviews", row, 120)

  - service: reviews
    summary: Housekeeping (#1229)
    edits:
      - file: market/services/reviews.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("POST /exports")
          async def export_reviews(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT product_id FROM reviews LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"reviews": values})

  - service: risk
    summary: Requested by the product team (#1666)
    edits:
      - file: market/services/risk.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: risk
    summary: Housekeeping (#1200)
    edits:
      - file: market/services/risk.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.migration
          async def index_suspects(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON customers (street)")

  - service: risk
    summary: Housekeeping (#1708)
    edits:
      - file: market/services/risk.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.migration
          async def mend_suspects(ctx: Context) -> None:
              await ctx.db.run("UPDATE customers SET restricted = true WHERE email LIKE '%@spam.example'")

  - service: risk
    summary: Requested by the product team (#1631)
    edits:
      - file: market/services/risk.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.job(seconds=45)
          async def prune_suspects(ctx: Context) -> None:
              for key in await ctx.cache.keys("suspects:*"):
                  await ctx.cache.delete(key)

  - service: risk
    summary: Finish last week's ticket (#1434)
    edits:
      - file: market/services/risk.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM customers WHERE street = $1 LIMIT 20", ctx.params["value"])

  - service: risk
    summary: Requested by the product team (#1483)
    edits:
      - file: market/services/risk.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.job(seconds=50)
          async def share_suspects_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT street) AS count FROM customers")
              await ctx.cache.set("summary:suspects", row, 120)

  - service: risk
    summary: Address feedback (#1354)
    edits:
      - file: market/services/risk.py
        find: |
          service = Service(traced=False)
        replace: |
          service = Service(traced=False)


          @service.route("POST /exports")
          async def export_suspects(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT street FROM customers LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"suspects": values})

  - service: search
    summary: Work from the backlog (#1396)
    edits:
      - file: market/services/search.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: search
    summary: Address feedback (#1368)
    edits:
      - file: market/services/search.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def index_terms(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON products (description)")

  - service: search
    summary: Address feedback (#1534)
    edits:
      - file: market/services/search.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.migration
          async def mend_terms(ctx: Context) -> None:
              await ctx.db.run("UPDATE products SET name = trim(name) WHERE name <> trim(name)")

  - service: search
    summary: Next step of the plan (#1569)
    edits:
      - file: market/services/search.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=45)
          async def prune_terms(ctx: Context) -> None:
              await ctx.db.run("DELETE FROM reviews WHERE product_id IS NULL")

  - service: search
    summary: Requested by the product team (#1494)
    edits:
      - file: market/services/search.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM products WHERE description = $1 LIMIT 20", ctx.params["value"])

  - service: search
    summary: Merge the feature branch (#1370)
    edits:
      - file: market/services/search.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.job(seconds=50)
          async def share_terms_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT description) AS count FROM products")
              await ctx.cache.set("summary:terms", row, 120)

  - service: search
    summary: Minor update (#1508)
    edits:
      - file: market/services/search.py
        find: |
          service = Service()
        replace: |
          service = Service()


          @service.route("POST /exports")
          async def export_terms(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT description FROM products LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"terms": values})

  - service: shipping
    summary: Pay off some debt (#1446)
    edits:
      - file: market/services/shipping.py
        find: |
          service = Service(workers=6)
        replace: |
          service = Service(workers=6)


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers

  - service: shipping
    summary: Next step of the plan (#1662)
    edits:
      - file: market/services/shipping.py
        find: |
          service = Service(workers=6)
        replace: |
          service = Service(workers=6)


          @service.migration
          async def index_shipments(ctx: Context) -> None:
              await ctx.db.run("CREATE INDEX ON order_lines (order_id)")

  - service: shipping
    summary: Work from the backlog (#1251)
    edits:
      - file: market/services/shipping.py
        find: |
          service = Service(workers=6)
        replace: |
          service = Service(workers=6)


          @service.migration
          async def mend_shipments(ctx: Context) -> None:
              await ctx.db.run("UPDATE products SET weight_grams = 100 WHERE weight_grams IS NULL")

  - service: shipping
    summary: Requested by the product team (#1382)
    edits:
      - file: market/services/shipping.py
        find: |
          service = Service(workers=6)
        replace: |
          service = Service(workers=6)


          @service.job(seconds=45)
          async def prune_shipments(ctx: Context) -> None:
              for key in await ctx.cache.keys("shipments:*"):
                  await ctx.cache.delete(key)

  - service: shipping
    summary: Minor update (#1861)
    edits:
      - file: market/services/shipping.py
        find: |
          service = Service(workers=6)
        replace: |
          service = Service(workers=6)


          @service.route("GET /support/{value}")
          async def look_up(ctx: Context) -> object:
              return await ctx.replica.run("SELECT * FROM order_lines WHERE order_id = $1 LIMIT 20", ctx.params["value"])

  - service: shipping
    summary: Work from the backlog (#1205)
    edits:
      - file: market/services/shipping.py
        find: |
          service = Service(workers=6)
        replace: |
          service = Service(workers=6)


          @service.job(seconds=50)
          async def share_shipments_summary(ctx: Context) -> None:
              row = await ctx.db.one("SELECT count(DISTINCT order_id) AS count FROM order_lines")
              await ctx.cache.set("summary:shipments", row, 120)

  - service: shipping
    summary: Pay off some debt (#1597)
    edits:
      - file: market/services/shipping.py
        find: |
          service = Service(workers=6)
        replace: |
          service = Service(workers=6)


          @service.route("POST /exports")
          async def export_shipments(ctx: Context) -> None:
              values = await ctx.replica.run("SELECT order_id FROM order_lines LIMIT $1", ctx.body["limit"])
              await ctx.post("archive", "/batches", {"shipments": values})

  - service: storefront
    summary: Small improvements (#1479)
    edits:
      - file: market/services/storefront.py
        find: |
          service = Service(public=True)
        replace: |
          service = Service(public=True)


          @service.route("GET /ready")
          async def ready(ctx: Context) -> bool:
              return bool(await ctx.cache.redis.ping()) and service.busy < service.workers
