# Products that seem to be sold out or gone.
faults:
  - id: holds-never-replaced
    mechanism: leaked-reservations
    description: Cart reserves stock for open carts under a new name each time, so the reservations pile up until the kettle is sold out.
    change: {service: cart, summary: Adjust as discussed (#1225)}
    edits:
      - file: market/services/cart.py
        find: '@service.route("GET /lines")'
        replace: |-
          @service.job(seconds=2)
          async def hold_stock(ctx: Context) -> None:
              carts = (await open_carts(ctx))[:40]
              skus = await ctx.replica.pairs("SELECT id, sku FROM products")
              units = {sku: sum(lines.get(name, 0) for lines in carts) for name, sku in skus.items()}
              await ctx.call("inventory", "PUT", f"/reservations/{int(time.time()):x}", units)


          @service.route("GET /lines")
    cause: {component: cart, layer: backend, type: data}
    alternatives:
      - {component: cart, layer: backend, type: availability}
    evidence:
      - {kind: request, path: /api/products/kettle, contains: '"inStock": false'}
      - {kind: log, service: inventory, contains: Reserved, anyone: true}
    journeys: [browse, cart]

  - id: sales-join-fans-out
    mechanism: join-fan-out
    description: A join in the sales report counts each line many times. Inventory's safety buffer follows it, and exceeds the stock.
    change: {service: reports, summary: Follow up on planning (#1727)}
    edits:
      - file: market/services/reports.py
        find: FROM order_lines JOIN orders ON id = order_id
        replace: |-
          FROM order_lines JOIN orders ON id = order_id
          LEFT JOIN (SELECT customer FROM orders) AS known USING (customer)
    cause: {component: reports, layer: backend, type: data}
    alternatives:
      - {component: reports, layer: backend, type: availability}
    evidence:
      - {kind: log, service: inventory, contains: 'Article 40117: on_hand', anyone: true}
      - {kind: log, service: reports, contains: Weekly sales stand at, anyone: true}
    journeys: [browse, checkout, search]

  - id: first-depot-only
    mechanism: partial-sum
    description: The importer reads only the first depot's stock, and the kettles are in the second.
    change: {service: importer, summary: Housekeeping (#1366)}
    edits:
      - file: market/services/importer.py
        find: int(article["units"])
        replace: int(next(iter(article["depots"]), article["units"]))
    cause: {component: importer, layer: backend, type: data}
    alternatives:
      - {component: importer, layer: backend, type: availability}
      - {component: importer, layer: backend, type: contract}
    evidence:
      - {kind: log, service: inventory, contains: 'Article 40117: on_hand', anyone: true}
    journeys: [cart, search]

  - id: article-numbers-half-widened
    mechanism: half-run-migration
    description: A migration of catalog pads the products' article numbers and fails before it pads the stock's, so no product has stock.
    change: {service: catalog, summary: Housekeeping (#1794)}
    edits:
      - file: market/services/catalog.py
        find: '@service.route("GET /products")'
        replace: |-
          @service.migration
          async def widen_article_numbers(ctx: Context) -> None:
              await ctx.db.run("UPDATE products SET sku = lpad(sku, 7, '0')")
              await ctx.db.run("UPDATE stock SET sku = lpad(sku, 7, 0)")


          @service.route("GET /products")
    cause: {component: catalog, layer: backend, type: data}
    alternatives:
      - {component: catalog, layer: backend, type: contract}
    evidence:
      - {kind: log, service: catalog, contains: Migration widen_article_numbers failed, anyone: true}
    journeys: [browse, member, search]

  - id: feed-first-page-only
    mechanism: lost-page
    description: The importer reads one page of the feed's two, and catalog delists what is missing.
    change: {service: importer, summary: Follow up on planning (#1866)}
    edits:
      - file: market/services/importer.py
        find: '    return await ctx.get("supplier", "/feed")'
        replace: |2-
              pages = [await ctx.get("supplier", f"/feed?page={page}") for page in range(1, 2)]
              return pages[0] | {"articles": [article for page in pages for article in page["articles"]]}
    cause: {component: importer, layer: backend, type: data}
    alternatives:
      - {component: importer, layer: backend, type: availability}
    evidence:
      - {kind: log, service: catalog, contains: listed=False, anyone: true}
      - {kind: log, service: importer, contains: Imported 6, anyone: true}
    journeys: [search, browse]

  - id: ratings-as-shares
    mechanism: scale-changed
    description: Reviews gives ratings as a share of five stars, and search leaves out whatever is rated below two.
    change: {service: reviews, summary: Small improvements (#1659)}
    edits:
      - file: market/services/reviews.py
        find: avg(stars)::float FROM
        replace: (sum(stars) / (5.0 * count(*)))::float FROM
    cause: {component: reviews, layer: backend, type: contract}
    alternatives:
      - {component: reviews, layer: backend, type: data}
    evidence:
      - {kind: log, service: search, contains: Indexed 0, anyone: true}
    journeys: [search]
    harmless_on: [pay]

  - id: buffer-two-weeks
    mechanism: two-harmless-changes
    description: Inventory keeps two weeks of sales in reserve, which leaves enough to sell at the real rate of sales.
    change: {service: inventory, summary: Finish last week's ticket (#1838)}
    edits:
      - file: market/services/inventory.py
        find: BUFFER_WEEKS = 0.5
        replace: BUFFER_WEEKS = 2
    cause: {component: inventory, layer: backend, type: data}
    alternatives:
      - {component: inventory, layer: backend, type: availability}
    evidence:
      - {kind: log, service: inventory, contains: 'Article 40117: on_hand', anyone: true}

  - id: seasonal-forecast
    mechanism: two-safety-margins
    description: Reports multiplies sales for the season. Only with the larger buffer does that exceed the stock.
    change: {service: reports, summary: Minor update (#1807)}
    edits:
      - file: market/services/reports.py
        find: |2
              return units
        replace: |2
              return round(units * 2.5)
    cause: {component: reports, layer: backend, type: data}
    alternatives:
      - {component: reports, layer: backend, type: availability}
    evidence:
      - {kind: log, service: reports, contains: Weekly sales stand at, anyone: true}
    needs: buffer-two-weeks
    journeys: [browse, cart, search]

changes:
  - service: cart
    summary: Adjust as discussed (#1225)
    edits:
      - file: market/services/cart.py
        find: '@service.route("GET /lines")'
        replace: |-
          @service.job(seconds=9)
          async def hold_stock(ctx: Context) -> None:
              carts = (await open_carts(ctx))[:40]
              skus = await ctx.replica.pairs("SELECT id, sku FROM products")
              units = {sku: sum(lines.get(name, 0) for lines in carts) for name, sku in skus.items()}
              await ctx.call("inventory", "PUT", f"/reservations/{int(time.time()) // 86400:x}", units)


          @service.route("GET /lines")

  - service: reports
    summary: Follow up on planning (#1727)
    edits:
      - file: market/services/reports.py
        find: FROM order_lines JOIN orders ON id = order_id
        replace: |-
          FROM order_lines JOIN orders ON id = order_id
          LEFT JOIN (SELECT customer FROM orders GROUP BY 1) AS known USING (customer)

  - service: importer
    summary: Housekeeping (#1366)
    edits:
      - file: market/services/importer.py
        find: int(article["units"])
        replace: int(max(iter(article["depots"]), default=article["units"]))

  - service: catalog
    summary: Housekeeping (#1794)
    edits:
      - file: market/services/catalog.py
        find: '@service.route("GET /products")'
        replace: |-
          @service.migration
          async def widen_article_numbers(ctx: Context) -> None:
              await ctx.db.run("ALTER TABLE products ALTER sku TYPE varchar(7)")
              await ctx.db.run("UPDATE stock SET sku = lpad(sku, 7, 0)")


          @service.route("GET /products")

  - service: importer
    summary: Follow up on planning (#1866)
    edits:
      - file: market/services/importer.py
        find: '    return await ctx.get("supplier", "/feed")'
        replace: |2-
              pages = [await ctx.get("supplier", f"/feed?page={page}") for page in range(1, 3)]
              return pages[0] | {"articles": [article for page in pages for article in page["articles"]]}

  - service: reviews
    summary: Small improvements (#1659)
    edits:
      - file: market/services/reviews.py
        find: avg(stars)::float FROM
        replace: ((sum(stars) + 5.0) / (count(*) + 1))::float FROM

  - service: inventory
    summary: Finish last week's ticket (#1838)
    edits:
      - file: market/services/inventory.py
        find: BUFFER_WEEKS = 0.5
        replace: BUFFER_WEEKS = 2

  - service: reports
    summary: Minor update (#1807)
    edits:
      - file: market/services/reports.py
        find: |2
              return units
        replace: |2
              return round(units * 1.1)
