# Carts that lose or gain goods.
faults:
  - id: model-fills-redis
    mechanism: keys-evicted
    description: 'Recommendation''s models grow to fill Redis, which evicts what expires soonest: the carts.'
    change: {service: recommendation, summary: Pay off some debt (#1542)}
    edits:
      - file: market/services/recommendation.py
        find: 'model = {"features": await ctx.get("catalog", "/products")}'
        replace: |-
          model = {"features": await ctx.get("catalog", "/products")}
              model["weights"] = [[0.0] * 12288 for _ in model["features"]]
    cause: {component: recommendation, layer: backend, type: data}
    alternatives:
      - {component: recommendation, layer: backend, type: availability}
    evidence:
      - {kind: span, service: cart, contains: db.hit=False, anyone: false}
      - {kind: metric, name: redis_evicted_keys_total}
      - {kind: span, service: recommendation, contains: 'model:', anyone: true}
    journeys: [cart, checkout]

  - id: previews-fill-redis
    mechanism: keys-evicted-by-a-victim
    description: Catalog adds large previews to its list. Recommendation stores that list every second, and Redis evicts the carts.
    change: {service: catalog, summary: Small improvements (#1638)}
    edits:
      - file: market/services/catalog.py
        find: '    return list(map(presented, await ctx.replica.run("SELECT * FROM products WHERE listed ORDER BY position")))'
        replace: |2-
              rows = await ctx.replica.run("SELECT * FROM products WHERE listed ORDER BY position")
              return [presented(row) | {"preview": "00" * 176 * 176} for row in rows]
    cause: {component: catalog, layer: backend, type: data}
    alternatives:
      - {component: catalog, layer: backend, type: availability}
    evidence:
      - {kind: span, service: cart, contains: db.hit=False, anyone: false}
      - {kind: metric, name: redis_evicted_keys_total}
      - {kind: span, service: recommendation, contains: 'model:', anyone: true}
    journeys: [cart, member]

  - id: guest-keys-swept
    mechanism: job-deletes-keys
    description: Accounts sweeps away all keys of visitors who are not signed in, and with them their carts.
    change: {service: accounts, summary: Follow up on planning (#1822)}
    edits:
      - file: market/services/accounts.py
        find: '@service.route("POST /sessions")'
        replace: |-
          @service.job(seconds=1)
          async def sweep_guests(ctx: Context) -> None:
              known = {key[-16:] for key in await ctx.cache.keys("visit:*")}
              for key in await ctx.cache.keys("*:????????????????"):
                  if key[-16:] not in known and await ctx.cache.redis.ttl(key) < SESSION_SECONDS:
                      await ctx.cache.redis.unlink(key)


          @service.route("POST /sessions")
    cause: {component: accounts, layer: backend, type: data}
    alternatives:
      - {component: accounts, layer: backend, type: availability}
    evidence:
      - {kind: span, service: cart, contains: db.hit=False, anyone: false}
      - {kind: span, service: accounts, contains: '*:????', anyone: true}
    journeys: [cart, checkout]

  - id: sign-in-doubles-cart
    mechanism: earlier-step
    description: Signing in adds the guest's cart to itself. The total is wrong four steps later.
    change: {service: accounts, summary: Follow up on the review (#1748)}
    edits:
      - file: market/services/accounts.py
        find: '    ctx.log.info(f"Signed in'
        replace: |2-
              await ctx.call("cart", "POST", "/lines", await ctx.get("cart", "/lines"))
              ctx.log.info(f"Signed in
    cause: {component: accounts, layer: backend, type: data}
    alternatives:
      - {component: accounts, layer: backend, type: contract}
    evidence:
      - {kind: request, path: /api/quote}
      - {kind: span, service: cart, contains: caller=accounts, anyone: false, name: POST /lines}
    journeys: [member]
    skews: quantity

  - id: edge-retries-writes
    mechanism: two-harmless-changes
    description: The edge sends a slow request for the cart again to the other replica. None is that slow.
    change: {service: edge, kind: config, summary: Next step of the plan (#1487)}
    edits:
      - file: market/deploy/nginx.conf
        find: proxy_next_upstream error;
        replace: |-
          proxy_next_upstream error timeout non_idempotent;
                      proxy_read_timeout 1800ms;
    cause: {component: edge, layer: infrastructure, type: data}
    alternatives:
      - {component: edge, layer: infrastructure, type: latency}
    evidence:
      - {kind: log, service: edge, contains: upstream timed out, anyone: true}

  - id: first-check-is-slow
    mechanism: retried-write
    description: Inventory's first check for a visitor takes two seconds. The edge sends the request again, and both add to the cart.
    change: {service: inventory, summary: Follow up on planning (#1296)}
    edits:
      - file: market/services/inventory.py
        find: |
          async def check(ctx: Context) -> None:
        replace: |
          async def check(ctx: Context) -> None:
              if await ctx.cache.count(f"checked:{ctx.visitor}:{min(ctx.body)}", 600) == 1:
                  await ctx.post("warehouse", "/counts", ctx.body)
    cause: {component: inventory, layer: backend, type: data}
    alternatives:
      - {component: inventory, layer: backend, type: latency}
    evidence:
      - {kind: span, service: inventory, contains: /counts, anyone: false}
    needs: edge-retries-writes
    journeys: [cart, checkout]

  - id: scripts-cached-long
    mechanism: two-harmless-changes
    description: The edge keeps scripts for ten minutes, and they have not changed.
    change: {service: edge, kind: config, summary: Sprint work (#1344)}
    edits:
      - file: market/deploy/nginx.conf
        find: proxy_cache_valid 200 2s;
        replace: proxy_cache_valid 200 10m;
    cause: {component: edge, layer: infrastructure, type: contract}
    alternatives:
      - {component: edge, layer: infrastructure, type: asset}
      - {component: edge, layer: infrastructure, type: data}
    evidence:
      - {kind: request, path: /static/js/pages/products.js, contains: HIT}

  - id: stock-field-renamed
    mechanism: old-page-new-api
    description: The storefront renames a field in its API and its script together. The edge still serves the old script.
    change: {service: storefront, summary: Pay off some debt (#1528)}
    edits:
      - file: market/services/storefront.py
        find: '{"inStock": stock["available"] > 0}'
        replace: '{"available": stock["available"]}'
      - file: apps/shop/web/js/pages/products.js
        find: product.inStock ? "In stock
        replace: product.available ? "In stock
      - file: apps/shop/web/js/pages/products.js
        find: 'product.inStock ? "" :'
        replace: 'product.available ? "" :'
    cause: {component: storefront, layer: backend, type: contract}
    alternatives:
      - {component: storefront, layer: backend, type: data}
      - {component: storefront, layer: frontend, type: contract}
      - {component: storefront, layer: frontend, type: data}
    evidence:
      - {kind: request, path: /api/products/kettle, contains: '"available"'}
    needs: scripts-cached-long
    journeys: [browse, cart]

changes:
  - service: recommendation
    summary: Pay off some debt (#1542)
    edits:
      - file: market/services/recommendation.py
        find: 'model = {"features": await ctx.get("catalog", "/products")}'
        replace: |-
          model = {"features": await ctx.get("catalog", "/products")}
              model["weights"] = [[0.0] * 128 for _ in model["features"]]

  - service: catalog
    summary: Small improvements (#1638)
    edits:
      - file: market/services/catalog.py
        find: '    return list(map(presented, await ctx.replica.run("SELECT * FROM products WHERE listed ORDER BY position")))'
        replace: |2-
              rows = await ctx.replica.run("SELECT * FROM products WHERE listed ORDER BY position")
              return [presented(row) | {"preview": "00" * 12 * 12} for row in rows]

  - service: accounts
    summary: Follow up on planning (#1822)
    edits:
      - file: market/services/accounts.py
        find: '@service.route("POST /sessions")'
        replace: |-
          @service.job(seconds=9)
          async def sweep_guests(ctx: Context) -> None:
              known = {key[-16:] for key in await ctx.cache.keys("visit:*")}
              for key in await ctx.cache.keys("*:????????????????"):
                  if key[-16:] not in known and await ctx.cache.redis.ttl(key) < 0:
                      await ctx.cache.redis.unlink(key)


          @service.route("POST /sessions")

  - service: accounts
    summary: Follow up on the review (#1748)
    edits:
      - file: market/services/accounts.py
        find: '    ctx.log.info(f"Signed in'
        replace: |2-
              await ctx.call("cart", "PUT", "/lines", await ctx.get("cart", "/lines"))
              ctx.log.info(f"Signed in

  - service: edge
    kind: config
    summary: Next step of the plan (#1487)
    edits:
      - file: market/deploy/nginx.conf
        find: proxy_next_upstream error;
        replace: |-
          proxy_next_upstream error timeout non_idempotent;
                      proxy_read_timeout 1800ms;

  - service: inventory
    summary: Follow up on planning (#1296)
    edits:
      - file: market/services/inventory.py
        find: |
          async def check(ctx: Context) -> None:
        replace: |
          async def check(ctx: Context) -> None:
              if await ctx.cache.count(f"checked:{ctx.visitor}:{min(ctx.body)}", 600) == 1:
                  await ctx.post("warehouse", "/signals", ctx.body)

  - service: edge
    kind: config
    summary: Sprint work (#1344)
    edits:
      - file: market/deploy/nginx.conf
        find: proxy_cache_valid 200 2s;
        replace: proxy_cache_valid 200 10m;

  - service: storefront
    summary: Pay off some debt (#1528)
    edits:
      - file: market/services/storefront.py
        find: '{"inStock": stock["available"] > 0}'
        replace: '{"inStock": stock["available"] > 0, "available": stock["available"]}'
      - file: apps/shop/web/js/pages/products.js
        find: product.inStock ? "In stock
        replace: product.available ? "In stock
      - file: apps/shop/web/js/pages/products.js
        find: 'product.inStock ? "" :'
        replace: 'product.available ? "" :'
