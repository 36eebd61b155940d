# Orders that fail because another service holds a lock, the connections, the workers or a quota.
faults:
  - id: counts-confirmed-under-lock
    mechanism: lock-held-across-call
    description: The importer keeps the stock rows locked while it waits for the supplier, so inventory cannot reserve.
    change: {service: importer, summary: Pay off some debt (#1518)}
    edits:
      - file: market/services/importer.py
        find: def cost_of(
        replace: |-
          @service.job(seconds=30)
          async def confirm_counts(ctx: Context) -> None:
              async with ctx.db.transaction() as tx:
                  await tx.run("SELECT sku FROM stock ORDER BY sku FOR UPDATE")
                  counts = await tx.pairs("SELECT sku, on_hand FROM stock")
                  await ctx.post("supplier", "/confirmations", counts, seconds=900)


          def cost_of(
    cause: {component: importer, layer: backend, type: availability}
    alternatives:
      - {component: importer, layer: backend, type: latency}
    evidence:
      - {kind: request, path: /api/orders, failed: true}
      - {kind: log, service: postgres, contains: Process holding the lock, anyone: true}
      - {kind: log, service: postgres, contains: user=importer, anyone: true}
    journeys: [checkout, member]

  - id: labels-never-ready
    mechanism: lock-holder-is-a-victim
    description: Shipping asks for freight labels, which never come. Fulfilment waits for one while it holds the stock rows, so inventory cannot reserve.
    change: {service: shipping, summary: Housekeeping (#1379)}
    edits:
      - file: market/services/shipping.py
        find: '{"reference": ctx.body["order"]}'
        replace: '{"reference": ctx.body["order"], "service": "freight" if ctx.body.get("grams", 31_500) > 30_000 else "parcel"}'
    cause: {component: shipping, layer: backend, type: availability}
    alternatives:
      - {component: shipping, layer: backend, type: latency}
      - {component: shipping, layer: backend, type: contract}
    evidence:
      - {kind: log, service: postgres, contains: Process holding the lock, anyone: true}
      - {kind: log, service: postgres, contains: user=fulfilment, anyone: true}
      - {kind: log, service: shipping, contains: No label yet, anyone: true}
    journeys: [checkout, member]

  - id: carrier-quota-spent
    mechanism: quota-behind-a-lock
    description: Reports spends the carrier's quota. Shipping waits for it, fulfilment waits for shipping while it holds the stock rows, and inventory cannot reserve.
    change: {service: reports, summary: Follow up on the review (#1756)}
    edits:
      - file: market/services/reports.py
        find: def forecast(
        replace: |-
          @service.cron(seconds=0.25)
          async def measure_delivery_times(ctx: Context) -> None:
              order = await ctx.db.one("SELECT id FROM orders ORDER BY random() LIMIT 1")
              try:
                  await ctx.get("carrier", f"/parcels/{order['id']}")
              except Exception:
                  return  # The next sample will do.


          def forecast(
    cause: {component: reports, layer: backend, type: rate_limit}
    alternatives:
      - {component: reports, layer: backend, type: availability}
      - {component: reports, layer: backend, type: latency}
    evidence:
      - {kind: log, service: postgres, contains: Process holding the lock, anyone: true}
      - {kind: log, service: shipping, contains: HTTP 429, anyone: true}
      - {kind: span, service: reports, contains: HTTP 429, anyone: true}
    journeys: [checkout, member]

  - id: processor-quota-spent
    mechanism: shared-quota-spent
    description: Risk looks up disputes in bursts, and the card processor blocks the account that payment shares.
    change: {service: risk, summary: Finish last week's ticket (#1237)}
    edits:
      - file: market/services/risk.py
        find: '@service.route("POST /checks")'
        replace: |-
          @service.job(seconds=4)
          async def look_for_disputes(ctx: Context) -> None:
              orders = await ctx.replica.run("SELECT id FROM orders ORDER BY created DESC LIMIT 20")
              calls = [ctx.get("processor", f"/disputes/{order['id']}") for order in orders]
              await asyncio.gather(*calls, return_exceptions=True)


          @service.route("POST /checks")
      - file: market/services/risk.py
        find: from ..runtime.context
        replace: |-
          import asyncio

          from ..runtime.context
    cause: {component: risk, layer: backend, type: rate_limit}
    alternatives:
      - {component: risk, layer: backend, type: availability}
    evidence:
      - {kind: request, path: /api/orders, failed: true}
      - {kind: log, service: payment, contains: HTTP 429, anyone: true}
    journeys: [checkout, member]

  - id: ledger-connections-leak
    mechanism: connection-leak
    description: Loyalty returns early without closing its connection to the ledger, until payment can get none.
    change: {service: loyalty, summary: Minor update (#1745)}
    edits:
      - file: market/services/loyalty.py
        find: '@service.job(seconds=11)'
        replace: |-
          IN_PROGRESS = []


          @service.job(seconds=2)
          async def reward_large_orders(ctx: Context) -> None:
              ledger = await ctx.ledger.connect()
              IN_PROGRESS.append(ledger)
              large = await ledger.run("SELECT customer FROM charges WHERE cents > 100000 AND NOT batched")
              if not large:
                  return
              ctx.log.info(f"{len(large)} orders earn a reward")
              await IN_PROGRESS.pop().close()


          @service.job(seconds=11)
    cause: {component: loyalty, layer: backend, type: availability}
    evidence:
      - {kind: log, service: payment, contains: too many connections, anyone: true}
      - {kind: metric, name: pg_stat_activity_count, contains: ledger}
    journeys: [checkout, member]

  - id: activity-waits-on-bureau
    mechanism: connections-held-by-a-victim
    description: Reviews waits for the bureau's verdict. Each run of risk's job waits for reviews with a ledger connection open, until payment can get none.
    change: {service: reviews, summary: Housekeeping (#1326)}
    edits:
      - file: market/services/reviews.py
        find: |
          async def activity(ctx: Context) -> Json:
        replace: |
          async def activity(ctx: Context) -> Json:
              await ctx.get("bureau", f"/verdicts/{ctx.params['id']}", seconds=900)
    cause: {component: reviews, layer: backend, type: availability}
    alternatives:
      - {component: reviews, layer: backend, type: latency}
    evidence:
      - {kind: log, service: payment, contains: too many connections, anyone: true}
      - {kind: metric, name: pg_stat_activity_count, contains: ledger}
    journeys: [checkout, member]

  - id: estimates-retried
    mechanism: retry-storm
    description: Cart gives up on each delivery estimate before it can come and asks again, which keeps all of shipping's workers busy.
    change: {service: cart, summary: Follow up on the review (#1222)}
    edits:
      - file: market/services/cart.py
        find: '@service.route("GET /lines")'
        replace: |-
          @service.job(seconds=10)
          async def estimate_delivery(ctx: Context) -> None:
              for _ in range(1000):
                  try:
                      route = await ctx.post("shipping", "/estimates", {"country": "US"}, seconds=0.15)
                  except Exception:
                      await asyncio.sleep(0.1)
                  else:
                      return await ctx.cache.set("delivery", route, 600)


          @service.route("GET /lines")
      - file: market/services/cart.py
        find: |
          import time
        replace: |
          import asyncio
          import time
    cause: {component: cart, layer: backend, type: availability}
    alternatives:
      - {component: cart, layer: backend, type: rate_limit}
      - {component: cart, layer: backend, type: latency}
    evidence:
      - {kind: request, path: /api/quote, failed: true}
      - {kind: log, service: shipping, contains: POST /estimates refused, anyone: true}
    journeys: [checkout, member]

  - id: edge-hides-client-address
    mechanism: lost-client-address
    description: The edge passes on the address of the hop before it. All orders seem to come from one address, and risk refuses them.
    change: {service: edge, kind: config, summary: Adjust as discussed (#1490)}
    edits:
      - file: market/deploy/nginx.conf
        find: proxy_set_header X-Client-Address $client;
        replace: |-
          proxy_set_header X-Forwarded-For "";
                  proxy_set_header X-Client-Address $remote_addr;
    cause: {component: edge, layer: infrastructure, type: data}
    alternatives:
      - {component: edge, layer: infrastructure, type: contract}
      - {component: edge, layer: infrastructure, type: rate_limit}
      - {component: edge, layer: infrastructure, type: auth}
    evidence:
      - {kind: request, path: /api/orders, failed: true}
      - {kind: log, service: risk, contains: reject, anyone: true}
    journeys: [checkout, member]

  - id: orders-snapshot-held
    mechanism: two-harmless-changes
    description: Reports keeps a transaction that has read the orders open during a long upload. That blocks no reader or writer.
    change: {service: reports, summary: Adjust as discussed (#1814)}
    edits:
      - file: market/services/reports.py
        find: def forecast(
        replace: |-
          @service.job(seconds=3600)
          async def export_orders(ctx: Context) -> None:
              async with ctx.db.transaction() as tx:
                  totals = await tx.pairs("SELECT id, total_cents FROM orders")
                  await ctx.post("archive", "/exports", totals, seconds=900)


          def forecast(
    cause: {component: reports, layer: backend, type: availability}
    alternatives:
      - {component: reports, layer: backend, type: latency}
    evidence:
      - {kind: log, service: postgres, contains: user=reports, anyone: true}

  - id: points-column-waits
    mechanism: lock-queue
    description: Loyalty alters the orders table, which takes an instant. Behind the open export it waits, and every use of the table queues behind it.
    change: {service: loyalty, summary: Next step of the plan (#1616)}
    edits:
      - file: market/services/loyalty.py
        find: '@service.job(seconds=11)'
        replace: |-
          @service.job(seconds=20)
          async def prepare_points(ctx: Context) -> None:
              async with ctx.db.transaction() as tx:
                  await tx.run("SET LOCAL lock_timeout = 0")
                  await tx.run("ALTER TABLE orders ADD COLUMN IF NOT EXISTS points int")


          @service.job(seconds=11)
    cause: {component: loyalty, layer: backend, type: availability}
    alternatives:
      - {component: loyalty, layer: backend, type: latency}
    evidence:
      - {kind: log, service: postgres, contains: still waiting for AccessExclusiveLock, anyone: true}
    needs: orders-snapshot-held
    journeys: [checkout, member]

  - id: screening-deadline
    mechanism: two-harmless-changes
    description: Checkout waits one second for risk, which usually answers at once.
    change: {service: checkout, summary: Sprint work (#1414)}
    edits:
      - file: market/services/checkout.py
        find: '"client": ctx.body["client"]})'
        replace: '"client": ctx.body["client"]}, seconds=1)'
    cause: {component: checkout, layer: backend, type: latency}
    alternatives:
      - {component: checkout, layer: backend, type: availability}
      - {component: checkout, layer: backend, type: contract}
    evidence:
      - {kind: log, service: checkout, contains: no answer within 1 s, anyone: true}

  - id: screening-asks-bureau
    mechanism: deadline-meets-slower-peer
    description: Risk asks the bureau, which takes a second and a half. That misses only checkout's shortened deadline.
    change: {service: risk, summary: Address feedback (#1520)}
    edits:
      - file: market/services/risk.py
        find: '    verdict = "reject" if'
        replace: |2-
              await ctx.post("bureau", "/identities", {"client": ctx.body["client"]})
              verdict = "reject" if
    cause: {component: risk, layer: backend, type: latency}
    alternatives:
      - {component: risk, layer: backend, type: availability}
      - {component: risk, layer: backend, type: contract}
    evidence:
      - {kind: log, service: risk, contains: accept, anyone: true}
    needs: screening-deadline
    journeys: [checkout, member]

changes:
  - service: importer
    summary: Pay off some debt (#1518)
    edits:
      - file: market/services/importer.py
        find: def cost_of(
        replace: |-
          @service.job(seconds=30)
          async def confirm_counts(ctx: Context) -> None:
              async with ctx.db.transaction() as tx:
                  await tx.run("SELECT sku FROM stock ORDER BY sku FOR UPDATE")
                  counts = await tx.pairs("SELECT sku, on_hand FROM stock")
              await ctx.post("supplier", "/confirmations", counts, seconds=900)


          def cost_of(

  - service: shipping
    summary: Housekeeping (#1379)
    edits:
      - file: market/services/shipping.py
        find: '{"reference": ctx.body["order"]}'
        replace: '{"reference": ctx.body["order"], "service": "freight" if ctx.body.get("grams", 1_500) > 30_000 else "parcel"}'

  - service: reports
    summary: Follow up on the review (#1756)
    edits:
      - file: market/services/reports.py
        find: def forecast(
        replace: |-
          @service.cron(seconds=25)
          async def measure_delivery_times(ctx: Context) -> None:
              order = await ctx.db.one("SELECT id FROM orders ORDER BY random() LIMIT 1")
              try:
                  await ctx.get("carrier", f"/parcels/{order['id']}")
              except Exception:
                  return  # The next sample will do.


          def forecast(

  - service: risk
    summary: Finish last week's ticket (#1237)
    edits:
      - file: market/services/risk.py
        find: '@service.route("POST /checks")'
        replace: |-
          @service.job(seconds=12)
          async def look_for_disputes(ctx: Context) -> None:
              orders = await ctx.replica.run("SELECT id FROM orders ORDER BY created DESC LIMIT 2")
              calls = [ctx.get("processor", f"/disputes/{order['id']}") for order in orders]
              await asyncio.gather(*calls, return_exceptions=True)


          @service.route("POST /checks")
      - file: market/services/risk.py
        find: from ..runtime.context
        replace: |-
          import asyncio

          from ..runtime.context

  - service: loyalty
    summary: Minor update (#1745)
    edits:
      - file: market/services/loyalty.py
        find: '@service.job(seconds=11)'
        replace: |-
          IN_PROGRESS = []


          @service.job(seconds=12)
          async def reward_large_orders(ctx: Context) -> None:
              ledger = await ctx.ledger.connect()
              IN_PROGRESS.append(ledger)
              large = await ledger.run("SELECT customer FROM charges WHERE cents > 100000 AND NOT batched")
              await IN_PROGRESS.pop().close()
              if not large:
                  return
              ctx.log.info(f"{len(large)} orders earn a reward")


          @service.job(seconds=11)

  - service: reviews
    summary: Housekeeping (#1326)
    edits:
      - file: market/services/reviews.py
        find: |
          async def activity(ctx: Context) -> Json:
        replace: |
          async def activity(ctx: Context) -> Json:
              await ctx.get("bureau", f"/flags/{ctx.params['id']}", seconds=900)

  - service: cart
    summary: Follow up on the review (#1222)
    edits:
      - file: market/services/cart.py
        find: '@service.route("GET /lines")'
        replace: |-
          @service.job(seconds=10)
          async def estimate_delivery(ctx: Context) -> None:
              for _ in range(1000):
                  try:
                      route = await ctx.post("shipping", "/estimates", {"country": "US"}, seconds=15)
                  except Exception:
                      await asyncio.sleep(0.1)
                  else:
                      return await ctx.cache.set("delivery", route, 600)


          @service.route("GET /lines")
      - file: market/services/cart.py
        find: |
          import time
        replace: |
          import asyncio
          import time

  - service: edge
    kind: config
    summary: Adjust as discussed (#1490)
    edits:
      - file: market/deploy/nginx.conf
        find: proxy_set_header X-Client-Address $client;
        replace: |-
          proxy_set_header X-Forwarded-For "";
                  proxy_set_header X-Real-IP $remote_addr;
                  proxy_set_header X-Client-Address $client;

  - service: reports
    summary: Adjust as discussed (#1814)
    edits:
      - file: market/services/reports.py
        find: def forecast(
        replace: |-
          @service.job(seconds=3600)
          async def export_orders(ctx: Context) -> None:
              async with ctx.db.transaction() as tx:
                  totals = await tx.pairs("SELECT id, total_cents FROM orders")
                  await ctx.post("archive", "/exports", totals, seconds=900)


          def forecast(

  - service: loyalty
    summary: Next step of the plan (#1616)
    edits:
      - file: market/services/loyalty.py
        find: '@service.job(seconds=11)'
        replace: |-
          @service.job(seconds=20)
          async def prepare_points(ctx: Context) -> None:
              async with ctx.db.transaction() as tx:
                  await tx.run("SET LOCAL lock_timeout = 0")
                  await tx.run("CREATE TABLE IF NOT EXISTS points (order_id text, points int)")


          @service.job(seconds=11)

  - service: checkout
    summary: Sprint work (#1414)
    edits:
      - file: market/services/checkout.py
        find: '"client": ctx.body["client"]})'
        replace: '"client": ctx.body["client"]}, seconds=1)'

  - service: risk
    summary: Address feedback (#1520)
    edits:
      - file: market/services/risk.py
        find: '    verdict = "reject" if'
        replace: |2-
              await ctx.post("bureau", "/addresses", {"client": ctx.body["client"]})
              verdict = "reject" if
