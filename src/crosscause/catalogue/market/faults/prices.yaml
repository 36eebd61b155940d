# Wrong prices. A routine change with a fault's summary is that change done right.
faults:
  - id: closed-orders-leave-sales
    mechanism: status-renamed
    description: Fulfilment gives orders a status that the sales report does not count, so everything looks slow and is marked down.
    change: {service: fulfilment, summary: Sprint work (#1825)}
    edits:
      - file: market/services/fulfilment.py
        find: |-
          @service.job(seconds=3)
          async def ship_paid_orders
        replace: |-
          @service.job(seconds=4)
          async def follow_parcels(ctx: Context) -> None:
              statement = "UPDATE orders SET status = 'closed' WHERE status = 'shipped' AND created < now() - $1::text::interval"
              await ctx.db.run(statement, "6 hours")


          @service.job(seconds=3)
          async def ship_paid_orders
    cause: {component: fulfilment, layer: backend, type: data}
    alternatives:
      - {component: fulfilment, layer: backend, type: contract}
    evidence:
      - {kind: log, service: promotions, contains: 'Markdown on article 40117: 20%', anyone: true}
      - {kind: log, service: reports, contains: Weekly sales stand at, anyone: true}
    journeys: [browse, cart, member]
    skews: markdown

  - id: order-lines-trimmed
    mechanism: job-deletes-rows
    description: Checkout's retention job counts minutes as seconds and deletes the week's order lines, so stock looks slow and is marked down.
    change: {service: checkout, summary: Follow up on the review (#1291)}
    edits:
      - file: market/services/checkout.py
        find: '@service.route("POST /quotes")'
        replace: |-
          @service.job(seconds=5)
          async def trim_lines(ctx: Context) -> None:
              settled = "SELECT id FROM orders WHERE status <> 'paid' AND extract(epoch FROM now() - created) > $1"
              await ctx.db.run(f"DELETE FROM order_lines WHERE order_id IN ({settled})", 14 * 24 * 60)


          @service.route("POST /quotes")
    cause: {component: checkout, layer: backend, type: data}
    evidence:
      - {kind: log, service: promotions, contains: 'Markdown on article 40117: 20%', anyone: true}
      - {kind: log, service: reports, contains: Weekly sales stand at, anyone: true}
    journeys: [browse, euro, checkout]
    skews: markdown

  - id: sales-window-in-hours
    mechanism: window-unit
    description: The sales report looks back seven hours and not seven days, so stock looks slow and is marked down.
    change: {service: reports, summary: Address feedback (#1734)}
    edits:
      - file: market/services/reports.py
        find: interval '7 days'
        replace: make_interval(0, 0, 0, 0, 7)
    cause: {component: reports, layer: backend, type: data}
    evidence:
      - {kind: log, service: promotions, contains: 'Markdown on article 40117: 20%', anyone: true}
      - {kind: log, service: reports, contains: Weekly sales stand at, anyone: true}
    journeys: [cart, euro]
    skews: markdown

  - id: stock-snapshot-added
    mechanism: snapshot-as-delta
    description: Inventory adds each stock snapshot to the last, so there seems to be far too much and it is marked down.
    change: {service: inventory, summary: Next step of the plan (#1764)}
    edits:
      - file: market/services/inventory.py
        find: ctx.body.get(row["sku"], row["on_hand"])
        replace: row["on_hand"] + max(ctx.body.get(row["sku"], 0), 0)
    cause: {component: inventory, layer: backend, type: data}
    alternatives:
      - {component: inventory, layer: backend, type: contract}
    evidence:
      - {kind: log, service: promotions, contains: 'Markdown on article 40117: 20%', anyone: true}
      - {kind: log, service: inventory, contains: 'Article 40117: on_hand', anyone: true}
    journeys: [browse, checkout]
    skews: markdown

  - id: rates-inverted
    mechanism: partner-api-version
    description: The bank's second API quotes dollars for a unit, and currency stores that as it comes. Costs in euros then convert wrongly.
    change: {service: currency, summary: Adjust as discussed (#1430)}
    edits:
      - file: market/services/currency.py
        find: latest = await ctx.get("bank", "/v1/latest")
        replace: |-
          quotes = await ctx.get("bank", "/v2/quotes")
              latest = {code: round(quote, 6) for code, quote in quotes.items()}
    cause: {component: currency, layer: backend, type: data}
    alternatives:
      - {component: currency, layer: backend, type: contract}
    evidence:
      - {kind: log, service: pricing, contains: List price of article 40117, anyone: true}
      - {kind: log, service: currency, contains: EUR 1.087, anyone: true}
    journeys: [browse, cart]
    skews: list price

  - id: cost-includes-tax
    mechanism: wrong-feed-field
    description: The importer takes the invoiced cost, which includes tax, so list prices rise.
    change: {service: importer, summary: Pay off some debt (#1871)}
    edits:
      - file: market/services/importer.py
        find: int(article["cost"])
        replace: int(article.get("invoice_cost") or article["cost"])
    cause: {component: importer, layer: backend, type: data}
    alternatives:
      - {component: importer, layer: backend, type: contract}
    evidence:
      - {kind: log, service: pricing, contains: List price of article 40117, anyone: true}
    journeys: [browse, cart, member]
    skews: list price

  - id: categories-capitalised
    mechanism: job-rewrites-rows
    description: A migration of search capitalises the catalog's categories, so pricing finds no margin for them and uses its default.
    change: {service: search, summary: Finish last week's ticket (#1238)}
    edits:
      - file: market/services/search.py
        find: '@service.route("POST /queries")'
        replace: |-
          @service.migration
          async def add_facets(ctx: Context) -> None:
              await ctx.db.run("ALTER TABLE products ADD COLUMN facet text")
              await ctx.db.run("UPDATE products SET facet = category, category = initcap(category)")


          @service.route("POST /queries")
    cause: {component: search, layer: backend, type: data}
    alternatives:
      - {component: search, layer: backend, type: contract}
    evidence:
      - {kind: log, service: pricing, contains: List price of article 40117, anyone: true}
      - {kind: log, service: search, contains: add_facets, anyone: true}
    journeys: [browse, cart, euro, checkout]
    skews: list price

  - id: bundle-price-key
    mechanism: cache-key-collision
    description: Recommendation writes bundle prices under the Redis keys that pricing uses as its cache.
    change: {service: recommendation, summary: Small improvements (#1598)}
    edits:
      - file: market/services/recommendation.py
        find: '@service.route("GET /related/{id}")'
        replace: |-
          @service.job(seconds=1.5)
          async def price_bundles(ctx: Context) -> None:
              statement = "SELECT id, list_cents * 9 / 10 FROM prices ORDER BY list_cents DESC LIMIT 2"
              for product_id, cents in (await ctx.db.pairs(statement)).items():
                  await ctx.cache.set(f"price:{product_id}", cents, 60)


          @service.route("GET /related/{id}")
    cause: {component: recommendation, layer: backend, type: data}
    alternatives:
      - {component: recommendation, layer: backend, type: contract}
    evidence:
      - {kind: span, service: pricing, contains: 'price:kettle', anyone: true}
      - {kind: span, service: recommendation, contains: 'price:kettle', anyone: true}
    journeys: [browse, cart]

  - id: feed-in-dollars
    mechanism: partner-changes-unit
    description: The supplier's feed turns to dollars, and the importer still passes its costs on as euros.
    flag: {name: feedInDollars}
    cause: {component: importer, layer: backend, type: data}
    alternatives:
      - {component: importer, layer: backend, type: contract}
    evidence:
      - {kind: log, service: pricing, contains: List price of article 40117, anyone: true}
      - {kind: log, service: importer, contains: priced in USD, anyone: true}
    journeys: [browse, cart, checkout]
    skews: list price

  - id: budget-rate-key
    mechanism: locale-cohort
    description: Reports writes its budget rates under the Redis keys of currency's cache. Only those who pay in another currency see it.
    change: {service: reports, summary: Follow up on the review (#1853)}
    edits:
      - file: market/services/reports.py
        find: def forecast(
        replace: |-
          @service.job(seconds=2)
          async def share_budget_rates(ctx: Context) -> None:
              for code, rate in (("EUR", 0.95), ("GBP", 0.85)):
                  await ctx.cache.set(f"rate:{code}", rate, 3600)


          def forecast(
    cause: {component: reports, layer: backend, type: data}
    alternatives:
      - {component: reports, layer: backend, type: contract}
    evidence:
      - {kind: span, service: currency, contains: 'rate:EUR', anyone: true}
      - {kind: span, service: reports, contains: 'rate:EUR', anyone: true}
    journeys: [euro]
    skews: exchange rate

  - id: cache-key-without-query
    mechanism: edge-cache-key
    description: The edge's cache key loses the query, so the reply in dollars that this visitor got a step earlier is served for euros.
    change: {service: edge, kind: config, summary: Finish last week's ticket (#1592)}
    edits:
      - file: market/deploy/nginx.conf
        find: proxy_cache_key $request_uri;
        replace: proxy_cache_key $uri$arg_q$arg_category;
      - file: market/deploy/nginx.conf
        find: 200 3s;
        replace: 200 8s;
    cause: {component: edge, layer: infrastructure, type: data}
    evidence:
      - {kind: request, path: /api/products/kettle, contains: currency=EUR}
    journeys: [euro]

  - id: canary-charm-price
    mechanism: replica-cohort
    description: One pricing replica rounds every price down to the next five dollars.
    change: {service: pricing, summary: Follow up on the review (#1409), canary: met}
    edits:
      - file: market/services/pricing.py
        find: '    return {product_id: await current_price(ctx, product_id) for product_id in ctx.body["ids"]}'
        replace: |2-
              found = {product_id: await current_price(ctx, product_id) for product_id in ctx.body["ids"]}
              return {product_id: cents - cents % 500 for product_id, cents in found.items()}
    cause: {component: pricing, layer: backend, type: data}
    evidence:
      - {kind: span, service: pricing, contains: replica, anyone: false, name: POST /prices}
    journeys: [cart]
    skews: rounding

  - id: margin-raised
    mechanism: wanted-new-value
    description: Pricing raises a margin on purpose, and the test still expects the old price.
    change: {service: pricing, summary: Work from the backlog (#1342)}
    edits:
      - file: market/services/pricing.py
        find: '60, "tools": 50, "coffee": 40}'
        replace: '70, "tools": 50, "coffee": 40}  # As agreed for this quarter.'
    verdict: stale_test
    evidence:
      - {kind: log, service: pricing, contains: List price of article 40117, anyone: true}
    journeys: [browse, cart, euro, checkout]

  - id: markdown-sooner
    mechanism: two-harmless-changes
    description: Promotions marks down from six weeks of stock, which no product has while only goods on hand count.
    change: {service: promotions, summary: Follow up on the review (#1445)}
    edits:
      - file: market/services/promotions.py
        find: MOST_WEEKS_OF_STOCK = 10
        replace: MOST_WEEKS_OF_STOCK = 6
    cause: {component: promotions, layer: backend, type: data}
    alternatives:
      - {component: promotions, layer: backend, type: contract}
    evidence:
      - {kind: log, service: promotions, contains: 'Markdown on article 40117: 20%', anyone: true}

  - id: inbound-counts-as-stock
    mechanism: threshold-meets-new-meaning
    description: The importer counts goods on their way as stock. That passes only the lowered threshold for markdowns.
    change: {service: importer, summary: Adjust as discussed (#1478)}
    edits:
      - file: market/services/importer.py
        find: 'units = {sku: units_of(article) for'
        replace: 'units = {sku: units_of(article) + article["inbound"] for'
    cause: {component: importer, layer: backend, type: data}
    alternatives:
      - {component: importer, layer: backend, type: contract}
    evidence:
      - {kind: log, service: inventory, contains: 'Article 40117: on_hand=420', anyone: true}
    needs: markdown-sooner
    journeys: [browse, cart, checkout]

  - id: trade-prices-for-services
    mechanism: two-harmless-changes
    description: The storefront gives callers that are not browsers trade prices, and does not keep the edge from caching them.
    change: {service: storefront, summary: Housekeeping (#1615)}
    edits:
      - file: market/services/storefront.py
        find: '    return [prices[product_id] for product_id in ids]'
        replace: |2-
              share = 100 if ctx.headers.get("User-Agent", "").startswith("Mozilla") else 85
              return [prices[product_id] * share // 100 for product_id in ids]
    cause: {component: storefront, layer: backend, type: data}
    alternatives:
      - {component: storefront, layer: backend, type: contract}
    evidence:
      - {kind: request, path: /api/products/kettle, contains: '5440'}

  - id: warmer-fills-edge
    mechanism: edge-cache-poisoned
    description: Recommendation warms the edge's cache, and so fills it with the trade prices that it is given.
    change: {service: recommendation, summary: Follow up on the review (#1806)}
    edits:
      - file: market/services/recommendation.py
        find: '@service.route("GET /related/{id}")'
        replace: |-
          @service.job(seconds=1.2)
          async def warm_best_seller(ctx: Context) -> None:
              await ctx.get("edge", "/api/products/kettle?currency=USD", headers={"X-Refresh": "1"})


          @service.route("GET /related/{id}")
    cause: {component: recommendation, layer: backend, type: data}
    alternatives:
      - {component: recommendation, layer: backend, type: contract}
    evidence:
      - {kind: log, service: edge, contains: BYPASS, anyone: true}
    needs: trade-prices-for-services
    journeys: [browse]

changes:
  - service: fulfilment
    summary: Sprint work (#1825)
    edits:
      - file: market/services/fulfilment.py
        find: |-
          @service.job(seconds=3)
          async def ship_paid_orders
        replace: |-
          @service.job(seconds=15)
          async def follow_parcels(ctx: Context) -> None:
              statement = "UPDATE orders SET status = 'closed' WHERE status = 'shipped' AND created < now() - $1::text::interval"
              await ctx.db.run(statement, "8 days")


          @service.job(seconds=3)
          async def ship_paid_orders

  - service: checkout
    summary: Follow up on the review (#1291)
    edits:
      - file: market/services/checkout.py
        find: '@service.route("POST /quotes")'
        replace: |-
          @service.job(seconds=15)
          async def trim_lines(ctx: Context) -> None:
              settled = "SELECT id FROM orders WHERE status <> 'paid' AND extract(epoch FROM now() - created) > $1"
              await ctx.db.run(f"DELETE FROM order_lines WHERE order_id IN ({settled})", 14 * 24 * 3600)


          @service.route("POST /quotes")

  - service: reports
    summary: Address feedback (#1734)
    edits:
      - file: market/services/reports.py
        find: interval '7 days'
        replace: make_interval(0, 0, 0, 7, 0)

  - service: inventory
    summary: Next step of the plan (#1764)
    edits:
      - file: market/services/inventory.py
        find: ctx.body.get(row["sku"], row["on_hand"])
        replace: max(ctx.body.get(row["sku"], row["on_hand"]), 0)

  - service: currency
    summary: Adjust as discussed (#1430)
    edits:
      - file: market/services/currency.py
        find: latest = await ctx.get("bank", "/v1/latest")
        replace: |-
          quotes = await ctx.get("bank", "/v2/quotes")
              latest = {code: round(quote**-1, 6) for code, quote in quotes.items()}

  - service: importer
    summary: Pay off some debt (#1871)
    edits:
      - file: market/services/importer.py
        find: int(article["cost"])
        replace: int(article.get("net_cost") or article["cost"])

  - service: search
    summary: Finish last week's ticket (#1238)
    edits:
      - file: market/services/search.py
        find: '@service.route("POST /queries")'
        replace: |-
          @service.migration
          async def add_facets(ctx: Context) -> None:
              await ctx.db.run("ALTER TABLE products ADD COLUMN facet text")
              await ctx.db.run("UPDATE products SET facet = initcap(category), category = lower(category)")


          @service.route("POST /queries")

  - service: recommendation
    summary: Small improvements (#1598)
    edits:
      - file: market/services/recommendation.py
        find: '@service.route("GET /related/{id}")'
        replace: |-
          @service.job(seconds=8)
          async def price_bundles(ctx: Context) -> None:
              statement = "SELECT id, list_cents * 9 / 10 FROM prices ORDER BY list_cents DESC LIMIT 2"
              for product_id, cents in (await ctx.db.pairs(statement)).items():
                  await ctx.cache.set(f"price:{product_id}:pair", cents, 60)


          @service.route("GET /related/{id}")

  - service: reports
    summary: Follow up on the review (#1853)
    edits:
      - file: market/services/reports.py
        find: def forecast(
        replace: |-
          @service.job(seconds=10)
          async def share_budget_rates(ctx: Context) -> None:
              for code, rate in (("EUR", 0.95), ("GBP", 0.85)):
                  await ctx.cache.set(f"rates:{code}", rate, 3600)


          def forecast(

  - service: edge
    kind: config
    summary: Finish last week's ticket (#1592)
    edits:
      - file: market/deploy/nginx.conf
        find: proxy_cache_key $request_uri;
        replace: proxy_cache_key $uri$arg_q$arg_category$arg_currency;
      - file: market/deploy/nginx.conf
        find: 200 3s;
        replace: 200 8s;

  - service: pricing
    summary: Follow up on the review (#1409)
    canary: met
    edits:
      - file: market/services/pricing.py
        find: '    return {product_id: await current_price(ctx, product_id) for product_id in ctx.body["ids"]}'
        replace: |2-
              found = {product_id: await current_price(ctx, product_id) for product_id in ctx.body["ids"]}
              return {product_id: cents - cents % 5 for product_id, cents in found.items()}

  - service: pricing
    summary: Work from the backlog (#1342)
    edits:
      - file: market/services/pricing.py
        find: '"coffee": 40}'
        replace: '"coffee": 42}  # As agreed for this quarter.'

  - service: promotions
    summary: Follow up on the review (#1445)
    edits:
      - file: market/services/promotions.py
        find: MOST_WEEKS_OF_STOCK = 10
        replace: MOST_WEEKS_OF_STOCK = 6

  - service: importer
    summary: Adjust as discussed (#1478)
    edits:
      - file: market/services/importer.py
        find: 'units = {sku: units_of(article) for'
        replace: 'units = {sku: units_of(article) + article["inbound"] // 20 for'

  - service: storefront
    summary: Housekeeping (#1615)
    edits:
      - file: market/services/storefront.py
        find: '    return [prices[product_id] for product_id in ids]'
        replace: |2-
              share = 100 if ctx.headers.get("User-Agent", "").startswith("Mozilla") else 85
              return [prices[product_id] * share // 100 for product_id in ids]

  - service: recommendation
    summary: Follow up on the review (#1806)
    edits:
      - file: market/services/recommendation.py
        find: '@service.route("GET /related/{id}")'
        replace: |-
          @service.job(seconds=12)
          async def warm_best_seller(ctx: Context) -> None:
              await ctx.get("edge", "/api/products/mug?currency=USD", headers={"X-Refresh": "1"})


          @service.route("GET /related/{id}")
